/* The steps of tfo_model_export. The needed part of the caller's graph is copied to a new one,
 * which then gets a saver and an init op, so that exporting adds next to nothing to the caller's.
 */
#ifndef MODEL_EXPORT_H
#define MODEL_EXPORT_H

#include "embedding/export.h"
#include "graph/op.h"
#include "graph/walk.h"
#include "model/model.h"

/* The bool attr of an op that fills a table from the variables that hold its contents. */
#define FILL_MARK "_tfops_fills_table"

typedef struct Export {
  TfoSession *session;
  TfoScope *source;
  TfoScope *target; /* also holds the export's memory, and the errors of the steps that build */
  TfoSignatures signatures;
  TfoStrings methods; /* none, or one for each signature */
  TfoStrings tags;
  OutputVector init_ops; /* only .op counts */
  OutputVector assets;
  Map asset_positions;
  const char **asset_paths;
  const char **asset_names; /* under assets/ */
  EmbeddingExport embedding;

  /* From export_select. */
  Walk kept;
  Walk initializing; /* what the init ops need */
  OutputVector cuts; /* inputs that become placeholders */
  Map cut_positions;
  Map lookup_positions; /* in embedding.lookups */
  const char *prefix;   /* of the ops that are added; no kept op starts with it */

  /* From export_state and export_init_op. */
  TfoOp *init_op;
  OutputVector fills;   /* of tables; only .op counts */
  bool init_uses_fills; /* whether the user's init ops need such a table */
  Pb__Saver saver;      /* with no restore op if there is no state */
  TfoStrings keys;
  TfoOutputs values; /* in the source, for each key */
  Pb__Collection__Messages variables;
  Pb__Collection__Messages trainable;
} Export;

/* Chooses the ops to keep. */
TFO_MUST_USE TfoError *export_select(Export *job);

/* What the export reads where the source reads `output`. */
TfoOutput export_follow(const Export *job, TfoOutput output);

/* Fills the target with the kept ops, and stand-ins for cut inputs and assets. */
TFO_MUST_USE TfoError *export_graph(Export *job);

/* The target's name for a value of the source, such as "y:0". NULL after an error. */
char *export_tensor_name(const Export *job, TfoOutput output);

/* The target's op that keeps an asset's path for the signatures. NULL after an error. */
TfoOp *export_asset_store(const Export *job, size_t index);

/* Finds the variables and tables among the kept ops, and adds their saver to the target. */
TFO_MUST_USE TfoError *export_state(Export *job);

/* Adds the op that loaders run after the restore. */
TFO_MUST_USE TfoError *export_init_op(Export *job);

/* Writes saved_model.pb. */
TFO_MUST_USE TfoError *export_write_messages(Export *job, const char *folder);

#endif
