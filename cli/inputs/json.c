/* Inputs from JSON: on the command line, in a file, or a value on each line of a file. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "reader.h"

enum { FLAGS = JSON_DECODE_ANY | JSON_ALLOW_NUL };

/* Takes `json` over. An object's member that has the input's key is the value, if that is asked
 * for, or if the object cannot be an Example. */
static TfoError *read_json(json_t *json, const char *part, const Wanted *wanted,
                           TfoTensor **tensor) {
  bool is_string = wanted->spec.dtype == TFO_STRING;
  json_t *member = json_object_get(json, part ? part : wanted->key);
  json_t *value = part || wanted->by_key || (member && !is_string) ? member : json;
  TfoError *error = NULL;
  if (value && is_string && holds_examples(value))
    error = read_examples(value, wanted, tensor);
  else if (value)
    error = tensor_from_json(value, wanted->spec, tensor);
  else if (part)
    error = cli_error(TFO_NOT_FOUND, "the JSON is no object with the member '%s'", part);
  json_decref(json);
  return error;
}

bool is_json(const char *text) {
  json_t *json = json_loads(text, FLAGS, NULL);
  bool parses = json;
  json_decref(json);
  return parses;
}

TfoError *read_json_text(const char *text, const Wanted *wanted, TfoTensor **tensor) {
  json_error_t fault;
  json_t *json = json_loads(text, FLAGS, &fault);
  if (json) return read_json(json, NULL, wanted, tensor);
  return cli_invalid(
      "'%.60s' is neither a file nor JSON (%s)%s", text, fault.text,
      wanted->spec.dtype == TFO_STRING ? "; a string needs double quotes around it" : "");
}

static TfoError *parse(TfoBytes text, const char *path, int first_line, json_t **json) {
  json_error_t fault;
  *json = json_loadb(text.data, text.size, FLAGS, &fault);
  if (*json) return NULL;
  return cli_invalid("%s is not JSON in UTF-8: line %d: %s", path, first_line + fault.line - 1,
                     fault.text);
}

static TfoBytes without_mark(TfoBytes text) {
  static const char mark[] = "\xef\xbb\xbf";
  if (!starts_with(text, mark)) return text;
  return (TfoBytes){(const char *)text.data + strlen(mark), text.size - strlen(mark)};
}

static TfoError *parse_whole(TfoBytes text, const char *path, json_t **json) {
  return parse(text, path, 1, json);
}

static bool is_blank(TfoBytes line) {
  for (size_t i = 0; i < line.size; i++)
    if (!isspace(((const unsigned char *)line.data)[i])) return false;
  return true;
}

static TfoError *parse_lines(TfoBytes text, const char *path, json_t **array) {
  *array = json_array();
  const char *line = text.data, *end = line + text.size;
  for (int number = 1; *array && line < end; number++) {
    const char *newline = memchr(line, '\n', end - line), *stop = newline ? newline : end;
    TfoBytes item = {line, stop - line};
    line = newline ? newline + 1 : end;
    if (is_blank(item)) continue;
    json_t *json;
    TRY(parse(item, path, number, &json));
    *array = json_push(*array, json);
  }
  return *array ? NULL : cli_no_memory();
}

static TfoError *load(const char *path, TfoError *(*parser)(TfoBytes, const char *, json_t **),
                      json_t **json) {
  TfoBytes contents;
  *json = NULL;
  TfoError *error = file_contents(path, &contents);
  if (!error) error = parser(without_mark(contents), path, json);
  if (error) json_decref(*json);
  free((void *)contents.data);
  return error;
}

TfoError *read_json_file(const char *path, const char *part, const Wanted *wanted,
                         TfoTensor **tensor) {
  json_t *json;
  TRY(load(path, parse_whole, &json));
  return read_json(json, part, wanted, tensor);
}

TfoError *read_json_lines(const char *path, const char *part, const Wanted *wanted,
                          TfoTensor **tensor) {
  json_t *json;
  TRY(load(path, parse_lines, &json));
  return read_json(json, part, wanted, tensor);
}
