#include "compile/write/fitted.h"

#include <tfops/op.h>

#include "compile/write/zones.h"
#include "tensor/shape.h"

typedef struct Fitting {
  Arena *arena;
  const Samples *samples;
  const Weights *weights;
  Fitted *fitted;
  Quadratic *buffer_bytes;
  Quadratic *buffer_offsets;
} Fitting;

static bool fit(const Fitting *fitting, const int64_t *values, Quadratic *number) {
  return quadratic_fit(fitting->samples->batches, values, fitting->samples->count, number);
}

static bool constants_agree(const PlanConstant *a, const PlanConstant *b) {
  return a->bytes == b->bytes && a->is_weights == b->is_weights &&
         (a->data == b->data || memcmp(a->data, b->data, (size_t)a->bytes) == 0);
}

static bool steps_agree(const Plan *plan, const Plan *other, size_t index) {
  const PlanStep *a = &plan->steps[index], *b = &other->steps[index];
  for (int i = 0; i < STEP_OPERANDS; i++) {
    Place place = a->places[i];
    if (place.space != b->places[i].space) return false;
    if (place.space != SPACE_NONE && place.index != b->places[i].index) return false;
    if (place.space == SPACE_CONSTANT &&
        !constants_agree(&plan->constants[place.index], &other->constants[place.index]))
      return false;
  }
  return a->step.kind == b->step.kind;
}

static TfoError *check_alike(const Plan *plan, const Plan *other) {
  for (size_t i = 0; i < plan->step_count || i < other->step_count; i++) {
    if (i == plan->step_count) return samples_misfit(other->steps[i].name);
    if (i == other->step_count || !steps_agree(plan, other, i))
      return samples_misfit(plan->steps[i].name);
  }
  return plan->buffer_count == other->buffer_count ? NULL : samples_misfit("the workspace");
}

static const char *c_type_of(TfoDType dtype) {
  switch (dtype) {
    case TFO_FLOAT: return "float";
    case TFO_INT32: return "int32_t";
    case TFO_INT64: return "int64_t";
    case TFO_BOOL: return "bool";
    case TFO_UINT8: return "uint8_t";
    case TFO_INT8: return "int8_t";
    case TFO_UINT16: return "uint16_t";
    case TFO_INT16: return "int16_t";
    default: return NULL;
  }
}

static const PlanPort *port_of(const Plan *plan, size_t index) {
  return index < plan->input_count ? &plan->inputs[index]
                                   : &plan->outputs[index - plan->input_count];
}

static TfoError *fit_port(const Fitting *fitting, const char *key, size_t index) {
  const Samples *samples = fitting->samples;
  const PlanPort *first = port_of(samples->plans, index);
  FittedPort *port = &fitting->fitted->ports[index];
  *port = (FittedPort){.key = key, .c_type = c_type_of(first->dtype), .rank = first->shape.rank};
  if (!port->c_type)
    return error_new(TFO_UNIMPLEMENTED, "%s '%s' is %s, which compiled models do not have",
                     index < samples->plans->input_count ? "input" : "output", key,
                     tfo_dtype_name(first->dtype));
  port->element_size = (int64_t)tfo_dtype_size(first->dtype);
  port->sizes = arena_alloc(fitting->arena, port->rank, sizeof *port->sizes);
  if (!port->sizes) return error_no_memory();
  for (int axis = 0; axis <= port->rank; axis++) {
    int64_t values[MOST_PLANS] = {0};
    for (size_t i = 0; i < samples->count; i++) {
      TfoShape shape = port_of(&samples->plans[i], index)->shape;
      values[i] = axis < port->rank ? shape.dims[axis] : shape_count(shape);
    }
    if (!fit(fitting, values, axis < port->rank ? &port->sizes[axis] : &port->count))
      return samples_misfit(key);
  }
  Quadratic bytes = port->count;
  for (int i = 0; i < DEGREES; i++) bytes.by_degree[i] *= port->element_size;
  if (port->element_size > 1) port->spare = zones_append(&fitting->fitted->buffer_bytes, bytes);
  return NULL;
}

static TfoError *fit_buffers(Fitting *fitting) {
  const Samples *samples = fitting->samples;
  const Plan *plan = samples->plans;
  fitting->buffer_bytes = arena_alloc(fitting->arena, plan->buffer_count, sizeof(Quadratic));
  fitting->buffer_offsets = arena_alloc(fitting->arena, plan->buffer_count, sizeof(Quadratic));
  if (!fitting->buffer_bytes || !fitting->buffer_offsets) return error_no_memory();
  for (size_t at = 0; at < plan->buffer_count; at++) {
    int64_t values[MOST_PLANS] = {0};
    for (size_t i = 0; i < samples->count; i++) values[i] = samples->plans[i].buffers[at].bytes;
    if (!fit(fitting, values, &fitting->buffer_bytes[at]))
      return samples_misfit(plan->steps[plan->buffers[at].first_step].name);
  }
  return zones_place(fitting->arena, plan, fitting->buffer_bytes, fitting->buffer_offsets,
                     &fitting->fitted->buffer_bytes);
}

static bool fit_place(const Fitting *fitting, size_t step, int operand, FittedPlace *fitted) {
  const Samples *samples = fitting->samples;
  Place place = samples->plans->steps[step].places[operand];
  if (place.space == SPACE_NONE) return true;
  int64_t values[MOST_PLANS] = {0};
  for (size_t i = 0; i < samples->count; i++)
    values[i] = samples->plans[i].steps[step].places[operand].offset;
  if (!fit(fitting, values, &fitted->offset)) return false;
  if (place.space == SPACE_BUFFER) {
    fitted->base = BASE_WORKSPACE;
    fitted->offset = quadratic_sum(fitted->offset, fitting->buffer_offsets[place.index]);
  } else if (place.space == SPACE_CONSTANT) {
    fitted->base = BASE_WEIGHTS;
    fitted->offset.by_degree[0] += fitting->weights->offsets[place.index];
  } else {
    size_t skipped = place.space == SPACE_OUTPUT ? fitting->fitted->input_count : 0;
    fitted->base = (int)(BASE_PORTS + skipped + place.index);
  }
  return true;
}

static int64_t word_of(const Step *step, int index) {
  int64_t word;
  memcpy(&word, (const char *)step + index * sizeof word, sizeof word);
  return word;
}

#define WORD_OF(field) ((int)(offsetof(Step, field) / sizeof(int64_t)))

/* Each run clears these words, which matters to the smallest models. */
static int read_words(const Step *step) {
  enum { MOST_BYTES = 512 }; /* of any kind but a map */
  _Static_assert(WORD_OF(attention) * 8 + sizeof(AttentionStep) <= MOST_BYTES, "the largest");
  size_t bytes = MOST_BYTES;
  if (step->kind == STEP_DENSE) bytes = offsetof(Step, dense) + sizeof step->dense;
  if (step->kind == STEP_SOFTMAX) bytes = offsetof(Step, softmax) + sizeof step->softmax;
  if (step->kind == STEP_MAP)
    bytes = offsetof(Step, map.instructions) + step->map.instruction_count * sizeof(MapInstruction);
  return (int)(bytes / sizeof(int64_t));
}

static bool writes_nothing_at_one(const Fitting *fitting, Place output) {
  const FittedPort *outputs = fitting->fitted->ports + fitting->fitted->input_count;
  Quadratic size = output.space == SPACE_BUFFER ? fitting->buffer_bytes[output.index]
                                                : outputs[output.index].count;
  return quadratic_at(size, 1) == 0;
}

/* A size such as that of x[1:] is 0 for a batch of 1, and kernels take no such size. That is
 * harmless where the step then has nothing to write. */
static bool settle_batch_of_one(const Fitting *fitting, const PlanStep *sample, FittedStep *step) {
  bool has_vanishing_word = false;
  for (const FittedWord *word = step->words; word < step->words + step->word_count; word++) {
    if (word_of(&sample->step, word->index) <= 0 || quadratic_at(word->value, 1) > 0) continue;
    has_vanishing_word |= step->kind != STEP_MAP || word->index < WORD_OF(map.instruction_count);
  }
  step->is_empty_at_one = has_vanishing_word;
  return !has_vanishing_word || step->kind == STEP_MAP ||
         writes_nothing_at_one(fitting, sample->places[AT_OUTPUT]);
}

static TfoError *fit_step(const Fitting *fitting, size_t index) {
  const Samples *samples = fitting->samples;
  const PlanStep *first = &samples->plans->steps[index];
  FittedStep *step = &fitting->fitted->steps[index];
  *step = (FittedStep){.name = first->name, .kind = first->step.kind};
  step->read_words = read_words(&first->step);
  FittedWord words[STEP_WORDS];
  for (int at = 0; at < step->read_words; at++) {
    int64_t values[MOST_PLANS] = {0};
    for (size_t i = 0; i < samples->count; i++)
      values[i] = word_of(&samples->plans[i].steps[index].step, at);
    FittedWord word = {.index = at};
    if (!fit(fitting, values, &word.value)) return samples_misfit(step->name);
    if (values[0] || quadratic_degree(word.value)) words[step->word_count++] = word;
  }
  step->words = arena_copy(fitting->arena, words, step->word_count, sizeof *words);
  if (!step->words) return error_no_memory();
  for (int i = 0; i < STEP_OPERANDS; i++)
    if (!fit_place(fitting, index, i, &step->places[i])) return samples_misfit(step->name);
  return settle_batch_of_one(fitting, first, step) ? NULL : samples_misfit(step->name);
}

static bool outputs_can_be_empty(const Fitted *fitted) {
  for (size_t i = fitted->input_count; i < fitted->port_count; i++)
    if (quadratic_at(fitted->ports[i].count, 0) > 0) return false;
  return true;
}

TfoError *fitted_make(Arena *arena, const TfoSignature *signature, const Samples *samples,
                      const Weights *weights, Fitted *fitted) {
  const Plan *plan = samples->plans;
  for (size_t i = 1; i < samples->count; i++) TRY(check_alike(plan, &samples->plans[i]));
  *fitted = (Fitted){
      .ports = arena_alloc(arena, plan->input_count + plan->output_count, sizeof(FittedPort)),
      .steps = arena_alloc(arena, plan->step_count, sizeof(FittedStep)),
      .input_count = plan->input_count,
      .port_count = plan->input_count + plan->output_count,
      .step_count = plan->step_count,
      .least_batch = samples->least_batch,
      .most_batch = samples->most_batch,
  };
  if (!fitted->ports || !fitted->steps) return error_no_memory();
  Fitting fitting = {.arena = arena, .samples = samples, .weights = weights, .fitted = fitted};
  TRY(fit_buffers(&fitting));
  for (size_t i = 0; i < plan->input_count; i++)
    TRY(fit_port(&fitting, signature->inputs.data[i].key, i));
  for (size_t i = 0; i < plan->output_count; i++)
    TRY(fit_port(&fitting, signature->outputs.data[i].key, plan->input_count + i));
  for (size_t i = 0; i < plan->step_count; i++) TRY(fit_step(&fitting, i));
  if (samples->count > 1 && outputs_can_be_empty(fitted)) fitted->least_batch = 0;
  return NULL;
}
