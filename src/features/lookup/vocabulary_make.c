/* Making a vocabulary: by counting, from a list or a file, or empty. */
#include <inttypes.h>
#include <tfops/data_text.h>

#include "base/options.h"
#include "features/by_name.h"
#include "features/fit/reading.h"
#include "features/lookup/tally.h"
#include "features/lookup/vocabulary.h"
#include "tensor/tensor.h"
#include "train/train.h"

/* A vocabulary that has no store yet. */
typedef struct Outline {
  const char *call;
  const char *name;
  TfoVocabularyOptions options;
  TfoVocabulary vocabulary;
  Token mask_token;
} Outline;

OPTIONS_READER(read_options, TfoVocabularyOptions, TFO_VOCABULARY_DEFAULTS, 7, OPTION(feeds));

static bool read_special_tokens(TfoScope *s, Outline *outline) {
  const TfoVocabularyOptions *o = &outline->options;
  TfoVocabulary *vocabulary = &outline->vocabulary;
  const char *usual = vocabulary->dtype == TFO_STRING ? "[UNK]" : "-1";
  const char *oov = scope_format(scope_root(s), "%s", o->oov_token ? o->oov_token : usual);
  if (!oov ||
      !token_parse(s, outline->call, "oov_token", oov, vocabulary->dtype, &vocabulary->oov_token))
    return false;
  return !o->mask_token || token_parse(s, outline->call, "mask_token", o->mask_token,
                                       vocabulary->dtype, &outline->mask_token);
}

static bool outline_begin(TfoScope *s, const char *call, const char *name, TfoDType dtype,
                          const TfoVocabularyOptions *options, Outline *outline) {
  *outline = (Outline){.call = call, .name = name};
  const TfoVocabularyOptions *o = &outline->options;
  if (!scope_check(s, read_options(options, &outline->options)) ||
      !store_check_name(s, &vocabulary_kind, name) ||
      !operand_check_dtype(s, call, "the tokens", dtype, token_dtypes) ||
      !operand_check_range(s, call, "num_oov_indices", (double)o->num_oov_indices, 0,
                           TFO_VOCABULARY_MAX_OOV_INDICES))
    return false;
  outline->vocabulary = (TfoVocabulary){.dtype = token_dtype(dtype),
                                        .mask_count = o->mask_token != NULL,
                                        .oov_count = o->num_oov_indices,
                                        .size = -1};
  int64_t start = vocabulary_start(&outline->vocabulary);
  if (o->max_tokens && o->max_tokens <= start)
    return scope_invalid(s,
                         "%s: max_tokens is %" PRId64
                         ", but the mask token and the buckets take %" PRId64 " ids already",
                         call, o->max_tokens, start);
  return read_special_tokens(s, outline);
}

static TfoError *make_contents(const Outline *outline, const Token *tokens, size_t count,
                               TfoTensor **contents) {
  const TfoVocabulary *v = &outline->vocabulary;
  if (!count) return error_invalid("there are no tokens");
  TRY(token_vector(v->dtype, tokens, count, 1, &contents[VOCABULARY_TOKENS]));
  TRY(token_vector(v->dtype, &outline->mask_token, (size_t)v->mask_count, 0,
                   &contents[VOCABULARY_MASK]));
  TRY(token_vector(v->dtype, &v->oov_token, (size_t)v->oov_count, 0, &contents[VOCABULARY_OOV]));
  return NULL;
}

/* Takes over the error and the contents. */
static TfoVocabulary *outline_finish(TfoScope *s, Outline *outline, TfoError *error,
                                     TfoTensor **contents) {
  scope_check(s, error_prefix(error, "%s: '%s'", outline->call, outline->name));
  TfoVocabulary *v = &outline->vocabulary;
  if (contents[VOCABULARY_TOKENS])
    v->size = vocabulary_start(v) + (int64_t)tfo_tensor_count(contents[VOCABULARY_TOKENS]);
  TfoSpec specs[STORE_PARTS] = {[VOCABULARY_TOKENS] = {v->dtype, TFO_SHAPE(-1)},
                                [VOCABULARY_MASK] = {v->dtype, TFO_SHAPE(v->mask_count)},
                                [VOCABULARY_OOV] = {v->dtype, TFO_SHAPE(v->oov_count)}};
  v->store = store_new(s, &vocabulary_kind, outline->name, specs, contents);
  return feature_keep(s, vocabulary_kind.noun, outline->name, v, sizeof *v);
}

static bool is_mask(const Outline *outline, Token token) {
  return outline->vocabulary.mask_count && token_compare(token, outline->mask_token) == 0;
}

static bool is_oov(const Outline *outline, Token token) {
  return token_compare(token, outline->vocabulary.oov_token) == 0;
}

TfoVocabulary *tfo_vocabulary_new_with(TfoScope *s, const char *name, TfoDType dtype,
                                       const TfoVocabularyOptions *options) {
  TfoVocabulary *known = feature_reused(s, vocabulary_kind.noun, name);
  if (known) return known;
  Outline outline;
  if (!outline_begin(s, "tfo_vocabulary_new", name, dtype, options, &outline)) return NULL;
  return outline_finish(s, &outline, NULL, (TfoTensor *[STORE_PARTS]){0});
}

static TfoError *most_frequent(const Outline *outline, Tally *tally, TfoTensor **contents) {
  Token *tokens = arena_alloc(&tally->arena, tally->entries.count, sizeof *tokens);
  if (!tokens) return error_no_memory();
  int64_t max_tokens = outline->options.max_tokens;
  size_t count = 0, room = max_tokens
                               ? (size_t)(max_tokens - vocabulary_start(&outline->vocabulary))
                               : SIZE_MAX;
  tally_sort(tally);
  for (size_t i = 0; i < tally->entries.count && count < room; i++) {
    Token token = tally->entries.data[i]->token;
    if (!is_mask(outline, token) && !is_oov(outline, token)) tokens[count++] = token;
  }
  return make_contents(outline, tokens, count, contents);
}

static TfoError *count_tokens(const TfoTensor *tokens, void *tally) {
  return tally_add(tally, tokens);
}

TfoVocabulary *tfo_vocabulary_fit_with(TfoScope *s, const char *name, const TfoData *data,
                                       const char *component, const TfoVocabularyOptions *options) {
  const char *call = "tfo_vocabulary_fit";
  TfoVocabulary *known = feature_reused(s, vocabulary_kind.noun, name);
  if (known) return known;
  Reading reading;
  Outline outline;
  if (!reading_begin(s, call, data, component, TFO_INT64, &reading) ||
      !outline_begin(s, call, name, reading.spec.dtype, options, &outline))
    return NULL;
  reading.session = outline.options.session;
  reading.feeds = outline.options.feeds;
  Tally tally = {0};
  TfoTensor *contents[STORE_PARTS] = {0};
  TfoError *error = reading_run(s, &reading, count_tokens, &tally);
  if (!error) error = most_frequent(&outline, &tally, contents);
  tally_free(&tally);
  return outline_finish(s, &outline, error, contents);
}

/* The number of tokens in front that only stand for the mask and the buckets. */
static size_t special_prefix(const Outline *outline, const TfoTensor *list) {
  size_t start = (size_t)vocabulary_start(&outline->vocabulary);
  if (tfo_tensor_count(list) < start) return 0;
  for (size_t i = 0; i < start; i++)
    if (!((int64_t)i < outline->vocabulary.mask_count ? is_mask : is_oov)(outline,
                                                                          token_at(list, i)))
      return 0;
  return start;
}

static TfoError *check_listed(const Outline *outline, const TfoTensor *tokens) {
  size_t count = tfo_tensor_count(tokens);
  int64_t size = vocabulary_start(&outline->vocabulary) + (int64_t)count,
          most = outline->options.max_tokens;
  if (most && size > most)
    return error_invalid("it needs %" PRId64 " ids, but max_tokens is %" PRId64, size, most);
  for (size_t i = 0; i < count; i++)
    if (is_mask(outline, token_at(tokens, i)))
      return error_invalid("the mask token %s is among the tokens",
                           token_text(outline->mask_token).text);
  return tokens_check_distinct(tokens, "token");
}

static TfoError *as_listed(const Outline *outline, const TfoTensor *list, TfoTensor **contents) {
  if (tfo_tensor_shape(list).rank != 1)
    return error_invalid("the tokens must be a vector, not %s", spec_text(tensor_spec(list)).text);
  size_t first = special_prefix(outline, list), count = tfo_tensor_count(list) - first;
  Token *tokens = calloc(count + 1, sizeof *tokens);
  if (!tokens) return error_no_memory();
  for (size_t i = 0; i < count; i++) tokens[i] = token_at(list, first + i);
  TfoError *error = make_contents(outline, tokens, count, contents);
  free(tokens);
  return error ? error : check_listed(outline, contents[VOCABULARY_TOKENS]);
}

/* Frees the list, which may be NULL after an error. */
static TfoVocabulary *from_list(TfoScope *s, Outline *outline, TfoTensor *list) {
  if (!list) return NULL;
  TfoTensor *contents[STORE_PARTS] = {0};
  TfoError *error = as_listed(outline, list, contents);
  tfo_tensor_free(list);
  return outline_finish(s, outline, error, contents);
}

TfoVocabulary *tfo_vocabulary_from_with(TfoScope *s, const char *name, TfoOutput tokens,
                                        const TfoVocabularyOptions *options) {
  const char *call = "tfo_vocabulary_from";
  TfoVocabulary *known = feature_reused(s, vocabulary_kind.noun, name);
  if (known) return known;
  tokens = tokens_of(s, call, "tokens", tokens);
  Outline outline;
  if (!outline_begin(s, call, name, tfo_output_dtype(tokens), options, &outline)) return NULL;
  return from_list(s, &outline, store_contents_of(s, call, "tokens", tokens));
}

TfoVocabulary *tfo_vocabulary_load_with(TfoScope *s, const char *name, const char *path,
                                        const TfoVocabularyOptions *options) {
  const char *call = "tfo_vocabulary_load";
  TfoVocabulary *known = feature_reused(s, vocabulary_kind.noun, name);
  if (known) return known;
  if (!path) scope_invalid(s, "%s: the path is NULL", call);
  Outline outline;
  if (!outline_begin(s, call, name, TFO_STRING, options, &outline)) return NULL;
  TfoScope *passing = passing_scope(home_scope(s));
  TfoTensor *lines = NULL;
  reading_stack(s, call, tfo_data_lines(passing, tfo_str(passing, path), .skip_blank = true), NULL,
                &lines);
  tfo_scope_free(passing);
  return from_list(s, &outline, lines);
}
