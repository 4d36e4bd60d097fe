/* Variables, the ops that save them, and TensorArrays. */
#include "cases.h"

/* clang-format off */
#define HANDLE(input) "item 1 of input '" input "' is a handle; read the variable's value"
#define SAVED " float[]+float[2]|float[]+variable"

#define SPLIT " float[4,2] int64(4,0)|int64(5,-1) float[]"
#define TOO_LONG {"holds [5,-1], but lengths must be from 0 to the number of rows"}
#define FLOW " float[]|stale_flow dtype=float"
#define STALE {"input 'flow_in' is stale, so this could miss what TensorArrayWriteV3 writes"}

const GuardCase state_cases[] = {
    {"VarHandleOp", "after:unnamed_variable dtype=float shape=[2] shared_name='w'|''",
     {"this would be the same variable as an earlier VarHandleOp"}},
    {"AssignVariableOp", "variable float[2]|float[3]",
     {"variable 'v' is float[2], but input 'value' is float[3]"}},
    {"AssignVariableOp", "variable float[-1]|int32[2]",
     {"variable 'v' is float[2], but input 'value' is int32[2]"}},
    {"Save", "'file' string[2]" SAVED, {HANDLE("data")}},
    {"SaveSlices", "'file' string[2] string[2]" SAVED, {HANDLE("data")}},
    {"SaveV2", "'file' string[2]|'' string[2]" SAVED,
     {"input 'tensor_names' holds an empty name", HANDLE("tensors")}},

    /* This guard refuses nothing. rows_test.c shows what it does for an eager scope. */
    {"TensorArrayV3", "int32[] dtype=float"},
    {"TensorArraySplit", "string_reference" SPLIT, TOO_LONG, .removed = true},
    {"TensorArraySplitV2", "string[2]" SPLIT, TOO_LONG, .removed = true},
    {"TensorArraySplitV3", "resource[2]" SPLIT, TOO_LONG},
    {"TensorArrayRead", "string_reference int32[]" FLOW, STALE, .removed = true},
    {"TensorArrayReadV2", "string[2] int32[]" FLOW, STALE, .removed = true},
    {"TensorArrayReadV3", "resource[2] int32[]" FLOW, STALE},
    {"TensorArrayReadV3", "resource[2] int32[](1)|int32[](0) stale_flow dtype=float", STALE},
    {"TensorArrayGather", "string_reference int32[1]" FLOW, STALE, .removed = true},
    {"TensorArrayGatherV2", "string[2] int32[1]" FLOW, STALE, .removed = true},
    {"TensorArrayGatherV3", "resource[2] int32[1]" FLOW, STALE},
    {"TensorArrayConcat", "string_reference" FLOW, STALE, .removed = true},
    {"TensorArrayConcatV2", "string[2]" FLOW, STALE},
    {"TensorArrayConcatV3", "resource[2]" FLOW, STALE},
    {"CalibrationStatisticsSaver",
     "float[]+float[]+int64[2] ids={'a'} calibration_methods=(1) "
     "output_file_path='statistics'|'absent/statistics'",
     {"cannot write absent/statistics: No such file"}},
    {"CustomAggregator", "float[2] id='a' num_bins=4|-1", {"'num_bins' is negative"}},
    {"DumpTensor",
     "float[2] log_dir_path='new/folder'|'/dev/null/folder' file_name='dump'|'' enabled=true "
     "func_name='f' node_name='n'",
     {"Not a directory", "'file_name' is empty"}},
    {0},
};
/* clang-format on */
