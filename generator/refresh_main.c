/* Brings the manifest up to date with the engine that this program is linked to. */
#include <string.h>
#include <tensorflow/c/c_api.h>

#include "manifest.h"
#include "names.h"
#include "refresh.h"
#include "registry.h"
#include "tool.h"

/* The manifest takes this over only with an op that is new to it. */
static void mark_version(json_t *registry) {
  const char *version = TF_Version();
  size_t major = strcspn(version, ".") + 1;
  json_t *since = tool_keep(json_stringn(version, major + strcspn(version + major, ".")));
  const char *type;
  json_t *entry;
  json_object_foreach(registry, type, entry) json_object_set(entry, "since", since);
}

int main(int argc, char **argv) {
  if (argc < 2) tool_fail("usage: MANIFEST [HAND_WRITTEN_HEADER...]");
  json_t *manifest = manifest_load(argv[1]);
  json_t *taken = names_in_headers(argv + 2, argc - 2);
  TF_Buffer *op_list = TF_GetAllOpList();
  json_t *registry = registry_read(op_list->data, op_list->length);
  TF_DeleteBuffer(op_list);
  mark_version(registry);

  size_t before = json_object_size(manifest);
  refresh_manifest(manifest, registry, "tfo", taken);
  manifest_save(manifest, argv[1]);
  printf("%s: %zu ops, %zu of them new with TensorFlow %s\n", argv[1], json_object_size(manifest),
         json_object_size(manifest) - before, TF_Version());
  return 0;
}
