/* Loading a file into a root's variables. */
#include "tensor/shape.h"
#include "tensor/tensor.h"
#include "weights/convert.h"
#include "weights/report.h"

typedef struct Load {
  Pairing pairing;
  TfoWeights *weights;
  Converter converter;
} Load;

static TfoError *read_converted(Load *load, const char *key, TfoDType dtype, TfoTensor **tensor) {
  TfoTensor *stored;
  TRY(tfo_weights_read(load->weights, key, &stored));
  /* Only a file that is overwritten in place can fail this. */
  TfoError *error = tensor_fits(stored, weights_find(load->weights, key)->spec)
                        ? converter_cast(&load->converter, stored, dtype, tensor)
                        : error_new(TFO_DATA_LOSS, "it has changed since the file was opened");
  tfo_tensor_free(stored);
  return error_prefix(error, "'%s'", key);
}

/* Puts a pair's elements into *value, which starts as zeros if it is NULL. */
static TfoError *read_pair(Load *load, const Pair *pair, TfoTensor **value) {
  TfoSpec spec = load->pairing.transfer.specs[pair->variable];
  if (!pair->layout) return *value ? NULL : read_converted(load, pair->key, spec.dtype, value);
  if (!*value) TRY(tensor_allocate(spec.dtype, spec.shape, value));
  TfoTensor *stored = NULL;
  TRY(read_converted(load, pair->key, spec.dtype, &stored));
  layout_copy(pair->layout, SIDE_VARIABLE, tensor_contents(*value), tensor_contents(stored),
              tfo_dtype_size(spec.dtype));
  tfo_tensor_free(stored);
  return NULL;
}

static TfoError *add_pair(Load *load, const Pair *pair, TfoTensor **value) {
  TfoTensor *term = NULL;
  TfoError *error = read_pair(load, pair, &term);
  if (!error) error = converter_add(&load->converter, value, term);
  tfo_tensor_free(term);
  return error;
}

static TfoError *read_variable(Load *load, Pairs pairs) {
  TfoTensor **value = &load->pairing.transfer.tensors[pairs.data->variable];
  for (size_t i = 0; i < pairs.count; i++)
    if (!pairs.data[i].add) TRY(read_pair(load, &pairs.data[i], value));
  for (size_t i = 0; i < pairs.count; i++)
    if (pairs.data[i].add) TRY(add_pair(load, &pairs.data[i], value));
  return NULL;
}

static TfoError *load_open_file(Load *load) {
  Pairing *pairing = &load->pairing;
  Findings findings;
  TRY(findings_gather(pairing, load->weights, &findings));
  if (pairing->options.report)
    TRY(findings_report(&findings, pairing->transfer.scope, pairing->options.report));
  TRY(error_prefix(findings_check(&findings, pairing), "%s", load->weights->path));
  for (size_t i = 0; i < findings.to_load.count; i++)
    TRY(read_variable(load, findings.to_load.data[i]));
  return transfer_assign(&pairing->transfer);
}

TfoError *tfo_weights_load_with(TfoScope *scope, TfoSession *session, const char *path,
                                const TfoWeightsOptions *options) {
  Load load = {0};
  TfoError *error = pairing_begin(&load.pairing, scope, session, options);
  if (load.pairing.options.report) *load.pairing.options.report = (TfoWeightsReport){0};
  if (!error) error = tfo_weights_open(path, &load.weights);
  if (!error) error = load_open_file(&load);
  pairing_free(&load.pairing);
  tfo_weights_free(load.weights);
  converter_free(&load.converter);
  return error_prefix(error, "cannot load weights");
}
