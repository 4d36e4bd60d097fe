/* Finds the features that a model parses. JSON alone cannot tell whether 1 is an int64 or a float.
 */
#include <string.h>

#include "reader.h"

enum { MOST_GROUPS = 6, FIRST_KEY_INPUT = 2 };

/* An op that parses. Its features come in groups, each with an attr that lists their dtypes. Their
 * keys are in attrs too, or else in the same order in the inputs from FIRST_KEY_INPUT on. */
typedef struct Parser {
  const char *type;
  const char *dtypes[MOST_GROUPS];
  const char *keys[MOST_GROUPS];
} Parser;

static const Parser parsers[] = {
    {"ParseExample", {"sparse_types", "Tdense"}, {0}},
    {"ParseExampleV2", {"sparse_types", "Tdense", "ragged_value_types"}, {0}},
    {"ParseSingleExample", {"sparse_types", "Tdense"}, {"sparse_keys", "dense_keys"}},
    {"ParseSingleSequenceExample",
     {"context_sparse_types", "Tcontext_dense", "feature_list_sparse_types",
      "feature_list_dense_types"},
     {0}},
    {"ParseSequenceExample",
     {"context_sparse_types", "Tcontext_dense", "feature_list_sparse_types",
      "feature_list_dense_types"},
     {"context_sparse_keys", "context_dense_keys", "feature_list_sparse_keys",
      "feature_list_dense_keys"}},
    {"ParseSequenceExampleV2",
     {"context_sparse_types", "Tcontext_dense", "context_ragged_value_types",
      "feature_list_sparse_types", "feature_list_dense_types", "feature_list_ragged_value_types"},
     {0}},
};

static void note(json_t *found, TfoBytes key, TfoDType dtype) {
  const char *name = key.size ? key.data : "";
  json_t *known = json_object_getn(found, name, key.size);
  if (known && json_integer_value(known) != dtype) dtype = TFO_NO_DTYPE;
  json_object_setn_new(found, name, key.size, json_integer(dtype));
}

/* The dtype at a position in the groups, laid end to end; TFO_NO_DTYPE past the last. */
static TfoDType dtype_at(const TfoOp *op, const Parser *parser, size_t position) {
  for (int group = 0; group < MOST_GROUPS && parser->dtypes[group]; group++) {
    TfoDTypes dtypes = tfo_op_attr(op, parser->dtypes[group]).dtypes;
    if (position < dtypes.count) return dtypes.data[position];
    position -= dtypes.count;
  }
  return TFO_NO_DTYPE;
}

static void note_attrs(json_t *found, const TfoOp *op, const Parser *parser) {
  size_t position = 0;
  for (int group = 0; group < MOST_GROUPS && parser->keys[group]; group++) {
    TfoStrings keys = tfo_op_attr(op, parser->keys[group]).strings;
    for (size_t i = 0; i < keys.count; i++)
      note(found, (TfoBytes){keys.data[i], strlen(keys.data[i])}, dtype_at(op, parser, position++));
  }
}

/* Keys that are computed stay unknown. */
static void note_inputs(json_t *found, const TfoOp *op, const Parser *parser) {
  TfoOutputs inputs = tfo_op_inputs(op);
  size_t position = 0;
  for (size_t i = FIRST_KEY_INPUT; i < inputs.count && dtype_at(op, parser, position); i++) {
    TfoTensor *keys;
    tfo_error_free(tfo_output_value(inputs.data[i], &keys));
    if (!keys) return;
    for (size_t j = 0; j < tfo_tensor_count(keys); j++)
      note(found, tfo_tensor_string(keys, j), dtype_at(op, parser, position++));
    tfo_tensor_free(keys);
  }
}

static void note_ops(json_t *found, const TfoScope *scope) {
  for (const TfoOp *op = NULL; (op = tfo_scope_next_op(scope, op));)
    for (const Parser *parser = parsers; parser < parsers + COUNT_OF(parsers); parser++)
      if (strcmp(parser->type, tfo_op_type(op)) == 0)
        (parser->keys[0] ? note_attrs : note_inputs)(found, op, parser);
}

static void note_graph(json_t *found, TfoScope *scope) {
  note_ops(found, scope);
  TfoFunctions functions = tfo_graph_functions(scope);
  for (size_t i = 0; i < functions.count; i++) {
    note_ops(found, tfo_graph_function_body(scope, functions.data[i]).scope);
    tfo_error_free(
        tfo_scope_take_error(scope)); /* a body that cannot be read does not run either */
  }
}

/* The graph is read again, as a frozen model does not show its own. */
TfoError *find_feature_dtypes(const Invocation *invocation, json_t **dtypes) {
  *dtypes = json_object();
  if (!*dtypes) return cli_no_memory();
  TfoListing *listing;
  TRY(tfo_listing_read(invocation->operands.data[0], &listing));
  TfoScope *scope = tfo_scope_new();
  TfoError *error = listing_load_graph(listing, invocation->values[TAG], scope);
  if (!error) note_graph(*dtypes, scope);
  tfo_scope_free(scope);
  tfo_listing_free(listing);
  return error;
}
