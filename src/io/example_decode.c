/* Reading a serialized Example or SequenceExample. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <tfops/sequence_example.h>

#include "base/arena.h"
#include "base/error.h"
#include "base/file.h"
#include "base/keyed.h"
#include "example.pb-c.h"

struct TfoExample {
  Arena arena;
  TfoFeatures features;
  TfoFeatureLists lists;
};

static TfoError *copy_strings(Arena *arena, const Pb__Example__Strings *list, TfoBytesList *copy) {
  TfoBytes *items = arena_alloc(arena, list->n_value, sizeof *items);
  for (size_t i = 0; items && i < list->n_value; i++) {
    ProtobufCBinaryData item = list->value[i];
    items[i] = (TfoBytes){arena_text(arena, item.data, item.len), item.len};
    if (!items[i].data) return error_no_memory();
  }
  *copy = (TfoBytesList){items, list->n_value};
  return items ? NULL : error_no_memory();
}

static TfoError *read_name(Arena *arena, ProtobufCBinaryData key, const char **name) {
  if (!(*name = arena_text(arena, key.data, key.len))) return error_no_memory();
  if (strlen(*name) == key.len) return NULL;
  return error_invalid("the name of feature '%s' goes on after a NUL", *name);
}

/* Numbers are left in the message, which is in the same arena. */
static TfoError *read_values(Arena *arena, const Pb__Example__Feature *value, TfoFeature *feature) {
  switch (value ? value->kind_case : PB__EXAMPLE__FEATURE__KIND__NOT_SET) {
    case PB__EXAMPLE__FEATURE__KIND_INTS:
      feature->dtype = TFO_INT64;
      feature->ints = (TfoInts){value->ints->value, value->ints->n_value};
      return NULL;
    case PB__EXAMPLE__FEATURE__KIND_FLOATS:
      feature->dtype = TFO_FLOAT;
      feature->floats = (TfoFloats){value->floats->value, value->floats->n_value};
      return NULL;
    case PB__EXAMPLE__FEATURE__KIND_STRINGS:
      feature->dtype = TFO_STRING;
      return copy_strings(arena, value->strings, &feature->bytes);
    default: return NULL;
  }
}

/* By name, and then by place in the message. */
static int compare_places(const void *a, const void *b) {
  const char *first = *(const char *const *)a, *second = *(const char *const *)b;
  int order = keyed_compare(first, second);
  return order ? order : (first > second) - (first < second);
}

/* Sorted features or lists, or NULL when memory runs out. Of those with one name the last counts,
 * as when serialized examples are joined. */
static void *last_of_each_name(Arena *arena, const void *items, size_t *count, size_t size) {
  size_t all = *count;
  const char **order = arena_alloc(arena, all, sizeof *order);
  char *sorted = arena_alloc(arena, all, size);
  if (!order || !sorted) return NULL;
  for (size_t i = 0; i < all; i++) order[i] = (const char *)items + i * size;
  qsort(order, all, sizeof *order, compare_places);
  *count = 0;
  for (size_t i = 0; i < all; i++)
    if (i + 1 == all || keyed_compare(order[i], order[i + 1]) != 0)
      memcpy(sorted + (*count)++ * size, order[i], size);
  return sorted;
}

static TfoError *read_features(Arena *arena, const Pb__Example__Features *message,
                               TfoFeatures *features) {
  features->count = message ? message->n_entry : 0;
  TfoFeature *all = arena_alloc(arena, features->count, sizeof *all);
  if (!all) return error_no_memory();
  for (size_t i = 0; message && i < message->n_entry; i++) {
    TRY(read_name(arena, message->entry[i]->key, &all[i].name));
    TRY(read_values(arena, message->entry[i]->value, &all[i]));
  }
  features->data = last_of_each_name(arena, all, &features->count, sizeof *all);
  return features->data ? NULL : error_no_memory();
}

static TfoError *read_list(Arena *arena, const Pb__SequenceExample__Entry *entry,
                           TfoFeatureList *list) {
  TRY(read_name(arena, entry->key, &list->name));
  size_t count = entry->value ? entry->value->n_step : 0;
  TfoFeature *steps = arena_alloc(arena, count, sizeof *steps);
  if (!steps) return error_no_memory();
  list->steps = (TfoFeatures){steps, count};
  for (size_t i = 0; i < count; i++) {
    steps[i].name = list->name;
    TRY(read_values(arena, entry->value->step[i], &steps[i]));
  }
  return NULL;
}

static TfoError *read_lists(Arena *arena, const Pb__SequenceExample__Lists *message,
                            TfoFeatureLists *lists) {
  if (!message) return NULL;
  lists->count = message->n_entry;
  TfoFeatureList *all = arena_alloc(arena, lists->count, sizeof *all);
  if (!all) return error_no_memory();
  for (size_t i = 0; i < message->n_entry; i++) TRY(read_list(arena, message->entry[i], &all[i]));
  lists->data = last_of_each_name(arena, all, &lists->count, sizeof *all);
  return lists->data ? NULL : error_no_memory();
}

static void free_message(void *message) { protobuf_c_message_free_unpacked(message, NULL); }

static TfoError *read_example(TfoExample *example, TfoBytes serialized, bool is_sequence) {
  Arena *arena = &example->arena;
  errno = 0;
  void *message = protobuf_c_message_unpack(
      is_sequence ? &pb__sequence_example__descriptor : &pb__example__descriptor, NULL,
      serialized.size, serialized.data);
  if (!message && errno == ENOMEM) return error_no_memory();
  if (!message)
    return error_new(TFO_DATA_LOSS, "these bytes are not a tf.train.%sExample",
                     is_sequence ? "Sequence" : "");
  if (!arena_defer(arena, free_message, message)) return error_no_memory();
  if (!is_sequence)
    return read_features(arena, ((Pb__Example *)message)->features, &example->features);
  const Pb__SequenceExample *sequence = message;
  TRY(read_features(arena, sequence->context, &example->features));
  return read_lists(arena, sequence->lists, &example->lists);
}

static TfoError *decode(const char *call, TfoBytes serialized, bool is_sequence,
                        TfoExample **result) {
  if (result) *result = NULL;
  if (!result || (serialized.size && !serialized.data))
    return error_invalid("%s: an argument is NULL", call);
  if (serialized.size > MESSAGE_LIMIT) return error_invalid("the example exceeds 2 GiB");
  TfoExample *example = calloc(1, sizeof *example);
  TfoError *error = example ? read_example(example, serialized, is_sequence) : error_no_memory();
  if (error)
    tfo_example_free(example);
  else
    *result = example;
  return error;
}

TfoError *tfo_example_decode(TfoBytes serialized, TfoExample **example) {
  return decode(__func__, serialized, false, example);
}

TfoError *tfo_sequence_example_decode(TfoBytes serialized, TfoExample **example) {
  return decode(__func__, serialized, true, example);
}

TfoFeatures tfo_example_features(const TfoExample *example) {
  return example ? example->features : (TfoFeatures){0};
}

const TfoFeature *tfo_example_find(const TfoExample *example, const char *name) {
  if (!example || !name) return NULL;
  return bsearch(&(TfoFeature){.name = name}, example->features.data, example->features.count,
                 sizeof(TfoFeature), keyed_compare);
}

TfoFeatureLists tfo_example_lists(const TfoExample *example) {
  return example ? example->lists : (TfoFeatureLists){0};
}

const TfoFeatureList *tfo_example_find_list(const TfoExample *example, const char *name) {
  if (!example || !name || !example->lists.count) return NULL;
  return bsearch(&(TfoFeatureList){.name = name}, example->lists.data, example->lists.count,
                 sizeof(TfoFeatureList), keyed_compare);
}

void tfo_example_free(TfoExample *example) {
  if (!example) return;
  arena_free(&example->arena);
  free(example);
}
