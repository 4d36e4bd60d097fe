/* Calling a model's callback, and collecting what it reports. */
#include <string.h>
#include <tfops/replicas.h>
#include <tfops/value.h>
#include <tfops/var.h>

#include "data/dataset.h"
#include "expr/arithmetic.h"
#include "graph/walk.h"
#include "trainer/private.h"

#define EXTENSION "trainer"

enum { SUMS_OF_LOSS = 2 };

/* The instance that takes a report, or NULL after an error. */
static Instance *reported_to(TfoScope *scope, const char *call) {
  if (!scope_ok(scope)) return NULL;
  Instance *const *building = scope_find_extension(scope, EXTENSION);
  if (building && *building && !scope_function(scope)) return *building;
  scope_fail(scope, TFO_FAILED_PRECONDITION,
             "%s is for the callback of tfo_trainer_new, outside any function's body", call);
  return NULL;
}

void tfo_trainer_loss(TfoScope *scope, TfoOutput loss) {
  Instance *instance = reported_to(scope, "tfo_trainer_loss");
  if (!instance || !scope_check_output(scope, loss, "tfo_trainer_loss: the loss")) return;
  if (!dtype_is_floating(tfo_output_dtype(loss)))
    scope_invalid(scope, "tfo_trainer_loss: the loss is %s, but must be floating",
                  tfo_dtype_name(tfo_output_dtype(loss)));
  loss = widened(scope, loss);
  if (tfo_output_shape(loss).rank != 0) loss = tfo_mean_all(scope, loss);
  loss = tfo_replica_mean(scope, loss);
  if (tfo_replica_index(scope)) return;
  instance->loss = instance->loss.op
                       ? plus(scope, instance->loss, as_dtype_of(scope, loss, instance->loss))
                       : loss;
}

static bool check_name(TfoScope *scope, const char *call, const char *name) {
  return (name && *name) || scope_invalid(scope, "%s: the name is NULL or empty", call);
}

static void check_pushed(TfoScope *scope, bool is_pushed) {
  if (!is_pushed) scope_check(scope, error_no_memory());
}

void tfo_trainer_metric(TfoScope *scope, const char *name, const TfoMetric *metric) {
  Instance *instance = reported_to(scope, "tfo_trainer_metric");
  if (!instance || !check_name(scope, "tfo_trainer_metric", name)) return;
  if (!metric) scope_invalid(scope, "tfo_trainer_metric: metric '%s' is NULL", name);
  if (strcmp(name, "loss") == 0 || strncmp(name, VALIDATION_PREFIX, strlen(VALIDATION_PREFIX)) == 0)
    scope_invalid(scope, "tfo_trainer_metric: the name '%s' is kept for the trainer's own", name);
  TfoOutput totals = tfo_replica_sum(scope, tfo_metric_totals(metric));
  if (tfo_replica_index(scope)) return;
  for (size_t i = 0; i < instance->metrics.count; i++)
    if (strcmp(instance->metrics.data[i].name, name) == 0)
      scope_invalid(scope, "tfo_trainer_metric: two metrics are called '%s'", name);
  NamedMetric named = {scope_format(scope, "%s", name), metric, totals, instance->sum_count};
  if (!scope_ok(scope)) return;
  instance->sum_count += (size_t)tfo_output_dim(tfo_metric_totals(metric), 0);
  check_pushed(scope, vector_push(&instance->metrics, named));
}

void tfo_trainer_output(TfoScope *scope, const char *name, TfoOutput value) {
  Instance *instance = reported_to(scope, "tfo_trainer_output");
  if (!instance || !check_name(scope, "tfo_trainer_output", name) ||
      !scope_check_output(scope, value, "tfo_trainer_output: the value") ||
      tfo_replica_index(scope))
    return;
  for (size_t i = 0; i < instance->outputs.count; i++)
    if (strcmp(instance->outputs.data[i].key, name) == 0)
      scope_invalid(scope, "tfo_trainer_output: two outputs are called '%s'", name);
  TfoPort port = {scope_format(scope, "%s", name), value};
  if (scope_ok(scope)) check_pushed(scope, vector_push(&instance->outputs, port));
}

void tfo_trainer_update(TfoScope *scope, TfoOp *op) {
  Instance *instance = reported_to(scope, "tfo_trainer_update");
  if (!instance) return;
  if (!op || !op_is_in(op, scope))
    scope_invalid(scope, "tfo_trainer_update: the op is NULL, or of another graph");
  else if (!tfo_replica_index(scope))
    check_pushed(scope, vector_push(&instance->updates, op));
}

static void call_model(TfoScope *scope, TfoOutputs batch, void *user) {
  const TfoTrainer *trainer = user;
  trainer->model(scope, data_label(scope, trainer->reader->data, batch), trainer->user);
}

static void instance_free(void *object) {
  Instance *instance = object;
  vector_free(&instance->metrics);
  vector_free(&instance->outputs);
  vector_free(&instance->updates);
}

static void make_inputs(TfoScope *scope, Instance *instance, TfoSpecs specs) {
  TfoSpec *kept = scope_alloc(scope, specs.count, sizeof *kept);
  TfoOutput *inputs = scope_alloc(scope, specs.count, sizeof *inputs);
  TfoScope *named = tfo_scope_with_op_name(scope, "batch");
  for (size_t i = 0; scope_ok(scope) && i < specs.count; i++) {
    inputs[i] = tfo_placeholder(named, specs.data[i].dtype, .shape = specs.data[i].shape);
    kept[i] = (TfoSpec){specs.data[i].dtype, tfo_output_shape(inputs[i])};
  }
  instance->specs = (TfoSpecs){kept, specs.count};
  instance->inputs = (TfoOutputs){inputs, specs.count};
}

static void list_measures(TfoScope *scope, Instance *instance) {
  TfoOutput *measures = scope_alloc(scope, 1 + instance->metrics.count, sizeof *measures);
  if (!measures) return;
  size_t count = 0;
  if (instance->loss.op) measures[count++] = instance->loss;
  for (size_t i = 0; i < instance->metrics.count; i++)
    measures[count++] = instance->metrics.data[i].totals;
  instance->measures = (TfoOutputs){measures, count};
}

Instance *instance_build(TfoTrainer *trainer, TfoSpecs specs, bool is_training) {
  TfoScope *scope = tfo_scope_with_training(trainer->scope, is_training);
  if (!is_training) scope = tfo_scope_with_reuse(scope);
  Instance *instance = scope_alloc(scope, 1, sizeof *instance);
  Instance **building = instance ? scope_extension(scope, EXTENSION, sizeof *building, NULL) : NULL;
  if (!building || !scope_defer(scope, instance_free, instance)) return NULL;
  if (*building) scope_invalid(scope, "a model's callback cannot use a trainer of its own root");
  instance->sum_count = SUMS_OF_LOSS;
  make_inputs(scope, instance, specs);
  if (!scope_ok(scope)) return NULL;

  *building = instance;
  const TfoTrainerOptions *options = &trainer->options;
  if (is_training && options->cluster.count)
    tfo_replicate(scope, options->cluster, options->job, instance->inputs, call_model, trainer);
  else
    call_model(scope, instance->inputs, trainer);
  *building = NULL;
  if (!is_training) instance->updates.count = 0;
  list_measures(scope, instance);
  return scope_ok(scope) ? instance : NULL;
}

static bool starts_with_specs(const Instance *instance, TfoSpecs specs) {
  for (size_t i = 0; i < specs.count; i++) {
    TfoShape own = instance->specs.data[i].shape, given = specs.data[i].shape;
    if (!shape_implies(own, given) || !shape_implies(given, own)) return false;
  }
  return true;
}

static TfoError *check_specs(TfoSpecs given, TfoSpecs trained) {
  if (given.count > trained.count)
    return error_invalid("the batch has %zu components, but those of training have %zu",
                         given.count, trained.count);
  for (size_t i = 0; i < given.count; i++) {
    TfoSpec a = given.data[i], b = trained.data[i];
    if (a.dtype != b.dtype ||
        (a.shape.rank >= 0 && b.shape.rank >= 0 && a.shape.rank != b.shape.rank))
      return error_invalid("component %zu of the batch is %s, but in training it is %s", i,
                           spec_text(a).text, spec_text(b).text);
  }
  return NULL;
}

/* Scores and outputs would otherwise come from weights that keep their initial values. */
static TfoError *check_no_new_weight(TfoScope *scope, size_t known_count) {
  TfoOutputs weights = tfo_var_trainable(scope);
  if (weights.count <= known_count) return tfo_scope_take_error(scope);
  return error_invalid(
      "the model makes '%s' only when it is not training, so nothing would train that: give each "
      "layer the same name in every call of the model, or set .trainable = false",
      tfo_var_name(weights.data[known_count]));
}

static TfoError *add_instance(TfoTrainer *trainer, TfoSpecs specs, Instance **instance) {
  size_t variable_count = tfo_var_all(trainer->scope).count;
  size_t weight_count = tfo_var_trainable(trainer->scope).count;
  *instance = instance_build(trainer, specs, false);
  if (!*instance) {
    TfoError *error = tfo_scope_take_error(trainer->scope);
    for (size_t i = specs.count; i--;) {
      TfoSpec trained = trainer->training->specs.data[i];
      if (!shape_implies(specs.data[i].shape, trained.shape))
        error = error_prefix(error, "where component %zu is %s, and not %s as in training", i,
                             spec_text(specs.data[i]).text, spec_text(trained).text);
    }
    return error;
  }
  if (trainer->session && tfo_var_all(trainer->scope).count > variable_count)
    TRY(tfo_var_initialize(trainer->session));
  TRY(check_no_new_weight(trainer->scope, weight_count));
  (*instance)->next = trainer->others;
  trainer->others = *instance;
  return NULL;
}

/* Whether the first components have other sizes than in training at this axis. */
static bool differ_at(TfoSpecs specs, TfoSpecs trained, int axis) {
  for (size_t i = 0; i < specs.count; i++) {
    TfoShape given = specs.data[i].shape, known = trained.data[i].shape;
    if (axis < given.rank && axis < known.rank && given.dims[axis] != known.dims[axis]) return true;
  }
  return false;
}

/* The model builds on the absent components too, so those must fit the others: where a sequence is
 * longer than in training, so may its labels be. */
static TfoSpec *with_absent(Arena *arena, TfoSpecs specs, TfoSpecs trained) {
  TfoSpec *all = arena_copy(arena, trained.data, trained.count, sizeof *all);
  for (size_t i = 0; all && i < specs.count; i++) all[i] = specs.data[i];
  for (size_t i = specs.count; all && i < trained.count; i++) {
    TfoShape *shape = &all[i].shape;
    if (shape->rank <= 0) continue;
    int64_t *dims = arena_copy(arena, shape->dims, shape->rank, sizeof *dims);
    if (!dims) return NULL;
    for (int axis = 0; axis < shape->rank; axis++)
      if (differ_at(specs, trained, axis)) dims[axis] = -1;
    shape->dims = dims;
  }
  return all;
}

TfoError *instance_for(TfoTrainer *trainer, TfoSpecs specs, Instance **instance) {
  TfoSpecs trained = trainer->training->specs;
  TRY(check_specs(specs, trained));
  for (*instance = trainer->others; *instance; *instance = (*instance)->next)
    if (starts_with_specs(*instance, specs)) return NULL;
  Arena arena = {0};
  TfoSpecs all = {with_absent(&arena, specs, trained), trained.count};
  TfoError *error = all.data ? add_instance(trainer, all, instance) : error_no_memory();
  arena_free(&arena);
  return error;
}

TfoError *instance_needs(const Instance *instance, TfoOutputs values, bool *is_needed) {
  Walk walk = {0};
  TfoError *error = NULL;
  for (size_t i = 0; !error && i < values.count; i++) error = walk_from(&walk, values.data[i].op);
  for (size_t i = 0; !error && i < instance->inputs.count; i++)
    is_needed[i] = walk_has(&walk, instance->inputs.data[i].op);
  walk_free(&walk);
  return error;
}

TfoError *spec_open(Arena *arena, TfoSpec trained, TfoSpec given, TfoSpec *spec) {
  *spec = given;
  if (trained.shape.rank < 0) spec->shape = trained.shape;
  if (trained.shape.rank <= 0 || trained.shape.rank != given.shape.rank) return NULL;
  int64_t *dims = arena_copy(arena, trained.shape.dims, trained.shape.rank, sizeof *dims);
  if (!dims) return error_no_memory();
  for (int axis = 0; axis < trained.shape.rank; axis++)
    if (!axis || dims[axis] != given.shape.dims[axis]) dims[axis] = -1;
  spec->shape.dims = dims;
  return NULL;
}
