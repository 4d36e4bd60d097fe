/* Attention, as in Keras's MultiHeadAttention and GroupQueryAttention. See nn.h for what all layers
 * share. */
#ifndef TFOPS_NN_ATTENTION_H
#define TFOPS_NN_ATTENTION_H

#include <tfops/nn.h>

TFO_BEGIN_

/* The keys and values of the steps so far, each [batch, key and value heads, steps, size].
 *
 * Without a position the cache grows: a call appends its steps, and a zeroed struct is empty. With
 * one, an int32 scalar, the cache keeps its shape: a call writes its steps there, ignores all later
 * ones, and moves the position on. Steps that do not fit are an error of the run. */
typedef struct TfoNnCache {
  TfoOutput keys;
  TfoOutput values;
  TfoOutput position;
} TfoNnCache; /* frozen */

typedef struct TfoNnAttentionOptions {
  int field_count TFO_INIT_(20);

  /* Each of these lets a query see less. Masks are bools, and a size of 1 is repeated. */
  bool causal TFO_INIT_();
  TfoOutput mask TFO_INIT_();         /* [batch, queries, keys]; or with heads, or with no batch */
  TfoOutput query_mask TFO_INIT_();   /* [batch, queries] */
  TfoOutput value_mask TFO_INIT_();   /* [batch, keys], false for padding; cached keys count */
  int64_t sliding_window TFO_INIT_(); /* a query sees the keys that are less far away than this */

  /* Grouped queries: a divisor of the heads. Unset, it is the heads. */
  int64_t num_key_value_heads TFO_INIT_();
  int64_t value_dim TFO_INIT_();    /* unset, the head size */
  int64_t output_shape TFO_INIT_(); /* the result's width; unset, that of the query */
  double dropout TFO_INIT_();       /* of the scores, in training */
  TfoOutput key TFO_INIT_();        /* what keys are made from; unset, the context */
  bool rotary TFO_INIT_();          /* turn queries and keys as tfo_nn_rotary does */
  double max_wavelength TFO_INIT_(10000);
  TfoNnCache *cache TFO_INIT_(); /* is read, and then set to the cache after this call */
  TfoOutput *scores TFO_INIT_(); /* is set to the weights, [batch, heads, queries, keys] */
  bool use_bias TFO_INIT_(true);
  TfoInitializer kernel_initializer TFO_INIT_(TFO_GLOROT_UNIFORM);
  TfoInitializer bias_initializer TFO_INIT_(TFO_ZEROS);
  double kernel_scale TFO_INIT_();
  bool trainable TFO_INIT_(true);
} TFO_NAMED_ TfoNnAttentionOptions;

#define TFO_NN_ATTENTION_FIELDS_                                 \
  (.field_count = 20, .max_wavelength = 10000, .use_bias = true, \
   .kernel_initializer = TFO_GLOROT_UNIFORM, .bias_initializer = TFO_ZEROS, .trainable = true)
#define TFO_NN_ATTENTION_DEFAULTS TFO_DEFAULTS_(TFO_NN_ATTENTION_FIELDS_)

/* What query[batch, queries, width] finds in context[batch, keys, any width]. The weights are a
 * kernel and a bias under each of "query", "key", "value" and "attention_output". With a cache, the
 * positions of this call's queries and keys follow those that are cached. */
TFO_API TfoOutput tfo_nn_attention_with(TfoScope *scope, const char *name, TfoOutput query,
                                        TfoOutput context, int64_t heads, int64_t head_size,
                                        const TfoNnAttentionOptions *options);
#define tfo_nn_attention(...) \
  TFO_NN_6_(tfo_nn_attention_with, TfoNnAttentionOptions, TFO_NN_ATTENTION_FIELDS_, __VA_ARGS__, )

typedef struct TfoNnRotaryOptions {
  int field_count TFO_INIT_(3);
  double max_wavelength TFO_INIT_(10000);
  TfoOutput start_index TFO_INIT_(); /* the position of the first step, an int32 scalar; unset, 0 */
} TFO_NAMED_ TfoNnRotaryOptions;

#define TFO_NN_ROTARY_FIELDS_ (.field_count = 3, .max_wavelength = 10000, .start_index = {0})
#define TFO_NN_ROTARY_DEFAULTS TFO_DEFAULTS_(TFO_NN_ROTARY_FIELDS_)

/* Rotary positions for x[batch, steps, ..., size], where the size is even. Elements i and
 * i + size / 2 turn by the angle position / max_wavelength^(2 i / size). */
TFO_API TfoOutput tfo_nn_rotary_with(TfoScope *scope, TfoOutput x,
                                     const TfoNnRotaryOptions *options);
#define tfo_nn_rotary(...) \
  TFO_NN_2_(tfo_nn_rotary_with, TfoNnRotaryOptions, TFO_NN_ROTARY_FIELDS_, __VA_ARGS__, )

TFO_END_

#endif
