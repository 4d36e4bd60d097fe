/* Rules for ops on variables, arrays, lists, tables and other resources. */
#include "guard/rule.h"

/* clang-format off */
#define IS_SLOT(x) IS_DECLARED(x, dtype, T)
#define SHARES_BATCH(i) EITHER(ORDERED(VALUE(batch_dims), N(i)), EQUAL(SIZE(indices, i), SIZE(resource, i)))
#define IS_A_COUNT(x) EARLY_RULE(VALUE(x), ORDERED(VALUE(x), N(1 << 28)), "the most is 2^28")
#define BATCH_IS(i) EQUAL(VALUE(batch_dims), N(i))
#define ROWS_IN_BATCH CHOICE(BATCH_IS(1), SIZE(resource, 1), CHOICE(BATCH_IS(2), SIZE(resource, 2), SIZE(resource, 3)))
#define HAS_ROWS_OF(x, y) EQUAL(PRODUCT(FROM(SHAPE(x), 1)), PRODUCT(FROM(SHAPE(y), 1)))

const RuleRow state_rule_rows[] = {
    ROW("Resource?(Sparse)Apply*", IS_SLOT(var), IS_SLOT(accum), IS_SLOT(accum_update), IS_SLOT(m), IS_SLOT(v),
        IS_SLOT(vhat), IS_SLOT(ms), IS_SLOT(mg), IS_SLOT(mom), IS_SLOT(linear),
        IS_SLOT(gradient_accumulator), IS_SLOT(gradient_squared_accumulator)),
    ROW("?(Resource)?(Sparse)Apply*", HAS_SHAPE_OF(accum_update, var), HAS_SHAPE_OF(vhat, var), HAS_ONE_VALUE(sign_decay)),
    ROW("?(Resource)SparseApply*",
        RULE(SHAPE(grad), BOTH(ORDERED(RANK(var), RANK(grad)), HAS_ROWS_OF(grad, var)),
             "its rows must have the shape of those of 'var'")),
    ROW("ResourceScatter*|ResourceGather*", IS_DECLARED(resource, dtype, dtype), IS_DECLARED(ref, dtype, T)),
    ROW("ResourceGather",
        RULE(SHAPE(indices), BOTH(SHARES_BATCH(0), BOTH(SHARES_BATCH(1), SHARES_BATCH(2))),
             "its batch dimensions must be those of the variable"),
        RULE(VALUE(batch_dims), EITHER(BATCH_IS(0), BELOW(VALUE(batch_dims), RANK(resource))),
             "must stay below the rank of the variable"),
        /* The kernel would read the rows of another example. */
        RULE(VALUES(indices),
             EITHER(EITHER(BATCH_IS(0), BELOW(N(3), VALUE(batch_dims))),
                    BOTH(ORDERED(N(0), LEAST(VALUES(indices))), BELOW(MOST(VALUES(indices)), ROWS_IN_BATCH))),
             "must lie within the axis that follows the batch dimensions")),
    ROW("ResourceScatter!(Nd*)",
        RULE(SHAPE(updates),
             EITHER(EITHER(EQUAL(RANK(updates), N(0)), BOTH(EQUAL(RANK(indices), N(1)), HAS_ROWS_OF(updates, resource))),
                    EITHER(IS_EMPTY(indices),
                           EQUAL(COUNT(updates), TIMES(COUNT(indices), PRODUCT(FROM(SHAPE(resource), 1)))))),
             "must be a scalar, or have a row of the variable for each index")),
    ROW("ResourceStridedSliceAssign", IS_SLOT(ref)),
    ROW("StatefulRandomBinomial", RULE(VALUE(S), EQUAL(VALUE(S), N(TFO_INT32)), "must be int32")),
    ROW("RngReadAndSkip", RULE(SHAPE(resource), ORDERED(COUNT(resource), N(3)), "a generator has at most 3 values")),
    ROW("SdcaOptimizer*", HAS_RANK(sparse_indices, 1), HAS_SHAPE_OF(sparse_weights, sparse_indices)),

    /* The engine checks only the sum of the lengths, which may also wrap round. */
    ROW("TensorArraySplit*",
        RULE(VALUES(lengths), BOTH(ORDERED(N(0), LEAST(VALUES(lengths))), ORDERED(MOST(VALUES(lengths)), SIZE(value, 0))),
             "lengths must be from 0 to the number of rows")),
    ROW("TensorArray?(V[23])|TensorList@(Reserve|Resize|ScatterV2)", IS_A_COUNT(size), IS_A_COUNT(num_elements)),
    ROW("TensorList[GS]etItem", HAS_ONE_VALUE(index)),
    ROW("TensorListSetItem",
        RULE(VALUE(index), EITHER(NOT(IS_SET(resize_if_index_out_of_bounds)), ORDERED(N(0), VALUE(index))), "the least is 0")),
    ROW("TensorArrayGradWithShape", HAS_RANK(shape_to_prepend, 1)),
    ROW("TensorListScatterIntoExistingList", IS_AT_LEAST(indices, 0),
        RULE(SHAPE(tensor), ORDERED(COUNT(indices), SIZE(tensor, 0)), "must have a row for each index")),

    ROW("LookupTableExport*", IS_DECLARED(table_handle, key_dtype, Tkeys), IS_DECLARED(table_handle, value_dtype, Tvalues)),
    ROW("*Accumulator@(Apply|Take)Gradient", IS_DECLARED(handle, dtype, dtype)),
    ROW("*Accumulator*", HAS_ONE_VALUE(new_global_step), HAS_ONE_VALUE(local_step), HAS_ONE_VALUE(num_required)),
    ROW("QueueDequeue@(Many|UpTo)*|BarrierTakeMany", HAS_ONE_VALUE(n), HAS_ONE_VALUE(num_elements),
        IS_AT_LEAST(num_elements, 0)),
    ROW("ReaderReadUpToV2", HAS_ONE_VALUE(num_records), IS_AT_LEAST(num_records, 0)),
    ROW("Unbatch", HAS_RANK_FROM(batched_tensor, 1), HAS_RANK(batch_index, 2), HAS_ONE_VALUE(id)),
    ROW("StagePeek", HAS_ONE_VALUE(index)),
    ROW("?(Ordered)Map@(Peek|Unstage*)", HAS_ONE_VALUE(key), IS_AT_LEAST(indices, 0),
        IS_BELOW(indices, ITEMS(dtypes), "the number of dtypes")),
    ROW("BarrierInsertMany", IS_AT_LEAST(component_index, 0)),

    ROW("CreateSummaryDbWriter", HAS_ONE_VALUE(db_uri), HAS_ONE_VALUE(experiment_name), HAS_ONE_VALUE(run_name),
        HAS_ONE_VALUE(user_name)),
    ROW("LoadAndRemapMatrix", HAS_ONE_VALUE(old_tensor_name), HAS_RANK(col_remapping, 1)),
    ROW("ImportEvent", HAS_ONE_VALUE(event)),
    ROW("Write*Summary", HAS_ONE_VALUE(step), HAS_ONE_VALUE(tag), HAS_ONE_VALUE(summary_metadata),
        HAS_ONE_VALUE(sample_rate)),
    ROW("WriteAudioSummary", HAS_RANK_FROM(tensor, 2),
        RULE(SHAPE(tensor), ORDERED(RANK(tensor), N(3)), "must have rank 2 or 3")),
    ROW("WriteImageSummary", HAS_RANK(tensor, 4),
        RULE(SHAPE(tensor), EITHER(EQUAL(SIZE(tensor, 0), N(0)), NOT(IS_EMPTY(tensor))), "its images must have pixels")),
    ROW("WriteScalarSummary", HAS_ONE_VALUE(value)),
    ROW("WriteGraphSummary", HAS_ONE_VALUE(tensor)),
    {0},
};
/* clang-format on */
