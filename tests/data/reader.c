#include "data/reader.h"

#include <stdlib.h>
#include <string.h>

Reader reader_new(TfoScope *s, const TfoData *data) {
  Reader reader = {tfo_data_iterator(s, data), NULL, data};
  assert_scope_ok(s);
  assert_true(tfo_data_specs(reader.data).count <= MAX_COMPONENTS);
  if (!tfo_eager_is_on(s)) assert_ok(tfo_session_new(s, NULL, &reader.session));
  return reader;
}

Reader reader_start(TfoScope *s, const TfoData *data) {
  Reader reader = reader_new(s, data);
  assert_ok(tfo_data_start(reader.iterator, reader.session, TFO_NO_FEEDS));
  return reader;
}

/* What tfo_tensor_print writes, less the dtype, the shape and the newline. */
static void write_values(const TfoTensor *tensor, FILE *out) {
  char *text;
  size_t size;
  FILE *stream = open_memstream(&text, &size);
  tfo_tensor_print(tensor, stream);
  fclose(stream);
  text[size - 1] = '\0';
  fputs(strchr(text, ' ') + 1, out);
  free(text);
}

TfoError *reader_text(Reader reader, int limit, char **text) {
  size_t size;
  FILE *out = open_memstream(text, &size);
  TfoError *error = NULL;
  bool more = true;
  for (int read = 0; more && read != limit; read++) {
    TfoTensor *values[MAX_COMPONENTS];
    error = tfo_data_next(reader.iterator, reader.session, values, &more);
    for (size_t i = 0; i < tfo_data_specs(reader.data).count; i++) {
      assert_true(more == (values[i] != NULL));
      if (!more) continue;
      fputs(i ? ":" : read ? " " : "", out);
      write_values(values[i], out);
      tfo_tensor_free(values[i]);
    }
  }
  fclose(out);
  return error;
}

void check_next(Reader reader, int limit, const char *expected, TfoCode code, const char *message,
                const char *file, int line) {
  char *text;
  check_error(reader_text(reader, limit, &text), code, message, file, line);
  _assert_string_equal(text, expected, file, line);
  free(text);
}

void check_pass(TfoScope *s, const TfoData *data, const char *expected, TfoCode code,
                const char *message, const char *file, int line) {
  check_error(tfo_scope_take_error(s), TFO_OK, "", file, line);
  Reader reader = reader_start(s, data);
  check_next(reader, EVERYTHING, expected, code, message, file, line);
  tfo_session_free(reader.session);
}

TfoData *numbers(TfoScope *s, int64_t count) { return tfo_data_range(s, 0, count, 1); }

void square(TfoScope *s, TfoOutputs element, void *user) {
  (void)user;
  tfo_function_return(s, TFO_OUTPUTS(tfo_square(s, element.data[0])));
}

void is_odd(TfoScope *s, TfoOutputs element, void *user) {
  (void)user;
  TfoOutput rest = tfo_floor_mod(s, element.data[0], tfo_i64(s, 2));
  tfo_function_return(s, TFO_OUTPUTS(tfo_equal(s, rest, tfo_i64(s, 1))));
}

void copies(TfoScope *s, TfoOutputs element, void *user) {
  (void)user;
  TfoOutput n = element.data[0];
  tfo_data_return(s, tfo_data_slices(s, TFO_OUTPUTS(tfo_fill(s, tfo_pack(s, TFO_OUTPUTS(n)), n))));
}

TfoError *tens(int64_t index, TfoTensor **values, void *count) {
  if (index >= *(const int64_t *)count) return NULL;
  return tfo_tensor_new(TFO_INT64, TFO_SCALAR, &(int64_t){10 * index}, values);
}

TfoOutput text_file(TfoScope *s, const char *name, const char *text) {
  const char *path = scratch_path("%s", name);
  write_file(path, text, strlen(text));
  return tfo_str(s, path);
}
