/* Parsing examples with ParseExampleV2. */
#include <tfops/constant.h>
#include <tfops/data_steps.h>
#include <tfops/ops.h>

#include "data/example_values.h"

static void take_outputs(TfoExampleValues *values, const TfoParseExampleV2Outputs *outputs) {
  for (ExampleValue *value = values->values; value < values->values + values->count; value++) {
    size_t i = value->place;
    if (value->kind == KIND_DENSE)
      value->dense = outputs->dense_values.data[i];
    else if (value->kind == KIND_SPARSE)
      value->sparse = (TfoSparse){outputs->sparse_indices.data[i], outputs->sparse_values.data[i],
                                  outputs->sparse_shapes.data[i]};
    else
      value->ragged = (TfoRagged){outputs->ragged_values.data[i],
                                  {outputs->ragged_row_splits.data + i, values->rank == 1}};
  }
}

TfoExampleValues *tfo_example_parse(TfoScope *s, TfoOutput serialized, TfoFeatureSpecs specs) {
  TfoExampleValues *values =
      example_values_new(s, "example_parse", serialized, specs, PART_FEATURES);
  if (!values) return NULL;
  FeatureGroup dense = values->dense, sparse = values->sparse, ragged = values->ragged;
  TfoOutputs defaults = example_defaults(values, specs);
  TfoOutput none = tfo_strs(s, TFO_NO_STRINGS);
  TfoOutput ragged_keys = ragged.keys.count ? tfo_strs(s, ragged.keys) : none;
  TfoParseExampleV2Outputs outputs = tfo_parse_example_v2(
      s, serialized, none, tfo_strs(s, sparse.keys), tfo_strs(s, dense.keys), ragged_keys, defaults,
      (int64_t)sparse.keys.count, sparse.dtypes, ragged.dtypes, ragged.split_dtypes, dense.shapes);
  if (!scope_ok(s)) return NULL;
  take_outputs(values, &outputs);
  return values;
}

static void parse_element(TfoScope *s, TfoOutputs element, void *user) {
  const TfoFeatureSpecs *specs = user;
  const TfoExampleValues *values = tfo_example_parse(s, element.data[0], *specs);
  TfoOutput *components = values ? scope_alloc(s, specs->count, sizeof *components) : NULL;
  if (!components) return;
  for (size_t i = 0; i < specs->count; i++) components[i] = example_component(values, i);
  tfo_function_return(s, (TfoOutputs){components, specs->count});
}

TfoData *tfo_data_examples(TfoScope *scope, const TfoData *records, TfoFeatureSpecs specs) {
  if (!example_check_records(scope, records, "examples")) return NULL;
  TfoData *examples = tfo_data_map(scope, records, parse_element, &specs);
  const char **names = examples ? scope_alloc(scope, specs.count, sizeof *names) : NULL;
  if (!names) return NULL;
  for (size_t i = 0; i < specs.count; i++) names[i] = specs.data[i].name;
  return data_name(scope, examples, (TfoStrings){names, specs.count});
}
