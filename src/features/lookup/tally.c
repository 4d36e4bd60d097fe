#include "features/lookup/tally.h"

#include <inttypes.h>
#include <string.h>

enum { ESCAPE = 1, NUMBER_ROOM = 17 };

/* A map's keys end at a NUL, so one within a token is spelt as two other bytes. */
static const char *key_of(Tally *tally, Token token) {
  if (!vector_reserve(&tally->key, 2 * token.text.size + NUMBER_ROOM)) return NULL;
  char *end = tally->key.data;
  const unsigned char *bytes = token.text.data;
  if (!bytes) end += snprintf(end, NUMBER_ROOM, "%" PRIx64, (uint64_t)token.number);
  for (size_t i = 0; bytes && i < token.text.size; i++) {
    if (bytes[i] <= ESCAPE) *end++ = ESCAPE;
    *end++ = (char)(bytes[i] <= ESCAPE ? bytes[i] + 1 : bytes[i]);
  }
  *end = '\0';
  return tally->key.data;
}

/* NULL when memory runs out. */
static TallyEntry *entry_for(Tally *tally, Token token) {
  const char *key = key_of(tally, token);
  if (!key) return NULL;
  TallyEntry *entry = map_get(&tally->by_key, key);
  if (entry) return entry;

  size_t size = strlen(key);
  entry = arena_alloc(&tally->arena, 1, sizeof *entry);
  key = arena_text(&tally->arena, key, size);
  if (!entry || !key) return NULL;
  if (token.text.data) {
    token.text.data =
        size == token.text.size ? key : arena_text(&tally->arena, token.text.data, token.text.size);
    if (!token.text.data) return NULL;
  }
  entry->token = token;
  return map_put(&tally->by_key, key, entry) && vector_push(&tally->entries, entry) ? entry : NULL;
}

TfoError *tally_add(Tally *tally, const TfoTensor *tokens) {
  for (size_t i = 0, count = tfo_tensor_count(tokens); i < count; i++) {
    TallyEntry *entry = entry_for(tally, token_at(tokens, i));
    if (!entry) return error_no_memory();
    entry->count++;
  }
  return NULL;
}

static int compare_entries(const void *left, const void *right) {
  const TallyEntry *a = *(TallyEntry *const *)left, *b = *(TallyEntry *const *)right;
  if (a->count != b->count) return a->count > b->count ? -1 : 1;
  return token_compare(b->token, a->token);
}

void tally_sort(Tally *tally) {
  if (tally->entries.count)
    qsort(tally->entries.data, tally->entries.count, sizeof(TallyEntry *), compare_entries);
}

void tally_free(Tally *tally) {
  vector_free(&tally->entries);
  vector_free(&tally->key);
  map_free(&tally->by_key);
  arena_free(&tally->arena);
}

TfoError *tokens_check_distinct(const TfoTensor *tokens, const char *noun) {
  Tally tally = {0};
  TfoError *error = tally_add(&tally, tokens);
  for (size_t i = 0; !error && i < tally.entries.count; i++) {
    const TallyEntry *entry = tally.entries.data[i];
    if (entry->count > 1)
      error = error_invalid("the %s %s occurs %" PRId64 " times", noun,
                            token_text(entry->token).text, entry->count);
  }
  tally_free(&tally);
  return error;
}
