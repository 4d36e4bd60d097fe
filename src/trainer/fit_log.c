/* What a fit writes for TensorBoard: the runs "train" and "validation", by the steps taken. */
#include <string.h>
#include <tfops/value.h>
#include <tfops/var.h>

#include "base/path.h"
#include "graph/op.h"
#include "trainer/fit.h"

static TfoError *open_run(const Fit *fit, const char *name, TfoEvents **events) {
  if (!*events) {
    Path folder;
    TRY(path_join(fit->options.logs, name, &folder));
    TRY(tfo_events_new(folder.text, events));
  }
  return tfo_events_begin_at(*events, fit->trainer->counts.steps + 1);
}

TfoError *fit_log_begin(Fit *fit) {
  if (!fit->options.logs) return NULL;
  if (!*fit->options.logs) return error_invalid("'logs' is empty");
  TRY(open_run(fit, "train", &fit->training_events));
  if (fit->validating) TRY(open_run(fit, "validation", &fit->validation_events));
  if (fit->trainer->counts.steps) return NULL;
  return tfo_events_graph(fit->training_events, fit->trainer->scope);
}

static TfoError *log_scores(const Fit *fit, const char *prefix) {
  TfoScores scores = tfo_trainer_scores(fit->trainer);
  for (size_t i = 0; i < scores.count; i++) {
    bool is_validation = i >= fit->trainer->tally.score_count;
    const char *name = scores.data[i].name + (is_validation ? strlen(VALIDATION_PREFIX) : 0);
    TRY(tfo_events_scalar(is_validation ? fit->validation_events : fit->training_events,
                          path_format("%s%s", prefix, name).text, fit->trainer->counts.steps,
                          scores.data[i].value));
  }
  return NULL;
}

static TfoError *fetch(const Fit *fit, TfoOutput value, TfoTensor **tensor) {
  return tfo_session_run(fit->trainer->session, TFO_NO_FEEDS, TFO_OUTPUTS(value), TFO_NO_OPS,
                         tensor);
}

/* A rate that draws random numbers, say, would be changed by being read. */
static TfoError *log_rate(const Fit *fit, const char *tag) {
  TfoOutput rate = fit->trainer->options.learning_rate;
  if (!rate.op || op_needs_write(rate.op)) return NULL;
  TfoTensor *value;
  TRY(fetch(fit, rate, &value));
  double number = tfo_tensor_number(value, 0);
  tfo_tensor_free(value);
  return tfo_events_scalar(fit->training_events, tag, fit->trainer->counts.steps, number);
}

static TfoError *log_histograms(const Fit *fit) {
  const TfoTrainer *trainer = fit->trainer;
  for (size_t i = 0; i < trainer->weights.count; i++) {
    TfoTensor *value;
    TRY(fetch(fit, trainer->values.data[i], &value));
    TfoError *error = tfo_events_histogram(
        fit->training_events, tfo_var_name(trainer->weights.data[i]), trainer->counts.steps, value);
    tfo_tensor_free(value);
    TRY(error);
  }
  return NULL;
}

TfoError *fit_log_step(const Fit *fit) {
  int64_t period = fit->options.log_steps;
  if (!fit->training_events || !period || fit->trainer->counts.steps % period) return NULL;
  TRY(log_scores(fit, "batch_"));
  return log_rate(fit, "batch_learning_rate");
}

TfoError *fit_log_epoch(const Fit *fit) {
  if (!fit->training_events) return NULL;
  TRY(log_scores(fit, "epoch_"));
  TRY(log_rate(fit, "epoch_learning_rate"));
  return fit->options.histograms ? log_histograms(fit) : NULL;
}
