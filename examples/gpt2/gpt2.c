/* Goes on from some token ids with a GPT-2 from Hugging Face, such as distilbert/distilgpt2, always
 * taking the likeliest token. FOLDER holds its config.json and model.safetensors. */
#include <err.h>
#include <jansson.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <tfops/tfops.h>

TFO_LOG_QUIET_AT_START;

enum { MAX_BLOCKS = 48, MAX_STEPS = 4096 };

typedef struct Config {
  int tokens, places, width, heads, blocks, end_token;
  double epsilon;
} Config;

/* A run takes the new ids and each block's cache, and gives the next id and the longer caches. */
typedef struct Graph {
  TfoOutput inputs[1 + 2 * MAX_BLOCKS], outputs[1 + 2 * MAX_BLOCKS];
  size_t count;
} Graph;

static void check(TfoError *error) {
  if (error) errx(EXIT_FAILURE, "%s", tfo_error_message(error));
}

static Config read_config(const char *folder) {
  char path[PATH_MAX];
  snprintf(path, sizeof path, "%s/config.json", folder);
  Config c;
  const char *activation;
  json_error_t fault;
  json_t *json = json_load_file(path, 0, &fault);
  if (!json || json_unpack_ex(json, &fault, 0, "{si si si si si si sF ss}", "vocab_size", &c.tokens,
                              "n_positions", &c.places, "n_embd", &c.width, "n_head", &c.heads,
                              "n_layer", &c.blocks, "eos_token_id", &c.end_token,
                              "layer_norm_epsilon", &c.epsilon, "activation_function", &activation))
    errx(EXIT_FAILURE, "config.json: %s", fault.text);
  if (c.blocks < 1 || c.blocks > MAX_BLOCKS || c.places > MAX_STEPS || c.heads < 1 ||
      strcmp(activation, "gelu_new") != 0)
    errx(EXIT_FAILURE, "%s describes no GPT-2 that this program runs", path);
  json_decref(json);
  return c;
}

static TfoOutput block(TfoScope *s, Config c, TfoOutput x, TfoNnCache *cache) {
  TfoOutput h = tfo_nn_layer_norm(s, "ln_1", x, .epsilon = c.epsilon);
  h = tfo_nn_attention(s, "attn", h, h, c.heads, c.width / c.heads, .causal = true, .cache = cache);
  x = tfo_add_v2(s, x, h);
  h = tfo_nn_layer_norm(s, "ln_2", x, .epsilon = c.epsilon);
  h = tfo_nn_gelu(s, tfo_nn_dense(s, "mlp.c_fc", h, 4 * (int64_t)c.width), .approximate = true);
  return tfo_add_v2(s, x, tfo_nn_dense(s, "mlp.c_proj", h, c.width));
}

static Graph build(TfoScope *s, Config c) {
  Graph g = {.inputs = {tfo_placeholder(s, TFO_INT32, .shape = TFO_SHAPE(1, -1))}, .count = 1};
  TfoShape cached = TFO_SHAPE(1, c.heads, -1, c.width / c.heads);
  while (g.count <= 2 * (size_t)c.blocks)
    g.inputs[g.count++] = tfo_placeholder(s, TFO_FLOAT, .shape = cached);

  TfoOutput ids = g.inputs[0], steps = tfo_dim(s, ids, 1), one = tfo_i32(s, 1);
  TfoOutput start = tfo_dim(s, g.inputs[1], 2);
  TfoOutput places = tfo_range(s, start, tfo_add_v2(s, start, steps), one);
  TfoOutput x = tfo_add_v2(s, tfo_nn_embedding(s, "wte", ids, c.tokens, c.width),
                           tfo_nn_embedding(s, "wpe", places, c.places, c.width));
  for (int i = 0; i < c.blocks; i++) {
    char name[16];
    snprintf(name, sizeof name, "h.%d", i);
    TfoNnCache cache = {.keys = g.inputs[1 + 2 * i], .values = g.inputs[2 + 2 * i]};
    x = block(tfo_scope_sub(s, name), c, x, &cache);
    g.outputs[1 + 2 * i] = cache.keys;
    g.outputs[2 + 2 * i] = cache.values;
  }
  x = tfo_gather_v2(s, x, tfo_sub(s, steps, one), one);
  x = tfo_nn_layer_norm(s, "ln_f", x, .epsilon = c.epsilon);
  g.outputs[0] = tfo_arg_max(s, tfo_nn_embedding_logits(s, "wte", x), one);
  return g;
}

/* The file has one matrix for queries, keys and values. Some keep their causal masks too. */
static void load(TfoScope *s, TfoSession *session, const char *folder) {
  TfoWeightRules rules = TFO_WEIGHT_RULES(
      {"*/query/kernel", "*.c_attn.weight", .axes = "in (3[0] head size) -> in head size"},
      {"*/key/kernel", "*.c_attn.weight", .axes = "in (3[1] head size) -> in head size"},
      {"*/value/kernel", "*.c_attn.weight", .axes = "in (3[2] head size) -> in head size"},
      {"*/query/bias", "*.c_attn.bias", .axes = "(3[0] head size) -> head size"},
      {"*/key/bias", "*.c_attn.bias", .axes = "(3[1] head size) -> head size"},
      {"*/value/bias", "*.c_attn.bias", .axes = "(3[2] head size) -> head size"},
      {"*/attention_output/kernel", "*.c_proj.weight", .axes = "(head size) out -> head size out"},
      {"*/attention_output/bias", .key = "*.c_proj.bias"}, {"*/kernel", .key = "*.weight"},
      {"*/embeddings", .key = "*.weight"}, {"*/gamma", .key = "*.weight"},
      {"*/beta", .key = "*.bias"}, {.key = "*.attn.bias"}, {.key = "*.attn.masked_bias"});
  TfoWeights *file;
  check(tfo_weights_open(folder, &file));
  TfoStrings keys = tfo_weights_keys(file);
  const char *last = keys.count ? keys.data[keys.count - 1] : "";
  const char *prefix = strstr(last, "transformer.") ? "transformer." : "";
  tfo_weights_free(file);
  check(tfo_weights_load(s, session, folder, .rules = rules, .prefix = prefix, .separator = '.'));
}

static void generate(TfoSession *session, Config c, const Graph *g, TfoTensor *ids, int count) {
  TfoTensor *given[1 + 2 * MAX_BLOCKS] = {ids}, *results[1 + 2 * MAX_BLOCKS];
  for (size_t i = 1; i < g->count; i++)
    check(tfo_tensor_zeros(TFO_FLOAT, TFO_SHAPE(1, c.heads, 0, c.width / c.heads), &given[i]));
  for (int32_t id = -1; count > 0 && id != c.end_token; count--) {
    TfoFeed feeds[1 + 2 * MAX_BLOCKS];
    for (size_t i = 0; i < g->count; i++) feeds[i] = (TfoFeed){g->inputs[i], given[i]};
    check(tfo_session_run(session, (TfoFeeds){feeds, g->count}, (TfoOutputs){g->outputs, g->count},
                          TFO_NO_OPS, results));
    for (size_t i = 0; i < g->count; i++) tfo_tensor_free(given[i]);
    memcpy(given, results, g->count * sizeof(TfoTensor *));
    id = (int32_t)tfo_tensor_number(results[0], 0);
    printf("%d\n", id);
    tfo_tensor_free(results[0]);
    check(tfo_tensor_new(TFO_INT32, TFO_SHAPE(1, 1), &id, &given[0]));
  }
  for (size_t i = 0; i < g->count; i++) tfo_tensor_free(given[i]);
}

static int number(const char *text, int limit, const char *what) {
  char *rest;
  long value = strtol(text, &rest, 10);
  if (*rest || rest == text || value < 0 || value > limit)
    errx(2, "%s is '%s', and not a number from 0 to %d", what, text, limit);
  return (int)value;
}

int main(int argc, char **argv) {
  if (argc < 4) errx(2, "usage: gpt2 FOLDER COUNT ID...");
  Config c = read_config(argv[1]);
  int32_t prompt[MAX_STEPS], length = argc - 3;
  if (length > c.places) errx(2, "the model takes at most %d ids", c.places);
  int count = number(argv[2], c.places - length + 1, "the count");
  for (int i = 0; i < length; i++) prompt[i] = number(argv[3 + i], c.tokens - 1, "an id");

  TfoScope *s = tfo_scope_new();
  Graph graph = build(s, c);
  TfoSession *session;
  TfoTensor *ids;
  check(tfo_session_new(s, NULL, &session));
  load(s, session, argv[1]);
  check(tfo_tensor_new(TFO_INT32, TFO_SHAPE(1, length), prompt, &ids));
  generate(session, c, &graph, ids, count);
  tfo_session_free(session);
  tfo_scope_free(s);
}
