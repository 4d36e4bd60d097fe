#include "sizes.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

bool size_read(const char **text, int64_t *size) {
  char *end;
  errno = 0;
  *size = strtoll(*text, &end, 10);
  *text = end + strspn(end, " ");
  return !errno && *size > 0;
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
