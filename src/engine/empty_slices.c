#include "engine/empty_slices.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <tensorflow/c/tf_status.h>

#include "engine/cxx_symbols.h"

/* Each tensor is a tensorflow::Tensor. An absl::Status, which is one word, is returned through a
 * hidden first argument. A TF_Status holds just that. */
void *engine_tensor_data(const void *tensor) __asm__(SYMBOL_TENSOR_DATA);
size_t engine_tensor_bytes(const void *tensor) __asm__(SYMBOL_TENSOR_BYTES);
void *engine_copy_row(void *status, void *whole, void *row, int64_t index) __asm__(SYMBOL_COPY_ROW);
void *engine_move_row(void *status, void *whole, void *row, int64_t index) __asm__(SYMBOL_MOVE_ROW);

static uintptr_t ok_status;

/* If only one of them is empty, the engine refuses the pair before it copies. */
static bool are_empty(const void *whole, const void *row) {
  return !engine_tensor_data(row) && engine_tensor_bytes(whole) == 0;
}

static void *succeed(void *status) { return memcpy(status, &ok_status, sizeof ok_status); }

static void *copy_row(void *status, void *whole, void *row, int64_t index) {
  return are_empty(whole, row) ? succeed(status) : engine_copy_row(status, whole, row, index);
}

static void *move_row(void *status, void *whole, void *row, int64_t index) {
  return are_empty(whole, row) ? succeed(status) : engine_move_row(status, whole, row, index);
}

size_t empty_slice_redirects(Redirect redirects[EMPTY_SLICE_REDIRECTS]) {
  TF_Status *fresh = TF_NewStatus();
  memcpy(&ok_status, fresh, sizeof ok_status);
  TF_DeleteStatus(fresh);
  redirects[0] = (Redirect){SYMBOL_COPY_ROW, (void (*)(void))copy_row};
  redirects[1] = (Redirect){SYMBOL_MOVE_ROW, (void (*)(void))move_row};
  return EMPTY_SLICE_REDIRECTS;
}
