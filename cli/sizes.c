#include "sizes.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* Reads a number of at least 1, and moves past it and any spaces. */
static bool size_read(const char **text, int64_t *size) {
  char *end;
  errno = 0;
  *size = strtoll(*text, &end, 10);
  *text = end + strspn(end, " ");
  return !errno && *size > 0;
}

TfoError *count_read(const char *name, const char *text, int64_t most, int64_t *count) {
  const char *rest = text;
  if (!text) return NULL;
  if (!size_read(&rest, count) || *rest)
    return cli_invalid("--%s takes a number of at least 1, not '%s'", name, text);
  if (*count <= most) return NULL;
  return cli_invalid("--%s takes at most %" PRId64 ", not %s", name, most, text);
}

static TfoError *read_shape(const char *text, TfoInputShape *item) {
  const char *equals = strrchr(text, '='), *at = equals ? equals + 1 : "";
  int64_t *sizes = calloc(TFO_MAX_RANK, sizeof *sizes);
  *item = (TfoInputShape){strndup(text, equals ? equals - text : 0), {sizes, 0}};
  if (!sizes || !item->key) return cli_no_memory();
  bool is_valid = equals;
  for (; is_valid && *at; at += *at == ',')
    is_valid = item->shape.rank < TFO_MAX_RANK && size_read(&at, &sizes[item->shape.rank++]) &&
               (!*at || (*at == ',' && at[1]));
  if (is_valid) return NULL;
  return cli_error(TFO_INVALID_ARGUMENT,
                   "--shape takes a key and the sizes after the first, each at least 1, such as "
                   "image=224,224,3; not '%s'",
                   text);
}

TfoError *shapes_read(TfoStrings texts, TfoInputShapes *shapes) {
  TfoInputShape *items = calloc(texts.count + 1, sizeof *items);
  *shapes = (TfoInputShapes){items, items ? texts.count : 0};
  if (!items) return cli_no_memory();
  for (size_t i = 0; i < texts.count; i++) TRY(read_shape(texts.data[i], &items[i]));
  return NULL;
}

void shapes_free(TfoInputShapes shapes) {
  for (size_t i = 0; i < shapes.count; i++) {
    free((void *)shapes.data[i].key);
    free((void *)shapes.data[i].shape.dims);
  }
  free((void *)shapes.data);
}

/* The sizes are the last ones. They may include the first, if that is fixed. */
static bool sizes_fit(TfoShape sizes, TfoShape declared) {
  if (declared.rank < 0) return sizes.rank < TFO_MAX_RANK;
  int skipped = declared.rank - sizes.rank;
  if (skipped != 1 && (skipped != 0 || (declared.rank && declared.dims[0] < 0))) return false;
  for (int i = 0; i < sizes.rank; i++)
    if (declared.dims[skipped + i] >= 0 && declared.dims[skipped + i] != sizes.dims[i])
      return false;
  return true;
}

TfoError *shapes_check(TfoInputShapes shapes, TfoPorts inputs) {
  for (size_t i = 0; i < shapes.count; i++) {
    const char *key = shapes.data[i].key;
    const TfoPort *input = find_port(inputs, key);
    if (!input) return cli_invalid("--shape: there is no input '%s'", key);
    if (!sizes_fit(shapes.data[i].shape, tfo_output_shape(input->output)))
      return cli_invalid("--shape contradicts input '%s'; give its sizes after the first", key);
    for (size_t j = 0; j < i; j++)
      if (strcmp(shapes.data[j].key, key) == 0)
        return cli_invalid("--shape is given twice for '%s'", key);
  }
  return NULL;
}

TfoShape shapes_apply(TfoInputShapes shapes, const TfoPort *input, int64_t *dims) {
  TfoShape shape = tfo_output_shape(input->output);
  dims[0] = -1;
  for (int i = 0; i < shape.rank; i++) dims[i] = shape.dims[i];
  for (size_t at = 0; at < shapes.count; at++) {
    if (strcmp(shapes.data[at].key, input->key) != 0) continue;
    TfoShape rest = shapes.data[at].shape;
    if (shape.rank < 0) shape.rank = rest.rank + 1;
    for (int i = 0; i < rest.rank; i++) dims[shape.rank - rest.rank + i] = rest.dims[i];
  }
  return (TfoShape){dims, shape.rank};
}
