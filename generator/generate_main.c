/* Writes the library's ops.h and ops.c, and a list of the hand-written names. The build runs it. */
#include "emit.h"
#include "manifest.h"
#include "names.h"
#include "tool.h"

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
  emit_source(draft_open(&draft), api, origin, "<tfops/ops.h>");
  draft_commit(&draft, argv[3]);
  fputs(hand_written, draft_open(&draft));
  draft_commit(&draft, argv[4]);
  return 0;
}
