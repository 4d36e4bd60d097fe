#include "data/token.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "tensor/tensor.h"

/* The engine copies a tensor that is not aligned so. */
enum { TENSOR_ALIGNMENT = 64 };

typedef struct Token {
  struct Token *next;
  void *object;
  TokenRelease release;
  _Alignas(TENSOR_ALIGNMENT) int64_t numbers[];
} Token;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Token *tokens;

static Token **find_link(const void *numbers) {
  Token **link = &tokens;
  while (*link && (*link)->numbers != numbers) link = &(*link)->next;
  return link;
}

static void free_token(void *numbers, size_t size, void *memory) {
  (void)size;
  Token *token = memory;
  pthread_mutex_lock(&lock);
  *find_link(numbers) = token->next;
  pthread_mutex_unlock(&lock);
  if (token->object) token->release(token->object);
  free(token);
}

TfoError *token_new(TfoInts numbers, void *object, TokenRelease release, TfoTensor **tensor) {
  size_t size = numbers.count * sizeof *numbers.data;
  Token *token = aligned_alloc(TENSOR_ALIGNMENT,
                               sizeof *token + (size / TENSOR_ALIGNMENT + 1) * TENSOR_ALIGNMENT);
  if (!token) {
    release(object);
    return error_no_memory();
  }
  pthread_mutex_lock(&lock);
  *token = (Token){tokens, object, release};
  tokens = token;
  pthread_mutex_unlock(&lock);
  memcpy(token->numbers, numbers.data, size);
  int64_t count = (int64_t)numbers.count;
  return tensor_adopt(TF_NewTensor(TF_INT64, &count, 1, token->numbers, size, free_token, token),
                      tensor);
}

static void *find_object(const TfoTensor *tensor, TokenRelease release, bool takes) {
  pthread_mutex_lock(&lock);
  Token *token = *find_link(tensor_contents(tensor));
  void *object = token && token->release == release ? token->object : NULL;
  if (object && takes) token->object = NULL;
  pthread_mutex_unlock(&lock);
  return object;
}

void *token_object(const TfoTensor *token, TokenRelease release) {
  return find_object(token, release, false);
}

void *token_take(const TfoTensor *token, TokenRelease release) {
  return find_object(token, release, true);
}
