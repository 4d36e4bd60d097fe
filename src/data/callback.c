#include "data/callback.h"

#include "data/private.h"
#include "data/read/file_callback.h"
#include "expr/arithmetic.h"
#include "graph/function.h"

bool data_check_callback(TfoScope *s, const TfoData *in, bool given, const char *step) {
  return data_check(s, in, step) && (given || scope_invalid(s, "%s: the callback is NULL", step));
}

/* The callback of a step while it runs. */
typedef struct OpenCallback {
  TfoFunction *function;
  const TfoData **result; /* NULL if the step wants tensors */
  bool offers_draw;
  TfoOutput draw; /* one more parameter, once the callback has asked for it */
} OpenCallback;

/* Where the root keeps the innermost one. */
static OpenCallback *open_callback(TfoScope *s) {
  return scope_extension(s, "data.callback", sizeof(OpenCallback), NULL);
}

static TfoFunction *run_callback(TfoScope *s, const char *name, const TfoData *parameters,
                                 TfoBody build, void *user, OpenCallback callback) {
  OpenCallback *open = scope_ok(s) ? open_callback(s) : NULL;
  TfoFunction *f = open ? function_begin(s, name) : NULL;
  if (!f) return NULL;
  for (size_t i = 0; i < parameters->specs.count; i++)
    function_parameter(f, parameters->specs.data[i]);
  data_label(function_scope(f), parameters, function_parameters(f));
  OpenCallback outer = *open;
  *open = callback;
  open->function = f;
  bool built = function_run_body(f, build, user);
  *open = outer;
  if (built) file_callback_tune(f);
  return built && function_finish(f, function_results(f)) ? f : NULL;
}

TfoFunction *data_function(TfoScope *s, const char *name, const TfoData *parameters, TfoBody build,
                           void *user) {
  return run_callback(s, name, parameters, build, user, (OpenCallback){0});
}

TfoFunction *element_function(TfoScope *s, const char *name, const TfoData *in, TfoBody build,
                              void *user) {
  return run_callback(s, name, in, build, user, (OpenCallback){.offers_draw = true});
}

TfoOutput callback_draw(TfoScope *s, const TfoFunction **callback) {
  OpenCallback *open = scope_ok(s) ? scope_find_extension(s, "data.callback") : NULL;
  if (!open || !open->offers_draw) return FAILED_OUTPUT;
  const TfoFunction *around = scope_function(s);
  while (around && around != open->function) around = function_parent(around);
  if (!around) return FAILED_OUTPUT;
  if (!open->draw.op)
    open->draw = function_parameter(open->function, (TfoSpec){TFO_INT64, TFO_SCALAR});
  *callback = around;
  return open->draw;
}

void tfo_data_return(TfoScope *body, const TfoData *data) {
  const OpenCallback *open = data_check(body, data, "tfo_data_return") ? open_callback(body) : NULL;
  if (!open) return;
  if (open->function && open->function == scope_function(body)) {
    if (open->result)
      *open->result = data;
    else
      scope_invalid(body,
                    "tfo_data_return: this is not the body of a flat map or an interleave, "
                    "but of a step that wants tensors: use tfo_function_return");
  }
  tfo_function_return(body, TFO_OUTPUTS(data->handle));
}

static Expansion expand(TfoScope *s, const TfoData *parameters, TfoBody build, void *user,
                        const char *step, bool offers_draw) {
  const TfoData *result = NULL;
  OpenCallback callback = {.result = &result, .offers_draw = offers_draw};
  TfoFunction *f = run_callback(s, step, parameters, build, user, callback);
  if (!result) scope_invalid(s, "%s: the callback gave no dataset to tfo_data_return", step);
  return scope_ok(s) ? (Expansion){f, result} : (Expansion){0};
}

Expansion expand_parameters(TfoScope *s, const TfoData *parameters, TfoBody build, void *user,
                            const char *step) {
  return expand(s, parameters, build, user, step, false);
}

Expansion expand_elements(TfoScope *s, const TfoData *in, TfoBody build, void *user,
                          const char *step) {
  data_check_callback(s, in, build, step);
  return expand(s, in, build, user, step, true);
}

TfoOutput integer_from_callback(TfoScope *body, TfoBody build, TfoOutputs args, void *user,
                                const char *step, const char *what) {
  TfoOutputs results = function_run_within(body, build, args, user);
  if (!scope_ok(body)) return FAILED_OUTPUT;
  TfoOutput given = results.count == 1 ? results.data[0] : FAILED_OUTPUT;
  TfoSpec spec = {tfo_output_dtype(given), tfo_output_shape(given)};
  if ((dtype_is_integer(spec.dtype) || spec.dtype == TFO_BOOL) && spec.shape.rank <= 0)
    return as_dtype(body, spec.shape.rank ? tfo_ensure_shape(body, given, TFO_SCALAR) : given,
                    TFO_INT64);
  const char *came = given.op ? scope_format(body, "%s", spec_text(spec).text)
                              : scope_format(body, "%zu values", results.count);
  scope_invalid(body,
                "%s: the callback must give the %s to tfo_function_return as one integer "
                "scalar, but gave %s",
                step, what, came);
  return FAILED_OUTPUT;
}

typedef struct FoldCall {
  TfoDataFold build;
  void *user;
  size_t state_start, element_start; /* among the parameters */
} FoldCall;

static void run_user_fold(TfoScope *body, TfoOutputs args, void *user) {
  const FoldCall *call = user;
  size_t start = call->state_start, split = call->element_start;
  call->build(body, (TfoOutputs){args.data + start, split - start},
              (TfoOutputs){args.data + split, args.count - split}, call->user);
}

static void run_fold(TfoScope *body, TfoOutputs args, void *user) {
  TfoOutputs key = {args.data, ((const FoldCall *)user)->state_start};
  tfo_function_return(body,
                      scope_join(body, key, function_run_within(body, run_user_fold, args, user)));
}

static TfoFunction *fold_function(TfoScope *s, const TfoData *state, const TfoData *in,
                                  FoldCall call, const char *step) {
  size_t keys = call.state_start;
  const TfoData *parts[] = {data_begin(s, TFO_SPECS({TFO_INT64, TFO_SCALAR}), step), state, in};
  const TfoData *parameters = data_describe_zip(s, (TfoDatasets){parts + 1 - keys, 2 + keys}, step);
  return data_function(s, step, parameters, run_fold, &call);
}

/* Whether every element of `wider` is described by `data` as well. */
static bool covers(const TfoData *data, const TfoData *wider) {
  for (size_t i = 0; i < data->specs.count; i++) {
    Form own = data->forms[i], other = wider->forms[i];
    if (!shape_implies(wider->shapes.data[i], data->shapes.data[i])) return false;
    if (own.kind == KIND_DENSE) continue;
    if (own.kind != other.kind || !shape_implies(other.shape, own.shape)) return false;
    if (own.elements && !covers(own.elements, other.elements)) return false;
  }
  return true;
}

Fold fold_elements(TfoScope *s, const TfoData *in, TfoOutputs initial, TfoDataFold build,
                   void *user, bool keyed, const char *step) {
  if (!data_check_callback(s, in, build, step) ||
      !scope_check_outputs(s, initial, scope_format(s, "%s: initial", step)))
    return (Fold){0};
  size_t count = initial.count;
  if (!count) scope_invalid(s, "%s: the state needs at least one value", step);
  for (const TfoData *state = data_describe_values(s, initial, step); state;) {
    TfoFunction *f =
        fold_function(s, state, in, (FoldCall){build, user, keyed, keyed + count}, step);
    if (!f) break;
    TfoOutputs results = {function_results(f).data + keyed, function_results(f).count - keyed};
    if (results.count < count)
      scope_invalid(s, "%s: the callback returned %zu values, but the state has %zu", step,
                    results.count, count);
    const TfoData *next = data_describe_values(s, (TfoOutputs){results.data, count}, step);
    TfoData *either = data_describe_either(s, state, "the state", next, "the next state", step);
    either = data_name(s, either, (TfoStrings){state->names, count});
    if (either && covers(state, either))
      return (Fold){f, either, {results.data + count, results.count - count}};
    state = either;
  }
  return (Fold){0};
}

bool fold_check_reduces(TfoScope *s, Fold fold, const char *step) {
  if (!fold.element.count) return fold.function;
  size_t count = fold.state->specs.count;
  return scope_invalid(s, "%s: the callback returned %zu values, but the state has %zu", step,
                       count + fold.element.count, count);
}

TfoData *fold_mark(TfoData *data, Fold fold) {
  for (size_t i = 0; data && i < fold.state->specs.count; i++) {
    TfoSpec spec = fold.state->specs.data[i];
    data_mark(data_mark(data, spec.dtype), spec.shape.rank);
    for (int k = 0; k < spec.shape.rank; k++) data_mark(data, spec.shape.dims[k]);
  }
  return data;
}
