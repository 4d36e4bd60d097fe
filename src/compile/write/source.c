/* The text of NAME.c. It does not include NAME.h, and names its parameters by number, so that no
 * name of the model's can meet one of native/. */
#include "compile/write/paste.h"
#include "compile/write/text.h"

static const char *const public_endings[] = {
    "_run", "_run_with", "_threads", "_weights", "_workspace_bytes", "_workspace_bytes_with"};

static const char opening[] =
    "/* A model with its kernels, as written by tfops compile. @.h describes its calls. */\n"
    "#if !defined(__GNUC__) && !defined(__clang__)\n"
    "#error \"@.c needs the vector types of gcc or clang\"\n"
    "#elif defined(__FAST_MATH__) || defined(__ASSOCIATIVE_MATH__)\n"
    "#error \"@.c gives wrong results under -ffast-math, -Ofast and -fassociative-math\"\n"
    "#elif __FLT_EVAL_METHOD__ == 2\n"
    "#error \"@.c gives wrong results on the x87; build it with -msse2 -mfpmath=sse\"\n"
    "#elif __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__\n"
    "#error \"the weights of @.c are little-endian\"\n"
    "#endif\n\n"
    "#ifdef __clang__\n"
    "#pragma clang fp reassociate(off)\n"
    "#endif\n"
    "#pragma GCC diagnostic ignored \"-Woverlength-strings\"\n"
    "#pragma GCC diagnostic ignored \"-Wunused-const-variable\"\n"
    "#pragma GCC diagnostic ignored \"-Wunused-function\"\n\n"
    "#define NATIVE_LINKAGE static\n";

/* A model that is called "step" has a step_run, and so has native/. */
static void write_renames(const Writing *writing, bool is_start, FILE *file) {
  for (size_t i = 0; i < COUNT_OF(public_endings); i++) {
    Name name;
    snprintf(name.text, sizeof name.text, "%s%s", writing->name, public_endings[i]);
    if (!native_mentions(name.text)) continue;
    if (is_start)
      fprintf(file, "#define %s %s_inner\n", name.text, name.text);
    else
      fprintf(file, "#undef %s\n", name.text);
  }
}

static void write_run_with(const Writing *writing, const Name *names, FILE *file) {
  const Fitted *fitted = writing->fitted;
  write_named(writing, "int @_run_with(int64_t batch,", file);
  write_ports(writing, names, file);
  write_named(writing,
              " void *workspace,\n    const @_weights *weights, const @_threads *threads) {\n"
              "  void *ports[] = {",
              file);
  for (size_t i = 0; i < fitted->port_count; i++)
    fprintf(file, "%s(void *)%s", i ? ", " : "", names[i].text);
  fprintf(file,
          "};\n"
          "  void *bases[BASE_PORTS + %zu];\n"
          "  bases[BASE_WORKSPACE] = workspace;\n"
          "  bases[BASE_WEIGHTS] = %s;\n"
          "  if (weights) {\n"
          "    if (!program_accepts(&model, weights->data, weights->size)) return "
          "PROGRAM_BAD_WEIGHTS;\n"
          "    bases[BASE_WEIGHTS] = (void *)weights->data;\n"
          "  }\n"
          "  if (!threads) return program_execute(&model, batch, bases, ports, NULL);\n"
          "  Threads shared = {threads->each, threads->user, threads->count};\n"
          "  return program_execute(&model, batch, bases, ports, &shared);\n"
          "}\n",
          fitted->port_count, writing->has_separate_weights ? "NULL" : "(void *)model_bytes");
}

static TfoError *write_calls(const Writing *writing, FILE *file) {
  const Fitted *fitted = writing->fitted;
  Name *names = arena_alloc(writing->arena, fitted->port_count, sizeof *names);
  if (!names) return error_no_memory();
  for (size_t i = 0; i < fitted->port_count; i++)
    snprintf(names[i].text, sizeof names[i].text, "port_%zu", i);
  write_types(writing, file);
  write_named(writing,
              "size_t @_workspace_bytes(int64_t batch) {\n"
              "  return program_workspace_size(&model, batch, 1);\n}\n\n"
              "size_t @_workspace_bytes_with(int64_t batch, int thread_count) {\n"
              "  return program_workspace_size(&model, batch, thread_count);\n}\n\n",
              file);
  write_run_with(writing, names, file);
  if (writing->has_separate_weights) return NULL;
  write_named(writing, "\nint @_run(int64_t batch,", file);
  write_ports(writing, names, file);
  write_named(writing, " void *workspace) {\n  return @_run_with(batch,", file);
  for (size_t i = 0; i < fitted->port_count; i++) fprintf(file, " %s,", names[i].text);
  fputs(" workspace, NULL, NULL);\n}\n", file);
  return NULL;
}

TfoError *write_source(const Writing *writing, FILE *file) {
  Tables *tables;
  TRY(tables_make(writing, &tables));
  write_named(writing, opening, file);
  tables_write_types(tables, file);
  write_renames(writing, true, file);
  fputc('\n', file);
  char cap[sizeof(Name) + 16];
  snprintf(cap, sizeof cap, "%s_INSTRUCTIONS", name_in_capitals(writing->name).text);
  TRY(paste_native(writing->arena, writing->fitted, cap, file));
  write_renames(writing, false, file);

  /* Compilers read a string many times faster than a list of numbers. */
  size_t size = writing->has_separate_weights ? WEIGHTS_HEAD_BYTES : writing->weights.size;
  fprintf(file,
          "/* ---- The model. Its weights are at the end. ---- */\n"
          "static _Alignas(NATIVE_ALIGNMENT) const char model_bytes[%zu];\n\n",
          size + 1);
  tables_write(tables, file);
  TRY(write_calls(writing, file));
  fprintf(file, "\nstatic _Alignas(NATIVE_ALIGNMENT) const char model_bytes[%zu] =", size + 1);
  write_string_literal(writing->weights.data, size, file);
  fputs(";\n", file);
  return NULL;
}
