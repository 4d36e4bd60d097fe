#include "features/fit/reading.h"

#include <tfops/data_components.h>
#include <tfops/data_iterator.h>
#include <tfops/data_steps.h>
#include <tfops/var.h>

#include "data/component.h"
#include "data/dataset.h"
#include "engine/session_config.h"
#include "features/operand.h"
#include "graph/walk.h"
#include "train/train.h"

/* A step of the engine costs as much as thousands of values, so small elements are read together.
 */
enum { ELEMENTS_AT_ONCE = 256, SMALL_ELEMENT = 4096 };

bool reading_check(TfoScope *s, const char *call, const TfoData *data) {
  if (!data_check(s, data, call)) return false;
  if (!op_function(tfo_data_handle(data).op)) return true;
  return scope_invalid(s, "%s: the dataset is read now, so it cannot be made in a function's body",
                       call);
}

static bool is_worth_batching(const TfoData *data) {
  TfoSpecs specs = tfo_data_specs(data);
  for (size_t i = 0; i < specs.count; i++) {
    int64_t count = shape_count(specs.data[i].shape);
    if (count < 0 || count > (specs.data[i].dtype == TFO_VARIANT ? 3 : SMALL_ELEMENT)) return false;
  }
  return data && !data_holds_datasets(data);
}

typedef struct Choice {
  int place;
  TfoDType numbers;
  TfoDType dtype; /* these two are set by the callback */
  bool is_dense;
} Choice;

static TfoOutput values_of(TfoScope *s, TfoOutput value, Kind kind) {
  if (kind == KIND_SPARSE) return component_sparse(s, value).values;
  if (kind != KIND_RAGGED) return value;
  return flattened(
      s, tfo_data_get_ragged(s, TFO_OUTPUTS(tfo_data_named(s, "ragged", value)), "ragged").values);
}

static void give_values(TfoScope *s, TfoOutputs element, void *user) {
  Choice *choice = user;
  Kind kind = component_of(s, element.data[choice->place]).form.kind;
  TfoOutput values = values_of(s, element.data[choice->place], kind);
  choice->is_dense = kind == KIND_DENSE;
  choice->dtype = tfo_output_dtype(values);
  tfo_function_return(
      s,
      TFO_OUTPUTS(real_dtypes.has(choice->dtype) ? as_dtype(s, values, choice->numbers) : values));
}

static int find_component(TfoScope *s, const char *call, const TfoData *data, const char *name) {
  size_t count = tfo_data_specs(data).count;
  if (name) return data_locate(s, data, name, call);
  if (count == 1) return 0;
  scope_invalid(s, "%s: the dataset has %zu components, so name the one to fit", call, count);
  return -1;
}

bool reading_begin(TfoScope *s, const char *call, const TfoData *data, const char *component,
                   TfoDType numbers, Reading *reading) {
  static const int64_t open_length = -1;
  if (!reading_check(s, call, data)) return false;
  Choice choice = {.place = find_component(s, call, data, component), .numbers = numbers};
  if (choice.place < 0) return false;
  TfoShape shape = tfo_data_specs(data).data[choice.place].shape;
  TfoScope *home = home_scope(s);
  if (is_worth_batching(data)) data = tfo_data_batch(home, data, ELEMENTS_AT_ONCE);
  data = tfo_data_map(home, data, give_values, &choice);
  if (is_worth_batching(data)) data = tfo_data_batch(home, data, ELEMENTS_AT_ONCE);
  *reading =
      (Reading){.spec = {choice.dtype, choice.is_dense ? shape : (TfoShape){&open_length, 1}},
                .values = tfo_data_prefetch(home, data, 2)};
  return scope_ok(s);
}

/* Variables are initialised only if need be: they may be large, or not ready for it. */
static TfoError *initialize_for(TfoSession *session, const TfoData *data) {
  Walk walk = {0};
  TfoError *error = walk_from(&walk, tfo_data_handle(data).op);
  bool has_state = false;
  for (size_t i = 0; !error && i < walk.ops.count; i++)
    has_state |= op_has_trait(walk.ops.data[i], TRAIT_VARIABLE);
  walk_free(&walk);
  return has_state ? tfo_var_initialize(session) : error;
}

/* It opens no GPU, so that the program's own session can still choose how to use them. */
static TfoError *open_session(TfoScope *s, const TfoData *data, TfoSession **session) {
  TfoSessionOptions options = TFO_SESSION_DEFAULTS;
  options.soft_placement = true;
  TRY(config_without_gpus(&options.config));
  TfoError *error = tfo_session_new(scope_root(s), &options, session);
  tfo_bytes_free(&options.config);
  return error ? error : initialize_for(*session, data);
}

/* A started iterator. The eager one goes with its scope, and its buffers with it. */
typedef struct Pass {
  TfoScope *scope;
  TfoDataIterator *iterator;
  TfoSession *session;
  TfoSession *own_session;
} Pass;

static TfoError *pass_begin(TfoScope *s, const Reading *reading, Pass *pass) {
  *pass = (Pass){.scope = passing_scope(home_scope(s)), .session = reading->session};
  pass->iterator = tfo_data_iterator(pass->scope, reading->values);
  TRY(scope_status(s));
  if (!pass->session && !scope_root_is_eager(s)) {
    TRY(open_session(s, reading->values, &pass->own_session));
    pass->session = pass->own_session;
  }
  return tfo_data_start(pass->iterator, pass->session, reading->feeds);
}

static void pass_end(Pass *pass) {
  tfo_session_free(pass->own_session);
  tfo_scope_free(pass->scope);
}

TfoError *reading_run(TfoScope *s, const Reading *reading, ReadingVisit visit, void *user) {
  Pass pass;
  TfoError *error = pass_begin(s, reading, &pass);
  for (bool more = true; more && !error;) {
    TfoTensor *values;
    error = tfo_data_next(pass.iterator, pass.session, &values, &more);
    if (more) error = visit(values, user);
    tfo_tensor_free(values);
  }
  pass_end(&pass);
  return error;
}

static TfoError *read_only_batch(const Pass *pass, TfoTensor **batch) {
  bool more;
  TRY(tfo_data_next(pass->iterator, pass->session, batch, &more));
  if (!more) return error_invalid("there is nothing to read");
  if (tfo_tensor_shape(batch[0]).dims[0] < TFO_DATA_MAX_BUFFER) return NULL;
  return error_invalid("there must be fewer than %d entries", (int)TFO_DATA_MAX_BUFFER);
}

bool reading_stack(TfoScope *s, const char *call, const TfoData *data, TfoBody convert,
                   TfoTensor **stacked) {
  TfoScope *home = home_scope(s);
  Reading reading = {.values = tfo_data_batch(home, data, TFO_DATA_MAX_BUFFER)};
  if (convert) reading.values = tfo_data_map(home, reading.values, convert, (void *)call);
  Pass pass;
  TfoError *error = pass_begin(s, &reading, &pass);
  if (!error) error = read_only_batch(&pass, stacked);
  pass_end(&pass);
  return scope_check(s, error_prefix(error, "%s", call));
}
