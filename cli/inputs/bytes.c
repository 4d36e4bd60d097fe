/* Inputs that are the bytes of whole files, or of the records in a TFRecord file. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "reader.h"

enum { MOST_BYTES = INT32_MAX, FIRST_ROOM = 1 << 16 };

static TfoError *too_large(const char *path) {
  return cli_error(TFO_OUT_OF_RANGE, "%s is past the limit of 2 GiB for a file that is read whole",
                   path);
}

static TfoError *read_to_end(FILE *file, const char *path, TfoBytes *contents) {
  struct stat status = {0};
  if (fstat(fileno(file), &status) == 0 && status.st_size > MOST_BYTES) return too_large(path);
  for (size_t room = (size_t)status.st_size + FIRST_ROOM; !feof(file); room *= 2) {
    if (room > MOST_BYTES) room = (size_t)MOST_BYTES + 1;
    char *data = realloc((void *)contents->data, room);
    if (!data) return cli_no_memory();
    contents->data = data;
    contents->size += fread(data + contents->size, 1, room - contents->size, file);
    if (ferror(file)) return cli_error(TFO_UNAVAILABLE, "%s: %s", path, strerror(errno));
    if (contents->size > MOST_BYTES) return too_large(path);
  }
  return NULL;
}

TfoError *file_contents(const char *path, TfoBytes *contents) {
  *contents = (TfoBytes){0};
  FILE *file = fopen(path, "rb");
  if (!file) return cli_error(TFO_NOT_FOUND, "%s: %s", path, strerror(errno));
  TfoError *error = read_to_end(file, path, contents);
  fclose(file);
  return error;
}

bool starts_with(TfoBytes contents, const char *start) {
  return contents.size >= strlen(start) && memcmp(contents.data, start, strlen(start)) == 0;
}

static TfoOutput as_uint8(TfoScope *s, TfoOutput strings, const Wanted *wanted) {
  TfoOutput rows = tfo_decode_raw(s, strings, TFO_UINT8);
  return wanted->spec.shape.rank > 1 ? rows : tfo_squeeze(s, rows, .squeeze_dims = TFO_INTS(0));
}

TfoError *read_bytes(Files files, const Wanted *wanted, TfoTensor **tensor) {
  TfoDType dtype = wanted->spec.dtype;
  if (dtype != TFO_STRING && (dtype != TFO_UINT8 || files.paths.count > 1))
    return cli_invalid("it is %s, but bytes are for a string, or one file's for uint8",
                       tfo_dtype_name(dtype));
  int64_t count = (int64_t)files.paths.count;
  TfoTensor *vector;
  TRY(tfo_tensor_from_bytes(TFO_SHAPE(count), files.contents, &vector));
  TfoScope *s = tfo_eager_new(NULL);
  TfoOutput value = tfo_const(s, vector, TFO_STRING);
  tfo_tensor_free(vector);
  if (dtype == TFO_UINT8)
    value = as_uint8(s, value, wanted);
  else if (count == 1 && wanted->spec.shape.rank < 0)
    value = tfo_squeeze(s, value);
  else
    value = strings_as_rows(s, value, count, wanted);
  return finish_value(s, value, dtype, tensor);
}

/* A record has checksums, so no other file passes for one. */
bool is_record_file(const char *path) {
  struct stat status;
  if (stat(path, &status) != 0 || !S_ISREG(status.st_mode)) return false;
  TfoRecordReader *reader;
  TfoBytes record;
  bool found = false;
  TfoError *error = tfo_record_reader_new(path, &reader);
  if (!error) error = tfo_record_read(reader, &record, &found);
  tfo_record_reader_free(reader);
  tfo_error_free(error);
  return found;
}

TfoError *read_records(const char *path, const char *part, const Wanted *wanted,
                       TfoTensor **tensor) {
  (void)part;
  if (wanted->spec.dtype != TFO_STRING)
    return cli_invalid("it is %s, but the records of %s are strings",
                       tfo_dtype_name(wanted->spec.dtype), path);
  TfoScope *s = tfo_eager_new(NULL);
  TfoOutput rows = take_rows(s, tfo_data_records(s, tfo_str(s, path)), 1, TFO_DATA_ALL);
  if (rows.op)
    rows = strings_as_rows(s, rows, tfo_output_shape(rows).dims[0], wanted);
  else
    tfo_scope_fail(s, cli_invalid("%s holds no records", path));
  return finish_value(s, rows, TFO_STRING, tensor);
}
