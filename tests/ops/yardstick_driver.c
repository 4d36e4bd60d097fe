/* Runs four of the yardstick ops, and writes a line for each result: a label and a tensor. The
 * argument is a folder for snapshots. */
#include "support/support.h"
#include "yardstick.h"

static void show(TfoScope *s, const char *label, TfoOutput output) {
  TfoTensor *value = evaluate(s, output);
  printf("%s ", label);
  tfo_tensor_print(value, stdout);
  tfo_tensor_free(value);
}

static void show_dataset(TfoScope *s, const char *label, TfoOutput dataset) {
  TfoShapes shapes = TFO_SHAPES(TFO_SHAPE(-1));
  TfoOutput batch = tfo_batch_dataset(s, dataset, tfo_i64(s, 1000), number_dtypes, shapes);
  show(s, label, tfo_at(tfo_dataset_to_single_element(s, batch, number_dtypes, shapes), 0));
}

static void interleave(TfoScope *s, const char *label, int cycle, int block, const char *order) {
  TfoFunction *f = run_of_numbers(s, tfo_i64(s, 10));
  show_dataset(s, label,
               tfo_legacy_parallel_interleave_dataset_v2(
                   s, numbers(s, tfo_i64(s, 0), tfo_i64(s, 6)), tfo_function_captures(f),
                   tfo_i64(s, cycle), tfo_i64(s, block), tfo_i64(s, 2), tfo_i64(s, 1), f,
                   number_dtypes, number_shapes, .deterministic = order));
}

static void snapshot(TfoScope *s, const char *label, const char *folder, int count,
                     const char *name, const char *compression) {
  show_dataset(s, label,
               tfo_snapshot_dataset(s, numbers(s, tfo_i64(s, 0), tfo_i64(s, count)),
                                    tfo_str(s, folder), number_dtypes, number_shapes,
                                    .compression = compression, .reader_buffer_size = 4,
                                    .writer_buffer_size = 4, .snapshot_name = name));
}

static void deserialize(TfoScope *s, TfoDType form) {
  TfoOutput batch =
      tfo_pack(s, TFO_OUTPUTS(serialized_matrix(s, 1, form), serialized_matrix(s, -4, form)));
  TfoDeserializeSparseOutputs sparse = tfo_deserialize_sparse(s, batch, TFO_FLOAT);
  show(s, "indices", sparse.sparse_indices);
  show(s, "values", sparse.sparse_values);
  show(s, "shape", sparse.sparse_shape);
}

static void split(TfoScope *s) {
  const float rows[] = {1, 2, 3, 4, 5, 6, 7, 8};
  TfoTensorArrayV3Outputs array = tfo_tensor_array_v3(s, tfo_i32(s, 3), TFO_FLOAT);
  TfoOutput flow =
      tfo_tensor_array_split_v3(s, array.handle, tfo_constant(s, TFO_FLOAT, TFO_SHAPE(4, 2), rows),
                                tfo_i64s(s, TFO_INTS(1, 0, 3)), array.flow);
  for (int i = 0; i < 3; i++) {
    show(s, "piece", tfo_tensor_array_read_v3(s, array.handle, tfo_i32(s, i), flow, TFO_FLOAT));
  }
}

int main(int argc, char **argv) {
  if (argc != 2) return 2;
  TfoScope *s = tfo_scope_new();
  interleave(s, "interleave", 2, 1, "default");
  interleave(s, "interleave", 3, 2, "true");
  interleave(s, "unordered", 3, 1, "false");
  snapshot(s, "written", argv[1], 7, "by_c", "GZIP");
  snapshot(s, "read", argv[1], 1, "by_c", "GZIP");
  snapshot(s, "shared", argv[1], 1, "by_python", "SNAPPY");
  deserialize(s, TFO_STRING);
  deserialize(s, TFO_VARIANT);
  split(s);
  tfo_scope_free(s);
  return 0;
}
