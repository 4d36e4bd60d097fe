/* The strings that a model may want, for an input that nobody gave. */
#include <string.h>

#include "made_up.h"
#include "reader.h"

enum { PICTURE_SIZE = 224, MOST_VALUES = 1 << 20 };

static const char sentence[] = "the quick brown fox jumps over the lazy dog";

static TfoError *make_sentence(const Invocation *invocation, TfoTensor **text) {
  (void)invocation;
  return tfo_tensor_from_bytes(TFO_SCALAR, &(TfoBytes){sentence, strlen(sentence)}, text);
}

static json_t *make_values(ParsedFeature feature) {
  json_t *values = json_array();
  for (int64_t i = 0; i < feature.count && i < MOST_VALUES; i++)
    values = json_push(values, feature.dtype == TFO_STRING ? json_string("a") : json_integer(1));
  return values;
}

/* NULL when memory runs out. */
static json_t *make_features(json_t *parsed) {
  json_t *context = json_object(), *lists = json_object(), *member;
  const char *name;
  json_object_foreach(parsed, name, member) {
    ParsedFeature feature = parsed_feature(member);
    if (feature.is_list)
      lists = json_put(lists, name, json_pack("[o]", make_values(feature)));
    else
      context = json_put(context, name, make_values(feature));
  }
  if (!lists || json_object_size(lists))
    return json_pack("{s:o,s:o}", "context", context, "feature_lists", lists);
  json_decref(lists);
  return context;
}

/* It has each feature that the model parses. With none, it is the empty string. */
static TfoError *make_example(const Invocation *invocation, TfoTensor **text) {
  json_t *parsed;
  TfoError *error = find_parsed_features(invocation, &parsed);
  json_t *example = error ? NULL : make_features(parsed);
  Wanted wanted = {invocation, .spec = {TFO_STRING, TFO_SCALAR}};
  if (!error) error = example ? read_examples(example, &wanted, text) : cli_no_memory();
  json_decref(example);
  json_decref(parsed);
  return error;
}

static TfoError *make_picture(const Invocation *invocation, TfoTensor **text) {
  (void)invocation;
  TfoScope *s = tfo_eager_new(NULL);
  TfoOutput shape = tfo_i32s(s, TFO_INTS(PICTURE_SIZE, PICTURE_SIZE, 3));
  TfoOutput noise = tfo_stateless_random_uniform_int(s, shape, tfo_i32s(s, TFO_INTS(1, 1)),
                                                     tfo_i32(s, 0), tfo_i32(s, UINT8_MAX + 1));
  return finish_value(s, tfo_encode_jpeg(s, tfo_cast(s, noise, TFO_UINT8)), TFO_STRING, text);
}

TfoError *make_up_text(const Invocation *invocation, TextKind kind, TfoTensor **text) {
  static TfoError *(*const makers[])(const Invocation *, TfoTensor **) = {
      [TEXT_SENTENCE] = make_sentence, [TEXT_EXAMPLE] = make_example, [TEXT_JPEG] = make_picture};
  *text = NULL;
  return makers[kind](invocation, text);
}
