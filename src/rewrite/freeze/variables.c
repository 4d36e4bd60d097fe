/* A variable counts as written when its handle or reference reaches anything but a known reader. */
#include "rewrite/freeze/variables.h"

#include <tfops/engine.h>
#include <tfops/function.h>
#include <tfops/ops.h>

#include "base/message.h"
#include "base/vector.h"
#include "config.pb-c.h"
#include "engine/status.h"
#include "exec/session.h"
#include "graph/function.h"
#include "graph/op.h"
#include "graph/scope.h"
#include "graph/walk.h"
#include "rewrite/imported_body.h"
#include "tensor/tensor.h"

/* In place of the session's deadline, which is meant for calls and must not decide what is frozen.
 */
enum { READ_TIMEOUT_MS = 600000 };

/* What a function does with the handles that it is given. */
typedef struct Summary {
  bool is_whole;   /* false while it is made, and if it cannot be */
  bool *written;   /* for each parameter */
  bool **returned; /* for each result, the flag of the handle that it passes on, or NULL */
  size_t parameter_count;
  size_t result_count;
} Summary;

typedef struct Survey {
  TfoScope *scope;
  Arena arena;
  Map flags;     /* by value: the flag that says that its variable or parameter is written */
  Map variables; /* the same flags by the name under which a session keeps the variable */
  Map summaries; /* by function */
  int depth;
} Survey;

typedef VECTOR(TfoOp *) Variables;

static TfoError *survey_ops(Survey *survey, const Walk *walk);

TfoError *function_try_records(TfoScope *scope, TfoFunction *function, TfoFunction **records) {
  *records = NULL;
  TRY(scope_status(scope));
  if (function) *records = function_records(scope, function);
  TfoError *error = tfo_scope_take_error(scope);
  if (tfo_error_code(error) == TFO_RESOURCE_EXHAUSTED) return error;
  tfo_error_free(error);
  return NULL;
}

static bool *flag_of(const Survey *survey, TfoOutput value) {
  return map_get_at(&survey->flags, value.op, value.index).pointer;
}

static TfoError *set_flag(Survey *survey, TfoOutput value, bool *flag) {
  if (!flag || map_put_at(&survey->flags, value.op, value.index, (MapValue){.pointer = flag}))
    return NULL;
  return error_no_memory();
}

static void mark(bool *flag) {
  if (flag) *flag = true;
}

static TfoError *survey_body(Survey *survey, const TfoFunction *records, Summary *summary) {
  TfoOutputs parameters = {function_parameters(records).data, function_parameters(records).count};
  TfoOutputs results = function_results(records);
  summary->written = arena_alloc(&survey->arena, parameters.count, sizeof(bool));
  summary->returned = arena_alloc(&survey->arena, results.count, sizeof(bool *));
  if (!summary->written || !summary->returned) return error_no_memory();
  for (size_t i = 0; i < parameters.count; i++)
    if (tfo_output_dtype(parameters.data[i]) == TFO_RESOURCE)
      TRY(set_flag(survey, parameters.data[i], &summary->written[i]));
  Walk walk = {0};
  scope_check(survey->scope, walk_from(&walk, function_last_write(records)));
  for (size_t i = 0; i < results.count && scope_ok(survey->scope); i++)
    scope_check(survey->scope, walk_from(&walk, results.data[i].op));
  survey->depth++;
  TfoError *error = survey_ops(survey, &walk);
  survey->depth--;
  walk_free(&walk);
  for (size_t i = 0; i < results.count; i++)
    summary->returned[i] = flag_of(survey, results.data[i]);
  summary->parameter_count = parameters.count;
  summary->result_count = results.count;
  summary->is_whole = true;
  return error;
}

static TfoError *summarize(Survey *survey, TfoFunction *function, const Summary **found) {
  static const Summary unknown = {0};
  *found = function ? map_get_at(&survey->summaries, function, 0).pointer : &unknown;
  if (*found) return NULL;
  Summary *summary = arena_alloc(&survey->arena, 1, sizeof *summary);
  if (!summary || !map_put_at(&survey->summaries, function, 0, (MapValue){.pointer = summary}))
    return error_no_memory();
  *found = summary;
  if (survey->depth >= TFO_MAX_FUNCTION_DEPTH) return NULL;
  TfoFunction *records;
  TRY(function_try_records(survey->scope, function, &records));
  return records ? survey_body(survey, records, summary) : NULL;
}

/* A handle may come back from a call, or from a loop at its own place. */
static TfoError *apply_summary(Survey *survey, TfoOp *op, const Summary *summary) {
  TfoOutputs inputs = tfo_op_inputs(op);
  size_t skipped = op_has_trait(op, TRAIT_BRANCH);
  bool is_clear = op_has_trait(op, TRAIT_CALL | TRAIT_BRANCH | TRAIT_LOOP) && summary->is_whole &&
                  summary->parameter_count + skipped == inputs.count;
  for (size_t i = skipped; i < inputs.count; i++)
    if (!is_clear || summary->written[i - skipped]) mark(flag_of(survey, inputs.data[i]));
  for (size_t result = 0; result < summary->result_count; result++) {
    bool *flag = summary->returned[result];
    for (size_t i = 0; flag && is_clear && i < summary->parameter_count; i++) {
      if (flag != &summary->written[i]) continue;
      bool *outer = flag_of(survey, inputs.data[i + skipped]);
      if (op_has_trait(op, TRAIT_CALL) || (op_has_trait(op, TRAIT_LOOP) && i == result))
        TRY(set_flag(survey, (TfoOutput){op, (int)result}, outer));
      else
        mark(outer);
      flag = NULL;
    }
    mark(flag);
  }
  return NULL;
}

static TfoError *survey_callees(Survey *survey, TfoOp *op) {
  TfoAttrs attrs = tfo_op_attrs(op);
  for (size_t i = 0; i < attrs.count; i++) {
    TfoFunctions functions = attr_functions(&attrs.data[i]);
    for (size_t j = 0; j < functions.count; j++) {
      const Summary *summary;
      TRY(summarize(survey, functions.data[j], &summary));
      TRY(apply_summary(survey, op, summary));
    }
  }
  return NULL;
}

/* Several ops may name one variable. */
static TfoError *survey_variable(Survey *survey, TfoOp *op) {
  const char *name = tfo_op_attr(op, "shared_name").string;
  if (!name || !*name) name = tfo_op_name(op);
  bool *flag = map_get(&survey->variables, name);
  if (!flag) flag = arena_alloc(&survey->arena, 1, sizeof *flag);
  if (!flag || !map_put(&survey->variables, name, flag)) return error_no_memory();
  return set_flag(survey, (TfoOutput){op, 0}, flag);
}

static bool only_reads(const TfoOp *op, TfoOutput input) {
  if (tfo_output_is_ref(input)) return !op_def(op)->has_refs || op_is(op, "IsVariableInitialized");
  return op_has_trait(op, TRAIT_ONLY_READS);
}

static TfoError *survey_op(Survey *survey, TfoOp *op) {
  if (op_has_trait(op, TRAIT_VARIABLE)) return survey_variable(survey, op);
  if (op_def(op)->has_functions) TRY(survey_callees(survey, op));
  if (op_has_trait(op, TRAIT_CALL | TRAIT_BRANCH | TRAIT_LOOP)) return NULL;
  TfoOutputs inputs = tfo_op_inputs(op);
  for (size_t i = 0; i < inputs.count; i++) {
    bool *flag = flag_of(survey, inputs.data[i]);
    if (!flag || only_reads(op, inputs.data[i])) continue;
    if (op_has_trait(op, TRAIT_SWITCH)) {
      TRY(set_flag(survey, (TfoOutput){op, 0}, flag));
      TRY(set_flag(survey, (TfoOutput){op, 1}, flag));
    } else if (op_is(op, "Identity") || op_is(op, "IdentityN")) {
      TRY(set_flag(survey, (TfoOutput){op, (int)i}, flag));
    } else {
      *flag = true;
    }
  }
  return NULL;
}

static TfoError *survey_ops(Survey *survey, const Walk *walk) {
  for (size_t i = 0; i < walk->ops.count; i++) TRY(survey_op(survey, walk->ops.data[i]));
  return scope_status(survey->scope);
}

/* Those that `served` may write, or those that it only reads and that can be constants. */
static TfoError *find_variables(TfoScope *scope, TfoOutputs served, bool written,
                                Variables *found) {
  Survey survey = {.scope = scope};
  Walk walk = {0};
  TfoError *error = NULL;
  for (size_t i = 0; !error && i < served.count; i++) error = walk_from(&walk, served.data[i].op);
  if (!error) error = survey_ops(&survey, &walk);
  for (size_t i = 0; !error && i < walk.ops.count; i++) {
    TfoOp *op = walk.ops.data[i];
    if (!op_has_trait(op, TRAIT_VARIABLE) || *flag_of(&survey, (TfoOutput){op, 0}) != written)
      continue;
    TfoDType dtype = tfo_op_attr(op, "dtype").dtype;
    bool counts = written || (dtype != TFO_VARIANT && dtype != TFO_RESOURCE);
    if (counts && !vector_push(found, op)) error = error_no_memory();
  }
  walk_free(&walk);
  map_free(&survey.flags);
  map_free(&survey.variables);
  map_free(&survey.summaries);
  arena_free(&survey.arena);
  return error;
}

/* A read that the graph has already spares the session a new copy of the graph. */
static TfoOutput value_of(TfoScope *scope, TfoOutput variable) {
  if (tfo_output_is_ref(variable)) return variable;
  TfoInput consumers[16];
  size_t count = tfo_output_consumers(variable, consumers, COUNT_OF(consumers));
  for (size_t i = 0; i < count && i < COUNT_OF(consumers); i++) {
    TfoOp *op = consumers[i].op;
    if (op_is(op, "ReadVariableOp") && !tfo_op_control_inputs(op).count) return (TfoOutput){op, 0};
  }
  return tfo_read_variable_op(scope, variable, tfo_op_attr(variable.op, "dtype").dtype);
}

static TfoOutput has_value(TfoScope *scope, TfoOutput variable) {
  return tfo_output_is_ref(variable) ? tfo_is_variable_initialized(scope, variable)
                                     : tfo_var_is_initialized_op(scope, variable);
}

typedef struct Fetch {
  TF_Session *engine;
  TF_Buffer options;
  const TF_Output *nodes;
  TF_Tensor **values;
  size_t count;
} Fetch;

/* Through the engine's own call, since tfo_session_run would copy a reference variable. */
static TfoError *run_fetch(void *user) {
  const Fetch *job = user;
  for (size_t i = 0; i < job->count; i++) TF_DeleteTensor(job->values[i]);
  TF_Status *status = status_clear();
  TF_SessionRun(job->engine, &job->options, NULL, NULL, 0, job->nodes, job->values, (int)job->count,
                NULL, 0, NULL, status);
  return status_error(status);
}

static TfoError *fetch(TfoScope *scope, TfoSession *session, const Variables *variables,
                       TfoOutput (*what)(TfoScope *, TfoOutput), Arena *arena,
                       TfoTensor **tensors) {
  TF_Output *fetches = arena_alloc(arena, variables->count, sizeof *fetches);
  TF_Tensor **values = arena_alloc(arena, variables->count, sizeof(TF_Tensor *));
  if (!fetches || !values) return error_no_memory();
  for (size_t i = 0; i < variables->count; i++)
    fetches[i] = tfo_engine_output(what(scope, (TfoOutput){variables->data[i], 0}));
  TRY(scope_status(scope));
  if (!variables->count) return NULL;
  TF_Session *engine = tfo_engine_session(session);
  if (!engine) return error_no_memory();
  Pb__RunOptions patient = PB__RUN_OPTIONS__INIT;
  patient.has_timeout_in_ms = true;
  patient.timeout_in_ms = READ_TIMEOUT_MS;
  TfoBytes options;
  TRY(message_append((TfoBytes){NULL, 0}, &patient.base, &options));
  Fetch job = {engine, {options.data, options.size, NULL}, fetches, values, variables->count};
  TfoError *error = session_between_steps(session, run_fetch, &job);
  tfo_bytes_free(&options);
  for (size_t i = 0; i < variables->count; i++) {
    if (error)
      TF_DeleteTensor(values[i]);
    else
      error = tensor_adopt(values[i], &tensors[i]);
    if (!error && !arena_defer(arena, tensor_release, tensors[i])) error = error_no_memory();
  }
  return error;
}

static TfoError *read_values(TfoScope *scope, TfoSession *session, Variables *variables,
                             Arena *arena, Map *values) {
  TfoTensor **tensors = arena_alloc(arena, variables->count, sizeof(TfoTensor *));
  if (!tensors || !map_reserve(values, variables->count)) return error_no_memory();
  TfoError *error = fetch(scope, session, variables, value_of, arena, tensors);
  if (tfo_error_code(error) == TFO_FAILED_PRECONDITION || tfo_error_code(error) == TFO_NOT_FOUND) {
    tfo_error_free(error);
    TRY(fetch(scope, session, variables, has_value, arena, tensors));
    size_t kept = 0;
    for (size_t i = 0; i < variables->count; i++)
      if (tensor_int(tensors[i], 0)) variables->data[kept++] = variables->data[i];
    variables->count = kept;
    error = fetch(scope, session, variables, value_of, arena, tensors);
  }
  for (size_t i = 0; !error && i < variables->count; i++)
    map_put_at(values, variables->data[i], 0, (MapValue){.pointer = tensors[i]});
  return error;
}

TfoError *variables_find_constant(TfoScope *scope, TfoSession *session, TfoOutputs served,
                                  Arena *arena, Map *values) {
  Variables variables = {0};
  TfoError *error = find_variables(scope, served, false, &variables);
  if (!error) error = read_values(scope, session, &variables, arena, values);
  vector_free(&variables);
  return error;
}

TfoError *variables_find_new_write(TfoScope *scope, TfoOutputs served, TfoOp *op,
                                   TfoOp **variable) {
  Variables old = {0}, fresh = {0};
  TfoError *error = find_variables(scope, TFO_OUTPUTS({op, 0}), true, &fresh);
  if (!error && fresh.count) error = find_variables(scope, served, true, &old);
  *variable = NULL;
  for (size_t i = 0; !error && !*variable && i < fresh.count; i++) {
    size_t at = 0;
    while (at < old.count && old.data[at] != fresh.data[i]) at++;
    if (at == old.count) *variable = fresh.data[i];
  }
  vector_free(&old);
  vector_free(&fresh);
  return error;
}
