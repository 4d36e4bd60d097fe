#include <stdlib.h>
#include <string.h>
#include <tfops/engine.h>

#include "cases.h"
#include "support/support.h"

typedef int (*ListLength)(TF_Operation *, const char *, TF_Status *);

/* Each member must name the right run of ports, by the engine's count of each list. */
static void check_ports(TfoOp *op, ApiArgs args, const Ports *ports, ListLength length_of) {
  TF_Status *status = TF_NewStatus();
  assert_int_equal(ports->count, args.count);
  for (size_t i = 0; i < args.count; i++) {
    assert_int_equal(ports->lengths[i], length_of(tfo_engine_op(op), args.data[i].name, status));
  }
  for (size_t i = 0; i < ports->item_count; i++) {
    assert_ptr_equal(ports->items[i].op, op);
    assert_int_equal(ports->items[i].index, i);
  }
  TF_DeleteStatus(status);
}

static void check_sources(const Case *built, const Ports *in) {
  const TfoOutput *port = in->items;
  for (size_t i = 0; i < in->count; i++) {
    for (size_t j = 0; j < in->lengths[i]; j++, port++) {
      TfoOutput source = tfo_input_source((TfoInput){port->op, port->index});
      assert_ptr_equal(source.op, built->arguments.inputs[i].data[j].op);
    }
  }
}

static void check_built(const Case *built, size_t op_index) {
  const ApiOp *op = &all_ops().ops[op_index];
  Ports in = {0};
  Ports out = {0};
  assert_string_equal(tfo_op_type(built->op), op->type);
  assert_ptr_equal(builder_calls[op_index].view(built->op, &in, &out), built->op);
  check_ports(built->op, op->inputs, &in, TF_OperationInputListLength);
  check_ports(built->op, op->outputs, &out, TF_OperationOutputListLength);
  check_ports(built->op, op->outputs, &built->results, TF_OperationOutputListLength);
  check_sources(built, &in);
}

static int count_unset(const Case *built, const ApiOp *op) {
  int count = 0;
  for (const ApiAttr *attr = op->fields.data; attr < op->fields.data + op->fields.count; attr++) {
    if (json_object_get(built->values, attr->name) || stays_at_default(op, attr->name)) continue;
    if (attr->added && !engine_has(op, attr->name)) continue;
    print_error("%s: no value was accepted for '%s'\n", op->type, attr->name);
    count++;
  }
  return count;
}

static void build_all(bool full) {
  int unexpected = 0;
  int unguarded = 0;
  int built_count = 0;
  for (size_t i = 0; i < all_ops().count; i++) {
    const ApiOp *op = &all_ops().ops[i];
    if (op->deprecated || (op->since && !engine_has(op, NULL))) continue;
    Case built;
    case_build(&built, i, full);
    if (built.op) {
      check_built(&built, i);
      unexpected += full ? count_unset(&built, op) : 0;
    } else {
      print_error("%s\n", tfo_error_message(tfo_scope_error(built.scope)));
      unexpected++;
    }
    built_count += built.op != NULL;
    unguarded += built.op && built.unguarded;
    case_free(&built);
  }
  print_message("%d ops built, %d of them without their guard\n", built_count, unguarded);
  assert_int_equal(unexpected, 0);
}

static void every_op_builds_with_defaults(void **state) {
  (void)state;
  build_all(false);
}

static void every_op_builds_with_its_fields_set(void **state) {
  (void)state;
  build_all(true);
}

static void deprecated_ops_are_refused(void **state) {
  (void)state;
  for (size_t i = 0; i < all_ops().count; i++) {
    if (!all_ops().ops[i].deprecated) continue;
    Case built;
    case_build(&built, i, false);
    assert_null(built.op);
    assert_scope_fails(built.scope, TFO_UNIMPLEMENTED, all_ops().ops[i].type);
    case_free(&built);
  }
}

static void an_op_builds_or_asks_for_a_newer_engine(void **state) {
  (void)state;
  int recent = 0;
  for (size_t i = 0; i < all_ops().count; i++) {
    const ApiOp *op = &all_ops().ops[i];
    if (!op->since) continue;
    Case built;
    case_build(&built, i, false);
    assert_int_equal(built.op != NULL, engine_has(op, NULL));
    if (!built.op) {
      assert_non_null(strstr(tfo_error_message(tfo_scope_error(built.scope)), op->type));
      assert_scope_fails(built.scope, TFO_NOT_FOUND, "a newer engine, such as TensorFlow 2.");
    }
    case_free(&built);
    recent++;
  }
  assert_true(recent > 0);
}

/* 2.21 gave this op the attr Tshape, for an element shape that had to be int32. */
static void a_newer_attr_is_needed_only_when_it_is_set(void **state) {
  TfoScope *s = *state;
  TfoOutput shape = tfo_i32s(s, TFO_NO_INTS), one = tfo_i32(s, 1);
  TfoOutput list = tfo_tensor_list_from_tensor(s, tfo_i32s(s, TFO_INTS(4, 5)), shape);
  assert_value(s, tfo_tensor_list_get_item(s, list, one, shape, TFO_INT32), "int32[] 5");
  TfoOutput item = tfo_tensor_list_get_item(s, list, one, shape, TFO_INT32, .Tshape = TFO_INT32);
  if (engine_has(&(ApiOp){.type = "TensorListGetItem"}, "Tshape"))
    assert_value(s, item, "int32[] 5");
  else
    assert_scope_fails(s, TFO_UNIMPLEMENTED, "has no attr 'Tshape'");
}

static void every_view_refuses_an_op_of_another_type(void **state) {
  TfoScope *s = *state;
  TfoOp *no_op = tfo_no_op(s);
  TfoOp *constant = tfo_f32(s, 1).op;
  for (size_t i = 0; i < all_ops().count; i++) {
    const char *type = all_ops().ops[i].type;
    Ports ports = {0};
    assert_null(builder_calls[i].view(strcmp(type, "NoOp") ? no_op : constant, &ports, &ports));
    assert_scope_fails(s, TFO_INVALID_ARGUMENT, type);
    assert_null(builder_calls[i].view(NULL, &ports, &ports));
    for (size_t j = 0; j < ports.item_count; j++) assert_null(ports.items[j].op);
  }
}

static void every_builder_survives_failed_values_and_no_scope(void **state) {
  TfoScope *s = *state;
  TfoScope *other = tfo_scope_new();
  const TfoOutput bad[] = {{NULL, 0}, tfo_f32(other, 1), {tfo_f32(s, 1).op, 5}};
  for (size_t i = 0; i < all_ops().count; i++) {
    const ApiOp *op = &all_ops().ops[i];
    for (size_t kind = 0; kind <= (op->inputs.count ? 3 : 0); kind++) {
      Arguments arguments = {.scope = kind ? s : NULL};
      for (size_t j = 0; j < op->inputs.count; j++)
        arguments.inputs[j] = (TfoOutputs){&bad[kind % 3], 1};
      assert_null(builder_calls[i].full(&arguments, &(Ports){0}));
      assert_true(!kind || tfo_scope_error(s));
      tfo_error_free(tfo_scope_take_error(s));
    }
  }
  tfo_scope_free(other);
}

static void every_attrs_struct_prints_only_what_is_set(void **state) {
  (void)state;
  for (size_t i = 0; i < all_ops().count; i++) {
    char printed[256] = "";
    char expected[256];
    FILE *file = fmemopen(printed, sizeof printed, "w");
    builder_calls[i].print_defaults(file);
    fclose(file);
    snprintf(expected, sizeof expected, "%s {name=\"x\"}\n", all_ops().ops[i].type);
    assert_string_equal(printed, expected);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(every_op_builds_with_defaults),
      cmocka_unit_test(every_op_builds_with_its_fields_set),
      cmocka_unit_test(deprecated_ops_are_refused),
      cmocka_unit_test(an_op_builds_or_asks_for_a_newer_engine),
      both_modes_test(a_newer_attr_is_needed_only_when_it_is_set),
      graph_test(every_view_refuses_an_op_of_another_type),
      graph_test(every_builder_survives_failed_values_and_no_scope),
      cmocka_unit_test(every_attrs_struct_prints_only_what_is_set),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
