/* Checking a fit's options before its first step, so that no slip shows only after an epoch. */
#include <inttypes.h>
#include <string.h>

#include "base/options.h"
#include "trainer/fit.h"

static TfoError *check_numbers(const TfoFitOptions *options) {
  const TfoScore numbers[] = {
      {"epochs", (double)options->epochs},
      {"steps_per_epoch", (double)options->steps_per_epoch},
      {"keep", options->keep},
      {"save_steps", (double)options->save_steps},
      {"save_seconds", options->save_seconds},
      {"patience", (double)options->patience},
      {"min_delta", options->min_delta},
      {"log_steps", (double)options->log_steps},
      {"reconnect_ms", (double)options->reconnect_ms},
  };
  for (size_t i = 0; i < COUNT_OF(numbers); i++)
    if (!(numbers[i].value >= 0))
      return error_invalid("'%s' is %g, but must be 0 or more", numbers[i].name, numbers[i].value);
  return NULL;
}

static TfoError *check_combinations(const TfoFitOptions *options) {
  if (options->save_steps && !options->folder)
    return error_invalid("'save_steps' is set, but 'folder' is not");
  if (options->histograms && !options->logs)
    return error_invalid("'histograms' is set, but 'logs' is not");
  if (options->callbacks.count && !options->callbacks.data)
    return error_invalid("'callbacks' is not a list");
  for (size_t i = 0; i < options->callbacks.count; i++)
    if (!options->callbacks.data[i].call) return error_invalid("callback %zu is NULL", i);
  const char *mode = options->mode;
  if (!mode || !strcmp(mode, "auto") || !strcmp(mode, "min") || !strcmp(mode, "max")) return NULL;
  return error_invalid("'mode' is \"%.100s\", but must be \"auto\", \"min\" or \"max\"", mode);
}

static TfoError *ready_validation(Fit *fit) {
  TfoTrainer *trainer = fit->trainer;
  const TfoData *data = fit->options.validation;
  if (!trainer->validation || trainer->validation->data != data)
    TRY(reader_for(trainer, data, &trainer->validation));
  TRY(instance_to_measure(trainer, data, &fit->validating));
  if (!trainer->validation->pass_count) TRY(reader_measure(trainer, trainer->validation));
  return reader_check_finite(trainer->validation);
}

static TfoError *find_direction(const Fit *fit, const char *monitor, bool *maximize) {
  bool is_validated = strncmp(monitor, VALIDATION_PREFIX, strlen(VALIDATION_PREFIX)) == 0;
  const Instance *instance = is_validated ? fit->validating : fit->trainer->training;
  if (!instance) return error_invalid("'monitor' is \"%s\", but there is no 'validation'", monitor);
  const char *name = monitor + (is_validated ? strlen(VALIDATION_PREFIX) : 0);
  *maximize = false;
  if (instance->loss.op && strcmp(name, "loss") == 0) return NULL;
  for (size_t i = 0; i < instance->metrics.count; i++) {
    *maximize = tfo_metric_higher_is_better(instance->metrics.data[i].metric);
    if (strcmp(instance->metrics.data[i].name, name) == 0) return NULL;
  }
  return error_new(TFO_NOT_FOUND, "'monitor' is \"%s\", but the model has no score '%s'", monitor,
                   name);
}

static TfoError *ready_early_stop(Fit *fit) {
  TfoFitOptions *options = &fit->options;
  TfoEarlyStop *stop = &fit->trainer->early_stop;
  stop->patience = options->patience;
  stop->min_delta = options->min_delta;
  if (!options->monitor) {
    const Instance *instance = fit->validating ? fit->validating : fit->trainer->training;
    if (!instance->loss.op && !options->patience && !options->restore_best) return NULL;
    options->monitor = fit->validating ? VALIDATION_PREFIX "loss" : "loss";
  }
  TRY(find_direction(fit, options->monitor, &stop->maximize));
  if (options->mode && strcmp(options->mode, "auto") != 0)
    stop->maximize = strcmp(options->mode, "max") == 0;
  return NULL;
}

OPTIONS_READER(read_options, TfoFitOptions, TFO_FIT_DEFAULTS, 21, OPTION(reconnect_ms));

TfoError *fit_read_options(Fit *fit, const TfoFitOptions *given) {
  TRY(read_options(given, &fit->options));
  TRY(check_numbers(&fit->options));
  TRY(check_combinations(&fit->options));
  if (fit->options.validation) TRY(error_prefix(ready_validation(fit), "'validation'"));
  return ready_early_stop(fit);
}

TfoError *fit_watch(Fit *fit, bool is_resumed) {
  TfoTrainer *trainer = fit->trainer;
  const char *monitor = fit->options.monitor ? fit->options.monitor : "";
  const char *direction = trainer->early_stop.maximize ? "max" : "min";
  const char *watched = scope_format(trainer->scope, "%s %s", direction, monitor);
  const char *folder = fit->options.folder ? fit->options.folder : "";
  folder = scope_format(trainer->scope, "%s", folder);
  if (!folder) return tfo_scope_take_error(trainer->scope);
  bool is_kept = is_resumed || (*folder ? strcmp(folder, trainer->best_folder) == 0
                                        : trainer->best && fit->options.restore_best);
  bool goes_on = is_kept && strcmp(watched, trainer->monitored) == 0;
  if (!goes_on) {
    trainer->early_stop.has_best = false;
    memory_checkpoint_free(trainer->best);
    trainer->best = NULL;
  }
  if (!goes_on || !is_resumed) trainer->early_stop.waited = 0;
  trainer->best_folder = folder;
  trainer->monitored = watched;
  return NULL;
}
