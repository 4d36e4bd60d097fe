/* Learns to tell classes of text files apart by the words on their lines. */
#include <err.h>
#include <getopt.h>
#include <stdlib.h>

#include "lines.h"

TFO_LOG_QUIET_AT_START;

static const char usage[] =
    "Usage: classify [OPTION]... [FOLDER FOLDER...]\n"
    "Learns to tell text files apart, from one folder for each class, and tests itself on every\n"
    "fifth file. It reads the first 100 lines of each that are not blank. Without folders it "
    "takes\n"
    "C++ headers, CMake modules and reStructuredText from tfops's dependencies.\n\n"
    "  --cache DIR   keep the hashed lines here for later runs (default: classify-cache)\n"
    "  --epochs N    passes over the training files (default: 2)\n"
    "  --export DIR  write a SavedModel, from \"lines\" to \"classes\" and \"probabilities\"\n"
    "  --help        show this text\n";

enum { WIDTH = 16, SHUFFLE_BUFFER = 20000, STEPS_PER_REPORT = 100 };

typedef struct Options {
  const char *cache, *export;
  int epochs;
} Options;

typedef struct Classifier {
  const Corpus *corpus;
  TfoScope *scope;
  TfoSession *session;
  TfoData *training, *held_out;
  TfoEmbedding *embedding;
  TfoOutput weights, bias;
} Classifier;

static void check(TfoError *error) {
  if (error) errx(EXIT_FAILURE, "%s", tfo_error_message(error));
}

static TfoData *cached_lines(Classifier *c, bool held_out, const char *cache) {
  TfoData *lines = corpus_lines(c->scope, c->corpus, held_out);
  return tfo_data_snapshot(c->scope, lines, cache, .compression = "SNAPPY");
}

/* Makes one pass, and returns for each file the sum of its lines' `rows`. The caller frees it. */
static float *total_by_file(Classifier *c, Batch batch, TfoOutput rows, int width) {
  TfoOutputs fetches = sum_by_file(c->scope, batch, rows, width);
  float *totals = calloc(c->corpus->file_count, width * sizeof *totals);
  if (!totals) errx(EXIT_FAILURE, "out of memory");
  check(tfo_data_start(batch.iterator, c->session, TFO_NO_FEEDS));
  for (bool more = true; more;) {
    TfoTensor *results[2];
    check(tfo_data_run(batch.iterator, c->session, TFO_NO_FEEDS, fetches, TFO_NO_OPS, results,
                       &more));
    const int64_t *files = tfo_tensor_data(results[0]);
    const float *sums = tfo_tensor_data(results[1]);
    for (size_t i = 0; i < tfo_tensor_count(results[1]); i++)
      totals[files[i / width] * width + i % width] += sums[i];
    tfo_tensor_free(results[0]);
    tfo_tensor_free(results[1]);
  }
  return totals;
}

static void print_statistics(Classifier *c, const char *cache) {
  TfoScope *s = c->scope;
  const Corpus *corpus = c->corpus;
  Batch batch = batch_lines(s, tfo_data_concatenate(s, c->training, c->held_out));
  TfoOutput ones = tfo_ones_like(s, tfo_cast(s, batch.words.values, TFO_FLOAT));
  TfoOutput words =
      tfo_sparse_reduce_sum(s, batch.words.indices, ones, batch.words.shape, tfo_i32(s, 1));
  TfoOutput rows = tfo_pack(s, TFO_OUTPUTS(tfo_ones_like(s, words), words), .axis = 1);
  printf("Reading %d files\n", corpus->file_count);
  float *counts = total_by_file(c, batch, rows, 2);
  if (tfo_data_snapshot_count(c->training, TFO_SNAPSHOT_READ))
    printf("Read the snapshot in %s\n", cache);
  if (tfo_data_snapshot_count(c->training, TFO_SNAPSHOT_WRITTEN))
    printf("Wrote a snapshot in %s, for the next run to read\n", cache);

  printf("\n%7s %9s %11s  class\n", "files", "lines", "words/line");
  for (int label = 0; label < corpus->class_count; label++) {
    double files = 0, lines = 0, all_words = 0, training_lines = 0;
    for (int i = 0; i < corpus->file_count; i++) {
      if (corpus->labels[i] != label) continue;
      files++;
      lines += counts[2 * i];
      all_words += counts[2 * i + 1];
      if (!corpus->held_out[i]) training_lines += counts[2 * i];
    }
    if (!training_lines) errx(EXIT_FAILURE, "%s has no text to learn from", corpus->names[label]);
    printf("%7.0f %9.0f %11.1f  %s\n", files, lines, all_words / lines, corpus->names[label]);
  }
  putchar('\n');
  free(counts);
}

static void make_variables(Classifier *c) {
  TfoEmbeddingTable words = TFO_EMBEDDING_TABLE_DEFAULTS;
  words.name = "words";
  words.rows = BUCKETS;
  words.width = WIDTH;
  words.combiner = TFO_EMBEDDING_SQRTN;
  words.optimizer = TFO_EMBEDDING_ADAGRAD;
  words.initial_accumulator = 1e-4;
  TfoScope *s = c->scope;
  int classes = c->corpus->class_count;
  c->embedding = tfo_embedding_new(s, BATCH_SIZE, TFO_EMBEDDING_FEATURES({.table = &words}));
  c->weights = tfo_var_new(s, "weights", TFO_FLOAT, TFO_SHAPE(WIDTH, classes), TFO_GLOROT_UNIFORM);
  c->bias = tfo_var_new(s, "bias", TFO_FLOAT, TFO_SHAPE(classes), TFO_ZEROS);
}

/* The model: a score for each line and class. */
static TfoOutput logits(Classifier *c, TfoSparse words) {
  TfoScope *s = c->scope;
  TfoOutputs features = tfo_embedding_lookup(s, c->embedding, TFO_EMBEDDING_INPUTS({.ids = words}));
  TfoOutput product = tfo_mat_mul(s, tfo_at(features, 0), tfo_var_read(s, c->weights));
  return tfo_bias_add(s, product, tfo_var_read(s, c->bias));
}

static void train(Classifier *c, int epochs) {
  TfoScope *s = c->scope;
  Batch batch = batch_lines(s, tfo_data_shuffle(s, c->training, SHUFFLE_BUFFER, .seed = 1));
  TfoOutput labels =
      tfo_constant(s, TFO_INT32, TFO_SHAPE(c->corpus->file_count), c->corpus->labels);
  TfoOutput losses = tfo_sparse_softmax_cross_entropy_with_logits(
                         s, logits(c, batch.words), tfo_gather(s, labels, batch.files))
                         .loss;
  TfoOutput loss = tfo_mean(s, losses, tfo_i32(s, 0));
  TfoOp *step =
      tfo_optimizer_minimize(s, tfo_optimizer_new(s, TFO_ADAGRAD), loss, tfo_f32(s, 0.3f));

  check(tfo_var_initialize(c->session));
  check(tfo_data_start(batch.iterator, c->session, TFO_NO_FEEDS));
  for (int epoch = 1; epoch <= epochs; epoch++) {
    if (epoch > 1) check(tfo_data_restart(batch.iterator, c->session));
    double sum = 0;
    int steps = 0;
    for (bool more = true; more;) {
      TfoTensor *value;
      check(tfo_data_run(batch.iterator, c->session, TFO_NO_FEEDS, TFO_OUTPUTS(loss), TFO_OPS(step),
                         &value, &more));
      if (more) sum += *(const float *)tfo_tensor_data(value), steps++;
      tfo_tensor_free(value);
      if (!more || steps % STEPS_PER_REPORT == 0)
        printf("Epoch %d of %d, step %4d: mean loss %.3f\n", epoch, epochs, steps, sum / steps);
    }
  }
}

/* A file's class is the one that makes its lines most probable. */
static void evaluate(Classifier *c) {
  const Corpus *corpus = c->corpus;
  int classes = corpus->class_count;
  Batch batch = batch_lines(c->scope, c->held_out);
  float *scores =
      total_by_file(c, batch, tfo_log_softmax(c->scope, logits(c, batch.words)), classes);
  int tested = 0, right = 0, sizes[MAX_CLASSES] = {0}, largest = 0;
  for (int i = 0; i < corpus->file_count; i++) {
    if (!corpus->held_out[i]) continue;
    int guess = 0, label = corpus->labels[i];
    for (int k = 1; k < classes; k++)
      if (scores[i * classes + k] > scores[i * classes + guess]) guess = k;
    tested++;
    right += guess == label;
    if (++sizes[label] > sizes[largest]) largest = label;
  }
  printf("\nAccuracy on %d held-out files: %.1f%%\n", tested, 100.0 * right / tested);
  printf("Always guessing %s: %.1f%%\n", corpus->names[largest], 100.0 * sizes[largest] / tested);
  free(scores);
}

static void export_model(Classifier *c, const char *path) {
  TfoScope *s = c->scope;
  TfoOutput lines = tfo_placeholder(s, TFO_STRING, .shape = TFO_SHAPE(-1), .name = "lines");
  TfoOutput probabilities = tfo_softmax(s, logits(c, hash_words(s, lines)));
  TfoOutput names =
      tfo_constant(s, TFO_STRING, TFO_SHAPE(c->corpus->class_count), c->corpus->names);
  TfoOutput classes = tfo_gather(s, names, tfo_arg_max(s, probabilities, tfo_i32(s, 1)));
  TfoSignature serve = {"serving_default", TFO_PORTS({"lines", lines}),
                        TFO_PORTS({"classes", classes}, {"probabilities", probabilities})};
  check(tfo_model_export(c->session, path, TFO_SIGNATURES(serve), NULL));
  printf("Exported a SavedModel to %s\n", path);
}

static int parse_epochs(const char *text) {
  char *end;
  long epochs = strtol(text, &end, 10);
  if (*end || epochs < 1 || epochs > 10000) errx(2, "--epochs takes a number from 1 to 10000");
  return (int)epochs;
}

static Options parse_arguments(int argc, char **argv, Corpus *corpus) {
  static const struct option known[] = {{"cache", required_argument, NULL, 'c'},
                                        {"epochs", required_argument, NULL, 'n'},
                                        {"export", required_argument, NULL, 'e'},
                                        {"help", no_argument, NULL, 'h'},
                                        {0}};
  Options options = {.cache = "classify-cache", .epochs = 2};
  for (int option; (option = getopt_long(argc, argv, "h", known, NULL)) != -1;) {
    switch (option) {
      case 'c': options.cache = optarg; break;
      case 'n': options.epochs = parse_epochs(optarg); break;
      case 'e': options.export = optarg; break;
      case 'h': fputs(usage, stdout); exit(EXIT_SUCCESS);
      default: errx(2, "see --help");
    }
  }
  for (int i = optind; i < argc; i++) corpus_add(corpus, argv[i], argv[i], "");
#ifdef CMAKE_FOLDER
  if (optind == argc) {
    corpus_add(corpus, "C++", HEADER_FOLDER, ".h");
    corpus_add(corpus, "CMake", CMAKE_FOLDER "/Modules", ".cmake");
    corpus_add(corpus, "reStructuredText", CMAKE_FOLDER "/Help", ".rst");
  }
#endif
  if (corpus->class_count < 2) errx(2, "give at least two folders, one for each class");
  return options;
}

int main(int argc, char **argv) {
  setvbuf(stdout, NULL, _IOLBF, 0);
  Corpus corpus = {0};
  Options options = parse_arguments(argc, argv, &corpus);
  Classifier c = {.corpus = &corpus, .scope = tfo_scope_new()};
  c.training = cached_lines(&c, false, options.cache);
  c.held_out = cached_lines(&c, true, options.cache);
  make_variables(&c);
  check(tfo_session_new(c.scope, NULL, &c.session));

  print_statistics(&c, options.cache);
  train(&c, options.epochs);
  evaluate(&c);
  if (options.export) export_model(&c, options.export);

  tfo_session_free(c.session);
  tfo_scope_free(c.scope);
  corpus_free(&corpus);
  return EXIT_SUCCESS;
}
