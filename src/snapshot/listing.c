#include "snapshot/listing.h"

#include "rewrite/copy.h"

static TfoOp *value_edge(TfoOp *op, int edge, void *user) {
  (void)user;
  TfoOutput value = edge_value(op, edge);
  TfoDType dtype = tfo_output_dtype(value);
  return dtype == TFO_VARIANT || dtype == TFO_RESOURCE ? NULL : value.op;
}

int listing_position(const Listing *listing, const TfoOp *op) {
  for (size_t i = 0; i < listing->ops.count; i++)
    if (listing->ops.data[i] == op) return (int)i;
  return -1;
}

static bool belongs(const Listing *listing, const TfoOp *op) {
  for (int i = 0; i < op_input_count(op); i++)
    if (listing_position(listing, op_input(op, i).op) >= 0) return true;
  return op_is(op, "MatchingFiles");
}

static bool may_be_copied(const TfoOp *op) {
  return !op_def(op)->effect && !op_def(op)->has_functions &&
         !op_has_trait(op, TRAIT_READS_FILES | TRAIT_DATAFLOW | TRAIT_MAKES_DATASET);
}

Listing listing_of(TfoScope *s, TfoOutputs values) {
  Walk walk = {.edge = value_edge};
  for (size_t i = 0; i < values.count && scope_ok(s); i++)
    scope_check(s, walk_from(&walk, values.data[i].op));
  Listing listing = {.ops.data = scope_alloc(s, walk.ops.count, sizeof(TfoOp *))};
  bool is_sound = listing.ops.data;
  for (size_t i = 0; is_sound && i < walk.ops.count; i++) {
    TfoOp *op = walk.ops.data[i];
    if (!belongs(&listing, op)) continue;
    listing.ops.data[listing.ops.count++] = op;
    is_sound = op_is(op, "MatchingFiles") || may_be_copied(op);
  }
  walk_free(&walk);
  return is_sound ? listing : (Listing){0};
}

static void bind_unlisted(Copier *copier, const Listing *listing, TfoOutputs values) {
  for (size_t i = 0; i < values.count; i++)
    if (listing_position(listing, values.data[i].op) < 0)
      copier_bind(copier, values.data[i], values.data[i]);
}

TfoOutputs listing_copy(TfoScope *s, const Listing *listing, TfoOutputs values) {
  TfoOutput *copies = scope_alloc(s, values.count, sizeof *copies);
  if (!copies) return failed_outputs();
  Copier copier;
  copier_begin(&copier, s);
  copier.awaits = copier_awaits_nothing;
  bind_unlisted(&copier, listing, values);
  for (size_t i = 0; i < listing->ops.count; i++)
    bind_unlisted(&copier, listing, tfo_op_inputs(listing->ops.data[i]));
  for (size_t i = 0; i < values.count; i++) copies[i] = copier_value(&copier, values.data[i]);
  copier_end(&copier);
  return (TfoOutputs){copies, values.count};
}

/* That call passes the matches through an Identity, which waits for its check. */
TfoOutputs listing_required(TfoScope *s, const Listing *listing) {
  OutputVector matches = {0};
  for (size_t i = 0; i < listing->ops.count; i++) {
    const TfoOp *op = listing->ops.data[i];
    if (op_is(op, "Identity") && op_is(op_input(op, 0).op, "MatchingFiles"))
      output_vector_push(s, &matches, op_input(op, 0));
  }
  return outputs_of(matches);
}
