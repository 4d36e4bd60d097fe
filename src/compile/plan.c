/* Making a plan: ops become terms, patterns fuse those, and what is left is emitted as steps. */
#include "compile/plan.h"

#include "compile/emit/emitter.h"
#include "compile/fuse/fuse.h"
#include "compile/ops/lower.h"

typedef struct OwnedPlan {
  Plan plan;
  Arena arena;
  WeightStore *constants;
} OwnedPlan;

static void *own_copy(Terms *terms, OwnedPlan *owned, const void *items, size_t count,
                      size_t size) {
  return terms_need(terms, arena_copy(&owned->arena, items, count, size));
}

static PlanPort *ports_of(Terms *terms, OwnedPlan *owned, FlatValue *const *values, size_t count) {
  PlanPort *ports = terms_need(terms, arena_alloc(&owned->arena, count, sizeof *ports));
  for (size_t i = 0; i < count; i++) {
    TfoShape shape = values[i]->shape;
    if (shape.rank > 0)
      shape.dims = own_copy(terms, owned, shape.dims, shape.rank, sizeof *shape.dims);
    ports[i] = (PlanPort){values[i]->dtype, shape};
  }
  return ports;
}

static void fill_plan(const Emitter *emitter, const FlatGraph *graph, OwnedPlan *owned) {
  Terms *terms = emitter->terms;
  Plan *plan = &owned->plan;
  plan->input_count = graph->input_count;
  plan->output_count = graph->output_count;
  plan->inputs = ports_of(terms, owned, graph->inputs, graph->input_count);
  plan->outputs = ports_of(terms, owned, graph->outputs, graph->output_count);
  plan->step_count = emitter->steps.count;
  plan->buffer_count = emitter->buffers.count;
  plan->constant_count = emitter->constants.count;
  plan->steps = own_copy(terms, owned, emitter->steps.data, plan->step_count, sizeof(PlanStep));
  plan->buffers =
      own_copy(terms, owned, emitter->buffers.data, plan->buffer_count, sizeof(PlanBuffer));
  plan->constants =
      own_copy(terms, owned, emitter->constants.data, plan->constant_count, sizeof(PlanConstant));
  for (size_t i = 0; i < plan->step_count; i++) {
    PlanStep *step = &plan->steps[i];
    step->name = own_copy(terms, owned, step->name, strlen(step->name) + 1, 1);
    int64_t scratch = step_scratch_bytes(&step->step);
    if (scratch > plan->scratch_bytes) plan->scratch_bytes = scratch;
  }
  terms_check(terms, plan_place_buffers(plan->buffers, plan->buffer_count, &plan->buffer_bytes));
}

static TfoError *lower(Emitter *emitter, const FlatGraph *graph, OwnedPlan *owned) {
  Terms *terms = emitter->terms;
  jmp_buf escape;
  terms->escape = &escape;
  if (setjmp(escape) != 0) {
    if (terms->error) return terms->error;
    if (!terms->node) return error_new(TFO_UNIMPLEMENTED, "an output: %s", terms->refusal);
    return error_new(TFO_UNIMPLEMENTED, "%s (%s): %s", terms->node->type, terms->node->name,
                     terms->refusal);
  }
  terms_from_graph(terms, graph);
  terms_check(terms, terms_obstacles(terms));
  terms_fuse(terms);
  emit_terms(emitter);
  fill_plan(emitter, graph, owned);
  return NULL;
}

TfoError *plan_lower(const FlatGraph *graph, WeightStore *store, Plan **plan) {
  *plan = NULL;
  OwnedPlan *owned = calloc(1, sizeof *owned);
  if (!owned) return error_no_memory();
  owned->constants = weight_store_new();
  Terms terms = {.lasting = store, .own = owned->constants, .passing = weight_store_new()};
  Emitter emitter = {.terms = &terms};
  TfoError *error = terms.own && terms.passing ? lower(&emitter, graph, owned) : error_no_memory();
  vector_free(&emitter.steps);
  vector_free(&emitter.buffers);
  vector_free(&emitter.constants);
  map_free(&emitter.constant_indices);
  weight_store_free(terms.passing);
  arena_free(&terms.arena);
  if (error)
    plan_free(&owned->plan);
  else
    *plan = &owned->plan;
  return error;
}

void plan_free(Plan *plan) {
  if (!plan) return;
  OwnedPlan *owned = (OwnedPlan *)plan;
  weight_store_free(owned->constants);
  arena_free(&owned->arena);
  free(owned);
}
