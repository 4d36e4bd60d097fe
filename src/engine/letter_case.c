#include "engine/letter_case.h"

#include <dlfcn.h>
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

size_t letter_case_redirects(Redirect redirects[LETTER_CASE_REDIRECTS]) {
  static Symbol lower, upper;
  for (int version = OLDEST_ICU; version <= NEWEST_ICU; version++) {
    *(void **)&root_locale = find(version, "6Locale7getRootEv");
    if (!root_locale) continue;
    *(void **)&to_lower = find(version, "13UnicodeString7toLowerERKNS_6LocaleE");
    *(void **)&to_upper = find(version, "13UnicodeString7toUpperERKNS_6LocaleE");
    if (!to_lower || !to_upper) continue;
    lower = symbol(version, "13UnicodeString7toLowerEv");
    upper = symbol(version, "13UnicodeString7toUpperEv");
    redirects[0] = (Redirect){lower.text, (void (*)(void))lower_plainly};
    redirects[1] = (Redirect){upper.text, (void (*)(void))upper_plainly};
    return LETTER_CASE_REDIRECTS;
  }
  return 0;
}
