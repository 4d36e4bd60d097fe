/* Prints what guards cost a step of training a small convolutional network, as CPU time. The two
 * graphs take turns, and each is given its median. */
#include <stdlib.h>
#include <string.h>
#include <tfops/tfops.h>
#include <time.h>

#include "graph/scope.h"

enum { BATCH = 32, SIDE = 28, CLASSES = 10, STEPS = 101 };

typedef struct Trainer {
  TfoScope *root;
  TfoSession *session;
  TfoCall *step;
  int guard_ops;
  double seconds[STEPS];
} Trainer;

static void check(TfoError *error) {
  if (!error) return;
  fprintf(stderr, "%s\n", tfo_error_message(error));
  exit(1);
}

static TfoOutput weights(TfoScope *s, const char *name, TfoShape shape) {
  return tfo_var_read(s, tfo_var_new(s, name, TFO_FLOAT, shape, TFO_GLOROT_UNIFORM));
}

static TfoOutput loss_of(TfoScope *s, TfoOutput x) {
  TfoInts one = TFO_INTS(1, 1, 1, 1), two = TFO_INTS(1, 2, 2, 1);
  x = tfo_relu(s, tfo_conv2d(s, x, weights(s, "a", TFO_SHAPE(3, 3, 1, 8)), one, "SAME"));
  x = tfo_max_pool(s, x, two, two, "VALID");
  x = tfo_relu(s, tfo_conv2d(s, x, weights(s, "b", TFO_SHAPE(3, 3, 8, 16)), one, "SAME"));
  x = tfo_avg_pool(s, x, two, two, "VALID");
  x = tfo_reshape(s, x, tfo_i32s(s, TFO_INTS(-1, SIDE * SIDE)));
  x = tfo_mat_mul(s, x, weights(s, "c", TFO_SHAPE(SIDE * SIDE, CLASSES)));
  return tfo_l2_loss(s, x);
}

static void trainer_open(Trainer *trainer, TfoShape shape, bool is_guarded) {
  *trainer = (Trainer){.root = tfo_scope_new()};
  TfoScope *s = is_guarded ? trainer->root : scope_unguarded(trainer->root);
  TfoOutput x = tfo_placeholder(s, TFO_FLOAT, .shape = shape);
  TfoOp *step =
      tfo_optimizer_minimize(s, tfo_optimizer_new(s, TFO_ADAM), loss_of(s, x), tfo_f32(s, 1e-3F));
  TfoSessionOptions options = TFO_SESSION_DEFAULTS;
  options.inter_op_threads = options.intra_op_threads = 1;
  check(tfo_session_new(trainer->root, &options, &trainer->session));
  check(tfo_var_initialize(trainer->session));
  check(tfo_call_new(trainer->session, TFO_OUTPUTS(x), TFO_NO_OUTPUTS, TFO_OPS(step),
                     &trainer->step));
  for (TfoOp *op = NULL; (op = tfo_scope_next_op(s, op));)
    trainer->guard_ops += strstr(tfo_op_name(op), "guard/") != NULL;
}

static double cpu_seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
  return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

static int compare(const void *a, const void *b) {
  return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void measure(const char *name, TfoShape shape, const TfoTensor *images) {
  Trainer pair[2];
  for (int i = 0; i < 2; i++) trainer_open(&pair[i], shape, i);
  for (int turn = 0; turn < 2 * STEPS; turn++) {
    double start = cpu_seconds();
    check(tfo_call_run(pair[turn % 2].step, (TfoTensors){&images, 1}, NULL));
    pair[turn % 2].seconds[turn / 2] = cpu_seconds() - start;
  }
  for (int i = 0; i < 2; i++) {
    qsort(pair[i].seconds, STEPS, sizeof(double), compare);
    tfo_call_free(pair[i].step);
    tfo_session_free(pair[i].session);
    tfo_scope_free(pair[i].root);
  }
  double bare = pair[0].seconds[STEPS / 2], guarded = pair[1].seconds[STEPS / 2];
  printf("| %s | %d | %.1f ms | %+.1f%% |\n", name, pair[1].guard_ops - pair[0].guard_ops,
         bare * 1e3, (guarded / bare - 1) * 100);
}

int main(void) {
  TfoTensor *images;
  check(tfo_tensor_zeros(TFO_FLOAT, TFO_SHAPE(BATCH, SIDE, SIDE, 1), &images));
  puts("| the input has | ops added | a step | time added |\n|---|--:|--:|--:|");
  measure("a fixed shape", TFO_SHAPE(BATCH, SIDE, SIDE, 1), images);
  measure("an open batch size", TFO_SHAPE(-1, SIDE, SIDE, 1), images);
  measure("no shape", TFO_UNKNOWN_SHAPE, images);
  tfo_tensor_free(images);
  return 0;
}
