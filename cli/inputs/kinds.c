/* Tells what kind of input a VALUE is: by its text, then by a file's name, then by its contents. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "reader.h"

typedef struct Kind {
  const char *ending;
  Reader *read;
  bool has_parts;
} Kind;

static const Kind kinds[] = {
    {".npy", read_npy, false},
    {".npz", read_named_array, true},
    {".safetensors", read_named_array, true},
    {".json", read_json_file, true},
    {".jsonl", read_json_lines, false},
    {".csv", read_csv, true},
    {".csv.gz", read_csv, true},
    {".tsv", read_csv, true},
    {".tsv.gz", read_csv, true},
    {".tfrecord", read_records, false},
    {".tfrecord.gz", read_records, false},
    {".tfrecords", read_records, false},
    {".tfrecords.gz", read_records, false},
};

static const Kind *kind_of(const char *path, size_t size) {
  for (const Kind *kind = kinds; kind < kinds + COUNT_OF(kinds); kind++) {
    size_t length = strlen(kind->ending);
    if (size >= length && strncasecmp(path + size - length, kind->ending, length) == 0) return kind;
  }
  return NULL;
}

static bool exists(const char *path) { return access(path, F_OK) == 0; }

/* The kind of "FILE:PART" or "FILE", with the size of FILE. A path may have a colon itself. */
static const Kind *split_name(const char *text, size_t *size) {
  for (const char *colon = exists(text) ? NULL : strchr(text, ':'); colon;
       colon = strchr(colon + 1, ':')) {
    const Kind *kind = kind_of(text, *size = colon - text);
    if (kind && kind->has_parts) return kind;
  }
  return kind_of(text, *size = strlen(text));
}

static bool asks_for_bytes(const char *text) { return *text == '@' && !exists(text); }

static TfoError *read_by_contents(Files files, const Wanted *wanted, TfoTensor **tensor) {
  const char *path = files.paths.data[0];
  bool is_alone = files.paths.count == 1;
  if (asks_for_bytes(path)) return read_bytes(files, wanted, tensor);
  if (is_alone && is_npy(files.contents[0])) return read_npy_bytes(files, wanted, tensor);
  if (wanted->spec.dtype == TFO_STRING) return read_bytes(files, wanted, tensor);
  for (size_t i = 0; i < files.paths.count; i++)
    if (!is_image(files.contents[i]))
      return cli_invalid(
          "%s is not a .npy file, nor a JPEG, PNG, GIF or BMP image; other files are told by "
          "their names, such as .csv, .json and .npz",
          files.paths.data[i]);
  return read_images(files, wanted, tensor);
}

/* Each file is read once, so it may be a pipe. */
static TfoError *read_whole_files(TfoStrings texts, const Wanted *wanted, TfoTensor **tensor) {
  TfoBytes *contents = calloc(texts.count, sizeof *contents);
  if (!contents) return cli_no_memory();
  TfoError *error = NULL;
  for (size_t i = 0; !error && i < texts.count; i++)
    error = file_contents(texts.data[i] + asks_for_bytes(texts.data[i]), &contents[i]);
  if (!error) error = read_by_contents((Files){texts, contents}, wanted, tensor);
  for (size_t i = 0; i < texts.count; i++) free((void *)contents[i].data);
  free(contents);
  return error;
}

static TfoError *read_batch(TfoStrings texts, const Wanted *wanted, TfoTensor **tensor) {
  for (size_t i = 0; i < texts.count; i++) {
    const char *text = texts.data[i];
    size_t size;
    if (is_json(text) ||
        (!asks_for_bytes(text) && (split_name(text, &size) || is_record_file(text))))
      return cli_invalid("it is given twice; only images and files of bytes make a batch so");
  }
  return read_whole_files(texts, wanted, tensor);
}

static TfoError *read_kind(const Kind *kind, const char *text, size_t size, const Wanted *wanted,
                           TfoTensor **tensor) {
  if (wanted->by_key && (!kind->has_parts || text[size])) return NULL;
  char *path = strndup(text, size);
  if (!path) return cli_no_memory();
  TfoError *error = kind->read(path, text[size] ? text + size + 1 : NULL, wanted, tensor);
  free(path);
  return error;
}

TfoError *read_value(TfoStrings texts, const Wanted *wanted, TfoTensor **tensor) {
  *tensor = NULL;
  if (texts.count > 1) return read_batch(texts, wanted, tensor);
  const char *text = texts.data[0];
  if (is_json(text)) return read_json_text(text, wanted, tensor);
  size_t size;
  const Kind *kind = asks_for_bytes(text) ? NULL : split_name(text, &size);
  if (kind) return read_kind(kind, text, size, wanted, tensor);
  if (wanted->by_key) return NULL;
  if (!asks_for_bytes(text) && !exists(text)) return read_json_text(text, wanted, tensor);
  if (wanted->spec.dtype != TFO_STRING && !asks_for_bytes(text) && ends_with(text, ".txt"))
    return read_csv(text, NULL, wanted, tensor);
  if (is_record_file(text)) return read_records(text, NULL, wanted, tensor);
  return read_whole_files(texts, wanted, tensor);
}
