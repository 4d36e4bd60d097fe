/* Steps that call a function on each element. */
#include <tfops/constant.h>
#include <tfops/data_steps.h>
#include <tfops/ops.h>

#include "base/options.h"
#include "data/callback.h"
#include "data/element_draws.h"
#include "data/passes.h"
#include "data/private.h"
#include "graph/attr.h"
#include "graph/function.h"

/* On a CPU this attr means only that the function is instantiated for one device. */
void data_run_as_built(TfoScope *body) {
  static const char *const marks[] = {"experimental_ints_on_device"};
  function_mark(scope_function(body), (TfoStrings){marks, COUNT_OF(marks)});
}

void data_run_on_reader(TfoScope *body) {
  static const char *const marks[] = {"experimental_ints_on_device", MARK_SINGLE_THREADED};
  function_mark(scope_function(body), (TfoStrings){marks, COUNT_OF(marks)});
}

static bool check_parallel(TfoScope *s, const char *step, int64_t parallel, bool unordered) {
  if (unordered && !parallel) return scope_invalid(s, "%s: .unordered needs .parallel", step);
  return data_check_range(s, step, "parallel", parallel, TFO_DATA_AUTOTUNE, TFO_DATA_MAX_PARALLEL);
}

static const char *determinism(bool unordered) { return unordered ? "false" : "true"; }

static TfoData *map_elements(TfoScope *s, const TfoData *in, TfoBody map, void *user,
                             TfoDataMapOptions o, bool use_pool) {
  if (!data_check_callback(s, in, map, "map") || !check_parallel(s, "map", o.parallel, o.unordered))
    return NULL;
  TfoFunction *f = element_function(s, "map", in, map, user);
  if (f && !tfo_function_result_dtypes(f).count)
    scope_invalid(s, "map: the callback gave nothing to tfo_function_return");
  const TfoData *like = f ? data_describe_values(s, function_results(f), "map") : NULL;
  if (!like || !(in = data_with_draws(s, in, f))) return NULL;

  /* Without preserve_cardinality, an OUT_OF_RANGE error in the function would end the dataset. */
  TfoOutputs captures = tfo_function_captures(f);
  if (!o.parallel)
    return data_finish(
        s, in, like,
        tfo_map_dataset(s, in->handle, captures, f, like->dtypes, like->shapes,
                        .use_inter_op_parallelism = use_pool, .preserve_cardinality = true));
  return data_finish(
      s, in, like,
      tfo_parallel_map_dataset_v2(s, in->handle, captures, tfo_i64(s, o.parallel), f, like->dtypes,
                                  like->shapes, .deterministic = determinism(o.unordered),
                                  .preserve_cardinality = true));
}

OPTIONS_READER(read_map_options, TfoDataMapOptions, TFO_DATA_MAP_DEFAULTS, 3, OPTION(unordered));

TfoData *tfo_data_map_with(TfoScope *s, const TfoData *in, TfoBody map, void *user,
                           const TfoDataMapOptions *options) {
  TfoDataMapOptions o;
  if (!scope_check(s, read_map_options(options, &o))) return NULL;
  return map_elements(s, in, map, user, o, true);
}

TfoData *data_map_lightly(TfoScope *s, const TfoData *in, TfoBody map, void *user) {
  return map_elements(s, in, map, user, (TfoDataMapOptions)TFO_DATA_MAP_DEFAULTS, false);
}

static TfoFunction *predicate(TfoScope *s, const TfoData *in, TfoBody test, void *user,
                              const char *step) {
  if (!data_check_callback(s, in, test, step)) return NULL;
  TfoFunction *f = element_function(s, step, in, test, user);
  if (!f) return NULL;
  if (tfo_function_result_dtypes(f).count == 1 &&
      tfo_function_result_dtypes(f).data[0] == TFO_BOOL &&
      tfo_function_result_shapes(f).data[0].rank <= 0)
    return f;
  scope_invalid(s, "%s: the callback must give one bool scalar to tfo_function_return", step);
  return NULL;
}

TfoData *tfo_data_filter(TfoScope *s, const TfoData *in, TfoBody test, void *user) {
  TfoFunction *f = predicate(s, in, test, user, "filter");
  const TfoData *read = f ? data_with_draws(s, in, f) : NULL;
  if (!read) return NULL;
  TfoOutput kept =
      tfo_filter_dataset(s, read->handle, tfo_function_captures(f), f, read->dtypes, read->shapes);
  return data_without_draws(s, data_finish(s, read, read, kept), in);
}

TfoData *tfo_data_take_while(TfoScope *s, const TfoData *in, TfoBody test, void *user) {
  TfoFunction *f = predicate(s, in, test, user, "take_while");
  const TfoData *read = f ? data_with_draws(s, in, f) : NULL;
  if (!read) return NULL;
  TfoOutput kept = tfo_take_while_dataset(s, read->handle, tfo_function_captures(f), f,
                                          read->dtypes, read->shapes);
  return data_without_draws(s, data_latch(s, data_finish(s, read, read, kept)), in);
}

static TfoData *finish_expansion(TfoScope *s, const TfoData *in, const Expansion *expansion,
                                 TfoOutput handle) {
  return data_join(data_finish(s, in, expansion->result, handle), expansion->result);
}

TfoData *tfo_data_flat_map(TfoScope *s, const TfoData *in, TfoBody expand, void *user) {
  Expansion e = expand_elements(s, in, expand, user, "flat_map");
  if (!e.result || !(in = data_with_draws(s, in, e.function))) return NULL;
  return finish_expansion(s, in, &e,
                          tfo_flat_map_dataset(s, in->handle, tfo_function_captures(e.function),
                                               e.function, e.result->dtypes, e.result->shapes));
}

static bool check_cycle(TfoScope *s, const char *step, int64_t cycle, int64_t block) {
  return data_check_range(s, step, "cycle_length", cycle, 1, TFO_DATA_MAX_PARALLEL) &&
         data_check_range(s, step, "block_length", block, 1, TFO_DATA_MAX_BUFFER);
}

OPTIONS_READER(read_interleave_options, TfoDataInterleaveOptions, TFO_DATA_INTERLEAVE_DEFAULTS, 4,
               OPTION(unordered));

TfoData *tfo_data_interleave_with(TfoScope *s, const TfoData *in, TfoBody expand, void *user,
                                  int64_t cycle_length, const TfoDataInterleaveOptions *options) {
  const char *step = "interleave";
  TfoDataInterleaveOptions o;
  if (!scope_check(s, read_interleave_options(options, &o))) return NULL;
  if (!check_cycle(s, step, cycle_length, o.block_length) ||
      !check_parallel(s, step, o.parallel, o.unordered) ||
      !data_check_range(s, step, "parallel", o.parallel, TFO_DATA_AUTOTUNE, cycle_length))
    return NULL;
  Expansion e = expand_elements(s, in, expand, user, step);
  if (!e.result || !(in = data_with_draws(s, in, e.function))) return NULL;
  TfoOutputs captures = tfo_function_captures(e.function);
  TfoOutput cycle = tfo_i64(s, cycle_length), block = tfo_i64(s, o.block_length), handle;
  if (o.parallel) {
    TfoOutput tuned = tfo_i64(s, TFO_DATA_AUTOTUNE);
    handle = tfo_parallel_interleave_dataset_v4(
        s, in->handle, captures, cycle, block, tuned, tuned, tfo_i64(s, o.parallel), e.function,
        e.result->dtypes, e.result->shapes, .deterministic = determinism(o.unordered));
  } else {
    handle = tfo_interleave_dataset(s, in->handle, captures, cycle, block, e.function,
                                    e.result->dtypes, e.result->shapes);
  }
  return data_mark(data_mark(finish_expansion(s, in, &e, handle), cycle_length), o.block_length);
}

OPTIONS_READER(read_parallel_interleave_options, TfoDataParallelInterleaveOptions,
               TFO_DATA_PARALLEL_INTERLEAVE_DEFAULTS, 5, OPTION(unordered));

TfoData *tfo_data_parallel_interleave_with(TfoScope *s, const TfoData *in, TfoBody expand,
                                           void *user, int64_t cycle_length,
                                           const TfoDataParallelInterleaveOptions *options) {
  const char *step = "parallel_interleave";
  TfoDataParallelInterleaveOptions o;
  if (!scope_check(s, read_parallel_interleave_options(options, &o))) return NULL;
  if (!check_cycle(s, step, cycle_length, o.block_length)) return NULL;
  int64_t buffer = o.buffer_output_elements, early = o.prefetch_input_elements;
  if (buffer == -1) buffer = 2 * o.block_length;
  if (early == -1) early = 2 * cycle_length;
  data_check_range(s, step, "buffer_output_elements", buffer, 1, 2 * TFO_DATA_MAX_BUFFER);
  data_check_range(s, step, "prefetch_input_elements", early, 0, 2 * TFO_DATA_MAX_PARALLEL);
  Expansion e = expand_elements(s, in, expand, user, step);
  if (!e.result || !(in = data_with_draws(s, in, e.function))) return NULL;
  TfoOutput handle = tfo_legacy_parallel_interleave_dataset_v2(
      s, in->handle, tfo_function_captures(e.function), tfo_i64(s, cycle_length),
      tfo_i64(s, o.block_length), tfo_i64(s, buffer), tfo_i64(s, early), e.function,
      e.result->dtypes, e.result->shapes, .deterministic = determinism(o.unordered));
  TfoData *data = finish_expansion(s, in, &e, handle);
  return data_mark(data_mark(data_mark(data, cycle_length), o.block_length), early);
}
