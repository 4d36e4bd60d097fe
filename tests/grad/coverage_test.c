/* Which ops have gradient rules, that each rule has a case, and that the manual says so.
 *
 * The three lists beside this file name the ops that TensorFlow 2.19 differentiates in Python and
 * in its C API, and those that Python treats as constants.
 *
 *   coverage_test --write   rewrites docs/differentiable-ops.md */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "grad/cases.h"
#include "grad/rule.h"
#include "support/support.h"

#define PAGE SOURCE_DIR "/docs/differentiable-ops.md"
#define LIST(name) SOURCE_DIR "/tests/grad/" name ".txt"

enum { MAX_NAMES = 2048, MAX_NAME = 80, PAGE_WIDTH = 100 };

typedef struct Names {
  char at[MAX_NAMES][MAX_NAME];
  size_t count;
} Names;

static int by_name(const void *a, const void *b) { return strcmp(a, b); }

static void add_name(Names *names, const char *name) {
  assert_true(names->count < MAX_NAMES);
  snprintf(names->at[names->count++], MAX_NAME, "%s", name);
}

static void list_rows(Names *names) {
  const RuleRow *const *const groups[] = {rule_tables, structure_tables};
  names->count = 0;
  for (size_t i = 0; i < COUNT_OF(groups); i++) {
    for (const RuleRow *const *table = groups[i]; *table; table++) {
      for (const RuleRow *row = *table; row->type; row++) add_name(names, row->type);
    }
  }
  qsort(names->at, names->count, MAX_NAME, by_name);
}

static void read_list(const char *path, Names *names) {
  FILE *file = fopen(path, "r");
  assert_non_null(file);
  names->count = 0;
  for (char name[MAX_NAME]; fscanf(file, "%79s", name) == 1;) add_name(names, name);
  fclose(file);
}

static bool has_rule(const char *type) { return rule_find(type) && rule_find(type)->rule; }
static bool passes_none(const char *type) { return rule_find(type) && !rule_find(type)->rule; }
static bool is_absent(const char *type) { return !rule_find(type); }

static size_t count_where(const Names *names, bool (*test)(const char *)) {
  size_t count = 0;
  for (size_t i = 0; i < names->count; i++) count += test(names->at[i]);
  return count;
}

static bool names_op(const char *formula, const char *type) {
  for (const char *at = formula; (at = strstr(at, type)); at++) {
    char after = at[strlen(type)];
    if ((at == formula || !isalnum(at[-1])) && (after == '(' || after == '+')) return true;
  }
  return false;
}

static bool lacks_case(const char *type) {
  /* It never gives a gradient; rules_test checks its error. */
  if (!has_rule(type) || !strcmp(type, "PreventGradient")) return false;
  for (const Case *const *table = case_tables; *table; table++) {
    for (const Case *source = *table; source->formula; source++) {
      if (names_op(source->formula, type)) return false;
    }
  }
  print_error("%s has a rule and no case\n", type);
  return true;
}

static Names names;

static void every_rule_has_a_case(void **state) {
  (void)state;
  list_rows(&names);
  assert_int_equal(count_where(&names, lacks_case), 0);
}

static void an_op_has_one_row_and_a_rule_is_for_a_real_op(void **state) {
  (void)state;
  list_rows(&names);
  for (size_t i = 0; i < names.count; i++) {
    const OpDef *def;
    if (i) assert_string_not_equal(names.at[i - 1], names.at[i]);
    if (has_rule(names.at[i])) assert_ok(def_find(names.at[i], &def));
  }
}

static void all_that_the_c_api_differentiates_has_a_rule(void **state) {
  (void)state;
  read_list(LIST("differentiable_in_c_api"), &names);
  assert_int_equal(count_where(&names, has_rule), 143);
}

static void at_least_300_of_pythons_ops_have_a_rule(void **state) {
  (void)state;
  read_list(LIST("differentiable_in_python"), &names);
  assert_int_equal(names.count, 414);
  assert_true(count_where(&names, has_rule) >= 300);
}

/* Some of them have a derivative, and so a rule. */
static void pythons_constants_are_never_an_error(void **state) {
  (void)state;
  read_list(LIST("constant_in_python"), &names);
  assert_true(names.count > 0);
  assert_int_equal(count_where(&names, is_absent), 0);
}

static void write_section(FILE *page, const char *title, const char *about,
                          bool (*test)(const char *)) {
  fprintf(page, "\n## %s (%zu)\n\n%s\n", title, count_where(&names, test), about);
  int column = PAGE_WIDTH;
  for (size_t i = 0; i < names.count; i++) {
    if (!test(names.at[i])) continue;
    bool wraps = column + (int)strlen(names.at[i]) + 3 > PAGE_WIDTH;
    column = (wraps ? -1 : column) + fprintf(page, "%c`%s`", wraps ? '\n' : ' ', names.at[i]);
  }
  fprintf(page, "\n");
}

static void write_page(FILE *page) {
  read_list(LIST("differentiable_in_python"), &names);
  fprintf(page,
          "<!-- Generated from the rule tables by `build/tests/grad/coverage_test --write`. -->\n"
          "# Differentiable ops\n\n"
          "Of the %zu ops that Python TensorFlow 2.19 differentiates, `tfo_gradients` has a rule "
          "for %zu,\nand treats %zu as steps that pass no gradient. An op on the path that is in "
          "neither of the first two\nlists is an error that names it; `tfo_gradients_set_rule` "
          "adds a rule. [Gradient rules](gradient-rules.md)\nhas the conventions, and the "
          "differences from Python.\n",
          names.count, count_where(&names, has_rule), count_where(&names, passes_none));
  list_rows(&names);
  write_section(page, "Ops with a rule", "Each is checked by a case in `tests/grad`.", has_rule);
  write_section(page, "Ops that pass no gradient", "Their results count as constants.",
                passes_none);
  read_list(LIST("differentiable_in_python"), &names);
  write_section(
      page, "Ops with a rule in Python only",
      "Most have no CPU kernel, are deprecated, or belong to TensorFlow 1's control flow.",
      is_absent);
}

static void the_manuals_list_is_current(void **state) {
  (void)state;
  char *expected;
  size_t size;
  FILE *memory = open_memstream(&expected, &size), *page = fopen(PAGE, "r");
  assert_true(memory && page);
  write_page(memory);
  fclose(memory);
  size_t same = 0;
  while (same < size && fgetc(page) == expected[same]) same++;
  bool current = same == size && fgetc(page) == EOF;
  fclose(page);
  free(expected);
  if (!current) fail_msg("%s is stale: run build/tests/grad/coverage_test --write", PAGE);
}

int main(int argc, char **argv) {
  if (argc > 1 && !strcmp(argv[1], "--write")) {
    FILE *page = fopen(PAGE, "w");
    if (page) write_page(page);
    return !page || fclose(page) != 0;
  }
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(every_rule_has_a_case),
      cmocka_unit_test(an_op_has_one_row_and_a_rule_is_for_a_real_op),
      cmocka_unit_test(all_that_the_c_api_differentiates_has_a_rule),
      cmocka_unit_test(at_least_300_of_pythons_ops_have_a_rule),
      cmocka_unit_test(pythons_constants_are_never_an_error),
      cmocka_unit_test(the_manuals_list_is_current),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
