/* Makes the caller's thread compute as the engine's own threads do, while it runs kernels: with
 * denormals flushed, rounding to nearest, and in the "C" locale. */
#ifndef ENGINE_THREAD_MODE_H
#define ENGINE_THREAD_MODE_H

#include <fenv.h>

#include "base/plain_locale.h"
#include "native/denormals.h"

typedef struct ThreadMode {
  FloatMode floats;
  int rounding; /* printf and long doubles do not follow `floats` */
  locale_t locale;
} ThreadMode;

/* Returns the mode to restore. */
static inline ThreadMode thread_mode_enter(void) {
  ThreadMode mode = {.rounding = fegetround(), .locale = plain_locale_enter()};
  if (mode.rounding != FE_TONEAREST) fesetround(FE_TONEAREST);
  mode.floats = denormals_flush();
  return mode;
}

static inline void thread_mode_restore(ThreadMode mode) {
  denormals_restore(mode.floats);
  if (mode.rounding != FE_TONEAREST) fesetround(mode.rounding);
  uselocale(mode.locale);
}

#endif
