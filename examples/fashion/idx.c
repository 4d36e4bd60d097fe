#include "idx.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

enum { UNSIGNED_BYTES = 8, PATH_SIZE = 4096 };

#define SIZE_LIMIT (UINT64_C(1) << 32)

typedef struct Idx {
  char path[PATH_SIZE];
  size_t dims[3];
  uint8_t *bytes;
} Idx;

static TfoError *fault(const Idx *idx, TfoCode code, const char *text) {
  char message[PATH_SIZE + 128];
  snprintf(message, sizeof message, "%s: %s", idx->path, text);
  return tfo_error_new(code, message);
}

static TfoError *read_contents(gzFile file, int rank, Idx *idx) {
  uint8_t word[4];
  if (gzfread(word, 4, 1, file) != 1 || word[0] || word[1])
    return fault(idx, TFO_INVALID_ARGUMENT, "not an IDX file");
  if (word[2] != UNSIGNED_BYTES || word[3] != rank)
    return fault(idx, TFO_INVALID_ARGUMENT,
                 rank == 1 ? "not a vector of bytes" : "not an array of bytes in 3 dimensions");
  uint64_t size = 1;
  for (int i = 0; i < rank; i++) {
    if (gzfread(word, 4, 1, file) != 1) return fault(idx, TFO_DATA_LOSS, "cut short or damaged");
    idx->dims[i] = (size_t)word[0] << 24 | word[1] << 16 | word[2] << 8 | word[3];
    size *= idx->dims[i];
    if (!size || size >= SIZE_LIMIT)
      return fault(idx, TFO_INVALID_ARGUMENT, size ? "holds 4 GiB or more" : "holds nothing");
  }
  idx->bytes = malloc(size + 1);
  if (!idx->bytes) return fault(idx, TFO_RESOURCE_EXHAUSTED, "too large for the memory");
  /* Asking for more takes zlib to the end, where it checks the checksum. */
  size_t got = gzfread(idx->bytes, 1, size + 1, file);
  int status;
  gzerror(file, &status);
  if (got < size || status != Z_OK) return fault(idx, TFO_DATA_LOSS, "cut short or damaged");
  return got > size ? fault(idx, TFO_DATA_LOSS, "longer than its header says") : NULL;
}

static TfoError *idx_read(const char *folder, const char *set, const char *kind, int rank,
                          Idx *idx) {
  /* Some unpacking tools leave a dot before "idx". The last spelling is the one to report. */
  static const char *const spellings[][2] = {{"-", ".gz"}, {".", ".gz"}, {".", ""}, {"-", ""}};
  gzFile file = NULL;
  for (size_t i = 0; !file && i < sizeof spellings / sizeof *spellings; i++) {
    snprintf(idx->path, sizeof idx->path, "%s/%s-%s%sidx%d-ubyte%s", folder, set, kind,
             spellings[i][0], rank, spellings[i][1]);
    file = gzopen(idx->path, "rb");
    if (!file && errno != ENOENT) return fault(idx, TFO_UNKNOWN, strerror(errno));
  }
  if (!file) return fault(idx, TFO_NOT_FOUND, "no such file, with or without .gz");
  TfoError *error = read_contents(file, rank, idx);
  gzclose(file);
  return error;
}

TfoError *images_read(const char *folder, const char *set, Images *images) {
  Idx pixels = {0}, labels = {0};
  TfoError *error = idx_read(folder, set, "images", 3, &pixels);
  if (!error) error = idx_read(folder, set, "labels", 1, &labels);
  *images = (Images){pixels.dims[0], pixels.dims[1], pixels.dims[2], pixels.bytes, labels.bytes, 0};
  if (error) return error;
  if (labels.dims[0] != images->count)
    return fault(&labels, TFO_INVALID_ARGUMENT, "does not have one label for each image");
  for (size_t i = 0; i < images->count; i++)
    if (images->labels[i] >= images->classes) images->classes = images->labels[i] + 1;
  return NULL;
}

void images_free(Images *images) {
  free(images->pixels);
  free(images->labels);
}
