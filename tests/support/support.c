#include "support/support.h"

#include <ftw.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void check_error(TfoError *error, TfoCode code, const char *text, const char *file, int line) {
  bool expected = tfo_error_code(error) == code && strstr(tfo_error_message(error), text);
  if (!expected)
    print_error("%s:%d: expected code %d with \"%s\", but got code %d: %s\n", file, line, code,
                text, tfo_error_code(error), tfo_error_message(error));
  tfo_error_free(error);
  if (!expected) fail();
}

TfoError *try_evaluate(TfoScope *scope, TfoOutput output, TfoTensor **value) {
  *value = NULL;
  TfoError *error = tfo_scope_take_error(scope);
  if (error) return error;
  if (tfo_eager_is_on(scope)) return tfo_output_value(output, value);
  TfoSession *session = NULL;
  error = tfo_session_new(scope, NULL, &session);
  if (!error)
    error = tfo_session_run(session, TFO_NO_FEEDS, TFO_OUTPUTS(output), TFO_NO_OPS, value);
  tfo_session_free(session);
  return error;
}

TfoTensor *evaluate_at(TfoScope *scope, TfoOutput output, const char *file, int line) {
  TfoTensor *value = NULL;
  check_error(try_evaluate(scope, output, &value), TFO_OK, "", file, line);
  return value;
}

void check_tensor(TfoTensor *tensor, const char *text, const char *file, int line) {
  char *printed = NULL;
  size_t size = 0;
  FILE *stream = open_memstream(&printed, &size);
  tfo_tensor_print(tensor, stream);
  fclose(stream);
  tfo_tensor_free(tensor);
  printed[size - 1] = '\0';
  bool same = strcmp(printed, text) == 0;
  if (!same) print_error("%s:%d:\nexpected %s\n but got %s\n", file, line, text, printed);
  free(printed);
  if (!same) fail();
}

double element(const TfoTensor *tensor, size_t index) {
  assert_true(index < tfo_tensor_count(tensor));
  const void *data = tfo_tensor_data(tensor);
  switch (tfo_tensor_dtype(tensor)) {
    case TFO_FLOAT: return ((const float *)data)[index];
    case TFO_DOUBLE: return ((const double *)data)[index];
    case TFO_INT32: return ((const int32_t *)data)[index];
    case TFO_INT64: return (double)((const int64_t *)data)[index];
    case TFO_BOOL: return ((const bool *)data)[index];
    default: fail_msg("a %s tensor", tfo_dtype_name(tfo_tensor_dtype(tensor))); return 0;
  }
}

int set_up_graph(void **state) {
  *state = tfo_scope_new();
  return 0;
}

int set_up_eager(void **state) {
  *state = tfo_eager_new(NULL);
  return 0;
}

int tear_down_scope(void **state) {
  const TfoError *error = tfo_scope_error(*state);
  int status = error ? -1 : 0;
  if (error) print_error("an error was left on the scope: %s\n", tfo_error_message(error));
  tfo_scope_free(*state);
  return status;
}

typedef struct ScratchPath {
  struct ScratchPath *next;
  char text[1024];
} ScratchPath;

static char scratch_folder[256];
static pid_t scratch_owner;
static ScratchPath *scratch_paths;

static int remove_entry(const char *path, const struct stat *info, int kind, struct FTW *walk) {
  (void)info, (void)kind, (void)walk;
  return remove(path);
}

static void remove_scratch(void) {
  if (getpid() == scratch_owner) nftw(scratch_folder, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

const char *scratch_path(const char *format, ...) {
  if (!scratch_owner) {
    const char *parent = getenv("TMPDIR");
    snprintf(scratch_folder, sizeof scratch_folder, "%s/tfops-XXXXXX", parent ? parent : P_tmpdir);
    assert_non_null(mkdtemp(scratch_folder));
    scratch_owner = getpid();
    atexit(remove_scratch);
  }
  ScratchPath *path = malloc(sizeof *path);
  assert_non_null(path);
  path->next = scratch_paths;
  scratch_paths = path;
  size_t used = snprintf(path->text, sizeof path->text, "%s/", scratch_folder);
  va_list args;
  va_start(args, format);
  vsnprintf(path->text + used, sizeof path->text - used, format, args);
  va_end(args);
  return path->text;
}

void write_file(const char *path, const void *data, size_t size) {
  FILE *file = fopen(path, "wb");
  assert_non_null(file);
  assert_int_equal(fwrite(data, 1, size, file), size);
  assert_int_equal(fclose(file), 0);
}

/* Present under a sanitizer, whose allocator replaces glibc's. */
extern size_t __sanitizer_get_current_allocated_bytes(void) __attribute__((weak));

size_t heap_in_use(void) {
  if (__sanitizer_get_current_allocated_bytes) return __sanitizer_get_current_allocated_bytes();
  struct mallinfo2 info = mallinfo2();
  return info.uordblks + info.hblkhd;
}

uint64_t next_random(uint64_t *state) {
  uint64_t mixed = *state += UINT64_C(0x9e3779b97f4a7c15);
  mixed = (mixed ^ (mixed >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
  mixed = (mixed ^ (mixed >> 27)) * UINT64_C(0x94d049bb133111eb);
  return mixed ^ (mixed >> 31);
}
