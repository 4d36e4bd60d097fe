#include "rewrite/add_outputs.h"

#include <string.h>

#include "exec/session.h"
#include "graph/attr.h"
#include "graph/draft.h"
#include "graph/op.h"
#include "graph/placement.h"
#include "rewrite/imported_body.h"

bool op_can_grow(const TfoOp *op) {
  return op_node(op) && op_def(op)->has_functions && !op_is_in_session(op);
}

TfoScope *op_home(const TfoOp *op) {
  if (op_function(op)) return op_scope(op);
  return scope_on_task_of(tfo_scope_sub(op_scope(op), "tape"), op);
}

TfoOps op_controls_in(const TfoOp *op, const TfoScope *scope) {
  bool usable = op_node(op) && op_control_count(op) && scope && op_is_in(op, scope);
  return usable ? tfo_op_control_inputs(op) : TFO_NO_OPS;
}

TfoShapes op_shapes_padded(TfoScope *scope, const TfoOp *op, size_t count) {
  TfoShape *shapes = scope_alloc(scope, count, sizeof(TfoShape));
  for (size_t i = 0; shapes && i < count; i++)
    shapes[i] =
        i < (size_t)op_output_count(op) ? tfo_output_shape(op_output(op, i)) : TFO_UNKNOWN_SHAPE;
  return (TfoShapes){shapes, shapes ? count : 0};
}

TfoOp *op_twin(TfoScope *scope, const TfoOp *op, TfoAttrs attrs, TfoOutputs more) {
  TfoAttrs old = tfo_op_attrs(op);
  TfoAttr *all = scope_alloc(scope, old.count, sizeof(TfoAttr));
  if (!all) return NULL;
  size_t count = 0;
  for (size_t i = 0; i < old.count; i++) {
    if (old.data[i].name[0] == '_' && !attr_is_portable(old.data[i].name)) continue;
    all[count] = old.data[i];
    for (size_t k = 0; k < attrs.count; k++)
      if (strcmp(attrs.data[k].name, old.data[i].name) == 0) all[count] = attrs.data[k];
    count++;
  }
  TfoOutputs lists[DEF_MAX_ARGS];
  int last = op_def(op)->input_count - 1;
  for (int i = 0; i < last; i++) lists[i] = op_input_list(op, i);
  lists[last] = scope_join(scope, op_input_list(op, last), more);
  return tfo_op_build(scope_unguarded(scope), tfo_op_type(op), ((TfoOutputLists){lists, last + 1}),
                      .attrs = {all, count}, .control_inputs = op_controls_in(op, scope));
}
