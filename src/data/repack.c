#include "data/repack.h"

#include <tfops/op.h>

#include "data/private.h"
#include "data/ragged.h"
#include "tensor/shape.h"

/* Which components a step cannot take as they are, and how each of those is changed. */
typedef struct Repacking {
  bool (*needed)(Form form, TfoSpec spec);
  TfoOutput (*change)(TfoScope *s, TfoOutput value, Form form);
  const char *step;
} Repacking;

static bool is_whole(Form form, TfoSpec spec) {
  return (form.kind == KIND_SPARSE || form.kind == KIND_RAGGED) &&
         form_lead_rank(form, spec.shape) <= 0;
}

static TfoOutput to_rows(TfoScope *s, TfoOutput value, Form form) {
  if (form.kind == KIND_SPARSE)
    return tfo_sparse_serialize_rows(s, component_sparse(s, value), tfo_output_dtype(value));
  TfoRagged ragged = tfo_ragged_deserialize(s, value);
  return ragged.splits.count ? ragged_encode(s, ragged, true) : ragged.values;
}

static bool is_ragged_rows(Form form, TfoSpec spec) {
  return form.kind == KIND_RAGGED && spec.shape.rank > 0;
}

static bool is_uneven_rows(Form form, TfoSpec spec) {
  return is_ragged_rows(form, spec) ||
         (form.kind == KIND_SPARSE && spec.dtype == TFO_VARIANT && shape_count(spec.shape) < 0);
}

static TfoOutput to_whole(TfoScope *s, TfoOutput value, Form form) {
  if (form.kind == KIND_RAGGED) return ragged_encode(s, tfo_ragged_deserialize(s, value), false);
  return tfo_sparse_serialize(s, component_sparse(s, value), TFO_VARIANT);
}

static bool is_uneven(Form form, TfoSpec spec) {
  return is_ragged_rows(form, spec) ||
         (form.kind == KIND_DENSE && spec.shape.rank > 0 && shape_count(spec.shape) < 0);
}

static TfoOutput to_ragged(TfoScope *s, TfoOutput value, Form form) {
  if (form.kind == KIND_RAGGED) return to_whole(s, value, form);
  TfoShape shape = tfo_output_shape(value);
  int depth = shape.rank - 1;
  while (depth > 0 && shape.dims[depth] >= 0) depth--;
  return ragged_encode(s, ragged_of_dense(s, value, depth), false);
}

static TfoOutputs repack_values(TfoScope *s, TfoOutputs components, const Repacking *how) {
  TfoOutput *values = scope_copy(s, components.data, components.count, sizeof *values);
  for (size_t i = 0; i < components.count && scope_ok(s); i++) {
    Component component = component_of(s, values[i]);
    Form form = component.form;
    TfoSpec spec = {tfo_output_dtype(values[i]), tfo_output_shape(values[i])};
    if (!how->needed(form, spec)) continue;
    bool has_no_rows = form.kind == KIND_SPARSE && spec.shape.rank == 1 &&
                       (form.shape.rank == 0 || form.shape.rank == 1);
    if (how->change == to_rows && has_no_rows)
      scope_invalid(s, "%s: component %zu is a sparse value of rank %d, which has no rows",
                    how->step, i, form.shape.rank);
    values[i] = how->change(s, values[i], form);
    if (component.name) values[i] = component_renamed(s, values[i], component.name);
  }
  return scope_ok(s) ? (TfoOutputs){values, components.count} : failed_outputs();
}

static void repack_element(TfoScope *s, TfoOutputs element, void *how) {
  data_run_on_reader(s);
  tfo_function_return(s, repack_values(s, element, how));
}

static const TfoData *repack(TfoScope *s, const TfoData *in, Repacking how) {
  if (!scope_ok(s)) return NULL;
  for (size_t i = 0; i < in->specs.count; i++)
    if (how.needed(in->forms[i], in->specs.data[i]))
      return data_map_lightly(s, in, repack_element, &how);
  return in;
}

TfoOutputs values_by_rows(TfoScope *s, TfoOutputs components, const char *step) {
  if (!scope_check_outputs(s, components, scope_format(s, "%s: the components", step)))
    return failed_outputs();
  return repack_values(s, components, &(Repacking){is_whole, to_rows, step});
}

const TfoData *data_by_rows(TfoScope *s, const TfoData *in, const char *step) {
  return repack(s, in, (Repacking){is_whole, to_rows, step});
}

const TfoData *data_ragged_whole(TfoScope *s, const TfoData *in) {
  return repack(s, in, (Repacking){.needed = is_ragged_rows, .change = to_whole});
}

static bool hold_ragged_alike(const TfoData *a, const TfoData *b) {
  for (size_t i = 0; i < a->specs.count && i < b->specs.count; i++)
    if (a->forms[i].kind == KIND_RAGGED && a->shapes.data[i].rank != b->shapes.data[i].rank)
      return false;
  return true;
}

TfoDatasets data_ragged_alike(TfoScope *s, TfoDatasets inputs) {
  bool alike = true;
  for (size_t i = 1; i < inputs.count; i++)
    alike &= hold_ragged_alike(inputs.data[0], inputs.data[i]);
  if (alike) return inputs;
  const TfoData **whole = scope_alloc(s, inputs.count, sizeof *whole);
  for (size_t i = 0; whole && i < inputs.count; i++)
    whole[i] = data_ragged_whole(s, inputs.data[i]);
  return scope_ok(s) ? (TfoDatasets){whole, inputs.count} : inputs;
}

const TfoData *data_paddable(TfoScope *s, const TfoData *in) {
  return repack(s, in, (Repacking){.needed = is_uneven_rows, .change = to_whole});
}

const TfoData *data_made_ragged(TfoScope *s, const TfoData *in) {
  return repack(s, in, (Repacking){.needed = is_uneven, .change = to_ragged});
}
