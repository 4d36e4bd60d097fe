#include "sample.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { WHOLE_LINE = -2, LINE_NUMBER = -1, MAX_KEPT = 512 };

static void build_twice(TfoScope *body, TfoOutputs args, void *user) {
  (void)user;
  tfo_function_return(body, TFO_OUTPUTS(tfo_add_v2(body, args.data[0], args.data[0])));
}

static TfoOutput new_asset(TfoScope *s, const char *name, const char *text) {
  write_file(scratch_path("%s", name), text, strlen(text));
  return tfo_str(s, scratch_path("%s", name));
}

void export_sample(const char *path) {
  TfoScope *s = tfo_scope_new();
  TfoOutput w =
      tfo_var_from(s, "w", tfo_constant(s, TFO_FLOAT, TFO_SHAPE(2, 2), (float[]){1, 2, 3, 4}));
  TfoOutput b = tfo_var_from(s, "b", tfo_f32s(s, TFO_FLOATS(.5F, -.5F)), .trainable = false);
  TfoOutput x = tfo_placeholder(s, TFO_FLOAT, .shape = TFO_SHAPE(-1, 2), .name = "x");
  TfoScope *dense = tfo_scope_sub(s, "dense");
  TfoOutput product = tfo_mat_mul(dense, x, tfo_var_read(dense, w));
  TfoOutput y = tfo_add_v2(dense, product, tfo_var_read(dense, b), .name = "y");
  TfoFunction *twice =
      tfo_function(s, "twice", TFO_SPECS({TFO_FLOAT, TFO_SHAPE(-1, 2)}), build_twice, NULL);
  TfoOutput doubled = tfo_at(tfo_function_call(s, twice, TFO_OUTPUTS(y)), 0);

  TfoOutput vector = tfo_placeholder(s, TFO_FLOAT, .shape = TFO_SHAPE(-1));
  TfoOutput factor = tfo_placeholder_with_default(s, tfo_f32(s, 3), TFO_SCALAR);

  TfoOutput indices = tfo_placeholder(s, TFO_INT64, .shape = TFO_SHAPE(-1, 2));
  TfoOutput values = tfo_placeholder(s, TFO_FLOAT, .shape = TFO_SHAPE(-1));
  TfoOutput sizes = tfo_placeholder(s, TFO_INT64, .shape = TFO_SHAPE(2));
  TfoOutput sparse = tfo_sparse_tensor_dense_mat_mul(s, indices, values, sizes, tfo_var_read(s, w));

  TfoOutput colours = new_asset(s, "colours.txt", "red\ngreen\nblue\n");
  TfoOutput note = new_asset(s, "note.txt", "hello");
  TfoOutput words = tfo_placeholder(s, TFO_STRING, .shape = TFO_SHAPE(-1));
  TfoOutput vocabulary = tfo_hash_table_v2(s, TFO_STRING, TFO_INT64, .shared_name = "vocabulary");
  TfoOp *fill =
      tfo_initialize_table_from_text_file_v2(s, vocabulary, colours, WHOLE_LINE, LINE_NUMBER);
  TfoOutput counts = tfo_mutable_hash_table_v2(s, TFO_STRING, TFO_INT64, .shared_name = "counts");
  TfoOp *count = tfo_lookup_table_insert_v2(s, counts, tfo_str(s, "green"), tfo_i64(s, 7));

  TfoSignatures signatures = TFO_SIGNATURES(
      {"serving_default", TFO_PORTS({"x", x}), TFO_PORTS({"y", y}, {"twice", doubled})},
      {"scale", TFO_PORTS({"x", vector}, {"factor", factor}),
       TFO_PORTS({"y", tfo_mul(s, vector, factor)})},
      {"sparse", TFO_PORTS({"m.indices", indices}, {"m.values", values}, {"m.dense_shape", sizes}),
       TFO_PORTS({"product", sparse})},
      {"words", TFO_PORTS({"words", words}),
       TFO_PORTS({"ids", tfo_lookup_table_find_v2(s, vocabulary, words, tfo_i64(s, -1))},
                 {"counts", tfo_lookup_table_find_v2(s, counts, words, tfo_i64(s, 0))})},
      {"note", TFO_NO_PORTS, TFO_PORTS({"text", tfo_read_file(s, note)})});
  TfoExportOptions options = TFO_EXPORT_DEFAULTS;
  options.assets = TFO_OUTPUTS(colours, note);
  options.init_ops = TFO_OPS(fill);

  TfoSession *session;
  assert_ok(tfo_session_new(s, NULL, &session));
  assert_ok(tfo_var_initialize(session));
  assert_ok(tfo_session_run(session, TFO_NO_FEEDS, TFO_NO_OUTPUTS, TFO_OPS(count), NULL));
  assert_ok(tfo_model_export(session, path, signatures, &options));
  tfo_session_free(session);
  tfo_scope_free(s);
  unlink(scratch_path("colours.txt"));
  unlink(scratch_path("note.txt"));
}

void assert_sample(TfoModel *model) {
  TfoArguments x = TFO_ARGUMENTS({"x", FLOATS(TFO_SHAPE(1, 2), 1, 10)});
  assert_tensor(call_one(model, NULL, x, "y"), "float[1,2] [[31.5, 41.5]]");
  assert_tensor(call_one(model, NULL, x, "twice"), "float[1,2] [[63, 83]]");
  assert_tensor(call_one(model, "scale", TFO_ARGUMENTS({"x", FLOATS(TFO_SHAPE(2), 1, 2)}), "y"),
                "float[2] [3, 6]");
  TfoArguments m = TFO_ARGUMENTS({"m.indices", INT64S(TFO_SHAPE(1, 2), 1, 1)},
                                 {"m.values", FLOATS(TFO_SHAPE(1), 2)},
                                 {"m.dense_shape", INT64S(TFO_SHAPE(2), 2, 2)});
  assert_tensor(call_one(model, "sparse", m, "product"), "float[2,2] [[0, 0], [6, 8]]");
  TfoArguments words = TFO_ARGUMENTS({"words", TEXTS(TFO_SHAPE(3), "blue", "grey", "green")});
  assert_tensor(call_one(model, "words", words, "ids"), "int64[3] [2, -1, 1]");
  assert_tensor(call_one(model, "words", words, "counts"), "int64[3] [0, 0, 7]");
  assert_tensor(call_one(model, "note", TFO_NO_ARGUMENTS, "text"), "string[] \"hello\"");
}

TfoModel *load_model(const char *path) {
  TfoModel *model;
  assert_ok(tfo_model_load(path, NULL, &model));
  return model;
}

static TfoTensor *kept[MAX_KEPT];
static size_t kept_count;

static void free_kept(void) {
  while (kept_count) tfo_tensor_free(kept[--kept_count]);
}

const TfoTensor *kept_tensor(TfoDType dtype, TfoShape shape, const void *values) {
  if (!kept_count) atexit(free_kept);
  assert_true(kept_count < MAX_KEPT);
  assert_ok(tfo_tensor_new(dtype, shape, values, &kept[kept_count]));
  return kept[kept_count++];
}

TfoError *try_call(TfoModel *model, const char *signature, TfoArguments inputs,
                   const char *output) {
  TfoTensor *result = (TfoTensor *)&result;
  TfoError *error = tfo_model_call(model, signature, inputs, TFO_STRINGS(output), &result);
  assert_true(!error != !result);
  tfo_tensor_free(result);
  return error;
}

TfoTensor *call_one(TfoModel *model, const char *signature, TfoArguments inputs,
                    const char *output) {
  TfoTensor *result;
  assert_ok(tfo_model_call(model, signature, inputs, TFO_STRINGS(output), &result));
  return result;
}

char *read_whole(const char *path, size_t *size) {
  FILE *file = fopen(path, "rb");
  assert_non_null(file);
  fseek(file, 0, SEEK_END);
  *size = ftell(file);
  fseek(file, 0, SEEK_SET);
  char *text = calloc(*size + 1, 1);
  assert_int_equal(fread(text, 1, *size, file), *size);
  fclose(file);
  return text;
}
