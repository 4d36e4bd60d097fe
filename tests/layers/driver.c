/* Runs the layers' cases for tests/interop/nn_layers_test.py.
 *
 *   driver MODE CHECKPOINT [FOLDER]
 *
 * The checkpoint has each case's "x", "dy" and weights under its name. The output is a line with a
 * key and then a .npy file, for each result. The modes are "graph", in which the batch size is
 * open, "body", "eager", and "compile", which writes a model and its C in the folder. */
#include <stdlib.h>
#include <string.h>

#include "layers/cases.h"

enum { MAX_CASES = 200, MAX_RESULTS = 1000, KEY_SIZE = 120 };

static TfoCheckpoint *checkpoint;
static const char *prefix;

static struct {
  char keys[MAX_RESULTS][KEY_SIZE];
  TfoOutput values[MAX_RESULTS];
  size_t count;
} results;

static TfoFeed feeds[MAX_CASES];
static size_t feed_count;

static void check(TfoError *error) {
  if (!error) return;
  fprintf(stderr, "%s\n", tfo_error_message(error));
  exit(1);
}

static TfoTensor *given(const LayerCase *c, const char *name) {
  char key[KEY_SIZE];
  snprintf(key, sizeof key, "%s/%s", c->name, name);
  TfoTensor *tensor = NULL;
  check(tfo_checkpoint_read(checkpoint, key, &tensor));
  return tensor;
}

static TfoOutput constant(TfoScope *s, const LayerCase *c, const char *name) {
  TfoTensor *tensor = given(c, name);
  TfoOutput value = tfo_const(s, tensor, TFO_FLOAT);
  tfo_tensor_free(tensor);
  return value;
}

static TfoOutput fed(TfoScope *s, const LayerCase *c) {
  TfoTensor *tensor = given(c, "x");
  TfoShape shape = tfo_tensor_shape(tensor);
  int64_t dims[TFO_MAX_RANK] = {-1};
  for (int i = 1; i < shape.rank; i++) dims[i] = shape.dims[i];
  TfoOutput x = tfo_placeholder(s, TFO_FLOAT, .shape = {dims, shape.rank});
  feeds[feed_count++] = (TfoFeed){x, tensor};
  return x;
}

static void add_result(const char *kind, const char *name, TfoOutput value) {
  snprintf(results.keys[results.count], KEY_SIZE, "%s %s", kind, name);
  results.values[results.count++] = value;
}

static void write_result(const char *key, TfoTensor *tensor) {
  TfoBytes npy;
  check(tfo_npy_save_bytes(tensor, &npy));
  puts(key);
  fwrite(npy.data, 1, npy.size, stdout);
  tfo_bytes_free(&npy);
  tfo_tensor_free(tensor);
}

static void write_results(TfoScope *s, TfoSession *session, TfoOps targets) {
  static TfoTensor *tensors[MAX_RESULTS];
  check(tfo_scope_take_error(s));
  if (session)
    check(tfo_session_run(session, (TfoFeeds){feeds, feed_count},
                          (TfoOutputs){results.values, results.count}, targets, tensors));
  for (size_t i = 0; i < results.count; i++) {
    if (!session) check(tfo_output_value(results.values[i], &tensors[i]));
    write_result(results.keys[i], tensors[i]);
  }
  results.count = 0;
}

static void write_weights(TfoScope *s, TfoSession *session, const char *kind) {
  TfoOutputs all = tfo_var_all(s);
  for (size_t i = 0; i < all.count; i++)
    add_result(kind, tfo_var_name(all.data[i]), tfo_var_read(s, all.data[i]));
  write_results(s, session, TFO_NO_OPS);
}

static TfoScope *scope_for(TfoScope *root, const LayerCase *c) {
  return tfo_scope_with_training(tfo_scope_sub(root, c->name), c->training);
}

static void build_body(TfoScope *body, TfoOutputs args, void *user) {
  tfo_function_return(body, TFO_OUTPUTS(((const LayerCase *)user)->build(body, args.data[0])));
}

static TfoOutput called(TfoScope *s, const LayerCase *c, TfoOutput x) {
  TfoSpecs specs = TFO_SPECS({TFO_FLOAT, tfo_output_shape(x)});
  TfoFunction *function = tfo_function(s, c->name, specs, build_body, (void *)c);
  return tfo_at(tfo_function_call(s, function, TFO_OUTPUTS(x)), 0);
}

static void add_gradients(TfoScope *s, const LayerCase *c, TfoOutput x, TfoOutput y) {
  TfoOutput xs[MAX_CASES] = {x};
  TfoOutputs trainable = tfo_var_trainable(s);
  size_t count = 1, length = strlen(c->name);
  for (size_t i = 0; i < trainable.count; i++) {
    const char *name = tfo_var_name(trainable.data[i]);
    if (strncmp(name, c->name, length) == 0 && name[length] == '/') xs[count++] = trainable.data[i];
  }
  TfoOutputs gradients =
      tfo_gradients(s, TFO_OUTPUTS(y), (TfoOutputs){xs, count}, TFO_OUTPUTS(constant(s, c, "dy")));
  add_result("y", c->name, y);
  add_result("gradient", c->name, tfo_at(gradients, 0));
  for (size_t i = 1; i < count; i++)
    add_result("gradient", tfo_var_name(xs[i]), tfo_at(gradients, i));
}

/* The engine's optimizer takes most of the time, so only a thorough run has it. */
static TfoSession *restored_session(TfoScope *s) {
  /* graph_options { rewrite_options { disable_meta_optimizer: true } } */
  static const unsigned char unoptimized[] = {0x52, 0x05, 0x52, 0x03, 0x98, 0x01, 0x01};
  TfoSessionOptions options = TFO_SESSION_DEFAULTS;
  if (!getenv("TFOPS_THOROUGH")) options.config = (TfoBytes){unoptimized, sizeof unoptimized};
  TfoSession *session = NULL;
  check(tfo_session_new(s, &options, &session));
  check(tfo_checkpoint_restore(s, session, prefix, NULL));
  return session;
}

static void run_graph(TfoScope *root, bool in_bodies) {
  TfoOutput ys[MAX_CASES];
  size_t count = 0;
  for (const LayerCase *c = layer_cases; c->name; c++, count++) {
    TfoScope *s = scope_for(root, c);
    TfoOutput x = fed(s, c);
    ys[count] = in_bodies ? called(s, c, x) : c->build(s, x);
    add_gradients(s, c, x, ys[count]);
  }
  TfoOp *updates = tfo_var_pending_updates(root, (TfoOutputs){ys, count});
  TfoSession *session = restored_session(root);
  write_results(root, session, TFO_OPS(updates));
  write_weights(root, session, "after");
  tfo_session_free(session);
}

static void run_eagerly(TfoScope *root) {
  for (const LayerCase *c = layer_cases; c->name; c++)
    c->build(tfo_scope_sub(root, c->name), constant(root, c, "x"));
  write_weights(root, NULL, "initial");
  check(tfo_checkpoint_restore(root, NULL, prefix, NULL));
  for (const LayerCase *c = layer_cases; c->name; c++) {
    TfoScope *s = tfo_scope_with_reuse(scope_for(root, c));
    TfoOutput x = constant(s, c, "x");
    add_gradients(s, c, x, c->build(s, x));
  }
  write_results(root, NULL, TFO_NO_OPS);
  write_weights(root, NULL, "after");
}

static void export_cases(TfoScope *root, const char *folder) {
  TfoPort inputs[MAX_CASES], outputs[MAX_CASES];
  size_t count = 0;
  for (const LayerCase *c = layer_cases; c->name; c++) {
    if (c->training) continue;
    inputs[count] = (TfoPort){c->name, fed(root, c)};
    outputs[count] = (TfoPort){c->name, c->build(scope_for(root, c), inputs[count].output)};
    count++;
  }
  TfoSession *session = restored_session(root);
  check(tfo_model_export(session, folder,
                         TFO_SIGNATURES({"serving_default", {inputs, count}, {outputs, count}}),
                         NULL));
  tfo_session_free(session);
}

/* A frozen model runs the same plan as the C that is written. */
static void run_compiled(TfoScope *root, const char *folder) {
  export_cases(root, folder);
  TfoModel *model = NULL;
  check(tfo_model_load(folder, NULL, &model));
  check(tfo_model_compile(model, folder, "net", NULL));
  tfo_model_free(model);

  TfoArgument arguments[MAX_CASES];
  const char *names[MAX_CASES];
  TfoTensor *tensors[MAX_CASES];
  size_t count = 0;
  for (const LayerCase *c = layer_cases; c->name; c++) {
    if (c->training) continue;
    names[count] = c->name;
    arguments[count] = (TfoArgument){c->name, feeds[count].tensor};
    count++;
  }
  TfoModelOptions options = TFO_MODEL_DEFAULTS;
  options.frozen = true;
  check(tfo_model_load(folder, &options, &model));
  check(tfo_model_call(model, NULL, (TfoArguments){arguments, count}, (TfoStrings){names, count},
                       tensors));
  for (size_t i = 0; i < count; i++) {
    fputs("y ", stdout);
    write_result(names[i], tensors[i]);
  }
  tfo_model_free(model);
}

int main(int argc, char **argv) {
  if (argc < 3) return 2;
  const char *mode = argv[1];
  prefix = argv[2];
  check(tfo_checkpoint_open(prefix, &checkpoint));
  TfoScope *root = strcmp(mode, "eager") == 0 ? tfo_eager_new(NULL) : tfo_scope_new();
  if (tfo_eager_is_on(root))
    run_eagerly(root);
  else if (argc > 3)
    run_compiled(root, argv[3]);
  else
    run_graph(root, strcmp(mode, "body") == 0);
  for (size_t i = 0; i < feed_count; i++) tfo_tensor_free((TfoTensor *)feeds[i].tensor);
  tfo_scope_free(root);
  tfo_checkpoint_free(checkpoint);
  return 0;
}
