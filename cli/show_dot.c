/* Draws a graph. Sorted by name, the ops of a name scope stand together, so one pass nests them. */
#include <stdlib.h>
#include <string.h>

#include "show.h"

static void write_escaped(const char *text, size_t size, FILE *file) {
  for (size_t i = 0; i < size && text[i]; i++) {
    if (text[i] == '"' || text[i] == '\\') fputc('\\', file);
    if (text[i] == '&')
      fputs("&amp;", file);
    else
      fputc(text[i], file);
  }
}

static void write_id(const TfoOp *op, FILE *file) {
  fputc('"', file);
  write_escaped(tfo_op_name(op), SIZE_MAX, file);
  fputc('"', file);
}

static int compare_names(const void *a, const void *b) {
  return strcmp(tfo_op_name(*(const TfoOp *const *)a), tfo_op_name(*(const TfoOp *const *)b));
}

/* Closes the boxes of the name `from` that `to` is not in, and opens those that it is in. Returns
 * the last part of `to`. */
static const char *change_box(const char *from, const char *to, size_t *boxes, FILE *file) {
  size_t shared = 0;
  for (size_t i = 0; from[i] && from[i] == to[i]; i++)
    if (from[i] == '/') shared = i + 1;
  for (const char *slash = from + shared; (slash = strchr(slash, '/')); slash++)
    fputs("  }\n", file);
  const char *part = to + shared;
  for (const char *slash; (slash = strchr(part, '/')); part = slash + 1) {
    fprintf(file, "  subgraph cluster_%zu {\n  label=\"", (*boxes)++);
    write_escaped(part, slash - part, file);
    fputs("\";\n", file);
  }
  return part;
}

static void write_edge(const TfoOp *from, const TfoOp *to, FILE *file) {
  fputs("  ", file);
  write_id(from, file);
  fputs(" -> ", file);
  write_id(to, file);
}

static void write_edges(const TfoOp *op, FILE *file) {
  TfoOutputs inputs = tfo_op_inputs(op);
  for (size_t i = 0; i < inputs.count; i++) {
    TfoOutput input = inputs.data[i];
    write_edge(input.op, op, file);
    fputs(" [label=\" ", file);
    if (tfo_op_outputs(input.op).count > 1) fprintf(file, "%d: ", input.index);
    print_spec((TfoSpec){tfo_output_dtype(input), tfo_output_shape(input)}, file);
    fputs("\"];\n", file);
  }
  TfoOps controls = tfo_op_control_inputs(op);
  for (size_t i = 0; i < controls.count; i++) {
    write_edge(controls.data[i], op, file);
    fputs(" [style=dashed];\n", file);
  }
}

TfoError *show_dot(const TfoScope *scope, FILE *file) {
  size_t count = 0, boxes = 0;
  for (const TfoOp *op = NULL; (op = tfo_scope_next_op(scope, op));) count++;
  const TfoOp **ops = calloc(count + 1, sizeof *ops);
  if (!ops) return cli_no_memory();
  for (size_t i = 0; i < count; i++) ops[i] = tfo_scope_next_op(scope, i ? ops[i - 1] : NULL);
  qsort(ops, count, sizeof *ops, compare_names);
  fputs(
      "digraph {\n  graph [labeljust=l];\n  node [shape=box, style=rounded];\n"
      "  edge [fontsize=10];\n",
      file);
  const char *previous = "";
  for (size_t i = 0; i < count; i++) {
    const char *last = change_box(previous, tfo_op_name(ops[i]), &boxes, file);
    fputs("  ", file);
    write_id(ops[i], file);
    fputs(" [label=\"", file);
    write_escaped(last, SIZE_MAX, file);
    fputs("\\n", file);
    write_escaped(tfo_op_type(ops[i]), SIZE_MAX, file);
    fputs("\"];\n", file);
    previous = tfo_op_name(ops[i]);
  }
  change_box(previous, "", &boxes, file);
  for (size_t i = 0; i < count; i++) write_edges(ops[i], file);
  fputs("}\n", file);
  free(ops);
  return NULL;
}
