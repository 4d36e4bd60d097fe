/* Learning rates that change with the step. They follow the schedules of Keras.
 *
 * `step` is an integer or floating scalar that counts from 0, or a variable that holds one. Each
 * call returns a float scalar. An eager scope computes it at once, so call it for each step there.
 *
 *   TfoOutput rate = tfo_schedule_cosine(s, tfo_optimizer_steps(adam), 3e-3, 5000,
 *                                        .warmup_steps = 100); */
#ifndef TFOPS_SCHEDULE_H
#define TFOPS_SCHEDULE_H

#include <tfops/types.h>

TFO_BEGIN_

/* An option that the schedule does not take is an error. */
typedef struct TfoScheduleOptions {
  int field_count TFO_INIT_(7);

  /* First the rate follows a line from warmup_start to `rate`. The decay starts after that. */
  int64_t warmup_steps TFO_INIT_();
  double warmup_start TFO_INIT_();

  double alpha TFO_INIT_();        /* cosine: the last rate, as a share of `rate` */
  bool staircase TFO_INIT_();      /* exponential: the rate drops only once in decay_steps */
  double end_rate TFO_INIT_(1e-4); /* polynomial */
  double power TFO_INIT_(1);       /* polynomial */
} TFO_NAMED_ TfoScheduleOptions;

#define TFO_SCHEDULE_FIELDS_ (.field_count = 7, .end_rate = 1e-4, .power = 1)
#define TFO_SCHEDULE_DEFAULTS TFO_DEFAULTS_(TFO_SCHEDULE_FIELDS_)
#define TFO_SCHEDULE_OPTIONS_(...) \
  TFO_OPTIONS_(TfoScheduleOptions, TFO_SCHEDULE_FIELDS_, __VA_ARGS__)
#define TFO_SCHEDULE_(call, scope, step, rate, decay_steps, ...) \
  TFO_CALL_(call(TFO_HERE_(scope), step, rate, decay_steps, TFO_SCHEDULE_OPTIONS_(__VA_ARGS__)))

/* Falls along half a cosine wave for decay_steps, and then stays at alpha * rate. */
TFO_API TfoOutput tfo_schedule_cosine_with(TfoScope *scope, TfoOutput step, double rate,
                                           int64_t decay_steps, const TfoScheduleOptions *options);
#define tfo_schedule_cosine(...) TFO_SCHEDULE_(tfo_schedule_cosine_with, __VA_ARGS__, )

/* Falls for decay_steps, by default along a line, and then stays at end_rate. */
TFO_API TfoOutput tfo_schedule_polynomial_with(TfoScope *scope, TfoOutput step, double rate,
                                               int64_t decay_steps,
                                               const TfoScheduleOptions *options);
#define tfo_schedule_polynomial(...) TFO_SCHEDULE_(tfo_schedule_polynomial_with, __VA_ARGS__, )

/* rate * decay_rate ^ (step / decay_steps). */
TFO_API TfoOutput tfo_schedule_exponential_with(TfoScope *scope, TfoOutput step, double rate,
                                                int64_t decay_steps, double decay_rate,
                                                const TfoScheduleOptions *options);
#define tfo_schedule_exponential(...) TFO_SCHEDULE_EXPONENTIAL_(__VA_ARGS__, )
#define TFO_SCHEDULE_EXPONENTIAL_(scope, step, rate, decay_steps, decay_rate, ...)               \
  TFO_CALL_(tfo_schedule_exponential_with(TFO_HERE_(scope), step, rate, decay_steps, decay_rate, \
                                          TFO_SCHEDULE_OPTIONS_(__VA_ARGS__)))

/* Rises from 0 to `rate` in warmup_steps, and stays there. */
TFO_API TfoOutput tfo_schedule_warmup(TfoScope *scope, TfoOutput step, double rate,
                                      int64_t warmup_steps);

/* rates[i] up to and including the step boundaries[i], and the last rate after the last boundary.
 * The boundaries rise, and there is one more rate. */
TFO_API TfoOutput tfo_schedule_piecewise(TfoScope *scope, TfoOutput step, TfoInts boundaries,
                                         TfoFloats rates);

TFO_END_

#endif
