/* Jobs of datasets. */
#include "job.h"

static void read_all(TfoScope *s, TfoData *data) {
  TfoDataIterator *iterator = tfo_data_iterator(s, data);
  job_built(s);
  TfoSession *session = job_session(s);
  check(tfo_data_start(iterator, session, TFO_NO_FEEDS));
  TfoTensor **values = job_alloc(tfo_data_specs(data).count, sizeof(TfoTensor *));
  for (bool more = true; more;) check(tfo_data_next(iterator, session, values, &more));
  free(values);
}

static void increment(TfoScope *s, TfoOutputs args, void *user) {
  (void)user;
  tfo_function_return(s, TFO_OUTPUTS(tfo_add_v2(s, args.data[0], tfo_i64(s, 1))));
}

static void steps(TfoScope *s, int size) {
  TfoData *data = tfo_data_range(s, 0, 10, 1);
  for (int i = 0; i < size; i++) data = tfo_data_map(s, data, increment, NULL);
  read_all(s, data);
}

static void columns(TfoScope *s, int size) {
  TfoDType *dtypes = job_alloc(size, sizeof *dtypes);
  const char **names = job_alloc(size, sizeof *names);
  FILE *file = fopen("table.csv", "w");
  if (!file) exit(1);
  for (int i = 0; i < size; i++) {
    dtypes[i] = TFO_FLOAT;
    names[i] = job_name("column", i);
    fprintf(file, "%s%c", names[i], i + 1 < size ? ',' : '\n');
  }
  for (int i = 0; i < size; i++) fprintf(file, "%d%c", i, i + 1 < size ? ',' : '\n');
  fclose(file);
  TfoDTypes all = {dtypes, size};
  read_all(s, tfo_data_csv(s, tfo_str(s, "table.csv"), all, .names = {names, size}));
  free(dtypes);
  free(names);
}

static void shards(TfoScope *s, int size) {
  TfoData *data = tfo_data_range(s, 0, size, 1);
  read_all(s, tfo_data_snapshot(s, data, job_name("snapshot", size), .shard_size_bytes = 1));
}

const Job data_jobs[] = {
    {"steps", "steps of a dataset", 10, steps},
    {"columns", "columns of a CSV file", 200, columns},
    {"shards", "shards of a snapshot", 50, shards},
    {0},
};
