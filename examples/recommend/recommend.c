/* Learns who likes what, and prints the items that suit one user best. The CSV file has a header,
 * and a user and an item in its first two columns. recommend.py is the same in Keras. */
#include <err.h>
#include <stdlib.h>
#include <tfops/tfops.h>

TFO_LOG_QUIET_AT_START;

enum { USER, ITEM };
enum { WIDTH = 32, BATCH = 256, SHOWN = 5 };

typedef struct Model {
  TfoVocabulary *users, *items;
  TfoEmbedding *embedding;
} Model;

static void check(TfoError *error) {
  if (error) errx(EXIT_FAILURE, "%s", tfo_error_message(error));
}

/* A tenth of the pairs is held out. */
static void is_in_part(TfoScope *s, TfoOutputs pair, void *held_out) {
  TfoOutput tenth = tfo_string_to_hash_bucket_fast(s, tfo_string_join(s, pair), 10);
  TfoOutput is_held_out = tfo_equal(s, tenth, tfo_i64(s, 0));
  tfo_function_return(s, TFO_OUTPUTS(tfo_equal(s, is_held_out, tfo_bool(s, *(bool *)held_out))));
}

static TfoEmbeddingTable table_for(const char *name, const TfoVocabulary *vocabulary) {
  TfoEmbeddingTable table = TFO_EMBEDDING_TABLE_DEFAULTS;
  table.name = name;
  table.rows = tfo_vocabulary_size(vocabulary);
  table.width = WIDTH;
  table.optimizer = TFO_EMBEDDING_ADAM;
  return table;
}

/* A user's taste should be closer to an item of theirs than to one that is drawn at random. */
static void model(TfoScope *s, TfoOutputs batch, void *user) {
  const Model *m = user;
  TfoOutput users = tfo_vocabulary_lookup(s, m->users, batch.data[USER]);
  TfoOutput liked = tfo_vocabulary_lookup(s, m->items, batch.data[ITEM]);
  TfoOutput drawn =
      tfo_stateless_random_uniform_int(s, tfo_shape(s, liked), tfo_random_seed(s), tfo_i64(s, 0),
                                       tfo_i64(s, tfo_vocabulary_size(m->items)));
  TfoOutput taste =
      tfo_nn_dense(s, "taste", tfo_embedding_gather(s, m->embedding, USER, users), WIDTH);
  TfoOutput contrast = tfo_sub(s, tfo_embedding_gather(s, m->embedding, ITEM, liked),
                               tfo_embedding_gather(s, m->embedding, ITEM, drawn));
  TfoOutput lead = tfo_sum(s, tfo_mul(s, taste, contrast), tfo_i32(s, 1)), yes = tfo_f32(s, 1);
  tfo_trainer_loss(s, tfo_loss_binary_crossentropy(s, yes, lead, .from_logits = true));
  tfo_trainer_metric(s, "accuracy", tfo_metric_accuracy(s, yes, lead, .from_logits = true));

  TfoOutput all = tfo_embedding_read(s, m->embedding, "item_rows");
  TfoOutput scores = tfo_mat_mul(s, taste, all, .transpose_b = true);
  TfoOutput count = tfo_minimum(s, tfo_i32(s, SHOWN), tfo_dim(s, all, 0));
  tfo_trainer_output(s, "best",
                     tfo_vocabulary_invert(s, m->items, tfo_top_k_v2(s, scores, count).indices));
}

static void print_best(TfoTrainer *trainer, const char *user) {
  TfoTensor *name, *best;
  check(tfo_tensor_new(TFO_STRING, TFO_SHAPE(1), &user, &name));
  check(tfo_trainer_call(trainer, TFO_TENSORS(name), TFO_STRINGS("best"), &best));
  for (size_t i = 0; i < tfo_tensor_count(best); i++) {
    TfoBytes item = tfo_tensor_string(best, i);
    printf("%.*s\n", (int)item.size, (const char *)item.data);
  }
  tfo_tensor_free(name);
  tfo_tensor_free(best);
}

int main(int argc, char **argv) {
  char *rest = "";
  long epochs = argc > 3 ? strtol(argv[3], &rest, 10) : 10;
  if (argc < 3 || argc > 4 || *rest || epochs < 1)
    errx(2, "usage: recommend CSV_FILE USER [EPOCHS]");

  TfoScope *s = tfo_scope_new();
  TfoData *pairs = tfo_data_csv(s, tfo_str(s, argv[1]), TFO_DTYPES(TFO_STRING, TFO_STRING),
                                .header = true, .columns = TFO_INTS(0, 1));
  pairs = tfo_data_with_names(s, pairs, TFO_STRINGS("user", "item"));
  Model m = {.users = tfo_vocabulary_fit(s, "users", pairs, "user", .num_oov_indices = 0),
             .items = tfo_vocabulary_fit(s, "items", pairs, "item", .num_oov_indices = 0)};
  TfoEmbeddingTable users = table_for("user_rows", m.users),
                    items = table_for("item_rows", m.items);
  m.embedding =
      tfo_embedding_new(s, BATCH, TFO_EMBEDDING_FEATURES({.table = &users}, {.table = &items}));

  TfoData *train = tfo_data_filter(s, pairs, is_in_part, &(bool){false});
  TfoData *test = tfo_data_batch(s, tfo_data_filter(s, pairs, is_in_part, &(bool){true}), BATCH);
  train = tfo_data_batch(s, tfo_data_shuffle(s, train, 100000), BATCH);
  TfoTrainer *trainer;
  check(tfo_trainer_new(s, train, model, &m, &trainer, .learning_rate = tfo_f32(s, .005F)));
  check(tfo_trainer_fit(trainer, .epochs = epochs, .validation = test));
  print_best(trainer, argv[2]);
  tfo_trainer_free(trainer);
  tfo_scope_free(s);
}
