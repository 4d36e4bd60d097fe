/* The ports, settings and keys of a function's traces. */
#include <string.h>

#include "base/keyed.h"
#include "model/objects/objects.h"
#include "model/objects/structure.h"
#include "tensor/shape.h"

/* A function's parameters, as Python declared them. */
typedef struct Declared {
  VECTOR(const char *) names; /* of the positional ones */
  const char *rest;           /* the name of *args */
  Leaves defaults;
} Declared;

static TfoError *read_defaults(Arena *arena, Members fields, Declared *declared) {
  Members last, named;
  TRY(structure_members(arena, members_find(fields, "defaults"), &last));
  TRY(structure_members(arena, members_find(fields, "kwonlydefaults"), &named));
  for (size_t i = 1; i <= last.count && i <= declared->names.count; i++)
    TRY(structure_flatten(arena, last.data[last.count - i].value,
                          declared->names.data[declared->names.count - i], &declared->defaults));
  for (size_t i = 0; i < named.count; i++)
    TRY(structure_flatten(arena, named.data[i].value, named.data[i].key, &declared->defaults));
  return NULL;
}

static TfoError *read_declared(Arena *arena, const Pb__Object__Parameters *parameters,
                               Declared *declared) {
  if (!parameters) return NULL;
  Members fields, names;
  TRY(structure_members(arena, parameters->declared, &fields));
  TRY(structure_members(arena, members_find(fields, "args"), &names));
  for (size_t i = 0; i < names.count; i++) {
    const char *name;
    TRY(structure_string(arena, names.data[i].value, &name));
    if (!name) name = names.data[i].key;
    if (i == 0 && (parameters->is_method || strcmp(name, "self") == 0)) continue;
    if (!vector_push_in(arena, &declared->names, name)) return error_no_memory();
  }
  TRY(structure_string(arena, members_find(fields, "varargs"), &declared->rest));
  return read_defaults(arena, fields, declared);
}

static TfoError *flatten_arguments(Arena *arena, PackedStructure arguments,
                                   const Declared *declared, Leaves *leaves) {
  Members pair, positional, named;
  TRY(structure_members(arena, arguments, &pair));
  TRY(structure_members(arena, members_find(pair, "0"), &positional));
  TRY(structure_members(arena, members_find(pair, "1"), &named));
  for (size_t i = 0; i < positional.count; i++) {
    const char *name = i < declared->names.count
                           ? declared->names.data[i]
                           : arena_format(arena, "%s.%zu", declared->rest ? declared->rest : "args",
                                          i - declared->names.count);
    TRY(name ? structure_flatten(arena, positional.data[i].value, name, leaves)
             : error_no_memory());
  }
  for (size_t i = 0; i < named.count; i++)
    TRY(structure_flatten(arena, named.data[i].value, named.data[i].key, leaves));
  return NULL;
}

static TfoError *flatten_results(Arena *arena, PackedStructure results, Leaves *leaves) {
  Members members;
  TRY(structure_members(arena, results, &members));
  if (!members.count) return structure_flatten(arena, results, "output_0", leaves);
  for (size_t i = 0; i < members.count; i++) {
    const char *name =
        arena_format(arena, members.has_names ? "%s" : "output_%s", members.data[i].key);
    TRY(name ? structure_flatten(arena, members.data[i].value, name, leaves) : error_no_memory());
  }
  return NULL;
}

/* The tensors among the leaves, in their order and sorted. */
static TfoError *list_ports(Arena *arena, const Leaves *leaves, Trace *trace, TfoListedPorts *ports,
                            TfoListedPorts *sorted) {
  TfoListedPort *list = arena_alloc(arena, 2 * leaves->list.count, sizeof *list);
  if (!list) return error_no_memory();
  size_t count = 0;
  for (const Leaf *leaf = leaves->list.data; leaf < leaves->list.data + leaves->list.count; leaf++)
    if (!leaf->text) list[count++] = (TfoListedPort){leaf->path, "", leaf->spec};
  TfoListedPort *copy = memcpy(list + count, list, count * sizeof *list);
  qsort(copy, count, sizeof *copy, keyed_compare);
  *ports = (TfoListedPorts){list, count};
  *sorted = (TfoListedPorts){copy, count};
  if (leaves->obstacle) trace->obstacle = leaves->obstacle;
  for (size_t i = 1; i < count; i++)
    if (keyed_compare(&copy[i - 1], &copy[i]) == 0) trace->obstacle = "two values with one key";
  return NULL;
}

static TfoError *list_settings(Arena *arena, const Leaves *leaves, Trace *trace) {
  trace->settings = arena_alloc(arena, leaves->list.count, sizeof *trace->settings);
  if (!trace->settings) return error_no_memory();
  for (size_t i = 0; i < leaves->list.count; i++) {
    const Leaf *leaf = &leaves->list.data[i];
    if (leaf->text)
      trace->settings[trace->setting_count++] = (Setting){leaf->path, leaf->text, false};
  }
  return NULL;
}

static TfoError *read_trace(Arena *arena, const Declared *declared, Trace *trace) {
  Leaves arguments = {0}, results = {0};
  TRY(flatten_arguments(arena, trace->binding->arguments, declared, &arguments));
  TRY(flatten_results(arena, trace->binding->results, &results));
  TRY(list_ports(arena, &arguments, trace, &trace->parameters, &trace->shown.inputs));
  TRY(list_ports(arena, &results, trace, &trace->results, &trace->shown.outputs));
  return list_settings(arena, &arguments, trace);
}

static bool has_setting(const Trace *trace, const Setting *setting) {
  for (size_t i = 0; i < trace->setting_count; i++)
    if (strcmp(trace->settings[i].key, setting->key) == 0)
      return strcmp(trace->settings[i].value, setting->value) == 0;
  return false;
}

/* Keras traces a function again for each name that it gives an input. */
static bool are_alike(const Trace *a, const Trace *b) {
  if (a->setting_count != b->setting_count || a->parameters.count != b->parameters.count ||
      a->obstacle || b->obstacle)
    return false;
  for (size_t i = 0; i < a->setting_count; i++)
    if (!has_setting(b, &a->settings[i])) return false;
  for (size_t i = 0; i < a->parameters.count; i++) {
    TfoListedPort x = a->parameters.data[i], y = b->parameters.data[i];
    if (strcmp(x.key, y.key) != 0 || x.spec.dtype != y.spec.dtype ||
        !shape_implies(x.spec.shape, y.spec.shape) || !shape_implies(y.spec.shape, x.spec.shape))
      return false;
  }
  return true;
}

static const char *default_of(const Declared *declared, const char *key) {
  for (size_t i = 0; i < declared->defaults.list.count; i++)
    if (strcmp(declared->defaults.list.data[i].path, key) == 0)
      return declared->defaults.list.data[i].text;
  return NULL;
}

/* Finds which settings are implied, and spells those that tell the trace apart. NULL when memory
 * runs out. */
static const char *settle_settings(Arena *arena, const Declared *declared, Traces all,
                                   Trace *trace) {
  const char *text = "";
  for (Setting *setting = trace->settings; text && setting < trace->settings + trace->setting_count;
       setting++) {
    const char *fallback = default_of(declared, setting->key);
    bool is_shared = true;
    for (size_t i = 0; i < all.count; i++) is_shared &= has_setting(&all.data[i], setting);
    setting->is_implied = fallback ? strcmp(fallback, setting->value) == 0 : is_shared;
    if (!is_shared || !fallback || !setting->is_implied)
      text =
          arena_format(arena, "%s%s%s=%s", text, *text ? "," : "(", setting->key, setting->value);
  }
  return text && *text ? arena_format(arena, "%s)", text) : text;
}

static TfoError *name_traces(Arena *arena, const Declared *declared, const char *path, Traces all) {
  const char **texts = arena_alloc(arena, all.count, sizeof *texts);
  for (size_t i = 0; i < all.count; i++)
    if (!texts || !(texts[i] = settle_settings(arena, declared, all, &all.data[i])))
      return error_no_memory();
  for (size_t i = 0; i < all.count; i++) {
    size_t number = 0, twins = 0;
    for (size_t k = 0; k < all.count; k++) {
      twins += strcmp(texts[k], texts[i]) == 0;
      if (k == i) number = twins;
    }
    char *key = twins > 1 ? arena_format(arena, "%s%s#%zu", path, texts[i], number)
                          : arena_format(arena, "%s%s", path, texts[i]);
    if (!key) return error_no_memory();
    all.data[i].shown.key = key;
    all.data[i].suffix = key + strlen(path);
  }
  return NULL;
}

TfoError *traces_read(Objects *objects, size_t id) {
  Arena *arena = &objects->arena;
  const Pb__Object__Function *function = objects->graph->objects[id]->function;
  const Pb__Object__SingleTrace *single = objects->graph->objects[id]->single_trace;
  char *const *names = function ? function->traces : &single->name;
  size_t count = function ? function->n_traces : 1;
  Declared declared = {0};
  TRY(read_declared(arena, function ? function->parameters : single->parameters, &declared));
  Traces *all = &objects->traces[id];
  all->data = arena_alloc(arena, count, sizeof *all->data);
  if (!all->data) return error_no_memory();
  for (size_t i = 0; i < count; i++) {
    Trace *trace = &all->data[all->count];
    *trace = (Trace){
        .shown.method = "", .function = names[i], .binding = map_get(&objects->bindings, names[i])};
    if (!trace->binding)
      return error_new(TFO_DATA_LOSS, MODEL_FILE " is damaged: it does not describe '%s'",
                       names[i]);
    TRY(read_trace(arena, &declared, trace));
    size_t earlier = 0;
    while (earlier < all->count && !are_alike(&all->data[earlier], trace)) earlier++;
    all->count += earlier == all->count;
  }
  return name_traces(arena, &declared, objects->paths[id], *all);
}
