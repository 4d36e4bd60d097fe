#include "grad/tables.h"

const RuleRow *const rule_tables[] = {
    activation_rules, binary_rules,    step_rules,    constant_rules,      convolution_rules,
    embedding_rules,  indexing_rules,  layout_rules,  normalization_rules, pooling_rules,
    product_rules,    reduction_rules, segment_rules, unary_rules,         NULL,
};
