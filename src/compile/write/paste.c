#include "compile/write/paste.h"

#include "compile/write/definitions.h"
#include "compile/write/names.h"
#include "compile/write/native_text.h"

#define INCLUDE "#include \""

typedef VECTOR(const NativeFile *) Files;

/* Each list has a file after those that it includes. */
typedef struct Paste {
  Arena *arena;
  Files once, for_each_set;
  Name kernels[STEP_KIND_COUNT]; /* "" for a kind that no step has */
} Paste;

static const struct {
  const char *name;
  const char *condition;
} sets[] = {
    {"portable", NULL},
    {"neon", "defined(NATIVE_NEON)"},
    {"avx2", "defined(NATIVE_X86)"},
    {"avx512", "defined(NATIVE_X86) && !defined(avx512_kernels)"},
};

static const char *const last_files[] = {"native/find.c", "native/scratch.c", "native/run.c",
                                         "native/program.c"};

static bool starts_with(const char *text, const char *start) {
  return strncmp(text, start, strlen(start)) == 0;
}

bool native_mentions(const char *text) {
  for (const NativeFile *file = native_files; file->path; file++)
    if (strstr(file->text, text)) return true;
  return false;
}

/* `path` may run on past a quote. */
static TfoError *find_file(const char *path, const NativeFile **file) {
  size_t length = strcspn(path, "\"");
  for (*file = native_files; (*file)->path; ++*file)
    if (strlen((*file)->path) == length && starts_with(path, (*file)->path)) return NULL;
  return error_new(TFO_INTERNAL, "%.*s is not in the library", (int)length, path);
}

static TfoError *find_set(const char *name, const NativeFile **file) {
  char path[64];
  snprintf(path, sizeof path, "native/sets/%s.h", name);
  return find_file(path, file);
}

/* Lists the headers that a file includes, and with `is_listed` the file too. */
static TfoError *need(Paste *paste, const char *path, bool is_listed) {
  const NativeFile *file;
  TRY(find_file(path, &file));
  Files *list = starts_with(path, "native/kernels/") ? &paste->for_each_set : &paste->once;
  for (size_t i = 0; i < list->count; i++)
    if (list->data[i] == file) return NULL;
  for (const char *at = file->text; (at = strstr(at, INCLUDE));)
    TRY(need(paste, at += strlen(INCLUDE), true));
  return !is_listed || vector_push_in(paste->arena, list, file) ? NULL : error_no_memory();
}

/* Leaves out the file's guard, and its includes of native/. */
static void write_file(const NativeFile *native, FILE *file) {
  const char *guard = strstr(native->text, "\n#ifndef NATIVE_");
  const char *guard_end = guard ? strchr(guard + 1, '\n') : NULL;
  bool is_guarded = guard && starts_with(guard_end - 2, "_H\n#define NATIVE_");
  const char *end = is_guarded ? strrchr(native->text, '#') : strchr(native->text, '\0');
  fprintf(file, "/* ---- %s ---- */\n", native->path);
  bool follows_blank = false;
  for (const char *line = native->text, *next; line < end; line = next) {
    next = strchr(line, '\n') + 1;
    if (is_guarded && (line == guard + 1 || line == guard_end + 1)) continue;
    if (starts_with(line, INCLUDE) || (follows_blank && *line == '\n')) continue;
    fwrite(line, 1, (size_t)(next - line), file);
    follows_blank = *line == '\n';
  }
  if (!follows_blank) fputc('\n', file);
}

static TfoError *write_set(const Paste *paste, const char *name, FILE *file) {
  const NativeFile *start, *end;
  TRY(find_set(name, &start));
  TRY(find_set("end", &end));
  fprintf(file, "#define OF_SET(name) name##_%s\n", name);
  write_file(start, file);
  for (size_t i = 0; i < paste->for_each_set.count; i++)
    write_file(paste->for_each_set.data[i], file);
  write_file(end, file);
  fprintf(file, "static const KernelSet %s_kernels = {\"%s\", {\n", name, name);
  for (int kind = 0; kind < STEP_KIND_COUNT; kind++)
    fprintf(file, "    %s%s,\n", *paste->kernels[kind].text ? "run_" : "NULL",
            paste->kernels[kind].text);
  fputs("}};\n#undef OF_SET\n", file);
  return NULL;
}

static TfoError *write_sets(const Paste *paste, FILE *file) {
  Definitions names = {0};
  for (size_t i = 0; i < COUNT_OF(sets); i++) {
    const NativeFile *start;
    TRY(find_set(sets[i].name, &start));
    if (!definitions_add(paste->arena, start->text, &names)) return error_no_memory();
  }
  for (size_t i = 0; i < paste->for_each_set.count; i++)
    if (!definitions_add(paste->arena, paste->for_each_set.data[i]->text, &names))
      return error_no_memory();
  fputs("/* The kernels come once for each instruction set, with its name as a suffix. */\n", file);
  for (size_t i = 0; i < names.count; i++)
    fprintf(file, "#undef %s\n#define %s OF_SET(%s)\n", names.data[i], names.data[i],
            names.data[i]);
  for (size_t i = 0; i < COUNT_OF(sets); i++) {
    fputc('\n', file);
    if (sets[i].condition) fprintf(file, "#if %s\n", sets[i].condition);
    TRY(write_set(paste, sets[i].name, file));
    if (sets[i].condition) fputs("#endif\n", file);
  }
  fputc('\n', file);
  for (size_t i = 0; i < names.count; i++) fprintf(file, "#undef %s\n", names.data[i]);
  fputc('\n', file);
  return NULL;
}

static TfoError *need_kernel(Paste *paste, StepKind kind) {
  char *name = paste->kernels[kind].text, path[sizeof(Name) + 32];
  if (*name) return NULL;
  snprintf(name, sizeof(Name), "%s", step_kind_name(kind));
  snprintf(path, sizeof path, "native/kernels/%s.h", name);
  return need(paste, path, true);
}

TfoError *paste_native(Arena *arena, const Fitted *fitted, const char *cap, FILE *file) {
  Paste paste = {.arena = arena};
  TRY(need(&paste, "native/base.h", true));
  for (size_t i = 0; i < COUNT_OF(last_files); i++) TRY(need(&paste, last_files[i], false));
  for (size_t i = 0; i < fitted->step_count; i++) TRY(need_kernel(&paste, fitted->steps[i].kind));
  fprintf(
      file,
      "#ifdef %s_PORTABLE\n#define NATIVE_PORTABLE\n"
      "#elif defined(__x86_64__) || defined(__aarch64__)\n#define NATIVE_SMALL_PORTABLE\n#endif\n"
      "#ifdef %s_AVX2\n#define avx512_kernels avx2_kernels\n#endif\n\n",
      cap, cap);
  for (size_t i = 0; i < paste.once.count; i++) write_file(paste.once.data[i], file);
  TRY(write_sets(&paste, file));
  for (size_t i = 0; i < COUNT_OF(last_files); i++) {
    const NativeFile *last;
    TRY(find_file(last_files[i], &last));
    write_file(last, file);
  }
  return NULL;
}
