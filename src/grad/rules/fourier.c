/* Fourier transforms over the last one, two or three axes. */
#include <string.h>

#include "grad/rules/common.h"
#include "grad/rules/tables.h"

static const struct {
  const char *forward;
  const char *inverse;
  const char *real;
} transforms[] = {
    {"FFT", "IFFT", "RFFT"}, {"FFT2D", "IFFT2D", "RFFT2D"}, {"FFT3D", "IFFT3D", "RFFT3D"}};

static int axis_count(const Backward *b) {
  const char *digit = strpbrk(tfo_op_type(b->op), "23");
  return digit ? *digit - '0' : 1;
}

/* The number of points in one transform of `signal`, in its dtype. */
static TfoOutput point_count(TfoScope *s, const Backward *b, TfoOutput signal) {
  TfoOutput sizes = span_of(s, shape_as(s, signal, TFO_INT64), 0, -axis_count(b), TO_THE_END);
  return as_dtype_of(s, product_of(s, sizes), signal);
}

static TfoOutput adjoint_transform(TfoScope *s, const Backward *b, TfoOutput spectrum) {
  TfoOutput signal = sibling(s, b, transforms[axis_count(b) - 1].inverse, spectrum);
  return times(s, signal, point_count(s, b, spectrum));
}

static void fft_grad(TfoScope *s, const Backward *b) {
  b->dx[0] = adjoint_transform(s, b, b->dy[0]);
}

static void ifft_grad(TfoScope *s, const Backward *b) {
  TfoOutput spectrum = sibling(s, b, transforms[axis_count(b) - 1].forward, b->dy[0]);
  b->dx[0] = over(s, spectrum, point_count(s, b, b->dy[0]));
}

/* Pads x with zeros at the end of each axis. The real transforms ignore what lies past their
 * length. */
static TfoOutput padded_to(TfoScope *s, TfoOutput x, TfoOutput shape) {
  TfoOutput after = minus(s, shape, shape_of(s, x));
  return tfo_pad(s, x, tfo_pack(s, TFO_OUTPUTS(tfo_zeros_like(s, after), after), .axis = 1));
}

/* The same for the gradient of the input, which the op takes even if it is empty. */
static TfoOutput fitted_to_input(TfoScope *s, const Backward *b, TfoOutput gradient) {
  TfoOutput shape = shape_of(s, b->x[0]);
  if (may_be_empty(b->x[0]))
    gradient = tfo_slice(s, gradient, tfo_zeros_like(s, shape),
                         tfo_minimum(s, shape, shape_of(s, gradient)));
  return padded_to(s, gradient, shape);
}

/* The op is a complex transform, of which the upper half is dropped. */
static void rfft_grad(TfoScope *s, const Backward *b) {
  TfoOutput batch = span_of(s, shape_of(s, b->dy[0]), 0, 0, -axis_count(b));
  TfoOutput signal = adjoint_transform(s, b, padded_to(s, b->dy[0], joined(s, batch, b->x[1])));
  b->dx[0] = fitted_to_input(s, b, as_dtype_of(s, signal, b->x[0]));
}

/* Each frequency stands for its mirror image too, but for zero and the Nyquist frequency. */
static void irfft_grad(TfoScope *s, const Backward *b) {
  TfoOutput x = b->x[0], dy = b->dy[0];
  TfoOp *transform =
      tfo_op_build(s, transforms[axis_count(b) - 1].real, TFO_OUTPUT_LISTS({&dy, 1}, {&b->x[1], 1}),
                   .attrs = TFO_ATTRS({"Tcomplex", TFO_ATTR_DTYPE, .dtype = tfo_output_dtype(x)}));
  TfoOutput spectrum = {transform, 0};
  TfoOutput doubled = scaled(s, 2, counting(s, dim_of(s, spectrum, -1)));
  TfoOutput unpaired = is_zero(s, tfo_floor_mod(s, doubled, dim_of(s, dy, -1)));
  TfoOutput copies = tfo_select_v2(s, unpaired, number(s, dy, 1), number(s, dy, 2));
  TfoOutput weights = as_dtype_of(s, over(s, copies, point_count(s, b, dy)), x);
  b->dx[0] = fitted_to_input(s, b, times(s, spectrum, weights));
}

const RuleRow fourier_rules[] = {
    {"FFT", fft_grad},     {"FFT2D", fft_grad},     {"FFT3D", fft_grad},
    {"IFFT", ifft_grad},   {"IFFT2D", ifft_grad},   {"IFFT3D", ifft_grad},
    {"IRFFT", irfft_grad}, {"IRFFT2D", irfft_grad}, {"IRFFT3D", irfft_grad},
    {"RFFT", rfft_grad},   {"RFFT2D", rfft_grad},   {"RFFT3D", rfft_grad},
    {NULL, NULL},
};
