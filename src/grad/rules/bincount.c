/* Sums of weights in bins. */
#include "grad/rules/common.h"
#include "grad/rules/tables.h"

static TfoOutput wide(TfoScope *s, TfoOutput indices) { return as_dtype(s, indices, TFO_INT64); }

/* The inputs end with the size and the weights. A bin past the size is dropped, and weights that
 * are empty stand for ones. */
static void weights_grad(TfoScope *s, const Backward *b, TfoOutput rows, TfoOutput bins) {
  if (flag_of(b, "binary_output")) return;
  size_t last = b->input_count - 1;
  TfoOutput size = wide(s, b->x[last - 1]), dy = b->dy[0];
  bins = wide(s, flattened(s, bins));
  TfoOutput places = tfo_select_v2(s, tfo_less(s, bins, size), plus(s, times(s, rows, size), bins),
                                   element_count(s, dy));
  TfoOutput padded = joined(s, flattened(s, dy), vector_of(s, number(s, dy, 0)));
  places = span_between(s, places, 0, tfo_i32(s, 0),
                        as_dtype(s, element_count(s, b->x[last]), TFO_INT32));
  b->dx[last] = shaped_like(s, tfo_gather(s, padded, places), b->x[last]);
}

static void bincount_grad(TfoScope *s, const Backward *b) {
  weights_grad(s, b, tfo_i64(s, 0), b->x[0]);
}

static void dense_bincount_grad(TfoScope *s, const Backward *b) {
  TfoOutput width = product_of(s, span_of(s, shape_as(s, b->x[0], TFO_INT64), 0, -1, TO_THE_END));
  TfoOutput places = counting(s, element_count(s, b->x[0]));
  weights_grad(s, b, tfo_floor_div(s, places, tfo_maximum(s, width, tfo_i64(s, 1))), b->x[0]);
}

static void ragged_bincount_grad(TfoScope *s, const Backward *b) {
  TfoOutput places = with_axis(s, counting(s, element_count(s, b->x[1])), 0);
  TfoOutput ends = tfo_upper_bound(s, with_axis(s, b->x[0], 0), places, .out_type = TFO_INT64);
  weights_grad(s, b, shifted(s, -1, flattened(s, ends)), b->x[1]);
}

/* A vector has no coordinate for a row. */
static void sparse_bincount_grad(TfoScope *s, const Backward *b) {
  TfoOutput row = span_of(s, span_of(s, b->x[0], 1, 0, -1), 1, 0, 1);
  weights_grad(s, b, tfo_sum(s, row, tfo_i32(s, 1)), b->x[1]);
}

const RuleRow bincount_rules[] = {
    {"Bincount", bincount_grad},
    {"DenseBincount", dense_bincount_grad},
    {"RaggedBincount", ragged_bincount_grad},
    {"SparseBincount", sparse_bincount_grad},
    {NULL, NULL},
};
