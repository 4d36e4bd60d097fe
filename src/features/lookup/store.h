/* What tables and vocabularies keep their contents in: a few variables, and an index of their keys.
 *
 * Checkpoints hold only the variables, whose lengths may be open. Each write of them builds the
 * index anew. The index is one of the engine's mutable tables, since the others are filled only
 * once, and it maps to numbers, since the engine has no such table for most dtypes. */
#ifndef FEATURES_LOOKUP_STORE_H
#define FEATURES_LOOKUP_STORE_H

#include <tfops/tensor.h>

#include "expr/shapes.h"

enum { STORE_PARTS = 3 };

/* Two vectors: tokens, and the int64 that the index gives for each. */
typedef struct StoreEntries {
  TfoOutput keys;
  TfoOutput numbers;
} StoreEntries;

/* The first part holds keys, and gives the index its dtype. The last is small. */
typedef struct StoreKind {
  const char *noun;
  const char *part_names[STORE_PARTS];
  StoreEntries (*entries)(TfoScope *s, const TfoOutput *parts);
} StoreKind;

typedef struct Store Store;

/* Whether a store of this name can be made. Ask before any long work. */
bool store_check_name(TfoScope *s, const StoreKind *kind, const char *name);

/* The store belongs to the root. It takes over `contents`, also on failure, and sets them to NULL.
 * If they are NULL already, it stays empty until a restore. NULL after an error. */
Store *store_new(TfoScope *s, const StoreKind *kind, const char *name,
                 const TfoSpec specs[STORE_PARTS], TfoTensor *contents[STORE_PARTS]);

/* Whether a store, which may be NULL, can be used in the scope. */
bool store_check(TfoScope *s, const char *call, const StoreKind *kind, const Store *store);

const char *store_key(const Store *store);
TfoDType store_key_dtype(const Store *store);
TfoOutput store_read(TfoScope *s, const Store *store, int part);

/* The number of each key, or `absent`. */
TfoOutput store_find(TfoScope *s, const Store *store, TfoOutput keys, int64_t absent);

/* The rows of a part at int64 `places`, of any shape. A place outside it gives `fallback`. */
TfoOutput store_rows(TfoScope *s, const Store *store, int part, TfoOutput places,
                     TfoOutput fallback);

/* The value of a constant or an eager value, which the caller frees. NULL after an error. */
TfoTensor *store_contents_of(TfoScope *s, const char *call, const char *name, TfoOutput x);

#endif
