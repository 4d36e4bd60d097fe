#include "model/objects/functions.h"

#include <string.h>
#include <tfops/model_functions.h>
#include <tfops/ops.h>

#include "graph/function.h"
#include "graph/op.h"
#include "model/objects/values.h"
#include "tensor/tensor.h"

BuiltTrace *built_trace_of(const TfoModel *model, const TfoSignature *signature) {
  BuiltTrace *built = model->traces;
  while (built && &built->signature != signature) built = built->next;
  return built;
}

static BuiltTrace *find_built(const TfoModel *model, const Trace *trace) {
  BuiltTrace *built = model->traces;
  while (built && built->trace != trace) built = built->next;
  return built;
}

/* `values` are in the order of `listed`, and the ports are in that of `sorted`. */
static TfoPorts make_ports(TfoScope *scope, TfoListedPorts listed, TfoListedPorts sorted,
                           const TfoOutput *values) {
  TfoPort *ports = scope_alloc(scope, sorted.count, sizeof *ports);
  for (size_t i = 0; ports && i < sorted.count; i++) {
    size_t at = 0;
    while (listed.data[at].key != sorted.data[i].key) at++;
    ports[i] = (TfoPort){sorted.data[i].key, values[at]};
  }
  return (TfoPorts){ports, sorted.count};
}

/* Checked first, since other threads' calls would see an error on the scope. */
static TfoError *check_function(const TfoFunction *function, const Trace *trace) {
  if (!function)
    return error_new(TFO_DATA_LOSS, MODEL_FILE " is damaged: it lacks %s", trace->function);
  TfoDTypes taken = function_parameter_dtypes(function);
  TfoDTypes made = tfo_function_result_dtypes(function);
  bool agrees = taken.count == trace->parameters.count + trace->binding->n_objects &&
                made.count == trace->results.count;
  for (size_t i = 0; agrees && i < trace->parameters.count; i++)
    agrees = taken.data[i] == trace->parameters.data[i].spec.dtype;
  for (size_t i = 0; agrees && i < made.count; i++)
    agrees = made.data[i] == trace->results.data[i].spec.dtype;
  return agrees ? NULL
                : error_new(TFO_UNIMPLEMENTED, "%s does not take and return what the model says",
                            trace->function);
}

static TfoError *adopt_variables(TfoModel *model, const Objects *objects, const Trace *trace,
                                 const TfoOutput *captured) {
  for (size_t i = 0; i < trace->binding->n_objects; i++) {
    const Pb__Object__Variable *variable =
        objects->graph->objects[trace->binding->objects[i]]->variable;
    if (variable)
      TRY(model_adopt_variable(model, captured[i].op, variable->name, variable->trainable));
  }
  return NULL;
}

static TfoError *build(TfoModel *model, const Objects *objects, BuiltTrace *built) {
  const Trace *trace = built->trace;
  TfoFunction *function = scope_find_function(model->scope, trace->function);
  TRY(check_function(function, trace));
  TfoScope *s = tfo_scope_sub(model->scope, "saved_function");
  size_t given = trace->parameters.count, count = given + trace->binding->n_objects;
  TfoOutput *args = scope_alloc(s, count, sizeof *args);
  if (!args) return scope_status(model->scope);
  for (size_t i = given; i < count; i++)
    TRY(object_value(model, objects, trace->binding->objects[i - given], &args[i]));
  for (size_t i = 0; i < given; i++) {
    TfoSpec spec = trace->parameters.data[i].spec;
    args[i] = tfo_placeholder(s, spec.dtype, .shape = spec.shape);
  }
  TfoOutputs results = tfo_function_call(s, function, (TfoOutputs){args, count});
  for (size_t i = 0; i < results.count; i++)
    output_refine_shape(s, results.data[i], trace->results.data[i].spec.shape);
  built->call = tfo_outputs_op(results);
  built->signature =
      (TfoSignature){trace->shown.key, make_ports(s, trace->parameters, trace->shown.inputs, args),
                     make_ports(s, trace->results, trace->shown.outputs, results.data)};
  TRY(scope_status(s));
  TRY(adopt_variables(model, objects, trace, args + given));
  if (model->frozen && !built->is_from_load) TRY(model_freeze_also(model, built->call));
  if (!results.count) model_note_effects(model, &built->signature, (TfoOps){&built->call, 1});
  return scope_status(s);
}

/* With the model's lock held. */
static TfoError *add_trace(TfoModel *model, const Objects *objects, const Trace *trace) {
  if (find_built(model, trace)) return NULL;
  TRY(scope_status(model->scope));
  BuiltTrace *built = scope_alloc(model->scope, 1, sizeof *built);
  if (!built) return tfo_scope_take_error(model->scope);
  built->trace = trace;
  built->is_from_load = !model->session;
  built->next = model->traces;
  TfoError *error = build(model, objects, built);
  tfo_error_free(tfo_scope_take_error(model->scope));
  if (!error) model->traces = built;
  return error_prefix(error, "%s", trace->shown.key);
}

static TfoError *grant(const TfoModel *shared, const Wish *wish, const TfoSignature **signature) {
  *signature = NULL;
  const Objects *objects;
  const Trace *trace;
  TRY(objects_of(shared->listing, shared->graph, &objects));
  TRY(trace_choose(objects, wish, &trace));
  if (!trace) return NULL;
  if (!find_built(shared, trace)) {
    TfoModel *model = (TfoModel *)shared;
    pthread_mutex_lock(&model->lock);
    TfoError *error = add_trace(model, objects, trace);
    pthread_mutex_unlock(&model->lock);
    if (error) return error;
  }
  *signature = &find_built(shared, trace)->signature;
  return NULL;
}

TfoError *function_signature(const TfoModel *model, const char *name,
                             const TfoSignature **signature) {
  return grant(model, &(Wish){.name = name}, signature);
}

static TfoError *signature_for(const TfoModel *model, const Wish *wish,
                               const TfoSignature **signature) {
  *signature = model ? model_find_signature(model, wish->name) : NULL;
  if (!*signature && model && wish->name) TRY(grant(model, wish, signature));
  return *signature ? NULL : tfo_model_signature(model, wish->name, signature);
}

static TfoListedPort argument_at(const void *inputs, size_t index) {
  const TfoArgument *argument = (const TfoArgument *)inputs + index;
  TfoSpec spec = argument->tensor ? tensor_spec(argument->tensor) : (TfoSpec){0};
  return (TfoListedPort){argument->key ? argument->key : "", NULL, spec};
}

TfoError *signature_for_call(const TfoModel *model, const char *key, TfoArguments inputs,
                             const TfoSignature **signature) {
  return signature_for(model, &(Wish){key, NULL, argument_at, inputs.data, inputs.count},
                       signature);
}

static TfoListedPort port_at(const void *inputs, size_t index) {
  const TfoPort *port = (const TfoPort *)inputs + index;
  TfoSpec spec = {tfo_output_dtype(port->output), tfo_output_shape(port->output)};
  return (TfoListedPort){port->key ? port->key : "", NULL, spec};
}

TfoError *signature_for_apply(const TfoModel *model, const char *key, TfoPorts inputs,
                              bool training, const TfoSignature **signature) {
  Wish wish = {key, training ? "True" : "False", port_at, inputs.data, inputs.count};
  return signature_for(model, &wish, signature);
}

TfoError *tfo_model_functions(const TfoModel *model, TfoListedSignatures *functions) {
  if (model)
    return tfo_listing_functions(model->listing, model->graph - model->listing->graphs, functions);
  if (functions) *functions = (TfoListedSignatures){0};
  return error_invalid("the model is NULL");
}

static bool captures_asset(const Objects *objects, const Trace *trace) {
  for (size_t i = 0; i < trace->binding->n_objects; i++) {
    size_t id = trace->binding->objects[i];
    if (id < objects->graph->n_objects && objects->graph->objects[id]->asset) return true;
  }
  return false;
}

TfoError *functions_use_assets(const TfoModel *model, bool *do_so) {
  *do_so = false;
  if (!model->asset_count) return NULL;
  const Objects *objects;
  TRY(objects_of(model->listing, model->graph, &objects));
  for (size_t id = 0; id < objects->graph->n_objects; id++)
    for (size_t i = 0; i < objects->traces[id].count; i++)
      *do_so |= captures_asset(objects, &objects->traces[id].data[i]);
  return NULL;
}

TfoError *error_with_functions(const TfoModel *model, TfoError *error) {
  TfoListedSignatures all;
  tfo_error_free(tfo_model_functions(model, &all));
  if (!all.count) return error;
  TfoError *longer =
      error_new(tfo_error_code(error), "%s; its saved functions are: %s", tfo_error_message(error),
                keys_text(all.data, all.count, sizeof *all.data).text);
  tfo_error_free(error);
  return longer;
}
