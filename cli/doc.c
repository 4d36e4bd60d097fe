/* tfops doc: finds an op or a hand-written call, and shows how to call it. */
#include <string.h>

#include "generating.h"
#include "generator/describe.h"
#include "generator/manifest.h"
#include "generator/tool.h"
#include "reference/pages.h"
#include "reference/search.h"

enum { SEARCH, LIBRARY };
enum { LINE_WIDTH = 100 };

static int widest(const json_t *rows, const char *key) {
  size_t width = 0;
  for (size_t i = 0; i < json_array_size(rows); i++) {
    size_t length = strlen(entry_text(json_array_get(rows, i), key));
    if (length > width) width = length;
  }
  return (int)width;
}

/* Prints three keys of each row as columns, of which the last may be empty. */
static void print_table(const char *title, const char *mark, const json_t *rows,
                        const char *const keys[3]) {
  if (json_array_size(rows)) printf("%s:\n", title);
  int first_width = widest(rows, keys[0]), second_width = widest(rows, keys[1]);
  for (size_t i = 0; i < json_array_size(rows); i++) {
    const json_t *item = json_array_get(rows, i);
    const char *last = entry_text(item, keys[2]);
    printf("  %s%-*s  %-*s%s%s\n", mark, first_width, entry_text(item, keys[0]),
           *last ? second_width : 0, entry_text(item, keys[1]), *last ? "  " : "", last);
  }
}

static void print_rows(const char *title, const char *mark, const json_t *rows) {
  print_table(tool_text("\n%s", title), mark, rows, (const char *[]){"name", "c_type", "about"});
}

static void print_python(const char *title, const json_t *rows) {
  print_table(title, "", rows, (const char *[]){"name", "c_name", "note"});
}

static void print_paragraph(const char *text) {
  const char *space;
  while (strlen(text) > LINE_WIDTH && (space = memrchr(text, ' ', LINE_WIDTH + 1))) {
    printf("\n%.*s", (int)(space - text), text);
    text = space + 1;
  }
  printf("\n%s\n", text);
}

static void print_op(const json_t *page, const ApiOp *op) {
  printf("%s%s\n\n  %s\n", op->type, op->stateful ? " (stateful)" : "", entry_text(page, "call"));
  if (entry_text(page, "summary")) print_paragraph(entry_text(page, "summary"));
  if (op->deprecated) printf("\nDeprecated: %s.\n", describe_deprecation(op));
  if (op->since)
    printf("\nIt needs TensorFlow %s; this engine is %s.\n", op->since, tfo_engine_version());
  print_rows("Inputs", "", json_object_get(page, "inputs"));
  print_rows("Required attrs", "", json_object_get(page, "required_attrs"));
  print_rows("Optional, as .field = value", ".", tool_keep(page_field_rows(op)));
  print_rows("Outputs", op->outputs.count > 1 ? "." : "", json_object_get(page, "outputs"));
  print_python("\nIn Python", json_object_get(page, "python"));
  printf("\nSee also %s_with, %s_DEFAULTS and %s_inst.\n", op->function, op->macro, op->function);
  if (describe_link(op)) puts(describe_link(op));
}

static void print_section(const json_t *section) {
  if (json_object_get(section, "follows")) print_section(json_object_get(section, "follows"));
  putchar('\n');
  for (char *code = tool_text("%s", entry_text(section, "declaration")); code;) {
    const char *line = strsep(&code, "\n");
    printf("%s%s\n", *line ? "  " : "", line);
  }
  if (*entry_text(section, "comment")) printf("\n%s\n", entry_text(section, "comment"));
}

static void print_declared(const json_t *page) {
  const char *header = entry_text(page, "header");
  printf("%s, a %s in <tfops/%s>\n", entry_text(page, "name"), entry_text(page, "kind"), header);
  print_section(page);
  const json_t *options = json_object_get(page, "options");
  if (json_array_size(options)) printf("\nOptions, with the defaults that are not zero:\n");
  for (size_t i = 0; i < json_array_size(options); i++) print_section(json_array_get(options, i));
  print_python("\nIn Python", json_object_get(page, "python"));
  printf("\nAbout %s:\n%s\n", header, entry_text(page, "header_comment"));
  if (json_array_size(json_object_get(page, "matches")))
    printf("\nWith --search, the ops of like names are listed.\n");
}

/* The page of a hand-written name has the ops that match, as a list would. */
static void show(const Reference *reference, Found found, const char *query, bool json) {
  json_t *page = tool_keep(found.op ? page_of_op(reference, found.op)
                                    : page_of_declared(reference, found.declared));
  if (!found.op)
    json_object_set(page, "matches", json_object_get(search_all(reference, query), "matches"));
  if (found.python) json_object_set(page, "found_as", found.python);
  if (json) {
    stop_on(json_print(json_incref(page)));
    return;
  }
  if (found.python) {
    print_python("From Python", found.python);
    putchar('\n');
    json_object_del(page, "python");
  }
  if (found.op) {
    print_op(page, found.op);
  } else {
    print_declared(page);
  }
}

static void list(const Reference *reference, const char *query, bool json) {
  json_t *all = search_all(reference, query);
  const json_t *ops = json_object_get(all, "matches");
  const json_t *declarations = json_object_get(all, "declarations");
  const json_t *python = json_object_get(all, "python");
  size_t c_count = json_array_size(ops) + json_array_size(declarations);
  if (!c_count && !json_array_size(python)) {
    const char *near = search_near(reference, query);
    stop_on(cli_error(TFO_NOT_FOUND, "no op's name has '%s' in it, nor has any other name%s%s%s",
                      query, *near ? "; did you mean " : "", near, *near ? "?" : ""));
  }
  if (json) {
    stop_on(json_print(json_incref(all)));
    return;
  }
  int width = widest(ops, "op");
  for (size_t i = 0; i < json_array_size(ops); i++) {
    const json_t *op = json_array_get(ops, i);
    printf("%-*s  %s%s\n", width, entry_text(op, "op"), entry_text(op, "function"),
           json_is_true(json_object_get(op, "deprecated")) ? " (deprecated)" : "");
  }
  print_table(json_array_size(ops) ? "\nIn the headers" : "In the headers", "", declarations,
              (const char *[]){"name", "kind", "header"});
  print_python(c_count ? "\nFrom Python" : "From Python", python);
}

static Reference reference_of_library(const char *library) {
  json_t *manifest = tool_keep(json_object());
  add_library_ops(manifest, library, "tfo");
  return (Reference){.api = api_of(manifest, "tfo")};
}

static void document(const void *user) {
  const Invocation *invocation = user;
  const char *query = invocation->operands.count ? invocation->operands.data[0] : "";
  if (strlen(query) > SEARCH_MAX_QUERY)
    tool_fail("the name is longer than %d characters", SEARCH_MAX_QUERY);
  const char *library = option_value(invocation, LIBRARY);
  Reference reference = library ? reference_of_library(library) : reference_builtin();
  Found found = option_value(invocation, SEARCH) ? (Found){0} : search_one(&reference, query);
  if (found.op || found.declared) {
    show(&reference, found, query, invocation->json);
  } else {
    list(&reference, query, invocation->json);
  }
}

static TfoError *run_doc(const Invocation *invocation) {
  return run_stoppable(document, invocation);
}

const Command doc_command = {
    .name = "doc",
    .operands = "[NAME]",
    .max_operands = 1,
    .summary = "Show how to call an op or a function, or search their names",
    .details =
        "NAME is an op, spelt MatMul, mat_mul or tfo_mat_mul; a call, type or macro of the\n"
        "headers; or a name from Python, such as tf.image.resize. If it is none of those, the\n"
        "names that have it in them are listed. Without NAME, all ops are.",
    .options =
        {
            [SEARCH] = {"search", NULL, "list the matches even if NAME is one of them", false},
            [LIBRARY] = {"library", "FILE", "look among the ops of a custom op library", false},
        },
    .run = run_doc,
};
