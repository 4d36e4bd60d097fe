/* Reading an iterator from C. */
#include <stdlib.h>
#include <string.h>
#include <tfops/tensor.h>

#include "data/iterator.h"
#include "graph/draft.h"

/* An eager dataset is made once, so its probes are opened once. */
static TfoError *make(TfoDataIterator *it, TfoSession *session, TfoFeeds feeds) {
  bool is_started = iterator_condition(it, session) & IS_STARTED;
  if (!session && feeds.count) return error_invalid("an eager iterator takes no feeds");
  if (!session && is_started) return NULL;
  if (!is_started) TRY(threads_check(it->outline.thread_count));
  if (!iterator_change(it, session, 0, 0)) return error_no_memory();
  if (session) TRY(iterator_serve(it, session, MAKE, feeds, NULL));
  iterator_change(it, session, IS_UNGUARDED, IS_BROKEN);
  TRY(iterator_open_probes(it, session));
  iterator_change(it, session, 0, IS_STARTED);
  return NULL;
}

static TfoError *open_pass(TfoDataIterator *it, TfoSession *session) {
  TRY(iterator_serve(it, session, OPEN + ELEMENTS, TFO_NO_FEEDS, NULL));
  iterator_change(it, session, IS_BROKEN | IS_UNFINAL, 0);
  return NULL;
}

TfoError *tfo_data_start(TfoDataIterator *it, TfoSession *session, TfoFeeds feeds) {
  TRY(iterator_check(it, session));
  TRY(make(it, session, feeds));
  return open_pass(it, session);
}

TfoError *tfo_data_restart(TfoDataIterator *it, TfoSession *session) {
  TRY(iterator_check(it, session));
  return session ? open_pass(it, session) : tfo_data_start(it, NULL, TFO_NO_FEEDS);
}

/* A run that meets its deadline loses the element that it took, and cancels the engine's iterator,
 * whose steps then give short batches and early ends. A generator's own errors have a prefix. */
static bool loses_place(const TfoError *error) {
  TfoCode code = tfo_error_code(error);
  return (code == TFO_DEADLINE_EXCEEDED || code == TFO_CANCELLED) &&
         !strstr(tfo_error_message(error), "generated element");
}

static TfoError *read_next(TfoDataIterator *it, TfoSession *session, TfoTensor **fetched) {
  if (iterator_condition(it, session) & IS_BROKEN) return iterator_broken();
  TfoError *error = iterator_serve(it, session, NEXT, TFO_NO_FEEDS, fetched);
  if (loses_place(error)) iterator_change(it, session, 0, IS_BROKEN);
  return error;
}

static void clear(TfoTensor **tensors, size_t count) {
  if (tensors && count <= OP_MAX_PORTS) memset(tensors, 0, count * sizeof *tensors);
}

TfoError *tfo_data_next(TfoDataIterator *it, TfoSession *session, TfoTensor **values, bool *more) {
  size_t count = it ? it->data->specs.count : 0;
  clear(values, count);
  if (more) *more = false;
  TRY(iterator_check(it, session));
  if (!values || !more) return error_invalid("tfo_data_next: values or more is NULL");
  TfoTensor **fetched = calloc(count + 1, sizeof *fetched);
  if (!fetched) return error_no_memory();
  TfoError *error = read_next(it, session, fetched);
  *more = !error && *(const bool *)tfo_tensor_data(fetched[count]);
  if (*more) memcpy(values, fetched, count * sizeof *values);
  for (size_t i = *more ? count : 0; i <= count; i++) tfo_tensor_free(fetched[i]);
  free(fetched);
  return error;
}

static TfoError *run_check(const TfoDataIterator *it, TfoFeeds feeds) {
  if (!it->inputs.data)
    return error_new(TFO_FAILED_PRECONDITION, "tfo_data_run: nothing is built on tfo_data_inputs");
  if (feeds.count > OP_MAX_PORTS || (feeds.count && !feeds.data))
    return error_invalid("tfo_data_run: feeds is not a list");
  return NULL;
}

TfoError *tfo_data_run(TfoDataIterator *it, TfoSession *session, TfoFeeds feeds, TfoOutputs fetches,
                       TfoOps targets, TfoTensor **results, bool *more) {
  clear(results, fetches.count);
  if (more) *more = false;
  TRY(iterator_check(it, session));
  TRY(run_check(it, feeds));
  if (!more) return error_invalid("tfo_data_run: more is NULL");
  size_t count = it->inputs.count;
  TfoTensor **values = calloc(count, sizeof *values);
  TfoFeed *all = calloc(count + feeds.count, sizeof *all);
  TfoError *error = values && all ? tfo_data_next(it, session, values, more) : error_no_memory();
  if (!error && *more) {
    for (size_t i = 0; i < feeds.count; i++) all[i] = feeds.data[i];
    for (size_t i = 0; i < count; i++) all[feeds.count + i] = (TfoFeed){it->fed[i], values[i]};
    error =
        tfo_session_run(session, (TfoFeeds){all, count + feeds.count}, fetches, targets, results);
    for (size_t i = 0; i < count; i++) tfo_tensor_free(values[i]);
    *more = !error;
  }
  free(all);
  free(values);
  return error;
}
