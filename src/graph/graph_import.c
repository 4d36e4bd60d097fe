/* Loading a GraphDef onto values that exist. The engine reports a mapping that names nothing only
 * once it has added the ops, and never compares shapes, so the graph is first loaded apart. */
#include <stdlib.h>
#include <tfops/graph.h>

#include "graph/graph_def.h"
#include "graph/private.h"
#include "tensor/shape.h"

typedef struct Import {
  TfoScope *scope;
  TfoScope *apart; /* holds the graph alone */
  TF_ImportGraphDefOptions *options;
  Map mapped; /* from its values to the scope's; an op is its output -1 */
} Import;

static TfoError *find(const Import *import, const char *name, TfoOutput *value) {
  *value = tfo_scope_find(import->apart, name);
  return tfo_scope_take_error(import->apart);
}

static TfoError *note(Import *import, TfoOutput own, TfoOutput given) {
  if (map_get_at(&import->mapped, own.op, own.index).pointer)
    return error_invalid("it is mapped twice");
  return map_put_at(&import->mapped, own.op, own.index, (MapValue){given.op, given.index})
             ? NULL
             : error_no_memory();
}

static TfoError *map_control(Import *import, const char *name, TfoOp *given) {
  TfoOutput own;
  TRY(find(import, name, &own));
  TRY(control_inputs_check(import->scope, TFO_OPS(given)));
  TF_ImportGraphDefOptionsRemapControlDependency(import->options, own.op->name, given->node);
  return note(import, (TfoOutput){own.op, -1}, (TfoOutput){given, 0});
}

static TfoError *map_value(Import *import, const char *name, TfoOutput given) {
  TfoOutput own;
  TRY(find(import, name, &own));
  if (!output_is_valid(own)) return error_invalid("the op has no outputs; map '^%s'", name);
  const char *fault = output_fault(import->scope, given);
  if (fault) return error_invalid("the value %s", fault);
  TfoSpec wanted = {tfo_output_dtype(own), tfo_output_shape(own)};
  TfoSpec spec = {tfo_output_dtype(given), tfo_output_shape(given)};
  if (spec.dtype != wanted.dtype || !shape_is_compatible(spec.shape, wanted.shape))
    return error_invalid("it is %s, but is mapped to %s", spec_text(wanted).text,
                         spec_text(spec).text);
  TF_ImportGraphDefOptionsAddInputMapping(import->options, own.op->name, own.index,
                                          output_node(given));
  /* Nothing could run that waited for a placeholder which is never fed. */
  if (op_has_trait(own.op, TRAIT_PLACEHOLDER) && !map_get_at(&import->mapped, own.op, -1).pointer)
    TF_ImportGraphDefOptionsRemapControlDependency(import->options, own.op->name, given.op->node);
  return note(import, own, given);
}

static TfoError *map_inputs(Import *import, TfoMappings inputs) {
  for (size_t i = 0; i < inputs.count; i++) {
    const char *name = inputs.data[i].name;
    TfoOutput given = inputs.data[i].output;
    if (!name) return error_invalid("the name of input %zu is NULL", i);
    TRY(error_prefix(
        *name == '^' ? map_control(import, name + 1, given.op) : map_value(import, name, given),
        "input '%s'", name));
  }
  return NULL;
}

static TfoError *find_result(const Import *import, TfoOutput own, TfoOutput *result) {
  MapValue given = map_get_at(&import->mapped, own.op, own.index);
  *result = (TfoOutput){given.pointer, given.index};
  if (result->op) return NULL;
  const char *name = scope_format(import->apart, "%s%s", import->scope->prefix, own.op->name);
  if (name) *result = (TfoOutput){scope_find_op(import->scope, name), own.index};
  return scope_status(import->apart);
}

static TfoError *import_into(Import *import, TfoBytes graph_def, TfoMappings inputs,
                             TfoStrings outputs, TfoOutput *results) {
  if (inputs.count > OP_MAX_PORTS || (inputs.count && !inputs.data))
    return error_invalid("the list of inputs is NULL or too long");
  TRY(tfo_graph_load_bytes(import->apart, graph_def));
  TRY(map_inputs(import, inputs));
  for (size_t i = 0; i < outputs.count; i++)
    TRY(error_prefix(find(import, outputs.data[i], &results[i]), "output %zu", i));
  TRY(graph_load_with(import->scope, graph_def, import->options));
  for (size_t i = 0; i < outputs.count; i++) TRY(find_result(import, results[i], &results[i]));
  return NULL;
}

TfoError *tfo_graph_import(TfoScope *scope, TfoBytes graph_def, TfoMappings inputs,
                           TfoStrings outputs, TfoOutput *results) {
  if (outputs.count > OP_MAX_PORTS || (outputs.count && (!outputs.data || !results)))
    return error_invalid("the list of outputs or the place for the results is NULL, or too long");
  Import import = {scope, tfo_scope_new(), TF_NewImportGraphDefOptions(), {0}};
  TfoError *error = graph_scope_check(scope);
  if (!error) error = import_into(&import, graph_def, inputs, outputs, results);
  for (size_t i = 0; error && i < outputs.count; i++) results[i] = FAILED_OUTPUT;
  map_free(&import.mapped);
  TF_DeleteImportGraphDefOptions(import.options);
  tfo_scope_free(import.apart);
  return error;
}
