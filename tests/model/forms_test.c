/* Finding a model in each of its forms, and what is said of a path that holds none. */
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "sample.h"

#define LFS_POINTER "version https://git-lfs.github.com/spec/v1\noid sha256:0123\nsize 12\n"
#define BYTES(text) \
  { text, sizeof(text) - 1 }
#define FLOAT_TYPE(attr) " attr { key: '" attr "' value { type: DT_FLOAT } }"

/* y = x * x */
static const char square[] =
    "node { name: 'x' op: 'Placeholder'" FLOAT_TYPE("dtype") " }\n"
    "node { name: 'y' op: 'Square' input: 'x'" FLOAT_TYPE("T") " }\n";

static const char *write_text(const char *name, const char *text) {
  write_file(scratch_path("%s", name), text, strlen(text));
  return scratch_path("%s", name);
}

static const char *make_folder(const char *name) {
  assert_int_equal(mkdir(scratch_path("%s", name), 0700), 0);
  return scratch_path("%s", name);
}

static const char *copy_of_sample(const char *name) {
  TfoModel *model = load_model(STORED_MODEL);
  assert_ok(tfo_model_save(model, scratch_path("%s", name)));
  tfo_model_free(model);
  return scratch_path("%s", name);
}

static TfoError *try_load(const char *path, const TfoModelOptions *options) {
  TfoModel *model = (TfoModel *)&model;
  TfoError *error = tfo_model_load(path, options, &model);
  assert_true(!error != !model);
  tfo_model_free(model);
  return error;
}

static void assert_latest(const char *path, int64_t expected) {
  int64_t version;
  assert_ok(tfo_model_latest(path, &version));
  assert_int_equal(version, expected);
}

static void the_highest_finished_version_is_taken(void **state) {
  (void)state;
  const char *versions = make_folder("versions");
  make_folder("versions/3");
  assert_fails(try_load(versions, NULL), TFO_NOT_FOUND, "no numbered version");
  copy_of_sample("versions/9");
  assert_latest(versions, 9);
  copy_of_sample("versions/0010");
  const char *const ignored[] = {"temp-11", "12.bak", "-13", "99999999999999999999"};
  for (size_t i = 0; i < sizeof ignored / sizeof *ignored; i++)
    assert_int_equal(symlink("9", scratch_path("versions/%s", ignored[i])), 0);
  make_folder("versions/14");
  make_folder("versions/14/variables");
  write_text("versions/14/fingerprint.pb", "");
  write_text("versions/15", "a file");
  TfoModel *model = load_model(versions);
  assert_int_equal(tfo_model_version(model), 10);
  assert_sample(model);
  tfo_model_free(model);
  TfoListing *listing;
  assert_ok(tfo_listing_read(versions, &listing));
  assert_non_null(strstr(tfo_listing_file(listing), "/versions/0010/saved_model.pb"));
  tfo_listing_free(listing);
  assert_latest(scratch_path("versions/9"), -1);

  write_text("versions/14/saved_model.pb", "");
  assert_latest(versions, 14);
  assert_fails(try_load(versions, NULL), TFO_DATA_LOSS, "is empty");
}

static void what_is_no_model_is_named(void **state) {
  (void)state;
  static const struct {
    const char *name;
    TfoBytes contents;
    const char *said;
  } files[] = {
      {"model.tflite", BYTES("\x1c\0\0\0TFL3\x14\0"), "a TensorFlow Lite model; give the"},
      {"model.pb", BYTES("\x08\x07\x12\x07pytorch"), "an ONNX model; convert it"},
      {"model.pt", BYTES("PK\3\4\0\0\x08\x08model/data.pkl"), "a PyTorch file; write the"},
      {"model.pth", BYTES("\x80\2\x8a\n\x6c\xfc\x9c\x46\xf9"), "a PyTorch file"},
      {"model.keras", BYTES("PK\3\4\x14\0metadata.json"), "model.export("},
      {"model.h5", BYTES("\x89HDF\r\n\x1a\n"), "model.export("},
      {"model.safetensors", BYTES("\x40\0\0\0\0\0\0\0{\"w\":"), "tfo_weights_load"},
      {"model.tar.gz", BYTES("\x1f\x8b\x08\0"), "unpack it"},
      {"model.index", BYTES("\0"), "is a checkpoint, which holds variables and no graph"},
      {"page.pb", BYTES("\n\n<!DOCTYPE html>\n<html>"), "a web page"},
      {"wide.pbtxt", BYTES("\xff\xfen\0o\0d\0e\0"), "UTF-16"},
      {"labels.pbtxt", BYTES("item { id: 1 }"), "text of some other kind"},
      {"tensor.pb", BYTES("\x08\1\x10\1"), "a protobuf message of some other kind"},
      {"noise.pb", BYTES("\x7f\1\2\3"), "a file of an unknown kind"},
  };
  for (size_t i = 0; i < sizeof files / sizeof *files; i++) {
    const char *folder = make_folder(files[i].name);
    const char *path = scratch_path("%s/%s", files[i].name, files[i].name);
    write_file(path, files[i].contents.data, files[i].contents.size);
    const char *const ways[] = {path, folder};
    for (int way = 0; way < 2; way++) {
      TfoError *error = try_load(ways[way], NULL);
      assert_null(strstr(tfo_error_message(error), "damaged"));
      assert_fails(error, TFO_INVALID_ARGUMENT, files[i].said);
    }
  }
  assert_fails(try_load("https://example.invalid/m", NULL), TFO_NOT_FOUND, "is a URL");
  make_folder("outer");
  copy_of_sample("outer/inner");
  assert_fails(try_load(scratch_path("outer"), NULL), TFO_NOT_FOUND, "outer/inner does");
  write_text("outer/a.pbtxt", square);
  write_text("outer/b.pbtxt", square);
  assert_fails(try_load(scratch_path("outer"), NULL), TFO_INVALID_ARGUMENT, "a.pbtxt and b.pbtxt");
}

static const char *const sample_files[] = {"saved_model.pb", "variables/variables.index",
                                           "variables/variables.data-00000-of-00001",
                                           "assets/note.txt", "assets/colours.txt"};
enum { SAMPLE_FILE_COUNT = sizeof sample_files / sizeof *sample_files };

static void a_git_lfs_pointer_is_named_wherever_it_is(void **state) {
  (void)state;
  const char *model = copy_of_sample("cloned");
  for (size_t i = 0; i < SAMPLE_FILE_COUNT; i++) {
    const char *path = scratch_path("cloned/%s", sample_files[i]);
    assert_int_equal(rename(path, scratch_path("aside")), 0);
    write_file(path, LFS_POINTER, strlen(LFS_POINTER));
    TfoError *error = try_load(model, NULL);
    assert_non_null(strstr(tfo_error_message(error), sample_files[i]));
    assert_null(strstr(tfo_error_message(error), "damaged"));
    assert_fails(error, TFO_DATA_LOSS, "is a Git LFS pointer; fetch the file");
    assert_int_equal(rename(scratch_path("aside"), path), 0);
  }
}

static void a_pointer_in_the_place_of_an_asset_that_nothing_reads_is_passed_over(void **state) {
  TfoScope *s = *state;
  TfoOutput unread = tfo_str(s, write_text("unread.txt", "words"));
  TfoOutput x = tfo_placeholder(s, TFO_FLOAT, .shape = TFO_SCALAR);
  TfoSignature only = {"serving_default", TFO_PORTS({"x", x}), TFO_PORTS({"y", tfo_square(s, x)})};
  TfoExportOptions options = TFO_EXPORT_DEFAULTS;
  options.assets = (TfoOutputs){&unread, 1};
  TfoSession *session;
  assert_ok(tfo_session_new(s, NULL, &session));
  assert_ok(tfo_model_export(session, scratch_path("idle"), (TfoSignatures){&only, 1}, &options));
  tfo_session_free(session);
  assert_int_equal(access(scratch_path("idle/assets/unread.txt"), F_OK), 0);
  write_text("idle/assets/unread.txt", LFS_POINTER);
  assert_ok(try_load(scratch_path("idle"), NULL));
}

static void a_saved_model_file_that_holds_something_else_is_a_loss(void **state) {
  (void)state;
  static const struct {
    TfoBytes contents;
    const char *said;
  } files[] = {{BYTES("\0\0\0\0\0\0\0\0\0\0\0\0"), "saved_model.pb is damaged"},
               {BYTES("404: Not Found"), "text of some other kind"},
               {BYTES("<html></html>"), "a web page"}};
  const char *folder = make_folder("overwritten");
  for (size_t i = 0; i < sizeof files / sizeof *files; i++) {
    write_file(scratch_path("overwritten/saved_model.pb"), files[i].contents.data,
               files[i].contents.size);
    assert_fails(try_load(folder, NULL), TFO_DATA_LOSS, files[i].said);
  }
}

static void a_graph_that_holds_a_web_page_is_none(void **state) {
  TfoScope *s = *state;
  tfo_string_length(s, tfo_str(s, "<!DOCTYPE html><html></html>"));
  assert_ok(tfo_graph_save(s, scratch_path("template.pb")));
  assert_ok(tfo_graph_load(tfo_scope_sub(s, "again"), scratch_path("template.pb")));
  assert_ok(try_load(scratch_path("template.pb"), NULL));
  assert_fails(tfo_graph_load(s, write_text("pointer.pb", LFS_POINTER)), TFO_INVALID_ARGUMENT,
               "is a Git LFS pointer");
}

static void a_model_in_memory_needs_its_files_only_while_it_loads(void **state) {
  (void)state;
  TfoModelFile files[SAMPLE_FILE_COUNT];
  for (size_t i = 0; i < SAMPLE_FILE_COUNT; i++) {
    char path[4096];
    snprintf(path, sizeof path, STORED_MODEL "/%s", files[i].name = sample_files[i]);
    files[i].contents.data = read_whole(path, &files[i].contents.size);
  }
  TfoBytes graph = files[0].contents;
  TfoModel *model;
  assert_fails(
      tfo_model_load_bytes(graph, TFO_MODEL_FILES(files[1], files[3], files[4]), NULL, &model),
      TFO_DATA_LOSS, "variables.data-00000-of-00001 is not among the files");
  assert_fails(tfo_model_load_bytes(graph, TFO_MODEL_FILES(files[3], files[4]), NULL, &model),
               TFO_DATA_LOSS, "variables/variables.index is missing");
  assert_fails(tfo_model_load_bytes(graph, TFO_MODEL_FILES(files[1], files[1]), NULL, &model),
               TFO_INVALID_ARGUMENT, "given twice");
  assert_ok(tfo_model_load_bytes(graph, (TfoModelFiles){files, SAMPLE_FILE_COUNT}, NULL, &model));
  for (size_t i = 0; i < SAMPLE_FILE_COUNT; i++) tfo_bytes_free(&files[i].contents);
  assert_sample(model);
  assert_ok(tfo_model_save(model, scratch_path("from_memory")));
  tfo_model_free(model);
  model = load_model(scratch_path("from_memory"));
  assert_sample(model);
  tfo_model_free(model);
}

static void bad_text_is_refused_with_its_cause(void **state) {
  (void)state;
  assert_ok(try_load(write_text("good.pbtxt", square), NULL));
  assert_fails(try_load(write_text("cut.pbtxt", "node { name: '}' # }\n"), NULL), TFO_DATA_LOSS,
               "GraphDef in text form is cut short");
  assert_fails(try_load(write_text("closed.pbtxt", "node { }\n} } meta_graphs { {"), NULL),
               TFO_INVALID_ARGUMENT, "line 2 closes a brace");
  assert_fails(try_load(write_text("wrong.pbtxt", "node { colour: 1 }"), NULL),
               TFO_INVALID_ARGUMENT, "has a mistake at line 1,");
  static const char *const mistakes[] = {"colour: 1", "op: Add", "name: 'b'", "attr { key: 1 }"};
  for (size_t i = 0; i < sizeof mistakes / sizeof *mistakes; i++) {
    char text[256];
    snprintf(text, sizeof text,
             "# {\r\nnode\n<\n name:\n 'a'\n '}'\n input: ['x',\n 'y']\n\n %s\n"
             " device: ''\n>\nnode {\n name: 'c'\n}\n",
             mistakes[i]);
    assert_fails(try_load(write_text("wrong.pbtxt", text), NULL), TFO_INVALID_ARGUMENT, "line 10,");
  }
  char deep[4096] = "node ";
  memset(deep + strlen(deep), '{', 4000);
  assert_fails(try_load(write_text("deep.pbtxt", deep), NULL), TFO_INVALID_ARGUMENT, "100 deep");
}

/* y = x * r + v, where r is a reference variable and v a resource, which imports share by its name.
 */
static TfoBytes graph_with_variables(void) {
  TfoScope *s = tfo_scope_new();
  TfoOutput r = tfo_variable_v2(s, TFO_SCALAR, TFO_FLOAT, .name = "r");
  TfoOutput v = tfo_var_handle_op(s, TFO_FLOAT, TFO_SCALAR, .name = "v");
  TfoOutput x = tfo_placeholder(s, TFO_FLOAT, .name = "x");
  tfo_add_v2(s, tfo_mul(s, x, r), tfo_read_variable_op(s, v, TFO_FLOAT), .name = "y");
  TfoBytes graph;
  assert_ok(tfo_graph_save_bytes(s, &graph));
  tfo_scope_free(s);
  return graph;
}

static const char *checkpoint_of(const char *name, TfoStrings keys, TfoTensors values) {
  TfoScope *s = tfo_scope_new();
  TfoSession *session;
  TfoCheckpointOptions options = TFO_CHECKPOINT_DEFAULTS;
  options.extra_keys = keys;
  options.extras = values;
  assert_ok(tfo_session_new(s, NULL, &session));
  assert_ok(tfo_checkpoint_save(s, session, scratch_path("%s", name), &options));
  tfo_session_free(session);
  tfo_scope_free(s);
  return scratch_path("%s", name);
}

static void assert_at_ten(TfoSession *session, TfoScope *s, const char *expected) {
  TfoTensor *y;
  assert_ok(tfo_session_run(session, TFO_FEEDS({tfo_scope_find(s, "x"), FLOATS(TFO_SCALAR, 10)}),
                            TFO_OUTPUTS(tfo_scope_find(s, "y")), TFO_NO_OPS, &y));
  assert_tensor(y, expected);
}

static void a_checkpoint_restores_into_each_import_by_name(void **state) {
  TfoScope *first = tfo_scope_sub(*state, "first"), *second = tfo_scope_sub(*state, "second");
  TfoBytes graph = graph_with_variables();
  assert_ok(tfo_graph_load_bytes(first, graph));
  assert_ok(tfo_graph_load_bytes(second, graph));
  tfo_bytes_free(&graph);
  const TfoTensor *two = FLOATS(TFO_SCALAR, 2), *three = FLOATS(TFO_SCALAR, 3);
  TfoStrings keys = TFO_STRINGS("r", "v");
  TfoSession *session;
  assert_ok(tfo_session_new(*state, NULL, &session));
  assert_ok(tfo_checkpoint_restore(first, session,
                                   checkpoint_of("a", keys, TFO_TENSORS(two, three)), NULL));
  assert_ok(tfo_checkpoint_restore(
      second, session, checkpoint_of("b", keys, TFO_TENSORS(three, FLOATS(TFO_SCALAR, 4))), NULL));
  assert_at_ten(session, first, "float[] 24");
  assert_at_ten(session, second, "float[] 34");

  const char *wide = checkpoint_of("c", keys, TFO_TENSORS(three, FLOATS(TFO_SHAPE(2), 1, 2)));
  const char *partial = checkpoint_of("d", TFO_STRINGS("r"), TFO_TENSORS(three));
  assert_fails(tfo_checkpoint_restore(first, session, wide, NULL), TFO_INVALID_ARGUMENT,
               "'v' is stored as float[2], but the variable 'first/v' is float[]");
  assert_fails(tfo_checkpoint_restore(first, session, partial, NULL), TFO_NOT_FOUND, "'first/v'");
  assert_at_ten(session, first, "float[] 24");
  TfoCheckpointOptions lenient = TFO_CHECKPOINT_DEFAULTS;
  lenient.allow_missing = true;
  assert_ok(tfo_checkpoint_restore(first, session, partial, &lenient));
  assert_at_ten(session, first, "float[] 34");
  tfo_session_free(session);
}

static void outer_body(TfoScope *s, TfoOutputs args, void *inner) {
  TfoOutput root = tfo_at(tfo_function_call(tfo_scope_with_op_name(s, "inner"), inner, args), 0);
  tfo_function_return(s, TFO_OUTPUTS(tfo_neg(s, root)));
}

static void inner_body(TfoScope *s, TfoOutputs args, void *user) {
  (void)user;
  tfo_function_return(s, TFO_OUTPUTS(tfo_exp(s, tfo_square(s, tfo_at(args, 0), .name = "square"))));
}

static void an_inner_tensor_is_found_fetched_and_compiled(void **state) {
  TfoScope *s = *state;
  TfoSpecs row = TFO_SPECS({TFO_FLOAT, TFO_SHAPE(-1, 2)});
  TfoFunction *outer =
      tfo_function(s, "outer", row, outer_body, tfo_function(s, "inner", row, inner_body, NULL));
  TfoOutput x = tfo_placeholder(s, TFO_FLOAT, .shape = TFO_SHAPE(-1, 2), .name = "x");
  TfoOutput y =
      tfo_at(tfo_function_call(tfo_scope_with_op_name(s, "outer"), outer, TFO_OUTPUTS(x)), 0);
  assert_ptr_equal(tfo_at(tfo_graph_likely_inputs(s), 0).op, x.op);
  assert_ptr_equal(tfo_at(tfo_graph_likely_outputs(s), 0).op, y.op);
  assert_ok(tfo_graph_save(s, scratch_path("nested.pb")));

  TfoModel *model;
  TfoModelOptions options = TFO_MODEL_DEFAULTS;
  options.outputs = TFO_STRINGS("square");
  assert_ok(tfo_model_load(scratch_path("nested.pb"), &options, &model));
  TfoOutput found = tfo_scope_find(tfo_model_scope(model), "outer/inner/square");
  assert_ptr_equal(found.op, tfo_model_output(model, NULL, "square").op);
  assert_tensor(
      call_one(model, NULL, TFO_ARGUMENTS({"x", FLOATS(TFO_SHAPE(1, 2), 3, -4)}), "square"),
      "float[1,2] [[9, 16]]");
  assert_ok(tfo_model_compile(model, scratch_path("compiled"), "net", NULL));
  tfo_model_free(model);
  size_t size;
  char *header = read_whole(scratch_path("compiled/net.h"), &size);
  assert_non_null(strstr(header, "square"));
  free(header);
}

static void misuse_is_refused(void **state) {
  (void)state;
  TfoModel *model;
  int64_t version;
  TfoBytes graph = BYTES(square);
  assert_fails(tfo_model_latest(NULL, &version), TFO_INVALID_ARGUMENT, "NULL");
  assert_fails(tfo_model_latest(STORED_MODEL, NULL), TFO_INVALID_ARGUMENT, "NULL");
  assert_int_equal(tfo_model_version(NULL), -1);
  assert_null(tfo_listing_file(NULL));
  assert_int_equal(tfo_graph_likely_inputs(NULL).count, 0);
  assert_fails(tfo_model_load_bytes(graph, TFO_NO_MODEL_FILES, NULL, NULL), TFO_INVALID_ARGUMENT,
               "NULL");
  assert_fails(tfo_model_load_bytes((TfoBytes){NULL, 3}, TFO_NO_MODEL_FILES, NULL, &model),
               TFO_INVALID_ARGUMENT, "NULL");
  const TfoModelFiles bad_files[] = {
      {NULL, 1}, TFO_MODEL_FILES({NULL, graph}), TFO_MODEL_FILES({"a", {NULL, 1}})};
  for (int i = 0; i < 3; i++)
    assert_fails(tfo_model_load_bytes(graph, bad_files[i], NULL, &model), TFO_INVALID_ARGUMENT,
                 "NULL");

  TfoModelOptions options = TFO_MODEL_DEFAULTS;
  const char *const names[] = {NULL, "", ":", ":0", "/", "y:", "y:-1", "y:99999999999", "^y"};
  for (size_t i = 0; i < 2 * sizeof names / sizeof *names; i++) {
    options.inputs = (TfoStrings){&names[i / 2], i % 2};
    options.outputs = (TfoStrings){&names[i / 2], 1 - i % 2};
    assert_fails(try_load(STORED_MODEL, &options), i < 2 ? TFO_INVALID_ARGUMENT : TFO_NOT_FOUND,
                 "");
  }
  options = (TfoModelOptions)TFO_MODEL_DEFAULTS;
  options.signature = "absent";
  assert_fails(try_load(STORED_MODEL, &options), TFO_NOT_FOUND, "no signature 'absent'");
  options.signature = NULL;
  options.checkpoint = "absent";
  assert_fails(try_load(STORED_MODEL, &options), TFO_NOT_FOUND, "no checkpoint 'absent'");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(the_highest_finished_version_is_taken),
      cmocka_unit_test(what_is_no_model_is_named),
      cmocka_unit_test(a_git_lfs_pointer_is_named_wherever_it_is),
      graph_test(a_pointer_in_the_place_of_an_asset_that_nothing_reads_is_passed_over),
      cmocka_unit_test(a_saved_model_file_that_holds_something_else_is_a_loss),
      graph_test(a_graph_that_holds_a_web_page_is_none),
      cmocka_unit_test(a_model_in_memory_needs_its_files_only_while_it_loads),
      cmocka_unit_test(bad_text_is_refused_with_its_cause),
      graph_test(a_checkpoint_restores_into_each_import_by_name),
      graph_test(an_inner_tensor_is_found_fetched_and_compiled),
      cmocka_unit_test(misuse_is_refused),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
