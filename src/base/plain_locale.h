/* The "C" locale, in which numbers have a decimal point and letters are ASCII's, whatever locale
 * the program has chosen. */
#ifndef BASE_PLAIN_LOCALE_H
#define BASE_PLAIN_LOCALE_H

#include <locale.h>

locale_t plain_locale(void);

/* Switches this thread to it. Returns the locale to give back to uselocale. */
static inline locale_t plain_locale_enter(void) { return uselocale(plain_locale()); }

#endif
