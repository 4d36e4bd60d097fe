/* The C API that a manifest stands for: its entries, checked and given their C names. */
#ifndef GENERATOR_API_H
#define GENERATOR_API_H

#include <jansson.h>

#include "kinds.h"

/* An input or an output. The texts from `dtype` on may be NULL. */
typedef struct ApiArg {
  const char *name;
  const char *c_name;
  const char *dtype;
  const char *type_attr;
  const char *number_attr;
  const char *type_list_attr;
  bool list;
  bool ref;
} ApiArg;

typedef struct ApiArgs {
  ApiArg *data;
  size_t count;
} ApiArgs;

typedef struct ApiAttr {
  const char *name;
  const char *c_name;
  const Kind *kind;
  json_t *default_value; /* these three may be NULL */
  json_t *allowed;
  json_t *minimum;
  bool inferred; /* from the inputs */
  bool added;    /* after the op's first release, so its field follows control_inputs */
} ApiAttr;

typedef struct ApiAttrs {
  ApiAttr *data;
  size_t count;
} ApiAttrs;

typedef struct ApiOp {
  const char *type;     /* OneHot */
  const char *function; /* tfo_one_hot */
  const char *c_type;   /* TfoOneHot */
  const char *macro;    /* TFO_ONE_HOT */
  ApiArgs inputs;
  ApiArgs outputs;
  ApiAttrs required;
  ApiAttrs fields;
  size_t before_name; /* how many of the fields come before `name` */
  int deprecated;     /* the GraphDef version that removed the op, or 0 */
  const char *successor;
  const char *since; /* the version of TensorFlow that has it, if older ones may not; or NULL */
  bool stateful;
  bool custom; /* from an op library, so TensorFlow has no page for it */
} ApiOp;

typedef struct Api {
  ApiOp *ops; /* sorted by type */
  size_t count;
} Api;

/* These stop on anything they do not recognise. The result points into the JSON. `prefix` is in
 * lower case, such as "tfo". */
ApiOp api_op(json_t *entry, const char *prefix);
Api api_of(json_t *manifest, const char *prefix);

/* Adds the op's C names to `taken` (see names.h) and returns NULL. If one is there already, adds
 * none and returns a message. */
const char *api_take_names(const ApiOp *op, json_t *taken);

/* The same for every op; stops on a clash. */
void api_take_all_names(Api api, json_t *taken);

#endif
