/* Batches on their way from Enqueue to Recv, and from there to Send. Any thread may call these. */
#ifndef PLUGIN_QUEUE_H
#define PLUGIN_QUEUE_H

#include <pthread.h>

#include "config.h"
#include "math/bags.h"

enum { QUEUE_DEPTH = 64, MAX_PAIRED = 1024 };

/* Which run of which op is asking. */
typedef struct Ticket {
  bool paired; /* see EMBEDDING_PAIRED_ATTR; only then are the last three set */
  int64_t step;
  uint64_t name_scope; /* a hash */
  uint64_t frame;
  int64_t iteration;
} Ticket;

typedef struct Batch {
  struct Batch *next;
  Mode mode;
  bool is_free_form; /* see EMBEDDING_EXAMPLES_ATTR */
  Ticket ticket;
  size_t count;
  Bags features[];
} Batch;

Batch *batch_new(size_t feature_count);
void batch_free(Batch *batch);

typedef struct BatchList {
  Batch *first;
  size_t count;
} BatchList;

typedef struct Queues {
  pthread_mutex_t lock;
  pthread_cond_t changed;
  BatchList for_recv;
  BatchList for_send;
  BatchList paired;
  bool refused; /* the last Enqueue failed, in this step and for this reason */
  int64_t refused_step;
  Fault refusal;
} Queues;

void queues_init(Queues *queues);
void queues_destroy(Queues *queues);

/* Each takes over the batch, also when it fails. */
bool queues_put_for_recv(Queues *queues, Batch *batch, Fault *fault);
bool queues_put_for_send(Queues *queues, Batch *batch, Fault *fault);

/* Tells a Recv of the same step not to wait for a batch that Enqueue refused. */
void queues_refuse(Queues *queues, int64_t step, const Fault *why);

/* The oldest batch, for which it waits, if `wait` is set, up to a time limit. */
Batch *queues_take_for_recv(Queues *queues, Ticket ticket, bool wait, Fault *fault);

/* The oldest batch or, with `same_step_first`, one that was received in the ticket's step. */
Batch *queues_take_for_send(Queues *queues, Ticket ticket, bool same_step_first, Fault *fault);

/* For a Send that failed: drops a batch that was enqueued for it alone. A received batch stays, so
 * that its gradients can be sent again. */
void queues_abandon_send(Queues *queues, Ticket ticket);

/* Drops the newest batches until at most `keep` wait for Recv, and returns how many do. */
size_t queues_trim(Queues *queues, size_t keep);

#endif
