/* Ops that move blocks of an image between its space and its batch or depth. */
#include "compile/ops/op.h"

static void append(Terms *terms, Sizes *sizes, int64_t size) {
  *sizes = sizes_with(terms, *sizes, sizes->rank, size);
}

static Term *shuffled(const Lowering *op, Term *x, Sizes parts, Sizes order, Sizes sizes) {
  Term *moved = term_transpose(op->terms, term_reshape(op->terms, x, parts), order);
  return term_reshape(op->terms, moved, sizes);
}

/* From the second input, or for the ops on two axes from an attr. */
static Sizes block_of(const Lowering *op) {
  int64_t size = op_attr(op, "block_size").i;
  Sizes block = op->node->input_count == 3 ? op_axes(op, 1) : SIZES(size, size);
  if (block.rank >= op->x[0]->sizes.rank) terms_refuse(op->terms, "its ranks do not agree");
  for (int i = 0; i < block.rank; i++)
    if (block.at[i] < 1) terms_refuse(op->terms, "a block's size is not positive");
  return block;
}

/* [batch, n1, b1, n2, b2, rest] becomes [b1, b2, batch, n1, n2, rest]. */
static Term *space_to_batch(const Lowering *op) {
  Terms *terms = op->terms;
  Sizes block = block_of(op);
  const int64_t *pairs = op_exactly(op, op_ints(op, op->node->input_count - 1), 2 * block.rank);
  int64_t before[TERM_RANK] = {0}, after[TERM_RANK] = {0};
  for (int i = 0; i < block.rank; i++) {
    before[i + 1] = pairs[2 * i];
    after[i + 1] = pairs[2 * i + 1];
  }
  Term *x = term_pad(terms, op->x[0], before, after, term_number(terms, op->x[0]->type, 0));

  Sizes parts = SIZES(x->sizes.at[0]), order = {0};
  for (int i = 0; i < block.rank; i++) {
    append(terms, &parts, x->sizes.at[i + 1] / block.at[i]);
    append(terms, &parts, block.at[i]);
    append(terms, &order, 2 * i + 2);
  }
  append(terms, &order, 0);
  for (int i = 0; i <= block.rank; i++) append(terms, &order, 2 * i + 1);
  append(terms, &parts, sizes_product(x->sizes, block.rank + 1, x->sizes.rank));
  return shuffled(op, x, parts, order, op_output_sizes(op, 0));
}

static Term *batch_to_space(const Lowering *op) {
  Terms *terms = op->terms;
  Sizes block = block_of(op), from = op->x[0]->sizes, cropped = op_output_sizes(op, 0);
  const int64_t *pairs = op_exactly(op, op_ints(op, op->node->input_count - 1), 2 * block.rank);
  Sizes parts = block, order = SIZES(block.rank), whole = cropped;
  View view = view_of_all(from.rank);
  append(terms, &parts, cropped.at[0]);
  for (int i = 0; i < block.rank; i++) {
    append(terms, &parts, from.at[i + 1]);
    append(terms, &order, block.rank + 1 + i);
    append(terms, &order, i);
    whole.at[i + 1] = from.at[i + 1] * block.at[i];
    view.start[i + 1] = pairs[2 * i];
  }
  append(terms, &order, parts.rank);
  append(terms, &parts, sizes_product(from, block.rank + 1, from.rank));
  return term_view(terms, shuffled(op, op->x[0], parts, order, whole), &view, cropped);
}

/* The variant tells whether blocks go to the depth. */
static Term *space_and_depth(const Lowering *op) {
  if (!op_attr_is(op, "data_format", "NHWC") || op->x[0]->sizes.rank != 4)
    terms_refuse(op->terms, "its step takes only NHWC images");
  int64_t block = block_of(op).at[0];
  Sizes sizes = op_output_sizes(op, 0);
  const int64_t *deep = op->variant ? sizes.at : op->x[0]->sizes.at;
  int64_t channels = deep[3] / block / block;
  Sizes parts = op->variant ? SIZES(deep[0], deep[1], block, deep[2], block, channels)
                            : SIZES(deep[0], deep[1], deep[2], block, block, channels);
  return shuffled(op, op->x[0], parts, SIZES(0, 1, 3, 2, 4, 5), sizes);
}

const OpRow block_rows[] = {
    {"SpaceToBatch", "xv", TAKES_ANY, space_to_batch, 0},
    {"SpaceToBatchND", "xvv", TAKES_ANY, space_to_batch, 0},
    {"BatchToSpace", "xv", TAKES_ANY, batch_to_space, 0},
    {"BatchToSpaceND", "xvv", TAKES_ANY, batch_to_space, 0},
    {"SpaceToDepth", "x", TAKES_ANY, space_and_depth, true},
    {"DepthToSpace", "x", TAKES_ANY, space_and_depth, false},
    {0},
};
