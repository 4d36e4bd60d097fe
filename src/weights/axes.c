#include "weights/axes.h"

#include <inttypes.h>
#include <string.h>

#include "base/error.h"

#define DIGITS "0123456789"
#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_"
#define NAME_OF(factor) (int)(factor)->name.size, (const char *)(factor)->name.data

static bool take(const char **at, const char *token) {
  *at += strspn(*at, " ");
  if (strncmp(*at, token, strlen(token)) != 0) return false;
  *at += strlen(token);
  return true;
}

static TfoError *expected(const char *what, const char *at) {
  return *at ? error_invalid("expected %s at \"%s\"", what, at)
             : error_invalid("expected %s at the end", what);
}

static TfoError *read_number(const char **at, const char *what, int64_t *number) {
  *at += strspn(*at, " ");
  size_t length = strspn(*at, DIGITS);
  if (!length) return expected(what, *at);
  if (length > 18) return expected("a smaller number", *at);
  for (*number = 0; length--; ++*at) *number = *number * 10 + (**at - '0');
  return NULL;
}

static TfoError *read_range(const char **at, AxesFactor *factor) {
  int64_t end = 0;
  TRY(read_number(at, "the end of the parts", &end));
  factor->taken = end - factor->first;
  if (factor->taken > 0 && end <= factor->size) return NULL;
  return error_invalid("%" PRId64 ":%" PRId64 " is no range among %" PRId64 " parts", factor->first,
                       end, factor->size);
}

static TfoError *read_list(const char **at, AxesFactor *factor) {
  int64_t *listed = factor->listed;
  listed[0] = factor->first;
  for (factor->taken = 1; take(at, ","); factor->taken++) {
    if (factor->taken == AXES_MAX_LISTED)
      return error_invalid("at most %d parts can be listed", AXES_MAX_LISTED);
    TRY(read_number(at, "a part", &listed[factor->taken]));
  }
  for (int i = 0; i < factor->taken; i++) {
    if (listed[i] >= factor->size)
      return error_invalid("there is no part %" PRId64 " among %" PRId64 ", which count from 0",
                           listed[i], factor->size);
    for (int j = 0; j < i; j++)
      if (listed[j] == listed[i]) return error_invalid("part %" PRId64 " is repeated", listed[i]);
  }
  factor->is_listed = factor->taken > 1;
  if (factor->is_listed) factor->first = 0;
  return NULL;
}

static TfoError *read_factor(const char **at, AxesFactors *side) {
  if (side->count == AXES_MAX_FACTORS)
    return error_invalid("a side has more than %d names and numbers", AXES_MAX_FACTORS);
  AxesFactor *factor = &side->items[side->count++];
  *at += strspn(*at, " ");
  size_t length = strspn(*at, LETTERS) ? strspn(*at, LETTERS DIGITS) : 0;
  *factor = (AxesFactor){{*at, length}, side->rank, .twin = -1, .size = -1, .taken = -1};
  *at += length;
  if (length && !take(at, "=")) return NULL;
  TRY(read_number(at, length ? "a size" : "a name or a size", &factor->size));
  if (!factor->size) return error_invalid("a size is 0");
  factor->taken = factor->size;
  if (!take(at, "[")) return NULL;
  TRY(read_number(at, "a part", &factor->first));
  TRY(take(at, ":") ? read_range(at, factor) : read_list(at, factor));
  return take(at, "]") ? NULL : expected("\"]\"", *at);
}

static TfoError *read_side(const char **at, AxesFactors *side) {
  for (*at += strspn(*at, " "); **at && **at != '-'; *at += strspn(*at, " "), side->rank++) {
    bool is_group = take(at, "(");
    do {
      TRY(read_factor(at, side));
    } while (is_group && !take(at, ")"));
  }
  return NULL;
}

static int find_name(const AxesFactors *side, TfoBytes name) {
  for (int i = 0; name.size && i < side->count; i++)
    if (side->items[i].name.size == name.size &&
        memcmp(side->items[i].name.data, name.data, name.size) == 0)
      return i;
  return -1;
}

/* A name has one size, which either side may give. */
static TfoError *pair_names(AxesFactors *side, const AxesFactors *other) {
  for (int i = 0; i < side->count; i++) {
    AxesFactor *factor = &side->items[i];
    if (factor->name.size && find_name(side, factor->name) != i)
      return error_invalid("'%.*s' is on one side twice", NAME_OF(factor));
    factor->twin = find_name(other, factor->name);
    if (factor->twin < 0 && factor->taken == 1) continue;
    if (!factor->name.size)
      return error_invalid("a size that is not 1 needs a name on both sides, as in n=%" PRId64
                           ", or one part, as in %" PRId64 "[0]",
                           factor->size, factor->size);
    if (factor->twin < 0) return error_invalid("'%.*s' is on one side only", NAME_OF(factor));
    int64_t taken = other->items[factor->twin].taken;
    if (factor->size < 0) factor->size = factor->taken = taken;
    if (taken >= 0 && taken != factor->taken)
      return error_invalid("'%.*s' has two sizes", NAME_OF(factor));
  }
  return NULL;
}

static TfoError *check_sizes_follow(const AxesFactors *variable) {
  const AxesFactor *open = NULL;
  for (const AxesFactor *f = variable->items; f < variable->items + variable->count; f++) {
    if (f->size >= 0) continue;
    if (open && open->axis == f->axis)
      return error_invalid("'%.*s' and '%.*s' share an axis, so one needs a size, as in %.*s=8",
                           NAME_OF(open), NAME_OF(f), NAME_OF(open));
    open = f;
  }
  return NULL;
}

TfoError *axes_parse(const char *text, Axes *axes) {
  *axes = (Axes){0};
  AxesFactors *stored = &axes->sides[SIDE_STORED], *variable = &axes->sides[SIDE_VARIABLE];
  TRY(read_side(&text, stored));
  if (!take(&text, "->")) return expected("\"->\"", text);
  TRY(read_side(&text, variable));
  if (*text) return expected("the end", text);
  TRY(pair_names(stored, variable));
  TRY(pair_names(variable, stored));
  return check_sizes_follow(variable);
}
