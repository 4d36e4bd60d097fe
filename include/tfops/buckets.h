/* Buckets, which sort numbers into equally common ranges, as Keras's Discretization does.
 *
 * Buckets belong to the root. Their edges are the float variable "<name>/bin_boundaries", which is
 * not trainable, so checkpoints and exported models hold them (see var.h). A call that makes them
 * returns NULL after an error. For edges that you choose, there is the builder tfo_bucketize. */
#ifndef TFOPS_BUCKETS_H
#define TFOPS_BUCKETS_H

#include <tfops/data.h>
#include <tfops/session.h>

TFO_BEGIN_

typedef struct TfoBuckets TfoBuckets;

#define TFO_BUCKETS_MAX_BINS (1 << 16)

/* As in TfoVocabularyOptions. */
typedef struct TfoBucketsOptions {
  int field_count TFO_INIT_(3);
  TfoSession *session TFO_INIT_();
  TfoFeeds feeds TFO_INIT_();
} TFO_NAMED_ TfoBucketsOptions;

#define TFO_BUCKETS_FIELDS_ (.field_count = 3, .feeds = {0})
#define TFO_BUCKETS_DEFAULTS TFO_DEFAULTS_(TFO_BUCKETS_FIELDS_)

/* Reads all of `data` during this call, and takes num_bins - 1 quantiles of one component of
 * integers or floats. They are exact for up to 65,536 values. NULL stands for a dataset's only
 * component. A NaN counts as missing, and an infinity is an error. */
TFO_API TfoBuckets *tfo_buckets_fit_with(TfoScope *scope, const char *name, const TfoData *data,
                                         const char *component, int64_t num_bins,
                                         const TfoBucketsOptions *options);
#define tfo_buckets_fit(...) TFO_BUCKETS_FIT_(__VA_ARGS__, )
#define TFO_BUCKETS_FIT_(scope, name, data, component, num_bins, ...)         \
  TFO_CALL_(                                                                  \
      tfo_buckets_fit_with(TFO_HERE_(scope), name, data, component, num_bins, \
                           TFO_OPTIONS_(TfoBucketsOptions, TFO_BUCKETS_FIELDS_, __VA_ARGS__)))

/* Buckets whose variable has no value, for a checkpoint to fill. */
TFO_API TfoBuckets *tfo_buckets_new(TfoScope *scope, const char *name, int64_t num_bins);

/* For each number of x, how many edges are at or below it, as int64. A NaN is in the last bucket.
 */
TFO_API TfoOutput tfo_buckets_lookup(TfoScope *scope, const TfoBuckets *buckets, TfoOutput x);

/* The edges, in rising order. A very common number may be several of them. */
TFO_API TfoOutput tfo_buckets_edges(TfoScope *scope, const TfoBuckets *buckets);

TFO_END_

#endif
