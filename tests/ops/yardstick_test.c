/* Every attr, input and output of five ops that between them use most of what a builder can do. */
#include "yardstick.h"

#include "support/support.h"

#define assert_input(input, position, source)                        \
  do {                                                               \
    assert_int_equal((input).index, position);                       \
    assert_ptr_equal(tfo_input_source(input).op, (source).op);       \
    assert_int_equal(tfo_input_source(input).index, (source).index); \
  } while (0)

#define assert_output(output, owner, position, dtype)  \
  do {                                                 \
    assert_ptr_equal((output).op, owner);              \
    assert_int_equal((output).index, position);        \
    assert_int_equal(tfo_output_dtype(output), dtype); \
  } while (0)

#define assert_list(actual, ...)                                 \
  do {                                                           \
    assert_int_equal((actual).count, (__VA_ARGS__).count);       \
    assert_memory_equal((actual).data, (__VA_ARGS__).data,       \
                        (actual).count * sizeof *(actual).data); \
  } while (0)

static void assert_numbers(TfoOp *op) {
  assert_list(tfo_op_attr(op, "output_types").dtypes, number_dtypes);
  assert_int_equal(tfo_op_attr(op, "output_shapes").shapes.count, 1);
  assert_int_equal(tfo_op_attr(op, "output_shapes").shapes.data[0].rank, 0);
}

static void interleave_has_its_inputs_and_attrs(void **state) {
  TfoScope *s = *state;
  TfoOutput input = numbers(s, tfo_i64(s, 0), tfo_i64(s, 4));
  TfoOutput step = tfo_placeholder(s, TFO_INT64, .shape = TFO_SCALAR);
  TfoFunction *f = run_of_numbers(s, step);
  TfoOutput knobs[] = {tfo_i64(s, 2), tfo_i64(s, 3), tfo_i64(s, 4), tfo_i64(s, 5)};
  const TfoBytes metadata = {"\n\3a\0b", 5};
  TfoOp *op = tfo_legacy_parallel_interleave_dataset_v2(
                  s, input, tfo_function_captures(f), knobs[0], knobs[1], knobs[2], knobs[3], f,
                  number_dtypes, number_shapes, .deterministic = "false",
                  .Targuments = TFO_DTYPES(TFO_INT64), .metadata = metadata)
                  .op;
  assert_scope_ok(s);

  TfoLegacyParallelInterleaveDatasetV2Inst inst =
      tfo_legacy_parallel_interleave_dataset_v2_inst(op);
  assert_input(inst.in.input_dataset, 0, input);
  assert_int_equal(inst.in.other_arguments.count, 1);
  assert_input(inst.in.other_arguments.data[0], 1, step);
  assert_input(inst.in.cycle_length, 2, knobs[0]);
  assert_input(inst.in.block_length, 3, knobs[1]);
  assert_input(inst.in.buffer_output_elements, 4, knobs[2]);
  assert_input(inst.in.prefetch_input_elements, 5, knobs[3]);
  assert_output(inst.out.handle, op, 0, TFO_VARIANT);

  assert_ptr_equal(tfo_op_attr(op, "f").function, f);
  assert_string_equal(tfo_op_attr(op, "deterministic").string, "false");
  assert_list(tfo_op_attr(op, "Targuments").dtypes, TFO_DTYPES(TFO_INT64));
  assert_int_equal(tfo_op_attr(op, "metadata").bytes.size, metadata.size);
  assert_memory_equal(tfo_op_attr(op, "metadata").bytes.data, metadata.data, metadata.size);
  assert_numbers(op);

  op =
      tfo_legacy_parallel_interleave_dataset_v2(s, input, TFO_OUTPUTS(step), knobs[0], knobs[1],
                                                knobs[2], knobs[3], f, number_dtypes, number_shapes)
          .op;
  assert_string_equal(tfo_op_attr(op, "deterministic").string, "default");
  assert_int_equal(tfo_op_attr(op, "metadata").bytes.size, 0);
}

static void snapshot_has_its_inputs_and_attrs(void **state) {
  TfoScope *s = *state;
  TfoOutput input = numbers(s, tfo_i64(s, 0), tfo_i64(s, 4));
  TfoOutput path = tfo_str(s, scratch_path("snapshot"));
  TfoOp *plain = tfo_snapshot_dataset(s, input, path, number_dtypes, number_shapes).op;
  TfoOp *op =
      tfo_snapshot_dataset(s, input, path, number_dtypes, number_shapes, .compression = "GZIP",
                           .reader_path_prefix = "/read", .shard_size_bytes = 1000,
                           .pending_snapshot_expiry_seconds = 60, .num_reader_threads = 2,
                           .reader_buffer_size = 3, .num_writer_threads = 4,
                           .writer_buffer_size = 5, .shuffle_on_read = true, .seed = 6, .seed2 = 7,
                           .mode = "write", .snapshot_name = "first")
          .op;
  assert_scope_ok(s);

  TfoSnapshotDatasetInst inst = tfo_snapshot_dataset_inst(op);
  assert_input(inst.in.input_dataset, 0, input);
  assert_input(inst.in.path, 1, path);
  assert_output(inst.out.handle, op, 0, TFO_VARIANT);
  assert_numbers(op);

  const struct {
    const char *name;
    int64_t fallback, set;
  } ints[] = {{"shard_size_bytes", INT64_C(10) << 30, 1000},
              {"pending_snapshot_expiry_seconds", 86400, 60},
              {"num_reader_threads", 1, 2},
              {"reader_buffer_size", 1, 3},
              {"num_writer_threads", 1, 4},
              {"writer_buffer_size", 1, 5},
              {"seed", 0, 6},
              {"seed2", 0, 7}};
  for (size_t i = 0; i < sizeof ints / sizeof *ints; i++) {
    assert_int_equal(tfo_op_attr(plain, ints[i].name).i, ints[i].fallback);
    assert_int_equal(tfo_op_attr(op, ints[i].name).i, ints[i].set);
  }
  const char *const strings[][3] = {{"compression", "", "GZIP"},
                                    {"reader_path_prefix", "", "/read"},
                                    {"mode", "auto", "write"},
                                    {"snapshot_name", "", "first"}};
  for (size_t i = 0; i < sizeof strings / sizeof *strings; i++) {
    assert_string_equal(tfo_op_attr(plain, strings[i][0]).string, strings[i][1]);
    assert_string_equal(tfo_op_attr(op, strings[i][0]).string, strings[i][2]);
  }
  assert_false(tfo_op_attr(plain, "shuffle_on_read").b);
  assert_true(tfo_op_attr(op, "shuffle_on_read").b);
  assert_string_equal(tfo_op_attr(plain, "writer_path_prefix").string, "");
}

static void snapshot_refuses_the_prefix_that_crashes_the_engine(void **state) {
  TfoScope *s = *state;
  tfo_snapshot_dataset(s, numbers(s, tfo_i64(s, 0), tfo_i64(s, 4)),
                       tfo_str(s, scratch_path("snapshot")), number_dtypes, number_shapes,
                       .writer_path_prefix = "/write");
  assert_scope_fails(s, TFO_INVALID_ARGUMENT, "'writer_path_prefix' must be empty");
}

static void deserialize_sparse_has_its_inputs_and_attrs(void **state) {
  TfoScope *s = *state;
  const TfoDType forms[] = {TFO_STRING, TFO_VARIANT};
  for (size_t i = 0; i < 2; i++) {
    TfoOutput serialized = serialized_matrix(s, 1, forms[i]);
    TfoDeserializeSparseOutputs sparse = tfo_deserialize_sparse(s, serialized, TFO_FLOAT);
    assert_output(sparse.sparse_indices, sparse.op, 0, TFO_INT64);
    assert_output(sparse.sparse_values, sparse.op, 1, TFO_FLOAT);
    assert_output(sparse.sparse_shape, sparse.op, 2, TFO_INT64);
    assert_int_equal(tfo_op_attr(sparse.op, "dtype").dtype, TFO_FLOAT);
    assert_int_equal(tfo_op_attr(sparse.op, "Tserialized").dtype, forms[i]);

    TfoDeserializeSparseInst inst = tfo_deserialize_sparse_inst(sparse.op);
    assert_input(inst.in.serialized_sparse, 0, serialized);
    assert_value(s, inst.out.sparse_indices, "int64[2,2] [[0, 1], [1, 2]]");
    assert_value(s, inst.out.sparse_values, "float[2] [1, 2.5]");
    assert_value(s, inst.out.sparse_shape, "int64[2] [2, 3]");

    assert_non_null(tfo_deserialize_sparse(s, serialized, TFO_FLOAT, .Tserialized = forms[i]).op);
    assert_null(tfo_deserialize_sparse(s, serialized, TFO_FLOAT, .Tserialized = forms[1 - i]).op);
    assert_scope_fails(s, TFO_INVALID_ARGUMENT, "Tserialized");
  }
}

static void split_has_its_inputs_and_attrs(void **state) {
  TfoScope *s = *state;
  TfoTensorArrayV3Outputs array = tfo_tensor_array_v3(s, tfo_i32(s, 2), TFO_INT32);
  TfoOutput value = tfo_i32s(s, TFO_INTS(4, 5, 6));
  TfoOutput lengths = tfo_i64s(s, TFO_INTS(1, 2));
  TfoOp *op =
      tfo_tensor_array_split_v3(s, array.handle, value, lengths, array.flow, .T = TFO_INT32).op;

  TfoTensorArraySplitV3Inst inst = tfo_tensor_array_split_v3_inst(op);
  assert_input(inst.in.handle, 0, array.handle);
  assert_input(inst.in.value, 1, value);
  assert_input(inst.in.lengths, 2, lengths);
  assert_input(inst.in.flow_in, 3, array.flow);
  assert_output(inst.out.flow_out, op, 0, TFO_FLOAT);
  assert_int_equal(tfo_op_attr(op, "T").dtype, TFO_INT32);
  assert_value(
      s, tfo_tensor_array_read_v3(s, array.handle, tfo_i32(s, 1), inst.out.flow_out, TFO_INT32),
      "int32[2] [5, 6]");

  tfo_tensor_array_split_v3(s, array.handle, value, lengths, array.flow, .T = TFO_FLOAT);
  assert_scope_fails(s, TFO_INVALID_ARGUMENT, "'value'");
}

static TfoOutputs two_placeholders(TfoScope *s, TfoDType dtype, TfoOutput items[2]) {
  for (int i = 0; i < 2; i++) items[i] = tfo_placeholder(s, dtype);
  return (TfoOutputs){items, 2};
}

static void enqueue_has_its_inputs_and_attrs(void **state) {
  TfoScope *s = *state;
  TfoOutput items[3][2];
  TfoOutputs samples = two_placeholders(s, TFO_INT64, items[0]);
  TfoOutputs ids = two_placeholders(s, TFO_INT32, items[1]);
  TfoOutputs weights = two_placeholders(s, TFO_DOUBLE, items[2]);
  TfoOutput mode = tfo_str(s, "train");
  TfoOp *op = tfo_enqueue_tpu_embedding_sparse_tensor_batch(
      s, samples, ids, weights, mode, TFO_INTS(1, 0), .T1 = TFO_INT64, .T2 = TFO_INT32,
      .T3 = TFO_DOUBLE, .N = 2, .device_ordinal = 0, .combiners = TFO_STRINGS("sum", "sqrtn"),
      .max_sequence_lengths = TFO_INTS(0, 4), .num_features = TFO_INTS(1, 1));
  TfoOp *plain =
      tfo_enqueue_tpu_embedding_sparse_tensor_batch(s, samples, ids, weights, mode, TFO_INTS(1, 0));
  assert_scope_ok(s);

  TfoEnqueueTPUEmbeddingSparseTensorBatchInst inst =
      tfo_enqueue_tpu_embedding_sparse_tensor_batch_inst(op);
  const TfoInputs lists[] = {inst.in.sample_indices, inst.in.embedding_indices,
                             inst.in.aggregation_weights};
  for (int i = 0; i < 6; i++) {
    assert_int_equal(lists[i / 2].count, 2);
    assert_input(lists[i / 2].data[i % 2], i, items[i / 2][i % 2]);
  }
  assert_input(inst.in.mode_override, 6, mode);

  assert_int_equal(tfo_op_attr(plain, "T1").dtype, TFO_INT64);
  assert_int_equal(tfo_op_attr(plain, "T2").dtype, TFO_INT32);
  assert_int_equal(tfo_op_attr(plain, "T3").dtype, TFO_DOUBLE);
  assert_int_equal(tfo_op_attr(plain, "N").i, 2);
  assert_int_equal(tfo_op_attr(plain, "device_ordinal").i, -1);
  assert_int_equal(tfo_op_attr(plain, "combiners").strings.count, 0);
  assert_int_equal(tfo_op_attr(plain, "max_sequence_lengths").ints.count, 0);
  assert_int_equal(tfo_op_attr(plain, "num_features").ints.count, 0);

  assert_int_equal(tfo_op_attr(op, "device_ordinal").i, 0);
  assert_int_equal(tfo_op_attr(op, "combiners").strings.count, 2);
  assert_string_equal(tfo_op_attr(op, "combiners").strings.data[1], "sqrtn");
  assert_list(tfo_op_attr(op, "table_ids").ints, TFO_INTS(1, 0));
  assert_list(tfo_op_attr(op, "max_sequence_lengths").ints, TFO_INTS(0, 4));
  assert_list(tfo_op_attr(op, "num_features").ints, TFO_INTS(1, 1));

  tfo_enqueue_tpu_embedding_sparse_tensor_batch(s, samples, TFO_OUTPUTS(items[1][0]), weights, mode,
                                                TFO_INTS(1, 0));
  assert_scope_fails(s, TFO_INVALID_ARGUMENT, "embedding_indices");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      graph_test(interleave_has_its_inputs_and_attrs),
      graph_test(snapshot_has_its_inputs_and_attrs),
      graph_test(snapshot_refuses_the_prefix_that_crashes_the_engine),
      both_modes_test(deserialize_sparse_has_its_inputs_and_attrs),
      graph_test(split_has_its_inputs_and_attrs),
      graph_test(enqueue_has_its_inputs_and_attrs),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
