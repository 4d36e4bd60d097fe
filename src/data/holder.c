#include "data/holder.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "tensor/tensor.h"

/* The engine copies a tensor that is not aligned so. */
enum { TENSOR_ALIGNMENT = 64 };

typedef struct Holder {
  struct Holder *next;
  void *object;
  HolderRelease release;
  _Alignas(TENSOR_ALIGNMENT) int64_t numbers[];
} Holder;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Holder *holders;

static Holder **find_link(const void *numbers) {
  Holder **link = &holders;
  while (*link && (*link)->numbers != numbers) link = &(*link)->next;
  return link;
}

static void free_holder(void *numbers, size_t size, void *memory) {
  (void)size;
  Holder *holder = memory;
  pthread_mutex_lock(&lock);
  *find_link(numbers) = holder->next;
  pthread_mutex_unlock(&lock);
  if (holder->object) holder->release(holder->object);
  free(holder);
}

TfoError *holder_new(TfoInts numbers, void *object, HolderRelease release, TfoTensor **tensor) {
  size_t size = numbers.count * sizeof *numbers.data;
  Holder *holder = aligned_alloc(TENSOR_ALIGNMENT,
                                 sizeof *holder + (size / TENSOR_ALIGNMENT + 1) * TENSOR_ALIGNMENT);
  if (!holder) {
    release(object);
    return error_no_memory();
  }
  pthread_mutex_lock(&lock);
  *holder = (Holder){holders, object, release};
  holders = holder;
  pthread_mutex_unlock(&lock);
  memcpy(holder->numbers, numbers.data, size);
  int64_t count = (int64_t)numbers.count;
  return tensor_adopt(TF_NewTensor(TF_INT64, &count, 1, holder->numbers, size, free_holder, holder),
                      tensor);
}

static void *find_object(const TfoTensor *tensor, HolderRelease release, bool takes) {
  pthread_mutex_lock(&lock);
  Holder *holder = *find_link(tensor_contents(tensor));
  void *object = holder && holder->release == release ? holder->object : NULL;
  if (object && takes) holder->object = NULL;
  pthread_mutex_unlock(&lock);
  return object;
}

void *holder_object(const TfoTensor *holder, HolderRelease release) {
  return find_object(holder, release, false);
}

void *holder_take(const TfoTensor *holder, HolderRelease release) {
  return find_object(holder, release, true);
}
