#include "compile/write/loops.h"

#include <string.h>

enum { LEAST_PASSES = 4, LONGEST_PASS = 256 };

static bool forms_agree(const FittedStep *a, const FittedStep *b) {
  if (a->kind != b->kind || a->word_count != b->word_count ||
      a->is_empty_at_one != b->is_empty_at_one)
    return false;
  for (int i = 0; i < STEP_OPERANDS; i++)
    if (a->places[i].base != b->places[i].base) return false;
  for (int i = 0; i < a->word_count; i++)
    if (a->words[i].index != b->words[i].index ||
        memcmp(&a->words[i].value, &b->words[i].value, sizeof(Quadratic)) != 0)
      return false;
  return true;
}

static bool are_evenly_spaced(const FittedStep *a, const FittedStep *b, const FittedStep *c) {
  for (int i = 0; i < STEP_OPERANDS; i++)
    for (int degree = 0; degree < DEGREES; degree++)
      if (a->places[i].offset.by_degree[degree] + c->places[i].offset.by_degree[degree] !=
          2 * b->places[i].offset.by_degree[degree])
        return false;
  return true;
}

static size_t count_passes(const FittedStep *steps, size_t count, size_t length) {
  size_t at = length;
  while (at < count && forms_agree(&steps[at - length], &steps[at]) &&
         (at < 2 * length ||
          are_evenly_spaced(&steps[at - 2 * length], &steps[at - length], &steps[at])))
    at++;
  return at / length;
}

ProgramLoop loop_at_start(const FittedStep *steps, size_t count) {
  ProgramLoop best = {1, 1};
  for (size_t length = 1; length <= LONGEST_PASS && length * LEAST_PASSES <= count; length++) {
    size_t passes = count_passes(steps, count, length);
    if (passes >= LEAST_PASSES &&
        length * (passes - 1) > (size_t)best.step_count * (best.passes - 1))
      best = (ProgramLoop){(uint32_t)length, (uint32_t)passes};
  }
  return best;
}
