/* Checking a run's feeds, fetches and targets, and running them. */
#include <stdlib.h>

#include "engine/process.h"
#include "engine/status.h"
#include "engine/thread_mode.h"
#include "exec/private.h"
#include "exec/split.h"
#include "graph/draft.h"
#include "graph/op.h"
#include "graph/site.h"
#include "tensor/shape.h"
#include "tensor/tensor.h"

enum { TENSORS_ON_STACK = 128, FEW_FEEDS = 16 };

static const Splitter *splitter;

void splitter_register(const Splitter *hook) { splitter = hook; }

/* A failed value is best explained by the error that made it. */
static TfoError *refuse(const TfoSession *session, const char *role, size_t index, bool failed,
                        const char *fault) {
  TfoError *cause = failed ? scope_status(session->root) : NULL;
  return cause ? cause : error_invalid("%s %zu %s", role, index, fault);
}

static TfoError *check_outputs(const TfoSession *session, TfoOutputs list, const char *role,
                               uint64_t *latest) {
  const char *fault = outputs_fault(list);
  if (fault) {
    if (outputs_failed(list)) TRY(scope_status(session->root));
    return error_invalid("the %s list %s", role, fault);
  }
  for (size_t i = 0; i < list.count; i++) {
    TfoOutput output = list.data[i];
    if ((fault = output_fault(session->root, output)))
      return refuse(session, role, i, !output.op, fault);
    if (op_id(output.op) > *latest) *latest = op_id(output.op);
  }
  return NULL;
}

static TfoError *check_targets(const TfoSession *session, TfoOps targets, uint64_t *latest) {
  if (targets.count > OP_MAX_PORTS || (targets.count && !targets.data))
    return error_invalid("the list of %zu targets is NULL or too long", targets.count);
  for (size_t i = 0; i < targets.count; i++) {
    const TfoOp *op = targets.data[i];
    if (!op) return refuse(session, "target", i, true, "is NULL");
    if (!op_is_in(op, session->root))
      return refuse(session, "target", i, false, "belongs to another graph, or to a function");
    if (op_id(op) > *latest) *latest = op_id(op);
  }
  return NULL;
}

static void note_end(CheckedRun *run, TfoOp *op) {
  run->ends[run->end_count++] = op;
  if (!op_needs_write(op)) return;
  run->keeps_feeds = true;
  run->writers[run->writer_count++] = op;
}

static TfoError *note_echo(Arena *arena, CheckedRun *run, size_t fetch, size_t feed) {
  if (!run->echoes) run->echoes = arena_alloc(arena, run->fetch_count, sizeof *run->echoes);
  if (!run->echoes) return error_no_memory();
  run->echoes[fetch] = 1 + feed;
  run->echo_count++;
  return NULL;
}

static TfoError *find_echoes(Arena *arena, CheckedRun *run, TfoOutputs fetches) {
  TfoOutputs feeds = run->feeds;
  Map fed = {0};
  if (feeds.count > FEW_FEEDS && fetches.count > FEW_FEEDS) {
    if (!map_reserve(&fed, feeds.count)) return error_no_memory();
    for (size_t i = 0; i < feeds.count; i++)
      map_put_at(&fed, feeds.data[i].op, feeds.data[i].index, (MapValue){run, (int)i});
  }
  TfoError *error = NULL;
  for (size_t i = 0; !error && i < fetches.count; i++) {
    TfoOutput fetch = fetches.data[i];
    if (fed.count && !map_get_at(&fed, fetch.op, fetch.index).pointer) continue;
    size_t feed = fed.count ? (size_t)map_get_at(&fed, fetch.op, fetch.index).index
                            : outputs_find(feeds, fetch);
    if (feed < feeds.count) error = note_echo(arena, run, i, feed);
  }
  map_free(&fed);
  return error;
}

static TfoError *add_fetch(CheckedRun *run, TfoOutput fetch, size_t position) {
  if (tfo_output_dtype(fetch) == TFO_VARIANT) {
    if (op_has_trait(fetch.op, TRAIT_MAKES_DATASET))
      return error_invalid("'%s' is a dataset, which cannot be fetched: read it with an iterator",
                           tfo_op_name(fetch.op));
    run->keeps_feeds = true; /* a variant may hold them */
  }
  note_end(run, fetch.op);
  run->fetch_nodes[position] = output_node(fetch);
  return NULL;
}

/* Leaves in `fetches` those that the engine computes. */
static TfoError *add_fetches(Arena *arena, CheckedRun *run, TfoOutputs *fetches) {
  run->fetch_count = fetches->count;
  TRY(find_echoes(arena, run, *fetches));
  if (run->echoes) {
    TfoOutput *computed = arena_alloc(arena, fetches->count, sizeof *computed);
    if (!computed) return error_no_memory();
    for (size_t i = 0, count = 0; i < fetches->count; i++)
      if (!run->echoes[i]) computed[count++] = fetches->data[i];
    *fetches = (TfoOutputs){computed, fetches->count - run->echo_count};
  }
  for (size_t i = 0; i < fetches->count; i++) TRY(add_fetch(run, fetches->data[i], i));
  return NULL;
}

TfoError *run_check(Arena *arena, TfoSession *session, TfoOutputs feeds, TfoOutputs fetches,
                    TfoOps targets, CheckedRun *run) {
  if (!session) return error_invalid("the session is NULL");
  if (process_has_forked()) return process_claim_engine();
  uint64_t latest = 0;
  TRY(check_outputs(session, feeds, "feed", &latest));
  TRY(check_outputs(session, fetches, "fetch", &latest));
  TRY(check_targets(session, targets, &latest));
  unsigned flags = graph_flags(session->root);
  *run = (CheckedRun){
      .session = session,
      .engine = session->engine,
      .feeds = {arena_copy(arena, feeds.data, feeds.count, sizeof(TfoOutput)), feeds.count},
      .feed_specs = arena_alloc(arena, feeds.count, sizeof(TfoSpec)),
      .feed_nodes = arena_alloc(arena, feeds.count, sizeof(TF_Output)),
      .fetch_nodes = arena_alloc(arena, fetches.count, sizeof(TF_Output)),
      .target_nodes = arena_alloc(arena, targets.count, sizeof(TF_Operation *)),
      .ends = arena_alloc(arena, fetches.count + targets.count, sizeof(TfoOp *)),
      .writers = arena_alloc(arena, fetches.count + targets.count, sizeof(TfoOp *)),
      .copies_results = flags & GRAPH_HAS_REFS,
  };
  if (!run->feeds.data || !run->feed_specs || !run->feed_nodes || !run->fetch_nodes ||
      !run->target_nodes || !run->ends || !run->writers)
    return error_no_memory();
  for (size_t i = 0; i < feeds.count; i++) {
    TfoOutput feed = feeds.data[i];
    run->feed_specs[i] = (TfoSpec){tfo_output_dtype(feed), tfo_output_shape(feed)};
    run->feed_nodes[i] = output_node(feed);
    if (run->feed_specs[i].dtype == TFO_RESOURCE)
      return error_invalid(
          "'%s' is a resource handle, which cannot be fed: use the op that makes it",
          tfo_op_name(feed.op));
  }
  TRY(add_fetches(arena, run, &fetches));
  for (size_t i = 0; i < targets.count; i++) {
    note_end(run, targets.data[i]);
    run->target_nodes[run->target_count++] = op_node(targets.data[i]);
  }
  if (flags & GRAPH_MAY_NEED_SPLIT)
    TRY(splitter->find(arena, run->feeds, fetches, targets, &run->split));
  return fetches.count || targets.count ? session_extend(session, latest) : NULL;
}

static TfoError *lend_input(const CheckedRun *run, size_t index, const TfoTensor *input,
                            TF_Tensor **view) {
  TfoSpec spec = run->feed_specs[index];
  const TfoOp *op = run->feeds.data[index].op;
  if (!input) return error_invalid("the tensor fed to '%s' is NULL", tfo_op_name(op));
  if (!tensor_fits(input, spec))
    return error_invalid("'%s' takes %s, but was fed %s", tfo_op_name(op), spec_text(spec).text,
                         spec_text(tensor_spec(input)).text);
  TfoError *error = tensor_lend(input, run->keeps_feeds, view);
  return error ? error_prefix(error, "the tensor fed to '%s'", tfo_op_name(op)) : NULL;
}

/* Whether a result is memory that someone else may go on to change. */
static bool is_borrowed(const CheckedRun *run, const TfoTensor *const *inputs,
                        const TfoTensor *result) {
  for (size_t i = 0; i < run->feeds.count; i++)
    if (tensor_exposes(inputs[i], result)) return true;
  return run->copies_results;
}

static TfoError *take_results(const CheckedRun *run, const TfoTensor *const *inputs,
                              TF_Tensor **values, TfoError *error, TfoTensor **results) {
  for (size_t i = 0; i < run->fetch_count; i++) {
    if (run->echoes && run->echoes[i]) {
      if (!error) error = tfo_tensor_copy(inputs[run->echoes[i] - 1], &results[i]);
      continue;
    }
    TF_Tensor *value = *values++;
    if (error) {
      TF_DeleteTensor(value);
      continue;
    }
    error = tensor_adopt(value, &results[i]);
    if (!error) tensor_keep_open(results[i], &run->session->owner);
    if (!error && is_borrowed(run, inputs, results[i])) error = tensor_detach(results[i]);
  }
  if (error) tensors_clear(results, run->fetch_count);
  return error;
}

static TfoError *run_error(const CheckedRun *run, const TF_Status *status) {
  TfoError *error = status_error(status);
  if (!error) return NULL;
  TfoOps ends = {run->ends, run->end_count};
  return error_at_site(error, site_blamed(tfo_error_message(error), ends));
}

static TfoError *run_engine(const CheckedRun *run, const TfoTensor *const *inputs,
                            TF_Tensor **views, TF_Buffer *metadata, TfoTensor **results) {
  size_t count = run->fetch_count - run->echo_count;
  TF_Tensor **values = views + run->feeds.count;
  for (size_t i = 0; i < count; i++) values[i] = NULL;
  if (!count && !run->target_count) return take_results(run, inputs, values, NULL, results);
  TF_Status *status = status_clear();
  const TF_Buffer *options = run->options.length ? &run->options : NULL;
  ThreadMode mode = thread_mode_enter();
  if (run->split)
    splitter->run(run->split,
                  &(WholeRun){run->engine, run->session->name, options, run->feeds.count, count},
                  views, values, metadata, status);
  else
    TF_SessionRun(run->engine, options, run->feed_nodes, views, (int)run->feeds.count,
                  run->fetch_nodes, values, (int)count, run->target_nodes, (int)run->target_count,
                  metadata, status);
  thread_mode_restore(mode);
  return take_results(run, inputs, values, run_error(run, status), results);
}

static TfoError *run_through_gate(const CheckedRun *run, const TfoTensor *const *inputs,
                                  TF_Tensor **views, TF_Buffer *metadata, TfoTensor **results) {
  Passage passage = {.run = run};
  if (run->writer_count) gate_enter(&run->session->gate, &passage);
  TfoError *error = run_engine(run, inputs, views, metadata, results);
  if (run->writer_count) gate_leave(&run->session->gate, &passage);
  return error;
}

TfoError *run_execute(const CheckedRun *run, const TfoTensor *const *inputs, TF_Buffer *metadata,
                      TfoTensor **results) {
  if (process_has_forked()) return process_claim_engine();
  if (run->fetch_count && !results) return error_invalid("there are fetches, but results is NULL");
  TF_Tensor *few[TENSORS_ON_STACK];
  size_t count = run->feeds.count + run->fetch_count, lent = 0;
  TF_Tensor **views = count <= TENSORS_ON_STACK ? few : malloc(count * sizeof(TF_Tensor *));
  if (!views) return error_no_memory();
  TfoError *error = NULL;
  while (lent < run->feeds.count && !(error = lend_input(run, lent, inputs[lent], &views[lent])))
    lent++;
  if (!error) error = run_through_gate(run, inputs, views, metadata, results);
  for (size_t i = 0; i < lent; i++) tensor_end_loan(inputs[i], views[i]);
  if (views != few) free(views);
  return error;
}

/* A local session sets a run up before it looks at what is fed. It then refuses a tensor of the
 * wrong dtype, before any op has started. Any other fault comes again in the first true run. */
TfoError *run_rehearse(const CheckedRun *run) {
  size_t feeds = run->feeds.count, fetches = run->fetch_count - run->echo_count;
  if (!feeds || run->split || session_is_remote(run->session)) return NULL;
  TF_Tensor **views = calloc(feeds + fetches, sizeof(TF_Tensor *));
  if (!views) return error_no_memory();
  for (size_t i = 0; i < feeds; i++)
    views[i] = TF_AllocateTensor(run->feed_specs[i].dtype == TFO_INT8 ? TF_UINT8 : TF_INT8,
                                 (const int64_t[]){0}, 1, 0);
  ThreadMode mode = thread_mode_enter();
  TF_SessionRun(run->engine, NULL, run->feed_nodes, views, (int)feeds, run->fetch_nodes,
                views + feeds, (int)fetches, run->target_nodes, (int)run->target_count, NULL,
                status_clear());
  thread_mode_restore(mode);
  for (size_t i = 0; i < feeds + fetches; i++) TF_DeleteTensor(views[i]);
  free(views);
  return NULL;
}
