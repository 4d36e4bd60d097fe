#include "grad/cases.h"

/* Python's rule gives zeros, and hands the gradient to its TPU estimator through a collection. */
const Case embedding_cases[] = {
    {"TPUEmbeddingActivations(x[1], x[2,3], table_id=0, lookup_id=0)", FLOAT_ONLY | NO_PYTHON},
    {NULL},
};
