/* Each writer meets a fault at each of its calls to the disk in turn, round after round. A round
 * starts from what the last one left. In every other round the disk stays dead after the fault.
 * FAULTS is how many there are at least, and SEED picks where writes are cut. */
#include <stdlib.h>
#include <string.h>

#include "faulty_disk.h"
#include "writers.h"

enum { USUAL_FAULTS = 200 };

static uint64_t setting(const char *name, uint64_t usual) {
  const char *text = getenv(name);
  return text && *text ? strtoull(text, NULL, 10) : usual;
}

/* Gives the number of faults. `held` is the version on the disk. */
static int run_round(const Writer *writer, const char *path, bool lasts, int *held,
                     uint64_t *random) {
  for (int calls = 0;; calls++) {
    int old = *held, fresh = 3 - old;
    disk_fail_after(calls, lasts, next_random(random));
    TfoError *error = writer->write(path, fresh);
    const char *call = disk_mend();
    *held = writer->read(path);
    bool may_be_old = error && call, may_be_fresh = !error || (call && !writer->is_undone_by_error);
    if (!(*held == old && may_be_old) && !(*held == fresh && may_be_fresh))
      fail_msg("%s: after %s failed as call %d, version %d became %d, with the error '%s'",
               writer->name, call ? call : "nothing", calls, old, *held, tfo_error_message(error));
    tfo_error_free(error);
    if (!call) return calls;
  }
}

static void after_each_fault_the_old_or_the_new_data_opens_whole(void **state) {
  (void)state;
  uint64_t wanted = setting("FAULTS", USUAL_FAULTS), random = setting("SEED", 1), total = 0;
  for (const Writer *writer = writers; writer->name; writer++) {
    const char *path = scratch_path("%s.out", writer->name);
    int held = 1, rounds = 0;
    assert_ok(writer->write(path, held));
    uint64_t count = 0;
    while (count * 100 < wanted * writer->share) {
      bool lasts = rounds++ % 2 && !writer->moves_several_files;
      int faults = run_round(writer, path, lasts, &held, &random);
      assert_true(faults >= 4);
      count += faults;
    }
    print_message("%s: %d faults in %d rounds\n", writer->name, (int)count, rounds);
    total += count;
  }
  assert_true(total >= wanted);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(after_each_fault_the_old_or_the_new_data_opens_whole),
  };
  return cmocka_run_group_tests(tests, set_up_writers, tear_down_writers);
}
