/* Learns click rates from a log in CSV shards, and exports a model that scores raw fields. */
#include <err.h>
#include <tfops/tfops.h>

TFO_LOG_QUIET_AT_START;
enum { BINS = 100000 };
static TfoVocabulary *sites, *ads;
static TfoBuckets *prices;

static void read_csv(TfoScope *s, TfoOutputs path, void *user) {
  TfoStrings names = TFO_STRINGS("site", "ad", "tags", "price", "click");
  TfoDTypes types = TFO_DTYPES(TFO_STRING, TFO_STRING, TFO_STRING, TFO_FLOAT, TFO_FLOAT);
  tfo_data_return(s, tfo_data_batch(s, tfo_data_csv(s, path.data[0], types, .names = names), 128));
}

static TfoOutputs encode(TfoScope *s, TfoOutputs rows) {
  TfoOutput site = tfo_vocabulary_lookup(s, sites, tfo_data_get(s, rows, "site"));
  TfoOutput ad = tfo_vocabulary_lookup(s, ads, tfo_data_get(s, rows, "ad"));
  TfoOutput price = tfo_buckets_lookup(s, prices, tfo_data_get(s, rows, "price"));
  TfoSparse tags = tfo_ragged_to_sparse(s, tfo_ragged_split(s, tfo_data_get(s, rows, "tags")));
  tags = tfo_feature_cross_sparse(s, TFO_SPARSES(tags), TFO_OUTPUTS(site), BINS);
  rows = tfo_data_set(s, rows, "offer", tfo_feature_cross(s, TFO_OUTPUTS(ad, price), BINS));
  return tfo_data_set_sparse(s, rows, "tags", tags);
}

static void to_ids(TfoScope *s, TfoOutputs x, void *user) { tfo_function_return(s, encode(s, x)); }

static TfoOutput rate(TfoScope *s, TfoOutputs ids) {
  TfoOutput w = tfo_var_new(tfo_scope_with_reuse(s), "w", TFO_FLOAT, TFO_SHAPE(BINS), TFO_ZEROS);
  TfoSparse tags = tfo_data_get_sparse(s, ids, "tags");
  tags.values = tfo_var_gather(s, w, tags.values);
  TfoOutput sum = tfo_sum(s, tfo_sparse_densify(s, tags), tfo_i32(s, 1));
  return tfo_sigmoid(s, tfo_add_v2(s, sum, tfo_var_gather(s, w, tfo_data_get(s, ids, "offer"))));
}

static void model(TfoScope *s, TfoOutputs x, void *user) {
  tfo_trainer_loss(s, tfo_loss_binary_crossentropy(s, tfo_data_get(s, x, "click"), rate(s, x)));
}

int main(int argc, char **argv) {
  if (argc != 4) errx(2, "usage: clicks 'LOG/*.csv' CACHE MODEL");
  TfoScope *s = tfo_scope_new();
  TfoData *log = tfo_data_interleave(s, tfo_data_files(s, TFO_STRINGS(argv[1])), read_csv, NULL, 4);
  sites = tfo_vocabulary_fit(s, "sites", log, "site", .max_tokens = 20, .num_oov_indices = 4);
  ads = tfo_vocabulary_fit(s, "ads", log, "ad");
  prices = tfo_buckets_fit(s, "prices", log, "price", 8);
  TfoData *kept = tfo_data_snapshot(s, tfo_data_map(s, log, to_ids, NULL), argv[2]);
  TfoOutputs raw = tfo_data_inputs(tfo_data_iterator(s, log));
  TfoPorts fields = TFO_PORTS({"site", tfo_at(raw, 0)}, {"ad", tfo_at(raw, 1)},
                              {"tags", tfo_at(raw, 2)}, {"price", tfo_at(raw, 3)});
  TfoSignatures serve =
      TFO_SIGNATURES({"serving_default", fields, TFO_PORTS({"rate", rate(s, encode(s, raw))})});
  TfoTrainer *t;
  TfoError *error = tfo_trainer_new(s, kept, model, NULL, &t, .learning_rate = tfo_f32(s, 0.05f));
  if (!error) error = tfo_trainer_fit(t, .epochs = 5);
  if (!error) error = tfo_model_export(tfo_trainer_session(t), argv[3], serve, NULL);
  if (error) errx(1, "%s", tfo_error_message(error));
  tfo_trainer_free(t);
  tfo_scope_free(s);
}
