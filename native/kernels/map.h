/* STEP_MAP: an interpreter, each of whose instructions works on a whole chunk. */
#ifndef NATIVE_KERNELS_MAP_H
#define NATIVE_KERNELS_MAP_H

#include "native/kernels/activate.h"
#include "native/kernels/map_floats.h"
#include "native/run.h"
#include "native/scalar/transpose.h"

typedef struct MapMachine {
  MapWalk walk;
  void *const *operands;
  char *slots;
  void *values[MAP_INSTRUCTIONS];        /* in a slot, or in place in an operand */
  const void *sources[MAP_INSTRUCTIONS]; /* what a load has last copied to its slot */
  uint8_t sinks[MAP_INSTRUCTIONS];       /* the store that takes a float, or 0 */
} MapMachine;

SPECIALIZED void fill_floats(float *to, Vector value, int64_t count) {
  int64_t i = 0;
  for (; i + LANES <= count; i += LANES) store(to + i, value);
  if (i < count) store_part(to + i, count - i, value);
}

SPECIALIZED void copy_floats(float *to, const float *from, int64_t count) {
  int64_t i = 0;
  for (; i + LANES <= count; i += LANES) store(to + i, load(from + i));
  if (i < count) store_part(to + i, count - i, load_part(from + i, count - i));
}

SEPARATE void copy_tile(MapTile from, MapTile to, int64_t rows, int64_t columns) {
  if (to.column != 1 || (from.column != 0 && from.column != 1) || (columns < 3 && rows > 1)) {
    copy_strided(from, to, rows, columns);
    return;
  }
  if (to.row == columns && from.row == columns * from.column) columns *= rows, rows = 1;
  for (int64_t row = 0; row < rows; row++) {
    const float *source = (const float *)from.start + row * from.row;
    float *target = (float *)to.start + row * to.row;
    if (from.column)
      copy_floats(target, source, columns);
    else
      fill_floats(target, splat(*source), columns);
  }
}

SEPARATE void widen_tile(MapTile from, float *to, int64_t rows, int64_t columns) {
  int64_t run = from.column == 1 ? LANES : 1;
  for (int64_t row = 0; row < rows; row++, to += columns)
    for (int64_t i = 0; i < columns; i += run) {
      const uint16_t *halves = (const uint16_t *)from.start + row * from.row + i * from.column;
      int64_t count = smaller(run, columns - i);
      store_up_to(to + i, count, load_halves_up_to(halves, count));
    }
}

/* Where an instruction puts its values: straight into the output if it can. */
SPECIALIZED void *map_target(const MapMachine *machine, int64_t index) {
  const MapWalk *walk = &machine->walk;
  if (machine->sinks[index]) {
    const MapInstruction *sink = &walk->step->instructions[machine->sinks[index]];
    MapTile tile = map_tile(walk, sink, machine->operands);
    if (map_tile_is_dense(walk, tile)) return tile.start;
  }
  return machine->slots + index * MAP_SLOT_BYTES;
}

/* Whether an instruction's slot still holds its values, if they do not depend on the position. */
SPECIALIZED bool map_slot_is_kept(const MapMachine *machine, int64_t index) {
  return !machine->walk.is_reshaped && !machine->sinks[index];
}

SPECIALIZED void map_load(MapMachine *machine, const MapInstruction *instruction, int64_t index) {
  const MapWalk *walk = &machine->walk;
  MapTile from = map_tile(walk, instruction, machine->operands);
  if (instruction->type == ELEMENT_FLOAT && map_tile_is_dense(walk, from)) {
    machine->values[index] = from.start;
    return;
  }
  if (map_slot_is_kept(machine, index) && machine->sources[index] == from.start) return;
  machine->sources[index] = from.start;
  void *to = machine->values[index] = map_target(machine, index);
  if (instruction->type == ELEMENT_FLOAT)
    copy_tile(from, (MapTile){to, walk->columns, 1}, walk->rows, walk->columns);
  else if (instruction->type == ELEMENT_HALF)
    widen_tile(from, to, walk->rows, walk->columns);
  else
    integers_load(instruction->type, walk, from, to);
}

SPECIALIZED void map_store(const MapMachine *machine, const MapInstruction *instruction) {
  const MapWalk *walk = &machine->walk;
  const MapInstruction *source = &walk->step->instructions[instruction->arguments[0]];
  MapTile from = {machine->values[instruction->arguments[0]], walk->columns, 1};
  MapTile to = map_tile(walk, instruction, machine->operands);
  if (!element_is_float(source->type))
    integers_store(instruction->type, walk, from.start, to);
  else if (from.start != to.start)
    copy_tile(from, to, walk->rows, walk->columns);
}

SPECIALIZED void map_constant(const MapInstruction *instruction, void *to, int64_t count) {
  int64_t type = instruction->type, value = instruction->immediate;
  if (element_is_float(type))
    fill_floats(to, splat(word_float(value)), count);
  else
    for (int64_t i = 0; i < count; i++) slot_write(type, to, i, value);
}

SPECIALIZED void map_activate(const MapMachine *machine, const MapInstruction *instruction,
                              float *to, int64_t count) {
  const MapInstruction *program = machine->walk.step->instructions;
  Activation activation = {instruction->immediate, program[instruction->arguments[1]].immediate,
                           program[instruction->arguments[2]].immediate};
  activate_rows(&activation, machine->values[instruction->arguments[0]], to, 1, count, count);
}

SPECIALIZED void map_cast(int64_t from_type, void *from, int64_t type, void *to, int64_t count) {
  if (element_is_float(from_type) && element_is_float(type))
    copy_tile((MapTile){from, count, 1}, (MapTile){to, count, 1}, 1, count);
  else if (element_is_float(from_type) && type == ELEMENT_BOOL)
    map_floats(MAP_FLOAT_TO_BOOL, from, NULL, NULL, to, count);
  else if (from_type == ELEMENT_BOOL && element_is_float(type))
    map_floats(MAP_BOOL_TO_FLOAT, from, NULL, NULL, to, count);
  else
    integers_cast(from_type, from, type, to, count);
}

/* An instruction that has arguments and a result. An argument that it lacks may be anything. */
SPECIALIZED StepStatus map_compute(const MapMachine *machine, const MapInstruction *instruction,
                                   void *to, int64_t count) {
  const int64_t *arguments = instruction->arguments;
  int64_t op = instruction->op, type = instruction->type;
  int64_t from_type = machine->walk.step->instructions[arguments[0]].type;
  void *a = machine->values[arguments[0]], *b = machine->values[larger(arguments[1], 0)];
  void *c = machine->values[larger(arguments[2], 0)];
  bool selects_lanes = op == MAP_SELECT && (element_is_float(type) || type == ELEMENT_BOOL);
  bool joins_bools = from_type == ELEMENT_BOOL && op >= MAP_AND && op <= MAP_XOR;
  if (op == MAP_ACTIVATE)
    map_activate(machine, instruction, to, count);
  else if (op == MAP_CAST)
    map_cast(from_type, a, type, to, count);
  else if (element_is_float(from_type) || selects_lanes || joins_bools)
    map_floats(op, a, b, c, to, count);
  else if (op == MAP_SELECT)
    integers_select(a, b, c, to, count);
  else
    return integers_compute(instruction, from_type, a, b, to, count);
  return STEP_OK;
}

SPECIALIZED StepStatus map_execute(MapMachine *machine, const MapInstruction *instruction,
                                   int64_t index, int64_t count) {
  int64_t op = instruction->op;
  if (op == MAP_LOAD) {
    map_load(machine, instruction, index);
  } else if (op == MAP_STORE) {
    map_store(machine, instruction);
  } else if (op == MAP_CHECK) {
    if (!bools_all_hold(machine->values[instruction->arguments[0]], count))
      return (StepStatus)instruction->immediate;
  } else if (op != MAP_CONSTANT || !map_slot_is_kept(machine, index)) {
    void *to = machine->values[index] = map_target(machine, index);
    if (op == MAP_CONSTANT)
      map_constant(instruction, to, count);
    else if (op == MAP_POSITION)
      positions_write(&machine->walk, instruction->immediate, to);
    else
      return map_compute(machine, instruction, to, count);
  }
  return STEP_OK;
}

static StepStatus run_map(const Task *task) {
  const MapStep *step = &task->step->map;
  int64_t length = step->instruction_count;
  MapMachine machine;
  machine.operands = task->memory;
  machine.slots = task->scratch;
  memset(machine.sinks, 0, sizeof machine.sinks);
  for (int64_t i = 0; i < length; i++) {
    const MapInstruction *instruction = &step->instructions[i];
    machine.values[i] = NULL;
    machine.sources[i] = NULL;
    if (instruction->op == MAP_STORE && instruction->type == ELEMENT_FLOAT)
      machine.sinks[instruction->arguments[0]] = (uint8_t)i;
  }
  map_walk_start(&machine.walk, step, task->part, task->parts);
  for (; machine.walk.remaining; map_walk_advance(&machine.walk)) {
    int64_t count = machine.walk.rows * machine.walk.columns;
    for (int64_t i = 0; i < length; i++) {
      StepStatus status = map_execute(&machine, &step->instructions[i], i, count);
      if (status != STEP_OK) return status;
    }
  }
  return STEP_OK;
}

#endif
