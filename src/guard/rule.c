/* Finding an op's rules, and holding the op to them. */
#include "guard/rule.h"

#include <fnmatch.h>
#include <string.h>
#include <tfops/constant.h>
#include <tfops/ops.h>

#include "graph/op.h"
#include "graph/op_list.h"
#include "guard/guard.h"
#include "tensor/shape.h"

enum { MAX_RULES = 64, NUMBERS_SHOWN = 8 };

static bool formula_fits(const Formula *formula, const OpDef *def) {
  if (!formula) return true;
  if (formula->name && formula->kind != FORMULA_STARTS)
    return subject_input_position(def, formula->name) >= 0 ||
           def_attr_position(def, formula->name) != NO_ATTR;
  return formula_fits(formula->a, def) && formula_fits(formula->b, def) &&
         formula_fits(formula->c, def);
}

bool rule_fits(const Rule *rule, const OpDef *def) {
  return formula_fits(rule->shown, def) && formula_fits(rule->holds, def);
}

TfoError *guard_find_rules(Arena *arena, OpDef *def) {
  const Rule *found[MAX_RULES + 1];
  size_t count = 0;
  for (const RuleRow *const *table = guard_rule_tables; *table; table++)
    for (const RuleRow *row = *table; row->types; row++) {
      if (fnmatch(row->types, def->type, FNM_EXTMATCH) != 0) continue;
      for (const Rule *rule = row->rules; rule->holds && count < MAX_RULES; rule++)
        if (rule_fits(rule, def)) found[count++] = rule;
    }
  if (!count) return NULL;
  found[count] = NULL;
  def->rules = arena_copy(arena, (const void *)found, count + 1, sizeof(const Rule *));
  return def->rules ? NULL : error_no_memory();
}

static const Formula *named_part(const Formula *formula) {
  return formula->name ? formula : named_part(formula->a);
}

static size_t items_to_judge(const Subject *subject, const Rule *rule) {
  const Formula *named = named_part(rule->shown);
  if (!subject->inputs || !subject->def->has_lists || named->kind == FORMULA_ITEMS) return 1;
  int position = subject_input_position(subject->def, named->name);
  return position < 0 ? 1 : subject->inputs[position].count;
}

typedef struct Words {
  char text[320];
} Words;

/* Such as "input 'x' has shape". */
static Words introduce(const Subject *subject, const Formula *shown) {
  const Formula *named = named_part(shown);
  int position = subject_input_position(subject->def, named->name);
  const char *verb = "holds";
  if (shown->kind == FORMULA_SHAPE) verb = "has shape";
  if (shown->kind == FORMULA_ITEMS) verb = "has";
  if (shown->kind == FORMULA_SUM) verb = "is";
  char item[32] = "";
  if (position >= 0 && arg_is_list(&subject->def->inputs[position]) && named->kind != FORMULA_ITEMS)
    snprintf(item, sizeof item, "[%zu]", subject->item);
  Words words;
  snprintf(words.text, sizeof words.text, "%s '%s'%s %s", position < 0 ? "attr" : "input",
           named->name, item, verb);
  return words;
}

static Words spell(Subject *subject, const Formula *shown) {
  Estimate value = formula_estimate(subject, shown);
  bool is_dtype = shown->kind == FORMULA_DECLARED ||
                  subject_attr(subject, named_part(shown)->name).kind == TFO_ATTR_DTYPE;
  Words words = {""};
  bool is_vector = shown->kind < FORMULA_NUMBER;
  int length = snprintf(words.text, sizeof words.text, "%s", is_vector ? "[" : "");
  for (int64_t i = 0; i < value.count && i <= NUMBERS_SHOWN; i++) {
    Bounds bounds = estimate_at(value, i);
    char number[32] = "?";
    if (bounds_are_exact(bounds) || !is_vector)
      snprintf(number, sizeof number, "%.15g",
               shown->kind == FORMULA_LEAST ? bounds.high : bounds.low);
    if (is_dtype) snprintf(number, sizeof number, "%s", tfo_dtype_name((TfoDType)bounds.low));
    length += snprintf(words.text + length, sizeof words.text - length, "%s%s", i ? "," : "",
                       i < NUMBERS_SHOWN ? number : "...");
  }
  const char *end = shown->kind == FORMULA_ITEMS ? " items" : "";
  snprintf(words.text + length, sizeof words.text - length, "%s%s", value.count < 0 ? "*" : "",
           is_vector ? "]" : end);
  return words;
}

static TfoError *complain(Subject *subject, const Rule *rule) {
  return error_invalid("%s %s, but %s", introduce(subject, rule->shown).text,
                       spell(subject, rule->shown).text, rule->demand);
}

/* Constants are looked for through the graph only where that may save a check. The engine would
 * otherwise compute an op on them ahead of time, without waiting for the check. */
static Bounds judge(Subject *subject, const Rule *rule) {
  subject->evaluates = false;
  Bounds holds = formula_estimate(subject, rule->holds).all;
  if (bounds_are_exact(holds) || !subject->scope) return holds;
  subject->evaluates = true;
  return formula_estimate(subject, rule->holds).all;
}

TfoError *guard_known(Subject *subject) {
  for (const Rule *const *rule = subject->def->rules; *rule; rule++)
    for (subject->item = 0; subject->item < items_to_judge(subject, *rule); subject->item++) {
      Bounds holds = judge(subject, *rule);
      if (!holds.high) return complain(subject, *rule);
      subject->is_open |= !holds.low && !(*rule)->adds_no_op;
    }
  return subject->is_starved ? error_no_memory() : NULL;
}

TfoOp *guard_assert(TfoScope *checks, TfoOutput holds, TfoOutputs shown) {
  TfoScope *marked = scope_with_attr(checks, (TfoAttr){CHECK_MARK, TFO_ATTR_BOOL, .b = true});
  return tfo_assert(marked, holds, shown, .summarize = 32);
}

/* In a loop that is made of Enter and Exit, a constant must wait for something inside. */
static TfoScope *checks_for(const Subject *subject, const Rule *rule) {
  TfoScope *s = scope_for_checks(subject->scope);
  TfoOutput inside = subject_input(subject, named_part(rule->shown)->name);
  if (!s || !(graph_flags(s) & GRAPH_HAS_FRAMES)) return s;
  if (!inside.op && subject->inputs[0].count) inside = subject->inputs[0].data[0];
  return inside.op ? tfo_scope_with_control_inputs(s, TFO_OPS(tfo_identity(s, inside).op)) : s;
}

/* An Assert would put a backslash before each quote. */
static TfoOutput message(TfoScope *s, char *text) {
  for (char *quote; text && (quote = strchr(text, '\''));) *quote = '`';
  return tfo_str(s, text);
}

static TfoOp *check_when_run(FormulaBuilder *builder, const Rule *rule) {
  const Subject *subject = builder->subject;
  if (!builder->scope) builder->scope = checks_for(subject, rule);
  if (subject->def->has_lists) memset(builder->shapes, 0, sizeof builder->shapes);
  TfoScope *s = builder->scope;
  TfoOutput holds = formula_build(builder, rule->holds);
  TfoOutput shown = formula_build(builder, rule->shown);
  TfoOutput start = message(
      s, scope_format(s, "%s: %s", subject->def->type, introduce(subject, rule->shown).text));
  TfoOutput end = message(s, scope_format(s, "but %s", rule->demand));
  return guard_assert(s, holds, TFO_OUTPUTS(start, shown, end));
}

/* No op can tell what a handle was made with. */
static bool can_be_built(Subject *subject, const Formula *formula) {
  if (!formula) return true;
  if (formula->kind == FORMULA_DECLARED) return formula_estimate(subject, formula).count >= 0;
  return can_be_built(subject, formula->a) && can_be_built(subject, formula->b);
}

static void add_checks(Draft *draft, Subject *subject) {
  FormulaBuilder builder = {subject, .after = draft_control_inputs(draft)};
  for (const Rule *const *rule = subject->def->rules; *rule; rule++) {
    if ((*rule)->adds_no_op || !can_be_built(subject, (*rule)->holds)) continue;
    size_t count = items_to_judge(subject, *rule);
    for (subject->item = 0; subject->item < count && scope_ok(subject->scope); subject->item++)
      if (!judge(subject, *rule).low) draft_after(draft, check_when_run(&builder, *rule));
  }
  if (subject->is_starved) draft_check(draft, error_no_memory());
}

void guard_rules(TfoScope *scope, Draft *draft) {
  Subject subject = {draft_def(draft), draft_all_inputs(draft), draft_given_attrs(draft).data,
                     .scope = scope, .arena = draft_scratch(draft)};
  if (draft_check(draft, guard_known(&subject)) && subject.is_open) add_checks(draft, &subject);
}
