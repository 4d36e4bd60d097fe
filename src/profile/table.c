/* A profile as tables. */
#include <inttypes.h>
#include <stdlib.h>

#include "profile/private.h"

/* A row sums the ops that have one heading, which is its `name`. Its `type` is the slowest op's. */
typedef VECTOR(TfoProfileOp) Rows;

typedef struct Table {
  const char *title;
  const char *(*heading)(const TfoProfileOp *op);
  bool shows_type;
} Table;

static const char *type_of(const TfoProfileOp *op) { return op->type; }
static const char *line_of(const TfoProfileOp *op) { return *op->line ? op->line : op->name; }

static TfoError *sum_rows(TfoProfileOps ops, const Table *table, Rows *rows) {
  Map by_heading = {0};
  if (!vector_reserve(rows, ops.count) || !map_reserve(&by_heading, ops.count))
    return error_no_memory();
  for (const TfoProfileOp *op = ops.data; op < ops.data + ops.count; op++) {
    TfoProfileOp *row = map_get(&by_heading, table->heading(op));
    if (!row) {
      row = &rows->data[rows->count++];
      *row = (TfoProfileOp){.name = table->heading(op), .type = op->type};
      map_put(&by_heading, row->name, row);
    }
    row->calls += op->calls;
    row->seconds += op->seconds;
  }
  map_free(&by_heading);
  qsort(rows->data, rows->count, sizeof *rows->data, profile_slowest_first);
  return NULL;
}

static void print_numbers(const TfoProfileOp *row, double total, int64_t runs, FILE *file) {
  fprintf(file, "%5.1f%% %10.3f %7.6g  ", total > 0 ? 100 * row->seconds / total : 0,
          1e3 * row->seconds / (double)runs, (double)row->calls / (double)runs);
}

static TfoError *print_table(const TfoProfile *profile, const Table *table, double total,
                             size_t most_rows, FILE *file) {
  Rows rows = {0};
  TfoError *error = sum_rows(tfo_profile_ops(profile), table, &rows);
  if (!error) fprintf(file, "\n%6s %10s %7s  %s\n", "share", "ms", "calls", table->title);
  TfoProfileOp rest = {0};
  for (size_t i = 0; i < rows.count; i++) {
    const TfoProfileOp *row = &rows.data[i];
    if (i < most_rows) {
      print_numbers(row, total, profile->run_count, file);
      fprintf(file, table->shows_type ? "%s (%s)\n" : "%s\n", row->name, row->type);
    } else {
      rest.calls += row->calls;
      rest.seconds += row->seconds;
    }
  }
  if (rows.count > most_rows) {
    print_numbers(&rest, total, profile->run_count, file);
    fprintf(file, "%zu more\n", rows.count - most_rows);
  }
  vector_free(&rows);
  return error;
}

TfoError *tfo_profile_print(const TfoProfile *profile, int most_rows, FILE *file) {
  static const Table tables[] = {{"op", type_of, false}, {"line (its slowest op)", line_of, true}};
  if (!profile || !file)
    return error_invalid("tfo_profile_print: the %s is NULL", file ? "profile" : "file");
  if (most_rows < 0) return error_invalid("tfo_profile_print: 'most_rows' is negative");
  TfoProfileOps ops = tfo_profile_ops(profile);
  double total = 0;
  for (size_t i = 0; i < ops.count; i++) total += ops.data[i].seconds;
  int64_t runs = profile->run_count;
  fprintf(file, "%" PRId64 " run%s, with %.3f ms of ops in each\n", runs, runs == 1 ? "" : "s",
          runs ? 1e3 * total / (double)runs : 0);
  for (size_t i = 0; ops.count && i < COUNT_OF(tables); i++)
    TRY(print_table(profile, &tables[i], total, most_rows ? (size_t)most_rows : SIZE_MAX, file));
  return fflush(file) || ferror(file) ? error_from_errno("cannot write the profile") : NULL;
}
