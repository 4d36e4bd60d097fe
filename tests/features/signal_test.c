/* Signals, by mathematics. tests/interop/features_test.py compares each call with Python. */
#include <math.h>

#include "checks.h"

static TfoOutput up_to(TfoScope *s, int count) {
  return tfo_range(s, tfo_i32(s, 0), tfo_i32(s, count), tfo_i32(s, 1));
}

static TfoOutput tone(TfoScope *s, int count, double turns_per_sample) {
  TfoOutput times = tfo_cast(s, up_to(s, count), TFO_DOUBLE);
  return tfo_cos(s, tfo_mul(s, times, tfo_f64(s, 2 * M_PI * turns_per_sample)));
}

static void frames_start_a_step_apart(void **state) {
  TfoScope *s = *state;
  TfoOutput x = hidden(s, up_to(s, 6));
  assert_value(s, tfo_signal_frame(s, x, 3, 2), "int32[2,3] [[0, 1, 2], [2, 3, 4]]");
  TfoOutput padded = tfo_signal_frame(s, x, 3, 2, .pad_end = true, .pad_value = -1);
  assert_value(s, padded, "int32[3,3] [[0, 1, 2], [2, 3, 4], [4, 5, -1]]");
  assert_value(s, tfo_signal_overlap_and_add(s, padded, 2), "int32[7] [0, 1, 4, 3, 8, 5, -1]");
  assert_value(s, tfo_signal_frame(s, tfo_strs(s, TFO_STRINGS("a", "b")), 2, 1, .pad_end = true),
               "string[2,2] [[\"a\", \"b\"], [\"b\", \"\"]]");
}

/* A Hann window spreads a tone over its bin, at a quarter of the length, and the two beside it. */
static void a_tone_falls_in_its_bin(void **state) {
  TfoScope *s = *state;
  TfoOutput stft = tfo_signal_stft(s, tone(s, 40, 5.0 / 32), 32, 8);
  TfoTensor *levels = evaluate(s, tfo_complex_abs(s, stft, .Tout = TFO_DOUBLE));
  assert_int_equal(tfo_tensor_count(levels), 2 * 17);
  for (int i = 0; i < 2 * 17; i++) {
    int bin = i % 17;
    assert_double_equal(element(levels, i), bin == 5 ? 8 : bin == 4 || bin == 6 ? 4 : 0, 1e-9);
  }
  tfo_tensor_free(levels);
}

static void the_inverse_window_restores_a_signal(void **state) {
  TfoScope *s = *state;
  enum { LENGTH = 25, STEP = 7, COUNT = LENGTH + 20 * STEP };
  TfoOutput window = tfo_signal_window(s, "kaiser", LENGTH, .beta = 5, .dtype = TFO_DOUBLE);
  TfoOutput stft =
      tfo_signal_stft(s, hidden(s, tone(s, COUNT, 0.0731)), LENGTH, STEP, .window = window);
  TfoOutput inverse = tfo_signal_inverse_stft_window(s, window, STEP);
  TfoTensor *again = evaluate(s, tfo_signal_inverse_stft(s, stft, LENGTH, STEP, .window = inverse));
  assert_int_equal(tfo_tensor_count(again), COUNT);
  for (int i = LENGTH; i < COUNT - LENGTH; i++)
    assert_double_equal(element(again, i), cos(2 * M_PI * 0.0731 * i), 1e-9);
  tfo_tensor_free(again);
}

static void mel_bands_add_up_to_one_between_their_peaks(void **state) {
  TfoScope *s = *state;
  TfoOutput weights = tfo_signal_mel_matrix(s, 20, 129, 8000, 0, 4000);
  TfoTensor *sums = evaluate(s, tfo_sum(s, weights, tfo_i32(s, 1)));
  for (int bin = 5; bin < 110; bin++) assert_double_equal(element(sums, bin), 1, 1e-4);
  assert_true(element(sums, 0) == 0 && element(sums, 128) < 1e-4);
  tfo_tensor_free(sums);
}

static void a_flat_spectrum_has_one_cepstral_coefficient(void **state) {
  TfoScope *s = *state;
  TfoTensor *mfcc = evaluate(s, tfo_signal_mfcc(s, hidden(s, tone(s, 8, 0))));
  for (int i = 0; i < 8; i++) assert_double_equal(element(mfcc, i), i ? 0 : 4, 1e-9);
  tfo_tensor_free(mfcc);
}

static void what_is_known_to_be_wrong_fails_at_the_call(void **state) {
  TfoScope *s = *state;
  TfoOutput x = tone(s, 50, 0.1), stft = tfo_signal_stft(s, x, 20, 5, .fft_length = 20);
  assert_refused(tfo_signal_stft(s, up_to(s, 50), 20, 5), "float or double, not int32");
  assert_refused(tfo_signal_stft(s, x, 20, 0), "tfo_signal_stft: frame_step is 0");
  assert_refused(tfo_signal_stft(s, x, 20, 5, .window_fn = "han"), "'han', but must be hann");
  assert_refused(tfo_signal_stft(s, x, 20, 5, .window = x), "double[20], not double[50]");
  assert_refused(tfo_signal_inverse_stft(s, stft, 20, 5),
                 "without .fft_length, stfts must have 17");
  assert_refused(tfo_signal_frame(s, x, 4, 2, .axis = 1), "rank 2 or more, but the shape is [50]");
  assert_refused(tfo_signal_window(s, "kaiser_bessel_derived", 7), "an even length");
  assert_refused(tfo_signal_mel_matrix(s, 20, 129, 8000, 0, 7600), "half of sample_rate, 4000");
}

static void what_only_a_run_can_tell_fails_then(void **state) {
  TfoScope *s = *state;
  TfoOutput x = tone(s, 50, 0.1), one_weight = hidden(s, tone(s, 1, 0));
  assert_run_fails(s, tfo_signal_stft(s, hidden(s, tfo_f32(s, 1)), 4, 2), "rank 1 or more");
  assert_run_fails(s, tfo_signal_stft(s, x, 4, 2, .window = one_weight), "size 4 along axis 0");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      both_modes_test(frames_start_a_step_apart),
      both_modes_test(a_tone_falls_in_its_bin),
      both_modes_test(the_inverse_window_restores_a_signal),
      eager_test(mel_bands_add_up_to_one_between_their_peaks),
      both_modes_test(a_flat_spectrum_has_one_cepstral_coefficient),
      both_modes_test(what_is_known_to_be_wrong_fails_at_the_call),
      graph_test(what_only_a_run_can_tell_fails_then),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
