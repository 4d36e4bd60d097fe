/* Attr values from JSON, spelt as in the manifest. */
#ifndef TESTS_OPS_VALUES_H
#define TESTS_OPS_VALUES_H

#include <jansson.h>
#include <tfops/tfops.h>

#include "generator/kinds.h"

/* The value lasts as long as the scope and the JSON; it is all zeros for NULL. Unlike the manifest,
 * this takes a number for a tensor, which is an int32 scalar. Every function is the identity of a
 * float and an int32. */
TfoAttr value_from_json(TfoScope *scope, const Kind *kind, const json_t *json);

#endif
