/* The calls of written C: their errors, threads, and kinds of weights. */
#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "written.h"

enum { WIDTH = 70, CLASSES = 5 };

static TfoOutput perceptron(TfoScope *s, TfoOutput x) {
  TfoOutput hidden = tfo_relu(s, tfo_mat_mul(s, x, random_weights(s, TFO_SHAPE(WIDTH, 90))));
  return tfo_mat_mul(s, hidden, random_weights(s, TFO_SHAPE(90, CLASSES)));
}

static int build_perceptron(void **state) {
  static Net net;
  net = net_build(model_of_formula(perceptron, TFO_SHAPE(-1, WIDTH)), NULL);
  *state = &net;
  return 0;
}

static int free_perceptron(void **state) {
  net_free(*state);
  return 0;
}

static void any_batch_equals_the_engine(void **state) {
  for (int64_t batch = 1; batch < 400; batch = 3 * batch - 1)
    assert_net_equals_engine(*state, TFO_SHAPE(batch, WIDTH), NULL, 1e-4);
}

static void a_bad_batch_or_pointer_is_an_error_code(void **state) {
  const Net *net = *state;
  float x[WIDTH] = {0}, y[CLASSES];
  void *workspace = malloc(net->workspace_bytes(1, 1));
  static const int64_t batches[] = {-1, INT32_MAX, INT64_C(1) << 32, INT64_MAX, INT64_MIN};
  for (size_t i = 0; i < sizeof batches / sizeof *batches; i++) {
    assert_int_equal(net->workspace_bytes(batches[i], 1), 0);
    assert_int_equal(net->run(batches[i], x, y, workspace, NULL, NULL), ERROR_BATCH);
  }
  assert_int_equal(net->run(1, NULL, y, workspace, NULL, NULL), ERROR_POINTER);
  assert_int_equal(net->run(1, x, NULL, workspace, NULL, NULL), ERROR_POINTER);
  assert_int_equal(net->run(1, x, y, NULL, NULL, NULL), ERROR_POINTER);
  assert_int_equal(net->run(1, x, y, workspace, NULL, &(NetThreads){.count = 2}), ERROR_POINTER);
  assert_int_equal(net->run(0, NULL, NULL, NULL, NULL, NULL), 0);
  free(workspace);
}

static void each_in_reverse(void *user, void (*task)(void *job, int part), void *job, int parts) {
  *(int *)user += parts;
  while (parts--) task(job, parts);
}

static void neither_alignment_nor_threads_change_a_bit(void **state) {
  const Net *net = *state;
  enum { BATCH = 200, X_BYTES = BATCH * WIDTH * 4, Y_BYTES = BATCH * CLASSES * 4 };
  TfoTensor *x = random_tensor(TFO_SHAPE(BATCH, WIDTH), 1);
  float expected[BATCH * CLASSES];
  for (int shift = 0, parts = 0; shift < 5; shift++, parts = 0) {
    char *input = malloc(X_BYTES + shift), *output = malloc(Y_BYTES + shift);
    char *workspace = malloc(net->workspace_bytes(BATCH, shift + 1) + shift);
    memcpy(input + shift, tfo_tensor_data(x), X_BYTES);
    NetThreads threads = {each_in_reverse, &parts, shift + 1};
    assert_int_equal(
        net->run(BATCH, input + shift, output + shift, workspace + shift, NULL, &threads), 0);
    if (!shift) memcpy(expected, output, Y_BYTES);
    assert_memory_equal(output + shift, expected, Y_BYTES);
    assert_true(shift ? parts > shift : parts == 0);
    free(input);
    free(output);
    free(workspace);
  }
  tfo_tensor_free(x);
}

enum { THREADS = 4 };

typedef struct Part {
  void (*task)(void *job, int part);
  void *job;
  int first, count;
  pthread_barrier_t *start;
} Part;

static void *run_parts(void *argument) {
  const Part *part = argument;
  pthread_barrier_wait(part->start);
  for (int i = part->first; i < part->count; i += THREADS) part->task(part->job, i);
  return NULL;
}

static void each_on_a_thread(void *user, void (*task)(void *job, int part), void *job, int parts) {
  *(int *)user += parts;
  pthread_barrier_t start;
  pthread_barrier_init(&start, NULL, THREADS);
  pthread_t threads[THREADS];
  Part shares[THREADS];
  for (int i = 0; i < THREADS; i++) {
    shares[i] = (Part){task, job, i, parts, &start};
    assert_int_equal(pthread_create(&threads[i], NULL, run_parts, &shares[i]), 0);
  }
  for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
  pthread_barrier_destroy(&start);
}

static void parts_may_run_at_the_same_time(void **state) {
  const Net *net = *state;
  enum { BATCH = 400 };
  TfoTensor *x = random_tensor(TFO_SHAPE(BATCH, WIDTH), 1);
  static float alone[BATCH * CLASSES], shared[BATCH * CLASSES];
  void *workspace = malloc(net->workspace_bytes(BATCH, THREADS));
  int parts = 0;
  NetThreads threads = {each_on_a_thread, &parts, THREADS};
  assert_int_equal(net->run(BATCH, tfo_tensor_data(x), shared, workspace, NULL, &threads), 0);
  assert_int_equal(net->run(BATCH, tfo_tensor_data(x), alone, workspace, NULL, NULL), 0);
  assert_true(parts >= THREADS);
  assert_memory_equal(shared, alone, sizeof alone);
  free(workspace);
  tfo_tensor_free(x);
}

/* Both of TensorFlow 1's spellings of dropout, and then a branch on `is_training`. */
static void a_graph_for_training_compiles_at_its_defaults(void **state) {
  (void)state;
  TfoScope *s = tfo_scope_new();
  TfoOutput x = tfo_placeholder(s, TFO_FLOAT, .shape = TFO_SHAPE(-1, 3)), one = tfo_f32(s, 1);
  TfoOutput is_training = tfo_placeholder_with_default(s, tfo_bool(s, false), TFO_SCALAR);
  TfoOutput kept = tfo_placeholder_with_default(s, one, TFO_SCALAR);
  TfoOutput noise = tfo_mul(s, tfo_random_uniform(s, tfo_shape(s, x), TFO_FLOAT), one);
  TfoOutput y = tfo_mul(s, x, tfo_floor(s, tfo_add(s, kept, noise)));
  y = tfo_select_v2(s, tfo_greater_equal(s, noise, tfo_sub(s, one, kept)), y, one);
  TfoSwitchOutputs sides = tfo_switch(s, y, is_training);
  y = tfo_merge(s, TFO_OUTPUTS(tfo_neg(s, sides.output_false), sides.output_true)).output;
  TfoSignature signature = {"serving_default", TFO_PORTS({"is_training", is_training}, {"x", x}),
                            TFO_PORTS({"y", y})};
  Net net = net_build(model_of_signature(s, signature), NULL);
  assert_net_equals_engine(&net, TFO_SHAPE(4, 3), NULL, 0);
  net_free(&net);
}

static NetWeights read_weights(const char *folder) {
  enum { MOST = 1 << 20 };
  char path[4096];
  snprintf(path, sizeof path, "%s/net.weights", folder);
  FILE *file = fopen(path, "rb");
  assert_non_null(file);
  void *data = malloc(MOST);
  NetWeights weights = {data, fread(data, 1, MOST, file)};
  fclose(file);
  return weights;
}

static void a_weights_file_must_be_whole_and_the_models_own(void **state) {
  TfoCompileOptions options = TFO_COMPILE_DEFAULTS;
  options.separate_weights = true;
  const Net *sibling = *state;
  assert_ok(tfo_model_compile(sibling->model, scratch_path("sibling"), "net", &options));
  Net net = net_build(model_of_formula(perceptron, TFO_SHAPE(-1, WIDTH)), &options);
  NetWeights own = read_weights(net.folder), other = read_weights(scratch_path("sibling"));
  assert_net_equals_engine(&net, TFO_SHAPE(3, WIDTH), &own, 1e-4);
  assert_int_equal(own.size, other.size);
  float x[WIDTH] = {0}, y[CLASSES];
  void *workspace = malloc(net.workspace_bytes(1, 1));
  const NetWeights *wrong[] = {NULL, &other, &(NetWeights){own.data, own.size - 1},
                               &(NetWeights){NULL, own.size}, &(NetWeights){own.data, 0}};
  for (size_t i = 0; i < sizeof wrong / sizeof *wrong; i++)
    assert_int_equal(net.run(1, x, y, workspace, wrong[i], NULL), ERROR_WEIGHTS);
  free(workspace);
  free((void *)own.data);
  free((void *)other.data);
  net_free(&net);
}

enum { WORDS = 300, SIZE = 21 };

/* A gather, a map and a dense step read weights; the last reads the same ones twice. */
static TfoOutput embedding(TfoScope *s, TfoOutput x) {
  TfoOutput ids = tfo_cast(s, tfo_mul(s, tfo_abs(s, x), tfo_f32(s, WORDS)), TFO_INT32);
  TfoOutput y = tfo_gather_v2(s, random_weights(s, TFO_SHAPE(WORDS, SIZE)), ids, tfo_i32(s, 0));
  TfoOutput square = random_weights(s, TFO_SHAPE(SIZE, SIZE));
  y = tfo_sin(s, tfo_mul(s, y, random_weights(s, TFO_SHAPE(SIZE))));
  return tfo_mat_mul(s, tfo_tanh(s, tfo_mat_mul(s, y, square)), square);
}

static void halves_take_half_the_room_and_ids_are_checked(void **state) {
  (void)state;
  TfoCompileOptions options = TFO_COMPILE_DEFAULTS;
  options.half_weights = options.separate_weights = true;
  Net net = net_build(model_of_formula(embedding, TFO_SHAPE(-1)), &options);
  NetWeights weights = read_weights(net.folder);
  size_t count = (WORDS + SIZE + 1) * SIZE;
  assert_true(weights.size >= 2 * count && weights.size < 2 * count + 512);
  assert_net_equals_engine(&net, TFO_SHAPE(9), &weights, 5e-3);
  float y[SIZE];
  void *workspace = malloc(net.workspace_bytes(1, 1));
  static const float wrong[] = {1, 1e30F, NAN};
  for (size_t i = 0; i < sizeof wrong / sizeof *wrong; i++)
    assert_int_equal(net.run(1, &wrong[i], y, workspace, &weights, NULL), ERROR_INDEX);
  free(workspace);
  free((void *)weights.data);
  net_free(&net);
}

/* Ties go to the even neighbour; the smallest half is 2^-24, and the largest 65504. */
static const float edges[][2] = {
    {1 + 0x1p-11F, 1}, {1 + 0x3p-11F, 1 + 0x1p-9F}, {2 - 0x1p-12F, 2},
    {-65519, -65504},  {0x1p-24F, 0x1p-24F},        {0x3p-25F, 0x1p-23F},
    {0x1p-25F, 0},     {0x7FFp-25F, 0x1p-14F},      {INFINITY, INFINITY},
};
enum { EDGES = sizeof edges / sizeof *edges, REPEATS = 100 };

static TfoOutput row_of_edges(TfoScope *s, TfoOutput x) {
  float table[REPEATS * EDGES];
  for (int i = 0; i < REPEATS * EDGES; i++) table[i] = edges[i % EDGES][0];
  return tfo_gather_v2(s, tfo_constant(s, TFO_FLOAT, TFO_SHAPE(REPEATS, EDGES), table),
                       tfo_cast(s, x, TFO_INT32), tfo_i32(s, 0));
}

static void weights_round_to_the_nearest_half(void **state) {
  (void)state;
  TfoCompileOptions options = TFO_COMPILE_DEFAULTS;
  options.half_weights = true;
  Net net = net_build(model_of_formula(row_of_edges, TFO_SHAPE(-1)), &options);
  float x = 1, y[EDGES];
  void *workspace = malloc(net.workspace_bytes(1, 1));
  assert_int_equal(net.run(1, &x, y, workspace, NULL, NULL), 0);
  for (int i = 0; i < EDGES; i++) assert_memory_equal(&y[i], &edges[i][1], sizeof *y);
  free(workspace);
  net_free(&net);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(any_batch_equals_the_engine),
      cmocka_unit_test(a_bad_batch_or_pointer_is_an_error_code),
      cmocka_unit_test(neither_alignment_nor_threads_change_a_bit),
      cmocka_unit_test(parts_may_run_at_the_same_time),
      cmocka_unit_test(a_graph_for_training_compiles_at_its_defaults),
      cmocka_unit_test(a_weights_file_must_be_whole_and_the_models_own),
      cmocka_unit_test(halves_take_half_the_room_and_ids_are_checked),
      cmocka_unit_test(weights_round_to_the_nearest_half),
  };
  return cmocka_run_group_tests(tests, build_perceptron, free_perceptron);
}
