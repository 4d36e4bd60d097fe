/* The ops behind an iterator, and the running of them in either mode. */
#include "data/iterator.h"
#include "graph/site.h"

#include <string.h>
#include <tfops/constant.h>
#include <tfops/eager.h>
#include <tfops/function.h>
#include <tfops/ops.h>

#include "exec/session.h"
#include "graph/op.h"

/* SerializeIterator's policy for functions with state outside the iterator: save the rest. */
enum { IGNORE_EXTERNAL_STATE = 1 };

static TfoOutput zeros(TfoScope *s, TfoSpec spec) {
  TfoOutput zero = spec.dtype == TFO_VARIANT ? tfo_optional_none(s) : data_zero(s, spec.dtype);
  if (spec.shape.rank <= 0) return zero;
  int64_t dims[TFO_MAX_RANK];
  for (int i = 0; i < spec.shape.rank; i++)
    dims[i] = spec.shape.dims[i] < 0 ? 0 : spec.shape.dims[i];
  return tfo_fill(s, tfo_i64s(s, (TfoInts){dims, spec.shape.rank}), zero);
}

static TfoOutputs blank_element(TfoScope *s, const TfoData *data) {
  TfoOutput *values = scope_alloc(s, data->specs.count, sizeof *values);
  if (!values) return failed_outputs();
  for (size_t i = 0; i < data->specs.count; i++) values[i] = zeros(s, data->specs.data[i]);
  return (TfoOutputs){values, data->specs.count};
}

static void give_element(TfoScope *body, TfoOutputs optional, void *user) {
  const TfoData *data = user;
  tfo_function_return(body,
                      tfo_optional_get_value(body, optional.data[0], data->dtypes, data->shapes));
}

static void give_blank(TfoScope *body, TfoOutputs optional, void *data) {
  (void)optional;
  tfo_function_return(body, blank_element(body, data));
}

static bool is_true(TfoScope *s, TfoOutput flag) {
  TfoTensor *value = NULL;
  bool truth = scope_ok(s) && scope_check(s, tfo_output_value(flag, &value)) &&
               *(const bool *)tfo_tensor_data(value);
  tfo_tensor_free(value);
  return truth;
}

/* An optional, unlike IteratorGetNext, tells of the end without an error or a log line. */
static TfoOutput next_optional(TfoScope *s, const TfoDataIterator *it) {
  return tfo_iterator_get_next_as_optional(s, it->resource, it->data->dtypes, it->data->shapes);
}

static TfoOutputs unwrap(TfoScope *s, const TfoData *data, TfoOutput optional, TfoOutput present) {
  if (tfo_eager_is_on(s))
    return is_true(s, present) ? tfo_optional_get_value(s, optional, data->dtypes, data->shapes)
                               : blank_element(s, data);
  TfoSpecs parameters = TFO_SPECS({TFO_VARIANT, TFO_SCALAR});
  TfoFunction *element = tfo_function(s, "element", parameters, give_element, (void *)data);
  TfoFunction *blank = tfo_function(s, "blank", parameters, give_blank, (void *)data);
  return tfo_stateless_if(s, present, TFO_OUTPUTS(optional), data->dtypes, element, blank,
                          .output_shapes = data->shapes);
}

/* The engine's words for this name its own ops, and differ from request to request. */
static TfoError *explain(const TfoDataIterator *it, TfoError *error, Request request) {
  const char *words =
      request == RESTART ? "must be a Dataset" : "iterator has not been initialized";
  if (!strstr(tfo_error_message(error), words)) {
    const char *site = site_blamed(tfo_error_message(error), (TfoOps){&it->data->handle.op, 1});
    return error_at_site(iterator_cause(error), site);
  }
  tfo_error_free(error);
  return error_new(TFO_FAILED_PRECONDITION, "the iterator has not started: call tfo_data_start");
}

TfoDataElement tfo_data_pull(TfoScope *s, const TfoDataIterator *it) {
  if (!it) scope_invalid(s, "tfo_data_pull: the iterator is NULL");
  if (!it || !scope_check_output(s, it->resource, "tfo_data_pull: the iterator"))
    return (TfoDataElement){FAILED_OUTPUT, failed_outputs()};
  s = scope_on_host(s);
  TfoOutput optional = next_optional(s, it);
  if (tfo_eager_is_on(s) && !scope_ok(s))
    tfo_scope_fail(s, explain(it, tfo_scope_take_error(s), NEXT));
  TfoOutput present = tfo_optional_has_value(s, optional);
  return (TfoDataElement){present, unwrap(s, it->data, optional, present)};
}

/* A graph would make its dataset anew for each MakeIterator, with an empty cache and the first
 * order of each shuffle. So starting keeps the dataset, and restarting reads that. It is kept in a
 * table, which goes with its kernel; a variable would outlive the resources of those steps, and the
 * engine would warn of it. */
static Plan plan_start(TfoScope *s, const TfoDataIterator *it) {
  if (it->kept.op) {
    TfoOp *keep = tfo_lookup_table_insert_v2(s, it->kept, tfo_i64(s, 0), it->data->handle);
    s = tfo_scope_with_control_inputs(s, TFO_OPS(keep));
  }
  return (Plan){.target = tfo_make_iterator(s, it->data->handle, it->resource)};
}

static Plan plan_restart(TfoScope *s, const TfoDataIterator *it) {
  TfoOutput dataset =
      it->kept.op ? tfo_lookup_table_find_v2(s, it->kept, tfo_i64(s, 0), tfo_optional_none(s))
                  : it->data->handle;
  return (Plan){.target = tfo_make_iterator(s, dataset, it->resource)};
}

/* unwrap for values that nobody reads at the end. A bare Switch takes a quarter less time a run. */
static TfoOutputs unwrap_cheaply(TfoScope *s, const TfoData *data, TfoOutput optional,
                                 TfoOutput present) {
  TfoSwitchOutputs branches = tfo_switch(s, optional, present);
  TfoOutputs values = tfo_optional_get_value(s, branches.output_true, data->dtypes, data->shapes);
  TfoScope *end =
      tfo_scope_with_control_inputs(s, TFO_OPS(tfo_identity(s, branches.output_false).op));
  TfoOutput *merged = scope_alloc(s, values.count, sizeof *merged);
  for (size_t i = 0; merged && i < values.count; i++) {
    TfoOutput blank = zeros(end, (TfoSpec){data->dtypes.data[i], TFO_SCALAR});
    merged[i] = tfo_merge(s, TFO_OUTPUTS(values.data[i], blank)).output;
  }
  return merged ? (TfoOutputs){merged, values.count} : failed_outputs();
}

/* The values, and then whether they are present. */
static Plan plan_next(TfoScope *s, const TfoDataIterator *it) {
  TfoOutput optional = next_optional(s, it), present = tfo_optional_has_value(s, optional);
  TfoOutputs values = (it->kept.op ? unwrap_cheaply : unwrap)(s, it->data, optional, present);
  return (Plan){.fetches = scope_join(s, values, TFO_OUTPUTS(present))};
}

static Plan plan_save(TfoScope *s, const TfoDataIterator *it) {
  TfoOutput state =
      tfo_serialize_iterator(s, it->resource, .external_state_policy = IGNORE_EXTERNAL_STATE);
  return (Plan){.fetches =
                    scope_join(s, TFO_OUTPUTS(tfo_serialize_tensor(s, state)), TFO_NO_OUTPUTS)};
}

static Plan plan_restore(TfoScope *s, const TfoDataIterator *it) {
  TfoOutput state = tfo_parse_tensor(s, it->position, TFO_VARIANT);
  return (Plan){.target = tfo_deserialize_iterator(s, it->resource, state)};
}

static Plan (*const planners[REQUEST_COUNT])(TfoScope *, const TfoDataIterator *) = {
    [START] = plan_start, [RESTART] = plan_restart, [NEXT] = plan_next,
    [SAVE] = plan_save,   [RESTORE] = plan_restore,
};

static void plan_graph(TfoDataIterator *it) {
  TfoScope *s = tfo_scope_sub(it->scope, "iterator");
  const TfoData *data = it->data;
  it->resource = tfo_iterator_v2(s, "", "", data->dtypes, data->shapes);
  if (!scope_ok(s)) return;
  it->kept = tfo_mutable_hash_table_v2(s, TFO_INT64, TFO_VARIANT);
  it->position = tfo_placeholder(s, TFO_STRING, .shape = TFO_SCALAR, .name = "position");
  for (Request request = 0; request < REQUEST_COUNT; request++)
    it->plans[request] = planners[request](s, it);
}

TfoDataIterator *tfo_data_iterator(TfoScope *s, const TfoData *data) {
  TfoDataIterator *it = data_check(s, data, "iterator") ? scope_alloc(s, 1, sizeof *it) : NULL;
  if (!it || !(data = data_copy(s, data))) return NULL;
  s = scope_on_host(s);
  *it = (TfoDataIterator){.scope = s, .data = data};
  if (scope_function(s) || tfo_eager_is_on(s))
    it->resource = tfo_anonymous_iterator_v3(s, data->dtypes, data->shapes);
  else
    plan_graph(it);
  eager_hold_with(s, data->handle, it->resource);
  if (scope_function(s)) plan_start(s, it);
  return scope_ok(s) ? it : NULL;
}

TfoOutputs tfo_data_inputs(TfoDataIterator *it) {
  if (!it) return failed_outputs();
  if (it->inputs.data) return it->inputs;
  if (!it->kept.op)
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
  it->inputs = (TfoOutputs){inputs, specs.count};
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

static TfoError *serve_eagerly(const TfoDataIterator *it, Request request, TfoFeeds feeds,
                               TfoTensor **results) {
  if (feeds.count && request != RESTORE) return error_invalid("an eager iterator takes no feeds");
  TRY(scope_status(it->scope));
  TfoScope *pass = tfo_scope_sub(it->scope, "iterator");
  TfoDataIterator fed = *it;
  if (request == RESTORE) fed.position = constant_from_tensor(pass, feeds.data[0].tensor);
  TfoOutputs fetches = planners[request](pass, &fed).fetches;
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
