/* Runs in two stages. No edge leads from an EnqueueTPUEmbedding op to the Recv op that waits for
 * its batch, and a waiting Recv may hold the only thread. So a run that has both is split: first
 * the Enqueue ops, then the rest, fed with the values that the two share, so that nothing runs
 * twice. */
#include <stdlib.h>
#include <string.h>
#include <tfops/engine.h>

#include "base/error.h"
#include "exec/split.h"
#include "graph/op.h"
#include "graph/op_list.h"
#include "graph/walk.h"
#include "tensor/tensor.h"
#include "tfops_embedding.h"

/* The arguments of one run. */
typedef struct Stage {
  TF_Output *fetches;
  size_t fetch_count;
  const TF_Operation **targets;
  size_t target_count;
} Stage;

typedef struct Stages {
  Stage first; /* fetches its share of the run's fetches, then the values to carry over */
  Stage second;
  bool *fetched_first; /* for each of the run's fetches */

  /* The second stage is fed the run's feeds, then what is carried over, then `done` as the mode of
   * each Enqueue op that a control input brings in again. */
  TF_Output *feeds;
  size_t carried_count;
  TfoOutput *modes;
  size_t mode_count;
  TfoTensor *done;
} Stages;

/* The search for a run's stages. */
typedef struct Search {
  TfoOutputs feeds;
  Stages *stages;
  bool is_refused; /* the run cannot be split */
  Walk fed;        /* the ops that have a fed output */
  Walk needed;     /* by the whole run */
  Walk early;      /* by the first stage */
  Walk targeted;   /* the targets, and the ops that they group */
  Walk late;       /* by the second stage */
} Search;

static bool is_enqueue(const TfoOp *op) { return op_has_trait(op, TRAIT_ENQUEUES_IDS); }
static bool is_recv(const TfoOp *op) { return op_is(op, "RecvTPUEmbeddingActivations"); }

static bool op_awaits_enqueue(const TfoOp *op) {
  if (!is_recv(op)) return false;
  for (int i = 0; i < op_control_count(op); i++)
    if (is_enqueue(op_control(op, i))) return false;
  return true;
}

/* A graph from tpu.rewrite names devices that only the CPU can stand in for here. */
static unsigned flags_of_op(const TfoOp *op) {
  if (op_awaits_enqueue(op)) return GRAPH_MAY_NEED_SPLIT;
  return op_is(op, "ConfigureDistributedTPU") ? GRAPH_NEEDS_SOFT_PLACEMENT : 0;
}

static bool is_fed(const Search *search, TfoOutput output) {
  return walk_has(&search->fed, output.op) &&
         outputs_find(search->feeds, output) < search->feeds.count;
}

static TfoOp *unfed_edge(TfoOp *op, int edge, void *search) {
  return is_fed(search, edge_value(op, edge)) ? NULL : edge_source(op, edge);
}

/* Finds the Enqueue ops among those that the run needs, and what they need. A value from a dataflow
 * cond or loop may not exist, so it cannot be carried over. */
static TfoError *find_first_stage(Search *search) {
  Stage *first = &search->stages->first;
  bool awaited = false;
  for (size_t i = 0; i < search->needed.ops.count && !search->is_refused; i++) {
    TfoOp *op = search->needed.ops.data[i];
    awaited |= op_awaits_enqueue(op);
    if (!is_enqueue(op)) continue;
    if (tfo_op_attr(op, EMBEDDING_PAIRED_ATTR).kind) search->is_refused = true;
    first->targets[first->target_count++] = op_node(op);
    TRY(walk_from(&search->early, op));
  }
  search->is_refused |= !awaited || !first->target_count;
  for (size_t i = 0; i < search->early.ops.count; i++) {
    const TfoOp *op = search->early.ops.data[i];
    search->is_refused |= is_recv(op) || op_has_trait(op, TRAIT_SWITCH);
  }
  return NULL;
}

static bool has_node(const TF_Output *list, size_t count, TF_Output node) {
  for (size_t i = 0; i < count; i++)
    if (list[i].oper == node.oper && list[i].index == node.index) return true;
  return false;
}

/* The second stage needs this value. Gives the op that makes it there, or NULL if it is fed or
 * carried over. A reference cannot be carried. */
static TfoOp *need_value(Search *search, TfoOutput value) {
  TfoOp *op = value.op;
  if (is_fed(search, value)) return NULL;
  bool is_ref = tfo_output_is_ref(value);
  bool repeatable = !op_input_count(op) && !op_control_count(op) &&
                    (is_ref || op_is(op, "Const") || op_is(op, "VarHandleOp"));
  if (repeatable || !walk_has(&search->early, op)) return op;
  Stages *stages = search->stages;
  TF_Output *carried = stages->feeds + search->feeds.count;
  if (has_node(carried, stages->carried_count, output_node(value))) return NULL;
  carried[stages->carried_count++] = output_node(value);
  stages->first.fetches[stages->first.fetch_count++] = output_node(value);
  search->is_refused |= is_ref;
  return NULL;
}

static void need_mode(Stages *stages, TfoOutput mode) {
  for (size_t i = 0; i < stages->mode_count; i++)
    if (output_equal(stages->modes[i], mode)) return;
  stages->modes[stages->mode_count++] = mode;
}

static TfoOp *late_edge(TfoOp *op, int edge, void *user) {
  Search *search = user;
  TfoOutput value = edge_value(op, edge);
  if (!value.op) return edge_source(op, edge);
  if (!is_enqueue(op) || tfo_output_dtype(value) != TFO_STRING) return need_value(search, value);
  need_mode(search->stages, value);
  return NULL;
}

static TfoOp *grouping_edge(TfoOp *op, int edge, void *user) {
  (void)user;
  return op_is(op, "NoOp") ? edge_source(op, edge) : NULL;
}

/* A target that only groups others gives way to them, since some may be of the first stage. */
static TfoError *find_late_targets(Search *search, TfoOps targets) {
  Stage *second = &search->stages->second;
  for (size_t i = 0; i < targets.count; i++) TRY(walk_from(&search->targeted, targets.data[i]));
  for (size_t i = 0; i < search->targeted.ops.count; i++) {
    TfoOp *op = search->targeted.ops.data[i];
    if (walk_has(&search->early, op) || op_is(op, "NoOp") ||
        (walk_has(&search->fed, op) && op_is(op, "Placeholder")))
      continue;
    second->targets[second->target_count++] = op_node(op);
    TRY(walk_from(&search->late, op));
  }
  return NULL;
}

/* False if something else needs the true value of a mode. */
static bool feed_modes(const Search *search) {
  Stages *stages = search->stages;
  size_t count = search->feeds.count + stages->carried_count;
  for (size_t i = 0; i < stages->mode_count; i++) {
    TF_Output mode = output_node(stages->modes[i]);
    if (walk_has(&search->late, stages->modes[i].op) || has_node(stages->feeds, count, mode))
      return false;
    stages->feeds[count + i] = mode;
  }
  return true;
}

/* Refuses the split if a control input would make an op with side effects run in both stages. */
static TfoError *find_second_stage(Search *search, TfoOutputs fetches, TfoOps targets) {
  Stages *stages = search->stages;
  /* The first stage's own fetches come before the values that it carries over. */
  for (size_t i = 0; i < fetches.count; i++) {
    stages->fetched_first[i] = walk_has(&search->early, fetches.data[i].op);
    Stage *stage = stages->fetched_first[i] ? &stages->first : &stages->second;
    stage->fetches[stage->fetch_count++] = output_node(fetches.data[i]);
  }
  TRY(find_late_targets(search, targets));
  for (size_t i = 0; i < fetches.count; i++)
    if (!stages->fetched_first[i] && !is_fed(search, fetches.data[i]))
      TRY(walk_from(&search->late, fetches.data[i].op));
  for (size_t i = 0; i < search->late.ops.count; i++) {
    const TfoOp *op = search->late.ops.data[i];
    search->is_refused |=
        op_effect(op) == EFFECT_WRITES && !is_enqueue(op) && walk_has(&search->early, op);
  }
  search->is_refused |= !feed_modes(search);
  return NULL;
}

/* With room for all the ops and edges that the run needs. */
static Stages *stages_new(Arena *arena, const Search *search, size_t fetch_count) {
  Stages *stages = arena_alloc(arena, 1, sizeof *stages);
  if (!stages) return NULL;
  size_t ops = search->needed.ops.count;
  size_t values = search->feeds.count + fetch_count;
  for (size_t i = 0; i < ops; i++) values += tfo_op_inputs(search->needed.ops.data[i]).count;
  Stage *both[] = {&stages->first, &stages->second};
  for (size_t i = 0; i < COUNT_OF(both); i++) {
    both[i]->fetches = arena_alloc(arena, values, sizeof(TF_Output));
    both[i]->targets = arena_alloc(arena, ops, sizeof(TF_Operation *));
    if (!both[i]->fetches || !both[i]->targets) return NULL;
  }
  stages->fetched_first = arena_alloc(arena, fetch_count, sizeof(bool));
  stages->feeds = arena_alloc(arena, values, sizeof(TF_Output));
  stages->modes = arena_alloc(arena, ops, sizeof(TfoOutput));
  return stages->fetched_first && stages->feeds && stages->modes ? stages : NULL;
}

static TfoError *split(Arena *arena, Search *search, TfoOutputs fetches, TfoOps targets) {
  for (size_t i = 0; i < search->feeds.count; i++)
    TRY(walk_add(&search->fed, search->feeds.data[i].op));
  for (size_t i = 0; i < targets.count; i++) TRY(walk_from(&search->needed, targets.data[i]));
  for (size_t i = 0; i < fetches.count; i++)
    if (!is_fed(search, fetches.data[i])) TRY(walk_from(&search->needed, fetches.data[i].op));

  Stages *stages = search->stages = stages_new(arena, search, fetches.count);
  if (!stages) return error_no_memory();
  for (size_t i = 0; i < search->feeds.count; i++)
    stages->feeds[i] = output_node(search->feeds.data[i]);
  TRY(find_first_stage(search));
  if (!search->is_refused) TRY(find_second_stage(search, fetches, targets));
  if (search->is_refused) return NULL;
  if (!stages->mode_count) return NULL;
  TRY(tfo_tensor_new(TFO_STRING, TFO_SCALAR, (const char *[]){EMBEDDING_MODE_DONE}, &stages->done));
  return arena_defer(arena, tensor_release, stages->done) ? NULL : error_no_memory();
}

static TfoError *find_stages(Arena *arena, TfoOutputs feeds, TfoOutputs fetches, TfoOps targets,
                             const void **stages) {
  Search search = {.feeds = feeds,
                   .needed = {.edge = unfed_edge, .user = &search},
                   .early = {.edge = unfed_edge, .user = &search},
                   .targeted = {.edge = grouping_edge},
                   .late = {.edge = late_edge, .user = &search}};
  TfoError *error = split(arena, &search, fetches, targets);
  if (!error && !search.is_refused) *stages = search.stages;
  Walk *walks[] = {&search.fed, &search.needed, &search.early, &search.targeted, &search.late};
  for (size_t i = 0; i < COUNT_OF(walks); i++) walk_free(walks[i]);
  return error;
}

static bool run_stage(const WholeRun *run, const TF_Output *feeds, const Stage *stage,
                      TF_Tensor *const *inputs, size_t input_count, TF_Tensor **results,
                      TF_Buffer *metadata, TF_Status *status) {
  TF_SessionRun(run->engine, run->options, feeds, inputs, (int)input_count, stage->fetches, results,
                (int)stage->fetch_count, stage->targets, (int)stage->target_count, metadata,
                status);
  return TF_GetCode(status) == TF_OK;
}

/* The metadata is that of the second stage. */
static void run_stages(const void *found, const WholeRun *run, TF_Tensor *const *inputs,
                       TF_Tensor **results, TF_Buffer *metadata, TF_Status *status) {
  const Stages *stages = found;
  size_t given = run->feed_count;
  size_t known = given + stages->carried_count;
  size_t total = known + stages->mode_count;
  TF_Tensor **fed = calloc(total + stages->first.fetch_count + stages->second.fetch_count + 1,
                           sizeof(TF_Tensor *));
  if (!fed) {
    TF_SetStatus(status, TF_RESOURCE_EXHAUSTED, "out of memory");
    return;
  }
  TF_Tensor **early = fed + total;
  TF_Tensor **late = early + stages->first.fetch_count;
  TF_Tensor **carried = late - stages->carried_count;

  size_t queued = tfops_embedding_trim_queue(run->session_name, SIZE_MAX);
  bool ok = run_stage(run, stages->feeds, &stages->first, inputs, given, early, NULL, status);
  for (size_t i = 0; i < total; i++)
    fed[i] = i < given   ? inputs[i]
             : i < known ? carried[i - given]
                         : tfo_engine_tensor(stages->done);
  ok = ok && run_stage(run, stages->feeds, &stages->second, fed, total, late, metadata, status);

  /* A batch that this run left behind would be taken for that of the next. */
  if (!ok) tfops_embedding_trim_queue(run->session_name, queued);
  for (size_t i = 0; i < run->fetch_count; i++)
    results[i] = stages->fetched_first[i] ? *early++ : *late++;
  for (size_t i = 0; i < stages->carried_count; i++) TF_DeleteTensor(carried[i]);
  free(fed);
}

__attribute__((constructor)) static void register_hooks(void) {
  static const Splitter splitter = {find_stages, run_stages};
  splitter_register(&splitter);
  graph_flags_register(flags_of_op);
}
