/* Ops whose kernels or shape functions abort on a rank, a size, a window or a config. */
#include "cases.h"

/* clang-format off */
#define IMAGES "float[1,4,4,1]"
#define FILTER "float[1,1,1,1]"
#define WINDOW " strides=(1,1,1,1)|(1,0,1,1) padding='SAME'"
#define VOLUMES "float[1,4,4,4,1]"
#define FILTER_3D "float[1,1,1,1,1]"
#define WINDOW_3D " strides=(1,1,1,1,1)|(1,0,1,1,1) padding='SAME'"

#define NO_STRIDE "attr 'strides' holds 0, but the least is 1"
#define NOT_OF_RANK(input, rank) "input '" input "' has shape [4], but must have rank " #rank
#define NOT_SIZES(input, count) "input '" input "' has shape [3], but must hold " #count " sizes"

#define FILTER_GRADIENT IMAGES "|float[4] int32(1,1,1,1) " IMAGES "|float[4]" WINDOW
#define FILTER_GRADIENT_ERRORS(rank) \
  {NOT_OF_RANK("input", rank), NOT_OF_RANK("out_backprop", rank), NO_STRIDE}

#define TRANSPOSE "float[2,3] int32(1,0)|int32(-1,0)"
#define NEGATIVE_AXIS {"input 'perm' holds -1, but the least is 0"}
#define TOO_MANY_BATCH_DIMS(count) {"attr 'batch_dims' is " #count ", but must not pass the rank of 'indices'"}

#define SCATTER "int32[4,2,1] float[4,2]|float[4]"
#define FEW_UPDATES {"input 'updates' has shape [4], but must have an axis for each of 'indices'"}
#define NO_LENGTH {"input 'fft_length' holds 0, but the least is 1"}

/* A TPUEmbeddingConfiguration with one table and one feature. The flaw is a table_id of 1. */
#define TABLE "\x0a\x04\x10\x04\x18\x02"
#define CONFIG " config='" TABLE "\x52\x03\x1a\x01\x02'|'" TABLE "\x52\x05\x10\x01\x1a\x01\x02'"
#define NO_TABLE {"feature 0 has table_id 1, but there are 1 tables"}

const GuardCase operand_cases[] = {
    {"Conv2D", IMAGES "|float[4] " FILTER WINDOW " dilations=(1,1,1,1)|(1,1)",
     {NOT_OF_RANK("input", 4), NO_STRIDE, "attr 'dilations' has 2 items, but must have 4"}},
    {"Conv3D", VOLUMES "|float[4] " FILTER_3D WINDOW_3D, {NOT_OF_RANK("input", 5), NO_STRIDE}},
    {"DepthwiseConv2dNative", IMAGES "|float[4] " FILTER WINDOW,
     {NOT_OF_RANK("input", 4), NO_STRIDE}},
    {"Conv2DBackpropInput", "int32(4,4)|int32(4,4,1) " FILTER " " IMAGES WINDOW,
     {NOT_SIZES("input_sizes", 4), NO_STRIDE}},
    {"Conv3DBackpropInputV2", "int32(1,4,4,4,1)|int32(4,4,4) " FILTER_3D " " VOLUMES WINDOW_3D,
     {NOT_SIZES("input_sizes", 5), NO_STRIDE}},
    {"DepthwiseConv2dNativeBackpropInput",
     "int32(1,4,4,1)|int32(-1,4,4,1) " FILTER " " IMAGES WINDOW,
     {"input 'input_sizes' holds -1, but the least is 0", NO_STRIDE}},
    {"Conv2DBackpropFilter", FILTER_GRADIENT, FILTER_GRADIENT_ERRORS(4)},
    {"Conv3DBackpropFilterV2", VOLUMES "|float[4] int32(1,1,1,1,1) " VOLUMES "|float[4]" WINDOW_3D,
     FILTER_GRADIENT_ERRORS(5)},
    {"DepthwiseConv2dNativeBackpropFilter", FILTER_GRADIENT, FILTER_GRADIENT_ERRORS(4)},
    {"AvgPoolGrad",
     "int32(1,4,4,1)|int32(4,4,1) " IMAGES "|float[4] ksize=(1,2,2,1)|(1,-2,2,1)" WINDOW,
     {NOT_SIZES("orig_input_shape", 4), NOT_OF_RANK("grad", 4), "attr 'ksize' holds -2",
      NO_STRIDE}},
    {"AvgPool3DGrad",
     "int32(1,4,4,4,1)|int32(4,4,4) " VOLUMES "|float[4] ksize=(1,2,2,2,1)" WINDOW_3D,
     {NOT_SIZES("orig_input_shape", 5), NOT_OF_RANK("grad", 5), NO_STRIDE}},
    {"LRNGrad", IMAGES " " IMAGES " " IMAGES "|float[4]", {NOT_OF_RANK("output_image", 4)}},

    {"Transpose", TRANSPOSE, NEGATIVE_AXIS},
    {"ConjugateTranspose", TRANSPOSE, NEGATIVE_AXIS},
    {"SplitV", "float[4] int32(1,3)|int32[1,2](1,3) int32[](0) num_split=2",
     {"input 'size_splits' has shape [1,2], but must have rank 1"}},
    {"GatherV2", "float[2,3,4] int32[2,3] int32[](2) batch_dims=2|3", TOO_MANY_BATCH_DIMS(3)},
    {"ResourceGather", "resource[] int32[2,3] dtype=float batch_dims=1|-3",
     TOO_MANY_BATCH_DIMS(-3)},

    {"ScatterNd", SCATTER " int32(8)", FEW_UPDATES},
    {"TensorScatterUpdate", "float[8] " SCATTER, FEW_UPDATES},
    {"TensorScatterAdd", "float[8] " SCATTER, FEW_UPDATES},
    {"TensorScatterSub", "float[8] " SCATTER, FEW_UPDATES},
    {"TensorScatterMax", "float[8] " SCATTER, FEW_UPDATES},
    {"TensorScatterMin", "float[8] " SCATTER, FEW_UPDATES},

    {"RFFT", "float[4] int32(1)|int32(0)", NO_LENGTH},
    {"RFFT2D", "float[4,4] int32(4,4)|int32(4,0)", NO_LENGTH},
    {"RFFT3D", "float[4,4,4] int32(4,4,4)|int32(0,4,4)", NO_LENGTH},
    {"IRFFT", "complex64[3] int32(4)|int32(0)", NO_LENGTH},
    {"IRFFT2D", "complex64[4,3] int32(4,4)|int32(4,0)", NO_LENGTH},
    {"IRFFT3D", "complex64[4,4,3] int32(4,4,4)|int32(4,0,4)", NO_LENGTH},

    {"SparseTensorDenseMatMul", "int64[1,2] float[1] int64(2,3)|int64(2,3,1) float[3,4]",
     {NOT_SIZES("a_shape", 2)}},
    {"EncodePng", "uint8[1,1,3]|uint8[0,1,3]", {"input 'image' has shape [0,1,3], but an image with no pixels"}},
    {"ParseSingleSequenceExample",
     "string[] string[0] - - - 'key' - '' feature_list_dense_types={float} "
     "feature_list_dense_shapes={[]}|{[]+[]}",
     {"attr 'feature_list_dense_shapes' has 2 items, but must have as many as"}},

    {"RecvTPUEmbeddingActivations", "num_outputs=1" CONFIG, NO_TABLE},
    {"XlaRecvTPUEmbeddingActivations", "variant[] num_tables=1" CONFIG, NO_TABLE},
    {0},
};
/* clang-format on */
