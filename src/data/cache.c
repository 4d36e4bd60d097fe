/* The engine's cache keeps a pass once its input ends, even if elements have failed or a cancelled
 * prefetch has ended early. So after such a pass its input does not end. It gives a blank element
 * instead, at which the step after the cache stops reading. */
#include "data/cache.h"

#include <tfops/constant.h>
#include <tfops/data_steps.h>
#include <tfops/ops.h>

#include "data/private.h"
#include "graph/op.h"

static const char guard_role[] = "_tfops_whole_cache";

/* From the step's last op down to its input: each op, and which of its inputs leads on. */
static const struct {
  const char *type;
  int input;
} way_down[] = {
    {"SkipDataset", 0},      {"ScanDataset", 0},                            /* chain_unflag */
    {"TakeWhileDataset", 0}, {"CacheDatasetV2", 0},     {"ScanDataset", 0}, /* chain_unflag */
    {"TakeWhileDataset", 0}, {"ScanDataset", 0},                            /* the count */
    {"ZipDataset", 1},       {"ConcatenateDataset", 0},                     /* chain_flag */
    {"ZipDataset", 0},
};

TfoOutput cache_bare(TfoScope *s, Chain input) {
  return tfo_cache_dataset_v2(s, input.handle, tfo_str(s, ""), tfo_dummy_memory_cache(s),
                              input.dtypes, input.shapes);
}

TfoOutput cache_input(const TfoOp *op) {
  if (!op_has_role(op, guard_role)) return FAILED_OUTPUT;
  TfoOutput input = op_output(op, 0);
  for (size_t i = 0; i < COUNT_OF(way_down); i++) {
    if (!op_is(input.op, way_down[i].type)) return FAILED_OUTPUT;
    input = op_input(input.op, way_down[i].input);
  }
  return input;
}

/* Takes how many elements have come, how many have been asked for, and a flagged element. Adds a
 * second flag, which is false at the end of a whole pass. */
static void count_elements(TfoScope *s, TfoOutputs values, void *user) {
  (void)user;
  TfoOutput come = values.data[0], asked = values.data[1], present = values.data[values.count - 1];
  TfoOutput goes_on = tfo_logical_or(s, present, tfo_not_equal(s, come, asked));
  TfoOutputs counted = scope_join(s, TFO_OUTPUTS(tfo_add_v2(s, come, tfo_i64(s, 1))),
                                  (TfoOutputs){values.data + 2, values.count - 2});
  tfo_function_return(s, scope_join(s, counted, TFO_OUTPUTS(goes_on)));
}

/* A position reaches the cache's contents through the resource. */
static TfoData *cache_whole_passes(TfoScope *s, const TfoData *in) {
  Chain numbered = chain_zip(s, chain_range(s, INT64_MAX), chain_flag(s, chain_of(in)));
  Chain fill = chain_unflag(s, chain_scan(s, numbered, "count", count_elements, NULL));
  TfoOutput cache =
      tfo_cache_dataset_v2(scope_unguarded(s), fill.handle, tfo_str(s, ""),
                           tfo_anonymous_memory_cache(s).handle, fill.dtypes, fill.shapes);
  TfoOutput read = chain_unflag(s, chain_like(fill, cache)).handle;
  Chain like = chain_of(in);
  /* The engine leaves out a skip of nothing. */
  TfoOutput last =
      build_with_role(s, guard_role, "SkipDataset", TFO_OUTPUTS(read, tfo_i64(s, 0)), &like);
  TfoData *data = data_finish(s, in, in, last);
  const TfoData *as_released = data_finish(s, in, in, cache);
  if (as_released) data->lineage = as_released->lineage;
  return as_released ? data : NULL;
}

/* A body keeps the bare op, so that stored positions and hashes still fit it. */
TfoData *tfo_data_cache(TfoScope *s, const TfoData *in) {
  if (!data_check(s, in, "cache")) return NULL;
  bool is_bare = scope_function(s);
  for (size_t i = 0; i < in->dtypes.count; i++) is_bare |= in->dtypes.data[i] == TFO_RESOURCE;
  return is_bare ? data_finish(s, in, in, cache_bare(s, chain_of(in)))
                 : cache_whole_passes(scope_on_host(s), in);
}
