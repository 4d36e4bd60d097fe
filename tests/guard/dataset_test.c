/* The raw builders refuse what the engine would report late, or never. */
#include "data/reader.h"

#define INT64S TFO_DTYPES(TFO_INT64)
#define SCALARS TFO_SHAPES(TFO_SCALAR)
#define NUMBER TFO_SPECS({TFO_INT64, TFO_SCALAR})
#define assert_op_refused(s, call, message) assert_refused(s, (call).op, message)

/* The dataset of n copies of an outer value. */
static void outer_copies(TfoScope *s, TfoOutputs element, void *outer) {
  TfoOutput rows = tfo_fill(s, tfo_pack(s, element), *(const TfoOutput *)outer);
  tfo_function_return(s, TFO_OUTPUTS(tfo_data_handle(tfo_data_slices(s, TFO_OUTPUTS(rows)))));
}

typedef struct Interleave {
  int64_t knobs[4];
  TfoFunction *f;
  TfoOutputs captures;
  TfoDTypes dtypes;
  TfoShapes shapes;
  const char *deterministic;
} Interleave;

static Interleave sound_interleave(TfoScope *s) {
  TfoOutput seven = tfo_add_v2(s, tfo_i64(s, 3), tfo_i64(s, 4));
  TfoFunction *f = tfo_function(s, "copies", NUMBER, outer_copies, &seven);
  TfoData *like = numbers(s, 1);
  return (Interleave){
      {2, 1, 1, 0},          f,        tfo_function_captures(f), tfo_data_dtypes(like),
      tfo_data_shapes(like), "default"};
}

static TfoOutput interleave(TfoScope *s, Interleave i) {
  return tfo_legacy_parallel_interleave_dataset_v2(
      s, tfo_data_handle(numbers(s, 3)), i.captures, tfo_i64(s, i.knobs[0]), tfo_i64(s, i.knobs[1]),
      tfo_i64(s, i.knobs[2]), tfo_i64(s, i.knobs[3]), i.f, i.dtypes, i.shapes,
      .deterministic = i.deterministic);
}

static void a_sound_interleave_runs(void **state) {
  TfoScope *s = *state;
  Interleave sound = sound_interleave(s);
  const char *orders[] = {"default", "true", "false"};
  for (size_t i = 0; i < 3; i++) {
    sound.deterministic = orders[i];
    assert_elements(s, tfo_data_adopt(s, interleave(s, sound), TFO_NO_SPECS), "7 7 7");
  }
}

static void interleave_knobs_are_refused_by_name(void **state) {
  TfoScope *s = *state;
  const struct {
    int knob;
    int64_t value;
    const char *message;
  } cases[] = {
      {0, 0, "'cycle_length' is 0, but must be at least 1"},
      {0, -1, "'cycle_length' is -1, but must be at least 1; it cannot be autotuned"},
      {0, 1000000, "'cycle_length' is 1000000, but must be at most"},
      {1, 0, "'block_length' is 0"},
      {1, -1, "'block_length' is -1"},
      {2, 0, "'buffer_output_elements' is 0"},
      {2, -1, "'buffer_output_elements' is -1"},
      {3, -1, "'prefetch_input_elements' is -1, but must be at least 0"},
  };
  Interleave sound = sound_interleave(s);
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
    Interleave bad = sound;
    bad.knobs[cases[i].knob] = cases[i].value;
    assert_op_refused(s, interleave(s, bad), cases[i].message);
  }
  sound.deterministic = "yes";
  assert_op_refused(s, interleave(s, sound), "'deterministic' is \"yes\"");
}

static void a_fed_knob_is_an_error_at_the_start(void **state) {
  TfoScope *s = *state;
  Interleave i = sound_interleave(s);
  TfoOutput cycle = tfo_placeholder(s, TFO_INT64), one = tfo_i64(s, 1);
  TfoOutput raw = tfo_legacy_parallel_interleave_dataset_v2(
      s, tfo_data_handle(numbers(s, 3)), i.captures, cycle, one, one, one, i.f, i.dtypes, i.shapes);
  Reader r = reader_new(s, tfo_data_adopt(s, raw, TFO_NO_SPECS));
  TfoTensor *zero;
  assert_ok(tfo_tensor_zeros(TFO_INT64, TFO_SCALAR, &zero));
  assert_fails(tfo_data_start(r.iterator, r.session, TFO_FEEDS({cycle, zero})),
               TFO_INVALID_ARGUMENT, "cycle_length");
  tfo_tensor_free(zero);
  tfo_session_free(r.session);
}

static void wrong_interleave_elements_and_captures_are_refused(void **state) {
  TfoScope *s = *state;
  Interleave sound = sound_interleave(s), bad = sound;
  bad.dtypes = TFO_DTYPES(TFO_FLOAT);
  assert_op_refused(s, interleave(s, bad),
                    "component 0 is float in output_types, but int64 in the function's dataset");
  bad = sound, bad.shapes = TFO_SHAPES(TFO_SHAPE(2));
  assert_op_refused(s, interleave(s, bad), "component 0 is [2] in output_shapes, but []");
  bad = sound, bad.shapes = TFO_SHAPES(TFO_SCALAR, TFO_SCALAR);
  assert_op_refused(s, interleave(s, bad), "output_shapes has 2 items, but output_types has 1");
  bad = sound, bad.captures = TFO_NO_OUTPUTS;
  assert_op_refused(s, interleave(s, bad), "'f' uses 1 outer values, but 0 are given");
  bad = sound, bad.captures = TFO_OUTPUTS(tfo_f32(s, 7));
  assert_op_refused(s, interleave(s, bad), "float");
  bad = sound, bad.captures = TFO_OUTPUTS(tfo_i64(s, 7), tfo_i64(s, 7));
  assert_op_refused(s, interleave(s, bad), "'f'");
  bad = sound, bad.captures = TFO_NO_OUTPUTS, bad.f = tfo_function(s, "f", NUMBER, square, NULL);
  assert_op_refused(s, interleave(s, bad), "'f' must return one dataset");
}

static void other_ops_check_their_functions(void **state) {
  TfoScope *s = *state;
  TfoOutput in = tfo_data_handle(numbers(s, 3)), two = tfo_i64(s, 2);
  TfoOutputs none = TFO_NO_OUTPUTS;
  TfoFunction *f = tfo_function(s, "f", NUMBER, square, NULL);
  TfoFunction *odd = tfo_function(s, "odd", NUMBER, is_odd, NULL);
  TfoFunction *on_floats = tfo_function(s, "f", TFO_SPECS({TFO_FLOAT, TFO_SCALAR}), square, NULL);
  TfoFunction *on_pairs = tfo_function(s, "f", TFO_SPECS({TFO_INT64, TFO_SHAPE(2)}), square, NULL);
  assert_op_refused(s, tfo_map_dataset(s, in, none, odd, INT64S, SCALARS),
                    "int64 in output_types, but bool in the function's results");
  assert_op_refused(s, tfo_map_dataset(s, in, none, on_floats, INT64S, SCALARS), "float");
  assert_op_refused(s, tfo_map_dataset(s, in, none, on_pairs, INT64S, SCALARS),
                    "parameter 0 of 'f' is [2], but the input's component is []");
  assert_op_refused(s, tfo_parallel_map_dataset_v2(s, in, none, tfo_i64(s, 0), f, INT64S, SCALARS),
                    "'num_parallel_calls' is 0");
  assert_op_refused(s, tfo_filter_dataset(s, in, none, f, INT64S, SCALARS), "one bool scalar");
  assert_op_refused(s, tfo_scan_dataset(s, in, TFO_OUTPUTS(two), none, f, INT64S, SCALARS), "'f'");
  assert_op_refused(
      s, tfo_group_by_window_dataset(s, in, none, none, none, odd, f, f, INT64S, SCALARS),
      "'key_func' must return one int64 scalar");
}

static void add_pair(TfoScope *s, TfoOutputs pair, void *copies_of_sum) {
  TfoOutput sum = tfo_add_v2(s, pair.data[0], pair.data[1]);
  tfo_function_return(s, (TfoOutputs){(TfoOutput[]){sum, sum}, *(const size_t *)copies_of_sum});
}

static void give_last(TfoScope *s, TfoOutputs args, void *user) {
  (void)user;
  tfo_function_return(s, TFO_OUTPUTS(args.data[args.count - 1]));
}

static void give_two(TfoScope *s, TfoOutputs args, void *user) {
  (void)args, (void)user;
  tfo_function_return(s, TFO_OUTPUTS(tfo_i64(s, 2)));
}

static void sound_functions_pass(void **state) {
  TfoScope *s = *state;
  TfoOutput in = tfo_data_handle(numbers(s, 4));
  TfoOutputs none = TFO_NO_OUTPUTS, zero = TFO_OUTPUTS(tfo_i64(s, 0));
  TfoSpecs pair = TFO_SPECS({TFO_INT64, TFO_SCALAR}, {TFO_INT64, TFO_SCALAR});
  TfoFunction *sum = tfo_function(s, "sum", pair, add_pair, &(size_t){1});
  TfoFunction *running = tfo_function(s, "running", pair, add_pair, &(size_t){2});
  TfoFunction *two = tfo_function(s, "two", NUMBER, give_two, NULL);
  TfoFunction *same = tfo_function(s, "same", NUMBER, give_last, NULL);
  TfoFunction *window = tfo_function(
      s, "window", TFO_SPECS({TFO_INT64, TFO_SCALAR}, {TFO_VARIANT, TFO_SCALAR}), give_last, NULL);
  assert_value(s, tfo_at(tfo_reduce_dataset(s, in, zero, none, sum, INT64S, SCALARS), 0),
               "int64[] 6");
  TfoOutput raw = tfo_scan_dataset(s, in, zero, none, running, INT64S, SCALARS);
  assert_elements(s, tfo_data_adopt(s, raw, TFO_NO_SPECS), "0 1 3 6");
  raw = tfo_group_by_window_dataset(s, in, none, none, none, two, window, two, INT64S, SCALARS);
  assert_elements(s, tfo_data_adopt(s, raw, TFO_NO_SPECS), "0 1 2 3");
  raw = tfo_group_by_reducer_dataset(s, in, none, none, none, none, two, same, sum, same, INT64S,
                                     SCALARS);
  assert_elements(s, tfo_data_adopt(s, raw, TFO_NO_SPECS), "8");
}

static void steps_and_iterators_must_declare_their_input(void **state) {
  TfoScope *s = *state;
  TfoOutput in = tfo_data_handle(numbers(s, 3)), two = tfo_i64(s, 2);
  TfoDTypes floats = TFO_DTYPES(TFO_FLOAT);
  const char *message = "float in output_types, but int64 in the input";
  assert_op_refused(s, tfo_take_dataset(s, in, two, floats, SCALARS), message);
  assert_op_refused(s, tfo_batch_dataset(s, in, two, floats, TFO_SHAPES(TFO_SHAPE(-1))), message);
  assert_refused(s, tfo_make_iterator(s, in, tfo_anonymous_iterator_v3(s, floats, SCALARS)),
                 "float in the iterator, but int64 in the dataset");
}

static void fetching_a_dataset_says_to_use_an_iterator(void **state) {
  TfoTensor *value;
  assert_fails(try_evaluate(*state, tfo_data_handle(numbers(*state, 3)), &value),
               TFO_INVALID_ARGUMENT, "iterator");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      both_modes_test(a_sound_interleave_runs),
      both_modes_test(interleave_knobs_are_refused_by_name),
      graph_test(a_fed_knob_is_an_error_at_the_start),
      both_modes_test(wrong_interleave_elements_and_captures_are_refused),
      both_modes_test(other_ops_check_their_functions),
      both_modes_test(sound_functions_pass),
      both_modes_test(steps_and_iterators_must_declare_their_input),
      graph_test(fetching_a_dataset_says_to_use_an_iterator),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
