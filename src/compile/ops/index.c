/* Ops that read by index, or make values from positions. */
#include "compile/ops/op.h"

static Term *index_number(const Lowering *op, int64_t number) {
  return term_integer(op->terms, ELEMENT_INT64, number);
}

static Term *gather_along(const Lowering *op, Term *x, Term *indices, int axis, int batch_rank) {
  Sizes from = x->sizes;
  int64_t batches = sizes_product(from, 0, batch_rank);
  bool agree = batch_rank <= axis && batch_rank <= indices->sizes.rank;
  for (int i = 0; agree && i < batch_rank; i++) agree = from.at[i] == indices->sizes.at[i];
  if (!agree) terms_refuse(op->terms, "its sizes do not agree");
  if (indices->type != ELEMENT_INT32) indices = term_cast(op->terms, indices, ELEMENT_INT64);
  GatherStep gather = {.batches = batches,
                       .outer = sizes_product(from, batch_rank, axis),
                       .choices = from.at[axis],
                       .count = term_count(indices) / batches,
                       .inner = sizes_product(from, axis + 1, from.rank),
                       .type = x->type,
                       .index_type = indices->type};
  Sizes sizes = SIZES(batches, gather.outer, gather.count, gather.inner);
  Term *term = term_step(op->terms, STEP_GATHER, sizes, x);
  term->type = x->type;
  term->args[AT_INDICES] = indices;
  term->step->step.gather = gather;
  return term;
}

static Term *gather(const Lowering *op) {
  Term *x = op->x[0], *indices = op->x[1];
  int axis = terms_axis(op->terms, op->node->input_count > 2 ? op_int(op, 2) : 0, x->sizes.rank);
  int64_t batch_rank = op_attr(op, "batch_dims").i;
  if (batch_rank < 0) batch_rank += indices->sizes.rank;
  batch_rank = terms_axis(op->terms, batch_rank, indices->sizes.rank + 1);
  Term *gathered = gather_along(op, x, indices, axis, (int)batch_rank);
  return term_reshape(op->terms, gathered, op_output_sizes(op, 0));
}

static Term *is_between(const Lowering *op, Term *x, int64_t lowest, int64_t highest) {
  Terms *terms = op->terms;
  return term_binary(terms, MAP_AND,
                     term_binary(terms, MAP_LESS_EQUAL, index_number(op, lowest), x),
                     term_binary(terms, MAP_LESS_EQUAL, x, index_number(op, highest)));
}

/* Joins each index's parts into one, which is -1 if any of them is out of range. */
static Term *gather_nd(const Lowering *op) {
  Terms *terms = op->terms;
  Term *x = op->x[0], *parts = term_cast(terms, op->x[1], ELEMENT_INT64);
  int64_t depth = sizes_last(parts->sizes);
  if (op_attr_is(op, "bad_indices_policy", "IGNORE"))
    terms_refuse(terms, "its step does not ignore bad indices");
  if (parts->sizes.rank == 0 || depth > x->sizes.rank)
    terms_refuse(terms, "its ranks do not agree");

  Term *index = index_number(op, 0), *fits = term_number(terms, ELEMENT_BOOL, 1);
  for (int axis = 0; axis < depth; axis++) {
    Term *part = term_item(terms, parts, parts->sizes.rank - 1, axis);
    index = term_add(terms, term_multiply(terms, index, index_number(op, x->sizes.at[axis])), part);
    fits = term_binary(terms, MAP_AND, fits, is_between(op, part, 0, x->sizes.at[axis] - 1));
  }
  index = term_select(terms, fits, index, index_number(op, -1));
  int64_t choices = sizes_product(x->sizes, 0, (int)depth);
  x = term_reshape(terms, x, SIZES(choices, term_count(x) / choices));
  return term_reshape(terms, gather_along(op, x, index, 0, 0), op_output_sizes(op, 0));
}

static Term *reverse_sequence(const Lowering *op) {
  Terms *terms = op->terms;
  Term *x = op->x[0];
  int batch = terms_axis(terms, op_attr(op, "batch_dim").i, x->sizes.rank);
  int time = terms_axis(terms, op_attr(op, "seq_dim").i, x->sizes.rank);
  if (batch == time) terms_refuse(terms, "its two axes are the same");
  Sizes sizes = SIZES(x->sizes.at[batch], x->sizes.at[time]);
  Term *lengths = term_cast(terms, op->x[1], ELEMENT_INT64);
  terms_require(terms, is_between(op, lengths, 0, sizes.at[1]), STEP_BAD_INDEX);

  lengths = term_reshape(terms, lengths, SIZES(sizes.at[0], 1));
  Term *position = term_position(terms, sizes, 1);
  Term *mirrored =
      term_subtract(terms, term_subtract(terms, lengths, index_number(op, 1)), position);
  Term *index =
      term_select(terms, term_binary(terms, MAP_LESS, position, lengths), mirrored, position);
  x = term_move_axis(terms, x, batch, 0);
  Term *reversed = gather_along(op, x, index, time < batch ? time + 1 : time, 1);
  return term_move_axis(terms, term_reshape(terms, reversed, x->sizes), 0, batch);
}

static Term *range(const Lowering *op) {
  Terms *terms = op->terms;
  Term *position =
      term_cast(terms, term_position(terms, op_output_sizes(op, 0), 0), op->x[0]->type);
  return term_add(terms, op->x[0], term_multiply(terms, position, op->x[2]));
}

static Term *one_hot(const Lowering *op) {
  Terms *terms = op->terms;
  Sizes sizes = op_output_sizes(op, 0);
  int axis = terms_axis(terms, op_attr(op, "axis").i, sizes.rank);
  Term *indices = term_cast(terms, op->x[0], ELEMENT_INT64);
  indices = term_reshape(terms, indices, sizes_with(terms, indices->sizes, axis, 1));
  if (op->x[2]->sizes.rank || op->x[3]->sizes.rank)
    terms_refuse(terms, "its on and off values are no scalars");
  Term *is_on = term_binary(terms, MAP_EQUAL, indices, term_position(terms, sizes, axis));
  return term_select(terms, is_on, op->x[2], op->x[3]);
}

static Term *band_part(const Lowering *op) {
  Terms *terms = op->terms;
  Term *x = op->x[0];
  if (x->sizes.rank < 2) terms_refuse(terms, "its input is no matrix");
  Sizes matrix = SIZES(x->sizes.at[x->sizes.rank - 2], sizes_last(x->sizes));
  int64_t below = op_int(op, 1), above = op_int(op, 2);
  if (below > matrix.at[0] || above > matrix.at[1]) terms_refuse(terms, "its band is too wide");
  Term *diagonal =
      term_subtract(terms, term_position(terms, matrix, 1), term_position(terms, matrix, 0));
  Term *inside = is_between(op, diagonal, below < 0 ? -matrix.at[0] : -below,
                            above < 0 ? matrix.at[1] : above);
  return term_select(terms, inside, x, term_number(terms, x->type, 0));
}

/* `others` everywhere but on the main diagonal. */
static Term *with_diagonal(const Lowering *op, Term *diagonal, Term *others) {
  Terms *terms = op->terms;
  Sizes sizes = op_output_sizes(op, 0);
  int last = sizes.rank - 2;
  if (last < 0 || diagonal->sizes.rank != last + 1) terms_refuse(terms, "its ranks do not agree");
  Sizes matrix = SIZES(sizes.at[last], sizes.at[last + 1]);
  Term *is_on = term_binary(terms, MAP_EQUAL, term_position(terms, matrix, 0),
                            term_position(terms, matrix, 1));
  int64_t length = sizes_last(diagonal->sizes), before[TERM_RANK] = {0}, after[TERM_RANK] = {0};
  if (length != (sizes.at[last] < sizes.at[last + 1] ? sizes.at[last] : sizes.at[last + 1]))
    terms_refuse(terms, "its sizes do not agree");
  after[last] = sizes.at[last + 1] - length;
  diagonal = term_pad(terms, diagonal, before, after, term_number(terms, diagonal->type, 0));
  diagonal = term_reshape(terms, diagonal, sizes_with(terms, diagonal->sizes, last, 1));
  return term_select(terms, is_on, diagonal, others);
}

static Term *diagonal_matrix(const Lowering *op) { return with_diagonal(op, op->x[0], op->x[4]); }

static Term *set_diagonal(const Lowering *op) { return with_diagonal(op, op->x[1], op->x[0]); }

/* In a matrix that is laid flat, the diagonal is a slice. */
static Term *diagonal_part(const Lowering *op) {
  Term *x = op->x[0];
  if (x->sizes.rank < 2) terms_refuse(op->terms, "its input is no matrix");
  Sizes sizes = op_output_sizes(op, 0);
  int64_t columns = sizes_last(x->sizes), area = x->sizes.at[x->sizes.rank - 2] * columns;
  x = term_reshape(op->terms, x, SIZES(term_count(x) / area, area));
  return term_reshape(op->terms, term_slice(op->terms, x, 1, 0, sizes_last(sizes), columns + 1),
                      sizes);
}

const OpRow index_rows[] = {
    {"Gather", "xx", TAKES_ANY, gather, 0},
    {"GatherV2", "xxv", TAKES_ANY, gather, 0},
    {"GatherNd", "xx", TAKES_ANY, gather_nd, 0},
    {"ReverseSequence", "xx", TAKES_ANY, reverse_sequence, 0},
    {"Range", "xvx", TAKES_NUMBERS, range, 0},
    {"OneHot", "xvxx", TAKES_ANY, one_hot, 0},
    {"MatrixBandPart", "xvv", TAKES_ANY, band_part, 0},
    {"MatrixDiagV3", "xvvvx", TAKES_ANY, diagonal_matrix, 0},
    {"MatrixSetDiagV3", "xxv", TAKES_ANY, set_diagonal, 0},
    {"MatrixDiagPartV3", "xv", TAKES_ANY, diagonal_part, 0},
    {0},
};
