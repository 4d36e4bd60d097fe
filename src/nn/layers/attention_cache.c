#include "nn/layers/attention_cache.h"

#include "guard/guard.h"

enum { STEPS_AXIS = 2 };

bool cache_check(const Layer *layer, const TfoNnCache *cache, TfoShape keys, TfoShape values) {
  if (!cache->keys.op && !cache->values.op && !cache->position.op) return scope_ok(layer->s);
  if (!cache->keys.op || !cache->values.op)
    return layer_refuse(layer, "a cache that is not zeroed needs both its keys and its values");
  return layer_operand(layer, cache->keys, "cache->keys", layer->dtype, keys) &&
         layer_operand(layer, cache->values, "cache->values", layer->dtype, values) &&
         (!cache->position.op ||
          layer_operand(layer, cache->position, "cache->position", TFO_INT32, TFO_SCALAR));
}

TfoOutput cache_start(TfoScope *s, const TfoNnCache *cache) {
  return cache->position.op || !cache->keys.op ? cache->position
                                               : dim_of(s, cache->keys, STEPS_AXIS);
}

/* The start, once it is certain that the steps fit. */
static TfoOutput checked_start(const Layer *layer, TfoOutput start, TfoOutput steps,
                               TfoOutput room) {
  TfoScope *checks = scope_for_checks(layer->s);
  TfoOutput is_early = tfo_less_equal(checks, start, minus(checks, room, steps));
  TfoOutput fits =
      tfo_logical_and(checks, is_early, tfo_greater_equal(checks, start, tfo_i32(checks, 0)));
  const char *text = scope_format(
      checks, "%s %s: the steps do not fit in the cache. Its position, the steps and its room are",
      layer->call, layer->name);
  TfoOp *check = guard_assert(checks, fits, TFO_OUTPUTS(tfo_str(checks, text), start, steps, room));
  return tfo_identity(layer->s, start, .control_inputs = TFO_OPS(check));
}

/* Each place of the cache chooses between what it holds and one of the new steps. Unlike a scatter,
 * that has a gradient and a fixed shape, and compiles. */
static TfoNnCache overwritten(const Layer *layer, TfoNnCache cache, TfoOutput keys,
                              TfoOutput values) {
  TfoScope *s = layer->s;
  TfoOutput steps = dim_of(s, keys, STEPS_AXIS), room = dim_of(s, cache.keys, STEPS_AXIS);
  TfoOutput start = checked_start(layer, cache.position, steps, room);
  TfoOutput offsets = minus(s, counting(s, room), start);
  TfoOutput source = tfo_minimum(s, offsets, shifted(s, -1, steps));
  source = tfo_maximum(s, source, tfo_i32(s, 0));
  TfoOutput is_new = with_axis(s, tfo_equal(s, source, offsets), -1), axis = tfo_i32(s, STEPS_AXIS);
  cache.keys = tfo_select_v2(s, is_new, tfo_gather_v2(s, keys, source, axis), cache.keys);
  cache.values = tfo_select_v2(s, is_new, tfo_gather_v2(s, values, source, axis), cache.values);
  cache.position = plus(s, start, steps);
  return cache;
}

TfoNnCache cache_extended(const Layer *layer, TfoNnCache cache, TfoOutput keys, TfoOutput values) {
  TfoScope *s = layer->s;
  if (!cache.keys.op || !scope_ok(s)) return (TfoNnCache){.keys = keys, .values = values};
  if (cache.position.op) return overwritten(layer, cache, keys, values);
  TfoOutput axis = tfo_i32(s, STEPS_AXIS);
  cache.keys = tfo_concat_v2(s, TFO_OUTPUTS(cache.keys, keys), axis);
  cache.values = tfo_concat_v2(s, TFO_OUTPUTS(cache.values, values), axis);
  return cache;
}
