/* The signature that is made of TfoModelOptions.inputs and .outputs, or of a graph's likely ones.
 */
#include <string.h>
#include <tfops/graph.h>
#include <tfops/ops.h>

#include "base/keyed.h"
#include "graph/feeds.h"
#include "graph/op.h"
#include "model/model.h"
#include "model/objects/functions.h"

enum { MOST_SHOWN = 6 };

typedef VECTOR(TfoPort) PortVector;

typedef struct Naming {
  TfoModel *model;
  const TfoSignature *base; /* or NULL */
  Walk served;              /* by it */
  PortVector inputs;        /* these two are in the arena */
  PortVector outputs;
  Arena arena;
} Naming;

typedef struct Matches {
  const char *names[MOST_SHOWN];
  size_t count;
  int closeness;
} Matches;

/* How well an op fits a name that is not the full name of any. */
enum { UNLIKE, SIMILAR, SAME_END, SAME_IN_BODY, SAME_END_SERVED, SAME_IN_BODY_SERVED };

static bool is_like(const Naming *naming, const TfoOp *op, const char *part) {
  return *part && strcasestr(tfo_op_name(op), part) && op_output_count(op) && !op_is(op, "Const") &&
         (!naming->base || walk_has(&naming->served, op));
}

static int closeness_of(Naming *naming, const TfoOp *op, const char *name) {
  const char *own = tfo_op_name(op), *last = strrchr(name, '/') ? strrchr(name, '/') + 1 : name;
  size_t size = strlen(own) - strlen(name);
  if (strlen(own) <= strlen(name) || own[size - 1] != '/' || strcmp(own + size, name) != 0)
    return is_like(naming, op, last) ? SIMILAR : UNLIKE;
  const TfoOp *call =
      scope_find_op(naming->model->scope, path_format("%.*s", (int)size - 1, own).text);
  if (op_is(call, "IdentityN"))
    return walk_has(&naming->served, call) ? SAME_IN_BODY_SERVED : SAME_IN_BODY;
  return walk_has(&naming->served, op) ? SAME_END_SERVED : SAME_END;
}

static Matches find_matches(Naming *naming, const char *name) {
  Matches matches = {.closeness = SIMILAR};
  for (const TfoOp *op = NULL; (op = tfo_scope_next_op(naming->model->scope, op));) {
    int closeness = closeness_of(naming, op, name);
    if (closeness > matches.closeness) matches = (Matches){.closeness = closeness};
    if (closeness == matches.closeness && matches.count < MOST_SHOWN)
      matches.names[matches.count++] = tfo_op_name(op);
  }
  return matches;
}

typedef struct Search {
  const char *name;
  bool is_found;
} Search;

static void meet_node(const Pb__NodeDef *node, void *user) {
  Search *search = user;
  search->is_found |= strcmp(node->name, search->name) == 0;
}

static TfoError *refuse_if_in_flow(const Naming *naming, const char *name) {
  Search search = {name, false};
  Walk walk = {.body = walk_every_body, .node = meet_node, .user = &search};
  TfoError *error = NULL;
  for (TfoOp *op = NULL; !error && (op = tfo_scope_next_op(naming->model->scope, op));) {
    if (op_has_trait(op, TRAIT_BRANCH | TRAIT_LOOP)) error = walk_add(&walk, op);
    if (!error && search.is_found)
      error = error_invalid(
          "'%s' lies within '%s' (%s), and may have no value or many; name an output of that op",
          name, tfo_op_name(op), tfo_op_type(op));
  }
  walk_free(&walk);
  return error;
}

static TfoError *not_found(const Naming *naming, const char *name, const Matches *similar,
                           TfoPorts keys) {
  TRY(refuse_if_in_flow(naming, name));
  return error_new(
      TFO_NOT_FOUND, "no tensor is named '%s'%s%s%s%s", name,
      similar->count ? "; like it are: " : "",
      similar->count ? keys_text(similar->names, similar->count, sizeof(char *)).text : "",
      keys.count ? "; the signature's keys are: " : "",
      keys.count ? keys_text(keys.data, keys.count, sizeof *keys.data).text : "");
}

static const TfoPort *port_with_key(TfoPorts ports, const char *key) {
  for (size_t i = 0; i < ports.count; i++)
    if (strcmp(ports.data[i].key, key) == 0) return &ports.data[i];
  return NULL;
}

static TfoError *resolve(Naming *naming, const char *given, TfoPorts keys, TfoOutput *value) {
  TfoScope *scope = naming->model->scope;
  const TfoPort *port = port_with_key(keys, given);
  *value = port ? port->output : FAILED_OUTPUT;
  if (port) return NULL;
  const char *index = strchrnul(given, ':');
  const char *name = arena_text(&naming->arena, given, index - given);
  if (!name) return error_no_memory();
  if (!scope_find_op(scope, name)) {
    Matches matches = find_matches(naming, name);
    if (matches.closeness == SIMILAR) return not_found(naming, name, &matches, keys);
    if (matches.count > 1)
      return error_invalid("'%s' may be any of several tensors; give a longer name, such as: %s",
                           name, keys_text(matches.names, matches.count, sizeof(char *)).text);
    name = matches.names[0];
  }
  *value = tfo_scope_find(scope, scope_format(scope, "%s%s", name, index));
  return scope_status(scope);
}

static TfoError *add_port(Naming *naming, PortVector *ports, const char *key, TfoOutput value) {
  if (port_with_key((TfoPorts){ports->data, ports->count}, key)) return NULL;
  key = scope_format(naming->model->scope, "%s", key);
  TRY(scope_status(naming->model->scope));
  return vector_push_in(&naming->arena, ports, (TfoPort){key, value}) ? NULL : error_no_memory();
}

/* Its key is "y", or "y:1" for any but an op's first output. */
static TfoError *add_unnamed(Naming *naming, PortVector *ports, TfoOutput value) {
  const char *name = tfo_op_name(value.op);
  if (value.index) name = scope_format(naming->model->scope, "%s:%d", name, value.index);
  return name ? add_port(naming, ports, name, value) : scope_status(naming->model->scope);
}

static TfoError *add_named(Naming *naming, PortVector *ports, TfoStrings names, TfoPorts keys) {
  for (size_t i = 0; i < names.count; i++) {
    TfoOutput value;
    TRY(resolve(naming, names.data[i], keys, &value));
    if (!output_is_valid(value))
      return error_invalid("'%s' is a %s, which has no value", names.data[i],
                           tfo_op_type(value.op));
    if (ports == &naming->outputs && op_is(value.op, "VarHandleOp"))
      value =
          tfo_read_variable_op(naming->model->scope, value, tfo_op_attr(value.op, "dtype").dtype);
    TRY(add_port(naming, ports, names.data[i], value));
  }
  return NULL;
}

static TfoError *choose_outputs(Naming *naming, TfoStrings names) {
  TfoPorts keys = naming->base ? naming->base->outputs : TFO_NO_PORTS;
  if (names.count) return add_named(naming, &naming->outputs, names, keys);
  for (size_t i = 0; i < keys.count; i++)
    TRY(add_port(naming, &naming->outputs, keys.data[i].key, keys.data[i].output));
  TfoOutputs likely =
      naming->base ? TFO_NO_OUTPUTS : tfo_graph_likely_outputs(naming->model->scope);
  for (size_t i = 0; i < likely.count; i++)
    TRY(add_unnamed(naming, &naming->outputs, likely.data[i]));
  return scope_status(naming->model->scope);
}

static TfoOutputs values_of(Naming *naming, const PortVector *ports) {
  return ports_outputs(&naming->arena, (TfoPorts){ports->data, ports->count});
}

/* Beside named inputs, only those of the signature's own stay that the outputs still need. */
static TfoError *add_inputs_of_base(Naming *naming, TfoOutputs ends) {
  TfoOutputs named = values_of(naming, &naming->inputs);
  if (!named.data) return error_no_memory();
  Walk needed;
  TfoError *error = walk_until_fed(&needed, ends, named);
  for (size_t i = 0; !error && i < naming->base->inputs.count; i++) {
    const TfoPort *port = &naming->base->inputs.data[i];
    if (!named.count || (outputs_find(named, port->output) == named.count &&
                         walk_reads(&needed, ends, port->output)))
      error = add_port(naming, &naming->inputs, port->key, port->output);
  }
  walk_free(&needed);
  return error;
}

static TfoError *choose_inputs(Naming *naming, TfoStrings names, TfoOutputs ends) {
  TRY(add_named(naming, &naming->inputs, names,
                naming->base ? naming->base->inputs : TFO_NO_PORTS));
  if (naming->base) TRY(add_inputs_of_base(naming, ends));
  TfoOutputs given = values_of(naming, &naming->inputs);
  if (!given.data) return error_no_memory();
  TfoOutputs sources = sources_needed(naming->model->scope, ends, given);
  bool is_guess = !naming->base && !names.count;
  for (size_t i = 0; i < sources.count; i++)
    if (is_guess || op_has_trait(sources.data[i].op, TRAIT_PLACEHOLDER))
      TRY(add_unnamed(naming, &naming->inputs, sources.data[i]));
  return scope_status(naming->model->scope);
}

static TfoPorts sorted(TfoScope *scope, const PortVector *ports) {
  TfoPort *kept = scope_alloc(scope, ports->count, sizeof *kept);
  for (size_t i = 0; kept && i < ports->count; i++) kept[i] = ports->data[i];
  if (kept) qsort(kept, ports->count, sizeof *kept, keyed_compare);
  return (TfoPorts){kept, ports->count};
}

static TfoError *make_signature(Naming *naming, const TfoModelOptions *options) {
  TfoModel *model = naming->model;
  const TfoSignature *base = naming->base;
  TfoOutputs ends = base ? model_ends(&naming->arena, model, base) : TFO_NO_OUTPUTS;
  if (base && !ends.data) return error_no_memory();
  for (size_t i = 0; i < ends.count; i++) TRY(walk_from(&naming->served, ends.data[i].op));
  TRY(choose_outputs(naming, options->outputs));
  if (!base && !naming->outputs.count && !options->inputs.count) return NULL;
  TfoSignature *made = scope_alloc(model->scope, 1, sizeof *made);
  if (!made) return scope_status(model->scope);
  made->key = base ? base->key : "serving_default";
  made->outputs = sorted(model->scope, &naming->outputs);
  if (base && !options->outputs.count) model_note_effects(model, made, model_effects(model, base));
  TRY(scope_status(model->scope));
  ends = model_ends(&naming->arena, model, made);
  TRY(ends.data ? choose_inputs(naming, options->inputs, ends) : error_no_memory());
  made->inputs = sorted(model->scope, &naming->inputs);
  TRY(scope_status(model->scope));
  model->signatures = (TfoSignatures){model->usual = made, 1};
  model->has_named_ports = true;
  return NULL;
}

static bool are_keys(TfoStrings names, TfoPorts ports) {
  for (size_t i = 0; i < names.count; i++)
    if (!port_with_key(ports, names.data[i])) return false;
  return true;
}

/* The graph has no call of a saved function until one is asked for, so the import inlined none. */
static TfoError *open_saved_function(Naming *naming, const TfoModelOptions *options) {
  const TfoSignature *base = naming->base;
  const BuiltTrace *built = base ? built_trace_of(naming->model, base) : NULL;
  if (!built || !base->outputs.count ||
      (are_keys(options->inputs, base->inputs) && are_keys(options->outputs, base->outputs)))
    return NULL;
  TfoOp *inlined;
  TRY(model_inline_call(naming->model, built->call, &inlined));
  TfoSignature *opened = arena_copy(&naming->arena, base, 1, sizeof *base);
  TfoPort *outputs =
      arena_copy(&naming->arena, base->outputs.data, base->outputs.count, sizeof *outputs);
  if (!opened || !outputs) return error_no_memory();
  for (size_t i = 0; i < base->outputs.count; i++) outputs[i].output.op = inlined;
  opened->outputs.data = outputs;
  naming->base = opened;
  return NULL;
}

TfoError *model_name_ports(TfoModel *model, const TfoModelOptions *options) {
  const TfoSignature *base = model->usual;
  if (options->signature && (model->signatures.count || model->listing->form == FORM_SAVED_MODEL ||
                             strcmp(options->signature, "serving_default") != 0))
    TRY(tfo_model_signature(model, options->signature, &base));
  model->usual = base;
  bool is_bare = !model->signatures.count && model->listing->form != FORM_SAVED_MODEL;
  if (!is_bare && !options->inputs.count && !options->outputs.count) return NULL;
  if (!base && model->signatures.count && !options->outputs.count)
    TRY(tfo_model_signature(model, NULL, &base));
  Naming naming = {.model = model, .base = base};
  TfoError *error = open_saved_function(&naming, options);
  if (!error) error = make_signature(&naming, options);
  walk_free(&naming.served);
  arena_free(&naming.arena);
  return error;
}
