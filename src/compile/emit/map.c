/* Map steps: the program for an elementwise expression, over as few axes as its operands allow. */
#include "compile/emit/emitter.h"

/* A store takes one of each. */
enum { MOST_INSTRUCTIONS = MAP_INSTRUCTIONS - 1, MOST_OPERANDS = STEP_OPERANDS - 1 };

static bool is_inlined(const Emitter *emitter, const Term *term) {
  return term->kind == TERM_MAP && state_of(emitter, term)->layout.space == SPACE_NONE;
}

void emit_map_arguments(Emitter *emitter, const Term *term) {
  TermState *state = state_of(emitter, term);
  state->instructions = 1 + term->arg_count;
  state->operands = term->arg_count;
  for (int i = 0; i < term->arg_count; i++) {
    const Term *arg = term->args[i];
    int uses = 0;
    for (int k = 0; k < term->arg_count; k++) uses += term->args[k] == arg;
    emit_if_shared(emitter, arg, uses);
    state->operands -= arg->kind == TERM_FILLED;
    if (!is_inlined(emitter, arg)) continue;

    const TermState *inner = state_of(emitter, arg);
    int instructions = state->instructions - 1 + inner->instructions;
    int operands = state->operands - 1 + inner->operands;
    if (instructions > MOST_INSTRUCTIONS || operands > MOST_OPERANDS) {
      emit_layout(emitter, arg);
    } else {
      state->instructions = instructions;
      state->operands = operands;
    }
  }
}

typedef struct Program {
  const Emitter *emitter;
  Step step;
  const Term *results[MAP_INSTRUCTIONS];
  Layout layouts[STEP_OPERANDS];
  int operand_count;
  unsigned counted_axes; /* those that a position is taken along */
} Program;

static int64_t add_operand(Program *program, Layout layout) {
  program->layouts[program->operand_count] = layout;
  return program->operand_count++;
}

/* The recursion is no deeper than a program is long. */
static int64_t instruction_for(Program *program, const Term *term) {
  MapStep *map = &program->step.map;
  for (int64_t i = 0; i < map->instruction_count; i++)
    if (program->results[i] == term) return i;

  MapInstruction instruction = {.op = term->op, .type = term->type, .immediate = term->value};
  if (term->kind == TERM_FILLED) {
    instruction.op = MAP_CONSTANT;
  } else if (term->kind == TERM_POSITION) {
    instruction.op = MAP_POSITION;
    program->counted_axes |= 1U << term->value;
  } else if (is_inlined(program->emitter, term)) {
    for (int i = 0; i < term->arg_count; i++)
      instruction.arguments[i] = instruction_for(program, term->args[i]);
  } else {
    instruction.op = MAP_LOAD;
    instruction.immediate = add_operand(program, state_of(program->emitter, term)->layout);
  }
  program->results[map->instruction_count] = term;
  map->instructions[map->instruction_count] = instruction;
  return map->instruction_count++;
}

/* Whether one stride covers the step's last axis so far and the given axis of the terms. */
static bool continues(const Program *program, int axis, int64_t size) {
  const MapStep *map = &program->step.map;
  for (int i = 0; i < program->operand_count; i++)
    if (map->strides[i][map->rank - 1] != program->layouts[i].strides.at[axis] * size) return false;
  return true;
}

static void set_axes(Program *program, Sizes sizes) {
  MapStep *map = &program->step.map;
  int64_t axis_of[TERM_RANK] = {0};
  bool can_grow = false;
  for (int axis = 0; axis < sizes.rank; axis++) {
    if (sizes.at[axis] == 1) continue;
    bool is_counted = program->counted_axes >> axis & 1;
    if (!can_grow || is_counted || !continues(program, axis, sizes.at[axis])) {
      if (map->rank == MAP_RANK) terms_refuse(program->emitter->terms, "it needs more than 8 axes");
      map->sizes[map->rank++] = 1;
    }
    axis_of[axis] = map->rank - 1;
    map->sizes[map->rank - 1] *= sizes.at[axis];
    for (int i = 0; i < program->operand_count; i++)
      map->strides[i][map->rank - 1] = program->layouts[i].strides.at[axis];
    can_grow = !is_counted;
  }
  if (map->rank == 0) map->sizes[map->rank++] = 1;
  for (int64_t i = 0; i < map->instruction_count; i++)
    if (map->instructions[i].op == MAP_POSITION)
      map->instructions[i].immediate = axis_of[map->instructions[i].immediate];
}

void emit_map(Emitter *emitter, const Term *term, const Layout *target) {
  Program program = {.emitter = emitter, .step = {.kind = STEP_MAP, .map = {0}}};
  MapStep *map = &program.step.map;
  emitter->terms->node = term->node;
  if (target) add_operand(&program, *target);
  int64_t result = instruction_for(&program, term);
  if (target)
    map->instructions[map->instruction_count++] =
        (MapInstruction){MAP_STORE, term->type, {result}, AT_OUTPUT};
  set_axes(&program, term->sizes);
  emit_step(emitter, term, &program.step, program.layouts);
}
