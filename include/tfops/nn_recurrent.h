/* Recurrent layers over x[batch, time, features]. See nn.h for what all layers share. */
#ifndef TFOPS_NN_RECURRENT_H
#define TFOPS_NN_RECURRENT_H

#include <tfops/nn.h>

TFO_BEGIN_

/* With .bidirectional each is twice as wide, with the forward half first. */
typedef struct TfoNnSequence {
  TfoOutput outputs; /* [batch, time, units]; a masked step repeats the output before it */
  TfoOutput last;    /* [batch, units]: the last output, or zeros if all steps are masked */
  TfoOutput state;   /* the same, but the initial state if all steps are masked */
  TfoOutput cell;    /* an LSTM's last cell state; a failed value for a GRU */
} TfoNnSequence;     /* frozen */

typedef struct TfoNnRecurrentOptions {
  int field_count TFO_INIT_(18);
  TfoOutput mask TFO_INIT_();          /* a bool [batch, time]; a step that is false is skipped */
  TfoOutput initial_state TFO_INIT_(); /* shaped as the result's .state; unset, zeros */
  TfoOutput initial_cell TFO_INIT_();  /* LSTM only; likewise */
  bool go_backwards TFO_INIT_();       /* read from the end; the outputs come in that order too */
  bool bidirectional TFO_INIT_();      /* both ways; outputs are in x's order, and 0 if masked */
  bool zero_output_for_mask TFO_INIT_();
  double dropout TFO_INIT_(); /* of the inputs, in training, with one choice for all steps */
  double recurrent_dropout TFO_INIT_();  /* of the state, likewise */
  bool unit_forget_bias TFO_INIT_(true); /* LSTM only: the forget gate's bias starts at 1 */
  bool reset_after TFO_INIT_(true);      /* GRU only: the reset gate comes after the product */
  bool unroll TFO_INIT_();               /* plain ops for each step, in place of a loop */
  bool use_bias TFO_INIT_(true);
  TfoInitializer kernel_initializer TFO_INIT_(TFO_GLOROT_UNIFORM);
  TfoInitializer recurrent_initializer TFO_INIT_(TFO_ORTHOGONAL);
  TfoInitializer bias_initializer TFO_INIT_(TFO_ZEROS);
  double kernel_scale TFO_INIT_();
  bool trainable TFO_INIT_(true);
} TFO_NAMED_ TfoNnRecurrentOptions;

#define TFO_NN_RECURRENT_FIELDS_                                                       \
  (.field_count = 18, .unit_forget_bias = true, .reset_after = true, .use_bias = true, \
   .kernel_initializer = TFO_GLOROT_UNIFORM, .recurrent_initializer = TFO_ORTHOGONAL,  \
   .bias_initializer = TFO_ZEROS, .trainable = true)
#define TFO_NN_RECURRENT_DEFAULTS TFO_DEFAULTS_(TFO_NN_RECURRENT_FIELDS_)

/* The weights are kernel, recurrent_kernel and bias, under "<name>/lstm_cell". With .bidirectional
 * they are under "<name>/forward_lstm/lstm_cell" and "<name>/backward_lstm/lstm_cell". A GRU has
 * "gru" for "lstm". */
TFO_API TfoNnSequence tfo_nn_lstm_with(TfoScope *scope, const char *name, TfoOutput x,
                                       int64_t units, const TfoNnRecurrentOptions *options);
TFO_API TfoNnSequence tfo_nn_gru_with(TfoScope *scope, const char *name, TfoOutput x, int64_t units,
                                      const TfoNnRecurrentOptions *options);
#define tfo_nn_lstm(...) \
  TFO_NN_4_(tfo_nn_lstm_with, TfoNnRecurrentOptions, TFO_NN_RECURRENT_FIELDS_, __VA_ARGS__, )
#define tfo_nn_gru(...) \
  TFO_NN_4_(tfo_nn_gru_with, TfoNnRecurrentOptions, TFO_NN_RECURRENT_FIELDS_, __VA_ARGS__, )

TFO_END_

#endif
