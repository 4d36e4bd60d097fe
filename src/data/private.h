/* The inside of a dataset. */
#ifndef DATA_PRIVATE_H
#define DATA_PRIVATE_H

#include "data/component.h"
#include "data/dataset.h"

typedef struct FileSource FileSource;

/* The lists describe the same components, and live in the scope's memory. */
struct TfoData {
  TfoOutput handle;
  TfoSpecs specs;
  TfoDTypes dtypes;
  TfoShapes shapes;
  const char **names; /* NULL for a component that has none */
  Form *forms;
  const FileSource *source; /* if it reads files, and its kernel can do a later batch too */
  uint32_t lineage;  /* a hash of the op types that lead here, which a saved position must match */
  uint32_t folded;   /* a hash of the takes and batches that its sources' kernels do, likewise */
  bool has_snapshot; /* the plain op is among its steps, in which no position can be restored */
};

/* A copy that lasts as long as the scope, even if `data` is of an eager sub-scope. NULL after an
 * error. It does not hold the handle. */
TfoData *data_copy(TfoScope *scope, const TfoData *data);

/* The part of data_join that leaves the lineage as it is. */
void data_join_folded(TfoData *data, const TfoData *other);

static inline Component data_component(const TfoData *data, size_t index) {
  return (Component){data->names[index], data->forms[index]};
}

/* Gives a component of a description a copy of a name and a form. */
void data_set_component(TfoScope *scope, TfoData *like, size_t index, Component component);

#endif
