#include "grad/trial.h"

#include "tensor/shape.h"

size_t part_count(const TfoTensor *tensor) {
  return tfo_tensor_count(tensor) * (is_complex_dtype(tfo_tensor_dtype(tensor)) ? 2 : 1);
}

double part_at(const TfoTensor *tensor, size_t index) {
  const void *data = tfo_tensor_data(tensor);
  return real_dtype(tfo_tensor_dtype(tensor)) == TFO_DOUBLE ? ((const double *)data)[index]
                                                            : ((const float *)data)[index];
}

void set_part(TfoTensor *tensor, size_t index, double value) {
  void *data = tfo_tensor_mutable_data(tensor);
  if (real_dtype(tfo_tensor_dtype(tensor)) == TFO_DOUBLE) {
    ((double *)data)[index] = value;
  } else {
    ((float *)data)[index] = (float)value;
  }
}

Form exact_form(const Case *source, bool is_complex, bool second_order) {
  TfoDType real = source->flags & FLOAT_ONLY ? TFO_FLOAT : TFO_DOUBLE;
  return (Form){is_complex ? complex_dtype(real) : real, TFO_INT32, STATIC_SHAPES, second_order,
                ALL_OUTPUTS};
}

/* Weights of both signs and no pattern, in the shape of y. */
static TfoOutput weights_for(TfoScope *s, TfoOutput y, size_t which) {
  enum { MOST = 512 };
  TfoDType dtype = tfo_output_dtype(y);
  TfoTensor *pool;
  bool is_complex = is_complex_dtype(dtype);
  tfo_scope_fail(s,
                 tfo_tensor_zeros(is_complex ? dtype : real_dtype(dtype), TFO_SHAPE(MOST), &pool));
  for (size_t i = 0; i < part_count(pool); i++) {
    set_part(pool, i, (double)((i * i * 31 + i * 101 + which * 57 + 40) % 257) / 128 - 1);
  }
  TfoOutput all = tfo_const(s, pool, tfo_tensor_dtype(pool));
  tfo_tensor_free(pool);
  TfoOutput some =
      tfo_slice(s, all, tfo_i32s(s, TFO_INTS(0)), tfo_pack(s, TFO_OUTPUTS(tfo_size(s, y))));
  return tfo_reshape(s, some, tfo_shape(s, y));
}

static void set_seeds(Trial *trial) {
  trial->seeds.count = trial->ys.count;
  for (size_t i = 0; i < trial->ys.count; i++) {
    trial->seeds.at[i] = weights_for(trial->scope, trial->ys.at[i], i);
  }
}

static void keep_used_outputs(Trial *trial) {
  Values all = trial->ys;
  trial->ys.count = trial->output_count = 0;
  for (size_t i = 0; i < all.count; i++) {
    TfoDType dtype = tfo_output_dtype(all.at[i]);
    if (!dtype_is_floating(dtype) && !dtype_is_complex(dtype)) continue;
    if (trial->form.output == ALL_OUTPUTS || trial->form.output == (int)trial->output_count) {
      trial->ys.at[trial->ys.count++] = all.at[i];
    }
    trial->output_count++;
  }
}

/* The seeds depend on the ys, so that the second pass goes back through them as well. */
static void differentiate_once(Trial *trial) {
  TfoScope *s = trial->scope;
  for (size_t i = 0; i < trial->ys.count; i++) {
    trial->seeds.at[i] = tfo_mul(s, trial->seeds.at[i], tfo_cos(s, trial->ys.at[i]));
  }
  TfoOutputs gradients = trial_gradients(trial);
  trial->ys.count = gradients.count;
  for (size_t i = 0; i < gradients.count; i++) trial->ys.at[i] = gradients.data[i];
  set_seeds(trial);
}

void trial_build(Trial *trial, TfoScope *scope, const Case *source, Form form) {
  /* A GraphDef with nothing but `versions { producer: 6 }`. */
  static const unsigned char early_graph[] = {0x22, 2, 0x08, 6};
  *trial = (Trial){.scope = scope, .source = source, .form = form};
  if (source->flags & OLD_GRAPH) {
    tfo_scope_fail(scope, tfo_graph_load_bytes(scope, (TfoBytes){early_graph, sizeof early_graph}));
  }
  notation_build(trial);
  keep_used_outputs(trial);
  set_seeds(trial);
  if (form.second_order) differentiate_once(trial);
}

TfoOutputs trial_gradients(const Trial *trial) {
  return tfo_gradients(trial->scope, values_list(&trial->ys), values_list(&trial->xs),
                       values_list(&trial->seeds));
}

void trial_free(Trial *trial) {
  for (size_t i = 0; i < trial->inputs.count; i++) tfo_tensor_free(trial->tensors[i]);
}
