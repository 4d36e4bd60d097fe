/* The attr types and dtypes that the generator knows. */
#ifndef GENERATOR_KINDS_H
#define GENERATOR_KINDS_H

#include <stdbool.h>

typedef enum Item {
  ITEM_INT,
  ITEM_FLOAT,
  ITEM_BOOL,
  ITEM_DTYPE,
  ITEM_STRING,
  ITEM_SHAPE,
  ITEM_TENSOR,
  ITEM_FUNCTION
} Item;

typedef struct Kind {
  const char *type;     /* as the registry spells it */
  const char *c_type;   /* ready for a name to follow */
  const char *constant; /* the TfoAttrKind */
  Item item;
  bool list;
  bool binary;
} Kind;

/* NULL if there is no such kind. */
const Kind *kind_find(const char *type, bool binary);

/* Whether a field of this kind holds its default, as opposed to zeros that stand for it. */
bool kind_is_scalar(const Kind *kind);

/* Between the engine's numbers and names such as "int32"; NULL or 0 for an unknown one. */
const char *dtype_to_name(int number);
int dtype_from_name(const char *name);

#endif
