/* Draws a graph. Sorted by name, the ops of a name scope stand together, so one pass nests them.
 * Each function that the graph reaches is drawn once, in a box of its own. */
#include <stdlib.h>
#include <string.h>

#include "show.h"

/* What the library puts before the names in a loaded function. */
static const char body_prefix[] = "node/";

typedef struct Drawing {
  FILE *file;
  TfoScope *root;
  size_t boxes;
  TfoFunctions functions; /* all of the graph's, sorted by name */
  size_t *numbers;        /* for each of them: from 1 in the order they are reached, or 0 */
  TfoFunction **reached;  /* by number */
  size_t reached_count;
  size_t current; /* the number of the function that is being drawn, or 0 for the graph */
} Drawing;

/* In a label, a backslash and an ampersand would start Graphviz's own escapes. */
static void write_escaped(const char *text, size_t size, FILE *file) {
  for (size_t i = 0; i < size && text[i]; i++) {
    unsigned char byte = text[i];
    if (byte == '"' || byte == '\\') fputc('\\', file);
    if (byte == '&')
      fputs("&amp;", file);
    else
      fprintf(file, byte < ' ' || byte == 0x7f ? "\\\\x%02x" : "%c", byte);
  }
}

static const char *shown_name(const Drawing *d, const TfoOp *op) {
  const char *name = tfo_op_name(op);
  bool has_prefix = d->current && strncmp(name, body_prefix, strlen(body_prefix)) == 0;
  return has_prefix ? name + strlen(body_prefix) : name;
}

/* No op's name has a colon or a space, so the ids in functions are their own. */
static void write_id(const Drawing *d, const TfoOp *op) {
  fputc('"', d->file);
  if (d->current) fprintf(d->file, "%zu: ", d->current);
  write_escaped(tfo_op_name(op), SIZE_MAX, d->file);
  fputc('"', d->file);
}

static int compare_names(const void *a, const void *b) {
  return strcmp(tfo_op_name(*(const TfoOp *const *)a), tfo_op_name(*(const TfoOp *const *)b));
}

/* Closes the boxes of the name `from` that `to` is not in, and opens those that it is in. Returns
 * the last part of `to`. */
static const char *change_box(Drawing *d, const char *from, const char *to) {
  size_t shared = 0;
  for (size_t i = 0; from[i] && from[i] == to[i]; i++)
    if (from[i] == '/') shared = i + 1;
  for (const char *slash = from + shared; (slash = strchr(slash, '/')); slash++)
    fputs("  }\n", d->file);
  const char *part = to + shared;
  for (const char *slash; (slash = strchr(part, '/')); part = slash + 1) {
    fprintf(d->file, "  subgraph cluster_%zu {\n  label=\"", d->boxes++);
    write_escaped(part, slash - part, d->file);
    fputs("\";\n", d->file);
  }
  return part;
}

static void write_nodes(Drawing *d, const TfoOp *const *ops, size_t count) {
  const char *previous = "";
  for (size_t i = 0; i < count; i++) {
    const char *last = change_box(d, previous, shown_name(d, ops[i]));
    fputs("  ", d->file);
    write_id(d, ops[i]);
    fputs(" [label=\"", d->file);
    write_escaped(last, SIZE_MAX, d->file);
    fputs("\\n", d->file);
    write_escaped(tfo_op_type(ops[i]), SIZE_MAX, d->file);
    fputs("\"];\n", d->file);
    previous = shown_name(d, ops[i]);
  }
  change_box(d, previous, "");
}

static void write_source(const Drawing *d, const TfoOp *from) {
  fputs("  ", d->file);
  write_id(d, from);
  fputs(" -> ", d->file);
}

static void write_value_label(TfoOutput value, FILE *file) {
  fputs(" [label=\" ", file);
  if (tfo_op_outputs(value.op).count > 1) fprintf(file, "%d: ", value.index);
  print_spec(spec_of_output(value), file);
  fputs("\"];\n", file);
}

static void write_edges(const Drawing *d, const TfoOp *op) {
  TfoOutputs inputs = tfo_op_inputs(op);
  for (size_t i = 0; i < inputs.count; i++) {
    write_source(d, inputs.data[i].op);
    write_id(d, op);
    write_value_label(inputs.data[i], d->file);
  }
  TfoOps controls = tfo_op_control_inputs(op);
  for (size_t i = 0; i < controls.count; i++) {
    write_source(d, controls.data[i]);
    write_id(d, op);
    fputs(" [style=dashed];\n", d->file);
  }
}

static int compare_with_function(const void *name, const void *function) {
  return strcmp(name, tfo_function_name(*(TfoFunction *const *)function));
}

/* Draws the line from an op to a function, which is then reached. A name that is none is ignored.
 */
static void write_call(Drawing *d, const TfoOp *op, const char *role, const char *name) {
  TfoFunction *const *found = name ? bsearch(name, d->functions.data, d->functions.count,
                                             sizeof *found, compare_with_function)
                                   : NULL;
  if (!found) return;
  size_t *number = &d->numbers[found - d->functions.data];
  if (!*number) d->reached[ *number = ++d->reached_count] = *found;
  write_source(d, op);
  fprintf(d->file, "\"%zu: function\" [style=dotted, label=\" ", *number);
  write_escaped(role, SIZE_MAX, d->file);
  fputs("\"];\n", d->file);
}

/* In old graphs, the type of a call is the function's name. */
static void write_calls(Drawing *d, const TfoOp *op) {
  write_call(d, op, "", tfo_op_type(op));
  TfoAttrs attrs = tfo_op_attrs(op);
  for (const TfoAttr *attr = attrs.data; attr < attrs.data + attrs.count; attr++) {
    if (attr->kind == TFO_ATTR_FUNCTION)
      write_call(d, op, attr->name, tfo_function_name(attr->function));
    for (size_t i = 0; attr->kind == TFO_ATTR_FUNCTIONS && i < attr->functions.count; i++)
      write_call(d, op, attr->name, tfo_function_name(attr->functions.data[i]));
  }
}

static TfoError *write_ops(Drawing *d, const TfoScope *scope) {
  size_t count = 0;
  for (const TfoOp *op = NULL; (op = tfo_scope_next_op(scope, op));) count++;
  const TfoOp **ops = calloc(count + 1, sizeof *ops);
  if (!ops) return cli_no_memory();
  for (size_t i = 0; i < count; i++) ops[i] = tfo_scope_next_op(scope, i ? ops[i - 1] : NULL);
  qsort(ops, count, sizeof *ops, compare_names);
  write_nodes(d, ops, count);
  for (size_t i = 0; i < count; i++) write_edges(d, ops[i]);
  free(ops);
  return NULL;
}

/* These lines stand outside any box, or they would pull their ends into it. */
static void write_all_calls(Drawing *d, const TfoScope *scope) {
  for (const TfoOp *op = NULL; d->functions.count && (op = tfo_scope_next_op(scope, op));)
    write_calls(d, op);
}

/* The function's name leads to its parameters. A body that cannot be read shows why. */
static void write_ends(const Drawing *d, TfoFunctionBody body, const TfoError *error) {
  FILE *file = d->file;
  fprintf(file, "  \"%zu: function\" [shape=note, style=solid, label=\"", d->current);
  write_escaped(tfo_function_name(d->reached[d->current]), SIZE_MAX, file);
  if (error) fputs("\\n", file);
  write_escaped(tfo_error_message(error), SIZE_MAX, file);
  fputs("\"];\n", file);
  for (size_t i = 0; i < body.parameters.count; i++) {
    fprintf(file, "  \"%zu: function\" -> ", d->current);
    write_id(d, body.parameters.data[i].op);
    fputs(" [style=dotted];\n", file);
  }
  for (size_t i = 0; i < body.results.count; i++) {
    fprintf(file, "  \"%zu: result %zu\" [shape=ellipse, label=\"result %zu\"];\n", d->current, i,
            i);
    write_source(d, body.results.data[i].op);
    fprintf(file, "\"%zu: result %zu\"", d->current, i);
    write_value_label(body.results.data[i], file);
  }
}

static TfoError *write_function(Drawing *d) {
  TfoFunctionBody body = tfo_graph_function_body(d->root, d->reached[d->current]);
  TfoError *unread = tfo_scope_take_error(d->root);
  fprintf(d->file, "  subgraph cluster_%zu {\n  label=\"function\";\n", d->boxes++);
  TfoError *error = write_ops(d, body.scope);
  write_ends(d, body, unread);
  tfo_error_free(unread);
  fputs("  }\n", d->file);
  write_all_calls(d, body.scope);
  return error;
}

static TfoError *write_drawing(Drawing *d) {
  fputs(
      "digraph {\n  graph [labeljust=l];\n  node [shape=box, style=rounded];\n"
      "  edge [fontsize=10];\n",
      d->file);
  TRY(write_ops(d, d->root));
  write_all_calls(d, d->root);
  for (d->current = 1; d->current <= d->reached_count; d->current++) TRY(write_function(d));
  fputs("}\n", d->file);
  return NULL;
}

TfoError *show_dot(TfoScope *scope, FILE *file) {
  Drawing d = {file, scope, .functions = tfo_graph_functions(scope)};
  TRY(tfo_scope_take_error(scope));
  d.numbers = calloc(d.functions.count + 1, sizeof *d.numbers);
  d.reached = calloc(d.functions.count + 1, sizeof *d.reached);
  TfoError *error = d.numbers && d.reached ? write_drawing(&d) : cli_no_memory();
  free(d.numbers);
  free(d.reached);
  return error;
}
