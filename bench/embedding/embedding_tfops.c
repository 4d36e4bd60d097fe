/* The tfops side of the embedding contests. See contests.py. */
#include <tfops/tfops.h>
#include <unistd.h>

#include "../worker.h"

TFO_LOG_QUIET_AT_START;

enum { BATCHES = 16 };

static struct {
  TfoSession *session;
  TfoOutput indices_input;
  TfoOutput ids_input;
  TfoOutput result;
  TfoOp *step;
  TfoTensor *gradient;
  TfoTensor *indices;
  TfoTensor *batches[BATCHES];
  size_t done;
} work;

static void check(TfoError *error) {
  if (!error) return;
  fprintf(stderr, "%s\n", tfo_error_message(error));
  exit(1);
}

static TfoTensor *read_array(const char *path) {
  TfoTensor *tensor = NULL;
  check(tfo_npy_load(path, &tensor));
  return tensor;
}

static TfoOutput read_constant(TfoScope *s, const char *path) {
  TfoTensor *tensor = read_array(path);
  TfoOutput value = tfo_constant(s, TFO_FLOAT, tfo_tensor_shape(tensor), tfo_tensor_data(tensor));
  tfo_tensor_free(tensor);
  return value;
}

static TfoSparse read_batches(TfoScope *s) {
  TfoTensor *all = read_array("ids.npy");
  const int64_t *dims = tfo_tensor_shape(all).dims;
  const int64_t *ids = tfo_tensor_data(all);
  int64_t count = dims[1] * dims[2];
  for (int i = 0; i < BATCHES; i++)
    check(tfo_tensor_new(TFO_INT64, TFO_SHAPE(count), ids + i % dims[0] * count, &work.batches[i]));
  work.indices = read_array("indices.npy");
  work.indices_input = tfo_placeholder(s, TFO_INT64, .shape = TFO_SHAPE(-1, 2));
  work.ids_input = tfo_placeholder(s, TFO_INT64, .shape = TFO_SHAPE(-1));
  TfoOutput shape = tfo_i64s(s, TFO_INTS(dims[1], dims[2]));
  tfo_tensor_free(all);
  return (TfoSparse){work.indices_input, work.ids_input, shape};
}

static void build(TfoScope *s, bool adagrad, float rate) {
  work.gradient = read_array("gradient.npy");
  TfoEmbeddingTable table = TFO_EMBEDDING_TABLE_DEFAULTS;
  table.name = "table";
  table.initial = tfo_mul(s, read_constant(s, "rows.npy"), read_constant(s, "columns.npy"));
  table.rows = tfo_output_shape(table.initial).dims[0];
  table.width = (int)tfo_output_shape(table.initial).dims[1];
  table.optimizer = adagrad ? TFO_EMBEDDING_ADAGRAD : TFO_EMBEDDING_SGD;
  int examples = (int)tfo_tensor_shape(work.gradient).dims[0];
  TfoEmbedding *embedding =
      tfo_embedding_new(s, examples, TFO_EMBEDDING_FEATURES({.table = &table}));

  TfoSparse ids = read_batches(s);
  work.result = tfo_at(tfo_embedding_lookup(s, embedding, TFO_EMBEDDING_INPUTS({.ids = ids})), 0);
  TfoOutput loss = tfo_mul(s, work.result, read_constant(s, "gradient.npy"));
  work.step = tfo_optimizer_minimize(s, tfo_optimizer_new(s, TFO_SGD), loss, tfo_f32(s, rate));
}

static void set_up(const char *folder) {
  if (chdir(folder) != 0) check(tfo_error_new(TFO_NOT_FOUND, "the workload's folder is missing"));
  TfoTensor *settings = read_array("settings.npy");
  const float *values = tfo_tensor_data(settings);
  TfoScope *scope = tfo_scope_new();
  build(scope, values[1] != 0, values[2]);
  TfoSessionOptions options = TFO_SESSION_DEFAULTS;
  options.inter_op_threads = 1;
  options.intra_op_threads = (int)values[0];
  check(tfo_session_new(scope, &options, &work.session));
  check(tfo_var_initialize(work.session));
  tfo_tensor_free(settings);
}

/* Takes a step with a batch, or returns its lookup. */
static TfoTensor *run(size_t batch, bool step) {
  TfoTensor *result = NULL;
  TfoFeeds feeds = TFO_FEEDS({work.indices_input, work.indices},
                             {work.ids_input, work.batches[batch % BATCHES]});
  check(tfo_session_run(work.session, feeds, (TfoOutputs){&work.result, !step},
                        (TfoOps){&work.step, step}, &result));
  return result;
}

static Sample repeat(long count, bool step) {
  double start = now();
  for (long i = 0; i < count; i++) tfo_tensor_free(run(work.done++, step));
  Sample sample = {now() - start, 0};

  TfoTensor *last = run(work.done - 1, false);
  const float *result = tfo_tensor_data(last);
  const float *gradient = tfo_tensor_data(work.gradient);
  for (size_t i = 0; i < tfo_tensor_count(last); i++)
    sample.checksum += (double)result[i] * gradient[i];
  tfo_tensor_free(last);
  return sample;
}

static Sample look_up(long count) { return repeat(count, false); }
static Sample train(long count) { return repeat(count, true); }

int main(int argc, char **argv) {
  static const Work works[] = {
      {"lookup", set_up, look_up}, {"step", set_up, train}, {NULL, NULL, NULL}};
  return serve(works, argc, argv);
}
