#include <stdatomic.h>
#include <stdlib.h>

#include "graph/kernel_op.h"
#include "support/support.h"

typedef struct Counter {
  int64_t next;
  int64_t stride;
} Counter;

static atomic_int living;

static TfoError *create_counter(const KernelNode *node, void **state) {
  int64_t start;
  TfoBytes label;
  TRY(kernel_attr_int(node, "start", &start));
  TRY(kernel_attr_text(node, "label", &label));
  if (start < 0) return error_invalid("'%.*s' starts below 0", (int)label.size, (char *)label.data);
  Counter *counter = *state = malloc(sizeof *counter);
  if (!counter) return error_no_memory();
  *counter = (Counter){start, (int64_t)label.size};
  living++;
  return NULL;
}

static void destroy_counter(void *state) {
  living--;
  free(state);
}

static TfoError *count(const KernelCall *call) {
  Counter *counter = call->state;
  int64_t value = counter->next;
  counter->next += counter->stride;
  return tfo_tensor_new(TFO_INT64, TFO_SCALAR, &value, &call->outputs[0]);
}

/* Counts from `start`, in strides of the label's length. */
static const Kernel counter_kernel = {
    .type = "_TfopsTestCounter",
    .outputs = {"value: int64"},
    .attrs = {"start: int", "label: string"},
    .is_stateful = true,
    .compute = count,
    .create = create_counter,
    .destroy = destroy_counter,
};

static TfoError *reverse(const KernelCall *call) {
  for (size_t i = 0; i < call->output_count; i++)
    TRY(tfo_tensor_copy(call->inputs[call->input_count - 1 - i], &call->outputs[i]));
  return NULL;
}

/* Gives its last inputs, from the end. */
static const Kernel reverse_kernel = {
    .type = "_TfopsTestReverse",
    .inputs = {"first: int32", "values: Tin", "last: string"},
    .outputs = {"results: Tout"},
    .attrs = {"Tin: list(type) >= 0", "Tout: list(type) >= 1"},
    .compute = reverse,
};

static TfoOutput counter(TfoScope *s, int64_t start, const char *label) {
  TfoAttrs attrs =
      TFO_ATTRS({"start", TFO_ATTR_INT, .i = start}, {"label", TFO_ATTR_STRING, .string = label});
  return tfo_at(kernel_build(s, &counter_kernel, TFO_NO_OUTPUTS, attrs), 0);
}

static TfoOutputs reversed(TfoScope *s, TfoOutputs inputs, TfoDTypes dtypes) {
  return kernel_build(s, &reverse_kernel, inputs,
                      TFO_ATTRS({"Tout", TFO_ATTR_DTYPES, .dtypes = dtypes}));
}

static TfoTensor *fetch(TfoSession *session, TfoOutput output) {
  TfoTensor *value;
  assert_ok(tfo_session_run(session, TFO_NO_FEEDS, TFO_OUTPUTS(output), TFO_NO_OPS, &value));
  return value;
}

static void each_node_of_each_session_has_its_own_state(void **state) {
  TfoOutput twos = counter(*state, 10, "ab"), threes = counter(*state, 100, "abc");
  TfoSession *first, *second;
  assert_ok(tfo_session_new(*state, NULL, &first));
  assert_ok(tfo_session_new(*state, NULL, &second));
  assert_tensor(fetch(first, twos), "int64[] 10");
  assert_tensor(fetch(first, threes), "int64[] 100");
  assert_tensor(fetch(first, twos), "int64[] 12");
  assert_tensor(fetch(first, threes), "int64[] 103");
  assert_tensor(fetch(second, twos), "int64[] 10");
  assert_int_equal(living, 3);
  tfo_session_free(first);
  tfo_session_free(second);
  assert_int_equal(living, 0);
}

static void an_eager_root_keeps_state_until_it_is_freed(void **state) {
  (void)state;
  TfoScope *s = tfo_eager_new(NULL);
  assert_value(s, counter(s, 5, "a"), "int64[] 5");
  assert_value(s, counter(s, 5, "a"), "int64[] 6");
  tfo_scope_free(s);
  assert_int_equal(living, 0);
}

static void an_error_from_create_fails_the_run(void **state) {
  TfoTensor *value;
  assert_fails(try_evaluate(*state, counter(*state, -1, "odd"), &value), TFO_INVALID_ARGUMENT,
               "'odd' starts below 0");
  assert_int_equal(living, 0);
}

static void a_list_of_inputs_has_any_length_and_mixed_dtypes(void **state) {
  enum { COUNT = 40 };
  TfoScope *s = *state;
  TfoOutput inputs[COUNT];
  for (int i = 0; i < COUNT; i++) inputs[i] = i % 2 ? tfo_f32(s, (float)i / 2) : tfo_i32(s, i);
  inputs[COUNT - 1] = tfo_str(s, "end");
  TfoOutputs many =
      reversed(s, (TfoOutputs){inputs, COUNT}, TFO_DTYPES(TFO_STRING, TFO_INT32, TFO_FLOAT));
  assert_value(s, tfo_at(many, 0), "string[] \"end\"");
  assert_value(s, tfo_at(many, 1), "int32[] 38");
  assert_value(s, tfo_at(many, 2), "float[] 18.5");
  TfoOutputs none =
      reversed(s, TFO_OUTPUTS(inputs[2], inputs[COUNT - 1]), TFO_DTYPES(TFO_STRING, TFO_INT32));
  assert_value(s, tfo_at(none, 1), "int32[] 2");
}

static void an_output_of_the_wrong_dtype_is_an_error(void **state) {
  TfoScope *s = *state;
  TfoOutputs wrong = reversed(s, TFO_OUTPUTS(tfo_i32(s, 1), tfo_str(s, "")), TFO_DTYPES(TFO_FLOAT));
  TfoTensor *value;
  assert_fails(try_evaluate(s, tfo_at(wrong, 0), &value), TFO_INVALID_ARGUMENT,
               "output 0 is not float");
}

static void a_wrong_number_of_inputs_is_refused(void **state) {
  TfoScope *s = *state;
  kernel_build(s, &counter_kernel, TFO_OUTPUTS(tfo_i32(s, 1)), TFO_NO_ATTRS);
  assert_scope_fails(s, TFO_INVALID_ARGUMENT, "takes 0 inputs, but was given 1");
  reversed(s, TFO_OUTPUTS(tfo_i32(s, 1)), TFO_DTYPES(TFO_INT32));
  assert_scope_fails(s, TFO_INVALID_ARGUMENT, "input 'last' takes one value, but was given 0");
}

int main(void) {
  kernel_register(&counter_kernel);
  kernel_register(&reverse_kernel);
  const struct CMUnitTest tests[] = {
      graph_test(each_node_of_each_session_has_its_own_state),
      cmocka_unit_test(an_eager_root_keeps_state_until_it_is_freed),
      graph_test(an_error_from_create_fails_the_run),
      both_modes_test(a_list_of_inputs_has_any_length_and_mixed_dtypes),
      graph_test(an_output_of_the_wrong_dtype_is_an_error),
      graph_test(a_wrong_number_of_inputs_is_refused),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
