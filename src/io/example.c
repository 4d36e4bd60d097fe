#include <errno.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>
#include <tfops/example.h>

#include "base/arena.h"
#include "base/error.h"
#include "base/file.h"
#include "base/message.h"
#include "example.pb-c.h"

struct TfoExample {
  Arena arena;
  TfoFeatures features;
};

/* The messages of one feature. */
typedef struct Parts {
  Pb__Example__Entry entry;
  Pb__Example__Feature feature;
  Pb__Example__Ints ints;
  Pb__Example__Floats floats;
  Pb__Example__Strings strings;
} Parts;

static TfoError *check_list(const char *list, const void *data, size_t count, bool belongs) {
  if (count && !belongs) return error_invalid("it has .%s, which do not suit its dtype", list);
  if (count && !data) return error_invalid("its .%s are NULL", list);
  return count > MESSAGE_LIMIT ? error_invalid("it has too many .%s", list) : NULL;
}

static TfoError *check_feature(const TfoFeature *feature) {
  TfoDType dtype = feature->dtype;
  if (dtype != TFO_NO_DTYPE && dtype != TFO_INT64 && dtype != TFO_FLOAT && dtype != TFO_STRING)
    return error_invalid("its dtype is %s, not int64, float or string", tfo_dtype_name(dtype));
  if (feature->bytes.count && feature->strings.count)
    return error_invalid("it has both .bytes and .strings");
  TRY(check_list("ints", feature->ints.data, feature->ints.count, dtype == TFO_INT64));
  TRY(check_list("floats", feature->floats.data, feature->floats.count, dtype == TFO_FLOAT));
  TRY(check_list("bytes", feature->bytes.data, feature->bytes.count, dtype == TFO_STRING));
  TRY(check_list("strings", feature->strings.data, feature->strings.count, dtype == TFO_STRING));
  /* Python refuses a whole example for one such name. */
  json_t *text = json_string(feature->name);
  bool is_text = text;
  json_decref(text);
  return is_text ? NULL : error_invalid("its name is not UTF-8");
}

static TfoError *describe_strings(Arena *arena, const TfoFeature *feature,
                                  Pb__Example__Strings *list) {
  list->n_value = feature->bytes.count + feature->strings.count;
  if (!(list->value = arena_alloc(arena, list->n_value, sizeof *list->value)))
    return error_no_memory();
  for (size_t i = 0; i < list->n_value; i++) {
    const char *text = feature->strings.count ? feature->strings.data[i] : NULL;
    TfoBytes item =
        feature->bytes.count ? feature->bytes.data[i] : (TfoBytes){text, text ? strlen(text) : 1};
    if (item.size && !item.data) return error_invalid("item %zu is NULL", i);
    if (item.size > MESSAGE_LIMIT) return error_invalid("item %zu exceeds 2 GiB", i);
    list->value[i] = (ProtobufCBinaryData){item.size, (uint8_t *)(item.size ? item.data : "")};
  }
  return NULL;
}

static TfoError *describe(Arena *arena, const TfoFeature *feature, Parts *parts) {
  TRY(check_feature(feature));
  *parts = (Parts){PB__EXAMPLE__ENTRY__INIT, PB__EXAMPLE__FEATURE__INIT, PB__EXAMPLE__INTS__INIT,
                   PB__EXAMPLE__FLOATS__INIT, PB__EXAMPLE__STRINGS__INIT};
  parts->entry.has_key = true;
  parts->entry.key = (ProtobufCBinaryData){strlen(feature->name), (uint8_t *)feature->name};
  parts->entry.value = &parts->feature;
  if (feature->dtype == TFO_INT64) {
    parts->ints.n_value = feature->ints.count;
    parts->ints.value = (int64_t *)feature->ints.data;
    parts->feature.kind_case = PB__EXAMPLE__FEATURE__KIND_INTS;
    parts->feature.ints = &parts->ints;
  } else if (feature->dtype == TFO_FLOAT) {
    parts->floats.n_value = feature->floats.count;
    parts->floats.value = (float *)feature->floats.data;
    parts->feature.kind_case = PB__EXAMPLE__FEATURE__KIND_FLOATS;
    parts->feature.floats = &parts->floats;
  } else if (feature->dtype == TFO_STRING) {
    TRY(describe_strings(arena, feature, &parts->strings));
    parts->feature.kind_case = PB__EXAMPLE__FEATURE__KIND_STRINGS;
    parts->feature.strings = &parts->strings;
  }
  return NULL;
}

static int compare_names(const void *a, const void *b) {
  return strcmp(((const TfoFeature *)a)->name, ((const TfoFeature *)b)->name);
}

/* Sorted, so that equal examples are equal bytes. */
static TfoError *encode(Arena *arena, TfoFeatures features, TfoBytes *serialized) {
  size_t count = features.count;
  for (size_t i = 0; i < count; i++)
    if (!features.data[i].name) return error_invalid("feature %zu has no name", i);
  TfoFeature *sorted = arena_copy(arena, features.data, count, sizeof *sorted);
  Parts *parts = arena_alloc(arena, count, sizeof *parts);
  Pb__Example__Features list = PB__EXAMPLE__FEATURES__INIT;
  list.entry = arena_alloc(arena, count, sizeof *list.entry);
  if (!sorted || !parts || !list.entry) return error_no_memory();
  qsort(sorted, count, sizeof *sorted, compare_names);
  for (size_t i = 0; i < count; i++) {
    if (i && compare_names(&sorted[i - 1], &sorted[i]) == 0)
      return error_invalid("feature '%s' is given twice", sorted[i].name);
    TRY(error_prefix(describe(arena, &sorted[i], &parts[i]), "feature '%s'", sorted[i].name));
    list.entry[list.n_entry++] = &parts[i].entry;
  }
  Pb__Example message = PB__EXAMPLE__INIT;
  message.features = &list;
  if (pb__example__get_packed_size(&message) > MESSAGE_LIMIT)
    return error_invalid("the example exceeds 2 GiB");
  return message_append((TfoBytes){0}, &message.base, serialized);
}

TfoError *tfo_example_encode(TfoFeatures features, TfoBytes *serialized) {
  if (serialized) *serialized = (TfoBytes){0};
  if (!serialized || (features.count && !features.data))
    return error_invalid("tfo_example_encode: an argument is NULL");
  Arena arena = {0};
  TfoError *error = encode(&arena, features, serialized);
  arena_free(&arena);
  return error;
}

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

/* Numbers are left in the message, which is in the same arena. */
static TfoError *read_entry(Arena *arena, const Pb__Example__Entry *entry, TfoFeature *feature) {
  if (!(feature->name = arena_text(arena, entry->key.data, entry->key.len)))
    return error_no_memory();
  if (strlen(feature->name) != entry->key.len)
    return error_invalid("the name of feature '%s' goes on after a NUL", feature->name);
  const Pb__Example__Feature *value = entry->value;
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

static void free_message(void *message) { pb__example__free_unpacked(message, NULL); }

/* By name, and then by place in the message. */
static int compare_places(const void *a, const void *b) {
  const TfoFeature *first = *(const TfoFeature *const *)a, *second = *(const TfoFeature *const *)b;
  int order = compare_names(first, second);
  return order ? order : (first > second) - (first < second);
}

/* Of entries with one name the last counts, as when serialized examples are joined. */
static TfoError *decode(TfoExample *example, TfoBytes serialized) {
  Arena *arena = &example->arena;
  errno = 0;
  Pb__Example *message = pb__example__unpack(NULL, serialized.size, serialized.data);
  if (!message && errno == ENOMEM) return error_no_memory();
  if (!message) return error_new(TFO_DATA_LOSS, "these bytes are not a tf.train.Example");
  if (!arena_defer(arena, free_message, message)) return error_no_memory();
  size_t count = message->features ? message->features->n_entry : 0, kept = 0;
  TfoFeature *all = arena_alloc(arena, count, sizeof *all);
  TfoFeature **order = arena_alloc(arena, count, sizeof *order);
  TfoFeature *sorted = arena_alloc(arena, count, sizeof *sorted);
  if (!all || !order || !sorted) return error_no_memory();
  for (size_t i = 0; i < count; i++)
    TRY(read_entry(arena, message->features->entry[i], order[i] = &all[i]));
  qsort(order, count, sizeof *order, compare_places);
  for (size_t i = 0; i < count; i++)
    if (i + 1 == count || compare_names(order[i], order[i + 1]) != 0) sorted[kept++] = *order[i];
  example->features = (TfoFeatures){sorted, kept};
  return NULL;
}

TfoError *tfo_example_decode(TfoBytes serialized, TfoExample **result) {
  if (result) *result = NULL;
  if (!result || (serialized.size && !serialized.data))
    return error_invalid("tfo_example_decode: an argument is NULL");
  if (serialized.size > MESSAGE_LIMIT) return error_invalid("the example exceeds 2 GiB");
  TfoExample *example = calloc(1, sizeof *example);
  TfoError *error = example ? decode(example, serialized) : error_no_memory();
  if (error)
    tfo_example_free(example);
  else
    *result = example;
  return error;
}

TfoFeatures tfo_example_features(const TfoExample *example) {
  return example ? example->features : (TfoFeatures){0};
}

const TfoFeature *tfo_example_find(const TfoExample *example, const char *name) {
  if (!example || !name) return NULL;
  return bsearch(&(TfoFeature){.name = name}, example->features.data, example->features.count,
                 sizeof(TfoFeature), compare_names);
}

void tfo_example_free(TfoExample *example) {
  if (!example) return;
  arena_free(&example->arena);
  free(example);
}
