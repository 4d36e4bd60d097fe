/* Loading variables and saving them. */
#include <stdlib.h>
#include <string.h>

#include "support/starve.h"
#include "support/support.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* NULL for an eager scope. */
static TfoSession *start(TfoScope *s) {
  TfoSession *session = NULL;
  if (tfo_eager_is_on(s)) return NULL;
  assert_ok(tfo_session_new(s, NULL, &session));
  assert_ok(tfo_var_initialize(session));
  return session;
}

static TfoTensor *fetch(TfoSession *session, TfoOutput output) {
  TfoTensor *value;
  assert_ok(session
                ? tfo_session_run(session, TFO_NO_FEEDS, TFO_OUTPUTS(output), TFO_NO_OPS, &value)
                : tfo_output_value(output, &value));
  return value;
}

#define assert_variable(name, text) \
  assert_tensor(fetch(session, tfo_var_read(s, tfo_var_find(s, name))), text)

static TfoOutput zeros(TfoScope *s, const char *name, TfoShape shape) {
  return tfo_var_new(s, name, TFO_FLOAT, shape, TFO_ZEROS);
}

/* Writes float tensors that count from 0. */
static const char *write_counting(const char *name, TfoStrings keys, TfoShapes shapes) {
  float counting[64];
  for (int i = 0; i < 64; i++) counting[i] = (float)i;
  TfoTensor *tensors[8];
  for (size_t i = 0; i < keys.count; i++)
    assert_ok(tfo_tensor_new(TFO_FLOAT, shapes.data[i], counting, &tensors[i]));
  const char *path = scratch_path("%s", name);
  assert_ok(tfo_weights_write(path, keys, ((TfoTensors){(const TfoTensor **)tensors, keys.count})));
  for (size_t i = 0; i < keys.count; i++) tfo_tensor_free(tensors[i]);
  return path;
}

static TfoTensor *stored(const char *path, const char *key) {
  TfoWeights *weights;
  TfoTensor *tensor;
  assert_ok(tfo_weights_open(path, &weights));
  assert_ok(tfo_weights_read(weights, key, &tensor));
  tfo_weights_free(weights);
  return tensor;
}

static void assert_texts(TfoStrings texts, const char *joined) {
  char all[500] = "";
  for (size_t i = 0; i < texts.count; i++)
    snprintf(all + strlen(all), sizeof all - strlen(all), "%s%s", i ? " " : "", texts.data[i]);
  assert_string_equal(all, joined);
}

static void weights_pass_by_name_without_the_state_of_optimizers(void **state) {
  TfoScope *s = *state;
  TfoOutput w = tfo_var_from(tfo_scope_sub(s, "up"), "kernel", tfo_f32s(s, TFO_FLOATS(1, 2)));
  tfo_var_from(s, "seen", tfo_i64(s, 5), .trainable = false);
  tfo_optimizer_apply(s, tfo_optimizer_new(s, TFO_ADAM), TFO_OUTPUTS(w),
                      TFO_OUTPUTS(tfo_f32s(s, TFO_FLOATS(0, 0))), tfo_f32(s, 0));
  TfoEmbeddingTable table = TFO_EMBEDDING_TABLE_DEFAULTS;
  table.name = "words", table.rows = 2, table.width = 1, table.optimizer = TFO_EMBEDDING_ADAGRAD;
  table.initial = tfo_constant(s, TFO_FLOAT, TFO_SHAPE(2, 1), (float[]){7, 8});
  TfoEmbedding *embedding = tfo_embedding_new(s, 1, TFO_EMBEDDING_FEATURES({.table = &table}));
  TfoSession *session = start(s);
  const char *saved = scratch_path("saved.npz");
  assert_ok(tfo_weights_save(s, session, saved));
  assert_tensor(stored(saved, "up/kernel"), "float[2] [1, 2]");

  const char *other = write_counting("other.safetensors", TFO_STRINGS("up/kernel", "words"),
                                     TFO_SHAPES(TFO_SHAPE(2), TFO_SHAPE(2, 1)));
  assert_ok(tfo_weights_load(s, session, other, .allow_missing = true));
  assert_variable("up/kernel", "float[2] [0, 1]");
  assert_tensor(fetch(session, tfo_embedding_read(s, embedding, "words")), "float[2,1] [[0], [1]]");
  assert_ok(tfo_weights_load(s, session, saved, .variables = TFO_OUTPUTS(w)));
  assert_variable("up/kernel", "float[2] [1, 2]");
  assert_tensor(fetch(session, tfo_embedding_read(s, embedding, "words")), "float[2,1] [[0], [1]]");
  TfoWeightsReport report;
  assert_ok(tfo_weights_load(s, session, saved, .report = &report));
  assert_texts(report.matched, "up/kernel seen words");
  assert_tensor(fetch(session, tfo_embedding_read(s, embedding, "words")), "float[2,1] [[7], [8]]");
  tfo_session_free(session);
}

static void the_report_has_both_sides_and_a_failed_load_changes_nothing(void **state) {
  TfoScope *s = *state;
  zeros(s, "good", TFO_SHAPE(2)), zeros(s, "absent", TFO_SCALAR), zeros(s, "wide", TFO_SHAPE(2, 3));
  zeros(s, "head", TFO_SCALAR), tfo_var_from(s, "whole", tfo_i32(s, 0));
  TfoSession *session = start(s);
  const char *path =
      write_counting("report.npz", TFO_STRINGS("good", "wide", "whole", "spare", "h.0.mask"),
                     TFO_SHAPES(TFO_SHAPE(2), TFO_SHAPE(3, 2), TFO_SCALAR, TFO_SCALAR, TFO_SCALAR));
  TfoWeightsReport report;
  TfoWeightsOptions options = TFO_WEIGHTS_DEFAULTS;
  options.report = &report;
  options.rules = TFO_WEIGHT_RULES({.variable = "head"}, {.key = "h.*.mask"});
  for (int allowed = 0; allowed < 8; allowed++) {
    assert_variable("good", "float[2] [0, 0]");
    options.allow_missing = allowed & 1;
    options.allow_mismatched = allowed & 2;
    options.allow_unused = allowed & 4;
    assert_fails(tfo_weights_load_with(s, session, path, &options),
                 allowed == 7 ? TFO_OK : TFO_NOT_FOUND,
                 allowed == 7 ? "" : "1 of 4 variables match\n  missing from the file: 'absent'");
    assert_texts(report.matched, "good");
    assert_texts(report.missing, "absent");
    assert_texts(report.mismatched, "wide whole");
    assert_texts(report.reasons,
                 "'wide' is stored as float[3,2], but variable 'wide' needs float[2,3] "
                 "'whole' is stored as float[], but variable 'whole' needs int32[]");
    assert_texts(report.unused, "spare");
  }
  assert_variable("good", "float[2] [0, 1]");
  options.prefix = "wrong.";
  assert_fails(tfo_weights_load_with(s, session, path, &options), TFO_NOT_FOUND,
               "'wrong.good' for 'good'");
  assert_fails(tfo_weights_load_with(s, session, scratch_path("none"), &options), TFO_NOT_FOUND,
               "cannot open");
  assert_texts(report.missing, "");
  tfo_session_free(session);
}

static void floats_are_converted_unless_they_would_overflow(void **state) {
  TfoScope *s = *state;
  tfo_var_from(s, "a", tfo_f32s(s, TFO_FLOATS(1.5f, 3)));
  tfo_var_new(s, "b", TFO_HALF, TFO_SHAPE(2), TFO_ONES);
  TfoSession *session = start(s);
  const char *path = scratch_path("narrow.safetensors");
  assert_ok(tfo_weights_save(s, session, path, .dtype = TFO_BFLOAT16));
  assert_tensor(stored(path, "a"), "bfloat16[2] [1.5, 3]");
  TfoWeightRules swapped = TFO_WEIGHT_RULES({"a", .key = "b"}, {"b", .key = "a"});
  assert_ok(tfo_weights_load(s, session, path, .rules = swapped));
  assert_variable("a", "float[2] [1, 1]");
  assert_variable("b", "half[2] [1.5, 3]");

  TfoTensor *large;
  assert_ok(tfo_tensor_new(TFO_DOUBLE, TFO_SHAPE(2), (double[]){0, 70000}, &large));
  assert_ok(tfo_weights_write(path, TFO_STRINGS("a", "b"), TFO_TENSORS(large, large)));
  assert_fails(tfo_weights_write(path, TFO_STRINGS("a"), TFO_TENSORS(large), .dtype = TFO_HALF),
               TFO_OUT_OF_RANGE, "'a': it has a value that is too large for half");
  assert_fails(tfo_weights_load(s, session, path), TFO_OUT_OF_RANGE, "'b': it has a value");
  assert_variable("a", "float[2] [1, 1]");
  tfo_tensor_free(large);
  tfo_session_free(session);
}

static void names_become_keys_by_patterns_and_ranks(void **state) {
  TfoScope *s = *state;
  zeros(s, "block1/conv/kernel", TFO_SHAPE(1, 1, 2)),
      zeros(s, "block1/mlp/up/kernel", TFO_SHAPE(2, 1));
  zeros(s, "block1/mlp/up/bias", TFO_SHAPE(1)), zeros(s, "scale/kernel", TFO_SCALAR);
  TfoSession *session = start(s);
  TfoWeightsOptions options = TFO_WEIGHTS_DEFAULTS;
  options.rules = TFO_WEIGHT_RULES({"block*/*/kernel", "h.*.*.weight", .axes = "o i -> i o"},
                                   {"*/kernel", "*.filter", .axes = "o i w -> w i o"});
  options.prefix = "net.", options.separator = '.';
  const char *path = scratch_path("names.safetensors");
  assert_ok(tfo_weights_save_with(s, session, path, &options));
  TfoWeights *weights;
  assert_ok(tfo_weights_open(path, &weights));
  assert_texts(tfo_weights_keys(weights),
               "net.block1.conv.filter net.block1.mlp.up.bias "
               "net.h.1.mlp.up.weight net.scale.kernel");
  tfo_weights_free(weights);
  assert_ok(tfo_weights_load_with(s, session, path, &options));
  options.variables = TFO_OUTPUTS(tfo_var_find(s, "scale/kernel")), options.prefix = NULL;
  assert_fails(tfo_weights_load_with(s, session, path, &options), TFO_NOT_FOUND, "another rank");
  tfo_session_free(session);
}

static void axes_say_where_each_element_goes(void **state) {
  TfoScope *s = *state;
  const struct {
    const char *axes;
    TfoShape stored, variable;
    const char *value;
  } cases[] = {
      {"a b->b a", TFO_SHAPE(2, 3), TFO_SHAPE(3, 2), "[3,2] [[0, 3], [1, 4], [2, 5]]"},
      {"a b c -> c a b", TFO_SHAPE(2, 1, 2), TFO_SHAPE(2, 2, 1),
       "[2,2,1] [[[0], [2]], [[1], [3]]]"},
      {"a (3[1] b) -> a b", TFO_SHAPE(2, 6), TFO_SHAPE(2, 2), "[2,2] [[2, 3], [8, 9]]"},
      {"(h 3[2] d) -> h d", TFO_SHAPE(12), TFO_SHAPE(2, 2), "[2,2] [[4, 5], [10, 11]]"},
      {"(h=4[1:3] d) -> (h d)", TFO_SHAPE(8), TFO_SHAPE(4), "[4] [2, 3, 4, 5]"},
      {"(g=3[1,0,2] u) -> (g u)", TFO_SHAPE(6), TFO_SHAPE(6), "[6] [2, 3, 0, 1, 4, 5]"},
      {"g -> g=3[1,2,0]", TFO_SHAPE(3), TFO_SHAPE(3), "[3] [2, 0, 1]"},
      {"(c=2 w) -> (w c)", TFO_SHAPE(6), TFO_SHAPE(6), "[6] [0, 3, 1, 4, 2, 5]"},
      {"1 a 1 -> a", TFO_SHAPE(1, 2, 1), TFO_SHAPE(2), "[2] [0, 1]"},
      {"4[3] ->", TFO_SHAPE(4), TFO_SCALAR, "[] 3"},
      {"a b -> b a", TFO_SHAPE(3, 0), TFO_SHAPE(0, 3), "[0,3] []"},
  };
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
    const char *path = write_counting("axes.npz", TFO_STRINGS("x"), TFO_SHAPES(cases[i].stored));
    char name[] = {(char)('a' + i), 0}, value[64];
    assert_ok(tfo_weights_load(s, NULL, path,
                               .variables = TFO_OUTPUTS(zeros(s, name, cases[i].variable)),
                               .rules = TFO_WEIGHT_RULES({"*", "x", .axes = cases[i].axes})));
    snprintf(value, sizeof value, "float%s", cases[i].value);
    assert_value(s, tfo_var_read(s, tfo_var_find(s, name)), value);
  }
}

/* Both sides are wider than a tile. */
static void a_large_transpose_equals_the_engines(void **state) {
  TfoScope *s = *state;
  TfoOutput w = tfo_var_read(s, tfo_var_new(s, "w", TFO_DOUBLE, TFO_SHAPE(3, 130, 67), TFO_NORMAL));
  const char *path = scratch_path("large.safetensors");
  assert_ok(tfo_weights_save(s, NULL, path,
                             .rules = TFO_WEIGHT_RULES({"w", "w", .axes = "c a b -> a b c"})));
  TfoTensor *ours = stored(path, "w");
  TfoTensor *theirs = evaluate(s, tfo_transpose(s, w, tfo_i32s(s, TFO_INTS(2, 0, 1))));
  assert_memory_equal(tfo_tensor_data(ours), tfo_tensor_data(theirs),
                      sizeof(double) * 3 * 130 * 67);
  tfo_tensor_free(ours);
  tfo_tensor_free(theirs);
}

static const TfoWeightRule combining[] = {
    {"q", "fused", .axes = "(2[0] o) i -> i o"},
    {"k", "fused", .axes = "(2[1] o) i -> i o"},
    {"sum", .key = "first"},
    {"sum", "second", .add = true},
    {"rows", "top", .axes = "n -> 2[0] n"},
    {"rows", "bottom", .axes = "n -> 2[1] n"},
};

static const char *make_combined(TfoScope *s) {
  zeros(s, "q", TFO_SHAPE(2, 2)), zeros(s, "k", TFO_SHAPE(2, 2));
  zeros(s, "sum", TFO_SHAPE(2)), zeros(s, "rows", TFO_SHAPE(2, 2));
  TfoShape pair = TFO_SHAPE(2);
  return write_counting("combined.npz", TFO_STRINGS("fused", "first", "second", "top", "bottom"),
                        TFO_SHAPES(TFO_SHAPE(4, 2), pair, pair, pair, pair));
}

static void tensors_are_split_joined_and_added_and_a_save_undoes_it(void **state) {
  TfoScope *s = *state;
  const char *path = make_combined(s), *again = scratch_path("again.safetensors");
  TfoSession *session = start(s);
  assert_ok(tfo_weights_load(s, session, path, .rules = {combining, 6}));
  assert_variable("q", "float[2,2] [[0, 2], [1, 3]]");
  assert_variable("k", "float[2,2] [[4, 6], [5, 7]]");
  assert_variable("sum", "float[2] [0, 2]");
  assert_variable("rows", "float[2,2] [[0, 1], [0, 1]]");
  assert_ok(tfo_weights_save(s, session, again, .rules = {combining, 6}));
  assert_tensor(stored(again, "fused"), "float[4,2] [[0, 1], [2, 3], [4, 5], [6, 7]]");
  assert_tensor(stored(again, "first"), "float[2] [0, 2]");
  assert_tensor(stored(again, "second"), "float[2] [0, 0]");
  assert_tensor(stored(again, "bottom"), "float[2] [0, 1]");
  tfo_session_free(session);
}

static void a_bad_rule_is_explained(void **state) {
  TfoScope *s = *state;
  zeros(s, "v", TFO_SHAPE(4)), zeros(s, "w", TFO_SHAPE(4));
  const struct {
    TfoWeightRule rules[2];
    const char *text;
  } cases[] = {
#define AXES(text) {{"v", "v", .axes = text}}
      {AXES("a b"), "rule 0: the axes \"a b\": expected \"->\" at the end"},
      {AXES("(a b -> a"), "expected a name or a size at \"-> a\""},
      {AXES("a, b -> a"), "at \", b -> a\""},
      {AXES("a -> a -> a"), "expected the end"},
      {AXES("a b -> a"), "'b' is on one side only"},
      {AXES("a a -> a"), "'a' is on one side twice"},
      {AXES("(3 a) -> a"), "or one part, as in 3[0]"},
      {AXES("(3[3] a) -> a"), "there is no part 3 among 3"},
      {AXES("a=4[1,1] -> a"), "part 1 is repeated"},
      {AXES("a=4[2:5] -> a"), "2:5 is no range among 4 parts"},
      {AXES("a=4 -> a=2"), "'a' has two sizes"},
      {AXES("a b -> (a b)"), "one needs a size, as in a=8"},
      {AXES("a=3 b -> (a b)"), "do not fit axis 0 of the shape [4]"},
      {AXES("999999999999999999[0] 99[0] a -> a"), "too many elements"},
      {AXES("a -> (2[0] a)"), "variable 'v': it has 4 elements, but the rules give it 2"},
      {AXES("(2[0] a) -> a"), "tensor 'v': it has 8 elements, but the rules give it 4"},
      {{{"v", "a", .axes = "n -> (2[0] n)"}, {"v", "b", .axes = "n -> (n 2[0])"}}, "twice"},
      {{{"v", .key = "a"}, {"v", .key = "b"}}, "the rules give it 8"},
      {{{"v", "a", .add = true}}, "all of its rules add"},
      {{{"*", .key = "a"}}, "it is the key of both 'v' and 'w'"},
      {{{"v", "w", .axes = "n -> n"}}, "it is the key of both"},
      {{{"v", "w", .axes = "1 n -> n"}},
       "variable 'v' makes it float[1,4], but 'w' makes it float[4]"},
      {{{"v", .key = "*"}}, "has more stars than 'v'"},
      {{{"*********", .key = "a"}}, "more than 8 stars"},
      {{{"v", .axes = "a -> a"}}, "need a variable and a key"},
      {{{.add = true}}, "neither a variable nor a key"},
  };
  const char *path = scratch_path("never.npz");
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
    TfoWeightRules rules = {cases[i].rules, cases[i].rules[1].key ? 2 : 1};
    assert_fails(tfo_weights_save(s, NULL, path, .rules = rules), TFO_INVALID_ARGUMENT,
                 cases[i].text);
  }
}

static void seeded_mutations_of_axes_are_sound_or_refused(void **state) {
  (void)state;
  static const char *const seeds[] = {"i (3[1] h d) -> i h d", "(g=3[1,0,2] u) -> 2[1] (g u)",
                                      "o (c=2 h=3[1:3] w) 1 -> (h w c) o"};
  static const char alphabet[] = "0123 ()[]=,:hdu*";
  uint64_t seed = 1;
  for (int round = 0; round < 20000; round++) {
    uint8_t text[64];
    size_t size = strlen(seeds[round % 3]);
    memcpy(text, seeds[round % 3], size);
    for (int changes = 1 + round % 2; changes; changes--)
      text[next_random(&seed) % size] = alphabet[next_random(&seed) % sizeof alphabet];
    assert_int_equal(LLVMFuzzerTestOneInput(text, size), 0);
  }
}

static void a_loaded_model_takes_new_weights_and_keeps_them(void **state) {
  TfoScope *s = *state;
  TfoOutput y = tfo_var_read(s, zeros(tfo_scope_sub(s, "dense"), "kernel", TFO_SHAPE(3)));
  TfoSession *session = start(s);
  const char *folder = scratch_path("model");
  assert_ok(tfo_model_export(session, folder,
                             TFO_SIGNATURES({"get", TFO_NO_PORTS, TFO_PORTS({"y", y})}), NULL));
  tfo_session_free(session);
  const char *path =
      write_counting("new.npz", TFO_STRINGS("dense/kernel"), TFO_SHAPES(TFO_SHAPE(3)));
  TfoModel *model;
  assert_ok(tfo_model_load(folder, NULL, &model));
  assert_ok(tfo_weights_load(tfo_model_scope(model), tfo_model_session(model), path));
  assert_ok(tfo_model_save(model, folder));
  tfo_model_free(model);
  TfoTensor *result;
  assert_ok(tfo_model_load(folder, NULL, &model));
  assert_ok(tfo_model_call(model, NULL, TFO_NO_ARGUMENTS, TFO_STRINGS("y"), &result));
  assert_tensor(result, "float[3] [0, 1, 2]");
  tfo_model_free(model);
}

static void misuse_is_an_error(void **state) {
  TfoScope *s = *state, *other = tfo_scope_new();
  const char *path = write_counting("misuse.npz", TFO_STRINGS("w"), TFO_SHAPES(TFO_SCALAR));
  TfoSession *session = start(s);
  assert_fails(tfo_weights_load(s, session, path), TFO_FAILED_PRECONDITION, "no variables yet");
  tfo_variable_v2(s, TFO_SCALAR, TFO_FLOAT);
  assert_fails(tfo_weights_load(s, session, path), TFO_FAILED_PRECONDITION, "reference variables");
  zeros(s, "w", TFO_SCALAR);
  assert_fails(tfo_weights_save(s, session, path), TFO_FAILED_PRECONDITION, "w");
  assert_fails(tfo_weights_load(s, NULL, path), TFO_INVALID_ARGUMENT, "the session is NULL");
  assert_fails(tfo_weights_load(other, session, path), TFO_INVALID_ARGUMENT, "another root");
  assert_fails(tfo_weights_load(NULL, session, path), TFO_INVALID_ARGUMENT, "NULL");
  assert_fails(tfo_weights_load(s, session, NULL), TFO_INVALID_ARGUMENT, "the path is NULL");
  assert_fails(tfo_weights_load(s, session, path, .rules = {NULL, 1}), TFO_INVALID_ARGUMENT,
               "'rules'");
  assert_fails(tfo_weights_load(s, session, path, .field_count = 99), TFO_INVALID_ARGUMENT,
               "field_count");
  assert_fails(tfo_weights_load(s, session, path, .variables = TFO_OUTPUTS(tfo_f32(s, 0))),
               TFO_INVALID_ARGUMENT, "is no variable");
  assert_ok(tfo_weights_load_with(s, session, path, NULL));
  assert_fails(tfo_weights_save(s, session, NULL), TFO_INVALID_ARGUMENT, "the path is NULL");
  tfo_session_free(session);
  tfo_scope_free(other);
}

static struct {
  TfoScope *scope;
  TfoSession *session;
  const char *path;
} starved;

/* Without the rule that adds, for which each round would start an eager root. */
static TfoError *save_and_load(void) {
  TfoWeightRules rules = TFO_WEIGHT_RULES(combining[0], combining[1], combining[4], combining[5]);
  TfoError *error = tfo_weights_save(starved.scope, starved.session, starved.path, .rules = rules);
  if (error) return error;
  TfoWeightsReport report;
  return tfo_weights_load(starved.scope, starved.session, starved.path, .rules = rules,
                          .report = &report);
}

static void each_failed_allocation_is_an_error(void **state) {
  make_combined(starved.scope = *state);
  starved.session = start(starved.scope);
  starved.path = scratch_path("starved.npz");
  starve(save_and_load);
  starved.path = scratch_path("starved.safetensors");
  starve(save_and_load);
  tfo_session_free(starved.session);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      both_modes_test(weights_pass_by_name_without_the_state_of_optimizers),
      both_modes_test(the_report_has_both_sides_and_a_failed_load_changes_nothing),
      both_modes_test(floats_are_converted_unless_they_would_overflow),
      eager_test(names_become_keys_by_patterns_and_ranks),
      eager_test(axes_say_where_each_element_goes),
      eager_test(a_large_transpose_equals_the_engines),
      both_modes_test(tensors_are_split_joined_and_added_and_a_save_undoes_it),
      eager_test(a_bad_rule_is_explained),
      cmocka_unit_test(seeded_mutations_of_axes_are_sound_or_refused),
      graph_test(a_loaded_model_takes_new_weights_and_keeps_them),
      graph_test(misuse_is_an_error),
      graph_test(each_failed_allocation_is_an_error),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
