/* Making a trainer: its training step, and its sessions. */
#include <stdlib.h>
#include <string.h>
#include <tfops/var.h>

#include "base/message.h"
#include "base/options.h"
#include "cluster/cluster.h"
#include "config.pb-c.h"
#include "engine/session_config.h"
#include "exec/session.h"
#include "expr/shapes.h"
#include "model/model.h"
#include "train/train.h"
#include "trainer/private.h"

#define DEFAULT_RATE 1e-3F

/* A task's variables would otherwise outlast the session, and a new trainer would start from them.
 */
static TfoError *keep_session_options(TfoTrainer *trainer) {
  TfoSessionOptions *options = &trainer->session_options;
  TRY(config_read(trainer->options.session, options));
  if (options->target && *options->target)
    return error_invalid("a trainer's session takes no 'target': give the trainer a 'cluster'");
  trainer->options.session = options;
  options->target = NULL;
  TRY(config_keep_gpus(&trainer->arena, options));
  Pb__Config isolated = PB__CONFIG__INIT;
  isolated.has_isolate_session_state = trainer->options.cluster.count > 0;
  isolated.isolate_session_state = true;
  TfoBytes config;
  TRY(message_append(options->config, &isolated.base, &config));
  options->config = (TfoBytes){arena_text(&trainer->arena, config.data, config.size), config.size};
  tfo_bytes_free(&config);
  return options->config.data ? NULL : error_no_memory();
}

static TfoError *keep_cluster(Arena *arena, TfoTrainerOptions *options) {
  if (!options->cluster.data && !options->cluster.count)
    return options->job ? error_invalid("'job' is set, but 'cluster' is not") : NULL;
  TRY(cluster_copy(arena, options->cluster, &options->cluster));
  if (!options->job) return NULL;
  options->job = arena_text(arena, options->job, strlen(options->job));
  return options->job ? NULL : error_no_memory();
}

OPTIONS_READER(read_options, TfoTrainerOptions, TFO_TRAINER_DEFAULTS, 6, OPTION(job));

/* Only a loaded model's own session has its variables and tables. NULL for any other scope. */
static TfoSession *session_of_model(const TfoTrainer *trainer) {
  return tfo_model_session((TfoModel *)model_of(trainer->scope));
}

static TfoError *keep_options(TfoTrainer *trainer, const TfoTrainerOptions *given) {
  TRY(read_options(given, &trainer->options));
  if (session_of_model(trainer) && (trainer->options.session || trainer->options.cluster.count))
    return error_invalid(
        "a loaded model trains in its own session, with no 'session' or 'cluster'");
  TRY(keep_cluster(&trainer->arena, &trainer->options));
  return keep_session_options(trainer);
}

/* The loss waits for the metrics, so that none of them sees a variable after its update. */
static TfoOutput loss_after_measures(TfoScope *s, const Instance *instance) {
  size_t count = instance->metrics.count;
  TfoOp **totals = count ? scope_alloc(s, count, sizeof *totals) : NULL;
  if (!totals) return instance->loss;
  for (size_t i = 0; i < count; i++) totals[i] = instance->metrics.data[i].totals.op;
  return tfo_identity(s, instance->loss, .control_inputs = {totals, count});
}

static void add_step(TfoTrainer *trainer) {
  TfoScope *s = trainer->scope;
  Instance *training = trainer->training;
  TfoTrainerOptions *options = &trainer->options;
  if (!training->loss.op) {
    if (!training->updates.count) scope_invalid(s, "the model never calls tfo_trainer_loss");
    return;
  }
  if (!options->optimizer) options->optimizer = tfo_optimizer_new(s, TFO_ADAM);
  if (!options->learning_rate.op) options->learning_rate = tfo_f32(s, DEFAULT_RATE);
  TfoOp *step = tfo_optimizer_minimize(s, options->optimizer, loss_after_measures(s, training),
                                       options->learning_rate);
  if (step && !vector_push(&training->updates, step)) scope_check(s, error_no_memory());
  if (tfo_optimizer_has_averages(options->optimizer))
    trainer->finalize = tfo_optimizer_finalize(s, options->optimizer);
}

static void list_weights(TfoTrainer *trainer) {
  TfoScope *s = tfo_scope_sub(trainer->scope, "has_nan");
  trainer->weights = tfo_var_trainable(s);
  size_t count = trainer->weights.count;
  TfoOutput *values = scope_alloc(s, count, sizeof *values);
  TfoOutput *has_nan = scope_alloc(s, count, sizeof *has_nan);
  for (size_t i = 0; scope_ok(s) && i < count; i++) {
    values[i] = variable_values(variable_of(trainer->weights.data[i])).data[0];
    has_nan[i] = tfo_any(s, flattened(s, tfo_is_nan(s, values[i])), tfo_i32(s, 0));
  }
  trainer->values = (TfoOutputs){values, count};
  trainer->has_nan = (TfoOutputs){has_nan, count};
}

static TfoError *check_no_embedding(const TfoScope *scope) {
  for (const TfoOp *op = tfo_scope_next_op(scope, NULL); op; op = op_next(op))
    if (op_has_trait(op, TRAIT_ENQUEUES_IDS))
      return error_new(TFO_UNIMPLEMENTED,
                       "the tables of tfo_embedding_new live in one process, and cannot train on a "
                       "cluster: use tfo_nn_embedding");
  return NULL;
}

static TfoError *build(TfoTrainer *trainer) {
  TfoSpecs specs = tfo_data_specs(trainer->reader->data);
  trainer->training = instance_build(trainer, specs, true);
  if (trainer->training) add_step(trainer);
  list_weights(trainer);
  TRY(tfo_scope_take_error(trainer->scope));
  if (trainer->options.cluster.count) TRY(check_no_embedding(trainer->scope));
  Instance *other;
  TRY(instance_for(trainer, specs, &other));
  TRY(tally_new(&trainer->arena, trainer->training, &trainer->tally));
  return vector_reserve(&trainer->scores, trainer->tally.score_count) ? NULL : error_no_memory();
}

static void close_session(TfoTrainer *trainer) {
  for (Instance *instance = trainer->others; instance; instance = instance->next) {
    tfo_call_free(instance->call);
    instance->call = NULL;
  }
  if (trainer->training) {
    tfo_call_free(trainer->training->call);
    trainer->training->call = NULL;
  }
  if (trainer->session == trainer->data_session) trainer->data_session = NULL;
  if (trainer->owns_session) session_free_lent(trainer->session);
  trainer->session = NULL;
}

static TfoError *open_session(TfoTrainer *trainer, int64_t wait_ms) {
  const TfoTrainerOptions *options = &trainer->options;
  if (options->cluster.count) {
    TfoConnectOptions connect = TFO_CONNECT_DEFAULTS;
    connect.job = options->job;
    connect.wait_ms = wait_ms;
    connect.session = options->session;
    TRY(tfo_cluster_connect(trainer->scope, options->cluster, &connect, &trainer->session));
  } else {
    trainer->session = session_of_model(trainer);
    if (!trainer->session)
      TRY(tfo_session_new(trainer->scope, options->session, &trainer->session));
    trainer->data_session = trainer->session;
  }
  trainer->owns_session = trainer->session != session_of_model(trainer);
  session_lend(trainer->session);
  TfoError *error = tfo_var_initialize(trainer->session);
  if (error) close_session(trainer);
  return error;
}

/* It is made before the model, whose variables it need not hold. It places only what each run
 * needs, since a later dataset extends it by the model's ops too, and it lacks their devices. */
static TfoError *open_data_session(TfoTrainer *trainer) {
  Pb__Config__Graph graph = PB__CONFIG__GRAPH__INIT;
  graph.has_place_pruned_graph = graph.place_pruned_graph = true;
  Pb__Config config = PB__CONFIG__INIT;
  config.graph_options = &graph;
  uint8_t bytes[16];
  TfoSessionOptions options = TFO_SESSION_DEFAULTS;
  options.config = (TfoBytes){bytes, pb__config__pack(&config, bytes)};
  /* The first session sets the GPUs up for the process. */
  options.gpu_memory_growth = trainer->session_options.gpu_memory_growth;
  options.gpu_memory_fraction = trainer->session_options.gpu_memory_fraction;
  options.visible_gpus = trainer->session_options.visible_gpus;
  TRY(tfo_session_new(trainer->scope, &options, &trainer->data_session));
  return tfo_var_initialize(trainer->data_session);
}

static TfoError *set_up(TfoTrainer *trainer, const TfoData *data, const TfoTrainerOptions *given) {
  TRY(keep_options(trainer, given));
  TRY(reader_for(trainer, data, &trainer->reader));
  if (trainer->options.cluster.count) TRY(open_data_session(trainer));
  TRY(build(trainer));
  return open_session(trainer, ((TfoConnectOptions)TFO_CONNECT_DEFAULTS).wait_ms);
}

TfoError *tfo_trainer_new_with(TfoScope *scope, const TfoData *data, TfoBody model, void *user,
                               TfoTrainer **trainer, const TfoTrainerOptions *options) {
  if (!trainer) return error_invalid("tfo_trainer_new: 'trainer' is NULL");
  *trainer = NULL;
  TRY(scope_status(scope));
  if (scope_root_is_eager(scope) || scope_function(scope))
    return error_new(TFO_FAILED_PRECONDITION,
                     "a trainer needs the scope of a graph, not an eager one or a function's body");
  if (!model) return error_invalid("tfo_trainer_new: the model is NULL");
  TfoTrainer *made = calloc(1, sizeof *made);
  if (!made) return error_no_memory();
  *made = (TfoTrainer){.scope = scope, .model = model, .user = user, .monitored = ""};
  made->best_folder = "";
  made->counts.pass_state = PASS_DUE;
  TfoError *error = set_up(made, data, options);
  if (error)
    tfo_trainer_free(made);
  else
    *trainer = made;
  return error;
}

void tfo_trainer_free(TfoTrainer *trainer) {
  if (!trainer) return;
  memory_checkpoint_free(trainer->best);
  close_session(trainer);
  tfo_session_free(trainer->data_session);
  vector_free(&trainer->scores);
  arena_free(&trainer->arena);
  free(trainer);
}

TfoSession *tfo_trainer_session(TfoTrainer *trainer) { return trainer ? trainer->session : NULL; }

TfoError *trainer_check(const TfoTrainer *trainer) {
  if (!trainer) return error_invalid("the trainer is NULL");
  TRY(scope_status(trainer->scope));
  if (trainer->session) return NULL;
  return error_new(TFO_FAILED_PRECONDITION,
                   "the trainer has lost its cluster: call tfo_trainer_reconnect");
}

TfoError *tfo_trainer_reconnect(TfoTrainer *trainer, int64_t wait_ms) {
  if (!trainer) return error_invalid("the trainer is NULL");
  if (!trainer->options.cluster.count)
    return error_new(TFO_FAILED_PRECONDITION, "tfo_trainer_reconnect: there is no cluster");
  TRY(tfo_cluster_wait(trainer->options.cluster, wait_ms));
  memory_checkpoint_free(trainer->best);
  trainer->best = NULL;
  close_session(trainer);
  trainer->counts = (Counts){.pass_state = PASS_DUE};
  trainer->reader->pass_count = 0;
  trainer->scores.count = 0;
  trainer->monitored = "";
  trainer->early_stop.has_best = false;
  trainer->early_stop.waited = 0;
  return open_session(trainer, wait_ms);
}
