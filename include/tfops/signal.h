/* Sound and other signals, as in tf.signal: frames, windows, spectrograms, mel bands and MFCCs.
 *
 * Any axes in front of those that a call names are a batch. These calls build ops, in a graph, a
 * function body or an eager scope, and all have gradients. A shape that does not fit is an error:
 * at the call if it is known then, and otherwise when the ops run. */
#ifndef TFOPS_SIGNAL_H
#define TFOPS_SIGNAL_H

#include <tfops/types.h>

TFO_BEGIN_

/* The longest frame, step, window or transform, and the most bins. */
#define TFO_SIGNAL_MAX_LENGTH (1 << 24)

typedef struct TfoSignalFrameOptions {
  int field_count TFO_INIT_(4);
  bool pad_end TFO_INIT_();     /* keep each frame that starts within the signal */
  double pad_value TFO_INIT_(); /* what those frames hold past its end */
  int64_t axis TFO_INIT_(-1);
} TFO_NAMED_ TfoSignalFrameOptions;

#define TFO_SIGNAL_FRAME_FIELDS_ (.field_count = 4, .axis = -1)
#define TFO_SIGNAL_FRAME_DEFAULTS TFO_DEFAULTS_(TFO_SIGNAL_FRAME_FIELDS_)

/* Replaces an axis with the two axes [frames, frame_length]. Frame i starts at i * frame_step. */
TFO_API TfoOutput tfo_signal_frame_with(TfoScope *scope, TfoOutput samples, int64_t frame_length,
                                        int64_t frame_step, const TfoSignalFrameOptions *options);
#define tfo_signal_frame(...) TFO_SIGNAL_FRAME_(__VA_ARGS__, )
#define TFO_SIGNAL_FRAME_(scope, samples, frame_length, frame_step, ...) \
  TFO_CALL_(tfo_signal_frame_with(                                       \
      TFO_HERE_(scope), samples, frame_length, frame_step,               \
      TFO_OPTIONS_(TfoSignalFrameOptions, TFO_SIGNAL_FRAME_FIELDS_, __VA_ARGS__)))

/* Sums [..., frames, frame_length] into one signal, in which frame i starts at i * frame_step. */
TFO_API TfoOutput tfo_signal_overlap_and_add(TfoScope *scope, TfoOutput frames, int64_t frame_step);

typedef struct TfoSignalWindowOptions {
  int field_count TFO_INIT_(4);
  bool periodic TFO_INIT_(true); /* for "hann" and "hamming"; an odd length is always symmetric */
  double beta TFO_INIT_(12);     /* for the two Kaiser windows */
  TfoDType dtype TFO_INIT_(TFO_FLOAT);
} TFO_NAMED_ TfoSignalWindowOptions;

#define TFO_SIGNAL_WINDOW_FIELDS_ \
  (.field_count = 4, .periodic = true, .beta = 12, .dtype = TFO_FLOAT)
#define TFO_SIGNAL_WINDOW_DEFAULTS TFO_DEFAULTS_(TFO_SIGNAL_WINDOW_FIELDS_)

/* A vector of weights. `kind` is "hann", "hamming", "kaiser", "vorbis", "rectangular", or
 * "kaiser_bessel_derived", whose length is even. */
TFO_API TfoOutput tfo_signal_window_with(TfoScope *scope, const char *kind, int64_t length,
                                         const TfoSignalWindowOptions *options);
#define tfo_signal_window(...) TFO_SIGNAL_WINDOW_(__VA_ARGS__, )
#define TFO_SIGNAL_WINDOW_(scope, kind, length, ...) \
  TFO_CALL_(tfo_signal_window_with(                  \
      TFO_HERE_(scope), kind, length,                \
      TFO_OPTIONS_(TfoSignalWindowOptions, TFO_SIGNAL_WINDOW_FIELDS_, __VA_ARGS__)))

typedef struct TfoSignalStftOptions {
  int field_count TFO_INIT_(5);
  int64_t fft_length TFO_INIT_();          /* 0 is the least power of 2 that holds a frame */
  const char *window_fn TFO_INIT_("hann"); /* a kind of tfo_signal_window, or NULL for none */
  TfoOutput window TFO_INIT_();            /* weights of shape [frame_length], in its place */
  bool pad_end TFO_INIT_();                /* as for tfo_signal_frame */
} TFO_NAMED_ TfoSignalStftOptions;

#define TFO_SIGNAL_STFT_FIELDS_ (.field_count = 5, .window_fn = "hann", .pad_end = false)
#define TFO_SIGNAL_STFT_DEFAULTS TFO_DEFAULTS_(TFO_SIGNAL_STFT_FIELDS_)

/* The short-time Fourier transform of float or double [..., samples], which is complex, of shape
 * [..., frames, fft_length / 2 + 1]. */
TFO_API TfoOutput tfo_signal_stft_with(TfoScope *scope, TfoOutput samples, int64_t frame_length,
                                       int64_t frame_step, const TfoSignalStftOptions *options);
#define tfo_signal_stft(...) TFO_SIGNAL_STFT_(__VA_ARGS__, )
#define TFO_SIGNAL_STFT_(scope, samples, frame_length, frame_step, ...) \
  TFO_CALL_(tfo_signal_stft_with(                                       \
      TFO_HERE_(scope), samples, frame_length, frame_step,              \
      TFO_OPTIONS_(TfoSignalStftOptions, TFO_SIGNAL_STFT_FIELDS_, __VA_ARGS__)))

/* As for tfo_signal_stft. Without fft_length, the bins must be as many as its default gives. */
typedef struct TfoSignalInverseStftOptions {
  int field_count TFO_INIT_(4);
  int64_t fft_length TFO_INIT_();
  const char *window_fn TFO_INIT_("hann");
  TfoOutput window TFO_INIT_();
} TFO_NAMED_ TfoSignalInverseStftOptions;

#define TFO_SIGNAL_INVERSE_STFT_FIELDS_ (.field_count = 4, .window_fn = "hann", .window = {0})
#define TFO_SIGNAL_INVERSE_STFT_DEFAULTS TFO_DEFAULTS_(TFO_SIGNAL_INVERSE_STFT_FIELDS_)

/* Transforms each frame of [..., frames, bins] back, weights it, and sums the frames. */
TFO_API TfoOutput tfo_signal_inverse_stft_with(TfoScope *scope, TfoOutput stfts,
                                               int64_t frame_length, int64_t frame_step,
                                               const TfoSignalInverseStftOptions *options);
#define tfo_signal_inverse_stft(...) TFO_SIGNAL_INVERSE_STFT_(__VA_ARGS__, )
#define TFO_SIGNAL_INVERSE_STFT_(scope, stfts, frame_length, frame_step, ...) \
  TFO_CALL_(tfo_signal_inverse_stft_with(                                     \
      TFO_HERE_(scope), stfts, frame_length, frame_step,                      \
      TFO_OPTIONS_(TfoSignalInverseStftOptions, TFO_SIGNAL_INVERSE_STFT_FIELDS_, __VA_ARGS__)))

/* The .window with which tfo_signal_inverse_stft undoes a transform that used `forward_window`. */
TFO_API TfoOutput tfo_signal_inverse_stft_window(TfoScope *scope, TfoOutput forward_window,
                                                 int64_t frame_step);

typedef struct TfoSignalMelMatrixOptions {
  int field_count TFO_INIT_(2);
  TfoDType dtype TFO_INIT_(TFO_FLOAT);
} TFO_NAMED_ TfoSignalMelMatrixOptions;

#define TFO_SIGNAL_MEL_MATRIX_FIELDS_ (.field_count = 2, .dtype = TFO_FLOAT)
#define TFO_SIGNAL_MEL_MATRIX_DEFAULTS TFO_DEFAULTS_(TFO_SIGNAL_MEL_MATRIX_FIELDS_)

/* The [spectrogram_bins, mel_bins] weights that turn a spectrogram into bands of the mel scale, as
 * linear_to_mel_weight_matrix gives them. `upper_hz` is at most half of `sample_rate`. */
TFO_API TfoOutput tfo_signal_mel_matrix_with(TfoScope *scope, int64_t mel_bins,
                                             int64_t spectrogram_bins, double sample_rate,
                                             double lower_hz, double upper_hz,
                                             const TfoSignalMelMatrixOptions *options);
#define tfo_signal_mel_matrix(...) TFO_SIGNAL_MEL_MATRIX_(__VA_ARGS__, )
#define TFO_SIGNAL_MEL_MATRIX_(scope, mel_bins, spectrogram_bins, sample_rate, lower_hz, upper_hz, \
                               ...)                                                                \
  TFO_CALL_(tfo_signal_mel_matrix_with(                                                            \
      TFO_HERE_(scope), mel_bins, spectrogram_bins, sample_rate, lower_hz, upper_hz,               \
      TFO_OPTIONS_(TfoSignalMelMatrixOptions, TFO_SIGNAL_MEL_MATRIX_FIELDS_, __VA_ARGS__)))

/* The cepstral coefficients of [..., mel_bins], as mfccs_from_log_mel_spectrograms gives them. They
 * are as many as the bins. */
TFO_API TfoOutput tfo_signal_mfcc(TfoScope *scope, TfoOutput log_mel_spectrograms);

TFO_END_

#endif
