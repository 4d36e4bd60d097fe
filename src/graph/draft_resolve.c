/* The checks that every op passes, and the attrs that follow from its inputs. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "graph/attr.h"
#include "graph/draft.h"
#include "graph/function.h"
#include "graph/name.h"
#include "graph/op.h"
#include "graph/private.h"
#include "tensor/shape.h"

/* "'x'", or "'values'[2]" for an item of a list. */
typedef struct Label {
  char text[128];
} Label;

static Label label(const ArgDef *arg, size_t index) {
  Label result;
  snprintf(result.text, sizeof result.text, arg_is_list(arg) ? "'%s'[%zu]" : "'%s'", arg->name,
           index);
  return result;
}

/* Ends a message with how an attr got its value: "'a' makes T" or "attr T is". */
static Label origin(const Draft *draft, const ArgDef *const *sources, int position) {
  Label result;
  const char *name = draft->def->attrs[position].name;
  if (sources[position])
    snprintf(result.text, sizeof result.text, "'%s' makes %s", sources[position]->name, name);
  else
    snprintf(result.text, sizeof result.text, "attr %s is", name);
  return result;
}

/* The commonest cause of a wrong dtype. */
static const char *hint(TfoDType a, TfoDType b) {
  return a == TFO_RESOURCE || b == TFO_RESOURCE ? "; tfo_var_read gives a variable's value" : "";
}

static bool check_given_attr(Draft *draft, const AttrDef *def, TfoAttr *attr) {
  attr->name = def->name;
  if (attr->kind != def->kind && !(attr->kind == TFO_ATTR_BYTES && def->kind == TFO_ATTR_STRING))
    return draft_invalid(draft, "attr '%s' takes %s, but was given %s", def->name,
                         attr_kind_name(def->kind), attr_kind_name(attr->kind));
  TfoError *error = attr_check(attr);
  if (error) return draft_check(draft, error_prefix(error, "attr '%s'", def->name));
  TfoFunctions functions = {&attr->function, attr->kind == TFO_ATTR_FUNCTION};
  if (attr->kind == TFO_ATTR_FUNCTIONS) functions = attr->functions;
  for (size_t i = 0; i < functions.count; i++)
    if (functions.data[i]->root != draft->scope->root)
      return draft_invalid(draft, "attr '%s': the function belongs to another graph", def->name);
  return true;
}

/* Checks that an input's values can be used here, and captures those of enclosing graphs. */
static bool reach_input(Draft *draft, const ArgDef *arg, TfoOutputs *list) {
  Graph *graph = draft->scope->graph;
  const char *fault = outputs_fault(*list);
  if (fault) return draft_invalid(draft, "input '%s' %s", arg->name, fault);
  if (!arg_is_list(arg) && list->count != 1)
    return draft_invalid(draft, "input '%s' takes one value, but was given %zu", arg->name,
                         list->count);
  TfoOutput *inner = NULL;
  for (size_t i = 0; i < list->count; i++) {
    TfoOutput value = list->data[i];
    if (output_is_valid(value) && value.op->graph == graph) continue;
    if ((fault = output_fault(draft->scope, value)))
      return draft_invalid(draft, "input %s %s", label(arg, i).text, fault);
    if (!inner) inner = arena_copy(&draft->scratch, list->data, list->count, sizeof *inner);
    if (!inner) return draft_check(draft, error_no_memory());
    if (!(inner[i] = function_capture(graph->function, value)).op) return false;
  }
  if (inner) list->data = inner;
  return true;
}

static bool infer_count(Draft *draft, const ArgDef **sources, const ArgDef *arg, size_t count) {
  TfoAttr *attr = &draft->attrs[arg->count_attr];
  if (!attr->kind) {
    *attr = (TfoAttr){draft->def->attrs[arg->count_attr].name, TFO_ATTR_INT, .i = (int64_t)count};
    sources[arg->count_attr] = arg;
  }
  return attr->i == (int64_t)count ||
         draft_invalid(draft, "input '%s' has %zu values, but %s %" PRId64, arg->name, count,
                       origin(draft, sources, arg->count_attr).text, attr->i);
}

static bool infer_dtypes(Draft *draft, const ArgDef **sources, const ArgDef *arg, TfoOutputs list) {
  int position = arg->type_list_attr;
  TfoAttr *attr = &draft->attrs[position];
  if (!attr->kind) {
    TfoDType *dtypes = arena_alloc(&draft->scratch, list.count, sizeof *dtypes);
    if (!dtypes) return draft_check(draft, error_no_memory());
    for (size_t i = 0; i < list.count; i++) dtypes[i] = tfo_output_dtype(list.data[i]);
    *attr = (TfoAttr){draft->def->attrs[position].name, TFO_ATTR_DTYPES,
                      .dtypes = {dtypes, list.count}};
    sources[position] = arg;
    return true;
  }
  if (attr->dtypes.count != list.count)
    return draft_invalid(draft, "input '%s' has %zu values, but %s a list of %zu", arg->name,
                         list.count, origin(draft, sources, position).text, attr->dtypes.count);
  for (size_t i = 0; i < list.count; i++)
    if (tfo_output_dtype(list.data[i]) != attr->dtypes.data[i])
      return draft_invalid(draft, "input %s is %s, but %s %s there", label(arg, i).text,
                           tfo_dtype_name(tfo_output_dtype(list.data[i])),
                           origin(draft, sources, position).text,
                           tfo_dtype_name(attr->dtypes.data[i]));
  return true;
}

static bool infer_dtype(Draft *draft, const ArgDef **sources, const ArgDef *arg, TfoOutput value,
                        size_t index) {
  TfoDType dtype = tfo_output_dtype(value);
  if (arg->is_ref && !tfo_output_is_ref(value))
    return draft_invalid(draft, "input %s must be a reference, such as the output of VariableV2",
                         label(arg, index).text);
  if (arg->type_attr == NO_ATTR)
    return dtype == arg->dtype ||
           draft_invalid(draft, "input %s is %s, but must be %s%s", label(arg, index).text,
                         tfo_dtype_name(dtype), tfo_dtype_name(arg->dtype),
                         hint(dtype, TFO_NO_DTYPE));
  TfoAttr *attr = &draft->attrs[arg->type_attr];
  if (!attr->kind) {
    *attr = (TfoAttr){draft->def->attrs[arg->type_attr].name, TFO_ATTR_DTYPE, .dtype = dtype};
    sources[arg->type_attr] = arg;
  }
  return dtype == attr->dtype ||
         draft_invalid(draft, "input %s is %s, but %s %s%s", label(arg, index).text,
                       tfo_dtype_name(dtype), origin(draft, sources, arg->type_attr).text,
                       tfo_dtype_name(attr->dtype), hint(dtype, attr->dtype));
}

static bool resolve_input(Draft *draft, const ArgDef **sources, int position) {
  const ArgDef *arg = &draft->def->inputs[position];
  if (!reach_input(draft, arg, &draft->inputs[position])) return false;
  TfoOutputs list = draft->inputs[position];
  draft->input_count += (int)list.count;
  if (arg->count_attr != NO_ATTR && !infer_count(draft, sources, arg, list.count)) return false;
  if (arg->type_list_attr != NO_ATTR) return infer_dtypes(draft, sources, arg, list);
  for (size_t i = 0; i < list.count; i++)
    if (!infer_dtype(draft, sources, arg, list.data[i], i)) return false;
  return true;
}

static bool is_allowed(const TfoAttr *value, const TfoAttr *allowed) {
  for (size_t i = 0; i < attr_count(allowed); i++)
    if (allowed->kind == TFO_ATTR_DTYPES ? allowed->dtypes.data[i] == value->dtype
                                         : value->kind == TFO_ATTR_STRING &&
                                               strcmp(allowed->strings.data[i], value->string) == 0)
      return true;
  return false;
}

static bool check_allowed(Draft *draft, const AttrDef *def, const ArgDef *source, TfoAttr value) {
  if (is_allowed(&value, &def->allowed)) return true;
  char text[1024] = "";
  FILE *stream = fmemopen(text, sizeof text - 1, "w");
  if (!stream) return draft_check(draft, error_no_memory());
  attr_write(&value, stream);
  fprintf(stream, ", but %s must be one of ", source ? def->name : "it");
  attr_write(&def->allowed, stream);
  fclose(stream);
  return draft_invalid(draft, "%s '%s' is %s%s", source ? "input" : "attr",
                       source ? source->name : def->name, text,
                       hint(source ? value.dtype : TFO_NO_DTYPE, TFO_NO_DTYPE));
}

static bool check_constraints(Draft *draft, const AttrDef *def, const ArgDef *source,
                              const TfoAttr *attr) {
  if (!attr->kind)
    return def->fallback.kind ||
           draft_invalid(draft, "attr '%s' has no default, and must be set", def->name);
  bool is_list = attr_is_list(attr->kind);
  if (def->has_minimum) {
    int64_t size = is_list ? (int64_t)attr_count(attr) : attr->i;
    if (size < def->minimum)
      return draft_invalid(draft, "%s '%s' %s %" PRId64 "%s, but the least is %" PRId64,
                           source ? "input" : "attr", source ? source->name : def->name,
                           source || is_list ? "has" : "is", size,
                           source || is_list ? " items" : "", def->minimum);
  }
  if (!def->allowed.kind) return true;
  if (!is_list) return check_allowed(draft, def, source, *attr);
  for (size_t i = 0; i < attr_count(attr); i++)
    if (!check_allowed(draft, def, source, attr_item(attr, i))) return false;
  return true;
}

static bool count_outputs(Draft *draft) {
  const OpDef *def = draft->def;
  for (int i = 0; i < def->output_count; i++) {
    int64_t length = def->has_lists ? draft_output_length(draft, &def->outputs[i]) : 1;
    if (length < 0 || length > OP_MAX_PORTS - draft->output_count)
      return draft_invalid(draft, "output '%s' would have %" PRId64 " values; the limit is %d",
                           def->outputs[i].name, length, OP_MAX_PORTS);
    draft->output_count += (int)length;
  }
  return true;
}

bool draft_resolve(Draft *draft) {
  const OpDef *def = draft->def;
  const TfoFunction *function = draft->scope->graph->function;
  if (function && function->engine)
    return draft_fail(draft, TFO_FAILED_PRECONDITION,
                      "the body is finished, and takes no more ops");
  if (draft->name && !draft_check(draft, name_check(draft->name))) return false;
  if (draft->control_inputs.count &&
      !draft_check(draft, error_prefix(control_inputs_check(draft->scope, draft->control_inputs),
                                       "control_inputs")))
    return false;

  const ArgDef *sources[DEF_MAX_ATTRS]; /* the input that each attr was inferred from */
  for (int i = 0; i < def->attr_count; i++) {
    sources[i] = NULL;
    if (draft->attrs[i].kind && !check_given_attr(draft, &def->attrs[i], &draft->attrs[i]))
      return false;
  }
  for (int i = 0; i < def->input_count; i++)
    if (!resolve_input(draft, sources, i)) return false;
  for (int i = 0; i < def->attr_count; i++)
    if (!check_constraints(draft, &def->attrs[i], sources[i], &draft->attrs[i])) return false;
  return count_outputs(draft);
}
