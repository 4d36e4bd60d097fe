/* The ops behind each request of an iterator.
 *
 * A graph would make its dataset anew for each MakeIterator, with an empty cache and the first
 * order of each shuffle. So MAKE keeps the dataset, and OPEN reads that. It is kept in a table,
 * which goes with its kernel; a variable would outlive the resources of those steps, and the engine
 * would warn of it. */
#include <tfops/constant.h>
#include <tfops/eager.h>
#include <tfops/ops.h>

#include "data/iterator.h"
#include "data/passes.h"

/* SerializeIterator's policy for functions with state outside the iterator: save the rest. */
enum { IGNORE_EXTERNAL_STATE = 1 };

/* The table's keys. Before these, each Track is the key of its dataset. */
enum { KEY_AS_BUILT = TRACK_COUNT, KEY_FACTS, KEY_VALUES, KEY_COUNT };

static TfoOutput find_kept(TfoScope *s, const TfoDataIterator *it, int key) {
  return tfo_lookup_table_find_v2(s, it->kept, tfo_i64(s, key), tfo_optional_none(s));
}

static TfoOutput pack_ints(TfoScope *s, OutputVector scalars) {
  return scalars.count ? tfo_pack(s, outputs_of(scalars)) : tfo_i64s(s, TFO_NO_INTS);
}

static TfoOutput zip_probes(TfoScope *s, const StepList *steps, Track track) {
  OutputVector probes = steps_probes(s, steps, track);
  if (!probes.count) return FAILED_OUTPUT;
  Chain like = chain_range(s, 0), zip = chain_like(like, probes.data[0]);
  for (size_t i = 1; i < probes.count; i++)
    zip = chain_zip(s, zip, chain_like(like, probes.data[i]));
  return chain_untuned(s, zip, NULL);
}

/* Failed values among `kept` are left out. */
static Plan keep(TfoScope *s, const TfoDataIterator *it, const StepList *steps, TfoOutput seeds,
                 TfoOutput values) {
  TfoOutput settings = pack_ints(s, steps_settings(s, steps));
  TfoOutput kept[KEY_COUNT] = {
      [ELEMENTS] = chain_finalize(s, chain_like(chain_of(it->data), steps->handle)),
      [DRAWS] = zip_probes(s, steps, DRAWS),
      [CACHES] = zip_probes(s, steps, CACHES),
      [KEY_AS_BUILT] = steps->handle,
      [KEY_FACTS] = tfo_optional_from_value(s, TFO_OUTPUTS(seeds, settings)),
      [KEY_VALUES] = values,
  };
  TfoOp *inserts[KEY_COUNT];
  size_t count = 0;
  for (int key = 0; key < KEY_COUNT; key++)
    if (kept[key].op)
      inserts[count++] = tfo_lookup_table_insert_v2(s, it->kept, tfo_i64(s, key), kept[key]);
  return (Plan){.target = tfo_no_op(s, .control_inputs = ((TfoOps){inserts, count}))};
}

static bool may_be_remade(const TfoDataIterator *it) {
  return it->outline.seed_count || it->outline.has_guards;
}

static Plan plan_make(TfoScope *s, const TfoDataIterator *it) {
  StepList steps = steps_of(s, it->data->handle);
  TfoOutput values = may_be_remade(it) && !tfo_eager_is_on(s)
                         ? tfo_optional_from_value(s, outputs_of(steps.values))
                         : FAILED_OUTPUT;
  return keep(s, it, &steps, pack_ints(s, steps_seeds(s, &steps)), values);
}

/* The values that the steps had at MAKE, which in a graph may have been fed. */
static TfoOutputs kept_values(TfoScope *s, const TfoDataIterator *it, const StepList *steps) {
  TfoOutputs values = outputs_of(steps->values);
  if (tfo_eager_is_on(s)) return values;
  TfoDType *dtypes = scope_alloc(s, values.count, sizeof *dtypes);
  TfoShape *shapes = scope_alloc(s, values.count, sizeof *shapes);
  if (!shapes) return failed_outputs();
  for (size_t i = 0; i < values.count; i++) {
    dtypes[i] = tfo_output_dtype(values.data[i]);
    shapes[i] = tfo_output_shape(values.data[i]);
  }
  return tfo_optional_get_value(s, find_kept(s, it, KEY_VALUES),
                                ((TfoDTypes){dtypes, values.count}),
                                ((TfoShapes){shapes, values.count}));
}

static Plan plan_remake(TfoScope *s, const TfoDataIterator *it, bool as_released) {
  if (as_released ? !it->outline.has_guards : !may_be_remade(it)) return (Plan){0};
  StepList steps = steps_of(s, it->data->handle);
  if (outline_of(s, &steps).layout != it->outline.layout)
    scope_fail(s, TFO_FAILED_PRECONDITION, "the scope of some of the dataset's steps was freed");
  TfoOutputs kept = kept_values(s, it, &steps);
  TfoOutput *values = scope_copy(s, kept.data, kept.count, sizeof *values);
  if (!values) return (Plan){0};
  for (size_t i = 0, seed = 0; i < kept.count; i++)
    if (is_drawn_seed(steps.values.data[i]))
      values[i] = tfo_gather(s, it->seeds, tfo_i64(s, (int64_t)seed++));
  TfoOutput copy = (as_released ? steps_copy_as_released : steps_copy)(
      s, &steps, (TfoOutputs){values, kept.count});
  StepList copies = steps_of(s, copy);
  return keep(s, it, &copies, it->seeds, FAILED_OUTPUT);
}

static Plan plan_facts(TfoScope *s, const TfoDataIterator *it) {
  return (Plan){.fetches = tfo_optional_get_value(s, find_kept(s, it, KEY_FACTS),
                                                  TFO_DTYPES(TFO_INT64, TFO_INT64),
                                                  TFO_SHAPES(TFO_SHAPE(-1), TFO_SHAPE(-1)))};
}

static void give_element(TfoScope *body, TfoOutputs optional, void *user) {
  const TfoData *data = user;
  tfo_function_return(body,
                      tfo_optional_get_value(body, optional.data[0], data->dtypes, data->shapes));
}

static void give_blank(TfoScope *body, TfoOutputs optional, void *data) {
  (void)optional;
  tfo_function_return(body, data_blank_element(body, data));
}

static bool is_true(TfoScope *s, TfoOutput flag) {
  TfoTensor *value = NULL;
  bool truth = scope_ok(s) && scope_check(s, tfo_output_value(flag, &value)) &&
               *(const bool *)tfo_tensor_data(value);
  tfo_tensor_free(value);
  return truth;
}

static TfoOutputs unwrap(TfoScope *s, const TfoData *data, TfoOutput optional, TfoOutput present) {
  if (tfo_eager_is_on(s))
    return is_true(s, present) ? tfo_optional_get_value(s, optional, data->dtypes, data->shapes)
                               : data_blank_element(s, data);
  TfoSpecs parameters = TFO_SPECS({TFO_VARIANT, TFO_SCALAR});
  TfoFunction *element = tfo_function(s, "element", parameters, give_element, (void *)data);
  TfoFunction *blank = tfo_function(s, "blank", parameters, give_blank, (void *)data);
  return tfo_stateless_if(s, present, TFO_OUTPUTS(optional), data->dtypes, element, blank,
                          .output_shapes = data->shapes);
}

TfoDataElement iterator_pull(TfoScope *s, const TfoDataIterator *it, TfoOutput optional) {
  TfoOutput present = tfo_optional_has_value(s, optional);
  return (TfoDataElement){present, data_label(s, it->data, unwrap(s, it->data, optional, present))};
}

/* unwrap for values that nobody reads at the end. A bare Switch takes a quarter less time a run. */
static TfoOutputs unwrap_cheaply(TfoScope *s, const TfoData *data, TfoOutput optional,
                                 TfoOutput present) {
  TfoSwitchOutputs branches = tfo_switch(s, optional, present);
  TfoOutputs values = tfo_optional_get_value(s, branches.output_true, data->dtypes, data->shapes);
  TfoScope *end =
      tfo_scope_with_control_inputs(s, TFO_OPS(tfo_identity(s, branches.output_false).op));
  TfoOutput *merged = scope_alloc(s, values.count, sizeof *merged);
  for (size_t i = 0; merged && i < values.count; i++) {
    TfoOutput blank = data_zeros(end, (TfoSpec){data->dtypes.data[i], TFO_SCALAR});
    merged[i] = tfo_merge(s, TFO_OUTPUTS(values.data[i], blank)).output;
  }
  return merged ? (TfoOutputs){merged, values.count} : failed_outputs();
}

/* The values, and then whether they are present. An optional, unlike IteratorGetNext, tells of the
 * end without an error or a log line. */
static Plan plan_next(TfoScope *s, const TfoDataIterator *it) {
  const TfoData *data = it->data;
  TfoOutput optional =
      tfo_iterator_get_next_as_optional(s, it->tracks[ELEMENTS], data->dtypes, data->shapes);
  TfoOutput present = tfo_optional_has_value(s, optional);
  TfoOutputs values = (tfo_eager_is_on(s) ? unwrap : unwrap_cheaply)(s, data, optional, present);
  return (Plan){.fetches = scope_join(s, values, TFO_OUTPUTS(present))};
}

static Plan plan_open(TfoScope *s, const TfoDataIterator *it, Track track, int key) {
  return (Plan){.target = tfo_make_iterator(s, find_kept(s, it, key), it->tracks[track])};
}

static Plan plan_save(TfoScope *s, TfoOutput track) {
  TfoOutput state =
      tfo_serialize_iterator(s, track, .external_state_policy = IGNORE_EXTERNAL_STATE);
  return (Plan){.fetches =
                    scope_join(s, TFO_OUTPUTS(tfo_serialize_tensor(s, state)), TFO_NO_OUTPUTS)};
}

static Plan plan_for_track(TfoScope *s, const TfoDataIterator *it, Request request) {
  Track track = (request - OPEN) % TRACK_COUNT;
  if (!it->tracks[track].op) return (Plan){0};
  if (request < SAVE) return plan_open(s, it, track, track);
  if (request < RESTORE) return plan_save(s, it->tracks[track]);
  TfoOutput state = tfo_parse_tensor(s, it->state, TFO_VARIANT);
  return (Plan){.target = tfo_deserialize_iterator(s, it->tracks[track], state)};
}

Plan iterator_plan(TfoScope *s, const TfoDataIterator *it, Request request) {
  switch (request) {
    case MAKE: return plan_make(s, it);
    case REMAKE: return plan_remake(s, it, false);
    case REMAKE_AS_RELEASED: return plan_remake(s, it, true);
    case FACTS: return plan_facts(s, it);
    case NEXT: return plan_next(s, it);
    case OPEN_AS_RELEASED: return plan_open(s, it, ELEMENTS, KEY_AS_BUILT);
    default: return plan_for_track(s, it, request);
  }
}
