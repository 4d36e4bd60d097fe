#include <stdlib.h>
#include <string.h>

#include "support/support.h"

static void features_come_back_sorted_by_name(void **state) {
  (void)state;
  TfoBytes bytes;
  assert_ok(tfo_example_encode(
      TFO_FEATURES({"z", TFO_INT64, .ints = TFO_INTS(INT64_MIN, 2)},
                   {"raw", TFO_STRING, .bytes = TFO_BYTES_LIST({"a\0b", 3}, {NULL, 0})},
                   {"text", TFO_STRING, .strings = TFO_STRINGS("hi")},
                   {"é", TFO_FLOAT, .floats = TFO_FLOATS(0.5f)}, {.name = "none"},
                   {"empty", .dtype = TFO_FLOAT}),
      &bytes));
  TfoExample *example;
  assert_ok(tfo_example_decode(bytes, &example));
  tfo_bytes_free(&bytes);
  TfoFeatures all = tfo_example_features(example);
  const char *names[] = {"empty", "none", "raw", "text", "z", "é"};
  const TfoDType dtypes[] = {TFO_FLOAT, TFO_NO_DTYPE, TFO_STRING, TFO_STRING, TFO_INT64, TFO_FLOAT};
  assert_int_equal(all.count, 6);
  for (size_t i = 0; i < 6; i++) {
    assert_ptr_equal(tfo_example_find(example, names[i]), &all.data[i]);
    assert_int_equal(all.data[i].dtype, dtypes[i]);
  }
  assert_int_equal(all.data[2].bytes.count, 2);
  assert_memory_equal(all.data[2].bytes.data[0].data, "a\0b", 4);
  assert_string_equal(all.data[3].bytes.data[0].data, "hi");
  assert_true(all.data[4].ints.count == 2 && all.data[4].ints.data[0] == INT64_MIN);
  assert_true(all.data[5].floats.data[0] == 0.5f);
  assert_null(tfo_example_find(example, "absent"));
  tfo_example_free(example);
}

static void of_joined_examples_the_last_feature_counts(void **state) {
  (void)state;
  TfoBytes parts[2];
  assert_ok(tfo_example_encode(
      TFO_FEATURES({"a", TFO_INT64, .ints = TFO_INTS(1)}, {"b", TFO_INT64, .ints = TFO_INTS(2)}),
      &parts[0]));
  assert_ok(tfo_example_encode(TFO_FEATURES({"a", TFO_INT64, .ints = TFO_INTS(3)}), &parts[1]));
  char joined[100];
  memcpy(joined, parts[0].data, parts[0].size);
  memcpy(joined + parts[0].size, parts[1].data, parts[1].size);
  TfoExample *example;
  assert_ok(tfo_example_decode((TfoBytes){joined, parts[0].size + parts[1].size}, &example));
  assert_int_equal(tfo_example_features(example).count, 2);
  assert_int_equal(tfo_example_find(example, "a")->ints.data[0], 3);
  tfo_example_free(example);
  tfo_bytes_free(&parts[0]);
  tfo_bytes_free(&parts[1]);
}

static void what_cannot_be_encoded_is_named(void **state) {
  (void)state;
  TfoBytes bytes;
  TfoExample *example;
  assert_fails(tfo_example_encode(TFO_FEATURES({.name = "a"}, {.name = "a"}), &bytes),
               TFO_INVALID_ARGUMENT, "'a' is given twice");
  assert_fails(tfo_example_encode(TFO_FEATURES({"a", TFO_FLOAT, .ints = TFO_INTS(1)}), &bytes),
               TFO_INVALID_ARGUMENT, "feature 'a': it has .ints");
  assert_fails(tfo_example_encode(TFO_FEATURES({"a", .dtype = TFO_INT32}), &bytes),
               TFO_INVALID_ARGUMENT, "its dtype is int32");
  assert_fails(tfo_example_encode(TFO_FEATURES({.name = "\xff"}), &bytes), TFO_INVALID_ARGUMENT,
               "not UTF-8");
  assert_fails(tfo_example_decode((TfoBytes){"hello", 5}, &example), TFO_DATA_LOSS, "not a tf.");
}

/* {id: 1, pair: [1, 2], words: [a, b]} and {id: 2, words: [c]}. */
static TfoOutput two_examples(TfoScope *s) {
  TfoBytes bytes[2];
  assert_ok(
      tfo_example_encode(TFO_FEATURES({"id", TFO_INT64, .ints = TFO_INTS(1)},
                                      {"pair", TFO_FLOAT, .floats = TFO_FLOATS(1, 2)},
                                      {"words", TFO_STRING, .strings = TFO_STRINGS("a", "b")}),
                         &bytes[0]));
  assert_ok(tfo_example_encode(TFO_FEATURES({"id", TFO_INT64, .ints = TFO_INTS(2)},
                                            {"words", TFO_STRING, .strings = TFO_STRINGS("c")}),
                               &bytes[1]));
  TfoTensor *tensor;
  assert_ok(tfo_tensor_from_bytes(TFO_SHAPE(2), bytes, &tensor));
  TfoOutput constant = tfo_const(s, tensor, TFO_STRING);
  tfo_tensor_free(tensor);
  tfo_bytes_free(&bytes[0]);
  tfo_bytes_free(&bytes[1]);
  return constant;
}

static void ops_parse_fixed_padded_and_sparse_features(void **state) {
  TfoScope *s = *state;
  TfoExampleValues *values = tfo_example_parse(
      s, two_examples(s),
      TFO_FEATURE_SPECS({"words", TFO_STRING, .sparse = true}, {"id", .dtype = TFO_INT64},
                        {"pair", TFO_FLOAT, .shape = TFO_SHAPE(2), .fill = tfo_f32(s, 9)}));
  assert_value(s, tfo_example_dense(values, "id"), "int64[2] [1, 2]");
  assert_value(s, tfo_example_dense(values, "pair"), "float[2,2] [[1, 2], [9, 9]]");
  assert_value(s, tfo_example_sparse(values, "words").indices,
               "int64[3,2] [[0, 0], [0, 1], [1, 0]]");
  assert_null(tfo_example_dense(values, "words").op);
  assert_scope_fails(s, TFO_NOT_FOUND, "no dense feature 'words'");
  values = tfo_example_parse(
      s, two_examples(s),
      TFO_FEATURE_SPECS({"words", TFO_STRING, .shape = TFO_SHAPE(-1), .fill = tfo_str(s, "-")}));
  assert_value(s, tfo_example_dense(values, "words"),
               "string[2,2] [[\"a\", \"b\"], [\"c\", \"-\"]]");
}

static void a_feature_that_does_not_fit_is_named(void **state) {
  TfoScope *s = *state;
  const struct {
    TfoFeatureSpec spec;
    const char *text;
  } cases[] = {
      {{"pair", TFO_FLOAT, .shape = TFO_SHAPE(2)}, "pair (data type: float) is required"},
      {{"id", .dtype = TFO_FLOAT}, "Key: id"},
      {{"words", .dtype = TFO_STRING}, "Key: words"},
      {{"id", .dtype = TFO_INT32}, "feature 'id': its dtype is int32"},
      {{"id", TFO_INT64, .shape = TFO_SHAPE(1, -1)}, "its shape is [1,?]"},
      {{"id", TFO_INT64, .fill = tfo_f32(s, 0)}, "its fill is float[]"},
      {{"id", TFO_INT64, .shape = TFO_SHAPE(1), .sparse = true}, "it is sparse"},
  };
  for (size_t i = 0; i < sizeof cases / sizeof cases[0]; i++) {
    TfoExampleValues *values =
        tfo_example_parse(s, two_examples(s), (TfoFeatureSpecs){&cases[i].spec, 1});
    TfoTensor *value;
    assert_fails(try_evaluate(s, tfo_example_dense(values, cases[i].spec.name), &value),
                 TFO_INVALID_ARGUMENT, cases[i].text);
  }
}

static void the_step_gives_the_same_before_or_after_a_batch(void **state) {
  TfoScope *s = *state;
  TfoData *records = tfo_data_slices(s, TFO_OUTPUTS(two_examples(s)));
  TfoFeatureSpecs specs =
      TFO_FEATURE_SPECS({"words", TFO_STRING, .sparse = true},
                        {"pair", TFO_FLOAT, .shape = TFO_SHAPE(2), .fill = tfo_f32(s, 0)});
  TfoData *orders[] = {tfo_data_batch(s, tfo_data_examples(s, records, specs), 2),
                       tfo_data_examples(s, tfo_data_batch(s, records, 2), specs)};
  for (int i = 0; i < 2; i++) {
    assert_int_equal(tfo_data_shapes(orders[i]).data[1].dims[1], 2);
    TfoOutputs batch = tfo_dataset_to_single_element(
        s, tfo_data_handle(orders[i]), tfo_data_dtypes(orders[i]), tfo_data_shapes(orders[i]));
    assert_value(s, tfo_sparse_densify(s, tfo_sparse_deserialize(s, tfo_at(batch, 0), TFO_STRING)),
                 "string[2,2] [[\"a\", \"b\"], [\"c\", \"\"]]");
    assert_value(s, tfo_at(batch, 1), "float[2,2] [[1, 2], [0, 0]]");
  }
}

/* The first has id 1, and two steps: frames [1, 2] and [3, 4], and words [a, b] and []. The second
 * has id 2, one frame [5, 6], and no words. */
static TfoBytes sequence(int index) {
  TfoFeatures frames = TFO_FEATURES({.dtype = TFO_FLOAT, .floats = TFO_FLOATS(1, 2)},
                                    {.dtype = TFO_FLOAT, .floats = TFO_FLOATS(3, 4)},
                                    {.dtype = TFO_FLOAT, .floats = TFO_FLOATS(5, 6)});
  TfoFeatures words =
      TFO_FEATURES({.dtype = TFO_STRING, .strings = TFO_STRINGS("a", "b")}, {.dtype = TFO_STRING});
  TfoFeatureLists lists[] = {TFO_FEATURE_LISTS({"words", words}, {"frames", {frames.data, 2}}),
                             TFO_FEATURE_LISTS({"frames", {frames.data + 2, 1}})};
  TfoBytes bytes;
  assert_ok(tfo_sequence_example_encode(
      TFO_FEATURES({"id", TFO_INT64, .ints = TFO_INTS(index + 1)}), lists[index], &bytes));
  return bytes;
}

/* With a rank of 0, only the first. */
static TfoOutput sequences(TfoScope *s, int rank) {
  TfoBytes bytes[] = {sequence(0), sequence(1)};
  TfoTensor *tensor;
  assert_ok(tfo_tensor_from_bytes(rank ? TFO_SHAPE(2) : TFO_SCALAR, bytes, &tensor));
  TfoOutput constant = tfo_const(s, tensor, TFO_STRING);
  tfo_tensor_free(tensor);
  tfo_bytes_free(&bytes[0]);
  tfo_bytes_free(&bytes[1]);
  return constant;
}

static void a_sequence_comes_back_with_its_context_and_its_lists(void **state) {
  (void)state;
  TfoBytes bytes = sequence(0);
  TfoExample *example;
  assert_ok(tfo_sequence_example_decode(bytes, &example));
  assert_int_equal(tfo_example_find(example, "id")->ints.data[0], 1);
  assert_int_equal(tfo_example_lists(example).count, 2);
  const TfoFeatureList *frames = tfo_example_find_list(example, "frames");
  assert_ptr_equal(frames, tfo_example_lists(example).data);
  assert_true(frames->steps.count == 2 && frames->steps.data[1].floats.data[0] == 3);
  assert_string_equal(tfo_example_find_list(example, "words")->steps.data[0].bytes.data[1].data,
                      "b");
  assert_null(tfo_example_find_list(example, "id"));
  tfo_example_free(example);
  assert_ok(tfo_example_decode(bytes, &example));
  assert_null(tfo_example_find_list(example, "frames"));
  tfo_example_free(example);
  bytes.size--;
  assert_fails(tfo_sequence_example_decode(bytes, &example), TFO_DATA_LOSS, "SequenceExample");
  tfo_bytes_free(&bytes);

  TfoFeatures steps = TFO_FEATURES({.dtype = TFO_FLOAT}, {.dtype = TFO_INT32});
  const struct {
    TfoFeatureLists lists;
    const char *text;
  } cases[] = {
      {TFO_FEATURE_LISTS({"a", steps}), "list 'a': step 1: its dtype is int32"},
      {TFO_FEATURE_LISTS({.name = "a"}, {.name = "a"}), "list 'a' is given twice"},
      {TFO_FEATURE_LISTS({NULL, steps}), "list 0 has no name"},
      {TFO_FEATURE_LISTS({"a", {NULL, 1}}), "its steps are NULL"},
      {{NULL, 1}, "an argument is NULL"},
  };
  for (size_t i = 0; i < sizeof cases / sizeof cases[0]; i++)
    assert_fails(tfo_sequence_example_encode(TFO_NO_FEATURES, cases[i].lists, &bytes),
                 TFO_INVALID_ARGUMENT, cases[i].text);
}

static void ops_parse_lists_of_one_sequence_or_of_a_batch(void **state) {
  TfoScope *s = *state;
  TfoFeatureSpecs lists =
      TFO_FEATURE_SPECS({"frames", TFO_FLOAT, .shape = TFO_SHAPE(2), .fill = tfo_f32(s, -1)},
                        {"words", TFO_STRING, .shape = TFO_RAGGED_SHAPE},
                        {"absent", TFO_INT64, .fill = tfo_i64(s, 0)});
  TfoSequenceExampleValues batch = tfo_sequence_example_parse(
      s, sequences(s, 1), TFO_FEATURE_SPECS({"id", .dtype = TFO_INT64}), lists);
  assert_value(s, tfo_example_dense(batch.context, "id"), "int64[2] [1, 2]");
  assert_value(s, tfo_example_dense(batch.lists, "frames"),
               "float[2,2,2] [[[1, 2], [3, 4]], [[5, 6], [-1, -1]]]");
  assert_value(s, tfo_example_length(batch.lists, "frames"), "int64[2] [2, 1]");
  assert_value(s, tfo_example_length(batch.lists, "absent"), "int64[2] [0, 0]");
  assert_value(s, tfo_at(tfo_example_ragged(batch.lists, "words").splits, 0), "int64[3] [0, 2, 2]");
  assert_null(tfo_example_length(batch.context, "id").op);
  assert_scope_fails(s, TFO_INVALID_ARGUMENT, "has no length");

  TfoExampleValues *one =
      tfo_sequence_example_parse(s, sequences(s, 0), TFO_NO_FEATURE_SPECS, lists).lists;
  assert_value(s, tfo_example_dense(one, "frames"), "float[2,2] [[1, 2], [3, 4]]");
  assert_value(s, tfo_example_length(one, "frames"), "int64[] 2");
  assert_int_equal(tfo_example_ragged(one, "words").splits.count, 1);
}

static void a_list_that_does_not_fit_is_named(void **state) {
  TfoScope *s = *state;
  const struct {
    TfoFeatureSpec spec;
    const char *text;
  } cases[] = {
      {{"absent", .dtype = TFO_FLOAT}, "'absent' is required"},
      {{"frames", .dtype = TFO_FLOAT}, "frames"},
      {{"frames", TFO_FLOAT, .shape = TFO_SHAPE(4)}, "frames"},
      {{"frames", TFO_INT64, .shape = TFO_SHAPE(2)}, "frames"},
      {{"words", TFO_STRING, .shape = TFO_SHAPE(2), .fill = tfo_str(s, "")}, "words"},
      {{"frames", TFO_FLOAT, .shape = TFO_SHAPE(-1, 2)}, "a list's shape is that of one step"},
      {{"frames", TFO_FLOAT, TFO_SHAPE(2), .fill = tfo_f32s(s, TFO_FLOATS(1, 2))}, "a scalar"},
  };
  for (size_t i = 0; i < sizeof cases / sizeof cases[0]; i++) {
    TfoSequenceExampleValues values = tfo_sequence_example_parse(
        s, sequences(s, 1), TFO_NO_FEATURE_SPECS, (TfoFeatureSpecs){&cases[i].spec, 1});
    TfoTensor *value;
    assert_fails(try_evaluate(s, tfo_example_dense(values.lists, cases[i].spec.name), &value),
                 TFO_INVALID_ARGUMENT, cases[i].text);
  }
  tfo_sequence_example_parse(s, sequences(s, 1), TFO_NO_FEATURE_SPECS, TFO_NO_FEATURE_SPECS);
  assert_scope_fails(s, TFO_INVALID_ARGUMENT, "no features to parse");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(features_come_back_sorted_by_name),
      cmocka_unit_test(of_joined_examples_the_last_feature_counts),
      cmocka_unit_test(what_cannot_be_encoded_is_named),
      both_modes_test(ops_parse_fixed_padded_and_sparse_features),
      both_modes_test(a_feature_that_does_not_fit_is_named),
      both_modes_test(the_step_gives_the_same_before_or_after_a_batch),
      cmocka_unit_test(a_sequence_comes_back_with_its_context_and_its_lists),
      both_modes_test(ops_parse_lists_of_one_sequence_or_of_a_batch),
      both_modes_test(a_list_that_does_not_fit_is_named),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
