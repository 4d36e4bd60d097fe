/* The subcommands, called in this process, which saves a start of the engine for each case. */
#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/bench.h"
#include "model/sample.h"

enum { MOST_VALUES = 8 };

static const char model[] = STORED_MODEL;
static char *said; /* on stdout, by the last command */

/* `arguments` are the model, and then NAME=VALUE or NAME for each option. */
static TfoError *invoke(const Command *command, const char *const *arguments) {
  const char *values[MAX_OPTIONS][MOST_VALUES];
  Invocation invocation = {{arguments, 1}, .json = false};
  while (*++arguments) {
    size_t size = strcspn(*arguments, "=");
    invocation.json |= strcmp(*arguments, "json") == 0;
    for (int i = 0; i < MAX_OPTIONS && command->options[i].name; i++) {
      const char *name = command->options[i].name;
      if (strlen(name) != size || strncmp(name, *arguments, size) != 0) continue;
      invocation.values[i].data = values[i];
      values[i][invocation.values[i].count++] = *arguments + size + ((*arguments)[size] == '=');
    }
  }
  fflush(stdout);
  int saved = dup(STDOUT_FILENO), file = open("stdout", O_WRONLY | O_CREAT | O_TRUNC, 0600);
  dup2(file, STDOUT_FILENO);
  TfoError *error = command->run(&invocation);
  fflush(stdout);
  dup2(saved, STDOUT_FILENO);
  close(saved);
  close(file);
  free(said);
  said = read_whole("stdout", &(size_t){0});
  return error;
}

#define RUN(...) invoke(&run_command, (const char *const[]){__VA_ARGS__, NULL})
#define SHOW(...) invoke(&show_command, (const char *const[]){__VA_ARGS__, NULL})
#define BENCH(...) invoke(&bench_command, (const char *const[]){__VA_ARGS__, "seconds=.01", NULL})
#define assert_refused(error, text) assert_fails(error, TFO_INVALID_ARGUMENT, text)
#define assert_says(error, text) (assert_ok(error), check_said(text))

static void check_said(const char *text) {
  if (!strstr(said, text)) fail_msg("wanted %s\ngot %s", text, said);
}

static void write_text(const char *path, const char *text) { write_file(path, text, strlen(text)); }

static void save_echo(const char *path, TfoDType dtype, TfoShape shape) {
  TfoScope *s = tfo_scope_new();
  tfo_identity(s, tfo_placeholder(s, dtype, .shape = shape, .name = "x"), .name = "y");
  assert_ok(tfo_graph_save(s, path));
  tfo_scope_free(s);
}

static void save_image(const char *path, int64_t height, int64_t width, int value) {
  TfoScope *s = tfo_scope_new();
  TfoOutput pixels =
      tfo_fill(s, tfo_i32s(s, TFO_INTS(height, width, 3)), tfo_scalar(s, TFO_UINT8, value));
  TfoTensor *png = evaluate(s, tfo_encode_png(s, pixels));
  write_file(path, tfo_tensor_string(png, 0).data, tfo_tensor_string(png, 0).size);
  tfo_tensor_free(png);
  tfo_scope_free(s);
}

static void names_are_kept_as_they_are_spelt(void **state) {
  TfoScope *s = *state, *box = tfo_scope_sub(s, "a");
  TfoOutput inner = tfo_neg(box, tfo_placeholder(s, TFO_FLOAT, .name = "x"), .name = "b");
  tfo_square(s, inner, .name = "y");
  assert_ok(tfo_graph_save(s, "graph.pb"));
  assert_says(RUN("graph.pb", "input=x:0=3", "output=y:0", "output=a/b", "output=y"),
              "y:0: float[] 9\na/b: float[] -3\ny: float[] 9\n");
  assert_says(RUN("graph.pb", "input=a/b=4"), "y: float[] 16\n");
  assert_says(RUN("graph.pb", "input=3", "output=a/b", "output=a/b:0", "output-dir=out"),
              "a/b: float[] in out/a%2Fb.npy\na/b:0: float[] in out/a%2Fb:0.npy\n");
  assert_refused(RUN("graph.pb", "input=x=3", "output=y", "output=y"), "'y' is given twice");
  assert_refused(RUN("graph.pb", "input=x=3", "input=x=4"), "input 'x': it is given twice");
  assert_refused(RUN("graph.pb", "input=x=3", "input=4"), "input 'x' is given twice");
  assert_refused(RUN("graph.pb", "input=x=3", "input=x:0=4"), "'x' and 'x:0' are one tensor");
  assert_says(SHOW("graph.pb"), "\n\nlikely input  x: float[*]\nlikely output y: float[*]\n");
}

static void output_picks_among_a_signatures_outputs(void **state) {
  (void)state;
  assert_ok(RUN(model, "input=x=[[1, 10]]", "output=y"));
  assert_string_equal(said, "y: float[1,2] [[31.5, 41.5]]\n");
  assert_says(RUN(model, "signature=words", "input=[\"green\"]", "output=counts", "json"),
              "{\"signature\": \"words\", \"outputs\": {\"counts\": ");
}

static void show_takes_the_highest_version(void **state) {
  (void)state;
  assert_int_equal(mkdir("versions", 0700), 0);
  assert_int_equal(symlink(model, "versions/9"), 0);
  assert_int_equal(symlink(model, "versions/10"), 0);
  assert_says(SHOW("versions"), "version: 10\ntags: serve\n");
}

static void no_record_of_a_csv_file_is_dropped_or_guessed(void **state) {
  (void)state;
  static const char *const cases[][2] = {
      {"1,oops\n3,4\n", "line 1: column 2, \"oops\""},
      {"NA,NA\n3,4\n", "set with --csv OPTION=VALUE"},
      {"a,b\n$1,$2\n3,4\n", "line 2: column 1"},
      {"a,b\n1,\n3,4\n", "line 2: column 2 is missing"},
      {"a,b\n1,2\n3,4\nTotal,6\n", "line 4: column 1"},
      {"1,2\n3,4,5\n", "line 2: it has 3 fields"},
      {"5\na,b\n1,2\n3\n", "line 4: it has 1 fields"},
      {"1.234;2\n", "may be in thousands"},
      {"a,b\n", "has no row of numbers"},
      {"", "has no row of numbers"},
  };
  save_echo("table.pb", TFO_FLOAT, TFO_SHAPE(-1, -1));
  for (size_t i = 0; i < COUNT_OF(cases); i++) {
    write_text("rows.csv", cases[i][0]);
    assert_refused(RUN("table.pb", "input=rows.csv"), cases[i][1]);
  }
  write_text("rows.csv", "0;1\n1.234;NA\n");
  assert_says(RUN("table.pb", "input=rows.csv", "csv=header=true", "csv=decimal=,",
                  "csv=thousands=.", "csv=missing=NA", "csv=defaults=-1"),
              "[[1234, -1]]");
  assert_refused(RUN("table.pb", "input=rows.csv", "csv=header=1"), "takes true or false");
  assert_refused(RUN("table.pb", "input=rows.csv", "csv=colour=red"), "the options are separator");
  assert_refused(RUN("table.pb", "input=rows.csv:z"), "has no column \"z\"");

  save_echo("texts.pb", TFO_STRING, TFO_SHAPE(-1));
  write_text("rows.csv", "red\nblue\n");
  assert_refused(RUN("texts.pb", "input=rows.csv"), "may be a header or a row");
  assert_says(RUN("texts.pb", "input=rows.csv", "csv=header=false"), "[\"red\", \"blue\"]");
  write_text("rows.csv", "town\nZ\xfcrich\n");
  assert_refused(RUN("texts.pb", "input=rows.csv:town"), "not UTF-8; set .encoding");
  assert_says(RUN("texts.pb", "input=rows.csv:town", "csv=encoding=CP1252", "json"), "Zürich");
}

static void images_are_scaled_or_refused(void **state) {
  (void)state;
  save_image("small.png", 1, 1, 51);
  save_image("large.png", 2, 3, 255);
  save_echo("images.pb", TFO_FLOAT, TFO_SHAPE(-1, -1, -1, 3));
  assert_says(RUN("images.pb", "input=small.png"), "[[[[0.2, 0.2, 0.2]]]]");
  assert_says(RUN("images.pb", "input=small.png", "pixels=0,255"), "[[[[51, 51, 51]]]]");
  assert_says(
      RUN("images.pb", "input=small.png", "input=large.png", "pixels=-5,5", "shape=x=1,1,3"),
      "[[[[-3, -3, -3]]], [[[5, 5, 5]]]]");
  assert_refused(RUN("images.pb", "input=small.png", "input=large.png"), "differ in size");
  assert_refused(RUN("images.pb", "input=small.png", "pixels=1"), "--pixels takes");
  assert_refused(RUN("images.pb", "input=small.png", "shape=x=1,1,4"), "contradicts");
  assert_refused(RUN("images.pb", "input=@small.png"), "bytes are for a string");
  assert_int_equal(truncate("large.png", 40), 0);
  assert_refused(RUN("images.pb", "input=large.png"), "input 'x': large.png: ");
  write_text("words.png", "hello");
  assert_refused(RUN("images.pb", "input=words.png"), "words.png is not a .npy file, nor a JPEG");
  assert_refused(RUN(model, "input=small.png"), "does not tell a size");
}

static void strings_that_do_not_fit_are_refused(void **state) {
  TfoScope *s = *state;
  TfoOutput x = tfo_placeholder(s, TFO_STRING, .shape = TFO_SCALAR, .name = "x");
  TfoFeatureSpecs specs = TFO_FEATURE_SPECS({"n", TFO_INT64, .shape = TFO_SCALAR});
  tfo_identity(s, tfo_example_dense(tfo_example_parse(s, x, specs), "n"), .name = "y");
  assert_ok(tfo_graph_save(s, "parser.pb"));
  assert_says(RUN("parser.pb", "input={\"n\": 2.0, \"other\": [1, 0.5]}"), "y: int64[] 2\n");
  assert_fails(RUN("parser.pb", "input={\"n\": 2.5}"), TFO_OUT_OF_RANGE,
               "Example 0: feature 'n': element 0 is 2.5");
  assert_refused(RUN("parser.pb", "input={\"n\": {\"a\": 1}}"), "its values are numbers");
  assert_refused(RUN("parser.pb", "input=[{}, 1]"), "Example 1: it is not an object");
  assert_refused(RUN("parser.pb", "input=[{}, {}]"), "it is one string, but 2 are given");
  write_text("lines.jsonl", "{}\n\n{\n");
  assert_refused(RUN("parser.pb", "input=lines.jsonl"), "is not JSON in UTF-8: line 3");
  write_text("cut.tfrecord", "these are no records");
  assert_fails(RUN("parser.pb", "input=cut.tfrecord"), TFO_DATA_LOSS, "cut.tfrecord");
  write_text("huge", "");
  assert_int_equal(truncate("huge", INT64_C(1) << 31), 0);
  assert_fails(RUN("parser.pb", "input=@huge"), TFO_OUT_OF_RANGE, "limit of 2 GiB");
}

static void a_drawing_has_each_function_once(void **state) {
  TfoScope *s = *state;
  assert_ok(SHOW(model, "dot"));
  const char *start = strstr(said, "\"1: function\" [shape=note");
  assert_non_null(start);
  assert_null(strstr(start + 1, "\"1: function\" [shape=note"));
  check_said(" -> \"1: function\" [style=dotted, label=\" f\"]");
  check_said(" -> \"1: result 0\" [label=\" float");
  assert_null(tfo_graph_function_body(s, NULL).scope);
  assert_scope_fails(s, TFO_INVALID_ARGUMENT, "the function is NULL");
}

static double number_in(const json_t *object, const char *key) {
  assert_true(json_is_number(json_object_get(object, key)));
  return json_number_value(json_object_get(object, key));
}

static void bench_makes_inputs_up_and_counts_every_call(void **state) {
  (void)state;
  assert_says(BENCH(model, "batch=5", "callers=3", "frozen", "profile", "json"),
              "\"x\": {\"dtype\": \"float\", \"shape\": [5, 2], \"made_up\": true}");
  check_said("\"type\": \"dense\"");
  json_t *report = json_loads(said, 0, NULL), *latency = json_object_get(report, "latency_seconds");
  double rate = number_in(report, "calls") / number_in(report, "seconds");
  assert_true(number_in(report, "calls") >= 3);
  assert_true(fabs(number_in(report, "rows_per_second") / rate - 5) < 1e-9);
  assert_true(number_in(latency, "min") <= number_in(latency, "p50"));
  assert_true(number_in(latency, "p50") <= number_in(latency, "max"));
  assert_true(number_in(report, "peak_bytes") >= number_in(report, "bytes_before_load"));
  json_decref(report);
  assert_says(BENCH(model, "input=[[1, 2]]", "threads=1"), "x: float[1,2]\nload ");
  assert_says(BENCH(model, "signature=words"), "words: string[1], made up\n");
  assert_refused(BENCH(model, "input=[[1, 2]]", "batch=2"), "--batch contradicts");
  assert_refused(BENCH(model, "signature=note", "batch=2"), "first size is open");
  assert_refused(BENCH(model, "shape=z=1"), "there is no input 'z'");
  assert_refused(BENCH(model, "callers=1025"), "takes at most 1024");
  assert_refused(BENCH(model, "seconds=nan"), "--seconds takes");
}

static void bench_finds_inputs_that_a_graph_takes(void **state) {
  TfoScope *s = *state;
  TfoOutput record = tfo_placeholder(s, TFO_STRING, .shape = TFO_SHAPE(-1), .name = "record");
  TfoSequenceExampleValues values = tfo_sequence_example_parse(
      s, record, TFO_FEATURE_SPECS({"a", TFO_FLOAT, .shape = TFO_SHAPE(2, 3)}),
      TFO_FEATURE_SPECS({"b", TFO_STRING, .shape = TFO_SHAPE(2)}));
  tfo_identity(s, tfo_example_dense(values.lists, "b"), .name = "steps");
  tfo_decode_jpeg(s, tfo_placeholder(s, TFO_STRING, .name = "file"), .name = "pixels");
  TfoOutput flat = tfo_placeholder(s, TFO_FLOAT, .name = "flat");
  tfo_size(s, flat);
  tfo_reshape(s, flat, tfo_i32s(s, TFO_INTS(-1, 7)), .name = "rows");
  assert_ok(tfo_graph_save(s, "picky.pb"));
  assert_says(BENCH("picky.pb", "output=steps", "batch=2"), "record: string[2], made up");
  assert_says(BENCH("picky.pb", "output=pixels"), "file: string[], made up");
  assert_says(BENCH("picky.pb", "output=rows", "batch=3", "frozen"), "flat: float[3,7], made up");
  assert_refused(BENCH("picky.pb", "output=rows", "shape=flat=5"), "refuses made-up inputs");
}

static void percentiles_are_those_of_the_sorted_times(void **state) {
  (void)state;
  static Latencies halves[2];
  for (int i = 1000; i > 0; i--) latencies_add(&halves[i % 2], i * 1e-5);
  latencies_merge(&halves[0], &halves[1]);
  assert_int_equal(halves->calls, 1000);
  assert_true(halves->least == 1e-5 && halves->most == 1000 * 1e-5);
  for (int percent = 1; percent <= 100; percent++)
    assert_true(fabs(latencies_percentile(halves, percent) / (percent * 1e-4) - 1) < 0.0015);
}

static void show_takes_the_graph_that_a_load_takes(void **state) {
  (void)state;
  write_text("module.pbtxt",
             "meta_graphs { meta_info_def { tags: 'train' }\n"
             "              graph_def { node { name: 'trains' op: 'NoOp' } } }\n"
             "meta_graphs { graph_def { node { name: 'serves' op: 'NoOp' } } }\n");
  assert_says(SHOW("module.pbtxt", "ops"), "serves");
  assert_says(SHOW("module.pbtxt", "ops", "tag=train"), "trains");
  assert_fails(SHOW("module.pbtxt", "ops", "tag=serve"), TFO_NOT_FOUND, "no graph has those tags");
}

static int enter_scratch(void **state) {
  (void)state;
  return mkdir(scratch_path("here"), 0700) || chdir(scratch_path("here"));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      graph_test(names_are_kept_as_they_are_spelt),
      cmocka_unit_test(output_picks_among_a_signatures_outputs),
      cmocka_unit_test(show_takes_the_highest_version),
      cmocka_unit_test(show_takes_the_graph_that_a_load_takes),
      cmocka_unit_test(no_record_of_a_csv_file_is_dropped_or_guessed),
      cmocka_unit_test(images_are_scaled_or_refused),
      graph_test(strings_that_do_not_fit_are_refused),
      graph_test(a_drawing_has_each_function_once),
      cmocka_unit_test(bench_makes_inputs_up_and_counts_every_call),
      graph_test(bench_finds_inputs_that_a_graph_takes),
      cmocka_unit_test(percentiles_are_those_of_the_sorted_times),
  };
  return cmocka_run_group_tests(tests, enter_scratch, NULL);
}
