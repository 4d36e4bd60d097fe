/* The snapshot step is a flat map over one element, so that its function runs once for each epoch.
 * That function begins the epoch, picks the branch for its action, and appends an ending.
 *
 * One branch reads the shards. The other runs SnapshotDataset in an iterator of its own, which a
 * position does not see. Both are the same chain of steps, so a position in one fits the other.
 *
 * The second branch builds the input's steps anew. So nothing that they need is computed unless a
 * snapshot is written, and no cache or list of files from an earlier time gets into it. */
#include "snapshot/epoch_graph.h"

#include <string.h>
#include <tfops/constant.h>

#include "data/passes.h"
#include "data/step_list.h"
#include "expr/shapes.h"
#include "graph/function.h"
#include "snapshot/epoch_ops.h"
#include "snapshot/identity.h"
#include "snapshot/table_digest.h"
#include "tensor/shape.h"

/* What the functions share. Each field is of the innermost function that has been begun. */
typedef struct Builder {
  const Step *step;
  Chain input;
  StepList steps;
  Sources sources;
  Listing listing;
  TfoOutput hash, recipe;

  Begun begun;
  TfoOutputs values;   /* for the steps, with the paths that the epoch has matched */
  TfoOutputs required; /* the matches of each pattern that needs some */
  Chain fresh;         /* the input, built anew */
  Chain flagged;       /* what the inner iterator reads */
  TfoOutput iterator;
} Builder;

static bool has_variables(const StepList *steps) {
  for (size_t i = 0; i < steps->values.count; i++)
    if (op_is(function_origin(steps->values.data[i]).op, "VarHandleOp")) return true;
  return false;
}

static bool engine_reads(const Step *step) {
  return step->attrs.shuffle_on_read || step->attrs.num_reader_threads > 1;
}

static int64_t read_order(const Step *step) {
  const TfoSnapshotDatasetAttrs *attrs = &step->attrs;
  if (!engine_reads(step)) return 0;
  if (attrs->num_reader_threads > 1 || (!attrs->seed && !attrs->seed2)) return ORDER_UNFIXED;
  return (int64_t)(((uint64_t)attrs->seed + (uint64_t)attrs->seed2) << 1 | 1);
}

static TfoOutput pick(TfoScope *s, const Builder *b, TfoOutput read, TfoOutput write,
                      TfoOutput pass) {
  return tfo_gather(s, tfo_pack(s, TFO_OUTPUTS(read, write, pass)), b->begun.action);
}

static TfoOutput elements_of_chunks(TfoScope *s, Builder *b, TfoBody next_chunk) {
  Chain chunks = chain_scan(s, chain_range(s, INT64_MAX), "snapshot_chunk", next_chunk, b);
  return tfo_unbatch_dataset(scope_unguarded(s), chain_unflag(s, chunks).handle, b->input.dtypes,
                             b->input.shapes);
}

static void read_chunk(TfoScope *s, TfoOutputs count, void *user) {
  const Builder *b = user;
  tfo_function_return(s, build_read(s, b->begun.epoch, count.data[0], b->input.dtypes));
}

static void read_branch(TfoScope *s, TfoOutputs mark, void *user) {
  Builder *b = user;
  build_resume(s, b->begun.epoch, mark.data[0], b->recipe);
  tfo_function_return(s, TFO_OUTPUTS(elements_of_chunks(s, b, read_chunk)));
}

/* The engine's Snappy writer and reader both crash on a tensor of no numbers. */
static bool may_crash_snappy(Chain chain, size_t index) {
  return tfo_dtype_size(chain.dtypes.data[index]) && shape_count(chain.shapes.data[index]) < 1;
}

/* Takes a scan's number, and an element. */
static void refuse_empty(TfoScope *s, TfoOutputs values, void *user) {
  for (size_t i = 0; i + 1 < values.count; i++) {
    if (!may_crash_snappy(((const Builder *)user)->input, i)) continue;
    const char *text =
        scope_format(s, "snapshot: component %zu is empty, which SNAPPY cannot store; use GZIP", i);
    TfoOutput size = tfo_size(s, values.data[i + 1], .out_type = TFO_INT64);
    tfo_assert(s, tfo_greater(s, size, tfo_i64(s, 0)), TFO_OUTPUTS(tfo_str(s, text)));
  }
  tfo_function_return(s, values);
}

static Chain storable(TfoScope *s, Builder *b) {
  for (size_t i = 0; i < b->input.dtypes.count; i++)
    if (strcmp(b->step->request.compression, "SNAPPY") == 0 && may_crash_snappy(b->input, i))
      return chain_scan(s, b->fresh, "snapshot_storable", refuse_empty, b);
  return b->fresh;
}

/* Runs at the first asking, when it is known how many elements a position has left behind. The op
 * turns its whole input into text each time it runs, so it gets that only to write. */
static void open_engine(TfoScope *s, TfoOutputs none, void *user) {
  (void)none;
  Builder *b = user;
  TfoScope *plain = scope_unguarded(s);
  TfoOutput hollow = chain_ending(s, b->input, NULL, NULL).handle;
  TfoOutput stored =
      tfo_snapshot_dataset_with(plain, pick(s, b, hollow, storable(s, b).handle, hollow),
                                b->begun.uri, b->input.dtypes, b->input.shapes, &b->step->attrs);
  Chain all = chain_flag(s, chain_like(b->input, pick(s, b, stored, stored, b->fresh.handle)));
  tfo_function_return(
      s, TFO_OUTPUTS(tfo_skip_dataset(plain, all.handle, build_first(s, b->begun.epoch), all.dtypes,
                                      all.shapes)));
}

/* Grappler turns a Pack of one tensor into an ExpandDims, which takes no variant. */
static TfoOutput as_chunk(TfoScope *s, TfoOutput component) {
  if (tfo_output_dtype(component) != TFO_VARIANT) return tfo_pack(s, TFO_OUTPUTS(component));
  return tfo_reshape(s, component, joined(s, tfo_i32s(s, TFO_INTS(1)), shape_of(s, component)));
}

static void pull_chunk(TfoScope *s, TfoOutputs count, void *user) {
  const Builder *b = user;
  build_ask(s, b->begun.epoch, count.data[0]);
  TfoOutputs element =
      tfo_iterator_get_next_sync(s, b->iterator, b->flagged.dtypes, b->flagged.shapes);
  size_t width = b->input.dtypes.count;
  TfoOutput present = tfo_at(element, width);
  OutputVector results = {0};
  output_vector_push(s, &results, build_deliver(s, b->begun.epoch, count.data[0], present));
  for (size_t i = 0; i < width; i++)
    output_vector_push(s, &results, as_chunk(s, tfo_at(element, i)));
  output_vector_push(s, &results, present);
  tfo_function_return(s, outputs_of(results));
}

static void require_matches(TfoScope *s, const Builder *b) {
  TfoOutputs originals = listing_required(s, &b->listing);
  TfoOutput reads = tfo_equal(s, b->begun.action, tfo_i32(s, ACTION_READ));
  for (size_t i = 0; i < originals.count; i++) {
    TfoOutput found = tfo_greater(s, tfo_size(s, tfo_at(b->required, i)), tfo_i32(s, 0));
    tfo_assert(s, tfo_logical_or(s, reads, found),
               TFO_OUTPUTS(tfo_str(s, "no file matches"), op_input(originals.data[i].op, 0)));
  }
}

/* The ending keeps a cancelled input from looking whole to the engine's writer. */
static void engine_branch(TfoScope *s, TfoOutputs mark, void *user) {
  Builder *b = user;
  bool may_drift = !*b->step->request.name && has_variables(&b->steps);
  build_resume(s, b->begun.epoch, mark.data[0],
               may_drift ? identity_recipe(s, b->sources, &b->listing) : b->recipe);
  require_matches(s, b);
  Chain copy = chain_parallelize(s, chain_like(b->input, steps_copy(s, &b->steps, b->values)));
  b->fresh = chain_concatenate(s, copy, chain_ending(s, copy, NULL, NULL));
  b->flagged = chain_flat_map(s, chain_range(s, 1), "snapshot_engine", open_engine, b,
                              chain_flagged(s, b->input));
  b->iterator = tfo_anonymous_iterator_v3(s, b->flagged.dtypes, b->flagged.shapes);
  tfo_make_iterator(s, chain_untuned(s, b->flagged, &b->steps), b->iterator);
  tfo_function_return(s, TFO_OUTPUTS(elements_of_chunks(s, b, pull_chunk)));
}

static void end_epoch(TfoScope *s, TfoOutputs none, void *user) {
  (void)none;
  const Builder *b = user;
  TfoOutput writes = tfo_equal(s, b->begun.action, tfo_i32(s, ACTION_WRITE));
  TfoOutput tables = tables_digest(s, b->sources.tables, writes);
  tfo_function_return(s, TFO_OUTPUTS(build_end(s, b->begun.epoch, tables)));
}

static TfoOutput join_strings(TfoScope *s, TfoOutputs parts) {
  OutputVector flat = {0};
  for (size_t i = 0; i < parts.count; i++)
    output_vector_push(s, &flat, tfo_reshape(s, parts.data[i], tfo_i32s(s, TFO_INTS(-1))));
  if (flat.count > 1) return tfo_concat_v2(s, outputs_of(flat), tfo_i32(s, 0));
  return flat.count ? flat.data[0] : tfo_strs(s, TFO_NO_STRINGS);
}

static Beginning beginning_without_origin(TfoScope *s, const Builder *b) {
  const Step *step = b->step;
  TfoOutput no_strings = tfo_strs(s, TFO_NO_STRINGS), no_ints = tfo_i64s(s, TFO_NO_INTS);
  return (Beginning){
      .request = &step->request,
      .report = step->report,
      .is_replayable = !b->sources.is_unordered && step->attrs.num_writer_threads <= 1,
      .lists_files = b->listing.ops.count,
      .read_order = read_order(step),
      .hash = b->hash,
      .recipe = b->recipe,
      .names = no_strings,
      .patterns = no_strings,
      .tables = no_ints,
      .seeds = no_ints,
  };
}

/* One copy of the listing serves the steps, the checks and the stamps. */
static void begin_epoch(TfoScope *s, Builder *b) {
  TfoOutputs values = outputs_of(b->steps.values), required = listing_required(s, &b->listing);
  TfoOutputs all = listing_copy(s, &b->listing,
                                scope_join(s, scope_join(s, values, required), b->sources.names));
  if (!scope_ok(s)) return;
  b->values = (TfoOutputs){all.data, values.count};
  b->required = (TfoOutputs){all.data + values.count, required.count};
  Beginning beginning = beginning_without_origin(s, b);
  beginning.names =
      join_strings(s, (TfoOutputs){b->required.data + required.count, b->sources.names.count});
  beginning.patterns = join_strings(s, b->sources.patterns);
  beginning.tables = tables_digest(s, b->sources.tables, tfo_bool(s, true));
  OutputVector seeds = steps_seeds(s, &b->steps);
  if (seeds.count) beginning.seeds = tfo_pack(s, outputs_of(seeds));
  b->begun = build_begin(s, &beginning);
}

static void build_epoch(TfoScope *s, TfoOutputs none, void *user) {
  (void)none;
  Builder *b = user;
  begin_epoch(s, b);
  if (!scope_ok(s)) return;
  Chain mark = chain_once(s, TFO_OUTPUTS(b->begun.mark));
  TfoOutput handle = chain_flat_map(s, mark, "snapshot_run", engine_branch, b, b->input).handle;
  if (!engine_reads(b->step)) {
    Chain read = chain_flat_map(s, mark, "snapshot_read", read_branch, b, b->input);
    handle = pick(s, b, read.handle, handle, handle);
  }
  Chain ending = chain_ending(s, b->input, end_epoch, b);
  tfo_function_return(
      s, TFO_OUTPUTS(chain_concatenate(s, chain_like(b->input, handle), ending).handle));
}

static void pass_through(TfoScope *s, TfoOutputs none, void *user) {
  (void)none;
  const Builder *b = user;
  Beginning beginning = beginning_without_origin(s, b);
  build_begin(s, &beginning);
  tfo_function_return(s, TFO_OUTPUTS(b->input.handle));
}

/* The copies of the steps cannot wait for ops outside their function. */
static TfoScope *after_controls(TfoScope *s, const StepList *steps) {
  for (size_t i = 0; i < steps->ops.count && scope_ok(s); i++) {
    const TfoOp *op = steps->ops.data[i];
    if (op_control_count(op) && !op_is_eager(op) && op_is_in(op, s))
      s = tfo_scope_with_control_inputs(s, tfo_op_control_inputs(op));
  }
  return s;
}

TfoOutput build_epochs(TfoScope *s, const Step *step) {
  Builder b = {.step = step, .input = chain_of(step->input)};
  b.steps = steps_of(s, function_origin(b.input.handle));
  b.listing = listing_of(s, outputs_of(b.steps.values));
  TfoOutput released = data_as_released(s, step->input);
  if (!scope_ok(s)) return FAILED_OUTPUT;
  b.sources = sources_find(s, released, step->more_sources);
  b.hash = b.recipe = tfo_scalar(s, TFO_UINT64, 0);
  if (!*step->request.name) {
    b.hash = identity_hash(s, b.sources, &b.listing);
    if (b.listing.ops.count || has_variables(&b.steps))
      b.recipe = identity_recipe(s, b.sources, &b.listing);
  }
  TfoBody epoch = strcmp(step->request.mode, "passthrough") == 0 ? pass_through : build_epoch;
  Chain once = chain_range(after_controls(s, &b.steps), 1);
  return chain_flat_map(s, once, "snapshot", epoch, &b, b.input).handle;
}
