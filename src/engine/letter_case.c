#include "engine/letter_case.h"

#include <dlfcn.h>
#include <locale.h>
#include <stdio.h>

enum { OLDEST_ICU = 70, NEWEST_ICU = 99 };

/* ICU's C++ symbols carry its version. */
typedef struct Symbol {
  char text[64];
} Symbol;

static Symbol symbol(int version, const char *member) {
  Symbol result;
  snprintf(result.text, sizeof result.text, "_ZN6icu_%d%s", version, member);
  return result;
}

static const void *(*root_locale)(void);
static void *(*to_lower)(void *text, const void *locale);
static void *(*to_upper)(void *text, const void *locale);

static void *lower_plainly(void *text) { return to_lower(text, root_locale()); }
static void *upper_plainly(void *text) { return to_upper(text, root_locale()); }

static void *find(int version, const char *member) {
  return dlsym(RTLD_DEFAULT, symbol(version, member).text);
}

/* ICU asks this for the language of messages, and goes to the environment only if that is "C". */
static char *set_or_hide_locale(int category, const char *locale) {
  static char no_language[] = "en_US_POSIX";
  return category == LC_MESSAGES && !locale ? no_language : setlocale(category, locale);
}

/* A shared ICU may serve the program too, so its language stays, and the engine's calls of it
 * change. Google's build has an ICU of its own, whose symbols are hidden. */
size_t letter_case_redirects(Redirect redirects[LETTER_CASE_REDIRECTS]) {
  static Symbol lower, upper;
  redirects[0] = (Redirect){"setlocale", (void (*)(void))set_or_hide_locale};
  for (int version = OLDEST_ICU; version <= NEWEST_ICU; version++) {
    *(void **)&root_locale = find(version, "6Locale7getRootEv");
    if (!root_locale) continue;
    *(void **)&to_lower = find(version, "13UnicodeString7toLowerERKNS_6LocaleE");
    *(void **)&to_upper = find(version, "13UnicodeString7toUpperERKNS_6LocaleE");
    if (!to_lower || !to_upper) continue;
    lower = symbol(version, "13UnicodeString7toLowerEv");
    upper = symbol(version, "13UnicodeString7toUpperEv");
    redirects[1] = (Redirect){lower.text, (void (*)(void))lower_plainly};
    redirects[2] = (Redirect){upper.text, (void (*)(void))upper_plainly};
    return LETTER_CASE_REDIRECTS;
  }
  return 1;
}
