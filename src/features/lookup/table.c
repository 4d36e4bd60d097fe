/* Tables. The index gives the place of a key's row among the values. */
#include <string.h>
#include <tfops/table.h>

#include "features/by_name.h"
#include "features/fit/reading.h"
#include "features/lookup/store.h"
#include "features/lookup/tally.h"
#include "tensor/tensor.h"

struct TfoTable {
  const Store *store;
};

enum { KEYS, VALUES, DEFAULT_VALUE };

/* SelectV2 broadcasts over no more axes than this. */
enum { MAX_VALUES_RANK = 5 };

static StoreEntries entries_of(TfoScope *s, const TfoOutput *parts) {
  return (StoreEntries){parts[KEYS], places_of(s, parts[KEYS])};
}

static const StoreKind kind = {"table", {"keys", "values", "default_value"}, entries_of};

static TfoError *check_contents(TfoTensor *const *contents) {
  TfoSpec keys = tensor_spec(contents[KEYS]), values = tensor_spec(contents[VALUES]);
  if (keys.shape.rank != 1 || !keys.shape.dims[0])
    return error_invalid("the keys must be a vector that is not empty, not %s",
                         spec_text(keys).text);
  if (values.shape.rank < 1 || values.shape.rank > MAX_VALUES_RANK ||
      values.shape.dims[0] != keys.shape.dims[0])
    return error_invalid(
        "the values must have a row of rank 4 or less for each key, but they are %s and the keys "
        "are %s",
        spec_text(values).text, spec_text(keys).text);
  TfoSpec row = {values.dtype, {values.shape.dims + 1, values.shape.rank - 1}};
  const TfoTensor *fallback = contents[DEFAULT_VALUE];
  if (!tensor_fits(fallback, row) && !tensor_fits(fallback, (TfoSpec){row.dtype, TFO_SCALAR}))
    return error_invalid("default_value is %s, but a row of the values is %s",
                         spec_text(tensor_spec(fallback)).text, spec_text(row).text);
  return tokens_check_distinct(contents[KEYS], "key");
}

/* Frees the contents, any of which may be NULL after an error. */
static TfoTable *table_of(TfoScope *s, const char *call, const char *name, TfoTensor **contents,
                          TfoOutput default_value) {
  if (operand_check(s, call, "default_value", default_value, any_dtype))
    contents[DEFAULT_VALUE] = store_contents_of(s, call, "default_value", default_value);
  TfoSpec specs[STORE_PARTS] = {0};
  int64_t dims[MAX_VALUES_RANK] = {-1};
  if (scope_ok(s) && scope_check(s, error_prefix(check_contents(contents), "%s", call))) {
    /* A checkpoint may bring another number of rows. */
    TfoSpec values = tensor_spec(contents[VALUES]);
    memcpy(dims + 1, values.shape.dims + 1, (size_t)(values.shape.rank - 1) * sizeof *dims);
    specs[KEYS] = (TfoSpec){tfo_tensor_dtype(contents[KEYS]), {dims, 1}};
    specs[VALUES] = (TfoSpec){values.dtype, {dims, values.shape.rank}};
    specs[DEFAULT_VALUE] =
        (TfoSpec){values.dtype, {dims + 1, tfo_tensor_shape(contents[DEFAULT_VALUE]).rank}};
  }
  TfoTable table = {store_new(s, &kind, name, specs, contents)};
  return feature_keep(s, kind.noun, name, &table, sizeof table);
}

TfoTable *tfo_table_new(TfoScope *s, const char *name, TfoOutput keys, TfoOutput values,
                        TfoOutput default_value) {
  const char *call = "tfo_table_new";
  TfoTable *known = feature_reused(s, kind.noun, name);
  if (known) return known;
  if (!operand_check(s, call, "values", values, any_dtype)) return NULL;
  TfoTensor *contents[STORE_PARTS] = {0};
  contents[KEYS] = store_contents_of(s, call, "keys", tokens_of(s, call, "keys", keys));
  contents[VALUES] = store_contents_of(s, call, "values", values);
  return table_of(s, call, name, contents, default_value);
}

static void give_entries(TfoScope *s, TfoOutputs batch, void *call) {
  TfoOutput keys = tokens_of(s, call, "the keys", batch.data[KEYS]);
  if (operand_check(s, call, "the values", batch.data[VALUES], any_dtype))
    tfo_function_return(s, TFO_OUTPUTS(keys, batch.data[VALUES]));
}

TfoTable *tfo_table_from_data(TfoScope *s, const char *name, const TfoData *data,
                              TfoOutput default_value) {
  const char *call = "tfo_table_from_data";
  TfoTable *known = feature_reused(s, kind.noun, name);
  if (known) return known;
  if (!reading_check(s, call, data) || !store_check_name(s, &kind, name)) return NULL;
  size_t count = tfo_data_specs(data).count;
  if (count != 2)
    scope_invalid(s, "%s: an element must be a key and a value, but it has %zu components", call,
                  count);
  TfoTensor *contents[STORE_PARTS] = {0};
  reading_stack(s, call, data, give_entries, contents);
  return table_of(s, call, name, contents, default_value);
}

TfoOutput tfo_table_lookup(TfoScope *s, const TfoTable *table, TfoOutput keys) {
  const char *call = "tfo_table_lookup";
  if (!store_check(s, call, &kind, table ? table->store : NULL) || !table) return FAILED_OUTPUT;
  const Store *store = table->store;
  TfoOutput places =
      store_find(s, store, tokens_as(s, call, "keys", keys, store_key_dtype(store)), -1);
  return store_rows(s, store, VALUES, places, store_read(s, store, DEFAULT_VALUE));
}
