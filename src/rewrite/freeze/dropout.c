/* TensorFlow 1's dropout draws its random numbers even where it keeps everything. */
#include <math.h>
#include <string.h>
#include <tfops/tensor.h>

#include "rewrite/freeze/import.h"

/* Uniform random floats, after scaling and shifting. */
typedef struct Noise {
  FlatValue *shape;
  float least, most;
} Noise;

static bool is_float(const FlatValue *value, float *number) {
  if (!value->known || value->dtype != TFO_FLOAT || value->shape.rank != 0) return false;
  *number = *(const float *)tfo_tensor_data(value->known);
  return isfinite(*number);
}

/* Rounding keeps the order of numbers, so the ends stay the ends. */
static bool find_noise(const FlatValue *value, int most_ops, Noise *noise) {
  const FlatNode *node = value->node;
  if (!node || node->outside || value->dtype != TFO_FLOAT || !most_ops) return false;
  if (flat_is(node, "RandomUniform")) {
    *noise = (Noise){node->inputs[0], 0, 1 - 0x1p-23F}; /* the engine draws 23 bits */
    return true;
  }
  bool scales = flat_is(node, "Mul");
  if (!scales && !flat_is(node, "Add") && !flat_is(node, "AddV2")) return false;
  float number;
  int side = is_float(node->inputs[0], &number);
  if (!is_float(node->inputs[!side], &number) || (scales && number < 0) ||
      !find_noise(node->inputs[side], most_ops - 1, noise))
    return false;
  noise->least = scales ? noise->least * number : noise->least + number;
  noise->most = scales ? noise->most * number : noise->most + number;
  return isfinite(noise->least) && isfinite(noise->most);
}

FlatValue *dropout_keeps_all(const char *type, FlatValue *const *inputs) {
  enum { MOST_OPS = 4 };
  Noise noise;
  float rate;
  if (strcmp(type, "GreaterEqual") == 0 && is_float(inputs[1], &rate) &&
      find_noise(inputs[0], MOST_OPS, &noise))
    return noise.least >= rate ? noise.shape : NULL;
  if (strcmp(type, "Floor") == 0 && find_noise(inputs[0], MOST_OPS, &noise))
    return noise.least >= 1 && noise.most < 2 ? noise.shape : NULL;
  return NULL;
}
