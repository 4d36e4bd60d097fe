/* Checkpoints whose index is damaged, or is replaced while it is being read. */
#include <fcntl.h>
#include <unistd.h>

#include "runner.h"

static void flip(int file, off_t at, int bit) {
  unsigned char byte;
  assert_int_equal(pread(file, &byte, 1, at), 1);
  byte ^= 1 << bit;
  assert_int_equal(pwrite(file, &byte, 1, at), 1);
}

/* Flips a seeded bit in every `step`th byte in turn. */
static void assert_each_flip_is_found(TfoScope *s, const char *name, off_t least_size, off_t step) {
  const char *prefix = scratch_path("%s", name);
  assert_ok(tfo_checkpoint_save(s, NULL, prefix, NULL));
  int file = open(scratch_path("%s.index", name), O_RDWR);
  off_t size = lseek(file, 0, SEEK_END);
  assert_true(size >= least_size);
  TfoCheckpointOptions options = TFO_CHECKPOINT_DEFAULTS;
  options.allow_missing = true;
  uint64_t random = 1;
  for (off_t at = 0; at < size; at += step) {
    int bit = (int)(next_random(&random) % 8);
    flip(file, at, bit);
    assert_fails(tfo_checkpoint_restore(s, NULL, prefix, &options), TFO_DATA_LOSS, "its index");
    flip(file, at, bit);
  }
  assert_ok(tfo_checkpoint_restore(s, NULL, prefix, NULL));
  close(file);
}

static void a_flipped_bit_in_any_byte_is_data_loss(void **state) {
  tfo_var_from(*state, "a", tfo_f32(*state, 1));
  tfo_var_from(*state, "b", tfo_f32(*state, 2));
  assert_each_flip_is_found(*state, "small", 100, 1);
}

/* A block holds 256 KiB. */
static void so_it_is_in_any_block_of_a_long_index(void **state) {
  for (int i = 0; i < 200; i++) {
    char name[4096];
    snprintf(name, sizeof name, "%03d/%04000d", i, 0);
    tfo_var_from(*state, name, tfo_f32(*state, 1));
  }
  assert_each_flip_is_found(*state, "long", 3 << 18, 9973);
}

static void an_open_checkpoint_outlasts_a_save_to_its_prefix(void **state) {
  TfoScope *s = *state;
  TfoOutput w = tfo_var_from(s, "w", tfo_f32(s, 1));
  const char *prefix = scratch_path("twice");
  assert_ok(tfo_checkpoint_save(s, NULL, prefix, NULL));
  TfoCheckpoint *checkpoint;
  TfoTensor *value;
  assert_ok(tfo_checkpoint_open(prefix, &checkpoint));
  tfo_var_assign(s, w, tfo_f32(s, 2));
  assert_ok(tfo_checkpoint_save(s, NULL, prefix, NULL));
  assert_ok(tfo_checkpoint_read(checkpoint, "w", &value));
  assert_tensor(value, "float[] 1");
  tfo_checkpoint_free(checkpoint);
}

static void a_checkpoint_of_many_data_files_is_read_under_any_name(void **state) {
  enum { SHARDS = 40 };
  TfoScope *s = *state;
  const char *prefixes[SHARDS], *prefix = scratch_path("shards[1]");
  char key[16];
  for (int i = 0; i < SHARDS; i++) {
    snprintf(key, sizeof key, "%d", i);
    prefixes[i] = scratch_path("part %d", i);
    tfo_save_v2(s, tfo_str(s, prefixes[i]), tfo_strs(s, TFO_STRINGS(key)),
                tfo_strs(s, TFO_STRINGS("")), TFO_OUTPUTS(tfo_i32(s, i)));
  }
  tfo_merge_v2_checkpoints(s, tfo_strs(s, (TfoStrings){prefixes, SHARDS}), tfo_str(s, prefix),
                           .delete_old_dirs = false);
  TfoCheckpoint *checkpoint;
  assert_ok(tfo_checkpoint_open(prefix, &checkpoint));
  for (int i = 0; i < SHARDS; i++) {
    TfoTensor *value;
    snprintf(key, sizeof key, "%d", i);
    assert_ok(tfo_checkpoint_read(checkpoint, key, &value));
    assert_int_equal(element(value, 0), i);
    tfo_tensor_free(value);
  }
  tfo_checkpoint_free(checkpoint);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      eager_test(a_flipped_bit_in_any_byte_is_data_loss),
      eager_test(so_it_is_in_any_block_of_a_long_index),
      eager_test(an_open_checkpoint_outlasts_a_save_to_its_prefix),
      eager_test(a_checkpoint_of_many_data_files_is_read_under_any_name),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
