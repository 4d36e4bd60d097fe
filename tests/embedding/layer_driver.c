/* layer_driver FOLDER
 *
 * Trains a table with each optimizer, and a sequence feature on the first, on the batch in
 * FOLDER/{indices,ids,shape,weights}.npy. The loss is half the sum of the squared results. Writes
 * the checkpoints FOLDER/before and FOLDER/after, and exports FOLDER/model. */
#include <string.h>
#include <unistd.h>

#include "support/support.h"

enum { TABLES = TFO_EMBEDDING_FTRL + 1, FEATURES = TABLES + 1, INPUTS = 4, STEPS = 3 };

static const char *const names[FEATURES] = {"sgd",
                                            "momentum",
                                            "adagrad",
                                            "adagrad_momentum",
                                            "proximal_adagrad",
                                            "adadelta",
                                            "rms_prop",
                                            "centered_rms_prop",
                                            "adam",
                                            "ftrl",
                                            "sequence"};

static TfoEmbeddingTable describe(int index) {
  TfoEmbeddingTable table = TFO_EMBEDDING_TABLE_DEFAULTS;
  table.name = names[index];
  table.rows = 12;
  table.width = 5;
  table.combiner = (TfoEmbeddingCombiner)(index % 3);
  table.optimizer = (TfoEmbeddingOptimizer)index;
  table.learning_rate_scale = 0.5;
  table.weight_decay = 0.2;
  table.clip_value = 0.6;
  table.clip_weight = 0.5;
  if (strstr(table.name, "momentum")) table.nesterov = true;
  if (strstr(table.name, "momentum") || strstr(table.name, "rms_prop")) table.momentum = 0.7;
  if (strstr(table.name, "adagrad") || index == TFO_EMBEDDING_FTRL) table.initial_accumulator = 0.3;
  if (index >= TFO_EMBEDDING_ADADELTA && index <= TFO_EMBEDDING_ADAM) table.epsilon = 0.01;
  if (index == TFO_EMBEDDING_ADAGRAD_MOMENTUM) table.epsilon = 0.01;
  if (strstr(table.name, "rms_prop")) table.rho = 0.85; /* Adadelta keeps its default */
  if (index == TFO_EMBEDDING_ADAM) {
    table.beta1 = 0.8;
    table.beta2 = 0.95;
  }
  if (index == TFO_EMBEDDING_PROXIMAL_ADAGRAD || index == TFO_EMBEDDING_FTRL) {
    table.l1 = 0.02;
    table.l2 = 0.03;
  }
  if (index == TFO_EMBEDDING_FTRL) table.learning_rate_power = -0.4;
  return table;
}

/* Gives `outputs` the results of the features, and then the first table. */
static void build(TfoScope *s, const TfoPort *inputs, TfoPort *outputs) {
  TfoEmbeddingTable tables[TABLES];
  TfoEmbeddingFeature features[FEATURES];
  TfoEmbeddingInput batch[FEATURES];
  TfoSparse ids = {inputs[0].output, inputs[1].output, inputs[2].output};
  for (int i = 0; i < TABLES; i++) {
    tables[i] = describe(i);
    features[i] = (TfoEmbeddingFeature){.table = &tables[i]};
    batch[i] = (TfoEmbeddingInput){.ids = ids};
    if (i % 2) batch[i].weights = inputs[3].output;
  }
  features[TABLES] = (TfoEmbeddingFeature){.table = &tables[0], .sequence_length = 2};
  batch[TABLES] = (TfoEmbeddingInput){.ids = ids};
  TfoEmbedding *embedding = tfo_embedding_new(s, 8, (TfoEmbeddingFeatures){features, FEATURES});
  TfoOutputs results = tfo_embedding_lookup(s, embedding, (TfoEmbeddingInputs){batch, FEATURES});
  for (int i = 0; i < FEATURES; i++) outputs[i] = (TfoPort){names[i], tfo_at(results, i)};
  outputs[FEATURES] = (TfoPort){"table", tfo_embedding_read(s, embedding, names[0])};
}

int main(int argc, char **argv) {
  if (argc != 2 || chdir(argv[1]) != 0) return 2;
  TfoScope *s = tfo_scope_new();
  const TfoPort inputs[INPUTS] = {
      {"indices", tfo_placeholder(s, TFO_INT64, .shape = TFO_SHAPE(-1, 2))},
      {"ids", tfo_placeholder(s, TFO_INT64, .shape = TFO_SHAPE(-1))},
      {"shape", tfo_placeholder(s, TFO_INT64, .shape = TFO_SHAPE(2))},
      {"weights", tfo_placeholder(s, TFO_FLOAT, .shape = TFO_SHAPE(-1))}};
  TfoPort outputs[FEATURES + 1];
  build(s, inputs, outputs);
  TfoOutput loss = tfo_f32(s, 0);
  for (int i = 0; i < FEATURES; i++) loss = tfo_add_v2(s, loss, tfo_l2_loss(s, outputs[i].output));
  TfoOp *step = tfo_optimizer_minimize(s, tfo_optimizer_new(s, TFO_SGD), loss, tfo_f32(s, 0.2F));

  TfoTensor *tensors[INPUTS];
  TfoFeed feeds[INPUTS];
  for (int i = 0; i < INPUTS; i++) {
    char path[32];
    snprintf(path, sizeof path, "%s.npy", inputs[i].key);
    assert_ok(tfo_npy_load(path, &tensors[i]));
    feeds[i] = (TfoFeed){inputs[i].output, tensors[i]};
  }
  TfoSession *session = NULL;
  assert_ok(tfo_session_new(s, NULL, &session));
  assert_ok(tfo_var_initialize(session));
  assert_ok(tfo_checkpoint_save(s, session, "before", NULL));
  for (int i = 0; i < STEPS; i++)
    assert_ok(
        tfo_session_run(session, (TfoFeeds){feeds, INPUTS}, TFO_NO_OUTPUTS, TFO_OPS(step), NULL));
  assert_ok(tfo_checkpoint_save(s, session, "after", NULL));
  assert_ok(tfo_model_export(
      session, "model",
      TFO_SIGNATURES({"serving_default", {inputs, INPUTS}, {outputs, FEATURES + 1}}), NULL));

  for (int i = 0; i < INPUTS; i++) tfo_tensor_free(tensors[i]);
  tfo_session_free(session);
  tfo_scope_free(s);
  return 0;
}
