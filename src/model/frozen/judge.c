#include "model/frozen/judge.h"

#include <string.h>

#include "base/error.h"
#include "compile/plan.h"
#include "graph/traits.h"

typedef struct Judge {
  Arena *arena;
  size_t visited;
  bool is_starved;
} Judge;

static const char *judge_node(Judge *judge, const FlatNode *node, bool *is_early);

bool node_is_free(const FlatNode *node) {
  return node->output_count && (node->outputs->known || node->outputs->holds);
}

bool node_dissolves(const FlatNode *node, const bool *is_early) {
  if (node->body_count || flat_resolves_list(node) || flat_is(node, "EnsureShape")) return true;
  if (flat_is(node, "Assert")) return is_early[node->inputs[0]->id];
  return node->output_count && is_early[node->outputs->id];
}

static void *judge_alloc(Judge *judge, size_t count, size_t size) {
  void *memory = arena_alloc(judge->arena, count, size);
  judge->is_starved |= !memory;
  return memory;
}

static const char *blame(Judge *judge, const FlatNode *inner, const char *obstacle) {
  size_t size = strlen(inner->type) + strlen(obstacle) + sizeof "it runs : ";
  char *text = judge_alloc(judge, size, 1);
  if (text) snprintf(text, size, "it runs %s: %s", inner->type, obstacle);
  return text ? text : obstacle;
}

/* `given` says which inputs are early. `taken` is cleared for each output that is not. */
static const char *judge_body(Judge *judge, const FlatGraph *body, const bool *given, bool *taken) {
  judge->visited += body->value_count + 1;
  if (judge->visited > (size_t)FLAT_MAX_NODES * 16) return "its loops are nested too deeply";
  bool *is_early = judge_alloc(judge, body->value_count, sizeof *is_early);
  if (!is_early) return "";
  for (size_t i = 0; i < body->input_count; i++) is_early[body->inputs[i]->id] = given[i];
  for (size_t at = 0; at < body->node_count; at++) {
    const FlatNode *node = body->nodes[at];
    const char *obstacle = judge_node(judge, node, is_early);
    for (int i = 0; !obstacle && !node_dissolves(node, is_early) && i < node->input_count; i++)
      if (plan_needs_value(node, i) && !is_early[node->inputs[i]->id])
        obstacle = "its sizes depend on values that are computed in the run";
    if (obstacle) return blame(judge, node, obstacle);
  }
  for (size_t i = 0; i < body->output_count; i++) taken[i] &= is_early[body->outputs[i]->id];
  return NULL;
}

/* A value of a loop is early if it is so at the start, and after every pass. */
static const char *judge_loop(Judge *judge, const FlatNode *node, bool *given, bool *taken) {
  size_t count = node->input_count;
  memcpy(taken, given, count);
  do {
    memcpy(given, taken, count);
    const char *obstacle = judge_body(judge, node->bodies[1], given, taken);
    if (obstacle) return obstacle;
  } while (memcmp(given, taken, count) != 0);
  bool is_counted = true;
  const char *obstacle = judge_body(judge, node->bodies[0], given, &is_counted);
  return obstacle || is_counted ? obstacle : "the count of its passes is not known until it runs";
}

static const char *judge_bodies(Judge *judge, const FlatNode *node, bool *is_early) {
  bool *given = judge_alloc(judge, node->input_count, sizeof *given);
  bool *taken = judge_alloc(judge, node->output_count, sizeof *taken);
  if (!given || !taken) return "";
  for (int i = 0; i < node->input_count; i++) given[i] = is_early[node->inputs[i]->id];
  memset(taken, true, node->output_count);
  bool is_branch = node->traits & TRAIT_BRANCH;
  if (is_branch && !given[0]) return "which branch it takes is not known until it runs";
  const char *obstacle = NULL;
  if (node->traits & TRAIT_LOOP) obstacle = judge_loop(judge, node, given, taken);
  for (int i = 0; !obstacle && !(node->traits & TRAIT_LOOP) && i < node->body_count; i++)
    obstacle = judge_body(judge, node->bodies[i], given + is_branch, taken);
  for (int i = 0; !obstacle && i < node->output_count; i++)
    is_early[node->outputs[i].id] = taken[i];
  return obstacle;
}

static const char *judge_list(const FlatNode *node, bool *is_early) {
  for (int i = 0; i < node->input_count; i++) {
    const FlatValue *input = node->inputs[i];
    if (i != flat_list_item(node) && input->dtype != TFO_VARIANT && !is_early[input->id])
      return "its index or size is not known until it runs";
  }
  is_early[node->outputs->id] = flat_is(node, "TensorListLength");
  return NULL;
}

static bool gives_early(const FlatNode *node, const bool *is_early) {
  bool reads_shapes = flat_reads_only_shapes(node);
  for (int i = 0; i < node->input_count; i++) {
    const FlatValue *input = node->inputs[i];
    if (!is_early[input->id] && !(reads_shapes && tfo_dtype_size(input->dtype))) return false;
  }
  return node->is_pure;
}

static const char *judge_node(Judge *judge, const FlatNode *node, bool *is_early) {
  if (node_is_free(node)) {
    is_early[node->outputs->id] = node->outputs->known != NULL;
    return NULL;
  }
  if (node->outside)
    return node->output_count && node->outputs->dtype == TFO_RESOURCE
               ? "it is a table, or a variable that is written or has no value"
               : "it is part of TensorFlow 1's control flow or written variables, or leads to them";
  if (node->body_count) return judge_bodies(judge, node, is_early);
  if (node->traits & (TRAIT_CALL | TRAIT_BRANCH | TRAIT_LOOP))
    return "its function cannot be frozen";
  if (flat_resolves_list(node)) return judge_list(node, is_early);
  bool is_known = gives_early(node, is_early);
  for (int i = 0; i < node->output_count; i++) is_early[node->outputs[i].id] = is_known;
  if (node_dissolves(node, is_early)) return NULL;
  if (node->reads) return "it reads state, or is random";
  if (node->writes && !flat_is(node, "Assert")) return "it has side effects";
  if (flat_reads_only_shapes(node)) return "it measures strings or handles";
  return plan_obstacle(node);
}

TfoError *judge_graph(Arena *arena, const FlatGraph *graph, bool *is_early,
                      const char **obstacles) {
  Judge judge = {.arena = arena};
  for (size_t i = 0; i < graph->node_count; i++)
    obstacles[i] = judge_node(&judge, graph->nodes[i], is_early);
  return judge.is_starved ? error_no_memory() : NULL;
}
