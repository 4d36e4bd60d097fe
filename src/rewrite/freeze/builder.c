#include "rewrite/freeze/builder.h"

#include <string.h>
#include <tfops/tensor.h>

#include "base/error.h"
#include "graph/op_def.h"
#include "tensor/shape.h"
#include "tensor/tensor.h"

static FlatValue *new_values(Builder *builder, FlatNode *node, size_t count) {
  FlatValue *values = arena_alloc(builder->arena, count, sizeof *values);
  for (size_t i = 0; values && i < count; i++)
    values[i] = (FlatValue){.node = node,
                            .index = (int)i,
                            .id = builder->graph->value_count++,
                            .shape = TFO_UNKNOWN_SHAPE};
  return values;
}

TfoError *builder_begin(Builder *builder, size_t input_count, size_t output_count) {
  FlatGraph *graph = builder->graph;
  FlatValue *inputs = new_values(builder, NULL, input_count);
  graph->inputs = arena_alloc(builder->arena, input_count, sizeof(FlatValue *));
  graph->outputs = arena_alloc(builder->arena, output_count, sizeof(FlatValue *));
  if (!inputs || !graph->inputs || !graph->outputs) return error_no_memory();
  for (size_t i = 0; i < input_count; i++) graph->inputs[i] = &inputs[i];
  graph->input_count = input_count;
  graph->output_count = output_count;
  return NULL;
}

TfoError *builder_add(Builder *builder, const FlatNode *like, FlatValue *const *inputs,
                      FlatNode **node) {
  FlatNode *added = *node = arena_copy(builder->arena, like, 1, sizeof *like);
  if (!added) return error_no_memory();
  added->inputs = arena_copy(builder->arena, inputs, like->input_count, sizeof(FlatValue *));
  added->outputs = new_values(builder, added, like->output_count);
  bool is_whole = added->inputs && added->outputs && vector_push(&builder->nodes, added);
  return is_whole ? NULL : error_no_memory();
}

TfoError *builder_describe(Builder *builder, const char *type, TfoAttrs attrs, FlatNode *like) {
  const OpDef *def;
  TRY(def_find(type, &def));
  TfoAttr *all = arena_alloc(builder->arena, def->attr_count, sizeof *all);
  if (!all) return error_no_memory();
  for (int i = 0; i < def->attr_count; i++) {
    all[i] = flat_attr(&(FlatNode){.attrs = attrs}, def->attrs[i].name);
    if (!all[i].kind) all[i] = def->attrs[i].fallback;
    all[i].name = def->attrs[i].name;
  }
  like->type = def->type;
  like->attrs = (TfoAttrs){all, def->attr_count};
  like->is_pure = true;
  return NULL;
}

void value_set_known(FlatValue *value, const TfoTensor *tensor) {
  value->known = tensor;
  value->dtype = tfo_tensor_dtype(tensor);
  value->shape = tfo_tensor_shape(tensor);
  value->is_computable = true;
}

TfoError *builder_constant(Builder *builder, const char *name, const TfoTensor *tensor,
                           bool is_lasting, FlatValue **value) {
  *value = map_get_at(&builder->constants, tensor, 0).pointer;
  if (*value) return NULL;
  FlatNode like = {.name = name, .output_count = 1};
  TRY(builder_describe(builder, "Const",
                       TFO_ATTRS({"value", TFO_ATTR_TENSOR, .tensor = tensor},
                                 {"dtype", TFO_ATTR_DTYPE, .dtype = tfo_tensor_dtype(tensor)}),
                       &like));
  FlatNode *node;
  TRY(builder_add(builder, &like, NULL, &node));
  *value = node->outputs;
  value_set_known(*value, tensor);
  (*value)->is_lasting = is_lasting;
  bool is_kept = map_put_at(&builder->constants, tensor, 0, (MapValue){.pointer = *value});
  return is_kept ? NULL : error_no_memory();
}

TfoError *builder_finish(Builder *builder) {
  FlatGraph *graph = builder->graph;
  size_t count = builder->nodes.count;
  bool *is_needed = calloc(graph->value_count + 1, sizeof *is_needed);
  if (!is_needed) return error_no_memory();
  for (size_t i = 0; i < graph->output_count; i++) is_needed[graph->outputs[i]->id] = true;
  FlatNode **nodes = builder->nodes.data;
  size_t first = count;
  for (size_t at = count; at--;) {
    FlatNode *node = nodes[at];
    bool stays = node->writes;
    for (int i = 0; i < node->output_count; i++)
      stays |= is_needed[node->outputs[i].id] || node->outputs[i].chose_branch;
    if (!stays) continue;
    for (int i = 0; i < node->input_count; i++) is_needed[node->inputs[i]->id] = true;
    nodes[--first] = node;
  }
  free(is_needed);
  graph->node_count = count - first;
  graph->nodes = arena_copy(builder->arena, count ? nodes + first : NULL, graph->node_count,
                            sizeof(FlatNode *));
  return graph->nodes ? NULL : error_no_memory();
}

void builder_end(Builder *builder) {
  vector_free(&builder->nodes);
  map_free(&builder->constants);
}

bool value_is_number(const FlatValue *value, int64_t *number) {
  if (!value->known || value->shape.rank != 0) return false;
  if (value->dtype != TFO_BOOL && !dtype_is_integer(value->dtype)) return false;
  *number = tensor_int(value->known, 0);
  return true;
}

int branch_taken(const char *type, int body_count, int64_t number) {
  if (!strstr(type, "Case")) return number != 0;
  return number >= 0 && number < body_count ? (int)number : body_count - 1;
}
