/* Parsing sequence examples with ParseSequenceExampleV2. */
#include <tfops/constant.h>
#include <tfops/data_steps.h>
#include <tfops/ops.h>
#include <tfops/value.h>

#include "data/example_values.h"
#include "data/ragged.h"

#define WHO "sequence_example_parse"

typedef TfoParseSequenceExampleV2Outputs Outputs;

/* The op pads with zeros. */
static TfoOutput padded_with(TfoScope *s, const ExampleValue *list, const TfoFeatureSpec *spec) {
  TfoOutput steps = tfo_cast(s, tfo_dim(s, list->dense, -1 - spec->shape.rank), TFO_INT64);
  TfoOutput places = tfo_range(s, tfo_i64(s, 0), steps, tfo_i64(s, 1));
  TfoOutput is_step = tfo_less(s, places, tfo_expand_dims(s, list->length, tfo_i32(s, -1)));
  for (int i = 0; i < spec->shape.rank; i++) is_step = tfo_expand_dims(s, is_step, tfo_i32(s, -1));
  return tfo_select_v2(s, is_step, list->dense, tfo_ensure_shape(s, spec->fill, TFO_SCALAR));
}

static void take_context(TfoExampleValues *context, const Outputs *outputs) {
  for (ExampleValue *value = context->values; value < context->values + context->count; value++) {
    size_t i = value->place;
    if (value->kind == KIND_DENSE)
      value->dense = outputs->context_dense_values.data[i];
    else if (value->kind == KIND_SPARSE)
      value->sparse = (TfoSparse){outputs->context_sparse_indices.data[i],
                                  outputs->context_sparse_values.data[i],
                                  outputs->context_sparse_shapes.data[i]};
    else
      value->ragged =
          (TfoRagged){outputs->context_ragged_values.data[i],
                      {outputs->context_ragged_row_splits.data + i, context->rank == 1}};
  }
}

static void take_lists(TfoExampleValues *lists, TfoFeatureSpecs specs, const Outputs *outputs) {
  for (size_t k = 0; k < lists->count; k++) {
    ExampleValue *value = &lists->values[k];
    size_t i = value->place;
    if (value->kind == KIND_DENSE) {
      value->dense = outputs->feature_list_dense_values.data[i];
      value->length = outputs->feature_list_dense_lengths.data[i];
      if (specs.data[k].fill.op && lists->rank)
        value->dense = padded_with(lists->scope, value, &specs.data[k]);
    } else if (value->kind == KIND_SPARSE) {
      value->sparse = (TfoSparse){outputs->feature_list_sparse_indices.data[i],
                                  outputs->feature_list_sparse_values.data[i],
                                  outputs->feature_list_sparse_shapes.data[i]};
    } else {
      TfoOutput outer = outputs->feature_list_ragged_outer_splits.data[i];
      TfoOutput inner = outputs->feature_list_ragged_inner_splits.data[i];
      value->ragged = ragged_of(lists->scope, outputs->feature_list_ragged_values.data[i],
                                lists->rank == 1 ? TFO_OUTPUTS(outer, inner) : TFO_OUTPUTS(inner));
    }
  }
}

static TfoOutput may_be_missing(const TfoExampleValues *lists, TfoFeatureSpecs specs) {
  size_t count = lists->dense.keys.count;
  bool *flags = scope_alloc(lists->scope, count, sizeof *flags);
  for (size_t i = 0; flags && i < lists->count; i++)
    if (lists->values[i].kind == KIND_DENSE) flags[lists->values[i].place] = specs.data[i].fill.op;
  return tfo_constant(lists->scope, TFO_BOOL, TFO_SHAPE((int64_t)count), flags);
}

TfoSequenceExampleValues tfo_sequence_example_parse(TfoScope *s, TfoOutput serialized,
                                                    TfoFeatureSpecs context_specs,
                                                    TfoFeatureSpecs list_specs) {
  TfoExampleValues *context = example_values_new(s, WHO, serialized, context_specs, PART_CONTEXT);
  TfoExampleValues *lists = example_values_new(s, WHO, serialized, list_specs, PART_LISTS);
  if (!context_specs.count && !list_specs.count)
    scope_invalid(s, WHO ": there are no features to parse");
  if (!scope_ok(s)) return (TfoSequenceExampleValues){0};
  Outputs outputs = tfo_parse_sequence_example_v2(
      s, serialized, tfo_strs(s, TFO_NO_STRINGS), tfo_strs(s, context->sparse.keys),
      tfo_strs(s, context->dense.keys), tfo_strs(s, context->ragged.keys),
      tfo_strs(s, lists->sparse.keys), tfo_strs(s, lists->dense.keys),
      tfo_strs(s, lists->ragged.keys), may_be_missing(lists, list_specs),
      example_defaults(context, context_specs),
      .Ncontext_sparse = (int64_t)context->sparse.keys.count,
      .context_sparse_types = context->sparse.dtypes,
      .context_ragged_value_types = context->ragged.dtypes,
      .context_ragged_split_types = context->ragged.split_dtypes,
      .context_dense_shapes = context->dense.shapes,
      .Nfeature_list_sparse = (int64_t)lists->sparse.keys.count,
      .Nfeature_list_dense = (int64_t)lists->dense.keys.count,
      .feature_list_dense_types = lists->dense.dtypes,
      .feature_list_sparse_types = lists->sparse.dtypes,
      .feature_list_ragged_value_types = lists->ragged.dtypes,
      .feature_list_ragged_split_types = lists->ragged.split_dtypes,
      .feature_list_dense_shapes = lists->dense.shapes);
  if (scope_ok(s)) take_context(context, &outputs);
  if (scope_ok(s)) take_lists(lists, list_specs, &outputs);
  return scope_ok(s) ? (TfoSequenceExampleValues){context, lists} : (TfoSequenceExampleValues){0};
}

typedef struct Step {
  TfoScope *scope;
  TfoFeatureSpecs context, lists;
  const char **names; /* of the components, in the memory of `scope` */
  size_t count;
} Step;

static void parse_element(TfoScope *s, TfoOutputs element, void *user) {
  Step *step = user;
  TfoSequenceExampleValues parsed =
      tfo_sequence_example_parse(s, element.data[0], step->context, step->lists);
  size_t most = step->context.count + 2 * step->lists.count, count = 0;
  TfoOutput *components = scope_alloc(s, most, sizeof *components);
  step->names = scope_alloc(step->scope, most, sizeof *step->names);
  if (!parsed.lists || !scope_ok(s)) return;
  for (size_t i = 0; i < step->context.count; i++) {
    step->names[count] = step->context.data[i].name;
    components[count++] = example_component(parsed.context, i);
  }
  for (size_t i = 0; i < step->lists.count; i++) {
    step->names[count] = step->lists.data[i].name;
    components[count++] = example_component(parsed.lists, i);
  }
  for (size_t i = 0; i < step->lists.count; i++) {
    if (parsed.lists->values[i].kind != KIND_DENSE) continue;
    step->names[count] = scope_format(step->scope, "%s_length", step->lists.data[i].name);
    components[count++] = parsed.lists->values[i].length;
  }
  step->count = count;
  tfo_function_return(s, (TfoOutputs){components, count});
}

TfoData *tfo_data_sequence_examples(TfoScope *scope, const TfoData *records,
                                    TfoFeatureSpecs context, TfoFeatureSpecs lists) {
  if (!example_check_records(scope, records, "sequence_examples")) return NULL;
  Step step = {scope, context, .lists = lists};
  TfoData *examples = tfo_data_map(scope, records, parse_element, &step);
  return examples ? data_name(scope, examples, (TfoStrings){step.names, step.count}) : NULL;
}
