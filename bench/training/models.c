#include "models.h"

enum { CLASSES = 10, CHARACTERS = 65, CONTEXT = 64, WIDTH = 96, WORDS = 2000 };

/* A Keras layer's name has no slash, so these have no sub-scopes. */
typedef struct Name {
  char text[32];
} Name;

static Name join(const char *first, const char *second) {
  Name name;
  snprintf(name.text, sizeof name.text, "%.15s%.15s", first, second);
  return name;
}

TfoOutput mlp(TfoScope *s, TfoOutput x) {
  x = tfo_nn_relu(s, tfo_nn_dense(s, "first", x, 256));
  x = tfo_nn_relu(s, tfo_nn_dense(s, "second", x, 128));
  return tfo_nn_dense(s, "head", x, CLASSES);
}

static TfoOutput transformer_block(TfoScope *s, const char *name, TfoOutput x) {
  TfoOutput h = tfo_nn_layer_norm(s, join(name, "_norm1").text, x);
  h = tfo_nn_attention(s, join(name, "_attention").text, h, h, 4, 24, .causal = true);
  x = tfo_add_v2(s, x, h);
  h = tfo_nn_layer_norm(s, join(name, "_norm2").text, x);
  h = tfo_nn_gelu(s, tfo_nn_dense(s, join(name, "_up").text, h, 4 * WIDTH));
  return tfo_add_v2(s, x, tfo_nn_dense(s, join(name, "_down").text, h, WIDTH));
}

TfoOutput gpt(TfoScope *s, TfoOutput x) {
  TfoOutput places = tfo_range(s, tfo_i32(s, 0), tfo_i32(s, CONTEXT), tfo_i32(s, 1));
  x = tfo_nn_embedding(s, "tokens", x, CHARACTERS, WIDTH);
  x = tfo_add_v2(s, x, tfo_nn_embedding(s, "positions", places, CONTEXT, WIDTH));
  x = transformer_block(s, "b", transformer_block(s, "a", x));
  return tfo_nn_dense(s, "head", tfo_nn_layer_norm(s, "norm", x), CHARACTERS);
}

static TfoOutput normalized_conv(TfoScope *s, const char *name, TfoOutput x, int filters, int size,
                                 int strides) {
  x = tfo_nn_conv2d(s, join(name, "_conv").text, x, filters, size, .strides = strides,
                    .padding = "same", .use_bias = false);
  return tfo_nn_batch_norm(s, join(name, "_norm").text, x);
}

static TfoOutput residual_block(TfoScope *s, const char *name, TfoOutput x, int filters,
                                int strides) {
  TfoOutput h = tfo_nn_relu(s, normalized_conv(s, join(name, "1").text, x, filters, 3, strides));
  h = normalized_conv(s, join(name, "2").text, h, filters, 3, 1);
  if (strides > 1) x = normalized_conv(s, name, x, filters, 1, strides);
  return tfo_nn_relu(s, tfo_add_v2(s, h, x));
}

TfoOutput resnet(TfoScope *s, TfoOutput x) {
  x = tfo_nn_relu(s, normalized_conv(s, "stem", x, 16, 3, 1));
  x = residual_block(s, "a", x, 16, 1);
  x = residual_block(s, "b", x, 32, 2);
  x = residual_block(s, "c", x, 64, 2);
  return tfo_nn_dense(s, "head", tfo_nn_global_average_pool(s, x), CLASSES);
}

TfoOutput lstm(TfoScope *s, TfoOutput x) {
  x = tfo_nn_embedding(s, "words", x, WORDS, 64);
  return tfo_nn_dense(s, "head", tfo_nn_lstm(s, "memory", x, 128).last, CLASSES);
}
