/* The inside of a session, and of a run. */
#ifndef EXEC_PRIVATE_H
#define EXEC_PRIVATE_H

#include <pthread.h>
#include <stdatomic.h>
#include <tfops/session.h>

#include "base/owner.h"
#include "engine/session_config.h"
#include "exec/session.h"
#include "exec/step_gate.h"
#include "graph/op.h"
#include "graph/op_list.h"
#include "graph/scope.h"

struct TfoSession {
  TfoScope *root;
  Owner owner;  /* of the engine's session and this struct; see tensor_keep_open */
  bool is_lent; /* see session_lend */
  TF_Session *engine;
  TfoSessionOptions options;    /* with its own copies of what they point to */
  char name[SESSION_NAME_SIZE]; /* its session_metadata.name, unique in the process */
  TfoDevices devices;
  const char *executor; /* NULL for the default */
  TfoSession *light;
  _Atomic uint64_t known;   /* the engine's session has the ops with lower ids */
  _Atomic uint64_t offered; /* and may have those with lower ids than this */
  TfoSession *next_living;
  StepGate gate;
  pthread_mutex_t lock; /* guards extending, `light` and `arena` */
  Arena arena;          /* freed after the engine's session */
};

/* A second session on the same graph, with the single-threaded executor and none of the first
 * one's state. It is made on first use, and freed with the first. */
TFO_MUST_USE TfoError *session_light(TfoSession *session, TfoSession **light);

/* Makes the engine's session know the op with this id, and all before it. */
TFO_MUST_USE TfoError *session_extend(TfoSession *session, uint64_t id);

/* A run's feeds, fetches and targets, checked and in the engine's terms. */
typedef struct CheckedRun {
  TfoSession *session;
  TF_Session *engine;
  TfoOutputs feeds;
  TfoSpec *feed_specs;
  TF_Output *feed_nodes;
  TF_Output *fetch_nodes;
  const TF_Operation **target_nodes;
  TfoOp **ends; /* the ops of the fetches, then the targets */
  size_t end_count;
  size_t fetch_count;
  size_t target_count;
  size_t *echoes;    /* for each fetch, 1 + the position of its feed, or 0; NULL if none is fed */
  size_t echo_count; /* the engine refuses these, so `fetch_nodes` lacks them */
  TfoOp **writers;   /* the fetches and targets that need a write */
  size_t writer_count;
  bool keeps_feeds;    /* the engine may hold on to what is fed */
  bool copies_results; /* they may be a reference variable's memory */
  TF_Buffer options;   /* a serialized RunOptions, or empty */

  const void *split; /* or NULL: see split.h */
} CheckedRun;

/* Checks a run into the arena, and makes the engine's session ready for it. */
TFO_MUST_USE TfoError *run_check(Arena *arena, TfoSession *session, TfoOutputs feeds,
                                 TfoOutputs fetches, TfoOps targets, CheckedRun *run);

/* `inputs` has a tensor for each feed, and `results` a NULL for each fetch. */
TFO_MUST_USE TfoError *run_execute(const CheckedRun *run, const TfoTensor *const *inputs,
                                   TF_Buffer *metadata, TfoTensor **results);

/* The same with options that have been read, in place of the run's own. */
TFO_MUST_USE TfoError *run_with_options(const CheckedRun *run, const TfoTensor *const *inputs,
                                        const TfoRunOptions *options, TfoTensor **results);

/* As call_rehearse and call_only_reads. */
TFO_MUST_USE TfoError *run_rehearse(const CheckedRun *run);
bool run_only_reads(const CheckedRun *run);

#endif
