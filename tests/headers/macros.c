/* Both C and C++. It defines the functions behind two builders' macros itself, to see what they are
 * given, so it needs no library. */

/* A program's own macro, with the name of an attr. */
#define N 3

#include <float.h>
#include <stdlib.h>
#include <string.h>
#include <tfops/tfops.h>

#define CHECK(...) ((__VA_ARGS__) ? (void)0 : failed(#__VA_ARGS__))

static void failed(const char *condition) {
  fprintf(stderr, "not true: %s\n", condition);
  exit(EXIT_FAILURE);
}

static TfoOneHotAttrs seen;
static int evaluations;

TfoOutput tfo_one_hot_with(TfoScope *scope, TfoOutput indices, TfoOutput depth, TfoOutput on_value,
                           TfoOutput off_value, const TfoOneHotAttrs *attrs) {
  (void)scope, (void)depth, (void)on_value, (void)off_value;
  seen = *attrs;
  return indices;
}

/* Adds up the indices. */
TfoOutput tfo_add_n_with(TfoScope *scope, TfoOutputs inputs, const TfoAddNAttrs *attrs) {
  (void)scope, (void)attrs;
  TfoOutput sum = {NULL, 0};
  for (size_t i = 0; i < inputs.count; i++) sum.index += inputs.data[i].index;
  evaluations++;
  return sum;
}

static void omitted_fields_have_their_defaults(TfoOutput x) {
  tfo_one_hot(NULL, x, x, x, x);
  CHECK(seen.field_count == 6 && seen.axis == -1 && !seen.T && !seen.name &&
        !seen.control_inputs.data);
  tfo_one_hot(NULL, x, x, x, x, .axis = 0, .name = "hot");
  CHECK(seen.axis == 0 && !strcmp(seen.name, "hot"));
  tfo_one_hot(NULL, x, x, x, x, .control_inputs = TFO_OPS(x.op, x.op));
  CHECK(seen.axis == -1 && seen.control_inputs.count == 2);

  TfoSnapshotDatasetAttrs snapshot = TFO_SNAPSHOT_DATASET_DEFAULTS;
  CHECK(snapshot.shard_size_bytes == INT64_C(10) << 30 && !snapshot.mode);
  TfoLeakyReluAttrs leaky = TFO_LEAKY_RELU_DEFAULTS;
  CHECK(leaky.alpha == 0.2F);
  TfoDebugNumericSummaryAttrs summary = TFO_DEBUG_NUMERIC_SUMMARY_DEFAULTS;
  CHECK(summary.lower_bound < -FLT_MAX && summary.upper_bound > FLT_MAX);
  TfoShapeAttrs shape = TFO_SHAPE_DEFAULTS;
  CHECK(shape.out_type == TFO_INT32);
}

#define PLUS(y) tfo_add_n(NULL, TFO_OUTPUTS(x, y))

static void calls_nest_and_run_once(TfoOutput x) {
  CHECK(PLUS(PLUS(PLUS(PLUS(x)))).index == 5 && evaluations == 4);
  const TfoOutput items[N] = {x, x, x};
  CHECK(tfo_add_n(NULL, (TFO_VALUE_(TfoOutputs, items, N))).index == 3);
}

static void lists_have_their_items(void) {
  CHECK(TFO_INTS(1, -2).count == 2 && TFO_INTS(1, -2).data[1] == -2);
  CHECK(TFO_FLOATS(.5F).data[0] == .5F && TFO_BOOLS(false, true).data[1]);
  CHECK(!strcmp(TFO_STRINGS("a", "b").data[1], "b") && TFO_DTYPES(TFO_INT64).count == 1);
  CHECK(TFO_SHAPES(TFO_SHAPE(-1, 3), TFO_SCALAR).data[0].dims[1] == 3);
  CHECK(TFO_SCALAR.rank == 0 && TFO_SCALAR.dims && TFO_UNKNOWN_SHAPE.rank == -1);
  CHECK(TFO_NO_INTS.data && !TFO_NO_INTS.count && !TFO_NO_OUTPUTS.count && !TFO_NO_FEEDS.count);
  CHECK(TFO_FEEDS({{NULL, 4}, NULL}).data[0].output.index == 4);
  CHECK(TFO_CLUSTER({"ps", TFO_STRINGS("a:1", "b:1")}).data[0].addresses.count == 2);
}

int main(void) {
  const TfoOutput x = {NULL, 1};
  omitted_fields_have_their_defaults(x);
  calls_nest_and_run_once(x);
  lists_have_their_items();
  return 0;
}
