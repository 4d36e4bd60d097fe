/* The snapshot step's options. */
#include <string.h>
#include <tfops/snapshot.h>

#include "base/options.h"
#include "guard/snapshot.h"
#include "snapshot/epoch_graph.h"
#include "snapshot/report.h"

/* With the engine's default of one element, two threads take turns for each. */
enum { DEFAULT_BUFFER = 32, DEFAULT_EXPIRY = 24 * 60 * 60 };

static TfoSnapshotDatasetAttrs engine_attrs(const TfoDataSnapshotOptions *options) {
  TfoSnapshotDatasetAttrs attrs = TFO_SNAPSHOT_DATASET_DEFAULTS;
  attrs.snapshot_name = options->snapshot_name;
  attrs.mode = options->mode;
  attrs.compression = options->compression;
  attrs.shard_size_bytes = options->shard_size_bytes;
  attrs.pending_snapshot_expiry_seconds = options->pending_snapshot_expiry_seconds;
  attrs.num_reader_threads = options->num_reader_threads;
  attrs.num_writer_threads = options->num_writer_threads;
  attrs.reader_buffer_size =
      options->reader_buffer_size == -1 ? DEFAULT_BUFFER : options->reader_buffer_size;
  attrs.writer_buffer_size =
      options->writer_buffer_size == -1 ? DEFAULT_BUFFER : options->writer_buffer_size;
  attrs.shuffle_on_read = options->shuffle_on_read;
  attrs.seed = options->seed;
  attrs.seed2 = options->seed2;
  return attrs;
}

static TfoError *check_step(const Step *step, const char *path, TfoStrings sources) {
  if (!path || !*path) return error_invalid("the path is %s", path ? "empty" : "NULL");
  if (strstr(path, "://")) return error_invalid("the path %.200s is not a local folder", path);
  if (sources.count && !sources.data) return error_invalid("sources is a NULL list");
  if (data_holds_datasets(step->input) || op_is(tfo_data_handle(step->input).op, "WindowDataset"))
    return error_invalid("a window is a dataset, which cannot be stored: stack or batch it first");
  TfoSpecs specs = tfo_data_specs(step->input);
  for (size_t i = 0; i < specs.count; i++)
    if (specs.data[i].dtype == TFO_RESOURCE)
      return error_invalid("component %zu is a resource, which cannot be stored", i);
  return snapshot_check_attrs(&step->attrs);
}

static const char *under(TfoScope *s, const char *prefix, const char *path) {
  return prefix && *prefix ? scope_format(s, "%s/%s", prefix, path + (*path == '/')) : path;
}

static Request make_request(TfoScope *s, const TfoData *input, const char *path,
                            const TfoDataSnapshotOptions *options) {
  int64_t expiry = options->pending_snapshot_expiry_seconds;
  return (Request){
      .read_root = under(s, options->reader_path_prefix, path),
      .write_root = under(s, options->writer_path_prefix, path),
      .name = options->snapshot_name ? options->snapshot_name : "",
      .mode = options->mode ? options->mode : "auto",
      .compression = options->compression ? options->compression : "",
      .expiry_seconds = expiry == -1 ? DEFAULT_EXPIRY : expiry,
      .specs = tfo_data_specs(input),
  };
}

OPTIONS_READER(read_options, TfoDataSnapshotOptions, TFO_DATA_SNAPSHOT_DEFAULTS, 16, OPTION(seed2));

TfoData *tfo_data_snapshot_with(TfoScope *s, const TfoData *input, const char *path,
                                const TfoDataSnapshotOptions *given) {
  s = scope_on_host(s);
  TfoDataSnapshotOptions options;
  if (!data_check(s, input, "snapshot") || !scope_check(s, read_options(given, &options)))
    return NULL;
  Step step = {.input = input, .attrs = engine_attrs(&options)};
  if (!scope_check(s, error_prefix(check_step(&step, path, options.sources), "snapshot")))
    return NULL;
  step.request = make_request(s, input, path, &options);
  step.more_sources = options.sources.count ? options.sources : TFO_NO_STRINGS;
  step.report = report_new(s);

  /* The engine sees a folder that holds this epoch's snapshot, or none, and so reads or writes. */
  step.attrs.snapshot_name = "pass";
  step.attrs.mode = "auto";
  TfoData *data = data_finish(s, input, input, build_epochs(s, &step));
  report_attach(step.report, data);
  return data;
}
