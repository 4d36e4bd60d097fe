/* How steps are cut into blocks that stay in cache, and the scratch memory that those take. The
 * sizes suit a first cache of 32 KB and a second of 512 KB, or larger ones. */
#ifndef NATIVE_BLOCKS_H
#define NATIVE_BLOCKS_H

#include "native/base.h"
#include "native/step.h"

enum {
  LINE_FLOATS = 16,     /* in a cache line, and in the widest vector */
  WIDEST_TILE = 48,     /* a multiple of every set's tile's columns */
  DEEPEST_BLOCK = 384,  /* of any set */
  BLOCK_FLOATS = 49152, /* of a product's input, which is read once for each strip of weights */
  BLOCK_ROWS = 240,
  WINDOW_FLOATS = BLOCK_FLOATS + BLOCK_ROWS * 2 * LINE_FLOATS, /* a block with padded rows */
  CACHED_FLOATS = 65536, /* of weights that every thread can hold */
  CELL_ROWS = 48,        /* of an LSTM whose gates are held at once */
  BLOCK_COLUMNS = 192,   /* of a right side that is packed as it is needed */
  ATTENTION_ROWS = 48,   /* queries whose scores are held at once */
  BAND_PIXELS = 224,     /* of a bottleneck's input */
  BAND_CHANNELS = 192,   /* that a bottleneck projects at once */
  WINOGRAD_POINTS = 36,  /* for a patch of 4 x 4 outputs */
  WINOGRAD_CHANNELS = 64,
  WINOGRAD_FILTERS = 32
};

static inline int64_t window_span(const WindowAxis *axis) {
  return (axis->taps - 1) * axis->dilation + 1;
}

/* Whether each output reads just the input at its own position. */
static inline bool is_pointwise(const WindowAxis *axis) {
  return axis->taps == 1 && axis->stride == 1 && axis->padding == 0 && axis->input == axis->output;
}

/* Winograd's form takes a quarter of the multiplications, but for whole patches, and transforming
 * the weights costs about as much as five more patches. The batch has no say, so that an image's
 * result does not depend on it. */
static inline bool suits_winograd(const ConvStep *conv) {
  const WindowAxis *y = &conv->y, *x = &conv->x;
  int64_t patches = divide_up(y->output, 4) * divide_up(x->output, 4);
  return conv->groups == 1 && y->taps == 3 && x->taps == 3 && y->stride == 1 && x->stride == 1 &&
         y->dilation == 1 && x->dilation == 1 && conv->channels >= 16 && conv->filters >= 16 &&
         (patches + 5) * WINOGRAD_POINTS < y->output * x->output * 7;
}

/* How many patches are transformed at once. */
static inline int64_t winograd_patches(const ConvStep *conv) {
  return larger(16, smaller(56, 16384 / conv->channels));
}

/* The floats from one point's matrix to the next. An odd number of lines spreads them over the
 * cache. */
static inline int64_t winograd_plane(int64_t rows, int64_t columns) {
  return rows * columns | LINE_FLOATS;
}

typedef struct Bands {
  int64_t rows;      /* of the output, in a band */
  int64_t ring_rows; /* of the expanded input that a band reads */
} Bands;

static inline Bands bottleneck_bands(const BottleneckStep *step) {
  const WindowAxis *y = &step->y;
  int64_t rows = block_size(y->output, larger(BAND_PIXELS / step->x.input / y->stride, 1), 1);
  return (Bands){rows, smaller((rows - 1) * y->stride + window_span(y), y->input)};
}

static inline int64_t conv_scratch_floats(const ConvStep *conv) {
  int64_t floats = WINDOW_FLOATS;
  if (is_pointwise(&conv->y) && is_pointwise(&conv->x)) return 0;
  if (!suits_winograd(conv)) return floats;
  int64_t patches = winograd_patches(conv);
  return floats + WINOGRAD_POINTS * (winograd_plane(WINOGRAD_CHANNELS, WINOGRAD_FILTERS) +
                                     winograd_plane(patches, WINOGRAD_FILTERS) +
                                     winograd_plane(patches, WINOGRAD_CHANNELS) *
                                         divide_up(conv->channels, WINOGRAD_CHANNELS));
}

static inline int64_t bottleneck_scratch_floats(const BottleneckStep *step) {
  Bands bands = bottleneck_bands(step);
  return bands.rows * step->x.output * BAND_CHANNELS +
         bands.ring_rows * step->x.input * round_up(step->wide, WIDEST_TILE);
}

static inline int64_t product_scratch_floats(const ProductStep *step) {
  return smaller(step->depth, DEEPEST_BLOCK) * BLOCK_COLUMNS +
         (step->input.column == 1 ? 0 : BLOCK_FLOATS);
}

static inline int64_t attention_scratch_floats(const AttentionStep *step) {
  return round_up(step->keys, PANEL_COLUMNS) * (step->size + ATTENTION_ROWS) +
         step->keys * round_up(step->value_size, PANEL_COLUMNS);
}

#endif
