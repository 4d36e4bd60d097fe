/* The op that loaders run once they have restored an exported model. */
#include <tfops/ops.h>

#include "graph/draft.h"
#include "model/export.h"
#include "rewrite/copy.h"

static bool is_filled(const Export *job, TfoOutput table) {
  for (size_t i = 0; i < job->fills.count; i++)
    if (output_equal(op_input(job->fills.data[i].op, 0), table)) return true;
  return false;
}

/* Signatures may need the same ops, and must not fill the tables again, so copies do the waiting.
 */
static TfoOp *clone_after_fills(const Copier *copier, TfoOp *op, TfoOutputs inputs,
                                TfoOps controls) {
  bool waits = false;
  for (size_t i = 0; i < inputs.count; i++)
    waits |=
        is_filled(copier->user, inputs.data[i]) || inputs.data[i].op != op_input(op, (int)i).op;
  for (size_t i = 0; i < controls.count; i++) waits |= controls.data[i] != op_control(op, (int)i);
  return waits ? op_clone(copier->scope, op, inputs, controls) : op;
}

/* Puts the user's init ops in `ops`, or copies that use the tables only after `fills`. */
static void find_users_ops(Export *job, TfoOps fills, TfoOp **ops) {
  TfoScope *s = tfo_scope_sub(job->target, scope_format(job->target, "%s_init", job->prefix));
  Copier copier;
  copier_begin(&copier, tfo_scope_with_control_inputs(s, fills));
  copier.clone = clone_after_fills;
  copier.user = job;
  for (size_t i = 0; i < job->init_ops.count; i++) {
    ops[i] = tfo_scope_find(job->target, tfo_op_name(job->init_ops.data[i].op)).op;
    if (job->init_uses_fills) ops[i] = copier_op(&copier, ops[i]);
  }
  copier_end(&copier);
}

TfoError *export_init_op(Export *job) {
  TfoScope *s = job->target;
  size_t count = 0;
  TfoOp **ops =
      scope_alloc(s, job->fills.count + job->assets.count + job->init_ops.count, sizeof *ops);
  if (!ops) return scope_status(s);
  for (size_t i = 0; i < job->fills.count; i++) ops[count++] = job->fills.data[i].op;
  for (size_t i = 0; i < job->assets.count; i++) ops[count++] = export_asset_store(job, i);
  find_users_ops(job, (TfoOps){ops, job->fills.count}, ops + count);
  job->init_op = tfo_no_op(s, .name = scope_format(s, "%s/init", job->prefix),
                           .control_inputs = {ops, count + job->init_ops.count});
  return scope_status(s);
}
