#include "compile/ops/lower.h"

#include <tfops/tensor.h>

#include "compile/ops/op.h"
#include "compile/term/constant.h"
#include "tensor/shape.h"
#include "tensor/tensor.h"

typedef struct Reading {
  Terms *terms;
  Term **by_value; /* NULL for a constant that nothing has read yet */
} Reading;

static bool is_constant(const FlatValue *value) { return value->known && !value->follows_batch; }

static Term *missing(Terms *terms, const char *obstacle, int arg_count) {
  Term *term = term_new(terms, TERM_MISSING, ELEMENT_FLOAT, (Sizes){0}, arg_count);
  term->obstacle = obstacle;
  return term;
}

static Term *term_of(Reading *reading, const FlatValue *value) {
  Terms *terms = reading->terms;
  Term **term = &reading->by_value[value->id];
  if (*term) return *term;
  ElementType type;
  if (!element_type_of(value->dtype, &type)) terms_refuse(terms, "there is no step for its dtype");
  Sizes sizes = lowering_sizes(terms, value);
  if (value->known)
    return *term =
               term_constant(terms, type, sizes, tfo_tensor_data(value->known), value->is_lasting);
  *term = term_new(terms, sizes_count(sizes) ? TERM_INPUT : TERM_FILLED, type, sizes, 0);
  if (sizes_count(sizes)) (*term)->value = value->index;
  return *term;
}

/* A size that follows the batch needs no steps to compute it: it is a word of the step that reads
 * it. Nor does a tensor that has no elements. */
static Term *without_steps(Terms *terms, const FlatValue *value) {
  ElementType type;
  if (!element_type_of(value->dtype, &type)) return NULL;
  if (value->known && value->shape.rank == 0 && (type == ELEMENT_INT32 || type == ELEMENT_INT64))
    return term_integer(terms, type, tensor_int(value->known, 0));
  if (shape_count(value->shape) != 0) return NULL;
  return term_new(terms, TERM_FILLED, type, lowering_sizes(terms, value), 0);
}

/* Only these make something of an input with no elements. FusedBatchNorm's may be unused. */
static bool takes_empty_input(const char *type, int input) {
  if (strncmp(type, "FusedBatchNorm", strlen("FusedBatchNorm")) == 0) return input > 2;
  return strcmp(type, "ConcatV2") == 0 || strcmp(type, "Concat") == 0 || strcmp(type, "Pad") == 0;
}

/* What a sum or a product over no elements is; NULL for other nodes. */
static Term *over_nothing(Terms *terms, const FlatNode *node) {
  bool is_one = flat_is(node, "Prod") || flat_is(node, "All");
  if (!is_one && !flat_is(node, "Sum") && !flat_is(node, "Any") && !strstr(node->type, "MatMul"))
    return NULL;
  if (shape_count(node->inputs[0]->shape) != 0) return NULL;
  ElementType type;
  element_type_of(node->outputs->dtype, &type);
  return term_broadcast(terms, term_number(terms, type, is_one),
                        lowering_sizes(terms, node->outputs));
}

/* False if an input is missing. */
static bool read_inputs(Reading *reading, const OpRow *row, const Lowering *op) {
  for (int i = 0; i < op->node->input_count; i++) {
    const FlatValue *input = op->node->inputs[i];
    char letter = op_row_letter(row, op->node, i);
    if (letter == 'v' && !input->known)
      terms_refuse(op->terms, "a size or an axis depends on the inputs' values");
    if (letter != 'x') continue;
    const Term *known = reading->by_value[input->id];
    if (known && known->kind == TERM_MISSING) return false;
    op->x[i] = term_of(reading, input);
    if (term_count(op->x[i]) == 0 && !takes_empty_input(op->node->type, i))
      terms_refuse(op->terms, "an input has no elements");
  }
  return true;
}

/* Refuses, with no reason of its own, a node that reads a missing term. */
static void lower_node(Reading *reading, const FlatNode *node) {
  Terms *terms = reading->terms;
  bool needs_steps = node->output_count == 0;
  for (int i = 0; i < node->output_count; i++) {
    const FlatValue *output = &node->outputs[i];
    if (is_constant(output)) continue;
    reading->by_value[output->id] = without_steps(terms, output);
    needs_steps |= !reading->by_value[output->id];
  }
  if (!needs_steps) return;
  if (plan_obstacle(node)) terms_refuse(terms, plan_obstacle(node));
  Term *neutral = over_nothing(terms, node);
  if (neutral) {
    reading->by_value[node->outputs->id] = neutral;
    return;
  }

  const OpRow *row = op_row_find(node->type);
  Lowering op = {terms, node, row->variant, terms_alloc(terms, node->input_count, sizeof(Term *)),
                 terms_alloc(terms, node->output_count + 1, sizeof(Term *))};
  if (!read_inputs(reading, row, &op)) terms_refuse(terms, NULL);
  op.y[0] = row->lower(&op);
  for (int i = 0; i < node->output_count; i++) {
    const FlatValue *output = &node->outputs[i];
    if (is_constant(output) || reading->by_value[output->id]) continue;
    if (op.y[i] && (!sizes_equal(op.y[i]->sizes, op_output_sizes(&op, i)) ||
                    op.y[i]->type != op_output_type(&op, i)))
      terms_refuse(terms, "its sizes or dtypes do not agree");
    reading->by_value[output->id] =
        op.y[i] ? op.y[i] : missing(terms, "only its first output has a step", 0);
  }
}

/* The term keeps the node's inputs, so that every op without a step is found. */
static void mark_missing(Reading *reading, const FlatNode *node) {
  Terms *terms = reading->terms;
  Term *term = missing(terms, terms->refusal, node->input_count);
  for (int i = 0; i < node->input_count; i++)
    term->args[i] = reading->by_value[node->inputs[i]->id];
  for (int i = 0; i < node->output_count; i++)
    if (!is_constant(&node->outputs[i])) reading->by_value[node->outputs[i].id] = term;
  if (node->output_count == 0) terms->roots[terms->root_count++] = term;
}

static void lower_or_mark(Reading *reading, const FlatNode *node) {
  Terms *terms = reading->terms;
  jmp_buf *outer = terms->escape, escape;
  const size_t root_count = terms->root_count;
  terms->node = node;
  terms->escape = &escape;
  if (setjmp(escape) == 0) {
    lower_node(reading, node);
    terms->escape = outer;
    return;
  }
  terms->escape = outer;
  terms->root_count = root_count;
  terms_check(terms, terms->error);
  mark_missing(reading, node);
}

void terms_from_graph(Terms *terms, const FlatGraph *graph) {
  Reading reading = {terms, terms_alloc(terms, graph->value_count, sizeof(Term *))};
  /* A node adds at most one check. */
  terms->roots = terms_alloc(terms, graph->output_count + graph->node_count, sizeof(Term *));
  terms->root_count = terms->output_count = graph->output_count;
  for (size_t i = 0; i < graph->node_count; i++) lower_or_mark(&reading, graph->nodes[i]);
  terms->node = NULL;
  for (size_t i = 0; i < graph->output_count; i++)
    terms->roots[i] = term_of(&reading, graph->outputs[i]);
  terms_prune(terms);
}

static bool is_like(const Term *term, const Term *other) {
  return term->obstacle == other->obstacle && strcmp(term->node->type, other->node->type) == 0;
}

/* A line for each type of op and reason, with the name of the first such op. */
TfoError *terms_obstacles(const Terms *terms) {
  enum { MOST_LINES = 64 };
  const Term *firsts[MOST_LINES];
  size_t counts[MOST_LINES] = {0}, lines = 0;
  for (const Term *term = terms->first; term; term = term->next) {
    if (!term->obstacle) continue;
    size_t line = 0;
    while (line < lines && !is_like(term, firsts[line])) line++;
    if (line == MOST_LINES) continue;
    if (line == lines) firsts[lines++] = term;
    counts[line]++;
  }
  TfoError *error = NULL;
  for (size_t line = 0; line < lines; line++) {
    const FlatNode *node = firsts[line]->node;
    char others[48] = "";
    if (counts[line] > 1) snprintf(others, sizeof others, " and %zu more", counts[line] - 1);
    TfoError *longer =
        error_new(TFO_UNIMPLEMENTED, "%s%s%s (%s%s): %s", error ? tfo_error_message(error) : "",
                  error ? "\n" : "", node->type, node->name, others, firsts[line]->obstacle);
    tfo_error_free(error);
    error = longer;
    if (tfo_error_code(error) != TFO_UNIMPLEMENTED) break;
  }
  return error;
}
