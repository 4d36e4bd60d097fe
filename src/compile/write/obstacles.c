#include "compile/write/obstacles.h"

#include <string.h>

#include "base/error.h"
#include "base/vector.h"
#include "compile/plan.h"

typedef struct Obstacle {
  const FlatNode *first;
  size_t others; /* of the same type */
} Obstacle;

typedef VECTOR(Obstacle) Obstacles;

/* A guard's ops vanish once the shapes are known, so they are no cause. */
static bool is_of_guard(const FlatNode *node) {
  return strncmp(node->name, "guard/", strlen("guard/")) == 0 || strstr(node->name, "/guard/");
}

static bool collect(const FlatGraph *graph, Obstacles *found) {
  for (size_t at = 0; at < graph->node_count; at++) {
    const FlatNode *node = graph->nodes[at];
    for (int i = 0; i < node->body_count; i++)
      if (!collect(node->bodies[i], found)) return false;
    if (node->body_count || flat_is(node, "Const") || flat_resolves_list(node) ||
        flat_reads_only_shapes(node) || is_of_guard(node) ||
        (!node->outside && !plan_obstacle(node)))
      continue;
    size_t i = 0;
    while (i < found->count && !flat_is(found->data[i].first, node->type)) i++;
    if (i < found->count)
      found->data[i].others++;
    else if (!vector_push(found, (Obstacle){node, 0}))
      return false;
  }
  return true;
}

TfoError *obstacles_name(TfoError *error) {
  if (tfo_error_code(error) != TFO_UNIMPLEMENTED) return error;
  TfoError *whole =
      error_new(TFO_UNIMPLEMENTED, "these ops cannot be compiled:\n%s", tfo_error_message(error));
  tfo_error_free(error);
  return whole;
}

static bool is_about(const char *line, const char *type) {
  return strncmp(line, type, strlen(type)) == 0 && strncmp(line + strlen(type), " (", 2) == 0;
}

static const char *reason_for(const FlatNode *node) {
  if (strstr(node->type, "Random")) return "there is no step for random numbers";
  if (!node->outside) return plan_obstacle(node);
  return "there are no steps for tables, written variables and TensorFlow 1's control flow";
}

TfoError *obstacles_add(TfoError *error, const FlatGraph *frozen) {
  if (tfo_error_code(error) != TFO_UNIMPLEMENTED) return error;
  Obstacles found = {0};
  bool is_whole = collect(frozen, &found), keeps_lines = true;
  for (size_t i = 0; i < found.count; i++)
    keeps_lines &= !is_about(tfo_error_message(error), found.data[i].first->type);
  for (size_t i = 0; is_whole && i < found.count; i++, keeps_lines = true) {
    const FlatNode *node = found.data[i].first;
    char others[48] = "";
    if (found.data[i].others)
      snprintf(others, sizeof others, " and %zu more", found.data[i].others);
    TfoError *longer = error_new(
        tfo_error_code(error), "%s%s%s (%s%s): %s", keeps_lines ? tfo_error_message(error) : "",
        keeps_lines ? "\n" : "", node->type, node->name, others, reason_for(node));
    tfo_error_free(error);
    error = longer;
  }
  vector_free(&found);
  return obstacles_name(error);
}
