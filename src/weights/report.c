#include "weights/report.h"

#include <string.h>

#include "tensor/shape.h"
#include "weights/convert.h"

/* How many of each kind an error names. */
enum { SHOWN = 4 };

static TfoError *add_text(Pairing *pairing, Texts *texts, const char *text) {
  return text && vector_push_in(&pairing->arena, texts, text) ? NULL : error_no_memory();
}

/* Adds an error's message, and frees the error. */
static TfoError *add_sentence(Pairing *pairing, Texts *texts, TfoError *sentence) {
  if (tfo_error_code(sentence) == TFO_RESOURCE_EXHAUSTED) return sentence;
  const char *text = tfo_error_message(sentence);
  text = arena_text(&pairing->arena, text, strlen(text));
  tfo_error_free(sentence);
  return add_text(pairing, texts, text);
}

/* TFO_NOT_FOUND if the file lacks the key. */
static TfoError *compare_pair(const Pairing *pairing, const Pair *pair, const WeightsEntry *entry) {
  const char *name = pairing->transfer.keys[pair->variable];
  const char *hint = pair->has_other_rank ? " (its rule is for another rank)" : "";
  TfoSpec wanted = {pairing->transfer.specs[pair->variable].dtype, pair->shape};
  if (!entry && strcmp(name, pair->key) == 0) return error_new(TFO_NOT_FOUND, "'%s'%s", name, hint);
  if (!entry) return error_new(TFO_NOT_FOUND, "'%s' for '%s'%s", pair->key, name, hint);
  if (!entry->spec.dtype)
    return error_invalid("'%s' cannot be read: %s", pair->key, entry->unreadable);
  if (converter_takes(entry->spec.dtype, wanted.dtype) &&
      shape_is_compatible(entry->spec.shape, wanted.shape))
    return NULL;
  return error_invalid("'%s' is stored as %s, but variable '%s' needs %s%s", pair->key,
                       spec_text(entry->spec).text, name, spec_text(wanted).text, hint);
}

static TfoError *compare_variable(Pairing *pairing, const TfoWeights *weights, Pairs pairs,
                                  bool *is_used, Findings *findings) {
  TfoError *fault = NULL;
  for (const Pair *pair = pairs.data; pair < pairs.data + pairs.count; pair++) {
    const WeightsEntry *entry = weights_find(weights, pair->key);
    if (entry) is_used[entry - weights->entries.data] = true;
    if (!fault) fault = compare_pair(pairing, pair, entry);
  }
  const char *name = pairing->transfer.keys[pairs.data->variable];
  if (!fault) {
    if (!vector_push_in(&pairing->arena, &findings->to_load, pairs)) return error_no_memory();
    return add_text(pairing, &findings->matched, name);
  }
  bool is_missing = tfo_error_code(fault) == TFO_NOT_FOUND;
  TRY(add_sentence(pairing, is_missing ? &findings->sought : &findings->reasons, fault));
  return add_text(pairing, is_missing ? &findings->missing : &findings->mismatched, name);
}

TfoError *findings_gather(Pairing *pairing, const TfoWeights *weights, Findings *findings) {
  *findings = (Findings){0};
  bool *is_used = arena_alloc(&pairing->arena, weights->entries.count, sizeof *is_used);
  if (!is_used) return error_no_memory();
  const Pair *end = pairing->pairs.data + pairing->pairs.count;
  for (const Pair *first = pairing->pairs.data, *next = first; first < end; first = next) {
    while (next < end && next->variable == first->variable) next++;
    TRY(compare_variable(pairing, weights, (Pairs){first, next - first}, is_used, findings));
  }
  for (size_t i = 0; i < weights->entries.count; i++)
    if (!is_used[i] && !pairing_ignores(pairing, weights->keys[i]))
      TRY(add_text(pairing, &findings->unused, weights->keys[i]));
  return NULL;
}

static TfoStrings kept(TfoScope *root, const Texts *texts) {
  const char **copies = scope_alloc(root, texts->count, sizeof *copies);
  for (size_t i = 0; copies && i < texts->count; i++)
    copies[i] = scope_format(root, "%s", texts->data[i]);
  return (TfoStrings){copies, texts->count};
}

TfoError *findings_report(const Findings *findings, TfoScope *root, TfoWeightsReport *report) {
  TfoWeightsReport copy = {kept(root, &findings->matched), kept(root, &findings->missing),
                           kept(root, &findings->mismatched), kept(root, &findings->reasons),
                           kept(root, &findings->unused)};
  if (scope_ok(root)) *report = copy;
  return tfo_scope_take_error(root);
}

static void write_list(FILE *message, const Texts *texts, const char *title, const char *quote) {
  if (!texts->count) return;
  fprintf(message, "\n  %s: ", title);
  for (size_t i = 0; i < texts->count && i < SHOWN; i++)
    fprintf(message, "%s%s%.500s%s", i ? "; " : "", quote, texts->data[i], quote);
  if (texts->count > SHOWN) fprintf(message, "; and %zu more", texts->count - SHOWN);
}

static bool is_allowed(const Findings *findings, const Pairing *pairing) {
  const TfoWeightsOptions *options = &pairing->options;
  return findings->matched.count && (!findings->missing.count || options->allow_missing) &&
         (!findings->mismatched.count || options->allow_mismatched) &&
         (!findings->unused.count || options->allow_unused || !pairing->transfer.is_whole);
}

TfoError *findings_check(const Findings *findings, const Pairing *pairing) {
  if (is_allowed(findings, pairing)) return NULL;
  char *text = NULL;
  size_t size;
  FILE *message = open_memstream(&text, &size);
  if (!message) return error_no_memory();
  fprintf(message, "%zu of %zu variables match", findings->matched.count,
          findings->matched.count + findings->missing.count + findings->mismatched.count);
  write_list(message, &findings->sought, "missing from the file", "");
  write_list(message, &findings->reasons, "mismatched", "");
  write_list(message, &findings->unused, "unused in the file", "'");
  TfoCode code = findings->missing.count ? TFO_NOT_FOUND : TFO_INVALID_ARGUMENT;
  TfoError *error = fclose(message) == 0 && text ? tfo_error_new(code, text) : error_no_memory();
  free(text);
  return error;
}
