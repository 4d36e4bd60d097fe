/* Normalizers, which give numbers a mean of 0 and a deviation of 1, as Keras's Normalization does.
 *
 * A normalizer belongs to the root. It is the float variables "<name>/mean" and "<name>/variance",
 * which are not trainable, so checkpoints and exported models hold it (see var.h). A call that
 * makes one returns NULL after an error. */
#ifndef TFOPS_NORMALIZER_H
#define TFOPS_NORMALIZER_H

#include <tfops/data.h>
#include <tfops/session.h>

TFO_BEGIN_

typedef struct TfoNormalizer TfoNormalizer;

/* As .axis, one mean and variance for all values: Keras's axis=None. */
#define TFO_NORMALIZER_NO_AXIS INT64_MIN

typedef struct TfoNormalizerOptions {
  int field_count TFO_INIT_(4);
  /* Each index of this axis gets a mean and a variance of its own, so its size must be known. A
   * scalar, or a vector of unknown length such as a batch of scalars, gets one for all values. */
  int64_t axis TFO_INIT_(-1);
  TfoSession *session TFO_INIT_(); /* these two are as in TfoVocabularyOptions */
  TfoFeeds feeds TFO_INIT_();
} TFO_NAMED_ TfoNormalizerOptions;

#define TFO_NORMALIZER_FIELDS_ (.field_count = 4, .axis = -1, .feeds = {0})
#define TFO_NORMALIZER_DEFAULTS TFO_DEFAULTS_(TFO_NORMALIZER_FIELDS_)

/* Reads all of `data` during this call, and measures one component of integers or floats. NULL
 * stands for a dataset's only component. A NaN counts as missing, and an infinity is an error. */
TFO_API TfoNormalizer *tfo_normalizer_fit_with(TfoScope *scope, const char *name,
                                               const TfoData *data, const char *component,
                                               const TfoNormalizerOptions *options);
#define tfo_normalizer_fit(...) TFO_NORMALIZER_FIT_(__VA_ARGS__, )
#define TFO_NORMALIZER_FIT_(scope, name, data, component, ...) \
  TFO_CALL_(tfo_normalizer_fit_with(                           \
      TFO_HERE_(scope), name, data, component,                 \
      TFO_OPTIONS_(TfoNormalizerOptions, TFO_NORMALIZER_FIELDS_, __VA_ARGS__)))

/* One whose variables have no values, for a checkpoint to fill. `shape` is that of the mean: a
 * scalar, or the size of the axis and then a 1 for each later axis. */
TFO_API TfoNormalizer *tfo_normalizer_new(TfoScope *scope, const char *name, TfoShape shape);

/* (x - mean) / deviation, and its inverse. Both take integers or floats, and give float. */
TFO_API TfoOutput tfo_normalizer_apply(TfoScope *scope, const TfoNormalizer *normalizer,
                                       TfoOutput x);
TFO_API TfoOutput tfo_normalizer_invert(TfoScope *scope, const TfoNormalizer *normalizer,
                                        TfoOutput x);

/* The deviation is the root of the variance, and at least 1e-7. */
TFO_API TfoOutput tfo_normalizer_mean(TfoScope *scope, const TfoNormalizer *normalizer);
TFO_API TfoOutput tfo_normalizer_deviation(TfoScope *scope, const TfoNormalizer *normalizer);

TFO_END_

#endif
