#include "features/lookup/store.h"

#include <tfops/eager.h>

#include "features/operand.h"
#include "snapshot/table_digest.h"
#include "tensor/tensor.h"
#include "train/train.h"

struct Store {
  const StoreKind *kind;
  const char *key;
  TfoOutput index;
  TfoOutput variables[STORE_PARTS];
  TfoDType dtypes[STORE_PARTS];

  /* In a graph, what each session starts with, and the ops that put it there. It is fed, since as
   * constants it would weigh on the graph and on every export. */
  TfoTensor *contents[STORE_PARTS];
  TfoFeed feeds[STORE_PARTS];
  TfoOp *fill;
  TfoOutput is_filled;
};

const char *store_key(const Store *store) { return store->key; }
TfoDType store_key_dtype(const Store *store) { return store->dtypes[0]; }

TfoOutput store_read(TfoScope *s, const Store *store, int part) {
  return tfo_read_variable_op(scope_on_host(s), store->variables[part], store->dtypes[part]);
}

static TfoOutputs read_parts(TfoScope *s, void *store) {
  TfoOutput parts[STORE_PARTS];
  for (int i = 0; i < STORE_PARTS; i++) parts[i] = store_read(s, store, i);
  return scope_join(s, (TfoOutputs){parts, STORE_PARTS}, TFO_NO_OUTPUTS);
}

static TfoOp *write_parts(TfoScope *s, TfoOutputs parts, void *user) {
  const Store *store = user;
  TfoOp *writes[STORE_PARTS];
  for (int i = 0; i < STORE_PARTS; i++)
    writes[i] = tfo_assign_variable_op(s, store->variables[i], parts.data[i]);
  StoreEntries entries = store->kind->entries(s, parts.data);
  return tfo_lookup_table_import_v2(s, store->index, entries.keys, entries.numbers,
                                    .control_inputs = {writes, STORE_PARTS});
}

static TfoError *prepare_session(TfoSession *session, void *user) {
  const Store *store = user;
  if (!store->fill) return NULL;
  TfoTensor *answer;
  TRY(tfo_session_run(session, TFO_NO_FEEDS, TFO_OUTPUTS(store->is_filled), TFO_NO_OPS, &answer));
  bool is_filled = tensor_int(answer, 0);
  tfo_tensor_free(answer);
  if (is_filled) return NULL;
  return tfo_session_run(session, (TfoFeeds){store->feeds, STORE_PARTS}, TFO_NO_OUTPUTS,
                         TFO_OPS(store->fill), NULL);
}

/* Asking a variable, and not the index, also makes the export of an empty store fail. */
static TfoOutput has_entries(TfoScope *s, const Store *store) {
  return tfo_var_is_initialized_op(s, store->variables[STORE_PARTS - 1]);
}

static void free_contents(TfoTensor **contents) {
  for (int i = 0; i < STORE_PARTS; i++) {
    tfo_tensor_free(contents[i]);
    contents[i] = NULL;
  }
}

static void release_store(void *store) { free_contents(((Store *)store)->contents); }

static void fill_now(TfoScope *home, Store *store) {
  TfoScope *passing = passing_scope(home);
  TfoOutput parts[STORE_PARTS];
  for (int i = 0; i < STORE_PARTS; i++)
    parts[i] = constant_from_tensor(passing, store->contents[i]);
  write_parts(passing, (TfoOutputs){parts, STORE_PARTS}, store);
  tfo_scope_free(passing);
  free_contents(store->contents);
}

static void plan_filling(TfoScope *home, Store *store, const TfoSpec *specs) {
  TfoOutput parts[STORE_PARTS];
  for (int i = 0; i < STORE_PARTS; i++) {
    parts[i] = tfo_placeholder(home, specs[i].dtype, .shape = specs[i].shape);
    store->feeds[i] = (TfoFeed){parts[i], store->contents[i]};
  }
  store->fill = write_parts(home, (TfoOutputs){parts, STORE_PARTS}, store);
  store->is_filled = has_entries(home, store);
}

static const char *part_key(TfoScope *s, const char *key, const char *part_name) {
  return key ? scope_format(s, "%s/%s", key, part_name) : NULL;
}

bool store_check_name(TfoScope *s, const StoreKind *kind, const char *name) {
  if (!name || !*name)
    return scope_invalid(s, "a %s needs a name, which starts its keys in checkpoints", kind->noun);
  const char *key = state_key(s, name);
  for (int i = 0; i < STORE_PARTS; i++) state_check_key(s, part_key(s, key, kind->part_names[i]));
  return scope_ok(s);
}

static bool build_store(TfoScope *home, Store *store, const TfoSpec *specs) {
  const char *keys[STORE_PARTS];
  for (int i = 0; i < STORE_PARTS; i++) {
    keys[i] = part_key(home, store->key, store->kind->part_names[i]);
    store->dtypes[i] = specs[i].dtype;
    store->variables[i] = table_variable(home, specs[i], keys[i]);
  }
  store->index = tfo_mutable_hash_table_v2(home, specs[0].dtype, TFO_INT64,
                                           .shared_name = part_key(home, keys[0], "index"));
  if (store->contents[0] && tfo_eager_is_on(home))
    fill_now(home, store);
  else if (store->contents[0])
    plan_filling(home, store, specs);
  StateSource source = {{keys, STORE_PARTS}, {specs, STORE_PARTS}, read_parts,
                        write_parts,         prepare_session,      .user = store};
  return scope_ok(home) && state_add(home, &source);
}

Store *store_new(TfoScope *s, const StoreKind *kind, const char *name,
                 const TfoSpec specs[STORE_PARTS], TfoTensor *contents[STORE_PARTS]) {
  TfoScope *home = store_check_name(s, kind, name) ? scope_on_host(home_scope(s)) : NULL;
  Store *store = scope_alloc(home, 1, sizeof *store);
  if (!store) {
    free_contents(contents);
    return NULL;
  }
  *store = (Store){.kind = kind, .key = state_key(s, name)};
  for (int i = 0; i < STORE_PARTS; i++) {
    store->contents[i] = contents[i];
    contents[i] = NULL;
  }
  if (!scope_defer(home, release_store, store)) return NULL;
  return build_store(tfo_eager_is_on(home) ? home : tfo_scope_sub(home, kind->noun), store, specs)
             ? store
             : NULL;
}

bool store_check(TfoScope *s, const char *call, const StoreKind *kind, const Store *store) {
  if (!store) return scope_invalid(s, "%s: the %s is NULL", call, kind->noun);
  return operand_check_usable(s, call, kind->noun, store->index);
}

/* An index that nothing has filled would silently find no key. */
TfoOutput store_find(TfoScope *s, const Store *store, TfoOutput keys, int64_t absent) {
  s = scope_on_host(s);
  const char *advice = scope_format(
      s, "the %s `%s` is empty: call tfo_var_initialize, or restore a checkpoint that has it",
      store->kind->noun, store->key);
  keys = operand_asserted(s, keys, has_entries(s, store), TFO_OUTPUTS(tfo_str(s, advice)));
  return shaped_like(s, tfo_lookup_table_find_v2(s, store->index, keys, tfo_i64(s, absent)), keys);
}

TfoOutput store_rows(TfoScope *s, const Store *store, int part, TfoOutput places,
                     TfoOutput fallback) {
  TfoOutput all = store_read(s, store, part), wanted = flattened(s, places);
  TfoOutput last = as_dtype(s, shifted(s, -1, dim_of(s, all, 0)), TFO_INT64);
  TfoOutput nearest = tfo_clip_by_value(s, wanted, tfo_i64(s, 0), last);
  TfoOutput rows = tfo_gather_v2(s, all, nearest, tfo_i32(s, 0));
  rows = tfo_select_v2(s, aligned_left(s, tfo_equal(s, nearest, wanted), rows), rows, fallback);
  return tfo_reshape(
      s, rows, joined(s, shape_of(s, places), span_of(s, shape_of(s, all), 0, 1, TO_THE_END)));
}

TfoTensor *store_contents_of(TfoScope *s, const char *call, const char *name, TfoOutput x) {
  TfoTensor *value = NULL;
  if (scope_ok(s)) scope_check(s, error_prefix(tfo_output_value(x, &value), "%s: %s", call, name));
  return value;
}
