#include "compile/term/constant.h"

#include <math.h>

#include "compile/term/store.h"

static int64_t first_element(ElementType type, const void *data) {
  switch (type) {
    case ELEMENT_FLOAT: return float_word(*(const float *)data);
    case ELEMENT_INT32: return *(const int32_t *)data;
    case ELEMENT_INT64: return *(const int64_t *)data;
    case ELEMENT_BOOL: return *(const uint8_t *)data != 0;
    case ELEMENT_UINT8: return *(const uint8_t *)data;
    case ELEMENT_INT8: return *(const int8_t *)data;
    case ELEMENT_INT16: return *(const int16_t *)data;
    default: return *(const uint16_t *)data;
  }
}

Term *term_constant(Terms *terms, ElementType type, Sizes sizes, const void *data,
                    bool is_lasting) {
  Term *term = term_new(terms, TERM_FILLED, type, sizes, 0);
  term->is_lasting = is_lasting;
  size_t size = element_bytes(type), bytes = sizes_count(sizes) * size;
  if (bytes == 0) return term;
  if (memcmp(data, (const char *)data + size, bytes - size) == 0) {
    term->value = first_element(type, data);
    return term;
  }
  term->kind = TERM_CONSTANT;
  term->data = data;
  if (!is_lasting) term->data = weight_store_intern(terms->passing, (TfoBytes){data, bytes});
  if (!term->data) terms_check(terms, error_no_memory());
  return term;
}

Term *term_computed(Terms *terms, Sizes sizes, const float *floats, bool is_lasting) {
  if (is_lasting)
    floats = weight_store_intern(terms->lasting,
                                 (TfoBytes){floats, sizes_count(sizes) * sizeof *floats});
  if (!floats) terms_check(terms, error_no_memory());
  return term_constant(terms, ELEMENT_FLOAT, sizes, floats, is_lasting);
}

bool term_elements(Term *term, ConstantElements *elements) {
  if (term->type != ELEMENT_FLOAT) return false;
  term = term_unreshaped(term);
  const Term *source = term->kind == TERM_VIEW ? term->args[0] : term;
  if (source->kind != TERM_CONSTANT && source->kind != TERM_FILLED) return false;

  *elements = (ConstantElements){.data = source->data,
                                 .value = source->value,
                                 .is_lasting = source->is_lasting,
                                 .rank = term->sizes.rank};
  memcpy(elements->sizes, term->sizes.at, term->sizes.rank * sizeof(int64_t));
  if (source->kind == TERM_CONSTANT) elements->strides = strides_dense(source->sizes);
  if (term != source)
    elements->strides = strides_of_view(elements->strides, term->view, term->sizes);
  return true;
}

void elements_read(const ConstantElements *elements, int64_t count, float *floats) {
  float value = word_float(elements->value);
  const float *data = elements->data ? elements->data : &value;
  const int64_t *strides = elements->strides.at;
  int64_t index[TERM_RANK] = {0}, offset = elements->strides.offset;
  for (int64_t i = 0; i < count; i++) {
    floats[i] = data[offset];
    for (int64_t axis = elements->rank; axis-- > 0;) {
      offset += strides[axis];
      if (++index[axis] < elements->sizes[axis]) break;
      offset -= strides[axis] * index[axis];
      index[axis] = 0;
    }
  }
}

float *term_row(Terms *terms, Term *term, int64_t columns, bool *is_lasting) {
  ConstantElements elements;
  if (!term_elements(term, &elements)) return NULL;
  int64_t period = 1;
  for (int axis = 0; axis < elements.rank; axis++)
    if (period > 1 || elements.strides.at[axis]) period *= elements.sizes[axis];
  if (columns % period != 0) return NULL;

  float *row = terms_alloc(terms, columns, sizeof *row);
  elements_read(&elements, period, row);
  for (int64_t i = 0; i < columns; i++) {
    row[i] = row[i % period];
    if (!isfinite(row[i])) return NULL;
  }
  *is_lasting = elements.is_lasting;
  return row;
}
