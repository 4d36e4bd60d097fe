#include "compile/write/samples.h"

#include <inttypes.h>
#include <math.h>
#include <tfops/tensor.h>

#include "compile/write/hidden_batch.h"
#include "compile/write/inputs.h"
#include "compile/write/obstacles.h"
#include "tensor/shape.h"
#include "tensor/tensor.h"

#define ADVICE "fix the batch size with --batch"

static const int64_t small_batches[] = {1, 2, 3, 16};
enum { SMALL = COUNT_OF(small_batches) };
_Static_assert(MOST_COPIES == SMALL + MOST_PLANS + 1,
               "the small sizes, the primes and the largest");

typedef struct Copier {
  Arena *arena;
  const FlatGraph *frozen;
  const TfoShape *shapes;
  BatchCopies copies;
} Copier;

TfoError *samples_misfit(const char *op_name) {
  return error_new(TFO_UNIMPLEMENTED, "%s: its sizes do not follow the batch size by one rule; %s",
                   op_name, ADVICE);
}

static TfoError *advise(TfoError *error) {
  if (!error || tfo_error_code(error) == TFO_RESOURCE_EXHAUSTED) return error;
  TfoError *whole = error_new(TFO_UNIMPLEMENTED, "%s; %s", tfo_error_message(error), ADVICE);
  tfo_error_free(error);
  return whole;
}

static void release_graph(void *graph) { flat_free(graph); }
static void release_plan(void *plan) { plan_free(plan); }
static void release_store(void *store) { weight_store_free(store); }

static TfoError *add_copy(Copier *copier, int64_t batch) {
  BatchCopies *copies = &copier->copies;
  size_t count = copier->frozen->input_count;
  TfoShape *shapes = arena_copy(copier->arena, copier->shapes, count, sizeof *shapes);
  if (!shapes) return error_no_memory();
  for (size_t i = 0; i < count; i++) {
    if (!shape_has_batch(shapes[i])) continue;
    int64_t *dims = arena_copy(copier->arena, shapes[i].dims, shapes[i].rank, sizeof *dims);
    if (!dims) return error_no_memory();
    dims[0] = batch;
    shapes[i].dims = dims;
    TRY(shape_check(shapes[i]));
  }
  FlatGraph **graph = &copies->graphs[copies->count];
  TRY(flat_specialize(copier->frozen, shapes, graph));
  copies->batches[copies->count++] = batch;
  return arena_defer(copier->arena, release_graph, *graph) ? NULL : error_no_memory();
}

static TfoError *add_like_copy(Copier *copier, int64_t batch) {
  const BatchCopies *copies = &copier->copies;
  TfoError *error = add_copy(copier, batch);
  if (!error) error = flat_mark_batch(copies->graphs, copies->count);
  if (!copies->count && tfo_error_code(error) == TFO_UNIMPLEMENTED)
    return obstacles_add(error, copier->frozen);
  return advise(error_prefix(error, "for a batch of %" PRId64, batch));
}

static bool has_multiple(const FlatGraph *graph, int64_t prime) {
  for (size_t at = 0; at < graph->node_count; at++)
    for (int i = 0; i < graph->nodes[at]->input_count; i++) {
      TfoShape shape = graph->nodes[at]->inputs[i]->shape;
      for (int axis = 0; axis < shape.rank; axis++)
        if (shape.dims[axis] && shape.dims[axis] % prime == 0) return true;
    }
  return false;
}

static int64_t unused_prime(const FlatGraph *graph, int64_t least) {
  for (;; least++) {
    int64_t divisor = 2;
    while (least % divisor) divisor++;
    if (divisor == least && !has_multiple(graph, least)) return least;
  }
}

static const FlatValue *value_in(const BatchCopies *copies, size_t copy, size_t node, int output) {
  return &copies->graphs[copy]->nodes[node]->outputs[output];
}

/* Lowers `*most` to the largest batch size at which a number stays an int32. */
static void keep_small(Quadratic number, int64_t *most) {
  double constant = fabs((double)number.by_degree[0]), linear = fabs((double)number.by_degree[1]);
  double square = fabs((double)number.by_degree[2]), room = fmax(INT32_MAX - constant, 1);
  if (quadratic_degree(number) > 0)
    *most = (int64_t)fmin((double)*most,
                          2 * room / (linear + sqrt(linear * linear + 4 * square * room)));
}

static bool follows(const BatchCopies *copies, const int64_t *values, int64_t *most) {
  Quadratic number;
  if (!quadratic_fit(copies->batches, values, copies->count, &number)) return false;
  keep_small(number, most);
  return true;
}

static bool integers_follow(const BatchCopies *copies, size_t node, int output, int64_t *most) {
  const FlatValue *value[MOST_COPIES] = {value_in(copies, 0, node, output)};
  for (size_t copy = 1; copy < copies->count; copy++)
    value[copy] = value_in(copies, copy, node, output);
  if (!value[0]->follows_batch || !copies_know_integers(value, copies->count)) return true;
  for (size_t i = 0; i < tfo_tensor_count(value[0]->known); i++) {
    int64_t values[MOST_COPIES] = {0};
    for (size_t copy = 0; copy < copies->count; copy++)
      values[copy] = tensor_int(value[copy]->known, i);
    if (!follows(copies, values, most)) return false;
  }
  return true;
}

static bool is_read(const FlatGraph *graph, const FlatValue *value) {
  for (size_t at = 0; at < graph->node_count; at++)
    for (int i = 0; i < graph->nodes[at]->input_count; i++)
      if (graph->nodes[at]->inputs[i] == value) return true;
  return false;
}

/* A last Squeeze may take away a batch of 1, since that changes no element. */
static bool shape_follows(const BatchCopies *copies, size_t node, int output, int64_t *most) {
  int rank = value_in(copies, 1, node, output)->shape.rank;
  int64_t values[MOST_COPIES] = {0};
  for (size_t copy = 0; copy < copies->count; copy++) {
    const FlatValue *value = value_in(copies, copy, node, output);
    values[copy] = shape_count(value->shape);
    if (value->shape.rank != rank && (copy || is_read(copies->graphs[0], value))) return false;
  }
  if (!follows(copies, values, most)) return false;
  for (int axis = 0; value_in(copies, 0, node, output)->shape.rank == rank && axis < rank; axis++) {
    for (size_t copy = 0; copy < copies->count; copy++)
      values[copy] = value_in(copies, copy, node, output)->shape.dims[axis];
    if (!follows(copies, values, most)) return false;
  }
  return true;
}

/* Shape arithmetic is in int32s, so `*most` is where the largest tensor reaches their limit. */
static TfoError *check_copies(const Copier *copier, int64_t *most) {
  const BatchCopies *copies = &copier->copies;
  const FlatGraph *graph = copies->graphs[0];
  *most = INT32_MAX;
  for (size_t i = 0; i < graph->input_count; i++)
    if (shape_has_batch(copier->shapes[i]))
      keep_small((Quadratic){{0, shape_count(graph->inputs[i]->shape)}}, most);
  for (size_t at = 0; at < graph->node_count; at++) {
    const FlatNode *node = graph->nodes[at];
    for (int i = 0; i < node->output_count; i++) {
      if (node->outputs[i].chose_branch && node->outputs[i].follows_batch)
        return advise(error_invalid("%s: it tests the batch size", node->name));
      if (!shape_follows(copies, at, i, most) || !integers_follow(copies, at, i, most))
        return samples_misfit(node->name);
    }
  }
  return NULL;
}

static TfoError *copy_for_any_batch(Copier *copier, int64_t *most) {
  const BatchCopies *copies = &copier->copies;
  for (size_t i = 0; i < SMALL; i++) TRY(add_like_copy(copier, small_batches[i]));
  for (int64_t i = 0, prime = 70; i < MOST_PLANS; i++) {
    prime = unused_prime(copies->graphs[0], prime + prime / 4);
    TRY(add_like_copy(copier, prime));
  }
  TRY(check_copies(copier, most));
  if (*most < copies->batches[copies->count - 1]) *most = copies->batches[copies->count - 1];
  TRY(add_like_copy(copier, *most));
  int64_t again;
  TRY(check_copies(copier, &again));
  return advise(hidden_batch_mark(copier->arena, copies));
}

TfoError *samples_lower(Arena *arena, const FlatGraph *frozen, const TfoShape *shapes,
                        int64_t batch, Samples *samples) {
  Copier copier = {.arena = arena, .frozen = frozen, .shapes = shapes};
  *samples = (Samples){.count = batch ? 1 : MOST_PLANS, .least_batch = batch ? batch : 1};
  samples->most_batch = batch;
  TRY(batch ? obstacles_add(add_copy(&copier, batch), frozen)
            : copy_for_any_batch(&copier, &samples->most_batch));
  WeightStore *store = weight_store_new();
  if (!store || !arena_defer(arena, release_store, store)) return error_no_memory();
  for (size_t i = 0, first = batch ? 0 : SMALL; i < samples->count; i++) {
    Plan *plan;
    TRY(obstacles_name(plan_lower(copier.copies.graphs[first + i], store, &plan)));
    if (!arena_defer(arena, release_plan, plan)) return error_no_memory();
    samples->plans[i] = *plan;
    samples->batches[i] = copier.copies.batches[first + i];
  }
  return NULL;
}
