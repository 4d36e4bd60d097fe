/* Every public call of gradients, control flow and arrays, with bad arguments drawn at random. */
#include "bodies.h"

typedef struct Chaos {
  uint64_t seed;
  TfoOutput values[12];
  TfoOutput list[3];
  int depth;
} Chaos;

static size_t pick(Chaos *c, size_t count) { return next_random(&c->seed) % count; }

static TfoOutput any_value(Chaos *c) { return c->values[pick(c, 12)]; }

static TfoOutputs any_list(Chaos *c) {
  for (size_t i = 0; i < 3; i++) c->list[i] = any_value(c);
  TfoOutputs lists[] = {{NULL, 0},    {NULL, 2},    {c->list, SIZE_MAX}, {c->list, 0},
                        {c->list, 1}, {c->list, 1}, {c->list + 1, 1},    {c->list, 3}};
  return lists[pick(c, 8)];
}

static TfoShape any_shape(Chaos *c) {
  static const int64_t dims[] = {2, -1, -7};
  const TfoShape shapes[] = {{dims, 0}, {dims, 1}, {dims, 3}, {NULL, -1}, {NULL, 2}, {dims, 300}};
  return shapes[pick(c, 6)];
}

static void misuse(Chaos *c, TfoScope *s);

static void wild_body(TfoScope *s, TfoOutputs args, void *user) {
  Chaos *c = user;
  if (pick(c, 4) == 0) misuse(c, s);
  for (size_t i = pick(c, 3); i > 0; i--) tfo_function_return(s, pick(c, 2) ? args : any_list(c));
}

/* Never true, so that no loop is endless. */
static void wild_condition(TfoScope *s, TfoOutputs args, void *user) {
  (void)args;
  tfo_function_return(s, pick(user, 4) ? TFO_OUTPUTS(tfo_bool(s, false)) : any_list(user));
}

static void wild_rule(TfoScope *s, const TfoBackward *b) {
  (void)s;
  b->dx[0] = any_value(b->user);
}

static TfoBody any_body(Chaos *c, TfoBody body) { return pick(c, 8) ? body : NULL; }

static void misuse_array(Chaos *c, TfoScope *s) {
  TfoDType dtype = pick(c, 4) ? TFO_FLOAT : (TfoDType)(pick(c, 60) - 10);
  TfoFlowArrayOptions options = {(int)pick(c, 4), true};
  TfoFlowArray made = pick(c, 2) ? tfo_flow_array(s, TFO_FLOAT, TFO_UNKNOWN_SHAPE, tfo_i32(s, 2))
                                 : tfo_flow_array_with(s, dtype, any_shape(c), any_value(c),
                                                       pick(c, 2) ? &options : NULL);
  TfoFlowArray forged = {any_value(c), any_value(c), {dtype, any_shape(c)}};
  TfoFlowArray *arrays[] = {&made, &made, &forged, NULL};
  TfoFlowArray *array = arrays[pick(c, 4)];
  TfoOutput a = any_value(c);
  TfoOutput b = any_value(c);
  switch (pick(c, 9)) {
    case 0: tfo_flow_array_size(s, array); break;
    case 1: tfo_flow_array_write(s, array, a, b); break;
    case 2: tfo_flow_array_read(s, array, a); break;
    case 3: tfo_flow_array_scatter(s, array, a, b); break;
    case 4: tfo_flow_array_gather(s, array, a); break;
    case 5: tfo_flow_array_unstack(s, array, a); break;
    case 6: tfo_flow_array_stack(s, array); break;
    case 7: tfo_flow_array_split(s, array, a, b); break;
    default: tfo_flow_array_concat(s, array); break;
  }
}

static TfoOutputs misuse_flow(Chaos *c, TfoScope *s) {
  static const char *const types[] = {NULL, "", "NoSuchOp", "Sin"};
  const TfoBody bodies[] = {wild_body, any_body(c, wild_body)};
  const TfoShape shapes[] = {any_shape(c), any_shape(c)};
  TfoFlowWhileOptions options = {
      (int)pick(c, 5), {pick(c, 2) ? shapes : NULL, pick(c, 3)}, (int64_t)pick(c, 4) - 1};
  TfoOutputs list = any_list(c);
  switch (pick(c, 4)) {
    case 0: return tfo_flow_cond(s, any_value(c), list, bodies[0], bodies[1], c);
    case 1:
      return tfo_flow_case(s, any_value(c), list,
                           (TfoBodies){pick(c, 8) ? bodies : NULL, pick(c, 3)}, c);
    case 2:
      return tfo_flow_while_with(s, list, any_body(c, wild_condition), bodies[1], c,
                                 pick(c, 2) ? &options : NULL);
    default:
      tfo_gradients_set_rule(s, types[pick(c, 4)], pick(c, 4) ? wild_rule : NULL, c);
      return tfo_gradients(s, TFO_OUTPUTS(c->values[1]), TFO_OUTPUTS(c->values[0]), list);
  }
}

static void misuse(Chaos *c, TfoScope *s) {
  if (c->depth++ < 3) {
    if (pick(c, 16) == 0) s = NULL;
    if (pick(c, 3) == 0)
      misuse_array(c, s);
    else
      tfo_gradients(s, pick(c, 2) ? misuse_flow(c, s) : any_list(c), any_list(c), TFO_NO_OUTPUTS);
  }
  c->depth--;
}

static void bad_arguments_give_errors_and_leave_the_scope_usable(void **state) {
  TfoScope *s = *state;
  TfoScope *other = tfo_scope_new();
  TfoOutput x = tfo_f32s(s, TFO_FLOATS(1, 2));
  Chaos chaos = {
      .seed = 4,
      .values = {x,
                 tfo_sin(s, x),
                 tfo_f32(s, 1),
                 tfo_bool(s, false),
                 tfo_i32(s, 1),
                 tfo_i32(s, -3),
                 tfo_i64s(s, TFO_INTS(3, -1)),
                 tfo_var_from(s, "v", x),
                 tfo_str(s, "text"),
                 tfo_f32(other, 1),
                 {NULL, 0},
                 {x.op, 5}},
  };
  int errors = 0;
  for (int i = 0; i < 4000; i++) {
    misuse(&chaos, s);
    TfoError *error = tfo_scope_take_error(s);
    errors += *tfo_error_message(error) != '\0';
    tfo_error_free(error);
  }
  assert_uint_in_range(errors, 2000, 3990);
  assert_value(s, gradient_of(s, tfo_square(s, x), x), "float[2] [2, 4]");
  assert_scope_ok(other);
  tfo_scope_free(other);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      both_modes_test(bad_arguments_give_errors_and_leave_the_scope_usable),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
