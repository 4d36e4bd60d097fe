/* The variables and tables of an exported model, and the saver that restores them.
 *
 * When Python loads such a model and saves it again, it keeps the variables and the init op, but
 * not the saver. So the saver restores a table's contents to variables, and the init op fills the
 * table from those. */
#include <string.h>
#include <tfops/constant.h>
#include <tfops/ops.h>

#include "graph/function.h"
#include "graph/op.h"
#include "graph/op_list.h"
#include "model/export.h"
#include "train/train.h"

enum { MAX_PARTS = 2, SAVER_V2 = 2 };

static TfoDType dtype_attr(TfoOutput holder, const char *name) {
  return tfo_op_attr(holder.op, name).dtype;
}

static void read_resource(TfoScope *s, TfoOutput holder, TfoOutput *parts) {
  parts[0] = tfo_read_variable_op(s, holder, dtype_attr(holder, "dtype"));
}

static TfoOp *write_resource(TfoScope *s, TfoOutput holder, const TfoOutput *parts) {
  return tfo_assign_variable_op(s, holder, parts[0]);
}

static void read_reference(TfoScope *s, TfoOutput holder, TfoOutput *parts) {
  parts[0] = tfo_identity(s, holder);
}

static TfoOp *write_reference(TfoScope *s, TfoOutput holder, const TfoOutput *parts) {
  return tfo_assign(s, holder, parts[0]).op;
}

static void read_table(TfoScope *s, TfoOutput holder, TfoOutput *parts) {
  TfoLookupTableExportV2Outputs contents = tfo_lookup_table_export_v2(
      s, holder, dtype_attr(holder, "key_dtype"), dtype_attr(holder, "value_dtype"));
  parts[0] = contents.keys;
  parts[1] = contents.values;
}

static TfoOp *write_table(TfoScope *s, TfoOutput holder, const TfoOutput *parts) {
  return tfo_lookup_table_import_v2(s, holder, parts[0], parts[1]);
}

typedef struct Kind {
  const char *type;
  int part_count; /* 1 for a variable */
  void (*read)(TfoScope *scope, TfoOutput holder, TfoOutput *parts);
  TfoOp *(*write)(TfoScope *scope, TfoOutput holder, const TfoOutput *parts);
} Kind;

static const Kind kinds[] = {
    {"VarHandleOp", 1, read_resource, write_resource},
    {"VariableV2", 1, read_reference, write_reference},
    {"Variable", 1, read_reference, write_reference},
    {"HashTableV2", 2, read_table, write_table},
    {"MutableHashTableV2", 2, read_table, write_table},
    {"MutableHashTableOfTensorsV2", 2, read_table, write_table},
    {"MutableDenseHashTableV2", 2, read_table, write_table},
};

/* A variable or a table. */
typedef struct Holder {
  const Kind *kind;
  TfoOutput copy; /* in the target */
  size_t first;   /* of its keys */
  bool trainable;
  bool is_filled_late; /* by the init op */
} Holder;

typedef struct Holders {
  Holder *data;
  size_t count;
  const char **keys;
  TfoOutput *values;
  size_t key_count;
  Map taken;
  Map assigned; /* what the init ops assign to */
} Holders;

static TfoError *find_assigned(const Walk *init, Map *assigned) {
  for (size_t i = 0; i < init->ops.count; i++)
    if (op_is(init->ops.data[i], "AssignVariableOp") || op_is(init->ops.data[i], "Assign"))
      TRY(positions_add(assigned, op_input(init->ops.data[i], 0), i));
  return NULL;
}

/* A table that cannot change, or a variable of no interest such as an asset's path. */
static bool is_set_by_init_ops(const Export *job, const Holders *holders, const TfoOp *op) {
  if (!walk_has(&job->initializing, op) || variable_of(op_output(op, 0))) return false;
  return positions_come_from(&holders->assigned, op) || op_is(op, "HashTableV2");
}

static void release_map(void *map) { map_free(map); }

/* The source's ops that read a holder are built once, however often it is exported. */
static const TfoOutput *read_in_source(TfoScope *source, const Kind *kind, TfoOutput holder) {
  const Variable *variable = variable_of(holder);
  if (variable) return variable_values(variable).data;
  Map *built = scope_extension(source, "export reads", sizeof *built, release_map);
  TfoOutput *parts = built ? map_get(built, tfo_op_name(holder.op)) : NULL;
  if (parts) return parts;
  parts = scope_alloc(source, MAX_PARTS, sizeof *parts);
  if (!parts) return NULL;
  kind->read(source, holder, parts);
  if (!scope_ok(source)) return NULL;
  if (!map_put(built, tfo_op_name(holder.op), parts)) scope_check(source, error_no_memory());
  return parts;
}

static const char *key_of(const TfoOp *op) {
  const Variable *variable = variable_of(op_output(op, 0));
  const char *shared = tfo_op_attr(op, "shared_name").string;
  return variable ? variable_key(variable) : shared && *shared ? shared : tfo_op_name(op);
}

static TfoError *add_holder(Export *job, Holders *holders, const Kind *kind, const TfoOp *op) {
  static const char *const suffixes[MAX_PARTS][MAX_PARTS] = {{""}, {"-keys", "-values"}};
  TfoScope *s = job->target;
  const EmbeddingExport *embedding = &job->embedding;
  size_t table = outputs_find(embedding->handles, op_output(op, 0));
  bool is_embedding = table < embedding->handles.count;
  const TfoOutput *values = is_embedding ? &embedding->values.data[table]
                                         : read_in_source(job->source, kind, op_output(op, 0));
  TRY(scope_status(job->source));
  const Variable *variable = variable_of(op_output(op, 0));
  /* The init ops that use a table are copied to wait for it, and a loop's cycle cannot be. */
  bool is_used = walk_has(&job->initializing, op);
  bool is_filled_late = kind->part_count > 1 && !(is_used && graph_flags(s) & GRAPH_HAS_FRAMES);
  job->init_uses_fills |= is_filled_late && is_used;
  holders->data[holders->count++] =
      (Holder){kind, tfo_scope_find(s, tfo_op_name(op)), holders->key_count,
               is_embedding || (variable && variable_is_trainable(variable)), is_filled_late};
  for (int i = 0; i < kind->part_count; i++) {
    char *key = scope_format(s, "%s%s", is_embedding ? embedding->keys.data[table] : key_of(op),
                             suffixes[kind->part_count - 1][i]);
    while (key && map_get(&holders->taken, key)) key = scope_format(s, "%s_", key);
    if (!key) return scope_status(s);
    if (!map_put(&holders->taken, key, key)) return error_no_memory();
    holders->keys[holders->key_count] = key;
    holders->values[holders->key_count++] = values[i];
  }
  return NULL;
}

static TfoError *find_holders(Export *job, Holders *holders) {
  size_t room = job->kept.ops.count;
  holders->data = scope_alloc(job->target, room, sizeof *holders->data);
  holders->keys = scope_alloc(job->target, room * MAX_PARTS, sizeof *holders->keys);
  holders->values = scope_alloc(job->target, room * MAX_PARTS, sizeof *holders->values);
  TRY(scope_status(job->target));
  TRY(find_assigned(&job->initializing, &holders->assigned));
  for (size_t i = 0; i < room; i++) {
    const TfoOp *op = job->kept.ops.data[i];
    for (const Kind *kind = kinds; kind < kinds + COUNT_OF(kinds); kind++)
      if (op_is(op, kind->type) && !is_set_by_init_ops(job, holders, op))
        TRY(add_holder(job, holders, kind, op));
  }
  return NULL;
}

static char *tensor_name(TfoScope *s, TfoOutput output) {
  return output.op ? scope_format(s, "%s:%d", tfo_op_name(output.op), output.index) : NULL;
}

/* Python makes its variable objects from these lists. */
static void list_variable(Export *job, TfoOutput handle, bool trainable, TfoOutput read,
                          TfoOp *write) {
  TfoScope *s = job->target;
  Pb__VariableDef variable = PB__VARIABLE_DEF__INIT;
  variable.name = tensor_name(s, handle);
  variable.snapshot = tensor_name(s, read);
  variable.initializer = (char *)tfo_op_name(write);
  variable.has_is_resource = variable.has_trainable = true;
  variable.is_resource = tfo_output_dtype(handle) == TFO_RESOURCE;
  variable.trainable = trainable;
  if (!scope_ok(s)) return;
  ProtobufCBinaryData bytes = {pb__variable_def__get_packed_size(&variable), NULL};
  bytes.data = scope_alloc(s, bytes.len, 1);
  if (!bytes.data) return;
  pb__variable_def__pack(&variable, bytes.data);
  job->variables.value[job->variables.n_value++] = bytes;
  if (trainable) job->trainable.value[job->trainable.n_value++] = bytes;
}

/* Gives the op that stores what was restored. */
static TfoOp *fill_late(Export *job, TfoScope *s, const Holder *holder, const TfoOutput *restored) {
  TfoOutput parts[MAX_PARTS];
  TfoOp *stores[MAX_PARTS];
  for (int i = 0; i < MAX_PARTS; i++) {
    const char *name =
        scope_format(s, "%s/table_%zu_%s", job->prefix, job->fills.count, i ? "values" : "keys");
    TfoOutput variable = tfo_var_handle_op(job->target, tfo_output_dtype(restored[i]),
                                           TFO_UNKNOWN_SHAPE, .shared_name = name, .name = name);
    parts[i] = tfo_read_variable_op(s, variable, tfo_output_dtype(restored[i]));
    stores[i] = tfo_assign_variable_op(s, variable, restored[i]);
    list_variable(job, variable, false, parts[i], stores[i]);
  }
  TfoScope *marked = scope_with_attr(s, (TfoAttr){FILL_MARK, TFO_ATTR_BOOL, .b = true});
  output_vector_push(s, &job->fills, (TfoOutput){write_table(marked, holder->copy, parts), 0});
  return tfo_no_op(s, .control_inputs = {stores, MAX_PARTS});
}

/* The user's variables come first in the lists. */
static TfoOp *build_restore(Export *job, TfoScope *s, const Holders *holders,
                            const TfoOutput *restored, const TfoOutput *reads) {
  TfoOp **writes = scope_alloc(s, holders->count, sizeof *writes);
  job->variables.value = scope_alloc(s, holders->key_count, sizeof(ProtobufCBinaryData));
  job->trainable.value = scope_alloc(s, holders->count, sizeof(ProtobufCBinaryData));
  for (size_t i = 0; scope_ok(s) && i < holders->count; i++) {
    const Holder *holder = &holders->data[i];
    if (holder->is_filled_late) continue;
    writes[i] = holder->kind->write(s, holder->copy, restored + holder->first);
    if (holder->kind->part_count == 1)
      list_variable(job, holder->copy, holder->trainable, reads[holder->first], writes[i]);
  }
  for (size_t i = 0; scope_ok(s) && i < holders->count; i++)
    if (holders->data[i].is_filled_late)
      writes[i] = fill_late(job, s, &holders->data[i], restored + holders->data[i].first);
  return tfo_no_op(s, .name = "restore", .control_inputs = {writes, holders->count});
}

static void build_saver(Export *job, const Holders *holders) {
  TfoScope *root = job->target;
  TfoScope *s = scope_unguarded(tfo_scope_sub(root, scope_format(root, "%s_saver", job->prefix)));
  size_t count = holders->key_count;
  TfoOutput *reads = scope_alloc(s, count, sizeof *reads);
  TfoDType *dtypes = scope_alloc(s, count, sizeof *dtypes);
  const char **whole = scope_alloc(s, count, sizeof *whole);
  if (!scope_ok(s)) return;
  for (size_t i = 0; i < count; i++) {
    dtypes[i] = tfo_output_dtype(holders->values[i]);
    whole[i] = "";
  }
  TfoOutput prefix = tfo_placeholder(s, TFO_STRING, .shape = TFO_SCALAR, .name = "prefix");
  TfoOutput keys = tfo_strs(s, job->keys), slices = tfo_strs(s, (TfoStrings){whole, count});
  TfoOutputs restored = tfo_restore_v2(s, prefix, keys, slices, ((TfoDTypes){dtypes, count}));
  for (size_t i = 0; scope_ok(s) && i < holders->count; i++) {
    const Holder *holder = &holders->data[i];
    holder->kind->read(s, holder->copy, reads + holder->first);
  }
  TfoOp *save = tfo_save_v2(s, prefix, keys, slices, ((TfoOutputs){reads, count}));
  TfoOutput saved = tfo_identity(s, prefix, .name = "save", .control_inputs = TFO_OPS(save));
  TfoOp *restore = build_restore(job, s, holders, restored.data, reads);
  job->saver.filename_tensor = tensor_name(s, prefix);
  job->saver.save_tensor = tensor_name(s, saved);
  job->saver.restore_op = (char *)tfo_op_name(restore);
  job->saver.has_version = true;
  job->saver.version = SAVER_V2;
}

TfoError *export_state(Export *job) {
  pb__saver__init(&job->saver);
  pb__collection__messages__init(&job->variables);
  pb__collection__messages__init(&job->trainable);
  Holders holders = {0};
  TfoError *error = find_holders(job, &holders);
  map_free(&holders.taken);
  map_free(&holders.assigned);
  if (error) return error;
  job->keys = (TfoStrings){holders.keys, holders.key_count};
  job->values = (TfoOutputs){holders.values, holders.key_count};
  if (holders.count) build_saver(job, &holders);
  return scope_status(job->target);
}
