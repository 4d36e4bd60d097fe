/* The structs behind scopes, ops and functions, and what only this layer does with them. */
#ifndef GRAPH_PRIVATE_H
#define GRAPH_PRIVATE_H

#include <pthread.h>
#include <stdatomic.h>
#include <tensorflow/c/c_api.h>
#include <tensorflow/c/eager/c_api.h>

#include "base/arena.h"
#include "base/map.h"
#include "base/owner.h"
#include "engine/session_config.h"
#include "graph/draft.h"
#include "graph/function.h"
#include "graph/op.h"
#include "graph/op_def.h"
#include "graph/output_list.h"
#include "graph/scope.h"

typedef struct Root Root;

/* Where ops go: the root's graph or eager context, or the body of a function. */
typedef struct Graph {
  Root *root;
  struct Graph *parent;  /* what a body captures from */
  TfoFunction *function; /* of a body */
  TF_Graph *engine;      /* NULL in an eager context */
  Map ops;               /* by full name */
  Map names;             /* how often each base name or prefix has been used */
  TfoOp *first;
  TfoOp *last;
  size_t adopted;    /* how far graph_adopt has walked the engine's nodes */
  atomic_uint flags; /* the GraphFlags of all its ops */
  Arena cache;       /* what readers compute on demand, under the root's lock */
} Graph;

/* What owns memory. A graph has only the root's. Each eager sub-scope has its own, and so has each
 * function that is defined in an eager scope, since its users may outlive that scope. */
typedef struct Region {
  Arena arena;
  struct Region *parent;
  struct Region *children;
  struct Region *next;
  struct Region *previous;
  TfoOp *first; /* eager ops */
  TfoOp *last;
  Map sited_scopes; /* by the scope that each derives from, and the number of its site */
  size_t holds;     /* on a function's region, which is not among its parent's children */
} Region;

typedef VECTOR(TfoOp *) OpVector;

/* What a function's body keeps of the scope that defines it, beside the path. */
typedef struct ModelSettings {
  bool training;
  bool reuse;
  bool has_seed;
  int64_t seed;
} ModelSettings;

struct TfoScope {
  Root *root;
  Graph *graph;
  Region *region;
  const char *prefix;  /* "" or "a/b/" */
  const char *path;    /* the sub-scopes' names as given, never numbered: NULL or "a/b/" */
  const char *op_name; /* or NULL */
  const char *device;  /* or NULL */
  const char *site;    /* or NULL: see site.h */
  TfoOps control_inputs;
  OpVector *control_store; /* starts with control_inputs; derived scopes may have added more */
  TfoOps colocated;
  TfoAttrs attrs; /* given to every op; their names start with "_" */
  ModelSettings model;
  bool owns_region;
  bool unguarded; /* guards are skipped: see scope_unguarded */
};

struct Root {
  TfoScope scope;
  Graph graph;
  Region region;
  Owner owner;  /* of the context and this struct; see tensor_keep_open */
  bool is_lent; /* see scope_lend */
  _Atomic(TfoError *) error;
  _Atomic uint64_t next_id;
  TFE_Context *context; /* NULL unless eager */
  TFE_Op *eager_op;     /* reused from op to op */
  const OpDef *constant_def;
  uint64_t last_write_id;               /* of the latest eager op with EFFECT_WRITES */
  TfoOutputs *inline_results;           /* see function_run_inline */
  char context_name[SESSION_NAME_SIZE]; /* the context's session_metadata.name */
  Map functions;                        /* by name; if eager, only loaded ones */
  Map sites;                            /* the copy of each, by its address and by the original's */
  int site_count;
  Map extensions;       /* see scope_extension */
  pthread_mutex_t lock; /* recursive; guards `functions`, and what ops compute on demand */
};

/* Only the building thread calls this, once the op is in the engine. */
static inline uint64_t root_take_id(Root *root) {
  uint64_t id = atomic_load_explicit(&root->next_id, memory_order_relaxed);
  atomic_store_explicit(&root->next_id, id + 1, memory_order_release);
  return id;
}

struct TfoOp {
  Graph *graph;
  const OpDef *def;
  const char *name;
  const char *site; /* or NULL */
  uint64_t id; /* in building order; inputs have lower ids, but for imported cycles and tapes */
  TfoOp *next;
  TfoOutput *inputs;
  TfoOutput *outputs; /* with one more item, which lets an empty list name its op */
  TfoOp **control_inputs;
  int *starts;     /* if def->has_lists: where each input starts, their end, then so for outputs */
  TfoInput *ports; /* if def->has_lists: {op, i} for each input */
  int input_count;
  int output_count;
  int control_count;
  Effect effect;
  bool writes; /* it, or anything that it needs, has EFFECT_WRITES */

  /* An eager op keeps the attrs that were set or inferred, and an op in a graph its functions. The
   * rest come on demand, from the definition or the node. */
  TfoAttr *attrs;
  int attr_count;
  atomic_bool attrs_complete;
  _Atomic(TfoShape *) shapes; /* on demand */

  TF_Operation *node; /* NULL for an eager op */
};

/* An eager op is allocated alone. When it is released while other ops still read it, it forgets its
 * inputs and lives on as a constant until they go. */
typedef struct EagerOp {
  TfoOp op;
  TFE_TensorHandle **values;
  Region *region; /* NULL once released */
  TfoOp *previous;
  size_t references;
  Arena arena;
} EagerOp;

static inline EagerOp *eager_record(const TfoOp *op) { return (EagerOp *)op; }

struct TfoFunction {
  Root *root;
  const char *name;           /* final once `engine` is set */
  TF_Function *engine;        /* NULL while the body is open */
  Effect effect;              /* the strongest in the body */
  int call_depth;             /* 0 until call_depth.c has measured it */
  TfoDTypes parameter_dtypes; /* all of them, captures included */
  TfoDTypes result_dtypes;
  TfoShapes result_shapes;

  /* The rest is empty for a function that came with an imported graph. */
  TfoScope *scope; /* of the body */
  Graph body;
  OutputVector parameters; /* placeholders in the body; once finished, captures included */
  OutputVector captures;   /* outputs in body.parent */
  OutputVector stand_ins;  /* the placeholder for each capture */
  Map partners;            /* the stand-in of each capture, and the capture of each stand-in */
  TfoOutputs results;
  bool returned;
  TfoStrings marks;   /* attrs that are true of the function; set while its body is open */
  TfoOp *last_write;  /* side effects are chained in building order */
  OutputVector reads; /* since last_write */
};

/* Building an op calls these many times, so within the layer they are inline. */
#define scope_ok(scope) scope_ok_inline(scope)
#define output_is_valid(...) output_is_valid_inline(__VA_ARGS__)
#define output_node(...) output_node_inline(__VA_ARGS__)

static inline bool scope_ok_inline(const TfoScope *scope) {
  return scope && !atomic_load_explicit(&scope->root->error, memory_order_acquire);
}

static inline bool output_is_valid_inline(TfoOutput output) {
  return output.op && output.index >= 0 && output.index < output.op->output_count;
}

static inline TF_Output output_node_inline(TfoOutput output) {
  return (TF_Output){output.op->node, output.index};
}

/* An op that is about to be built. It points into the caller's arguments. */
struct Draft {
  TfoScope *scope;
  const OpDef *def;
  const char *name; /* as given, or NULL */
  TfoOps control_inputs;
  TfoOps checks;        /* added by the guard */
  TfoAttrs extra_attrs; /* checked, with names that start with "_" */
  int input_count;      /* with lists laid end to end */
  int output_count;
  Arena scratch;                   /* freed when the draft is finished */
  TfoOutputs inputs[DEF_MAX_ARGS]; /* by position in `def` */
  TfoAttr attrs[DEF_MAX_ATTRS];    /* likewise; kind NONE where neither set nor inferred */
};

/* Starts a draft with no inputs or attrs. */
void draft_begin(Draft *draft, TfoScope *scope, const OpDef *def);

/* Checks the draft, infers attrs, runs the guard, and builds or runs the op. */
TfoOp *draft_finish(Draft *draft);

/* Makes the node that is being described, and will have this name, wait for the ops. */
TFO_MUST_USE TfoError *node_await(TF_OperationDescription *node, TfoScope *scope, const char *name,
                                  TfoOps ops);

/* The steps of draft_finish. */
bool draft_resolve(Draft *draft);
TfoOp *draft_add_node(Draft *draft);
TfoOp *draft_execute(Draft *draft);

/* The name of the CPU of the task that a device's name gives. NULL after an error. */
const char *cpu_beside(TfoScope *scope, const char *device);

/* Moves the draft to the host, if its scope names an accelerator that cannot run it. */
void draft_place(Draft *draft);

/* For a type with `names_resource`: keep the resource apart from others if it has no name. The
 * first sets the draft's attr, and the second is called before the engine is told any. */
TFO_MUST_USE TfoError *resource_name_node(Draft *draft, const char *op_name);
void resource_name_eager(const Draft *draft, TFE_Op *engine);

/* Calls `set` for each attr that the engine has to be told, until one gives an error. */
typedef TfoError *(*AttrSetter)(void *target, const TfoAttr *attr);
TFO_MUST_USE TfoError *draft_set_attrs(const Draft *draft, AttrSetter set, void *target);

/* The bytes that a record needs after its struct; pointing a record whose definition and counts
 * are set at them; and all of that from a resolved draft. */
size_t op_tail_size(const OpDef *def, int input_count, int output_count, size_t control_count);
void op_lay_out(TfoOp *op, void *tail);
void op_fill(TfoOp *op, void *tail, const Draft *draft);

/* The effect that a resolved draft's op will have. */
Effect effect_of_draft(const Draft *draft);

/* The number of values of a resolved draft's output. */
int64_t draft_output_length(const Draft *draft, const ArgDef *output);

Region *region_new(Region *parent);
void region_free(Region *region);
/* A root with no graph or context yet. */
TfoScope *root_new(void);
/* What tfo_scope_new gives when memory runs out: a scope that has failed for good. */
TfoScope *root_out_of_memory(void);
/* Refuses NULL ops, and those that the scope's ops cannot wait for. */
TFO_MUST_USE TfoError *control_inputs_check(const TfoScope *scope, TfoOps ops);

/* Where what is computed on demand for an op is kept, under the root's lock. */
Arena *op_cache(const TfoOp *op);
/* Makes records for the nodes that reached the engine's graph from outside, as by an import. */
TFO_MUST_USE TfoError *graph_adopt(Graph *graph);
/* Adds a record to its graph's list and name table, in which room is reserved. */
void graph_append(Graph *graph, TfoOp *op);
void graph_free(Graph *graph);

void eager_release(TfoOp *op);
/* Deletes a root's context, if it has one. */
void eager_close(Root *root);
/* An eager constant in the scope's region. Takes over `value`. */
TfoOutput eager_constant(TfoScope *scope, TFE_TensorHandle *value);
TfoOutput eager_from_tensor(TfoScope *scope, const TfoTensor *tensor);

/* Keeps the functions among the attrs of an op in `user` alive until `arena` is freed. Only an
 * eager root needs this. */
TFO_MUST_USE TfoError *functions_hold(const Region *user, Arena *arena, const TfoOp *op);
/* Where a function that is defined in the scope keeps its memory. NULL after an error. */
Region *function_region(TfoScope *scope);
/* Makes records for the functions that an import added to the root's graph. */
TFO_MUST_USE TfoError *functions_adopt(Root *root);
/* Adds functions, which have signatures, to the root's graph or context, and makes their records.
 */
TFO_MUST_USE TfoError *functions_define(Root *root, const Pb__FunctionLibrary *library);

#endif
