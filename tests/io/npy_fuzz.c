/* A libFuzzer target for the .npy reader. `make test-fuzz` runs it, and npy_test runs it on seeded
 * mutations. */
#include <stdlib.h>
#include <string.h>
#include <tfops/npy.h>
#include <tfops/tensor.h>

/* Returns 0, as libFuzzer wants. Aborts unless what was read survives being written and read. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  TfoTensor *first, *second;
  TfoError *error = tfo_npy_load_bytes((TfoBytes){data, size}, &first);
  if (!error == !first) abort();
  tfo_error_free(error);
  if (!first) return 0;
  TfoBytes once, twice;
  if (tfo_npy_save_bytes(first, &once) || tfo_npy_load_bytes(once, &second) ||
      tfo_npy_save_bytes(second, &twice) || once.size != twice.size ||
      memcmp(once.data, twice.data, once.size) != 0)
    abort();
  tfo_bytes_free(&once);
  tfo_bytes_free(&twice);
  tfo_tensor_free(first);
  tfo_tensor_free(second);
  return 0;
}
