#include "train/imported_variables.h"

#include <string.h>

#include "exec/session.h"
#include "tensor/tensor.h"
#include "train/checkpoint_files.h"

#define PART_MARK "/part_"

typedef struct Reading {
  ImportedValues *values;
  TfoScope *root;
  const char *prefix;
  TfoCheckpoint *checkpoint;
  bool with_own;
  Map saver_keys; /* by the variable's op */
} Reading;

/* Where a variable lies in the stored tensor. */
typedef struct Slice {
  int axis; /* -1 if it is all of it */
  int64_t offset;
} Slice;

/* The ops that assign a variable. They are kept, so that a second restore adds none. */
typedef struct Assignment {
  TfoOutput feed;
  TfoOp *op;
} Assignment;

static TfoSpec spec_of(const TfoOp *variable) {
  if (op_is(variable, "VarHandleOp"))
    return (TfoSpec){tfo_op_attr(variable, "dtype").dtype, tfo_op_attr(variable, "shape").shape};
  TfoOutput value = op_output(variable, 0);
  return (TfoSpec){tfo_output_dtype(value), tfo_output_shape(value)};
}

/* A saver assigns each variable an output of RestoreV2, whose second input has the keys. */
static TfoError *note_saver_key(Reading *reading, const TfoOp *op) {
  if (!op_is(op, "Assign") && !op_is(op, "AssignVariableOp")) return NULL;
  TfoOutput value = op_input(op, 1);
  while (op_is(value.op, "Identity")) value = op_input(value.op, 0);
  if (!op_is(value.op, "RestoreV2") && !op_is(value.op, "RestoreSlice")) return NULL;
  const TfoOp *names = op_input(value.op, 1).op;
  const TfoTensor *keys = op_is(names, "Const") ? tfo_op_attr(names, "value").tensor : NULL;
  if ((size_t)value.index >= tfo_tensor_count(keys)) return NULL;
  TfoBytes key = tfo_tensor_string(keys, value.index);
  MapValue text = {arena_text(&reading->values->arena, key.data, key.size), 0};
  bool is_noted = text.pointer && map_put_at(&reading->saver_keys, op_input(op, 0).op, 0, text);
  return is_noted ? NULL : error_no_memory();
}

/* The size of "w" in "w/part_2", or 0 for any other name. */
static size_t whole_name_size(const char *name) {
  const char *mark = strrchr(name, '/');
  if (!mark || strncmp(mark, PART_MARK, strlen(PART_MARK)) != 0) return 0;
  const char *number = mark + strlen(PART_MARK);
  return *number && !number[strspn(number, "0123456789")] ? mark - name : 0;
}

static TfoError *find_key(Reading *reading, const TfoOp *variable, const char **key) {
  const char *name = tfo_op_name(variable) + strlen(reading->prefix);
  const char *whole = arena_text(&reading->values->arena, name, whole_name_size(name));
  if (!whole) return error_no_memory();
  const char *candidates[] = {map_get_at(&reading->saver_keys, variable, 0).pointer,
                              tfo_op_name(variable), name,
                              tfo_op_attr(variable, "shared_name").string, whole};
  *key = NULL;
  for (size_t i = 0; !*key && i < COUNT_OF(candidates); i++)
    if (candidates[i] && checkpoint_find(reading->checkpoint, candidates[i])) *key = candidates[i];
  return NULL;
}

/* TensorFlow cuts a variable along one axis, and numbers the parts in order. */
static bool find_slice(Reading *reading, const TfoOp *part, TfoShape whole, Slice *slice) {
  const char *name = tfo_op_name(part);
  int stem = (int)whole_name_size(name);
  TfoShape own = spec_of(part).shape;
  if (!stem || own.rank != whole.rank || shape_count(own) < 0) return false;
  int others = 0;
  for (int axis = 0; axis < own.rank; axis++)
    if (own.dims[axis] != whole.dims[axis]) slice->axis = axis, others++;
  if (others != 1) return false;
  int64_t total = 0;
  for (int number = 0;; number++) {
    Path sibling_name = path_format("%.*s" PART_MARK "%d", stem, name, number);
    const TfoOp *sibling = scope_find_op(reading->root, sibling_name.text);
    if (!op_has_trait(sibling, TRAIT_VARIABLE)) break;
    if (sibling == part) slice->offset = total;
    if (spec_of(sibling).shape.rank == own.rank) total += spec_of(sibling).shape.dims[slice->axis];
  }
  return slice->offset >= 0 && total == whole.dims[slice->axis];
}

static Assignment build_assignment(TfoScope *root, TfoOp *variable, Slice slice) {
  TfoScope *s = scope_unguarded(scope_under_op(root, variable));
  TfoSpec spec = spec_of(variable);
  TfoOutput feed = tfo_placeholder(tfo_scope_with_op_name(s, "restored"), spec.dtype), value = feed;
  if (slice.axis >= 0) {
    int64_t begin[TFO_MAX_RANK] = {0};
    begin[slice.axis] = slice.offset;
    value = tfo_slice(s, feed, tfo_i64s(s, (TfoInts){begin, spec.shape.rank}),
                      tfo_i64s(s, (TfoInts){spec.shape.dims, spec.shape.rank}));
  }
  s = tfo_scope_with_op_name(s, "restore");
  if (op_is(variable, "VarHandleOp"))
    return (Assignment){feed, tfo_assign_variable_op(s, op_output(variable, 0), value)};
  return (Assignment){feed,
                      tfo_assign(s, op_output(variable, 0), value, .validate_shape = false).op};
}

static void release_assignments(void *known) { map_free(known); }

/* NULL after an error on the scope. */
static const Assignment *assignment_of(TfoScope *root, TfoOp *variable, Slice slice) {
  Map *known = scope_extension(root, "imported variables", sizeof(Map), release_assignments);
  Assignment *found = known ? map_get_at(known, variable, slice.axis).pointer : NULL;
  if (found || !known) return found;
  Assignment built = build_assignment(root, variable, slice);
  found = scope_copy(root, &built, 1, sizeof built);
  if (found && map_put_at(known, variable, slice.axis, (MapValue){found, 0})) return found;
  scope_check(root, error_no_memory());
  return NULL;
}

static TfoError *read_once(Reading *reading, const char *key, TfoTensor **tensor) {
  ImportedValues *values = reading->values;
  *tensor = map_get(&values->tensors, key);
  if (*tensor) return NULL;
  TRY(tfo_checkpoint_read(reading->checkpoint, key, tensor));
  bool is_kept = arena_defer(&values->arena, tensor_release, *tensor) &&
                 map_put(&values->tensors, key, *tensor);
  return is_kept ? NULL : error_no_memory();
}

static TfoError *read_variable(Reading *reading, TfoOp *variable) {
  ImportedValues *values = reading->values;
  const char *key;
  TRY(find_key(reading, variable, &key));
  if (!key) {
    bool is_saved =
        !reading->saver_keys.count || map_get_at(&reading->saver_keys, variable, 0).pointer;
    return !is_saved || vector_push(&values->missing, variable) ? NULL : error_no_memory();
  }
  /* Keras 3 keeps a second variable under a weight's name. The key is the weight's. */
  if (!reading->with_own && state_has_key(reading->root, key)) return NULL;
  TfoSpec stored = *checkpoint_find(reading->checkpoint, key), wanted = spec_of(variable);
  Slice slice = {-1, -1};
  if (!spec_fits(stored, wanted) &&
      (stored.dtype != wanted.dtype || !find_slice(reading, variable, stored.shape, &slice)))
    return error_invalid("'%s' is stored as %s, but the variable '%s' is %s", key,
                         spec_text(stored).text, tfo_op_name(variable), spec_text(wanted).text);
  TfoTensor *tensor;
  TRY(read_once(reading, key, &tensor));
  const Assignment *assignment = assignment_of(reading->root, variable, slice);
  if (!assignment) return tfo_scope_take_error(reading->root);
  bool has_room = vector_push(&values->feeds, (TfoFeed){assignment->feed, tensor}) &&
                  vector_push(&values->assignments, assignment->op);
  return has_room ? NULL : error_no_memory();
}

static bool is_chosen(const Reading *reading, const TfoOp *op) {
  return op_has_trait(op, TRAIT_VARIABLE) &&
         (reading->with_own || !variable_of(op_output(op, 0))) &&
         strncmp(tfo_op_name(op), reading->prefix, strlen(reading->prefix)) == 0;
}

TfoError *imported_values_read(ImportedValues *values, TfoScope *scope, TfoCheckpoint *checkpoint,
                               bool with_own) {
  Reading reading = {values, scope_root(scope), scope_path(scope), checkpoint, with_own, {0}};
  VECTOR(TfoOp *) variables = {0};
  TfoError *error = NULL;
  for (TfoOp *op = NULL; !error && (op = tfo_scope_next_op(reading.root, op));) {
    error = note_saver_key(&reading, op);
    if (!error && is_chosen(&reading, op) && !vector_push(&variables, op))
      error = error_no_memory();
  }
  for (size_t i = 0; !error && i < variables.count; i++)
    error = read_variable(&reading, variables.data[i]);
  vector_free(&variables);
  map_free(&reading.saver_keys);
  return error;
}

typedef struct Assigning {
  const ImportedValues *values;
  TfoSession *session;
} Assigning;

static TfoError *run_assignments(void *user) {
  const Assigning *job = user;
  const ImportedValues *values = job->values;
  return tfo_session_run(job->session, (TfoFeeds){values->feeds.data, values->feeds.count},
                         TFO_NO_OUTPUTS,
                         (TfoOps){values->assignments.data, values->assignments.count}, NULL);
}

TfoError *imported_values_assign(ImportedValues *values, TfoSession *session) {
  if (!values->assignments.count) return NULL;
  return session_between_steps(session, run_assignments, &(Assigning){values, session});
}

void imported_values_free(ImportedValues *values) {
  vector_free(&values->feeds);
  vector_free(&values->assignments);
  vector_free(&values->missing);
  map_free(&values->tensors);
  arena_free(&values->arena);
}
