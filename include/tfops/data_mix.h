/* Steps that draw from several datasets, or from the classes of one. Each gives the elements of its
 * namesake in tf.data, and a seed gives Python's draws.
 *
 * Datasets that are mixed must have the same dtypes, and no component may have two names. */
#ifndef TFOPS_DATA_MIX_H
#define TFOPS_DATA_MIX_H

#include <tfops/data_steps.h>

TFO_BEGIN_

typedef struct TfoDataSampleOptions {
  int field_count TFO_INIT_(5);
  TfoFloats weights TFO_INIT_();          /* one for each dataset, of any sum; equal if omitted */
  int64_t seed TFO_INIT_(-1);             /* -1 is a random one */
  bool stop_on_empty_dataset TFO_INIT_(); /* end when one has run out, and not when all have */
  bool rerandomize_each_iteration TFO_INIT_(); /* new draws for each repeat and restart */
} TFO_NAMED_ TfoDataSampleOptions;

#define TFO_DATA_SAMPLE_FIELDS_ (.field_count = 5, .seed = -1, .rerandomize_each_iteration = false)
#define TFO_DATA_SAMPLE_DEFAULTS TFO_DEFAULTS_(TFO_DATA_SAMPLE_FIELDS_)

/* Takes each element from a dataset that is drawn at random. One of weight 0 is never read. */
TFO_API TfoData *tfo_data_sample_from_datasets_with(TfoScope *scope, TfoDatasets inputs,
                                                    const TfoDataSampleOptions *options);
#define tfo_data_sample_from_datasets(...) TFO_DATA_SAMPLE_(__VA_ARGS__, )
#define TFO_DATA_SAMPLE_(scope, inputs, ...)    \
  TFO_CALL_(tfo_data_sample_from_datasets_with( \
      TFO_HERE_(scope), inputs,                 \
      TFO_OPTIONS_(TfoDataSampleOptions, TFO_DATA_SAMPLE_FIELDS_, __VA_ARGS__)))

typedef struct TfoDataChooseOptions {
  int field_count TFO_INIT_(2);
  bool stop_on_empty_dataset TFO_INIT_(true); /* if false, such a choice is passed over */
} TFO_NAMED_ TfoDataChooseOptions;

#define TFO_DATA_CHOOSE_FIELDS_ (.field_count = 2, .stop_on_empty_dataset = true)
#define TFO_DATA_CHOOSE_DEFAULTS TFO_DEFAULTS_(TFO_DATA_CHOOSE_FIELDS_)

/* Takes each element from the dataset whose position comes next in `choices`, as an int64 scalar.
 */
TFO_API TfoData *tfo_data_choose_from_datasets_with(TfoScope *scope, TfoDatasets inputs,
                                                    const TfoData *choices,
                                                    const TfoDataChooseOptions *options);
#define tfo_data_choose_from_datasets(...) TFO_DATA_CHOOSE_(__VA_ARGS__, )
#define TFO_DATA_CHOOSE_(scope, inputs, choices, ...) \
  TFO_CALL_(tfo_data_choose_from_datasets_with(       \
      TFO_HERE_(scope), inputs, choices,              \
      TFO_OPTIONS_(TfoDataChooseOptions, TFO_DATA_CHOOSE_FIELDS_, __VA_ARGS__)))

typedef struct TfoDataResampleOptions {
  int field_count TFO_INIT_(3);
  TfoFloats initial_dist TFO_INIT_(); /* the classes' shares of the input; estimated if omitted */
  int64_t seed TFO_INIT_(-1);         /* -1 is a random one */
} TFO_NAMED_ TfoDataResampleOptions;

#define TFO_DATA_RESAMPLE_FIELDS_ (.field_count = 3, .seed = -1)
#define TFO_DATA_RESAMPLE_DEFAULTS TFO_DEFAULTS_(TFO_DATA_RESAMPLE_FIELDS_)

/* Rebalances classes to the shares in `target_dist`, whose sum is 1. `classify` gives an element's
 * class, an integer scalar from 0, which is put before its components as an int64. The step reads
 * the input several times at once, so an element may come twice. */
TFO_API TfoData *tfo_data_rejection_resample_with(TfoScope *scope, const TfoData *input,
                                                  TfoBody classify, void *user,
                                                  TfoFloats target_dist,
                                                  const TfoDataResampleOptions *options);
#define tfo_data_rejection_resample(...) TFO_DATA_RESAMPLE_(__VA_ARGS__, )
#define TFO_DATA_RESAMPLE_(scope, input, classify, user, target_dist, ...) \
  TFO_CALL_(tfo_data_rejection_resample_with(                              \
      TFO_HERE_(scope), input, classify, user, target_dist,                \
      TFO_OPTIONS_(TfoDataResampleOptions, TFO_DATA_RESAMPLE_FIELDS_, __VA_ARGS__)))

TFO_END_

#endif
