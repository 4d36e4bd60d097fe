/* A depthwise convolution with the 1 x 1 convolution before it, after it, or both. The wide images
 * between them are then never stored whole. */
#include "compile/fuse/fuse.h"

/* Gives one step's weights and bias to another, at other positions. */
static void move_weights(Term *to, int weights, int bias, const Term *from) {
  to->args[weights] = from->args[AT_WEIGHTS];
  to->step->scales[weights] = from->step->scales[AT_WEIGHTS];
  to->args[bias] = from->args[AT_BIAS];
}

static bool is_plain_depthwise(const Term *term) {
  return term_is_step(term, STEP_DEPTHWISE) && !term->args[AT_RESIDUAL] &&
         term->step->step.conv.filters == term->step->step.conv.channels;
}

/* A bottleneck of the depthwise convolution alone. */
static Term *begun(Terms *terms, const Term *depthwise) {
  const ConvStep *conv = &depthwise->step->step.conv;
  Term *term = term_step(terms, STEP_BOTTLENECK, depthwise->sizes, depthwise->args[AT_INPUT]);
  term->node = depthwise->node;
  term->step->step.bottleneck = (BottleneckStep){.images = conv->images,
                                                 .channels = conv->channels,
                                                 .wide = conv->channels,
                                                 .filters = conv->channels,
                                                 .y = conv->y,
                                                 .x = conv->x,
                                                 .depthwise = conv->activation};
  move_weights(term, AT_DEPTHWISE_WEIGHTS, AT_DEPTHWISE_BIAS, depthwise);
  return term;
}

static Term *expanded(Terms *terms, const Term *depthwise) {
  const Term *dense = sole_step(depthwise->args[AT_INPUT]);
  if (!term_is_step(dense, STEP_DENSE) || dense->args[AT_RESIDUAL] ||
      dense->step->step.dense.columns != depthwise->step->step.conv.channels)
    return NULL;
  Term *term = begun(terms, depthwise);
  term->args[AT_INPUT] = dense->args[AT_INPUT];
  term->step->step.bottleneck.channels = dense->step->step.dense.depth;
  term->step->step.bottleneck.expand = dense->step->step.dense.activation;
  move_weights(term, AT_EXPAND_WEIGHTS, AT_EXPAND_BIAS, dense);
  return term;
}

static Term *projected(Terms *terms, const Term *dense) {
  const Term *before = sole_step(dense->args[AT_INPUT]);
  bool is_open = term_is_step(before, STEP_BOTTLENECK) && !before->args[AT_WEIGHTS];
  if ((!is_open && !is_plain_depthwise(before)) ||
      sizes_last(before->sizes) != dense->step->step.dense.depth)
    return NULL;
  Term *term = is_open ? term_step_copy(terms, before) : begun(terms, before);
  term->sizes = dense->sizes;
  term->args[AT_RESIDUAL] = dense->args[AT_RESIDUAL];
  term->step->step.bottleneck.filters = dense->step->step.dense.columns;
  term->step->step.bottleneck.project = dense->step->step.dense.activation;
  move_weights(term, AT_WEIGHTS, AT_BIAS, dense);
  return term;
}

Term *fuse_bottleneck(Terms *terms, Term *term, void *user) {
  (void)user;
  if (is_plain_depthwise(term)) return expanded(terms, term);
  return term_is_step(term, STEP_DENSE) ? projected(terms, term) : NULL;
}
