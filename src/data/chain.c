#include "data/chain.h"

#include <tfops/constant.h>
#include <tfops/data_steps.h>
#include <tfops/op.h>
#include <tfops/ops.h>

static const TfoDType count_dtype = TFO_INT64;
static const TfoShape count_shape = {NULL, 0};

TfoOutput build_with_role(TfoScope *s, const char *role, const char *type, TfoOutputs inputs,
                          const Chain *like) {
  TfoOutputs *lists = scope_alloc(s, inputs.count, sizeof *lists);
  if (!lists) return FAILED_OUTPUT;
  for (size_t i = 0; i < inputs.count; i++) lists[i] = (TfoOutputs){&inputs.data[i], 1};
  TfoAttr attrs[3] = {{role, TFO_ATTR_BOOL, .b = true}};
  if (like) {
    attrs[1] = (TfoAttr){"output_types", TFO_ATTR_DTYPES, .dtypes = like->dtypes};
    attrs[2] = (TfoAttr){"output_shapes", TFO_ATTR_SHAPES, .shapes = like->shapes};
  }
  TfoOp *op = tfo_op_build(scope_unguarded(s), type, ((TfoOutputLists){lists, inputs.count}),
                           .attrs = ((TfoAttrs){attrs, like ? 3 : 1}));
  return tfo_at(tfo_op_outputs(op), 0);
}

bool op_has_role(const TfoOp *op, const char *role) {
  return tfo_op_attr(op, role).kind == TFO_ATTR_BOOL;
}

Chain chain_of(const TfoData *data) {
  return (Chain){tfo_data_handle(data), tfo_data_dtypes(data), tfo_data_shapes(data)};
}

static Chain failed_chain(void) { return chain_of(NULL); }

/* A chain without a handle, whose components are those of `first` and then those of `second`. */
static Chain join_components(TfoScope *s, Chain first, Chain second) {
  size_t split = first.dtypes.count, count = split + second.dtypes.count;
  TfoDType *dtypes = scope_alloc(s, count, sizeof *dtypes);
  TfoShape *shapes = scope_alloc(s, count, sizeof *shapes);
  if (!shapes) return failed_chain();
  for (size_t i = 0; i < count; i++) {
    dtypes[i] = i < split ? first.dtypes.data[i] : second.dtypes.data[i - split];
    shapes[i] = i < split ? first.shapes.data[i] : second.shapes.data[i - split];
  }
  return (Chain){FAILED_OUTPUT, {dtypes, count}, {shapes, count}};
}

static Chain counts(void) { return (Chain){FAILED_OUTPUT, {&count_dtype, 1}, {&count_shape, 1}}; }

static TfoFunction *function_of(TfoScope *s, const char *name, Chain parameters, TfoBody build,
                                void *user) {
  TfoSpec *specs = scope_alloc(s, parameters.dtypes.count, sizeof *specs);
  if (!specs) return NULL;
  for (size_t i = 0; i < parameters.dtypes.count; i++)
    specs[i] = (TfoSpec){parameters.dtypes.data[i], parameters.shapes.data[i]};
  return tfo_function(s, name, (TfoSpecs){specs, parameters.dtypes.count}, build, user);
}

Chain chain_range(TfoScope *s, int64_t stop) {
  Chain like = counts();
  return chain_like(like, tfo_range_dataset(scope_unguarded(s), tfo_i64(s, 0), tfo_i64(s, stop),
                                            tfo_i64(s, 1), like.dtypes, like.shapes));
}

Chain chain_once(TfoScope *s, TfoOutputs element) { return chain_of(tfo_data_tensors(s, element)); }

static Chain repeat_forever(TfoScope *s, TfoOutputs element) {
  Chain once = chain_once(s, element);
  return chain_like(once, tfo_repeat_dataset(scope_unguarded(s), once.handle,
                                             tfo_i64(s, TFO_DATA_ALL), once.dtypes, once.shapes));
}

Chain chain_zip(TfoScope *s, Chain first, Chain second) {
  Chain like = join_components(s, first, second);
  return chain_like(like,
                    tfo_zip_dataset(scope_unguarded(s), TFO_OUTPUTS(first.handle, second.handle),
                                    like.dtypes, like.shapes));
}

Chain chain_concatenate(TfoScope *s, Chain first, Chain second) {
  return chain_like(first, tfo_concatenate_dataset(scope_unguarded(s), first.handle, second.handle,
                                                   first.dtypes, first.shapes));
}

/* A callback, and how its function is to run. */
typedef struct Marked {
  void (*mark)(TfoScope *body);
  TfoBody build;
  void *user;
} Marked;

static void build_marked(TfoScope *body, TfoOutputs parameters, void *user) {
  const Marked *marked = user;
  marked->mark(body);
  marked->build(body, parameters, marked->user);
}

Chain chain_flat_map(TfoScope *s, Chain input, const char *name, TfoBody expand, void *user,
                     Chain like) {
  TfoFunction *f =
      function_of(s, name, input, build_marked, &(Marked){data_run_as_built, expand, user});
  return chain_like(
      like, tfo_flat_map_dataset(scope_unguarded(s), input.handle, tfo_function_captures(f), f,
                                 like.dtypes, like.shapes));
}

Chain chain_scan(TfoScope *s, Chain input, const char *name, TfoBody step, void *user) {
  TfoFunction *f = function_of(s, name, join_components(s, counts(), input), build_marked,
                               &(Marked){data_run_on_reader, step, user});
  if (!f) return failed_chain();
  TfoDTypes dtypes = tfo_function_result_dtypes(f);
  TfoShapes shapes = tfo_function_result_shapes(f);
  Chain like = {.dtypes = {dtypes.data + 1, dtypes.count - 1},
                .shapes = {shapes.data + 1, shapes.count - 1}};
  return chain_like(like, tfo_scan_dataset(scope_unguarded(s), input.handle,
                                           TFO_OUTPUTS(tfo_i64(s, 0)), tfo_function_captures(f), f,
                                           like.dtypes, like.shapes, .preserve_cardinality = true));
}

static Chain take_while(TfoScope *s, Chain input, const char *name, TfoBody test, void *user) {
  TfoFunction *f =
      function_of(s, name, input, build_marked, &(Marked){data_run_as_built, test, user});
  return chain_like(
      input, tfo_take_while_dataset(scope_unguarded(s), input.handle, tfo_function_captures(f), f,
                                    input.dtypes, input.shapes));
}

static TfoOutputs chain_blank(TfoScope *s, Chain like) {
  TfoOutput *values = scope_alloc(s, like.dtypes.count, sizeof *values);
  if (!values) return failed_outputs();
  for (size_t i = 0; i < like.dtypes.count; i++)
    values[i] = data_zeros(s, (TfoSpec){like.dtypes.data[i], like.shapes.data[i]});
  return (TfoOutputs){values, like.dtypes.count};
}

Chain chain_flagged(TfoScope *s, Chain input) {
  return join_components(s, input, (Chain){FAILED_OUTPUT, TFO_DTYPES(TFO_BOOL), {&count_shape, 1}});
}

Chain chain_flag(TfoScope *s, Chain input) {
  Chain present = chain_zip(s, input, repeat_forever(s, TFO_OUTPUTS(tfo_bool(s, true))));
  TfoOutputs absent = scope_join(s, chain_blank(s, input), TFO_OUTPUTS(tfo_bool(s, false)));
  return chain_concatenate(s, present, repeat_forever(s, absent));
}

static void give_last(TfoScope *s, TfoOutputs element, void *user) {
  (void)user;
  tfo_function_return(s, TFO_OUTPUTS(element.data[element.count - 1]));
}

static void drop_last(TfoScope *s, TfoOutputs values, void *user) {
  (void)user;
  tfo_function_return(s, (TfoOutputs){values.data, values.count - 1});
}

/* The engine does not run a function that only picks among its arguments. It would give a map to
 * other threads, but leaves a scan alone. */
Chain chain_unflag(TfoScope *s, Chain input) {
  return chain_scan(s, take_while(s, input, "flag", give_last, NULL), "unflag", drop_last, NULL);
}

static void give_false(TfoScope *s, TfoOutputs element, void *user) {
  (void)element, (void)user;
  tfo_function_return(s, TFO_OUTPUTS(tfo_bool(s, false)));
}

static void never_called(TfoScope *s, TfoOutputs element, void *user) {
  (void)element, (void)user;
  tfo_function_return(s, TFO_OUTPUTS(tfo_optional_none(s)));
}

/* The engine starts no function for a cancelled iterator. The flat map only declares the dtypes. */
Chain chain_ending(TfoScope *s, Chain like, TfoBody ending, void *user) {
  Chain none =
      take_while(s, chain_range(s, INT64_MAX), "ending", ending ? ending : give_false, user);
  return chain_flat_map(s, none, "nothing", never_called, NULL, like);
}
