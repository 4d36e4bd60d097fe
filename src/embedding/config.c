/* An embedding as a TPUEmbeddingConfiguration: a descriptor for each feature, and for each table a
 * learning rate whose tag is its index. */
#include "embedding.pb-c.h"
#include "embedding/private.h"
#include "tfops_embedding.h"

enum { MODE_TRAINING = 2 };

#define SET(message, field, value) ((message).has_##field = true, (message).field = (value))

typedef struct LimitsParts {
  Pb__EmbeddingOptimizer__Limits message;
  Pb__EmbeddingOptimizer__Number lower;
  Pb__EmbeddingOptimizer__Number upper;
} LimitsParts;

/* A table's message, with all that it points to. */
typedef struct TableParts {
  Pb__EmbeddingConfig__Table message;
  Pb__EmbeddingOptimizer optimizer;
  Pb__EmbeddingOptimizer__Rate rate;
  Pb__EmbeddingOptimizer__Tag tag;
  LimitsParts gradient_limits;
  LimitsParts weight_limits;
  union {
    Pb__EmbeddingOptimizer__Plain plain;
    Pb__EmbeddingOptimizer__Momentum momentum;
    Pb__EmbeddingOptimizer__AdagradMomentum adagrad_momentum;
    Pb__EmbeddingOptimizer__Proximal proximal;
    Pb__EmbeddingOptimizer__Adadelta adadelta;
    Pb__EmbeddingOptimizer__RmsProp rmsprop;
    Pb__EmbeddingOptimizer__Adam adam;
    Pb__EmbeddingOptimizer__Ftrl ftrl;
  } rule;
} TableParts;

typedef struct FeatureParts {
  Pb__EmbeddingConfig__Feature message;
  int32_t shape[2];
} FeatureParts;

static Pb__EmbeddingOptimizer__Limits *write_limits(LimitsParts *parts, double limit) {
  if (limit == 0) return NULL;
  *parts =
      (LimitsParts){PB__EMBEDDING_OPTIMIZER__LIMITS__INIT, PB__EMBEDDING_OPTIMIZER__NUMBER__INIT,
                    PB__EMBEDDING_OPTIMIZER__NUMBER__INIT};
  SET(parts->lower, value, -limit);
  SET(parts->upper, value, limit);
  parts->message.lower = &parts->lower;
  parts->message.upper = &parts->upper;
  return &parts->message;
}

static void write_rule(TableParts *p, const TfoEmbeddingTable *spec) {
  static const char *const fields[] = {[TFO_EMBEDDING_SGD] = "stochastic_gradient_descent",
                                       [TFO_EMBEDDING_MOMENTUM] = "momentum",
                                       [TFO_EMBEDDING_ADAGRAD] = "adagrad",
                                       [TFO_EMBEDDING_ADAGRAD_MOMENTUM] = "adagrad_momentum",
                                       [TFO_EMBEDDING_PROXIMAL_ADAGRAD] = "proximal_adagrad",
                                       [TFO_EMBEDDING_ADADELTA] = "adadelta",
                                       [TFO_EMBEDDING_RMSPROP] = "rms_prop",
                                       [TFO_EMBEDDING_CENTERED_RMSPROP] = "centered_rms_prop",
                                       [TFO_EMBEDDING_ADAM] = "adam",
                                       [TFO_EMBEDDING_FTRL] = "ftrl"};

  /* The rules share one union, here and in the message, so any member stands for all. */
  const ProtobufCFieldDescriptor *field = protobuf_c_message_descriptor_get_field_by_name(
      &pb__embedding_optimizer__descriptor, fields[spec->optimizer]);
  protobuf_c_message_init(field->descriptor, &p->rule);
  p->optimizer.rule_case = field->id;
  p->optimizer.adagrad = &p->rule.plain;

  switch (spec->optimizer) {
    case TFO_EMBEDDING_MOMENTUM:
      SET(p->rule.momentum, momentum, spec->momentum);
      SET(p->rule.momentum, use_nesterov, spec->nesterov);
      break;
    case TFO_EMBEDDING_ADAGRAD_MOMENTUM:
      SET(p->rule.adagrad_momentum, momentum, spec->momentum);
      SET(p->rule.adagrad_momentum, use_nesterov, spec->nesterov);
      SET(p->rule.adagrad_momentum, epsilon, spec->epsilon);
      SET(p->rule.adagrad_momentum, exponent, 2);
      SET(p->rule.adagrad_momentum, beta2, 1);
      break;
    case TFO_EMBEDDING_PROXIMAL_ADAGRAD:
      SET(p->rule.proximal, l1, spec->l1);
      SET(p->rule.proximal, l2, spec->l2);
      break;
    case TFO_EMBEDDING_ADADELTA:
      SET(p->rule.adadelta, rho, spec->rho);
      SET(p->rule.adadelta, epsilon, spec->epsilon);
      break;
    case TFO_EMBEDDING_RMSPROP:
    case TFO_EMBEDDING_CENTERED_RMSPROP:
      SET(p->rule.rmsprop, rho, spec->rho);
      SET(p->rule.rmsprop, momentum, spec->momentum);
      SET(p->rule.rmsprop, epsilon, spec->epsilon);
      break;
    case TFO_EMBEDDING_ADAM:
      SET(p->rule.adam, beta1, spec->beta1);
      SET(p->rule.adam, beta2, spec->beta2);
      SET(p->rule.adam, epsilon, spec->epsilon);
      break;
    case TFO_EMBEDDING_FTRL:
      SET(p->rule.ftrl, lr_power, spec->learning_rate_power);
      SET(p->rule.ftrl, l1, spec->l1);
      SET(p->rule.ftrl, l2, spec->l2);
      break;
    default: break;
  }
}

static Pb__EmbeddingConfig__Table *write_table(TableParts *parts, const EmbeddingTable *table,
                                               size_t index) {
  const TfoEmbeddingTable *spec = &table->spec;
  *parts = (TableParts){.message = PB__EMBEDDING_CONFIG__TABLE__INIT,
                        .optimizer = PB__EMBEDDING_OPTIMIZER__INIT,
                        .rate = PB__EMBEDDING_OPTIMIZER__RATE__INIT,
                        .tag = PB__EMBEDDING_OPTIMIZER__TAG__INIT};
  parts->message.name = (char *)table->key;
  SET(parts->message, vocabulary_size, spec->rows);
  SET(parts->message, dimension, spec->width);
  parts->message.optimization_parameters = &parts->optimizer;
  parts->optimizer.learning_rate = &parts->rate;
  parts->rate.dynamic = &parts->tag;
  SET(parts->tag, tag, (int32_t)index);
  SET(parts->optimizer, weight_decay_factor, spec->weight_decay);
  SET(parts->optimizer, multiply_weight_decay_factor_by_learning_rate, true);
  parts->optimizer.gradient_clipping_limits =
      write_limits(&parts->gradient_limits, spec->clip_value);
  parts->optimizer.clipping_limits = write_limits(&parts->weight_limits, spec->clip_weight);
  write_rule(parts, spec);
  return &parts->message;
}

static Pb__EmbeddingConfig__Feature *write_feature(FeatureParts *parts,
                                                   const TfoEmbedding *embedding, size_t index) {
  *parts = (FeatureParts){PB__EMBEDDING_CONFIG__FEATURE__INIT,
                          {embedding->batch_size, (int32_t)embedding->sequence_lengths[index]}};
  SET(parts->message, table_id, (int32_t)embedding->table_ids[index]);
  parts->message.input_shape = parts->shape;
  parts->message.n_input_shape = parts->shape[1] ? 2 : 1;
  return &parts->message;
}

static bool write_config(Arena *arena, const TfoEmbedding *embedding, Pb__EmbeddingConfig *config) {
  TableParts *tables = arena_alloc(arena, embedding->table_count, sizeof *tables);
  FeatureParts *features = arena_alloc(arena, embedding->feature_count, sizeof *features);
  config->table_descriptor = arena_alloc(arena, embedding->table_count, sizeof(void *));
  config->feature_descriptor = arena_alloc(arena, embedding->feature_count, sizeof(void *));
  if (!tables || !features || !config->table_descriptor || !config->feature_descriptor)
    return false;
  config->n_table_descriptor = embedding->table_count;
  config->n_feature_descriptor = embedding->feature_count;
  for (size_t i = 0; i < embedding->table_count; i++)
    config->table_descriptor[i] = write_table(&tables[i], &embedding->tables[i], i);
  for (size_t i = 0; i < embedding->feature_count; i++)
    config->feature_descriptor[i] = write_feature(&features[i], embedding, i);
  SET(*config, mode, MODE_TRAINING);
  SET(*config, num_hosts, 1);
  SET(*config, num_tensor_cores, 1);
  return true;
}

bool embedding_write_config(TfoScope *scope, TfoEmbedding *embedding) {
  Arena arena = {0};
  Pb__EmbeddingConfig config = PB__EMBEDDING_CONFIG__INIT;
  if (!write_config(&arena, embedding, &config)) scope_check(scope, error_no_memory());
  uint8_t *bytes =
      scope_alloc(scope_root(scope), pb__embedding_config__get_packed_size(&config), 1);
  if (bytes) embedding->config = (TfoBytes){bytes, pb__embedding_config__pack(&config, bytes)};
  arena_free(&arena);

  char reason[EMBEDDING_REASON_SIZE];
  return bytes && (tfops_embedding_check(bytes, embedding->config.size, reason) ||
                   scope_invalid(scope, "tfo_embedding_new: %s", reason));
}
