/* The tfops command on a model from C. Models from Python are in tests/interop. */
#include <fcntl.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "model/sample.h"

/* With status 0, stdout holds `text`. Otherwise stderr does, and stdout nothing. */
static void check_command(int status, const char *text, const char *const *arguments) {
  const char *paths[] = {scratch_path("stdout"), scratch_path("stderr")};
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (int i = 0; i < 2; i++)
    posix_spawn_file_actions_addopen(&actions, i + 1, paths[i], O_WRONLY | O_CREAT | O_TRUNC, 0600);
  pid_t child;
  int ending;
  assert_int_equal(
      posix_spawn(&child, *arguments, &actions, NULL, (char *const *)arguments, environ), 0);
  assert_int_equal(waitpid(child, &ending, 0), child);
  posix_spawn_file_actions_destroy(&actions);
  size_t size;
  char *said = read_whole(paths[status != 0], &size), *other = read_whole(paths[!status], &size);
  if (!strstr(said, text) || (status && *other))
    fail_msg("wanted %s\ngot %s\nand %s", text, said, other);
  assert_true(WIFEXITED(ending));
  assert_int_equal(WEXITSTATUS(ending), status);
  free(said);
  free(other);
}

static const char command[] = BUILD_DIR "/bin/tfops", model[] = STORED_MODEL;

#define assert_command(status, text, ...) \
  check_command(status, text, (const char *const[]){command, __VA_ARGS__, NULL})

static void help_and_version_go_to_stdout(void **state) {
  (void)state;
  assert_command(0, "  show ", "--help");
  assert_command(0, "--input KEY=VALUE", "run", "--help");
  assert_command(0, "{\"version\": \"", "--version", "--json");
}

static void a_wrong_command_line_exits_with_2(void **state) {
  (void)state;
  assert_command(2, "unknown command 'shew'", "shew");
  assert_command(2, "unknown option '--dots'; see `tfops show --help`", "show", model, "--dots");
  assert_command(2, "--output-dir is given twice", "run", model, "--out", "a", "--output-dir=b");
  assert_command(2, "--check is given twice", "compile", model, "--chec", "--check");
  assert_command(2, "--input needs a value", "run", model, "--input");
  assert_command(2, "{\"error\": {\"code\": 3, \"message\": \"PATH is missing", "--json", "show");
}

static void show_lists_models_graphs_and_checkpoints(void **state) {
  assert_command(0,
                 "signature serving_default\n  input  x: float[?,2]\n  output twice: float[?,2]\n"
                 "  output y: float[?,2]\n",
                 "show", model);
  assert_command(0, "w: float[2,2]\n", "show", STORED_MODEL "/variables/variables.index");
  TfoScope *s = *state;
  tfo_neg(tfo_scope_sub(s, "box"), tfo_placeholder(s, TFO_FLOAT, .name = "x"), .name = "y");
  const char *graph = scratch_path("graph.pb");
  assert_ok(tfo_graph_save(s, graph));
  assert_command(0, "box/y = Neg(x)", "show", graph);
  assert_command(0, "label=\"box\";\n  \"box/y\" [label=\"y\\nNeg\"];\n  }\n", "show", "--dot",
                 graph);
  assert_command(1, "no SavedModel, GraphDef or .meta file", "show",
                 STORED_MODEL "/assets/note.txt");
}

static void run_prints_or_writes_the_outputs(void **state) {
  (void)state;
  assert_command(0, "twice: float[1,2] [[63, 83]]\ny: float[1,2] [[31.5, 41.5]]\n", "run", model,
                 "--input", "x=[[1, 10]]");
  assert_command(0, "\"ids\": {\"dtype\": \"int64\", \"shape\": [1], \"values\": [2]}", "run",
                 model, "--signature=words", "--input=words=[\"blue\"]", "--json");
  assert_ok(tfo_npy_save(INT64S(TFO_SHAPE(1, 2), 1, 10), scratch_path("x.npy")));
  char input[512];
  snprintf(input, sizeof input, "x=%s", scratch_path("x.npy"));
  assert_command(0, "y: float[1,2] in ", "run", model, "--input", input, "--output-dir",
                 scratch_path("new/out"));
  TfoTensor *y;
  assert_ok(tfo_npy_load(scratch_path("new/out/y.npy"), &y));
  assert_tensor(y, "float[1,2] [[31.5, 41.5]]");
}

static void run_refuses_bad_inputs(void **state) {
  (void)state;
  assert_command(1, "has no input 'z'; it has: x", "run", model, "--input", "z=1");
  assert_command(1, "element 1 is 1e+39, which float cannot hold", "run", model, "--input",
                 "x=[[1, 1e39]]");
  assert_command(1, "differ in length", "run", model, "--input", "x=[[1, 2], [3]]");
  assert_command(1, "a string needs double quotes", "run", model, "--signature", "words", "--input",
                 "words=[red]");
}

static void run_keeps_the_sign_of_16_bit_floats(void **state) {
  TfoScope *s = *state;
  TfoOutput half = tfo_placeholder(s, TFO_HALF), brain = tfo_placeholder(s, TFO_BFLOAT16);
  TfoOutput sum = tfo_add_v2(s, tfo_cast(s, half, TFO_FLOAT), tfo_cast(s, brain, TFO_FLOAT));
  const char *path = scratch_path("narrow");
  TfoSession *session;
  assert_ok(tfo_session_new(s, NULL, &session));
  assert_ok(
      tfo_model_export(session, path,
                       TFO_SIGNATURES({"serving_default", TFO_PORTS({"a", half}, {"b", brain}),
                                       TFO_PORTS({"sum", sum})}),
                       NULL));
  tfo_session_free(session);
  assert_command(0, "sum: float[2] [6.5, -7.75]\n", "run", path, "--input", "a=[-1.5, 0.25]",
                 "--input", "b=[8, -8]");
}

static void run_takes_frozen(void **state) {
  (void)state;
  assert_command(0, "y: float[1,2] [[31.5, 41.5]]\n", "run", model, "--frozen", "--input",
                 "x=[[1, 10]]");
  assert_command(1, "has no input 'z'; it has: x", "run", model, "--frozen", "--input", "z=1");
}

static void show_lists_a_plan_and_what_stays_on_the_engine(void **state) {
  (void)state;
  assert_command(0, "plan from float[1,2] to ", "show", model, "--plan");
  assert_command(0, "dense 5x2 by 2x2", "show", model, "--plan", "--batch", "5", "--shape", "x=2");
  assert_command(0, "{\"plan\": [\"signature: serving_default", "show", model, "--plan", "--json");
  assert_command(0, "\n  LookupTableFindV2 (", "show", model, "--plan", "--signature", "words");
  assert_command(1, "contradicts", "show", model, "--plan", "--shape", "x=3");
  assert_command(1, "at least 1, not '0'", "show", model, "--plan", "--batch", "0");
  assert_command(1, "need --plan", "show", model, "--shape", "x=2");
  assert_command(1, "neither --dot nor --ops", "show", model, "--plan", "--dot");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(help_and_version_go_to_stdout),
      cmocka_unit_test(a_wrong_command_line_exits_with_2),
      graph_test(show_lists_models_graphs_and_checkpoints),
      cmocka_unit_test(run_prints_or_writes_the_outputs),
      cmocka_unit_test(run_refuses_bad_inputs),
      cmocka_unit_test(run_takes_frozen),
      cmocka_unit_test(show_lists_a_plan_and_what_stays_on_the_engine),
      graph_test(run_keeps_the_sign_of_16_bit_floats),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
