/* Labelled images from a pair of IDX files, the format of MNIST and its kin. */
#ifndef FASHION_IDX_H
#define FASHION_IDX_H

#include <tfops/tfops.h>

typedef struct Images {
  size_t count, height, width;
  uint8_t *pixels; /* [count, height, width] */
  uint8_t *labels;
  int classes; /* the highest label, and one */
} Images;

/* Reads <folder>/<set>-images-idx3-ubyte and <set>-labels-idx1-ubyte, plain or gzipped, with or
 * without ".gz". Call images_free after an error too. */
TfoError *images_read(const char *folder, const char *set, Images *images);
void images_free(Images *images);

#endif
