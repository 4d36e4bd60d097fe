#include "grad/cases.h"

extern const Case array_cases[];
extern const Case embedding_cases[];
extern const Case flow_cases[];
extern const Case math_cases[];
extern const Case matrix_cases[];
extern const Case network_cases[];

const Case *const case_tables[] = {
    array_cases, embedding_cases, flow_cases, math_cases, matrix_cases, network_cases, NULL,
};
