/* Sparse values: the elements of a tensor that are set, each with its position.
 *
 * These calls build ops, in a graph, a function body or an eager scope. A negative or overflowing
 * shape and an index outside the shape are errors: at the call if the values are known then, and
 * otherwise when the ops run.
 *
 * In a dataset a sparse value is one component, as in tf.data: serialize it to TFO_VARIANT, and
 * deserialize it where it is used. After a batch step it comes back with one more dimension. The
 * calls of data_components.h do both by name. */
#ifndef TFOPS_SPARSE_H
#define TFOPS_SPARSE_H

#include <tfops/types.h>

TFO_BEGIN_

/* A plain value, which may also be filled in by hand. In a failed one, all three have failed. */
typedef struct TfoSparse {
  TfoOutput indices; /* int64[count, rank] */
  TfoOutput values;  /* [count] */
  TfoOutput shape;   /* int64[rank]: the shape of the dense tensor */
} TfoSparse;

/* Checks the three parts against each other. Whatever reads a part of the result waits for the
 * check, so the parts are safe to give to the builders of sparse ops. */
TFO_API TfoSparse tfo_sparse(TfoScope *scope, TfoOutput indices, TfoOutput values, TfoOutput shape);

/* The elements that are not zero, false or the empty string, in row-major order. */
TFO_API TfoSparse tfo_sparse_from_dense(TfoScope *scope, TfoOutput dense);

/* The ids that are not negative, so that 0 counts and -1 pads, as a sparse value of shape [n, k].
 * `ids` is int32 or int64, of shape [n, k], or [n] for one id in each row. */
TFO_API TfoSparse tfo_sparse_from_ids(TfoScope *scope, TfoOutput ids);

typedef struct TfoSparseDensifyOptions {
  int field_count TFO_INIT_(2);
  /* a scalar for the elements that are not set; zero or "" if omitted */
  TfoOutput fill TFO_INIT_();
} TFO_NAMED_ TfoSparseDensifyOptions;

#define TFO_SPARSE_DENSIFY_FIELDS_ (.field_count = 2, .fill = {0})
#define TFO_SPARSE_DENSIFY_DEFAULTS TFO_DEFAULTS_(TFO_SPARSE_DENSIFY_FIELDS_)

/* The dense tensor. The indices may be in any order; one that is repeated is an error. */
TFO_API TfoOutput tfo_sparse_densify_with(TfoScope *scope, TfoSparse sparse,
                                          const TfoSparseDensifyOptions *options);
#define tfo_sparse_densify(...) TFO_SPARSE_DENSIFY_(__VA_ARGS__, )
#define TFO_SPARSE_DENSIFY_(scope, sparse, ...) \
  TFO_CALL_(tfo_sparse_densify_with(            \
      TFO_HERE_(scope), sparse,                 \
      TFO_OPTIONS_(TfoSparseDensifyOptions, TFO_SPARSE_DENSIFY_FIELDS_, __VA_ARGS__)))

/* One tensor of shape [3] that holds the whole value. `form` is TFO_STRING, which can be stored, or
 * TFO_VARIANT, which copies nothing. */
TFO_API TfoOutput tfo_sparse_serialize(TfoScope *scope, TfoSparse sparse, TfoDType form);

/* A tensor of shape [rows, 3], with a sparse value for each step of the first dimension: what a
 * dataset slices or unbatches. The rank must be 2 or more; the indices may be in any order. */
TFO_API TfoOutput tfo_sparse_serialize_rows(TfoScope *scope, TfoSparse sparse, TfoDType form);

/* Reads either form back; `dtype` is that of the values. A tensor of shape [..., 3] gives one
 * sparse value with those dimensions in front, and the largest size of each of the others. */
TFO_API TfoSparse tfo_sparse_deserialize(TfoScope *scope, TfoOutput serialized, TfoDType dtype);

TFO_END_

#endif
