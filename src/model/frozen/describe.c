/* Telling how a frozen model runs a signature. */
#include <stdlib.h>
#include <string.h>

#include "model/frozen/private.h"
#include "model/model.h"
#include "tensor/shape.h"

typedef struct Description {
  Machine *machine;
  const Split *split;
  const TfoShape *shapes; /* of the graph's inputs */
  FILE *file;
  Arena arena;
} Description;

static void write_ports(const PlanPort *ports, size_t count, FILE *file) {
  for (size_t i = 0; i < count; i++)
    fprintf(file, "%s%s%s", i ? ", " : "", tfo_dtype_name(ports[i].dtype),
            shape_text(ports[i].shape).text);
  if (!count) fputs("nothing", file);
}

static void write_plan(const Machine *machine, const Plan *plan, FILE *file) {
  fputs("plan from ", file);
  write_ports(plan->inputs, plan->input_count, file);
  fputs(" to ", file);
  write_ports(plan->outputs, plan->output_count, file);
  size_t constant_bytes = 0;
  for (size_t i = 0; i < plan->constant_count; i++) constant_bytes += plan->constants[i].bytes;
  fprintf(file, "\n  steps: %zu; workspace: %zu bytes; constants: %zu bytes\n", plan->step_count,
          plan_workspace_bytes(plan, machine->threads.count), constant_bytes);
  for (size_t i = 0; i < plan->step_count; i++) {
    fprintf(file, "  %4zu  ", i + 1);
    plan_step_write(&plan->steps[i], file);
    fprintf(file, "  (%s)\n", plan->steps[i].name ? plan->steps[i].name : "");
  }
}

/* The part of the graph that computes a region's inputs, less its asserts and other writes. */
static TfoError *find_sources(Description *description, const FlatGraph *region,
                              FlatGraph *sources) {
  const FlatGraph *graph = description->split->graph;
  bool *is_needed = arena_alloc(&description->arena, graph->value_count, sizeof *is_needed);
  FlatNode **nodes = arena_alloc(&description->arena, graph->node_count, sizeof(FlatNode *));
  if (!is_needed || !nodes) return error_no_memory();
  for (size_t i = 0; i < region->input_count; i++) is_needed[region->inputs[i]->id] = true;
  size_t first = graph->node_count;
  for (size_t at = graph->node_count; at--;) {
    FlatNode *node = graph->nodes[at];
    bool stays = false;
    for (int i = 0; i < node->output_count; i++) stays |= is_needed[node->outputs[i].id];
    for (int i = 0; stays && i < node->input_count; i++) is_needed[node->inputs[i]->id] = true;
    if (stays) nodes[--first] = node;
  }
  *sources = *graph;
  sources->nodes = nodes + first;
  sources->node_count = graph->node_count - first;
  sources->outputs = region->inputs;
  sources->output_count = region->input_count;
  return NULL;
}

/* `sources` is specialized. Leaves *plan NULL if the region needs a value that is not known. */
static TfoError *lower_after(Description *description, FlatGraph *sources, const PlanRegion *region,
                             Plan **plan) {
  size_t count = sources->output_count;
  TfoShape *shapes = arena_alloc(&description->arena, count, sizeof *shapes);
  const TfoTensor **values = arena_alloc(&description->arena, count, sizeof(TfoTensor *));
  if (!shapes || !values) return error_no_memory();
  for (size_t i = 0; i < count; i++) {
    shapes[i] = sources->outputs[i]->shape;
    if (!region->needs_value[i]) continue;
    TRY(flat_compute(sources, sources->outputs[i]));
    values[i] = sources->outputs[i]->known;
    if (!values[i]) return NULL;
  }
  return region_lower(description->machine, region, shapes, values, plan);
}

static TfoError *write_region(Description *description, const PlanRegion *region) {
  FlatGraph view;
  TRY(find_sources(description, &region->graph, &view));
  FlatGraph *sources;
  Plan *plan = NULL;
  TfoError *error = flat_specialize(&view, description->shapes, &sources);
  if (!error) error = lower_after(description, sources, region, &plan);
  bool is_fatal = tfo_error_code(error) == TFO_RESOURCE_EXHAUSTED;
  size_t count = region->graph.node_count;
  if (plan)
    write_plan(description->machine, plan, description->file);
  else if (error && sources && !is_fatal)
    fprintf(description->file, "on the engine at these sizes: %zu ops: %s\n", count,
            tfo_error_message(error));
  else if (!is_fatal)
    fprintf(description->file, "plan of %zu ops, made when the run shows its sizes\n", count);
  if (plan) plan_free(plan);
  flat_free(sources);
  if (is_fatal) return error;
  tfo_error_free(error);
  return NULL;
}

static bool are_alike(const Split *split, size_t a, size_t b) {
  return split->obstacles[b] && split->stages[a] == split->stages[b] &&
         flat_is(split->graph->nodes[a], split->graph->nodes[b]->type) &&
         strcmp(split->obstacles[a], split->obstacles[b]) == 0;
}

/* A line for each type and reason. */
static void write_engine_ops(const Split *split, size_t stage, bool *is_written, FILE *file) {
  const char *heading = "on the engine:\n";
  for (size_t at = 0; at < split->graph->node_count; at++) {
    if (!split->obstacles[at] || split->stages[at] != stage || is_written[at]) continue;
    size_t others = 0;
    for (size_t next = at + 1; next < split->graph->node_count; next++) {
      if (!are_alike(split, at, next)) continue;
      is_written[next] = true;
      others++;
    }
    const FlatNode *node = split->graph->nodes[at];
    fprintf(file, "%s  %s (%s", heading, node->type, node->name);
    if (others) fprintf(file, ", and %zu more", others);
    fprintf(file, "): %s\n", split->obstacles[at]);
    heading = "";
  }
}

static TfoError *write_stages(Description *description) {
  const Split *split = description->split;
  bool *is_written = arena_alloc(&description->arena, split->graph->node_count, sizeof *is_written);
  if (!is_written) return error_no_memory();
  for (size_t stage = 0; stage < split->stage_count; stage++) {
    if (split->is_whole || !region_is_empty(&split->regions[stage]))
      TRY(write_region(description, &split->regions[stage]));
    write_engine_ops(split, stage, is_written, description->file);
  }
  return NULL;
}

/* A shape of unknown rank stays so. */
static TfoError *close_shape(Arena *arena, int64_t batch, TfoShape *shape) {
  if (shape->rank < 0) return NULL;
  int64_t *dims = arena_copy(arena, shape->dims, shape->rank, sizeof *dims);
  if (!dims) return error_no_memory();
  for (int i = 0; i < shape->rank; i++)
    if (dims[i] < 0) dims[i] = i ? 1 : batch;
  shape->dims = dims;
  return shape_check(*shape);
}

static TfoError *describe(Description *description, TfoModel *model, const TfoSignature *signature,
                          int64_t batch, TfoInputShapes given) {
  TfoPorts inputs = signature->inputs;
  TfoShape *shapes;
  TRY(signature_shapes(&description->arena, signature, given, &shapes));
  for (size_t i = 0; i < inputs.count; i++)
    TRY(close_shape(&description->arena, batch, &shapes[i]));
  FrozenCall *call;
  pthread_mutex_lock(&model->lock);
  TfoError *error = frozen_call_split(model, inputs, signature->outputs, &call);
  pthread_mutex_unlock(&model->lock);
  if (error) return error;
  description->split = &call->split;
  description->shapes = shapes;
  const Machine *machine = description->machine;
  fprintf(description->file, "signature: %s; kernels: %s; threads: %d\n", signature->key,
          machine->kernels->name, machine->threads.count);
  if (call->obstacle)
    fprintf(description->file, "on the engine: everything: %s\n",
            tfo_error_message(call->obstacle));
  else
    error = write_stages(description);
  frozen_call_free(call);
  return error;
}

TfoError *tfo_model_print_plan(TfoModel *model, const char *signature, int64_t batch,
                               TfoInputShapes shapes, FILE *file) {
  const TfoSignature *chosen;
  TRY(tfo_model_signature(model, signature, &chosen));
  if (!file) return error_invalid("the file for the plan is NULL");
  if (batch < 1) return error_invalid("the batch size must be at least 1");
  if (!model->frozen)
    return error_new(TFO_FAILED_PRECONDITION, "the model has no plans: load it with `frozen`");
  Description description = {.machine = &model->frozen->machine, .file = file};
  TfoError *error = describe(&description, model, chosen, batch, shapes);
  arena_free(&description.arena);
  return error;
}
