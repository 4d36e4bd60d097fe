/* Rules for ops on sparse and ragged values. sparse.c checks that indices lie within their shapes.
 */
#include "guard/rule.h"

/* clang-format off */
const RuleRow sparse_rule_rows[] = {
    ROW("SparseTensorDenseMatMul", HOLDS_SIZES(a_shape, 2)),
    ROW("SparseCross*", RULE(VALUES(shapes), ORDERED(N(0), AT(VALUES(shapes), 0)), "must not have a negative batch size")),
    ROW("SparseCrossHashed", HAS_ONE_VALUE(num_buckets), HAS_ONE_VALUE(strong_hash),
        RULE(SHAPE(salt), ORDERED(N(2), COUNT(salt)), "must hold 2 values"),
        RULE(VALUES(strong_hash), EITHER(NOT(IS_SET(strong_hash)), ORDERED(MOST(VALUES(dense_types)), N(TFO_STRING))),
             "a strong hash takes only strings as dense inputs")),
    ROW("SparseMatrixSparseCholesky", IS_AT_LEAST(permutation, 0),
        IS_BELOW(permutation, SIZE(permutation, -1), "its length"),
        RULE(VALUES(permutation),
             EQUAL(TIMES(N(2), SUM(VALUES(permutation))), TIMES(COUNT(permutation), MINUS(SIZE(permutation, -1), N(1)))),
             "must hold each index once")),

    ROW("RaggedFillEmptyRows", IS_AT_LEAST(nrows, 0)),
    ROW("RaggedGather",
        RULE(VALUE(OUTPUT_RAGGED_RANK),
             EQUAL(PLUS(VALUE(OUTPUT_RAGGED_RANK), N(1)), PLUS(ITEMS(params_nested_splits), RANK(indices))),
             "must be the number of splits, plus the rank of 'indices', less 1")),
    ROW("RaggedTensorToVariantGradient", HAS_RANK(dense_values_shape, 1),
        IS_DECLARED(encoded_ragged_grad, Tvalues, Tvalues)),
    ROW("RaggedCross", HAS_SIZE_OF(sparse_indices, 0, sparse_values, 0),
        RULE(VALUE(out_row_splits_type),
             BOTH(ORDERED(MOST(VALUES(ragged_splits_types)), VALUE(out_row_splits_type)),
                  ORDERED(VALUE(out_row_splits_type), LEAST(VALUES(ragged_splits_types)))),
             "must be the dtype of 'ragged_row_splits'")),
    ROW("RaggedTensorToTensor", IS_AT_LEAST(row_partition_tensors, 0),
        RULE(MOST(VALUES(row_partition_tensors)),
             EITHER(BELOW(N(1), ITEMS(row_partition_tensors)), ORDERED(MOST(VALUES(row_partition_tensors)), SIZE(values, 0))),
             "must not pass the number of values")),
    {0},
};
/* clang-format on */
