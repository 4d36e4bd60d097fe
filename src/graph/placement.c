/* Placing ops unasked: off an accelerator that cannot run them, and on another op's task. */
#include "graph/placement.h"

#include <string.h>

#include "graph/private.h"

/* Takes NULL, or a checked name such as "/job:a/gpu:1/task:0". */
static bool names_accelerator(const char *device) {
  if (!device) return false;
  if (strstr(device, "/gpu:") || strstr(device, "/GPU:")) return true;
  const char *type = strstr(device, "/device:");
  if (!type) return false;
  type += strlen("/device:");
  bool is_cpu = strcspn(type, ":/") == 3 && (!strncmp(type, "CPU", 3) || !strncmp(type, "cpu", 3));
  return !is_cpu && *type != '*';
}

TfoScope *scope_on_host(TfoScope *scope) {
  if (!scope_ok(scope)) return scope;
  const char *device = scope->device;
  for (size_t i = 0; !names_accelerator(device) && i < scope->colocated.count; i++)
    device = tfo_op_device(scope->colocated.data[i]);
  if (!names_accelerator(device)) return scope;
  const char *host = cpu_beside(scope, device);
  TfoScope *child = scope_copy(scope, scope, 1, sizeof *child);
  if (!child) return scope;
  child->owns_region = false;
  child->device = host;
  child->colocated = (TfoOps){NULL, 0};
  return child;
}

TfoScope *scope_on_task_of(TfoScope *scope, const TfoOp *op) {
  if (!scope_ok(scope) || *scope_device(scope) || op_is_eager(op)) return scope;
  const char *device = tfo_op_device(op), *task = strstr(device, "/task:");
  if (!task) return scope;
  int length = (int)(task + 1 + strcspn(task + 1, "/") - device);
  return tfo_scope_with_device(scope, scope_format(scope, "%.*s", length, device));
}

/* These have kernels for accelerators, which copy elements to them. */
static bool may_prefetch_to_device(const char *type) {
  static const char *const types[] = {"PrefetchDataset", "GeneratorDataset", "OptionsDataset",
                                      "FinalizeDataset"};
  for (size_t i = 0; i < COUNT_OF(types); i++)
    if (strcmp(type, types[i]) == 0) return true;
  return false;
}

static bool needs_host(const Draft *draft) {
  const OpDef *def = draft->def;
  if (def->traits & TRAIT_MAKES_DATASET) return !may_prefetch_to_device(def->type);
  if (def->traits & TRAIT_CPU_ONLY) return true;
  return strcmp(def->type, "Const") == 0 && draft_attr(draft, "dtype").dtype == TFO_STRING;
}

void draft_place(Draft *draft) {
  if (needs_host(draft)) draft->scope = scope_on_host(draft->scope);
}
