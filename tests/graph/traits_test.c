#include "graph/traits.h"

#include <fnmatch.h>
#include <tensorflow/c/c_api.h>

#include "graph.pb-c.h"
#include "support/support.h"

static void each_row_names_an_op_of_the_engine(void **state) {
  (void)state;
  TF_Buffer *buffer = TF_GetAllOpList();
  Pb__OpList *ops = pb__op_list__unpack(NULL, buffer->length, buffer->data);
  assert_non_null(ops);
  for (const TraitRow *row = trait_rows; row->types; row++) {
    size_t i = 0;
    while (i < ops->n_op && fnmatch(row->types, ops->op[i]->name, 0) != 0) i++;
    if (i == ops->n_op) fail_msg("no op matches %s", row->types);
  }
  pb__op_list__free_unpacked(ops, NULL);
  TF_DeleteBuffer(buffer);
}

static void a_type_has_the_traits_of_all_its_rows_less_those_denied(void **state) {
  (void)state;
  assert_int_equal(traits_of_type("TextLineDataset"),
                   TRAIT_MAKES_DATASET | TRAIT_READS_FILES | TRAIT_YIELDS_STRINGS);
  assert_true(traits_of_type("SqlDataset") & TRAIT_READS_FILES);
  assert_int_equal(traits_of_type("ReduceDataset"), TRAIT_WAITS);
  assert_int_equal(traits_of_type("AddV2"), 0);
}

static void an_op_has_the_traits_of_its_type(void **state) {
  TfoOp *handle = tfo_var_handle_op(*state, TFO_FLOAT, TFO_SCALAR).op;
  assert_true(op_has_trait(handle, TRAIT_VARIABLE | TRAIT_LOOP));
  assert_false(op_has_trait(handle, TRAIT_LOOP));
  assert_false(op_has_trait(NULL, TRAIT_VARIABLE));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(each_row_names_an_op_of_the_engine),
      cmocka_unit_test(a_type_has_the_traits_of_all_its_rows_less_those_denied),
      both_modes_test(an_op_has_the_traits_of_its_type),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
