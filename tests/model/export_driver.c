/* export_driver KIND PATH writes the model of that kind; main has the table. */
#include <string.h>

#include "sample.h"

static void export_and_free(TfoScope *s, const char *path, TfoPorts inputs, TfoPorts outputs,
                            TfoOps setup) {
  TfoSession *session;
  assert_ok(tfo_session_new(s, NULL, &session));
  assert_ok(tfo_var_initialize(session));
  assert_ok(tfo_session_run(session, TFO_NO_FEEDS, TFO_NO_OUTPUTS, setup, NULL));
  assert_ok(
      tfo_model_export(session, path, TFO_SIGNATURES({"serving_default", inputs, outputs}), NULL));
  tfo_session_free(session);
  tfo_scope_free(s);
}

/* y = -x, with no variables. */
static void export_stateless(const char *path) {
  TfoScope *s = tfo_scope_new();
  TfoOutput x = tfo_placeholder(s, TFO_FLOAT);
  export_and_free(s, path, TFO_PORTS({"x", x}), TFO_PORTS({"y", tfo_neg(s, x)}), TFO_NO_OPS);
}

/* y = 300 + {a: 1}[key], from a reference variable and a table that has no init op. */
static void export_raw(const char *path) {
  TfoScope *s = tfo_scope_new();
  TfoOutput key = tfo_placeholder(s, TFO_STRING, .shape = TFO_SCALAR);
  TfoOutput table = tfo_hash_table_v2(s, TFO_STRING, TFO_FLOAT);
  TfoOutput reference = tfo_variable_v2(s, TFO_SCALAR, TFO_FLOAT);
  TfoOutput y = tfo_add_v2(s, tfo_identity(s, reference),
                           tfo_lookup_table_find_v2(s, table, key, tfo_f32(s, 0)));
  export_and_free(s, path, TFO_PORTS({"key", key}), TFO_PORTS({"y", y}),
                  TFO_OPS(tfo_initialize_table_v2(s, table, tfo_strs(s, TFO_STRINGS("a")),
                                                  tfo_f32s(s, TFO_FLOATS(1))),
                          tfo_assign(s, reference, tfo_f32(s, 300)).op));
}

/* Tables of three kinds that hold {b: 7}, and have no init op. */
static void export_tables(const char *path) {
  TfoScope *s = tfo_scope_new();
  TfoOutput key = tfo_placeholder(s, TFO_STRING, .shape = TFO_SHAPE(-1));
  TfoOutput b = tfo_strs(s, TFO_STRINGS("b")), seven = tfo_i64s(s, TFO_INTS(7));
  TfoOutput fixed = tfo_hash_table_v2(s, TFO_STRING, TFO_INT64);
  TfoOutput dense = tfo_mutable_dense_hash_table_v2(s, tfo_str(s, ""), tfo_str(s, "-"), TFO_INT64,
                                                    .initial_num_buckets = 4);
  TfoOutput rows =
      tfo_mutable_hash_table_of_tensors_v2(s, TFO_STRING, TFO_INT64, .value_shape = TFO_SHAPE(1));
  TfoOutput none = tfo_i64(s, -1), no_row = tfo_i64s(s, TFO_INTS(-1));
  export_and_free(
      s, path, TFO_PORTS({"key", key}),
      TFO_PORTS({"fixed", tfo_lookup_table_find_v2(s, fixed, key, none)},
                {"dense", tfo_lookup_table_find_v2(s, dense, key, none)},
                {"rows", tfo_lookup_table_find_v2(s, rows, key, no_row)}),
      TFO_OPS(tfo_initialize_table_v2(s, fixed, b, seven),
              tfo_lookup_table_insert_v2(s, dense, b, seven),
              tfo_lookup_table_insert_v2(s, rows, b, tfo_expand_dims(s, seven, tfo_i32(s, 0)))));
}

/* A table that holds {a: 1, b: 2}, and an init op that sets b to ten times a. */
static void export_amended(const char *path) {
  TfoScope *s = tfo_scope_new();
  TfoOutput key = tfo_placeholder(s, TFO_STRING, .shape = TFO_SHAPE(-1)), none = tfo_i64(s, -1);
  TfoOutput table = tfo_mutable_hash_table_v2(s, TFO_STRING, TFO_INT64);
  TfoOp *insert = tfo_lookup_table_insert_v2(s, table, tfo_strs(s, TFO_STRINGS("a", "b")),
                                             tfo_i64s(s, TFO_INTS(1, 2)));
  TfoOutput a = tfo_lookup_table_find_v2(s, table, tfo_str(s, "a"), none);
  TfoOp *amend = tfo_lookup_table_insert_v2(s, table, tfo_str(s, "b"), tfo_mul_scalar(s, a, 10));
  TfoExportOptions options = TFO_EXPORT_DEFAULTS;
  options.init_ops = TFO_OPS(tfo_no_op(s, .control_inputs = TFO_OPS(amend)));
  TfoPorts outputs = TFO_PORTS({"y", tfo_lookup_table_find_v2(s, table, key, none)});
  TfoSession *session;
  assert_ok(tfo_session_new(s, NULL, &session));
  assert_ok(tfo_session_run(session, TFO_NO_FEEDS, TFO_NO_OUTPUTS, TFO_OPS(insert), NULL));
  assert_ok(tfo_model_export(session, path,
                             TFO_SIGNATURES({"serving_default", TFO_PORTS({"key", key}), outputs}),
                             &options));
  tfo_session_free(session);
  tfo_scope_free(s);
}

static void is_small(TfoScope *body, TfoOutputs args, void *user) {
  (void)user;
  tfo_function_return(body, TFO_OUTPUTS(tfo_less(body, args.data[0], tfo_f32(body, 100))));
}

static void multiply(TfoScope *body, TfoOutputs args, void *factor) {
  TfoOutput value = tfo_var_read(body, *(TfoOutput *)factor);
  tfo_function_return(body, TFO_OUTPUTS(tfo_mul(body, args.data[0], value)));
}

/* y is x times a variable of 3, as often as it takes to reach 100. */
static void export_loop(const char *path) {
  TfoScope *s = tfo_scope_new();
  TfoOutput x = tfo_placeholder(s, TFO_FLOAT, .shape = TFO_SCALAR);
  TfoOutput factor = tfo_var_from(s, "factor", tfo_f32(s, 3));
  TfoOutput y = tfo_at(tfo_flow_while(s, TFO_OUTPUTS(x), is_small, multiply, &factor), 0);
  export_and_free(s, path, TFO_PORTS({"x", x}), TFO_PORTS({"y", y}), TFO_NO_OPS);
}

/* y is the mean of the rows at `ids`, the one example's. From zeros, a step at a rate of 2 on the
 * sum of y for the ids 1 and 2 leaves those rows at -1. */
static void export_embedding(const char *path) {
  TfoScope *s = tfo_scope_new();
  TfoEmbeddingTable table = TFO_EMBEDDING_TABLE_DEFAULTS;
  table.name = "words";
  table.rows = 4;
  table.width = 1;
  table.combiner = TFO_EMBEDDING_MEAN;
  table.initial = tfo_constant(s, TFO_FLOAT, TFO_SHAPE(4, 1), (float[4]){0});
  TfoEmbedding *embedding = tfo_embedding_new(s, 1, TFO_EMBEDDING_FEATURES({.table = &table}));
  TfoOutput known = tfo_constant(s, TFO_INT64, TFO_SHAPE(1, 2), (int64_t[]){1, 2});
  TfoOutput ids = tfo_placeholder_with_default(s, known, TFO_SHAPE(1, -1));
  TfoEmbeddingInput input = {.ids = tfo_sparse_from_dense(s, ids)};
  TfoOutput y = tfo_at(tfo_embedding_lookup(s, embedding, TFO_EMBEDDING_INPUTS(input)), 0);
  TfoOp *step = tfo_optimizer_minimize(s, tfo_optimizer_new(s, TFO_SGD), y, tfo_f32(s, 2));
  export_and_free(s, path, TFO_PORTS({"ids", ids}), TFO_PORTS({"y", y}), TFO_OPS(step));
}

/* Exports again the model that is at the path. */
static void export_again(const char *path) {
  TfoModel *model = load_model(path);
  assert_ok(tfo_model_export(tfo_model_session(model), path, tfo_model_signatures(model), NULL));
  tfo_model_free(model);
}

/* Saves the model over itself until the process is killed, with a line after each time. */
static void save_for_ever(const char *path) {
  TfoModel *model = load_model(path);
  do {
    assert_ok(tfo_model_save(model, path));
  } while (puts("saved") >= 0 && fflush(stdout) == 0);
  tfo_model_free(model);
}

int main(int argc, char **argv) {
  static const struct {
    const char *kind;
    void (*write)(const char *path);
  } kinds[] = {
      {"sample", export_sample},   {"stateless", export_stateless}, {"raw", export_raw},
      {"loop", export_loop},       {"embedding", export_embedding}, {"again", export_again},
      {"for-ever", save_for_ever}, {"tables", export_tables},       {"amended", export_amended}};
  for (size_t i = 0; argc == 3 && i < sizeof kinds / sizeof *kinds; i++)
    if (strcmp(argv[1], kinds[i].kind) == 0) {
      kinds[i].write(argv[2]);
      return 0;
    }
  return 2;
}
