#include "model/prepared.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "graph/op.h"
#include "model/objects/functions.h"

static _Atomic(Prepared *) *chain_of(TfoModel *model, const TfoSignature *signature) {
  BuiltTrace *trace = built_trace_of(model, signature);
  return trace ? &trace->prepared : &model->prepared[signature - model->signatures.data];
}

static bool key_is(const char *given, const TfoPort *port) {
  return given && strcmp(given, port->key) == 0;
}

/* Whether the callee has just these keys, at these places. */
static bool matches(const Callee *callee, const size_t *places, TfoArguments inputs,
                    TfoStrings outputs) {
  if (callee->inputs.count != inputs.count || callee->outputs.count != outputs.count) return false;
  for (size_t i = 0; i < inputs.count; i++)
    if (!key_is(inputs.data[i].key, &callee->inputs.data[*places++])) return false;
  for (size_t i = 0; i < outputs.count; i++)
    if (!key_is(outputs.data[i], &callee->outputs.data[*places++])) return false;
  return true;
}

static const Prepared *find(const Prepared *chain, TfoArguments inputs, TfoStrings outputs) {
  while (chain && !matches(chain->callee, chain->places, inputs, outputs)) chain = chain->next;
  return chain;
}

static TfoError *resolve_inputs(const TfoModel *model, const TfoSignature *signature,
                                TfoArguments inputs, Callee *callee) {
  Arena *arena = &callee->arena;
  TfoPort *ports = arena_alloc(arena, inputs.count, sizeof *ports);
  callee->sources = arena_alloc(arena, inputs.count, sizeof *callee->sources);
  callee->specs = arena_alloc(arena, inputs.count, sizeof *callee->specs);
  callee->sparse = arena_alloc(arena, inputs.count, sizeof *callee->sparse);
  if (!ports || !callee->sources || !callee->specs || !callee->sparse) return error_no_memory();
  for (size_t i = 0; i < inputs.count; i++) {
    const char *key = inputs.data[i].key;
    TRY(model_blame_port(model, signature, key,
                         signature_input(signature, key, &callee->sources[i])));
    ports[i] = *callee->sources[i];
    callee->specs[i] =
        (TfoSpec){tfo_output_dtype(ports[i].output), tfo_output_shape(ports[i].output)};
  }
  callee->inputs = (TfoPorts){ports, inputs.count};
  for (size_t i = 0; i < inputs.count; i++)
    if (ports_find_sparse(callee->inputs, i, callee->sparse[callee->sparse_count]))
      callee->sparse_count++;
  return NULL;
}

static TfoError *merge_inputs(Callee *callee) {
  TfoPorts inputs = callee->inputs;
  TfoPort *fed = arena_alloc(&callee->arena, inputs.count, sizeof *fed);
  callee->slots = arena_alloc(&callee->arena, inputs.count, sizeof *callee->slots);
  if (!fed || !callee->slots) return error_no_memory();
  size_t count = 0;
  for (size_t i = 0; i < inputs.count; i++) {
    size_t slot = 0;
    while (slot < count && !output_equal(fed[slot].output, inputs.data[i].output)) slot++;
    if (slot == count) fed[count++] = inputs.data[i];
    callee->slots[i] = slot;
  }
  callee->fed = (TfoPorts){fed, count};
  return NULL;
}

/* A call that asks for no output runs the whole signature, and never a frozen plan. */
static TfoError *prepare_for_effects(TfoModel *model, Callee *callee, TfoOutputs feeds) {
  const TfoSignature *signature = callee->signature;
  TfoOutputs ends = model_ends(&callee->arena, model, signature);
  TfoOp **targets = arena_alloc(&callee->arena, ends.count, sizeof(TfoOp *));
  if (!ends.data || !targets) return error_no_memory();
  if (!ends.count)
    return error_new(TFO_FAILED_PRECONDITION, "%s names no output or op that the graph has",
                     signature->key);
  TRY(signature_check_inputs(signature, callee->sources, callee->inputs.count, ends));
  size_t count = 0;
  for (size_t i = 0; i < ends.count; i++)
    if (outputs_find(feeds, ends.data[i]) == feeds.count) targets[count++] = ends.data[i].op;
  return error_prefix(
      tfo_call_new(model->session, feeds, TFO_NO_OUTPUTS, (TfoOps){targets, count}, &callee->call),
      "%s", signature->key);
}

static TfoError *prepare(TfoModel *model, const TfoSignature *signature, TfoArguments inputs,
                         TfoStrings outputs, Callee *callee) {
  TRY(resolve_inputs(model, signature, inputs, callee));
  TRY(merge_inputs(callee));
  TfoPort *ports = arena_alloc(&callee->arena, outputs.count, sizeof *ports);
  if (!ports) return error_no_memory();
  for (size_t i = 0; i < outputs.count; i++) {
    const TfoPort *port;
    const char *key = outputs.data[i];
    TRY(model_blame_port(model, signature, key, signature_output(signature, key, &port)));
    ports[i] = *port;
  }
  callee->outputs = (TfoPorts){ports, outputs.count};
  TfoOutputs feeds = ports_outputs(&callee->arena, callee->fed);
  TfoOutputs fetches = ports_outputs(&callee->arena, callee->outputs);
  if (!feeds.data || !fetches.data) return error_no_memory();
  if (!outputs.count) return prepare_for_effects(model, callee, feeds);
  TRY(signature_check_inputs(signature, callee->sources, inputs.count, fetches));
  TRY(error_prefix(tfo_call_new(model->session, feeds, fetches, TFO_NO_OPS, &callee->call), "%s",
                   signature->key));
  if (!model->frozen) return NULL;
  return frozen_call_new(model, callee->fed, callee->outputs, &callee->frozen);
}

static void prepared_free(Prepared *prepared) {
  if (prepared->owns_callee) {
    frozen_call_free(prepared->callee->frozen);
    tfo_call_free(prepared->callee->call);
    arena_free(&prepared->callee->arena);
    free(prepared->callee);
  }
  free(prepared);
}

/* A NULL key is refused later. */
static int by_key(const void *a, const void *b) {
  const char *first = **(const char *const *const *)a, *second = **(const char *const *const *)b;
  return strcmp(first ? first : "", second ? second : "");
}

/* Copies items that each start with a key, sorted by it, and gives the place that each one got. */
static void *sort_by_key(Arena *arena, const void *items, size_t count, size_t size,
                         size_t *places) {
  const char **order = arena_alloc(arena, count, sizeof *order);
  char *sorted = arena_alloc(arena, count, size);
  if (!order || !sorted) return NULL;
  for (size_t i = 0; i < count; i++) order[i] = (const char *)items + i * size;
  qsort((void *)order, count, sizeof *order, by_key);
  for (size_t i = 0; i < count; i++) {
    memcpy(sorted + i * size, order[i], size);
    places[(size_t)(order[i] - (const char *)items) / size] = i;
  }
  return sorted;
}

/* Finds the callee among those that the chain has, or else makes it. */
static TfoError *link_callee(Arena *arena, TfoModel *model, const TfoSignature *signature,
                             TfoArguments inputs, TfoStrings outputs, Prepared *prepared) {
  size_t *places = prepared->places;
  TfoArguments sorted_inputs = {
      sort_by_key(arena, inputs.data, inputs.count, sizeof *inputs.data, places), inputs.count};
  TfoStrings sorted_outputs = {
      (const char **)sort_by_key(arena, (const void *)outputs.data, outputs.count,
                                 sizeof *outputs.data, places + inputs.count),
      outputs.count};
  if (!sorted_inputs.data || !sorted_outputs.data) return error_no_memory();
  for (const Prepared *other = prepared->next; other; other = other->next) {
    if (!matches(other->callee, places, inputs, outputs)) continue;
    prepared->callee = other->callee;
    return NULL;
  }
  prepared->callee = calloc(1, sizeof *prepared->callee);
  if (!prepared->callee) return error_no_memory();
  prepared->owns_callee = true;
  prepared->callee->signature = signature;
  return prepare(model, signature, sorted_inputs, sorted_outputs, prepared->callee);
}

/* With the model's lock held. */
static TfoError *find_or_add(TfoModel *model, const TfoSignature *signature, TfoArguments inputs,
                             TfoStrings outputs, const Prepared **found) {
  _Atomic(Prepared *) *chain = chain_of(model, signature);
  *found = find(*chain, inputs, outputs);
  if (*found) return NULL;
  Prepared *prepared =
      calloc(1, sizeof *prepared + (inputs.count + outputs.count) * sizeof *prepared->places);
  if (!prepared) return error_no_memory();
  prepared->next = *chain;
  Arena arena = {0};
  TfoError *error = link_callee(&arena, model, signature, inputs, outputs, prepared);
  arena_free(&arena);
  if (error) {
    prepared_free(prepared);
    return error;
  }
  *chain = prepared;
  *found = prepared;
  return NULL;
}

TfoError *model_prepare(TfoModel *model, const char *key, TfoArguments inputs, TfoStrings outputs,
                        const Prepared **prepared) {
  const TfoSignature *signature;
  TRY(signature_for_call(model, key, inputs, &signature));
  *prepared = find(*chain_of(model, signature), inputs, outputs);
  if (*prepared) return NULL;
  pthread_mutex_lock(&model->lock);
  TfoError *error = find_or_add(model, signature, inputs, outputs, prepared);
  pthread_mutex_unlock(&model->lock);
  return error;
}

static void chain_free(Prepared *prepared) {
  for (Prepared *next; prepared; prepared = next) {
    next = prepared->next;
    prepared_free(prepared);
  }
}

void model_free_calls(TfoModel *model) {
  for (size_t i = 0; model->prepared && i < model->signatures.count; i++)
    chain_free(model->prepared[i]);
  for (BuiltTrace *trace = model->traces; trace; trace = trace->next) chain_free(trace->prepared);
}
