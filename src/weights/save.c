/* Saving a root's variables, laid out as the rules say. */
#include <string.h>

#include "tensor/shape.h"
#include "tensor/tensor.h"
#include "weights/pairing.h"

static int compare_pairs(const void *a, const void *b) {
  const Pair *first = a, *second = b;
  int order = strcmp(first->key, second->key);
  return order ? order
               : (first->variable > second->variable) - (first->variable < second->variable);
}

static TfoSpec spec_stored(const Transfer *transfer, const Pair *pair) {
  TfoSpec own = tensor_spec(transfer->tensors[pair->variable]);
  return (TfoSpec){own.dtype, pair->layout ? pair->shape : own.shape};
}

static TfoError *check_pairs(const Transfer *transfer, Pairs pairs) {
  TfoSpec spec = spec_stored(transfer, pairs.data);
  const char *name = transfer->keys[pairs.data->variable];
  for (const Pair *pair = pairs.data + 1; pair < pairs.data + pairs.count; pair++) {
    TfoSpec other = spec_stored(transfer, pair);
    const char *other_name = transfer->keys[pair->variable];
    if (other.dtype != spec.dtype || !shape_is_compatible(other.shape, spec.shape))
      return error_invalid("variable '%s' makes it %s, but '%s' makes it %s", name,
                           spec_text(spec).text, other_name, spec_text(other).text);
    if (!pair->layout || !pairs.data->layout)
      return error_invalid("it is the key of both '%s' and '%s'", name, other_name);
  }
  return pairs_check_fill(pairs, SIDE_STORED, shape_count(spec.shape));
}

/* The tensor for the pairs of one key. It lasts as long as the pairing. */
static TfoError *assemble(Pairing *pairing, Pairs pairs, const TfoTensor **result) {
  TfoTensor **values = pairing->transfer.tensors;
  TRY(check_pairs(&pairing->transfer, pairs));
  *result = values[pairs.data->variable];
  if (!pairs.data->layout && !pairs.data->add) return NULL;
  TfoSpec spec = spec_stored(&pairing->transfer, pairs.data);
  TfoTensor *tensor;
  TRY(tensor_allocate(spec.dtype, spec.shape, &tensor));
  if (!arena_defer(&pairing->arena, tensor_release, tensor)) return error_no_memory();
  for (const Pair *pair = pairs.data; pair < pairs.data + pairs.count; pair++)
    if (!pair->add)
      layout_copy(pair->layout, SIDE_STORED, tensor_contents(tensor),
                  tensor_contents(values[pair->variable]), tfo_dtype_size(spec.dtype));
  *result = tensor;
  return NULL;
}

static TfoError *write_fetched(Pairing *pairing, const char *path) {
  size_t most = pairing->pairs.count, count = 0;
  const char **keys = arena_alloc(&pairing->arena, most, sizeof *keys);
  const TfoTensor **tensors = arena_alloc(&pairing->arena, most, sizeof *tensors);
  if (!keys || !tensors) return error_no_memory();
  qsort(pairing->pairs.data, most, sizeof(Pair), compare_pairs);
  const Pair *end = pairing->pairs.data + most;
  for (const Pair *first = pairing->pairs.data, *next = first; first < end; first = next, count++) {
    while (next < end && strcmp(next->key, first->key) == 0) next++;
    keys[count] = first->key;
    TRY(error_prefix(assemble(pairing, (Pairs){first, next - first}, &tensors[count]),
                     "tensor '%s'", first->key));
  }
  return tfo_weights_write_with(path, (TfoStrings){keys, count}, (TfoTensors){tensors, count},
                                &pairing->options);
}

TfoError *tfo_weights_save_with(TfoScope *scope, TfoSession *session, const char *path,
                                const TfoWeightsOptions *options) {
  Pairing pairing;
  TfoError *error = pairing_begin(&pairing, scope, session, options);
  if (!error) error = transfer_fetch(&pairing.transfer);
  if (!error) error = write_fetched(&pairing, path);
  pairing_free(&pairing);
  return error_prefix(error, "cannot save weights");
}
