/* Copying the kept ops. They go as messages, which unlike builders can express every imported op.
 */
#include <string.h>
#include <tfops/graph.h>
#include <tfops/ops.h>

#include "base/message.h"
#include "graph/function.h"
#include "graph/op.h"
#include "model/export.h"

static char *stand_in_name(const Export *job, const char *kind, size_t index) {
  return scope_format(job->target, "%s/%s_%zu", job->prefix, kind, index);
}

char *export_tensor_name(const Export *job, TfoOutput output) {
  output = export_follow(job, output);
  const char *name = tfo_op_name(output.op);
  int asset = positions_find(&job->asset_positions, output);
  int cut = positions_find(&job->cut_positions, output);
  if (asset >= 0)
    name = stand_in_name(job, "asset", asset);
  else if (cut >= 0)
    name = stand_in_name(job, "input", cut);
  bool stands_in = asset >= 0 || cut >= 0;
  return name ? scope_format(job->target, "%s:%d", name, stands_in ? 0 : output.index) : NULL;
}

/* Loaders feed an asset's path to the init op alone, so that op stores it for the signatures. */
static void build_asset(const Export *job, TfoScope *s, size_t index) {
  const char *home = stand_in_name(job, "asset_variable", index);
  TfoOutput variable =
      tfo_var_handle_op(s, TFO_STRING, TFO_SCALAR, .shared_name = home, .name = home);
  TfoOutput stored = tfo_read_variable_op(s, variable, TFO_STRING,
                                          .name = stand_in_name(job, "asset_read", index));
  TfoOutput path = tfo_identity(s, stored, .name = stand_in_name(job, "asset", index));
  tfo_assign_variable_op(s, variable, path, .name = stand_in_name(job, "asset_store", index));
}

TfoOp *export_asset_store(const Export *job, size_t index) {
  return tfo_scope_find(job->target, stand_in_name(job, "asset_store", index)).op;
}

static TfoError *serialize_stand_ins(const Export *job, TfoBytes *bytes) {
  TfoScope *root = tfo_scope_new(), *s = scope_unguarded(root);
  for (size_t i = 0; i < job->cuts.count; i++)
    tfo_placeholder(s, tfo_output_dtype(job->cuts.data[i]),
                    .shape = tfo_output_shape(job->cuts.data[i]),
                    .name = stand_in_name(job, "input", i));
  for (size_t i = 0; i < job->assets.count; i++) build_asset(job, s, i);
  TfoError *error = tfo_graph_save_bytes(root, bytes);
  tfo_scope_free(root);
  return error;
}

typedef struct Copy {
  Export *job;
  Map unused; /* the source's functions by name, until they are needed */
  Pb__FunctionLibrary library;
} Copy;

static void need_function(Copy *copy, const char *name) {
  Pb__FunctionDef *function = name ? map_get(&copy->unused, name) : NULL;
  if (function && map_put(&copy->unused, function->signature->name, NULL))
    copy->library.function[copy->library.n_function++] = function;
}

/* For a node of the graph or of a function. */
static TfoError *admit_node(Copy *copy, Pb__NodeDef *node) {
  if (strstr(node->op, "TPUEmbedding"))
    return error_new(
        TFO_UNIMPLEMENTED,
        "'%s' is a %s op, which a server cannot run; only tfo_embedding_lookup, outside "
        "any function, is turned into stock ops",
        node->name, node->op);
  if (strncmp(node->op, "_TfopsLstm", strlen("_TfopsLstm")) == 0)
    return error_new(TFO_UNIMPLEMENTED,
                     "'%s' is an LSTM in training, which only tfops can run; build the model in a "
                     "scope that does not train, or give the layer .unroll",
                     node->name);
  if (strncmp(node->op, "_Tfops", strlen("_Tfops")) == 0)
    return error_new(TFO_UNIMPLEMENTED,
                     "'%s' is a part of a dataset that only tfops can run; make the dataset's "
                     "elements inputs",
                     node->name);
  if (node->device && *node->device) *node->device = '\0';
  need_function(copy, node->op);
  const char *callee;
  for (size_t i = 0; (callee = node_callee(node, i)); i++) need_function(copy, callee);
  return NULL;
}

/* The result borrows from `node`. Colocation goes with the devices; it may name a dropped op. */
static Pb__NodeDef *rewire(const Export *job, const Pb__NodeDef *node, const TfoOp *op) {
  TfoScope *s = job->target;
  Pb__NodeDef *copy = scope_copy(s, node, 1, sizeof *node);
  char **inputs = scope_alloc(s, op_input_count(op) + op_control_count(op), sizeof *inputs);
  Pb__AttrEntry **attrs = scope_alloc(s, node->n_attr, sizeof *attrs);
  if (!scope_ok(s)) return NULL;
  copy->input = inputs;
  copy->attr = attrs;
  copy->n_input = copy->n_attr = 0;
  for (int i = 0; i < op_input_count(op); i++)
    inputs[copy->n_input++] = export_tensor_name(job, op_input(op, i));
  for (int i = 0; i < op_control_count(op); i++)
    if (walk_has(&job->kept, op_control(op, i)))
      inputs[copy->n_input++] = scope_format(s, "^%s", tfo_op_name(op_control(op, i)));
  for (size_t i = 0; i < node->n_attr; i++)
    if (strcmp(node->attr[i]->key, "_class") != 0) attrs[copy->n_attr++] = node->attr[i];
  return copy;
}

/* Adds the functions that those so far call, and their own gradients. */
static TfoError *close_library(Copy *copy, const Pb__FunctionLibrary *whole) {
  Pb__FunctionLibrary *library = &copy->library;
  library->gradients =
      scope_alloc(copy->job->target, whole->n_gradients, sizeof *library->gradients);
  for (size_t i = 0; library->gradients && i < library->n_function; i++) {
    const Pb__FunctionDef *function = library->function[i];
    for (size_t j = 0; j < function->n_node_def; j++) TRY(admit_node(copy, function->node_def[j]));
    for (size_t j = 0; j < whole->n_gradients; j++) {
      if (strcmp(whole->gradients[j]->function, function->signature->name) != 0) continue;
      library->gradients[library->n_gradients++] = whole->gradients[j];
      need_function(copy, whole->gradients[j]->gradient);
    }
  }
  return NULL;
}

static TfoError *prune(Copy *copy, const Pb__GraphDef *whole, Pb__GraphDef *part) {
  const Export *job = copy->job;
  size_t function_count = whole->library ? whole->library->n_function : 0;
  *part = *whole;
  part->library = &copy->library;
  part->n_node = 0;
  part->node = scope_alloc(job->target, job->kept.ops.count, sizeof *part->node);
  copy->library.function = scope_alloc(job->target, function_count, sizeof(Pb__FunctionDef *));
  TRY(scope_status(job->target));
  if (!map_reserve(&copy->unused, 2 * function_count)) return error_no_memory();
  for (size_t i = 0; i < function_count; i++)
    map_put(&copy->unused, whole->library->function[i]->signature->name,
            whole->library->function[i]);
  for (size_t i = 0; i < whole->n_node; i++) {
    const TfoOp *op = scope_find_op(job->source, whole->node[i]->name);
    if (!walk_has(&job->kept, op)) continue;
    TRY(admit_node(copy, whole->node[i]));
    part->node[part->n_node++] = rewire(job, whole->node[i], op);
  }
  if (whole->library) TRY(close_library(copy, whole->library));
  return scope_status(job->target);
}

static TfoError *import_kept(Export *job, const Pb__GraphDef *whole) {
  Copy copy = {job, .library = PB__FUNCTION_LIBRARY__INIT};
  Pb__GraphDef part;
  TfoBytes stand_ins = {0}, merged = {0};
  TfoError *error = prune(&copy, whole, &part);
  if (!error) error = serialize_stand_ins(job, &stand_ins);
  if (!error) error = message_append(stand_ins, &part.base, &merged);
  if (!error) error = tfo_graph_load_bytes(job->target, merged);
  tfo_bytes_free(&merged);
  tfo_bytes_free(&stand_ins);
  map_free(&copy.unused);
  return error;
}

TfoError *export_graph(Export *job) {
  TfoBytes bytes;
  TRY(tfo_graph_save_bytes(job->source, &bytes));
  Pb__GraphDef *whole = pb__graph_def__unpack(NULL, bytes.size, bytes.data);
  tfo_bytes_free(&bytes);
  if (!whole) return error_no_memory();
  TfoError *error = import_kept(job, whole);
  pb__graph_def__free_unpacked(whole, NULL);
  return error;
}
