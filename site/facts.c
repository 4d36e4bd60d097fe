/* Prints, as JSON, all that the site says of the ops and the headers: the pages of `tfops doc`, and
 * what the engine's registry and the library's tables say of each op. */
#include <tfops/registry.h>

#include "compile/ops/op.h"
#include "generator/tool.h"
#include "grad/rule.h"
#include "graph/traits.h"
#include "reference/pages.h"
#include "rewrite/freeze/freeze.h"

/* The types of device with a usual kernel; null if the engine lacks the op. */
static json_t *devices_of(const TfoRegisteredOp *op) {
  if (!op) return json_null();
  json_t *devices = json_array();
  for (size_t i = 0; i < op->kernels.count; i++) {
    const TfoRegisteredKernel *kernel = &op->kernels.data[i];
    if (!*kernel->label) json_array_append_new(devices, json_string(kernel->device));
  }
  return devices;
}

static const char *gradient_of(const char *type) {
  const RuleRow *row = rule_find(type);
  if (!row) return "none";
  return row->rule ? "rule" : "stops";
}

static const char *compiled_as(const char *type) {
  const OpRow *row = op_row_find(type);
  if (row) return row->takes == TAKES_FLOATS ? "float step" : "step";
  unsigned traits = traits_of_type(type);
  FlatNode node = {.type = type};
  if (freeze_passes_on(type) || traits & TRAIT_PLACEHOLDER) return "needless";
  if (traits & (TRAIT_CALL | TRAIT_BRANCH | TRAIT_LOOP) || flat_resolves_list(&node) ||
      flat_reads_only_shapes(&node))
    return "resolved";
  return "none";
}

static json_t *op_facts(const Reference *reference, const TfoRegistry *registry, const ApiOp *op) {
  json_t *page = page_of_op(reference, op);
  json_object_update_new(
      page, json_pack("{ss ss ss* so so ss ss}", "c_type", op->c_type, "macro", op->macro,
                      "successor", op->successor, "fields", page_field_rows(op), "devices",
                      devices_of(tfo_registry_find(registry, op->type)), "gradient",
                      gradient_of(op->type), "compiled", compiled_as(op->type)));
  return page;
}

int main(void) {
  TfoRegistry *registry;
  TfoError *error = tfo_registry_read(&registry);
  if (error) tool_fail("%s", tfo_error_message(error));
  Reference reference = reference_builtin();
  json_t *ops = json_array();
  for (size_t i = 0; i < reference.api.count; i++)
    json_array_append_new(ops, op_facts(&reference, registry, &reference.api.ops[i]));
  tfo_registry_free(registry);

  json_t *facts = tool_keep(json_pack(
      "{ss ss so sO sO sO}", "version", TFOPS_VERSION, "engine", tfo_engine_version(), "ops", ops,
      "headers", reference.headers, "declared", reference.declared, "python", reference.python));
  if (json_dumpf(facts, stdout, JSON_COMPACT) || fflush(stdout)) tool_fail("cannot write");
  return 0;
}
