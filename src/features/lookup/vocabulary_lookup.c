/* From tokens to ids, and back. */
#include "features/lookup/vocabulary.h"

/* The index holds the mask token too. */
static StoreEntries entries_of(TfoScope *s, const TfoOutput *parts) {
  TfoOutput tokens = parts[VOCABULARY_TOKENS], mask = parts[VOCABULARY_MASK];
  TfoOutput start = plus(s, element_count(s, mask), element_count(s, parts[VOCABULARY_OOV]));
  return (StoreEntries){joined(s, mask, tokens),
                        joined(s, places_of(s, mask), plus(s, start, places_of(s, tokens)))};
}

const StoreKind vocabulary_kind = {
    "vocabulary", {"tokens", "mask_token", "oov_tokens"}, entries_of};

static bool check(TfoScope *s, const char *call, const TfoVocabulary *vocabulary) {
  return store_check(s, call, &vocabulary_kind, vocabulary ? vocabulary->store : NULL) &&
         vocabulary;
}

int64_t tfo_vocabulary_size(const TfoVocabulary *vocabulary) {
  return vocabulary ? vocabulary->size : -1;
}

static TfoOutput bucket_of(TfoScope *s, const TfoVocabulary *vocabulary, TfoOutput tokens) {
  TfoOutput bucket = vocabulary->dtype == TFO_STRING
                         ? tfo_string_to_hash_bucket_fast(s, tokens, vocabulary->oov_count)
                         : tfo_floor_mod(s, tokens, tfo_i64(s, vocabulary->oov_count));
  return plus(s, bucket, tfo_i64(s, vocabulary->mask_count));
}

static TfoOutput all_known(TfoScope *s, const TfoVocabulary *vocabulary, TfoOutput tokens,
                           TfoOutput ids, TfoOutput is_unknown) {
  TfoOutput unknown =
      tfo_gather_nd(s, flattened(s, tokens), tfo_where(s, flattened(s, is_unknown)));
  const char *text =
      scope_format(s, "the vocabulary `%s` has num_oov_indices = 0, and lacks the tokens",
                   store_key(vocabulary->store));
  return operand_asserted(s, ids, is_zero(s, element_count(s, unknown)),
                          TFO_OUTPUTS(tfo_str(s, text), unknown));
}

TfoOutput tfo_vocabulary_lookup(TfoScope *s, const TfoVocabulary *vocabulary, TfoOutput tokens) {
  const char *call = "tfo_vocabulary_lookup";
  if (!check(s, call, vocabulary)) return FAILED_OUTPUT;
  tokens = tokens_as(s, call, "tokens", tokens, vocabulary->dtype);
  if (vocabulary->oov_count == 1)
    return store_find(s, vocabulary->store, tokens, vocabulary->mask_count);
  TfoOutput ids = store_find(s, vocabulary->store, tokens, -1),
            is_unknown = tfo_less(s, ids, tfo_i64(s, 0));
  if (!vocabulary->oov_count) return all_known(s, vocabulary, tokens, ids, is_unknown);
  return tfo_select_v2(s, is_unknown, bucket_of(s, vocabulary, tokens), ids);
}

TfoOutput tfo_vocabulary_invert(TfoScope *s, const TfoVocabulary *vocabulary, TfoOutput ids) {
  const char *call = "tfo_vocabulary_invert";
  if (!check(s, call, vocabulary)) return FAILED_OUTPUT;
  ids = tokens_as(s, call, "ids", ids, TFO_INT64);
  TfoOutput places = minus(s, ids, tfo_i64(s, vocabulary_start(vocabulary)));
  TfoOutput tokens = store_rows(s, vocabulary->store, VOCABULARY_TOKENS, places,
                                token_constant(s, vocabulary->dtype, vocabulary->oov_token));
  if (!vocabulary->mask_count) return tokens;
  TfoOutput mask = tfo_squeeze(s, store_read(s, vocabulary->store, VOCABULARY_MASK));
  return tfo_select_v2(s, is_zero(s, ids), mask, tokens);
}

TfoOutput tfo_vocabulary_tokens(TfoScope *s, const TfoVocabulary *vocabulary) {
  if (!check(s, "tfo_vocabulary_tokens", vocabulary)) return FAILED_OUTPUT;
  const Store *store = vocabulary->store;
  return joined(s, store_read(s, store, VOCABULARY_MASK), store_read(s, store, VOCABULARY_OOV),
                store_read(s, store, VOCABULARY_TOKENS));
}
