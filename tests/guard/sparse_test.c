/* Values that would abort the engine, or pass through it silently, arriving at run time. */
#include "support/support.h"

#define BIG (INT64_C(1) << 40)

/* One value at `index` in a matrix of `shape`. */
typedef struct Case {
  int64_t index[2];
  int64_t shape[2];
} Case;

static const Case sound = {{1, 2}, {2, 3}};
static const Case unsound[] = {
    {{1, 3}, {2, 3}},  {{2, 0}, {2, 3}},     {{1, -1}, {2, 3}},
    {{0, 0}, {2, -3}}, {{0, 0}, {BIG, BIG}}, {{0, 0}, {2, 0}},
};
enum { UNSOUND_COUNT = sizeof unsound / sizeof unsound[0] };

static TfoError *run_case(TfoSession *session, TfoSparse fed, Case given, TfoOutput result) {
  TfoTensor *index, *shape, *value;
  assert_ok(tfo_tensor_new(TFO_INT64, TFO_SHAPE(1, 2), given.index, &index));
  assert_ok(tfo_tensor_new(TFO_INT64, TFO_SHAPE(2), given.shape, &shape));
  TfoError *error = tfo_session_run(session, TFO_FEEDS({fed.indices, index}, {fed.shape, shape}),
                                    TFO_OUTPUTS(result), TFO_NO_OPS, &value);
  tfo_tensor_free(index);
  tfo_tensor_free(shape);
  tfo_tensor_free(value);
  return error;
}

static void assert_guarded(TfoScope *s, TfoSparse fed, TfoOutputs results) {
  TfoSession *session;
  assert_ok(tfo_session_new(s, NULL, &session));
  for (size_t i = 0; i < results.count; i++) {
    assert_ok(run_case(session, fed, sound, results.data[i]));
    for (size_t k = 0; k < UNSOUND_COUNT; k++) {
      TfoError *error = run_case(session, fed, unsound[k], results.data[i]);
      if (!error) fail_msg("%s passed case %zu", tfo_op_name(results.data[i].op), k);
      assert_fails(error, TFO_INVALID_ARGUMENT, "");
    }
  }
  assert_fails(run_case(session, fed, unsound[0], results.data[0]), TFO_INVALID_ARGUMENT,
               "an index is negative or outside");
  tfo_session_free(session);
}

static TfoSparse placeholders(TfoScope *s, bool with_shapes) {
  TfoShape indices = with_shapes ? TFO_SHAPE(1, 2) : TFO_UNKNOWN_SHAPE;
  TfoShape shape = with_shapes ? TFO_SHAPE(2) : TFO_UNKNOWN_SHAPE;
  return (TfoSparse){tfo_placeholder(s, TFO_INT64, .shape = indices), tfo_f32s(s, TFO_FLOATS(7)),
                     tfo_placeholder(s, TFO_INT64, .shape = shape)};
}

static void the_sparse_calls_check_what_is_fed(void **state) {
  TfoScope *s = *state;
  for (int with_shapes = 0; with_shapes < 2; with_shapes++) {
    TfoSparse x = placeholders(s, with_shapes),
              checked = tfo_sparse(s, x.indices, x.values, x.shape);
    assert_guarded(s, x,
                   TFO_OUTPUTS(checked.indices, checked.values, checked.shape,
                               tfo_sparse_densify(s, x), tfo_sparse_serialize(s, x, TFO_STRING),
                               tfo_sparse_serialize_rows(s, x, TFO_STRING)));
  }
}

static void the_raw_builders_check_what_is_fed(void **state) {
  TfoScope *s = *state;
  TfoSparse x = placeholders(s, true);
  TfoOutput i = x.indices, v = x.values, d = x.shape, zero = tfo_f32(s, 0), axis = tfo_i32(s, 1);
  TfoOutput origin = tfo_i64s(s, TFO_INTS(0, 0));
  TfoOutput words = tfo_strs(s, TFO_STRINGS("w"));
  assert_guarded(
      s, x,
      TFO_OUTPUTS(tfo_serialize_sparse(s, i, v, d), tfo_serialize_sparse(s, i, words, d),
                  tfo_serialize_many_sparse(s, i, v, d), tfo_add_sparse_to_tensors_map(s, i, v, d),
                  tfo_sparse_add(s, i, v, d, i, v, d, zero).sum_values,
                  tfo_sparse_concat(s, TFO_OUTPUTS(i, i), TFO_OUTPUTS(v, v), TFO_OUTPUTS(d, d), 0)
                      .output_values,
                  tfo_sparse_fill_empty_rows(s, i, v, d, zero).output_values,
                  tfo_sparse_reduce_max(s, i, v, d, axis), tfo_sparse_reduce_sum(s, i, v, d, axis),
                  tfo_sparse_reduce_max_sparse(s, i, v, d, axis).output_values,
                  tfo_sparse_reduce_sum_sparse(s, i, v, d, axis).output_values,
                  tfo_sparse_reorder(s, i, v, d).output_values,
                  tfo_sparse_reshape(s, i, d, tfo_i64s(s, TFO_INTS(-1))).output_indices,
                  tfo_sparse_slice(s, i, v, d, origin, d).output_values,
                  tfo_sparse_softmax(s, i, v, d),
                  tfo_sparse_sparse_maximum(s, i, v, d, i, v, d).output_values,
                  tfo_sparse_sparse_minimum(s, i, v, d, i, v, d).output_values,
                  tfo_at(tfo_sparse_split(s, tfo_i64(s, 0), i, v, d, 1).output_values, 0),
                  tfo_dataset_cardinality(s, tfo_sparse_tensor_slice_dataset(s, i, v, d))));
}

/* As a program without our checks would serialize it. */
static TfoOutput unchecked(TfoScope *s, TfoSparse x) {
  return tfo_pack(s,
                  TFO_OUTPUTS(tfo_serialize_tensor(s, x.indices), tfo_serialize_tensor(s, x.values),
                              tfo_serialize_tensor(s, x.shape)));
}

static TfoOutput roomy(TfoScope *s, TfoInts shape) {
  TfoOutput origin = tfo_constant(s, TFO_INT64, TFO_SHAPE(1, 2), (int64_t[]){0, 0});
  return unchecked(s, (TfoSparse){origin, tfo_f32s(s, TFO_FLOATS(1)), tfo_i64s(s, shape)});
}

static void strings_are_checked_single_or_batched(void **state) {
  TfoScope *s = *state;
  TfoSparse x = placeholders(s, false);
  TfoOutput single = unchecked(s, x);
  /* The other value's shape has room for every bad index but the negative one. */
  TfoOutput batch = tfo_pack(s, TFO_OUTPUTS(roomy(s, TFO_INTS(9, 9)), single));
  TfoOutput nested = tfo_pack(s, TFO_OUTPUTS(batch, batch));
  TfoOutput shapeless = tfo_placeholder_with_default(s, single, TFO_UNKNOWN_SHAPE);
  TfoOutput inputs[] = {single, batch, nested, shapeless};
  for (int i = 0; i < 4; i++)
    assert_guarded(s, x,
                   TFO_OUTPUTS(tfo_deserialize_sparse(s, inputs[i], TFO_FLOAT).sparse_values,
                               tfo_sparse_deserialize(s, inputs[i], TFO_FLOAT).values));
  assert_guarded(s, x, TFO_OUTPUTS(tfo_deserialize_many_sparse(s, batch, TFO_FLOAT).sparse_shape));
}

static void assert_batch_fails(TfoScope *s, TfoOutput first, TfoOutput second, const char *text) {
  TfoOutput constant = tfo_pack(s, TFO_OUTPUTS(first, second));
  TfoOutput computed = tfo_random_shuffle(s, constant);
  for (int i = 0; i < 2; i++) {
    TfoOutput shape = tfo_deserialize_sparse(s, i ? computed : constant, TFO_FLOAT).sparse_shape;
    TfoTensor *value;
    TfoError *error = try_evaluate(s, shape, &value);
    assert_non_null(error);
    assert_fails(error, tfo_error_code(error), text);
  }
}

static void a_batch_that_would_abort_the_engine_is_an_error(void **state) {
  TfoScope *s = *state;
  TfoOutput fine = roomy(s, TFO_INTS(2, 2));
  assert_batch_fails(s, fine, roomy(s, TFO_INTS(2, -1)), "negative, or overflows");
  assert_batch_fails(s, roomy(s, TFO_INTS(BIG, 1)), roomy(s, TFO_INTS(1, BIG)), "overflows");
  assert_batch_fails(s, fine, roomy(s, TFO_INTS(INT64_C(1) << 61, 2)), "overflows");

  TfoOutput one = tfo_f32s(s, TFO_FLOATS(1)), sizes = tfo_i64s(s, TFO_INTS(2, 2));
  TfoOutput narrow = tfo_constant(s, TFO_INT32, TFO_SHAPE(1, 2), (int32_t[]){0, 0});
  assert_batch_fails(s, fine, unchecked(s, (TfoSparse){narrow, one, sizes}), "are not int64");
  TfoOutput wide = tfo_cast(s, narrow, TFO_INT64);
  assert_batch_fails(s, fine, unchecked(s, (TfoSparse){wide, one, tfo_i32s(s, TFO_INTS(2, 2))}),
                     "int64");
  TfoOutput ones = tfo_fill(s, tfo_i32s(s, TFO_INTS(254)), tfo_i64(s, 1));
  TfoOutput deep = unchecked(
      s, (TfoSparse){tfo_fill(s, tfo_i32s(s, TFO_INTS(1, 254)), tfo_i64(s, 0)), one, ones});
  assert_batch_fails(s, deep, deep, "negative, or overflows");
  assert_batch_fails(s, fine, tfo_strs(s, TFO_STRINGS("not", "a", "tensor")), "");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      graph_test(the_sparse_calls_check_what_is_fed),
      graph_test(the_raw_builders_check_what_is_fed),
      graph_test(strings_are_checked_single_or_batched),
      both_modes_test(a_batch_that_would_abort_the_engine_is_an_error),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
