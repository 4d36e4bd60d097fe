/* Calls every public function of the layer with arguments drawn from good and bad ones. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "runner.h"

static uint64_t seed = 4;

#define PICK(Type, ...) \
  ((Type const[]){      \
      __VA_ARGS__})[next_random(&seed) % (sizeof((Type const[]){__VA_ARGS__}) / sizeof(Type))]

typedef struct World {
  TfoScope *s;
  TfoSession *session;
  TfoOutput variable, value, loss;
  TfoOptimizer *optimizer;
} World;

static World ours, theirs;
static TfoCheckpoint *opened;
static const char *prefixes[3];

static World world_new(bool eager) {
  World world = {.s = eager ? tfo_eager_new(NULL) : tfo_scope_new()};
  world.value = tfo_f32(world.s, 1);
  world.variable = tfo_var_from(world.s, "v", world.value);
  world.loss = tfo_var_read(world.s, world.variable);
  world.optimizer = tfo_optimizer_new(world.s, TFO_ADAM, .name = "first");
  world.session = session_of(world.s);
  return world;
}

static TfoOutput any_output(void) {
  return PICK(TfoOutput, ours.variable, ours.variable, ours.value, ours.loss, theirs.variable,
              theirs.loss, {NULL, 0}, {ours.variable.op, 1}, {ours.value.op, -1},
              tfo_optimizer_steps(ours.optimizer));
}

static TfoOutputs any_outputs(TfoOutput room[2]) {
  room[0] = any_output(), room[1] = any_output();
  return PICK(TfoOutputs, {room, 1}, {room, 1}, {room, 2}, {room, 0}, {NULL, 0}, {NULL, 2});
}

static const char *any_name(void) {
  return PICK(char *, NULL, "", "v", "a", "b/c", "d e", "/", "f");
}

static double any_number(void) { return PICK(double, 0, 1, 1, .5, -1, 1e308, NAN, INFINITY); }

static int any_count(int right) { return PICK(int, right, right, right, right, 0, -1, 1000); }

/* Tells whether the call gave a result. */
static bool build_something(TfoScope *s) {
  TfoOutput a = any_output(), b = any_output(), room[2][2];
  TfoOutputs list = any_outputs(room[0]), other = any_outputs(room[1]);
  TfoOptimizer *optimizer =
      PICK(TfoOptimizer *, NULL, ours.optimizer, ours.optimizer, theirs.optimizer);
  TfoVarOptions variable = {any_count(4), true, any_number(), PICK(int64_t, 0, 0, INT64_MIN)};
  TfoOptimizerOptions options = TFO_OPTIMIZER_DEFAULTS;
  options.field_count = any_count(options.field_count);
  options.name = any_name();
  *PICK(double *, &options.epsilon, &options.clip_norm, &options.weight_decay) = any_number();
  TfoDType dtype =
      PICK(TfoDType, TFO_FLOAT, TFO_FLOAT, TFO_STRING, TFO_RESOURCE, TFO_QINT8, TFO_UINT4, 0, 99);
  TfoShape shape = PICK(TfoShape, TFO_SCALAR, TFO_SHAPE(2, 0), TFO_SHAPE(2, 2), TFO_SHAPE(-7),
                        TFO_SHAPE(INT64_MAX, 4), TFO_UNKNOWN_SHAPE, {NULL, 2}, {NULL, 300});
  int number = (int)(next_random(&seed) % 15) - 1;
  switch (next_random(&seed) % 12) {
    case 0: return tfo_var_new_with(s, any_name(), dtype, shape, number, &variable).op;
    case 1: return tfo_var_from_with(s, any_name(), a, number < 7 ? NULL : &variable).op;
    case 2: return tfo_var_read(s, a).op;
    case 3: return tfo_var_gather(s, a, b).op;
    case 4: return tfo_var_assign(s, a, b);
    case 5: return tfo_var_add(s, a, b);
    case 6: return tfo_var_all(s).count;
    case 7: return tfo_var_trainable(s).count;
    case 8: return tfo_var_find(s, any_name()).op;
    case 9: return tfo_optimizer_new_with(s, number, &options);
    case 10:
      return tfo_optimizer_minimize_with(s, optimizer, a, b,
                                         &(TfoMinimizeOptions){any_count(2), list});
    default: return tfo_optimizer_apply(s, optimizer, list, other, a);
  }
}

static TfoError *run_something(TfoScope *s) {
  TfoSession *session = PICK(TfoSession *, NULL, ours.session, ours.session, theirs.session);
  const char *prefix = PICK(const char *, NULL, "", prefixes[0], prefixes[1], prefixes[2]);
  const char *keys[] = {any_name(), any_name()};
  TfoOutput room[2];
  TfoCheckpointOptions options = {
      .field_count = any_count(4),
      .variables = any_outputs(room),
      .keys = PICK(TfoStrings, {NULL, 0}, {NULL, 1}, {keys, 1}, {keys, 2}),
      .allow_missing = next_random(&seed) & 1};
  bool has_result = next_random(&seed) % 4;
  TfoCheckpoint *checkpoint = NULL;
  TfoTensor *tensor = NULL;
  char *latest = NULL;
  TfoError *error;
  switch (next_random(&seed) % 7) {
    case 0: error = tfo_var_initialize(session); break;
    case 1: error = tfo_checkpoint_save(s, session, prefix, &options); break;
    case 2: error = tfo_checkpoint_restore(s, session, prefix, &options); break;
    case 3:
      error = tfo_checkpoint_save_numbered(s, session, prefix, PICK(int64_t, -1, 0, INT64_MAX),
                                           any_count(1), &options);
      break;
    case 4: error = tfo_checkpoint_latest(prefix, has_result ? &latest : NULL, NULL); break;
    case 5: error = tfo_checkpoint_open(prefix, has_result ? &checkpoint : NULL); break;
    default:
      error = tfo_checkpoint_read(PICK(TfoCheckpoint *, NULL, opened), keys[0],
                                  has_result ? &tensor : NULL);
  }
  assert_false(error && (checkpoint || tensor || latest));
  assert_int_equal(tfo_checkpoint_keys(checkpoint).count, tfo_checkpoint_specs(checkpoint).count);
  tfo_checkpoint_free(checkpoint);
  tfo_tensor_free(tensor);
  free(latest);
  return error;
}

static void misuse(void) {
  TfoScope *s = PICK(TfoScope *, ours.s, ours.s, ours.s, ours.s, NULL);
  bool built = build_something(s);
  TfoError *error = tfo_scope_take_error(ours.s);
  assert_true(built ? s && !error : !s || error);
  tfo_error_free(error);

  error = run_something(s);
  assert_true(!error || *tfo_error_message(error));
  tfo_error_free(error);
  assert_scope_ok(ours.s);
  assert_scope_ok(theirs.s);

  TfoOutput output = any_output();
  assert_int_equal(tfo_var_name(output) != NULL, tfo_var_spec(output).dtype != TFO_NO_DTYPE);
}

static void misuse_gives_errors(void **state) {
  (void)state;
  static char too_long[5000];
  memset(too_long, 'x', sizeof too_long - 1);
  prefixes[0] = scratch_path("model"), prefixes[1] = scratch_path("a/b"), prefixes[2] = too_long;
  assert_null(tfo_optimizer_steps(NULL).op);
  for (int round = 0; round < 8; round++) {
    ours = world_new(round & 1), theirs = world_new(round & 2);
    assert_ok(tfo_checkpoint_save(ours.s, ours.session, scratch_path("opened"), NULL));
    assert_ok(tfo_checkpoint_open(scratch_path("opened"), &opened));
    for (int i = 0; i < 1000; i++) misuse();
    tfo_checkpoint_free(opened);
    root_free(ours.s);
    root_free(theirs.s);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(misuse_gives_errors)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
