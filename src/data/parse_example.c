/* Parsing examples with ParseExampleV2, which wants each kind of feature apart. */
#include <string.h>
#include <tfops/constant.h>
#include <tfops/data_steps.h>
#include <tfops/example.h>
#include <tfops/ops.h>

#include "data/private.h"
#include "data/ragged.h"
#include "graph/draft.h"
#include "graph/op.h"
#include "tensor/shape.h"

typedef struct Value {
  const char *name;
  Kind kind;
  size_t place; /* among those of its kind */
} Value;

struct TfoExampleValues {
  TfoScope *scope;
  Value *values;
  size_t count;
  int rank; /* of the serialized examples */
  TfoParseExampleV2Outputs outputs;
};

static bool has_any_length(TfoShape shape) { return shape.rank > 0 && shape.dims[0] == -1; }

static Kind kind_of(const TfoFeatureSpec *spec) {
  TfoShape shape = spec->shape;
  if (spec->sparse) return KIND_SPARSE;
  return shape.rank == 1 && shape.dims && shape.dims[0] == TFO_RAGGED_SIZE_ ? KIND_RAGGED
                                                                            : KIND_DENSE;
}

static TfoError *check_spec(const TfoScope *scope, const TfoFeatureSpec *spec) {
  if (spec->dtype != TFO_INT64 && spec->dtype != TFO_FLOAT && spec->dtype != TFO_STRING)
    return error_invalid("its dtype is %s, not int64, float or string",
                         tfo_dtype_name(spec->dtype));
  if (spec->sparse)
    return spec->shape.rank || spec->fill.op
               ? error_invalid("it is sparse, and has a shape or fill")
               : NULL;
  if (kind_of(spec) == KIND_RAGGED)
    return spec->fill.op ? error_invalid("it is ragged, and has a fill") : NULL;
  TRY(shape_check(spec->shape));
  bool any = has_any_length(spec->shape);
  int64_t count =
      shape_count(any ? (TfoShape){spec->shape.dims + 1, spec->shape.rank - 1} : spec->shape);
  if (count < 1)
    return error_invalid("its shape is %s, but sizes must be positive, or the first -1",
                         shape_text(spec->shape).text);
  if (!spec->fill.op) return NULL;
  const char *fault = output_fault(scope, spec->fill);
  if (fault) return error_invalid("its fill %s", fault);
  TfoShape shape = tfo_output_shape(spec->fill);
  if (tfo_output_dtype(spec->fill) == spec->dtype &&
      (shape.rank <= 0 || (!any && shape_is_compatible(shape, spec->shape))))
    return NULL;
  return error_invalid("its fill is %s%s, but must be a scalar %s%s",
                       tfo_dtype_name(tfo_output_dtype(spec->fill)), shape_text(shape).text,
                       tfo_dtype_name(spec->dtype), any ? "" : ", or have the feature's shape");
}

static TfoError *check_each_spec(const TfoScope *scope, TfoFeatureSpecs specs, Map *names) {
  for (size_t i = 0; i < specs.count; i++) {
    const char *name = specs.data[i].name;
    if (!name) return error_invalid("feature %zu has no name", i);
    if (map_get(names, name)) return error_invalid("feature '%s' is given twice", name);
    if (!map_put(names, name, names)) return error_no_memory();
    TRY(error_prefix(check_spec(scope, &specs.data[i]), "feature '%s'", name));
  }
  return NULL;
}

static TfoError *check_specs(const TfoScope *scope, TfoOutput serialized, TfoFeatureSpecs specs) {
  if (tfo_output_dtype(serialized) != TFO_STRING || tfo_output_shape(serialized).rank > 1)
    return error_invalid("examples come as a string scalar or vector, not %s%s",
                         tfo_dtype_name(tfo_output_dtype(serialized)),
                         shape_text(tfo_output_shape(serialized)).text);
  if (!specs.data || !specs.count) return error_invalid("there are no features to parse");
  if (specs.count > OP_MAX_PORTS) return error_invalid("%zu features are too many", specs.count);
  Map names = {0};
  TfoError *error = check_each_spec(scope, specs, &names);
  map_free(&names);
  return error;
}

/* To the op, an empty default means that the feature is required. */
static TfoOutput default_of(TfoScope *s, const TfoFeatureSpec *spec) {
  TfoShape shape = spec->shape;
  if (has_any_length(shape)) return spec->fill.op ? spec->fill : data_zero(s, spec->dtype);
  if (!spec->fill.op) return tfo_fill(s, tfo_i32s(s, TFO_INTS(0)), data_zero(s, spec->dtype));
  if (!shape.rank) return spec->fill;
  return tfo_broadcast_to(s, spec->fill, tfo_i64s(s, (TfoInts){shape.dims, shape.rank}));
}

/* The features of one kind, as the op takes them. */
typedef struct Features {
  const char **keys;
  TfoDType *dtypes;
  size_t count;
} Features;

static Features features_of(TfoScope *s, TfoFeatureSpecs specs, Kind kind, Value *values) {
  Features found = {scope_alloc(s, specs.count, sizeof *found.keys),
                    scope_alloc(s, specs.count, sizeof *found.dtypes), 0};
  for (size_t i = 0; i < specs.count && scope_ok(s); i++) {
    if (kind_of(&specs.data[i]) != kind) continue;
    values[i] = (Value){scope_format(s, "%s", specs.data[i].name), kind, found.count};
    found.keys[found.count] = specs.data[i].name;
    found.dtypes[found.count++] = specs.data[i].dtype;
  }
  return found;
}

TfoExampleValues *tfo_example_parse(TfoScope *s, TfoOutput serialized, TfoFeatureSpecs specs) {
  if (!scope_check_output(s, serialized, "example_parse: serialized") ||
      !scope_check(s, error_prefix(check_specs(s, serialized, specs), "example_parse")))
    return NULL;
  size_t count = specs.count;
  TfoOutput *defaults = scope_alloc(s, count, sizeof *defaults);
  TfoShape *shapes = scope_alloc(s, count, sizeof *shapes);
  TfoDType *split_dtypes = scope_alloc(s, count, sizeof *split_dtypes);
  Value *values = scope_alloc(s, count, sizeof *values);
  Features dense = features_of(s, specs, KIND_DENSE, values);
  Features sparse = features_of(s, specs, KIND_SPARSE, values);
  Features ragged = features_of(s, specs, KIND_RAGGED, values);
  if (!scope_ok(s)) return NULL;
  for (size_t i = 0; i < count; i++) {
    split_dtypes[i] = TFO_INT64;
    if (values[i].kind != KIND_DENSE) continue;
    defaults[values[i].place] = default_of(s, &specs.data[i]);
    shapes[values[i].place] = specs.data[i].shape;
  }
  TfoOutput none = tfo_strs(s, TFO_NO_STRINGS);
  TfoOutput ragged_keys =
      ragged.count ? tfo_strs(s, (TfoStrings){ragged.keys, ragged.count}) : none;
  TfoExampleValues parsed = {
      s, values, count, tfo_output_shape(serialized).rank,
      tfo_parse_example_v2(
          s, serialized, none, tfo_strs(s, (TfoStrings){sparse.keys, sparse.count}),
          tfo_strs(s, (TfoStrings){dense.keys, dense.count}), ragged_keys,
          ((TfoOutputs){defaults, dense.count}), (int64_t)sparse.count,
          ((TfoDTypes){sparse.dtypes, sparse.count}), ((TfoDTypes){ragged.dtypes, ragged.count}),
          ((TfoDTypes){split_dtypes, ragged.count}), ((TfoShapes){shapes, dense.count}))};
  return scope_copy(s, &parsed, 1, sizeof parsed);
}

static const Value *find_value(const TfoExampleValues *parsed, const char *name, Kind kind) {
  if (!parsed || !scope_ok(parsed->scope)) return NULL;
  for (size_t i = 0; name && i < parsed->count; i++)
    if (parsed->values[i].kind == kind && strcmp(parsed->values[i].name, name) == 0)
      return &parsed->values[i];
  scope_fail(parsed->scope, TFO_NOT_FOUND, "no %s feature '%s' was parsed", kind_text(kind),
             name ? name : "(NULL)");
  return NULL;
}

TfoOutput tfo_example_dense(const TfoExampleValues *values, const char *name) {
  const Value *value = find_value(values, name, KIND_DENSE);
  return value ? tfo_at(values->outputs.dense_values, value->place) : FAILED_OUTPUT;
}

TfoSparse tfo_example_sparse(const TfoExampleValues *values, const char *name) {
  const Value *value = find_value(values, name, KIND_SPARSE);
  if (!value) return (TfoSparse){0};
  const TfoParseExampleV2Outputs *outputs = &values->outputs;
  return (TfoSparse){tfo_at(outputs->sparse_indices, value->place),
                     tfo_at(outputs->sparse_values, value->place),
                     tfo_at(outputs->sparse_shapes, value->place)};
}

TfoRagged tfo_example_ragged(const TfoExampleValues *values, const char *name) {
  const Value *value = find_value(values, name, KIND_RAGGED);
  if (value && values->rank < 0)
    scope_invalid(values->scope, "ragged feature '%s' needs examples of a known rank", name);
  if (!value || values->rank < 0) return ragged_failed();
  const TfoParseExampleV2Outputs *outputs = &values->outputs;
  return (TfoRagged){tfo_at(outputs->ragged_values, value->place),
                     {outputs->ragged_row_splits.data + value->place, (size_t)values->rank}};
}

/* The parser's sparse values are sound and in order, so they need no guard. */
static TfoOutput as_component(TfoScope *scope, TfoSparse sparse, bool is_batch) {
  TfoScope *s = scope_unguarded(scope);
  if (is_batch)
    return tfo_serialize_many_sparse(s, sparse.indices, sparse.values, sparse.shape,
                                     .out_type = TFO_VARIANT);
  return tfo_sparse_serialize(s, sparse, TFO_VARIANT);
}

static void parse_element(TfoScope *s, TfoOutputs element, void *user) {
  const TfoFeatureSpecs *specs = user;
  const TfoExampleValues *values = tfo_example_parse(s, element.data[0], *specs);
  TfoOutput *components = values ? scope_alloc(s, specs->count, sizeof *components) : NULL;
  if (!components) return;
  bool is_batch = tfo_output_shape(element.data[0]).rank == 1;
  for (size_t i = 0; i < specs->count; i++) {
    const char *name = specs->data[i].name;
    Kind kind = kind_of(&specs->data[i]);
    components[i] =
        kind == KIND_SPARSE   ? as_component(s, tfo_example_sparse(values, name), is_batch)
        : kind == KIND_RAGGED ? ragged_encode(s, tfo_example_ragged(values, name), false)
                              : tfo_example_dense(values, name);
  }
  tfo_function_return(s, (TfoOutputs){components, specs->count});
}

TfoData *tfo_data_examples(TfoScope *scope, const TfoData *records, TfoFeatureSpecs specs) {
  if (!data_check(scope, records, "examples")) return NULL;
  if (records->specs.count != 1 || records->specs.data[0].shape.rank < 0)
    scope_invalid(scope, "examples: an element must be one string scalar or vector");
  TfoData *examples = tfo_data_map(scope, records, parse_element, &specs);
  const char **names = examples ? scope_alloc(scope, specs.count, sizeof *names) : NULL;
  if (!names) return NULL;
  for (size_t i = 0; i < specs.count; i++) names[i] = specs.data[i].name;
  return data_name(scope, examples, (TfoStrings){names, specs.count});
}
