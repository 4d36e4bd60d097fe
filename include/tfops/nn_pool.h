/* Pooling and upsampling of x[batch, ..., channels], with 1 to 3 axes of space. */
#ifndef TFOPS_NN_POOL_H
#define TFOPS_NN_POOL_H

#include <tfops/nn.h>

TFO_BEGIN_

typedef struct TfoNnPoolOptions {
  int field_count TFO_INIT_(5);
  int64_t strides TFO_INIT_();            /* unset, the size */
  const char *padding TFO_INIT_("valid"); /* or "same"; padding counts in no average */

  /* A number for each axis of space. A list that is set replaces the plain number. */
  TfoInts axis_sizes TFO_INIT_();
  TfoInts axis_strides TFO_INIT_();
} TFO_NAMED_ TfoNnPoolOptions;

#define TFO_NN_POOL_FIELDS_ (.field_count = 5, .padding = "valid", .axis_strides = {0})
#define TFO_NN_POOL_DEFAULTS TFO_DEFAULTS_(TFO_NN_POOL_FIELDS_)

/* The largest or the mean of each window. */
TFO_API TfoOutput tfo_nn_max_pool1d_with(TfoScope *scope, TfoOutput x, int64_t size,
                                         const TfoNnPoolOptions *options);
TFO_API TfoOutput tfo_nn_max_pool2d_with(TfoScope *scope, TfoOutput x, int64_t size,
                                         const TfoNnPoolOptions *options);
TFO_API TfoOutput tfo_nn_max_pool3d_with(TfoScope *scope, TfoOutput x, int64_t size,
                                         const TfoNnPoolOptions *options);
TFO_API TfoOutput tfo_nn_average_pool1d_with(TfoScope *scope, TfoOutput x, int64_t size,
                                             const TfoNnPoolOptions *options);
TFO_API TfoOutput tfo_nn_average_pool2d_with(TfoScope *scope, TfoOutput x, int64_t size,
                                             const TfoNnPoolOptions *options);
TFO_API TfoOutput tfo_nn_average_pool3d_with(TfoScope *scope, TfoOutput x, int64_t size,
                                             const TfoNnPoolOptions *options);
#define tfo_nn_max_pool1d(...) \
  TFO_NN_3_(tfo_nn_max_pool1d_with, TfoNnPoolOptions, TFO_NN_POOL_FIELDS_, __VA_ARGS__, )
#define tfo_nn_max_pool2d(...) \
  TFO_NN_3_(tfo_nn_max_pool2d_with, TfoNnPoolOptions, TFO_NN_POOL_FIELDS_, __VA_ARGS__, )
#define tfo_nn_max_pool3d(...) \
  TFO_NN_3_(tfo_nn_max_pool3d_with, TfoNnPoolOptions, TFO_NN_POOL_FIELDS_, __VA_ARGS__, )
#define tfo_nn_average_pool1d(...) \
  TFO_NN_3_(tfo_nn_average_pool1d_with, TfoNnPoolOptions, TFO_NN_POOL_FIELDS_, __VA_ARGS__, )
#define tfo_nn_average_pool2d(...) \
  TFO_NN_3_(tfo_nn_average_pool2d_with, TfoNnPoolOptions, TFO_NN_POOL_FIELDS_, __VA_ARGS__, )
#define tfo_nn_average_pool3d(...) \
  TFO_NN_3_(tfo_nn_average_pool3d_with, TfoNnPoolOptions, TFO_NN_POOL_FIELDS_, __VA_ARGS__, )

typedef struct TfoNnGlobalPoolOptions {
  int field_count TFO_INIT_(3);
  bool keepdims TFO_INIT_();
  TfoOutput mask TFO_INIT_(); /* a bool for each place of x, false where it is left out */
} TFO_NAMED_ TfoNnGlobalPoolOptions;

#define TFO_NN_GLOBAL_POOL_FIELDS_ (.field_count = 3, .mask = {0})
#define TFO_NN_GLOBAL_POOL_DEFAULTS TFO_DEFAULTS_(TFO_NN_GLOBAL_POOL_FIELDS_)

/* The same over all axes of space, however many. An example with no place left gives zeros. */
TFO_API TfoOutput tfo_nn_global_max_pool_with(TfoScope *scope, TfoOutput x,
                                              const TfoNnGlobalPoolOptions *options);
TFO_API TfoOutput tfo_nn_global_average_pool_with(TfoScope *scope, TfoOutput x,
                                                  const TfoNnGlobalPoolOptions *options);
#define tfo_nn_global_max_pool(...)                                                          \
  TFO_NN_2_(tfo_nn_global_max_pool_with, TfoNnGlobalPoolOptions, TFO_NN_GLOBAL_POOL_FIELDS_, \
            __VA_ARGS__, )
#define tfo_nn_global_average_pool(...)                                                          \
  TFO_NN_2_(tfo_nn_global_average_pool_with, TfoNnGlobalPoolOptions, TFO_NN_GLOBAL_POOL_FIELDS_, \
            __VA_ARGS__, )

typedef struct TfoNnUpsampleOptions {
  int field_count TFO_INIT_(3);

  /* In two dimensions also "bilinear", "bicubic", "lanczos3" or "lanczos5". */
  const char *interpolation TFO_INIT_("nearest");
  TfoInts axis_sizes TFO_INIT_(); /* a size for each axis of space, in place of the plain one */
} TFO_NAMED_ TfoNnUpsampleOptions;

#define TFO_NN_UPSAMPLE_FIELDS_ (.field_count = 3, .interpolation = "nearest", .axis_sizes = {0})
#define TFO_NN_UPSAMPLE_DEFAULTS TFO_DEFAULTS_(TFO_NN_UPSAMPLE_FIELDS_)

/* Makes each axis of space `size` times as long. */
TFO_API TfoOutput tfo_nn_upsample1d_with(TfoScope *scope, TfoOutput x, int64_t size,
                                         const TfoNnUpsampleOptions *options);
TFO_API TfoOutput tfo_nn_upsample2d_with(TfoScope *scope, TfoOutput x, int64_t size,
                                         const TfoNnUpsampleOptions *options);
TFO_API TfoOutput tfo_nn_upsample3d_with(TfoScope *scope, TfoOutput x, int64_t size,
                                         const TfoNnUpsampleOptions *options);
#define tfo_nn_upsample1d(...) \
  TFO_NN_3_(tfo_nn_upsample1d_with, TfoNnUpsampleOptions, TFO_NN_UPSAMPLE_FIELDS_, __VA_ARGS__, )
#define tfo_nn_upsample2d(...) \
  TFO_NN_3_(tfo_nn_upsample2d_with, TfoNnUpsampleOptions, TFO_NN_UPSAMPLE_FIELDS_, __VA_ARGS__, )
#define tfo_nn_upsample3d(...) \
  TFO_NN_3_(tfo_nn_upsample3d_with, TfoNnUpsampleOptions, TFO_NN_UPSAMPLE_FIELDS_, __VA_ARGS__, )

TFO_END_

#endif
