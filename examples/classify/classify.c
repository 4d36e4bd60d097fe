/* Learns to tell classes of text files apart by the words on their lines. classify.py is its twin.
 */
#include <err.h>
#include <getopt.h>
#include <stdlib.h>

#include "lines.h"

TFO_LOG_QUIET_AT_START;

static const char usage[] =
    "Usage: classify [OPTION]... [FOLDER FOLDER...]\n"
    "Learns to tell text files apart, from one folder for each class, and tests itself on every\n"
    "fifth file. It reads the first 100 lines of each that are not blank. Without folders it\n"
    "takes C++ headers, CMake modules and reStructuredText from tfops's dependencies.\n\n"
    "  --cache DIR   keep the hashed lines here for later runs (default: classify-cache)\n"
    "  --epochs N    passes over the training files (default: 2)\n"
    "  --export DIR  write a SavedModel, from \"lines\" to \"classes\" and \"probabilities\"\n";

enum { WIDTH = 16, SHUFFLE_BUFFER = 20000 };

static Corpus corpus;
static TfoEmbedding *embedding;

static void check(TfoError *error) {
  if (error) errx(EXIT_FAILURE, "%s", tfo_error_message(error));
}

static TfoOutput logits_of(TfoScope *s, TfoSparse words) {
  TfoOutputs features = tfo_embedding_lookup(s, embedding, TFO_EMBEDDING_INPUTS({.ids = words}));
  return tfo_nn_dense(s, "classes", tfo_at(features, 0), corpus.class_count);
}

static void model(TfoScope *s, TfoOutputs batch, void *user) {
  (void)user;
  TfoSparse words = tfo_sparse_deserialize(s, batch.data[0], TFO_INT64);
  TfoOutput files = batch.data[1], logits = logits_of(s, words);
  TfoOutput labels = tfo_constant(s, TFO_INT32, TFO_SHAPE(corpus.file_count), corpus.labels);
  labels = tfo_gather(s, labels, files);
  TfoOutput loss = tfo_loss_sparse_categorical_crossentropy(s, labels, logits, .from_logits = true);
  tfo_trainer_loss(s, loss);
  tfo_trainer_metric(s, "accuracy", tfo_metric_accuracy(s, labels, logits));

  TfoOutput ones = tfo_ones_like(s, tfo_cast(s, words.values, TFO_FLOAT));
  TfoOutput lengths = tfo_sparse_reduce_sum(s, words.indices, ones, words.shape, tfo_i32(s, 1));
  TfoOutput counts = tfo_pack(s, TFO_OUTPUTS(tfo_ones_like(s, lengths), lengths), .axis = 1);
  tfo_trainer_output(s, "files", tfo_unique(s, files).y);
  tfo_trainer_output(s, "counts", sum_by_file(s, files, counts));
  tfo_trainer_output(s, "scores", sum_by_file(s, files, tfo_log_softmax(s, logits)));
}

/* For each file, an output's `width` sums over its lines. The caller frees them. */
static double *total_by_file(TfoTrainer *trainer, TfoData *batches, const char *output, int width) {
  TfoTensor *results[2];
  check(tfo_trainer_predict(trainer, batches, TFO_STRINGS("files", output), results));
  double *totals = calloc(corpus.file_count, width * sizeof *totals);
  if (!totals) errx(EXIT_FAILURE, "out of memory");
  const int64_t *files = tfo_tensor_data(results[0]);
  for (size_t i = 0; i < tfo_tensor_count(results[1]); i++)
    totals[files[i / width] * width + i % width] += tfo_tensor_number(results[1], i);
  tfo_tensor_free(results[0]);
  tfo_tensor_free(results[1]);
  return totals;
}

static void print_statistics(TfoTrainer *trainer, TfoData *batches) {
  double *counts = total_by_file(trainer, batches, "counts", 2);
  printf("\n%7s %9s %11s  class\n", "files", "lines", "words/line");
  for (int label = 0; label < corpus.class_count; label++) {
    double files = 0, lines = 0, words = 0, training_lines = 0;
    for (int i = 0; i < corpus.file_count; i++) {
      if (corpus.labels[i] != label) continue;
      files++;
      lines += counts[2 * i];
      words += counts[2 * i + 1];
      if (!corpus.held_out[i]) training_lines += counts[2 * i];
    }
    if (!training_lines) errx(EXIT_FAILURE, "%s has no text to learn from", corpus.names[label]);
    printf("%7.0f %9.0f %11.1f  %s\n", files, lines, words / lines, corpus.names[label]);
  }
  free(counts);
}

/* A file's class is the one that makes its lines most probable. */
static void test(TfoTrainer *trainer, TfoData *batches) {
  int classes = corpus.class_count, tested = 0, right = 0, sizes[MAX_CLASSES] = {0}, largest = 0;
  double *scores = total_by_file(trainer, batches, "scores", classes);
  for (int i = 0; i < corpus.file_count; i++) {
    if (!corpus.held_out[i]) continue;
    int guess = 0, label = corpus.labels[i];
    for (int k = 1; k < classes; k++)
      if (scores[i * classes + k] > scores[i * classes + guess]) guess = k;
    tested++;
    right += guess == label;
    if (++sizes[label] > sizes[largest]) largest = label;
  }
  printf("\nAccuracy on %d held-out files: %.1f%%\n", tested, 100.0 * right / tested);
  printf("Always guessing %s: %.1f%%\n", corpus.names[largest], 100.0 * sizes[largest] / tested);
  free(scores);
}

/* The served model starts from raw lines, so it is built once more, on the same variables. */
static void export_model(TfoScope *s, TfoTrainer *trainer, const char *path) {
  TfoOutput lines = tfo_placeholder(s, TFO_STRING, .shape = TFO_SHAPE(-1), .name = "lines");
  TfoOutput probabilities =
      tfo_softmax(s, logits_of(tfo_scope_with_reuse(s), hash_words(s, lines)));
  TfoOutput names = tfo_constant(s, TFO_STRING, TFO_SHAPE(corpus.class_count), corpus.names);
  TfoOutput classes = tfo_gather(s, names, tfo_arg_max(s, probabilities, tfo_i32(s, 1)));
  TfoSignature serve = {"serving_default", TFO_PORTS({"lines", lines}),
                        TFO_PORTS({"classes", classes}, {"probabilities", probabilities})};
  check(tfo_model_export(tfo_trainer_session(trainer), path, TFO_SIGNATURES(serve), NULL));
  printf("Exported a SavedModel to %s\n", path);
}

static void run(TfoScope *s, const char *cache, long epochs, const char *export) {
  TfoData *training = corpus_lines(s, &corpus, false), *held_out = corpus_lines(s, &corpus, true);
  training = tfo_data_snapshot(s, training, cache, .compression = "SNAPPY");
  held_out = tfo_data_snapshot(s, held_out, cache, .compression = "SNAPPY");
  TfoEmbeddingTable words = TFO_EMBEDDING_TABLE_DEFAULTS;
  words.name = "words";
  words.rows = BUCKETS;
  words.width = WIDTH;
  words.combiner = TFO_EMBEDDING_SQRTN;
  words.optimizer = TFO_EMBEDDING_ADAGRAD;
  words.initial_accumulator = 1e-4;
  embedding = tfo_embedding_new(s, BATCH_SIZE, TFO_EMBEDDING_FEATURES({.table = &words}));

  TfoData *shuffled = tfo_data_shuffle(s, training, SHUFFLE_BUFFER, .seed = 1);
  TfoTrainer *trainer;
  check(tfo_trainer_new(s, tfo_data_batch(s, shuffled, BATCH_SIZE), model, NULL, &trainer,
                        .optimizer = tfo_optimizer_new(s, TFO_ADAGRAD),
                        .learning_rate = tfo_f32(s, .3F)));
  printf("Reading %d files\n", corpus.file_count);
  TfoData *all = tfo_data_batch(s, tfo_data_concatenate(s, training, held_out), BATCH_SIZE);
  print_statistics(trainer, all);
  bool is_read = tfo_data_snapshot_count(training, TFO_SNAPSHOT_READ);
  if (is_read || tfo_data_snapshot_count(training, TFO_SNAPSHOT_WRITTEN))
    printf("\n%s snapshot in %s\n", is_read ? "Read the" : "Wrote a", cache);
  check(tfo_trainer_fit(trainer, .epochs = epochs, .progress = stdout));
  test(trainer, tfo_data_batch(s, held_out, BATCH_SIZE));
  if (export) export_model(s, trainer, export);
  tfo_trainer_free(trainer);
}

int main(int argc, char **argv) {
  static const struct option known[] = {{"cache", required_argument, NULL, 'c'},
                                        {"epochs", required_argument, NULL, 'n'},
                                        {"export", required_argument, NULL, 'e'},
                                        {"help", no_argument, NULL, 'h'},
                                        {0}};
  char *cache = "classify-cache", *export = NULL, *rest = "";
  long epochs = 2;
  for (int option; (option = getopt_long(argc, argv, "h", known, NULL)) != -1;) {
    switch (option) {
      case 'c': cache = optarg; break;
      case 'n': epochs = strtol(optarg, &rest, 10); break;
      case 'e': export = optarg; break;
      case 'h': return fputs(usage, stdout) < 0;
      default: errx(2, "see --help");
    }
  }
  if (*rest || epochs < 1 || epochs > 10000) errx(2, "--epochs takes a number from 1 to 10000");
  for (int i = optind; i < argc; i++) corpus_add(&corpus, argv[i], argv[i], "");
#ifdef CMAKE_FOLDER
  if (optind == argc) {
    corpus_add(&corpus, "C++", HEADER_FOLDER, ".h");
    corpus_add(&corpus, "CMake", CMAKE_FOLDER "/Modules", ".cmake");
    corpus_add(&corpus, "reStructuredText", CMAKE_FOLDER "/Help", ".rst");
  }
#endif
  if (corpus.class_count < 2) errx(2, "give at least two folders, one for each class");
  setvbuf(stdout, NULL, _IOLBF, 0);
  TfoScope *s = tfo_scope_new();
  run(s, cache, epochs, export);
  tfo_scope_free(s);
  corpus_free(&corpus);
}
