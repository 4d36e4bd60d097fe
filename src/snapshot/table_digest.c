#include "snapshot/table_digest.h"

#include <string.h>
#include <tfops/constant.h>
#include <tfops/flow.h>
#include <tfops/ops.h>

#include "data/chain.h"
#include "graph/draft.h"
#include "graph/op.h"
#include "graph/scope.h"
#include "snapshot/request.h"

typedef struct Table {
  const TfoOp *maker;
  TfoOutput handle;
} Table;

static const char part_role[] = "_tfops_table_part";

TfoOutput table_variable(TfoScope *s, TfoSpec spec, const char *shared_name) {
  TfoAttrs attrs = TFO_ATTRS({"dtype", TFO_ATTR_DTYPE, .dtype = spec.dtype},
                             {"shape", TFO_ATTR_SHAPE, .shape = spec.shape},
                             {"shared_name", TFO_ATTR_STRING, .string = shared_name},
                             {part_role, TFO_ATTR_BOOL, .b = true});
  return op_output(tfo_op_build(s, "VarHandleOp", (TfoOutputLists){0}, .attrs = attrs), 0);
}

bool op_makes_table(const TfoOp *op) {
  return strstr(tfo_op_type(op), "HashTable") || op_has_role(op, part_role);
}

static TfoOutput hash_rows(TfoScope *s, TfoOutput rows) {
  return tfo_fingerprint(s, rows, tfo_str(s, "farmhash64"));
}

static void digest_entries(TfoScope *s, TfoOutputs none, void *user) {
  (void)none;
  const Table *table = user;
  TfoDType value_dtype = tfo_op_attr(table->maker, "value_dtype").dtype;
  TfoLookupTableExportV2Outputs entries = tfo_lookup_table_export_v2(
      s, table->handle, tfo_op_attr(table->maker, "key_dtype").dtype, value_dtype);
  TfoOutput hashes = hash_rows(s, entries.keys);
  if (value_dtype != TFO_VARIANT)
    hashes = hash_rows(
        s, tfo_concat_v2(s, TFO_OUTPUTS(hashes, hash_rows(s, entries.values)), tfo_i32(s, 1)));
  tfo_function_return(s, TFO_OUTPUTS(tfo_sum(s, tfo_bitcast(s, hashes, TFO_INT64), tfo_i32(s, 0))));
}

static void digest_variable(TfoScope *s, TfoOutputs none, void *user) {
  (void)none;
  const Table *table = user;
  TfoOutput value =
      tfo_read_variable_op(s, table->handle, tfo_op_attr(table->maker, "dtype").dtype);
  TfoOutput hash = hash_rows(s, tfo_expand_dims(s, value, tfo_i32(s, 0)));
  tfo_function_return(s, TFO_OUTPUTS(tfo_squeeze(s, tfo_bitcast(s, hash, TFO_INT64))));
}

/* A table that is filled once has no entries until then, and cannot be exported. */
static void digest_nothing(TfoScope *s, TfoOutputs none, void *user) {
  (void)none;
  bool is_mutable = strstr(tfo_op_type(((const Table *)user)->maker), "Mutable");
  tfo_function_return(s, TFO_OUTPUTS(tfo_i64(s, is_mutable ? 0 : TABLE_UNFILLED)));
}

static TfoOutput digest_table(TfoScope *s, TfoOutput handle, TfoOutput is_wanted) {
  Table table = {handle.op, handle};
  if (output_fault(s, handle))
    table.handle = op_output(op_clone(s, handle.op, TFO_NO_OUTPUTS, TFO_NO_OPS), 0);
  bool is_variable = op_has_role(handle.op, part_role);
  TfoOutput has_entries =
      is_variable ? tfo_var_is_initialized_op(s, table.handle)
                  : tfo_greater(s, tfo_lookup_table_size_v2(s, table.handle), tfo_i64(s, 0));
  return tfo_at(
      tfo_flow_cond(s, tfo_logical_and(s, is_wanted, has_entries), TFO_NO_OUTPUTS,
                    is_variable ? digest_variable : digest_entries, digest_nothing, &table),
      0);
}

TfoOutput tables_digest(TfoScope *s, TfoOutputs tables, TfoOutput is_wanted) {
  OutputVector digests = {0};
  for (size_t i = 0; i < tables.count; i++)
    output_vector_push(s, &digests, digest_table(s, tables.data[i], is_wanted));
  return tables.count ? tfo_pack(s, outputs_of(digests)) : tfo_i64s(s, TFO_NO_INTS);
}
