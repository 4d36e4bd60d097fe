#include "every_set.h"

static int64_t add(MapStep *map, MapOp op, ElementType type, int64_t a, int64_t b, int64_t c,
                   int64_t immediate) {
  map->instructions[map->instruction_count] = (MapInstruction){op, type, {a, b, c}, immediate};
  return map->instruction_count++;
}

static int64_t add_load(MapStep *map, ElementType type, int64_t operand) {
  return add(map, MAP_LOAD, type, 0, 0, 0, operand);
}

static void add_store(MapStep *map, int64_t value, int64_t operand) {
  add(map, MAP_STORE, map->instructions[value].type, value, 0, 0, operand);
}

/* Three dense operands of `count` elements. */
static Step line_of(int64_t count) {
  return (Step){STEP_MAP, .map = {.rank = 1, .sizes = {count}, .strides = {{1}, {1}, {1}}}};
}

/* Operand 0 = op(operand 1, operand 2). */
static Step one_op(MapOp op, ElementType from, ElementType to, int64_t count) {
  Step step = line_of(count);
  int64_t a = add_load(&step.map, from, 1), b = add_load(&step.map, from, 2);
  add_store(&step.map, add(&step.map, op, to, a, b, 0, 0), 0);
  return step;
}

static double reference(MapOp op, double a, double b) {
  static double (*const functions[MAP_OP_COUNT])(double) = {
      [MAP_ABS] = fabs,    [MAP_SQRT] = sqrt,       [MAP_EXP] = exp,     [MAP_EXPM1] = expm1,
      [MAP_LOG] = log,     [MAP_LOG1P] = log1p,     [MAP_ERF] = erf,     [MAP_ERFC] = erfc,
      [MAP_FLOOR] = floor, [MAP_CEIL] = ceil,       [MAP_SIN] = sin,     [MAP_COS] = cos,
      [MAP_TAN] = tan,     [MAP_ASIN] = asin,       [MAP_ACOS] = acos,   [MAP_ATAN] = atan,
      [MAP_SINH] = sinh,   [MAP_COSH] = cosh,       [MAP_ASINH] = asinh, [MAP_ACOSH] = acosh,
      [MAP_ATANH] = atanh, [MAP_ROUND] = nearbyint,
  };
  switch (op) {
    case MAP_ADD: return a + b;
    case MAP_SUBTRACT: return a - b;
    case MAP_MULTIPLY: return a * b;
    case MAP_DIVIDE: return a / b;
    case MAP_FLOOR_DIVIDE: return floorf((float)(a / b));
    case MAP_FLOOR_MOD: return fmod(a, b) + (fmod(a, b) * b < 0 ? b : 0);
    case MAP_TRUNCATE_MOD: return fmod(a, b);
    case MAP_MAXIMUM: return isnan(a) || isnan(b) ? NAN : fmax(a, b);
    case MAP_MINIMUM: return isnan(a) || isnan(b) ? NAN : fmin(a, b);
    case MAP_NEGATE: return -a;
    case MAP_SIGN: return isnan(a) ? a : (a > 0) - (a < 0);
    case MAP_EQUAL: return a == b;
    case MAP_NOT_EQUAL: return a != b;
    case MAP_LESS: return a < b;
    case MAP_LESS_EQUAL: return a <= b;
    case MAP_POWER: return pow(a, b);
    case MAP_ATAN2: return atan2(a, b);
    case MAP_RSQRT: return 1 / sqrt(a);
    case MAP_SOFTPLUS: return a > 30 ? a : log1p(exp(a));
    default: return functions[op](a);
  }
}

static void float_ops_match_libm_on_all_pairs_of_edge_values(void **state) {
  (void)state;
  static const float edges[] = {0, -0.0F, 0.3F, -0.4F,   0.5F, 1,        -1,        1.5F, -2.5F,
                                3, -7,    20,   8388609, 3e9F, INFINITY, -INFINITY, NAN};
  enum { EDGES = sizeof edges / sizeof *edges, COUNT = EDGES * EDGES };
  float a[COUNT], b[COUNT], result[COUNT];
  for (int i = 0; i < COUNT; i++) a[i] = edges[i / EDGES], b[i] = edges[i % EDGES];
  for (MapOp op = MAP_ADD; op < MAP_OP_COUNT; op++) {
    if (op >= MAP_AND && op <= MAP_ACTIVATE) continue;
    bool compares = op >= MAP_EQUAL && op <= MAP_LESS_EQUAL;
    bool keeps_sign = op == MAP_NEGATE || op == MAP_SIGN || (op >= MAP_FLOOR && op <= MAP_ROUND);
    Step step = one_op(op, ELEMENT_FLOAT, compares ? ELEMENT_BOOL : ELEMENT_FLOAT, COUNT);
    for (int variant = 0; variant < VARIANT_COUNT; variant++) {
      assert_int_equal(run_variant(variant, &step, (void *[]){result, a, b}), STEP_OK);
      for (int i = 0; i < COUNT; i++) {
        float expected = (float)reference(op, a[i], b[i]);
        assert_close(compares ? (float)((uint8_t *)result)[i] : result[i], expected, 1e-6);
        if (keeps_sign && expected == 0) assert_true(!signbit(result[i]) == !signbit(expected));
      }
    }
  }
}

static void integers_wrap_and_divide_as_in_the_engine(void **state) {
  (void)state;
  int32_t a[] = {7, -7, 7, -7, INT32_MIN, INT32_MAX}, b[] = {2, 2, -2, -2, -1, 1}, result[6];
  static const struct {
    MapOp op;
    int32_t expected[6];
  } cases[] = {
      {MAP_ADD, {9, -5, 5, -9, INT32_MAX, INT32_MIN}},
      {MAP_SUBTRACT, {5, -9, 9, -5, INT32_MIN + 1, INT32_MAX - 1}},
      {MAP_MULTIPLY, {14, -14, -14, 14, INT32_MIN, INT32_MAX}},
      {MAP_DIVIDE, {3, -3, -3, 3, INT32_MIN, INT32_MAX}},
      {MAP_FLOOR_DIVIDE, {3, -4, -4, 3, INT32_MIN, INT32_MAX}},
      {MAP_FLOOR_MOD, {1, 1, -1, -1, 0, 0}},
      {MAP_TRUNCATE_MOD, {1, -1, 1, -1, 0, 0}},
      {MAP_MAXIMUM, {7, 2, 7, -2, -1, INT32_MAX}},
      {MAP_MINIMUM, {2, -7, -2, -7, INT32_MIN, 1}},
      {MAP_NEGATE, {-7, 7, -7, 7, INT32_MIN, -INT32_MAX}},
      {MAP_ABS, {7, 7, 7, 7, INT32_MIN, INT32_MAX}},
      {MAP_SIGN, {1, -1, 1, -1, -1, 1}},
      {MAP_AND, {2, 0, 6, -8, INT32_MIN, 1}},
      {MAP_XOR, {5, -5, -7, 7, INT32_MAX, INT32_MAX - 1}},
  };
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
    Step step = one_op(cases[i].op, ELEMENT_INT32, ELEMENT_INT32, 6);
    assert_int_equal(run_variant(0, &step, (void *[]){result, a, b}), STEP_OK);
    assert_memory_equal(result, cases[i].expected, sizeof result);
  }
  int64_t least = INT64_MIN, divisor = -1, quotient;
  Step step = one_op(MAP_DIVIDE, ELEMENT_INT64, ELEMENT_INT64, 1);
  assert_int_equal(run_variant(0, &step, (void *[]){&quotient, &least, &divisor}), STEP_OK);
  assert_true(quotient == INT64_MIN);
  divisor = 0;
  assert_int_equal(run_variant(0, &step, (void *[]){&quotient, &least, &divisor}),
                   STEP_DIVIDED_BY_ZERO);
}

/* The expected values are tf.cast's, on x86. */
static void casts_of_floats_out_of_range_are_the_engines(void **state) {
  (void)state;
  float from[] = {NAN, INFINITY, -3e9F, 300, -1.5F, 70000, -0.0F};
  const struct {
    ElementType type;
    const void *expected;
  } cases[] = {
      {ELEMENT_INT32, (int32_t[]){INT32_MIN, INT32_MIN, INT32_MIN, 300, -1, 70000, 0}},
      {ELEMENT_INT64, (int64_t[]){INT64_MIN, INT64_MIN, -3000000000, 300, -1, 70000, 0}},
      {ELEMENT_UINT8, (uint8_t[]){0, 0, 0, 44, 255, 112, 0}},
      {ELEMENT_INT16, (int16_t[]){0, 0, 0, 300, -1, 4464, 0}},
      {ELEMENT_BOOL, (uint8_t[]){1, 1, 1, 1, 1, 1, 0}},
  };
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
    for (int variant = 0; variant < VARIANT_COUNT; variant++) {
      int64_t result[7];
      Step step = one_op(MAP_CAST, ELEMENT_FLOAT, cases[i].type, 7);
      assert_int_equal(run_variant(variant, &step, (void *[]){result, from, from}), STEP_OK);
      assert_memory_equal(result, cases[i].expected, 7 * element_bytes(cases[i].type));
    }
}

static void bools_select_and_check(void **state) {
  (void)state;
  enum { COUNT = 1100 };
  uint8_t flags[COUNT];
  uint16_t halves[COUNT];
  float result[COUNT];
  for (int i = 0; i < COUNT; i++) flags[i] = (uint8_t)(i % 3 * 7), halves[i] = 0x6400 + i % 1024;
  Step step = line_of(COUNT);
  MapStep *map = &step.map;
  int64_t flag = add_load(map, ELEMENT_BOOL, 1), half = add_load(map, ELEMENT_HALF, 2);
  int64_t position = add(map, MAP_POSITION, ELEMENT_INT64, 0, 0, 0, 0);
  int64_t number = add(map, MAP_CAST, ELEMENT_FLOAT, position, 0, 0, 0);
  add_store(map, add(map, MAP_SELECT, ELEMENT_FLOAT, flag, half, number, 0), 0);
  int64_t limit = add(map, MAP_CONSTANT, ELEMENT_INT64, 0, 0, 0, COUNT);
  int64_t holds = add(map, MAP_LESS, ELEMENT_BOOL, position, limit, 0, 0);
  add(map, MAP_CHECK, ELEMENT_BOOL, holds, 0, 0, STEP_CHECK_FAILED);
  for (int variant = 0; variant < VARIANT_COUNT; variant++) {
    void *memory[] = {result, flags, halves};
    map->instructions[limit].immediate = COUNT;
    assert_int_equal(run_variant(variant, &step, memory), STEP_OK);
    for (int i = 0; i < COUNT; i++) assert_close(result[i], i % 3 ? 1024 + i % 1024 : i, 0);
    map->instructions[limit].immediate = COUNT - 1;
    assert_int_equal(run_variant(variant, &step, memory), STEP_CHECK_FAILED);
  }
}

/* Gives an operand a random layout: transposed, with gaps, reversed or, for an input, broadcast.
 * Returns its size, and where its first element is. */
static int64_t lay_out(uint64_t *seed, MapStep *map, int operand, bool is_input, int64_t *first) {
  int64_t size = 1, turn = random_between(seed, 0, 2) ? 0 : random_between(seed, 0, 3);
  *first = 0;
  for (int64_t i = map->rank - 1; i >= 0; i--) {
    int64_t axis = (i + turn) % map->rank, kind = random_between(seed, 0, 9);
    int64_t stride = kind == 0 ? 2 * size : kind < 3 && is_input ? 0 : size;
    size += (map->sizes[axis] - 1) * stride;
    if (kind == 3) *first += (map->sizes[axis] - 1) * stride;
    map->strides[operand][axis] = kind == 3 ? -stride : stride;
  }
  return size;
}

static int64_t offset_of(const MapStep *map, int operand, int64_t index) {
  int64_t offset = 0;
  for (int64_t axis = map->rank - 1; axis >= 0; index /= map->sizes[axis--])
    offset += index % map->sizes[axis] * map->strides[operand][axis];
  return offset;
}

/* Operand 0 = clamp(operand 3 - operand 4), operand 1 = operand 4, and operand 2 = 1. */
static int64_t make_random_map(uint64_t *seed, MapStep *map) {
  static const int64_t sizes[] = {1, 2, 3, 5, 8, 17, 40, 600};
  int64_t count = 1;
  map->rank = random_between(seed, 1, 4);
  for (int64_t axis = 0; axis < map->rank; count *= map->sizes[axis++]) do
      map->sizes[axis] = sizes[random_between(seed, 0, 7)];
    while (count * map->sizes[axis] > 4000);
  int64_t a = add_load(map, ELEMENT_FLOAT, 3), b = add_load(map, ELEMENT_FLOAT, 4);
  int64_t low = add(map, MAP_CONSTANT, ELEMENT_FLOAT, 0, 0, 0, float_word(-2));
  int64_t high = add(map, MAP_CONSTANT, ELEMENT_FLOAT, 0, 0, 0, float_word(1));
  int64_t difference = add(map, MAP_SUBTRACT, ELEMENT_FLOAT, a, b, 0, 0);
  add_store(map, add(map, MAP_ACTIVATE, ELEMENT_FLOAT, difference, low, high, ACTIVATION_CLAMP), 0);
  add_store(map, b, 1);
  add_store(map, high, 2);
  return count;
}

static void any_strides_give_the_same_elements(void **state) {
  (void)state;
  for (uint64_t trial = 0, seed = 1; trial < 1200; trial++) {
    Step step = {.kind = STEP_MAP};
    const MapStep *map = &step.map;
    int64_t count = make_random_map(&seed, &step.map), first;
    float *blocks[5], *at[5];
    for (int i = 0; i < 5; i++) {
      blocks[i] = random_floats(&seed, lay_out(&seed, &step.map, i, i >= 3, &first));
      at[i] = blocks[i] + first;
    }
    void *memory[] = {at[0], at[1], at[2], at[3], at[4]};
    assert_int_equal(run_variant(trial % VARIANT_COUNT, &step, memory), STEP_OK);
    for (int64_t i = 0; i < count; i++) {
      float a = at[3][offset_of(map, 3, i)], b = at[4][offset_of(map, 4, i)];
      assert_close(at[0][offset_of(map, 0, i)], fmaxf(-2, fminf(1, a - b)), 0);
      assert_close(at[1][offset_of(map, 1, i)], b, 0);
      assert_close(at[2][offset_of(map, 2, i)], 1, 0);
    }
    for (int i = 0; i < 5; i++) free(blocks[i]);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(float_ops_match_libm_on_all_pairs_of_edge_values),
      cmocka_unit_test(integers_wrap_and_divide_as_in_the_engine),
      cmocka_unit_test(casts_of_floats_out_of_range_are_the_engines),
      cmocka_unit_test(bools_select_and_check),
      cmocka_unit_test(any_strides_give_the_same_elements),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
