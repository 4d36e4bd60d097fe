#include "grad/measure.h"

#include <math.h>

#include "support/support.h"

TfoScope *eager_root;

/* Grappler takes most of the time, so it runs only on gradients with static shapes, where it has
 * most to rewrite. */
static TfoError *open_session(TfoScope *scope, bool optimised, TfoSession **session) {
  /* graph_options { optimizer_options { opt_level: L0 }
   *                 rewrite_options { disable_meta_optimizer: true } } */
  static const char config[] =
      "\x52\x12\x1a\x0b\x18\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01"
      "\x52\x03\x98\x01\x01";
  TfoSessionOptions options = TFO_SESSION_DEFAULTS;
  if (!optimised) options.config = (TfoBytes){config, sizeof config - 1};
  options.intra_op_threads = 1;
  return tfo_session_new(scope, &options, session);
}

static TfoScope *scope_for(Form form) {
  return form.knowledge == EAGER ? tfo_scope_sub(eager_root, "case") : tfo_scope_new();
}

static TfoFeeds feeds_of(const Trial *trial, TfoFeed feeds[MAX_VALUES]) {
  for (size_t i = 0; i < trial->inputs.count; i++) {
    feeds[i] = (TfoFeed){trial->inputs.at[i], trial->tensors[i]};
  }
  return (TfoFeeds){feeds, trial->inputs.count};
}

/* The sum of Re(conj(seed) y), in double, whose gradient tfo_gradients is to give. */
static TfoOutput loss_of(const Trial *trial) {
  TfoScope *s = trial->scope;
  TfoOutput loss = tfo_f64(s, 0);
  for (size_t i = 0; i < trial->ys.count; i++) {
    bool is_complex = is_complex_dtype(tfo_output_dtype(trial->ys.at[i]));
    TfoDType wide = is_complex ? TFO_COMPLEX128 : TFO_DOUBLE;
    TfoOutput seed = tfo_cast(s, trial->seeds.at[i], wide);
    TfoOutput terms =
        tfo_mul(s, is_complex ? tfo_conj(s, seed) : seed, tfo_cast(s, trial->ys.at[i], wide));
    if (is_complex) terms = tfo_real(s, terms, .Tout = TFO_DOUBLE);
    terms = tfo_reshape(s, terms, tfo_i32s(s, TFO_INTS(-1)));
    loss = tfo_add_v2(s, loss, tfo_sum(s, terms, tfo_i32(s, 0)));
  }
  return loss;
}

static TfoError *central_difference(TfoSession *session, TfoFeeds feeds, TfoOutput loss,
                                    TfoTensor *input, size_t part, double *slope) {
  double step = real_dtype(tfo_tensor_dtype(input)) == TFO_DOUBLE ? 0x1p-18 : 0x1p-8;
  double middle = part_at(input, part);
  TfoError *error = NULL;
  *slope = 0;
  for (int side = -1; side <= 1 && !error; side += 2) {
    TfoTensor *value;
    set_part(input, part, middle + side * step);
    error = tfo_session_run(session, feeds, TFO_OUTPUTS(loss), TFO_NO_OPS, &value);
    if (!error) *slope += side * element(value, 0) / (2 * step);
    tfo_tensor_free(value);
  }
  set_part(input, part, middle);
  return error;
}

TfoError *finite_differences(const Case *source, Form form, Gradient *gradient) {
  Trial trial;
  trial_build(&trial, tfo_scope_new(), source, form);
  TfoOutput loss = loss_of(&trial);
  TfoFeed feeds[MAX_VALUES];
  TfoFeeds fed = feeds_of(&trial, feeds);
  TfoSession *session = NULL;
  TfoError *error = tfo_scope_take_error(trial.scope);
  if (!error) error = open_session(trial.scope, false, &session);
  gradient->count = 0;
  for (size_t i = 0; i < fed.count; i++) {
    for (size_t part = 0; part < part_count(trial.tensors[i]) && !error; part++) {
      assert_true(gradient->count < MAX_PARTS);
      error = central_difference(session, fed, loss, trial.tensors[i], part,
                                 &gradient->parts[gradient->count++]);
    }
  }
  tfo_session_free(session);
  trial_free(&trial);
  tfo_scope_free(trial.scope);
  return error;
}

static TfoError *fetch(const Trial *trial, TfoOutputs values, TfoTensor **results) {
  TfoError *error = tfo_scope_take_error(trial->scope);
  if (trial->form.knowledge == EAGER) {
    for (size_t i = 0; i < values.count && !error; i++) {
      error = tfo_output_value(values.data[i], &results[i]);
    }
    return error;
  }
  TfoSession *session = NULL;
  bool optimised = trial->form.knowledge == STATIC_SHAPES && !trial->form.resized;
  if (!error) error = open_session(trial->scope, optimised, &session);
  TfoFeed feeds[MAX_VALUES];
  TfoFeeds fed = feeds_of(trial, feeds);
  if (optimised && trial->source->flags & UNFED) fed.count = 0;
  if (!error) error = tfo_session_run(session, fed, values, TFO_NO_OPS, results);
  tfo_session_free(session);
  return error;
}

TfoError *run_forward(const Case *source, Form form) {
  Trial trial;
  trial_build(&trial, scope_for(form), source, form);
  TfoTensor *results[MAX_VALUES] = {0};
  TfoError *error = fetch(&trial, values_list(&trial.ys), results);
  for (size_t i = 0; i < trial.ys.count; i++) tfo_tensor_free(results[i]);
  trial_free(&trial);
  tfo_scope_free(trial.scope);
  return error;
}

static bool same_spec(const TfoTensor *a, const TfoTensor *b) {
  TfoShape first = tfo_tensor_shape(a), second = tfo_tensor_shape(b);
  bool same = tfo_tensor_dtype(a) == tfo_tensor_dtype(b) && first.rank == second.rank;
  for (int i = 0; same && i < first.rank; i++) same = first.dims[i] == second.dims[i];
  return same;
}

TfoError *by_rules(const Case *source, Form form, Gradient *gradient, size_t *output_count) {
  Trial trial;
  trial_build(&trial, scope_for(form), source, form);
  TfoTensor *results[MAX_VALUES] = {0};
  TfoError *error = fetch(&trial, trial_gradients(&trial), results);
  gradient->count = 0;
  for (size_t i = 0; i < trial.inputs.count; i++) {
    if (!error && !same_spec(results[i], trial.tensors[i])) {
      error = tfo_error_new(TFO_INTERNAL, "a gradient lacks the dtype or shape of its input");
    }
    for (size_t part = 0; !error && part < part_count(results[i]); part++) {
      assert_true(gradient->count < MAX_PARTS);
      gradient->parts[gradient->count++] = part_at(results[i], part);
    }
    tfo_tensor_free(results[i]);
  }
  *output_count = trial.output_count;
  trial_free(&trial);
  tfo_scope_free(trial.scope);
  return error;
}

TfoError *compare(const Gradient *actual, const Gradient *expected, double tolerance) {
  double scale = .05;
  for (size_t i = 0; i < expected->count; i++) scale = fmax(scale, fabs(expected->parts[i]));
  for (size_t i = 0; i < expected->count; i++) {
    if (isfinite(scale) && fabs(actual->parts[i] - expected->parts[i]) <= tolerance * scale)
      continue;
    char text[100];
    snprintf(text, sizeof text, "part %zu is %.9g, not %.9g", i, actual->parts[i],
             expected->parts[i]);
    return tfo_error_new(TFO_INTERNAL, text);
  }
  return NULL;
}

double tolerance_of(const Case *source, Form form) {
  if (source->flags & FLOAT_ONLY) return 4e-3;
  return real_dtype(form.dtype) == TFO_DOUBLE ? 1e-6 : 5e-4;
}
