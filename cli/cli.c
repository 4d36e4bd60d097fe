#include "cli.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

const char *option_value(const Invocation *invocation, int option) {
  TfoStrings values = invocation->values[option];
  return values.count ? values.data[0] : NULL;
}

TfoError *cli_no_memory(void) { return tfo_error_new(TFO_RESOURCE_EXHAUSTED, "out of memory"); }

static TfoError *format_error(TfoCode code, const char *format, va_list args) {
  char *message;
  if (vasprintf(&message, format, args) < 0) return cli_no_memory();
  TfoError *error = tfo_error_new(code, message);
  free(message);
  return error;
}

TfoError *cli_error(TfoCode code, const char *format, ...) {
  va_list args;
  va_start(args, format);
  TfoError *error = format_error(code, format, args);
  va_end(args);
  return error;
}

TfoError *cli_prefix(TfoError *error, const char *format, ...) {
  if (!error) return NULL;
  va_list args;
  va_start(args, format);
  TfoError *head = format_error(TFO_UNKNOWN, format, args);
  va_end(args);
  TfoError *whole =
      cli_error(tfo_error_code(error), "%s: %s", tfo_error_message(head), tfo_error_message(error));
  tfo_error_free(head);
  tfo_error_free(error);
  return whole;
}

TfoError *cli_advise(TfoError *error, const char *advice) {
  if (!error) return NULL;
  TfoError *whole = cli_error(tfo_error_code(error), "%s; %s", tfo_error_message(error), advice);
  tfo_error_free(error);
  return whole;
}

TfoError *cli_load_libraries(TfoStrings paths) {
  for (size_t i = 0; i < paths.count; i++) TRY(tfo_library_load(paths.data[i]));
  return NULL;
}

TfoError *cli_make_folder(const char *path) {
  char *part = strdup(path);
  if (!part) return cli_no_memory();
  for (char *slash = part; *slash && (slash = strchr(slash + 1, '/')); *slash = '/') {
    *slash = '\0';
    mkdir(part, ACCESSPERMS); /* a failure shows in the last step */
  }
  free(part);
  if (mkdir(path, ACCESSPERMS) == 0 || errno == EEXIST) return NULL;
  return cli_error(TFO_UNAVAILABLE, "cannot make the folder '%s': %s", path, strerror(errno));
}

TfoError *cli_capture(TfoError *(*write)(void *user, FILE *file), void *user, char **text) {
  size_t size;
  *text = NULL;
  FILE *file = open_memstream(text, &size);
  if (!file) return cli_no_memory();
  TfoError *error = write(user, file);
  if (fclose(file) != 0 && !error) error = cli_no_memory();
  if (error) {
    free(*text);
    *text = NULL;
  }
  return error;
}

TfoError *json_print(json_t *value) {
  if (!value) return cli_no_memory();
  int failed = json_dumpf(value, stdout, JSON_ENCODE_ANY);
  json_decref(value);
  putchar('\n');
  return failed ? cli_error(TFO_UNAVAILABLE, "cannot write to standard output") : NULL;
}

json_t *json_bytes(TfoBytes bytes) {
  json_t *text = json_stringn(bytes.size ? bytes.data : "", bytes.size);
  if (text) return text;
  char *hex = calloc(2 * bytes.size + 1, 1);
  if (!hex) return NULL;
  for (size_t i = 0; i < bytes.size; i++)
    snprintf(hex + 2 * i, 3, "%02x", ((const unsigned char *)bytes.data)[i]);
  json_t *object = json_pack("{s:s}", "hex", hex);
  free(hex);
  return object;
}

json_t *json_text(const char *text) { return json_bytes((TfoBytes){text, strlen(text)}); }

json_t *json_texts(TfoStrings texts) {
  json_t *array = json_array();
  for (size_t i = 0; i < texts.count; i++) array = json_push(array, json_text(texts.data[i]));
  return array;
}

json_t *json_shape(TfoShape shape) {
  if (shape.rank < 0) return json_null();
  json_t *array = json_array();
  for (int i = 0; i < shape.rank; i++)
    array = json_push(array, shape.dims[i] < 0 ? json_null() : json_integer(shape.dims[i]));
  return array;
}

json_t *json_spec(TfoSpec spec) {
  return json_pack("{s:s,s:o}", "dtype", tfo_dtype_name(spec.dtype), "shape",
                   json_shape(spec.shape));
}

json_t *json_push(json_t *array, json_t *item) {
  if (json_array_append_new(array, item) == 0) return array;
  json_decref(array);
  return NULL;
}

json_t *json_put(json_t *object, const char *key, json_t *item) {
  if (json_object_set_new(object, key, item) == 0) return object;
  json_decref(object);
  return NULL;
}

void print_spec(TfoSpec spec, FILE *file) {
  fprintf(file, "%s[%s", tfo_dtype_name(spec.dtype), spec.shape.rank < 0 ? "*" : "");
  for (int i = 0; i < spec.shape.rank; i++) {
    if (i) fputc(',', file);
    if (spec.shape.dims[i] < 0)
      fputc('?', file);
    else
      fprintf(file, "%" PRId64, spec.shape.dims[i]);
  }
  fputc(']', file);
}

void print_text(const char *text, FILE *file) {
  for (const unsigned char *c = (const unsigned char *)text; *c; c++)
    fprintf(file, *c < ' ' || *c == 0x7f ? "\\x%02x" : "%c", *c);
}

void print_entry(const char *title, const char *key, TfoSpec spec) {
  fputs(title, stdout);
  print_text(key, stdout);
  fputs(": ", stdout);
  print_spec(spec, stdout);
  putchar('\n');
}

const TfoPort *find_port(TfoPorts ports, const char *key) {
  for (size_t i = 0; i < ports.count; i++)
    if (strcmp(ports.data[i].key, key) == 0) return &ports.data[i];
  return NULL;
}

bool ends_with(const char *text, const char *end) {
  size_t size = strlen(text), end_size = strlen(end);
  return size >= end_size && strcasecmp(text + size - end_size, end) == 0;
}
