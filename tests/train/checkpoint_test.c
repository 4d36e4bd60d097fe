#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "runner.h"

static TfoError *save(TfoScope *s, const char *prefix) {
  return tfo_checkpoint_save(s, session_of(s), prefix, NULL);
}

static TfoError *restore(TfoScope *s, const char *prefix) {
  return tfo_checkpoint_restore(s, session_of(s), prefix, NULL);
}

static TfoScope *root_like(const TfoScope *s) {
  return tfo_eager_is_on(s) ? tfo_eager_new(NULL) : tfo_scope_new();
}

static void values_come_back_through_new_folders(void **state) {
  TfoScope *s = *state;
  TfoOutput w = tfo_var_from(s, "w", tfo_f32s(s, TFO_FLOATS(1, 2)));
  TfoOutput note =
      tfo_var_from(s, "note", tfo_str(s, "a string that is too long to be held inline"));
  const char *prefix = scratch_path("two new/levels %d/mödel*", tfo_eager_is_on(s));
  assert_ok(save(s, prefix));
  run_op(s, tfo_var_assign(s, w, tfo_f32s(s, TFO_FLOATS(0, 0))));
  run_op(s, tfo_var_assign(s, note, tfo_str(s, "")));
  assert_ok(restore(s, prefix));
  assert_variable(s, w, "float[2] [1, 2]");
  assert_variable(s, note, "string[] \"a string that is too long to be held inline\"");
}

static void a_checkpoint_is_listed_and_read(void **state) {
  TfoScope *s = *state;
  tfo_var_new(s, "z", TFO_DOUBLE, TFO_SHAPE(1, 2), TFO_ONES);
  tfo_var_from(s, "a", tfo_i32(s, 7));
  assert_ok(save(s, scratch_path("listed")));
  TfoCheckpoint *checkpoint;
  assert_ok(tfo_checkpoint_open(scratch_path("listed"), &checkpoint));
  TfoStrings keys = tfo_checkpoint_keys(checkpoint);
  TfoSpec last = tfo_checkpoint_specs(checkpoint).data[1];
  assert_int_equal(keys.count, 2);
  assert_string_equal(keys.data[0], "a");
  assert_true(last.dtype == TFO_DOUBLE && last.shape.rank == 2 && last.shape.dims[1] == 2);
  TfoTensor *value;
  assert_fails(tfo_checkpoint_read(checkpoint, "b", &value), TFO_NOT_FOUND, "no key 'b'");
  assert_fails(tfo_checkpoint_read(checkpoint, "", &value), TFO_NOT_FOUND, "no key ''");
  assert_ok(tfo_checkpoint_read(checkpoint, "z", &value));
  tfo_checkpoint_free(checkpoint);
  assert_tensor(value, "double[1,2] [[1, 1]]");
}

typedef struct Training {
  TfoScope *s;
  TfoOutput table, w;
  TfoOptimizer *optimizer;
  TfoOp *step;
} Training;

/* The rows that a step takes follow from the count of steps. */
static TfoOp *build_step(const Training *t) {
  TfoScope *s = t->s;
  TfoOutput steps = tfo_var_read(s, tfo_optimizer_steps(t->optimizer));
  TfoOutput ids = tfo_floor_mod(s, tfo_mul(s, steps, tfo_i64s(s, TFO_INTS(1, 2))), tfo_i64(s, 5));
  TfoOutput y = tfo_mat_mul(s, tfo_var_gather(s, t->table, ids), tfo_var_read(s, t->w));
  return tfo_optimizer_minimize(s, t->optimizer, tfo_tanh(s, y), tfo_f32(s, .1F));
}

static Training training_new(const TfoScope *like, TfoOptimizerKind kind, int64_t seed) {
  Training t = {.s = root_like(like)};
  t.table = tfo_var_new(t.s, "table", TFO_FLOAT, TFO_SHAPE(5, 3), TFO_NORMAL, .seed = seed);
  t.w = tfo_var_new(t.s, "w", TFO_FLOAT, TFO_SHAPE(3, 2), TFO_GLOROT_NORMAL, .seed = seed);
  t.optimizer = tfo_optimizer_new(t.s, kind);
  if (!tfo_eager_is_on(t.s)) t.step = build_step(&t);
  return t;
}

static void train(const Training *t, int steps) {
  for (int i = 0; i < steps; i++) run_op(t->s, t->step ? t->step : build_step(t));
}

static void assert_same_floats(TfoTensor *a, TfoTensor *b) {
  assert_memory_equal(tfo_tensor_data(a), tfo_tensor_data(b), tfo_tensor_count(a) * sizeof(float));
  tfo_tensor_free(a);
  tfo_tensor_free(b);
}

static void resumed_training_ends_with_the_same_bits(void **state) {
  const char *prefix = scratch_path("resumed");
  for (int kind = TFO_SGD; kind <= TFO_FTRL; kind++) {
    Training unbroken = training_new(*state, kind, 1), stopped = training_new(*state, kind, 1);
    train(&unbroken, 8);
    train(&stopped, 3);
    assert_ok(save(stopped.s, prefix));
    root_free(stopped.s);
    Training resumed = training_new(*state, kind, 2);
    assert_ok(restore(resumed.s, prefix));
    train(&resumed, 5);
    assert_same_floats(variable_value(unbroken.s, unbroken.w),
                       variable_value(resumed.s, resumed.w));
    assert_same_floats(variable_value(unbroken.s, unbroken.table),
                       variable_value(resumed.s, resumed.table));
    root_free(unbroken.s);
    root_free(resumed.s);
  }
}

static void chosen_variables_move_under_chosen_keys(void **state) {
  TfoScope *s = *state;
  const char *prefix = scratch_path("chosen");
  TfoOutput a = tfo_var_from(s, "a", tfo_f32(s, 1)), b = tfo_var_from(s, "b", tfo_f32(s, 2));
  TfoCheckpointOptions options = TFO_CHECKPOINT_DEFAULTS;
  options.variables = TFO_OUTPUTS(a);
  options.keys = TFO_STRINGS("b");
  assert_ok(tfo_checkpoint_save(s, session_of(s), prefix, &options));
  assert_fails(restore(s, prefix), TFO_NOT_FOUND, "no key 'a'");
  assert_variable(s, b, "float[] 2");

  options = (TfoCheckpointOptions)TFO_CHECKPOINT_DEFAULTS;
  options.allow_missing = true;
  assert_ok(tfo_checkpoint_restore(s, session_of(s), prefix, &options));
  assert_variable(s, b, "float[] 1");
  options.variables = TFO_OUTPUTS(a);
  assert_fails(tfo_checkpoint_restore(s, session_of(s), prefix, &options), TFO_NOT_FOUND,
               "none of the keys");
  options.variables = TFO_OUTPUTS(a, a);
  assert_fails(tfo_checkpoint_save(s, session_of(s), prefix, &options), TFO_INVALID_ARGUMENT,
               "'a' is given twice");
}

static void a_misfit_restores_nothing(void **state) {
  TfoScope *s = *state, *other = root_like(s);
  tfo_var_from(other, "a", tfo_f32(other, 5));
  tfo_var_new(other, "b", TFO_FLOAT, TFO_SHAPE(3), TFO_ZEROS);
  assert_ok(save(other, scratch_path("misfit")));
  root_free(other);
  TfoOutput a = tfo_var_from(s, "a", tfo_f32(s, 1));
  tfo_var_new(s, "b", TFO_FLOAT, TFO_SHAPE(2), TFO_ZEROS);
  assert_fails(restore(s, scratch_path("misfit")), TFO_INVALID_ARGUMENT,
               "'b' is stored as float[3], but the variable is float[2]");
  assert_variable(s, a, "float[] 1");
}

static size_t read_whole(const char *path, unsigned char *bytes, size_t room) {
  FILE *file = fopen(path, "rb");
  assert_non_null(file);
  size_t size = fread(bytes, 1, room, file);
  fclose(file);
  assert_uint_in_range(size, 1, room - 1);
  return size;
}

/* Some bytes of an index are padding, so a change there may pass; the values must then be right. */
static void every_cut_and_changed_byte_is_data_loss(void **state) {
  TfoScope *s = *state;
  const char *prefix = scratch_path("damaged");
  TfoOutput w = tfo_var_from(s, "w", tfo_f32s(s, TFO_FLOATS(1, 2, 3)));
  TfoOutput text = tfo_var_from(s, "text", tfo_strs(s, TFO_STRINGS("ab", "c")));
  assert_ok(save(s, prefix));
  const char *files[] = {scratch_path("damaged.data-00000-of-00001"),
                         scratch_path("damaged.index")};
  for (int i = 0; i < 2; i++) {
    unsigned char bytes[1024];
    size_t size = read_whole(files[i], bytes, sizeof bytes);
    for (size_t at = 0; at < size; at++) {
      write_file(files[i], bytes, at);
      assert_fails(restore(s, prefix), TFO_DATA_LOSS, "cut short or damaged");
      for (int bit = 0; bit < 8; bit++) {
        bytes[at] ^= 1 << bit;
        write_file(files[i], bytes, size);
        bytes[at] ^= 1 << bit;
        TfoError *error = restore(s, prefix);
        if (error || i == 0) assert_fails(error, TFO_DATA_LOSS, "cut short or damaged");
      }
    }
    write_file(files[i], bytes, size);
  }
  assert_variable(s, w, "float[3] [1, 2, 3]");
  assert_variable(s, text, "string[2] [\"ab\", \"c\"]");
  assert_int_equal(unlink(files[0]), 0);
  assert_fails(restore(s, prefix), TFO_DATA_LOSS, "damaged.data-00000-of-00001");
}

static void saving_again_leaves_the_same_two_files(void **state) {
  TfoScope *s = *state;
  TfoOutput w = tfo_var_from(s, "w", tfo_f32(s, 1));
  assert_ok(save(s, scratch_path("again/model")));
  run_op(s, tfo_var_assign(s, w, tfo_f32(s, 2)));
  assert_ok(save(s, scratch_path("again/model")));
  run_op(s, tfo_var_assign(s, w, tfo_f32(s, 3)));
  assert_ok(restore(s, scratch_path("again/model")));
  assert_variable(s, w, "float[] 2");
  assert_string_equal(folder_listing(scratch_path("again")),
                      "model.data-00000-of-00001 model.index");
}

static void a_failed_write_leaves_the_old_checkpoint(void **state) {
  TfoScope *s = *state;
  const char *prefix = scratch_path("full/model");
  TfoOutput w = tfo_var_new(s, "w", TFO_FLOAT, TFO_SHAPE(1 << 20), TFO_ONES);
  assert_ok(save(s, prefix));
  tfo_var_add(s, w, tfo_var_read(s, w));
  struct rlimit limit;
  assert_int_equal(getrlimit(RLIMIT_FSIZE, &limit), 0);
  signal(SIGXFSZ, SIG_IGN);
  assert_int_equal(setrlimit(RLIMIT_FSIZE, &(struct rlimit){1 << 20, limit.rlim_max}), 0);
  TfoError *error = save(s, prefix);
  assert_int_equal(setrlimit(RLIMIT_FSIZE, &limit), 0);
  assert_fails(error, TFO_RESOURCE_EXHAUSTED, "File too large");
  assert_ok(restore(s, prefix));
  assert_value(s, tfo_max(s, tfo_var_read(s, w), tfo_i32(s, 0)), "float[] 1");
  assert_string_equal(folder_listing(scratch_path("full")),
                      "model.data-00000-of-00001 model.index");
}

static void bad_prefixes_are_explained(void **state) {
  TfoScope *s = *state;
  assert_fails(save(s, scratch_path("none")), TFO_FAILED_PRECONDITION, "nothing to save");
  tfo_var_from(s, "w", tfo_f32(s, 1));
  assert_ok(save(s, scratch_path("bad/model")));
  assert_fails(restore(s, scratch_path("bad/other")), TFO_NOT_FOUND, "other.index' does not exist");
  assert_fails(restore(s, scratch_path("bad")), TFO_NOT_FOUND, "tfo_checkpoint_latest");
  assert_fails(restore(s, scratch_path("bad/model.index")), TFO_NOT_FOUND, "without .index");
  assert_fails(save(s, scratch_path("bad/")), TFO_INVALID_ARGUMENT, "is a folder");
  assert_fails(save(s, scratch_path("file://model")), TFO_INVALID_ARGUMENT, "not a URL");
  assert_int_equal(mkfifo(scratch_path("pipe.index"), 0600), 0);
  assert_fails(restore(s, scratch_path("pipe")), TFO_INVALID_ARGUMENT, "not a regular file");
  assert_fails(tfo_checkpoint_save(s, NULL, scratch_path("x"), NULL), TFO_INVALID_ARGUMENT,
               "not eager");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      both_cases(values_come_back_through_new_folders),
      both_cases(a_checkpoint_is_listed_and_read),
      both_cases(resumed_training_ends_with_the_same_bits),
      both_cases(chosen_variables_move_under_chosen_keys),
      both_cases(a_misfit_restores_nothing),
      eager_test(every_cut_and_changed_byte_is_data_loss),
      both_cases(saving_again_leaves_the_same_two_files),
      eager_test(a_failed_write_leaves_the_old_checkpoint),
      graph_case(bad_prefixes_are_explained),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
