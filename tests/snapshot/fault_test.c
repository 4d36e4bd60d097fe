/* Seeded faults, 70 in each compression. After each, a pass must give one whole edition that was
 * really written, or an error and no element; a pass in mode "auto" must give a whole edition. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "snapshot/doomed_writer.h"
#include "snapshot/job.h"

enum { COUNT = 80, SECONDS_BEFORE_A_HANG = 120 };

typedef struct Site {
  const char *root;
  const char *compression;
  uint64_t random;
  int64_t stored; /* the edition on the disk */
  int64_t latest; /* the last edition that any input had */
  Job automatic, reader, writer, rival;
} Site;

static int64_t below(Site *site, int64_t limit) {
  return (int64_t)(next_random(&site->random) % limit);
}

/* A shard, or now and then the manifest or the metadata. */
static const char *pick_file(Site *site) {
  const char *others[] = {"manifest.json", "snapshot.metadata"};
  const char *folder = strrchr(site->root, '/') + 1;
  if (below(site, 4) == 0) return scratch_path("%s/custom-n/%s", folder, others[below(site, 2)]);
  int64_t shards = (int64_t)count_matches(scratch_path("%s/custom-n/custom/*", folder));
  return scratch_path("%s/custom-n/custom/%08" PRId64 ".snapshot", folder, below(site, shards));
}

/* Only the manifest has bytes that mean nothing, such as its spaces. */
static void assert_damage_found(Site *site, const char *path) {
  TfoError *error = job_run(&site->reader, ++site->latest);
  bool is_manifest = strstr(path, "manifest.json");
  if (!error) {
    assert_true(is_manifest && site->reader.is_in_order && site->reader.seen == COUNT);
    assert_int_equal(site->reader.found_edition, site->stored);
    return;
  }
  assert_int_equal(site->reader.seen, 0);
  /* A changed digit may make the manifest one of a later version, which only "write" replaces. */
  Job *mender = tfo_error_code(error) == TFO_UNIMPLEMENTED ? &site->writer : &site->automatic;
  assert_fails(error, tfo_error_code(error), is_manifest ? "custom-n" : strrchr(path, '/') + 1);
  site->stored = ++site->latest;
  assert_int_equal(job_edition(mender, site->stored, COUNT), site->stored);
}

static void cut(Site *site) {
  const char *path = pick_file(site);
  assert_int_equal(truncate(path, below(site, file_size(path))), 0);
  assert_damage_found(site, path);
}

static void flip(Site *site) {
  const char *path = pick_file(site);
  int64_t offset = below(site, file_size(path));
  flip_bit(path, offset, (int)below(site, 8));
  assert_damage_found(site, path);
}

static void lose(Site *site) {
  const char *path = pick_file(site);
  assert_int_equal(unlink(path), 0);
  assert_damage_found(site, path);
}

static void assert_stored(Site *site) {
  assert_int_equal(job_edition(&site->reader, ++site->latest, COUNT), site->stored);
}

/* No shard is as small as these limits. */
static void fail_a_write(Site *site) {
  assert_fails(job_run_limited(&site->writer, ++site->latest, below(site, 300)),
               TFO_RESOURCE_EXHAUSTED, "cannot write");
  assert_stored(site);
}

static void race_two_writers(Site *site) {
  Job *jobs[] = {&site->automatic, &site->rival};
  assert_int_equal(unlink(scratch_path("%s/custom-n/manifest.json", strrchr(site->root, '/') + 1)),
                   0);
  int64_t first = site->latest + 1, winner = -1;
  for (int i = 0; i < 2; i++) job_start(jobs[i], ++site->latest);
  while (jobs[0]->more || jobs[1]->more) {
    int64_t turn = below(site, 2);
    if (winner < 0) winner = first + turn;
    assert_ok(job_read(jobs[turn], 1 + below(site, 40)));
  }
  for (int i = 0; i < 2; i++) assert_true(jobs[i]->seen == COUNT && jobs[i]->is_in_order);
  site->stored = winner;
  assert_stored(site);
}

/* Half of the writers die after their last element, around the time at which they publish. */
static void kill_a_writer(Site *site) {
  bool is_late = below(site, 2);
  int64_t edition = ++site->latest;
  Doom doom = {.count = COUNT, .edition = edition};
  doom.elements = is_late ? COUNT : 1 + below(site, COUNT / 2);
  doom.microseconds = is_late ? below(site, 4000) : 0;
  snprintf(doom.root, sizeof doom.root, "%s", site->root);
  snprintf(doom.compression, sizeof doom.compression, "%s", site->compression);
  assert_true(doomed_writer_run(&doom));
  int64_t found = job_edition(&site->reader, ++site->latest, COUNT);
  assert_true(found == site->stored || (is_late && found == edition));

  /* The dead writer's lock is gone at once, and the next writer clears its draft away. */
  site->stored = ++site->latest;
  job_edition(&site->writer, site->stored, COUNT);
  assert_int_equal(count_matches(scratch_path("%s/.tfops-*/*", strrchr(site->root, '/') + 1)), 0);
}

static const struct {
  void (*inflict)(Site *site);
  int times;
} faults[] = {{cut, 16},         {flip, 22}, {lose, 10}, {fail_a_write, 8}, {race_two_writers, 6},
              {kill_a_writer, 8}};

static void no_fault_loses_data(void **state) {
  const char *compression = *state;
  const char *root = scratch_path("site%s", compression);
  Site site = {
      .root = root,
      .compression = compression,
      .random = strlen(compression),
      .automatic = job_new(root, COUNT, .compression = compression),
      .rival = job_new(root, COUNT, .compression = compression),
      .reader = job_new(root, COUNT, .compression = compression, .mode = "read"),
      .writer = job_new(root, COUNT, .compression = compression, .mode = "write"),
  };
  job_edition(&site.writer, site.stored, COUNT);
  for (size_t i = 0; i < sizeof faults / sizeof faults[0]; i++) {
    for (int k = 0; k < faults[i].times; k++) {
      alarm(SECONDS_BEFORE_A_HANG);
      faults[i].inflict(&site);
    }
    assert_stored(&site);
  }
  job_free(&site.automatic);
  job_free(&site.rival);
  job_free(&site.reader);
  job_free(&site.writer);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      {"no_fault_loses_data (plain)", no_fault_loses_data, NULL, NULL, ""},
      {"no_fault_loses_data (GZIP)", no_fault_loses_data, NULL, NULL, "GZIP"},
      {"no_fault_loses_data (SNAPPY)", no_fault_loses_data, NULL, NULL, "SNAPPY"},
  };
  jobs_start_quickly = true;
  doomed_writers_prepare();
  return cmocka_run_group_tests(tests, NULL, NULL);
}
