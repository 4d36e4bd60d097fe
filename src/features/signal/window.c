/* Windows: the weights that fade a frame in and out. */
#include <math.h>
#include <string.h>

#include "base/options.h"
#include "features/signal/signal.h"

/* 0, 1, ... length - 1. */
static TfoOutput positions(TfoScope *s, int64_t length, TfoDType dtype) {
  return tfo_cast(s, counting(s, size_value(s, length)), dtype);
}

static TfoOutput rectangular(TfoScope *s, int64_t length, TfoSignalWindowOptions o) {
  return tfo_fill(s, tfo_i32s(s, TFO_INTS(length)), tfo_scalar(s, o.dtype, 1));
}

static TfoOutput raised_cosine(TfoScope *s, int64_t length, TfoSignalWindowOptions o, double mean) {
  int64_t period = o.periodic && length % 2 == 0 ? length : length - 1;
  TfoOutput turns = scaled(s, 2 * M_PI, positions(s, length, o.dtype));
  TfoOutput angles = over(s, turns, number(s, turns, (double)period));
  return shifted(s, mean, scaled(s, mean - 1, tfo_cos(s, angles)));
}

static TfoOutput hann(TfoScope *s, int64_t length, TfoSignalWindowOptions o) {
  return raised_cosine(s, length, o, 0.5);
}

static TfoOutput hamming(TfoScope *s, int64_t length, TfoSignalWindowOptions o) {
  return raised_cosine(s, length, o, 0.54);
}

/* I0(beta * sqrt(1 - x^2)) / I0(beta) for x from -1 to 1. BesselI0e is I0 without its growth. */
static TfoOutput kaiser(TfoScope *s, int64_t length, TfoSignalWindowOptions o) {
  TfoOutput middle = tfo_scalar(s, o.dtype, (double)(length - 1) / 2),
            beta = number(s, middle, o.beta);
  TfoOutput x = over(s, minus(s, positions(s, length, o.dtype), middle), middle);
  TfoOutput inner = times(s, beta, tfo_sqrt(s, tfo_relu(s, one_minus(s, tfo_square(s, x)))));
  TfoOutput ratio = over(s, tfo_bessel_i0e(s, inner), tfo_bessel_i0e(s, beta));
  return times(s, ratio, tfo_exp(s, minus(s, inner, beta)));
}

static TfoOutput kaiser_bessel_derived(TfoScope *s, int64_t length, TfoSignalWindowOptions o) {
  TfoOutput sums = tfo_cumsum(s, kaiser(s, length / 2 + 1, o), tfo_i32(s, 0));
  TfoOutput rise =
      tfo_sqrt(s, over(s, span_of(s, sums, 0, 0, -1), span_of(s, sums, 0, -1, TO_THE_END)));
  return joined(s, rise, tfo_reverse_v2(s, rise, tfo_i32s(s, TFO_INTS(0))));
}

static TfoOutput vorbis(TfoScope *s, int64_t length, TfoSignalWindowOptions o) {
  TfoOutput angles =
      scaled(s, M_PI / (double)length, shifted(s, 0.5, positions(s, length, o.dtype)));
  return tfo_sin(s, scaled(s, M_PI_2, tfo_square(s, tfo_sin(s, angles))));
}

/* The formulas need a length of 2 or more. Every window of one sample is 1. */
static const struct {
  const char *name;
  TfoOutput (*build)(TfoScope *s, int64_t length, TfoSignalWindowOptions o);
  bool needs_even_length;
} kinds[] = {
    {"hann", hann, false},     {"hamming", hamming, false},
    {"kaiser", kaiser, false}, {"kaiser_bessel_derived", kaiser_bessel_derived, true},
    {"vorbis", vorbis, false}, {"rectangular", rectangular, false},
};

TfoOutput signal_window(TfoScope *s, const char *call, const char *kind, int64_t length,
                        TfoSignalWindowOptions o) {
  if (!signal_check_length(s, call, "length", length) ||
      !operand_check_dtype(s, call, "dtype", o.dtype, floating_dtypes) ||
      !operand_check_range(s, call, "beta", o.beta, 0, INFINITY))
    return FAILED_OUTPUT;
  TfoDType dtype = o.dtype;
  o.dtype = signal_working_dtype(dtype);
  for (size_t i = 0; kind && i < COUNT_OF(kinds); i++) {
    if (strcmp(kinds[i].name, kind) != 0) continue;
    if (kinds[i].needs_even_length && length % 2)
      scope_invalid(s, "%s: a %s window needs an even length, not %d", call, kind, (int)length);
    return as_dtype(s, (length == 1 ? rectangular : kinds[i].build)(s, length, o), dtype);
  }
  scope_invalid(s,
                "%s: the window is '%s', but must be hann, hamming, kaiser, kaiser_bessel_derived, "
                "vorbis or rectangular",
                call, kind ? kind : "NULL");
  return FAILED_OUTPUT;
}

OPTIONS_READER(read_options, TfoSignalWindowOptions, TFO_SIGNAL_WINDOW_DEFAULTS, 4, OPTION(dtype));

TfoOutput tfo_signal_window_with(TfoScope *s, const char *kind, int64_t length,
                                 const TfoSignalWindowOptions *options) {
  TfoSignalWindowOptions o;
  if (!scope_check(s, read_options(options, &o))) return FAILED_OUTPUT;
  return signal_window(s, "tfo_signal_window", kind, length, o);
}

/* A sample is weighted twice in each frame that holds it, at places that are whole steps apart. */
TfoOutput tfo_signal_inverse_stft_window(TfoScope *s, TfoOutput forward, int64_t step) {
  const char *call = "tfo_signal_inverse_stft_window";
  if (!operand_check(s, call, "forward_window", forward, floating_dtypes) ||
      !signal_check_length(s, call, "frame_step", step))
    return FAILED_OUTPUT;
  forward = operand_of_rank(s, call, "forward_window", forward, 1, 1);
  TfoOutput phases = tfo_floor_mod(s, counting(s, dim_of(s, forward, 0)), size_value(s, step));
  TfoOutput gains = sum_by_segment(s, tfo_square(s, forward), phases, size_value(s, step));
  return tfo_div_no_nan(s, forward, tfo_gather_v2(s, gains, phases, tfo_i32(s, 0)));
}
