/* Ops that take sparse values. */
#include "cases.h"

/* clang-format off */
/* The last element of a 2 by 3 matrix, with a flaw in each of its three parts. */
#define INDICES "int64[1,2](1,2)|int64[1,2](1,3) "
#define SHAPE "int64(2,3)|int64(-2,3) "
#define SPARSE INDICES "float(1)|float(1,2) " SHAPE
#define OUTSIDE "indices[0, 1] is 3, and the size is 3"
#define NEGATIVE "the sparse value's shape has the negative size -2"
#define ERRORS OUTSIDE, "the values of a sparse value must have shape [1], not [2]", NEGATIVE

#define NOT_TRIPLES "serialized sparse values have shape [..., 3], not [2,2]"

const GuardCase sparse_cases[] = {
    {"AddSparseToTensorsMap", SPARSE, {ERRORS}},
    {"DeserializeManySparse", "string[2,3]|string[2,2] dtype=float", {NOT_TRIPLES}},
    {"DeserializeSparse", "string[2,3]|string[2,2] dtype=float", {NOT_TRIPLES}},
    {"SerializeSparse", SPARSE, {ERRORS}},
    {"SparseAdd", SPARSE SPARSE "float[]", {ERRORS, ERRORS}},
    {"SparseConcat",
     "int64[1,2](0,0)+int64[1,2](1,2)|int64[1,2](0,0)+int64[1,2](1,3) float(1)+float(2) "
     "int64(2,3)+int64(2,3)|int64(-2,3)+int64(2,3) concat_dim=0",
     {OUTSIDE, NEGATIVE}},
    {"SparseFillEmptyRows", SPARSE "float[]", {ERRORS}},
    {"SparseReduceMax", SPARSE "int32(1)", {ERRORS}},
    {"SparseReduceMaxSparse", SPARSE "int32(1)", {ERRORS}},
    {"SparseReduceSum", SPARSE "int32(1)", {ERRORS}},
    {"SparseReduceSumSparse", SPARSE "int32(1)", {ERRORS}},
    {"SparseReorder", SPARSE, {ERRORS}},
    {"SparseReshape", INDICES SHAPE "int64(3,2)", {OUTSIDE, NEGATIVE}},
    {"SparseSlice", SPARSE "int64(0,0) int64(1,1)", {ERRORS}},
    {"SparseSoftmax", SPARSE, {ERRORS}},
    {"SparseSparseMaximum", SPARSE SPARSE, {ERRORS, ERRORS}},
    {"SparseSparseMinimum", SPARSE SPARSE, {ERRORS, ERRORS}},
    {"SparseSplit", "0 " SPARSE "num_split=2", {ERRORS}},
    {"SparseTensorSliceDataset", SPARSE, {ERRORS}},
    {0},
};
/* clang-format on */
