/* A plan: a flat list of steps for inputs of fixed shapes, with every buffer at a fixed offset in
 * one workspace. A plan does not change once it is made, so any threads may run it at once. */
#ifndef COMPILE_PLAN_H
#define COMPILE_PLAN_H

#include <stdio.h>

#include "native/run.h"
#include "rewrite/freeze/flat.h"

typedef enum Space { SPACE_NONE, SPACE_INPUT, SPACE_OUTPUT, SPACE_CONSTANT, SPACE_BUFFER } Space;

/* Where an operand starts: so many bytes into an input, output, constant or buffer of the plan. */
typedef struct Place {
  Space space;
  size_t index;
  int64_t offset;
} Place;

typedef struct PlanStep {
  const char *name; /* of an op that it computes */
  Place places[STEP_OPERANDS];
  Step step;
} PlanStep;

typedef struct PlanPort {
  TfoDType dtype;
  TfoShape shape;
} PlanPort;

typedef struct PlanConstant {
  const void *data;
  int64_t bytes;
  bool is_weights; /* floats of the model's, which may be rounded to halves */
} PlanConstant;

typedef struct PlanBuffer {
  int64_t bytes;
  size_t first_step; /* it is in use from this step to the last, both included */
  size_t last_step;
  int64_t offset; /* in the workspace */
} PlanBuffer;

typedef struct Plan {
  PlanPort *inputs;
  PlanPort *outputs;
  PlanStep *steps;
  PlanConstant *constants;
  PlanBuffer *buffers;
  size_t input_count;
  size_t output_count;
  size_t step_count;
  size_t constant_count;
  size_t buffer_count;
  int64_t buffer_bytes;  /* the workspace that the buffers take */
  int64_t scratch_bytes; /* what each thread needs after them */
} Plan;

/* Packed weights, which the plans of one frozen graph share. It outlives them, and one thread at a
 * time lowers with it. NULL when memory runs out. */
typedef struct WeightStore WeightStore;
WeightStore *weight_store_new(void);
void weight_store_free(WeightStore *store);

/* Why a node of a frozen graph can have no step at any size, such as "there is no step for
 * strings"; or NULL. Calls, branches, loops and tensor lists are judged by what they become, not
 * here. */
const char *plan_obstacle(const FlatNode *node);

/* Whether the steps of such a node need the value of this input, and not only its shape. */
bool plan_needs_value(const FlatNode *node, int input);

/* Lowers a graph from flat_specialize, which may be freed afterwards; its frozen graph may not.
 * TFO_UNIMPLEMENTED names the ops that have no step at these sizes. */
TFO_MUST_USE TfoError *plan_lower(const FlatGraph *graph, WeightStore *store, Plan **plan);
void plan_free(Plan *plan);

/* Sets the offset of each buffer, so that two that are in use at once do not overlap, and gives the
 * bytes that they take. */
TFO_MUST_USE TfoError *plan_place_buffers(PlanBuffer *buffers, size_t count, int64_t *bytes);

/* For a workspace of any alignment. */
size_t plan_workspace_bytes(const Plan *plan, int threads);

/* Allocates nothing unless it fails. `threads` may be NULL. */
TFO_MUST_USE TfoError *plan_run(const Plan *plan, const KernelSet *kernels,
                                const void *const *inputs, void *const *outputs, void *workspace,
                                const Threads *threads);

/* A line such as "dense 1x64 by 64x128 + bias, clamp", without a newline. */
void plan_step_write(const PlanStep *step, FILE *file);

/* The name of a kind of step, such as "dense". */
const char *step_kind_name(StepKind kind);

#endif
