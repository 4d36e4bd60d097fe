#include "model/objects/structure.h"

#include <inttypes.h>
#include <string.h>

#include "base/keyed.h"
#include "graph/attr.h"
#include "model/objects/objects.h"
#include "tensor/shape.h"
#include "tensor/tensor.h"

enum { MAX_NESTING = 64 };
enum { KIND_SPARSE = 1, KIND_ROWS = 2, KIND_RAGGED = 3, KIND_EXTENSION = 13 };

/* Where the state of a sparse, rows or ragged value has each fact. */
enum { STATE_SHAPE, STATE_DTYPE, STATE_THIRD, STATE_FOURTH, STATE_SIZE };

static TfoError *unpack(Arena *arena, PackedStructure packed, const Pb__Structure **structure) {
  return objects_unpack(arena, &pb__structure__descriptor, packed, (void *)structure);
}

static TfoError *members_of(Arena *arena, const Pb__Structure *structure, Members *members) {
  const Pb__Structure__Sequence *sequence = structure->list ? structure->list : structure->tuple;
  Pb__Structure__Field **fields = NULL;
  size_t count = sequence ? sequence->n_values : 0;
  if (structure->dict) {
    fields = structure->dict->fields;
    count = structure->dict->n_fields;
  } else if (structure->named_tuple) {
    fields = structure->named_tuple->fields;
    count = structure->named_tuple->n_fields;
  }
  Member *list = arena_alloc(arena, count, sizeof *list);
  if (!list) return error_no_memory();
  for (size_t i = 0; i < count; i++) {
    if (fields)
      list[i] = (Member){fields[i]->key, fields[i]->value};
    else if (sequence)
      list[i] = (Member){arena_format(arena, "%zu", i), sequence->values[i]};
    if (!list[i].key) return error_no_memory();
  }
  if (structure->dict) qsort(list, count, sizeof *list, keyed_compare);
  *members = (Members){list, count, fields != NULL};
  return NULL;
}

TfoError *structure_members(Arena *arena, PackedStructure packed, Members *members) {
  const Pb__Structure *structure;
  TRY(unpack(arena, packed, &structure));
  return members_of(arena, structure, members);
}

PackedStructure members_find(Members members, const char *key) {
  for (size_t i = 0; i < members.count; i++)
    if (strcmp(members.data[i].key, key) == 0) return members.data[i].value;
  return (PackedStructure){0};
}

TfoError *structure_string(Arena *arena, PackedStructure packed, const char **text) {
  const Pb__Structure *structure;
  TRY(unpack(arena, packed, &structure));
  *text = structure->text;
  return NULL;
}

static TfoError *read_shape(Arena *arena, Pb__Shape *message, TfoShape *shape) {
  TfoAttr attr = {0};
  TRY(attr_decode(arena, NULL, &(Pb__AttrValue){.shape = message}, TFO_ATTR_SHAPE, &attr));
  TfoError *error = shape_check(attr.shape);
  *shape = error ? TFO_UNKNOWN_SHAPE : attr.shape;
  tfo_error_free(error);
  return NULL;
}

/* With a point where it would read as an integer. */
static const char *real_text(Arena *arena, double value) {
  char text[40] = "";
  FILE *file = fmemopen(text, sizeof text, "w");
  if (!file) return NULL;
  text_write_real(value, false, file);
  fclose(file);
  return arena_format(arena, "%s%s", text, text[strspn(text, "-0123456789")] ? "" : ".0");
}

/* NULL when memory runs out. */
static const char *plain_text(Arena *arena, const Pb__Structure *value, TfoShape shape) {
  if (value->has_none) return "None";
  if (value->has_truth) return value->truth ? "True" : "False";
  if (value->text) return value->text;
  if (value->has_integer) return arena_format(arena, "%" PRId64, value->integer);
  if (value->has_real) return real_text(arena, value->real);
  if (value->has_dtype) return tfo_dtype_name((TfoDType)value->dtype);
  return value->shape ? arena_format(arena, "%s", shape_text(shape).text) : "?";
}

typedef struct Flattening {
  Arena *arena;
  Leaves *leaves;
  int depth;
} Flattening;

static TfoError *flatten(Flattening *job, PackedStructure packed, const char *path);

static TfoError *add_tensor(Flattening *job, const char *path, const char *suffix, TfoSpec spec) {
  Leaf leaf = {arena_format(job->arena, "%s%s", path, suffix), NULL, spec};
  if (spec.shape.rank > 0)
    leaf.spec.shape.dims =
        arena_copy(job->arena, spec.shape.dims, spec.shape.rank, sizeof(int64_t));
  if (spec.dtype == TFO_RESOURCE) job->leaves->obstacle = "a variable or other resource";
  bool whole = leaf.path && (spec.shape.rank <= 0 || leaf.spec.shape.dims);
  return whole && vector_push_in(job->arena, &job->leaves->list, leaf) ? NULL : error_no_memory();
}

static TfoError *add_part(Flattening *job, const char *path, int64_t number, TfoSpec spec) {
  char suffix[24];
  snprintf(suffix, sizeof suffix, ".%" PRId64, number);
  return add_tensor(job, path, suffix, spec);
}

static TfoError *add_sparse(Flattening *job, const char *path, TfoSpec dense) {
  TRY(add_tensor(job, path, sparse_suffixes[SPARSE_INDICES],
                 (TfoSpec){TFO_INT64, TFO_SHAPE(-1, dense.shape.rank)}));
  TRY(add_tensor(job, path, sparse_suffixes[SPARSE_VALUES], (TfoSpec){dense.dtype, TFO_SHAPE(-1)}));
  return add_tensor(job, path, sparse_suffixes[SPARSE_SHAPE],
                    (TfoSpec){TFO_INT64, TFO_SHAPE(dense.shape.rank)});
}

/* The values of a ragged or rows value, whose first axis stands for `merged` of the whole's. */
static TfoError *add_values(Flattening *job, const char *path, TfoSpec whole, int merged) {
  int64_t dims[TFO_MAX_RANK] = {-1};
  int rank = whole.shape.rank < merged ? -1 : whole.shape.rank - merged + 1;
  for (int i = 1; i < rank; i++) dims[i] = whole.shape.dims[merged + i - 1];
  return add_part(job, path, 0, (TfoSpec){whole.dtype, {dims, rank}});
}

static TfoError *add_ragged(Flattening *job, const char *path, TfoSpec whole, int64_t levels,
                            TfoDType splits) {
  if (levels < 1 || levels >= TFO_MAX_RANK) {
    job->leaves->obstacle = "a ragged tensor with no known ragged axis";
    return NULL;
  }
  TRY(add_values(job, path, whole, (int)levels + 1));
  for (int i = 1; i <= levels; i++) TRY(add_part(job, path, i, (TfoSpec){splits, TFO_SHAPE(-1)}));
  return NULL;
}

static TfoError *add_rows(Flattening *job, const char *path, TfoSpec whole, TfoDType indices,
                          TfoDType sizes) {
  TRY(add_values(job, path, whole, 1));
  TRY(add_part(job, path, 1, (TfoSpec){indices, TFO_SHAPE(-1)}));
  return sizes ? add_part(job, path, 2, (TfoSpec){sizes, TFO_SHAPE(-1)}) : NULL;
}

/* The state of a tf.experimental.ExtensionType holds the specs of its tensors. */
static TfoError *add_extension(Flattening *job, const char *path,
                               const Pb__Structure__Composite *composite) {
  Leaves state = {0};
  TRY(flatten(&(Flattening){job->arena, &state, job->depth}, composite->state, path));
  int count = 0;
  for (size_t i = 0; i < state.list.count; i++)
    if (!state.list.data[i].text) TRY(add_part(job, path, count++, state.list.data[i].spec));
  if (state.obstacle || count != composite->part_count)
    job->leaves->obstacle = composite->class_name;
  return NULL;
}

static TfoError *add_composite(Flattening *job, const char *path,
                               const Pb__Structure__Composite *composite) {
  if (composite->kind == KIND_EXTENSION) return add_extension(job, path, composite);
  Members members;
  TRY(structure_members(job->arena, composite->state, &members));
  const Pb__Structure *state[STATE_SIZE];
  for (size_t i = 0; i < STATE_SIZE; i++)
    TRY(unpack(job->arena, i < members.count ? members.data[i].value : (PackedStructure){0},
               &state[i]));
  TfoSpec whole = {.dtype = (TfoDType)state[STATE_DTYPE]->dtype};
  TRY(read_shape(job->arena, state[STATE_SHAPE]->shape, &whole.shape));
  TfoDType last = (TfoDType)state[STATE_FOURTH]->dtype;
  switch (composite->kind) {
    case KIND_SPARSE: return add_sparse(job, path, whole);
    case KIND_RAGGED: return add_ragged(job, path, whole, state[STATE_THIRD]->integer, last);
    case KIND_ROWS: return add_rows(job, path, whole, (TfoDType)state[STATE_THIRD]->dtype, last);
    default:
      job->leaves->obstacle = *composite->class_name ? composite->class_name : "a composite value";
      return NULL;
  }
}

static TfoError *add_members(Flattening *job, const char *path, const Pb__Structure *structure) {
  Members members;
  TRY(members_of(job->arena, structure, &members));
  for (size_t i = 0; i < members.count; i++) {
    const char *inner = arena_format(job->arena, "%s.%s", path, members.data[i].key);
    TRY(inner ? flatten(job, members.data[i].value, inner) : error_no_memory());
  }
  return NULL;
}

static TfoError *add_leaves(Flattening *job, const char *path, const Pb__Structure *structure) {
  if (structure->list || structure->tuple || structure->dict || structure->named_tuple)
    return add_members(job, path, structure);
  if (structure->composite) return add_composite(job, path, structure->composite);
  const Pb__Structure__Spec *spec = structure->spec ? structure->spec : structure->bounded_spec;
  TfoShape shape;
  TRY(read_shape(job->arena, spec ? spec->shape : structure->shape, &shape));
  if (spec) return add_tensor(job, path, "", (TfoSpec){(TfoDType)spec->dtype, shape});
  Leaf leaf = {.path = path, .text = plain_text(job->arena, structure, shape)};
  return leaf.text && vector_push_in(job->arena, &job->leaves->list, leaf) ? NULL
                                                                           : error_no_memory();
}

static TfoError *flatten(Flattening *job, PackedStructure packed, const char *path) {
  if (job->depth == MAX_NESTING) {
    job->leaves->obstacle = "a value that is nested more than 64 deep";
    return NULL;
  }
  const Pb__Structure *structure;
  TRY(unpack(job->arena, packed, &structure));
  job->depth++;
  TfoError *error = add_leaves(job, path, structure);
  job->depth--;
  return error;
}

TfoError *structure_flatten(Arena *arena, PackedStructure structure, const char *path,
                            Leaves *leaves) {
  return flatten(&(Flattening){arena, leaves, 0}, structure, path);
}
