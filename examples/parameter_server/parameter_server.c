/* Fits y = 2 a - 3 b + 0.5 c on a cluster. A parameter server holds the weights; at each step, two
 * workers each draw a batch and compute its gradient, and the server applies their mean.
 *
 * Start the three tasks with `tfops worker` first. docs/clusters.md has the commands, and says who
 * else can use a task that is running. */
#include <stdio.h>
#include <stdlib.h>
#include <tfops/tfops.h>

TFO_LOG_QUIET_AT_START;

enum { FEATURES = 3, WORKERS = 2, BATCH = 64, REPORT_EVERY = 50 };

typedef struct Training {
  TfoOp *step;
  TfoOutput loss;
  TfoOutput weights;
} Training;

static TfoOutput batch_loss(TfoScope *s, TfoOutput weights, int worker) {
  const float truth[FEATURES] = {2, -3, 0.5F};
  TfoOutput x = tfo_random_standard_normal(s, tfo_i32s(s, TFO_INTS(BATCH, FEATURES)), TFO_FLOAT,
                                           .seed = 1 + worker);
  TfoOutput y = tfo_mat_mul(s, x, tfo_constant(s, TFO_FLOAT, TFO_SHAPE(FEATURES, 1), truth));
  TfoOutput errors = tfo_squared_difference(s, tfo_mat_mul(s, x, weights), y);
  return tfo_mean(s, errors, tfo_i32s(s, TFO_INTS(0, 1)));
}

static TfoOutput average(TfoScope *s, const TfoOutput values[WORKERS]) {
  return tfo_div(s, tfo_add_n(s, ((TfoOutputs){values, WORKERS})), tfo_f32(s, WORKERS));
}

static Training build(TfoScope *root, TfoCluster cluster) {
  TfoScope *ps = tfo_cluster_scope(root, cluster, "ps", 0);
  TfoOutput variable = tfo_var_new(ps, "weights", TFO_FLOAT, TFO_SHAPE(FEATURES, 1), TFO_ZEROS);
  TfoOutput weights = tfo_var_read(ps, variable);

  TfoOutput losses[WORKERS];
  TfoOutput gradients[WORKERS];
  for (int i = 0; i < WORKERS; i++) {
    TfoScope *worker = tfo_cluster_scope(root, cluster, "worker", i);
    losses[i] = batch_loss(worker, weights, i);
    gradients[i] = tfo_at(
        tfo_gradients(worker, TFO_OUTPUTS(losses[i]), TFO_OUTPUTS(weights), TFO_NO_OUTPUTS), 0);
  }

  TfoOp *step = tfo_optimizer_apply(ps, tfo_optimizer_new(ps, TFO_SGD), TFO_OUTPUTS(variable),
                                    TFO_OUTPUTS(average(ps, gradients)), tfo_f32(ps, 0.05F));
  return (Training){step, average(ps, losses), weights};
}

static TfoError *train(TfoSession *session, Training training, long steps) {
  TfoError *error = tfo_var_initialize(session);
  TfoTensor *result = NULL;
  for (long i = 0; i < steps && !error; i++) {
    error = tfo_session_run(session, TFO_NO_FEEDS, TFO_OUTPUTS(training.loss),
                            TFO_OPS(training.step), &result);
    if (!error && i % REPORT_EVERY == 0) {
      printf("step %ld: loss %.6f\n", i, *(const float *)tfo_tensor_data(result));
      fflush(stdout);
    }
    tfo_tensor_free(result);
  }
  if (error) return error;

  error =
      tfo_session_run(session, TFO_NO_FEEDS, TFO_OUTPUTS(training.weights), TFO_NO_OPS, &result);
  if (error) return error;
  const float *weights = tfo_tensor_data(result);
  printf("weights: %.3f %.3f %.3f\n", weights[0], weights[1], weights[2]);
  tfo_tensor_free(result);
  return NULL;
}

int main(int argc, char **argv) {
  long steps = argc == 5 ? strtol(argv[4], NULL, 10) : 200;
  if (argc < 4 || argc > 5 || steps < 1) {
    fprintf(stderr, "usage: %s PS WORKER WORKER [STEPS], with each task as HOST:PORT\n", argv[0]);
    return 2;
  }
  TfoCluster cluster =
      TFO_CLUSTER({"ps", TFO_STRINGS(argv[1])}, {"worker", TFO_STRINGS(argv[2], argv[3])});
  TfoScope *root = tfo_scope_new();
  Training training = build(root, cluster);

  TfoSession *session = NULL;
  TfoError *error = tfo_cluster_connect(root, cluster, NULL, &session);
  if (!error) error = train(session, training, steps);
  if (error) fprintf(stderr, "%s: %s\n", argv[0], tfo_error_message(error));

  int status = error ? EXIT_FAILURE : EXIT_SUCCESS;
  tfo_error_free(error);
  tfo_session_free(session);
  tfo_scope_free(root);
  return status;
}
