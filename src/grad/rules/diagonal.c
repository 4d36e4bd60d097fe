/* Diagonals and bands. */
#include <string.h>

#include "grad/rules/common.h"
#include "grad/rules/tables.h"

static void diag_grad(TfoScope *s, const Backward *b) { b->dx[0] = tfo_diag_part(s, b->dy[0]); }
static void diag_part_grad(TfoScope *s, const Backward *b) { b->dx[0] = tfo_diag(s, b->dy[0]); }

static void matrix_band_part_grad(TfoScope *s, const Backward *b) {
  b->dx[0] = tfo_matrix_band_part(s, b->dy[0], b->x[1], b->x[2]);
}

static void matrix_diag_grad(TfoScope *s, const Backward *b) {
  b->dx[0] = tfo_matrix_diag_part(s, b->dy[0]);
}

static void matrix_diag_part_grad(TfoScope *s, const Backward *b) {
  b->dx[0] = tfo_matrix_set_diag(s, tfo_zeros_like(s, b->x[0]), b->dy[0]);
}

static void matrix_set_diag_grad(TfoScope *s, const Backward *b) {
  b->dx[0] = tfo_matrix_set_diag(s, b->dy[0], tfo_zeros_like(s, b->x[1]));
  b->dx[1] = tfo_matrix_diag_part(s, b->dy[0]);
}

/* The later versions take a band of diagonals `k`. V2 packs the shorter ones to the left. */
static const char *alignment(const Backward *b) {
  return strstr(tfo_op_type(b->op), "V2") ? "LEFT_LEFT" : tfo_op_attr(b->op, "align").string;
}

static TfoOutput band_of(TfoScope *s, const Backward *b, TfoOutput matrix, TfoOutput k,
                         double padding) {
  return tfo_matrix_diag_part_v3(s, matrix, k, number(s, matrix, padding), .align = alignment(b));
}

static TfoOutput with_band(TfoScope *s, const Backward *b, TfoOutput matrix, TfoOutput band,
                           TfoOutput k) {
  /* The op's shape function refuses a band of known rank and unknown sizes. */
  if (shape_count(tfo_output_shape(band)) < 0) {
    band = tfo_placeholder_with_default(s, band, TFO_UNKNOWN_SHAPE);
  }
  return tfo_matrix_set_diag_v3(s, matrix, band, k, .align = alignment(b));
}

static void from_band_grad(TfoScope *s, const Backward *b) {
  b->dx[0] = band_of(s, b, b->dy[0], b->x[1], 0);
  if (!b->wanted[4]) return;
  b->dx[4] = sum_of_all(s, with_band(s, b, b->dy[0], tfo_zeros_like(s, b->x[0]), b->x[1]));
}

static void to_band_grad(TfoScope *s, const Backward *b) {
  TfoOutput zeros = tfo_zeros_like(s, b->x[0]);
  b->dx[0] = with_band(s, b, zeros, b->dy[0], b->x[1]);
  if (b->wanted[2]) b->dx[2] = sum_of_all(s, times(s, b->dy[0], band_of(s, b, zeros, b->x[1], 1)));
}

static void set_band_grad(TfoScope *s, const Backward *b) {
  b->dx[0] = with_band(s, b, b->dy[0], tfo_zeros_like(s, b->x[1]), b->x[2]);
  b->dx[1] = band_of(s, b, b->dy[0], b->x[2], 0);
}

const RuleRow diagonal_rules[] = {
    {"Diag", diag_grad},
    {"DiagPart", diag_part_grad},
    {"MatrixBandPart", matrix_band_part_grad},
    {"MatrixDiag", matrix_diag_grad},
    {"MatrixDiagPart", matrix_diag_part_grad},
    {"MatrixDiagPartV2", to_band_grad},
    {"MatrixDiagPartV3", to_band_grad},
    {"MatrixDiagV2", from_band_grad},
    {"MatrixDiagV3", from_band_grad},
    {"MatrixSetDiag", matrix_set_diag_grad},
    {"MatrixSetDiagV2", set_band_grad},
    {"MatrixSetDiagV3", set_band_grad},
    {NULL, NULL},
};
