/* Replicas: one model on several tasks of a cluster, each with a share of the batch's rows.
 *
 * The layers and the losses know of replicas. Batch norm takes the statistics of the whole batch,
 * dropout has the mask of the whole batch, and a loss is that of the whole batch. So one call of
 * tfo_optimizer_minimize on such a loss takes the step of one process, but for rounding, and each
 * task computes its share of the gradients. */
#ifndef TFOPS_REPLICAS_H
#define TFOPS_REPLICAS_H

#include <tfops/cluster.h>
#include <tfops/function.h>

TFO_BEGIN_

/* Calls `build` for each task of `job`, or of the whole cluster if that is NULL, with a scope on
 * the task and the task's rows of `batch`. The values of `batch` have one size on their first axis,
 * which is not 0. The first call makes the variables, on its task, and the others reuse them.
 *
 * The calls take turns, on threads of their own: each stops at a sum over replicas until all have
 * reached it. So they must make the same sums in the same order, and keep their values in local
 * variables, and not in `user`. This builds in a graph only, and not within itself. */
TFO_API void tfo_replicate(TfoScope *scope, TfoCluster cluster, const char *job, TfoOutputs batch,
                           TfoBody build, void *user);

/* The sum over the whole batch, given a sum over this replica's rows; and the same for a floating
 * mean. All replicas get one value. Outside tfo_replicate they give `x`. Within it they cannot be
 * called in a function's body. */
TFO_API TfoOutput tfo_replica_sum(TfoScope *scope, TfoOutput x);
TFO_API TfoOutput tfo_replica_mean(TfoScope *scope, TfoOutput x);

/* Which call of `build` this is, from 0. It is 0 outside tfo_replicate too. */
TFO_API int tfo_replica_index(const TfoScope *scope);

TFO_END_

#endif
