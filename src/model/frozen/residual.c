#include "model/frozen/residual.h"

#include <stdatomic.h>
#include <string.h>
#include <sys/random.h>
#include <tfops/call.h>
#include <tfops/ops.h>

#include "base/message.h"
#include "config.pb-c.h"
#include "graph/kernel_op.h"
#include "graph/op.h"
#include "graph/scope.h"
#include "model/frozen/emit.h"

/* The state of one op of ours. */
typedef struct Stage {
  Runner *runner;
  TfoSession *session;

  /* The region's own ops, for inputs that have no plan. Its inputs come first among the feeds. */
  TfoFeeds feeds;
  TfoOutputs fetches;
  TfoOp *last_assert;

  bool may_start_over; /* the region has loops or branches, and the whole call has no effects */
} Stage;

struct Residual {
  TfoCall *call;
  size_t input_count;
  TfoFeeds constants;
  TfoOutput watch;     /* is fed the address of the call's Watch, and is each stage's last input */
  TfoTensor *no_watch; /* a zero for it */
  Stage *stages;       /* in the scope's memory */
  size_t stage_count;
  Arena arena;
};

/* On this thread, since it may be the only one that the session has. */
static TfoError *run_on_engine(const Stage *stage, const KernelCall *call) {
  TfoFeed *feeds = calloc(stage->feeds.count + 1, sizeof *feeds);
  if (!feeds) return error_no_memory();
  for (size_t i = 0; i < stage->feeds.count; i++) {
    feeds[i] = stage->feeds.data[i];
    if (!feeds[i].tensor) feeds[i].tensor = call->inputs[i];
  }
  Pb__RunOptions message = PB__RUN_OPTIONS__INIT;
  message.has_inter_op_thread_pool = true;
  message.inter_op_thread_pool = -1;
  TfoRunOptions options = TFO_RUN_DEFAULTS;
  TfoError *error = message_append((TfoBytes){NULL, 0}, &message.base, &options.config);
  if (!error)
    error = tfo_session_run_with(
        stage->session, (TfoFeeds){feeds, stage->feeds.count}, stage->fetches,
        (TfoOps){&stage->last_assert, stage->last_assert != NULL}, &options, call->outputs);
  tfo_bytes_free(&options.config);
  free(feeds);
  return error;
}

static TfoError *run_stage(const KernelCall *call) {
  const Stage *stage = call->state;
  const Watch *watch;
  memcpy((void *)&watch, tfo_tensor_data(call->inputs[call->input_count - 1]), sizeof(Watch *));
  RunnerJob job = {.inputs = call->inputs, .watch = watch, .results = call->outputs};
  TRY(runner_run(stage->runner, &job));
  if (job.is_done) return NULL;
  if (watch && watch->limits.timeout_ms && stage->may_start_over)
    return error_new(TFO_ABORTED, "no deadline could stop a loop here, so the original must run");
  int64_t start = recording_now();
  TRY(run_on_engine(stage, call));
  if (!watch || !watch->recording) return NULL;
  return recording_note(watch->recording, "unplanned", "ops with no plan at these sizes", start);
}

/* A node holds the address of its stage. It also holds this random number, so that a node from a
 * file cannot pass for one that this process built. It is 0 until one is built. */
static _Atomic int64_t password;

static TfoError *make_password(void) {
  int64_t drawn = 0;
  while (!password && !drawn)
    if (getrandom(&drawn, sizeof drawn, 0) != sizeof drawn)
      return error_from_errno("cannot draw a random number");
  atomic_compare_exchange_strong(&password, &(int64_t){0}, drawn);
  return NULL;
}

static TfoError *find_stage(const KernelNode *node, void **stage) {
  int64_t given;
  TfoBytes address;
  TRY(kernel_attr_int(node, "password", &given));
  TRY(kernel_attr_text(node, "stage", &address));
  if (!given || given != password || address.size != sizeof *stage)
    return error_new(TFO_FAILED_PRECONDITION, "this op belongs to another process's frozen model");
  memcpy((void *)stage, address.data, sizeof *stage);
  return NULL;
}

static const Kernel plan_kernel = {
    .type = "_TfopsPlan",
    .inputs = {"inputs: Tin"},
    .outputs = {"outputs: Tout"},
    .attrs = {"Tin: list(type) >= 0", "Tout: list(type) >= 0", "stage: string", "password: int"},
    .is_stateful = true,
    .compute = run_stage,
    .create = find_stage,
};

__attribute__((constructor)) static void register_kernel(void) { kernel_register(&plan_kernel); }

static void build_fallback(TfoScope *scope, Arena *arena, const FlatGraph *graph, Stage *stage) {
  Emitter emitter;
  if (!emitter_begin(&emitter, scope, arena, graph)) return;
  for (size_t i = 0; i < graph->input_count; i++) {
    TfoOutput input = tfo_placeholder(emitter.scope, graph->inputs[i]->dtype);
    emitter.values[graph->inputs[i]->id] = input;
    if (!vector_push_in(arena, &emitter.constants, (TfoFeed){input, NULL}))
      scope_check(scope, error_no_memory());
  }
  for (size_t i = 0; i < graph->node_count; i++) emit_node(&emitter, graph->nodes[i]);
  stage->fetches = emit_fetches(&emitter, graph->outputs, graph->output_count);
  stage->feeds = (TfoFeeds){emitter.constants.data, emitter.constants.count};
  stage->last_assert = emitter.last_write;
}

static bool has_bodies(const FlatGraph *graph) {
  for (size_t i = 0; i < graph->node_count; i++)
    if (graph->nodes[i]->body_count) return true;
  return false;
}

static void emit_region(Emitter *emitter, const PlanRegion *region, TfoOutput watch, Stage *stage) {
  const FlatGraph *graph = &region->graph;
  TfoScope *scope = emitter->scope;
  build_fallback(scope, emitter->arena, graph, stage);
  TfoOutputs values = emit_values(emitter, graph->inputs, graph->input_count);
  TfoOutput *all = scope_alloc(scope, graph->input_count + 1, sizeof *all);
  TfoDType *dtypes = scope_alloc(scope, graph->output_count, sizeof *dtypes);
  if (!all || !dtypes) return;
  for (size_t i = 0; i < graph->input_count; i++) all[i] = values.data[i];
  all[graph->input_count] = watch;
  TfoOutputs inputs = {all, graph->input_count + 1};
  for (size_t i = 0; i < graph->output_count; i++) dtypes[i] = graph->outputs[i]->dtype;
  scope = tfo_scope_with_control_inputs(scope, emitter_waits(emitter, region->checks));
  TfoAttrs attrs = TFO_ATTRS({"Tout", TFO_ATTR_DTYPES, .dtypes = {dtypes, graph->output_count}},
                             {"stage", TFO_ATTR_BYTES, .bytes = {(void *)&stage, sizeof(Stage *)}},
                             {"password", TFO_ATTR_INT, .i = password});
  TfoOp *op = tfo_outputs_op(kernel_build(scope, &plan_kernel, inputs, attrs));
  emitter_note(emitter, op, false, region->checks);
  for (size_t i = 0; op && i < graph->output_count; i++)
    emitter->values[graph->outputs[i]->id] = op_output(op, (int)i);
}

static void emit_stages(Residual *residual, Emitter *emitter, Machine *machine, TfoSession *session,
                        const Split *split) {
  const FlatGraph *graph = split->graph;
  for (size_t index = 0; index < split->stage_count && scope_ok(emitter->scope); index++) {
    const PlanRegion *region = &split->regions[index];
    if (!region_is_empty(region)) {
      Stage *stage = &residual->stages[residual->stage_count++];
      *stage = (Stage){.runner = runner_new(machine, region), .session = session};
      stage->may_start_over = !split->writes && has_bodies(&region->graph);
      if (!stage->runner) scope_check(emitter->scope, error_no_memory());
      emit_region(emitter, region, residual->watch, stage);
    }
    for (size_t at = 0; at < graph->node_count; at++)
      if (split->obstacles[at] && split->stages[at] == index) emit_node(emitter, graph->nodes[at]);
  }
}

static TfoError *watch_tensor(const Watch *watch, TfoTensor **tensor) {
  int64_t address = 0;
  memcpy(&address, (const void *)&watch, sizeof(Watch *));
  return tfo_tensor_new(TFO_INT64, TFO_SCALAR, &address, tensor);
}

static TfoError *build(Residual *residual, TfoScope *scope, TfoSession *session, Machine *machine,
                       const Split *split, TfoOutputs inputs) {
  const FlatGraph *graph = split->graph;
  TRY(make_password());
  TRY(watch_tensor(NULL, &residual->no_watch));
  Emitter emitter;
  residual->stages = scope_alloc(scope, split->stage_count, sizeof *residual->stages);
  if (!emitter_begin(&emitter, scope, &residual->arena, graph)) return scope_status(scope);
  for (size_t i = 0; i < inputs.count; i++) emitter.values[graph->inputs[i]->id] = inputs.data[i];
  residual->watch = tfo_placeholder(emitter.scope, TFO_INT64, .shape = TFO_SCALAR);
  emit_stages(residual, &emitter, machine, session, split);
  TfoOutputs fetches = emit_fetches(&emitter, graph->outputs, graph->output_count);
  residual->input_count = inputs.count;
  residual->constants = (TfoFeeds){emitter.constants.data, emitter.constants.count};
  size_t count = inputs.count + emitter.constants.count;
  TfoOutput *feeds = scope_alloc(scope, count + 1, sizeof *feeds);
  if (!feeds) return scope_status(scope);
  for (size_t i = 0; i < count; i++)
    feeds[i] = i < inputs.count ? inputs.data[i] : emitter.constants.data[i - inputs.count].output;
  feeds[count] = residual->watch;
  return tfo_call_new(session, (TfoOutputs){feeds, count + 1}, fetches, emitter_targets(&emitter),
                      &residual->call);
}

TfoError *residual_new(TfoScope *scope, TfoSession *session, Machine *machine, const Split *split,
                       TfoOutputs inputs, Residual **residual) {
  Residual *made = *residual = calloc(1, sizeof *made);
  if (!made) return error_no_memory();
  TfoError *error = build(made, scope, session, machine, split, inputs);
  if (!error) return NULL;
  tfo_error_free(tfo_scope_take_error(scope));
  residual_free(made);
  *residual = NULL;
  return error;
}

void residual_free(Residual *residual) {
  if (!residual) return;
  tfo_call_free(residual->call);
  for (size_t i = 0; i < residual->stage_count; i++) runner_free(residual->stages[i].runner);
  tfo_tensor_free(residual->no_watch);
  arena_free(&residual->arena);
  free(residual);
}

TfoError *residual_run(Residual *residual, const TfoTensor *const *inputs, const Watch *watch,
                       TfoTensor **results) {
  size_t given = residual->input_count;
  size_t count = given + residual->constants.count;
  const TfoTensor **feeds = (const TfoTensor **)calloc(count + 1, sizeof(TfoTensor *));
  if (!feeds) return error_no_memory();
  for (size_t i = 0; i < count; i++)
    feeds[i] = i < given ? inputs[i] : residual->constants.data[i - given].tensor;
  TfoTensor *address = NULL;
  TfoError *error = watch ? watch_tensor(watch, &address) : NULL;
  feeds[count] = watch ? address : residual->no_watch;
  if (!error) error = watch_run(watch, residual->call, (TfoTensors){feeds, count + 1}, results);
  tfo_tensor_free(address);
  free((void *)feeds);
  return error;
}

TfoCall *residual_call(const Residual *residual) { return residual->call; }
