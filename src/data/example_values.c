#include "data/example_values.h"

#include <string.h>
#include <tfops/constant.h>
#include <tfops/ops.h>

#include "data/ragged.h"
#include "graph/draft.h"
#include "graph/op.h"
#include "tensor/shape.h"

static bool has_any_length(TfoShape shape) { return shape.rank > 0 && shape.dims[0] == -1; }

static Kind kind_of(const TfoFeatureSpec *spec) {
  TfoShape shape = spec->shape;
  if (spec->sparse) return KIND_SPARSE;
  return shape.rank == 1 && shape.dims && shape.dims[0] == TFO_RAGGED_SIZE_ ? KIND_RAGGED
                                                                            : KIND_DENSE;
}

static TfoError *check_fill(const TfoScope *scope, const TfoFeatureSpec *spec, bool pads) {
  const char *fault = output_fault(scope, spec->fill);
  if (fault) return error_invalid("its fill %s", fault);
  TfoShape shape = tfo_output_shape(spec->fill);
  if (tfo_output_dtype(spec->fill) == spec->dtype &&
      (shape.rank <= 0 || (!pads && shape_is_compatible(shape, spec->shape))))
    return NULL;
  return error_invalid("its fill is %s%s, but must be a scalar %s%s",
                       tfo_dtype_name(tfo_output_dtype(spec->fill)), shape_text(shape).text,
                       tfo_dtype_name(spec->dtype), pads ? "" : ", or have the feature's shape");
}

static TfoError *check_spec(const TfoScope *scope, const TfoFeatureSpec *spec, ExamplePart part) {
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
  static const char *const hints[] = {
      [PART_FEATURES] = ", or the first -1",
      [PART_CONTEXT] = "; a context feature of any length is sparse or ragged",
      [PART_LISTS] = "; a list's shape is that of one step"};
  bool any = part == PART_FEATURES && has_any_length(spec->shape);
  int64_t count =
      shape_count(any ? (TfoShape){spec->shape.dims + 1, spec->shape.rank - 1} : spec->shape);
  if (count < 1)
    return error_invalid("its shape is %s, but sizes must be positive%s",
                         shape_text(spec->shape).text, hints[part]);
  /* A batch and its steps add two dimensions. */
  if (part != PART_FEATURES && spec->shape.rank > TFO_MAX_RANK - 2)
    return error_invalid("its rank is %d, past the limit of %d", spec->shape.rank,
                         TFO_MAX_RANK - 2);
  return spec->fill.op ? check_fill(scope, spec, any || part == PART_LISTS) : NULL;
}

static TfoError *check_each_spec(const TfoScope *scope, TfoFeatureSpecs specs, ExamplePart part,
                                 Map *names) {
  for (size_t i = 0; i < specs.count; i++) {
    const char *name = specs.data[i].name;
    if (!name) return error_invalid("feature %zu has no name", i);
    if (map_get(names, name)) return error_invalid("feature '%s' is given twice", name);
    if (!map_put(names, name, names)) return error_no_memory();
    TRY(error_prefix(check_spec(scope, &specs.data[i], part), "feature '%s'", name));
  }
  return NULL;
}

static TfoError *check_specs(const TfoScope *scope, TfoOutput serialized, TfoFeatureSpecs specs,
                             ExamplePart part) {
  if (tfo_output_dtype(serialized) != TFO_STRING || tfo_output_shape(serialized).rank > 1)
    return error_invalid("examples come as a string scalar or vector, not %s%s",
                         tfo_dtype_name(tfo_output_dtype(serialized)),
                         shape_text(tfo_output_shape(serialized)).text);
  if (specs.count ? !specs.data : part == PART_FEATURES)
    return error_invalid("there are no features to parse");
  if (specs.count > OP_MAX_PORTS) return error_invalid("%zu features are too many", specs.count);
  Map names = {0};
  TfoError *error = check_each_spec(scope, specs, part, &names);
  map_free(&names);
  return error;
}

static FeatureGroup group_of(TfoScope *s, TfoFeatureSpecs specs, Kind kind, ExampleValue *values) {
  const char **keys = scope_alloc(s, specs.count, sizeof *keys);
  TfoDType *dtypes = scope_alloc(s, specs.count, sizeof *dtypes);
  TfoDType *split_dtypes = scope_alloc(s, specs.count, sizeof *split_dtypes);
  TfoShape *shapes = scope_alloc(s, specs.count, sizeof *shapes);
  size_t count = 0;
  for (size_t i = 0; i < specs.count && scope_ok(s); i++) {
    const TfoFeatureSpec *spec = &specs.data[i];
    if (kind_of(spec) != kind) continue;
    values[i] = (ExampleValue){scope_format(s, "%s", spec->name), kind, .place = count};
    keys[count] = spec->name;
    dtypes[count] = spec->dtype;
    split_dtypes[count] = TFO_INT64;
    shapes[count++] = spec->shape;
  }
  return (FeatureGroup){{keys, count}, {dtypes, count}, {split_dtypes, count}, {shapes, count}};
}

TfoExampleValues *example_values_new(TfoScope *s, const char *who, TfoOutput serialized,
                                     TfoFeatureSpecs specs, ExamplePart part) {
  if (!scope_check_output(s, serialized, scope_format(s, "%s: serialized", who)) ||
      !scope_check(s, error_prefix(check_specs(s, serialized, specs, part), "%s", who)))
    return NULL;
  ExampleValue *values = scope_alloc(s, specs.count, sizeof *values);
  TfoExampleValues made = {s,
                           values,
                           specs.count,
                           tfo_output_shape(serialized).rank,
                           group_of(s, specs, KIND_DENSE, values),
                           group_of(s, specs, KIND_SPARSE, values),
                           group_of(s, specs, KIND_RAGGED, values)};
  return scope_copy(s, &made, 1, sizeof made);
}

/* To the op, an empty default means that the feature is required. */
static TfoOutput default_of(TfoScope *s, const TfoFeatureSpec *spec) {
  TfoShape shape = spec->shape;
  if (has_any_length(shape)) return spec->fill.op ? spec->fill : data_zero(s, spec->dtype);
  if (!spec->fill.op) return tfo_fill(s, tfo_i32s(s, TFO_INTS(0)), data_zero(s, spec->dtype));
  if (!shape.rank) return spec->fill;
  return tfo_broadcast_to(s, spec->fill, tfo_i64s(s, (TfoInts){shape.dims, shape.rank}));
}

TfoOutputs example_defaults(const TfoExampleValues *values, TfoFeatureSpecs specs) {
  size_t count = values->dense.keys.count;
  TfoOutput *defaults = scope_alloc(values->scope, count, sizeof *defaults);
  for (size_t i = 0; defaults && i < values->count; i++)
    if (values->values[i].kind == KIND_DENSE)
      defaults[values->values[i].place] = default_of(values->scope, &specs.data[i]);
  return (TfoOutputs){defaults, count};
}

static const ExampleValue *find_value(const TfoExampleValues *parsed, const char *name, Kind kind) {
  if (!parsed || !scope_ok(parsed->scope)) return NULL;
  for (size_t i = 0; name && i < parsed->count; i++)
    if (parsed->values[i].kind == kind && strcmp(parsed->values[i].name, name) == 0)
      return &parsed->values[i];
  scope_fail(parsed->scope, TFO_NOT_FOUND, "no %s feature '%s' was parsed", kind_text(kind),
             name ? name : "(NULL)");
  return NULL;
}

TfoOutput tfo_example_dense(const TfoExampleValues *values, const char *name) {
  const ExampleValue *value = find_value(values, name, KIND_DENSE);
  return value ? value->dense : FAILED_OUTPUT;
}

TfoOutput tfo_example_length(const TfoExampleValues *lists, const char *name) {
  const ExampleValue *value = find_value(lists, name, KIND_DENSE);
  if (value && !value->length.op)
    scope_invalid(lists->scope, "feature '%s' is no list of a SequenceExample, and has no length",
                  name);
  return value ? value->length : FAILED_OUTPUT;
}

TfoSparse tfo_example_sparse(const TfoExampleValues *values, const char *name) {
  const ExampleValue *value = find_value(values, name, KIND_SPARSE);
  return value ? value->sparse : (TfoSparse){0};
}

TfoRagged tfo_example_ragged(const TfoExampleValues *values, const char *name) {
  const ExampleValue *value = find_value(values, name, KIND_RAGGED);
  if (value && values->rank < 0)
    scope_invalid(values->scope, "ragged feature '%s' needs examples of a known rank", name);
  return value && values->rank >= 0 ? value->ragged : ragged_failed();
}

/* The parser's sparse values are sound and in order, so they need no guard. */
static TfoOutput as_component(TfoScope *scope, TfoSparse sparse, bool is_batch) {
  TfoScope *s = scope_unguarded(scope);
  if (is_batch)
    return tfo_serialize_many_sparse(s, sparse.indices, sparse.values, sparse.shape,
                                     .out_type = TFO_VARIANT);
  return tfo_sparse_serialize(s, sparse, TFO_VARIANT);
}

TfoOutput example_component(const TfoExampleValues *values, size_t index) {
  const ExampleValue *value = &values->values[index];
  if (value->kind == KIND_SPARSE)
    return as_component(values->scope, value->sparse, values->rank == 1);
  return value->kind == KIND_RAGGED ? ragged_encode(values->scope, value->ragged, false)
                                    : value->dense;
}

bool example_check_records(TfoScope *scope, const TfoData *records, const char *who) {
  if (!data_check(scope, records, who)) return false;
  if (records->specs.count == 1 && records->specs.data[0].shape.rank >= 0) return true;
  return scope_invalid(scope, "%s: an element must be one string scalar or vector", who);
}
