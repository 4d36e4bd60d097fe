#include "grad/cases.h"

extern const Case flow_cases[];
extern const Case math_cases[];

const Case *const case_tables[] = {
    flow_cases,
    math_cases,
    NULL,
};
