/* Steps that take each element from one of several datasets.
 *
 * The engine's op has two flaws. It forgets on a restore how many inputs have run out, and then
 * looks for the next element for ever. And it calls itself endless as soon as one input is. Where
 * either would show, each input gets an end mark, and the marks are counted after the op. */
#include "data/mix.h"

#include <math.h>
#include <string.h>
#include <tfops/data_folds.h>
#include <tfops/data_mix.h>

#include "base/options.h"
#include "data/combine.h"
#include "data/passes.h"
#include "data/private.h"
#include "data/repack.h"
#include "expr/arithmetic.h"

Seeds data_seeds(TfoScope *s, int64_t seed) {
  TfoOutput first = seed < 0 ? data_drawn_seed(s) : tfo_i64(s, PYTHON_FIRST_SEED);
  return (Seeds){first, seed < 0 ? first : tfo_i64(s, seed % INT32_MAX)};
}

TfoData *data_random(TfoScope *s, int64_t seed, bool anew_each_pass) {
  const TfoData *like = data_begin(s, TFO_SPECS({TFO_INT64, TFO_SCALAR}), "random");
  if (!like) return NULL;
  Seeds seeds = data_seeds(s, seed);
  return data_finish(
      s, NULL, like,
      tfo_random_dataset_v2(s, seeds.first, seeds.second, tfo_dummy_seed_generator(s), like->dtypes,
                            like->shapes, .rerandomize_each_iteration = anew_each_pass));
}

TfoOutput draw_position(TfoScope *s, TfoOutput weights, TfoOutput seed) {
  TfoOutput logits = tfo_expand_dims(s, tfo_log(s, weights), tfo_i32(s, 0));
  return tfo_squeeze(s, tfo_stateless_multinomial(scope_unguarded(s), logits, tfo_i32(s, 1), seed),
                     .squeeze_dims = TFO_INTS(0, 1));
}

static void give_rest(TfoScope *s, TfoOutputs element, void *user) {
  data_run_on_reader(s);
  size_t count = *(const size_t *)user;
  tfo_function_return(s, (TfoOutputs){element.data + count, element.count - count});
}

TfoData *data_without_first(TfoScope *s, const TfoData *in, size_t count) {
  return data_map_lightly(s, in, give_rest, &count);
}

/* What is true of the elements of all the inputs. */
static const TfoData *describe_mixture(TfoScope *s, TfoDatasets inputs, const char *step) {
  const TfoData *like = inputs.data[0];
  for (size_t k = 1; k < inputs.count && scope_ok(s); k++) {
    const TfoData *next = inputs.data[k];
    for (size_t i = 0; i < like->specs.count && i < next->specs.count; i++)
      if (like->names[i] && next->names[i] && strcmp(like->names[i], next->names[i]) != 0)
        scope_invalid(
            s, "%s: component %zu is named '%s' in an earlier dataset, but '%s' in dataset %zu",
            step, i, like->names[i], next->names[i], k);
    like = data_describe_either(s, like, "an earlier dataset", next,
                                scope_format(s, "dataset %zu", k), step);
  }
  return scope_ok(s) ? data_like(s, like, like->shapes) : NULL;
}

static TfoData *falses(TfoScope *s) {
  return tfo_data_repeat(s, tfo_data_tensors(s, TFO_OUTPUTS(tfo_bool(s, false))), TFO_DATA_ALL);
}

TfoData *data_directed(TfoScope *s, TfoDatasets inputs, const TfoData *choices, bool stop,
                       const char *step) {
  const TfoData *like = describe_mixture(s, inputs, step);
  if (!like) return NULL;
  TfoOutput handle =
      tfo_directed_interleave_dataset(s, choices->handle, data_handles(s, inputs), like->dtypes,
                                      like->shapes, .stop_on_empty_dataset = stop);
  TfoData *mixed = data_mark(data_join(data_finish_all(s, inputs, like, handle), choices), stop);
  /* The op forgets its elements' ranks, and a later ConcatenateDataset then takes them for scalars.
   * A map declares them again, but the engine would remove one that only passed them on. */
  return data_without_first(s, tfo_data_zip(s, falses(s), mixed), 1);
}

/* Each input's elements behind a false, and then a blank one behind a true. */
static TfoDatasets with_end_marks(TfoScope *s, TfoDatasets inputs, const TfoData *like) {
  TfoOutputs blank = data_label(s, like, data_blank_element(s, like));
  TfoData *end = tfo_data_tensors(s, scope_join(s, TFO_OUTPUTS(tfo_bool(s, true)), blank));
  TfoData *not_yet = falses(s);
  const TfoData **marked = scope_alloc(s, inputs.count, sizeof *marked);
  for (size_t i = 0; marked && i < inputs.count; i++)
    marked[i] = tfo_data_concatenate(s, tfo_data_zip(s, not_yet, inputs.data[i]), end);
  return (TfoDatasets){marked, inputs.count};
}

/* Gives whether the mixture goes on, whether this is an element and no mark, and the element. */
static void count_marks(TfoScope *s, TfoOutputs awaited, TfoOutputs marked, void *user) {
  (void)user;
  data_run_on_reader(s);
  TfoOutput is_mark = marked.data[0];
  TfoOutput left = minus(s, awaited.data[0], tfo_cast(s, is_mark, TFO_INT64));
  TfoOutputs flags = TFO_OUTPUTS(tfo_cast(s, left, TFO_BOOL), tfo_logical_not(s, is_mark));
  tfo_data_scan_return(s, TFO_OUTPUTS(left),
                       scope_join(s, flags, (TfoOutputs){marked.data + 1, marked.count - 1}));
}

/* The engine does not run a function that only passes on its arguments. */
static void give_flag(TfoScope *s, TfoOutputs element, void *index) {
  data_run_on_reader(s);
  tfo_function_return(s, TFO_OUTPUTS(element.data[*(const int *)index]));
}

static TfoData *counted_mixture(TfoScope *s, TfoDatasets inputs, const TfoData *like,
                                const TfoData *choices, bool stop, const char *step) {
  TfoDatasets marked = with_end_marks(s, inputs, like);
  if (!scope_ok(s)) return NULL;
  TfoOutput awaited = tfo_i64(s, stop ? 1 : (int64_t)inputs.count);
  TfoData *d = data_directed(s, marked, choices, false, step);
  d = tfo_data_scan(s, d, TFO_OUTPUTS(awaited), count_marks, NULL);
  d = tfo_data_filter(s, tfo_data_take_while(s, d, give_flag, &(int){0}), give_flag, &(int){1});
  return data_without_first(s, d, 2);
}

/* Whether the engine's op would show one of its flaws. */
static TfoOutput needs_marks(TfoScope *s, TfoDatasets inputs, const TfoData *choices, bool stop) {
  TfoOutput *counts = scope_alloc(s, inputs.count, sizeof *counts);
  for (size_t i = 0; counts && i < inputs.count; i++)
    counts[i] = tfo_data_cardinality(s, inputs.data[i]);
  TfoOutput infinite = tfo_i64(s, TFO_DATA_INFINITE), axis = tfo_i32(s, 0);
  TfoOutput endless = tfo_equal(s, tfo_pack(s, ((TfoOutputs){counts, inputs.count})), infinite);
  TfoOutput some_endless = tfo_any(s, endless, axis), chosen = tfo_data_cardinality(s, choices);
  TfoOutput goes_on = tfo_logical_and(s, tfo_equal(s, chosen, infinite),
                                      stop ? tfo_all(s, endless, axis) : some_endless);
  TfoOutput may_hang = stop ? tfo_bool(s, false) : tfo_less(s, chosen, tfo_i64(s, 0));
  return tfo_select_v2(s, some_endless, tfo_logical_not(s, goes_on), may_hang);
}

static TfoData *mix(TfoScope *s, TfoDatasets given, const TfoData *choices, bool stop,
                    const char *step) {
  if (!scope_ok(s)) return NULL;
  TfoDatasets inputs = data_ragged_alike(s, given);
  TfoData *plain = data_directed(s, inputs, choices, stop, step);
  if (!plain) return NULL;
  TfoData *counted = counted_mixture(s, inputs, plain, choices, stop, step);
  return data_pick(s, needs_marks(s, inputs, choices, stop), counted, plain);
}

static TfoError *check_weights(TfoFloats weights, size_t count) {
  if (!weights.count) return NULL;
  if (!weights.data || weights.count != count)
    return error_invalid(".weights has %zu items for %zu datasets",
                         weights.data ? weights.count : 0, count);
  bool some = false;
  for (size_t i = 0; i < count; i++) {
    if (!isfinite(weights.data[i]) || weights.data[i] < 0)
      return error_invalid("weight %zu is %g, but must be finite and not negative", i,
                           weights.data[i]);
    some |= weights.data[i] > 0;
  }
  return some ? NULL : error_invalid("every weight is 0");
}

static void draw_dataset(TfoScope *s, TfoOutputs seed, void *weights) {
  data_run_on_reader(s);
  TfoOutput constant = tfo_f32s(s, *(const TfoFloats *)weights);
  tfo_function_return(s, TFO_OUTPUTS(draw_position(s, constant, seed.data[0])));
}

OPTIONS_READER(read_sample_options, TfoDataSampleOptions, TFO_DATA_SAMPLE_DEFAULTS, 5,
               OPTION(rerandomize_each_iteration));

TfoData *tfo_data_sample_from_datasets_with(TfoScope *s, TfoDatasets inputs,
                                            const TfoDataSampleOptions *options) {
  s = scope_on_host(s);
  const char *step = "sample_from_datasets";
  TfoDataSampleOptions o;
  if (!data_check_all(s, inputs, step) || !scope_check(s, read_sample_options(options, &o)) ||
      !scope_check(s, error_prefix(check_weights(o.weights, inputs.count), "%s", step)) ||
      !data_check_range(s, step, "seed", o.seed, -1, INT64_MAX))
    return NULL;
  const TfoData **drawn = scope_alloc(s, inputs.count, sizeof *drawn);
  float *weights = scope_alloc(s, inputs.count, sizeof *weights);
  if (!weights) return NULL;
  size_t count = 0;
  for (size_t i = 0; i < inputs.count; i++) {
    weights[count] = o.weights.count ? o.weights.data[i] : 1;
    if (weights[count] > 0) drawn[count++] = inputs.data[i];
  }
  if (count == 1) return data_copy(s, drawn[0]);
  TfoData *seeds = tfo_data_batch(s, data_random(s, o.seed, o.rerandomize_each_iteration), 2);
  TfoData *choices = data_map_lightly(s, seeds, draw_dataset, &(TfoFloats){weights, count});
  return mix(s, (TfoDatasets){drawn, count}, choices, o.stop_on_empty_dataset, step);
}

OPTIONS_READER(read_choose_options, TfoDataChooseOptions, TFO_DATA_CHOOSE_DEFAULTS, 2,
               OPTION(stop_on_empty_dataset));

TfoData *tfo_data_choose_from_datasets_with(TfoScope *s, TfoDatasets inputs, const TfoData *choices,
                                            const TfoDataChooseOptions *options) {
  s = scope_on_host(s);
  const char *step = "choose_from_datasets";
  TfoDataChooseOptions o;
  if (!data_check_all(s, inputs, step) || !data_check(s, choices, step) ||
      !scope_check(s, read_choose_options(options, &o)))
    return NULL;
  TfoSpec spec = choices->specs.data[0];
  if (choices->specs.count != 1 || spec.dtype != TFO_INT64 || spec.shape.rank)
    scope_invalid(s, "%s: each element of choices must be one int64 scalar", step);
  return mix(s, inputs, choices, o.stop_on_empty_dataset, step);
}
