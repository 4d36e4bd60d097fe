/* Writes the library's ops.h and ops.c. The build runs it. */
#include "emit.h"
#include "manifest.h"
#include "names.h"
#include "tool.h"

int main(int argc, char **argv) {
  if (argc < 4) tool_fail("usage: MANIFEST OPS_H OPS_C [HAND_WRITTEN_HEADER...]");
  json_t *manifest = manifest_load(argv[1]);
  Api api = api_of(manifest, "tfo");

  json_t *taken = json_object();
  names_scan_headers(taken, argv + 4, argc - 4);
  for (size_t i = 0; i < api.count; i++) {
    const char *clash = api_take_names(&api.ops[i], taken);
    if (clash) tool_fail("%s", clash);
  }

  const char *origin = "ops/manifest.jsonl";
  Draft draft;
  emit_header(draft_open(&draft), api, origin, "TFOPS_OPS_H");
  draft_commit(&draft, argv[2]);
  emit_source(draft_open(&draft), api, origin, "<tfops/ops.h>");
  draft_commit(&draft, argv[3]);
  json_decref(taken);
  json_decref(manifest);
  return 0;
}
