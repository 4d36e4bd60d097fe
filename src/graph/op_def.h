/* Op definitions, read from the engine's registry on first use. */
#ifndef GRAPH_OP_DEF_H
#define GRAPH_OP_DEF_H

#include <tfops/attr.h>
#include <tfops/error.h>

#include "base/arena.h"
#include "graph.pb-c.h"
#include "graph/traits.h"

enum { NO_ATTR = -1, DEF_MAX_ATTRS = 96, DEF_MAX_ARGS = 64 };

typedef struct ArgDef {
  const char *name;
  TfoDType dtype; /* if it is fixed */
  int type_attr;  /* positions in OpDef.attrs, or NO_ATTR */
  int count_attr;
  int type_list_attr;
  bool is_ref;
} ArgDef;

typedef struct AttrDef {
  const char *name;
  TfoAttrKind kind;
  TfoAttr fallback; /* the default; kind NONE if there is none */
  TfoAttr allowed;  /* dtypes or strings; kind NONE if anything is */
  bool has_minimum;
  int64_t minimum;
} AttrDef;

/* How an op that the engine calls stateful bears on other ops. */
typedef enum Effect {
  EFFECT_NONE,
  EFFECT_CHECKS, /* a guard's Assert: it may fail, but only the op that it guards waits for it */
  EFFECT_READS,  /* sees state, and can be dropped if unused */
  EFFECT_WRITES  /* may change state, block, or keep its inputs */
} Effect;

/* The bool attr that gives an Assert EFFECT_CHECKS. It stays in a graph that is saved. */
#define CHECK_MARK "_tfops_check"

struct Draft;
struct Rule;
typedef void (*Guard)(TfoScope *scope, struct Draft *draft);

typedef struct OpDef {
  const char *type;
  const ArgDef *inputs;
  const ArgDef *outputs;
  const AttrDef *attrs;
  int input_count;
  int output_count;
  int attr_count;
  bool has_lists;
  bool has_refs;
  bool has_functions;
  bool is_stateful;
  bool names_resource; /* makes one by its attr shared_name, and is no variable */
  unsigned traits;     /* see traits.h */
  Effect effect;
  const struct Rule *const *rules; /* NULL, or a list that ends with NULL */
  Guard guard;
} OpDef;

/* The definition lasts as long as the process. Any thread may call this. */
TFO_MUST_USE TfoError *def_find(const char *type, const OpDef **def);

/* Also serves for a function's signature. */
TFO_MUST_USE TfoError *def_from_message(Arena *arena, const Pb__OpDef *message, const OpDef **def);

int def_attr_position(const OpDef *def, const char *name);

static inline bool arg_is_list(const ArgDef *arg) {
  return arg->count_attr != NO_ATTR || arg->type_list_attr != NO_ATTR;
}

Effect effect_of_type(unsigned traits, bool is_stateful, bool takes_refs);

/* A hook, which the guard layer sets before any definition is read. */
typedef struct Guards {
  /* The check to run before an op of this type is built, or NULL. */
  Guard (*find)(const char *type);

  /* Sets a definition's rules, and holds a draft to them. */
  TfoError *(*find_rules)(Arena *arena, OpDef *def);
  Guard apply_rules;

  /* Refuses an imported op that is sure to break a rule. */
  TfoError *(*check_imported)(const TfoOp *op);

  /* Refuses a GraphDef whose import would crash the engine. */
  TfoError *(*check_graph_def)(const Pb__GraphDef *graph);
} Guards;

void guards_register(const Guards *hook);
const Guards *guards_registered(void);

#endif
