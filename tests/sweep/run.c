/* Building a call from its words, and running it. */
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "graph/attr.h"
#include "graph/op.h"
#include "graph/scope.h"
#include "sweep.h"

enum { MAX_FEEDS = 128, ELEMENTS_READ = 3 };

typedef struct Build {
  const Call *call;
  Mode mode;
  TfoScope *s;
  TfoOp *ops[MAX_OPS];
  int op_count;
  TfoFeed feeds[MAX_FEEDS]; /* or just the tensors to free */
  size_t feed_count;
  TfoOp *before[MAX_FEEDS]; /* what the next op waits for */
  size_t before_count;
} Build;

static const TfoSessionOptions options = {
    .field_count = 9, .inter_op_threads = 1, .intra_op_threads = 2};

static TfoOp *build_op(Build *build, const char *type);

/* Resources outlive an eager sub-scope, so each gets a name of its own. */
static const char *fresh_name(TfoScope *s) {
  static int count;
  return scope_format(s, "resource%d", count++);
}

static TfoOutput build_tensor(Build *build, const Value *value, TfoDType dtype) {
  TfoTensor *tensor = build->feed_count < MAX_FEEDS ? value_tensor(value, dtype) : NULL;
  if (!tensor) {
    scope_invalid(build->s, "calls.txt has no %s for an input", tfo_dtype_name(dtype));
    return (TfoOutput){0};
  }
  int64_t open[MAX_ITEMS];
  memset(open, -1, sizeof open);
  TfoShape shape = {open, build->mode == MODE_RANKED ? value->rank : -1};
  bool is_fed = build->mode == MODE_RANKED || build->mode == MODE_HIDDEN;
  TfoOutput output = is_fed ? tfo_placeholder(build->s, dtype, .shape = shape)
                            : constant_from_tensor(build->s, tensor);
  build->feeds[build->feed_count++] = (TfoFeed){output, tensor};
  return output;
}

static TfoOutput build_input(Build *build, const char *text, TfoDType dtype, bool is_ref) {
  TfoScope *s = build->s;
  if (*text == '@') {
    Parts parts;
    parts_read(text + 1, ":", &parts);
    return (TfoOutput){build_op(build, parts.at[0]), parts.count > 1 ? *parts.at[1] - '0' : 0};
  }
  Value value = value_read(text);
  if (value.is_variable) dtype = TFO_FLOAT;
  if (*value.string) dtype = TFO_STRING;
  if (value.dtype) dtype = value.dtype;
  TfoOutput tensor = build_tensor(build, &value, dtype);
  TfoShape shape = tfo_output_shape(tensor);
  if (is_ref && build->mode == MODE_RANKED) shape = TFO_UNKNOWN_SHAPE;
  if (is_ref) return tfo_assign(s, tfo_variable_v2(s, shape, dtype), tensor, .validate_shape = 0);
  if (!value.is_variable) return tensor;
  TfoOutput handle = tfo_var_handle_op(s, dtype, shape, .shared_name = fresh_name(s));
  build->before[build->before_count++] = tfo_assign_variable_op(s, handle, tensor);
  return handle;
}

static TfoOutputs build_inputs(Build *build, const OpDef *def, const ArgDef *input) {
  TfoDType dtype = input->dtype ? input->dtype : TFO_FLOAT;
  if (input->type_attr != NO_ATTR)
    dtype = dtype_read(word_for_attr(build->call, def, &def->attrs[input->type_attr]));
  Parts items;
  parts_read(word_for_input(build->call, def, input), "+", &items);
  TfoOutput *outputs = scope_alloc(build->s, MAX_ITEMS, sizeof *outputs);
  for (int i = 0; outputs && i < items.count; i++)
    outputs[i] = build_input(build, items.at[i], dtype, input->is_ref);
  return (TfoOutputs){outputs, items.count};
}

/* A bool is true, but false in a function of floats, so that loops end. */
static void return_listed(TfoScope *s, TfoOutputs args, void *list) {
  Parts items;
  parts_read(list, ",", &items);
  TfoOutput results[MAX_ITEMS];
  bool is_loop = args.count && tfo_output_dtype(args.data[0]) == TFO_FLOAT;
  for (int i = 0; i < items.count; i++) {
    if (strcmp(items.at[i], "dataset") == 0)
      results[i] = tfo_data_handle(tfo_data_range(s, 0, 4, 1));
    else if (strcmp(items.at[i], "same") == 0)
      results[i] = tfo_at(args, i);
    else
      results[i] = tfo_cast(s, tfo_i32(s, !is_loop), dtype_read(items.at[i]));
  }
  tfo_function_return(s, (TfoOutputs){results, items.count});
}

static TfoFunction *build_function(TfoScope *s, char *text) {
  Parts items;
  parts_read(strsep(&text, ">"), ",", &items);
  TfoSpec parameters[MAX_ITEMS];
  for (int i = 0; i < items.count; i++)
    parameters[i] = (TfoSpec){dtype_read(items.at[i]), TFO_UNKNOWN_SHAPE};
  return tfo_function(s, "f", (TfoSpecs){parameters, items.count}, return_listed, text);
}

static TfoAttr build_item(Build *build, TfoAttrKind kind, char *text) {
  TfoAttr item = {.kind = kind};
  if (kind == TFO_ATTR_INT) item.i = strtoll(text, NULL, 10);
  if (kind == TFO_ATTR_FLOAT) item.f = strtof(text, NULL);
  if (kind == TFO_ATTR_BOOL) item.b = *text == '1';
  if (kind == TFO_ATTR_DTYPE) item.dtype = dtype_read(text);
  if (kind == TFO_ATTR_FUNCTION) item.function = build_function(build->s, text);
  if (kind == TFO_ATTR_STRING)
    item.string = *text == '*' ? fresh_name(build->s) : scope_format(build->s, "%s", text);
  if (kind != TFO_ATTR_SHAPE && kind != TFO_ATTR_TENSOR) return item;
  Value value = value_read(text);
  if (kind == TFO_ATTR_SHAPE)
    item.shape = (TfoShape){scope_copy(build->s, value.dims, MAX_ITEMS, 8), value.rank};
  else if (build_tensor(build, &value, TFO_FLOAT).op)
    item.tensor = build->feeds[build->feed_count - 1].tensor;
  return item;
}

static TfoAttr build_attr(Build *build, const AttrDef *def, const char *text) {
  Parts items;
  parts_read(text, def->kind == TFO_ATTR_INTS || def->kind == TFO_ATTR_FLOATS ? "," : "+", &items);
  if (!attr_is_list(def->kind)) return build_item(build, def->kind, items.text);
  TfoAttrKind kind = attr_item_kind(def->kind);
  size_t size = attr_value_size(kind);
  char *values = scope_alloc(build->s, MAX_ITEMS, size);
  for (int i = 0; values && i < items.count; i++) {
    TfoAttr item = build_item(build, kind, items.at[i]);
    memcpy(values + i * size, &item.bytes, size);
  }
  return (TfoAttr){.kind = def->kind, .bytes = {values, items.count}};
}

static bool is_inferred(const OpDef *def, int attr) {
  for (const ArgDef *input = def->inputs; input < def->inputs + def->input_count; input++)
    if (input->type_attr == attr || input->count_attr == attr || input->type_list_attr == attr)
      return true;
  return false;
}

static TfoOp *build_op(Build *build, const char *type) {
  for (int i = 0; i < build->op_count; i++)
    if (op_is(build->ops[i], type)) return build->ops[i];
  const OpDef *def = NULL;
  if (!scope_check(build->s, def_find(type, &def))) return NULL;
  TfoOutputs inputs[DEF_MAX_ARGS];
  for (int i = 0; i < def->input_count; i++) inputs[i] = build_inputs(build, def, &def->inputs[i]);
  const char *after = word_find(build->call, def, "after");
  TfoOp *earlier = after ? build_op(build, after + 1) : NULL;
  if (earlier) build->before[build->before_count++] = earlier;
  TfoAttr attrs[DEF_MAX_ATTRS];
  size_t count = 0;
  for (int i = 0; i < def->attr_count; i++) {
    const char *text = is_inferred(def, i) ? NULL : word_for_attr(build->call, def, &def->attrs[i]);
    if (!text) continue;
    attrs[count] = build_attr(build, &def->attrs[i], text);
    attrs[count++].name = def->attrs[i].name;
  }
  TfoScope *s = build->mode == MODE_BARE ? scope_unguarded(build->s) : build->s;
  TfoOp *op =
      tfo_op_build(s, type, ((TfoOutputLists){inputs, def->input_count}), .attrs = {attrs, count},
                   .control_inputs = {build->before, build->before_count});
  if (build->op_count < MAX_OPS) build->ops[build->op_count++] = op;
  return op;
}

/* Returns the last op of the reading. */
static TfoOp *read_dataset(TfoScope *s, TfoOp *op) {
  TfoDTypes dtypes = tfo_op_attr(op, "output_types").dtypes;
  TfoShapes shapes = tfo_op_attr(op, "output_shapes").shapes;
  if (!dtypes.count) dtypes = tfo_op_attr(op, "Toutput_types").dtypes;
  const TfoDType text = TFO_STRING;
  const TfoShape scalar = TFO_SCALAR;
  if (!dtypes.count) dtypes = (TfoDTypes){&text, 1};
  if (!shapes.count) shapes = (TfoShapes){&scalar, 1};
  TfoOutput iterator = tfo_anonymous_iterator_v3(s, dtypes, shapes);
  op = tfo_make_iterator(s, op_output(op, 0), iterator);
  for (int i = 0; i < ELEMENTS_READ; i++)
    op = tfo_iterator_get_next_as_optional(s, iterator, dtypes, shapes,
                                           .control_inputs = TFO_OPS(op))
             .op;
  return op;
}

/* A value is fetched, since the engine drops a target that has no effect. */
static TfoError *run_graph(const Build *build, TfoOp *op) {
  TfoOutput first = op_output(op, 0);
  bool is_fetched = op_output_count(op) && tfo_output_dtype(first) != TFO_VARIANT &&
                    tfo_output_dtype(first) != TFO_RESOURCE;
  TfoFeeds feeds = {build->feeds, build->mode == MODE_STATIC ? 0 : build->feed_count};
  TfoSession *session;
  TfoTensor *result = NULL;
  TRY(tfo_session_new(build->s, &options, &session));
  TfoError *error =
      tfo_session_run(session, feeds, (TfoOutputs){&first, is_fetched}, TFO_OPS(op), &result);
  tfo_tensor_free(result);
  tfo_session_free(session);
  return error;
}

TfoError *call_run(const Call *call, Mode mode) {
  static TfoScope *eager;
  bool is_eager = mode == MODE_EAGER || mode == MODE_BARE;
  if (is_eager && !eager) eager = tfo_eager_new(&options);
  Build build = {call, mode, .s = is_eager ? tfo_scope_sub(eager, "call") : tfo_scope_new()};
  TfoOp *op = build_op(&build, call->def->type);
  if (op_has_trait(op, TRAIT_MAKES_DATASET) && !word_find(call, call->def, "unread"))
    op = read_dataset(build.s, op);
  TfoError *error = tfo_scope_take_error(build.s);
  if (!error && !is_eager && mode != MODE_BUILT) error = run_graph(&build, op);
  tfo_scope_free(build.s);
  for (size_t i = 0; i < build.feed_count; i++) tfo_tensor_free((TfoTensor *)build.feeds[i].tensor);
  return error;
}
