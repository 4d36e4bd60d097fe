/* Every public call of sparse.h, with arguments drawn from good and bad ones. */
#include "support/support.h"

static uint64_t seed = 2;
#define PICK(array) (array)[next_random(&seed) % (sizeof(array) / sizeof((array)[0]))]

static TfoOutput call_one(TfoScope *s, int which, TfoSparse x, TfoOutput any, TfoDType dtype) {
  switch (which) {
    case 0: return tfo_sparse(s, x.indices, x.values, x.shape).indices;
    case 1: return tfo_sparse_from_dense(s, any).indices;
    case 2: return tfo_sparse_densify(s, x, .fill = any);
    case 3: return tfo_sparse_densify_with(s, x, &(TfoSparseDensifyOptions){.field_count = dtype});
    case 4: return tfo_sparse_serialize(s, x, dtype);
    case 5: return tfo_sparse_serialize_rows(s, x, dtype);
    case 6: return tfo_sparse_from_ids(s, any).indices;
    default: return tfo_sparse_deserialize(s, any, dtype).indices;
  }
}

static void bad_arguments_are_errors(void **state) {
  TfoScope *s = *state, *other = tfo_scope_new();
  TfoSparse good =
      tfo_sparse_from_dense(s, tfo_constant(s, TFO_INT32, TFO_SHAPE(1, 2), (int[]){0, 1}));
  TfoOutput pool[] = {good.indices,
                      good.values,
                      good.shape,
                      tfo_i32(s, 1),
                      {NULL, 0},
                      {good.values.op, 9},
                      {good.shape.op, -1},
                      tfo_i64s(other, TFO_INTS(1, 2)),
                      tfo_i64s(s, TFO_INTS(INT64_MIN, INT64_MAX)),
                      tfo_strs(s, TFO_STRINGS("a", "b", "c")),
                      tfo_sparse_serialize(s, good, TFO_VARIANT),
                      tfo_sparse_serialize_rows(s, good, TFO_STRING)};
  TfoDType dtypes[] = {TFO_STRING, TFO_VARIANT, TFO_INT32, TFO_DOUBLE, TFO_NO_DTYPE, 77, -1};
  TfoScope *scopes[] = {s, s, s, s, s, NULL};
  int built = 0;
  for (int i = 0; i < 1400; i++) {
    TfoSparse x = good;
    TfoOutput *parts[] = {&x.indices, &x.values, &x.shape}, *part = PICK(parts);
    if (i % 3) *part = PICK(pool);
    TfoScope *scope = PICK(scopes);
    TfoOutput any = PICK(pool);
    TfoOutput result = call_one(scope, i % 8, x, any, PICK(dtypes));
    TfoError *error = tfo_scope_take_error(s);
    assert_true(result.op ? !error : error || !scope);
    tfo_error_free(error);
    built += result.op != NULL;
  }
  assert_int_in_range(built, 100, 700);
  tfo_scope_free(other);
}

int main(void) {
  const struct CMUnitTest tests[] = {both_modes_test(bad_arguments_are_errors)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
