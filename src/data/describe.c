/* Describing the elements of one dataset by those of others, with their names and forms. */
#include <inttypes.h>
#include <string.h>

#include "data/private.h"
#include "graph/op.h"
#include "guard/dataset.h"
#include "tensor/shape.h"

void data_set_component(TfoScope *s, TfoData *like, size_t index, Component component) {
  component = component_copy(s, component);
  like->names[index] = component.name;
  like->forms[index] = component.form;
}

static TfoData *if_sound(const TfoScope *s, TfoData *data) { return scope_ok(s) ? data : NULL; }

TfoData *data_like(TfoScope *s, const TfoData *like, TfoShapes shapes) {
  TfoData *data = like && scope_ok(s) ? data_describe(s, like->dtypes, shapes, "dataset") : NULL;
  for (size_t i = 0; data && i < data->specs.count; i++)
    data_set_component(s, data, i, data_component(like, i));
  return if_sound(s, data);
}

TfoData *data_describe_values(TfoScope *s, TfoOutputs values, const char *step) {
  TfoSpec *specs = scope_alloc(s, values.count, sizeof *specs);
  if (!specs) return NULL;
  for (size_t i = 0; i < values.count; i++)
    specs[i] = (TfoSpec){tfo_output_dtype(values.data[i]), tfo_output_shape(values.data[i])};
  TfoData *data = data_begin(s, (TfoSpecs){specs, values.count}, step);
  for (size_t i = 0; data && i < values.count; i++)
    data_set_component(s, data, i, component_of(s, values.data[i]));
  return if_sound(s, data);
}

TfoData *data_describe_slices(TfoScope *s, const TfoData *whole, const char *step) {
  size_t count = whole ? whole->shapes.count : 0;
  TfoShape *shapes = whole ? scope_copy(s, whole->shapes.data, count, sizeof *shapes) : NULL;
  if (!shapes) return NULL;
  int64_t rows = -1;
  for (size_t i = 0; i < count; i++) {
    TfoShape shape = shapes[i];
    if (shape.rank < 0) continue;
    if (shape.rank == 0)
      scope_invalid(s, "%s: component %zu is a scalar, which has no first dimension", step, i);
    else if (rows >= 0 && shape.dims[0] >= 0 && shape.dims[0] != rows)
      scope_invalid(s, "%s: component %zu is %s, but those before it have %" PRId64 " rows", step,
                    i, shape_text(shape).text, rows);
    if (!scope_ok(s)) return NULL;
    if (rows < 0) rows = shape.dims[0];
    shapes[i] = (TfoShape){shape.dims + 1, shape.rank - 1};
  }
  return data_like(s, whole, (TfoShapes){shapes, count});
}

TfoData *data_describe_zip(TfoScope *s, TfoDatasets parts, const char *step) {
  if (!scope_ok(s)) return NULL;
  size_t count = 0;
  for (size_t k = 0; k < parts.count; k++) count += parts.data[k]->specs.count;
  TfoSpec *specs = scope_alloc(s, count, sizeof *specs);
  if (!specs) return NULL;
  for (size_t k = 0, at = 0; k < parts.count; at += parts.data[k++]->specs.count)
    memcpy(specs + at, parts.data[k]->specs.data, parts.data[k]->specs.count * sizeof *specs);
  TfoData *data = data_begin(s, (TfoSpecs){specs, count}, step);
  for (size_t k = 0, at = 0; data && k < parts.count; k++)
    for (size_t i = 0; i < parts.data[k]->specs.count; i++)
      data_set_component(s, data, at++, data_component(parts.data[k], i));
  return if_sound(s, data);
}

/* The most that can be said of tensors of either shape. */
static TfoShape common_shape(TfoScope *s, TfoShape a, TfoShape b) {
  int64_t *dims = a.rank >= 0 && a.rank == b.rank ? scope_alloc(s, a.rank, sizeof *dims) : NULL;
  if (!dims) return TFO_UNKNOWN_SHAPE;
  for (int i = 0; i < a.rank; i++) dims[i] = a.dims[i] == b.dims[i] ? a.dims[i] : -1;
  return (TfoShape){dims, a.rank};
}

static const char *common_name(const char *a, const char *b) {
  return !a ? b : !b || strcmp(a, b) == 0 ? a : NULL;
}

static bool forms_agree(Form a, Form b) {
  if (a.kind != b.kind || a.dtype != b.dtype || a.depth != b.depth) return false;
  if (!a.elements) return true;
  TfoDTypes x = a.elements->dtypes, y = b.elements->dtypes;
  return x.count == y.count && memcmp(x.data, y.data, x.count * sizeof *x.data) == 0;
}

/* Where one tensor is not known to hold items, it is taken to be like the other. */
static Form common_form(TfoScope *s, Form a, Form b, const char *step) {
  if (a.kind == KIND_DENSE && b.kind == KIND_DENSE) return a;
  if (a.kind == KIND_DENSE || b.kind == KIND_DENSE) {
    Form known = a.kind == KIND_DENSE ? b : a;
    known.shape = TFO_UNKNOWN_SHAPE;
    return known.elements ? (Form){KIND_DENSE} : known;
  }
  if (!forms_agree(a, b)) return (Form){KIND_DENSE};
  a.shape = common_shape(s, a.shape, b.shape);
  if (a.elements)
    a.elements = data_describe_either(s, a.elements, "one", b.elements, "another", step);
  return a;
}

static const char *form_text(TfoScope *s, Form form) {
  if (form.kind != KIND_RAGGED) return kind_text(form.kind);
  return scope_format(s, "ragged %s of depth %d", tfo_dtype_name(form.dtype), form.depth);
}

TfoData *data_describe_either(TfoScope *s, const TfoData *a, const char *first, const TfoData *b,
                              const char *second, const char *step) {
  if (!scope_ok(s)) return NULL;
  TfoError *error = elements_compare((Elements){.dtypes = a->dtypes}, first,
                                     (Elements){.dtypes = b->dtypes}, second);
  if (!scope_check(s, error_prefix(error, "%s", step))) return NULL;
  size_t count = a->shapes.count;
  TfoShape *shapes = scope_alloc(s, count, sizeof *shapes);
  if (!shapes) return NULL;
  for (size_t i = 0; i < count; i++)
    shapes[i] = common_shape(s, a->shapes.data[i], b->shapes.data[i]);
  TfoData *data = data_describe(s, a->dtypes, (TfoShapes){shapes, count}, step);
  for (size_t i = 0; i < count && scope_ok(s); i++) {
    Form x = a->forms[i], y = b->forms[i];
    bool known = x.kind != KIND_DENSE && y.kind != KIND_DENSE;
    if (known && (x.kind == KIND_RAGGED || y.kind == KIND_RAGGED) && !forms_agree(x, y))
      scope_invalid(s, "%s: component %zu is %s in %s, but %s in %s", step, i, form_text(s, x),
                    first, form_text(s, y), second);
    Component common = {common_name(a->names[i], b->names[i]), common_form(s, x, y, step)};
    data_set_component(s, data, i, common);
  }
  return if_sound(s, data);
}

TfoData *data_describe_windows(TfoScope *s, const TfoData *in) {
  size_t count = in ? in->specs.count : 0;
  TfoSpec *specs = scope_alloc(s, count, sizeof *specs), window = {TFO_VARIANT, TFO_SCALAR};
  if (!specs) return NULL;
  for (size_t i = 0; i < count; i++) specs[i] = window;
  TfoData *windows = data_begin(s, (TfoSpecs){specs, count}, "window");
  for (size_t i = 0; windows && i < count; i++) {
    TfoData *elements = data_begin(s, (TfoSpecs){&in->specs.data[i], 1}, "window");
    if (!elements) return NULL;
    data_set_component(s, elements, 0, data_component(in, i));
    windows->names[i] = elements->names[0];
    windows->forms[i] = (Form){KIND_DATASET, .elements = elements};
  }
  return if_sound(s, windows);
}

TfoData *data_name(TfoScope *s, TfoData *data, TfoStrings names) {
  /* A step shares the list of its input. */
  const char **copies = data ? scope_copy(s, data->names, data->specs.count, sizeof *copies) : NULL;
  if (!copies) return NULL;
  for (size_t i = 0; i < names.count && i < data->specs.count; i++)
    copies[i] = names.data[i] ? scope_format(s, "%s", names.data[i]) : NULL;
  data->names = copies;
  return if_sound(s, data);
}

TfoOutputs data_label(TfoScope *s, const TfoData *data, TfoOutputs values) {
  for (size_t i = 0; scope_ok(s) && i < values.count && i < data->specs.count; i++)
    if (data->names[i] || data->forms[i].kind != KIND_DENSE)
      component_label(s, values.data[i], component_copy(s, data_component(data, i)));
  return scope_ok(s) ? values : failed_outputs();
}

bool data_holds_datasets(const TfoData *data) {
  for (size_t i = 0; i < data->specs.count; i++)
    if (data->forms[i].kind == KIND_DATASET) return true;
  return false;
}
