#include "data/element_draws.h"

#include <tfops/data_steps.h>

#include "data/callback.h"
#include "data/private.h"
#include "expr/arithmetic.h"
#include "flow/flow.h"
#include "graph/function.h"

/* An odd number keeps all the bits of a draw, and this one leaves room for many passes. */
enum { PASS_STRIDE = 1000003 };

TfoOutput data_element_draw(TfoScope *s) {
  const TfoFunction *callback = NULL;
  TfoOutput draw = callback_draw(s, &callback);
  if (!draw.op) return draw;
  for (const TfoFunction *f = scope_function(s); f != callback; f = function_parent(f)) {
    TfoOutput passes = flow_passes_so_far(f);
    if (passes.op) draw = plus(s, scaled(s, PASS_STRIDE, draw), as_dtype(s, passes, TFO_INT64));
  }
  return draw;
}

/* A dataset that a callback makes for each element follows from that element's draw. The second
 * seed is odd, since the engine takes two zeros for no seed at all. */
static TfoData *draws(TfoScope *s) {
  const TfoData *like = data_begin(s, TFO_SPECS({TFO_INT64, TFO_SCALAR}), "draws");
  if (!like) return NULL;
  int64_t seed;
  scope_seed(s, &seed);
  TfoOutput outer = data_element_draw(s);
  TfoOutput second = outer.op ? shifted(s, 1, scaled(s, 2, outer)) : tfo_i64(s, 1);
  TfoOutput first = tfo_i64(s, seed);
  return data_finish(
      s, NULL, like,
      tfo_random_dataset_v2(s, first, second, tfo_dummy_seed_generator(s), like->dtypes,
                            like->shapes, .rerandomize_each_iteration = true));
}

const TfoData *data_with_draws(TfoScope *s, const TfoData *input, const TfoFunction *f) {
  size_t declared = function_parameters(f).count - tfo_function_captures(f).count;
  return declared > input->specs.count ? tfo_data_zip(s, input, draws(s)) : input;
}

static void drop_last(TfoScope *s, TfoOutputs element, void *user) {
  (void)user;
  tfo_function_return(s, (TfoOutputs){element.data, element.count - 1});
}

TfoData *data_without_draws(TfoScope *s, TfoData *data, const TfoData *input) {
  if (!data || data->specs.count == input->specs.count) return data;
  return data_map_lightly(s, data, drop_last, NULL);
}
