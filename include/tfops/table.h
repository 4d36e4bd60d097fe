/* Lookup tables, which map strings or integers to values of any dtype.
 *
 * A table belongs to the root, and is named as a variable is (see var.h). It keeps what it was made
 * from, which tfo_var_initialize gives to each session. Checkpoints and exported models hold its
 * contents, and a restore replaces them. It can be made and used in a graph, a function body, a
 * dataset's callback or an eager scope. A call that makes one returns NULL after an error. */
#ifndef TFOPS_TABLE_H
#define TFOPS_TABLE_H

#include <tfops/data.h>

TFO_BEGIN_

typedef struct TfoTable TfoTable;

/* `keys` is a vector of distinct strings or integers, and `values` has a row for each of them.
 * `default_value` is a scalar or one such row. All three are constants or eager values. */
TFO_API TfoTable *tfo_table_new(TfoScope *scope, const char *name, TfoOutput keys, TfoOutput values,
                                TfoOutput default_value);

/* The same from a dataset, such as a CSV file, whose elements are a key and its row. The dataset is
 * read during this call. */
TFO_API TfoTable *tfo_table_from_data(TfoScope *scope, const char *name, const TfoData *data,
                                      TfoOutput default_value);

/* The row for each of `keys`, which have any shape, or the default for a key that is absent. */
TFO_API TfoOutput tfo_table_lookup(TfoScope *scope, const TfoTable *table, TfoOutput keys);

TFO_END_

#endif
