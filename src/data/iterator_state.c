#include "data/iterator_state.h"

#include <stdio.h>
#include <string.h>
#include <tfops/tensor.h>

#include "base/map.h"
#include "base/message.h"
#include "base/vector.h"
#include "engine/extra_api.h"
#include "iterator_state.pb-c.h"

/* An entry's metadata is its path and its keys, with this between them. */
#define JOINT "@@"

/* Some iterators spell a key as this, their path, a colon and the key. */
#define LONG_KEY_START "60d899aa0d8ce4351e7c3b419e92d25b|"

typedef struct Value {
  const char *key;
  Pb__CompressedElement__Component form;
  ProtobufCBinaryData bytes;
} Value;

typedef struct Entry {
  const char *path;
  Pb__StateTensor__Variant message;
  VECTOR(Value) values;
  bool is_expanded, is_changed;
} Entry;

struct IteratorState {
  Arena *arena;
  VECTOR(Entry *) entries;
  Map by_path;
  TfoError *error;
};

static void release(void *object) {
  IteratorState *state = object;
  map_free(&state->by_path);
  tfo_error_free(state->error);
}

static void *unpack(Arena *arena, const ProtobufCMessageDescriptor *type, ProtobufCBinaryData in) {
  void *message;
  tfo_error_free(message_unpack_in(arena, type, (TfoBytes){in.data, in.len}, &message));
  return message;
}

static TfoError *unreadable(void) {
  return error_new(TFO_DATA_LOSS, "the iterator's state is damaged, or too large for the memory");
}

/* Ends `text` at its first joint, and returns what follows that, or NULL. */
static char *cut_at_joint(char *text) {
  char *joint = strstr(text, JOINT);
  if (joint) *joint = '\0';
  return joint ? joint + strlen(JOINT) : NULL;
}

static TfoError *add_entry(IteratorState *state, Pb__StateTensor__Variant message) {
  Entry *entry = arena_alloc(state->arena, 1, sizeof *entry);
  char *text = arena_text(state->arena, message.metadata.data, message.metadata.len);
  if (!entry || !text) return error_no_memory();
  *entry = (Entry){.path = text, .message = message};
  for (char *key = cut_at_joint(text); key; key = cut_at_joint(key))
    if (!vector_push_in(state->arena, &entry->values, (Value){.key = key}))
      return error_no_memory();
  return vector_push_in(state->arena, &state->entries, entry) &&
                 map_put(&state->by_path, text, entry)
             ? NULL
             : error_no_memory();
}

/* Takes a base-128 number from the start of the bytes. */
static bool take_size(ProtobufCBinaryData *bytes, size_t *size) {
  *size = 0;
  for (int shift = 0; bytes->len && shift < 35; shift += 7) {
    uint8_t byte = *bytes->data++;
    bytes->len--;
    *size |= (size_t)(byte & 0x7f) << shift;
    if (byte < 0x80) return true;
  }
  return false;
}

/* SerializeTensor writes the sizes of all the variants, and then the variants. */
static TfoError *add_packed_entries(IteratorState *state, const Pb__StateTensor *tensor) {
  if (!tensor->shape || tensor->shape->n_dim != 1) return unreadable();
  int64_t count = tensor->shape->dim[0]->size;
  ProtobufCBinaryData sizes = tensor->content, rest = sizes;
  size_t size;
  for (int64_t i = 0; i < count; i++)
    if (!take_size(&rest, &size)) return unreadable();
  for (int64_t i = 0; i < count; i++, rest.data += size, rest.len -= size) {
    if (!take_size(&sizes, &size) || size > rest.len) return unreadable();
    const Pb__StateTensor__Variant *message =
        unpack(state->arena, &pb__state_tensor__variant__descriptor,
               (ProtobufCBinaryData){size, rest.data});
    if (!message) return unreadable();
    TRY(add_entry(state, *message));
  }
  return NULL;
}

TfoError *state_parse(Arena *arena, TfoBytes serialized, IteratorState **result) {
  IteratorState *state = *result = arena_alloc(arena, 1, sizeof *state);
  if (!state || !arena_defer(arena, release, state)) return error_no_memory();
  state->arena = arena;
  ProtobufCBinaryData bytes = {serialized.size, (uint8_t *)serialized.data};
  const Pb__StateTensor *tensor = unpack(arena, &pb__state_tensor__descriptor, bytes);
  if (!tensor) return unreadable();
  if (tensor->has_content) return add_packed_entries(state, tensor);
  for (size_t i = 0; i < tensor->n_variant; i++) TRY(add_entry(state, *tensor->variant[i]));
  return NULL;
}

/* The engine packs all of an entry's tensors into one. */
static TfoError *expand(Arena *arena, Entry *entry) {
  if (entry->message.n_tensor != 1) return unreadable();
  const Pb__StateTensor *holder =
      unpack(arena, &pb__state_tensor__descriptor, entry->message.tensor[0]);
  if (!holder || holder->n_variant != 1) return unreadable();
  const Pb__CompressedElement *element =
      unpack(arena, &pb__compressed_element__descriptor, holder->variant[0]->metadata);
  if (!element || element->n_component != entry->values.count) return unreadable();

  const char *packed = (const char *)element->data.data;
  size_t left = 0;
  char *bytes =
      snappy_length(packed, element->data.len, &left) ? arena_alloc(arena, left, 1) : NULL;
  if (!bytes || !snappy_expand(packed, element->data.len, bytes)) return unreadable();
  for (size_t i = 0; i < element->n_component; i++) {
    Value *value = &entry->values.data[i];
    value->form = *element->component[i];
    value->bytes.data = (uint8_t *)bytes;
    for (size_t k = 0; k < value->form.n_size; k++) {
      if (__builtin_sub_overflow(left, value->form.size[k], &left)) return unreadable();
      value->bytes.len += value->form.size[k];
    }
    bytes += value->bytes.len;
  }
  return NULL;
}

/* NULL if there is no such entry, and after an error. */
static Entry *open_entry(IteratorState *state, const char *path) {
  Entry *entry = state->error ? NULL : map_get(&state->by_path, path);
  if (!entry || entry->is_expanded) return entry;
  entry->is_expanded = true;
  if (entry->values.count) state->error = expand(state->arena, entry);
  return state->error ? NULL : entry;
}

static bool has_key(const Entry *entry, const Value *value, const char *key) {
  size_t lead = strlen(LONG_KEY_START) + strlen(entry->path) + 1;
  bool is_long =
      strncmp(value->key, LONG_KEY_START, strlen(LONG_KEY_START)) == 0 && strlen(value->key) > lead;
  return strcmp(value->key + (is_long ? lead : 0), key) == 0;
}

static const Value *find_value(const Entry *entry, const char *key) {
  for (size_t i = 0; entry && i < entry->values.count; i++)
    if (has_key(entry, &entry->values.data[i], key)) return &entry->values.data[i];
  return NULL;
}

size_t state_entry_count(const IteratorState *state) { return state->entries.count; }

const char *state_entry_path(const IteratorState *state, size_t index) {
  return state->entries.data[index]->path;
}

bool state_has(IteratorState *state, const char *path, const char *key) {
  const Entry *entry = map_get(&state->by_path, path);
  return entry && (!key || find_value(entry, key));
}

int64_t state_int(IteratorState *state, const char *path, const char *key, size_t index,
                  int64_t absent) {
  const Value *value = find_value(open_entry(state, path), key);
  int64_t number = absent;
  if (value && value->form.dtype == TFO_INT64 && index < value->bytes.len / sizeof number)
    memcpy(&number, value->bytes.data + index * sizeof number, sizeof number);
  return number;
}

/* A vector's, or with a negative size a scalar's. */
static Pb__Shape *new_shape(Arena *arena, int64_t size) {
  struct {
    Pb__Shape shape;
    Pb__Shape__Dim dim, *dims;
  } *parts = arena_alloc(arena, 1, sizeof *parts);
  if (!parts) return NULL;
  pb__shape__init(&parts->shape);
  pb__shape__dim__init(parts->dims = &parts->dim);
  parts->dim.has_size = true;
  parts->dim.size = size;
  parts->shape.n_dim = size >= 0;
  parts->shape.dim = &parts->dims;
  return &parts->shape;
}

/* Only the iterator knows which spelling it will ask for, so a new key gets both. */
static bool add_key(Arena *arena, Entry *entry, const char *key) {
  size_t size = strlen(LONG_KEY_START) + strlen(entry->path) + strlen(key) + 2;
  char *long_key = arena_alloc(arena, size, 1);
  if (!long_key) return false;
  snprintf(long_key, size, LONG_KEY_START "%s:%s", entry->path, key);
  return vector_push_in(arena, &entry->values, (Value){.key = long_key}) &&
         vector_push_in(arena, &entry->values, (Value){.key = long_key + size - 1 - strlen(key)});
}

static TfoError *set_value(Arena *arena, Entry *entry, const char *key, TfoInts numbers,
                           bool is_vector) {
  Pb__Shape *shape = new_shape(arena, is_vector ? (int64_t)numbers.count : -1);
  uint8_t *bytes = arena_copy(arena, numbers.data, numbers.count, sizeof *numbers.data);
  if (!shape || !bytes || !(find_value(entry, key) || add_key(arena, entry, key)))
    return error_no_memory();
  entry->is_changed = true;
  for (size_t i = 0; i < entry->values.count; i++) {
    Value *value = &entry->values.data[i];
    if (!has_key(entry, value, key)) continue;
    value->form = (Pb__CompressedElement__Component){.dtype = TFO_INT64, .shape = shape};
    value->bytes = (ProtobufCBinaryData){numbers.count * sizeof *numbers.data, bytes};
  }
  return NULL;
}

static void set_numbers(IteratorState *state, const char *path, const char *key, TfoInts numbers,
                        bool is_vector) {
  if (!state->error && !state_has(state, path, NULL)) {
    Pb__StateTensor__Variant message = PB__STATE_TENSOR__VARIANT__INIT;
    message.type_name = "tensorflow::Iterator";
    message.metadata = (ProtobufCBinaryData){strlen(path), (uint8_t *)path};
    state->error = add_entry(state, message);
  }
  Entry *entry = open_entry(state, path);
  if (entry) state->error = set_value(state->arena, entry, key, numbers, is_vector);
}

void state_set_int(IteratorState *state, const char *path, const char *key, int64_t value) {
  set_numbers(state, path, key, (TfoInts){&value, 1}, false);
}

void state_set_ints(IteratorState *state, const char *path, const char *key, TfoInts values) {
  set_numbers(state, path, key, values, true);
}

static bool pack_value(Arena *arena, const Value *value, ProtobufCBinaryData *packed) {
  *packed = value->bytes;
  if (value->form.dtype == TFO_VARIANT || value->form.dtype == TFO_RESOURCE) return true;
  Pb__StateTensor tensor = PB__STATE_TENSOR__INIT;
  tensor.has_dtype = true;
  tensor.dtype = value->form.dtype;
  tensor.shape = value->form.shape;
  tensor.has_content = tensor.dtype != TFO_STRING;
  tensor.content = value->bytes;
  tensor.n_text = tensor.has_content ? 0 : value->form.n_size;
  if (!(tensor.text = arena_alloc(arena, tensor.n_text, sizeof *tensor.text))) return false;
  for (size_t i = 0, start = 0; i < tensor.n_text; start += value->form.size[i++])
    tensor.text[i] = (ProtobufCBinaryData){value->form.size[i], value->bytes.data + start};
  packed->data = arena_alloc(arena, pb__state_tensor__get_packed_size(&tensor), 1);
  if (packed->data) packed->len = pb__state_tensor__pack(&tensor, packed->data);
  return packed->data;
}

/* The engine also reads an entry whose tensors are not packed into one. */
static bool pack_entry(Arena *arena, Entry *entry) {
  Pb__StateTensor__Variant *message = &entry->message;
  size_t count = entry->values.count, size = strlen(entry->path);
  for (size_t i = 0; i < count; i++) size += strlen(JOINT) + strlen(entry->values.data[i].key);
  char *text = arena_alloc(arena, size + 1, 1);
  message->has_metadata = true;
  message->metadata = (ProtobufCBinaryData){size, (uint8_t *)text};
  message->n_tensor = count;
  message->tensor = arena_alloc(arena, count, sizeof *message->tensor);
  if (!text || !message->tensor) return false;
  text = stpcpy(text, entry->path);
  for (size_t i = 0; i < count; i++) {
    text = stpcpy(stpcpy(text, JOINT), entry->values.data[i].key);
    if (!pack_value(arena, &entry->values.data[i], &message->tensor[i])) return false;
  }
  return true;
}

TfoError *state_serialize(IteratorState *state, TfoBytes *serialized) {
  *serialized = (TfoBytes){0};
  TRY(error_copy(state->error));
  Pb__StateTensor tensor = PB__STATE_TENSOR__INIT;
  tensor.has_dtype = true;
  tensor.dtype = TFO_VARIANT;
  tensor.n_variant = state->entries.count;
  tensor.shape = new_shape(state->arena, (int64_t)tensor.n_variant);
  tensor.variant = arena_alloc(state->arena, tensor.n_variant, sizeof(void *));
  if (!tensor.shape || !tensor.variant) return error_no_memory();
  for (size_t i = 0; i < tensor.n_variant; i++) {
    Entry *entry = state->entries.data[i];
    if (entry->is_changed && !pack_entry(state->arena, entry)) return error_no_memory();
    tensor.variant[i] = &entry->message;
  }
  return message_append((TfoBytes){0}, &tensor.base, serialized);
}
