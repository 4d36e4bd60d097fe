#include "snapshot/identity.h"

#include <stdlib.h>
#include <string.h>
#include <tfops/constant.h>
#include <tfops/eager.h>
#include <tfops/ops.h>

#include "data/passes.h"
#include "graph/attr.h"
#include "graph/function.h"
#include "graph/op.h"
#include "graph/scope.h"
#include "tensor/shape.h"

typedef struct Identity {
  TfoScope *scope;
  TfoOutputs steps;
  const Listing *listing;
  bool is_recipe;
  FILE *text;          /* what is known now */
  OutputVector values; /* strings that stand for what is known later */
} Identity;

static void refuse(TfoScope *scope, const char *what) {
  scope_invalid(scope, "snapshot: no hash covers %s, so it needs snapshot_name", what);
}

/* A function's name ends in a hash of its body. */
static void describe_op(Identity *identity, const TfoOp *op) {
  const char *type = tfo_op_type(op);
  if (strcmp(type, "Placeholder") == 0 || strcmp(type, "Const") == 0)
    refuse(identity->scope, "a dataset, variant or resource that is made elsewhere");
  fprintf(identity->text, "\n%s", type);
  TfoAttrs attrs = tfo_op_attrs(op);
  for (size_t i = 0; i < attrs.count; i++) {
    const TfoAttr *attr = &attrs.data[i];
    if (attr->name[0] == '_') continue;
    if (attr->kind == TFO_ATTR_FUNCTION && attr->function && !function_scope(attr->function))
      refuse(identity->scope, "a function that came with a loaded graph");
    fprintf(identity->text, " %s=", attr->name);
    attr_write(attr_is_made_name(attr) ? &(TfoAttr){.kind = TFO_ATTR_STRING, .string = ""} : attr,
               identity->text);
  }
}

static TfoOutput hash_string(TfoScope *s, TfoOutput text) {
  return tfo_string_to_hash_bucket_fast(s, text, INT64_MAX);
}

static void describe_value(Identity *identity, TfoOutput value) {
  TfoScope *s = identity->scope;
  int listed = listing_position(identity->listing, value.op);
  if (listed >= 0 && identity->is_recipe) {
    fprintf(identity->text, " listed %d:%d", listed, value.index);
    return;
  }
  if (listed >= 0 && !tfo_eager_is_on(s))
    value = tfo_at(listing_copy(s, identity->listing, TFO_OUTPUTS(value)), 0);
  if (is_drawn_seed(value)) value = tfo_i64(s, 0);
  TfoDType dtype = tfo_output_dtype(value);
  if (value.op && !dtype_is_floating(dtype) && !dtype_is_integer(dtype) &&
      !dtype_is_complex(dtype) && dtype != TFO_BOOL && dtype != TFO_STRING)
    refuse(s, tfo_dtype_name(dtype));
  fputs(" value", identity->text);
  output_vector_push(s, &identity->values,
                     tfo_as_string(s, hash_string(s, tfo_serialize_tensor(s, value))));
}

static void describe_input(Identity *identity, TfoOutput input) {
  TfoOutput origin = function_origin(input);
  if (tfo_output_dtype(input) == TFO_VARIANT) {
    for (size_t i = 0; i < identity->steps.count; i++)
      if (output_equal(identity->steps.data[i], origin))
        fprintf(identity->text, " step %zu:%d", i, origin.index);
  } else if (tfo_output_dtype(input) != TFO_RESOURCE) {
    describe_value(identity, input);
  } else if (op_is(origin.op, "VarHandleOp")) {
    TfoDType dtype = tfo_op_attr(origin.op, "dtype").dtype;
    describe_value(identity, tfo_read_variable_op(identity->scope, origin, dtype));
  } else if (op_is(origin.op, "AnonymousSeedGenerator")) {
    fputs("\nDummySeedGenerator", identity->text); /* as release 1.0 built a shuffle */
  } else {
    describe_op(identity, origin.op);
  }
}

static void describe_with_inputs(Identity *identity, const TfoOp *op) {
  if (!identity->text || !scope_ok(identity->scope)) return;
  describe_op(identity, op);
  for (int k = 0; k < op_input_count(op); k++) describe_input(identity, op_input(op, k));
}

static TfoOutput hash_steps(TfoScope *s, Sources sources, const Listing *listing, bool is_recipe) {
  if (sources.has_callback) refuse(s, "what a C callback makes");
  char *text = NULL;
  size_t size = 0;
  Identity identity = {s, sources.steps, listing, is_recipe, open_memstream(&text, &size), {0}};
  for (size_t i = 0; i < sources.steps.count; i++)
    describe_with_inputs(&identity, sources.steps.data[i].op);
  for (size_t i = 0; is_recipe && i < listing->ops.count; i++)
    describe_with_inputs(&identity, listing->ops.data[i]);
  bool is_whole = identity.text && !ferror(identity.text);
  if ((identity.text && fclose(identity.text) != 0) || !is_whole) scope_check(s, error_no_memory());
  output_vector_push(s, &identity.values, tfo_str(s, text));
  free(text);
  TfoOutputs parts = {identity.values.data, identity.values.count};
  return tfo_cast(s, hash_string(s, tfo_string_join(s, parts, .separator = " ")), TFO_UINT64);
}

TfoOutput identity_hash(TfoScope *s, Sources sources, const Listing *listing) {
  return hash_steps(s, sources, listing, false);
}

TfoOutput identity_recipe(TfoScope *s, Sources sources, const Listing *listing) {
  return hash_steps(s, sources, listing, true);
}
