#include "snapshot/manifest.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "snapshot/inventory.h"
#include "tensor/shape.h"

enum { MANIFEST_VERSION = 1 };

static const char format_name[] = "tfops-snapshot";

static TfoError *check_manifest(json_t *manifest) {
  const char *format = NULL;
  json_int_t version = 0;
  if (json_unpack(manifest, "{s:s, s:I}", "format", &format, "version", &version) ||
      strcmp(format, format_name) != 0 || version < 1)
    return error_new(TFO_DATA_LOSS, MANIFEST_FILE " is not a snapshot's manifest");
  if (version > MANIFEST_VERSION)
    return error_new(TFO_UNIMPLEMENTED,
                     MANIFEST_FILE " has version %lld, and this release reads up to %d",
                     (long long)version, MANIFEST_VERSION);
  const json_t *sources = json_object_get(manifest, "sources");
  if (json_is_string(json_object_get(manifest, "compression")) &&
      json_is_array(json_object_get(manifest, "components")) &&
      inventory_is_sound(json_object_get(manifest, "files")) &&
      (json_is_null(sources) || inventory_is_sound(sources)))
    return NULL;
  return error_new(TFO_DATA_LOSS, MANIFEST_FILE " lacks a field, or has one of the wrong type");
}

TfoError *manifest_read(int folder, json_t **manifest) {
  *manifest = NULL;
  int descriptor = openat(folder, MANIFEST_FILE, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (descriptor < 0)
    return errno == ENOENT ? NULL : error_from_errno("cannot open " MANIFEST_FILE);
  TfoBytes text;
  TfoError *error = file_read_open(descriptor, MANIFEST_FILE, MESSAGE_LIMIT, &text);
  close(descriptor);
  if (error) return error;
  json_error_t fault;
  json_t *parsed = json_loadb(text.data, text.size, 0, &fault);
  tfo_bytes_free(&text);
  if (!parsed && json_error_code(&fault) == json_error_out_of_memory) return error_no_memory();
  if (!parsed)
    return error_new(TFO_DATA_LOSS, MANIFEST_FILE " is not JSON, at line %d", fault.line);
  error = check_manifest(parsed);
  if (error)
    json_decref(parsed);
  else
    *manifest = parsed;
  return error;
}

static bool component_fits(const json_t *component, TfoSpec spec) {
  const char *dtype = json_string_value(json_object_get(component, "dtype"));
  const json_t *shape = json_object_get(component, "shape");
  if (!dtype || strcmp(dtype, tfo_dtype_name(spec.dtype)) != 0) return false;
  if (json_is_null(shape)) return true;
  int64_t dims[TFO_MAX_RANK];
  size_t rank = json_array_size(shape);
  if (!json_is_array(shape) || rank > TFO_MAX_RANK) return false;
  for (size_t i = 0; i < rank; i++) dims[i] = json_integer_value(json_array_get(shape, i));
  return shape_is_compatible((TfoShape){dims, (int)rank}, spec.shape);
}

TfoError *manifest_match(const json_t *manifest, const Request *request) {
  const char *compression = json_string_value(json_object_get(manifest, "compression"));
  if (strcmp(compression, request->compression) != 0)
    return error_new(TFO_FAILED_PRECONDITION, MANIFEST_FILE " has compression \"%s\", not \"%s\"",
                     compression, request->compression);
  const json_t *components = json_object_get(manifest, "components");
  if (json_array_size(components) != request->specs.count)
    return error_new(TFO_FAILED_PRECONDITION, MANIFEST_FILE " has %zu components, not %zu",
                     json_array_size(components), request->specs.count);
  for (size_t i = 0; i < request->specs.count; i++) {
    TfoSpec spec = request->specs.data[i];
    if (!component_fits(json_array_get(components, i), spec))
      return error_new(TFO_FAILED_PRECONDITION, "component %zu in " MANIFEST_FILE " is not %s%s", i,
                       tfo_dtype_name(spec.dtype), shape_text(spec.shape).text);
  }
  return NULL;
}

/* Appends, and on failure drops the array, so that a NULL reaches json_pack. */
static json_t *appended(json_t *array, json_t *item) {
  if (json_array_append_new(array, item) == 0) return array;
  json_decref(array);
  return NULL;
}

static json_t *describe_components(TfoSpecs specs) {
  json_t *components = json_array();
  for (size_t i = 0; i < specs.count; i++) {
    TfoSpec spec = specs.data[i];
    json_t *shape = spec.shape.rank < 0 ? json_null() : json_array();
    for (int k = 0; k < spec.shape.rank; k++)
      shape = appended(shape, json_integer(spec.shape.dims[k]));
    components = appended(
        components, json_pack("{s:s, s:o}", "dtype", tfo_dtype_name(spec.dtype), "shape", shape));
  }
  return components;
}

static json_t *without(json_t *inventory, const char *key) {
  for (size_t i = 0; i < json_array_size(inventory); i++)
    json_object_del(json_array_get(inventory, i), key);
  return inventory;
}

/* JSON's readers may round a number of 64 bits. */
static json_t *hex_of(uint64_t number) {
  char text[17];
  snprintf(text, sizeof text, "%016" PRIx64, number);
  return json_string(text);
}

static uint64_t number_of(const json_t *hex) {
  return json_is_string(hex) ? strtoull(json_string_value(hex), NULL, 16) : 0;
}

uint64_t manifest_number(const json_t *manifest, const char *key) {
  return number_of(json_object_get(manifest, key));
}

static json_t *describe_tables(TfoInts tables) {
  json_t *digests = json_array();
  for (size_t i = 0; i < tables.count; i++) digests = appended(digests, hex_of(tables.data[i]));
  return digests;
}

bool tables_match(TfoInts a, TfoInts b) {
  for (size_t i = 0; i < a.count && i < b.count; i++)
    if (a.data[i] != b.data[i] && a.data[i] != TABLE_UNFILLED && b.data[i] != TABLE_UNFILLED)
      return false;
  return a.count == b.count;
}

bool manifest_has_tables(const json_t *manifest, TfoInts tables) {
  const json_t *known = json_object_get(manifest, "tables");
  if (!known || !tables.count) return true;
  for (size_t i = 0; i < tables.count; i++) {
    int64_t digest = (int64_t)number_of(json_array_get(known, i));
    if (!tables_match((TfoInts){&digest, 1}, (TfoInts){&tables.data[i], 1})) return false;
  }
  return json_array_size(known) == tables.count;
}

static json_t *describe(const Request *request, const Contents *contents) {
  json_t *files = without(without(json_deep_copy(contents->files), "written"), "stamp");
  json_t *sources =
      contents->sources ? without(json_deep_copy(contents->sources), "written") : json_null();
  json_t *manifest =
      json_pack("{s:s, s:i, s:s, s:o, s:o, s:o}", "format", format_name, "version",
                MANIFEST_VERSION, "compression", request->compression, "components",
                describe_components(request->specs), "files", files, "sources", sources);
  if ((contents->tables.count &&
       json_object_set_new(manifest, "tables", describe_tables(contents->tables))) ||
      (contents->edition && json_object_set_new(manifest, "edition", hex_of(contents->edition))) ||
      (contents->recipe && json_object_set_new(manifest, "recipe", hex_of(contents->recipe)))) {
    json_decref(manifest);
    return NULL;
  }
  return manifest;
}

TfoError *manifest_write(const char *folder, const Request *request, const Contents *contents) {
  json_t *manifest = describe(request, contents);
  char *text = manifest ? json_dumps(manifest, JSON_INDENT(1)) : NULL;
  Arena arena = {0};
  const char *path = path_join_in(&arena, folder, MANIFEST_FILE);
  TfoError *error = error_no_memory();
  if (text && path) {
    size_t size = strlen(text);
    text[size] = '\n';
    error = file_replace(path, (TfoBytes){text, size + 1});
  }
  arena_free(&arena);
  free(text);
  json_decref(manifest);
  return error;
}
