#include "rewrite/inline_graph.h"

#include <string.h>

#include "graph/function.h"
#include "graph/op_def.h"

enum { MAX_NODES = 1 << 20 };

typedef struct Pending {
  Pb__NodeDef *node;
  int depth; /* how many calls it came from */
} Pending;

typedef struct Inliner {
  Arena *arena;
  Map functions; /* of FunctionDef */
  Map names;     /* that the graph's nodes have */
  VECTOR(Pending) nodes;
  bool has_dataflow;
} Inliner;

/* A node or parameter of the body that is being inlined. */
typedef struct Member {
  const Pb__NodeDef *node; /* NULL for a parameter */
  char *name;              /* in the graph; for a parameter, that of its value */
  bool is_outside;         /* a handle, which the body gets as the call did */
} Member;

typedef struct Expansion {
  Inliner *inliner;
  Pending call;
  const Pb__FunctionDef *function;
  Map members;
  VECTOR(char *) gates; /* the control inputs of the body's first ops */
} Expansion;

static char *claim_name(Inliner *inliner, const char *call, const char *own) {
  char *name = arena_format(inliner->arena, "%s/%s", call, own);
  for (int number = 1; name && map_get(&inliner->names, name); number++)
    name = arena_format(inliner->arena, "%s/%s_%d", call, own, number);
  return name && map_put(&inliner->names, name, name) ? name : NULL;
}

static Pb__AttrEntry *find_attr(const Pb__NodeDef *node, const char *name) {
  for (size_t i = node->n_attr; i--;)
    if (strcmp(node->attr[i]->key, name) == 0 && node->attr[i]->value) return node->attr[i];
  return NULL;
}

static size_t data_input_count(const Pb__NodeDef *node) {
  size_t count = 0;
  while (count < node->n_input && node->input[count][0] != '^') count++;
  return count;
}

/* A function that has attrs is a template, whose types are not known here. */
static const Pb__FunctionDef *callee_of(const Inliner *inliner, const Pb__NodeDef *node) {
  const char *name = traits_of_type(node->op) & TRAIT_CALL ? node_callee(node, 0) : node->op;
  const Pb__FunctionDef *function = name ? map_get(&inliner->functions, name) : NULL;
  bool is_plain = function && !function->signature->n_attr &&
                  function->signature->n_input_arg == data_input_count(node);
  return is_plain ? function : NULL;
}

static uint64_t output_length(const Pb__NodeDef *node, const OpDef *def, const ArgDef *output) {
  if (!arg_is_list(output)) return 1;
  bool is_counted = output->count_attr != NO_ATTR;
  const AttrDef *declared = &def->attrs[is_counted ? output->count_attr : output->type_list_attr];
  const Pb__AttrEntry *given = find_attr(node, declared->name);
  if (!given) return is_counted ? (uint64_t)declared->fallback.i : declared->fallback.dtypes.count;
  if (is_counted) return given->value->i;
  return given->value->list ? given->value->list->n_type : 0;
}

/* In a body an output goes by its name and its place in a list. In a graph it goes by a number. */
static TfoError *number_output(const Inliner *inliner, const Pb__NodeDef *node, const char *output,
                               uint64_t *number) {
  size_t length = strcspn(output, ":");
  *number = output[length] ? strtoul(output + length + 1, NULL, 10) : 0;
  const Pb__FunctionDef *function = map_get(&inliner->functions, node->op);
  const OpDef *def = NULL;
  TRY(function ? def_from_message(inliner->arena, function->signature, &def)
               : def_find(node->op, &def));
  for (int i = 0; i < def->output_count; i++) {
    if (!strncmp(def->outputs[i].name, output, length) && !def->outputs[i].name[length])
      return NULL;
    *number += output_length(node, def, &def->outputs[i]);
  }
  return error_invalid("'%s' has no output '%s'", node->name, output);
}

/* A reference is "parameter", "node:output:index" or "^node". */
static TfoError *translate(const Expansion *expansion, const char *reference, char **input,
                           bool *is_gated) {
  Arena *arena = expansion->inliner->arena;
  const char *start = reference + (*reference == '^'), *colon = strchrnul(start, ':');
  const char *name = arena_text(arena, start, colon - start);
  if (!name) return error_no_memory();
  const Member *member = map_get(&expansion->members, name);
  if (!member) return error_invalid("nothing is called '%s'", reference);
  *is_gated |= !member->is_outside;
  uint64_t number = 0;
  if (member->node && *colon)
    TRY(number_output(expansion->inliner, member->node, colon + 1, &number));
  if (*reference == '^')
    *input = arena_format(arena, "^%.*s", (int)strcspn(member->name, ":"), member->name);
  else
    *input = number ? arena_format(arena, "%s:%llu", member->name, (unsigned long long)number)
                    : member->name;
  return *input ? NULL : error_no_memory();
}

static TfoError *add_node(Inliner *inliner, const Pb__NodeDef *node, int depth) {
  if (inliner->nodes.count >= MAX_NODES)
    return error_new(TFO_UNIMPLEMENTED, "the calls expand to more than %d ops", MAX_NODES);
  Pb__NodeDef *kept = arena_copy(inliner->arena, node, 1, sizeof *node);
  bool is_whole = kept && node->name && vector_push(&inliner->nodes, (Pending){kept, depth});
  return is_whole ? NULL : error_no_memory();
}

/* The attr T, as one type or as a list of them. NULL when memory runs out. */
static Pb__AttrEntry *types_attr(Arena *arena, Pb__OpDef__Arg *const *args, size_t count,
                                 bool is_list) {
  struct {
    Pb__AttrEntry entry;
    Pb__AttrValue value;
    Pb__AttrValue__List list;
  } *attr = arena_alloc(arena, 1, sizeof *attr);
  int32_t *types = arena_alloc(arena, count, sizeof *types);
  if (!attr || !types) return NULL;
  for (size_t i = 0; i < count; i++) types[i] = args[i]->type;
  pb__attr_entry__init(&attr->entry);
  pb__attr_value__init(&attr->value);
  pb__attr_value__list__init(&attr->list);
  attr->entry.key = "T";
  attr->entry.value = &attr->value;
  attr->list.type = types;
  attr->list.n_type = count;
  attr->value.list = is_list ? &attr->list : NULL;
  attr->value.has_type = !is_list;
  attr->value.type = is_list ? 0 : types[0];
  return &attr->entry;
}

/* Where there are Switch ops, even a constant of the body has to wait for the call's inputs. */
static TfoError *add_parameter(Expansion *expansion, size_t index, Member *member) {
  Inliner *inliner = expansion->inliner;
  const Pb__NodeDef *call = expansion->call.node;
  const Pb__OpDef *signature = expansion->function->signature;
  *member = (Member){NULL, call->input[index], signature->input_arg[index]->type == TFO_RESOURCE};
  if (member->is_outside) return NULL;
  Pb__NodeDef node = PB__NODE_DEF__INIT;
  node.name = member->name = claim_name(inliner, call->name, signature->input_arg[index]->name);
  node.op = "Identity";
  node.n_input = 1 + call->n_input - signature->n_input_arg;
  node.input = arena_copy(inliner->arena, (void *)(call->input + signature->n_input_arg - 1),
                          node.n_input, sizeof(char *));
  Pb__AttrEntry *type = types_attr(inliner->arena, signature->input_arg + index, 1, false);
  node.attr = arena_copy(inliner->arena, (void *)&type, node.n_attr = 1, sizeof(Pb__AttrEntry *));
  if (!node.name || !node.input || !type || !node.attr) return error_no_memory();
  node.input[0] = call->input[index];
  char *gate = arena_format(inliner->arena, "^%s", node.name);
  if (!gate || (inliner->has_dataflow && !vector_push(&expansion->gates, gate)))
    return error_no_memory();
  return add_node(inliner, &node, expansion->call.depth + 1);
}

static TfoError *name_members(Expansion *expansion) {
  const Pb__FunctionDef *function = expansion->function;
  const Pb__NodeDef *call = expansion->call.node;
  size_t parameter_count = function->signature->n_input_arg;
  size_t count = parameter_count + function->n_node_def;
  Member *members = arena_alloc(expansion->inliner->arena, count, sizeof *members);
  if (!members || !map_reserve(&expansion->members, count)) return error_no_memory();
  for (size_t i = 0; i < function->n_node_def; i++) {
    const Pb__NodeDef *node = function->node_def[i];
    members[i] = (Member){node, claim_name(expansion->inliner, call->name, node->name), false};
    if (!members[i].name) return error_no_memory();
    map_put(&expansion->members, node->name, &members[i]);
  }
  for (size_t i = 0; i < parameter_count; i++) {
    Member *member = &members[function->n_node_def + i];
    TRY(add_parameter(expansion, i, member));
    map_put(&expansion->members, function->signature->input_arg[i]->name, member);
  }
  for (size_t i = parameter_count; i < call->n_input; i++)
    if (!vector_push(&expansion->gates, call->input[i])) return error_no_memory();
  return NULL;
}

/* Gives a node the inputs that `references` stand for, and the gates unless those wait for them. */
static TfoError *connect(const Expansion *expansion, char *const *references, size_t count,
                         Pb__NodeDef *node) {
  node->input =
      arena_alloc(expansion->inliner->arena, count + expansion->gates.count, sizeof(char *));
  if (!node->input) return error_no_memory();
  bool is_gated = false;
  for (node->n_input = 0; node->n_input < count; node->n_input++)
    TRY(translate(expansion, references[node->n_input], &node->input[node->n_input], &is_gated));
  for (size_t i = 0; !is_gated && i < expansion->gates.count; i++)
    node->input[node->n_input++] = expansion->gates.data[i];
  return NULL;
}

/* Colocation names ops of the body, and is only a hint. */
static TfoError *add_body_node(const Expansion *expansion, const Pb__NodeDef *original) {
  Pb__NodeDef node = *original;
  node.name = ((const Member *)map_get(&expansion->members, original->name))->name;
  if (!node.device || !*node.device) node.device = expansion->call.node->device;
  node.attr = arena_alloc(expansion->inliner->arena, original->n_attr, sizeof(Pb__AttrEntry *));
  if (!node.attr) return error_no_memory();
  node.n_attr = 0;
  for (size_t i = 0; i < original->n_attr; i++)
    if (strcmp(original->attr[i]->key, "_class") != 0) node.attr[node.n_attr++] = original->attr[i];
  TRY(connect(expansion, original->input, original->n_input, &node));
  return add_node(expansion->inliner, &node, expansion->call.depth + 1);
}

static TfoError *list_ends(const Expansion *expansion, char **ends) {
  const Pb__FunctionDef *function = expansion->function;
  for (size_t i = 0; i < function->signature->n_output_arg; i++, ends++) {
    const char *name = function->signature->output_arg[i]->name;
    for (size_t k = 0; k < function->n_ret; k++)
      if (strcmp(function->ret[k]->key, name) == 0) *ends = function->ret[k]->value;
    if (!*ends) return error_invalid("it does not return '%s'", name);
  }
  for (size_t i = 0; i < function->n_control_ret; i++, ends++) {
    *ends = arena_format(expansion->inliner->arena, "^%s", function->control_ret[i]->value);
    if (!*ends) return error_no_memory();
  }
  return NULL;
}

static TfoError *replace_call(const Expansion *expansion) {
  Arena *arena = expansion->inliner->arena;
  const Pb__OpDef *signature = expansion->function->signature;
  size_t count = signature->n_output_arg + expansion->function->n_control_ret;
  char **ends = arena_alloc(arena, count, sizeof *ends);
  Pb__NodeDef *call = expansion->call.node;
  Pb__AttrEntry *attrs[] = {types_attr(arena, signature->output_arg, signature->n_output_arg, true),
                            find_attr(call, "_output_shapes")};
  call->op = signature->n_output_arg ? "IdentityN" : "NoOp";
  call->n_attr = signature->n_output_arg ? 1 + (attrs[1] != NULL) : 0;
  call->attr = arena_copy(arena, (void *)attrs, COUNT_OF(attrs), sizeof(Pb__AttrEntry *));
  if (!ends || !attrs[0] || !call->attr) return error_no_memory();
  TRY(list_ends(expansion, ends));
  return connect(expansion, ends, count, call);
}

static TfoError *expand(Inliner *inliner, Pending call, const Pb__FunctionDef *function) {
  if (call.depth >= TFO_MAX_FUNCTION_DEPTH)
    return error_invalid("calls are nested more than %d deep", TFO_MAX_FUNCTION_DEPTH);
  Expansion expansion = {.inliner = inliner, .call = call, .function = function};
  TfoError *error = name_members(&expansion);
  for (size_t i = 0; !error && i < function->n_node_def; i++)
    error = add_body_node(&expansion, function->node_def[i]);
  if (!error) error = replace_call(&expansion);
  map_free(&expansion.members);
  vector_free(&expansion.gates);
  return error_prefix(error, "function %s", function->signature->name);
}

static TfoError *take_in(Inliner *inliner, const Pb__GraphDef *graph) {
  size_t function_count = graph->library ? graph->library->n_function : 0;
  if (!map_reserve(&inliner->functions, function_count) ||
      !map_reserve(&inliner->names, graph->n_node) ||
      !vector_reserve(&inliner->nodes, graph->n_node))
    return error_no_memory();
  for (size_t i = 0; i < function_count; i++) {
    Pb__FunctionDef *function = graph->library->function[i];
    if (function->signature) map_put(&inliner->functions, function->signature->name, function);
  }
  for (size_t i = 0; i < graph->n_node; i++) {
    map_put(&inliner->names, graph->node[i]->name, graph->node[i]);
    inliner->nodes.data[inliner->nodes.count++] = (Pending){graph->node[i], 0};
    inliner->has_dataflow |= strcmp(graph->node[i]->op, "Switch") == 0;
  }
  return NULL;
}

static bool is_spared(const Pb__NodeDef *node, TfoStrings spared) {
  for (size_t i = 0; i < spared.count; i++) {
    size_t length = strcspn(spared.data[i], ":");
    if (strncmp(node->name, spared.data[i], length) == 0 && !node->name[length]) return true;
  }
  return false;
}

static TfoError *expand_all(Inliner *inliner, TfoStrings spared, bool keeps_originals) {
  enum { KEPT = -1 };
  for (size_t i = 0; i < inliner->nodes.count; i++) {
    Pending call = inliner->nodes.data[i];
    const Pb__FunctionDef *function = call.depth == KEPT ? NULL : callee_of(inliner, call.node);
    if (!function || is_spared(call.node, spared)) continue;
    if (keeps_originals && !call.depth) {
      Pb__NodeDef original = *call.node;
      original.name = claim_name(inliner, call.node->name, &ORIGINAL_CALL[1]);
      TRY(add_node(inliner, &original, KEPT));
    }
    TRY(expand(inliner, call, function));
  }
  return NULL;
}

TfoError *graph_def_inline_calls(Arena *arena, Pb__GraphDef *graph, TfoStrings spared,
                                 bool keeps_originals) {
  Inliner inliner = {.arena = arena};
  TfoError *error = take_in(&inliner, graph);
  if (!error) error = expand_all(&inliner, spared, keeps_originals);
  Pb__NodeDef **nodes = arena_alloc(arena, inliner.nodes.count, sizeof(Pb__NodeDef *));
  if (!error && !nodes) error = error_no_memory();
  if (!error && nodes) {
    for (size_t i = 0; i < inliner.nodes.count; i++) nodes[i] = inliner.nodes.data[i].node;
    graph->node = nodes;
    graph->n_node = inliner.nodes.count;
  }
  map_free(&inliner.functions);
  map_free(&inliner.names);
  vector_free(&inliner.nodes);
  return error;
}

static TfoError *make_placeholder(Arena *arena, Pb__OpDef__Arg *const *parameter, size_t index,
                                  Pb__NodeDef *node) {
  Pb__AttrEntry *type = types_attr(arena, parameter, 1, false);
  node->name = arena_format(arena, INLINED_INPUT, index);
  node->op = "Placeholder";
  node->attr = arena_copy(arena, (void *)&type, node->n_attr = 1, sizeof(Pb__AttrEntry *));
  if (!type || !node->name || !node->attr) return error_no_memory();
  type->key = "dtype";
  return NULL;
}

TfoError *graph_def_inline_function(Arena *arena, Pb__GraphDef *graph, const char *name) {
  const Pb__OpDef *signature = NULL;
  for (size_t i = 0; graph->library && i < graph->library->n_function; i++) {
    const Pb__OpDef *own = graph->library->function[i]->signature;
    if (own && strcmp(own->name, name) == 0) signature = own;
  }
  if (!signature) return error_new(TFO_NOT_FOUND, "the graph has no function %s", name);
  size_t count = signature->n_input_arg;
  Pb__NodeDef *nodes = arena_alloc(arena, count + 1, sizeof *nodes);
  char **inputs = arena_alloc(arena, count, sizeof *inputs);
  graph->node = arena_alloc(arena, graph->n_node = count + 1, sizeof(Pb__NodeDef *));
  if (!nodes || !inputs || !graph->node) return error_no_memory();
  for (size_t i = 0; i <= count; i++) pb__node_def__init(graph->node[i] = &nodes[i]);
  for (size_t i = 0; i < count; i++) {
    TRY(make_placeholder(arena, signature->input_arg + i, i, &nodes[i]));
    inputs[i] = nodes[i].name;
  }
  nodes[count].name = INLINED_CALL;
  nodes[count].op = signature->name;
  nodes[count].input = inputs;
  nodes[count].n_input = count;
  TRY(graph_def_inline_calls(arena, graph, (TfoStrings){0}, false));
  graph->library = NULL;
  return NULL;
}
