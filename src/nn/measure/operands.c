#include "nn/measure/operands.h"

bool check_real(TfoScope *s, const char *call, TfoOutput value, const char *what) {
  if (!scope_ok(s) || !scope_check_output(s, value, scope_format(s, "%s: '%s'", call, what)))
    return false;
  TfoDType dtype = tfo_output_dtype(value);
  return dtype_is_floating(dtype) || dtype_is_integer(dtype) || dtype == TFO_BOOL ||
         scope_invalid(s, "%s: '%s' is %s, but must be real or bool", call, what,
                       tfo_dtype_name(dtype));
}

bool check_labels_and_predictions(TfoScope *s, const char *call, TfoOutput labels,
                                  TfoOutput predictions) {
  if (!check_real(s, call, labels, "labels") || !check_real(s, call, predictions, "predictions"))
    return false;
  return tfo_output_shape(predictions).rank >= 0 ||
         scope_invalid(s, "%s: the rank of 'predictions' is unknown: tfo_ensure_shape can state it",
                       call);
}

TfoOutput as_scores(TfoScope *s, const char *call, TfoOutput predictions) {
  TfoDType dtype = tfo_output_dtype(predictions);
  if (dtype_is_floating(dtype)) return widened(s, predictions);
  scope_invalid(s, "%s: 'predictions' is %s, but must be floating; the labels come first", call,
                tfo_dtype_name(dtype));
  return FAILED_OUTPUT;
}

static bool ends_linear_layer(const TfoOp *op) {
  return op_is(op, "BiasAdd") ||
         (op_is(op, "MatMul") && op_input_count(op) && op_is(op_input(op, 1).op, "ReadVariableOp"));
}

bool check_probabilities(TfoScope *s, const char *call, TfoOutput predictions) {
  const TfoOp *op = predictions.op;
  while ((op_is(op, "Reshape") || op_is(op, "Squeeze")) && op_input_count(op))
    op = op_input(op, 0).op;
  if (!ends_linear_layer(op)) return scope_ok(s);
  return scope_invalid(s,
                       "%s: 'predictions' comes straight from a linear layer, so it holds no "
                       "probabilities: set .from_logits = true",
                       call);
}

/* Whether the shapes fit once a last axis of size 1 is taken off the longer. */
static bool fits_but_for_last(TfoShape a, TfoShape b) {
  TfoShape *longer = a.rank > b.rank ? &a : &b;
  if (a.rank >= 0 && b.rank >= 0 && a.rank != b.rank) {
    int64_t last = longer->dims[--longer->rank];
    if (last != 1 && last != -1) return false;
  }
  return shape_is_compatible(a, b);
}

TfoOutput labels_like(TfoScope *s, const char *call, TfoOutput labels, TfoOutput predictions) {
  if (!scope_ok(s)) return FAILED_OUTPUT;
  TfoShape given = tfo_output_shape(labels), wanted = tfo_output_shape(predictions);
  if (given.rank == 0) return tfo_broadcast_to(s, labels, shape_of(s, predictions));
  if (!fits_but_for_last(given, wanted))
    scope_invalid(s, "%s: 'labels' has the shape %s, but 'predictions' has %s", call,
                  shape_text(given).text, shape_text(wanted).text);

  /* Where sizes are unknown this fails as it runs, and arithmetic would broadcast. */
  bool is_same = shape_count(wanted) >= 0 && shape_implies(given, wanted);
  if (!is_same) labels = tfo_reshape(s, labels, shape_of(s, predictions));
  return scope_ok(s) ? labels : FAILED_OUTPUT;
}

TfoOutput classes_for(TfoScope *s, const char *call, TfoOutput labels, TfoOutput scores) {
  if (!scope_ok(s)) return FAILED_OUTPUT;
  TfoShape given = tfo_output_shape(labels), all = tfo_output_shape(scores);
  TfoShape rows = {all.dims, all.rank - 1};
  if (all.rank < 1 || known_dim(scores, -1) == 1 || known_dim(scores, -1) == 0)
    scope_invalid(s,
                  "%s: 'predictions' has the shape %s, but needs a last axis of 2 or more classes",
                  call, shape_text(all).text);
  else if (!fits_but_for_last(given, rows))
    scope_invalid(s,
                  "%s: 'labels' has the shape %s, but must be %s, a class for each row of scores",
                  call, shape_text(given).text, shape_text(rows).text);
  if (!scope_ok(s)) return FAILED_OUTPUT;
  if (given.rank != rows.rank || rows.rank > 1) {
    labels = tfo_reshape(s, labels, span_of(s, shape_of(s, scores), 0, 0, -1));
    output_refine_shape(s, labels, rows);
  }
  return as_dtype(s, labels, TFO_INT64);
}

TfoOutput score_rows(TfoScope *s, TfoOutput scores) {
  if (tfo_output_shape(scores).rank == 2) return scores;
  return tfo_reshape(
      s, scores,
      vector_of(s, tfo_i32(s, -1), dim_of(s, scores, tfo_output_shape(scores).rank - 1)));
}

static bool can_spread(TfoShape given, TfoShape wanted) {
  if (given.rank < 0 || wanted.rank < 0) return true;
  for (int i = 0; i < given.rank; i++) {
    int64_t size = given.dims[i], goal = i < wanted.rank ? wanted.dims[i] : 1;
    if (size != 1 && size != -1 && goal != -1 && size != goal) return false;
  }
  return true;
}

/* Unlike in arithmetic, it is the first axes that line up. */
static TfoOutput spread(TfoScope *s, const char *call, TfoOutput part, const char *what,
                        TfoOutput values) {
  if (!check_real(s, call, part, what)) return FAILED_OUTPUT;
  TfoShape given = tfo_output_shape(part), wanted = tfo_output_shape(values);
  if (!can_spread(given, wanted))
    scope_invalid(s, "%s: '%s' has the shape %s, but the values that it is for have %s", call, what,
                  shape_text(given).text, shape_text(wanted).text);
  for (int rank = given.rank; wanted.rank >= 0 && rank > wanted.rank; rank--)
    part = tfo_squeeze(s, part, .squeeze_dims = TFO_INTS(-1));
  return tfo_broadcast_to(s, aligned_left(s, part, values), shape_of(s, values));
}

Weighting weighting_for(TfoScope *s, const char *call, TfoOutput sample_weight, TfoOutput mask,
                        TfoOutput values) {
  Weighting weighting = {0};
  if (sample_weight.op) weighting.weights = spread(s, call, sample_weight, "sample_weight", values);
  if (mask.op) weighting.mask = as_dtype(s, spread(s, call, mask, "mask", values), TFO_BOOL);
  return weighting;
}

void weighting_ignore(TfoScope *s, Weighting *weighting, TfoOutput classes, int64_t ignored) {
  if (ignored == INT64_MIN) return;
  TfoOutput counts = tfo_not_equal(s, classes, tfo_i64(s, ignored));
  weighting->mask = weighting->mask.op ? tfo_logical_and(s, weighting->mask, counts) : counts;
}

TfoOutput apply_weighting(TfoScope *s, Weighting weighting, TfoOutput values) {
  if (weighting.weights.op) values = times(s, values, as_dtype_of(s, weighting.weights, values));
  return weighting.mask.op ? only_where(s, weighting.mask, values) : values;
}

TfoOutput total_weight(TfoScope *s, Weighting weighting, TfoOutput values) {
  if (!weighting.weights.op && !weighting.mask.op)
    return as_dtype_of(s, element_count(s, values), values);
  if (!weighting.weights.op) return sum_of_all(s, as_dtype_of(s, weighting.mask, values));
  TfoOutput weights = as_dtype_of(s, weighting.weights, values);
  return sum_of_all(s, apply_weighting(s, (Weighting){.mask = weighting.mask}, weights));
}

bool check_taken(TfoScope *s, const char *call, const OptionUse *uses, size_t count,
                 unsigned taken) {
  for (size_t i = 0; i < count; i++)
    if (uses[i].is_set && !(uses[i].flag & taken))
      return scope_invalid(s, "%s: it does not take the option '%s'", call, uses[i].name);
  return scope_ok(s);
}
