/* Steps that gather elements into groups: by position, by key or by length. Each gives the elements
 * of its namesake in tf.data. A saved position holds the elements that wait for their group. */
#ifndef TFOPS_DATA_GROUPS_H
#define TFOPS_DATA_GROUPS_H

#include <tfops/data_folds.h>

TFO_BEGIN_

typedef struct TfoDataWindowOptions {
  int field_count TFO_INIT_(5);
  int64_t shift TFO_INIT_(-1);     /* from one window's start to the next; -1 is the size */
  int64_t stride TFO_INIT_(1);     /* from one element of a window to the next */
  bool drop_remainder TFO_INIT_(); /* leave out the short windows at the end */
  bool stack TFO_INIT_();          /* give each window as a batch, and not as datasets */
} TFO_NAMED_ TfoDataWindowOptions;

#define TFO_DATA_WINDOW_FIELDS_ (.field_count = 5, .shift = -1, .stride = 1, .stack = false)
#define TFO_DATA_WINDOW_DEFAULTS TFO_DEFAULTS_(TFO_DATA_WINDOW_FIELDS_)

/* An element for each window of `size` elements. Unless it is stacked, each of its components is a
 * dataset, which a callback opens with tfo_data_nested. */
TFO_API TfoData *tfo_data_window_with(TfoScope *scope, const TfoData *input, int64_t size,
                                      const TfoDataWindowOptions *options);
#define tfo_data_window(...) TFO_DATA_WINDOW_(__VA_ARGS__, )
#define TFO_DATA_WINDOW_(scope, input, size, ...) \
  TFO_CALL_(tfo_data_window_with(                 \
      TFO_HERE_(scope), input, size,              \
      TFO_OPTIONS_(TfoDataWindowOptions, TFO_DATA_WINDOW_FIELDS_, __VA_ARGS__)))

/* The same with a size as in data_counts.h. */
TFO_API TfoData *tfo_data_window_computed_with(TfoScope *scope, const TfoData *input,
                                               TfoOutput size, const TfoDataWindowOptions *options);
#define tfo_data_window_computed(...) TFO_DATA_WINDOW_COMPUTED_(__VA_ARGS__, )
#define TFO_DATA_WINDOW_COMPUTED_(scope, input, size, ...) \
  TFO_CALL_(tfo_data_window_computed_with(                 \
      TFO_HERE_(scope), input, size,                       \
      TFO_OPTIONS_(TfoDataWindowOptions, TFO_DATA_WINDOW_FIELDS_, __VA_ARGS__)))

/* Makes a dataset of the elements that share `key`, an int64 scalar, and gives it to
 * tfo_data_return. */
typedef void (*TfoDataGroupBody)(TfoScope *body, TfoOutput key, const TfoData *group, void *user);

typedef struct TfoDataGroupByWindowOptions {
  int field_count TFO_INIT_(2);
  /* gives the size of a key's groups, as an integer scalar; `window_size` must then be 0 */
  TfoBody window_size_func TFO_INIT_();
} TFO_NAMED_ TfoDataGroupByWindowOptions;

#define TFO_DATA_GROUP_BY_WINDOW_FIELDS_ (.field_count = 2, .window_size_func = NULL)
#define TFO_DATA_GROUP_BY_WINDOW_DEFAULTS TFO_DEFAULTS_(TFO_DATA_GROUP_BY_WINDOW_FIELDS_)

/* `key` gives an integer or bool scalar for each element. Once `window_size` elements have one key,
 * the step gives what `reduce` makes of them, or if that is NULL, them as one batch. The groups
 * that are left at the end follow in the order of their keys. TFO_DATA_ALL makes every group wait
 * for the end. Each callback is given `user`. */
TFO_API TfoData *tfo_data_group_by_window_with(TfoScope *scope, const TfoData *input, TfoBody key,
                                               TfoDataGroupBody reduce, void *user,
                                               int64_t window_size,
                                               const TfoDataGroupByWindowOptions *options);
#define tfo_data_group_by_window(...) TFO_DATA_GROUP_BY_WINDOW_(__VA_ARGS__, )
#define TFO_DATA_GROUP_BY_WINDOW_(scope, input, key, reduce, user, window_size, ...) \
  TFO_CALL_(tfo_data_group_by_window_with(                                           \
      TFO_HERE_(scope), input, key, reduce, user, window_size,                       \
      TFO_OPTIONS_(TfoDataGroupByWindowOptions, TFO_DATA_GROUP_BY_WINDOW_FIELDS_, __VA_ARGS__)))

/* tfo_data_reduce for the elements of each key. It reads the whole input, and then gives an element
 * for each key in rising order: the key as an int64 scalar, and then its last state. */
TFO_API TfoData *tfo_data_group_by_reducer(TfoScope *scope, const TfoData *input, TfoBody key,
                                           TfoOutputs initial, TfoDataFold fold, void *user);

typedef struct TfoDataBucketOptions {
  int field_count TFO_INIT_(6);
  TfoShapes shapes TFO_INIT_(); /* these two are as for tfo_data_padded_batch */
  TfoOutputs fill TFO_INIT_();
  /* pad each unknown size to the bucket's longest length; the last bucket is then an error */
  bool pad_to_bucket_boundary TFO_INIT_();
  bool no_padding TFO_INIT_(); /* make plain batches */
  bool drop_remainder TFO_INIT_();
} TFO_NAMED_ TfoDataBucketOptions;

#define TFO_DATA_BUCKET_FIELDS_ (.field_count = 6, .drop_remainder = false)
#define TFO_DATA_BUCKET_DEFAULTS TFO_DEFAULTS_(TFO_DATA_BUCKET_FIELDS_)

/* Padded batches of elements of like length. `length` gives an integer scalar; if it is NULL, the
 * length is the first size of the first component. Bucket i holds the lengths below boundaries[i],
 * which must rise, and one more holds the rest. `batch_sizes` has a size for each bucket. */
TFO_API TfoData *tfo_data_bucket_by_sequence_length_with(TfoScope *scope, const TfoData *input,
                                                         TfoBody length, void *user,
                                                         TfoInts boundaries, TfoInts batch_sizes,
                                                         const TfoDataBucketOptions *options);
#define tfo_data_bucket_by_sequence_length(...) TFO_DATA_BUCKET_(__VA_ARGS__, )
#define TFO_DATA_BUCKET_(scope, input, length, user, boundaries, batch_sizes, ...) \
  TFO_CALL_(tfo_data_bucket_by_sequence_length_with(                               \
      TFO_HERE_(scope), input, length, user, boundaries, batch_sizes,              \
      TFO_OPTIONS_(TfoDataBucketOptions, TFO_DATA_BUCKET_FIELDS_, __VA_ARGS__)))

TFO_END_

#endif
