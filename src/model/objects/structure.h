/* Python's nested arguments and results, as a SavedModel describes them. All memory is the arena's.
 */
#ifndef MODEL_OBJECTS_STRUCTURE_H
#define MODEL_OBJECTS_STRUCTURE_H

#include <tfops/types.h>

#include "base/error.h"
#include "base/vector.h"
#include "objects.pb-c.h"

typedef ProtobufCBinaryData PackedStructure;

/* A member of a dict or named tuple, or of a list or tuple, whose keys are "0", "1" and so on. */
typedef struct Member {
  const char *key;
  PackedStructure value;
} Member;

typedef struct Members {
  const Member *data;
  size_t count;
  bool has_names;
} Members;

/* In the order in which Python flattens them. Anything else than those four has none. */
TFO_MUST_USE TfoError *structure_members(Arena *arena, PackedStructure structure, Members *members);

/* The member with this key, or else a structure that has no members and no text. */
PackedStructure members_find(Members members, const char *key);

/* The text of a string, or NULL. */
TFO_MUST_USE TfoError *structure_string(Arena *arena, PackedStructure structure, const char **text);

/* A tensor, or a plain value such as a number. */
typedef struct Leaf {
  const char *path; /* the keys that lead to it, with dots between */
  const char *text; /* of a plain value, as in "True"; NULL for a tensor */
  TfoSpec spec;
} Leaf;

typedef struct Leaves {
  VECTOR(Leaf) list;
  const char *obstacle; /* what was met that tfops cannot take apart, or NULL */
} Leaves;

/* Appends the leaves, whose paths start with `path`. A composite tensor gives its parts, named as
 * those of a signature's port. */
TFO_MUST_USE TfoError *structure_flatten(Arena *arena, PackedStructure structure, const char *path,
                                         Leaves *leaves);

#endif
