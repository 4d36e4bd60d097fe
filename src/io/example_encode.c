/* Serializing an Example or a SequenceExample. */
#include <stdlib.h>
#include <string.h>
#include <tfops/sequence_example.h>

#include "base/file.h"
#include "base/keyed.h"
#include "base/message.h"
#include "base/utf8.h"
#include "example.pb-c.h"

/* The messages of one feature. */
typedef struct Parts {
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
  return check_list("strings", feature->strings.data, feature->strings.count, dtype == TFO_STRING);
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

static TfoError *describe(Arena *arena, const TfoFeature *feature, Pb__Example__Feature **message) {
  TRY(check_feature(feature));
  Parts *parts = arena_alloc(arena, 1, sizeof *parts);
  if (!parts) return error_no_memory();
  *parts = (Parts){PB__EXAMPLE__FEATURE__INIT, PB__EXAMPLE__INTS__INIT, PB__EXAMPLE__FLOATS__INIT,
                   PB__EXAMPLE__STRINGS__INIT};
  *message = &parts->feature;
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

/* Sorts features or lists by their names, so that equal examples are equal bytes. */
static TfoError *sort_names(void *items, size_t count, size_t size, const char *what) {
  if (!items) return error_no_memory();
  const char *bytes = items;
  for (size_t i = 0; i < count; i++) {
    const char *name = keyed_text(bytes + i * size);
    if (!name) return error_invalid("%s %zu has no name", what, i);
    /* Python refuses a whole example for one such name. */
    if (!is_utf8(name)) return error_invalid("%s '%s': its name is not UTF-8", what, name);
  }
  qsort(items, count, size, keyed_compare);
  for (size_t i = 1; i < count; i++)
    if (keyed_compare(bytes + (i - 1) * size, bytes + i * size) == 0)
      return error_invalid("%s '%s' is given twice", what, keyed_text(bytes + i * size));
  return NULL;
}

static ProtobufCBinaryData key_of(const char *name) {
  return (ProtobufCBinaryData){strlen(name), (uint8_t *)name};
}

static TfoError *describe_features(Arena *arena, TfoFeatures features,
                                   Pb__Example__Features *message) {
  TfoFeature *sorted = arena_copy(arena, features.data, features.count, sizeof *sorted);
  TRY(sort_names(sorted, features.count, sizeof *sorted, "feature"));
  Pb__Example__Entry *entries = arena_alloc(arena, features.count, sizeof *entries);
  message->entry = arena_alloc(arena, features.count, sizeof *message->entry);
  if (!entries || !message->entry) return error_no_memory();
  for (size_t i = 0; i < features.count; i++) {
    entries[i] = (Pb__Example__Entry)PB__EXAMPLE__ENTRY__INIT;
    entries[i].has_key = true;
    entries[i].key = key_of(sorted[i].name);
    TRY(error_prefix(describe(arena, &sorted[i], &entries[i].value), "feature '%s'",
                     sorted[i].name));
    message->entry[message->n_entry++] = &entries[i];
  }
  return NULL;
}

static TfoError *describe_steps(Arena *arena, TfoFeatures steps,
                                Pb__SequenceExample__Steps **message) {
  if (steps.count && !steps.data) return error_invalid("its steps are NULL");
  Pb__SequenceExample__Steps *list = *message = arena_alloc(arena, 1, sizeof *list);
  if (!list) return error_no_memory();
  *list = (Pb__SequenceExample__Steps)PB__SEQUENCE_EXAMPLE__STEPS__INIT;
  if (!(list->step = arena_alloc(arena, steps.count, sizeof *list->step))) return error_no_memory();
  list->n_step = steps.count;
  for (size_t i = 0; i < steps.count; i++)
    TRY(error_prefix(describe(arena, &steps.data[i], &list->step[i]), "step %zu", i));
  return NULL;
}

static TfoError *describe_lists(Arena *arena, TfoFeatureLists lists,
                                Pb__SequenceExample__Lists *message) {
  TfoFeatureList *sorted = arena_copy(arena, lists.data, lists.count, sizeof *sorted);
  TRY(sort_names(sorted, lists.count, sizeof *sorted, "list"));
  Pb__SequenceExample__Entry *entries = arena_alloc(arena, lists.count, sizeof *entries);
  message->entry = arena_alloc(arena, lists.count, sizeof *message->entry);
  if (!entries || !message->entry) return error_no_memory();
  for (size_t i = 0; i < lists.count; i++) {
    entries[i] = (Pb__SequenceExample__Entry)PB__SEQUENCE_EXAMPLE__ENTRY__INIT;
    entries[i].has_key = true;
    entries[i].key = key_of(sorted[i].name);
    TRY(error_prefix(describe_steps(arena, sorted[i].steps, &entries[i].value), "list '%s'",
                     sorted[i].name));
    message->entry[message->n_entry++] = &entries[i];
  }
  return NULL;
}

static TfoError *pack(const ProtobufCMessage *message, TfoBytes *serialized) {
  if (protobuf_c_message_get_packed_size(message) > MESSAGE_LIMIT)
    return error_invalid("the example exceeds 2 GiB");
  return message_append((TfoBytes){0}, message, serialized);
}

TfoError *tfo_example_encode(TfoFeatures features, TfoBytes *serialized) {
  if (serialized) *serialized = (TfoBytes){0};
  if (!serialized || (features.count && !features.data))
    return error_invalid("tfo_example_encode: an argument is NULL");
  Arena arena = {0};
  Pb__Example message = PB__EXAMPLE__INIT;
  message.features = &(Pb__Example__Features)PB__EXAMPLE__FEATURES__INIT;
  TfoError *error = describe_features(&arena, features, message.features);
  if (!error) error = pack(&message.base, serialized);
  arena_free(&arena);
  return error;
}

TfoError *tfo_sequence_example_encode(TfoFeatures context, TfoFeatureLists lists,
                                      TfoBytes *serialized) {
  if (serialized) *serialized = (TfoBytes){0};
  if (!serialized || (context.count && !context.data) || (lists.count && !lists.data))
    return error_invalid("tfo_sequence_example_encode: an argument is NULL");
  Arena arena = {0};
  Pb__SequenceExample message = PB__SEQUENCE_EXAMPLE__INIT;
  message.context = &(Pb__Example__Features)PB__EXAMPLE__FEATURES__INIT;
  message.lists = &(Pb__SequenceExample__Lists)PB__SEQUENCE_EXAMPLE__LISTS__INIT;
  TfoError *error = describe_features(&arena, context, message.context);
  if (!error) error = describe_lists(&arena, lists, message.lists);
  if (!error) error = pack(&message.base, serialized);
  arena_free(&arena);
  return error;
}
