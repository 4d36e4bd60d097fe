#include "trial.h"

#include <stdlib.h>

#include "native/denormals.h"

extern const KernelSet wide_kernels;

const KernelSet *tested_set(int index) {
  static const char *const names[] = {"portable", "avx2", "avx512", "neon"};
  static const KernelSet *sets[6];
  if (!sets[0]) {
    int count = 0;
    for (int i = 0; i < 4; i++)
      if ((sets[count] = kernel_set_find(names[i]))) count++;
    sets[count] = &wide_kernels;
  }
  return sets[index];
}

Trial trial_of(StepKind kind, int seed) {
  return (Trial){.seed = seed, .random = (uint64_t)seed * 0x9E3779B97F4A7C15U, .step.kind = kind};
}

int64_t between(Trial *trial, int64_t low, int64_t high) {
  trial->random = trial->random * 6364136223846793005U + 1442695040888963407U;
  return low + (int64_t)(trial->random >> 33) % (high - low + 1);
}

bool one_in(Trial *trial, int64_t count) { return between(trial, 1, count) == 1; }

static void *allocate(int64_t bytes) {
  void *memory = malloc((size_t)bytes);
  assert_non_null(memory);
  return memory;
}

float *random_operand(Trial *trial, int at, int64_t count, double scale) {
  float *values = trial->memory[at] = allocate(count * 4);
  for (int64_t i = 0; i < count; i++)
    values[i] = (float)(((double)between(trial, -100000, 99999) + 0.5) * scale / 100000);
  return values;
}

float *optional_operand(Trial *trial, int at, int64_t count) {
  return one_in(trial, 3) ? NULL : random_operand(trial, at, count, 1);
}

float *random_input(Trial *trial, int64_t count) {
  static const float specials[] = {NAN, INFINITY, -INFINITY};
  float *values = random_operand(trial, AT_INPUT, count, 2);
  for (int i = 0; i < 3 && trial->seed % 4 == 3; i++)
    values[between(trial, 0, count - 1)] = specials[i];
  return values;
}

float *random_weights(Trial *trial, int at, int64_t groups, int64_t depth, int64_t columns) {
  float *packed = random_operand(trial, at, groups * depth * columns, 2 / sqrt((double)depth));
  float *plain = allocate(groups * depth * columns * 4);
  for (int64_t group = 0; group < groups; group++)
    for (int64_t first = 0; first < columns; first += PANEL_COLUMNS)
      for (int64_t k = 0; k < depth; k++)
        for (int64_t c = first; c < smaller(first + PANEL_COLUMNS, columns); c++)
          plain[(group * depth + k) * columns + c] = *packed++;
  return plain;
}

Activation random_activation(Trial *trial) {
  int64_t kind = between(trial, 0, one_in(trial, 2) ? ACTIVATION_CLAMP : ACTIVATION_HARD_SWISH);
  return (Activation){kind, float_word(0.125F),
                      float_word(kind == ACTIVATION_CLAMP && one_in(trial, 2) ? INFINITY : 1.5F)};
}

double activate(const Activation *activation, double x) {
  double first = word_float(activation->first), second = word_float(activation->second);
  double pi = acos(-1);
  switch (activation->kind) {
    case ACTIVATION_CLAMP: return x < first ? first : x > second ? second : x;
    case ACTIVATION_LEAKY: return x > 0 ? x : first * x;
    case ACTIVATION_ELU: return x < 0 ? second * expm1(x) : first * x;
    case ACTIVATION_SIGMOID: return 1 / (1 + exp(-x));
    case ACTIVATION_TANH: return tanh(x);
    case ACTIVATION_SILU: return x * (1 / (1 + exp(-x)));
    case ACTIVATION_GELU: return x * erfc(-x / sqrt(2)) / 2;
    case ACTIVATION_GELU_TANH: return x * (1 + tanh(sqrt(2 / pi) * (x + 0.044715 * x * x * x))) / 2;
    case ACTIVATION_HARD_SWISH: return x * (x < -3 ? 0 : x > 3 ? 6 : x + 3) / 6;
    default: return x;
  }
}

double *expect(Trial *trial, int64_t count) {
  trial->count = count;
  trial->expected = allocate(count * 8);
  for (int64_t i = 0; i < count; i++) trial->expected[i] = UNWRITTEN;
  return trial->expected;
}

/* The scratch memory starts full of NaNs, and the parts run last to first. */
static float *run_in_parts(Trial *trial, const KernelSet *set, int parts) {
  float *output = trial->memory[AT_OUTPUT] = allocate(trial->count * 4);
  for (int64_t i = 0; i < trial->count; i++) output[i] = UNWRITTEN;
  size_t bytes = (size_t)step_scratch_bytes(&trial->step);
  void *scratch = bytes ? aligned_alloc(NATIVE_ALIGNMENT, bytes) : NULL;
  FloatMode mode = denormals_flush();
  for (int part = parts - 1; part >= 0; part--) {
    if (scratch) memset(scratch, 0xFF, bytes);
    Task task = {&trial->step, trial->memory, scratch, part, parts};
    assert_int_equal(set->kernels[trial->step.kind](&task), STEP_OK);
  }
  denormals_restore(mode);
  free(scratch);
  trial->memory[AT_OUTPUT] = NULL;
  return output;
}

static bool is_close(double got, double wanted, double tolerance) {
  if (!isfinite(wanted)) return isnan(wanted) ? isnan(got) : got == wanted;
  return fabs(got - wanted) <= tolerance * (1 + fabs(wanted));
}

static void check_set(Trial *trial, const KernelSet *set, double tolerance) {
  float *whole = run_in_parts(trial, set, 1);
  for (int64_t i = 0; i < trial->count; i++)
    if (!is_close(whole[i], trial->expected[i], tolerance))
      fail_msg("seed %d on %s: element %lld is %.9g, not %.9g", trial->seed, set->name,
               (long long)i, whole[i], trial->expected[i]);
  int parts = 2 + trial->seed % 3 % 2;
  float *shared = run_in_parts(trial, set, parts);
  for (int64_t i = 0; i < trial->count; i++)
    if (isnan(whole[i]) ? !isnan(shared[i]) : float_word(shared[i]) != float_word(whole[i]))
      fail_msg("seed %d on %s: element %lld is %.9g in %d parts, but %.9g in one", trial->seed,
               set->name, (long long)i, shared[i], parts, whole[i]);
  free(shared);
  free(whole);
}

void trial_check(Trial *trial, double tolerance) {
  for (int i = 0; tested_set(i); i++) check_set(trial, tested_set(i), tolerance);
  for (int at = 0; at < STEP_OPERANDS; at++) free(trial->memory[at]);
  free(trial->expected);
}
