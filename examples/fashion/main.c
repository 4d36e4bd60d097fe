/* Trains an image classifier on IDX files, such as those of Fashion-MNIST. */
#include <getopt.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "idx.h"
#include "model.h"

TFO_LOG_QUIET_AT_START;

enum { BATCH = 128, KEPT_CHECKPOINTS = 2, MOST_EPOCHS = 100000 };

static const char usage[] =
    "usage: fashion [--epochs N] [--checkpoints FOLDER] [DATA]\n"
    "\n"
    "Trains on DATA/train-images-idx3-ubyte and train-labels-idx1-ubyte, plain or gzipped, and\n"
    "tests on the t10k files beside them. DATA is /usr/share/datasets/fashion-mnist by default,\n"
    "where Debian's package dataset-fashion-mnist puts them.\n"
    "\n"
    "  --epochs N            passes over the training set, from 1 to 100000 (8)\n"
    "  --checkpoints FOLDER  save after each epoch, and resume from the latest save\n";

typedef struct Trainer {
  const char *data, *checkpoints;
  int epochs;
  Images train, test;
  int64_t epoch_steps;
  TfoScope *scope;
  Model model;
  TfoSession *session;
  TfoCall *step, *score;
} Trainer;

/* Runs a call on the images at `indices`, and gives its one result. */
static TfoError *run_batch(TfoCall *call, const Images *images, const size_t *indices, size_t count,
                           TfoTensor **result) {
  size_t size = images->height * images->width;
  TfoTensor *pixels = NULL, *labels = NULL;
  TfoError *error = tfo_tensor_zeros(TFO_UINT8, TFO_SHAPE(count, size), &pixels);
  if (!error) error = tfo_tensor_zeros(TFO_UINT8, TFO_SHAPE(count), &labels);
  uint8_t *pixel_data = tfo_tensor_mutable_data(pixels);
  uint8_t *label_data = tfo_tensor_mutable_data(labels);
  for (size_t i = 0; pixel_data && label_data && i < count; i++) {
    memcpy(pixel_data + i * size, images->pixels + indices[i] * size, size);
    label_data[i] = images->labels[indices[i]];
  }
  if (!error && (!pixel_data || !label_data))
    error = tfo_error_new(TFO_RESOURCE_EXHAUSTED, "out of memory");
  if (!error) error = tfo_call_run(call, TFO_TENSORS(pixels, labels), result);
  tfo_tensor_free(pixels);
  tfo_tensor_free(labels);
  return error;
}

static size_t batch_size(const Images *images, size_t start) {
  return images->count - start < BATCH ? images->count - start : BATCH;
}

static TfoError *measure_accuracy(const Trainer *trainer, double *percent) {
  const Images *test = &trainer->test;
  size_t correct = 0, indices[BATCH];
  for (size_t start = 0; start < test->count; start += BATCH) {
    for (size_t i = 0; i < BATCH; i++) indices[i] = start + i;
    TfoTensor *count = NULL;
    TfoError *error = run_batch(trainer->score, test, indices, batch_size(test, start), &count);
    if (error) return error;
    correct += *(const int32_t *)tfo_tensor_data(count);
    tfo_tensor_free(count);
  }
  *percent = 100. * correct / test->count;
  return NULL;
}

/* The order depends on the epoch alone, so that a resumed run is the same as an unbroken one. */
static size_t *shuffled_indices(size_t count, int epoch) {
  size_t *order = calloc(count, sizeof *order);
  unsigned short state[3] = {epoch, epoch >> 16, 1};
  for (size_t i = 0; order && i < count; i++) {
    size_t other = (size_t)(erand48(state) * (i + 1));
    order[i] = order[other];
    order[other] = i;
  }
  return order;
}

static TfoError *train_epoch(const Trainer *trainer, int epoch, double *mean_loss) {
  const Images *train = &trainer->train;
  size_t *order = shuffled_indices(train->count, epoch);
  TfoError *error = order ? NULL : tfo_error_new(TFO_RESOURCE_EXHAUSTED, "out of memory");
  bool on_terminal = isatty(STDOUT_FILENO);
  double total = 0;
  for (size_t start = 0; order && !error && start < train->count; start += BATCH) {
    size_t count = batch_size(train, start);
    TfoTensor *loss = NULL;
    error = run_batch(trainer->step, train, order + start, count, &loss);
    if (!error) total += *(const float *)tfo_tensor_data(loss) * count;
    tfo_tensor_free(loss);
    *mean_loss = total / (start + count);
    if (on_terminal && start / BATCH % 16 == 0) {
      printf("epoch %d/%d  loss %.4f  %3zu%%\r", epoch, trainer->epochs, *mean_loss,
             100 * start / train->count);
      fflush(stdout);
    }
  }
  free(order);
  return error;
}

static TfoError *read_data(Trainer *trainer) {
  const Images *train = &trainer->train, *test = &trainer->test;
  TfoError *error = images_read(trainer->data, "train", &trainer->train);
  if (!error) error = images_read(trainer->data, "t10k", &trainer->test);
  if (error) return error;
  if (train->height != test->height || train->width != test->width)
    return tfo_error_new(TFO_INVALID_ARGUMENT, "the training and test images differ in size");
  printf("%zu training and %zu test images of %zux%zu, in %d classes\n", train->count, test->count,
         train->height, train->width, train->classes);
  trainer->epoch_steps = (train->count + BATCH - 1) / BATCH;
  return NULL;
}

static TfoError *prepare(Trainer *trainer) {
  const Images *train = &trainer->train;
  trainer->scope = tfo_scope_new();
  Model model = model_build(trainer->scope, train->height * train->width, train->classes,
                            trainer->epochs * trainer->epoch_steps);
  trainer->model = model;
  TfoOutputs feeds = TFO_OUTPUTS(model.pixels, model.labels);
  TfoError *error = tfo_session_new(trainer->scope, NULL, &trainer->session);
  if (!error)
    error = tfo_call_new(trainer->session, feeds, TFO_OUTPUTS(model.loss), TFO_OPS(model.step),
                         &trainer->step);
  if (!error)
    error = tfo_call_new(trainer->session, feeds, TFO_OUTPUTS(model.correct), TFO_NO_OPS,
                         &trainer->score);
  return error ? error : tfo_var_initialize(trainer->session);
}

static TfoError *resume(const Trainer *trainer, int *epochs_done) {
  char *prefix;
  TfoError *error = tfo_checkpoint_latest(trainer->checkpoints, &prefix, NULL);
  if (!prefix) return error;
  TfoTensor *steps = NULL;
  error = tfo_checkpoint_restore(trainer->scope, trainer->session, prefix, NULL);
  if (!error)
    error = tfo_session_run(trainer->session, TFO_NO_FEEDS, TFO_OUTPUTS(trainer->model.steps),
                            TFO_NO_OPS, &steps);
  if (!error) {
    *epochs_done = (int)(*(const int64_t *)tfo_tensor_data(steps) / trainer->epoch_steps);
    printf("resumed from %s, after epoch %d\n", prefix, *epochs_done);
  }
  tfo_tensor_free(steps);
  free(prefix);
  return error;
}

static TfoError *run(Trainer *trainer) {
  int epoch = 0;
  double loss = 0, accuracy = 0;
  TfoError *error = read_data(trainer);
  if (!error) error = prepare(trainer);
  if (!error && trainer->checkpoints) error = resume(trainer, &epoch);
  while (!error && epoch++ < trainer->epochs) {
    error = train_epoch(trainer, epoch, &loss);
    if (!error) error = measure_accuracy(trainer, &accuracy);
    if (!error && trainer->checkpoints)
      error = tfo_checkpoint_save_numbered(trainer->scope, trainer->session, trainer->checkpoints,
                                           epoch, KEPT_CHECKPOINTS, NULL);
    if (!error)
      printf("epoch %d/%d  loss %.4f  test %.2f%%\n", epoch, trainer->epochs, loss, accuracy);
    fflush(stdout);
  }
  if (!error) error = measure_accuracy(trainer, &accuracy);
  if (!error) printf("test accuracy %.2f%%\n", accuracy);
  return error;
}

/* The exit status if there is nothing to train, or -1. */
static int read_arguments(int argc, char **argv, Trainer *trainer) {
  static const struct option options[] = {{"epochs", required_argument, NULL, 'e'},
                                          {"checkpoints", required_argument, NULL, 'c'},
                                          {"help", no_argument, NULL, 'h'},
                                          {0}};
  bool sound = true;
  for (int option; sound && (option = getopt_long(argc, argv, "h", options, NULL)) != -1;) {
    if (option == 'h') return fputs(usage, stdout) < 0;
    sound = option != '?';
    if (option == 'c') trainer->checkpoints = optarg;
    if (option == 'e') {
      char *end;
      long epochs = strtol(optarg, &end, 10);
      sound = !*end && epochs >= 1 && epochs <= MOST_EPOCHS;
      if (!sound) fprintf(stderr, "fashion: '%s' is no number of epochs\n", optarg);
      trainer->epochs = (int)epochs;
    }
  }
  if (optind < argc) trainer->data = argv[optind++];
  if (sound && optind == argc) return -1;
  fputs(usage, stderr);
  return 2;
}

int main(int argc, char **argv) {
  Trainer trainer = {.data = "/usr/share/datasets/fashion-mnist", .epochs = 8};
  int status = read_arguments(argc, argv, &trainer);
  if (status >= 0) return status;

  TfoError *error = run(&trainer);
  status = error != NULL;
  if (error) fprintf(stderr, "fashion: %s\n", tfo_error_message(error));
  tfo_error_free(error);
  tfo_call_free(trainer.step);
  tfo_call_free(trainer.score);
  tfo_session_free(trainer.session);
  tfo_scope_free(trainer.scope);
  images_free(&trainer.train);
  images_free(&trainer.test);
  return status;
}
