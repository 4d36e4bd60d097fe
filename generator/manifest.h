/* The op manifest: a JSON object a line, sorted by op. docs/extending.md describes the keys. In
 * memory it is one object, from an op's type to its entry, and is never freed. */
#ifndef GENERATOR_MANIFEST_H
#define GENERATOR_MANIFEST_H

#include <jansson.h>

/* `source` names the text in errors. */
json_t *manifest_parse(const char *text, const char *source);
json_t *manifest_load(const char *path);
void manifest_save(json_t *manifest, const char *path);

/* The ops' types, sorted; there are json_object_size(manifest) of them. */
const char **manifest_types(json_t *manifest);

/* A value as the manifest spells it. */
const char *manifest_spell(const json_t *value);

/* The text under a key, or NULL. */
const char *entry_text(const json_t *entry, const char *key);

#endif
