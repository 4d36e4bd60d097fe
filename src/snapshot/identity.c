#include "snapshot/identity.h"

#include <stdlib.h>
#include <string.h>
#include <tfops/constant.h>
#include <tfops/ops.h>

#include "graph/attr.h"
#include "graph/function.h"
#include "graph/op.h"
#include "graph/scope.h"
#include "tensor/shape.h"

typedef struct Identity {
  TfoScope *scope;
  TfoOutputs steps;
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
  } else {
    describe_op(identity, origin.op);
  }
}

TfoOutput identity_hash(TfoScope *s, Sources sources) {
  if (sources.has_callback) refuse(s, "what a C callback makes");
  char *text = NULL;
  size_t size = 0;
  Identity identity = {s, sources.steps, open_memstream(&text, &size), {0}};
  for (size_t i = 0; identity.text && i < sources.steps.count && scope_ok(s); i++) {
    const TfoOp *op = sources.steps.data[i].op;
    describe_op(&identity, op);
    for (int k = 0; k < op_input_count(op); k++) describe_input(&identity, op_input(op, k));
  }
  bool is_whole = identity.text && !ferror(identity.text);
  if ((identity.text && fclose(identity.text) != 0) || !is_whole) scope_check(s, error_no_memory());
  output_vector_push(s, &identity.values, tfo_str(s, text));
  free(text);
  TfoOutputs parts = {identity.values.data, identity.values.count};
  return tfo_cast(s, hash_string(s, tfo_string_join(s, parts, .separator = " ")), TFO_UINT64);
}
