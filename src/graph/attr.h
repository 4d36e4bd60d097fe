/* Checking, copying, decoding and printing attr values. */
#ifndef GRAPH_ATTR_H
#define GRAPH_ATTR_H

#include <stdio.h>
#include <tfops/attr.h>
#include <tfops/error.h>

#include "base/arena.h"
#include "graph.pb-c.h"

/* The registry's spelling, such as "list(int)". */
const char *attr_kind_name(TfoAttrKind kind);
TfoAttrKind attr_kind_parse(const char *name);

/* The size of the kind's C type. */
size_t attr_value_size(TfoAttrKind kind);

static inline bool attr_is_list(TfoAttrKind kind) { return kind >= TFO_ATTR_INTS; }
TfoAttrKind attr_item_kind(TfoAttrKind kind);

/* The length of any list, and one item of it as a value of its own. */
size_t attr_count(const TfoAttr *attr);
TfoAttr attr_item(const TfoAttr *attr, size_t index);

/* Refuses NULLs, bad dtypes and bad shapes, and fills in the size of a string. */
TFO_MUST_USE TfoError *attr_check(TfoAttr *attr);

/* Points a checked value at copies in the arena. The name is not copied. */
TFO_MUST_USE TfoError *attr_own(Arena *arena, TfoAttr *attr);

/* Decodes a message as `kind`, or for TFO_ATTR_NONE as whatever it holds. Function names are looked
 * up in `scope`, which may be NULL if there are none. */
TFO_MUST_USE TfoError *attr_decode(Arena *arena, const TfoScope *scope,
                                   const Pb__AttrValue *message, TfoAttrKind kind, TfoAttr *attr);

/* A serialized AttrValue in the arena, for a checked value of any kind but tensors. */
TFO_MUST_USE TfoError *attr_encode(Arena *arena, const TfoAttr *attr, TfoBytes *message);

/* Tensors compare unequal unless they are the same object. */
bool attr_equal(const TfoAttr *a, const TfoAttr *b);

/* The value alone. */
void attr_write(const TfoAttr *attr, FILE *file);

/* For function_mark: an op that has the function as an attr runs its ops one by one on the thread
 * that calls it. */
#define MARK_SINGLE_THREADED "_tfops_single_threaded"

#endif
