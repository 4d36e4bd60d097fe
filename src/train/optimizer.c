/* An optimizer: its options, and its state. */
#include "train/optimizer.h"

#include <math.h>
#include <string.h>

#include "base/options.h"

static const char *const kind_names[KIND_COUNT] = {"sgd",     "momentum", "adagrad", "adadelta",
                                                   "rmsprop", "adam",     "adamw",   "ftrl",
                                                   "nadam",   "adamax",   "lion",    "lamb"};

typedef enum Range { FRACTION, POSITIVE, NOT_NEGATIVE, NOT_POSITIVE } Range;

static const char *const range_names[] = {"at least 0 and below 1", "above 0", "at least 0",
                                          "at most 0"};

#define ANY_KIND (KIND_BIT(KIND_COUNT) - 1)
#define FIELD(name) #name, offsetof(TfoOptimizerOptions, name)

/* An option has a row for each of its defaults. Of those that fit a kind, the first counts. */
static const struct Number {
  const char *name;
  size_t offset;
  Range range;
  unsigned kinds;
  double fallback;
} numbers[] = {
    {FIELD(momentum), FRACTION, KIND(MOMENTUM), .9},
    {FIELD(momentum), FRACTION, KIND(RMSPROP), 0},
    {FIELD(beta1), FRACTION, KINDS_WITH_BETAS, .9},
    {FIELD(beta2), FRACTION, KINDS_LIKE_ADAM, .999},
    {FIELD(beta2), FRACTION, KIND(LION), .99},
    {FIELD(rho), FRACTION, KIND(ADADELTA), .95},
    {FIELD(rho), FRACTION, KIND(RMSPROP), .9},
    {FIELD(epsilon), POSITIVE, KIND(ADAGRAD) | KIND(ADADELTA) | KIND(RMSPROP) | KINDS_LIKE_ADAM,
     1e-7},
    {FIELD(initial_accumulator), NOT_NEGATIVE, KIND(ADAGRAD) | KIND(FTRL), .1},
    {FIELD(learning_rate_power), NOT_POSITIVE, KIND(FTRL), -.5},
    {FIELD(l1), NOT_NEGATIVE, KIND(FTRL), 0},
    {FIELD(l2), NOT_NEGATIVE, KIND(FTRL), 0},
    {FIELD(l2_shrinkage), NOT_NEGATIVE, KIND(FTRL), 0},
    {FIELD(weight_decay), NOT_NEGATIVE, KIND(ADAMW), .004},
    {FIELD(weight_decay), NOT_NEGATIVE, ANY_KIND, 0},
    {FIELD(clip_value), POSITIVE, ANY_KIND, 0},
    {FIELD(clip_norm), POSITIVE, ANY_KIND, 0},
    {FIELD(clip_global_norm), POSITIVE, ANY_KIND, 0},
    {FIELD(ema_momentum), FRACTION, ANY_KIND, .99},
};

/* NULL if the kind does not take the option. */
static const struct Number *number_for(TfoOptimizerKind kind, size_t offset) {
  for (size_t i = 0; i < COUNT_OF(numbers); i++)
    if (numbers[i].offset == offset && numbers[i].kinds & KIND_BIT(kind)) return &numbers[i];
  return NULL;
}

static bool is_in(Range range, double value) {
  if (!isfinite(value)) return false;
  if (range == NOT_POSITIVE) return value <= 0;
  if (range == POSITIVE) return value > 0;
  return value >= 0 && (range != FRACTION || value < 1);
}

static TfoError *not_taken(TfoOptimizerKind kind, const char *option) {
  return error_invalid("%s does not take the option '%s'", kind_names[kind], option);
}

static TfoError *settle_numbers(TfoOptimizerKind kind, TfoOptimizerOptions *options) {
  for (size_t i = 0; i < COUNT_OF(numbers); i++) {
    if (i && numbers[i].offset == numbers[i - 1].offset) continue;
    const struct Number *taken = number_for(kind, numbers[i].offset);
    double *value = (double *)((char *)options + numbers[i].offset);
    if (*value == TFO_UNSET_)
      *value = taken ? taken->fallback : 0;
    else if (!taken)
      return not_taken(kind, numbers[i].name);
    else if (!is_in(taken->range, *value))
      return error_invalid("'%s' is %g, but must be finite and %s", taken->name, *value,
                           range_names[taken->range]);
  }
  return NULL;
}

static TfoError *settle_options(TfoOptimizerKind kind, TfoOptimizerOptions *options) {
  if (options->ema_momentum != TFO_UNSET_ && !options->use_ema)
    return error_invalid("'ema_momentum' is set, but 'use_ema' is not");
  if (options->gradient_accumulation_steps < 1)
    return error_invalid("'gradient_accumulation_steps' is %d, but must be at least 1",
                         options->gradient_accumulation_steps);
  TRY(settle_numbers(kind, options));
  if (options->nesterov && kind != TFO_MOMENTUM) return not_taken(kind, "nesterov");
  if (options->centered && kind != TFO_RMSPROP) return not_taken(kind, "centered");
  if ((options->clip_value > 0) + (options->clip_norm > 0) + (options->clip_global_norm > 0) > 1)
    return error_invalid("set at most one of 'clip_value', 'clip_norm' and 'clip_global_norm'");
  if (!options->name) options->name = kind_names[kind];
  if (!*options->name || strchr(options->name, '/'))
    return error_invalid("the name '%s' is empty or holds a '/'", options->name);
  return NULL;
}

OPTIONS_READER(read_options, TfoOptimizerOptions, TFO_OPTIMIZER_DEFAULTS, 18, OPTION(name),
               OPTION(exclude_from_weight_decay), OPTION(gradient_accumulation_steps),
               OPTION(use_ema), OPTION(ema_momentum));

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
  chosen.exclude_from_weight_decay = names_kept(scope, chosen.exclude_from_weight_decay,
                                                "tfo_optimizer_new: exclude_from_weight_decay");
  const char *key = scope_format(scope, OPTIMIZER_STATE "%s/steps", chosen.name);
  const Variable *steps = variable_for_state(scope, key, (TfoSpec){TFO_INT64, TFO_SCALAR}, 0);
  TfoOptimizer *optimizer = scope_alloc(root, 1, sizeof *optimizer);
  if (!optimizer) return NULL;
  *optimizer = (TfoOptimizer){.root = root, .kind = kind, .options = chosen, .steps = steps};
  if (map_put(&registry->optimizers, chosen.name, optimizer)) return optimizer;
  scope_check(scope, error_no_memory());
  return NULL;
}

TfoOutput tfo_optimizer_steps(const TfoOptimizer *optimizer) {
  return optimizer ? optimizer->steps->handle : FAILED_OUTPUT;
}

bool optimizer_check(TfoScope *scope, const TfoOptimizer *optimizer, const char *call) {
  if (!scope_ok(scope)) return false;
  if (!optimizer) return scope_invalid(scope, "%s: the optimizer is NULL", call);
  return optimizer->root == scope_root(scope) ||
         scope_invalid(scope, "%s: the optimizer belongs to another root", call);
}

TfoOutput rate_checked(TfoScope *scope, TfoOutput rate, const char *call) {
  if (!scope_check_output(scope, rate, scope_format(scope, "%s: the learning rate", call)))
    return FAILED_OUTPUT;
  TfoShape shape = tfo_output_shape(rate);
  if (!dtype_is_floating(tfo_output_dtype(rate)))
    scope_invalid(scope, "%s: the learning rate is %s, but must be floating", call,
                  tfo_dtype_name(tfo_output_dtype(rate)));
  if (shape.rank > 0)
    scope_invalid(scope, "%s: the learning rate has the shape %s, but must be a scalar", call,
                  shape_text(shape).text);
  return shape.rank < 0 ? tfo_ensure_shape(scope, rate, TFO_SCALAR) : rate;
}

const char *slot_key(TfoScope *scope, const TfoOptimizer *optimizer, const char *slot,
                     const char *key) {
  return scope_format(scope, OPTIMIZER_STATE "%s/%s/%s", optimizer->options.name, slot, key);
}

TfoOutput slot_of(TfoScope *scope, const TfoOptimizer *optimizer, const Target *target,
                  const char *slot, TfoSpec spec, double initial) {
  const Variable *neighbour = target->variable ? target->variable : optimizer->steps;
  const char *key = slot_key(scope, optimizer, slot, target_key(target));
  const Variable *state = variable_for_state(neighbour->home, key, spec, initial);
  return state ? state->handle : FAILED_OUTPUT;
}
