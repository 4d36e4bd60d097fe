/* The inside of a loaded model. */
#ifndef MODEL_MODEL_H
#define MODEL_MODEL_H

#include <pthread.h>
#include <tfops/model.h>

#include "graph/scope.h"
#include "graph/walk.h"
#include "model/frozen/frozen.h"
#include "model/listing.h"
#include "rewrite/freeze/freeze.h"

/* Checks a caller's {data, count} list before its items are read. */
#define list_check(list, what)                                     \
  ((list).count > INT32_MAX || ((list).count && !(list).data)      \
       ? error_invalid("the list of %s is NULL or too long", what) \
       : NULL)

typedef struct Asset {
  TfoOutput output; /* is fed the path while the model loads */
  const char *name; /* under assets/ */
  const char *path;
  const char *held; /* a path of the open file, which outlasts its folder; or NULL */
  bool is_missing;
  bool is_stand_in; /* it is missing so */
} Asset;

struct TfoModel {
  TfoListing *listing;
  const ListedGraph *graph;
  TfoScope *scope;
  TfoSession *session;
  TfoSignatures signatures;
  const TfoSignature *usual; /* what a NULL key stands for, or NULL */
  bool has_named_ports;      /* the signatures are not those of the listing */
  Map effects;               /* see model_note_effects */
  Asset *assets;
  size_t asset_count;
  Arena asset_files; /* closes them */
  TfoOps init_ops;
  size_t spare_init_count; /* more of them, after those, that no signature needs */

  /* The saver; .op is NULL without one. */
  TfoOutput prefix;
  TfoOutput save;
  TfoOp *restore;
  TfoOps mirrors; /* see variables.c */

  _Atomic(struct Prepared *) *prepared; /* a chain of calls for each signature */
  _Atomic(struct BuiltTrace *) traces;  /* the saved functions in use: see objects/functions.h */
  pthread_mutex_t lock;                 /* guards adding to them */

  Freezer *freezer; /* NULL until something is frozen */
  Frozen *frozen;   /* NULL unless it was loaded so */

  _Atomic long other_users; /* how many calls of tfo_model_free come before the last */
};

/* The model that was loaded into a scope's root, or NULL. */
const TfoModel *model_of(TfoScope *scope);

/* The steps of a load, in their order. `files` are those of a model in memory. */
TFO_MUST_USE TfoError *model_import(TfoModel *model, const TfoModelOptions *options, bool is_local);
TFO_MUST_USE TfoError *model_bind_signatures(TfoModel *model);
TFO_MUST_USE TfoError *model_bind_assets(TfoModel *model, TfoModelFiles files);
void model_bind_saver(TfoModel *model);
TFO_MUST_USE TfoError *model_name_ports(TfoModel *model, const TfoModelOptions *options);
TFO_MUST_USE TfoError *model_check_assets(TfoModel *model);
TFO_MUST_USE TfoError *model_bind_init_ops(TfoModel *model);
TFO_MUST_USE TfoError *model_restore(TfoModel *model, const char *checkpoint, TfoModelFiles files);
TFO_MUST_USE TfoError *model_initialize(TfoModel *model);

/* Adds the inlined body of a call that was built after the import, of one of the model's functions.
 * `inlined` has the same outputs as the call. */
TFO_MUST_USE TfoError *model_inline_call(TfoModel *model, const TfoOp *call, TfoOp **inlined);

static inline bool model_is_in_memory(const TfoModel *model) {
  return !*model->listing->location.file.text;
}

bool model_has_variables(const TfoModel *model);

/* tfo_scope_find, for which a name that is not there is no error. */
TfoOutput model_find(const TfoModel *model, const char *name);

/* Replaces an error with one of TFO_DATA_LOSS that reads "<what>: <its message>". */
GIVES_ERROR TfoError *model_data_loss(TfoError *error, const char *what);

/* The ops without outputs that a signature runs when it is called for its effects. The list is
 * borrowed. An error goes to the model's scope. */
void model_note_effects(TfoModel *model, const TfoSignature *signature, TfoOps effects);
TfoOps model_effects(const TfoModel *model, const TfoSignature *signature);

/* A signature's outputs, and then {op, 0} for each of its effects. .data is NULL when memory runs
 * out. */
TfoOutputs model_ends(Arena *arena, const TfoModel *model, const TfoSignature *signature);

/* Lists all that the signatures need. */
TFO_MUST_USE TfoError *model_walk_signatures(const TfoModel *model, Walk *walk);

/* Runs ops with the paths of the assets, and of the variables unless `prefix` is NULL. */
TFO_MUST_USE TfoError *model_run_with_paths(TfoModel *model, const char *prefix, TfoOps targets);

/* Rewords an error of such a run that a missing asset has caused. */
TFO_MUST_USE TfoError *model_blame_assets(const TfoModel *model, TfoError *error);

/* Copies an asset as it was when the model loaded, unless it was missing then. */
TFO_MUST_USE TfoError *model_copy_asset(const TfoModel *model, size_t index, const char *to);

/* Makes the variables of the signatures the scope's, and finds the mirrors. */
TFO_MUST_USE TfoError *model_adopt_variables(TfoModel *model);

/* Makes a VarHandleOp a variable of the scope, unless it is one. Other ops are left alone. */
TFO_MUST_USE TfoError *model_adopt_variable(TfoModel *model, TfoOp *handle, const char *name,
                                            bool trainable);

/* The weight of which a handle is the mirror, or else the handle. */
TfoOutput variable_for_mirror(const TfoModel *model, TfoOutput handle);

/* Lets model_freeze take the outputs of a saved function's call. */
TFO_MUST_USE TfoError *model_freeze_also(TfoModel *model, TfoOp *op);

/* The frozen graph from some inputs of a signature to some of its outputs, in the order given. It
 * has the variables' values as they were at the first such call, and is to be freed before the
 * model. This builds in the model's scope. */
TFO_MUST_USE TfoError *model_freeze(TfoModel *model, TfoPorts inputs, TfoPorts outputs,
                                    FlatGraph **frozen);

void model_free_calls(TfoModel *model);

/* TfoModelOptions.warm_up, for a model that is otherwise loaded. `requests` is the path of its
 * warm-up file, which may not exist. */
TFO_MUST_USE TfoError *model_warm_up(TfoModel *model, const char *requests);

/* The outputs of some ports, in the arena. .data is NULL when memory runs out. */
TfoOutputs ports_outputs(Arena *arena, TfoPorts ports);

/* One of model->signatures, chosen as by tfo_model_call, or NULL. */
const TfoSignature *model_find_signature(const TfoModel *model, const char *key);

/* Finds an input or output; the error lists the keys that there are. */
TFO_MUST_USE TfoError *signature_input(const TfoSignature *signature, const char *key,
                                       const TfoPort **port);
TFO_MUST_USE TfoError *signature_output(const TfoSignature *signature, const char *key,
                                        const TfoPort **port);

/* Rewords an error of those two, if the model's file has the key but the graph lacks its tensor. */
TFO_MUST_USE TfoError *model_blame_port(const TfoModel *model, const TfoSignature *signature,
                                        const char *key, TfoError *error);

bool port_has_default(const TfoPort *port);

/* Checks that `given`, the inputs that a caller named, has none twice, and each that `ends` need.
 */
TFO_MUST_USE TfoError *signature_check_inputs(const TfoSignature *signature,
                                              const TfoPort *const *given, size_t count,
                                              TfoOutputs ends);

/* Gives each input's shape, with the sizes that `given` has for it. Others may stay open. */
TFO_MUST_USE TfoError *signature_shapes(Arena *arena, const TfoSignature *signature,
                                        TfoInputShapes given, TfoShape **shapes);

/* The error for a value that does not fit an input. */
GIVES_ERROR TfoError *signature_mismatch(const TfoSignature *signature, const TfoPort *port,
                                         TfoSpec given);

/* If the port at `index` is the indices of a sparse value, gives the position of each part. */
bool ports_find_sparse(TfoPorts ports, size_t index, size_t parts[SPARSE_PARTS]);

/* "a, b, c" or "none", cut short if long, from items that each start with a string. */
typedef struct KeysText {
  char text[1024];
} KeysText;
KeysText keys_text(const void *items, size_t count, size_t size);

#endif
