#include "data/read/rows.h"

#include <string.h>

#include "tensor/shape.h"
#include "tensor/tensor.h"

enum { LEAST_CAPACITY = 128 };

TfoError *rows_begin(Rows *rows, TfoDTypes dtypes) {
  *rows = (Rows){.columns = calloc(dtypes.count, sizeof *rows->columns)};
  if (!rows->columns) return error_no_memory();
  rows->column_count = dtypes.count;
  for (size_t i = 0; i < dtypes.count; i++) {
    TfoDType dtype = dtypes.data[i];
    rows->columns[i].dtype = dtype;
    rows->columns[i].cell_size = dtype == TFO_STRING ? sizeof(size_t) : tfo_dtype_size(dtype);
  }
  return NULL;
}

void rows_free(Rows *rows) {
  for (size_t i = 0; i < rows->column_count; i++) {
    free(rows->columns[i].cells);
    vector_free(&rows->columns[i].text);
  }
  free(rows->columns);
}

TfoError *rows_reserve(Rows *rows) {
  if (rows->count < rows->capacity) return NULL;
  size_t capacity = rows->capacity ? 2 * rows->capacity : LEAST_CAPACITY;
  for (size_t i = 0; i < rows->column_count; i++) {
    Column *column = &rows->columns[i];
    char *cells = realloc(column->cells, capacity * column->cell_size);
    if (!cells) return error_no_memory();
    column->cells = cells;
  }
  rows->capacity = capacity;
  return NULL;
}

static size_t text_start(const Column *column, size_t row) {
  return row ? ((const size_t *)column->cells)[row - 1] : 0;
}

TfoError *rows_put_text(Rows *rows, size_t index, TfoBytes text) {
  Column *column = &rows->columns[index];
  column->text.count = text_start(column, rows->count);
  if (!vector_reserve(&column->text, text.size + 1)) return error_no_memory();
  memcpy(column->text.data + column->text.count, text.data, text.size);
  *(size_t *)rows_cell(rows, index) = column->text.count + text.size;
  return NULL;
}

TfoError *rows_add_text(Rows *rows, TfoBytes text) {
  TRY(rows_reserve(rows));
  TRY(rows_put_text(rows, 0, text));
  rows->count++;
  return NULL;
}

static TfoError *texts_to_tensor(const Column *column, size_t first, TfoShape shape,
                                 TfoTensor **tensor) {
  size_t count = shape_count(shape);
  TfoBytes *texts = malloc((count + 1) * sizeof *texts);
  if (!texts) return error_no_memory();
  for (size_t i = 0; i < count; i++) {
    size_t start = text_start(column, first + i), end = text_start(column, first + i + 1);
    texts[i] = (TfoBytes){column->text.data + start, end - start};
  }
  TfoError *error = tfo_tensor_from_bytes(shape, texts, tensor);
  free(texts);
  return error;
}

static TfoError *numbers_to_tensor(const Column *column, size_t first, TfoShape shape,
                                   TfoTensor **tensor) {
  TRY(tensor_reserve(column->dtype, shape, tensor));
  size_t size = shape_count(shape) * column->cell_size;
  if (size) memcpy(tensor_contents(*tensor), column->cells + first * column->cell_size, size);
  return NULL;
}

TfoError *rows_to_tensors(const Rows *rows, size_t first, TfoShape shape, TfoTensor **tensors) {
  for (size_t i = 0; i < rows->column_count; i++) {
    const Column *column = &rows->columns[i];
    TRY(column->dtype == TFO_STRING ? texts_to_tensor(column, first, shape, &tensors[i])
                                    : numbers_to_tensor(column, first, shape, &tensors[i]));
  }
  return NULL;
}
