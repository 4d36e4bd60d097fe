#include "base/plain_locale.h"

#include <stdatomic.h>

/* The C library has this locale built in, so asking for it allocates nothing and cannot fail. */
locale_t plain_locale(void) {
  static _Atomic(locale_t) plain;
  locale_t locale = atomic_load_explicit(&plain, memory_order_acquire);
  if (!locale) plain = locale = newlocale(LC_ALL_MASK, "C", 0);
  return locale;
}
