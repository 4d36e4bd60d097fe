/* Cutting signals into frames, and summing frames into signals. */
#include "base/options.h"
#include "features/signal/signal.h"

static int64_t common_divisor(int64_t a, int64_t b) {
  while (b) {
    int64_t rest = a % b;
    a = b;
    b = rest;
  }
  return a;
}

/* [rows, columns], where the item in row r and column c is r * stride + c. */
static TfoOutput sliding_places(TfoScope *s, TfoOutput rows, int64_t stride, TfoOutput columns) {
  return plus(s, with_axis(s, scaled(s, (double)stride, counting(s, rows)), 1),
              counting(s, columns));
}

/* Where `count` frames end. */
static TfoOutput end_of_frames(TfoScope *s, TfoOutput count, TfoOutput length, int64_t step) {
  return at_least(s, 0, plus(s, scaled(s, (double)step, shifted(s, -1, count)), length));
}

/* Gathers from [outer, time, inner]. It moves the largest blocks that all frames are made of, which
 * is many times as fast as moving samples. */
static TfoOutput gather_frames(TfoScope *s, TfoOutput x, TfoOutput count, int64_t length,
                               int64_t step) {
  int64_t block = common_divisor(length, step);
  TfoOutput blocks = steps_within(s, dim_of(s, x, 1), block), all = tfo_i32(s, -1);
  TfoOutput whole = tfo_slice(s, x, tfo_i32s(s, TFO_INTS(0, 0, 0)),
                              vector_of(s, all, scaled(s, (double)block, blocks), all));
  whole = tfo_reshape(
      s, whole, vector_of(s, dim_of(s, x, 0), blocks, scaled(s, (double)block, dim_of(s, x, 2))));
  TfoOutput places = sliding_places(s, count, step / block, size_value(s, length / block));
  return tfo_gather_v2(s, whole, places, tfo_i32(s, 1));
}

static TfoOutput padding_for(TfoScope *s, TfoOutput samples, double value) {
  return tfo_output_dtype(samples) == TFO_STRING && value == 0 ? tfo_str(s, "")
                                                               : number(s, samples, value);
}

TfoOutput signal_framed(TfoScope *s, const char *call, TfoOutput samples, int64_t length,
                        int64_t step, TfoSignalFrameOptions o) {
  if (!signal_check_length(s, call, "frame_length", length) ||
      !signal_check_length(s, call, "frame_step", step) ||
      !operand_check_range(s, call, "axis", (double)o.axis, 1 - TFO_MAX_RANK, TFO_MAX_RANK - 2))
    return FAILED_OUTPUT;
  int axis = (int)o.axis;
  samples = operand_of_rank(s, call, "samples", samples, axis < 0 ? -axis : axis + 1, TFO_MAX_RANK);
  TfoOutput time = dim_of(s, samples, axis), frame_length = size_value(s, length);
  TfoOutput outer = product_of(s, sizes_before(s, samples, axis)),
            inner = product_of(s, sizes_after(s, samples, axis, 1));
  TfoOutput x = tfo_reshape(s, samples, vector_of(s, outer, time, inner));

  TfoOutput starts = o.pad_end ? time : at_least(s, 0, shifted(s, (double)(1 - length), time));
  TfoOutput count = steps_to_cover(s, starts, step);
  if (o.pad_end) {
    TfoOutput zero = tfo_i32(s, 0);
    TfoOutput missing = at_least(s, 0, minus(s, end_of_frames(s, count, frame_length, step), time));
    TfoOutput paddings =
        paddings_of(s, vector_of(s, zero, zero, zero), vector_of(s, zero, missing, zero));
    x = tfo_pad_v2(s, x, paddings, padding_for(s, samples, o.pad_value));
  }
  return reshaped_around(s, gather_frames(s, x, count, length, step), samples, axis, 1,
                         TFO_OUTPUTS(count, frame_length));
}

OPTIONS_READER(read_options, TfoSignalFrameOptions, TFO_SIGNAL_FRAME_DEFAULTS, 4, OPTION(axis));

TfoOutput tfo_signal_frame_with(TfoScope *s, TfoOutput samples, int64_t frame_length,
                                int64_t frame_step, const TfoSignalFrameOptions *options) {
  const char *call = "tfo_signal_frame";
  TfoSignalFrameOptions o;
  if (!scope_check(s, read_options(options, &o)) ||
      !operand_check(s, call, "samples", samples, any_dtype))
    return FAILED_OUTPUT;
  return signal_framed(s, call, samples, frame_length, frame_step, o);
}

static bool is_number(TfoDType dtype) { return real_dtypes.has(dtype) || dtype_is_complex(dtype); }

static TfoOutput first_two_exchanged(TfoScope *s, TfoOutput x) {
  return tfo_transpose(s, x, tfo_i32s(s, TFO_INTS(1, 0, 2)));
}

/* Frames are cut into pieces of one step each, and piece p of frame f is added to step f + p. */
TfoOutput tfo_signal_overlap_and_add(TfoScope *s, TfoOutput frames, int64_t step) {
  const char *call = "tfo_signal_overlap_and_add";
  if (!operand_check(s, call, "frames", frames, (DTypeSet){is_number, "numbers"}) ||
      !signal_check_length(s, call, "frame_step", step))
    return FAILED_OUTPUT;
  frames = operand_of_rank(s, call, "frames", frames, 2, TFO_MAX_RANK);
  TfoOutput outer = product_of(s, sizes_before(s, frames, -2));
  TfoOutput count = dim_of(s, frames, -2), length = dim_of(s, frames, -1);
  TfoOutput pieces = steps_to_cover(s, length, step);
  TfoOutput steps = at_least(s, 0, shifted(s, -1, plus(s, count, pieces)));

  TfoOutput x = rows_of_length(s, frames, scaled(s, (double)step, pieces));
  x = tfo_reshape(s, x, vector_of(s, outer, times(s, count, pieces), size_value(s, step)));
  TfoOutput places = flattened(s, sliding_places(s, count, 1, pieces));
  x = first_two_exchanged(s, sum_by_segment(s, first_two_exchanged(s, x), places, steps));
  x = reshaped_around(s, x, frames, -2, 2, TFO_OUTPUTS(scaled(s, (double)step, steps)));
  return rows_of_length(s, x, end_of_frames(s, count, length, step));
}
