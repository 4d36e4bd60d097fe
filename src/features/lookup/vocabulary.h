/* What the calls that make a vocabulary share with those that use one. */
#ifndef FEATURES_LOOKUP_VOCABULARY_H
#define FEATURES_LOOKUP_VOCABULARY_H

#include <tfops/vocabulary.h>

#include "features/lookup/store.h"
#include "features/token.h"

/* The parts of its store. The lengths of the last two are fixed, so that a restore refuses a
 * vocabulary whose ids are laid out otherwise. */
enum { VOCABULARY_TOKENS, VOCABULARY_MASK, VOCABULARY_OOV };
extern const StoreKind vocabulary_kind;

struct TfoVocabulary {
  const Store *store;
  TfoDType dtype;
  int64_t mask_count; /* 0 or 1 */
  int64_t oov_count;
  Token oov_token;
  int64_t size;
};

/* The id of the first ordinary token. */
static inline int64_t vocabulary_start(const TfoVocabulary *vocabulary) {
  return vocabulary->mask_count + vocabulary->oov_count;
}

#endif
