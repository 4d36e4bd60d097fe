/* Writes a line of JSON for each op that is built: the arguments, and the graph in hex. */
#include "cases.h"
#include "support/support.h"

static json_t *input_names(const ApiOp *op, const Arguments *arguments) {
  json_t *inputs = json_object();
  for (size_t i = 0; i < op->inputs.count; i++) {
    json_t *names = json_array();
    for (size_t j = 0; j < arguments->inputs[i].count; j++) {
      json_array_append_new(names, json_string(tfo_op_name(arguments->inputs[i].data[j].op)));
    }
    json_object_set_new(inputs, op->inputs.data[i].name, names);
  }
  return inputs;
}

static void write_case(const ApiOp *op, const Case *built, bool full) {
  json_t *line =
      json_pack("{ss ss sb sO so}", "op", op->type, "name", tfo_op_name(built->op), "full", full,
                "attrs", built->values, "inputs", input_names(op, &built->arguments));
  json_dumpf(line, stdout, JSON_COMPACT);
  json_decref(line);
  TfoBytes graph;
  assert_ok(tfo_graph_save_bytes(built->scope, &graph));
  putchar('\t');
  for (size_t i = 0; i < graph.size; i++) printf("%02x", ((const uint8_t *)graph.data)[i]);
  putchar('\n');
  tfo_bytes_free(&graph);
}

int main(void) {
  for (size_t i = 0; i < 2 * all_ops().count; i++) {
    Case built;
    case_build(&built, i / 2, i % 2);
    if (built.op) write_case(&all_ops().ops[i / 2], &built, i % 2);
    case_free(&built);
  }
  return 0;
}
