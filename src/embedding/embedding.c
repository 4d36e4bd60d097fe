/* Making an embedding from the caller's structs. */
#include "embedding/private.h"

#include <inttypes.h>
#include <math.h>

#include "base/options.h"
#include "engine/session_config.h"
#include "tensor/shape.h"
#include "tfops_embedding.h"
#include "train/train.h"

enum { MAX_FEATURES = 1 << 12 };

static TfoEmbedding **slot_of(TfoScope *scope) {
  return scope_ok(scope) ? scope_extension(scope, "embedding", sizeof(TfoEmbedding *), NULL) : NULL;
}

TfoEmbedding *embedding_of(TfoScope *scope) {
  TfoEmbedding **slot = slot_of(scope);
  return slot ? *slot : NULL;
}

bool embedding_check(TfoScope *scope, const TfoEmbedding *embedding, const char *call) {
  if (!scope_ok(scope)) return false;
  if (!embedding) return scope_invalid(scope, "%s: the embedding is NULL", call);
  return embedding->root == scope_root(scope) ||
         scope_invalid(scope, "%s: the embedding belongs to another root", call);
}

#define RULE(name) (1U << TFO_EMBEDDING_##name)
#define FIELD(name) #name, offsetof(TfoEmbeddingTable, name)

enum {
  MOMENTUM_RULES = RULE(MOMENTUM) | RULE(ADAGRAD_MOMENTUM),
  RMSPROP_RULES = RULE(RMSPROP) | RULE(CENTERED_RMSPROP),
  PROXIMAL_RULES = RULE(PROXIMAL_ADAGRAD) | RULE(FTRL)
};

/* A field has a row for each of its defaults. */
static const struct {
  const char *name;
  size_t offset;
  unsigned rules;
  double fallback;
} rule_fields[] = {
    {FIELD(momentum), MOMENTUM_RULES, 0.9},
    {FIELD(momentum), RMSPROP_RULES, 0},
    {FIELD(beta1), RULE(ADAM), 0.9},
    {FIELD(beta2), RULE(ADAM), 0.999},
    {FIELD(rho), RULE(ADADELTA), 0.95},
    {FIELD(rho), RMSPROP_RULES, 0.9},
    {FIELD(epsilon), RULE(ADAGRAD_MOMENTUM) | RULE(ADADELTA) | RMSPROP_RULES | RULE(ADAM), 1e-7},
    {FIELD(initial_accumulator), RULE(ADAGRAD) | RULE(ADAGRAD_MOMENTUM) | PROXIMAL_RULES, 0.1},
    {FIELD(learning_rate_power), RULE(FTRL), -0.5},
    {FIELD(l1), PROXIMAL_RULES, 0},
    {FIELD(l2), PROXIMAL_RULES, 0},
};

static double *field_of(TfoEmbeddingTable *table, size_t row) {
  return (double *)((char *)table + rule_fields[row].offset);
}

/* The table with its rule's fields filled in, and zero in the others. */
static TfoEmbeddingTable with_defaults(TfoEmbeddingTable given) {
  TfoEmbeddingTable table = given;
  for (size_t i = 0; i < COUNT_OF(rule_fields); i++) *field_of(&table, i) = 0;
  for (size_t i = 0; i < COUNT_OF(rule_fields); i++) {
    double value = *field_of(&given, i);
    if (rule_fields[i].rules >> given.optimizer & 1)
      *field_of(&table, i) = value == TFO_UNSET_ ? rule_fields[i].fallback : value;
  }
  return table;
}

static TfoError *check_fields_taken(TfoEmbeddingTable table) {
  for (size_t i = 0; i < COUNT_OF(rule_fields); i++) {
    unsigned rules = 0;
    for (size_t j = 0; j < COUNT_OF(rule_fields); j++)
      if (rule_fields[j].offset == rule_fields[i].offset) rules |= rule_fields[j].rules;
    if (*field_of(&table, i) != TFO_UNSET_ && !(rules >> table.optimizer & 1))
      return error_invalid("its optimizer does not take '%s'", rule_fields[i].name);
  }
  if (table.nesterov && !(MOMENTUM_RULES >> table.optimizer & 1))
    return error_invalid("its optimizer does not take 'nesterov'");
  return NULL;
}

/* The kernels check the numbers that reach them in the config. */
static TfoError *check_numbers(const TfoEmbeddingTable *table) {
  const struct {
    const char *name;
    double value;
  } numbers[] = {{"learning_rate_scale", table->learning_rate_scale},
                 {"initial_accumulator", table->initial_accumulator},
                 {"clip_value", table->clip_value},
                 {"clip_weight", table->clip_weight}};
  for (size_t i = 0; i < COUNT_OF(numbers); i++)
    if (!isfinite(numbers[i].value) || numbers[i].value < 0)
      return error_invalid("%s is %g, but must be finite and at least 0", numbers[i].name,
                           numbers[i].value);
  bool divides = table->optimizer == TFO_EMBEDDING_ADAGRAD ||
                 table->optimizer == TFO_EMBEDDING_PROXIMAL_ADAGRAD;
  if (divides && (float)table->initial_accumulator == 0)
    return error_invalid("initial_accumulator must be above 0, since this rule divides by it");
  return NULL;
}

static TfoError *check_initial(const TfoScope *scope, const TfoEmbeddingTable *table) {
  if (!table->initial.op) return NULL;
  const char *fault = output_fault(scope_root(scope), table->initial);
  if (fault) return error_invalid("'initial' %s", fault);
  TfoDType dtype = tfo_output_dtype(table->initial);
  TfoShape shape = tfo_output_shape(table->initial);
  if (dtype == TFO_FLOAT && shape_is_compatible(shape, TFO_SHAPE(table->rows, table->width)))
    return NULL;
  return error_invalid("'initial' is %s%s, but must be float[%" PRId64 ",%d]",
                       tfo_dtype_name(dtype), shape_text(shape).text, table->rows, table->width);
}

static TfoError *check_table(const TfoScope *scope, const TfoEmbeddingTable *table) {
  if (table->rows < 1 || table->rows > INT32_MAX)
    return error_invalid("rows is %" PRId64 ", but must be from 1 to %d", table->rows, INT32_MAX);
  if (table->width < 1) return error_invalid("width is %d, but must be at least 1", table->width);
  if ((unsigned)table->combiner > TFO_EMBEDDING_SQRTN)
    return error_invalid("%d is no TfoEmbeddingCombiner", (int)table->combiner);
  if ((unsigned)table->optimizer > TFO_EMBEDDING_FTRL)
    return error_invalid("%d is no TfoEmbeddingOptimizer", (int)table->optimizer);
  TRY(check_fields_taken(*table));
  TfoEmbeddingTable filled = with_defaults(*table);
  TRY(check_numbers(&filled));
  return check_initial(scope, table);
}

OPTIONS_READER(read_table, TfoEmbeddingTable, TFO_EMBEDDING_TABLE_DEFAULTS, 22, OPTION(nesterov));

static TfoError *check_feature(const TfoScope *scope, TfoEmbeddingFeature feature) {
  if (!feature.table) return error_invalid("its table is NULL");
  if (feature.sequence_length < 0)
    return error_invalid("sequence_length is %d", feature.sequence_length);
  TfoEmbeddingTable table;
  TRY(read_table(feature.table, &table));
  if (!table.name || !*table.name)
    return error_invalid("its table needs a name, which is its key in checkpoints");
  return error_prefix(check_table(scope, &table), "table '%s'", table.name);
}

static TfoError *check_request(TfoScope *scope, int batch_size, TfoEmbeddingFeatures features) {
  if (embedding_of(scope))
    return error_new(TFO_ALREADY_EXISTS,
                     "the root has an embedding already: give one call the features of all tables");
  if (batch_size < 1) return error_invalid("batch_size is %d, but must be at least 1", batch_size);
  if (!features.data || features.count < 1 || features.count > MAX_FEATURES)
    return error_invalid("there must be from 1 to %d features", MAX_FEATURES);
  for (size_t i = 0; i < features.count; i++)
    TRY(error_prefix(check_feature(scope, features.data[i]), "feature %zu", i));
  return NULL;
}

static bool add_table(TfoScope *scope, TfoEmbedding *embedding, const TfoEmbeddingTable *given) {
  static const char *const combiners[] = {
      [TFO_EMBEDDING_SUM] = "sum", [TFO_EMBEDDING_MEAN] = "mean", [TFO_EMBEDDING_SQRTN] = "sqrtn"};
  TfoEmbeddingTable spec;
  if (!scope_check(scope, read_table(given, &spec))) return false;
  embedding->combiners[embedding->table_count] = combiners[spec.combiner];
  EmbeddingTable *table = &embedding->tables[embedding->table_count++];
  *table = (EmbeddingTable){
      .spec = with_defaults(spec), .key = state_key(scope, spec.name), .embedding = embedding};
  table->spec.name = scope_format(scope_root(scope), "%s", spec.name);
  return scope_ok(scope);
}

static TfoEmbedding *copy_request(TfoScope *scope, int batch_size, TfoEmbeddingFeatures features) {
  TfoScope *root = scope_root(scope);
  size_t count = features.count;
  TfoEmbedding *embedding = scope_alloc(root, 1, sizeof *embedding);
  if (!embedding) return NULL;
  *embedding = (TfoEmbedding){.root = scope_root(scope),
                              .batch_size = batch_size,
                              .tables = scope_alloc(root, count, sizeof(EmbeddingTable)),
                              .feature_count = count,
                              .table_ids = scope_alloc(root, count, sizeof(int64_t)),
                              .sequence_lengths = scope_alloc(root, count, sizeof(int64_t)),
                              .combiners = scope_alloc(root, count, sizeof(const char *))};
  for (size_t i = 0; i < count && scope_ok(scope); i++) {
    /* The address of the caller's struct is what identifies a table. */
    size_t first = 0;
    while (features.data[first].table != features.data[i].table) first++;
    embedding->table_ids[i] =
        first < i ? embedding->table_ids[first] : (int64_t)embedding->table_count;
    embedding->sequence_lengths[i] = features.data[i].sequence_length;
    if (first == i) add_table(scope, embedding, features.data[i].table);
  }
  return scope_ok(scope) ? embedding : NULL;
}

TfoEmbedding *tfo_embedding_new(TfoScope *scope, int batch_size, TfoEmbeddingFeatures features) {
  if (!scope_ok(scope) ||
      !scope_check(scope,
                   error_prefix(check_request(scope, batch_size, features), "tfo_embedding_new")))
    return NULL;
  TfoEmbedding **slot = slot_of(scope);
  TfoEmbedding *embedding = copy_request(scope, batch_size, features);
  if (!slot || !embedding || !embedding_write_config(scope, embedding) ||
      !embedding_add_state(scope, embedding) || !embedding_add_training(scope, embedding))
    return NULL;
  return *slot = embedding;
}

TfoShape embedding_result_shape(const TfoEmbedding *embedding, size_t feature, int64_t examples,
                                int64_t dims[3]) {
  int rank = 0;
  dims[rank++] = examples;
  if (embedding->sequence_lengths[feature]) dims[rank++] = embedding->sequence_lengths[feature];
  dims[rank++] = embedding->tables[embedding->table_ids[feature]].spec.width;
  return (TfoShape){dims, rank};
}

/* The kernels keep a session's tables until they are told that it is gone. */
__attribute__((constructor)) static void register_hook(void) {
  config_on_release(tfops_embedding_release);
}
