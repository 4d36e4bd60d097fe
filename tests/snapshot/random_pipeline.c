#include "snapshot/random_pipeline.h"

#include <ftw.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define COUNT_OF(array) (int)(sizeof(array) / sizeof(array)[0])

int pipeline_below(Pipeline *p, int limit) { return (int)(next_random(&p->random) % limit); }

static const char *source_path(const Pipeline *p) { return scratch_path("%s/source", p->folder); }

void pipeline_write_source(const Pipeline *p, int offset) {
  FILE *file = fopen(source_path(p), "w");
  for (int i = 0; i < SOURCE_COUNT; i++) fprintf(file, "%d\n", offset + i);
  fclose(file);
}

static int remove_entry(const char *path, const struct stat *info, int kind, struct FTW *walk) {
  (void)info, (void)kind, (void)walk;
  return remove(path);
}

void pipeline_remove_snapshots(const Pipeline *p) {
  nftw(scratch_path("%s/kept", p->folder), remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

static bool strikes(atomic_int *at, int64_t index) {
  return atomic_compare_exchange_strong(at, &(int){(int)index}, NOWHERE);
}

static TfoError *make_zero(int64_t index, TfoTensor **values, void *user) {
  Pipeline *p = user;
  if (strikes(&p->fails_at, index)) return tfo_error_new(TFO_UNAVAILABLE, "not now");
  if (strikes(&p->is_slow_at, index)) usleep(40000);
  return tfo_tensor_zeros(TFO_INT64, TFO_SCALAR, values);
}

static void give(TfoScope *s, TfoOutput value) { tfo_function_return(s, TFO_OUTPUTS(value)); }

static void add_up(TfoScope *s, TfoOutputs element, void *user) {
  (void)user;
  give(s, tfo_add_n(s, element));
}

static void to_number(TfoScope *s, TfoOutputs line, void *user) {
  (void)user;
  give(s, tfo_string_to_number(s, line.data[0], .out_type = TFO_INT64));
}

static void read_lines(TfoScope *s, TfoOutputs path, void *user) {
  (void)user;
  tfo_data_return(s, tfo_data_lines(s, path.data[0]));
}

static void negate_twice(TfoScope *s, TfoOutputs n, void *user) {
  (void)user;
  give(s, tfo_neg(s, tfo_neg(s, n.data[0])));
}

static void add_noise(TfoScope *s, TfoOutputs n, void *user) {
  (void)user;
  give(s,
       tfo_add_v2(s, n.data[0],
                  tfo_stateless_random_uniform_int(s, tfo_i32s(s, TFO_NO_INTS), tfo_random_seed(s),
                                                   tfo_i64(s, 0), tfo_i64(s, 50))));
}

static void remainder_of(TfoScope *s, TfoOutputs n, void *user) {
  (void)user;
  give(s, tfo_floor_mod(s, n.data[0], tfo_i64(s, 3)));
}

static void is_not_seventh(TfoScope *s, TfoOutputs n, void *user) {
  (void)user;
  give(s, tfo_not_equal(s, tfo_floor_mod(s, n.data[0], tfo_i64(s, 7)), tfo_i64(s, 6)));
}

static void twice(TfoScope *s, TfoOutputs n, void *user) {
  (void)user;
  tfo_data_return(s, tfo_data_repeat(s, tfo_data_tensors(s, n), 2));
}

static void keep_sum(TfoScope *s, TfoOutputs sum, TfoOutputs n, void *user) {
  (void)user;
  TfoOutputs next = TFO_OUTPUTS(tfo_add_v2(s, sum.data[0], n.data[0]));
  tfo_data_scan_return(s, next, next);
}

static TfoData *add_source(Pipeline *p) {
  TfoScope *s = p->scope;
  TfoOutput path = tfo_str(s, source_path(p));
  int kind = pipeline_below(p, 4);
  strcpy(p->text, (const char *[]){"range", "csv", "lines", "files"}[kind]);
  p->reads_file = kind;
  if (kind == 0) return tfo_data_range(s, 0, SOURCE_COUNT, 1);
  if (kind == 1) return tfo_data_csv(s, path, TFO_DTYPES(TFO_INT64));
  TfoData *files = kind == 3 ? tfo_data_files(s, TFO_STRINGS(source_path(p))) : NULL;
  TfoData *lines = files ? tfo_data_flat_map(s, files, read_lines, NULL) : tfo_data_lines(s, path);
  return tfo_data_map(s, lines, to_number, NULL);
}

static int64_t any_seed(Pipeline *p) { return pipeline_below(p, 2) ? -1 : pipeline_below(p, 100); }

static TfoData *shuffle(Pipeline *p, TfoScope *s, TfoData *d) {
  int64_t size = 2 + pipeline_below(p, 30), seed = any_seed(p);
  return tfo_data_shuffle(s, d, size, .seed = seed, .reshuffle = pipeline_below(p, 4));
}

static TfoData *snapshot(Pipeline *p, TfoScope *s, TfoData *d) {
  static const char *const compressions[] = {"", "GZIP", "SNAPPY"};
  char name[] = {(char)('a' + p->steps), '\0'};
  return tfo_data_snapshot(s, d, scratch_path("%s/kept", p->folder), .snapshot_name = name,
                           .compression = compressions[pipeline_below(p, 3)],
                           .shard_size_bytes = 300);
}

static TfoData *cache(Pipeline *p, TfoScope *s, TfoData *d) {
  return (void)p, tfo_data_cache(s, d);
}

static TfoData *prefetch(Pipeline *p, TfoScope *s, TfoData *d) {
  return tfo_data_prefetch(s, d, 1 + pipeline_below(p, 5));
}

static TfoData *map(Pipeline *p, TfoScope *s, TfoData *d) {
  return tfo_data_map(s, d, negate_twice, NULL, .parallel = pipeline_below(p, 3));
}

static TfoData *filter(Pipeline *p, TfoScope *s, TfoData *d) {
  return (void)p, tfo_data_filter(s, d, is_not_seventh, NULL);
}

static TfoData *rebatch(Pipeline *p, TfoScope *s, TfoData *d) {
  p->held += 3;
  return tfo_data_unbatch(s, tfo_data_batch(s, d, 3));
}

static TfoData *repeat(Pipeline *p, TfoScope *s, TfoData *d) {
  return (void)p, tfo_data_repeat(s, d, 2);
}

static TfoData *interleave(Pipeline *p, TfoScope *s, TfoData *d) {
  if (!pipeline_below(p, 3)) return tfo_data_parallel_interleave(s, d, twice, NULL, 2);
  return tfo_data_interleave(s, d, twice, NULL, 3, .parallel = pipeline_below(p, 3));
}

static TfoData *concatenate(Pipeline *p, TfoScope *s, TfoData *d) {
  return (void)p, tfo_data_concatenate(s, d, d);
}

static TfoData *window(Pipeline *p, TfoScope *s, TfoData *d) {
  p->held += 3;
  return tfo_data_unbatch(s, tfo_data_window(s, d, 3, .stack = true));
}

static TfoData *group(Pipeline *p, TfoScope *s, TfoData *d) {
  return (void)p, tfo_data_unbatch(s, tfo_data_group_by_window(s, d, remainder_of, NULL, NULL, 2));
}

static TfoData *mix(Pipeline *p, TfoScope *s, TfoData *d) {
  TfoDatasets both = TFO_DATASETS(d, tfo_data_range(s, -4, 0, 1));
  return tfo_data_sample_from_datasets(s, both, .seed = any_seed(p),
                                       .rerandomize_each_iteration = true);
}

static TfoData *take(Pipeline *p, TfoScope *s, TfoData *d) {
  return tfo_data_take(s, d, 100 + pipeline_below(p, 9));
}

static TfoData *skip_some(Pipeline *p, TfoScope *s, TfoData *d) {
  return tfo_data_skip(s, d, 1 + pipeline_below(p, 3));
}

static TfoData *shard(Pipeline *p, TfoScope *s, TfoData *d) {
  return tfo_data_shard(s, d, 2, pipeline_below(p, 2));
}

static TfoData *scan(Pipeline *p, TfoScope *s, TfoData *d) {
  return (void)p, tfo_data_scan(s, d, TFO_OUTPUTS(tfo_i64(s, 0)), keep_sum, NULL);
}

static TfoData *enumerate(Pipeline *p, TfoScope *s, TfoData *d) {
  return (void)p, tfo_data_map(s, tfo_data_enumerate(s, d), add_up, NULL);
}

static TfoData *noise(Pipeline *p, TfoScope *s, TfoData *d) {
  return (void)p, tfo_data_map(s, d, add_noise, NULL);
}

/* Steps that keep state from pass to pass come up more often. */
#define STEP(name) \
  { #name, name }
enum { STEPS_THAT_KEEP_NUMBERS = 16 };
static const struct {
  const char *name;
  TfoData *(*add)(Pipeline *p, TfoScope *s, TfoData *d);
} steps[] = {STEP(shuffle),   STEP(shuffle),    STEP(snapshot),    STEP(snapshot), STEP(cache),
             STEP(cache),     STEP(prefetch),   STEP(map),         STEP(filter),   STEP(rebatch),
             STEP(repeat),    STEP(interleave), STEP(concatenate), STEP(window),   STEP(group),
             STEP(mix),       STEP(take),       STEP(skip_some),   STEP(shard),    STEP(scan),
             STEP(enumerate), STEP(noise)};

void pipeline_build(Pipeline *p, uint64_t seed, bool keeps_numbers) {
  static char folder[32];
  snprintf(folder, sizeof folder, "pipeline%d-%d", (int)seed, keeps_numbers);
  *p = (Pipeline){seed * 2 + keeps_numbers, folder, tfo_scope_new(), .fails_at = NOWHERE,
                  .is_slow_at = NOWHERE};
  TfoScope *s = p->scope;
  assert_int_equal(mkdir(scratch_path("%s", folder), 0777), 0);
  pipeline_write_source(p, 0);
  TfoData *d = add_source(p);
  if (keeps_numbers) {
    TfoData *zeros = tfo_data_generate(s, TFO_SPECS({TFO_INT64, TFO_SCALAR}), make_zero, p);
    d = tfo_data_map(s, tfo_data_zip(s, d, zeros), add_up, NULL);
  }
  for (int count = 2 + pipeline_below(p, 4); p->steps < count; p->steps++) {
    int row = pipeline_below(p, keeps_numbers ? STEPS_THAT_KEEP_NUMBERS : COUNT_OF(steps));
    d = steps[row].add(p, s, d);
    snprintf(p->text + strlen(p->text), sizeof p->text - strlen(p->text), " %s", steps[row].name);
  }
  p->data = d;
}
