/* Rules for ops on plain tensors. */
#include "guard/rule.h"

/* clang-format off */
#define HAS_ONE_LIMIT(x) \
  RULE(SHAPE(x), EITHER(EITHER(NOT(IS_SET(range_given)), ORDERED(N(0), VALUE(axis))), EQUAL(COUNT(x), N(1))), \
       "must hold one value")

const RuleRow array_rule_rows[] = {
    ROW("?(Conjugate)Transpose", IS_AT_LEAST(perm, 0)),
    ROW("BroadcastTo", EARLY_RULE(VALUES(shape), BELOW(PRODUCT(VALUES(shape)), N(0x1p40)), "must not make too many elements")),
    ROW("SplitV", HAS_RANK(size_splits, 1),
        RULE(VALUE(Tlen), NOT(BOTH(EQUAL(VALUE(Tlen), N(TFO_INT8)), IS_CONSTANT(size_splits))),
             "a graph's constant sizes must be int32 or int64")),
    ROW("GatherV2|ResourceGather",
        RULE(VALUE(batch_dims),
             BOTH(ORDERED(VALUE(batch_dims), RANK(indices)),
                  ORDERED(N(0), PLUS(VALUE(batch_dims), RANK(indices)))),
             "must not pass the rank of 'indices'")),
    ROW("ScatterNd|TensorScatter*",
        RULE(SHAPE(updates), EITHER(ORDERED(RANK(indices), PLUS(RANK(updates), N(1))), IS_EMPTY(indices)),
             "must have an axis for each of 'indices' but the last")),
    ROW("?(I)RFFT?(2D|3D)",
        RULE(LEAST(VALUES(fft_length)), EITHER(ORDERED(N(1), LEAST(VALUES(fft_length))), IS_EMPTY(input)),
             "the least is 1")),
    ROW("NearestNeighbors", IS_AT_LEAST(k, 0)),

    /* Random numbers. The shuffle takes its rounds in pairs. */
    ROW("RandomIndexShuffle", IS_AT_LEAST(rounds, 2),
        RULE(VALUE(rounds), EQUAL(TIMES(OVER(VALUE(rounds), N(2)), N(2)), VALUE(rounds)), "must be even")),

    /* Images, sound and text. */
    ROW("EncodePng", RULE(SHAPE(image), NOT(IS_EMPTY(image)), "an image with no pixels has no PNG")),
    ROW("CombinedNonMaxSuppression", HAS_RANK(scores, 3)),
    ROW("AudioSpectrogram", IS_AT_LEAST(window_size, 0)),
    ROW("DecodeWav", IS_AT_LEAST(desired_channels, -1), IS_AT_LEAST(desired_samples, -1)),
    ROW("UnicodeDecodeWithOffsets",
        RULE(VALUE(Tsplits), EQUAL(VALUE(Tsplits), N(TFO_INT64)), "must be int64")),
    ROW("ParseSingleSequenceExample", HAS_ITEMS_OF(feature_list_dense_shapes, feature_list_dense_keys),
        HAS_ONE_VALUE(debug_name)),
    ROW("ParseExample", HAS_ONE_VALUE(sparse_keys), HAS_ONE_VALUE(dense_keys)),

    /* Quantized values. */
    ROW("FakeQuantWithMinMaxVarsPerChannel*", HAS_RANK_FROM(inputs, 1)),
    ROW("QuantizedInstanceNorm", HAS_RANK(x, 4), RULE(SHAPE(x), ORDERED(N(1), SIZE(x, 3)), "must have channels")),
    ROW("RequantizePerChannel", IS_NOT_EMPTY(input), HAS_ONE_VALUE(requested_output_min),
        HAS_ONE_VALUE(requested_output_max)),
    ROW("QuantizeAndDequantizeV3", IS_AT_LEAST(axis, -1), HAS_ONE_LIMIT(input_min), HAS_ONE_LIMIT(input_max)),

    ROW("?(Ref)Enter", IS_AT_LEAST(parallel_iterations, 1)),
    ROW("BatchFunction", IS_AT_LEAST(max_batch_size, 1)),
    /* The kernel gives zeros. Python never hands it integers. */
    ROW("Round", RULE(SHAPE(x), NOT(EITHER(EQUAL(VALUE(T), N(TFO_INT32)), EQUAL(VALUE(T), N(TFO_INT64)))),
                      "must be floating, since integers need no rounding")),
    ROW("RemoteCall", HAS_ONE_VALUE(target)),
    {0},
};
/* clang-format on */
