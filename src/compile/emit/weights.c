/* Constant operands of steps, in the form that the kernels read. */
#include "compile/emit/emitter.h"
#include "compile/term/constant.h"
#include "compile/term/store.h"

/* The key of a block of weights in a store. */
typedef struct Recipe {
  ConstantElements weights;
  ConstantElements scale; /* zeros if there is none */
  int64_t columns, groups;
} Recipe;

static void pack(const float *matrix, int64_t depth, int64_t columns, int64_t groups,
                 float *packed) {
  int64_t group_columns = columns / groups;
  for (int64_t first = 0; first < columns;) {
    int64_t left = group_columns - first % group_columns;
    int64_t width = left < PANEL_COLUMNS ? left : PANEL_COLUMNS;
    for (int64_t row = 0; row < depth; row++, packed += width)
      memcpy(packed, matrix + row * columns + first, width * sizeof *packed);
    first += width;
  }
}

/* `spare` has room for the weights and then the scale. */
static void prepare(const Recipe *recipe, bool has_scale, int64_t count, float *spare,
                    float *result) {
  int64_t columns = recipe->columns;
  float *matrix = recipe->groups ? spare : result, *scale = spare + count;
  elements_read(&recipe->weights, count, matrix);
  if (has_scale) {
    elements_read(&recipe->scale, columns, scale);
    for (float *row = matrix; row < matrix + count; row += columns)
      for (int64_t column = 0; column < columns; column++) row[column] *= scale[column];
  }
  if (recipe->groups) pack(matrix, count / columns, columns, recipe->groups, result);
}

static const float *block_for(Terms *terms, const Recipe *recipe, bool has_scale, int64_t count) {
  bool is_lasting = recipe->weights.is_lasting && (!has_scale || recipe->scale.is_lasting), is_new;
  float *spare = terms_need(terms, malloc((count + recipe->columns) * sizeof *spare));
  float *block =
      weight_store_block(is_lasting ? terms->lasting : terms->own,
                         (TfoBytes){recipe, sizeof *recipe}, count * sizeof *block, &is_new);
  if (block && is_new) prepare(recipe, has_scale, count, spare, block);
  free(spare);
  return terms_need(terms, block);
}

Layout emit_weights(Emitter *emitter, const Term *term, int at, int64_t columns, int64_t groups) {
  Term *weights = term->args[at], *scale = term->step->scales[at];
  Recipe recipe = {.columns = columns, .groups = groups};
  if (!weights) return (Layout){0};
  if (!term_elements(weights, &recipe.weights)) return emit_dense(emitter, weights);
  if (scale) term_elements(scale, &recipe.scale);
  int64_t count = term_count(weights);
  const float *block = block_for(emitter->terms, &recipe, scale != NULL, count);
  return (Layout){SPACE_CONSTANT, .constant = {block, count * (int64_t)sizeof *block, true}};
}

Layout emit_row(Emitter *emitter, const Term *term, int at) {
  Layout layout = emit_weights(emitter, term, at, 0, 0);
  layout.constant.is_weights = false;
  return layout;
}
