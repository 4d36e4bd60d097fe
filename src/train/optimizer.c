/* Making an optimizer from its options. */
#include "train/optimizer.h"

#include <math.h>
#include <string.h>

#include "base/options.h"

enum { KIND_COUNT = TFO_FTRL + 1 };

static const char *const kind_names[KIND_COUNT] = {"sgd",     "momentum", "adagrad", "adadelta",
                                                   "rmsprop", "adam",     "adamw",   "ftrl"};

typedef enum Range { FRACTION, POSITIVE, NOT_NEGATIVE, NOT_POSITIVE } Range;

static const char *const range_names[] = {"at least 0 and below 1", "above 0", "at least 0",
                                          "at most 0"};

#define KIND(kind) (1U << TFO_##kind)
#define ADAMS (KIND(ADAM) | KIND(ADAMW))
#define ANY_KIND ((1U << KIND_COUNT) - 1)
#define FIELD(name) #name, offsetof(TfoOptimizerOptions, name)

static const struct {
  const char *name;
  size_t offset;
  Range range;
  unsigned kinds;
  double defaults[KIND_COUNT];
} numbers[] = {
    {FIELD(momentum), FRACTION, KIND(MOMENTUM) | KIND(RMSPROP), {[TFO_MOMENTUM] = .9}},
    {FIELD(beta1), FRACTION, ADAMS, {[TFO_ADAM] = .9, [TFO_ADAMW] = .9}},
    {FIELD(beta2), FRACTION, ADAMS, {[TFO_ADAM] = .999, [TFO_ADAMW] = .999}},
    {FIELD(rho),
     FRACTION,
     KIND(ADADELTA) | KIND(RMSPROP),
     {[TFO_ADADELTA] = .95, [TFO_RMSPROP] = .9}},
    {FIELD(epsilon),
     POSITIVE,
     KIND(ADAGRAD) | KIND(ADADELTA) | KIND(RMSPROP) | ADAMS,
     {[TFO_ADAGRAD] = 1e-7,
      [TFO_ADADELTA] = 1e-7,
      [TFO_RMSPROP] = 1e-7,
      [TFO_ADAM] = 1e-7,
      [TFO_ADAMW] = 1e-7}},
    {FIELD(initial_accumulator),
     NOT_NEGATIVE,
     KIND(ADAGRAD) | KIND(FTRL),
     {[TFO_ADAGRAD] = .1, [TFO_FTRL] = .1}},
    {FIELD(learning_rate_power), NOT_POSITIVE, KIND(FTRL), {[TFO_FTRL] = -.5}},
    {FIELD(l1), NOT_NEGATIVE, KIND(FTRL), {0}},
    {FIELD(l2), NOT_NEGATIVE, KIND(FTRL), {0}},
    {FIELD(l2_shrinkage), NOT_NEGATIVE, KIND(FTRL), {0}},
    {FIELD(weight_decay), NOT_NEGATIVE, ANY_KIND, {[TFO_ADAMW] = .004}},
    {FIELD(clip_value), POSITIVE, ANY_KIND, {0}},
    {FIELD(clip_norm), POSITIVE, ANY_KIND, {0}},
    {FIELD(clip_global_norm), POSITIVE, ANY_KIND, {0}},
};

static bool is_in(Range range, double value) {
  if (!isfinite(value)) return false;
  if (range == NOT_POSITIVE) return value <= 0;
  if (range == POSITIVE) return value > 0;
  return value >= 0 && (range != FRACTION || value < 1);
}

static TfoError *not_taken(TfoOptimizerKind kind, const char *option) {
  return error_invalid("%s does not take the option '%s'", kind_names[kind], option);
}

static TfoError *settle_options(TfoOptimizerKind kind, TfoOptimizerOptions *options) {
  for (size_t i = 0; i < COUNT_OF(numbers); i++) {
    double *value = (double *)((char *)options + numbers[i].offset);
    if (*value == TFO_UNSET_)
      *value = numbers[i].defaults[kind];
    else if (!(numbers[i].kinds & 1U << kind))
      return not_taken(kind, numbers[i].name);
    else if (!is_in(numbers[i].range, *value))
      return error_invalid("'%s' is %g, but must be finite and %s", numbers[i].name, *value,
                           range_names[numbers[i].range]);
  }
  if (options->nesterov && kind != TFO_MOMENTUM) return not_taken(kind, "nesterov");
  if (options->centered && kind != TFO_RMSPROP) return not_taken(kind, "centered");
  if ((options->clip_value > 0) + (options->clip_norm > 0) + (options->clip_global_norm > 0) > 1)
    return error_invalid("set at most one of 'clip_value', 'clip_norm' and 'clip_global_norm'");
  if (!options->name) options->name = kind_names[kind];
  if (!*options->name || strchr(options->name, '/'))
    return error_invalid("the name '%s' is empty or holds a '/'", options->name);
  return NULL;
}

OPTIONS_READER(read_options, TfoOptimizerOptions, TFO_OPTIMIZER_DEFAULTS, 18, OPTION(name));

static TfoError *choose_options(const Registry *registry, TfoOptimizerKind kind,
                                const TfoOptimizerOptions *given, TfoOptimizerOptions *options) {
  if ((unsigned)kind >= KIND_COUNT) return error_invalid("%d is no TfoOptimizerKind", (int)kind);
  TRY(read_options(given, options));
  TRY(settle_options(kind, options));
  if (!map_get(&registry->optimizers, options->name)) return NULL;
  return error_new(TFO_ALREADY_EXISTS, "there is an optimizer '%s' already; give this one a .name",
                   options->name);
}

TfoOptimizer *tfo_optimizer_new_with(TfoScope *scope, TfoOptimizerKind kind,
                                     const TfoOptimizerOptions *options) {
  Registry *registry = registry_of(scope);
  if (!registry) return NULL;
  TfoOptimizerOptions chosen;
  TfoError *error = choose_options(registry, kind, options, &chosen);
  if (!scope_check(scope, error_prefix(error, "tfo_optimizer_new"))) return NULL;

  TfoScope *root = scope_root(scope);
  chosen.name = scope_format(root, "%s", chosen.name);
  const char *key = scope_format(scope, OPTIMIZER_STATE "%s/steps", chosen.name);
  const Variable *steps = variable_for_state(scope, key, (TfoSpec){TFO_INT64, TFO_SCALAR}, 0);
  TfoOptimizer *optimizer = scope_alloc(root, 1, sizeof *optimizer);
  if (!optimizer) return NULL;
  *optimizer = (TfoOptimizer){scope_root(scope), kind, chosen, steps};
  if (map_put(&registry->optimizers, chosen.name, optimizer)) return optimizer;
  scope_check(scope, error_no_memory());
  return NULL;
}

TfoOutput tfo_optimizer_steps(const TfoOptimizer *optimizer) {
  return optimizer ? optimizer->steps->handle : FAILED_OUTPUT;
}
