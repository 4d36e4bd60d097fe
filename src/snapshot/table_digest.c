#include "snapshot/table_digest.h"

#include <string.h>
#include <tfops/constant.h>
#include <tfops/flow.h>
#include <tfops/ops.h>

#include "graph/draft.h"
#include "graph/op.h"
#include "graph/scope.h"
#include "snapshot/request.h"

typedef struct Table {
  const TfoOp *maker;
  TfoOutput handle;
} Table;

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
  TfoOutput has_entries = tfo_greater(s, tfo_lookup_table_size_v2(s, table.handle), tfo_i64(s, 0));
  return tfo_at(tfo_flow_cond(s, tfo_logical_and(s, is_wanted, has_entries), TFO_NO_OUTPUTS,
                              digest_entries, digest_nothing, &table),
                0);
}

TfoOutput tables_digest(TfoScope *s, TfoOutputs tables, TfoOutput is_wanted) {
  OutputVector digests = {0};
  for (size_t i = 0; i < tables.count; i++)
    output_vector_push(s, &digests, digest_table(s, tables.data[i], is_wanted));
  return tables.count ? tfo_pack(s, outputs_of(digests)) : tfo_i64s(s, TFO_NO_INTS);
}
