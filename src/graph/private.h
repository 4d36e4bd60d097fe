/* The records behind scopes, ops and functions. */
#ifndef GRAPH_PRIVATE_H
#define GRAPH_PRIVATE_H

#include <pthread.h>
#include <stdatomic.h>
#include <tensorflow/c/c_api.h>
#include <tensorflow/c/eager/c_api.h>

#include "base/arena.h"
#include "base/map.h"
#include "engine/session_config.h"
#include "graph/op_def.h"
#include "graph/output_list.h"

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
  size_t adopted; /* how far graph_adopt has walked the engine's nodes */
  bool has_refs;  /* some op uses reference types, whose memory changes in place */
  Arena cache;    /* what readers compute on demand, under the root's lock */

  bool has_tpu_system;        /* some op sets a TPU up, and may ask for its device */
  atomic_bool awaits_enqueue; /* see embedding/enqueue_split.h */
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
  size_t holds; /* on a function's region, which is not among its parent's children */
} Region;

struct TfoScope {
  Root *root;
  Graph *graph;
  Region *region;
  const char *prefix;  /* "" or "a/b/" */
  const char *path;    /* the sub-scopes' names as given, never numbered: NULL or "a/b/" */
  const char *op_name; /* or NULL */
  const char *device;  /* or NULL */
  TfoOps control_inputs;
  TfoOps colocated;
  TfoAttrs attrs; /* given to every op; their names start with "_" */
  bool owns_region;
  bool unguarded; /* guards are skipped: see scope_unguarded */
};

struct Root {
  TfoScope scope;
  Graph graph;
  Region region;
  _Atomic(TfoError *) error;
  _Atomic uint64_t next_id;
  TFE_Context *context; /* NULL unless eager */
  TFE_Op *eager_op;     /* reused from op to op */
  const OpDef *constant_def;
  uint64_t last_write_id;               /* of the latest eager op with EFFECT_WRITES */
  TfoOutputs *inline_results;           /* see function_run_inline */
  int session_count;                    /* under the lock, as is the next */
  uint64_t first_unextended_id;         /* no living session has this op, or any later one */
  char context_name[SESSION_NAME_SIZE]; /* the context's session_metadata.name */
  Map functions;                        /* by name; graphs only */
  Map extensions;                       /* see scope_extension */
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
  TfoDTypes parameter_dtypes; /* all of them, captures included */
  TfoDTypes result_dtypes;
  TfoShapes result_shapes;

  /* The rest is empty for a function that came with an imported graph. */
  TfoScope *scope; /* of the body */
  Graph body;
  OutputVector parameters; /* placeholders in the body; once finished, captures included */
  OutputVector captures;   /* outputs in body.parent */
  OutputVector stand_ins;  /* the placeholder for each capture */
  TfoOutputs results;
  bool returned;
  TfoStrings marks;   /* attrs that are true of the function; set while its body is open */
  TfoOp *last_write;  /* side effects are chained in building order */
  OutputVector reads; /* since last_write */
};

#endif
