#include "embedding/enqueue_split.h"

#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "graph/op.h"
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

enum { FED = 1, NEEDED = 2, EARLY = 4, LATE = 8, TARGETED = 16 };

typedef struct Walk {
  TfoOutputs feeds;
  uint8_t *marks;    /* by op id */
  const TfoOp **ops; /* that have the present mark, in the order they got it */
  size_t count;
  size_t edge_count;
} Walk;

static bool is_enqueue(const TfoOp *op) { return op_has_trait(op, TRAIT_ENQUEUES_IDS); }
static bool is_recv(const TfoOp *op) { return op_is(op, "RecvTPUEmbeddingActivations"); }

static bool op_awaits_enqueue(const TfoOp *op) {
  if (!is_recv(op)) return false;
  for (int i = 0; i < op->control_count; i++)
    if (is_enqueue(op->control_inputs[i])) return false;
  return true;
}

void graph_note_tpu_op(Graph *graph, const TfoOp *op) {
  if (op_awaits_enqueue(op)) graph->awaits_enqueue = true;
  if (op_is(op, "ConfigureDistributedTPU")) graph->has_tpu_system = true;
}

static bool is_fed(const Walk *walk, TfoOutput output) {
  for (size_t i = 0; walk->marks[output.op->id] & FED && i < walk->feeds.count; i++)
    if (output_equal(walk->feeds.data[i], output)) return true;
  return false;
}

static void visit(Walk *walk, const TfoOp *op, int mark) {
  if (walk->marks[op->id] & mark) return;
  walk->marks[op->id] |= mark;
  walk->ops[walk->count++] = op;
}

/* Marks all that the visited ops need. */
static void spread(Walk *walk, int mark) {
  for (size_t next = 0; next < walk->count; next++) {
    const TfoOp *op = walk->ops[next];
    walk->edge_count += op->input_count;
    for (int i = 0; i < op->input_count; i++)
      if (!is_fed(walk, op->inputs[i])) visit(walk, op->inputs[i].op, mark);
    for (int i = 0; i < op->control_count; i++) visit(walk, op->control_inputs[i], mark);
  }
}

/* Finds the Enqueue ops among those that the run needs, and marks what they need. A value from a
 * dataflow cond or loop may not exist, so it cannot be carried over. */
static bool find_first_stage(Walk *walk, Stages *stages) {
  size_t needed = walk->count;
  bool awaited = false;
  walk->count = 0;
  for (size_t i = 0; i < needed; i++) {
    const TfoOp *op = walk->ops[i];
    awaited |= op_awaits_enqueue(op);
    if (!is_enqueue(op)) continue;
    if (tfo_op_attr(op, EMBEDDING_PAIRED_ATTR).kind) return false;
    stages->first.targets[stages->first.target_count++] = op->node;
    visit(walk, op, EARLY);
  }
  if (!awaited || !walk->count) return false;
  spread(walk, EARLY);
  for (size_t i = 0; i < walk->count; i++) {
    const TfoOp *op = walk->ops[i];
    if (is_recv(op) || op_has_trait(op, TRAIT_SWITCH)) return false;
  }
  return true;
}

static bool has_node(const TF_Output *list, size_t count, TF_Output node) {
  for (size_t i = 0; i < count; i++)
    if (list[i].oper == node.oper && list[i].index == node.index) return true;
  return false;
}

/* The second stage needs this value. False if it can be neither carried over nor made again. */
static bool need_value(Walk *walk, Stages *stages, TfoOutput value) {
  const TfoOp *op = value.op;
  if (is_fed(walk, value)) return true;
  bool is_ref = tfo_output_is_ref(value);
  bool repeatable = !op->input_count && !op->control_count &&
                    (is_ref || op_is(op, "Const") || op_is(op, "VarHandleOp"));
  if (repeatable || !(walk->marks[op->id] & EARLY)) {
    visit(walk, op, LATE);
    return true;
  }
  TF_Output *carried = stages->feeds + walk->feeds.count;
  if (has_node(carried, stages->carried_count, output_node(value))) return true;
  carried[stages->carried_count++] = output_node(value);
  stages->first.fetches[stages->first.fetch_count++] = output_node(value);
  return !is_ref;
}

/* A target that only groups others gives way to them, since some may be of the first stage. */
static void find_late_targets(Walk *walk, Stages *stages, TfoOps targets) {
  walk->count = 0;
  for (size_t i = 0; i < targets.count; i++) visit(walk, targets.data[i], TARGETED);
  for (size_t next = 0; next < walk->count; next++) {
    const TfoOp *op = walk->ops[next];
    for (int i = 0; op_is(op, "NoOp") && i < op->control_count; i++)
      visit(walk, op->control_inputs[i], TARGETED);
  }
  size_t targeted = walk->count;
  walk->count = 0;
  for (size_t i = 0; i < targeted; i++) {
    const TfoOp *op = walk->ops[i];
    int marks = walk->marks[op->id];
    if (marks & EARLY || op_is(op, "NoOp") || (marks & FED && op_is(op, "Placeholder"))) continue;
    stages->second.targets[stages->second.target_count++] = op->node;
    visit(walk, op, LATE);
  }
}

static void need_mode(Stages *stages, TfoOutput mode) {
  for (size_t i = 0; i < stages->mode_count; i++)
    if (output_equal(stages->modes[i], mode)) return;
  stages->modes[stages->mode_count++] = mode;
}

/* False if something else needs the true value of a mode. */
static bool feed_modes(const Walk *walk, Stages *stages) {
  size_t count = walk->feeds.count + stages->carried_count;
  for (size_t i = 0; i < stages->mode_count; i++) {
    TF_Output mode = output_node(stages->modes[i]);
    if (walk->marks[stages->modes[i].op->id] & LATE || has_node(stages->feeds, count, mode))
      return false;
    stages->feeds[count + i] = mode;
  }
  return true;
}

/* False if a control input would make an op with side effects run in both stages. */
static bool find_second_stage(Walk *walk, Stages *stages, TfoOutputs fetches, TfoOps targets) {
  find_late_targets(walk, stages, targets);
  for (size_t i = 0; i < fetches.count; i++) {
    TfoOutput fetch = fetches.data[i];
    stages->fetched_first[i] = walk->marks[fetch.op->id] & EARLY;
    Stage *stage = stages->fetched_first[i] ? &stages->first : &stages->second;
    stage->fetches[stage->fetch_count++] = output_node(fetch);
    if (!stages->fetched_first[i] && !is_fed(walk, fetch)) visit(walk, fetch.op, LATE);
  }
  for (size_t next = 0; next < walk->count; next++) {
    const TfoOp *op = walk->ops[next];
    bool enqueued = is_enqueue(op);
    if (walk->marks[op->id] & EARLY && op->effect == EFFECT_WRITES && !enqueued) return false;
    for (int i = 0; i < op->input_count; i++) {
      if (enqueued && tfo_output_dtype(op->inputs[i]) == TFO_STRING)
        need_mode(stages, op->inputs[i]);
      else if (!need_value(walk, stages, op->inputs[i]))
        return false;
    }
    for (int i = 0; i < op->control_count; i++) visit(walk, op->control_inputs[i], LATE);
  }
  return feed_modes(walk, stages);
}

/* With room for all the ops and edges that the run needs. */
static Stages *stages_new(Arena *arena, const Walk *walk, size_t fetch_count) {
  Stages *stages = arena_alloc(arena, 1, sizeof *stages);
  if (!stages) return NULL;
  size_t values = walk->feeds.count + walk->edge_count + fetch_count;
  Stage *both[] = {&stages->first, &stages->second};
  for (size_t i = 0; i < COUNT_OF(both); i++) {
    both[i]->fetches = arena_alloc(arena, values, sizeof(TF_Output));
    both[i]->targets = arena_alloc(arena, walk->count, sizeof(TF_Operation *));
    if (!both[i]->fetches || !both[i]->targets) return NULL;
  }
  stages->fetched_first = arena_alloc(arena, fetch_count, sizeof(bool));
  stages->feeds = arena_alloc(arena, values, sizeof(TF_Output));
  stages->modes = arena_alloc(arena, walk->count, sizeof(TfoOutput));
  return stages->fetched_first && stages->feeds && stages->modes ? stages : NULL;
}

static TfoError *split(Arena *arena, Walk *walk, CheckedRun *run, TfoOutputs fetches,
                       TfoOps targets) {
  for (size_t i = 0; i < walk->feeds.count; i++) walk->marks[walk->feeds.data[i].op->id] |= FED;
  for (size_t i = 0; i < targets.count; i++) visit(walk, targets.data[i], NEEDED);
  for (size_t i = 0; i < fetches.count; i++)
    if (!is_fed(walk, fetches.data[i])) visit(walk, fetches.data[i].op, NEEDED);
  spread(walk, NEEDED);

  Stages *stages = stages_new(arena, walk, fetches.count);
  if (!stages) return error_no_memory();
  memcpy(stages->feeds, run->feed_nodes, walk->feeds.count * sizeof(TF_Output));
  if (!find_first_stage(walk, stages) || !find_second_stage(walk, stages, fetches, targets))
    return NULL;
  run->stages = stages;
  if (!stages->mode_count) return NULL;
  TRY(tfo_tensor_new(TFO_STRING, TFO_SCALAR, (const char *[]){EMBEDDING_MODE_DONE}, &stages->done));
  return arena_defer(arena, tensor_release, stages->done) ? NULL : error_no_memory();
}

TfoError *enqueue_split_find(Arena *arena, CheckedRun *run, TfoOutputs fetches, TfoOps targets) {
  size_t ids = run->session->root->next_id;
  Walk walk = {
      .feeds = run->feeds, .marks = calloc(ids + 1, 1), .ops = malloc((ids + 1) * sizeof(TfoOp *))};
  TfoError *error =
      walk.marks && walk.ops ? split(arena, &walk, run, fetches, targets) : error_no_memory();
  free(walk.marks);
  free(walk.ops);
  return error;
}

static bool run_stage(const CheckedRun *run, const Stage *stage, TF_Tensor *const *inputs,
                      size_t input_count, TF_Tensor **results, TF_Buffer *metadata,
                      TF_Status *status) {
  TF_SessionRun(run->engine, run->options.length ? &run->options : NULL, run->stages->feeds, inputs,
                (int)input_count, stage->fetches, results, (int)stage->fetch_count, stage->targets,
                (int)stage->target_count, metadata, status);
  return TF_GetCode(status) == TF_OK;
}

void enqueue_split_run(const CheckedRun *run, TF_Tensor *const *inputs, TF_Tensor **results,
                       TF_Buffer *metadata, TF_Status *status) {
  const Stages *stages = run->stages;
  size_t given = run->feeds.count;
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

  size_t queued = tfops_embedding_trim_queue(run->session->name, SIZE_MAX);
  bool ok = run_stage(run, &stages->first, inputs, given, early, NULL, status);
  for (size_t i = 0; i < total; i++)
    fed[i] = i < given ? inputs[i] : i < known ? carried[i - given] : stages->done->engine;
  ok = ok && run_stage(run, &stages->second, fed, total, late, metadata, status);

  /* A batch that this run left behind would be taken for that of the next. */
  if (!ok) tfops_embedding_trim_queue(run->session->name, queued);
  for (size_t i = 0; i < run->fetch_count; i++)
    results[i] = stages->fetched_first[i] ? *early++ : *late++;
  for (size_t i = 0; i < stages->carried_count; i++) TF_DeleteTensor(carried[i]);
  free(fed);
}
