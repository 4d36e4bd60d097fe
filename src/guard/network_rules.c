/* Rules for convolutions, pools, recurrent cells and their gradients. */
#include "guard/rule.h"

/* clang-format off */
#define HAS_WINDOW(x, n) HAS_ITEMS(x, n), IS_AT_LEAST(x, 1)
#define HAS_WINDOWS(window, n) HAS_WINDOW(strides, n), HAS_WINDOW(window, n)

#define CHANNELS(v) CHOICE(STARTS(data_format, "NC"), AT(v, 1), AT(v, -1))
#define PLACES(v) CHOICE(STARTS(data_format, "NC"), FROM(v, 2), SPAN(v, 1, -1))
#define HAS_BATCH_OF(x, v, words) \
  RULE(SHAPE(x), BOTH(EQUAL(SIZE(x, 0), AT(v, 0)), EQUAL(CHANNELS(SHAPE(x)), CHANNELS(v))), \
       "must have the batch size and the channels of '" words "'")

/* Where no window fits, oneDNN gives unwritten memory in the shape of the input. */
#define PADS(i) CHOICE(STARTS(data_format, "NC"), SUM(SPAN(VALUES(explicit_paddings), 2 * (i) + 4, 2 * (i) + 6)), \
                       SUM(SPAN(VALUES(explicit_paddings), 2 * (i) + 2, 2 * (i) + 4)))
#define FITS(i, pads) \
  BELOW(MINUS(TIMES(MINUS(SIZE(filter, i), N(1)), AT(PLACES(VALUES(dilations)), i)), pads), AT(PLACES(SHAPE(input)), i))
#define HOLDS_A_WINDOW(fits) \
  RULE(SHAPE(input), EITHER(EITHER(EITHER(NOT(REACHES_ONEDNN), STARTS(padding, "SAME")), IS_EMPTY(input)), fits), \
       "with oneDNN it must be at least as large as the window")

/* The forward op's static shape is one short of the sequence that it gives. */
#define CUTS(x, i) \
  RULE(SHAPE(x), ORDERED(COUNT(x), PLUS(SIZE(orig_output, i), N(1))), "must not cut more cells than 'orig_output' has")

#define IS_PEEPHOLE(x) \
  RULE(SHAPE(x), EITHER(NOT(IS_SET(use_peephole)), EQUAL(COUNT(x), SIZE(cs_prev, 1))), \
       "must have a value for each unit")
#define HAS_STATES(x) \
  RULE(SHAPE(x), BOTH(ORDERED(VALUE(seq_len_max), SIZE(x, 0)), SAME(FROM(SHAPE(x), 1), SHAPE(cs_prev))), \
       "must have the shape of 'cs_prev' for each step")

const RuleRow network_rule_rows[] = {
    ROW("Conv2D|DepthwiseConv2dNative", HAS_RANK_FROM(input, 4), HAS_WINDOWS(dilations, 4)),
    ROW("Conv2D|DepthwiseConv2dNative", IS_AT_LEAST(explicit_paddings, 0),
        RULE(ITEMS(explicit_paddings), EITHER(EQUAL(ITEMS(explicit_paddings), N(0)), EQUAL(ITEMS(explicit_paddings), N(8))),
             "must have 8, or none")),
    ROW("Conv2D|DepthwiseConv2dNative", HOLDS_A_WINDOW(FITS(0, PADS(0))), HOLDS_A_WINDOW(FITS(1, PADS(1)))),
    ROW("Conv3D", HAS_RANK_FROM(input, 5), HAS_WINDOWS(dilations, 5),
        HOLDS_A_WINDOW(FITS(0, N(0))), HOLDS_A_WINDOW(FITS(1, N(0))), HOLDS_A_WINDOW(FITS(2, N(0)))),
    ROW("Conv", IS_AT_LEAST(strides, 1), IS_AT_LEAST(dilations, 1),
        RULE(SHAPE(filter), EQUAL(PLUS(RANK(filter), VALUE(batch_dims)), PLUS(RANK(input), N(1))),
             "must have one axis more than an example of 'input'")),
    ROW("Conv2DBackpropInput",
        RULE(SHAPE(input_sizes),
             BOTH(EQUAL(RANK(input_sizes), N(1)), EITHER(EQUAL(COUNT(input_sizes), N(4)), EQUAL(COUNT(input_sizes), N(2)))),
             "must hold 4 sizes, or the height and width"),
        IS_A_SHAPE(input_sizes)),
    ROW("DepthwiseConv2dNativeBackpropInput", HOLDS_SIZES(input_sizes, 4)),
    ROW("@(Conv2D|DepthwiseConv2dNative)BackpropFilter", HOLDS_SIZES(filter_sizes, 4)),
    ROW("Conv3DBackpropFilterV2", HOLDS_SIZES(filter_sizes, 5)),
    ROW("Conv3DBackpropInputV2", HOLDS_SIZES(input_sizes, 5),
        RULE(SHAPE(filter), ORDERED(N(1), PRODUCT(SPAN(SHAPE(filter), 0, 3))), "must have taps"),
        RULE(SHAPE(filter), EITHER(NOT(IS_EMPTY(filter)), EQUAL(PRODUCT(VALUES(input_sizes)), N(0))),
             "must not be empty")),
    ROW("@(Conv2D|DepthwiseConv2dNative)Backprop@(Input|Filter)", HAS_RANK(input, 4), HAS_RANK(out_backprop, 4), HAS_WINDOWS(dilations, 4)),
    ROW("Conv2DBackpropFilter",
        RULE(SHAPE(out_backprop), EITHER(ORDERED(N(1), PRODUCT(PLACES(SHAPE(out_backprop)))), IS_EMPTY(input)),
             "must have a height and a width")),
    ROW("Conv3DBackprop*V2", HAS_RANK(input, 5), HAS_RANK(out_backprop, 5), HAS_WINDOWS(dilations, 5)),
    ROW("Fused*PadConv2D", HAS_RANK(input, 4),
        RULE(SHAPE(filter), EITHER(NOT(IS_EMPTY(filter)), EQUAL(SIZE(filter, 3), N(0))), "must have taps and input channels")),
    ROW("QuantizedConv2D", IS_NOT_EMPTY(filter)),
    ROW("Quantized@(Conv2D?|Depthwise|MatMul?)*", HAS_ONE_VALUE(min_input), HAS_ONE_VALUE(max_input), HAS_ONE_VALUE(min_a),
        HAS_ONE_VALUE(max_a), HAS_ONE_VALUE(min_freezed_output), HAS_ONE_VALUE(max_freezed_output),
        HAS_ONE_VALUE(min_summand), HAS_ONE_VALUE(max_summand), IS_NOT_EMPTY(min_filter), HAS_SHAPE_OF(max_filter, min_filter),
        IS_NOT_EMPTY(min_b), HAS_SHAPE_OF(max_b, min_b), HAS_RANK(input, 4), HAS_RANK(filter, 4), HAS_RANK(bias, 1),
        HAS_WINDOWS(dilations, 4)),
    ROW("UniformQuantizedConvolution*", IS_NOT_EMPTY(rhs)),

    ROW("AvgPoolGrad", HOLDS_SIZES(orig_input_shape, 4), HAS_RANK(grad, 4)),
    ROW("AvgPool3DGrad", HOLDS_SIZES(orig_input_shape, 5), HAS_RANK(grad, 5)),
    ROW("AvgPool?(3D)Grad", HAS_BATCH_OF(grad, VALUES(orig_input_shape), "orig_input_shape")),
    ROW("Quantized???Pool|AvgPool?(Grad)|MaxPool?(Grad)?(WithArgmax)|MaxPoolGradGrad", HAS_WINDOWS(ksize, 4)),
    ROW("@(Avg|Max)Pool3D*", HAS_WINDOWS(ksize, 5)),
    ROW("MaxPool*V2", IS_AT_LEAST(ksize, 1), IS_AT_LEAST(strides, 1)),
    ROW("MaxPoolGradWithArgmax", IS_AT_LEAST(argmax, 0),
        IS_BELOW(argmax, CHOICE(IS_SET(include_batch_in_index), COUNT(input), PRODUCT(FROM(SHAPE(input), 1))),
                 "the number of values that it picks from")),
    ROW("FractionalAvgPoolGrad",
        HAS_BATCH_OF(out_backprop, VALUES(orig_input_tensor_shape), "orig_input_tensor_shape")),
    ROW("FractionalMaxPoolGrad", HAS_BATCH_OF(orig_output, SHAPE(orig_input), "orig_input"),
        HAS_SHAPE_OF(out_backprop, orig_output),
        CUTS(row_pooling_sequence, 1), CUTS(col_pooling_sequence, 2)),
    ROW("Fractional*Grad", IS_AT_LEAST(row_pooling_sequence, 0), IS_AT_LEAST(col_pooling_sequence, 0)),
    ROW("LRNGrad", HAS_RANK(output_image, 4)),

    ROW("LSTMBlockCell*|GRUBlockCell*", HAS_RANK(x, 2)),
    ROW("*LSTM*|GRUBlockCell*", HAS_RANK(cs_prev, 2), HAS_RANK(h_prev, 2), HAS_RANK(w, 2), HAS_RANK(b, 1),
        IS_PEEPHOLE(wci), IS_PEEPHOLE(wcf), IS_PEEPHOLE(wco)),
    ROW("BlockLSTM*", HAS_RANK(x, 3), IS_AT_LEAST(seq_len_max, 0),
        IS_BELOW(seq_len_max, PLUS(SIZE(x, 0), N(1)), "or at the steps of 'x'")),
    ROW("BlockLSTMGrad*", HAS_STATES(i), HAS_STATES(cs), HAS_STATES(f), HAS_STATES(o), HAS_STATES(ci),
        HAS_STATES(co), HAS_STATES(h), HAS_STATES(cs_grad), HAS_STATES(h_grad)),
    ROW("LSTMBlockCellGrad", HAS_RANK(i, 2), HAS_RANK(cs, 2), HAS_RANK(f, 2), HAS_RANK(o, 2), HAS_RANK(ci, 2),
        HAS_RANK(co, 2), HAS_RANK(cs_grad, 2), HAS_RANK(h_grad, 2),
        HAS_RANK(wci, 1), HAS_RANK(wcf, 1), HAS_RANK(wco, 1)),
    ROW("BlockLSTMGrad*", HAS_SHAPE_OF(h_prev, cs_prev), HAS_SIZE_OF(x, 1, cs_prev, 0)),
    ROW("CTCLoss", RULE(SHAPE(inputs), ORDERED(N(1), SIZE(inputs, 2)), "must have a class for the blank")),
    {0},
};
/* clang-format on */
