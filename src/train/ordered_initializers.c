/* Copies of variables' initializers that can share one run, since each op that takes the handle of
 * an earlier variable waits for that variable's initializer. Other ops are not copied. */
#include <pthread.h>

#include "graph/draft.h"
#include "rewrite/copy.h"
#include "train/private.h"

/* The user's data is a Map from each earlier variable's handle to the op that initializes it. */
static TfoOp *clone_if_it_waits(const Copier *copier, TfoOp *op, TfoOutputs inputs,
                                TfoOps controls) {
  TfoOp **waits = scope_alloc(copier->scope, controls.count + inputs.count, sizeof(TfoOp *));
  if (!waits) return NULL;
  size_t count = 0;
  bool changes = false;
  for (size_t i = 0; i < controls.count; i++) {
    waits[count++] = controls.data[i];
    changes |= controls.data[i] != op_control(op, (int)i);
  }
  for (size_t i = 0; i < inputs.count; i++) {
    TfoOp *initializer = map_get_at(copier->user, inputs.data[i].op, 0).pointer;
    if (initializer) waits[count++] = initializer;
    changes |= initializer || inputs.data[i].op != op_input(op, (int)i).op;
  }
  return changes ? op_clone(copier->scope, op, inputs, (TfoOps){waits, count}) : op;
}

TfoError *initializers_in_order(TfoScope *root, const Variable *const *variables, size_t count,
                                TfoOp **initializers) {
  /* Two threads may each initialize a session of one graph. */
  static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
  pthread_mutex_lock(&lock);
  Map earlier = {0};
  Copier copier;
  copier_begin(&copier, tfo_scope_sub(root, "initialize"));
  copier.clone = clone_if_it_waits;
  copier.user = &earlier;
  for (size_t i = 0; i < count && scope_ok(root); i++) {
    initializers[i] = copier_op(&copier, variables[i]->initializer);
    if (!map_put_at(&earlier, variables[i]->handle.op, 0, (MapValue){initializers[i], 0}))
      scope_check(root, error_no_memory());
  }
  copier_end(&copier);
  map_free(&earlier);
  TfoError *error = tfo_scope_take_error(root);
  pthread_mutex_unlock(&lock);
  return error;
}
