/* StringLower and StringUpper ask ICU to change case by the rules of the environment's language, so
 * in Turkey "I" would not become "i". */
#ifndef ENGINE_LETTER_CASE_H
#define ENGINE_LETTER_CASE_H

#include "engine/imports.h"

enum { LETTER_CASE_REDIRECTS = 3 };

/* Stores the redirects that make them follow the rules of no language, and returns how many there
 * are. */
size_t letter_case_redirects(Redirect redirects[LETTER_CASE_REDIRECTS]);

#endif
