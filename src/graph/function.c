/* Defining and calling functions. */
#include "graph/function.h"

#include <stdio.h>
#include <string.h>

#include "base/checksum.h"
#include "engine/extra_api.h"
#include "engine/status.h"
#include "graph/draft.h"
#include "graph/name.h"
#include "graph/op.h"
#include "graph/private.h"
#include "tensor/shape.h"

static void release_function(void *object) {
  TfoFunction *function = object;
  Root *root = function->root;
  if (root->context && function->engine)
    TFE_ContextRemoveFunction(root->context, function->name, status_clear());
  TF_DeleteFunction(function->engine);
  graph_free(&function->body);
  map_free(&function->partners);
}

static int depth_of(const Graph *graph) {
  int depth = 0;
  for (; graph->parent; graph = graph->parent) depth++;
  return depth;
}

TfoFunction *function_begin(TfoScope *scope, const char *name) {
  if (!scope_check(scope, error_prefix(name_check(name), "a function"))) return NULL;
  if (depth_of(scope->graph) >= TFO_MAX_FUNCTION_DEPTH)
    scope_invalid(scope, "function '%s' is nested past the limit of %d", name,
                  TFO_MAX_FUNCTION_DEPTH);
  Root *root = scope->root;
  TfoScope home = {.root = root, .region = function_region(scope), .prefix = ""};
  TfoFunction *function = scope_alloc(&home, 1, sizeof *function);
  TfoScope *body = scope_alloc(&home, 1, sizeof *body);
  const char *kept_name = scope_format(&home, "%s", name);
  home.path = scope->path ? scope_format(&home, "%s", scope->path) : NULL;
  if (!scope_ok(scope)) return NULL;
  *function = (TfoFunction){.root = root, .name = kept_name, .scope = body};
  function->body =
      (Graph){.root = root, .parent = scope->graph, .function = function, .engine = TF_NewGraph()};
  TF_SetRequireShapeInferenceFns(function->body.engine, false);
  *body = home;
  body->site = scope->site;
  body->model = scope->model;
  body->graph = &function->body;
  return scope_defer(body, release_function, function) ? function : NULL;
}

static TfoOutput placeholder(TfoFunction *function, const char *name, TfoSpec spec) {
  TfoScope named = *function->scope;
  named.op_name = name;
  TfoAttrs attrs = TFO_ATTRS({"dtype", TFO_ATTR_DTYPE, .dtype = spec.dtype},
                             {"shape", TFO_ATTR_SHAPE, .shape = spec.shape});
  return (TfoOutput){tfo_op_build(&named, "Placeholder", TFO_NO_OUTPUT_LISTS, .attrs = attrs), 0};
}

static TfoOutput placeholder_like(TfoFunction *function, const char *name, TfoOutput like) {
  TfoOutput made =
      placeholder(function, name, (TfoSpec){tfo_output_dtype(like), tfo_output_shape(like)});
  return output_copy_handle_data(function->scope, like, made) ? made : FAILED_OUTPUT;
}

static TfoOutput add_parameter(TfoFunction *function, TfoOutput made) {
  return output_vector_push(function->scope, &function->parameters, made) ? made : FAILED_OUTPUT;
}

TfoOutput function_parameter(TfoFunction *function, TfoSpec spec) {
  return function ? add_parameter(function, placeholder(function, "arg", spec)) : FAILED_OUTPUT;
}

TfoOutput function_parameter_like(TfoFunction *function, TfoOutput like) {
  if (!function) return FAILED_OUTPUT;
  return add_parameter(function, placeholder_like(function, "arg", like));
}

static void drop_capture(void *op) { eager_drop(op); }

TfoOutput function_capture(TfoFunction *function, TfoOutput outer) {
  if (!function || !scope_check_output(function->scope, outer, "a captured value"))
    return FAILED_OUTPUT;
  if (outer.op->graph == &function->body) return outer;
  TfoScope *scope = function->scope;
  if (outer.op->graph != function->body.parent)
    outer = function_capture(function->body.parent->function, outer);
  if (!outer.op) return FAILED_OUTPUT;
  TfoOutput known = output_map_get(&function->partners, outer);
  if (known.op) return known;
  if (!scope_check(scope, map_reserve(&function->partners, 2) ? NULL : error_no_memory()))
    return FAILED_OUTPUT;
  if (!outer.op->node) {
    eager_hold(outer.op);
    if (!scope_defer(scope, drop_capture, outer.op)) return FAILED_OUTPUT;
  }
  TfoOutput stand_in = placeholder_like(function, "capture", outer);
  if (!output_vector_push(scope, &function->stand_ins, stand_in)) return FAILED_OUTPUT;
  if (!output_vector_push(scope, &function->captures, outer)) {
    function->stand_ins.count--;
    return FAILED_OUTPUT;
  }
  output_map_put(scope, &function->partners, outer, stand_in);
  output_map_put(scope, &function->partners, stand_in, outer);
  return stand_in;
}

void function_set_results(TfoFunction *function, TfoOutputs results) {
  function->results = results;
}

void function_capture_results(TfoFunction *function) {
  if (!function) return;
  size_t count = function->results.count;
  TfoOutput *inner = scope_alloc(function->scope, count, sizeof(TfoOutput));
  if (!inner) return;
  for (size_t i = 0; i < count; i++)
    inner[i] = function_capture(function, function->results.data[i]);
  function->results = (TfoOutputs){inner, count};
}

bool function_order_captures(TfoFunction *function, TfoOutputs all) {
  TfoOutput *stand_ins = scope_alloc(function->scope, all.count, sizeof(TfoOutput));
  for (size_t i = 0; stand_ins && i < all.count; i++)
    stand_ins[i] = function_capture(function, all.data[i]);
  if (!scope_ok(function->scope) || !stand_ins) return false;
  for (size_t i = 0; i < all.count; i++) {
    function->captures.data[i] = all.data[i];
    function->stand_ins.data[i] = stand_ins[i];
  }
  return true;
}

void function_mark(TfoFunction *function, TfoStrings marks) { function->marks = marks; }

TfoOutput function_origin(TfoOutput output) {
  const TfoFunction *function =
      output.op && !output.op->input_count ? output.op->graph->function : NULL;
  TfoOutput outer = function ? output_map_get(&function->partners, output) : FAILED_OUTPUT;
  return outer.op ? function_origin(outer) : output;
}

void tfo_function_return(TfoScope *body, TfoOutputs results) {
  if (!scope_check_outputs(body, results, "tfo_function_return: results")) return;
  TfoFunction *function = body->graph->function;
  TfoOutputs *inline_results = function ? NULL : body->root->inline_results;
  if (inline_results && inline_results->data) {
    scope_fail(body, TFO_FAILED_PRECONDITION, "the callback has returned its results already");
  } else if (inline_results) {
    *inline_results = scope_join(body, results, TFO_NO_OUTPUTS);
  } else if (!function || function->engine) {
    scope_fail(body, TFO_FAILED_PRECONDITION,
               "tfo_function_return: the scope is not that of a body that is being built");
  } else if (function->returned) {
    scope_fail(body, TFO_FAILED_PRECONDITION, "function '%s' has returned its results already",
               function->name);
  } else {
    function->results = scope_join(body, results, TFO_NO_OUTPUTS);
    function->returned = true;
  }
}

bool function_run_body(TfoFunction *function, TfoBody build, void *user) {
  if (!function || !scope_ok(function->scope)) return false;
  if (!build)
    return scope_invalid(function->scope, "function '%s' has a NULL body", function->name);
  function->results = outputs_of((OutputVector){0});
  function->returned = false;
  build(function->scope, outputs_of(function->parameters), user);
  return scope_ok(function->scope);
}

TfoOutputs function_run_inline(TfoScope *scope, TfoBody build, TfoOutputs args, void *user) {
  if (!scope_ok(scope)) return failed_outputs();
  TfoOutputs results = {NULL, 0};
  TfoOutputs *outer = scope->root->inline_results;
  scope->root->inline_results = &results;
  build(scope, args, user);
  scope->root->inline_results = outer;
  return scope_join(scope, results, TFO_NO_OUTPUTS);
}

TfoOutputs function_run_within(TfoScope *body, TfoBody build, TfoOutputs args, void *user) {
  if (!scope_ok(body)) return failed_outputs();
  TfoFunction *function = body->graph->function;
  TfoOutputs none = function->results;
  build(body, args, user);
  TfoOutputs results = function->results;
  function->results = none;
  function->returned = false;
  return scope_ok(body) ? results : failed_outputs();
}

/* Results wait for the side effects, so that these have happened when a caller sees any result. */
static bool settle_results(TfoFunction *function, TfoOutputs results) {
  TfoScope *scope = function->scope;
  TfoOutput *inner = scope_alloc(scope, results.count, sizeof *inner);
  TfoDType *dtypes = scope_alloc(scope, results.count, sizeof *dtypes);
  TfoShape *shapes = scope_alloc(scope, results.count, sizeof *shapes);
  TfoOps after = {&function->last_write, function->last_write != NULL};
  for (size_t i = 0; i < results.count && scope_ok(scope); i++) {
    inner[i] = function_capture(function, results.data[i]);
    if (after.count || tfo_output_is_ref(inner[i]))
      inner[i] =
          (TfoOutput){tfo_op_build(scope, "Identity", TFO_OUTPUT_LISTS(TFO_OUTPUTS(inner[i])),
                                   .control_inputs = after),
                      0};
    dtypes[i] = tfo_output_dtype(inner[i]);
    shapes[i] = tfo_output_shape(inner[i]);
  }
  function->results = (TfoOutputs){inner, results.count};
  function->result_dtypes = (TfoDTypes){dtypes, results.count};
  function->result_shapes = (TfoShapes){shapes, results.count};
  return scope_ok(scope);
}

static bool settle_parameters(TfoFunction *function) {
  TfoScope *scope = function->scope;
  for (size_t i = 0; i < function->stand_ins.count; i++)
    output_vector_push(scope, &function->parameters, function->stand_ins.data[i]);
  size_t count = function->parameters.count, placeholders = 0;
  TfoDType *dtypes = scope_alloc(scope, count, sizeof *dtypes);
  if (!dtypes) return false;
  for (size_t i = 0; i < count; i++) dtypes[i] = tfo_output_dtype(function->parameters.data[i]);
  function->parameter_dtypes = (TfoDTypes){dtypes, count};
  for (const TfoOp *op = function->body.first; op; op = op->next)
    placeholders += strcmp(op->def->type, "Placeholder") == 0;
  return placeholders <= count ||
         scope_invalid(scope,
                       "function '%s' has a Placeholder in its body, which nothing can feed: make "
                       "it a parameter, or build it outside",
                       function->name);
}

static TF_Output *nodes_of(TfoScope *scope, TfoOutputs outputs) {
  TF_Output *nodes = scope_alloc(scope, outputs.count, sizeof *nodes);
  for (size_t i = 0; nodes && i < outputs.count; i++) nodes[i] = output_node(outputs.data[i]);
  return nodes;
}

static TfoError *set_marks(TF_Function *engine, TfoStrings marks) {
  Pb__AttrValue value = PB__ATTR_VALUE__INIT;
  value.has_b = value.b = true;
  uint8_t bytes[8];
  size_t size = pb__attr_value__pack(&value, bytes);
  for (size_t i = 0; i < marks.count; i++) {
    TF_Status *status = status_clear();
    TF_FunctionSetAttrValueProto(engine, marks.data[i], bytes, size, status);
    TRY(status_error(status));
  }
  return NULL;
}

static TfoError *enrol(TfoFunction *function, TF_Function *engine) {
  TRY(set_marks(engine, function->marks));
  Root *root = function->root;
  TF_Status *status = status_clear();
  if (root->context)
    TFE_ContextAddFunction(root->context, engine, status);
  else
    TF_GraphCopyFunction(root->graph.engine, engine, NULL, status);
  TRY(status_error(status));
  function->engine = engine;
  function->name = TF_FunctionName(engine);
  if (root->context) return NULL;
  pthread_mutex_lock(&root->lock);
  bool listed = map_get(&root->functions, function->name) ||
                map_put(&root->functions, function->name, function);
  pthread_mutex_unlock(&root->lock);
  return listed ? NULL : error_no_memory();
}

/* The engine's hash of a function leaves out the shapes of its parameters, and then takes two of
 * one name to be the same, and optimises both for the shapes of the first. It does cover the
 * description, so a hash of the shapes goes there, and of the marks, which are set later. */
static uint32_t hash_parameters(const TfoFunction *function) {
  uint32_t hash = 0;
  for (size_t i = 0; i < function->marks.count; i++) {
    const char *mark = function->marks.data[i];
    hash = checksum_extend(hash, mark, strlen(mark));
  }
  for (size_t i = 0; i < function->parameters.count; i++) {
    TfoOutput parameter = function->parameters.data[i];
    TfoShape shape = tfo_output_shape(parameter);
    hash = checksum_extend(hash, &shape.rank, sizeof shape.rank);
    if (shape.rank > 0) hash = checksum_extend(hash, shape.dims, shape.rank * sizeof *shape.dims);
    TF_Buffer *contents = TF_GetHandleShapeAndType(function->body.engine, output_node(parameter));
    if (contents && contents->length)
      hash = checksum_extend(hash, contents->data, contents->length);
    TF_DeleteBuffer(contents);
  }
  return hash;
}

bool function_finish(TfoFunction *function, TfoOutputs results) {
  if (!function || !scope_check_outputs(function->scope, results, "a function's results"))
    return false;
  TfoScope *scope = function->scope;
  if (!settle_results(function, results) || !settle_parameters(function)) return false;
  TF_Output *inputs = nodes_of(scope, outputs_of(function->parameters));
  TF_Output *outputs = nodes_of(scope, function->results);
  if (!inputs || !outputs) return false;
  /* The engine drops ops that feed no result unless they are listed; the last needs all others. */
  const TF_Operation *effect = function->last_write ? function->last_write->node : NULL;
  char description[32];
  snprintf(description, sizeof description, "parameter shapes %08x", hash_parameters(function));
  TF_Status *status = status_clear();
  TF_Function *engine = TF_GraphToFunctionWithControlOutputs(
      function->body.engine, function->name, true, -1, NULL, (int)function->parameters.count,
      inputs, (int)results.count, outputs, NULL, effect != NULL, &effect, NULL, NULL, description,
      status);
  TfoError *error = engine ? enrol(function, engine) : status_error(status);
  if (!function->engine) TF_DeleteFunction(engine);
  return scope_check(scope, error_prefix(error, "function '%s'", function->name));
}

TfoFunction *tfo_function(TfoScope *scope, const char *name, TfoSpecs parameters, TfoBody build,
                          void *user) {
  if (parameters.count > OP_MAX_PORTS || (parameters.count && !parameters.data))
    scope_invalid(scope, "tfo_function: the list of parameters is NULL or too long");
  TfoFunction *function = function_begin(scope, name);
  for (size_t i = 0; parameters.data && scope_ok(scope) && i < parameters.count; i++)
    function_parameter(function, parameters.data[i]);
  if (!function_run_body(function, build, user)) return NULL;
  return function_finish(function, function->results) ? function : NULL;
}

TfoOutputs tfo_function_call(TfoScope *scope, TfoFunction *function, TfoOutputs args) {
  if (!function) scope_invalid(scope, "tfo_function_call: the function is NULL");
  if (!function || !scope_check_outputs(scope, args, "tfo_function_call: args"))
    return failed_outputs();
  size_t declared = function->parameter_dtypes.count - function->captures.count;
  if (function->engine && args.count != declared)
    scope_invalid(scope, "function '%s' takes %zu arguments, but was given %zu", function->name,
                  declared, args.count);
  if (function->captures.count) args = scope_join(scope, args, outputs_of(function->captures));
  TfoOp *call =
      tfo_op_build(scope, function->effect ? "StatefulPartitionedCall" : "PartitionedCall",
                   TFO_OUTPUT_LISTS(args),
                   .attrs = TFO_ATTRS({"Tout", TFO_ATTR_DTYPES, .dtypes = function->result_dtypes},
                                      {"f", TFO_ATTR_FUNCTION, .function = function}));
  for (int i = 0; call && call->node && i < call->output_count; i++) {
    output_refine_shape(scope, call->outputs[i], function->result_shapes.data[i]);
    if (function->results.count)
      output_copy_handle_data(scope, function->results.data[i], call->outputs[i]);
  }
  return scope_ok(scope) ? tfo_op_outputs(call) : failed_outputs();
}
