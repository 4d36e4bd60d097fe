#include "yardstick.h"

const TfoDTypes number_dtypes = {(const TfoDType[]){TFO_INT64}, 1};
const TfoShapes number_shapes = {(const TfoShape[]){{(const int64_t[1]){0}, 0}}, 1};

TfoOutput numbers(TfoScope *s, TfoOutput start, TfoOutput stop) {
  return tfo_range_dataset(s, start, stop, tfo_i64(s, 1), number_dtypes, number_shapes);
}

static void run_body(TfoScope *s, TfoOutputs args, void *step) {
  TfoOutput x = tfo_at(args, 0);
  TfoOutput start = tfo_mul(s, x, *(TfoOutput *)step);
  TfoOutput stop = tfo_add_n(s, TFO_OUTPUTS(start, x, tfo_i64(s, 1)));
  tfo_function_return(s, TFO_OUTPUTS(numbers(s, start, stop)));
}

TfoFunction *run_of_numbers(TfoScope *s, TfoOutput step) {
  return tfo_function(s, "run", TFO_SPECS({TFO_INT64, TFO_SCALAR}), run_body, &step);
}

TfoOutput serialized_matrix(TfoScope *s, float first, TfoDType form) {
  const int64_t indices[] = {0, 1, 1, 2};
  return tfo_serialize_sparse(s, tfo_constant(s, TFO_INT64, TFO_SHAPE(2, 2), indices),
                              tfo_f32s(s, TFO_FLOATS(first, 2.5F)), tfo_i64s(s, TFO_INTS(2, 3)),
                              .out_type = form);
}
