/* What raw ops declare of a dataset's elements. The engine takes output_types and output_shapes on
 * trust, so a wrong one fails far from its cause, or never. */
#include <string.h>

#include "graph/function.h"
#include "graph/op.h"
#include "guard/dataset.h"
#include "tensor/shape.h"

Elements elements_of(TfoOutput handle) {
  static const TfoDType string = TFO_STRING;
  static const int64_t no_dims[1];
  static const TfoShape scalar = {no_dims, 0};
  handle = function_origin(handle);
  while (handle.op && op_is(handle.op, "Identity"))
    handle = function_origin(tfo_op_inputs(handle.op).data[0]);
  if (!handle.op) return (Elements){0};

  const char *type = tfo_op_type(handle.op);
  if (op_has_trait(handle.op, TRAIT_YIELDS_STRINGS)) return (Elements){{&string, 1}, {&scalar, 1}};
  /* Other ops with these attrs, such as IteratorGetNext, describe their own outputs. */
  bool is_iterator = strstr(type, "Iterator") && tfo_output_dtype(handle) == TFO_RESOURCE &&
                     !strstr(type, "GetNext");
  if (!is_iterator && !op_has_trait(handle.op, TRAIT_MAKES_DATASET)) return (Elements){0};
  TfoAttr dtypes = tfo_op_attr(handle.op, "output_types");
  if (dtypes.kind == TFO_ATTR_NONE) dtypes = tfo_op_attr(handle.op, "Toutput_types");
  TfoAttr shapes = tfo_op_attr(handle.op, "output_shapes");
  if (dtypes.kind != TFO_ATTR_DTYPES || shapes.kind != TFO_ATTR_SHAPES) return (Elements){0};
  return (Elements){dtypes.dtypes, shapes.shapes};
}

TfoError *elements_compare(Elements a, const char *a_name, Elements b, const char *b_name) {
  if (!a.dtypes.count || !b.dtypes.count) return NULL;
  if (a.dtypes.count != b.dtypes.count)
    return error_invalid("the number of components is %zu in %s, but %zu in %s", a.dtypes.count,
                         a_name, b.dtypes.count, b_name);
  for (size_t i = 0; i < a.dtypes.count; i++) {
    if (a.dtypes.data[i] != b.dtypes.data[i])
      return error_invalid("component %zu is %s in %s, but %s in %s", i,
                           tfo_dtype_name(a.dtypes.data[i]), a_name,
                           tfo_dtype_name(b.dtypes.data[i]), b_name);
    if (i < a.shapes.count && i < b.shapes.count &&
        !shape_is_compatible(a.shapes.data[i], b.shapes.data[i]))
      return error_invalid("component %zu is %s in %s, but %s in %s", i,
                           shape_text(a.shapes.data[i]).text, a_name,
                           shape_text(b.shapes.data[i]).text, b_name);
  }
  return NULL;
}

bool guard_elements(Draft *draft, Elements actual, const char *source) {
  TfoDTypes dtypes = draft_attr(draft, "output_types").dtypes;
  TfoShapes shapes = draft_attr(draft, "output_shapes").shapes;
  if (shapes.count != dtypes.count)
    return draft_invalid(draft, "output_shapes has %zu items, but output_types has %zu",
                         shapes.count, dtypes.count);
  return draft_check(draft, elements_compare((Elements){.dtypes = dtypes}, "output_types", actual,
                                             source)) &&
         draft_check(draft,
                     elements_compare((Elements){dtypes, shapes}, "output_shapes", actual, source));
}

bool guard_same_elements(Draft *draft) {
  return guard_elements(draft, elements_of(draft_inputs_at(draft, 0).data[0]), "the input");
}
