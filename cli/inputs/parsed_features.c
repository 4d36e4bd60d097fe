/* Finds the features that a model parses, since JSON does not tell an int64 from a float. */
#include <stdlib.h>
#include <string.h>

#include "reader.h"

enum { MOST_GROUPS = 6, FIRST_KEY_INPUT = 2 };

/* The attrs that describe the features of one kind. Only dense ones have shapes. */
typedef struct Group {
  const char *dtypes;
  const char *keys;
  const char *shapes;
  bool is_list; /* of a SequenceExample's steps */
} Group;

#define SPARSE \
  { "sparse_types", "sparse_keys", NULL, false }
#define DENSE \
  { "Tdense", "dense_keys", "dense_shapes", false }
#define RAGGED \
  { "ragged_value_types", NULL, NULL, false }
#define CONTEXT_SPARSE \
  { "context_sparse_types", "context_sparse_keys", NULL, false }
#define CONTEXT_DENSE \
  { "Tcontext_dense", "context_dense_keys", "context_dense_shapes", false }
#define CONTEXT_RAGGED \
  { "context_ragged_value_types", NULL, NULL, false }
#define LIST_SPARSE \
  { "feature_list_sparse_types", "feature_list_sparse_keys", NULL, true }
#define LIST_DENSE \
  { "feature_list_dense_types", "feature_list_dense_keys", "feature_list_dense_shapes", true }
#define LIST_RAGGED \
  { "feature_list_ragged_value_types", NULL, NULL, true }

/* An op that parses. Its keys are in attrs, or else in the order of the groups in the inputs from
 * FIRST_KEY_INPUT on. */
typedef struct Parser {
  const char *type;
  bool has_key_attrs;
  Group groups[MOST_GROUPS];
} Parser;

static const Parser parsers[] = {
    {"ParseExample", false, {SPARSE, DENSE}},
    {"ParseExampleV2", false, {SPARSE, DENSE, RAGGED}},
    {"ParseSingleExample", true, {SPARSE, DENSE}},
    {"ParseSingleSequenceExample", false, {CONTEXT_SPARSE, CONTEXT_DENSE, LIST_SPARSE, LIST_DENSE}},
    {"ParseSequenceExample", true, {CONTEXT_SPARSE, CONTEXT_DENSE, LIST_SPARSE, LIST_DENSE}},
    {"ParseSequenceExampleV2",
     false,
     {CONTEXT_SPARSE, CONTEXT_DENSE, CONTEXT_RAGGED, LIST_SPARSE, LIST_DENSE, LIST_RAGGED}},
};

static int64_t count_values(const TfoOp *op, const Group *group, size_t index) {
  TfoShapes shapes = group->shapes ? tfo_op_attr(op, group->shapes).shapes : (TfoShapes){0};
  int64_t count = 1;
  for (int i = 0; index < shapes.count && i < shapes.data[index].rank; i++)
    if (__builtin_mul_overflow(count, llabs(shapes.data[index].dims[i]), &count)) return INT64_MAX;
  return count;
}

/* Notes the feature at a position in the groups, laid end to end. False past the last. */
static bool note(json_t *found, const TfoOp *op, const Parser *parser, size_t position,
                 TfoBytes key) {
  for (const Group *group = parser->groups; group < parser->groups + MOST_GROUPS && group->dtypes;
       group++) {
    TfoDTypes dtypes = tfo_op_attr(op, group->dtypes).dtypes;
    if (position >= dtypes.count) {
      position -= dtypes.count;
      continue;
    }
    const char *name = key.size ? key.data : "";
    json_t *known = json_object_getn(found, name, key.size);
    TfoDType dtype = dtypes.data[position];
    if (known && parsed_feature(known).dtype != dtype) dtype = TFO_NO_DTYPE;
    json_int_t count = count_values(op, group, position);
    json_object_setn_new(found, name, key.size, json_pack("[i,I,b]", dtype, count, group->is_list));
    return true;
  }
  return false;
}

ParsedFeature parsed_feature(const json_t *member) {
  return (ParsedFeature){(TfoDType)json_integer_value(json_array_get(member, 0)),
                         json_integer_value(json_array_get(member, 1)),
                         json_is_true(json_array_get(member, 2))};
}

static void note_attrs(json_t *found, const TfoOp *op, const Parser *parser) {
  size_t position = 0;
  for (int group = 0; group < MOST_GROUPS && parser->groups[group].keys; group++) {
    TfoStrings keys = tfo_op_attr(op, parser->groups[group].keys).strings;
    for (size_t i = 0; i < keys.count; i++)
      note(found, op, parser, position++, (TfoBytes){keys.data[i], strlen(keys.data[i])});
  }
}

/* Keys that are computed stay unknown. */
static void note_inputs(json_t *found, const TfoOp *op, const Parser *parser) {
  TfoOutputs inputs = tfo_op_inputs(op);
  size_t position = 0;
  bool goes_on = true;
  for (size_t i = FIRST_KEY_INPUT; goes_on && i < inputs.count; i++) {
    TfoTensor *keys;
    tfo_error_free(tfo_output_value(inputs.data[i], &keys));
    goes_on = keys;
    for (size_t j = 0; goes_on && j < tfo_tensor_count(keys); j++)
      goes_on = note(found, op, parser, position++, tfo_tensor_string(keys, j));
    tfo_tensor_free(keys);
  }
}

static void note_ops(json_t *found, const TfoScope *scope) {
  for (const TfoOp *op = NULL; (op = tfo_scope_next_op(scope, op));)
    for (const Parser *parser = parsers; parser < parsers + COUNT_OF(parsers); parser++)
      if (strcmp(parser->type, tfo_op_type(op)) == 0)
        (parser->has_key_attrs ? note_attrs : note_inputs)(found, op, parser);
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
TfoError *find_parsed_features(const Invocation *invocation, json_t **features) {
  *features = json_object();
  if (!*features) return cli_no_memory();
  TfoListing *listing;
  TRY(tfo_listing_read(invocation->operands.data[0], &listing));
  TfoScope *scope = tfo_scope_new();
  TfoError *error = listing_load_graph(listing, invocation->values[TAG], scope);
  if (!error) note_graph(*features, scope);
  tfo_scope_free(scope);
  tfo_listing_free(listing);
  return error;
}
