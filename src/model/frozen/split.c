/* Each node goes in the earliest stage that it can, so no region waits for its own results. */
#include "model/frozen/split.h"

#include <string.h>

#include "base/error.h"
#include "base/vector.h"
#include "compile/plan.h"
#include "model/frozen/judge.h"

/* Without a product or a convolution, fewer ops than this gain less than the visit costs. */
enum { WORTHWHILE_OPS = 8 };

/* The producer of an input of the graph, or of a value that is free. */
#define NOBODY SIZE_MAX

typedef struct Splitter {
  Split *split;
  Arena *arena;
  bool *is_early;    /* by value id, as are the rest */
  size_t *producers; /* the position of a value's node */
  bool *is_exported; /* something outside its region reads it */
  bool *is_needed;   /* by the present region */
  bool *is_listed;   /* among the present region's inputs */
} Splitter;

static size_t later(size_t a, size_t b) { return a > b ? a : b; }

static bool is_planned(const Split *split, size_t at) {
  return at != NOBODY && !split->obstacles[at] && !node_is_free(split->graph->nodes[at]);
}

static bool share_a_region(const Split *split, size_t a, size_t b) {
  return is_planned(split, a) && is_planned(split, b) && split->stages[a] == split->stages[b];
}

static bool is_free(const FlatValue *value) { return value->known || value->holds; }

static bool has_effect(const FlatNode *node) {
  if (!node->body_count) return node->writes && !flat_is(node, "Assert");
  for (int i = 0; node->writes && i < node->body_count; i++)
    for (size_t at = 0; at < node->bodies[i]->node_count; at++)
      if (has_effect(node->bodies[i]->nodes[at])) return true;
  return false;
}

static size_t stage_after_inputs(const Splitter *splitter, size_t at) {
  const Split *split = splitter->split;
  const FlatNode *node = split->graph->nodes[at];
  bool is_lowered = is_planned(split, at) && !node_dissolves(node, splitter->is_early);
  size_t stage = 0;
  for (int i = 0; i < node->input_count; i++) {
    size_t id = node->inputs[i]->id;
    size_t producer = splitter->producers[id];
    if (producer == NOBODY) continue;
    bool must_be_done = !is_planned(split, producer) ||
                        (is_lowered && !splitter->is_early[id] && plan_needs_value(node, i));
    stage = later(stage, split->stages[producer] + (is_planned(split, at) && must_be_done));
  }
  return stage;
}

/* What is on the engine follows every write and assert before it, and a write follows the reads. */
static void assign_stages(const Splitter *splitter) {
  Split *split = splitter->split;
  size_t last_write = 0;
  size_t last_read = 0;
  size_t after_effects = 0;
  split->stage_count = 1;
  for (size_t at = 0; at < split->graph->node_count; at++) {
    const FlatNode *node = split->graph->nodes[at];
    size_t stage = stage_after_inputs(splitter, at);
    if (split->obstacles[at]) stage = later(stage, last_write);
    if (node->writes) stage = later(stage, split->obstacles[at] ? last_read : after_effects);
    if (node->writes) last_write = later(last_write, stage);
    if (node->reads && split->obstacles[at]) last_read = later(last_read, stage);
    if (has_effect(node)) after_effects = stage + 1;
    split->stages[at] = stage;
    split->stage_count = later(split->stage_count, stage + 1);
  }
}

static bool keep_on_engine(Split *split, size_t at, const char *why) {
  if (!is_planned(split, at)) return false;
  split->obstacles[at] = why;
  return true;
}

/* Only numbers pass into or out of a region. Tells whether any node was moved. */
static bool close_borders(const Splitter *splitter) {
  static const char why[] = "it shares strings, handles or a tensor list with the engine";
  Split *split = splitter->split;
  const FlatGraph *graph = split->graph;
  bool has_moved = false;
  for (size_t at = 0; at < graph->node_count; at++)
    for (int i = 0; i < graph->nodes[at]->input_count; i++) {
      const FlatValue *input = graph->nodes[at]->inputs[i];
      size_t producer = splitter->producers[input->id];
      if (tfo_dtype_size(input->dtype) || is_free(input) || share_a_region(split, at, producer))
        continue;
      has_moved |= keep_on_engine(split, at, why);
      has_moved |= keep_on_engine(split, producer, why);
    }
  for (size_t i = 0; i < graph->output_count; i++)
    if (!tfo_dtype_size(graph->outputs[i]->dtype))
      has_moved |= keep_on_engine(split, splitter->producers[graph->outputs[i]->id], why);
  return has_moved;
}

static void settle(const Splitter *splitter) {
  do assign_stages(splitter);
  while (close_borders(splitter));
}

static bool is_whole(const Split *split) {
  const FlatGraph *graph = split->graph;
  for (size_t i = 0; i < graph->node_count; i++)
    if (split->obstacles[i]) return false;
  for (size_t i = 0; i < graph->output_count; i++)
    if (!tfo_dtype_size(graph->outputs[i]->dtype)) return false;
  return split->stage_count == 1;
}

static size_t worth_of(const FlatNode *node, const bool *is_early) {
  if (node->body_count) return WORTHWHILE_OPS;
  if (node_dissolves(node, is_early)) return 0;
  bool is_heavy =
      strstr(node->type, "MatMul") || strstr(node->type, "Conv") || flat_is(node, "Einsum");
  return is_heavy ? WORTHWHILE_OPS : 1;
}

static TfoError *drop_small_regions(const Splitter *splitter) {
  Split *split = splitter->split;
  const FlatGraph *graph = split->graph;
  size_t *worth = arena_alloc(splitter->arena, split->stage_count, sizeof *worth);
  if (!worth) return error_no_memory();
  for (size_t at = 0; at < graph->node_count; at++)
    if (is_planned(split, at))
      worth[split->stages[at]] += worth_of(graph->nodes[at], splitter->is_early);
  for (size_t at = 0; at < graph->node_count; at++)
    if (worth[split->stages[at]] < WORTHWHILE_OPS)
      keep_on_engine(split, at, "too few ops next to it have steps");
  return NULL;
}

static void find_exports(const Splitter *splitter) {
  const FlatGraph *graph = splitter->split->graph;
  for (size_t at = 0; at < graph->node_count; at++)
    for (int i = 0; i < graph->nodes[at]->input_count; i++) {
      size_t id = graph->nodes[at]->inputs[i]->id;
      splitter->is_exported[id] |= !share_a_region(splitter->split, at, splitter->producers[id]);
    }
  for (size_t i = 0; i < graph->output_count; i++)
    splitter->is_exported[graph->outputs[i]->id] = true;
}

/* With the nodes that read its outputs done already. */
static void find_needs(const Splitter *splitter, const FlatNode *node) {
  if (flat_reads_only_shapes(node)) return;
  bool dissolves = node_dissolves(node, splitter->is_early);
  bool is_early = node->is_pure && node->output_count && splitter->is_early[node->outputs->id];
  bool is_computed = is_early && plan_obstacle(node);
  for (int i = 0; i < node->output_count; i++)
    is_computed |= is_early && splitter->is_needed[node->outputs[i].id];
  for (int i = 0; i < node->input_count; i++) {
    const FlatValue *input = node->inputs[i];
    bool steers =
        input->dtype == TFO_INT32 || input->dtype == TFO_INT64 || input->dtype == TFO_BOOL;
    if (dissolves && !is_early)
      splitter->is_needed[input->id] |= steers && splitter->is_early[input->id];
    else
      splitter->is_needed[input->id] |= is_computed || plan_needs_value(node, i);
  }
}

typedef struct Members {
  VECTOR(FlatNode *) nodes;
  VECTOR(FlatValue *) inputs;
  VECTOR(FlatValue *) outputs;
} Members;

static bool list_input(const Splitter *splitter, Members *members, FlatValue *value) {
  if (is_free(value) || splitter->is_listed[value->id]) return true;
  splitter->is_listed[value->id] = true;
  return vector_push_in(splitter->arena, &members->inputs, value);
}

static bool add_member(const Splitter *splitter, Members *members, size_t at) {
  const Split *split = splitter->split;
  FlatNode *node = split->graph->nodes[at];
  for (int i = 0; i < node->input_count; i++)
    if (!share_a_region(split, at, splitter->producers[node->inputs[i]->id]) &&
        !list_input(splitter, members, node->inputs[i]))
      return false;
  for (int i = 0; i < node->output_count; i++)
    if (splitter->is_exported[node->outputs[i].id] &&
        !vector_push_in(splitter->arena, &members->outputs, &node->outputs[i]))
      return false;
  return vector_push_in(splitter->arena, &members->nodes, node);
}

static TfoError *make_region(const Splitter *splitter, size_t stage, PlanRegion *region) {
  const Split *split = splitter->split;
  const FlatGraph *graph = split->graph;
  memset(splitter->is_needed, false, graph->value_count);
  memset(splitter->is_listed, false, graph->value_count);
  Members members = {0};
  for (size_t at = 0; at < graph->node_count; at++)
    if (is_planned(split, at) && split->stages[at] == stage && !add_member(splitter, &members, at))
      return error_no_memory();
  for (size_t i = 0; split->is_whole && i < graph->output_count; i++)
    if (!graph->outputs[i]->node && !list_input(splitter, &members, graph->outputs[i]))
      return error_no_memory();
  for (size_t at = members.nodes.count; at--;) {
    find_needs(splitter, members.nodes.data[at]);
    region->checks |= members.nodes.data[at]->writes;
  }
  region->graph = (FlatGraph){
      .nodes = members.nodes.data,
      .inputs = members.inputs.data,
      .outputs = split->is_whole ? graph->outputs : members.outputs.data,
      .node_count = members.nodes.count,
      .input_count = members.inputs.count,
      .output_count = split->is_whole ? graph->output_count : members.outputs.count,
      .value_count = graph->value_count,
  };
  region->needs_value = arena_alloc(splitter->arena, members.inputs.count, sizeof(bool));
  if (!region->needs_value) return error_no_memory();
  for (size_t i = 0; i < members.inputs.count; i++)
    region->needs_value[i] = splitter->is_needed[members.inputs.data[i]->id];
  return NULL;
}

static TfoError *begin(Splitter *splitter, const FlatGraph *graph) {
  Arena *arena = splitter->arena;
  Split *split = splitter->split;
  *split = (Split){.graph = graph,
                   .obstacles = arena_alloc(arena, graph->node_count, sizeof(char *)),
                   .stages = arena_alloc(arena, graph->node_count, sizeof(size_t))};
  size_t count = graph->value_count;
  splitter->producers = arena_alloc(arena, count, sizeof(size_t));
  bool *flags = arena_alloc(arena, count, 4 * sizeof(bool));
  if (!split->obstacles || !split->stages || !splitter->producers || !flags)
    return error_no_memory();
  splitter->is_early = flags;
  splitter->is_exported = flags + count;
  splitter->is_needed = flags + 2 * count;
  splitter->is_listed = flags + 3 * count;
  for (size_t id = 0; id < count; id++) splitter->producers[id] = NOBODY;
  for (size_t at = 0; at < graph->node_count; at++) {
    const FlatNode *node = graph->nodes[at];
    split->writes |= has_effect(node);
    for (int i = 0; !node_is_free(node) && i < node->output_count; i++)
      splitter->producers[node->outputs[i].id] = at;
  }
  return judge_graph(arena, graph, splitter->is_early, split->obstacles);
}

TfoError *split_graph(Arena *arena, const FlatGraph *graph, bool has_deadline, Split *split) {
  Splitter splitter = {.split = split, .arena = arena};
  TRY(begin(&splitter, graph));
  settle(&splitter);
  split->is_whole = is_whole(split);
  if (!split->is_whole) {
    for (size_t at = 0; has_deadline && at < graph->node_count; at++)
      if (graph->nodes[at]->body_count)
        keep_on_engine(split, at, "it may loop, and the session has a deadline");
    settle(&splitter);
    TRY(drop_small_regions(&splitter));
  }
  find_exports(&splitter);
  split->regions = arena_alloc(arena, split->stage_count, sizeof *split->regions);
  if (!split->regions) return error_no_memory();
  for (size_t stage = 0; stage < split->stage_count; stage++)
    TRY(make_region(&splitter, stage, &split->regions[stage]));
  return NULL;
}
