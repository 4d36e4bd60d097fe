#include "data/read/file_source.h"

#include <string.h>
#include <tfops/constant.h>
#include <tfops/data_steps.h>
#include <tfops/ops.h>

#include "base/checksum.h"
#include "data/private.h"
#include "data/read/block_ops.h"
#include "data/released/position.h"
#include "graph/op.h"
#include "tensor/shape.h"

struct FileSource {
  SourceInputs inputs; /* but for the steps */
  const char *device;
  int64_t limit;
};

typedef struct Scan {
  SourceInputs inputs;
  TfoDTypes dtypes;
} Scan;

static void read_block(TfoScope *s, TfoOutputs cursor_and_count, void *user) {
  const Scan *scan = user;
  data_run_on_reader(s);

  /* This op fails once the read is cancelled, which ends the wait for a pipe. */
  TfoOutput check = tfo_loop_cond(s, tfo_cast(s, cursor_and_count.data[1], TFO_BOOL));
  SourceInputs in = scan->inputs;
  TfoOutputs inputs =
      TFO_OUTPUTS(cursor_and_count.data[0], in.files, in.numbers, in.texts, in.steps);
  tfo_function_return(
      s, kernel_build(tfo_scope_with_control_inputs(s, TFO_OPS(check.op)), &read_block_kernel,
                      inputs, TFO_ATTRS({"dtypes", TFO_ATTR_DTYPES, .dtypes = scan->dtypes})));
}

static void check_status(TfoScope *s, TfoOutputs block, void *user) {
  (void)user;
  data_run_on_reader(s);
  TfoOutputs status = {block.data, STATUS_VALUES};
  tfo_function_return(s, kernel_build(s, &check_block_kernel, status, TFO_NO_ATTRS));
}

static void drop_status(TfoScope *s, TfoOutputs block, void *user) {
  (void)user;
  data_run_on_reader(s);
  tfo_function_return(s, (TfoOutputs){block.data + STATUS_VALUES, block.count - STATUS_VALUES});
}

/* A status, and then any number of elements like those of `like`. */
static TfoData *describe_blocks(TfoScope *s, const TfoData *like) {
  size_t count = STATUS_VALUES + like->specs.count;
  TfoSpec *specs = scope_alloc(s, count, sizeof *specs);
  if (!specs) return NULL;
  TfoShape element = like->shapes.data[0];
  int64_t dims[] = {-1, element.rank ? element.dims[0] : 0};
  specs[0] = (TfoSpec){TFO_INT32, TFO_SCALAR};
  specs[1] = (TfoSpec){TFO_STRING, TFO_SCALAR};
  for (size_t i = 0; i < like->specs.count; i++)
    specs[STATUS_VALUES + i] = (TfoSpec){like->dtypes.data[i], {dims, element.rank + 1}};
  return data_begin(s, (TfoSpecs){specs, count}, "source");
}

/* released/position.c knows these steps by name. */
static TfoData *build_steps(TfoScope *s, const FileSource *source, FoldedSteps steps,
                            const TfoData *like) {
  const TfoData *blocks = describe_blocks(s, like);
  if (!blocks) return NULL;
  Scan scan = {source->inputs, like->dtypes};
  scan.inputs.steps = tfo_i64s(s, AS_NUMBERS(steps));
  TfoSpecs parameters = TFO_SPECS({TFO_INT64, TFO_SHAPE(-1)}, {TFO_INT64, TFO_SCALAR});
  TfoFunction *read = tfo_function(s, "read_block", parameters, read_block, &scan);
  TfoFunction *check = tfo_function(s, "check_block", blocks->specs, check_status, NULL);
  TfoFunction *drop = tfo_function(s, "drop_status", blocks->specs, drop_status, NULL);
  if (!scope_ok(s)) return NULL;

  Cursor start = {0};
  TfoOutput handle =
      tfo_scan_dataset(s, tfo_data_handle(tfo_data_range(s, 0, INT64_MAX, 1)),
                       TFO_OUTPUTS(tfo_i64s(s, AS_NUMBERS(start))), tfo_function_captures(read),
                       read, blocks->dtypes, blocks->shapes, .preserve_cardinality = true);
  handle = tfo_take_while_dataset(s, handle, TFO_NO_OUTPUTS, check, blocks->dtypes, blocks->shapes);
  TfoShapes shapes = {blocks->shapes.data + STATUS_VALUES, like->shapes.count};
  handle = tfo_map_dataset(s, handle, TFO_NO_OUTPUTS, drop, like->dtypes, shapes,
                           .use_inter_op_parallelism = false, .force_synchronous = true);
  return data_finish(s, NULL, like, tfo_unbatch_dataset(s, handle, like->dtypes, like->shapes));
}

static TfoData *describe_scalars(TfoScope *s, TfoDTypes dtypes, const char *step) {
  TfoShape *shapes = scope_alloc(s, dtypes.count, sizeof *shapes);
  for (size_t i = 0; shapes && i < dtypes.count; i++) shapes[i] = TFO_SCALAR;
  return shapes ? data_describe(s, dtypes, (TfoShapes){shapes, dtypes.count}, step) : NULL;
}

static TfoOutput checked_paths(TfoScope *s, TfoOutput files, const char *step) {
  if (!scope_check_output(s, files, scope_format(s, "%s: files", step))) return FAILED_OUTPUT;
  TfoShape shape = tfo_output_shape(files);
  if (tfo_output_dtype(files) != TFO_STRING || shape.rank > 1)
    scope_invalid(s, "%s: files is %s%s, but must be a string scalar or vector", step,
                  tfo_dtype_name(tfo_output_dtype(files)), shape_text(shape).text);
  return tfo_identity(s, files);
}

TfoData *file_source(TfoScope *s, TfoOutput files, const ReadSettings *settings, const char *step) {
  s = scope_on_host(s);
  FileSource *source = scope_alloc(s, 1, sizeof *source);
  if (!source) return NULL;
  *source = (FileSource){.device = scope_format(s, "%s", scope_device(s)), .limit = -1};
  source->inputs.files = checked_paths(s, files, step);
  settings_to_inputs(s, settings, &source->inputs);
  const TfoData *like = describe_scalars(s, settings->dtypes, step);
  TfoData *data = like ? build_steps(s, source, (FoldedSteps){.limit = -1}, like) : NULL;
  if (!data) return NULL;
  data->lineage = released_lineage(settings);
  data->source = source;
  return data;
}

/* The files must still be read where the source was placed. */
static bool can_fold(TfoScope *s, const TfoData *input) {
  return input->source && op_is_in(input->handle.op, s) &&
         strcmp(input->source->device, scope_device(s)) == 0;
}

TfoData *source_fold_take(TfoScope *s, const TfoData *input, TfoData *taken, int64_t count) {
  s = scope_on_host(s);
  if (!taken || !can_fold(s, input) || input->source->limit >= 0 || count <= 0) return taken;
  FileSource *source = scope_copy(s, input->source, 1, sizeof *source);
  if (!source) return NULL;
  source->device = scope_format(s, "%s", source->device);
  source->limit = count;
  eager_hold_with(s, source->inputs.files, taken->handle);
  eager_hold_with(s, source->inputs.numbers, taken->handle);
  eager_hold_with(s, source->inputs.texts, taken->handle);
  taken->source = source;
  return scope_ok(s) ? taken : NULL;
}

TfoData *source_fold_batch(TfoScope *s, const TfoData *input, TfoData *batches, int64_t size,
                           bool drop_remainder) {
  s = scope_on_host(s);
  if (!batches || !can_fold(s, input)) return batches;
  FoldedSteps steps = {input->source->limit, size, drop_remainder};
  TfoData *folded = build_steps(s, input->source, steps, batches);
  if (!folded) return NULL;
  folded->lineage = batches->lineage;
  folded->folded = checksum_of(&steps, sizeof steps);
  return folded;
}
