/* Ranks, sizes and windows that some kernels and shape functions abort on. These guards judge what
 * is known when the op is built, which in an eager scope is everything, and add no ops. */
#include <inttypes.h>
#include <string.h>

#include "graph/function.h"
#include "graph/op.h"
#include "guard/guard.h"
#include "tensor/shape.h"
#include "tensor/tensor.h"

static TfoShape shape_of(const Draft *draft, const char *input) {
  return tfo_output_shape(draft_input(draft, input));
}

/* The value of an input that is at hand without evaluating a part of the graph, or NULL. */
static TfoTensor *value_of(const Draft *draft, const char *input) {
  TfoOutput value = function_origin(draft_input(draft, input));
  bool at_hand = op_is_eager(value.op) || op_is(value.op, "Const");
  return at_hand ? output_constant(value) : NULL;
}

static bool has_rank(Draft *draft, const char *input, int rank) {
  TfoShape shape = shape_of(draft, input);
  return shape.rank < 0 || shape.rank == rank ||
         draft_invalid(draft, "input '%s' has shape %s, but must have rank %d", input,
                       shape_text(shape).text, rank);
}

static bool has_rank_from(Draft *draft, const char *input, int rank) {
  return shape_of(draft, input).rank > rank || has_rank(draft, input, rank);
}

static bool has_values_from(Draft *draft, const char *input, int least) {
  TfoTensor *values = value_of(draft, input);
  bool fits = true;
  for (size_t i = 0; fits && i < tfo_tensor_count(values); i++)
    fits = tensor_int(values, i) >= least ||
           draft_invalid(draft, "input '%s' holds %" PRId64 ", but the least is %d", input,
                         tensor_int(values, i), least);
  tfo_tensor_free(values);
  return fits;
}

/* Whether an input is the sizes of a tensor of this rank. */
static bool holds_shape(Draft *draft, const char *input, int rank) {
  TfoShape shape = shape_of(draft, input);
  if (!shape_is_compatible(shape, TFO_SHAPE(rank)))
    return draft_invalid(draft, "input '%s' has shape %s, but must hold %d sizes", input,
                         shape_text(shape).text, rank);
  TfoTensor *values = value_of(draft, input);
  int64_t dims[TFO_MAX_RANK];
  TfoShape held = {dims, tfo_tensor_count(values) == (size_t)rank ? rank : 0};
  for (int i = 0; i < held.rank; i++) dims[i] = tensor_int(values, i);
  tfo_tensor_free(values);
  TfoError *error = shape_check(held);
  if (!error && shape_count(held) < 0)
    error = error_invalid("the shape %s must be known, with no -1", shape_text(held).text);
  return draft_check(draft, error_prefix(error, "input '%s'", input));
}

static bool has_window(Draft *draft, int rank) {
  static const char *const names[] = {"strides", "dilations", "ksize"};
  for (size_t i = 0; i < COUNT_OF(names); i++) {
    TfoAttr attr = draft_attr(draft, names[i]);
    if (!attr.kind) continue;
    if (attr.ints.count != (size_t)rank)
      return draft_invalid(draft, "attr '%s' has %zu items, but must have %d", names[i],
                           attr.ints.count, rank);
    for (int j = 0; j < rank; j++)
      if (attr.ints.data[j] < 1)
        return draft_invalid(draft, "attr '%s' holds %" PRId64 ", but the least is 1", names[i],
                             attr.ints.data[j]);
  }
  return true;
}

/* The rank of a batch of images, or of volumes. */
static int batch_rank(const Draft *draft) { return strstr(draft_type(draft), "3D") ? 5 : 4; }

static void convolution(TfoScope *s, Draft *draft) {
  (void)s;
  if (has_rank_from(draft, "input", batch_rank(draft))) has_window(draft, batch_rank(draft));
}

static void convolution_input_gradient(TfoScope *s, Draft *draft) {
  (void)s;
  int rank = batch_rank(draft);
  /* Conv2DBackpropInput also takes the height and width alone. */
  TfoShape sizes = shape_of(draft, "input_sizes");
  bool is_short = strcmp(draft_type(draft), "Conv2DBackpropInput") == 0 && sizes.rank == 1 &&
                  sizes.dims[0] == 2;
  if (holds_shape(draft, "input_sizes", is_short ? 2 : rank)) has_window(draft, rank);
}

static void convolution_filter_gradient(TfoScope *s, Draft *draft) {
  (void)s;
  int rank = batch_rank(draft);
  if (has_rank(draft, "input", rank) && has_rank(draft, "out_backprop", rank))
    has_window(draft, rank);
}

static void average_pool_gradient(TfoScope *s, Draft *draft) {
  (void)s;
  int rank = batch_rank(draft);
  if (holds_shape(draft, "orig_input_shape", rank) && has_rank(draft, "grad", rank))
    has_window(draft, rank);
}

static void lrn_gradient(TfoScope *s, Draft *draft) {
  (void)s;
  has_rank(draft, "output_image", 4);
}

static void transpose(TfoScope *s, Draft *draft) {
  (void)s;
  has_values_from(draft, "perm", 0);
}

static void split(TfoScope *s, Draft *draft) {
  (void)s;
  has_rank(draft, "size_splits", 1);
}

static void gather(TfoScope *s, Draft *draft) {
  (void)s;
  int64_t batch_dims = draft_attr(draft, "batch_dims").i;
  if (!batch_dims) return;
  int rank = shape_of(draft, "indices").rank;
  if (rank >= 0 && (batch_dims > rank || batch_dims < -rank))
    draft_invalid(draft, "attr 'batch_dims' is %" PRId64 ", but input 'indices' has rank %d",
                  batch_dims, rank);
}

static void scatter(TfoScope *s, Draft *draft) {
  (void)s;
  TfoShape indices = shape_of(draft, "indices");
  if (indices.rank > 1 && shape_count(indices)) has_rank_from(draft, "updates", indices.rank - 1);
}

static void real_fourier(TfoScope *s, Draft *draft) {
  (void)s;
  if (shape_count(shape_of(draft, "input"))) has_values_from(draft, "fft_length", 1);
}

static void sparse_product(TfoScope *s, Draft *draft) {
  (void)s;
  holds_shape(draft, "a_shape", 2);
}

static void encode_png(TfoScope *s, Draft *draft) {
  (void)s;
  TfoShape image = shape_of(draft, "image");
  if (!shape_count(image))
    draft_invalid(draft, "input 'image' has shape %s, with no pixels", shape_text(image).text);
}

const GuardRow operand_guards[] = {
    {"Conv2D", convolution},
    {"Conv3D", convolution},
    {"DepthwiseConv2dNative", convolution},
    {"Conv2DBackpropInput", convolution_input_gradient},
    {"Conv3DBackpropInputV2", convolution_input_gradient},
    {"DepthwiseConv2dNativeBackpropInput", convolution_input_gradient},
    {"Conv2DBackpropFilter", convolution_filter_gradient},
    {"Conv3DBackpropFilterV2", convolution_filter_gradient},
    {"DepthwiseConv2dNativeBackpropFilter", convolution_filter_gradient},
    {"AvgPoolGrad", average_pool_gradient},
    {"AvgPool3DGrad", average_pool_gradient},
    {"LRNGrad", lrn_gradient},
    {"Transpose", transpose},
    {"ConjugateTranspose", transpose},
    {"SplitV", split},
    {"GatherV2", gather},
    {"ResourceGather", gather},
    {"ScatterNd", scatter},
    {"TensorScatterUpdate", scatter},
    {"TensorScatterAdd", scatter},
    {"TensorScatterSub", scatter},
    {"TensorScatterMax", scatter},
    {"TensorScatterMin", scatter},
    {"RFFT", real_fourier},
    {"RFFT2D", real_fourier},
    {"RFFT3D", real_fourier},
    {"IRFFT", real_fourier},
    {"IRFFT2D", real_fourier},
    {"IRFFT3D", real_fourier},
    {"SparseTensorDenseMatMul", sparse_product},
    {"EncodePng", encode_png},
    {NULL, NULL},
};
