/* Ragged values: rows of different lengths, as in tf.RaggedTensor.
 *
 * These calls build ops, in a graph, a function body or an eager scope. Row splits that do not fit
 * their values are an error: at the call if that is known then, and otherwise when the ops run.
 *
 * In a dataset a ragged value is one component: see data_components.h. */
#ifndef TFOPS_RAGGED_H
#define TFOPS_RAGGED_H

#include <tfops/sparse.h>

TFO_BEGIN_

/* A plain value, which may also be filled in by hand. Row i of [[1, 2], [], [3]] is
 * values[splits[i]:splits[i + 1]], with values [1, 2, 3] and the one vector of splits [0, 2, 2, 3].
 * To apply an op to each item, replace `values`. In a failed one, `values` has failed. */
typedef struct TfoRagged {
  TfoOutput values; /* the rows end to end, of rank 1 or more */

  /* An int64 vector for each ragged dimension, outermost first; each divides the rows of the next.
   * Their number is the depth. A value of depth 0 is a single row: it is just `values`. The list of
   * a returned value is the scope's. */
  TfoOutputs splits;
} TfoRagged; /* frozen */

/* Divides `values` into rows, by an int32 or int64 vector: of row splits, or of row lengths. */
TFO_API TfoRagged tfo_ragged(TfoScope *scope, TfoOutput values, TfoOutput row_splits);
TFO_API TfoRagged tfo_ragged_from_lengths(TfoScope *scope, TfoOutput values, TfoOutput row_lengths);

/* int64 vectors for the innermost ragged dimension: the length of each row, and the row of each of
 * `values`, which is what the segment ops take. */
TFO_API TfoOutput tfo_ragged_row_lengths(TfoScope *scope, TfoRagged ragged);
TFO_API TfoOutput tfo_ragged_row_ids(TfoScope *scope, TfoRagged ragged);

typedef struct TfoRaggedSplitOptions {
  int field_count TFO_INIT_(3);
  const char *sep TFO_INIT_();    /* if omitted, runs of white space, which give no empty pieces */
  int64_t maxsplit TFO_INIT_(-1); /* the most cuts in a string; -1 is no limit */
} TFO_NAMED_ TfoRaggedSplitOptions;

#define TFO_RAGGED_SPLIT_FIELDS_ (.field_count = 3, .maxsplit = -1)
#define TFO_RAGGED_SPLIT_DEFAULTS TFO_DEFAULTS_(TFO_RAGGED_SPLIT_FIELDS_)

/* A row of pieces for each string, as tf.strings.split. The depth is the rank of `strings`, which
 * must be known. */
TFO_API TfoRagged tfo_ragged_split_with(TfoScope *scope, TfoOutput strings,
                                        const TfoRaggedSplitOptions *options);
#define tfo_ragged_split(...) TFO_RAGGED_SPLIT_(__VA_ARGS__, )
#define TFO_RAGGED_SPLIT_(scope, strings, ...) \
  TFO_CALL_(tfo_ragged_split_with(             \
      TFO_HERE_(scope), strings,               \
      TFO_OPTIONS_(TfoRaggedSplitOptions, TFO_RAGGED_SPLIT_FIELDS_, __VA_ARGS__)))

/* The same with a piece for each UTF-8 character. Bytes that are none become U+FFFD. */
TFO_API TfoRagged tfo_ragged_split_characters(TfoScope *scope, TfoOutput strings);

typedef struct TfoRaggedFromDenseOptions {
  int field_count TFO_INIT_(3);
  TfoOutput lengths TFO_INIT_(); /* an int32 or int64 vector: the most to keep of each row */
  TfoOutput padding TFO_INIT_(); /* or a scalar, which is cut from the end of each row */
} TFO_NAMED_ TfoRaggedFromDenseOptions;

#define TFO_RAGGED_FROM_DENSE_FIELDS_ (.field_count = 3, .padding = {0})
#define TFO_RAGGED_FROM_DENSE_DEFAULTS TFO_DEFAULTS_(TFO_RAGGED_FROM_DENSE_FIELDS_)

/* The rows of a tensor whose rank is known to be 2 or more, as a value of depth 1. */
TFO_API TfoRagged tfo_ragged_from_dense_with(TfoScope *scope, TfoOutput dense,
                                             const TfoRaggedFromDenseOptions *options);
#define tfo_ragged_from_dense(...) TFO_RAGGED_FROM_DENSE_(__VA_ARGS__, )
#define TFO_RAGGED_FROM_DENSE_(scope, dense, ...) \
  TFO_CALL_(tfo_ragged_from_dense_with(           \
      TFO_HERE_(scope), dense,                    \
      TFO_OPTIONS_(TfoRaggedFromDenseOptions, TFO_RAGGED_FROM_DENSE_FIELDS_, __VA_ARGS__)))

typedef struct TfoRaggedDensifyOptions {
  int field_count TFO_INIT_(3);
  TfoOutput fill TFO_INIT_(); /* a scalar to pad with; zero or "" if omitted */
  TfoShape shape TFO_INIT_(); /* of the result, which is cut or padded to it; -1 keeps a size */
} TFO_NAMED_ TfoRaggedDensifyOptions;

#define TFO_RAGGED_DENSIFY_FIELDS_ (.field_count = 3, .shape = {0})
#define TFO_RAGGED_DENSIFY_DEFAULTS TFO_DEFAULTS_(TFO_RAGGED_DENSIFY_FIELDS_)

/* The dense tensor, with each row padded to the longest. */
TFO_API TfoOutput tfo_ragged_densify_with(TfoScope *scope, TfoRagged ragged,
                                          const TfoRaggedDensifyOptions *options);
#define tfo_ragged_densify(...) TFO_RAGGED_DENSIFY_(__VA_ARGS__, )
#define TFO_RAGGED_DENSIFY_(scope, ragged, ...) \
  TFO_CALL_(tfo_ragged_densify_with(            \
      TFO_HERE_(scope), ragged,                 \
      TFO_OPTIONS_(TfoRaggedDensifyOptions, TFO_RAGGED_DENSIFY_FIELDS_, __VA_ARGS__)))

/* The rows of a sparse matrix, whose indices may be in any order. A gap in a row is an error. */
TFO_API TfoRagged tfo_ragged_from_sparse(TfoScope *scope, TfoSparse sparse);

/* The sparse value, in row-major order. Of ragged ids, it is what tfo_embedding_lookup takes. */
TFO_API TfoSparse tfo_ragged_to_sparse(TfoScope *scope, TfoRagged ragged);

/* A variant scalar that holds the whole value, to be a component of a dataset. */
TFO_API TfoOutput tfo_ragged_serialize(TfoScope *scope, TfoRagged ragged);

/* Reads that back, with one more ragged dimension after a batch step. The dtype and the depth are
 * known of whatever came from tfo_ragged_serialize or a dataset's ragged component; any other
 * tensor is an error. */
TFO_API TfoRagged tfo_ragged_deserialize(TfoScope *scope, TfoOutput serialized);

TFO_END_

#endif
