/* Runs in two stages. No edge leads from an EnqueueTPUEmbedding op to the Recv op that waits for
 * its batch, and a waiting Recv may hold the only thread. So a run that has both is split: first
 * the Enqueue ops, then the rest, fed with the values that the two share, so that nothing runs
 * twice. */
#ifndef EMBEDDING_ENQUEUE_SPLIT_H
#define EMBEDDING_ENQUEUE_SPLIT_H

#include "exec/session.h"

/* Sets the graph's has_tpu_system or awaits_enqueue, if a new op calls for it. */
void graph_note_tpu_op(Graph *graph, const TfoOp *op);

/* Sets run->stages, if the run needs splitting and can be split. */
TFO_MUST_USE TfoError *enqueue_split_find(Arena *arena, CheckedRun *run, TfoOutputs fetches,
                                          TfoOps targets);

/* TF_SessionRun for a run that has stages. The metadata is that of the second. There may be
 * results to delete after an error. */
void enqueue_split_run(const CheckedRun *run, TF_Tensor *const *inputs, TF_Tensor **results,
                       TF_Buffer *metadata, TF_Status *status);

#endif
