/* Building an iterator, and serving its requests in either mode. */
#include "data/iterator.h"

#include <string.h>
#include <tfops/constant.h>
#include <tfops/eager.h>
#include <tfops/ops.h>

#include "data/passes.h"
#include "exec/session.h"
#include "graph/site.h"

/* The engine's words for this name its own ops, and differ from request to request. */
static bool says_not_started(const TfoError *error, Request request) {
  const char *words = "iterator has not been initialized";
  if (request == FACTS) words = "does not have a value";
  if (request >= OPEN_AS_RELEASED && request < SAVE) words = "must be a Dataset";
  return strstr(tfo_error_message(error), words);
}

static TfoError *explain(const TfoDataIterator *it, TfoError *error, Request request) {
  if (!says_not_started(error, request)) {
    const char *site = site_blamed(tfo_error_message(error), (TfoOps){&it->data->handle.op, 1});
    return error_at_site(iterator_cause(error), site);
  }
  tfo_error_free(error);
  return error_new(TFO_FAILED_PRECONDITION, "the iterator has not started: call tfo_data_start");
}

TfoDataElement tfo_data_pull(TfoScope *s, const TfoDataIterator *it) {
  if (!it) scope_invalid(s, "tfo_data_pull: the iterator is NULL");
  if (!it || !scope_check_output(s, it->tracks[ELEMENTS], "tfo_data_pull: the iterator"))
    return (TfoDataElement){FAILED_OUTPUT, failed_outputs()};
  s = scope_on_host(s);
  TfoOutput optional = tfo_iterator_get_next_as_optional(s, it->tracks[ELEMENTS], it->data->dtypes,
                                                         it->data->shapes);
  if (tfo_eager_is_on(s) && !scope_ok(s))
    tfo_scope_fail(s, explain(it, tfo_scope_take_error(s), NEXT));
  return iterator_pull(s, it, optional);
}

/* Each read checks its element's shapes. The track itself declares none, since the engine's
 * concatenation claims scalars wherever it does not know a rank. */
static TfoOutput new_track(TfoScope *s, TfoDTypes dtypes) {
  TfoShape *unknown = scope_alloc(s, dtypes.count, sizeof *unknown);
  if (!unknown) return FAILED_OUTPUT;
  for (size_t i = 0; i < dtypes.count; i++) unknown[i] = TFO_UNKNOWN_SHAPE;
  TfoShapes shapes = {unknown, dtypes.count};
  return tfo_eager_is_on(s) || scope_function(s) ? tfo_anonymous_iterator_v3(s, dtypes, shapes)
                                                 : tfo_iterator_v2(s, "", "", dtypes, shapes);
}

static TfoOutput new_probe_track(TfoScope *s, size_t count) {
  TfoDType *dtypes = scope_alloc(s, count, sizeof *dtypes);
  if (!count || !dtypes) return FAILED_OUTPUT;
  for (size_t i = 0; i < count; i++) dtypes[i] = TFO_INT64;
  return new_track(s, (TfoDTypes){dtypes, count});
}

static void add_tracks(TfoScope *s, TfoDataIterator *it) {
  StepList steps = steps_of(s, it->data->handle);
  it->outline = outline_of(s, &steps);
  it->tracks[ELEMENTS] = new_track(s, it->data->dtypes);
  for (Track track = DRAWS; track < TRACK_COUNT; track++)
    it->tracks[track] = new_probe_track(s, it->outline.probe_counts[track]);
}

static void build_in_graph(TfoDataIterator *it) {
  TfoScope *s = tfo_scope_sub(it->scope, "iterator");
  add_tracks(s, it);
  if (!scope_ok(s)) return;
  it->kept = tfo_mutable_hash_table_v2(s, TFO_INT64, TFO_VARIANT);
  it->state = tfo_placeholder(s, TFO_STRING, .shape = TFO_SCALAR, .name = "position");
  it->seeds = tfo_placeholder(s, TFO_INT64, .shape = TFO_SHAPE(-1), .name = "seeds");
  for (Request request = 0; request < REQUEST_COUNT; request++)
    it->plans[request] = iterator_plan(s, it, request);
}

/* The dataset is kept at once, since its steps may be of a scope that is freed first. */
static void build_eagerly(TfoDataIterator *it) {
  TfoScope *s = it->scope;
  add_tracks(s, it);
  it->kept = tfo_anonymous_mutable_hash_table(s, TFO_INT64, TFO_VARIANT);
  eager_hold_with(s, it->data->handle, it->tracks[ELEMENTS]);
  if (scope_ok(s)) scope_check(s, iterator_serve(it, NULL, MAKE, TFO_NO_FEEDS, NULL));
}

static void build_in_body(TfoDataIterator *it) {
  it->tracks[ELEMENTS] = new_track(it->scope, it->data->dtypes);
  tfo_make_iterator(it->scope, data_finalize(it->scope, it->data), it->tracks[ELEMENTS]);
}

static void free_conditions(void *iterator) {
  map_free(&((TfoDataIterator *)iterator)->conditions);
}

TfoDataIterator *tfo_data_iterator(TfoScope *s, const TfoData *data) {
  TfoDataIterator *it = data_check(s, data, "iterator") ? scope_alloc(s, 1, sizeof *it) : NULL;
  if (!it || !(data = data_copy(s, data))) return NULL;
  s = scope_on_host(s);
  *it = (TfoDataIterator){.scope = s, .data = data, .lock = PTHREAD_MUTEX_INITIALIZER};
  if (!scope_ok(s) || !scope_defer(s, free_conditions, it)) return NULL;
  (scope_function(s) ? build_in_body : tfo_eager_is_on(s) ? build_eagerly : build_in_graph)(it);
  return scope_ok(s) ? it : NULL;
}

TfoOutputs tfo_data_inputs(TfoDataIterator *it) {
  if (!it) return failed_outputs();
  if (it->inputs.data) return it->inputs;
  if (!it->state.op)
    scope_invalid(it->scope, "tfo_data_inputs: in an eager scope or a body, use tfo_data_pull");
  TfoScope *s = tfo_scope_with_op_name(it->scope, "element");
  /* The name is all that the engine tells a run that leaves one unfed. */
  TfoScope *unfed = tfo_scope_with_op_name(it->scope, "fed_by_tfo_data_run");
  TfoSpecs specs = it->data->specs;
  TfoOutput *inputs = scope_alloc(s, specs.count, sizeof *inputs);
  TfoOutput *fed = scope_alloc(s, specs.count, sizeof *fed);
  for (size_t i = 0; fed && i < specs.count; i++) {
    fed[i] = tfo_placeholder(unfed, specs.data[i].dtype, .shape = specs.data[i].shape);
    inputs[i] = tfo_identity(s, fed[i]);
  }
  if (!scope_ok(s)) return failed_outputs();
  it->fed = fed;
  it->inputs = data_label(s, it->data, (TfoOutputs){inputs, specs.count});
  return it->inputs;
}

TfoError *iterator_check(const TfoDataIterator *it, const TfoSession *session) {
  if (!it) return error_invalid("the iterator is NULL; if building it failed, see its scope");
  if (scope_function(it->scope))
    return error_invalid("an iterator of a function body is read only with tfo_data_pull");
  if (tfo_eager_is_on(it->scope))
    return session ? error_invalid("an eager iterator takes a NULL session") : NULL;
  if (!session) return error_invalid("the session is NULL");
  if (session_scope(session) != scope_root(it->scope))
    return error_invalid("the iterator and the session belong to different graphs");
  return NULL;
}

/* An eager iterator has no session. A later session at a freed one's address finds that one's
 * conditions, until it starts the iterator. */
static const void *condition_key(const TfoDataIterator *it, const TfoSession *session) {
  return session ? (const void *)session : it;
}

unsigned iterator_condition(TfoDataIterator *it, const TfoSession *session) {
  pthread_mutex_lock(&it->lock);
  unsigned condition = map_get_at(&it->conditions, condition_key(it, session), 0).index;
  pthread_mutex_unlock(&it->lock);
  return condition;
}

bool iterator_change(TfoDataIterator *it, const TfoSession *session, unsigned cleared,
                     unsigned set) {
  const void *key = condition_key(it, session);
  pthread_mutex_lock(&it->lock);
  MapValue value = map_get_at(&it->conditions, key, 0);
  bool has_room = value.pointer || map_reserve(&it->conditions, 2);
  value = (MapValue){it, (int)((value.index & ~cleared) | set)};
  bool is_changed = has_room && map_put_at(&it->conditions, key, 0, value);
  pthread_mutex_unlock(&it->lock);
  return is_changed;
}

static TfoError *serve_eagerly(const TfoDataIterator *it, Request request, TfoFeeds feeds,
                               TfoTensor **results) {
  TRY(scope_status(it->scope));
  TfoScope *pass = tfo_scope_sub(it->scope, "iterator");
  TfoDataIterator fed = {.data = it->data, .outline = it->outline, .kept = it->kept};
  memcpy(fed.tracks, it->tracks, sizeof fed.tracks);
  if (feeds.count) fed.state = fed.seeds = constant_from_tensor(pass, feeds.data[0].tensor);
  TfoOutputs fetches = iterator_plan(pass, &fed, request).fetches;
  size_t count = 0;
  while (scope_ok(pass) && count < fetches.count &&
         scope_check(pass, tfo_output_value(fetches.data[count], &results[count])))
    count++;
  TfoError *error = tfo_scope_take_error(it->scope);
  while (error && count--) {
    tfo_tensor_free(results[count]);
    results[count] = NULL;
  }
  tfo_scope_free(pass);
  return error;
}

TfoError *iterator_serve(TfoDataIterator *it, TfoSession *session, Request request, TfoFeeds feeds,
                         TfoTensor **results) {
  if (!session) return explain(it, serve_eagerly(it, request, feeds, results), request);
  const Plan *plan = &it->plans[request];
  TfoOps targets = {&plan->target, plan->target != NULL};
  TfoOutputs fetches = plan->target ? TFO_NO_OUTPUTS : plan->fetches;
  return explain(it, tfo_session_run(session, feeds, fetches, targets, results), request);
}
