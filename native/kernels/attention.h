/* STEP_ATTENTION: a head's keys and values are packed once, and its scores stay in cache. */
#ifndef NATIVE_KERNELS_ATTENTION_H
#define NATIVE_KERNELS_ATTENTION_H

#include "native/kernels/multiply.h"
#include "native/kernels/pack.h"
#include "native/kernels/row.h"

/* Some lanes of a row of the mask, as floats, from element `at`. */
SPECIALIZED Vector load_mask(MaskKind kind, const void *mask, int64_t at, int64_t stride,
                             int64_t lanes) {
  const float *floats = mask;
  const uint8_t *bytes = mask;
  if (kind == MASK_NONE) return splat(0);
  if (kind == MASK_ADDED) return stride ? load_up_to(floats + at, lanes) : splat(floats[at]);
  if (!stride) return splat(bytes[at]);
  if (lanes >= LANES) return load_bytes(bytes + at);
  uint8_t last[LANES] = {0};
  for (int64_t i = 0; i < lanes; i++) last[i] = bytes[at + i];
  return load_bytes(last);
}

SPECIALIZED Vector masked(MaskKind kind, Vector score, Vector mask, Vector fill) {
  return kind == MASK_ADDED  ? score + mask
         : kind == MASK_KEPT ? choose(mask == 0, fill, score)
                             : score;
}

/* Scales and masks a row of scores, which has room for whole vectors, and returns its largest. */
SPECIALIZED float mask_scores(MaskKind kind, const AttentionStep *step, const void *mask,
                              int64_t at, float *scores) {
  Vector scale = splat(word_float(step->scale)), fill = splat(word_float(step->fill));
  Vector largest = splat(-INFINITY);
  int64_t stride = step->mask.column, left = step->keys;
  for (; left >= LANES; left -= LANES, scores += LANES, at += stride * LANES) {
    Vector score =
        masked(kind, load(scores) * scale, load_mask(kind, mask, at, stride, LANES), fill);
    store(scores, score);
    largest = at_least(largest, score);
  }
  if (left) {
    Vector score = masked(kind, load_part(scores, left) * scale,
                          load_mask(kind, mask, at, stride, left), fill);
    score = choose(lanes_below(left), score, splat(-INFINITY));
    store(scores, score);
    largest = at_least(largest, score);
  }
  return largest_of_lanes(largest);
}

/* Turns rows of scores into weights, but for a factor for each. The passes are separate loops, so
 * that the CPU overlaps one row's reduction with the next row. */
SEPARATE void weigh_scores(const AttentionStep *step, const void *mask, int64_t at, float *scores,
                           int64_t rows, float *factors) {
  int64_t stride = round_up(step->keys, PANEL_COLUMNS), count = (step->keys + LANES - 1) & -LANES;
  for (int64_t r = 0; r < rows; r++, at += step->mask.row) {
    float *row = scores + r * stride;
    factors[r] = step->mask_kind == MASK_NONE    ? mask_scores(MASK_NONE, step, mask, at, row)
                 : step->mask_kind == MASK_ADDED ? mask_scores(MASK_ADDED, step, mask, at, row)
                                                 : mask_scores(MASK_KEPT, step, mask, at, row);
  }
  for (int64_t r = 0; r < rows; r++)
    factors[r] = 1 / exponentiate_row(scores + r * stride, scores + r * stride, count, factors[r]);
}

static inline void attend(const Task *task, int64_t head, Range queries) {
  const AttentionStep *step = &task->step->attention;
  void *const *memory = task->memory;
  int64_t position[STACK_RANK], stride = round_up(step->keys, PANEL_COLUMNS);
  stack_position(step->stack, head, position);
  float *keys = task->scratch, *scores = keys + stride * step->size;
  float *values = scores + stride * ATTENTION_ROWS, factors[ATTENTION_ROWS];
  pack_matrix((const float *)memory[AT_KEYS] + stack_offset(&step->key, position), 1, step->key.row,
              step->size, step->keys, keys);
  pack_matrix((const float *)memory[AT_VALUES] + stack_offset(&step->value, position),
              step->value.row, 1, step->keys, step->value_size, values);
  Multiplication scoring = {.weights = keys,
                            .output = scores,
                            .input_stride = step->query.row,
                            .output_stride = stride,
                            .depth = step->size,
                            .columns = step->keys};
  Multiplication mixing = {.input = scores,
                           .weights = values,
                           .input_stride = stride,
                           .output_stride = step->output.row,
                           .depth = step->keys,
                           .columns = step->value_size};
  const float *input = (const float *)memory[AT_INPUT] + stack_offset(&step->query, position);
  float *output = (float *)memory[AT_OUTPUT] + stack_offset(&step->output, position);
  int64_t size = block_size(queries.end - queries.first, ATTENTION_ROWS, 1);
  for (int64_t first = queries.first; first < queries.end; first += size) {
    Range rows = {0, smaller(size, queries.end - first)};
    scoring.input = input + first * step->query.row;
    mixing.output = output + first * step->output.row;
    multiply(&scoring, rows, (Range){0, step->keys});
    weigh_scores(step, memory[AT_MASK],
                 stack_offset(&step->mask, position) + first * step->mask.row, scores, rows.end,
                 factors);
    multiply(&mixing, rows, (Range){0, step->value_size});
    for (int64_t r = 0; r < rows.end; r++)
      scale_row(mixing.output + r * step->output.row, step->value_size, factors[r]);
  }
}

static StepStatus run_attention(const Task *task) {
  const AttentionStep *step = &task->step->attention;
  int64_t count = step->queries;
  Range mine = share_of(stack_size(step->stack) * count, task->part, task->parts);
  for (int64_t head = mine.first / count; head * count < mine.end; head++) {
    Range queries = {larger(mine.first - head * count, 0), smaller(mine.end - head * count, count)};
    if (queries.first < queries.end) attend(task, head, queries);
  }
  return STEP_OK;
}

#endif
