/* Variables, calls, control flow, lists and arrays. tests/flow has larger programs of them. */
#include "grad/cases.h"
#include "graph/scope.h"

static TfoOutputs only(TfoScope *s, TfoOutput y) {
  return scope_join(s, TFO_OUTPUTS(y), TFO_NO_OUTPUTS);
}

/* Replaces an input with a variable, and gives a scope in which that has the input's value. */
static TfoScope *as_variable(TfoScope *s, TfoOutput *x) {
  TfoOutput handle =
      tfo_var_handle_op(s, tfo_output_dtype(*x), tfo_output_shape(*x), .shared_name = "v");
  TfoOp *assign = tfo_assign_variable_op(s, handle, *x);
  *x = handle;
  return tfo_scope_with_control_inputs(s, TFO_OPS(assign));
}

static TfoOutputs two_reads(TfoScope *s, TfoOutput *args) {
  TfoDType dtype = tfo_output_dtype(args[0]);
  s = as_variable(s, args);
  TfoOutput first = tfo_sin(s, tfo_read_variable_op(s, args[0], dtype));
  return only(s, tfo_mul(s, first, tfo_read_variable_op(s, args[0], dtype)));
}

#define GATHER(name, ...)                                \
  static TfoOutputs name(TfoScope *s, TfoOutput *args) { \
    TfoDType dtype = tfo_output_dtype(args[0]);          \
    s = as_variable(s, args);                            \
    return only(s, __VA_ARGS__);                         \
  }

GATHER(gather, tfo_resource_gather(s, args[0], args[1], dtype))
GATHER(gather_in_batch, tfo_resource_gather(s, args[0], args[1], dtype, .batch_dims = 1))
GATHER(gather_in_batches, tfo_resource_gather(s, args[0], args[1], dtype, .batch_dims = 2))
/* Python asks the handle for its shape without waiting for the assignment, unless it has to. */
GATHER(gather_nd, tfo_resource_gather_nd(s, args[0] = tfo_identity(s, args[0]), args[1], dtype))

/* Each body mixes its last argument with an outer value, and may have an assertion, which
 * makes it stateful. */
typedef struct Mix {
  TfoOutput outer;
  bool is_stateful;
} Mix;

static TfoOutput mixed(TfoScope *s, TfoOutputs args, const Mix *mix) {
  if (mix->is_stateful) tfo_assert(s, tfo_bool(s, true), TFO_OUTPUTS(mix->outer));
  return tfo_sin(s, tfo_mul(s, tfo_exp(s, tfo_at(args, args.count - 1)), mix->outer));
}

static void mix_body(TfoScope *s, TfoOutputs args, void *mix) {
  tfo_function_return(s, TFO_OUTPUTS(mixed(s, args, mix), tfo_square(s, args.data[0])));
}

static void other_body(TfoScope *s, TfoOutputs args, void *mix) {
  (void)mix;
  tfo_function_return(s, TFO_OUTPUTS(tfo_cos(s, args.data[0]), tfo_neg(s, args.data[0])));
}

static void passes_remain(TfoScope *s, TfoOutputs args, void *mix) {
  (void)mix;
  tfo_function_return(s, TFO_OUTPUTS(tfo_greater(s, args.data[0], tfo_i32(s, 0))));
}

static void mix_pass(TfoScope *s, TfoOutputs args, void *mix) {
  tfo_function_return(s, TFO_OUTPUTS(tfo_sub(s, args.data[0], tfo_i32(s, 1)), mixed(s, args, mix)));
}

static TfoOutput int32_of(TfoScope *s, TfoOutput x) { return tfo_cast(s, x, TFO_INT32); }

static TfoOutputs call_of(TfoScope *s, const TfoOutput *args, Mix *mix) {
  TfoSpecs specs = TFO_SPECS({tfo_output_dtype(args[0]), tfo_output_shape(args[0])});
  return tfo_function_call(s, tfo_function(s, "f", specs, mix_body, mix), TFO_OUTPUTS(args[0]));
}

static TfoOutputs cond_of(TfoScope *s, const TfoOutput *args, Mix *mix) {
  return tfo_flow_cond(s, tfo_cast(s, args[2], TFO_BOOL), TFO_OUTPUTS(args[0]), mix_body,
                       other_body, mix);
}

static TfoOutputs case_of(TfoScope *s, const TfoOutput *args, Mix *mix) {
  return tfo_flow_case(s, int32_of(s, args[2]), TFO_OUTPUTS(args[0]),
                       TFO_BODIES(other_body, mix_body, other_body), mix);
}

static TfoOutputs loop_of(TfoScope *s, const TfoOutput *args, Mix *mix) {
  return tfo_flow_while(s, TFO_OUTPUTS(int32_of(s, args[2]), args[0]), passes_remain, mix_pass,
                        mix);
}

#define BOTH_KINDS(name)                                             \
  static TfoOutputs stateless_##name(TfoScope *s, TfoOutput *args) { \
    return name##_of(s, args, &(Mix){args[1], false});               \
  }                                                                  \
  static TfoOutputs stateful_##name(TfoScope *s, TfoOutput *args) {  \
    return name##_of(s, args, &(Mix){args[1], true});                \
  }

BOTH_KINDS(call)
BOTH_KINDS(cond)
BOTH_KINDS(case)
BOTH_KINDS(loop)

static TfoOutput any_shape(TfoScope *s) { return tfo_i32(s, -1); }

static TfoOutput list_of(TfoScope *s, TfoOutput x) {
  return tfo_tensor_list_from_tensor(s, x, tfo_i32s(s, TFO_INTS(2)));
}

/* Defines a builder from a list, which is stacked, or from a tensor. */
#define TENSOR(name, ...)                                \
  static TfoOutputs name(TfoScope *s, TfoOutput *args) { \
    TfoDType dtype = tfo_output_dtype(args[0]);          \
    return only(s, __VA_ARGS__);                         \
  }
#define LIST(name, ...) \
  TENSOR(name, tfo_tensor_list_stack(s, __VA_ARGS__, tfo_i32s(s, TFO_INTS(2)), dtype))

LIST(round_trip, list_of(s, args[0]))
LIST(push, tfo_tensor_list_push_back(s, list_of(s, args[0]), args[1]))
LIST(pop_rest, tfo_tensor_list_pop_back(s, list_of(s, args[0]), any_shape(s), dtype).output_handle)
TENSOR(pop_item, tfo_tensor_list_pop_back(s, list_of(s, args[0]), any_shape(s), dtype).tensor)
TENSOR(get, tfo_tensor_list_get_item(s, list_of(s, args[0]), tfo_i32(s, 1), any_shape(s), dtype))
LIST(set, tfo_tensor_list_set_item(s, list_of(s, args[0]), int32_of(s, args[2]), args[1],
                                   .resize_if_index_out_of_bounds = true))
LIST(resize, tfo_tensor_list_resize(s, list_of(s, args[0]), int32_of(s, args[1])))
TENSOR(list_gather,
       tfo_tensor_list_gather(s, list_of(s, args[0]), int32_of(s, args[1]), any_shape(s), dtype))
LIST(scatter, tfo_tensor_list_scatter(s, args[0], int32_of(s, args[1]), any_shape(s)))
LIST(scatter_v2,
     tfo_tensor_list_scatter_v2(s, args[0], int32_of(s, args[1]), any_shape(s), tfo_i32(s, 4)))
LIST(scatter_into, tfo_tensor_list_scatter_into_existing_list(s, list_of(s, args[0]), args[1],
                                                              int32_of(s, args[2])))

static TfoOutput runs_of(TfoScope *s, TfoOutput x) {
  return tfo_tensor_list_split(s, x, tfo_i32s(s, TFO_INTS(-1, 2)), tfo_i64s(s, TFO_INTS(1, 0, 3)));
}

TENSOR(split, tfo_tensor_list_get_item(s, runs_of(s, args[0]), tfo_i32(s, 2), any_shape(s), dtype))
TENSOR(concat, tfo_tensor_list_concat(s, runs_of(s, args[0]), dtype).tensor)
TENSOR(concat_v2, tfo_tensor_list_concat_v2(s, runs_of(s, args[0]), any_shape(s),
                                            tfo_i64s(s, TFO_NO_INTS), dtype)
                      .tensor)

static TfoOutputs optional(TfoScope *s, TfoOutput *args) {
  TfoDType dtype = tfo_output_dtype(args[0]);
  TfoOutput both = tfo_optional_from_value(s, TFO_OUTPUTS(args[0], args[1]));
  return tfo_optional_get_value(s, both, TFO_DTYPES(dtype, dtype),
                                TFO_SHAPES(TFO_UNKNOWN_SHAPE, TFO_UNKNOWN_SHAPE));
}

/* The first value is overwritten, and the third is erased. */
static TfoOutputs through_map(TfoScope *s, TfoOutput *args) {
  TfoDType dtype = tfo_output_dtype(args[0]);
  TfoOutput map = tfo_empty_tensor_map(s), key = tfo_i32(s, 0);
  for (int i = 0; i < 3; i++) map = tfo_tensor_map_insert(s, map, tfo_i32(s, i / 2), args[i]);
  TfoOutput rest = tfo_tensor_map_erase(s, map, tfo_i32(s, 1), dtype);
  return only(s, tfo_mul(s, tfo_tensor_map_lookup(s, map, key, dtype),
                         tfo_tensor_map_lookup(s, rest, key, dtype)));
}

static TfoOp *array_op(TfoScope *s, const char *verb, const char *version, TfoOutputs inputs,
                       TfoDType dtype) {
  TfoOutputs lists[4];
  for (size_t i = 0; i < inputs.count; i++) lists[i] = (TfoOutputs){inputs.data + i, 1};
  const TfoAttr attrs[] = {{"dtype", TFO_ATTR_DTYPE, .dtype = dtype},
                           {"clear_after_read", TFO_ATTR_BOOL, .b = false}};
  return tfo_op_build(s, scope_format(s, "TensorArray%s%s", verb, version),
                      ((TfoOutputLists){lists, inputs.count}),
                      .attrs = {attrs, (size_t)(dtype != TFO_NO_DTYPE) + !*verb});
}

/* Fills two arrays, from x[4,2] and x[2], and reads them in each way. */
static TfoOutputs arrays_of(TfoScope *s, const TfoOutput *args, const char *version) {
#define OP(verb, dtype, ...) \
  ((TfoOutput){array_op(s, verb, version, TFO_OUTPUTS(__VA_ARGS__), dtype), 0})
  TfoDType dtype = tfo_output_dtype(args[0]);
  TfoOutput start = tfo_f32(s, 0);
  TfoOutput rows = OP("", dtype, tfo_i32(s, 5));
  TfoOutput flow = OP("Scatter", 0, rows, tfo_i32s(s, TFO_INTS(3, 0, 4, 1)), args[0], start);
  flow = OP("Write", 0, rows, tfo_i32(s, 2), args[1], flow);
  TfoOutput runs = OP("", dtype, tfo_i32(s, 3));
  TfoOutput split = OP("Split", 0, runs, args[0], tfo_i64s(s, TFO_INTS(1, 0, 3)), start);
  TfoOutputs ys =
      TFO_OUTPUTS(OP("Read", dtype, rows, tfo_i32(s, 2), flow),
                  OP("Gather", dtype, rows, tfo_i32s(s, TFO_INTS(4, 2, 4)), flow),
                  OP("Read", dtype, runs, tfo_i32(s, 2), split), OP("Concat", dtype, runs, split));
  return scope_join(s, ys, TFO_NO_OUTPUTS);
#undef OP
}

static TfoOutputs arrays_v1(TfoScope *s, TfoOutput *args) { return arrays_of(s, args, ""); }
static TfoOutputs arrays_v2(TfoScope *s, TfoOutput *args) { return arrays_of(s, args, "V2"); }
static TfoOutputs arrays_v3(TfoScope *s, TfoOutput *args) { return arrays_of(s, args, "V3"); }

#define ARRAYS(v)                                                                         \
  "TensorArrayScatter" v "+TensorArrayWrite" v "+TensorArraySplit" v "+TensorArrayRead" v \
  "+TensorArrayGather" v "+TensorArrayConcat" v "(x[4,2], x[2])"

const Case flow_cases[] = {
    {"Identity(x[2,3])", COMPLEX | SECOND},
    {"IdentityN({x[2,3], x[2]})", COMPLEX | SECOND},
    {"ReadVariableOp(x[2,3])", SECOND, two_reads},
    {"ResourceGather(x[4,2], [3,0,3])", SECOND, gather},
    {"ResourceGather(x[4,2,2], [[3,0],[1,3]])", 0, gather},
    {"ResourceGather(x[4], 2)", 0, gather},
    {"ResourceGather(x[2,3,2], [[2,0,2],[1,1,0]])", NO_PYTHON, gather_in_batch},
    {"ResourceGather(x[2,2,3], [[2,0],[1,1]])", NO_PYTHON, gather_in_batches},
    {"ResourceGatherNd(x[3,2], [[2],[0],[2]])", 0, gather_nd},
    {"ResourceGatherNd(x[3,2,2], [[[2,1]],[[2,1]]])", 0, gather_nd},

    {"PartitionedCall(x[2,3], x[3])", SECOND, stateless_call},
    {"StatefulPartitionedCall(x[2,3], x[3])", SECOND, stateful_call},
    {"StatelessIf(x[2,3], x[3], 1)", SECOND, stateless_cond},
    {"StatelessIf(x[2,3], x[3], 0)", 0, stateless_cond},
    {"If(x[2,3], x[3], 1)", 0, stateful_cond},
    {"StatelessCase(x[2,3], x[3], 1)", SECOND, stateless_case},
    {"Case(x[2,3], x[3], 1)", 0, stateful_case},
    {"Case(x[2,3], x[3], 7)", 0, stateful_case},
    {"StatelessWhile(x[2,3], x[3], 2)", SECOND, stateless_loop},
    {"StatelessWhile(x[2,3], x[3], 0)", 0, stateless_loop},
    {"While(x[2,3], x[3], 3)", 0, stateful_loop},

    {"TensorListFromTensor+TensorListStack(x[3,2])", SECOND, round_trip},
    {"TensorListPushBack(x[3,2], x[2])", SECOND, push},
    {"TensorListPopBack(x[3,2])", 0, pop_rest},
    {"TensorListPopBack(x[3,2])", NO_PYTHON, pop_item},
    {"TensorListGetItem(x[3,2])", SECOND, get},
    {"TensorListSetItem(x[3,2], x[2], 1)", SECOND, set},
    {"TensorListSetItem(x[3,2], x[2], 4)", 0, set},
    {"TensorListResize(x[3,2], 2)", 0, resize},
    {"TensorListResize(x[3,2], 5)", 0, resize},
    {"TensorListGather(x[3,2], [2,0])", 0, list_gather},
    {"TensorListGather(x[3,2], [2,0,2])", NO_PYTHON | SECOND, list_gather},
    {"TensorListScatter(x[3,2], [2,0,3])", 0, scatter},
    {"TensorListScatterV2(x[3,2], [2,0,1])", 0, scatter_v2},
    {"TensorListScatterV2(x[3,2], [2,0,2])", NO_PYTHON | SECOND, scatter_v2},
    {"TensorListScatterIntoExistingList(x[3,2], x[2,2], [2,0])", 0, scatter_into},
    {"TensorListScatterIntoExistingList(x[3,2], x[3,2], [3,1,1])", NO_PYTHON, scatter_into},
    {"TensorListSplit(x[4,2])", 0, split},
    {"TensorListConcat(x[4,2])", 0, concat},
    {"TensorListConcatV2(x[4,2])", 0, concat_v2},
    {"OptionalFromValue+OptionalGetValue(x[2,3], x[2])", SECOND, optional},
    {"TensorMapInsert+TensorMapErase+TensorMapLookup(x[2], x[2], x[3])", NO_PYTHON, through_map},
    {"CompositeTensorVariantToComponents(CompositeTensorVariantFromComponents({x[2], [1,0]}, "
     "metadata=''), metadata='', Tcomponents=[same,index])",
     NO_PYTHON},

    {ARRAYS("V3"), 0, arrays_v3},
    {ARRAYS("V2"), OLD_GRAPH | GRAPH_ONLY | NO_PYTHON, arrays_v2},
    {ARRAYS(""), OLD_GRAPH | GRAPH_ONLY | NO_PYTHON, arrays_v1},
    {NULL},
};
