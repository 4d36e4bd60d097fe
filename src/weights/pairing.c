#include "weights/pairing.h"

#include <inttypes.h>
#include <string.h>

#include "graph/op.h"
#include "graph/scope.h"
#include "tensor/shape.h"
#include "weights/pattern.h"

static TfoError *read_rule(Pairing *pairing, size_t index) {
  const TfoWeightRule *rule = &pairing->options.rules.data[index];
  const char *pattern = rule->variable ? rule->variable : rule->key;
  if (!pattern) return error_invalid("it has neither a variable nor a key");
  if (pattern_stars(pattern) > PATTERN_MAX_STARS)
    return error_invalid("'%s' has more than %d stars", pattern, PATTERN_MAX_STARS);
  if (!rule->variable || !rule->key)
    return rule->axes || rule->add ? error_invalid("'axes' and 'add' need a variable and a key")
                                   : NULL;
  if (pattern_stars(rule->key) > pattern_stars(pattern))
    return error_invalid("the key '%s' has more stars than '%s'", rule->key, pattern);
  if (!rule->axes) return NULL;
  Axes *axes = arena_alloc(&pairing->arena, 1, sizeof *axes);
  pairing->axes[index] = axes;
  if (!axes) return error_no_memory();
  return error_prefix(axes_parse(rule->axes, axes), "the axes \"%s\"", rule->axes);
}

static TfoError *read_rules(Pairing *pairing) {
  TfoWeightRules rules = pairing->options.rules;
  if (rules.count && !rules.data) return error_invalid("'rules' is NULL");
  pairing->axes = arena_alloc(&pairing->arena, rules.count, sizeof *pairing->axes);
  if (!pairing->axes) return error_no_memory();
  for (size_t i = 0; i < rules.count; i++) TRY(error_prefix(read_rule(pairing, i), "rule %zu", i));
  return NULL;
}

static TfoError *add_pair(Pairing *pairing, Pair pair, const char *key, const StarTexts *texts) {
  const TfoWeightsOptions *options = &pairing->options;
  pair.key = pattern_fill(&pairing->arena, options->prefix, key, texts, options->separator);
  return pair.key && vector_push(&pairing->pairs, pair) ? NULL : error_no_memory();
}

static TfoError *apply_rule(Pairing *pairing, size_t variable, size_t index,
                            const StarTexts *texts) {
  const TfoWeightRule *rule = &pairing->options.rules.data[index];
  TfoSpec spec = pairing->transfer.specs[variable];
  Pair pair = {variable, .shape = spec.shape, .add = rule->add};
  if (rule->axes) {
    if (!tfo_dtype_size(spec.dtype))
      return error_invalid("a %s variable cannot have axes", tfo_dtype_name(spec.dtype));
    Layout *layout = arena_alloc(&pairing->arena, 1, sizeof *layout);
    if (!layout) return error_no_memory();
    TRY(error_prefix(layout_of(pairing->axes[index], spec.shape, layout), "\"%s\"", rule->axes));
    pair.layout = layout;
    pair.shape = (TfoShape){layout->dims, layout->rank};
  }
  return add_pair(pairing, pair, rule->key, texts);
}

/* -1 for a rule that takes any rank. */
static int rank_of_rule(const Pairing *pairing, size_t index) {
  return pairing->axes[index] ? pairing->axes[index]->sides[SIDE_VARIABLE].rank : -1;
}

/* The rule at `first`, and those after it that have its pattern and its rank. */
static TfoError *apply_rules(Pairing *pairing, size_t variable, size_t first,
                             const StarTexts *texts) {
  TfoWeightRules rules = pairing->options.rules;
  const char *pattern = rules.data[first].variable;
  if (!pattern || !rules.data[first].key) return NULL;
  size_t start = pairing->pairs.count;
  for (size_t i = first; i < rules.count; i++) {
    const TfoWeightRule *rule = &rules.data[i];
    if (rule->variable && rule->key && strcmp(rule->variable, pattern) == 0 &&
        rank_of_rule(pairing, i) == rank_of_rule(pairing, first))
      TRY(error_prefix(apply_rule(pairing, variable, i, texts), "rule %zu", i));
  }
  Pairs pairs = {pairing->pairs.data + start, pairing->pairs.count - start};
  return pairs_check_fill(pairs, SIDE_VARIABLE,
                          shape_count(pairing->transfer.specs[variable].shape));
}

static TfoError *pair_variable(Pairing *pairing, size_t variable) {
  const char *name = pairing->transfer.keys[variable];
  Pair plain = {variable, .shape = pairing->transfer.specs[variable].shape};
  for (size_t i = 0; i < pairing->options.rules.count; i++) {
    const char *pattern = pairing->options.rules.data[i].variable;
    StarTexts texts;
    if (!pattern || !pattern_match(pattern, name, &texts)) continue;
    if (!pairing->axes[i] || rank_of_rule(pairing, i) == plain.shape.rank)
      return apply_rules(pairing, variable, i, &texts);
    plain.has_other_rank = true;
  }
  return add_pair(pairing, plain, "*", &(StarTexts){{{name, strlen(name)}}});
}

static const char *why_none(TfoScope *scope) {
  for (const TfoOp *op = NULL; scope_builds_nodes(scope) && (op = tfo_scope_next_op(scope, op));)
    if (op_has_trait(op, TRAIT_VARIABLE) && !op_is(op, "VarHandleOp"))
      return "the graph has only TensorFlow 1's reference variables, which take their values from "
             "a checkpoint";
  return "there are no variables yet; a layer makes its own when it is first called";
}

TfoError *pairing_begin(Pairing *pairing, TfoScope *scope, TfoSession *session,
                        const TfoWeightsOptions *options) {
  *pairing = (Pairing){0};
  TRY(weights_read_options(options, &pairing->options));
  if (!pairing->options.prefix) pairing->options.prefix = "";
  Transfer *transfer = &pairing->transfer;
  TRY(transfer_begin_weights(transfer, scope, session, pairing->options.variables));
  TRY(read_rules(pairing));
  for (size_t i = 0; i < transfer->count; i++)
    if (transfer->keys[i])
      TRY(error_prefix(pair_variable(pairing, i), "variable '%s'", transfer->keys[i]));
  if (pairing->pairs.count) return NULL;
  return error_new(TFO_FAILED_PRECONDITION, "%s",
                   transfer->count ? "the rules leave out every variable" : why_none(scope));
}

void pairing_free(Pairing *pairing) {
  vector_free(&pairing->pairs);
  transfer_free(&pairing->transfer);
  arena_free(&pairing->arena);
}

bool pairing_ignores(const Pairing *pairing, const char *key) {
  const TfoWeightsOptions *options = &pairing->options;
  size_t length = strlen(options->prefix);
  if (strncmp(key, options->prefix, length) != 0) return false;
  StarTexts texts;
  for (size_t i = 0; i < options->rules.count; i++) {
    const TfoWeightRule *rule = &options->rules.data[i];
    if (!rule->variable && pattern_match(rule->key, key + length, &texts)) return true;
  }
  return false;
}

static bool fills(const Pair *pair, AxesSide side) { return side == SIDE_STORED || !pair->add; }

static TfoError *check_no_gap(Pairs pairs, AxesSide side, int64_t count) {
  char *marks = calloc(count, 1);
  if (!marks) return error_no_memory();
  for (size_t i = 0; i < pairs.count; i++)
    if (fills(&pairs.data[i], side) && pairs.data[i].layout)
      layout_mark(pairs.data[i].layout, side, marks);
  bool has_gap = memchr(marks, 0, count);
  free(marks);
  return has_gap ? error_invalid("the rules give some of its elements twice, and others not at all")
                 : NULL;
}

TfoError *pairs_check_fill(Pairs pairs, AxesSide side, int64_t count) {
  /* A variable whose shape is not fully known has no layouts. */
  int64_t whole = count < 0 ? 1 : count, given = 0;
  size_t parts = 0;
  for (const Pair *pair = pairs.data; pair < pairs.data + pairs.count; pair++) {
    if (!fills(pair, side)) continue;
    if (__builtin_add_overflow(given, pair->layout ? pair->layout->count : whole, &given))
      given = INT64_MAX;
    parts++;
  }
  if (!parts) return error_invalid("all of its rules add, so none gives its first value");
  if (given != whole)
    return error_invalid("it has %" PRId64 " elements, but the rules give it %" PRId64, whole,
                         given);
  return parts > 1 && whole ? check_no_gap(pairs, side, whole) : NULL;
}
