/* The short-time Fourier transform, and its inverse. */
#include <inttypes.h>

#include "base/options.h"
#include "features/signal/signal.h"

static bool is_float_or_double(TfoDType dtype) { return dtype == TFO_FLOAT || dtype == TFO_DOUBLE; }

/* The length of the transform; 0 after an error. */
static int64_t fft_length_for(TfoScope *s, const char *call, int64_t given, int64_t frame_length) {
  if (!signal_check_length(s, call, "frame_length", frame_length)) return 0;
  if (given) return signal_check_length(s, call, "fft_length", given) ? given : 0;
  int64_t length = 1;
  while (length < frame_length) length *= 2;
  return length;
}

static TfoOutput windowed(TfoScope *s, const char *call, TfoOutput frames, int64_t length,
                          const char *kind, TfoOutput window) {
  TfoSignalWindowOptions options = TFO_SIGNAL_WINDOW_DEFAULTS;
  options.dtype = tfo_output_dtype(frames);
  if (!window.op)
    return kind ? times(s, frames, signal_window(s, call, kind, length, options)) : frames;
  if (!operand_check_spec(s, call, "window", window, (TfoSpec){options.dtype, TFO_SHAPE(length)}))
    return FAILED_OUTPUT;
  window = operand_of_size(s, call, "window", operand_of_rank(s, call, "window", window, 1, 1), 0,
                           length);
  return times(s, frames, window);
}

OPTIONS_READER(read_options, TfoSignalStftOptions, TFO_SIGNAL_STFT_DEFAULTS, 5, OPTION(pad_end));

TfoOutput tfo_signal_stft_with(TfoScope *s, TfoOutput samples, int64_t frame_length,
                               int64_t frame_step, const TfoSignalStftOptions *options) {
  const char *call = "tfo_signal_stft";
  TfoSignalStftOptions o;
  if (!scope_check(s, read_options(options, &o)) ||
      !operand_check(s, call, "samples", samples,
                     (DTypeSet){is_float_or_double, "float or double"}))
    return FAILED_OUTPUT;
  int64_t fft_length = fft_length_for(s, call, o.fft_length, frame_length);
  if (!fft_length) return FAILED_OUTPUT;

  TfoSignalFrameOptions framing = TFO_SIGNAL_FRAME_DEFAULTS;
  framing.pad_end = o.pad_end;
  TfoOutput frames = signal_framed(s, call, samples, frame_length, frame_step, framing);
  frames = windowed(s, call, frames, frame_length, o.window_fn, o.window);
  frames = rows_of_length(s, frames, size_value(s, fft_length));
  TfoDType dtype = tfo_output_dtype(samples) == TFO_DOUBLE ? TFO_COMPLEX128 : TFO_COMPLEX64;
  return tfo_rfft(s, frames, tfo_i32s(s, TFO_INTS(fft_length)), .Tcomplex = dtype);
}

OPTIONS_READER(read_inverse_options, TfoSignalInverseStftOptions, TFO_SIGNAL_INVERSE_STFT_DEFAULTS,
               4, OPTION(window));

TfoOutput tfo_signal_inverse_stft_with(TfoScope *s, TfoOutput stfts, int64_t frame_length,
                                       int64_t frame_step,
                                       const TfoSignalInverseStftOptions *options) {
  const char *call = "tfo_signal_inverse_stft";
  TfoSignalInverseStftOptions o;
  if (!scope_check(s, read_inverse_options(options, &o)) ||
      !operand_check(s, call, "stfts", stfts, (DTypeSet){dtype_is_complex, "complex"}) ||
      !signal_check_length(s, call, "frame_step", frame_step))
    return FAILED_OUTPUT;
  int64_t fft_length = fft_length_for(s, call, o.fft_length, frame_length);
  if (!fft_length) return FAILED_OUTPUT;
  stfts = operand_of_rank(s, call, "stfts", stfts, 2, TFO_MAX_RANK);

  /* Bins of another transform's length would come back as noise. */
  int64_t bins = fft_length / 2 + 1;
  if (!o.fft_length)
    stfts = operand_where(s, stfts, tfo_equal(s, dim_of(s, stfts, -1), size_value(s, bins)),
                          "%s: without .fft_length, stfts must have %" PRId64 " bins", call, bins);
  TfoOutput frames = tfo_irfft(s, rows_of_length(s, stfts, size_value(s, bins)),
                               tfo_i32s(s, TFO_INTS(fft_length)), .Treal = real_dtype_of(stfts));
  frames = rows_of_length(s, frames, size_value(s, frame_length));
  return tfo_signal_overlap_and_add(
      s, windowed(s, call, frames, frame_length, o.window_fn, o.window), frame_step);
}
