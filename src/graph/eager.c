/* Eager contexts, running a resolved draft, and the lifetimes of values. */
#include <stdlib.h>
#include <string.h>
#include <tfops/eager.h>

#include "base/plain_locale.h"
#include "engine/extra_api.h"
#include "engine/gpu_options.h"
#include "engine/process.h"
#include "engine/session_config.h"
#include "engine/status.h"
#include "graph/attr.h"
#include "graph/draft.h"
#include "graph/function.h"
#include "graph/op.h"
#include "graph/private.h"
#include "graph/site.h"
#include "tensor/tensor.h"

static TfoError *open_context(Root *root, const TfoSessionOptions *given) {
  TfoSessionOptions options;
  TRY(config_read(given, &options));
  if (options.timeout_ms || (options.target && *options.target))
    return error_invalid("an eager scope takes neither a timeout nor a target");
  TRY(def_find("Const", &root->constant_def));
  TRY(process_claim_engine());
  TfoBytes config;
  config_unique_name(root->context_name);
  TRY(config_serialize(&options, (ConfigExtras){.name = root->context_name}, &config));
  TF_Status *status = status_clear();
  TFE_ContextOptions *engine_options = TFE_NewContextOptions();
  TFE_ContextOptionsSetConfig(engine_options, config.data, config.size, status);
  if (TF_GetCode(status) == TF_OK) root->context = TFE_NewContext(engine_options, status);
  TFE_DeleteContextOptions(engine_options);
  tfo_bytes_free(&config);
  TRY(status_error(status));
  TF_DeviceList *devices = TFE_ContextListDevices(root->context, status);
  TfoError *error = gpu_options_confirm(&options, devices);
  TF_DeleteDeviceList(devices);
  return error;
}

TfoScope *tfo_eager_new(const TfoSessionOptions *options) {
  TfoScope *scope = root_new();
  if (scope_ok(scope)) scope_check(scope, open_context(scope->root, options));
  return scope;
}

TfoScope *eager_new_on_host(void) {
  TfoSessionOptions options = TFO_SESSION_DEFAULTS;
  options.inter_op_threads = 1;
  TfoScope *scope = root_new();
  if (scope_check(scope, config_without_gpus(&options.config)))
    scope_check(scope, open_context(scope->root, &options));
  tfo_bytes_free(&options.config);
  return scope;
}

void eager_close(Root *root) {
  if (!root->context || process_has_forked()) return;
  TFE_DeleteOp(root->eager_op);
  TFE_DeleteContext(root->context);
  config_release_name(root->context_name);
}

bool tfo_eager_is_on(const TfoScope *scope) {
  return scope && scope->root->context && !scope->graph->engine;
}

/* A zeroed record, followed by its handles, attrs and lists. */
static EagerOp *record_new(int output_count, int attr_count, size_t tail_size, void **tail) {
  size_t values = output_count * sizeof(TFE_TensorHandle *), attrs = attr_count * sizeof(TfoAttr);
  EagerOp *record = malloc(sizeof *record + values + attrs + tail_size);
  if (!record) return NULL;
  *record = (EagerOp){.values = (TFE_TensorHandle **)(record + 1), .references = 1};
  record->op.attrs = (TfoAttr *)((char *)record->values + values);
  *tail = (char *)record->op.attrs + attrs;
  return record;
}

static TfoOp *adopt(Region *region, EagerOp *record) {
  TfoOp *op = &record->op;
  op->id = root_take_id(op->graph->root);
  op->name = op->def->type;
  if (op->effect == EFFECT_WRITES) op->graph->root->last_write_id = op->id;
  record->region = region;
  record->previous = region->last;
  *(region->last ? &region->last->next : &region->first) = op;
  region->last = op;
  for (int i = 0; i < op->input_count; i++) eager_hold(op->inputs[i].op);
  return op;
}

void eager_hold(TfoOp *op) { eager_record(op)->references++; }

void eager_drop(TfoOp *op) {
  EagerOp *record = eager_record(op);
  if (--record->references) return;
  for (int i = 0; i < op->output_count; i++) TFE_DeleteTensorHandle(record->values[i]);
  arena_free(&record->arena);
  free(record);
}

/* The engine only empties a TensorArray that is closed, and would keep the rest for good. */
static void destroy_closed_array(const TfoOp *closing) {
  if (process_has_forked()) return;
  TF_Status *status = TF_NewStatus();
  TfoOutput handle = closing->inputs[0];
  TFE_Op *op = TFE_NewOp(closing->graph->root->context, "DestroyResourceOp", status);
  if (op) TFE_OpAddInput(op, eager_record(handle.op)->values[handle.index], status);
  if (TF_GetCode(status) == TF_OK) TFE_Execute(op, NULL, &(int){0}, status);
  TFE_DeleteOp(op);
  TF_DeleteStatus(status);
}

static void drop_held(void *op) { eager_drop(op); }

void eager_hold_with(TfoScope *scope, TfoOutput value, TfoOutput holder) {
  if (!value.op || !holder.op || value.op->node || holder.op->node) return;
  eager_hold(value.op);
  if (!arena_defer(&eager_record(holder.op)->arena, drop_held, value.op))
    tfo_scope_fail(scope, error_no_memory());
}

void eager_release(TfoOp *op) {
  EagerOp *record = eager_record(op);
  Region *region = record->region;
  if (!region) return;
  if (op->output_count == 0 && op_is(op, "TensorArrayCloseV3")) destroy_closed_array(op);
  *(record->previous ? &record->previous->next : &region->first) = op->next;
  *(op->next ? &eager_record(op->next)->previous : &region->last) = record->previous;
  record->region = NULL;
  op->next = NULL;
  for (int i = 0; i < op->input_count; i++) eager_drop(op->inputs[i].op);
  op->def = op->graph->root->constant_def;
  op->starts = NULL;
  op->input_count = op->attr_count = 0;
  op->attrs_complete = false;
  eager_drop(op);
}

void tfo_eager_release(TfoOutput value) {
  if (value.op && !value.op->node) eager_release(value.op);
}

static TfoOutput constant_in(TfoScope *scope, Region *region, TFE_TensorHandle *value) {
  const OpDef *def = scope->root->constant_def;
  void *tail = NULL;
  EagerOp *record = record_new(1, 0, op_tail_size(def, 0, 1, 0), &tail);
  if (!record) {
    TFE_DeleteTensorHandle(value);
    tfo_scope_fail(scope, error_no_memory());
    return FAILED_OUTPUT;
  }
  record->values[0] = value;
  record->op.graph = &scope->root->graph;
  record->op.def = def;
  record->op.output_count = 1;
  op_lay_out(&record->op, tail);
  return (TfoOutput){adopt(region, record), 0};
}

TfoOutput eager_constant(TfoScope *scope, TFE_TensorHandle *value) {
  return constant_in(scope, scope->region, value);
}

static void drop_owner(void *owner) { owner_drop(owner); }

/* A variant from elsewhere may be read long after its tensor is freed. */
static TfoOutput holding(TfoScope *scope, TfoOutput constant, Owner *owner) {
  if (!owner || !constant.op) return constant;
  if (arena_defer(&eager_record(constant.op)->arena, drop_owner, owner_hold(owner)))
    return constant;
  tfo_scope_fail(scope, error_no_memory());
  return FAILED_OUTPUT;
}

TfoOutput eager_from_tensor(TfoScope *scope, const TfoTensor *tensor) {
  TF_Tensor *view = NULL;
  if (!scope_check(scope, tensor_lend(tensor, true, &view))) return FAILED_OUTPUT;
  TF_Status *status = status_clear();
  TFE_TensorHandle *value = TFE_NewTensorHandle(view, status);
  tensor_end_loan(tensor, view);
  if (value) return holding(scope, eager_constant(scope, value), tensor_owner(tensor));
  tfo_scope_fail(scope, status_error(status));
  return FAILED_OUTPUT;
}

TfoOutput tfo_eager_keep(TfoScope *pass, TfoOutput value) {
  if (!scope_check_output(pass, value, "tfo_eager_keep: the value")) return FAILED_OUTPUT;
  if (!tfo_eager_is_on(pass)) return value;
  TF_Status *status = status_clear();
  TFE_TensorHandle *shared =
      TFE_TensorHandleCopySharingTensor(eager_record(value.op)->values[value.index], status);
  if (!scope_check(pass, status_error(status))) return FAILED_OUTPUT;
  return constant_in(pass, pass->region->parent ? pass->region->parent : pass->region, shared);
}

typedef struct Execution {
  TFE_Op *engine;
  Arena *scratch;
} Execution;

static TfoError *set_tensor(TFE_Op *op, const TfoAttr *attr) {
  TF_Tensor *view = NULL;
  TRY(tensor_lend(attr->tensor, false, &view));
  TF_Status *status = status_clear();
  TFE_OpSetAttrTensor(op, attr->name, view, status);
  tensor_end_loan(attr->tensor, view);
  return status_error(status);
}

static TfoError *set_attr(void *target, const TfoAttr *attr) {
  const Execution *run = target;
  switch (attr->kind) {
    case TFO_ATTR_INT: TFE_OpSetAttrInt(run->engine, attr->name, attr->i); return NULL;
    case TFO_ATTR_BOOL: TFE_OpSetAttrBool(run->engine, attr->name, attr->b); return NULL;
    case TFO_ATTR_DTYPE:
      TFE_OpSetAttrType(run->engine, attr->name, (TF_DataType)attr->dtype);
      return NULL;
    case TFO_ATTR_TENSOR: return set_tensor(run->engine, attr);
    case TFO_ATTR_TENSORS:
      return error_new(TFO_UNIMPLEMENTED, "an eager op cannot take a list of tensors as an attr");
    default: break;
  }
  TfoBytes message;
  TRY(attr_encode(run->scratch, attr, &message));
  TF_Status *status = status_clear();
  TFE_OpSetAttrValueProto(run->engine, attr->name, message.data, message.size, status);
  return status_error(status);
}

static TfoError *run_in_engine(Draft *draft, TFE_Op *engine, EagerOp *record) {
  TF_Status *status = status_clear();
  TFE_OpReset(engine, draft->def->type, draft->scope->device, status);
  TRY(status_error(status));
  if (draft->def->names_resource) resource_name_eager(draft, engine);
  TRY(draft_set_attrs(draft, set_attr, &(Execution){engine, &draft->scratch}));
  const TfoOp *op = &record->op;
  for (int i = 0; i < op->input_count; i++) {
    TFE_OpAddInput(engine, eager_record(op->inputs[i].op)->values[op->inputs[i].index], status);
    TRY(status_error(status));
  }
  int count = op->output_count;
  locale_t locale = plain_locale_enter(); /* the engine itself sets the mode of floats */
  TFE_Execute(engine, record->values, &count, status);
  uselocale(locale);
  return status_error(status);
}

/* The engine's op object is off the root while it runs, since a kernel may call back into tfops. */
static TfoError *execute(Draft *draft, EagerOp *record) {
  Root *root = draft->scope->root;
  TFE_Op *engine = root->eager_op;
  root->eager_op = NULL;
  if (!engine) {
    TF_Status *status = status_clear();
    engine = TFE_NewOp(root->context, draft->def->type, status);
    TRY(status_error(status));
  }
  TfoError *error = run_in_engine(draft, engine, record);
  if (error || root->eager_op)
    TFE_DeleteOp(engine);
  else
    root->eager_op = engine;
  return error;
}

static TfoError *keep_attr(void *target, const TfoAttr *attr) {
  EagerOp *record = target;
  TfoAttr *kept = &record->op.attrs[record->op.attr_count++];
  *kept = *attr;
  if (attr->name[0] == '_') kept->name = arena_text(&record->arena, attr->name, strlen(attr->name));
  if (!kept->name) return error_no_memory();
  return attr->kind > TFO_ATTR_DTYPE ? attr_own(&record->arena, kept) : NULL;
}

static TfoError *keep_attrs(const Draft *draft, EagerOp *record) {
  for (int i = 0; i < draft->def->attr_count; i++)
    if (draft->attrs[i].kind) TRY(keep_attr(record, &draft->attrs[i]));
  for (size_t i = 0; i < draft->extra_attrs.count; i++)
    TRY(keep_attr(record, &draft->extra_attrs.data[i]));
  return NULL;
}

/* The Const kernel would keep each value in the engine's kernel cache for good. */
static TfoOp *run_constant(Draft *draft) {
  const TfoTensor *value = draft_attr(draft, "value").tensor;
  return eager_from_tensor(draft->scope, value).op;
}

TfoOp *draft_execute(Draft *draft) {
  const OpDef *def = draft->def;
  if (def == draft->scope->root->constant_def) return run_constant(draft);
  if (def->has_refs || process_has_forked()) {
    draft_check(draft, def->has_refs ? error_new(TFO_UNIMPLEMENTED,
                                                 "reference types work only in graphs: use the "
                                                 "resource form of this op")
                                     : process_claim_engine());
    return NULL;
  }
  void *tail = NULL;
  EagerOp *record =
      record_new(draft->output_count, def->attr_count + (int)draft->extra_attrs.count,
                 op_tail_size(def, draft->input_count, draft->output_count, 0), &tail);
  if (!record) {
    draft_check(draft, error_no_memory());
    return NULL;
  }
  op_fill(&record->op, tail, draft);
  record->op.effect = effect_of_draft(draft);
  TfoError *error = keep_attrs(draft, record);
  if (!error && def->has_functions)
    error = functions_hold(draft->scope->region, &record->arena, &record->op);
  if (!error) error = execute(draft, record);
  if (error && def->has_functions) {
    TfoOp *op = &record->op;
    error = error_at_site(error, site_blamed(tfo_error_message(error), (TfoOps){&op, 1}));
  }
  if (!error) return adopt(draft->scope->region, record);
  arena_free(&record->arena);
  free(record);
  draft_check(draft, error);
  return NULL;
}
