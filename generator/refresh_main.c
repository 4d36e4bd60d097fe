/* Brings the manifest up to date with the engine that this program is linked to. */
#include <tensorflow/c/c_api.h>

#include "manifest.h"
#include "names.h"
#include "refresh.h"
#include "registry.h"
#include "tool.h"

int main(int argc, char **argv) {
  if (argc < 2) tool_fail("usage: MANIFEST [HAND_WRITTEN_HEADER...]");
  json_t *manifest = manifest_load(argv[1]);
  json_t *taken = names_in_headers(argv + 2, argc - 2);
  TF_Buffer *op_list = TF_GetAllOpList();
  json_t *registry = registry_read(op_list->data, op_list->length);
  TF_DeleteBuffer(op_list);

  size_t before = json_object_size(manifest);
  refresh_manifest(manifest, registry, "tfo", taken);
  manifest_save(manifest, argv[1]);
  printf("%s: %zu ops, %zu of them new with TensorFlow %s\n", argv[1], json_object_size(manifest),
         json_object_size(manifest) - before, TF_Version());
  return 0;
}
