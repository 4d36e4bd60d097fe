#include <dirent.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <tfops/engine.h>
#include <unistd.h>

#include "sample.h"

/* Exports from a session whose variables are initialised, after running `setup`. */
static TfoError *try_export(TfoScope *s, const char *path, TfoSignatures signatures, TfoOps setup) {
  TfoSession *session;
  assert_ok(tfo_session_new(s, NULL, &session));
  assert_ok(tfo_var_initialize(session));
  assert_ok(tfo_session_run(session, TFO_NO_FEEDS, TFO_NO_OUTPUTS, setup, NULL));
  TfoError *error = tfo_model_export(session, path, signatures, NULL);
  tfo_session_free(session);
  return error;
}

static TfoError *export_value(TfoScope *s, const char *path, TfoOutput y) {
  return try_export(s, path, TFO_SIGNATURES({"f", TFO_NO_PORTS, TFO_PORTS({"y", y})}), TFO_NO_OPS);
}

static void assert_model_gives(const char *path, const char *text) {
  TfoModel *model = load_model(path);
  assert_tensor(call_one(model, NULL, TFO_NO_ARGUMENTS, "y"), text);
  tfo_model_free(model);
}

static size_t count_entries(const char *path) {
  DIR *folder = opendir(path);
  assert_non_null(folder);
  size_t count = 0;
  while (readdir(folder)) count++;
  closedir(folder);
  return count - 2;
}

static size_t count_ops(TfoScope *s, const char *type) {
  size_t count = 0;
  for (TfoOp *op = NULL; (op = tfo_scope_next_op(s, op));)
    count += !type || strcmp(tfo_op_type(op), type) == 0;
  return count;
}

static void what_computes_an_input_is_left_out(void **state) {
  TfoScope *s = *state;
  TfoOutput x = tfo_placeholder(s, TFO_FLOAT, .shape = TFO_SHAPE(2));
  TfoOutputs halves = tfo_unpack(s, tfo_exp(s, x), 2);
  TfoOutput y = tfo_neg(tfo_scope_with_device(s, "/cpu:0"), halves.data[1],
                        .control_inputs = TFO_OPS(halves.data[0].op));
  assert_ok(try_export(s, scratch_path("cut"),
                       TFO_SIGNATURES({"f", TFO_PORTS({"h", halves.data[1]}), TFO_PORTS({"y", y})}),
                       TFO_NO_OPS));
  TfoModel *model = load_model(scratch_path("cut"));
  assert_tensor(call_one(model, NULL, TFO_ARGUMENTS({"h", FLOATS(TFO_SCALAR, 4)}), "y"),
                "float[] -4");
  assert_int_equal(count_ops(tfo_model_scope(model), "Exp"), 0);
  assert_string_equal(tfo_op_device(tfo_model_output(model, NULL, "y").op), "");
  tfo_model_free(model);
}

static void one_signatures_input_is_computed_in_another(void **state) {
  TfoScope *s = *state;
  TfoOutput x = tfo_placeholder(s, TFO_FLOAT), code = tfo_square(s, x), y = tfo_neg(s, code);
  assert_ok(try_export(s, scratch_path("both"),
                       TFO_SIGNATURES({"whole", TFO_PORTS({"x", x}), TFO_PORTS({"y", y})},
                                      {"half", TFO_PORTS({"x", code}), TFO_PORTS({"y", y})}),
                       TFO_NO_OPS));
  TfoModel *model = load_model(scratch_path("both"));
  TfoArguments three = TFO_ARGUMENTS({"x", FLOATS(TFO_SCALAR, 3)});
  assert_tensor(call_one(model, "whole", three, "y"), "float[] -9");
  assert_tensor(call_one(model, "half", three, "y"), "float[] -3");
  assert_fails(try_call(model, NULL, three, "y"), TFO_NOT_FOUND, "it has: half, whole");
  tfo_model_free(model);
}

static void tables_and_raw_variables_are_saved_by_content(void **state) {
  TfoScope *s = *state;
  TfoOutput table = tfo_hash_table_v2(s, TFO_STRING, TFO_FLOAT, .shared_name = "same");
  TfoOutput handle = tfo_var_handle_op(s, TFO_FLOAT, TFO_SCALAR, .shared_name = "handle");
  TfoOutput reference = tfo_variable_v2(s, TFO_SCALAR, TFO_FLOAT);
  TfoOps setup = TFO_OPS(
      tfo_initialize_table_v2(s, table, tfo_strs(s, TFO_STRINGS("a")), tfo_f32s(s, TFO_FLOATS(1))),
      tfo_assign_variable_op(s, handle, tfo_f32(s, 20)),
      tfo_assign(s, reference, tfo_f32(s, 300)).op);
  TfoOutput y =
      tfo_add_n(s, TFO_OUTPUTS(tfo_lookup_table_find_v2(s, table, tfo_str(s, "a"), tfo_f32(s, 0)),
                               tfo_read_variable_op(s, handle, TFO_FLOAT), reference));
  TfoSignatures signatures = TFO_SIGNATURES({"f", TFO_NO_PORTS, TFO_PORTS({"y", y})});
  assert_ok(try_export(s, scratch_path("raw"), signatures, setup));
  assert_model_gives(scratch_path("raw"), "float[] 321");
  size_t ops = count_ops(s, NULL);
  assert_ok(try_export(s, scratch_path("raw"), signatures, setup));
  assert_int_equal(count_ops(s, NULL), ops);
}

static void a_signature_that_cannot_work_is_refused(void **state) {
  TfoScope *s = *state;
  const char *path = scratch_path("refused");
  TfoOutput x = tfo_placeholder(s, TFO_FLOAT, .name = "x");
  assert_fails(export_value(s, path, tfo_neg(s, x)), TFO_INVALID_ARGUMENT,
               "f needs the placeholder 'x', which is not among its inputs");
  TfoOutput iterator = tfo_iterator_v2(s, "", "", TFO_DTYPES(TFO_INT64), TFO_SHAPES(TFO_SCALAR));
  TfoOutputs next =
      tfo_iterator_get_next(s, iterator, TFO_DTYPES(TFO_INT64), TFO_SHAPES(TFO_SCALAR));
  assert_fails(export_value(s, path, tfo_at(next, 0)), TFO_INVALID_ARGUMENT,
               "reads from the iterator");
  assert_fails(export_value(s, path, iterator), TFO_INVALID_ARGUMENT, "is a resource handle");
  const struct {
    TfoSignatures signatures;
    const char *text;
  } cases[] = {
      {TFO_SIGNATURES({"f", TFO_PORTS({"x", x}), TFO_NO_PORTS}), "f has no outputs"},
      {TFO_SIGNATURES({"\xff", TFO_PORTS({"x", x}), TFO_PORTS({"y", x})}), "is not UTF-8"},
      {TFO_SIGNATURES({"f", TFO_PORTS({"a", x}, {"b", x}), TFO_PORTS({"y", x})}), "are one value"},
      {TFO_SIGNATURES({"f", TFO_PORTS({"x", x}), TFO_PORTS({"y", x}, {"y", x})}), "two outputs"},
      {TFO_SIGNATURES({"__saved_model_init_op", TFO_NO_PORTS, TFO_PORTS({"y", x})}), "reserved"},
  };
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
    assert_fails(try_export(s, path, cases[i].signatures, TFO_NO_OPS), TFO_INVALID_ARGUMENT,
                 cases[i].text);
  assert_int_not_equal(access(path, F_OK), 0);
}

static void a_model_is_replaced_whole_or_not_at_all(void **state) {
  TfoScope *s = *state;
  const char *path = scratch_path("new/folders/model/");
  export_sample(path);
  assert_ok(export_value(s, path, tfo_f32(s, 2)));
  assert_int_not_equal(access(scratch_path("new/folders/model/assets"), F_OK), 0);
  TfoOutput empty = tfo_var_handle_op(s, TFO_FLOAT, TFO_SCALAR, .shared_name = "empty");
  assert_fails(export_value(s, path, tfo_read_variable_op(s, empty, TFO_FLOAT)),
               TFO_FAILED_PRECONDITION, "must all be initialised");
  assert_model_gives(path, "float[] 2");
  assert_int_equal(count_entries(scratch_path("new/folders")), 1);
}

static void a_link_keeps_pointing_to_the_model(void **state) {
  TfoScope *s = *state;
  assert_ok(export_value(s, scratch_path("real"), tfo_f32(s, 1)));
  assert_int_equal(symlink("real", scratch_path("link")), 0);
  assert_ok(export_value(s, scratch_path("link"), tfo_f32(s, 2)));
  assert_model_gives(scratch_path("real"), "float[] 2");
}

static void other_files_are_never_replaced(void **state) {
  TfoScope *s = *state;
  const char *folder = scratch_path("work");
  assert_ok(export_value(s, folder, tfo_f32(s, 1)));
  write_file(scratch_path("work/thesis.tex"), "x", 1);
  assert_fails(export_value(s, folder, tfo_f32(s, 2)), TFO_ALREADY_EXISTS, "it holds 'thesis.tex'");
  assert_fails(export_value(s, scratch_path("work/thesis.tex"), tfo_f32(s, 2)), TFO_ALREADY_EXISTS,
               "is a file");
  assert_int_equal(mkdir(scratch_path("site"), 0700), 0);
  assert_int_equal(mkdir(scratch_path("site/assets"), 0700), 0);
  assert_fails(export_value(s, scratch_path("site"), tfo_f32(s, 2)), TFO_ALREADY_EXISTS,
               "'assets'");
  assert_model_gives(folder, "float[] 1");
}

static void assets_of_one_name_stay_apart_and_move_with_the_model(void **state) {
  TfoScope *s = *state;
  TfoOutput paths[2], texts[2];
  for (int i = 0; i < 2; i++) {
    assert_int_equal(mkdir(scratch_path("side%d", i), 0700), 0);
    write_file(scratch_path("side%d/text", i), i ? "b" : "a", 1);
    paths[i] = tfo_str(s, scratch_path("side%d/text", i));
    texts[i] = tfo_read_file(s, paths[i]);
  }
  TfoSignatures signatures = TFO_SIGNATURES(
      {"f", TFO_NO_PORTS, TFO_PORTS({"y", tfo_string_join(s, ((TfoOutputs){texts, 2}))})});
  TfoExportOptions options = TFO_EXPORT_DEFAULTS;
  options.assets = (TfoOutputs){paths, 2};
  options.tags = TFO_STRINGS("custom");
  TfoSession *session;
  assert_ok(tfo_session_new(s, NULL, &session));
  assert_ok(tfo_model_export(session, scratch_path("here"), signatures, &options));
  assert_int_equal(unlink(scratch_path("side0/text")), 0);
  assert_fails(tfo_model_export(session, scratch_path("here"), signatures, &options), TFO_NOT_FOUND,
               "side0/text");
  tfo_session_free(session);
  assert_int_equal(rename(scratch_path("here"), scratch_path("there")), 0);
  assert_model_gives(scratch_path("there"), "string[] \"ab\"");
}

/* This is the loader that TensorFlow Serving and the other language bindings use. */
static void the_engines_own_loader_opens_an_export(void **state) {
  (void)state;
  export_sample(scratch_path("served"));
  TF_Status *status = TF_NewStatus();
  TF_Graph *graph = TF_NewGraph();
  TF_SessionOptions *options = TF_NewSessionOptions();
  TF_Session *session = TF_LoadSessionFromSavedModel(
      options, NULL, scratch_path("served"), &(const char *){"serve"}, 1, graph, NULL, status);
  assert_string_equal(TF_Message(status), "");
  const char *const fetched[][2] = {{"ReadFile", "string[] \"hello\""},
                                    {"dense/ReadVariableOp_1", "float[2] [0.5, -0.5]"}};
  for (int i = 0; i < 2; i++) {
    TF_Output output = {TF_GraphOperationByName(graph, fetched[i][0]), 0};
    assert_non_null(output.oper);
    TF_Tensor *value;
    TF_SessionRun(session, NULL, NULL, NULL, 0, &output, &value, 1, NULL, 0, NULL, status);
    assert_string_equal(TF_Message(status), "");
    TfoTensor *tensor;
    assert_ok(tfo_engine_adopt_tensor(value, &tensor));
    assert_tensor(tensor, fetched[i][1]);
  }
  TF_DeleteSession(session, status);
  TF_DeleteSessionOptions(options);
  TF_DeleteGraph(graph);
  TF_DeleteStatus(status);
}

static void each_signature_has_the_method_that_was_chosen(void **state) {
  TfoScope *s = *state;
  TfoOutput x = tfo_placeholder(s, TFO_FLOAT);
  TfoPorts inputs = TFO_PORTS({"inputs", x}), outputs = TFO_PORTS({"outputs", tfo_square(s, x)});
  TfoSignatures signatures = TFO_SIGNATURES({"b", inputs, outputs}, {"a", inputs, outputs});
  const char *path = scratch_path("methods");
  TfoSession *session;
  assert_ok(tfo_session_new(s, NULL, &session));
  TfoExportOptions options = TFO_EXPORT_DEFAULTS;
  options.methods = TFO_STRINGS("one");
  assert_fails(tfo_model_export(session, path, signatures, &options), TFO_INVALID_ARGUMENT,
               "2 signatures, but 1 methods");
  options.methods = TFO_STRINGS("one", "\xff");
  assert_fails(tfo_model_export(session, path, signatures, &options), TFO_INVALID_ARGUMENT,
               "UTF-8");
  options.methods = TFO_STRINGS("tensorflow/serving/regress", NULL);
  assert_ok(tfo_model_export(session, path, signatures, &options));
  tfo_session_free(session);
  TfoListing *listing;
  assert_ok(tfo_listing_read(path, &listing));
  const TfoListedSignature *listed = tfo_listing_graph(listing, 0)->signatures.data;
  assert_string_equal(listed[0].method, "tensorflow/serving/predict");
  assert_string_equal(listed[1].method, "tensorflow/serving/regress");
  tfo_listing_free(listing);
}

static void a_table_that_changed_is_written_as_it_is_now(void **state) {
  (void)state;
  export_sample(scratch_path("first"));
  TfoModel *model = load_model(scratch_path("first"));
  TfoScope *s = tfo_model_scope(model);
  TfoOutput table = tfo_op_inputs(tfo_model_output(model, "words", "counts").op).data[0];
  TfoOp *insert = tfo_lookup_table_insert_v2(s, table, tfo_str(s, "green"), tfo_i64(s, 8));
  TfoSession *session = tfo_model_session(model);
  assert_ok(tfo_session_run(session, TFO_NO_FEEDS, TFO_NO_OUTPUTS, TFO_OPS(insert), NULL));
  const char *paths[] = {scratch_path("saved"), scratch_path("exported")};
  assert_ok(tfo_model_save(model, paths[0]));
  assert_ok(tfo_model_export(session, paths[1], tfo_model_signatures(model), NULL));
  tfo_model_free(model);
  for (int i = 0; i < 2; i++) {
    model = load_model(paths[i]);
    TfoArguments words = TFO_ARGUMENTS({"words", TEXTS(TFO_SHAPE(1), "green")});
    assert_tensor(call_one(model, "words", words, "counts"), "int64[1] [8]");
    tfo_model_free(model);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      graph_test(what_computes_an_input_is_left_out),
      graph_test(one_signatures_input_is_computed_in_another),
      graph_test(tables_and_raw_variables_are_saved_by_content),
      graph_test(a_signature_that_cannot_work_is_refused),
      graph_test(a_model_is_replaced_whole_or_not_at_all),
      cmocka_unit_test(the_engines_own_loader_opens_an_export),
      graph_test(a_link_keeps_pointing_to_the_model),
      graph_test(other_files_are_never_replaced),
      graph_test(assets_of_one_name_stay_apart_and_move_with_the_model),
      graph_test(each_signature_has_the_method_that_was_chosen),
      cmocka_unit_test(a_table_that_changed_is_written_as_it_is_now),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
