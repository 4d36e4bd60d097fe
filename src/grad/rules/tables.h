/* The rules of the ordinary ops, a table for each family. */
#ifndef GRAD_RULES_TABLES_H
#define GRAD_RULES_TABLES_H

#include "grad/rule.h"

extern const RuleRow activation_rules[];
extern const RuleRow binary_rules[];
extern const RuleRow bincount_rules[];
extern const RuleRow cell_rules[];
extern const RuleRow composite_rules[];
extern const RuleRow compressed_rules[];
extern const RuleRow step_rules[];
extern const RuleRow constant_rules[];
extern const RuleRow convolution_rules[];
extern const RuleRow decomposition_rules[];
extern const RuleRow diagonal_rules[];
extern const RuleRow embedding_rules[];
extern const RuleRow fourier_rules[];
extern const RuleRow image_rules[];
extern const RuleRow indexing_rules[];
extern const RuleRow layout_rules[];
extern const RuleRow normalization_rules[];
extern const RuleRow pooling_rules[];
extern const RuleRow product_rules[];
extern const RuleRow quantization_rules[];
extern const RuleRow reduction_rules[];
extern const RuleRow sample_rules[];
extern const RuleRow segment_rules[];
extern const RuleRow solve_rules[];
extern const RuleRow sparse_rules[];
extern const RuleRow unary_rules[];

#endif
