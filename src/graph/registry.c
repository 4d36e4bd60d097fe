/* A copy of the engine's registries of ops and kernels, for users to read. */
#include <stdlib.h>
#include <string.h>
#include <tfops/registry.h>

#include "base/keyed.h"
#include "base/message.h"
#include "engine/status.h"
#include "graph/attr.h"
#include "graph/op_def.h"
#include "registry.pb-c.h"

struct TfoRegistry {
  TfoRegisteredOp *ops;
  size_t count;
  Arena arena;
};

const char *tfo_engine_version(void) { return TF_Version(); }

static TfoError *unpack(Arena *arena, const ProtobufCMessageDescriptor *type, TfoBytes bytes,
                        void *message) {
  TRY(message_unpack_in(arena, type, bytes, message));
  if (*(void **)message) return NULL;
  return error_new(TFO_INTERNAL, "the engine's %s cannot be read", type->short_name);
}

/* Takes over `buffer`. */
static TfoError *unpack_buffer(Arena *arena, const ProtobufCMessageDescriptor *type,
                               TF_Buffer *buffer, void *message) {
  TfoError *error = unpack(arena, type, (TfoBytes){buffer->data, buffer->length}, message);
  TF_DeleteBuffer(buffer);
  return error;
}

static TfoError *show_args(Arena *arena, const OpDef *def, const ArgDef *args, size_t count,
                           TfoRegisteredArgs *list) {
  TfoRegisteredArg *shown = arena_alloc(arena, count, sizeof *shown);
  if (!shown) return error_no_memory();
  for (size_t i = 0; i < count; i++) {
    const ArgDef *arg = &args[i];
    int type_attr = arg->type_attr != NO_ATTR ? arg->type_attr : arg->type_list_attr;
    shown[i] = (TfoRegisteredArg){
        .name = arg->name,
        .dtype = arg->dtype,
        .type_attr = type_attr == NO_ATTR ? NULL : def->attrs[type_attr].name,
        .count_attr = arg->count_attr == NO_ATTR ? NULL : def->attrs[arg->count_attr].name,
        .is_list = arg_is_list(arg),
        .is_ref = arg->is_ref};
  }
  *list = (TfoRegisteredArgs){shown, count};
  return NULL;
}

static TfoError *show_attrs(Arena *arena, const OpDef *def, TfoRegisteredAttrs *list) {
  TfoRegisteredAttr *shown = arena_alloc(arena, def->attr_count, sizeof *shown);
  if (!shown) return error_no_memory();
  for (int i = 0; i < def->attr_count; i++) {
    const AttrDef *attr = &def->attrs[i];
    shown[i] = (TfoRegisteredAttr){attr->name, attr->kind, attr->fallback, attr->allowed,
                                   attr->has_minimum ? attr->minimum : INT64_MIN};
    shown[i].allowed.name = attr->name;
  }
  *list = (TfoRegisteredAttrs){shown, def->attr_count};
  return NULL;
}

static TfoError *read_op(Arena *arena, TfoBytes bytes, TfoRegisteredOp *op) {
  const Pb__OpDef *message;
  const OpDef *def;
  TRY(unpack(arena, &pb__op_def__descriptor, bytes, (void *)&message));
  TRY(error_prefix(def_from_message(arena, message, &def), "%s", message->name));
  *op = (TfoRegisteredOp){.type = def->type, .is_stateful = def->is_stateful, .op_def = bytes};
  if (message->deprecation)
    op->deprecation = message->deprecation->explanation ? message->deprecation->explanation : "";
  TRY(show_args(arena, def, def->inputs, def->input_count, &op->inputs));
  TRY(show_args(arena, def, def->outputs, def->output_count, &op->outputs));
  return show_attrs(arena, def, &op->attrs);
}

static TfoError *read_ops(TfoRegistry *registry) {
  Arena *arena = &registry->arena;
  const Pb__PackedOpList *list;
  TRY(unpack_buffer(arena, &pb__packed_op_list__descriptor, TF_GetAllOpList(), (void *)&list));
  registry->ops = arena_alloc(arena, list->n_op, sizeof *registry->ops);
  if (!registry->ops) return error_no_memory();
  for (size_t i = 0; i < list->n_op; i++)
    TRY(read_op(arena, (TfoBytes){list->op[i].data, list->op[i].len}, &registry->ops[i]));
  registry->count = list->n_op;
  qsort(registry->ops, registry->count, sizeof *registry->ops, keyed_compare);
  return NULL;
}

static TfoError *show_kernel(Arena *arena, const Pb__KernelDef *message,
                             TfoRegisteredKernel *kernel) {
  TfoAttr *limits = arena_alloc(arena, message->n_constraint, sizeof *limits);
  if (!limits) return error_no_memory();
  for (size_t i = 0; i < message->n_constraint; i++) {
    const Pb__AttrEntry *entry = message->constraint[i];
    limits[i].name = entry->key;
    if (entry->value) TRY(attr_decode(arena, NULL, entry->value, TFO_ATTR_NONE, &limits[i]));
  }
  *kernel =
      (TfoRegisteredKernel){message->device_type, message->label, {limits, message->n_constraint}};
  return NULL;
}

static int compare_kernels(const void *left, const void *right) {
  const Pb__KernelDef *a = *(Pb__KernelDef *const *)left, *b = *(Pb__KernelDef *const *)right;
  int order = strcmp(a->op, b->op);
  if (!order) order = strcmp(a->device_type, b->device_type);
  return order ? order : strcmp(a->label, b->label);
}

static TfoError *read_kernels(TfoRegistry *registry) {
  Arena *arena = &registry->arena;
  TF_Status *status = status_clear();
  TF_Buffer *buffer = TF_GetAllRegisteredKernels(status);
  if (!buffer) return status_error(status);
  Pb__KernelList *list;
  TRY(unpack_buffer(arena, &pb__kernel_list__descriptor, buffer, (void *)&list));
  TfoRegisteredKernel *kernels = arena_alloc(arena, list->n_kernel, sizeof *kernels);
  if (!kernels) return error_no_memory();
  qsort((void *)list->kernel, list->n_kernel, sizeof *list->kernel, compare_kernels);
  for (size_t i = 0; i < list->n_kernel; i++) {
    TfoRegisteredOp *op = (TfoRegisteredOp *)tfo_registry_find(registry, list->kernel[i]->op);
    if (!op) continue;
    TRY(show_kernel(arena, list->kernel[i], &kernels[i]));
    if (!op->kernels.count++) op->kernels.data = &kernels[i];
  }
  return NULL;
}

TfoError *tfo_registry_read(TfoRegistry **registry) {
  if (!registry) return error_invalid("the place for the registry is NULL");
  *registry = calloc(1, sizeof **registry);
  if (!*registry) return error_no_memory();
  TfoError *error = read_ops(*registry);
  if (!error) error = read_kernels(*registry);
  if (!error) return NULL;
  tfo_registry_free(*registry);
  *registry = NULL;
  return error;
}

void tfo_registry_free(TfoRegistry *registry) {
  if (!registry) return;
  arena_free(&registry->arena);
  free(registry);
}

const TfoRegisteredOp *tfo_registry_find(const TfoRegistry *registry, const char *type) {
  if (!registry || !type) return NULL;
  return bsearch(&(TfoRegisteredOp){.type = type}, registry->ops, registry->count,
                 sizeof *registry->ops, keyed_compare);
}

const TfoRegisteredOp *tfo_registry_op(const TfoRegistry *registry, size_t index) {
  return registry && index < registry->count ? &registry->ops[index] : NULL;
}
