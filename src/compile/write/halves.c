#include "compile/write/halves.h"

#include <math.h>

#include "base/error.h"

typedef struct Rewriting {
  Plan *plan;
  size_t *widened; /* for each constant, 1 + its buffer; or 0 */
} Rewriting;

static bool read_as_halves(Step *step, int operand) {
  if (step->kind == STEP_GATHER && operand == AT_INPUT) step->gather.type = ELEMENT_HALF;
  if (step->kind != STEP_MAP) return step->kind == STEP_GATHER;
  for (int64_t i = 0; i < step->map.instruction_count; i++) {
    MapInstruction *instruction = &step->map.instructions[i];
    if (instruction->op == MAP_LOAD && instruction->immediate == operand)
      instruction->type = ELEMENT_HALF;
  }
  return true;
}

static void add_widening(Plan *plan, const char *name, size_t constant) {
  int64_t bytes = plan->constants[constant].bytes;
  size_t buffer = plan->buffer_count++;
  plan->buffers[buffer] = (PlanBuffer){.bytes = bytes, .first_step = plan->step_count};
  plan->steps[plan->step_count++] = (PlanStep){
      .name = name,
      .places = {{SPACE_BUFFER, buffer, 0}, {SPACE_CONSTANT, constant, 0}},
      .step = {STEP_MAP, .map = {.rank = 1,
                                 .sizes = {bytes / (int64_t)sizeof(float)},
                                 .instruction_count = 2,
                                 .strides = {{1}, {1}},
                                 .instructions = {{.op = MAP_LOAD, ELEMENT_HALF, .immediate = 1},
                                                  {.op = MAP_STORE, ELEMENT_FLOAT}}}},
  };
}

/* Weights that several steps read, as in a loop, are widened once and kept. */
static void add_step(Rewriting *rewriting, PlanStep step) {
  Plan *plan = rewriting->plan;
  for (int i = 0; i < STEP_OPERANDS; i++) {
    Place *place = &step.places[i];
    if (place->space != SPACE_CONSTANT || !plan->constants[place->index].is_weights) continue;
    if (read_as_halves(&step.step, i)) {
      place->offset /= 2;
      continue;
    }
    size_t *widened = &rewriting->widened[place->index];
    if (!*widened) {
      add_widening(plan, step.name, place->index);
      *widened = plan->buffer_count;
    }
    *place = (Place){SPACE_BUFFER, *widened - 1, place->offset};
  }
  for (int i = 0; i < STEP_OPERANDS; i++) {
    if (step.places[i].space != SPACE_BUFFER) continue;
    PlanBuffer *buffer = &plan->buffers[step.places[i].index];
    if (buffer->first_step > plan->step_count) buffer->first_step = plan->step_count;
    buffer->last_step = plan->step_count;
  }
  plan->steps[plan->step_count++] = step;
}

TfoError *halves_rewrite(Arena *arena, Plan *plan) {
  const Plan old = *plan;
  Rewriting rewriting = {plan, arena_alloc(arena, old.constant_count, sizeof(size_t))};
  plan->steps = arena_alloc(arena, old.step_count + old.constant_count, sizeof *plan->steps);
  plan->buffers = arena_alloc(arena, old.buffer_count + old.constant_count, sizeof *plan->buffers);
  if (!rewriting.widened || !plan->steps || !plan->buffers) return error_no_memory();
  for (size_t i = 0; i < old.buffer_count; i++)
    plan->buffers[i] = (PlanBuffer){.bytes = old.buffers[i].bytes, .first_step = SIZE_MAX};
  plan->step_count = 0;
  for (size_t i = 0; i < old.step_count; i++) add_step(&rewriting, old.steps[i]);
  return NULL;
}

/* A half has 11 significant bits, and its smallest step is 2^-24. A carry from rounding runs on
 * into the exponent, as it should. */
static uint16_t half_of_size(float size) {
  if (!isfinite(size)) return isnan(size) ? 0x7E00 : 0x7C00;
  int exponent = size < 0x1p-14F ? -14 : ilogbf(size);
  return (uint16_t)(((exponent + 14) << 10) + lrintf(ldexpf(size, 10 - exponent)));
}

bool halves_round(const float *values, int64_t count, uint16_t *halves, float *culprit) {
  for (int64_t i = 0; i < count; i++) {
    *culprit = values[i];
    if (isfinite(values[i]) && fabsf(values[i]) >= 65520) return false;
    halves[i] = half_of_size(fabsf(values[i])) | (signbit(values[i]) ? 0x8000 : 0);
  }
  return true;
}
