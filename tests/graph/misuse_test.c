/* Calls every function of the core headers with a seeded mix of sound and unsound arguments. */
#include <math.h>
#include <tfops/builder.h>
#include <tfops/engine.h>

#include "support/support.h"

static uint64_t seed;
static FILE *sink;
static TfoScope *graph, *eager, *other, *closed_body;
static TfoOutput values[5];
static TfoFunction *functions[2];
static TfoTensor *tensors[2];
static TfoSession *session;
static TfoCall *call;
static long errors, successes;

#define ANY(Type, ...) \
  ((Type[]){__VA_ARGS__}[next_random(&seed) % (sizeof((Type[]){__VA_ARGS__}) / sizeof(Type))])

static TfoScope *scope(void) {
  return ANY(TfoScope *, graph, graph, eager, eager, closed_body, NULL);
}
static int number(void) { return ANY(int, 0, 0, 1, 2, -1, -2, 300, INT32_MAX, INT32_MIN + 1); }
static size_t size(void) { return ANY(size_t, 0, 1, 4, SIZE_MAX, SIZE_MAX / 2); }
static TfoOp *op(void) { return values[next_random(&seed) % 5].op; }
static TfoOutput value(void) { return (TfoOutput){op(), next_random(&seed) % 4 ? 0 : number()}; }
static TfoFunction *function(void) { return ANY(TfoFunction *, functions[0], functions[1], NULL); }
static TfoTensor *tensor(void) { return ANY(TfoTensor *, tensors[0], tensors[1], NULL); }
static TfoSession *some_session(void) { return ANY(TfoSession *, session, session, NULL); }
static FILE *file(void) { return ANY(FILE *, sink, NULL); }

static const char *text(void) {
  return ANY(const char *, NULL, "", "a", "Neg", "T", "Const:9", "/cpu:0", "%s%n", "\xff");
}

static TfoDType dtype(void) {
  return (TfoDType)ANY(int, TFO_FLOAT, TFO_FLOAT, TFO_INT32, TFO_BOOL, TFO_VARIANT, 0, 27, 101, -1);
}

static TfoShape shape(void) {
  static const int64_t one[] = {1}, negative[] = {-5}, huge[] = {INT64_MAX, INT64_MAX};
  return ANY(TfoShape, {NULL, 0}, {one, 1}, {NULL, -1}, {NULL, 3}, {one, -9}, {negative, 1},
             {huge, 1}, {huge, 2}, {one, 1000});
}

static TfoBytes bytes(void) {
  return ANY(TfoBytes, {NULL, 0}, {NULL, 5}, {"\x0a\x05xx", 4}, {"x", SIZE_MAX});
}

/* A list of one item or none, a NULL list with a count, or one with an absurd count. */
#define LIST(List, Item, item) \
  ((List){ANY(int, 1, 1, 1, 0) ? (Item[]){item} : NULL, ANY(size_t, 1, 1, 1, 0, SIZE_MAX)})
#define OUTPUTS LIST(TfoOutputs, TfoOutput, value())
#define OPS LIST(TfoOps, TfoOp *, op())
#define OUT(pointer) (next_random(&seed) % 8 ? (pointer) : NULL)

static void note(TfoError *error) {
  if (error) assert_true(tfo_error_code(error) != TFO_OK && *tfo_error_message(error));
  ++*(error ? &errors : &successes);
  tfo_error_free(error);
}

static void clear(void) {
  note(tfo_scope_take_error(graph));
  note(tfo_scope_take_error(eager));
  tfo_error_free(tfo_scope_take_error(other));
}

/* Each statement starts on sound scopes. */
#define STEP(...) ((void)(__VA_ARGS__), clear())

static TfoTensor *made;

static void note_tensor(TfoError *error) {
  if (error) assert_null(made);
  tfo_tensor_free(made);
  made = NULL;
  note(error);
}

static void body(TfoScope *s, TfoOutputs args, void *misbehave) {
  if (!misbehave) closed_body = s;
  tfo_function_return(s, misbehave ? OUTPUTS : args);
  if (!misbehave) values[3] = args.data[0];
}

static void misuse_tensors(void) {
  static int64_t cells[2];
  note_tensor((tfo_tensor_new)(dtype(), shape(), OUT(cells), OUT(&made)));
  note_tensor(tfo_tensor_from_bytes(shape(), OUT((TfoBytes[]){bytes()}), OUT(&made)));
  note_tensor(tfo_tensor_zeros(dtype(), shape(), OUT(&made)));
  note_tensor(tfo_tensor_wrap(dtype(), shape(), OUT(cells), size(), OUT(&made)));
  note_tensor(tfo_tensor_copy(tensor(), OUT(&made)));
  note_tensor(tfo_engine_adopt_tensor(NULL, OUT(&made)));
  note(tfo_tensor_set_string(tensor(), size(), bytes()));
  tfo_tensor_dtype(tensor()), tfo_tensor_shape(tensor()), tfo_tensor_count(tensor());
  tfo_tensor_data(tensor()), tfo_tensor_mutable_data(tensor()), tfo_engine_tensor(tensor());
  tfo_tensor_string(tensor(), size());
  tfo_tensor_print(tensor(), file());
  tfo_dtype_name(dtype()), tfo_dtype_size(dtype());
  note(tfo_error_new((TfoCode)number(), ANY(const char *, NULL, "%n")));
  STEP((tfo_constant)(scope(), dtype(), shape(), OUT(cells)));
  STEP(tfo_f32(scope(), NAN), tfo_f64(scope(), 1), tfo_i32(scope(), 1), tfo_i64(scope(), 1));
  STEP(tfo_bool(scope(), true), tfo_str(scope(), text()));
  STEP(tfo_scalar(scope(), dtype(), ANY(double, 1, -1e300, NAN, INFINITY)));
  STEP(tfo_i32s(scope(), LIST(TfoInts, int64_t, INT64_MAX)));
  STEP(tfo_i64s(scope(), LIST(TfoInts, int64_t, 1)));
  STEP(tfo_f32s(scope(), LIST(TfoFloats, float, 1)));
  STEP(tfo_strs(scope(), LIST(TfoStrings, const char *, text())));
}

static void misuse_scopes(void) {
  STEP(tfo_scope_free(tfo_scope_sub(scope(), text())));
  STEP(tfo_neg(tfo_scope_with_op_name(scope(), text()), value()));
  STEP(tfo_neg(tfo_scope_with_device(scope(), text()), value()));
  STEP(tfo_neg(tfo_scope_with_control_inputs(scope(), OPS), value()));
  STEP(tfo_neg(tfo_scope_without_control_inputs(scope()), value()));
  STEP(tfo_neg(tfo_scope_with_colocation(scope(), op()), value()));
  STEP(tfo_scope_with_kernel_label(scope(), text()));
  STEP(tfo_scope_with_xla_cluster(scope(), text()));
  STEP(tfo_scope_unique_name(scope(), text()));
  STEP(tfo_scope_find(scope(), text()));
  STEP(tfo_scope_fail(scope(), NULL));
  STEP(tfo_scope_fail(scope(), tfo_error_new(TFO_ABORTED, "mine")));
  STEP(tfo_eager_release(tfo_eager_keep(scope(), value())));
  STEP(tfo_engine_adopt_output(scope(), tfo_engine_output(value())));
  note(tfo_scope_take_error(scope()));
  tfo_scope_error(scope()), tfo_scope_next_op(scope(), op()), tfo_eager_is_on(scope());
  tfo_engine_graph(scope()), tfo_engine_context(scope());
  tfo_engine_op(op()), tfo_engine_handle(value());
}

static void misuse_ops(void) {
  TfoInput readers[4];
  tfo_op_name(op()), tfo_op_type(op()), tfo_op_device(op()), tfo_op_attrs(op());
  tfo_op_inputs(op()), tfo_op_outputs(op()), tfo_op_control_inputs(op());
  tfo_op_attr(op(), text()), tfo_input_source((TfoInput){op(), number()});
  tfo_output_dtype(value()), tfo_output_is_ref(value()), tfo_output_shape(value());
  tfo_output_consumers(value(), OUT(readers), ANY(size_t, 0, 4));
  tfo_builder_input(op(), number()), tfo_builder_inputs(op(), number());
  tfo_builder_output(op(), number()), tfo_builder_outputs(op(), number());
  tfo_builder_view(op(), NULL), tfo_builder_build(scope(), NULL, NULL, NULL);
  tfo_builder_print(NULL, NULL, file());
  tfo_op_print(op(), file());
  note_tensor(tfo_output_value(value(), OUT(&made)));
  STEP(tfo_at(OUTPUTS, size()), tfo_outputs_op(OUTPUTS));
  STEP(tfo_add_n(scope(), OUTPUTS, .N = number(), .name = text(), .control_inputs = OPS));
  STEP(tfo_ensure_shape(scope(), value(), shape()));
  STEP(tfo_const(scope(), tensor(), dtype()));
  STEP(tfo_add_n_inst(op()));
  TfoAttr attr = {text(), (TfoAttrKind)ANY(int, 0, 4, 6, 10, 14, 15, 17, 99),
                  .bytes = {NULL, size()}};
  STEP(tfo_op_build(scope(), text(), LIST(TfoOutputLists, TfoOutputs, OUTPUTS),
                    .attrs = LIST(TfoAttrs, TfoAttr, attr)));
  STEP(tfo_op_build_with(scope(), "NoOp", TFO_NO_OUTPUT_LISTS,
                         OUT(&(TfoOpOptions){.field_count = number()})));
  tfo_squeeze_attrs_print(
      OUT(&((TfoSqueezeAttrs){.field_count = ANY(int, 0, 5), .squeeze_dims = {NULL, size()}})),
      file());

  TfoSpec spec = {dtype(), shape()};
  STEP(tfo_function(scope(), text(), LIST(TfoSpecs, TfoSpec, spec), ANY(TfoBody, body, NULL),
                    &spec));
  STEP(tfo_function_return(scope(), OUTPUTS));
  STEP(tfo_function_call(scope(), function(), OUTPUTS));
  tfo_function_name(function()), tfo_function_captures(function());
  tfo_function_result_dtypes(function()), tfo_function_result_shapes(function());
}

static void misuse_sessions(void) {
  TfoBytes saved = {NULL, 0};
  note(tfo_graph_load(scope(), text()));
  note(tfo_graph_load_bytes(scope(), bytes()));
  note(tfo_graph_save(scope(), ANY(const char *, NULL, "", "/", "/absent/graph.pb")));
  if (seed % 16 == 0) note(tfo_graph_save_bytes(scope(), OUT(&saved)));
  tfo_bytes_free(OUT(&saved));
  tfo_bytes_free(&saved);

  TfoSessionOptions options = {ANY(int, 9, 9, 0, 50), ANY(int, -1, INT32_MAX), number(), number(),
                               .config = bytes()};
  TfoSession *never = NULL;
  note(tfo_session_new(scope(), &options, OUT(&never)));
  assert_null(never);
  tfo_scope_free(tfo_eager_new(&options));

  TfoFeed feed = {value(), tensor()};
  TfoRunOptions run = {ANY(int, 5, 5, 0), ANY(int64_t, 0, -1, INT64_MAX), .config = bytes()};
  note_tensor(
      tfo_session_run(some_session(), LIST(TfoFeeds, TfoFeed, feed), OUTPUTS, OPS, OUT(&made)));
  note_tensor(
      tfo_session_run_with(some_session(), TFO_NO_FEEDS, OUTPUTS, TFO_NO_OPS, OUT(&run), &made));
  tfo_session_devices(some_session());
  tfo_engine_session(seed % 64 ? NULL : session);

  TfoCall *fresh = NULL;
  note(tfo_call_new(some_session(), OUTPUTS, OUTPUTS, OPS, OUT(&fresh)));
  tfo_call_free(fresh);
  note_tensor(tfo_call_run(OUT(call), LIST(TfoTensors, const TfoTensor *, tensor()), OUT(&made)));
}

static void set_up_world(void) {
  graph = tfo_scope_new(), eager = tfo_eager_new(NULL), other = tfo_scope_new();
  values[0] = tfo_neg(graph, tfo_f32(graph, 1));
  values[1] = tfo_neg(eager, tfo_f32(eager, 1));
  values[2] = tfo_f32(other, 1);
  functions[0] = tfo_function(eager, "f", TFO_SPECS({TFO_FLOAT, TFO_SCALAR}), body, NULL);
  functions[1] = tfo_function(graph, "f", TFO_SPECS({TFO_FLOAT, TFO_SCALAR}), body, NULL);
  assert_ok(tfo_tensor_zeros(TFO_FLOAT, TFO_SCALAR, &tensors[0]));
  assert_ok(tfo_tensor_zeros(TFO_STRING, TFO_SHAPE(2), &tensors[1]));
  assert_ok(tfo_session_new(graph, NULL, &session));
  assert_ok(
      tfo_call_new(session, TFO_OUTPUTS(values[0]), TFO_OUTPUTS(values[0]), TFO_NO_OPS, &call));
}

static void no_argument_crashes_or_leaks(void **state) {
  (void)state;
  sink = tmpfile();
  set_up_world();
  for (int round = 0; round < 1000; round++) {
    misuse_tensors();
    misuse_scopes();
    misuse_ops();
    misuse_sessions();
  }
  assert_true(errors > 5000 && successes > 5000);
  assert_value(graph, values[0], "float[] -1");
  assert_value(eager, values[1], "float[] -1");
  tfo_call_free(call);
  tfo_session_free(session);
  tfo_tensor_free(tensors[0]), tfo_tensor_free(tensors[1]);
  tfo_scope_free(graph), tfo_scope_free(eager), tfo_scope_free(other);
  fclose(sink);
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(no_argument_crashes_or_leaks)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
