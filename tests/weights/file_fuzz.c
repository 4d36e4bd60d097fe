/* A libFuzzer target for .npz files, safetensors files and their indexes. `make test-fuzz` runs it,
 * and file_test runs it on seeded mutations. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "support/support.h"

/* The tensor has the spec that was listed for it. */
static void check_read(TfoWeights *weights, const char *key, TfoSpec spec) {
  TfoTensor *tensor;
  TfoError *error = tfo_weights_read(weights, key, &tensor);
  if (!error == !tensor) abort();
  tfo_error_free(error);
  if (!tensor) return;
  TfoShape shape = tfo_tensor_shape(tensor);
  if (tfo_tensor_dtype(tensor) != spec.dtype || shape.rank != spec.shape.rank) abort();
  for (int i = 0; i < shape.rank; i++)
    if (shape.dims[i] != spec.shape.dims[i]) abort();
  tfo_tensor_free(tensor);
}

/* Returns 0, as libFuzzer wants. An index finds one shard beside it, "a.safetensors". */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  static const char *path;
  if (!path) {
    static const char shard[] =
        "\x38\0\0\0\0\0\0\0"
        "{\"w\":{\"dtype\":\"U8\",\"shape\":[1],\"data_offsets\":[0,1]}}   7";
    write_file(scratch_path("a.safetensors"), shard, sizeof shard - 1);
    path = scratch_path("fuzzed");
  }
  unlink(path); /* a file that is truncated and rewritten would be synced */
  write_file(path, data, size);
  TfoWeights *weights;
  TfoError *error = tfo_weights_open(path, &weights);
  if (!error == !weights) abort();
  tfo_error_free(error);
  TfoStrings keys = tfo_weights_keys(weights), notes = tfo_weights_metadata_keys(weights);
  for (size_t i = 0; i < keys.count; i++) {
    if (i && strcmp(keys.data[i - 1], keys.data[i]) >= 0) abort();
    check_read(weights, keys.data[i], tfo_weights_specs(weights).data[i]);
  }
  for (size_t i = 0; i < notes.count; i++)
    if (!tfo_weights_metadata(weights, notes.data[i])) abort();
  tfo_weights_free(weights);
  return 0;
}
