/* What a model's objects say of a saved gradient function: see rewrite/saved_gradient.h. */
#include <string.h>
#include <tfops/function.h>

#include "model/objects/structure.h"
#include "model/objects/values.h"
#include "rewrite/saved_gradient.h"

static TfoError *read_captures(const TfoModel *model, const Objects *objects, Arena *arena,
                               const Pb__Binding *binding, SavedGradient *saved) {
  GradientCapture *captures = arena_alloc(arena, binding->n_objects, sizeof *captures);
  if (!captures) return error_no_memory();
  for (size_t i = 0; i < binding->n_objects; i++) {
    size_t id = binding->objects[i];
    const Pb__Object__InnerTensor *inner =
        id < objects->graph->n_objects ? objects->graph->objects[id]->inner_tensor : NULL;
    if (inner)
      captures[i] = (GradientCapture){FAILED_OUTPUT, inner->function, inner->name};
    else
      TRY(object_value(model, objects, id, &captures[i].value));
  }
  saved->captures = captures;
  saved->capture_count = binding->n_objects;
  return NULL;
}

/* Python returns a list with an item for each input: None, a tensor, or rows. An op with one input
 * may get that item alone. */
static TfoError *read_places(Arena *arena, PackedStructure results, SavedGradient *saved) {
  Members members;
  TRY(structure_members(arena, results, &members));
  const Member alone = {"0", results};
  if (!members.count) members = (Members){&alone, 1, false};
  GradientPlace *places = arena_alloc(arena, members.count, sizeof *places);
  if (!places) return error_no_memory();
  int next = 0;
  for (size_t i = 0; i < members.count; i++) {
    Leaves leaves = {0};
    TRY(structure_flatten(arena, members.data[i].value, "", &leaves));
    if (leaves.obstacle) return error_new(TFO_UNIMPLEMENTED, "it returns %s", leaves.obstacle);
    int count = leaves.list.count && !leaves.list.data[0].text ? (int)leaves.list.count : 0;
    places[i] = (GradientPlace){count ? next : -1, count > 1};
    next += count;
  }
  saved->places = places;
  saved->place_count = members.count;
  return NULL;
}

static TfoError *describe(TfoScope *scope, Arena *arena, const TfoFunction *gradient,
                          SavedGradient *saved) {
  const TfoModel *model = model_of(scope);
  const Objects *objects = NULL;
  if (model) TRY(objects_of(model->listing, model->graph, &objects));
  const Pb__Binding *binding =
      objects ? map_get(&objects->bindings, tfo_function_name(gradient)) : NULL;
  if (!binding)
    return error_new(TFO_FAILED_PRECONDITION,
                     "a GraphDef does not say what it captures; load the whole SavedModel");
  TRY(read_captures(model, objects, arena, binding, saved));
  return read_places(arena, binding->results, saved);
}

__attribute__((constructor)) static void offer_gradients(void) {
  saved_gradients_register(describe);
}
