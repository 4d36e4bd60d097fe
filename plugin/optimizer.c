/* A table's OptimizationParameters. */
#include <math.h>

#include "config.h"

typedef Pb__EmbeddingOptimizer Message;

/* The message's Status values. */
enum { ENABLED = 1, DISABLED = 2 };

static Optimizer rmsprop(Rule rule, const Pb__EmbeddingOptimizer__RmsProp *given) {
  return (Optimizer){rule, .rho = given->rho, .momentum = given->momentum,
                     .epsilon = given->epsilon};
}

/* False for a rule that is not implemented. */
static bool read_rule(const Message *m, Optimizer *o) {
  switch (m->rule_case) {
    case PB__EMBEDDING_OPTIMIZER__RULE_STOCHASTIC_GRADIENT_DESCENT:
      *o = (Optimizer){.rule = RULE_SGD};
      return true;
    case PB__EMBEDDING_OPTIMIZER__RULE_ADAGRAD: *o = (Optimizer){.rule = RULE_ADAGRAD}; return true;
    case PB__EMBEDDING_OPTIMIZER__RULE_RMS_PROP:
      *o = rmsprop(RULE_RMSPROP, m->rms_prop);
      return true;
    case PB__EMBEDDING_OPTIMIZER__RULE_CENTERED_RMS_PROP:
      *o = rmsprop(RULE_CENTERED_RMSPROP, m->centered_rms_prop);
      return true;
    case PB__EMBEDDING_OPTIMIZER__RULE_MOMENTUM:
      *o = (Optimizer){RULE_MOMENTUM, .momentum = m->momentum->momentum,
                       .nesterov = m->momentum->use_nesterov};
      return true;
    case PB__EMBEDDING_OPTIMIZER__RULE_ADAGRAD_MOMENTUM:
      *o = (Optimizer){RULE_ADAGRAD_MOMENTUM,
                       .momentum = m->adagrad_momentum->momentum,
                       .nesterov = m->adagrad_momentum->use_nesterov,
                       .beta2 = m->adagrad_momentum->beta2,
                       .epsilon = m->adagrad_momentum->epsilon,
                       .power = -1 / m->adagrad_momentum->exponent};
      return true;
    case PB__EMBEDDING_OPTIMIZER__RULE_PROXIMAL_ADAGRAD:
      *o = (Optimizer){RULE_PROXIMAL_ADAGRAD, .l1 = m->proximal_adagrad->l1,
                       .l2 = m->proximal_adagrad->l2};
      return true;
    case PB__EMBEDDING_OPTIMIZER__RULE_ADADELTA:
      *o = (Optimizer){RULE_ADADELTA, .rho = m->adadelta->rho, .epsilon = m->adadelta->epsilon};
      return true;
    case PB__EMBEDDING_OPTIMIZER__RULE_ADAM:
      *o =
          (Optimizer){RULE_ADAM, .beta1 = m->adam->beta1, .beta2 = m->adam->beta2,
                      .epsilon = m->adam->epsilon, .sum_inside_sqrt = m->adam->use_sum_inside_sqrt};
      return true;
    case PB__EMBEDDING_OPTIMIZER__RULE_FTRL:
      *o = (Optimizer){RULE_FTRL,
                       .l1 = m->ftrl->l1,
                       .l2 = m->ftrl->l2,
                       .beta = m->ftrl->beta,
                       .power = -m->ftrl->lr_power,
                       .linear_times_rate = m->ftrl->multiply_linear_by_lr};
      return true;
    default: return false;
  }
}

static bool check_numbers(const Optimizer *o, Fault *fault) {
  const struct {
    const char *name;
    float value;
  } numbers[] = {
      {"momentum", o->momentum},        {"beta1", o->beta1}, {"beta2", o->beta2}, {"rho", o->rho},
      {"epsilon", o->epsilon},          {"l1", o->l1},       {"l2", o->l2},       {"beta", o->beta},
      {"weight_decay_factor", o->decay}};
  for (size_t i = 0; i < sizeof numbers / sizeof numbers[0]; i++)
    if (!isfinite(numbers[i].value) || numbers[i].value < 0)
      return fault_invalid(fault, "%s is %g, but must be finite and at least 0", numbers[i].name,
                           numbers[i].value);
  if (o->rule == RULE_ADAGRAD_MOMENTUM && !(isfinite(o->power) && o->power < 0))
    return fault_invalid(fault, "exponent must be finite and above 0");
  if (o->rule == RULE_FTRL && !(isfinite(o->power) && o->power >= 0))
    return fault_invalid(fault, "lr_power must be finite and at most 0");
  return true;
}

static bool parse_limits(Limits *limits, const Pb__EmbeddingOptimizer__Limits *message,
                         const char *name, Fault *fault) {
  if (!message) return true;
  *limits =
      (Limits){message->lower || message->upper, message->lower ? message->lower->value : -INFINITY,
               message->upper ? message->upper->value : INFINITY};
  return limits->lower <= limits->upper ||
         fault_invalid(fault, "%s run from %g to %g", name, limits->lower, limits->upper);
}

static bool check_implemented(const Message *m, const Optimizer *o, Fault *fault) {
  if (m->simulated_quantization && m->simulated_quantization->enabled)
    return fault_unimplemented(fault, "simulated_quantization");
  if (m->hot_id_replication_configuration && m->hot_id_replication_configuration->status == ENABLED)
    return fault_unimplemented(fault, "hot_id_replication_configuration");
  if (m->low_dimensional_packing_status == ENABLED)
    return fault_unimplemented(fault, "low_dimensional_packing_status ENABLED");
  if (o->rule == RULE_ADAM && m->adam->use_non_lazy_adam)
    return fault_unimplemented(fault, "use_non_lazy_adam");

  /* Only under a linear rule is a step for each use of a row the same as one for their sum. */
  bool linear = o->rule == RULE_SGD && o->decay == 0 && !o->gradient_limits.set;
  if (m->gradient_accumulation_status == DISABLED && !linear)
    return fault_unimplemented(fault, "gradient_accumulation_status DISABLED, but for plain SGD,");
  return true;
}

static bool parse_rate(TableConfig *table, const Pb__EmbeddingOptimizer__Rate *rate, Fault *fault) {
  if (!rate) return true;
  if (rate->dynamic && rate->dynamic->tag < 0)
    return fault_invalid(fault, "the learning_rate's tag %d is negative", rate->dynamic->tag);
  if (rate->dynamic) table->tag = rate->dynamic->tag;
  table->rate = rate->constant;
  table->trainable = rate->dynamic || rate->has_constant;
  return true;
}

bool optimizer_parse(TableConfig *table, const Message *message, Fault *fault) {
  Optimizer *o = &table->table.optimizer;
  table->tag = NO_TAG;
  if (!message) return true;
  if (!check_fields_known(&message->base, "OptimizationParameters", fault)) return false;
  if (!message->rule_case) return true;

  const char *name =
      protobuf_c_message_descriptor_get_field(message->base.descriptor, message->rule_case)->name;
  if (!read_rule(message, o))
    return fault_set(fault, FAULT_UNIMPLEMENTED, "the optimizer %s is not implemented on the CPU",
                     name);
  o->decay = message->weight_decay_factor;
  o->decay_times_rate = message->multiply_weight_decay_factor_by_learning_rate;

  /* The rules share one union, so any of its members leads to the message. */
  return check_fields_known(&message->adagrad->base, name, fault) && check_numbers(o, fault) &&
         parse_limits(&o->weight_limits, message->clipping_limits, "clipping_limits", fault) &&
         parse_limits(&o->gradient_limits, message->gradient_clipping_limits,
                      "gradient_clipping_limits", fault) &&
         check_implemented(message, o, fault) && parse_rate(table, message->learning_rate, fault);
}
