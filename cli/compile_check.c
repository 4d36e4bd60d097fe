/* Builds a written model into a program of its own, and holds its results to the engine's. */
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "compile.h"

typedef struct Check {
  Trial trial;
  char folder[PATH_MAX - 16]; /* a temporary one */
  char stem[PATH_MAX + 64];   /* the written files' path, without the ending */
  double largest_error;
} Check;

static const char *const temporary_files[] = {"main.c", "main.o", "main", "in", "out"};

/* It reads the batch size and then each port's size and bytes, and writes the status and then the
 * outputs. The last argument is the weights file, if there is one. */
static const char driver[] =
    "#include <stdio.h>\n#include <stdlib.h>\n"
    "int main(int argc, char **argv) {\n"
    "  int64_t batch, sizes[PORTS];\n"
    "  static void *ports[PORTS], *workspace;\n"
    "  static CALL(weights) weights;\n"
    "  FILE *file = argc > 1 ? fopen(argv[1], \"rb\") : NULL;\n"
    "  if (file && fseek(file, 0, SEEK_END) == 0) {\n"
    "    void *data = malloc(weights.size = (size_t)ftell(file));\n"
    "    rewind(file);\n"
    "    if (!(weights.data = data) || !fread(data, weights.size, 1, file)) return 1;\n"
    "  }\n"
    "  if (!fread(&batch, 8, 1, stdin) || !fread(sizes, sizeof sizes, 1, stdin)) return 1;\n"
    "  for (int i = 0; i < PORTS; i++)\n"
    "    if (!(ports[i] = calloc(sizes[i] ? sizes[i] : 1, 1)) ||\n"
    "        (i < INPUTS && sizes[i] && !fread(ports[i], sizes[i], 1, stdin))) return 1;\n"
    "  workspace = malloc(CALL(workspace_bytes)(batch));\n"
    "  putchar(CALL(run_with)(batch, ARGUMENTS workspace, file ? &weights : NULL, NULL));\n"
    "  for (int i = INPUTS; i < PORTS; i++) fwrite(ports[i], 1, sizes[i], stdout);\n"
    "  return fclose(stdout) != 0;\n"
    "}\n";

static TfoError *open_temporary(const Check *check, const char *name, const char *mode,
                                FILE **file) {
  char path[PATH_MAX];
  snprintf(path, sizeof path, "%s/%s", check->folder, name);
  *file = fopen(path, mode);
  return *file ? NULL : cli_error(TFO_UNAVAILABLE, "cannot open %s: %s", path, strerror(errno));
}

static TfoError *close_written(const Check *check, FILE *file) {
  bool failed = ferror(file);
  if (fclose(file) == 0 && !failed) return NULL;
  return cli_error(TFO_UNAVAILABLE, "cannot write in %s: %s", check->folder, strerror(errno));
}

/* Paths reach the script as $1, the temporary folder, and $2, the stem, so no shell reads them. */
static TfoError *run_script(Check *check, const char *script, const char *what) {
  char *arguments[] = {"sh", "-c", (char *)script, "sh", check->folder, check->stem, NULL};
  pid_t child;
  int status, failure = posix_spawn(&child, "/bin/sh", NULL, NULL, arguments, environ);
  if (!failure && TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) < 0) failure = errno;
  if (failure) return cli_error(TFO_UNAVAILABLE, "cannot run %s: %s", what, strerror(failure));
  if (status == 0) return NULL;
  return cli_error(TFO_FAILED_PRECONDITION, "%s ended with %s %d", what,
                   WIFEXITED(status) ? "status" : "signal",
                   WIFEXITED(status) ? WEXITSTATUS(status) : WTERMSIG(status));
}

static TfoError *build(Check *check) {
  const TfoSignature *signature = check->trial.signature;
  size_t ports = signature->inputs.count + signature->outputs.count;
  FILE *file;
  TRY(open_temporary(check, "main.c", "w", &file));
  fprintf(file, "#define CALL(ending) %s_##ending\n#define INPUTS %zu\n#define PORTS %zu\n",
          check->trial.compiled->name, signature->inputs.count, ports);
  fputs("#define ARGUMENTS", file);
  for (size_t i = 0; i < ports; i++) fprintf(file, " ports[%zu],", i);
  fprintf(file, "\n%s", driver);
  TRY(close_written(check, file));
  return run_script(
      check,
      "${CC:-cc} -std=c11 -O2 -c -include \"$2.h\" \"$1/main.c\" -o \"$1/main.o\" >&2 && "
      "exec ${CC:-cc} -std=c11 -O2 \"$1/main.o\" \"$2.c\" -lm -o \"$1/main\" >&2",
      "the C compiler ($CC, or else cc)");
}

static size_t bytes_of(const TfoTensor *tensor) {
  return tfo_tensor_count(tensor) * tfo_dtype_size(tfo_tensor_dtype(tensor));
}

static TfoError *write_inputs(const Check *check, int64_t batch) {
  const Trial *trial = &check->trial;
  size_t inputs = trial->signature->inputs.count;
  FILE *file;
  TRY(open_temporary(check, "in", "wb", &file));
  fwrite(&batch, sizeof batch, 1, file);
  for (size_t i = 0; i < inputs + trial->signature->outputs.count; i++) {
    uint64_t size = bytes_of(i < inputs ? trial->arguments[i].tensor : trial->results[i - inputs]);
    fwrite(&size, sizeof size, 1, file);
  }
  for (size_t i = 0; i < inputs; i++) {
    const TfoTensor *input = trial->arguments[i].tensor;
    if (bytes_of(input)) fwrite(tfo_tensor_data(input), 1, bytes_of(input), file);
  }
  return close_written(check, file);
}

/* Of floats: the largest difference, over the largest finite size, or over 0.001 if all are less.
 * Of integers, which near ties may flip: the share that differ. */
static double read_error(FILE *file, const TfoTensor *expected) {
  size_t count = tfo_tensor_count(expected), size = tfo_dtype_size(tfo_tensor_dtype(expected));
  bool has_floats = tfo_tensor_dtype(expected) == TFO_FLOAT;
  double difference = 0, scale = has_floats ? 1e-3 : fmax(1, (double)count);
  for (size_t i = 0; i < count; i++) {
    union {
      float real;
      int64_t bits;
    } ours = {.bits = 0}, theirs = {.bits = 0};
    if (!fread(&ours, size, 1, file)) return INFINITY;
    memcpy(&theirs, (const char *)tfo_tensor_data(expected) + i * size, size);
    if (!has_floats) {
      difference += ours.bits != theirs.bits;
    } else if (isfinite(ours.real) && isfinite(theirs.real)) {
      difference = fmax(difference, fabs((double)ours.real - theirs.real));
      scale = fmax(scale, fabsf(theirs.real));
    } else if (ours.real != theirs.real && !(isnan(ours.real) && isnan(theirs.real))) {
      difference = INFINITY;
    }
  }
  return difference / scale;
}

static TfoError *compare_outputs(Check *check, FILE *file) {
  const Trial *trial = &check->trial;
  double limit = trial->compiled->options.half_weights ? 3e-2 : 1e-3;
  int status = fgetc(file);
  if (status != 0) return cli_error(TFO_INTERNAL, "the compiled model returned %d", status);
  for (size_t i = 0; i < trial->signature->outputs.count; i++) {
    double error = read_error(file, trial->results[i]);
    check->largest_error = fmax(check->largest_error, error);
    if (error > limit)
      return cli_error(TFO_INTERNAL, "output '%s' has an error of %.2g, past the limit of %g",
                       trial->keys[i], error, limit);
  }
  return NULL;
}

static TfoError *compare_at(Check *check, int64_t batch) {
  TRY(cli_prefix(trial_run(&check->trial, batch), "the engine refuses the random inputs"));
  TRY(write_inputs(check, batch));
  TRY(run_script(check,
                 check->trial.compiled->options.separate_weights
                     ? "exec \"$1/main\" \"$2.weights\" <\"$1/in\" >\"$1/out\""
                     : "exec \"$1/main\" <\"$1/in\" >\"$1/out\"",
                 "the compiled model"));
  FILE *file;
  TRY(open_temporary(check, "out", "rb", &file));
  TfoError *error = compare_outputs(check, file);
  fclose(file);
  return error;
}

static TfoError *build_and_compare(Check *check, const Compiled *compiled) {
  static const int64_t batches[] = {1, 2, 5};
  TRY(trial_start(&check->trial, compiled));
  TRY(build(check));
  int64_t fixed = trial_fixed_batch(&check->trial);
  for (size_t i = 0; i < COUNT_OF(batches); i++) {
    int64_t batch = fixed ? fixed : batches[i];
    TRY(cli_prefix(compare_at(check, batch), "for a batch of %" PRId64, batch));
  }
  return NULL;
}

TfoError *check_compiled(const Compiled *compiled, double *largest_error) {
  Check check = {0};
  const char *parent = getenv("TMPDIR");
  snprintf(check.folder, sizeof check.folder, "%s/tfops-XXXXXX",
           parent && *parent ? parent : "/tmp");
  snprintf(check.stem, sizeof check.stem, "%s%s/%s", *compiled->folder == '/' ? "" : "./",
           compiled->folder, compiled->name);
  if (!mkdtemp(check.folder))
    return cli_error(TFO_UNAVAILABLE, "cannot make %s: %s", check.folder, strerror(errno));
  TfoError *error = build_and_compare(&check, compiled);
  *largest_error = check.largest_error;
  trial_free(&check.trial);
  for (size_t i = 0; i < COUNT_OF(temporary_files); i++) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", check.folder, temporary_files[i]);
    unlink(path);
  }
  rmdir(check.folder);
  return error;
}
