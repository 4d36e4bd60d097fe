/* tfo_gradients: checking the ys, xs and seeds, and starting the reverse pass. */
#include "flow/fit_shape.h"
#include "grad/reverse_pass.h"
#include "graph/scope.h"
#include "tensor/shape.h"

static bool check_ends(TfoScope *scope, TfoOutputs ys, TfoOutputs xs) {
  if (!scope_check_outputs(scope, ys, "tfo_gradients: ys") ||
      !scope_check_outputs(scope, xs, "tfo_gradients: xs"))
    return false;
  for (size_t i = 0; i < ys.count + xs.count; i++) {
    bool is_y = i < ys.count;
    size_t position = is_y ? i : i - ys.count;
    TfoOutput value = (is_y ? ys : xs).data[position];
    TfoDType dtype = is_y ? tfo_output_dtype(value) : value_spec(scope, value).dtype;
    if (dtype_is_floating(dtype) || dtype_is_complex(dtype)) continue;
    if (!is_y && (dtype == TFO_VARIANT || dtype == TFO_NO_DTYPE)) continue;
    return scope_invalid(scope, "tfo_gradients: %s[%zu] (%s) is %s, which has no gradient",
                         is_y ? "ys" : "xs", position, tfo_op_name(value.op),
                         tfo_dtype_name(dtype));
  }
  return true;
}

static TfoOutput fit_seed(TfoScope *scope, TfoOutput seed, TfoOutput y, size_t position) {
  TfoSpec spec = value_spec(scope, y);
  return fit_spec(scope, seed, spec, scope_format(scope, "tfo_gradients: seeds[%zu]", position),
                  "its y");
}

bool gradients_sparse(TfoScope *scope, TfoOutputs ys, TfoOutputs xs, TfoOutputs seeds,
                      Gradient *gradients) {
  if (!scope_ok(scope) || !check_ends(scope, ys, xs)) return false;
  if (!scope_check_outputs(scope, seeds, "tfo_gradients: seeds")) return false;
  if (seeds.count && seeds.count != ys.count)
    return scope_invalid(scope, "tfo_gradients: there are %zu ys, but %zu seeds", ys.count,
                         seeds.count);

  /* An eager sub-scope would own the results, and an eager op has no name to gain from one. */
  TfoScope *s = scope_builds_nodes(scope) ? tfo_scope_sub(scope, "gradients") : scope;
  TfoOutput *starts = scope_alloc(s, ys.count, sizeof(TfoOutput));
  if (!starts) return false;
  for (size_t i = 0; i < ys.count; i++)
    starts[i] =
        seeds.count ? fit_seed(s, seeds.data[i], ys.data[i], i) : tfo_ones_like(s, ys.data[i]);
  return pass_run(s, NULL, ys, starts, xs, gradients);
}

static void (*request_hook)(TfoScope *scope, TfoOutputs ys, TfoOutputs xs);

void gradients_on_request(void (*hook)(TfoScope *scope, TfoOutputs ys, TfoOutputs xs)) {
  request_hook = hook;
}

TfoOutputs tfo_gradients(TfoScope *scope, TfoOutputs ys, TfoOutputs xs, TfoOutputs seeds) {
  if (!scope_ok(scope) || !scope_check_outputs(scope, xs, "tfo_gradients: xs"))
    return failed_outputs();
  Gradient *gradients = scope_alloc(scope, xs.count, sizeof(Gradient));
  TfoOutput *results = scope_alloc(scope, xs.count + 1, sizeof(TfoOutput));
  if (!results || !gradients_sparse(scope, ys, xs, seeds, gradients)) return failed_outputs();
  if (request_hook) request_hook(scope, ys, xs);
  for (size_t i = 0; i < xs.count; i++)
    results[i] = gradient_dense(scope, gradients[i], xs.data[i]);
  return scope_ok(scope) ? (TfoOutputs){results, xs.count} : failed_outputs();
}
