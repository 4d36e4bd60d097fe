/* Datasets: sequences of elements that the engine makes as they are read.
 *
 * An element is a list of tensors, its components. A dataset knows their dtypes and shapes, so no
 * step asks for them. It belongs to its scope, never changes, and may feed any number of steps
 * (data_steps.h) and iterators (data_iterator.h). These calls build, in a graph, a function body or
 * an eager scope; each returns NULL after an error, and takes NULL as a failed dataset. */
#ifndef TFOPS_DATA_H
#define TFOPS_DATA_H

#include <tfops/error.h>
#include <tfops/types.h>

TFO_BEGIN_

typedef struct TfoData TfoData;

typedef struct TfoDatasets {
  const TfoData *const *data;
  size_t count;
} TfoDatasets;

#define TFO_DATASETS(...) TFO_LIST_(TfoDatasets, const TfoData *, __VA_ARGS__)

/* One element, made of the given tensors. */
TFO_API TfoData *tfo_data_tensors(TfoScope *scope, TfoOutputs components);

/* An element for each step of the first dimension, whose size all components must share. A
 * serialized sparse or ragged value is sliced by its rows. */
TFO_API TfoData *tfo_data_slices(TfoScope *scope, TfoOutputs components);

/* The int64 scalars start, start + step and so on, short of `stop`. */
TFO_API TfoData *tfo_data_range(TfoScope *scope, int64_t start, int64_t stop, int64_t step);

/* The paths that match shell patterns, pattern by pattern and sorted within each. The patterns are
 * matched when an iterator starts, and one that matches nothing is an error then. Square
 * brackets stand for themselves if some path then matches. */
TFO_API TfoData *tfo_data_files(TfoScope *scope, TfoStrings patterns);

/* Makes element number `index`, by storing a new tensor for each component in `values`, which start
 * as NULLs. Storing none ends the dataset. The library frees what was stored, and the error. */
typedef TfoError *(*TfoDataGenerator)(int64_t index, TfoTensor **values, void *user);

/* Elements from C code, which are checked against `specs`. Each pass asks for 0, 1, 2 and so on,
 * and a restored iterator goes on from where it was saved. The callback runs on the engine's
 * threads, one call at a time, and possibly ahead of the reader; it must not build in the scope or
 * read this dataset. `user` must outlive the scope. The dataset works only in this process. */
TFO_API TfoData *tfo_data_generate(TfoScope *scope, TfoSpecs specs, TfoDataGenerator generate,
                                   void *user);

/* The dtype and static shape of each component; empty for NULL. The list is the dataset's. */
TFO_API TfoSpecs tfo_data_specs(const TfoData *data);

/* What the builders of raw dataset ops take: the variant scalar that stands for the dataset, and
 * the values for output_types and output_shapes. */
TFO_API TfoOutput tfo_data_handle(const TfoData *data);
TFO_API TfoDTypes tfo_data_dtypes(const TfoData *data);
TFO_API TfoShapes tfo_data_shapes(const TfoData *data);

/* The dataset for the output of a raw dataset op. With TFO_NO_SPECS the op must declare its
 * elements; otherwise `specs` must agree with what it does declare. After an op that maps, picks,
 * orders or stacks elements, the components keep their names and kinds. */
TFO_API TfoData *tfo_data_adopt(TfoScope *scope, TfoOutput handle, TfoSpecs specs);

TFO_END_

#endif
