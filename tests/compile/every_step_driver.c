/* Usage: every_step_driver FOLDER
 *
 * Compiles a model that has every kind of step, and keys that try to break out of the C, as "net".
 * Compiles a second as "step", a name that the kernels use too. Writes the engine's results for
 * both as case.c (targets/case.h). */
#include <stdlib.h>

#include "written.h"

enum { BATCH = 3, SIDE = 40, TOKENS = 7, WORDS = 50, WIDTH = 20 };

static TfoOutput scaled_weights(TfoScope *s, TfoShape shape) {
  return tfo_mul(s, random_weights(s, shape), tfo_f32(s, 0.2F));
}

static TfoOutput conv(TfoScope *s, TfoOutput x, TfoShape filter) {
  return tfo_conv2d(s, x, scaled_weights(s, filter), TFO_INTS(1, 1, 1, 1), "SAME");
}

static TfoOutput depthwise(TfoScope *s, TfoOutput x, int64_t channels) {
  return tfo_depthwise_conv2d_native(s, x, scaled_weights(s, TFO_SHAPE(3, 3, channels, 1)),
                                     TFO_INTS(1, 1, 1, 1), "SAME");
}

static TfoOutput see(TfoScope *s, TfoOutput image) {
  TfoOutput x = tfo_mul(s, tfo_cast(s, image, TFO_FLOAT), tfo_f32(s, 1.0F / 128));
  x = tfo_relu(s, conv(s, x, TFO_SHAPE(3, 3, 3, 9)));
  TfoOutput wide = tfo_relu6(s, conv(s, x, TFO_SHAPE(1, 1, 9, 96)));
  x = tfo_add_v2(s, x, conv(s, tfo_relu6(s, depthwise(s, wide, 96)), TFO_SHAPE(1, 1, 96, 9)));
  x = tfo_max_pool(s, x, TFO_INTS(1, 8, 8, 1), TFO_INTS(1, 8, 8, 1), "VALID");
  TfoOutput sizes = tfo_mul(s, tfo_shape(s, x), tfo_i32s(s, TFO_INTS(1, 2, 2, 1)));
  x = tfo_conv2d_backprop_input(s, sizes, scaled_weights(s, TFO_SHAPE(3, 3, 9, 9)),
                                depthwise(s, x, 9), TFO_INTS(1, 2, 2, 1), "SAME");
  return tfo_resize_bilinear(s, x, tfo_i32s(s, TFO_INTS(7, 3)));
}

/* An LSTM's time step, for rows of WIDTH floats that are its state too. */
static TfoOutput remember(TfoScope *s, TfoOutput x) {
  TfoOutput z = tfo_mat_mul(s, x, scaled_weights(s, TFO_SHAPE(WIDTH, 4 * WIDTH)));
  const TfoOutput *gates = tfo_split(s, tfo_i32(s, 1), z, 4).data;
  TfoOutput state = tfo_add_v2(s, tfo_mul(s, tfo_sigmoid(s, gates[1]), x),
                               tfo_mul(s, tfo_sigmoid(s, gates[0]), tfo_tanh(s, gates[2])));
  return tfo_mul(s, tfo_sigmoid(s, gates[3]), tfo_tanh(s, state));
}

static TfoOutput read_words(TfoScope *s, TfoOutput ids) {
  TfoOutput last = tfo_i32(s, -1);
  TfoOutput x = tfo_gather_v2(s, random_weights(s, TFO_SHAPE(WORDS, WIDTH)), ids, tfo_i32(s, 0));
  TfoOutput d = tfo_sub(s, x, tfo_mean(s, x, last, .keep_dims = true));
  TfoOutput variance = tfo_mean(s, tfo_square(s, d), last, .keep_dims = true);
  x = tfo_mul(s, d, tfo_rsqrt(s, tfo_add_v2(s, variance, tfo_f32(s, 1e-3F))));
  TfoOutput keys = tfo_batch_mat_mul_v2(s, x, scaled_weights(s, TFO_SHAPE(WIDTH, WIDTH)));
  TfoOutput scores = tfo_batch_mat_mul_v2(s, x, keys, .adj_y = true);
  x = tfo_batch_mat_mul_v2(s, tfo_softmax(s, scores), x);
  x = tfo_sin(s, tfo_erf(s, tfo_batch_mat_mul_v2(s, x, keys, .adj_x = true)));
  return tfo_softmax(s, tfo_cumsum(s, remember(s, tfo_sum(s, x, last)), last));
}

static TfoModel *every_step_model(void) {
  TfoScope *s = tfo_scope_new();
  TfoOutput image = tfo_placeholder(s, TFO_UINT8, .shape = TFO_SHAPE(-1, SIDE, SIDE, 3));
  TfoOutput ids = tfo_placeholder(s, TFO_INT64, .shape = TFO_SHAPE(-1, TOKENS));
  TfoOutput chances = read_words(s, ids);
  TfoTopKV2Outputs best = tfo_top_k_v2(s, chances, tfo_i32(s, 3));
  TfoPorts outputs =
      TFO_PORTS({"*/ #error \"\n?\?/", see(s, image)}, {"1 \xc3\xa9\\", best.values},
                {"INT", best.indices}, {"errno", tfo_less(s, ids, tfo_i64(s, 20))},
                {"net_weights", chances}, {"workspace", tfo_cast(s, ids, TFO_INT16)});
  return model_of_signature(
      s, (TfoSignature){"/* a */ b", TFO_PORTS({"class", image}, {"int", ids}), outputs});
}

static TfoOutput second_formula(TfoScope *s, TfoOutput x) { return tfo_softmax(s, x); }

static void write_port(FILE *file, const TfoTensor *tensor, bool is_input) {
  size_t size = tfo_tensor_count(tensor) * tfo_dtype_size(tfo_tensor_dtype(tensor));
  fprintf(file, "  {%d, %d, %zu, (const unsigned char[]){", is_input,
          tfo_tensor_dtype(tensor) == TFO_FLOAT, size);
  for (size_t i = 0; i < size; i++)
    fprintf(file, "%d,%s", ((const uint8_t *)tfo_tensor_data(tensor))[i], i % 32 ? "" : "\n");
  fputs("}},\n", file);
}

/* Frees the model and the inputs. */
static void write_case(FILE *file, const char *folder, const char *name, TfoModel *model,
                       TfoTensor *const *inputs) {
  assert_ok(tfo_model_compile(model, folder, name, NULL));
  const TfoSignature *signature = tfo_model_signatures(model).data;
  TfoArgument arguments[2];
  size_t input_count = signature->inputs.count, count = input_count + signature->outputs.count;
  fprintf(file, "#include \"%s.h\"\nstatic const CasePort ports_of_%s[] = {\n", name, name);
  for (size_t i = 0; i < input_count; i++) {
    arguments[i] = (TfoArgument){signature->inputs.data[i].key, inputs[i]};
    write_port(file, inputs[i], true);
  }
  for (size_t i = 0; i < signature->outputs.count; i++) {
    TfoTensor *result;
    assert_ok(tfo_model_call(model, NULL, (TfoArguments){arguments, input_count},
                             TFO_STRINGS(signature->outputs.data[i].key), &result));
    write_port(file, result, false);
    tfo_tensor_free(result);
  }
  fprintf(file, "};\nstatic int run_%s(void **at, void *workspace) {\n  return %s_run(%d,", name,
          name, BATCH);
  for (size_t i = 0; i < count; i++) fprintf(file, " at[%zu],", i);
  fprintf(file, " workspace);\n}\n");
  fprintf(file, "const Case %s_case = {%d, %zu, ports_of_%s, %s_workspace_bytes, run_%s};\n", name,
          BATCH, count, name, name, name);
  for (size_t i = 0; i < input_count; i++) tfo_tensor_free(inputs[i]);
  tfo_model_free(model);
}

static const char *output_folder;

static void write_both_cases(void **state) {
  (void)state;
  uint8_t pixels[BATCH * SIDE * SIDE * 3];
  int64_t words[BATCH * TOKENS];
  uint64_t seed = 1;
  for (size_t i = 0; i < sizeof pixels; i++) pixels[i] = (uint8_t)next_random(&seed);
  for (int i = 0; i < BATCH * TOKENS; i++) words[i] = (int64_t)(next_random(&seed) % WORDS);
  TfoTensor *inputs[3] = {[2] = random_tensor(TFO_SHAPE(BATCH, 5), 2)};
  assert_ok(tfo_tensor_new(TFO_UINT8, TFO_SHAPE(BATCH, SIDE, SIDE, 3), pixels, &inputs[0]));
  assert_ok(tfo_tensor_new(TFO_INT64, TFO_SHAPE(BATCH, TOKENS), words, &inputs[1]));
  char path[4096];
  snprintf(path, sizeof path, "%s/case.c", output_folder);
  FILE *file = fopen(path, "w");
  assert_non_null(file);
  fputs("#include <errno.h>\n#include \"case.h\"\n", file);
  write_case(file, output_folder, "net", every_step_model(), inputs);
  write_case(file, output_folder, "step", model_of_formula(second_formula, TFO_SHAPE(-1, 5)),
             inputs + 2);
  fprintf(file, "_Static_assert(NET_OUTPUT_INT_COUNT(%d) == %d, \"\");\n", BATCH, BATCH * 3);
  assert_int_equal(fclose(file), 0);
}

int main(int argc, char **argv) {
  if (argc != 2) return 2;
  output_folder = argv[1];
  const struct CMUnitTest tests[] = {cmocka_unit_test(write_both_cases)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
