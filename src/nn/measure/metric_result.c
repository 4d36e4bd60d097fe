/* From totals to a result, and the variables that add totals up. */
#include <math.h>
#include <string.h>
#include <tfops/eager.h>

#include "expr/shapes.h"
#include "nn/measure/metric.h"
#include "train/train.h"

typedef struct Bin {
  double no, yes;
} Bin;

static double ratio(double part, double whole) { return whole == 0 ? 0 : part / whole; }

/* The area over one bin, times the weights of all labels no and yes. `above` sums the higher bins.
 */
static double roc_strip(Bin bin, Bin above) { return bin.no * (above.yes + bin.yes / 2); }

/* The same, times the weight of all labels yes. Within a bin the true positives grow in step with
 * the answers yes, so precision is a hyperbola, and this is its integral. */
static double pr_strip(Bin bin, Bin above) {
  double slope = ratio(bin.yes, bin.no + bin.yes), answers = above.no + above.yes;
  double growth = answers > 0 ? log1p((bin.no + bin.yes) / answers) : 0;
  return slope * (bin.yes + (above.yes - slope * answers) * growth);
}

static double area(const TfoMetric *metric, const double *totals) {
  bool is_roc = metric->summary == SUMMARY_ROC;
  Bin above = {0};
  double sum = 0;
  for (int64_t i = metric->total_count - 2; i >= 0; i -= 2) {
    Bin bin = {totals[i], totals[i + 1]};
    sum += is_roc ? roc_strip(bin, above) : pr_strip(bin, above);
    above = (Bin){above.no + bin.no, above.yes + bin.yes};
  }
  return ratio(sum, is_roc ? above.no * above.yes : above.yes);
}

double tfo_metric_result(const TfoMetric *metric, const double *totals) {
  if (!metric || !totals) return NAN;
  bool is_curve = metric->summary == SUMMARY_ROC || metric->summary == SUMMARY_PR;
  return is_curve ? area(metric, totals) : ratio(totals[0], totals[1]);
}

TfoOutput tfo_metric_totals(const TfoMetric *metric) {
  return metric ? metric->totals : FAILED_OUTPUT;
}

bool tfo_metric_higher_is_better(const TfoMetric *metric) {
  return metric && metric->summary != SUMMARY_MEAN;
}

static void free_names(void *names) { map_free(names); }

/* By name, a copy of the first metric that was given, whose `totals` is the variable's handle. */
static Map *names_of(TfoScope *scope, const char *call, const char *name) {
  if (!scope_ok(scope)) return NULL;
  if (name && *name) return scope_extension(scope, "metrics", sizeof(Map), free_names);
  scope_invalid(scope, "%s: the name is NULL or empty", call);
  return NULL;
}

static const TfoMetric *add_name(TfoScope *scope, Map *names, const char *name,
                                 const TfoMetric *metric) {
  TfoScope *home = home_scope(scope);
  TfoMetric *kept = scope_copy(home, metric, 1, sizeof *metric);
  const char *key = scope_format(home, "%s", name);
  if (!scope_ok(scope)) return NULL;

  /* An eager restore makes such a variable ahead of its first use. */
  kept->totals = tfo_var_new(tfo_scope_with_reuse(home),
                             scope_format(scope, "optimizer_state/metrics/%s", name), TFO_DOUBLE,
                             TFO_SHAPE(metric->total_count), TFO_ZEROS, .trainable = false);
  if (scope_ok(scope) && !map_put(names, key, kept)) scope_check(scope, error_no_memory());
  return scope_ok(scope) ? kept : NULL;
}

TfoOp *tfo_metric_update(TfoScope *scope, const char *name, const TfoMetric *metric) {
  Map *names = names_of(scope, "tfo_metric_update", name);
  if (!names ||
      !scope_check_output(scope, tfo_metric_totals(metric), "tfo_metric_update: the metric"))
    return NULL;
  const TfoMetric *kept = map_get(names, name);
  if (!kept) kept = add_name(scope, names, name, metric);
  if (!kept) return NULL;
  if (strcmp(kept->call, metric->call) != 0 || kept->summary != metric->summary ||
      kept->total_count != metric->total_count)
    scope_invalid(scope, "tfo_metric_update: '%s' adds up another kind of metric, from %s", name,
                  kept->call);
  return tfo_var_add(scope, kept->totals, metric->totals);
}

static TfoError *find_name(const TfoScope *scope, const char *call, const char *name,
                           const TfoMetric **kept) {
  TRY(scope_status(scope));
  const Map *names = scope_find_extension(scope, "metrics");
  *kept = names && name ? map_get(names, name) : NULL;
  if (*kept) return NULL;
  return error_new(TFO_NOT_FOUND, "%s: no tfo_metric_update has the name '%s'", call,
                   name ? name : "(NULL)");
}

TfoOp *tfo_metric_reset(TfoScope *scope, const char *name) {
  const Map *names = names_of(scope, "tfo_metric_reset", name);
  if (!names) return NULL;

  /* An eager loop resets at the start of each epoch, so also before its first update. */
  if (tfo_eager_is_on(scope) && !map_get(names, name)) return tfo_no_op(scope);
  const TfoMetric *kept = NULL;
  if (!scope_check(scope, find_name(scope, "tfo_metric_reset", name, &kept)) || !kept) return NULL;
  TfoOutput zeros =
      tfo_fill(scope, tfo_i64s(scope, TFO_INTS(kept->total_count)), tfo_f64(scope, 0));
  return tfo_var_assign(scope, kept->totals, zeros);
}

static TfoError *fetch_totals(TfoScope *root, TfoSession *session, TfoOutput handle,
                              TfoTensor **totals) {
  if (tfo_eager_is_on(root) != !session)
    return error_invalid("tfo_metric_read: a graph needs a session, and an eager scope takes NULL");
  if (session)
    return tfo_session_run(session, TFO_NO_FEEDS, variable_values(variable_of(handle)), TFO_NO_OPS,
                           totals);
  TfoScope *passing = passing_scope(root);
  TfoOutput value = tfo_var_read(passing, handle);
  TfoError *error = value.op ? tfo_output_value(value, totals) : tfo_scope_take_error(root);
  tfo_scope_free(passing);
  return error;
}

TfoError *tfo_metric_read(TfoScope *scope, TfoSession *session, const char *name, double *result) {
  if (!result) return error_invalid("tfo_metric_read: 'result' is NULL");
  *result = NAN;
  const TfoMetric *kept = NULL;
  TfoTensor *totals = NULL;
  TRY(find_name(scope, "tfo_metric_read", name, &kept));
  TRY(fetch_totals(scope_root(scope), session, tfo_metric_totals(kept), &totals));
  *result = tfo_metric_result(kept, tfo_tensor_data(totals));
  tfo_tensor_free(totals);
  return NULL;
}
