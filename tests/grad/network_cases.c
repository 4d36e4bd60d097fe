/* The layers and losses of neural networks, images, quantisation and random samples. */
#include "grad/cases.h"

const Case network_cases[] = {
    {"Relu(x[2,3])", SECOND},
    {"Elu(x[2,3])", SECOND},
    {"Selu(x[2,3])", SECOND},
    {"Softplus(x[2,3])", SECOND},
    {"Softsign(x[2,3])", SECOND | NO_PYTHON_SECOND},
    {"Relu6(w[8])", SECOND},
    {"LeakyRelu(x[2,3], alpha=0.3)", SECOND},
    {"LeakyRelu(x[2,3], alpha=-2)"},
    {"Relu(v[0])", PYTHON_ONLY},
    {"ReluGrad(x[4], x[4])"},
    {"Relu6Grad(x[8], w[8])"},
    {"LeakyReluGrad(x[4], x[4], alpha=0.3)"},
    {"EluGrad(x[4], x[4])"},
    {"SeluGrad(x[4], x[4])"},
    {"SoftplusGrad(x[4], x[4])"},
    {"SoftsignGrad(x[4], x[4])", NO_PYTHON},
    {"Softmax(x[2,2,3])", SECOND},
    {"LogSoftmax(x[2,2,3])", SECOND},
    {"LogSoftmax(x[3])"},
    {"SoftmaxCrossEntropyWithLogits(x[2,3], Softmax(x[2,3])).0"},
    {"SoftmaxCrossEntropyWithLogits(x[2,2], [[0.25,0.75],[1,0]]).0", SECOND},
    {"SoftmaxCrossEntropyWithLogits(x[2,3], Softmax(x[2,3]))", SECOND | NO_PYTHON},
    {"SoftmaxCrossEntropyWithLogits(x[2,3], Softmax(x[1,3])).0", NO_PYTHON},
    {"SoftmaxCrossEntropyWithLogits(x[1,3], Softmax(x[2,3])).0", NO_PYTHON},
    {"SparseSoftmaxCrossEntropyWithLogits(x[2,3], [2,0]).0", SECOND},
    {"SparseSoftmaxCrossEntropyWithLogits(x[2,3], [2,0])", NO_PYTHON},
    {"CTCLoss(x[4,2,3], [[0,0],[0,1],[1,0]], [0,1,1], [4,3]).0", FLOAT_ONLY},
    {"BlockLSTM(3, x[3,2,2], x[2,2], x[2,2], x[4,8], x[2], x[2], x[2], x[8], use_peephole=1).1.6",
     FLOAT_ONLY},
    {"BlockLSTMV2(2, x[2,2,1], x[2,2], x[2,2], x[3,8], x[2], x[2], x[2], x[8]).1.6",
     FLOAT_ONLY | NO_PYTHON},
    {"BlockLSTM(3, x[3,2,1], v[[9,0.5],[-0.25,-9]], x[2,2], x[3,8], x[2], x[2], x[2], x[8], "
     "cell_clip=1.5, use_peephole=1).1.6",
     FLOAT_ONLY | NO_PYTHON},
    {"GRUBlockCell(x[2,1], x[2,2], x[3,4], x[3,2], x[4], x[2])", FLOAT_ONLY | NO_PYTHON | SECOND},
    {"LSTMBlockCell(x[2,1], x[2,2], x[2,2], x[3,8], x[2], x[2], x[2], x[8], use_peephole=1)",
     FLOAT_ONLY | NO_PYTHON | SECOND},
    {"LSTMBlockCell(x[2,1], v[[9,0.5],[-0.25,-9]], x[2,2], x[3,8], x[2], x[2], x[2], x[8], "
     "cell_clip=1.5).1.6",
     FLOAT_ONLY | NO_PYTHON},

    {"BiasAdd(x[2,2,3], x[3])", COMPLEX | SECOND},
    {"BiasAdd(x[2,3,2,2], x[3], data_format=NCHW)", SECOND},
    {"BiasAddV1(x[2,3], x[3])"},
    {"BiasAddGrad(x[2,2,3])"},
    {"BiasAddGrad(x[2,3,2,2], data_format=NCHW)"},
    {"BatchNormWithGlobalNormalization(x[1,2,2,2], x[2], g[2], x[2], x[2], variance_epsilon=0.1, "
     "scale_after_normalization=1)",
     OLD_GRAPH},
    {"BatchNormWithGlobalNormalization(x[1,2,2,2], x[2], g[2], x[2], x[2], variance_epsilon=0.1, "
     "scale_after_normalization=0)",
     OLD_GRAPH},
    {"LRN(x[1,2,2,4])", FLOAT_ONLY},
    {"LRN(x[1,2,1,5], depth_radius=1, bias=2, alpha=0.7, beta=0.8)", FLOAT_ONLY},
    {"LRNGrad(x[1,2,1,4], x[1,2,1,4], x[1,2,1,4], depth_radius=1, bias=2, alpha=0.7, beta=0.8)",
     FLOAT_ONLY | NO_PYTHON},
    {"FusedBatchNorm(x[2,2,2,3], x[3], x[3], [0.0,0,0], [1.0,1,1], epsilon=0.01).0",
     FLOAT_ONLY | SECOND},
    {"FusedBatchNormV2(x[2,2,2,3], x[3], x[3], [0.0,0,0], [1.0,1,1], epsilon=0.01).0",
     FLOAT_ONLY | SECOND},
    {"FusedBatchNormV3(x[2,2,2,3], x[3], x[3], [0.0,0,0], [1.0,1,1], epsilon=0.01).0",
     FLOAT_ONLY | SECOND},
    {"FusedBatchNormV3(x[2,2,2,3], x[3], x[3], x[3], g[3], is_training=0).0",
     FLOAT_ONLY | SECOND | NO_PYTHON_SECOND},
    {"FusedBatchNormV3(x[2,3,2,2], x[3], x[3], x[3], g[3], data_format=NCHW).0",
     FLOAT_ONLY | SECOND},
    {"FusedBatchNormV3(x[2,3,1,2], x[3], x[3], x[3], g[3], data_format=NCHW, is_training=0).0",
     FLOAT_ONLY | SECOND | NO_PYTHON_SECOND},
    {"FusedBatchNormV3(x[2,1,2,2,3], x[3], x[3], x[3], g[3], data_format=NDHWC).0", FLOAT_ONLY},
    {"FusedBatchNormV3(x[2,3,1,2,2], x[3], x[3], x[3], g[3], data_format=NCDHW, is_training=0).0",
     FLOAT_ONLY},
    /* Python drops the gradient of the statistics. */
    {"FusedBatchNormV3(x[2,2,1,3], x[3], x[3], x[3], g[3], exponential_avg_factor=0.25).0.1.2",
     FLOAT_ONLY | NO_PYTHON},
    {"FusedBatchNormV3(x[2,2,1,3], x[3], x[3], x[3], g[3], is_training=0).0.1.2",
     FLOAT_ONLY | NO_PYTHON},
    {"FusedBatchNormGrad(x[2,2,1,3], x[2,2,1,3], x[3], x[3], g[3], is_training=0).0.1.2",
     FLOAT_ONLY},
    {"FusedBatchNormGradV2(x[2,2,1,3], x[2,2,1,3], x[3], x[3], g[3], is_training=0).0.1.2",
     FLOAT_ONLY},
    {"FusedBatchNormGradV3(x[2,2,1,3], x[2,2,1,3], x[3], x[3], g[3], 0.0, is_training=0).0.1.2",
     FLOAT_ONLY},

    {"Conv2D(x[2,4,3,2], x[3,2,2,2], strides=[1,2,1,1], padding=SAME)", SECOND},
    {"Conv2D(x[1,4,4,1], x[2,3,1,2], strides=[1,1,2,1], padding=VALID)"},
    {"Conv2D(x[2,3,2,1], x[2,2,1,2], strides=[1,2,2,1], padding=VALID)"},
    {"Conv2D(x[1,3,3,2], x[2,2,2,1], strides=[1,2,1,1], padding=EXPLICIT, "
     "explicit_paddings=[0,0,1,0,0,2,0,0])",
     SECOND},
    /* Python has gradients for dilations and groups only with oneDNN, in float. */
    {"Conv2D(x[2,5,4,1], x[2,2,1,2], strides=[1,2,1,1], padding=SAME, dilations=[1,3,2,1])",
     NO_PYTHON | SECOND},
    {"Conv2D(x[1,5,4,2], x[2,2,2,1], strides=[1,1,1,1], padding=VALID, dilations=[1,2,1,1])",
     NO_PYTHON},
    {"Conv2D(x[1,3,4,2], x[2,2,2,1], strides=[1,1,2,1], padding=EXPLICIT, "
     "explicit_paddings=[0,0,1,2,0,1,0,0], dilations=[1,2,2,1])",
     NO_PYTHON},
    {"Conv2D(x[1,3,3,4], x[2,2,2,6], strides=[1,2,1,1], padding=SAME)", NO_PYTHON | STATIC_ONLY},
    {"Conv2D(x[2,5,4,1], x[2,2,1,2], strides=[1,2,1,1], padding=SAME, dilations=[1,3,2,1])",
     FLOAT_ONLY | ONEDNN},
    {"Conv2D(x[1,3,3,4], x[2,2,2,6], strides=[1,2,1,1], padding=SAME)", FLOAT_ONLY | ONEDNN},
    {"Conv2D(x[1,2,4,3], x[3,2,2,2], strides=[1,1,2,1], padding=SAME, data_format=NCHW)",
     FLOAT_ONLY | ONEDNN},
    {"Conv2D(x[1,2,4,3], x[2,2,2,2], strides=[1,1,1,1], padding=SAME, data_format=NCHW, "
     "dilations=[1,1,2,1])",
     FLOAT_ONLY | ONEDNN},
    {"Conv(x[2,4,3,2], x[3,2,2,2], strides=[1,2,1,1], padding=SAME)", NO_PYTHON | SECOND},
    {"Conv(x[2,1,3,3,1], x[2,2,1,2], strides=[1,1,1,1], padding=EXPLICIT, "
     "explicit_paddings=[0,0,1,0,0,2,0,0], batch_dims=2)",
     NO_PYTHON},
    {"Conv(x[1,2,4,2,2], x[2,2,1,2,2], strides=[1,1,2,1,1], padding=VALID)", NO_PYTHON},
    {"FusedPadConv2D(x[1,3,3,2], [[0,0],[1,0],[1,2],[0,0]], x[2,2,2,1], mode=REFLECT, "
     "strides=[1,1,2,1], padding=VALID)",
     NO_PYTHON | RANKED_ONLY},
    {"FusedResizeAndPadConv2D(x[1,2,3,1], [3,4], [[0,0],[1,0],[0,1],[0,0]], x[2,2,1,2], "
     "mode=SYMMETRIC, strides=[1,1,1,1], padding=VALID)",
     FLOAT_ONLY | NO_PYTHON | RANKED_ONLY},
    {"Conv2DBackpropInput([4,3], x[3,2,2,2], x[1,2,3,2], strides=[1,2,1,1], padding=SAME)"},
    {"Conv2DBackpropInput([1,4,3,2], x[3,2,2,2], x[1,2,3,2], strides=[1,2,1,1], padding=SAME)"},
    {"Conv2DBackpropFilter(x[1,4,3,2], [3,2,2,2], x[1,2,3,2], strides=[1,2,1,1], padding=SAME)"},
    {"Conv3D(x[1,2,4,2,2], x[2,2,1,2,2], strides=[1,1,2,1,1], padding=SAME)", SECOND},
    {"Conv3D(x[1,3,3,2,1], x[2,2,1,1,2], strides=[1,1,1,1,1], padding=SAME, "
     "dilations=[1,2,2,1,1])",
     FLOAT_ONLY | ONEDNN},
    {"Conv3DBackpropInputV2([1,2,4,2,2], x[2,2,1,2,2], x[1,2,2,2,2], strides=[1,1,2,1,1], "
     "padding=SAME)"},
    {"Conv3DBackpropInput(x[1,2,4,2,2], x[2,2,1,2,2], x[1,2,2,2,2], strides=[1,1,2,1,1], "
     "padding=SAME)",
     OLD_GRAPH | NO_PYTHON},
    {"Conv3DBackpropFilter(x[1,2,4,2,2], x[2,2,1,2,2], x[1,2,2,2,2], strides=[1,1,2,1,1], "
     "padding=SAME)",
     OLD_GRAPH | NO_PYTHON},
    {"Conv3DBackpropFilterV2(x[1,2,4,2,2], [2,2,1,2,2], x[1,2,2,2,2], strides=[1,1,2,1,1], "
     "padding=SAME)"},
    {"DepthwiseConv2dNative(x[1,4,3,2], x[2,2,2,2], strides=[1,2,2,1], padding=SAME)", SECOND},
    {"DepthwiseConv2dNative(x[1,3,3,2], x[2,2,2,1], strides=[1,1,1,1], padding=EXPLICIT, "
     "explicit_paddings=[0,0,1,0,0,1,0,0])"},
    {"DepthwiseConv2dNative(x[1,4,3,2], x[2,2,2,2], strides=[1,1,1,1], padding=VALID, "
     "dilations=[1,2,2,1])",
     FLOAT_ONLY | ONEDNN | NO_PYTHON},
    {"DepthwiseConv2dNativeBackpropInput([1,3,3,2], x[2,2,2,2], x[1,2,2,4], strides=[1,1,1,1], "
     "padding=VALID)"},
    {"DepthwiseConv2dNativeBackpropFilter(x[1,3,3,2], [2,2,2,2], x[1,2,2,4], strides=[1,1,1,1], "
     "padding=VALID)"},
    {"Dilation2D(x[1,4,4,2], x[2,2,2], strides=[1,2,1,1], padding=SAME, rates=[1,1,2,1])",
     SECOND | NO_PYTHON_SECOND},
    {"Dilation2DBackpropInput([[[[0.5],[0.1],[0.9]],[[0.2],[0.7],[-0.4]]]], "
     "[[[0.05],[0.0]],[[-0.1],[0.3]]], x[1,2,3,1], strides=[1,1,1,1], padding=SAME, "
     "rates=[1,1,2,1])",
     NO_PYTHON},
    {"Dilation2DBackpropFilter([[[[0.5],[0.1],[0.9]],[[0.2],[0.7],[-0.4]]]], "
     "[[[0.05],[0.0]],[[-0.1],[0.3]]], x[1,2,2,1], strides=[1,1,2,1], padding=SAME, "
     "rates=[1,1,1,1])",
     NO_PYTHON},
    {"ExtractImagePatches(x[2,4,4,2], ksizes=[1,3,2,1], strides=[1,2,1,1], padding=SAME, "
     "rates=[1,1,2,1])",
     SECOND},
    {"ExtractImagePatches(x[1,5,3,1], ksizes=[1,2,2,1], strides=[1,2,1,1], padding=VALID, "
     "rates=[1,1,1,1])"},
    {"ExtractVolumePatches(x[1,2,3,3,2], ksizes=[1,2,2,3,1], strides=[1,1,2,1,1], padding=SAME)"},

    {"AvgPool(x[1,4,4,2], ksize=[1,2,3,1], strides=[1,2,1,1], padding=SAME)", SECOND},
    {"AvgPool(x[1,2,4,4], ksize=[1,1,2,2], strides=[1,1,2,1], padding=VALID, data_format=NCHW)",
     FLOAT_ONLY | ONEDNN},
    {"AvgPoolGrad([1,4,4,2], x[1,2,4,2], ksize=[1,2,3,1], strides=[1,2,1,1], padding=SAME)"},
    {"AvgPool3D(x[1,3,4,2,1], ksize=[1,2,2,1,1], strides=[1,1,2,1,1], padding=SAME)",
     FLOAT_ONLY | SECOND},
    {"AvgPool3DGrad([1,3,4,2,1], x[1,3,2,2,1], ksize=[1,2,2,1,1], strides=[1,1,2,1,1], "
     "padding=SAME)",
     FLOAT_ONLY},
    {"MaxPool(x[1,4,4,2], ksize=[1,2,3,1], strides=[1,2,1,1], padding=SAME)", SECOND},
    {"MaxPool(x[1,3,3,2], ksize=[1,2,2,1], strides=[1,1,2,1], padding=EXPLICIT, "
     "explicit_paddings=[0,0,1,0,0,1,0,0])",
     SECOND | NO_PYTHON_SECOND},
    {"MaxPool(x[1,2,2,4], ksize=[1,1,1,2], strides=[1,1,1,2], padding=VALID)", NO_PYTHON},
    {"MaxPool(x[2,3,2,1], ksize=[1,2,2,1], strides=[1,1,1,1], padding=VALID)"},
    {"AvgPool(x[2,3,2,1], ksize=[1,2,2,1], strides=[1,1,1,1], padding=VALID)"},
    {"MaxPool3D(x[1,3,2,2,1], ksize=[1,2,2,2,1], strides=[1,1,1,1,1], padding=VALID)", FLOAT_ONLY},
    {"AvgPool3D(x[1,3,2,2,1], ksize=[1,2,2,2,1], strides=[1,1,1,1,1], padding=VALID)", FLOAT_ONLY},
    {"MaxPoolGradGradV2([[[[0.5],[0.1]],[[0.2],[0.7]]]], [[[[0.5],[0.7]]]], x[1,2,2,1], [1,2,1,1], "
     "[1,1,1,1], padding=VALID)",
     NO_PYTHON},
    {"MaxPoolWithArgmax(x[2,3,2,2], ksize=[1,2,2,1], strides=[1,1,1,1], padding=VALID)",
     SECOND | NO_PYTHON},
    {"MaxPoolGradWithArgmax([[[[0.5],[0.1]]],[[[0.2],[0.7]]]], x[2,1,1,1], Cast([[[[0]]],[[[3]]]], "
     "DstT=int64), ksize=[1,1,2,1], strides=[1,1,1,1], padding=VALID, include_batch_in_index=1)",
     NO_PYTHON},
    {"MaxPool(x[1,2,4,4], ksize=[1,1,2,2], strides=[1,1,2,1], padding=VALID, data_format=NCHW)",
     FLOAT_ONLY | ONEDNN | GRAPH_ONLY},
    {"MaxPoolV2(x[1,4,4,2], [1,2,3,1], [1,2,1,1], padding=SAME)", SECOND},
    {"MaxPool3D(x[1,3,4,2,1], ksize=[1,2,2,1,1], strides=[1,1,2,1,1], padding=SAME)",
     FLOAT_ONLY | SECOND},
    {"MaxPoolV2(x[1,2,2,4], [1,1,1,2], [1,1,1,2], padding=VALID)", NO_PYTHON | RANKED_ONLY},
    {"MaxPoolWithArgmax(x[2,4,3,1], ksize=[1,2,3,1], strides=[1,2,1,1], padding=SAME)"},
    {"MaxPoolWithArgmax(x[2,4,3,1], ksize=[1,2,3,1], strides=[1,2,1,1], padding=SAME, "
     "include_batch_in_index=1)"},
    {"MaxPoolGrad([[[[0.5],[0.1]],[[0.2],[0.7]]]], [[[[0.5],[0.7]]]], x[1,1,2,1], "
     "ksize=[1,2,1,1], strides=[1,1,1,1], padding=VALID)"},
    {"MaxPoolGradV2([[[[0.5],[0.1]],[[0.2],[0.7]]]], [[[[0.5],[0.7]]]], x[1,1,2,1], [1,2,1,1], "
     "[1,1,1,1], padding=VALID)"},
    {"MaxPoolGradGrad([[[[0.5],[0.1]],[[0.2],[0.7]]]], [[[[0.5],[0.7]]]], x[1,2,2,1], "
     "ksize=[1,2,1,1], strides=[1,1,1,1], padding=VALID)"},
    {"MaxPool3DGrad([[[[[0.5]],[[0.1]]],[[[0.2]],[[0.7]]]]], [[[[[0.5]],[[0.7]]]]], "
     "x[1,1,2,1,1], ksize=[1,2,1,1,1], strides=[1,1,1,1,1], padding=VALID)",
     FLOAT_ONLY},
    {"MaxPool3DGradGrad([[[[[0.5]],[[0.1]]],[[[0.2]],[[0.7]]]]], [[[[[0.5]],[[0.7]]]]], "
     "x[1,2,2,1,1], ksize=[1,2,1,1,1], strides=[1,1,1,1,1], padding=VALID)",
     FLOAT_ONLY},
    {"FractionalAvgPool(x[1,4,6,1], pooling_ratio=[1,2,3,1], overlapping=1, deterministic=1, "
     "seed=1)",
     SECOND | NO_PYTHON_SECOND},
    {"FractionalMaxPool(x[1,4,6,1], pooling_ratio=[1,2,3,1], overlapping=1, deterministic=1, "
     "seed=1)",
     SECOND | NO_PYTHON_SECOND},
    {"FractionalAvgPoolGrad([2,5,3,2], x[2,2,2,2], [0,3,5], [0,1,3])", NO_PYTHON},
    {"FractionalMaxPoolGrad([[[[0.5],[0.7],[0.7]],[[0.7],[0.1],[0.2]]]], [[[[0.7],[0.7]]]], "
     "x[1,1,2,1], [0,2], [0,2,3])",
     NO_PYTHON},

    {"ResizeArea(x[2,4,3,2], [3,5])", FLOAT_ONLY | NO_PYTHON},
    {"ResizeArea(x[1,5,3,1], [3,1], align_corners=1)", FLOAT_ONLY | NO_PYTHON},
    {"ResizeBilinear(x[1,3,4,2], [5,3])", FLOAT_ONLY},
    {"ResizeBilinear(x[1,3,4,1], [5,3], align_corners=1)", FLOAT_ONLY},
    {"ResizeBilinear(x[1,3,4,1], [5,3], half_pixel_centers=1)", FLOAT_ONLY},
    {"ResizeBicubic(x[1,3,4,2], [5,3])", FLOAT_ONLY},
    {"ResizeBicubic(x[1,3,4,1], [5,3], align_corners=1)", FLOAT_ONLY},
    {"ResizeBicubic(x[1,3,4,1], [5,3], half_pixel_centers=1)", FLOAT_ONLY},
    {"ResizeNearestNeighbor(x[1,3,4,2], [5,3])"},
    {"ResizeNearestNeighbor(x[1,3,4,1], [5,3], align_corners=1)"},
    {"ResizeNearestNeighbor(x[1,3,4,1], [5,3], half_pixel_centers=1)"},
    {"ScaleAndTranslate(x[1,3,4,1], [4,3], [1.5,0.75], [0.25,-0.5])", FLOAT_ONLY},
    {"ScaleAndTranslate(x[1,3,4,1], [4,3], [1.5,0.5], [0.25,0], kernel_type=triangle, "
     "antialias=0)",
     FLOAT_ONLY},
    {"CropAndResize(x[2,3,4,1], v[[0.1,0.2,0.7,0.9],[0.8,0.1,0.3,1.3]], [1,0], [2,3])", FLOAT_ONLY},
    {"CropAndResize(x[2,3,4,1], [[0.1,0.2,0.7,0.9]], [1], [2,3], method=nearest)", FLOAT_ONLY},
    {"ImageProjectiveTransformV2(x[2,3,4,2], [[1,0,1,0,1,-1,0,0]], [3,4], interpolation=NEAREST)",
     FLOAT_ONLY},
    {"ImageProjectiveTransformV3(x[1,3,4,1], [[1,0,0.25,0,1,-0.5,0,0]], [3,4], 0.0, "
     "interpolation=BILINEAR)",
     FLOAT_ONLY},
    /* Python warps back by the inverse transform, which is the adjoint only for a shift. */
    {"ImageProjectiveTransformV3(x[2,3,4,2], "
     "[[0.8,0.3,-0.5,-0.2,1.1,0.4,0.05,0],[2,0,0,0,1,0,0,0]], [4,3], x[], "
     "interpolation=BILINEAR)",
     FLOAT_ONLY | NO_PYTHON},
    {"ImageProjectiveTransformV3(x[1,3,3,1], [[1.7,0.3,-2.5,-0.2,1.4,0.4,0,0]], [4,4], 0.0, "
     "interpolation=BILINEAR, fill_mode=REFLECT)",
     FLOAT_ONLY | NO_PYTHON},
    {"ImageProjectiveTransformV3(x[1,3,3,1], [[1.7,0.3,-2.5,-0.2,1.4,0.4,0,0]], [4,4], 0.0, "
     "interpolation=BILINEAR, fill_mode=WRAP)",
     FLOAT_ONLY | NO_PYTHON},
    {"ImageProjectiveTransformV3(x[1,3,3,1], [[1.7,0.3,-2.5,-0.2,1.4,0.4,0,0]], [4,4], 0.0, "
     "interpolation=BILINEAR, fill_mode=NEAREST)",
     FLOAT_ONLY | NO_PYTHON},
    {"RGBToHSV(p[2,4,3])"},
    {"HSVToRGB(p[8,3])", NO_PYTHON},
    {"AdjustHue(x[1,2,2,3], v0.3)", FLOAT_ONLY | NO_PYTHON},
    {"AdjustSaturation(v[[[0.5,0.7,0.6],[0.9,0.1,0.4]]], v1.4)", FLOAT_ONLY | NO_PYTHON},
    {"AudioSpectrogram(x[8,2], window_size=3, stride=2, magnitude_squared=1)",
     FLOAT_ONLY | NO_PYTHON},
    {"AudioSpectrogram(p[6,1], window_size=4, stride=2)", FLOAT_ONLY | NO_PYTHON},
    {"AdjustContrastv2(x[2,2,3,2], x[])", FLOAT_ONLY | NO_PYTHON},
    {"ResizeBilinearGrad(x[1,5,3,1], x[1,3,4,1], half_pixel_centers=1)", FLOAT_ONLY | NO_PYTHON},
    {"ResizeBicubicGrad(x[1,5,3,1], x[1,3,4,1])", FLOAT_ONLY | NO_PYTHON},
    {"ResizeNearestNeighborGrad(x[1,5,3,1], [3,4], align_corners=1)", NO_PYTHON},
    {"ScaleAndTranslateGrad(x[1,4,3,1], x[1,3,4,1], [1.5,0.75], [0.25,-0.5])",
     FLOAT_ONLY | NO_PYTHON},
    {"CropAndResizeGradImage(x[1,2,3,1], [[0.1,0.2,0.7,0.9]], [1], [2,3,4,1], T=float)",
     FLOAT_ONLY | NO_PYTHON},

    {"FakeQuantWithMinMaxArgs(w[8], min=-3, max=5, num_bits=4, narrow_range=1)",
     FLOAT_ONLY | PYTHON_ONLY},
    {"FakeQuantWithMinMaxVars(w[8], v-3, v5, num_bits=4)", FLOAT_ONLY | PYTHON_ONLY},
    {"FakeQuantWithMinMaxVarsPerChannel(w[4,2], v[-3,-2], v[5,1])", FLOAT_ONLY | PYTHON_ONLY},
    {"QuantizeAndDequantize(x[4])", PYTHON_ONLY | OLD_GRAPH},
    {"QuantizeAndDequantizeV2(w[8], -3.0, 5.0, range_given=1)", PYTHON_ONLY},
    {"QuantizeAndDequantizeV3(w[8], -3.0, 5.0, 4)", PYTHON_ONLY},
    {"QuantizeAndDequantizeV4(w[8], v-3, v5, range_given=1)", PYTHON_ONLY},

    {"QuantizeAndDequantizeV4Grad(x[8], w[8], -3.0, 5.0).0", NO_PYTHON},
    {"FakeQuantWithMinMaxArgsGradient(x[3], [-4.0,1,6], min=-3, max=5)", FLOAT_ONLY | NO_PYTHON},
    {"FakeQuantWithMinMaxVarsGradient(x[3], [-4.0,1,6], -3.0, 5.0)", FLOAT_ONLY | NO_PYTHON},
    {"FakeQuantWithMinMaxVarsPerChannelGradient(x[2,2], [[-4.0,0],[6,2]], [-3.0,-2], [5.0,1])",
     FLOAT_ONLY | NO_PYTHON},

    {"RandomGamma([3], g[2], seed=1, seed2=2)", FLOAT_ONLY | PYTHON_ONLY},
    {"StatelessRandomGammaV2([3,2], [1,2], g[2])", FLOAT_ONLY | PYTHON_ONLY},
    {"StatelessRandomGammaV3([3,2], [1], [2,3], 1, g[2])", FLOAT_ONLY | PYTHON_ONLY},
    /* Python moves a sample with the mean as if there were no bounds; rules_test checks that part.
     */
    {"StatelessParameterizedTruncatedNormal([3,2], [1,2], x[2], g[], -50.0, 50.0)",
     FLOAT_ONLY | PYTHON_ONLY},
    {"StatelessParameterizedTruncatedNormal([3,2], [1,2], 0.0, 1.0, v[-1,0.5], v[2])",
     FLOAT_ONLY | PYTHON_ONLY},
    {NULL},
};
