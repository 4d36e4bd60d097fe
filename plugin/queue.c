#include "queue.h"

#include <stdlib.h>
#include <time.h>

enum { DEFAULT_WAIT_MS = 10000 };

Batch *batch_new(size_t feature_count) {
  Batch *batch = calloc(1, sizeof *batch + feature_count * sizeof *batch->features);
  if (batch) batch->count = feature_count;
  return batch;
}

void batch_free(Batch *batch) {
  for (size_t i = 0; batch && i < batch->count; i++) bags_free(&batch->features[i]);
  free(batch);
}

static void append(BatchList *list, Batch *batch) {
  Batch **link = &list->first;
  while (*link) link = &(*link)->next;
  batch->next = NULL;
  *link = batch;
  list->count++;
}

static bool same_ticket(const Ticket *a, const Ticket *b) {
  return a->step == b->step && a->name_scope == b->name_scope && a->frame == b->frame &&
         a->iteration == b->iteration;
}

static Batch *unlink_batch(BatchList *list, Batch **link) {
  Batch *batch = *link;
  *link = batch->next;
  list->count--;
  return batch;
}

/* The first batch with the ticket, or the first of all for NULL. */
static Batch *take(BatchList *list, const Ticket *ticket) {
  Batch **link = &list->first;
  while (*link && ticket && !same_ticket(&(*link)->ticket, ticket)) link = &(*link)->next;
  return *link ? unlink_batch(list, link) : NULL;
}

void queues_init(Queues *queues) {
  pthread_condattr_t monotonic;
  pthread_condattr_init(&monotonic);
  pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
  pthread_cond_init(&queues->changed, &monotonic);
  pthread_condattr_destroy(&monotonic);
  pthread_mutex_init(&queues->lock, NULL);
}

void queues_destroy(Queues *queues) {
  BatchList *lists[] = {&queues->for_recv, &queues->for_send, &queues->paired};
  for (size_t i = 0; i < sizeof lists / sizeof lists[0]; i++)
    while (lists[i]->count) batch_free(take(lists[i], NULL));
  pthread_cond_destroy(&queues->changed);
  pthread_mutex_destroy(&queues->lock);
}

static bool put_paired(Queues *queues, Batch *batch, Fault *fault) {
  Batch *twin = take(&queues->paired, &batch->ticket);
  if (twin) {
    batch_free(twin);
    return fault_set(fault, FAULT_ABORTED,
                     "two calls of one function look up at once in one run: "
                     "make one of them wait for the other");
  }
  /* A run that fails between the two ops leaves its batch behind. */
  if (queues->paired.count == MAX_PAIRED) batch_free(take(&queues->paired, NULL));
  append(&queues->paired, batch);
  return true;
}

static bool put(Queues *queues, BatchList *list, Batch *batch, const char *awaited, Fault *fault) {
  bool ok = true;
  pthread_mutex_lock(&queues->lock);
  if (batch->ticket.paired) {
    ok = put_paired(queues, batch, fault);
  } else if (list->count == QUEUE_DEPTH) {
    ok = fault_set(fault, FAULT_EXHAUSTED, "the queue is full: %d batches are waiting for %s",
                   QUEUE_DEPTH, awaited);
  } else {
    append(list, batch);
    queues->refused = false;
    pthread_cond_broadcast(&queues->changed);
  }
  pthread_mutex_unlock(&queues->lock);
  if (!ok) batch_free(batch);
  return ok;
}

bool queues_put_for_recv(Queues *queues, Batch *batch, Fault *fault) {
  return put(queues, &queues->for_recv, batch, "RecvTPUEmbeddingActivations", fault);
}

bool queues_put_for_send(Queues *queues, Batch *batch, Fault *fault) {
  return put(queues, &queues->for_send, batch,
             "SendTPUEmbeddingGradients; a batch that trains nothing needs the mode 'inference'",
             fault);
}

void queues_refuse(Queues *queues, int64_t step, const Fault *why) {
  pthread_mutex_lock(&queues->lock);
  queues->refused = true;
  queues->refused_step = step;
  queues->refusal = *why;
  pthread_cond_broadcast(&queues->changed);
  pthread_mutex_unlock(&queues->lock);
}

static bool wait_limit(long *milliseconds, Fault *fault) {
  const char *text = getenv("TFOPS_EMBEDDING_WAIT_MS");
  *milliseconds = DEFAULT_WAIT_MS;
  if (!text || !*text) return true;
  char *end = NULL;
  *milliseconds = strtol(text, &end, 10);
  return (!*end && *milliseconds >= 0 && *milliseconds <= INT32_MAX) ||
         fault_invalid(fault, "TFOPS_EMBEDDING_WAIT_MS is '%s', not a number of milliseconds",
                       text);
}

/* Called with the lock. */
static bool await_batch(Queues *queues, int64_t step, bool wait, Fault *fault) {
  long limit = 0;
  if (wait && !wait_limit(&limit, fault)) return false;
  struct timespec deadline;
  clock_gettime(CLOCK_MONOTONIC, &deadline);
  int64_t nanoseconds = deadline.tv_nsec + (int64_t)limit * 1000000;
  deadline.tv_sec += nanoseconds / 1000000000;
  deadline.tv_nsec = nanoseconds % 1000000000;

  for (bool late = false; !queues->for_recv.count;) {
    if (queues->refused && queues->refused_step == step) {
      *fault = queues->refusal;
      return false;
    }
    if (late)
      return fault_set(
          fault, FAULT_TIMEOUT,
          "no batch was enqueued within %ld ms: run an "
          "EnqueueTPUEmbedding op first or in the same run, or raise TFOPS_EMBEDDING_WAIT_MS",
          limit);
    late = pthread_cond_timedwait(&queues->changed, &queues->lock, &deadline) != 0;
  }
  return true;
}

static Batch *take_paired(Queues *queues, Ticket ticket, Fault *fault) {
  Batch *batch = take(&queues->paired, &ticket);
  if (!batch) fault_write(fault, FAULT_ABORTED, "the batch of this run was not enqueued");
  return batch;
}

Batch *queues_take_for_recv(Queues *queues, Ticket ticket, bool wait, Fault *fault) {
  Batch *batch = NULL;
  pthread_mutex_lock(&queues->lock);
  if (ticket.paired)
    batch = take_paired(queues, ticket, fault);
  else if (queues->for_recv.count || await_batch(queues, ticket.step, wait, fault))
    batch = take(&queues->for_recv, NULL);
  pthread_mutex_unlock(&queues->lock);
  return batch;
}

Batch *queues_take_for_send(Queues *queues, Ticket ticket, bool same_step_first, Fault *fault) {
  Batch *batch = NULL;
  pthread_mutex_lock(&queues->lock);
  if (ticket.paired) {
    batch = take_paired(queues, ticket, fault);
  } else {
    if (same_step_first) batch = take(&queues->for_send, &ticket);
    if (!batch) batch = take(&queues->for_send, NULL);
    if (!batch)
      fault_write(fault, FAULT_NOT_READY,
                  "no training batch is waiting for gradients: enqueue one "
                  "with the mode 'train', and receive its activations first");
  }
  pthread_mutex_unlock(&queues->lock);
  return batch;
}

void queues_abandon_send(Queues *queues, Ticket ticket) {
  pthread_mutex_lock(&queues->lock);
  if (ticket.paired)
    batch_free(take(&queues->paired, &ticket));
  else if (queues->for_send.first && queues->for_send.first->mode == MODE_BACKWARD)
    batch_free(take(&queues->for_send, NULL));
  pthread_mutex_unlock(&queues->lock);
}

size_t queues_trim(Queues *queues, size_t keep) {
  pthread_mutex_lock(&queues->lock);
  BatchList *list = &queues->for_recv;
  Batch **link = &list->first;
  for (size_t i = 0; *link && i < keep; i++) link = &(*link)->next;
  while (*link) batch_free(unlink_batch(list, link));
  size_t count = list->count;
  pthread_mutex_unlock(&queues->lock);
  return count;
}
