/* Checkpoints, in TensorFlow's format.
 *
 * A checkpoint is named by a prefix: "run/model" stands for the local files run/model.index and
 * run/model.data-*. Files that are cut short, changed or partly missing give TFO_DATA_LOSS.
 * TensorFlow's first format, which is the one file run/model, can be read too.
 *
 * The calls that take a scope work on its root's variables, in `session`, which is NULL for an
 * eager scope. They report the scope's error, if it has one, and leave none on it. They are not to
 * be called while another thread builds. Other threads may train: values are read, or assigned,
 * between two of their runs. */
#ifndef TFOPS_CHECKPOINT_H
#define TFOPS_CHECKPOINT_H

#include <tfops/session.h>

TFO_BEGIN_

/* Start from TFO_CHECKPOINT_DEFAULTS. Among `variables`, a result of tfo_embedding_read stands for
 * its table, without the slots. */
typedef struct TfoCheckpointOptions {
  int field_count TFO_INIT_(6);
  TfoOutputs variables TFO_INIT_(); /* by default all, with optimizer state and embedding tables */
  TfoStrings keys TFO_INIT_();      /* one for each of `variables`; by default their names */
  bool allow_missing TFO_INIT_();   /* in restoring, leave alone what the checkpoint lacks */

  /* More tensors to save, and a key for each, such as an iterator's position. They are replaced and
   * removed together with the variables. A restore ignores them: use tfo_checkpoint_read. */
  TfoStrings extra_keys TFO_INIT_();
  TfoTensors extras TFO_INIT_();
} TfoCheckpointOptions;

#define TFO_CHECKPOINT_DEFAULTS TFO_DEFAULTS_((.field_count = 6))

/* Makes missing folders. However the process ends, the prefix then holds the checkpoint that it
 * held before, or the new one, whole. NULL options are the defaults. */
TFO_API TFO_MUST_USE TfoError *tfo_checkpoint_save(TfoScope *scope, TfoSession *session,
                                                   const char *prefix,
                                                   const TfoCheckpointOptions *options);

/* Reads and checks every value before it assigns any. A key that is absent is also sought as
 * tf.train.Checkpoint spells it, with "/.ATTRIBUTES/VARIABLE_VALUE" added. In an eager scope, a
 * restore of all variables includes optimizer state that no step has needed yet.
 *
 * In a session it includes the variables of an imported graph, by their names, with or without the
 * prefix of `scope`. Those must all be in the checkpoint only if the root has none of its own. */
TFO_API TFO_MUST_USE TfoError *tfo_checkpoint_restore(TfoScope *scope, TfoSession *session,
                                                      const char *prefix,
                                                      const TfoCheckpointOptions *options);

/* Saves as "<folder>/ckpt-<number>", records that as the latest in the folder's file `checkpoint`,
 * and removes the recorded checkpoints of this series but the last `keep`; 0 keeps all. */
TFO_API TFO_MUST_USE TfoError *tfo_checkpoint_save_numbered(TfoScope *scope, TfoSession *session,
                                                            const char *folder, int64_t number,
                                                            int keep,
                                                            const TfoCheckpointOptions *options);

/* The prefix that the folder records as its latest, or NULL, with no error, if it records none or
 * does not exist. Release it with free(). `number`, which may be NULL, gets the number after the
 * prefix's last "-", or 0 if there is none. */
TFO_API TFO_MUST_USE TfoError *tfo_checkpoint_latest(const char *folder, char **prefix,
                                                     int64_t *number);

/* A checkpoint that is open for reading, by one thread at a time. It stays as it was opened, even
 * if a save replaces its files. */
typedef struct TfoCheckpoint TfoCheckpoint;

TFO_API TFO_MUST_USE TfoError *tfo_checkpoint_open(const char *prefix, TfoCheckpoint **checkpoint);
TFO_API void tfo_checkpoint_free(TfoCheckpoint *checkpoint);

/* The keys, sorted, and the dtype and shape under each. The lists belong to the checkpoint. */
TFO_API TfoStrings tfo_checkpoint_keys(const TfoCheckpoint *checkpoint);
TFO_API TfoSpecs tfo_checkpoint_specs(const TfoCheckpoint *checkpoint);

/* Reads one tensor. An unknown key is TFO_NOT_FOUND. */
TFO_API TFO_MUST_USE TfoError *tfo_checkpoint_read(TfoCheckpoint *checkpoint, const char *key,
                                                   TfoTensor **tensor);

TFO_END_

#endif
