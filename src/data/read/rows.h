/* Elements of scalars, gathered column by column until they become tensors. */
#ifndef DATA_READ_ROWS_H
#define DATA_READ_ROWS_H

#include <tfops/tensor.h>

#include "base/error.h"
#include "base/vector.h"

typedef struct Column {
  TfoDType dtype;
  size_t cell_size;
  char *cells; /* numbers, or for strings the size_t at which each ends in `text` */
  VECTOR(char) text;
} Column;

/* To add a row, reserve it, fill in each column, and raise `count`. To drop all, set that to 0. */
typedef struct Rows {
  Column *columns;
  size_t column_count;
  size_t count, capacity;
} Rows;

/* Free the rows after an error too. */
TFO_MUST_USE TfoError *rows_begin(Rows *rows, TfoDTypes dtypes);
void rows_free(Rows *rows);

TFO_MUST_USE TfoError *rows_reserve(Rows *rows);

/* For the reserved row. */
static inline void *rows_cell(const Rows *rows, size_t column) {
  return rows->columns[column].cells + rows->count * rows->columns[column].cell_size;
}
TFO_MUST_USE TfoError *rows_put_text(Rows *rows, size_t column, TfoBytes text);

/* All of that, for rows of one string. */
TFO_MUST_USE TfoError *rows_add_text(Rows *rows, TfoBytes text);

/* A tensor for each column, of as many rows from `first` on as fill the shape. */
TFO_MUST_USE TfoError *rows_to_tensors(const Rows *rows, size_t first, TfoShape shape,
                                       TfoTensor **tensors);

#endif
