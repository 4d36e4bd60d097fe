#include "builtin.h"

#include "api.h"
#include "manifest.h"
#include "tool.h"

/* The manifest is longer than a string literal may be. */
#define EMBED(name, path)                                                                  \
  __asm__(".pushsection .rodata\n" #name ":\n.incbin \"" path "\"\n.byte 0\n.popsection"); \
  __attribute__((visibility("hidden"))) extern const char name[]

EMBED(manifest_text, MANIFEST);
EMBED(names_text, NAMES);

json_t *builtin_manifest(void) { return manifest_parse(manifest_text, "the built-in manifest"); }

json_t *builtin_names(void) {
  json_t *taken = tool_keep(json_loads(names_text, 0, NULL));
  api_take_all_names(api_of(builtin_manifest(), "tfo"), taken);
  return taken;
}
