/* Guessing a graph's inputs and outputs.
 *
 * Chores are the ops that train, save, initialize, summarize or call Python, and all that reads
 * their results. In a graph that trains, an input that reaches no layer is a label, and what reads
 * it is a chore too. The outputs are the last values that follow from an input and are no chores.
 */
#include <fnmatch.h>
#include <string.h>
#include <tfops/graph.h>

#include "graph/feeds.h"
#include "graph/op.h"
#include "graph/scope.h"

static const char *const chore_types[] = {
    "Assign*",     "Apply*",          "*SparseApply*",   "ResourceApply*", "Save*",   "Restore*",
    "*Summary*",   "*IsInitialized*", "*Initialized",    "QueueSize*",     "Assert",  "*Iterator",
    "*IteratorV2", "*Dataset*",       "Scatter[AMSUD]*", "NoOp",           "*PyFunc*"};
static const char *const gradient_names[] = {"gradients/*", "gradients_[0-9]*/*", "*/gradients/*",
                                             "*/gradients_[0-9]*/*", "*gradient_tape/*"};
static const char *const saver_names[] = {"save/*", "save_[0-9]*/*", "saver_filename"};
static const char *const shape_types[] = {"Shape", "ShapeN", "Size", "Rank"};

/* A loss works on the outputs before they meet the labels. */
static const char *const loss_names[] = {"*cross_entropy*/*", "*log_loss*/*", "*logistic_loss*/*"};

typedef struct Facts {
  bool is_chore;
  bool has_input;      /* its values depend on those of an input */
  bool has_weight;     /* or on a variable's */
  bool is_conditional; /* it lies within a branch or loop of TensorFlow 1, and cannot be fetched */
  bool feeds_layer;
  bool is_read;       /* by an op that has an input and is no chore */
  bool serves_chores; /* is read by a chore */
} Facts;

typedef struct Guess {
  Walk graph; /* all of it, in order */
  Facts *facts;
  bool trains;
  bool applies_weights; /* it trains and has a layer, so what has no weights is a by-product */
  bool has_sources;
} Guess;

#define is_among(text, patterns) matches_any(text, patterns, COUNT_OF(patterns))

static bool matches_any(const char *text, const char *const *patterns, size_t count) {
  for (size_t i = 0; i < count; i++)
    if (fnmatch(patterns[i], text, 0) == 0) return true;
  return false;
}

static Facts *facts_of(const Guess *guess, const TfoOp *op) {
  return &guess->facts[walk_position(&guess->graph, op)];
}

static bool starts_chore(const TfoOp *op) {
  return is_among(tfo_op_type(op), chore_types) || is_among(tfo_op_name(op), gradient_names) ||
         is_among(tfo_op_name(op), saver_names);
}

static void spread_forward(const Guess *guess, const TfoOp *op) {
  Facts *own = facts_of(guess, op);
  own->is_chore |= starts_chore(op);
  own->has_weight = op_has_trait(op, TRAIT_VARIABLE);
  own->has_input = guess->has_sources ? op_is_source(op) : op_input_count(op) > 0;
  bool reads_values = !is_among(tfo_op_type(op), shape_types);
  for (int i = 0; !op_is_source(op) && i < op_input_count(op); i++) {
    const Facts *input = facts_of(guess, op_input(op, i).op);
    own->is_chore |= input->is_chore;
    own->has_input |= input->has_input && reads_values;
    own->has_weight |= input->has_weight && reads_values;
    own->is_conditional |= input->is_conditional;
  }
  if (op_has_trait(op, TRAIT_DATAFLOW))
    own->is_conditional = !strstr(tfo_op_type(op), "Merge") && !strstr(tfo_op_type(op), "Exit");
}

static size_t count_facts(const Guess *guess) {
  size_t count = 0;
  for (const Facts *own = guess->facts; own < guess->facts + guess->graph.ops.count; own++)
    count += own->is_chore + own->has_input + own->has_weight;
  return count;
}

/* A loop of TensorFlow 1 leads back to earlier ops, so one pass does not reach its results. */
static void spread_everywhere(const Guess *guess) {
  size_t known;
  do {
    known = count_facts(guess);
    for (size_t i = 0; i < guess->graph.ops.count; i++)
      spread_forward(guess, guess->graph.ops.data[i]);
  } while (count_facts(guess) > known);
}

/* A layer applies weights to an input. A penalty on the weights does so too, but gives a scalar. */
static bool is_layer(const Guess *guess, const TfoOp *op) {
  const Facts *own = facts_of(guess, op);
  if (own->is_chore || !own->has_input || !op_output_count(op) ||
      tfo_output_shape(op_output(op, 0)).rank == 0)
    return false;
  for (int i = 0; i < op_input_count(op); i++) {
    const Facts *input = facts_of(guess, op_input(op, i).op);
    if (input->has_weight && !input->has_input) return true;
  }
  return false;
}

/* Gathers the values from outside that reach a layer. A loop takes more than one pass. */
static TfoError *find_features(const Guess *guess, Map *features) {
  for (bool is_growing = true; is_growing;) {
    is_growing = false;
    for (size_t i = guess->graph.ops.count; i--;) {
      const TfoOp *op = guess->graph.ops.data[i];
      if (!guess->facts[i].feeds_layer && !is_layer(guess, op)) continue;
      for (int k = 0; k < op_input_count(op); k++) {
        Facts *input = facts_of(guess, op_input(op, k).op);
        is_growing |= !input->feeds_layer;
        input->feeds_layer = true;
        if (op_is_source(op_input(op, k).op)) TRY(positions_add(features, op_input(op, k), 0));
      }
    }
  }
  return NULL;
}

static bool is_label(const Map *features, TfoOutput value) {
  return op_is_source(value.op) && !op_is(value.op, "PlaceholderWithDefault") &&
         positions_find(features, value) < 0;
}

static TfoError *mark_labels(const Guess *guess) {
  Map features = {0};
  TfoError *error = find_features(guess, &features);
  for (size_t i = 0; features.count && i < guess->graph.ops.count; i++) {
    const TfoOp *op = guess->graph.ops.data[i];
    guess->facts[i].is_chore |= is_among(tfo_op_name(op), loss_names);
    for (int k = 0; k < op_input_count(op); k++)
      guess->facts[i].is_chore |= is_label(&features, op_input(op, k));
  }
  map_free(&features);
  return error;
}

static void mark_reads(const Guess *guess, const TfoOp *op) {
  const Facts *own = facts_of(guess, op);
  for (int edge = 0; edge < op_input_count(op) + op_control_count(op); edge++) {
    Facts *source = facts_of(guess, edge_source(op, edge));
    source->serves_chores |= own->is_chore;
    source->is_read |= !own->is_chore && own->has_input;
  }
}

/* The lower the likelier; UNLIKELY for an op that is no output. */
enum { UNREAD, READ_BY_CHORES, LEFT_BY_LOOP, UNLIKELY };

static int rank_of(const Guess *guess, const TfoOp *op) {
  const Facts *own = facts_of(guess, op);
  if (own->is_chore || !own->has_input || own->is_read || own->is_conditional || op_is_source(op) ||
      !op_output_count(op))
    return UNLIKELY;
  if (guess->applies_weights && !own->has_weight) return UNLIKELY;
  if (op_is(op, "Exit")) return LEFT_BY_LOOP;
  return own->serves_chores ? READ_BY_CHORES : UNREAD;
}

static TfoError *study(Guess *guess) {
  size_t count = guess->graph.ops.count;
  TfoOp *const *ops = guess->graph.ops.data;
  for (size_t i = 0; i < count; i++) {
    guess->trains |= is_among(tfo_op_name(ops[i]), gradient_names);
    guess->has_sources |= op_is_source(ops[i]) && !starts_chore(ops[i]);
  }
  spread_everywhere(guess);
  if (guess->trains) {
    TRY(mark_labels(guess));
    spread_everywhere(guess);
    for (size_t i = 0; i < count; i++) guess->applies_weights |= is_layer(guess, ops[i]);
  }
  for (size_t i = 0; i < count; i++) mark_reads(guess, ops[i]);
  return NULL;
}

/* The later outputs of a batch norm are for its gradient, and that of a Merge is a position. */
static void push_outputs(TfoScope *scope, OutputVector *outputs, const TfoOp *op) {
  bool has_one = strstr(tfo_op_type(op), "FusedBatchNorm") || op_is(op, "Merge");
  for (int i = 0; i < (has_one ? 1 : op_output_count(op)); i++) {
    TfoDType dtype = tfo_output_dtype(op_output(op, i));
    if (dtype != TFO_RESOURCE && dtype != TFO_VARIANT)
      output_vector_push(scope, outputs, op_output(op, i));
  }
}

TfoOutputs tfo_graph_likely_outputs(TfoScope *scope) {
  if (scope_ok(scope) && !scope_builds_nodes(scope))
    scope_invalid(scope, "an eager scope has no graph, so it has no likely inputs or outputs");
  Guess guess = {0};
  for (TfoOp *op = NULL; scope_ok(scope) && (op = tfo_scope_next_op(scope, op));)
    scope_check(scope, walk_add(&guess.graph, op));
  guess.facts = calloc(guess.graph.ops.count + 1, sizeof *guess.facts);
  OutputVector outputs = {0};
  if (scope_ok(scope)) scope_check(scope, guess.facts ? study(&guess) : error_no_memory());
  for (int rank = 0; scope_ok(scope) && !outputs.count && rank < UNLIKELY; rank++)
    for (size_t i = 0; i < guess.graph.ops.count; i++)
      if (rank_of(&guess, guess.graph.ops.data[i]) == rank)
        push_outputs(scope, &outputs, guess.graph.ops.data[i]);
  free(guess.facts);
  walk_free(&guess.graph);
  return scope_ok(scope) ? outputs_of(outputs) : failed_outputs();
}

TfoOutputs tfo_graph_likely_inputs(TfoScope *scope) {
  TfoOutputs outputs = tfo_graph_likely_outputs(scope);
  return scope_ok(scope) ? sources_needed(scope, outputs, TFO_NO_OUTPUTS) : failed_outputs();
}
