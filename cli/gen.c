/* tfops gen: typed builders for a custom op library. */
#include <ctype.h>
#include <string.h>
#include <unistd.h>

#include "generating.h"
#include "generator/emit.h"
#include "generator/manifest.h"
#include "generator/names.h"
#include "generator/tool.h"

enum { OUTPUT, PREFIX, MANIFEST };

/* "build/libzero_out.so.1" gives "zero_out_builders". */
static const char *default_stem(const char *library) {
  const char *name = basename(library);
  if (!strncmp(name, "lib", 3) && name[3] != '.') name += 3;
  return tool_text("%.*s_builders", (int)strcspn(name, "."), name);
}

static const char *include_guard(const char *name) {
  char *guard = name_upper(tool_text("TFOPS_GEN_%s_H", name));
  for (char *at = guard; *at; at++) {
    if (*at == '"' || *at == '\\' || *at == '?' || iscntrl((unsigned char)*at)) {
      tool_fail("no #include can name '%s.h'; choose another name with --output", name);
    }
    if (!isalnum((unsigned char)*at)) *at = '_';
  }
  return guard;
}

/* The library's own source is likely to be at hand, under a similar name. */
static void check_replaceable(const char *path) {
  if (access(path, F_OK) == 0 && strncmp(tool_read(path), EMIT_STAMP, strlen(EMIT_STAMP)) != 0) {
    tool_fail("%s exists and was not generated; choose another name with --output", path);
  }
}

static void report(Api api, const char *header, const char *source, bool json) {
  if (!json) {
    printf("Wrote %s and %s, with:\n", header, source);
    for (size_t i = 0; i < api.count; i++) printf("  %s\n", api.ops[i].function);
    return;
  }
  json_t *builders = json_object();
  for (size_t i = 0; i < api.count; i++) {
    builders = json_put(builders, api.ops[i].type, json_string(api.ops[i].function));
  }
  stop_on(json_print(json_pack("{so so so}", "header", json_text(header), "source",
                               json_text(source), "builders", builders)));
}

static void generate(const void *user) {
  const Invocation *invocation = user;
  const char *library = invocation->operands.data[0];
  const char *stem = option_value(invocation, OUTPUT);
  const char *prefix = option_value(invocation, PREFIX);
  const char *kept = option_value(invocation, MANIFEST);
  if (!stem) stem = default_stem(library);
  if (!prefix) prefix = "tfo";
  if (!name_is_valid(prefix)) tool_fail("--prefix '%s' cannot start a name in C", prefix);
  if (!*basename(stem)) tool_fail("--output needs a file's name, such as %smy_ops", stem);
  const char *guard = include_guard(basename(stem));

  json_t *manifest = kept && !access(kept, F_OK) ? manifest_load(kept) : tool_keep(json_object());
  add_library_ops(manifest, library, prefix);
  Api api = api_of(manifest, prefix);

  const char *header = tool_text("%s.h", stem);
  const char *source = tool_text("%s.c", stem);
  check_replaceable(header);
  check_replaceable(source);
  Draft draft;
  emit_header(draft_open(&draft), api, basename(library), guard);
  draft_commit(&draft, header);
  emit_source(draft_open(&draft), api, basename(library), tool_text("\"%s\"", basename(header)));
  draft_commit(&draft, source);
  if (kept) manifest_save(manifest, kept);
  report(api, header, source, invocation->json);
}

static TfoError *run_gen(const Invocation *invocation) {
  return run_stoppable(generate, invocation);
}

const Command gen_command = {
    .name = "gen",
    .operands = "LIBRARY",
    .min_operands = 1,
    .max_operands = 1,
    .summary = "Write typed builders for a custom op library",
    .details =
        "Loads LIBRARY, which runs its code. Compile the .c file into your program, and call\n"
        "tfo_library_load before any of the builders.",
    .options =
        {
            [OUTPUT] = {"output", "STEM", "write STEM.h and STEM.c (default: <library>_builders)",
                        false},
            [PREFIX] = {"prefix", "WORD", "start the C names with WORD (default: tfo)", false},
            [MANIFEST] = {"manifest", "FILE", "keep the API in FILE, and refuse to break it",
                          false},
        },
    .run = run_gen,
};
