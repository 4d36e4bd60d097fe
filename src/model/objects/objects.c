#include "model/objects/objects.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <tfops/model_functions.h>

#include "base/keyed.h"
#include "base/message.h"
#include "base/vector.h"

TfoError *objects_unpack(Arena *arena, const ProtobufCMessageDescriptor *type,
                         ProtobufCBinaryData bytes, void *message) {
  TRY(message_unpack_in(arena, type, (TfoBytes){bytes.data, bytes.len}, message));
  if (*(void **)message) return NULL;
  return error_new(TFO_DATA_LOSS, MODEL_FILE " is damaged: its objects cannot be read");
}

size_t objects_child(const Objects *objects, size_t parent, const char *name, size_t size) {
  if (parent >= objects->graph->n_objects) return NO_OBJECT;
  const Pb__Object *object = objects->graph->objects[parent];
  for (size_t i = 0; i < object->n_children; i++) {
    const Pb__Object__Child *child = object->children[i];
    if (strncmp(child->name, name, size) == 0 && !child->name[size])
      return child->id < objects->graph->n_objects ? child->id : NO_OBJECT;
  }
  return NO_OBJECT;
}

static bool is_function(const Pb__Object *object) {
  return object->function || object->single_trace;
}

/* The signatures are listed already, and a resource's own functions are the loader's. */
static bool is_hidden(size_t parent, const Pb__Object *object, const char *name) {
  if (parent == 0 && strcmp(name, "signatures") == 0) return true;
  return is_function(object) || (object->has_resource && *name == '_');
}

static TfoError *find_paths(Objects *objects) {
  size_t count = objects->graph->n_objects, reached = count > 0;
  size_t *queue = arena_alloc(&objects->arena, count, sizeof *queue);
  objects->paths = arena_alloc(&objects->arena, count + 1, sizeof *objects->paths);
  if (!queue || !objects->paths) return error_no_memory();
  objects->paths[0] = "";
  for (size_t at = 0; at < reached; at++) {
    const Pb__Object *parent = objects->graph->objects[queue[at]];
    for (size_t i = 0; i < parent->n_children; i++) {
      const Pb__Object__Child *child = parent->children[i];
      if (child->id >= count || objects->paths[child->id] || is_hidden(at, parent, child->name))
        continue;
      objects->paths[child->id] = arena_format(&objects->arena, "%s%s%s", objects->paths[queue[at]],
                                               at ? "." : "", child->name);
      if (!objects->paths[child->id]) return error_no_memory();
      queue[reached++] = child->id;
    }
  }
  return NULL;
}

static TfoError *read_functions(Objects *objects) {
  Arena *arena = &objects->arena;
  VECTOR(TfoListedSignature) listed = {0};
  objects->traces = arena_alloc(arena, objects->graph->n_objects, sizeof *objects->traces);
  if (!objects->traces || !vector_reserve_in(arena, &listed, 1)) return error_no_memory();
  for (size_t id = 0; id < objects->graph->n_objects; id++) {
    if (objects->paths[id] && is_function(objects->graph->objects[id]))
      TRY(traces_read(objects, id));
    for (size_t i = 0; i < objects->traces[id].count; i++) {
      const Trace *trace = &objects->traces[id].data[i];
      if (!trace->obstacle && !vector_push_in(arena, &listed, trace->shown))
        return error_no_memory();
    }
  }
  qsort(listed.data, listed.count, sizeof *listed.data, keyed_compare);
  objects->listed = (TfoListedSignatures){listed.data, listed.count};
  return NULL;
}

static TfoError *read_objects(Objects *objects, ProtobufCBinaryData bytes) {
  TRY(objects_unpack(&objects->arena, &pb__object_graph__descriptor, bytes,
                     (void *)&objects->graph));
  for (size_t i = 0; i < objects->graph->n_bindings; i++) {
    const Pb__ObjectGraph__BindingEntry *entry = objects->graph->bindings[i];
    if (!map_put(&objects->bindings, entry->key, entry->value)) return error_no_memory();
  }
  TRY(find_paths(objects));
  return read_functions(objects);
}

static void objects_free(void *object) {
  Objects *objects = object;
  map_free(&objects->bindings);
  arena_free(&objects->arena);
  free(objects);
}

static TfoError *read_into(TfoListing *listing, ListedGraph *graph) {
  Objects *objects = calloc(1, sizeof *objects);
  if (!objects) return error_no_memory();
  TfoError *error = read_objects(objects, graph->message->object_graph);
  if (error) {
    objects_free(objects);
    return error;
  }
  if (!arena_defer(&listing->arena, objects_free, objects)) return error_no_memory();
  graph->objects = objects;
  return NULL;
}

TfoError *objects_of(const TfoListing *listing, const ListedGraph *graph, const Objects **objects) {
  static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
  TfoError *error = NULL;
  if (!graph->objects) {
    pthread_mutex_lock(&lock);
    if (!graph->objects) error = read_into((TfoListing *)listing, (ListedGraph *)graph);
    pthread_mutex_unlock(&lock);
  }
  *objects = graph->objects;
  return error;
}

TfoError *tfo_listing_functions(const TfoListing *listing, size_t graph,
                                TfoListedSignatures *functions) {
  if (!functions) return error_invalid("the place for the functions is NULL");
  *functions = (TfoListedSignatures){0};
  if (!tfo_listing_graph(listing, graph))
    return error_invalid("the listing is NULL, or has no graph %zu", graph);
  const Objects *objects;
  TRY(objects_of(listing, &listing->graphs[graph], &objects));
  *functions = objects->listed;
  return NULL;
}
