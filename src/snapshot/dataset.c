/* The snapshot step is a flat map over one element, so that its function runs once for each epoch.
 * That function begins the epoch, picks the dataset for its action, and appends an empty dataset
 * that ends it. */
#include <string.h>
#include <tfops/constant.h>
#include <tfops/data_steps.h>
#include <tfops/ops.h>
#include <tfops/snapshot.h>

#include "base/options.h"
#include "data/dataset.h"
#include "guard/snapshot.h"
#include "snapshot/epoch_ops.h"
#include "snapshot/identity.h"
#include "snapshot/report.h"
#include "tensor/shape.h"

/* With the engine's default of one element, two threads take turns for each. */
enum { DEFAULT_BUFFER = 32, DEFAULT_EXPIRY = 24 * 60 * 60 };

typedef struct Step {
  const TfoData *input;
  Request request;
  TfoSnapshotDatasetAttrs attrs;
  int64_t report;
  TfoOutput hash;
  Sources sources;
  TfoOutput epoch;
} Step;

static void ask(TfoScope *s, TfoOutputs element, void *user) {
  build_moment(s, ((Step *)user)->epoch, MOMENT_ASKING);
  tfo_function_return(s, element);
}

static void deliver(TfoScope *s, TfoOutputs element, void *user) {
  build_moment(s, ((Step *)user)->epoch, MOMENT_DELIVERED);
  tfo_function_return(s, (TfoOutputs){element.data + 1, element.count - 1});
}

static void end(TfoScope *s, TfoOutputs element, void *user) {
  (void)element;
  tfo_function_return(s, TFO_OUTPUTS(build_moment(s, ((Step *)user)->epoch, MOMENT_ENDING)));
}

static void never_called(TfoScope *s, TfoOutputs element, void *user) {
  (void)element, (void)user;
  tfo_function_return(s, TFO_OUTPUTS(tfo_data_handle(tfo_data_range(s, 0, 0, 1))));
}

/* A range that gives no element, declared to have elements like those of `like`. */
static TfoData *retype(TfoScope *s, const TfoData *empty, const TfoData *like) {
  TfoFunction *f = tfo_function(s, "snapshot_empty", tfo_data_specs(empty), never_called, NULL);
  return data_finish(s, NULL, like,
                     tfo_flat_map_dataset(scope_unguarded(s), tfo_data_handle(empty),
                                          TFO_NO_OUTPUTS, f, data_dtypes(like), data_shapes(like)));
}

/* A map that runs on the reader's thread: a trip to the pool for each element would cost several
 * times what writing it does. An OUT_OF_RANGE error in the function ends the dataset. */
static TfoData *map_inline(TfoScope *s, const TfoData *in, TfoBody map, Step *step,
                           const TfoData *like) {
  TfoFunction *f = tfo_function(s, "snapshot_watch", tfo_data_specs(in), map, step);
  return data_finish(
      s, in, like,
      tfo_map_dataset(s, tfo_data_handle(in), tfo_function_captures(f), f, tfo_data_dtypes(like),
                      tfo_data_shapes(like), .use_inter_op_parallelism = false));
}

/* The engine's Snappy writer and reader both crash on a tensor of no numbers. */
static bool may_crash_snappy(TfoSpec spec) {
  return tfo_dtype_size(spec.dtype) && shape_count(spec.shape) < 1;
}

static void refuse_empty(TfoScope *s, TfoOutputs element, void *user) {
  const TfoData *input = ((Step *)user)->input;
  for (size_t i = 0; i < element.count; i++) {
    if (!may_crash_snappy(tfo_data_specs(input).data[i])) continue;
    const char *text =
        scope_format(s, "snapshot: component %zu is empty, which SNAPPY cannot store; use GZIP", i);
    TfoOutput size = tfo_size(s, element.data[i], .out_type = TFO_INT64);
    tfo_assert(s, tfo_greater(s, size, tfo_i64(s, 0)), TFO_OUTPUTS(tfo_str(s, text)));
  }
  tfo_function_return(s, element);
}

static const TfoData *storable(TfoScope *s, Step *step) {
  const TfoData *input = step->input;
  for (size_t i = 0; i < tfo_data_specs(input).count; i++)
    if (strcmp(step->request.compression, "SNAPPY") == 0 &&
        may_crash_snappy(tfo_data_specs(input).data[i]))
      return map_inline(s, input, refuse_empty, step, input);
  return input;
}

static TfoData *pick(TfoScope *s, TfoOutput action, const TfoData *read, const TfoData *write,
                     const TfoData *epoch) {
  TfoOutputs handles =
      TFO_OUTPUTS(tfo_data_handle(read), tfo_data_handle(write), tfo_data_handle(epoch));
  return data_finish(s, NULL, read, tfo_gather(s, tfo_pack(s, handles), action));
}

static void build_pass(TfoScope *s, TfoOutputs element, void *user) {
  (void)element;
  Step *step = user;
  const TfoData *input = step->input;
  Begun begun = build_begin(s, &step->request, step->report, step->hash, step->sources);
  step->epoch = begun.epoch;

  /* The op turns its whole input into text each time it runs, so it gets it only to write. */
  const TfoData *hollow = retype(s, tfo_data_range(s, 0, 0, 1), input);
  TfoOutput source = tfo_data_handle(pick(s, begun.action, hollow, storable(s, step), hollow));
  const TfoData *stored =
      data_finish(s, NULL, input,
                  tfo_snapshot_dataset_with(scope_unguarded(s), source, begun.uri,
                                            data_dtypes(input), data_shapes(input), &step->attrs));

  /* After an error in its input, the engine's writer would go on without some elements. */
  const TfoData *counter = tfo_data_range(s, 0, INT64_MAX, 1);
  const TfoData *askings = map_inline(s, counter, ask, step, counter);
  const TfoData *watched = map_inline(s, tfo_data_zip(s, askings, stored), deliver, step, input);

  const TfoData *ending = tfo_data_take_while(s, tfo_data_range(s, 0, 1, 1), end, step);
  tfo_data_return(s, tfo_data_concatenate(s, pick(s, begun.action, stored, watched, input),
                                          retype(s, ending, input)));
}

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
  step.sources = sources_find(s, tfo_data_handle(input),
                              options.sources.count ? options.sources : TFO_NO_STRINGS);
  step.hash = *step.request.name ? tfo_scalar(s, TFO_UINT64, 0) : identity_hash(s, step.sources);
  step.report = report_new(s);

  /* The engine sees a folder that holds this epoch's snapshot, or none, and so reads or writes. */
  step.attrs.snapshot_name = "pass";
  step.attrs.mode = "auto";
  TfoData *epochs = tfo_data_flat_map(s, tfo_data_range(s, 0, 1, 1), build_pass, &step);
  TfoData *data = data_finish(s, input, input, tfo_data_handle(epochs));
  if (data) data_note_snapshot(data);
  report_attach(step.report, data);
  return data;
}
