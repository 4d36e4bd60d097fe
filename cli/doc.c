/* tfops doc: finds an op, and shows how to call it. */
#include <ctype.h>
#include <string.h>

#include "generating.h"
#include "generator/builtin.h"
#include "generator/describe.h"
#include "generator/manifest.h"
#include "generator/tool.h"

enum { SEARCH, LIBRARY };
enum { MAX_SUGGESTIONS = 5, MAX_QUERY = 200 };

static json_t *row(const char *name, const char *c_type, const char *facts) {
  int length = (int)strlen(c_type) - (c_type[strlen(c_type) - 1] == ' ');
  return json_pack("{ss ss# ss}", "name", name, "c_type", c_type, length, "about", facts);
}

static json_t *arg_rows(ApiArgs args) {
  json_t *rows = json_array();
  for (const ApiArg *arg = args.data; arg < args.data + args.count; arg++) {
    rows = json_push(rows,
                     row(arg->c_name, arg->list ? "TfoOutputs" : "TfoOutput", describe_arg(arg)));
  }
  return rows;
}

static json_t *attr_rows(ApiAttrs attrs) {
  json_t *rows = json_array();
  for (const ApiAttr *attr = attrs.data; attr < attrs.data + attrs.count; attr++) {
    json_t *item = row(attr->c_name, attr->kind->c_type, describe_attr(attr));
    json_t *facts = json_pack("{ss sb sO* sO* sO*}", "type", attr->kind->type, "inferred",
                              attr->inferred, "default", attr->default_value, "allowed",
                              attr->allowed, "minimum", attr->minimum);
    json_object_update_new(item, facts);
    rows = json_push(rows, item);
  }
  return rows;
}

static json_t *page_of(const ApiOp *op) {
  const char *call =
      tool_text("%s%s(%s, ...)", describe_result(op), op->function, describe_parameters(op));
  return json_pack("{ss ss ss so so so so sb ss* ss*}", "op", op->type, "function", op->function,
                   "call", call, "inputs", arg_rows(op->inputs), "required_attrs",
                   attr_rows(op->required), "optional_attrs", attr_rows(op->fields), "outputs",
                   arg_rows(op->outputs), "stateful", op->stateful, "deprecated",
                   describe_deprecation(op), "link", describe_link(op));
}

static int widest(const json_t *rows, const char *key) {
  size_t width = 0;
  for (size_t i = 0; i < json_array_size(rows); i++) {
    size_t length = strlen(entry_text(json_array_get(rows, i), key));
    if (length > width) width = length;
  }
  return (int)width;
}

static void print_rows(const char *title, const char *mark, const json_t *rows) {
  if (json_array_size(rows)) printf("\n%s:\n", title);
  for (size_t i = 0; i < json_array_size(rows); i++) {
    const json_t *item = json_array_get(rows, i);
    const char *about = entry_text(item, "about");
    printf("  %s%-*s  %-*s%s%s\n", mark, widest(rows, "name"), entry_text(item, "name"),
           *about ? widest(rows, "c_type") : 0, entry_text(item, "c_type"), *about ? "  " : "",
           about);
  }
}

static void print_page(const ApiOp *op) {
  json_t *page = tool_keep(page_of(op));
  json_t *fields = json_object_get(page, "optional_attrs");
  json_array_insert_new(fields, op->before_name, row("control_inputs", "TfoOps", ""));
  json_array_insert_new(fields, op->before_name, row("name", "const char *", ""));
  printf("%s%s\n\n  %s\n", op->type, op->stateful ? " (stateful)" : "", entry_text(page, "call"));
  if (op->deprecated) printf("\nDeprecated: %s.\n", describe_deprecation(op));
  print_rows("Inputs", "", json_object_get(page, "inputs"));
  print_rows("Required attrs", "", json_object_get(page, "required_attrs"));
  print_rows("Optional, as .field = value", ".", fields);
  print_rows("Outputs", op->outputs.count > 1 ? "." : "", json_object_get(page, "outputs"));
  printf("\nSee also %s_with, %s_DEFAULTS and %s_inst.\n", op->function, op->macro, op->function);
  if (describe_link(op)) puts(describe_link(op));
}

/* MatMul, mat_mul, matmul and tfo_mat_mul all give "matmul". */
static const char *fold(const char *name) {
  char *folded = tool_allocate(strlen(name) + 1, 1);
  char *end = folded;
  for (name += strncmp(name, "tfo_", 4) ? 0 : 4; *name; name++) {
    if (!strchr("_ ->", *name)) *end++ = (char)tolower((unsigned char)*name);
  }
  return folded;
}

static size_t least(size_t a, size_t b) { return a < b ? a : b; }

/* Levenshtein's; `a` has at most MAX_QUERY characters. */
static size_t distance(const char *a, const char *b) {
  size_t length = strlen(a);
  size_t costs[MAX_QUERY + 1];
  for (size_t i = 0; i <= length; i++) costs[i] = i;
  for (; *b; b++) {
    size_t diagonal = costs[0]++;
    for (size_t i = 1; i <= length; i++) {
      size_t replaced = diagonal + (a[i - 1] != *b);
      diagonal = costs[i];
      costs[i] = least(replaced, least(costs[i], costs[i - 1]) + 1);
    }
  }
  return costs[length];
}

static TfoError *no_such_op(Api api, const char *query) {
  const char *folded = fold(query);
  const char *near = "";
  int count = 0;
  for (size_t edits = 1; edits <= least(4, 1 + strlen(folded) / 3) && !count; edits++) {
    for (size_t i = 0; i < api.count && count < MAX_SUGGESTIONS; i++) {
      if (distance(folded, fold(api.ops[i].type)) != edits) continue;
      near = tool_text("%s%s%s", near, count++ ? ", " : "; did you mean ", api.ops[i].type);
    }
  }
  return cli_error(TFO_NOT_FOUND, "no op's name has '%s' in it%s%s", query, near, count ? "?" : "");
}

static void list_matches(Api api, const char *query, bool json) {
  const char *folded = fold(query);
  json_t *matches = tool_keep(json_array());
  for (const ApiOp *op = api.ops; op < api.ops + api.count; op++) {
    if (!strstr(fold(op->type), folded)) continue;
    json_array_append_new(matches, json_pack("{ss ss sb}", "op", op->type, "function", op->function,
                                             "deprecated", op->deprecated));
  }
  if (!json_array_size(matches)) stop_on(no_such_op(api, query));
  if (json) stop_on(json_print(json_pack("{sO}", "matches", matches)));
  int width = widest(matches, "op");
  for (size_t i = 0; !json && i < json_array_size(matches); i++) {
    const json_t *match = json_array_get(matches, i);
    printf("%-*s  %s%s\n", width, entry_text(match, "op"), entry_text(match, "function"),
           json_is_true(json_object_get(match, "deprecated")) ? " (deprecated)" : "");
  }
}

static const ApiOp *find_op(Api api, const char *query) {
  const char *folded = fold(query);
  const ApiOp *alike = NULL;
  for (const ApiOp *op = api.ops; op < api.ops + api.count; op++) {
    if (!strcmp(op->type, query) || !strcmp(op->function, query)) return op;
    if (!alike && !strcmp(fold(op->type), folded)) alike = op;
  }
  return alike;
}

static void document(const void *user) {
  const Invocation *invocation = user;
  const char *query = invocation->operands.count ? invocation->operands.data[0] : "";
  if (strlen(query) > MAX_QUERY) tool_fail("the name is longer than %d characters", MAX_QUERY);
  const char *library = option_value(invocation, LIBRARY);
  json_t *manifest = library ? tool_keep(json_object()) : builtin_manifest();
  if (library) add_library_ops(manifest, library, "tfo");
  Api api = api_of(manifest, "tfo");
  const ApiOp *op = option_value(invocation, SEARCH) ? NULL : find_op(api, query);
  if (!op) {
    list_matches(api, query, invocation->json);
  } else if (invocation->json) {
    stop_on(json_print(page_of(op)));
  } else {
    print_page(op);
  }
}

static TfoError *run_doc(const Invocation *invocation) {
  return run_stoppable(document, invocation);
}

const Command doc_command = {
    .name = "doc",
    .operands = "[OP]",
    .max_operands = 1,
    .summary = "Show an op's C call, attrs and defaults, or search the ops",
    .details =
        "OP may be spelt MatMul, mat_mul or tfo_mat_mul. If it is no op, the ops that have it in\n"
        "their names are listed; without OP, all are.",
    .options =
        {
            [SEARCH] = {"search", NULL, "list the matches even if OP is an op", false},
            [LIBRARY] = {"library", "FILE", "look among the ops of a custom op library", false},
        },
    .run = run_doc,
};
