#include "search.h"

#include <ctype.h>

#include "generator/manifest.h"
#include "generator/tool.h"
#include "words.h"

enum { MAX_SUGGESTIONS = 5, MAX_EDITS = 4 };

/* Python has several spellings of one module. */
static const char *usual_spelling(const char *query) {
  static const char *const modules[][2] = {
      {"tensorflow.", "tf."}, {"tf.keras.", "keras."}, {"tf.raw_ops.", ""}, {"raw_ops.", ""}};
  for (size_t i = 0; i < COUNT_OF(modules); i++) {
    if (starts_with(query, modules[i][0]))
      query = tool_text("%s%s", modules[i][1], query + strlen(modules[i][0]));
  }
  return tool_text("%.*s", (int)strlen(query) - (ends_with(query, "()") ? 2 : 0), query);
}

static bool has_c_prefix(const char *name) {
  return !strncasecmp(name, "tfo_", 4) ||
         (starts_with(name, "Tfo") && isupper((unsigned char)name[3]));
}

static const char *fold(const char *name) {
  char *folded = tool_allocate(strlen(name) + 1, 1);
  char *end = folded;
  for (name += has_c_prefix(name) ? 3 : 0; *name; name++) {
    if (!strchr("_ ->", *name)) *end++ = (char)tolower((unsigned char)*name);
  }
  return folded;
}

static const char *python_name(const Reference *reference, size_t i) {
  return entry_text(json_array_get(reference->python, i), "name");
}

static json_t *matching_ops(Api api, const char *folded) {
  json_t *matches = tool_keep(json_array());
  for (const ApiOp *op = api.ops; op < api.ops + api.count; op++) {
    if (!strstr(fold(op->type), folded)) continue;
    json_array_append_new(matches, json_pack("{ss ss sb}", "op", op->type, "function", op->function,
                                             "deprecated", op->deprecated));
  }
  return matches;
}

json_t *search_all(const Reference *reference, const char *query) {
  const char *folded = fold(usual_spelling(query));
  json_t *declarations = json_array();
  const char *name;
  json_t *entry;
  json_object_foreach(reference->declared, name, entry) {
    bool is_header = !strcmp(entry_text(entry, "header"), query);
    if (!is_header && (!*folded || !strstr(fold(name), folded))) continue;
    json_array_append_new(declarations,
                          json_pack("{ss ss ss}", "name", name, "kind", entry_text(entry, "kind"),
                                    "header", entry_text(entry, "header")));
  }
  json_t *python = json_array();
  for (size_t i = 0; *folded && i < json_array_size(reference->python); i++) {
    if (strstr(fold(python_name(reference, i)), folded))
      json_array_append(python, json_array_get(reference->python, i));
  }
  return tool_keep(json_pack("{sO so so}", "matches", matching_ops(reference->api, folded),
                             "declarations", declarations, "python", python));
}

static Found find_exact(const Reference *reference, const char *name) {
  for (size_t i = 0; i < reference->api.count; i++) {
    const ApiOp *op = &reference->api.ops[i];
    if (!strcmp(op->type, name) || !strcmp(op->function, name)) return (Found){.op = op};
  }
  return (Found){.declared = json_object_get(reference->declared, name) ? name : NULL};
}

/* The op whose folded type, with `end` after it, is `folded`. */
static const ApiOp *find_alike_op(Api api, const char *folded, const char *end) {
  for (const ApiOp *op = api.ops; op < api.ops + api.count; op++) {
    const char *type = fold(op->type);
    if (starts_with(folded, type) && !strcmp(folded + strlen(type), end)) return op;
  }
  return NULL;
}

/* By one of an op's other C names, such as tfo_mat_mul_inst or TFO_MAT_MUL_DEFAULTS. */
static const ApiOp *find_generated(Api api, const char *query) {
  static const char *const ends[] = {"with", "inst", "attrs", "defaults", "outputs", "attrsprint"};
  const ApiOp *op = NULL;
  for (size_t i = 0; i < COUNT_OF(ends) && !op && has_c_prefix(query); i++)
    op = find_alike_op(api, fold(query), ends[i]);
  return op;
}

static const char *find_alike_declared(const Reference *reference, const char *folded) {
  const char *name;
  json_t *entry;
  json_object_foreach(reference->declared, name, entry) {
    if (!strcmp(fold(name), folded)) return name;
  }
  return NULL;
}

static const char *as_it_is(const char *name) { return name; }

/* By a whole name or its last words. `spell` makes names comparable. */
static Found find_python(const Reference *reference, const char *query,
                         const char *(*spell)(const char *)) {
  json_t *rows = tool_keep(json_array());
  const char *end = tool_text(".%s", spell(query));
  for (size_t i = 0; i < json_array_size(reference->python); i++) {
    if (ends_with(tool_text(".%s", spell(python_name(reference, i))), end))
      json_array_append(rows, json_array_get(reference->python, i));
  }
  if (!json_array_size(rows)) return (Found){0};
  Found found = find_exact(reference, entry_text(json_array_get(rows, 0), "c_name"));
  found.python = rows;
  return found;
}

static bool is_found(Found found) { return found.op || found.declared; }

Found search_one(const Reference *reference, const char *query) {
  query = usual_spelling(query);
  const char *folded = fold(query);
  Found found = find_exact(reference, query);
  if (!is_found(found)) found.op = find_alike_op(reference->api, folded, "");
  if (is_found(found) || json_array_size(matching_ops(reference->api, folded))) return found;
  found = find_python(reference, query, as_it_is);
  if (!is_found(found)) found.declared = find_alike_declared(reference, folded);
  if (!is_found(found)) found.op = find_generated(reference->api, query);
  return is_found(found) ? found : find_python(reference, query, fold);
}

static size_t least(size_t a, size_t b) { return a < b ? a : b; }

/* Levenshtein's; `a` has at most SEARCH_MAX_QUERY characters. */
static size_t distance(const char *a, const char *b) {
  size_t length = strlen(a);
  size_t costs[SEARCH_MAX_QUERY + 1];
  for (size_t i = 0; i <= length; i++) costs[i] = i;
  for (; *b; b++) {
    size_t diagonal = costs[0]++;
    for (size_t i = 1; i <= length; i++) {
      size_t replaced = diagonal + (a[i - 1] != *b);
      diagonal = costs[i];
      costs[i] = least(replaced, least(costs[i], costs[i - 1]) + 1);
    }
  }
  return costs[length];
}

static const char *last_word(const char *name) {
  const char *dot = strrchr(name, '.');
  return dot ? dot + 1 : name;
}

/* The names that are fewest edits away so far. */
typedef struct Nearest {
  const char *folded;
  size_t edits;
  const char *names[MAX_SUGGESTIONS];
  size_t count;
} Nearest;

/* A wrong or missing module counts as one edit. */
static void consider(Nearest *nearest, const char *name) {
  const char *folded = fold(name);
  size_t edits = least(distance(nearest->folded, folded),
                       distance(last_word(nearest->folded), last_word(folded)) + 1);
  if (edits < nearest->edits) *nearest = (Nearest){.folded = nearest->folded, .edits = edits};
  if (edits > nearest->edits || nearest->count == MAX_SUGGESTIONS) return;
  for (size_t i = 0; i < nearest->count; i++) {
    if (!strcmp(nearest->names[i], name)) return;
  }
  nearest->names[nearest->count++] = name;
}

const char *search_near(const Reference *reference, const char *query) {
  const char *folded = fold(usual_spelling(query));
  Nearest nearest = {.folded = folded,
                     .edits = least(MAX_EDITS, 1 + strlen(last_word(folded)) / 3)};
  for (size_t i = 0; i < reference->api.count; i++) consider(&nearest, reference->api.ops[i].type);
  const char *name;
  json_t *entry;
  json_object_foreach(reference->declared, name, entry) consider(&nearest, name);
  for (size_t i = 0; i < json_array_size(reference->python); i++)
    consider(&nearest, python_name(reference, i));

  const char *text = "";
  for (size_t i = 0; i < nearest.count; i++)
    text = tool_text("%s%s%s", text, i ? ", " : "", nearest.names[i]);
  return text;
}
