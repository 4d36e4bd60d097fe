/* Writes the library's ops.h and ops.c, and a list of the hand-written names. The build runs it. */
#include "emit.h"
#include "manifest.h"
#include "names.h"
#include "tool.h"

/* For src/engine/missing_op.c. */
static void emit_recent_ops(FILE *file, Api api) {
  fputs("\nconst char *const recent_op_versions[][2] = {\n", file);
  for (const ApiOp *op = api.ops; op < api.ops + api.count; op++) {
    if (op->since) fprintf(file, "  {\"%s\", \"%s\"},\n", op->type, op->since);
  }
  fputs("  {NULL, NULL}};\n", file);
}

int main(int argc, char **argv) {
  if (argc < 5) tool_fail("usage: MANIFEST OPS_H OPS_C NAMES_JSON [HAND_WRITTEN_HEADER...]");
  Api api = api_of(manifest_load(argv[1]), "tfo");
  json_t *taken = names_in_headers(argv + 5, argc - 5);
  const char *hand_written = manifest_spell(taken);
  api_take_all_names(api, taken);

  const char *origin = "ops/manifest.jsonl";
  Draft draft;
  emit_header(draft_open(&draft), api, origin, "TFOPS_OPS_H");
  draft_commit(&draft, argv[2]);
  FILE *source = draft_open(&draft);
  emit_source(source, api, origin, "<tfops/ops.h>");
  emit_recent_ops(source, api);
  draft_commit(&draft, argv[3]);
  fputs(hand_written, draft_open(&draft));
  draft_commit(&draft, argv[4]);
  return 0;
}
