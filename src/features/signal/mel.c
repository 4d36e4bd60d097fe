/* Bands of the mel scale, and cepstral coefficients. */
#include <math.h>

#include "base/options.h"
#include "features/signal/signal.h"

/* HTK's scale. */
static TfoOutput mel_of(TfoScope *s, TfoOutput hertz) {
  return scaled(s, 1127, tfo_log(s, shifted(s, 1, over(s, hertz, number(s, hertz, 700)))));
}

/* LinSpace rounds otherwise than Python does, which narrow bands magnify. */
static TfoOutput evenly_spaced(TfoScope *s, TfoOutput first, TfoOutput last, int64_t count) {
  TfoOutput gaps = size_value(s, count - 1);
  TfoOutput gap = tfo_div_no_nan(s, minus(s, last, first), as_dtype_of(s, gaps, first));
  TfoOutput offsets = times(s, gap, as_dtype_of(s, counting(s, gaps), first));
  return joined(s, plus(s, first, offsets), vector_of(s, last));
}

static bool check_band(TfoScope *s, const char *call, double sample_rate, double lower_hz,
                       double upper_hz) {
  if (!operand_check_range(s, call, "sample_rate", sample_rate, 0, INFINITY) ||
      !operand_check_range(s, call, "lower_hz", lower_hz, 0, INFINITY))
    return false;
  if (upper_hz > lower_hz && upper_hz <= sample_rate / 2) return true;
  return scope_invalid(
      s, "%s: upper_hz is %g, but must be above lower_hz, %g, and at most half of sample_rate, %g",
      call, upper_hz, lower_hz, sample_rate / 2);
}

OPTIONS_READER(read_options, TfoSignalMelMatrixOptions, TFO_SIGNAL_MEL_MATRIX_DEFAULTS, 2,
               OPTION(dtype));

/* Each band is a triangle that rises from one corner to the next, and falls to the third. */
TfoOutput tfo_signal_mel_matrix_with(TfoScope *s, int64_t mel_bins, int64_t spectrogram_bins,
                                     double sample_rate, double lower_hz, double upper_hz,
                                     const TfoSignalMelMatrixOptions *options) {
  const char *call = "tfo_signal_mel_matrix";
  TfoSignalMelMatrixOptions o;
  if (!scope_check(s, read_options(options, &o)) ||
      !signal_check_length(s, call, "mel_bins", mel_bins) ||
      !signal_check_length(s, call, "spectrogram_bins", spectrogram_bins) ||
      !check_band(s, call, sample_rate, lower_hz, upper_hz) ||
      !operand_check_dtype(s, call, "dtype", o.dtype, floating_dtypes))
    return FAILED_OUTPUT;
  TfoOutput zero = tfo_scalar(s, signal_working_dtype(o.dtype), 0);
  TfoOutput hertz = evenly_spaced(s, zero, number(s, zero, sample_rate / 2), spectrogram_bins);
  TfoOutput mels = with_axis(s, mel_of(s, hertz), 1);
  TfoOutput corners = evenly_spaced(s, mel_of(s, number(s, zero, lower_hz)),
                                    mel_of(s, number(s, zero, upper_hz)), mel_bins + 2);

  TfoOutput starts = span_of(s, corners, 0, 0, -2), peaks = span_of(s, corners, 0, 1, -1);
  TfoOutput ends = span_of(s, corners, 0, 2, TO_THE_END);
  TfoOutput rising = over(s, minus(s, mels, starts), minus(s, peaks, starts));
  TfoOutput falling = over(s, minus(s, ends, mels), minus(s, ends, peaks));
  return as_dtype(s, tfo_maximum(s, tfo_minimum(s, rising, falling), zero), o.dtype);
}

/* The DCT-II of n values, scaled as HTK does: sqrt(2 / n) cos(pi (row + 1/2) column / n). */
static TfoOutput cosine_basis(TfoScope *s, TfoOutput count) {
  TfoOutput n = tfo_cast(s, count, TFO_DOUBLE),
            places = tfo_cast(s, counting(s, count), TFO_DOUBLE);
  TfoOutput products = times(s, with_axis(s, shifted(s, 0.5, places), 1), places);
  return times(s, tfo_cos(s, over(s, scaled(s, M_PI, products), n)),
               tfo_rsqrt(s, scaled(s, 0.5, n)));
}

TfoOutput tfo_signal_mfcc(TfoScope *s, TfoOutput log_mel) {
  const char *call = "tfo_signal_mfcc", *name = "log_mel_spectrograms";
  if (!operand_check(s, call, name, log_mel, floating_dtypes)) return FAILED_OUTPUT;
  TfoOutput x = widened(s, operand_of_rank(s, call, name, log_mel, 1, TFO_MAX_RANK));
  TfoOutput basis = as_dtype_of(s, cosine_basis(s, dim_of(s, x, -1)), x);
  return as_dtype_of(s, rows_times(s, x, basis), log_mel);
}
