#include "core/stages.h"

#include <stdlib.h>
#include <string.h>

#include "core/error.h"
#include "core/op.h"
#include "tfops_embedding.h"

typedef struct Stages {
  const TF_Operation **enqueues;
  size_t enqueue_count;
  TF_Output *feeds; /* of the second stage: the plan's, then those that the first fetches */
  size_t carried_count;
  const TF_Operation **targets; /* of the second stage */
  size_t target_count;
} Stages;

enum { FED = 1, NEEDED = 2, EARLY = 4, LATE = 8, TARGETED = 16 };

typedef struct Walk {
  TfoOutputs feeds;
  uint8_t *marks;    /* by op id */
  const TfoOp **ops; /* that have the present mark, in the order they got it */
  size_t count;
  size_t edge_count;
} Walk;

static bool has_type(const TfoOp *op, const char *type) { return strcmp(op->def->type, type) == 0; }
static bool is_enqueue(const TfoOp *op) { return strstr(op->def->type, "EnqueueTPUEmbedding"); }
static bool is_recv(const TfoOp *op) { return has_type(op, "RecvTPUEmbeddingActivations"); }

static bool op_awaits_enqueue(const TfoOp *op) {
  if (!is_recv(op)) return false;
  for (int i = 0; i < op->control_count; i++)
    if (is_enqueue(op->control_inputs[i])) return false;
  return true;
}

void graph_note_tpu_op(Graph *graph, const TfoOp *op) {
  if (op_awaits_enqueue(op)) graph->awaits_enqueue = true;
  if (has_type(op, "ConfigureDistributedTPU")) graph->has_tpu_system = true;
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
    stages->enqueues[stages->enqueue_count++] = op->node;
    visit(walk, op, EARLY);
  }
  if (!awaited || !walk->count) return false;
  spread(walk, EARLY);
  for (size_t i = 0; i < walk->count; i++) {
    const TfoOp *op = walk->ops[i];
    if (is_recv(op) || has_type(op, "Switch") || has_type(op, "RefSwitch")) return false;
  }
  return true;
}

/* The second stage needs this value. False if it can be neither carried over nor made again. */
static bool need_value(Walk *walk, Stages *stages, TfoOutput value) {
  const TfoOp *op = value.op;
  if (is_fed(walk, value)) return true;
  bool is_ref = tfo_output_is_ref(value);
  bool repeatable = !op->input_count && !op->control_count &&
                    (is_ref || has_type(op, "Const") || has_type(op, "VarHandleOp"));
  if (repeatable || !(walk->marks[op->id] & EARLY)) {
    visit(walk, op, LATE);
    return true;
  }
  TF_Output *carried = stages->feeds + walk->feeds.count;
  for (size_t i = 0; i < stages->carried_count; i++)
    if (carried[i].oper == op->node && carried[i].index == value.index) return true;
  carried[stages->carried_count++] = output_node(value);
  return !is_ref;
}

/* A target that only groups others gives way to them, since some may be of the first stage. */
static void find_late_targets(Walk *walk, Stages *stages, TfoOps targets) {
  walk->count = 0;
  for (size_t i = 0; i < targets.count; i++) visit(walk, targets.data[i], TARGETED);
  for (size_t next = 0; next < walk->count; next++) {
    const TfoOp *op = walk->ops[next];
    for (int i = 0; has_type(op, "NoOp") && i < op->control_count; i++)
      visit(walk, op->control_inputs[i], TARGETED);
  }
  size_t targeted = walk->count;
  walk->count = 0;
  for (size_t i = 0; i < targeted; i++) {
    const TfoOp *op = walk->ops[i];
    int marks = walk->marks[op->id];
    if (marks & EARLY || has_type(op, "NoOp") || (marks & FED && has_type(op, "Placeholder")))
      continue;
    stages->targets[stages->target_count++] = op->node;
    visit(walk, op, LATE);
  }
}

/* False if a control input would make an op with side effects run in both stages. */
static bool find_second_stage(Walk *walk, Stages *stages, TfoOutputs fetches, TfoOps targets) {
  find_late_targets(walk, stages, targets);
  for (size_t i = 0; i < fetches.count; i++)
    if (!need_value(walk, stages, fetches.data[i])) return false;
  for (size_t next = 0; next < walk->count; next++) {
    const TfoOp *op = walk->ops[next];
    if (walk->marks[op->id] & EARLY && op->effect == EFFECT_WRITES) return false;
    for (int i = 0; i < op->input_count; i++)
      if (!need_value(walk, stages, op->inputs[i])) return false;
    for (int i = 0; i < op->control_count; i++) visit(walk, op->control_inputs[i], LATE);
  }
  return true;
}

static TfoError *split(Arena *arena, Walk *walk, RunPlan *plan, TfoOutputs fetches,
                       TfoOps targets) {
  for (size_t i = 0; i < walk->feeds.count; i++) walk->marks[walk->feeds.data[i].op->id] |= FED;
  for (size_t i = 0; i < targets.count; i++) visit(walk, targets.data[i], NEEDED);
  for (size_t i = 0; i < fetches.count; i++)
    if (!is_fed(walk, fetches.data[i])) visit(walk, fetches.data[i].op, NEEDED);
  spread(walk, NEEDED);

  Stages *stages = arena_alloc(arena, 1, sizeof *stages);
  if (!stages) return error_no_memory();
  stages->enqueues = arena_alloc(arena, walk->count, sizeof(TF_Operation *));
  stages->targets = arena_alloc(arena, walk->count, sizeof(TF_Operation *));
  stages->feeds =
      arena_alloc(arena, walk->feeds.count + walk->edge_count + fetches.count, sizeof(TF_Output));
  if (!stages->enqueues || !stages->targets || !stages->feeds) return error_no_memory();
  memcpy(stages->feeds, plan->feed_nodes, walk->feeds.count * sizeof(TF_Output));
  if (find_first_stage(walk, stages) && find_second_stage(walk, stages, fetches, targets))
    plan->stages = stages;
  return NULL;
}

TfoError *stages_plan(Arena *arena, RunPlan *plan, TfoOutputs fetches, TfoOps targets) {
  size_t ids = plan->session->root->next_id;
  Walk walk = {.feeds = plan->feeds,
               .marks = calloc(ids + 1, 1),
               .ops = malloc((ids + 1) * sizeof(TfoOp *))};
  TfoError *error =
      walk.marks && walk.ops ? split(arena, &walk, plan, fetches, targets) : error_no_memory();
  free(walk.marks);
  free(walk.ops);
  return error;
}

void stages_run(const RunPlan *plan, TF_Tensor *const *inputs, TF_Tensor **results,
                TF_Buffer *metadata, TF_Status *status) {
  const Stages *stages = plan->stages;
  const TF_Buffer *options = plan->options.length ? &plan->options : NULL;
  size_t fed = plan->feeds.count;
  size_t total = fed + stages->carried_count;
  TF_Tensor **values = calloc(total + 1, sizeof(TF_Tensor *));
  if (!values) {
    TF_SetStatus(status, TF_RESOURCE_EXHAUSTED, "out of memory");
    return;
  }
  memcpy(values, inputs, fed * sizeof(TF_Tensor *));
  size_t queued = tfops_embedding_trim_queue(plan->session->name, SIZE_MAX);
  TF_SessionRun(plan->engine, options, stages->feeds, values, (int)fed, stages->feeds + fed,
                values + fed, (int)stages->carried_count, stages->enqueues,
                (int)stages->enqueue_count, NULL, status);
  if (TF_GetCode(status) == TF_OK)
    TF_SessionRun(plan->engine, options, stages->feeds, values, (int)total, plan->fetch_nodes,
                  results, (int)plan->fetch_count, stages->targets, (int)stages->target_count,
                  metadata, status);

  /* A batch that this run left behind would be taken for that of the next. */
  if (TF_GetCode(status) != TF_OK) tfops_embedding_trim_queue(plan->session->name, queued);
  for (size_t i = fed; i < total; i++) TF_DeleteTensor(values[i]);
  free(values);
}
