#include "generating.h"

#include <tfops/engine.h>

#include "generator/builtin.h"
#include "generator/refresh.h"
#include "generator/registry.h"
#include "generator/tool.h"

static TfoCode failure_code = TFO_INVALID_ARGUMENT;

TfoError *run_stoppable(void (*work)(const void *), const Invocation *invocation) {
  const char *message = tool_try(work, invocation);
  return message ? tfo_error_new(failure_code, message) : NULL;
}

void stop_on(TfoError *error) {
  if (!error) return;
  const char *message = tool_text("%s", tfo_error_message(error));
  failure_code = tfo_error_code(error);
  tfo_error_free(error);
  tool_fail("%s", message);
}

static json_t *registered_ops(void) {
  TF_Buffer *list = TF_GetAllOpList();
  json_t *ops = registry_read(list->data, list->length);
  TF_DeleteBuffer(list);
  return ops;
}

void add_library_ops(json_t *manifest, const char *library, const char *prefix) {
  json_t *before = registered_ops();
  stop_on(tfo_library_load(library));
  json_t *ops = registered_ops();
  const char *type;
  json_t *entry;
  json_object_foreach(before, type, entry) json_object_del(ops, type);
  if (!json_object_size(ops)) tool_fail("%s: the library registers no public op", library);
  json_object_foreach(ops, type, entry) json_object_set_new(entry, "custom", json_true());
  refresh_manifest(manifest, ops, prefix, builtin_names());
}
