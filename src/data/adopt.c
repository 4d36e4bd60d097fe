/* Datasets for handles that no step made: the outputs of raw ops, and components that are datasets.
 */
#include <string.h>
#include <tfops/data_components.h>
#include <tfops/data_steps.h>

#include "data/private.h"
#include "data/step_list.h"
#include "graph/function.h"
#include "graph/op.h"
#include "guard/dataset.h"
#include "tensor/shape.h"

static bool has_attr(const TfoOp *op, const char *name) {
  return def_attr_position(op_def(op), name) >= 0;
}

/* Whether a dataset op's components are those of its first input, picked, ordered or stacked. */
static bool passes_components(const TfoOp *op) {
  static const char *const remaking[] = {"f", "key_func", "map_func", "branches", "dense_keys"};
  for (size_t i = 0; i < COUNT_OF(remaking); i++)
    if (has_attr(op, remaking[i])) return false;
  return strcmp(op_def(op)->inputs[0].name, "input_dataset") == 0;
}

/* What the function that a dataset op calls on each element returns, if it has one with a body. */
static TfoOutputs results_of(const TfoOp *op) {
  TfoAttr attr = has_attr(op, "f") ? tfo_op_attr(op, "f") : (TfoAttr){0};
  bool has_function = attr.kind == TFO_ATTR_FUNCTION && attr.function;
  return has_function ? function_results(attr.function) : (TfoOutputs){0};
}

/* The names and forms that the elements behind a handle are known to have, or NULL. */
static const TfoData *labelled_elements(TfoScope *s, TfoOutput handle) {
  for (;;) {
    const TfoData *known = component_of(s, handle).form.elements;
    const TfoOp *op = function_origin(handle).op;
    if (known || !op_has_trait(op, TRAIT_MAKES_DATASET) || !op_input_count(op)) return known;
    if (op_is(op, "WindowDataset")) {
      known = labelled_elements(s, op_input(op, 0));
      return known ? data_describe_windows(s, known) : NULL;
    }
    TfoOutputs results = results_of(op);
    if (results.count &&
        (strstr(tfo_op_type(op), "FlatMap") || strstr(tfo_op_type(op), "Interleave")))
      return component_of(s, results.data[0]).form.elements;
    if (results.count && strstr(tfo_op_type(op), "Map"))
      return data_describe_values(s, results, "adopt");
    if (!passes_components(op)) return NULL;
    handle = op_input(op, 0);
  }
}

static bool has_dtypes(const TfoData *data, TfoDTypes dtypes) {
  return data->dtypes.count == dtypes.count &&
         memcmp(data->dtypes.data, dtypes.data, dtypes.count * sizeof *dtypes.data) == 0;
}

/* A position must also fit the sources that stand behind raw ops. */
static TfoData *with_folded_steps(TfoScope *s, TfoData *data) {
  StepList steps = steps_of(s, tfo_data_handle(data));
  for (size_t i = 0; data && i < steps.ops.count; i++) {
    const TfoData *step = component_of(s, op_output(steps.ops.data[i], 0)).form.elements;
    if (step && step != data) data_join_folded(data, step);
  }
  return scope_ok(s) ? data : NULL;
}

TfoData *tfo_data_adopt(TfoScope *scope, TfoOutput handle, TfoSpecs specs) {
  if (!scope_check_output(scope, handle, "adopt: the handle")) return NULL;
  if (tfo_output_dtype(handle) != TFO_VARIANT) {
    scope_invalid(scope, "adopt: the handle is %s, but a dataset is a variant",
                  tfo_dtype_name(tfo_output_dtype(handle)));
    return NULL;
  }
  Elements declared = elements_of(handle);
  const TfoData *held = component_of(scope, handle).form.elements;
  if (held && !declared.dtypes.count) declared = (Elements){held->dtypes, held->shapes};
  if (!specs.count && !declared.dtypes.count) {
    scope_invalid(scope, "adopt: %s does not declare its elements, so specs are needed",
                  tfo_op_name(handle.op));
    return NULL;
  }
  const TfoData *like = specs.count
                            ? data_begin(scope, specs, "adopt")
                            : data_describe(scope, declared.dtypes, declared.shapes, "adopt");
  if (!like) return NULL;
  TfoError *error =
      elements_compare((Elements){like->dtypes, like->shapes}, "specs", declared, "the dataset");
  if (!scope_check(scope, error_prefix(error, "adopt"))) return NULL;
  const TfoData *labelled = labelled_elements(scope, handle);
  if (labelled && has_dtypes(labelled, like->dtypes))
    like = data_like(scope, labelled, like->shapes);
  return with_folded_steps(scope, data_finish(scope, NULL, like, handle));
}

static TfoData *dataset_in(TfoScope *s, TfoOutput value, size_t index) {
  Component component = component_of(s, value);
  if (component.form.kind != KIND_DATASET)
    scope_invalid(s, "nested: component %zu is %s, not a dataset", index,
                  kind_text(component.form.kind));
  else if (tfo_output_shape(value).rank > 0)
    scope_invalid(s, "nested: component %zu is a batch of datasets, of shape %s", index,
                  shape_text(tfo_output_shape(value)).text);
  TfoData *data = tfo_data_adopt(s, value, TFO_NO_SPECS);
  /* A window of one component may have been renamed since it was made. */
  if (data && component.name && data->specs.count == 1)
    return data_name(s, data, TFO_STRINGS(component.name));
  return data;
}

TfoData *tfo_data_nested(TfoScope *s, TfoOutputs components) {
  if (!scope_check_outputs(s, components, "nested: the components")) return NULL;
  if (components.count == 1) return dataset_in(s, components.data[0], 0);
  if (!components.count) scope_invalid(s, "nested: there are no components");
  const TfoData **parts = scope_alloc(s, components.count, sizeof *parts);
  for (size_t i = 0; parts && i < components.count; i++)
    parts[i] = dataset_in(s, components.data[i], i);
  return tfo_data_zip_all(s, (TfoDatasets){parts, components.count});
}
