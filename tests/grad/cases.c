#include "grad/cases.h"

extern const Case math_cases[];

const Case *const case_tables[] = {
    math_cases,
    NULL,
};
