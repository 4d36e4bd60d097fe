#include "nn/layers/layer.h"

#include <math.h>

Layer layer_begin(TfoScope *scope, const char *call, TfoError *options_error) {
  scope_check(scope, error_prefix(options_error, "%s", call));
  return (Layer){.s = scope, .call = call, .trainable = true};
}

Layer layer_begin_named(TfoScope *scope, const char *call, const char *name,
                        TfoError *options_error) {
  Layer layer = layer_begin(scope, call, options_error);
  if (!name || !*name) layer_refuse(&layer, "the layer needs a name, for its weights");
  layer.name = name;
  return layer_part(&layer, name);
}

Layer layer_part(const Layer *layer, const char *name) {
  Layer part = *layer;
  part.s = scope_ok(layer->s) ? tfo_scope_sub(layer->s, name) : NULL;
  return part;
}

bool layer_refuse(const Layer *layer, const char *format, ...) {
  if (!scope_ok(layer->s)) return false;
  va_list args;
  va_start(args, format);
  TfoError *error = error_newv(TFO_INVALID_ARGUMENT, format, args);
  va_end(args);
  return scope_check(layer->s, layer->name
                                   ? error_prefix(error, "%s '%s'", layer->call, layer->name)
                                   : error_prefix(error, "%s", layer->call));
}

static bool is_usable(const Layer *layer, TfoOutput x, const char *what) {
  if (!scope_ok(layer->s)) return false;
  const char *fault = output_fault(layer->s, x);
  return !fault || layer_refuse(layer, "'%s' %s", what, fault);
}

static bool has_dtype(const Layer *layer, TfoOutput x, const char *what, TfoDType dtype) {
  return tfo_output_dtype(x) == dtype ||
         layer_refuse(layer, "'%s' is %s, but must be %s", what,
                      tfo_dtype_name(tfo_output_dtype(x)), tfo_dtype_name(dtype));
}

bool layer_input(Layer *layer, TfoOutput x, const char *what, int least, int most) {
  if (!is_usable(layer, x, what)) return false;
  TfoDType dtype = tfo_output_dtype(x);
  if (!dtype_is_floating(dtype))
    return layer_refuse(layer, "'%s' is %s, but must be floating: use tfo_cast", what,
                        tfo_dtype_name(dtype));
  if (!layer->dtype) layer->dtype = dtype;
  if (!has_dtype(layer, x, what, layer->dtype)) return false;
  TfoShape shape = tfo_output_shape(x);
  if (shape.rank >= least && shape.rank <= most) return true;
  if (shape.rank < 0)
    return layer_refuse(layer, "the rank of '%s' is not known: use .shape or tfo_ensure_shape",
                        what);
  int bound = shape.rank < least ? least : most;
  const char *side = shape.rank < least ? "at least " : "at most ";
  return layer_refuse(layer, "'%s' has the shape %s, but must have %s%d axes", what,
                      shape_text(shape).text, least == most ? "" : side, bound);
}

static bool refuse_shape(const Layer *layer, TfoOutput x, const char *what, const char *relation,
                         TfoShape shape) {
  return layer_refuse(layer, "'%s' has the shape %s, but must %s %s", what,
                      shape_text(tfo_output_shape(x)).text, relation, shape_text(shape).text);
}

bool layer_operand(const Layer *layer, TfoOutput x, const char *what, TfoDType dtype,
                   TfoShape shape) {
  if (!is_usable(layer, x, what) || !has_dtype(layer, x, what, dtype)) return false;
  return shape_is_compatible(tfo_output_shape(x), shape) ||
         refuse_shape(layer, x, what, "have the shape", shape);
}

bool layer_mask(const Layer *layer, TfoOutput mask, const char *what, TfoShape shape) {
  if (!is_usable(layer, mask, what) || !has_dtype(layer, mask, what, TFO_BOOL)) return false;
  if (shape.rank < 0) return true;
  int rank = tfo_output_shape(mask).rank;
  bool fits = rank <= shape.rank;
  for (int i = 1; fits && i <= rank; i++) {
    int64_t own = known_dim(mask, -i), wanted = shape.dims[shape.rank - i];
    fits = own < 0 || wanted < 0 || own == 1 || own == wanted;
  }
  return fits || refuse_shape(layer, mask, what, "broadcast to", shape);
}

int64_t layer_width(const Layer *layer, TfoOutput x, const char *what, int axis) {
  int64_t width = known_dim(x, axis);
  if (width > 0 && width <= INT32_MAX) return width;
  layer_refuse(layer, "'%s' has the shape %s, but the size of axis %d must be %s", what,
               shape_text(tfo_output_shape(x)).text, axis,
               width < 0 ? "known: use .shape or tfo_ensure_shape" : "from 1 to 2147483647");
  return 1;
}

int layer_axis(const Layer *layer, TfoOutput x, int64_t axis) {
  TfoShape shape = tfo_output_shape(x);
  if (axis >= -shape.rank && axis < shape.rank) return (int)(axis < 0 ? axis + shape.rank : axis);
  layer_refuse(layer, "'x' has the shape %s, with no axis %" PRId64, shape_text(shape).text, axis);
  return 0;
}

bool layer_count(const Layer *layer, const char *what, int64_t count) {
  if (count >= 1 && count <= INT32_MAX) return scope_ok(layer->s);
  return layer_refuse(layer, "'%s' is %" PRId64 ", but must be from 1 to %d", what, count,
                      INT32_MAX);
}

bool layer_chance(const Layer *layer, const char *what, double chance) {
  if (chance >= 0 && chance < 1) return scope_ok(layer->s);
  return layer_refuse(layer, "'%s' is %g, but must be at least 0 and below 1", what, chance);
}

bool layer_number(const Layer *layer, const char *what, double number, double least) {
  if (!isfinite(number)) return layer_refuse(layer, "'%s' is %g, but must be finite", what, number);
  if (number >= least) return scope_ok(layer->s);
  return layer_refuse(layer, "'%s' is %g, but must be at least %g", what, number, least);
}

Initial layer_initial(const Layer *layer, TfoInitializer initializer, double scale) {
  bool is_plain = initializer >= TFO_UNIFORM && initializer <= TFO_TRUNCATED_NORMAL;
  Initial initial = {initial_drawn, initializer, .options = TFO_VAR_DEFAULTS};
  initial.options.scale = scale != 0 ? scale : is_plain ? .05 : 1;
  initial.options.trainable = layer->trainable;
  return initial;
}

TfoOutput layer_variable(const Layer *layer, const char *name, TfoShape shape, Initial initial) {
  TfoDType dtype = layer->dtype == TFO_DOUBLE ? TFO_DOUBLE : TFO_FLOAT;
  if (state_missed_restore(layer->s, name))
    layer_refuse(layer,
                 "a checkpoint with its '%s' was restored before the layer had that weight: call "
                 "the model once and then restore, or list the restore's 'variables'",
                 name);
  return variable_new(layer->s, name, (TfoSpec){dtype, shape}, initial);
}

TfoOutput layer_weight(const Layer *layer, const char *name, TfoShape shape, Initial initial) {
  TfoOutput value = tfo_var_read(layer->s, layer_variable(layer, name, shape, initial));
  return as_dtype(layer->s, value, layer->dtype);
}

TfoOutput layer_biased(const Layer *layer, TfoOutput x, int64_t width, TfoInitializer initializer) {
  Initial initial = layer_initial(layer, initializer, 0);
  return tfo_bias_add(layer->s, x, layer_weight(layer, "bias", TFO_SHAPE(width), initial));
}
