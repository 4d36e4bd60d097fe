#include "grad/rules/tables.h"

const RuleRow *const rule_tables[] = {
    activation_rules,    binary_rules,        bincount_rules, composite_rules,
    cell_rules,          compressed_rules,    step_rules,     constant_rules,
    convolution_rules,   decomposition_rules, diagonal_rules, embedding_rules,
    fourier_rules,       image_rules,         indexing_rules, layout_rules,
    normalization_rules, pooling_rules,       product_rules,  quantization_rules,
    reduction_rules,     sample_rules,        segment_rules,  solve_rules,
    sparse_rules,        unary_rules,         NULL,
};
