/* Adding up what was recorded of runs. */
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "graph/op.h"
#include "graph/scope.h"
#include "graph/site.h"
#include "profile/private.h"
#include "profile/recording.h"
#include "rewrite/copy.h"
#include "run_metadata.pb-c.h"

/* One run while it is added. */
typedef struct Reading {
  TfoProfile *profile;
  const TfoScope *root;
  Walk graph; /* all of it, once a node needs that */
  Arena passing;
} Reading;

TfoError *tfo_profile_new(TfoProfile **profile) {
  if (!profile) return error_invalid("tfo_profile_new: 'profile' is NULL");
  *profile = calloc(1, sizeof **profile);
  return *profile ? NULL : error_no_memory();
}

void tfo_profile_free(TfoProfile *profile) {
  if (!profile) return;
  map_free(&profile->by_key);
  vector_free(&profile->nodes);
  vector_free(&profile->devices);
  vector_free(&profile->spans);
  vector_free(&profile->sorted);
  arena_free(&profile->arena);
  free(profile);
}

/* The ops of a function are reported too, unless XLA has made them one. So are the steps of a
 * frozen model's plan. */
static bool only_waits(const TfoScope *root, const char *name, const char *type) {
  if (strcmp(type, "_Recv") == 0 || strcmp(type, "_HostRecv") == 0) return true;
  if (strcmp(type, "_TfopsPlan") == 0) return true;
  const OpDef *def = NULL;
  tfo_error_free(def_find(type, &def));
  if (!def || !(def->traits & (TRAIT_CALL | TRAIT_LOOP | TRAIT_BRANCH))) return false;
  const TfoOp *op = scope_find_op(root, name);
  return !op || !op_is_compiled(op);
}

static TfoError *add_node(Reading *reading, const char *passing_key, size_t type_length,
                          Node **node) {
  TfoProfile *profile = reading->profile;
  if (!reading->graph.ops.count)
    for (TfoOp *op = tfo_scope_next_op(reading->root, NULL); op; op = op_next(op))
      TRY(walk_from(&reading->graph, op));
  char *key = arena_text(&profile->arena, passing_key, strlen(passing_key));
  char *type = arena_text(&profile->arena, passing_key, type_length);
  *node = arena_alloc(&profile->arena, 1, sizeof **node);
  if (!key || !type || !*node) return error_no_memory();
  const char *name = key + type_length + 1;
  const char *site = site_of_node(reading->root, &reading->graph, name, type);
  const char *line = site ? arena_text(&profile->arena, site, strlen(site)) : "";
  **node = (Node){{name, type, line, 0, 0}, only_waits(reading->root, name, type)};
  bool is_added =
      line && vector_push(&profile->nodes, *node) && map_put(&profile->by_key, key, *node);
  return is_added ? NULL : error_no_memory();
}

static TfoError *find_node(Reading *reading, const char *type, size_t length, const char *name,
                           Node **node) {
  char *key = arena_alloc(&reading->passing, length + strlen(name) + 2, 1);
  if (!key) return error_no_memory();
  stpcpy(stpcpy(mempcpy(key, type, length), " "), name);
  *node = map_get(&reading->profile->by_key, key);
  return *node ? NULL : add_node(reading, key, length, node);
}

/* A label reads "name = Type(inputs)". */
static TfoError *find_called(Reading *reading, const Pb__RunMetadata__Node *call, Node **node) {
  const char *equals = strstr(call->label, " = ");
  const char *type = equals ? equals + strlen(" = ") : call->name;
  return find_node(reading, type, strcspn(type, "( "), call->name, node);
}

static TfoError *find_device(TfoProfile *profile, const char *name, int *device) {
  for (*device = 0; *device < (int)profile->devices.count; ++*device)
    if (strcmp(profile->devices.data[*device], name) == 0) return NULL;
  const char *kept = arena_text(&profile->arena, name, strlen(name));
  return kept && vector_push(&profile->devices, kept) ? NULL : error_no_memory();
}

static TfoError *add_spans(Reading *reading, const Pb__RunMetadata__Device *device) {
  /* A full trace tells of the same ops again, under names such as "/host:CPU". */
  if (strncmp(device->name, "/job:", strlen("/job:")) != 0) return NULL;
  Span span;
  TRY(find_device(reading->profile, device->name, &span.device));
  for (size_t i = 0; i < device->n_nodes; i++) {
    const Pb__RunMetadata__Node *call = device->nodes[i];
    /* A transfer between tasks has no such times. */
    if (call->start_nanos <= 0 || call->op_start_nanos < 0 ||
        call->op_end_nanos < call->op_start_nanos ||
        __builtin_add_overflow(call->start_nanos, call->op_start_nanos, &span.start) ||
        strcmp(call->name, "_SOURCE") == 0)
      continue;
    Node *node;
    TRY(find_called(reading, call, &node));
    span.node = node;
    span.thread = call->thread;
    span.duration = call->op_end_nanos - call->op_start_nanos;
    if (!vector_push(&reading->profile->spans, span)) return error_no_memory();
  }
  return NULL;
}

int profile_slowest_first(const void *a, const void *b) {
  const TfoProfileOp *first = a, *second = b;
  if (first->seconds != second->seconds) return first->seconds < second->seconds ? 1 : -1;
  return strcmp(first->name, second->name);
}

/* Counts the spans from `first` on as one more run. */
static TfoError *count_run(TfoProfile *profile, size_t first) {
  if (!vector_reserve(&profile->sorted, profile->nodes.count - profile->sorted.count))
    return error_no_memory();
  for (size_t i = first; i < profile->spans.count; i++) {
    Node *node = (Node *)profile->spans.data[i].node;
    node->op.calls++;
    node->op.seconds += 1e-9 * (double)profile->spans.data[i].duration;
  }
  profile->sorted.count = 0;
  for (size_t i = 0; i < profile->nodes.count; i++) {
    const Node *node = profile->nodes.data[i];
    if (node->op.calls && !node->only_waits)
      profile->sorted.data[profile->sorted.count++] = node->op;
  }
  if (profile->sorted.count)
    qsort(profile->sorted.data, profile->sorted.count, sizeof(TfoProfileOp), profile_slowest_first);
  profile->run_count++;
  return NULL;
}

static TfoError *not_a_trace(void) {
  return error_invalid("this is not the metadata of a run with 'trace' set");
}

static TfoError *add_traced(Reading *reading, TfoBytes metadata) {
  Pb__RunMetadata *message = metadata.data && metadata.size <= MESSAGE_LIMIT
                                 ? pb__run_metadata__unpack(NULL, metadata.size, metadata.data)
                                 : NULL;
  size_t devices = message && message->stats ? message->stats->n_devices : 0;
  TfoError *error = message && message->stats ? NULL : not_a_trace();
  for (size_t i = 0; !error && i < devices; i++)
    error = add_spans(reading, message->stats->devices[i]);
  pb__run_metadata__free_unpacked(message, NULL);
  return error;
}

static TfoError *add_step(Reading *reading, const RecordedStep *step) {
  Span span = {.thread = step->thread, .start = step->start, .duration = step->duration};
  TRY(find_device(reading->profile, "frozen steps", &span.device));
  Node *node;
  TRY(find_node(reading, step->type, strlen(step->type), step->name, &node));
  span.node = node;
  return vector_push(&reading->profile->spans, span) ? NULL : error_no_memory();
}

/* There is no metadata if the engine was not asked to run anything. */
TfoError *profile_add_recording(TfoProfile *profile, const TfoScope *scope,
                                const Recording *recording) {
  Reading reading = {profile, scope_root(scope), .graph = {.body = walk_every_body}};
  size_t first = profile->spans.count;
  TfoError *error = recording->metadata.size ? add_traced(&reading, recording->metadata) : NULL;
  for (size_t i = 0; !error && i < recording->steps.count; i++)
    error = add_step(&reading, &recording->steps.data[i]);
  if (!error) error = count_run(profile, first);
  if (error) profile->spans.count = first;
  walk_free(&reading.graph);
  arena_free(&reading.passing);
  return error;
}

TfoError *tfo_profile_add(TfoProfile *profile, const TfoScope *scope, TfoBytes metadata) {
  if (!profile) return error_invalid("the profile is NULL");
  TRY(scope_status(scope));
  if (scope_root_is_eager(scope)) return error_invalid("a profile needs the scope of a graph");
  if (!metadata.size) return not_a_trace();
  return profile_add_recording(profile, scope, &(Recording){.metadata = metadata});
}

TfoProfileOps tfo_profile_ops(const TfoProfile *profile) {
  return profile ? (TfoProfileOps){profile->sorted.data, profile->sorted.count}
                 : (TfoProfileOps){NULL, 0};
}

int64_t tfo_profile_run_count(const TfoProfile *profile) {
  return profile ? profile->run_count : 0;
}
