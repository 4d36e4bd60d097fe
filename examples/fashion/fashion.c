/* Trains an image classifier on IDX files, such as Fashion-MNIST's. fashion.py is its twin. */
#include <err.h>
#include <getopt.h>
#include <stdlib.h>
#include <tfops/tfops.h>
#include <zlib.h>

TFO_LOG_QUIET_AT_START;

enum { BATCH = 128, HIDDEN_UNITS = 256 };

static const char usage[] =
    "usage: fashion [--epochs N] [--checkpoints FOLDER] [--logs FOLDER] [--export FOLDER] [DATA]\n"
    "Trains on DATA/train-images-idx3-ubyte and train-labels-idx1-ubyte, plain or gzipped, and\n"
    "tests on the t10k files. By default DATA is where Debian's dataset-fashion-mnist has them.\n";

static void check(TfoError *error) {
  if (error) errx(EXIT_FAILURE, "%s", tfo_error_message(error));
}

/* An IDX file has the bytes 0, 0, 8 and its rank, then its sizes, and then its elements. */
static TfoOutput read_idx(TfoScope *s, const char *folder, const char *name, int rank) {
  char path[4096];
  gzFile file = NULL;
  for (int i = 0; !file && i < 4; i++) { /* some tools unpack to a dot before "idx" */
    snprintf(path, sizeof path, "%s/%s%cidx%d-ubyte%s", folder, name, ".-"[i / 2], rank,
             i % 2 ? "" : ".gz");
    file = gzopen(path, "rb");
  }
  if (!file) err(EXIT_FAILURE, "%s", path);
  uint8_t word[4];
  if (gzfread(word, 4, 1, file) != 1 || word[0] || word[1] || word[2] != 8 || word[3] != rank)
    errx(EXIT_FAILURE, "%s: not an IDX file of bytes in %d dimensions", path, rank);
  int64_t dims[3], size = 1;
  for (int i = 0; i < rank; size *= dims[i++]) {
    if (gzfread(word, 4, 1, file) != 1) errx(EXIT_FAILURE, "%s: damaged", path);
    dims[i] = (int64_t)word[0] << 24 | word[1] << 16 | word[2] << 8 | word[3];
    if (!dims[i] || dims[i] >= INT32_MAX / size) errx(EXIT_FAILURE, "%s: empty, or 2 GiB", path);
  }
  TfoTensor *tensor;
  check(tfo_tensor_zeros(TFO_UINT8, (TfoShape){dims, rank}, &tensor));
  void *bytes = tfo_tensor_mutable_data(tensor);
  if (!bytes || gzread(file, bytes, size) != size || gzgetc(file) >= 0 || !gzeof(file) ||
      gzclose(file))
    errx(EXIT_FAILURE, "%s: cut short, damaged or longer than its header says", path);
  TfoOutput array = rank > 1 ? tfo_trainer_array(s, tensor) : tfo_const(s, tensor, TFO_UINT8);
  tfo_tensor_free(tensor);
  return array;
}

static TfoData *examples(TfoScope *s, TfoOutput images, TfoOutput labels) {
  if (tfo_output_dim(images, 0) != tfo_output_dim(labels, 0))
    errx(EXIT_FAILURE, "there is not one label for each image");
  return tfo_data_slices(s, TFO_OUTPUTS(tfo_data_named(s, "images", images), labels));
}

static void model(TfoScope *s, TfoOutputs batch, void *classes) {
  TfoOutput pixels = tfo_cast(s, batch.data[0], TFO_FLOAT), labels = batch.data[1];
  TfoOutput x = tfo_nn_flatten(s, tfo_sub_scalar(s, tfo_div_scalar(s, pixels, 128), .5));
  x = tfo_relu(s, tfo_nn_dense(s, "hidden", x, HIDDEN_UNITS));
  TfoOutput logits = tfo_nn_dense(s, "output", x, *(int *)classes);
  TfoOutput loss = tfo_loss_sparse_categorical_crossentropy(s, labels, logits, .from_logits = true);
  tfo_trainer_loss(s, loss);
  tfo_trainer_metric(s, "accuracy", tfo_metric_accuracy(s, labels, logits));
  tfo_trainer_output(s, "logits", logits);
}

static void train(TfoScope *s, const char *folder, TfoFitOptions fit, const char *export) {
  TfoOutput images = read_idx(s, folder, "train-images", 3);
  TfoOutput labels = read_idx(s, folder, "train-labels", 1);
  TfoOutput tests = read_idx(s, folder, "t10k-images", 3);
  for (int axis = 1; axis < 3; axis++)
    if (tfo_output_dim(images, axis) != tfo_output_dim(tests, axis))
      errx(EXIT_FAILURE, "the training and test images differ in size");
  TfoData *data = tfo_data_shuffle(s, examples(s, images, labels), TFO_DATA_ALL, .seed = 1);
  data = tfo_data_batch(s, data, BATCH);
  fit.validation =
      tfo_data_batch(s, examples(s, tests, read_idx(s, folder, "t10k-labels", 1)), 500);
  int classes = 1 + (int)tfo_output_number(tfo_max(s, labels, tfo_i32(s, 0)));

  int64_t steps = fit.epochs * ((tfo_output_dim(images, 0) + BATCH - 1) / BATCH);
  TfoOptimizer *adam = tfo_optimizer_new(s, TFO_ADAMW, .weight_decay = .05);
  TfoOutput rate =
      tfo_schedule_polynomial(s, tfo_optimizer_steps(adam), 2e-3, steps, .end_rate = 0);
  TfoTrainer *t;
  check(tfo_trainer_new(s, data, model, &classes, &t, .optimizer = adam, .learning_rate = rate));
  check(tfo_var_print_table(s, stdout));
  check(tfo_trainer_fit_with(t, &fit));
  printf("test accuracy %.2f%%\n", 100 * tfo_trainer_score(t, "val_accuracy"));
  if (export) check(tfo_trainer_export(t, export));
  tfo_trainer_free(t);
}

int main(int argc, char **argv) {
  static const struct option known[] = {
      {"epochs", required_argument, NULL, 'n'}, {"checkpoints", required_argument, NULL, 'c'},
      {"logs", required_argument, NULL, 'l'},   {"export", required_argument, NULL, 'x'},
      {"help", no_argument, NULL, 'h'},         {0}};
  TfoFitOptions fit = TFO_FIT_DEFAULTS;
  fit.progress = stdout;
  char *epochs = "8", *export = NULL, *rest;
  for (int option; (option = getopt_long(argc, argv, "h", known, NULL)) != -1;) {
    switch (option) {
      case 'n': epochs = optarg; break;
      case 'c': fit.folder = optarg; break;
      case 'l': fit.logs = optarg; break;
      case 'x': export = optarg; break;
      case 'h': return fputs(usage, stdout) < 0;
      default: errx(2, "see --help");
    }
  }
  fit.epochs = strtol(epochs, &rest, 10);
  if (*rest || fit.epochs < 1 || fit.epochs > 100000)
    errx(2, "'%s' is no number of epochs", epochs);
  if (optind + 1 < argc) errx(2, "see --help");
  TfoScope *s = tfo_scope_new();
  train(s, optind < argc ? argv[optind] : "/usr/share/datasets/fashion-mnist", fit, export);
  tfo_scope_free(s);
}
