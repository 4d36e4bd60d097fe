/* The text of NAME.h. */
#include <inttypes.h>

#include "compile/write/text.h"

void write_named(const Writing *writing, const char *text, FILE *file) {
  for (; *text; text++) {
    if (*text == '@' || *text == '$')
      fputs(*text == '@' ? writing->name : name_in_capitals(writing->name).text, file);
    else
      fputc(*text, file);
  }
}

void write_types(const Writing *writing, FILE *file) {
  write_named(
      writing,
      "/* The contents of a weights file, mapped or read to an address that is a multiple of 8. "
      "*/\n"
      "typedef struct @_weights {\n"
      "  const void *data;\n"
      "  size_t size;\n"
      "} @_weights;\n\n"
      "/* The caller's threads. `each` calls task(job, part) once for every part below `parts`,\n"
      " * which is at most `count`, on any threads and in any order. It returns when all have. */\n"
      "typedef struct @_threads {\n"
      "  void (*each)(void *user, void (*task)(void *job, int part), void *job, int parts);\n"
      "  void *user;\n"
      "  int count;\n"
      "} @_threads;\n\n",
      file);
}

void write_ports(const Writing *writing, const Name *names, FILE *file) {
  const Fitted *fitted = writing->fitted;
  for (size_t i = 0; i < fitted->port_count; i++)
    fprintf(file, "%s%s%s *%s,", fitted->port_count > 2 ? "\n    " : " ",
            i < fitted->input_count ? "const " : "", fitted->ports[i].c_type, names[i].text);
}

/* As a sum of products with `batch`, which is the text of a factor. */
static void write_quadratic(Quadratic number, const char *batch, FILE *file) {
  bool is_first = true;
  for (int degree = DEGREES - 1; degree >= 0; degree--) {
    int64_t factor = number.by_degree[degree], size = is_first ? factor : imaxabs(factor);
    if (!factor && (degree || !is_first)) continue;
    if (!is_first) fputs(factor < 0 ? " - " : " + ", file);
    if (size != 1 || !degree) fprintf(file, "%" PRId64 "%s", size, degree ? " * " : "");
    for (int i = 0; i < degree; i++) fprintf(file, "%s%s", i ? " * " : "", batch);
    is_first = false;
  }
}

static void write_sizes(const FittedPort *port, const char *batch, FILE *file) {
  for (int axis = 0; axis < port->rank; axis++) {
    if (axis) fputs(", ", file);
    write_quadratic(port->sizes[axis], batch, file);
  }
}

static void write_port_macros(const Writing *writing, size_t index, FILE *file) {
  const FittedPort *port = &writing->fitted->ports[index];
  char start[2 * sizeof(Name) + 16];
  snprintf(start, sizeof start, "#define %s_%s", name_in_capitals(writing->name).text,
           name_in_capitals(writing->port_names[index].text).text);
  fputs(index < writing->fitted->input_count ? "/* Input \"" : "/* Output \"", file);
  write_comment_text(port->key, file);
  fprintf(file, "\": %s[", port->c_type);
  write_sizes(port, "batch", file);
  fprintf(file, "] */\n%s_TYPE %s\n%s_RANK %d\n", start, port->c_type, start, port->rank);
  if (port->rank) {
    fprintf(file, "%s_SHAPE(batch) {", start);
    write_sizes(port, "(int64_t)(batch)", file);
    fputs("}\n", file);
  }
  fprintf(file, "%s_COUNT(batch) ((size_t)(", start);
  write_quadratic(port->count, "(int64_t)(batch)", file);
  fputs("))\n\n", file);
}

static void write_errors(const Writing *writing, FILE *file) {
  static const struct {
    const char *name;
    int code;
    const char *meaning;
  } errors[] = {
      {"INDEX", STEP_BAD_INDEX, "an id is out of range"},
      {"DIVISION", STEP_DIVIDED_BY_ZERO, "an integer is divided by zero"},
      {"ASSERTION", STEP_CHECK_FAILED, "one of the model's assertions does not hold"},
      {"BATCH", PROGRAM_BAD_BATCH, "the batch size is out of range"},
      {"POINTER", PROGRAM_NULL_POINTER, "a pointer is NULL"},
      {"WEIGHTS", PROGRAM_BAD_WEIGHTS, "they are missing, short, not aligned or another model's"},
  };
  fputs("/* What a run returns when it fails. Its outputs then mean nothing. */\n", file);
  for (size_t i = 0; i < COUNT_OF(errors); i++)
    fprintf(file, "#define %s_ERROR_%s %d /* %s */\n", name_in_capitals(writing->name).text,
            errors[i].name, errors[i].code, errors[i].meaning);
  fputc('\n', file);
}

static void write_calls(const Writing *writing, FILE *file) {
  write_named(
      writing,
      "/* The size of a workspace, or 0 if the batch size is out of range. */\n"
      "size_t @_workspace_bytes(int64_t batch);\n"
      "size_t @_workspace_bytes_with(int64_t batch, int thread_count);\n\n"
      "/* Runs the model, and returns 0 on success. Tensors are row-major, of any alignment,\n"
      " * and an output overlaps nothing else. The workspace is any memory of its size.\n"
      " * Nothing is allocated, and threads may call at once with a workspace each.",
      file);
  if (!writing->has_separate_weights) {
    write_named(writing, " */\nint @_run(int64_t batch,", file);
    write_ports(writing, writing->port_names, file);
    fputs(" void *workspace);\n\n/* The same, on the caller's threads. `weights` is NULL.", file);
  } else {
    write_named(writing, "\n * `weights` are the contents of @.weights.", file);
  }
  write_named(writing,
              "\n * `threads` may be NULL; if not, the workspace has the size for its count. */\n"
              "int @_run_with(int64_t batch,",
              file);
  write_ports(writing, writing->port_names, file);
  write_named(writing,
              " void *workspace,\n    const @_weights *weights, const @_threads *threads);\n\n",
              file);
}

TfoError *write_header(const Writing *writing, FILE *file) {
  const Fitted *fitted = writing->fitted;
  fputs("/* The signature \"", file);
  write_comment_text(writing->signature, file);
  write_named(writing,
              "\" of a model, as written by tfops compile.\n"
              " *\n"
              " *   cc -std=c11 -O2 main.c @.c -lm\n"
              " *\n"
              " * The instruction set is chosen at the first run. To cap it, build @.c with\n"
              " * -D$_INSTRUCTIONS_AVX2 or -D$_INSTRUCTIONS_PORTABLE. */\n"
              "#ifndef TFOPS_COMPILED_@_H\n#define TFOPS_COMPILED_@_H\n\n"
              "#include <stdbool.h>\n#include <stddef.h>\n#include <stdint.h>\n\n"
              "#ifdef __cplusplus\nextern \"C\" {\n#endif\n\n",
              file);
  Name capitals = name_in_capitals(writing->name);
  fprintf(file, "#define %s_MIN_BATCH %" PRId64 "\n#define %s_MAX_BATCH %" PRId64 "\n\n",
          capitals.text, fitted->least_batch, capitals.text, fitted->most_batch);
  for (size_t i = 0; i < fitted->port_count; i++) write_port_macros(writing, i, file);
  write_errors(writing, file);
  write_types(writing, file);
  write_calls(writing, file);
  fputs("#ifdef __cplusplus\n}\n#endif\n\n#endif\n", file);
  return NULL;
}
