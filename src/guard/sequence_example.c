#include "guard/guard.h"

/* The op's shape function sets an output for each shape, and aborts if there is no such output. */
static void one_shape_for_each_list(TfoScope *scope, Draft *draft) {
  (void)scope;
  size_t shapes = draft_attr(draft, "feature_list_dense_shapes").shapes.count;
  size_t keys = draft_inputs(draft, "feature_list_dense_keys").count;
  if (shapes != keys) {
    draft_invalid(draft, "attr 'feature_list_dense_shapes' has %zu items, but there are %zu keys",
                  shapes, keys);
  }
}

const GuardRow sequence_example_guards[] = {
    {"ParseSingleSequenceExample", one_shape_for_each_list},
    {0},
};
