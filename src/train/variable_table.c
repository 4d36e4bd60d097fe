/* A table of a root's variables, for people. */
#include <inttypes.h>
#include <string.h>

#include "train/private.h"

typedef enum Role { TRAINED, NOT_TRAINED, OPTIMIZING, ROLE_COUNT } Role;

static const char *const role_names[ROLE_COUNT] = {"trainable", "not trainable", "optimizer state"};

typedef struct Table {
  int name_width;
  int spec_width;
  double elements[ROLE_COUNT];
  double bytes[ROLE_COUNT];
} Table;

/* The tensors of an embedding table are its rows, and then its optimizer's. */
static Role role_of(const State *state, size_t index) {
  if (is_optimizer_state(state->source.keys.data[index])) return OPTIMIZING;
  if (state->variable) return state->variable->trainable ? TRAINED : NOT_TRAINED;
  if (state->source.is_named_by) return index ? OPTIMIZING : TRAINED;
  return NOT_TRAINED;
}

static void widen(int *width, const char *text) {
  if ((int)strlen(text) > *width) *width = (int)strlen(text);
}

static void measure(Table *table, const State *state, size_t index) {
  TfoSpec spec = state->source.specs.data[index];
  Role role = role_of(state, index);
  double count = shape_count(spec.shape) < 0 ? 0 : (double)shape_count(spec.shape);
  table->elements[role] += count;
  table->bytes[role] += count * (double)tfo_dtype_size(spec.dtype);
  if (role == OPTIMIZING) return;
  widen(&table->name_width, state->source.keys.data[index]);
  widen(&table->spec_width, spec_text(spec).text);
}

static void print_row(const Table *table, const State *state, size_t index, FILE *file) {
  TfoSpec spec = state->source.specs.data[index];
  Role role = role_of(state, index);
  if (role == OPTIMIZING) return;
  fprintf(file, "%-*s  %-*s  ", table->name_width, state->source.keys.data[index],
          table->spec_width, spec_text(spec).text);
  if (shape_count(spec.shape) < 0)
    fprintf(file, "%10s", "?");
  else
    fprintf(file, "%10" PRId64, shape_count(spec.shape));
  fputs(role == TRAINED ? "\n" : "  not trainable\n", file);
}

static void print_total(const Table *table, Role role, FILE *file) {
  static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB"};
  double size = table->bytes[role];
  size_t unit = 0;
  for (; size >= 1024 && unit + 1 < COUNT_OF(units); unit++) size /= 1024;
  fprintf(file, "%-*s  %10.0f  %.*f %s\n", table->name_width + 2 + table->spec_width,
          role_names[role], table->elements[role], unit > 0, size, units[unit]);
}

TfoError *tfo_var_print_table(TfoScope *scope, FILE *file) {
  const Registry *registry = registry_of(scope);
  if (!registry) return scope_status(scope);
  if (!file) return error_invalid("tfo_var_print_table: the file is NULL");
  Table table = {.name_width = (int)strlen("variable"), .spec_width = (int)strlen("shape")};
  for (const State *state = registry->first; state; state = state->next)
    for (size_t i = 0; i < state->source.keys.count; i++) measure(&table, state, i);
  fprintf(file, "%-*s  %-*s  %10s\n", table.name_width, "variable", table.spec_width, "shape",
          "elements");
  for (const State *state = registry->first; state; state = state->next)
    for (size_t i = 0; i < state->source.keys.count; i++) print_row(&table, state, i, file);
  fputc('\n', file);
  for (Role role = 0; role < ROLE_COUNT; role++)
    if (role == TRAINED || table.elements[role] > 0) print_total(&table, role, file);
  return fflush(file) || ferror(file) ? error_from_errno("cannot write the table") : NULL;
}
