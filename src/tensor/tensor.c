#include "tensor/tensor.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <tensorflow/c/eager/c_api.h>
#include <tfops/engine.h>

#include "base/error.h"
#include "base/thread.h"
#include "engine/status.h"
#include "tensor/private.h"
#include "tensor/shape.h"

/* The engine copies memory that is not aligned to this. */
enum { ALIGNMENT = 64 };

enum { SPARE_TENSORS = 32 };

/* Freed structs, to be used again. */
typedef struct Spares {
  ThreadCleanup cleanup;
  int count;
  TfoTensor *items[SPARE_TENSORS];
} Spares;

static _Thread_local Spares spares;

static void free_spares(void) {
  while (spares.count) free(spares.items[--spares.count]);
}

/* Out of line, so that a caller looks the thread's storage up once. */
__attribute__((noinline)) static Spares *spares_of_thread(void) {
  if (!spares.cleanup.release) thread_defer(&spares.cleanup, free_spares);
  return &spares;
}

static size_t cell_size(TfoDType dtype) {
  return dtype == TFO_STRING ? sizeof(TF_TString) : tfo_dtype_size(dtype);
}

static size_t byte_size(const TfoTensor *tensor) {
  return tensor->count * cell_size(tensor->dtype);
}

static TfoTensor *struct_new(TfoDType dtype, int rank) {
  Spares *spare = spares_of_thread();
  TfoTensor *tensor = spare->count ? spare->items[--spare->count] : malloc(sizeof *tensor);
  if (!tensor) return NULL;
  /* The sizes are left to the caller: clearing them too takes a much slower instruction. */
  memset(tensor, 0, offsetof(TfoTensor, inline_dims));
  tensor->dtype = dtype;
  tensor->rank = rank;
  tensor->dims = tensor->inline_dims;
  if (rank > TENSOR_INLINE_RANK) tensor->dims = malloc(rank * sizeof(int64_t));
  if (tensor->dims) return tensor;
  free(tensor);
  return NULL;
}

static void release_memory(TfoTensor *tensor) {
  if (tensor->engine)
    TF_DeleteTensor(tensor->engine);
  else
    free(tensor->block);
  tensor->block = NULL;
}

void tfo_tensor_free(TfoTensor *tensor) {
  if (!tensor) return;
  release_memory(tensor);
  owner_drop(tensor->owner);
  if (tensor->dims != tensor->inline_dims) free(tensor->dims);
#ifndef __SANITIZE_ADDRESS__
  Spares *spare = spares_of_thread();
  if (spare->count < SPARE_TENSORS) {
    spare->items[spare->count++] = tensor;
    return;
  }
#endif
  free(tensor);
}

void tensor_release(void *tensor) { tfo_tensor_free(tensor); }

void tensors_clear(TfoTensor **tensors, size_t count) {
  for (size_t i = 0; i < count; i++) {
    tfo_tensor_free(tensors[i]);
    tensors[i] = NULL;
  }
}

TfoError *tensor_adopt(TF_Tensor *source, TfoTensor **tensor) {
  TfoDType dtype = (TfoDType)TF_TensorType(source);
  bool is_known = dtype == TFO_NO_DTYPE || dtype_is_valid(dtype);
  TfoTensor *made = *tensor = is_known ? struct_new(dtype, TF_NumDims(source)) : NULL;
  if (!made) {
    TF_DeleteTensor(source);
    if (is_known) return error_no_memory();
    return error_new(TFO_UNIMPLEMENTED,
                     "a value has TensorFlow's dtype %d, which tfops has no tensors of",
                     (int)dtype);
  }
  for (int i = 0; i < made->rank; i++) made->dims[i] = TF_Dim(source, i);
  made->engine = source;
  made->count = (size_t)shape_count(tfo_tensor_shape(made));
  made->data = made->count ? TF_TensorData(source) : made->inline_dims;
  return NULL;
}

void tensor_keep_open(TfoTensor *tensor, Owner *owner) {
  if (tensor->dtype == TFO_VARIANT || tensor->dtype == TFO_RESOURCE)
    tensor->owner = owner_hold(owner);
}

Owner *tensor_owner(const TfoTensor *tensor) { return tensor->owner; }

/* Checks that a tensor of this dtype and shape can exist, and gives its size in bytes. */
static TfoError *measure(TfoDType dtype, TfoShape shape, size_t *bytes) {
  if (!dtype_is_valid(dtype)) return error_invalid("%d is not a dtype", (int)dtype);
  if (!cell_size(dtype))
    return error_invalid("a %s tensor can only come from an op", tfo_dtype_name(dtype));
  TRY(shape_check(shape));
  int64_t count = shape_count(shape);
  if (count < 0)
    return error_invalid("a tensor's shape must be known, with no negative size, but it is %s",
                         shape_text(shape).text);
  if (count > TFO_MAX_TENSOR_BYTES / (int64_t)cell_size(dtype))
    return error_new(TFO_RESOURCE_EXHAUSTED, "a %s%s tensor is past the limit of %" PRId64 " bytes",
                     tfo_dtype_name(dtype), shape_text(shape).text, TFO_MAX_TENSOR_BYTES);
  *bytes = (size_t)count * cell_size(dtype);
  return NULL;
}

static void free_block(void *data, size_t size, void *block) {
  (void)data, (void)size;
  free(block);
}

static void free_strings(void *data, size_t size, void *block) {
  for (size_t i = 0; i < size / sizeof(TF_TString); i++) TF_TString_Dealloc((TF_TString *)data + i);
  free(block);
}

/* The memory is ours because the engine's allocator waits ten seconds before it reports a failure,
 * and does not free the cells of a string tensor. Zero bytes are also an empty TF_TString. */
static TfoError *allocate(TfoDType dtype, TfoShape shape, TF_Tensor **engine) {
  size_t bytes = 0;
  TRY(measure(dtype, shape, &bytes));
  char *block = calloc(1, bytes + ALIGNMENT);
  if (!block)
    return error_new(TFO_RESOURCE_EXHAUSTED, "out of memory for a %s%s tensor",
                     tfo_dtype_name(dtype), shape_text(shape).text);
  *engine = TF_NewTensor((TF_DataType)dtype, shape.dims, shape.rank,
                         block + -(uintptr_t)block % ALIGNMENT, bytes,
                         dtype == TFO_STRING ? free_strings : free_block, block);
  return *engine ? NULL : error_invalid("the engine has no %s tensors", tfo_dtype_name(dtype));
}

TfoError *tensor_allocate(TfoDType dtype, TfoShape shape, TfoTensor **tensor) {
  *tensor = NULL;
  TF_Tensor *engine = NULL;
  TRY(allocate(dtype, shape, &engine));
  return tensor_adopt(engine, tensor);
}

TfoError *tensor_reserve(TfoDType dtype, TfoShape shape, TfoTensor **tensor) {
  *tensor = NULL;
  size_t bytes = 0;
  TRY(measure(dtype, shape, &bytes));
  if (!bytes) return tensor_allocate(dtype, shape, tensor);
  char *block = malloc(bytes + ALIGNMENT);
  TfoTensor *made = *tensor = block ? struct_new(dtype, shape.rank) : NULL;
  if (!made) {
    free(block);
    return error_new(TFO_RESOURCE_EXHAUSTED, "out of memory for a %s%s tensor",
                     tfo_dtype_name(dtype), shape_text(shape).text);
  }
  made->count = 1;
  for (int i = 0; i < shape.rank; i++) {
    made->dims[i] = shape.dims[i];
    made->count *= shape.dims[i];
  }
  made->block = block;
  made->data = block + -(uintptr_t)block % ALIGNMENT;
  return NULL;
}

/* Several threads may lend one tensor at once. */
static TF_Tensor *engine_of(const TfoTensor *tensor) {
  static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
  if (!tensor->block) return tensor->engine;
  pthread_mutex_lock(&lock);
  if (!tensor->engine)
    ((TfoTensor *)tensor)->engine =
        TF_NewTensor((TF_DataType)tensor->dtype, tensor->dims, tensor->rank, tensor->data,
                     byte_size(tensor), free_block, tensor->block);
  pthread_mutex_unlock(&lock);
  return tensor->engine;
}

/* TF_TString_Copy would write through NULL if its own allocation failed. */
static TfoError *store_string(TF_TString *cell, TfoBytes value) {
  if (!value.data && value.size) return error_invalid("a string of %zu bytes is NULL", value.size);
  if (value.size > TFO_MAX_TENSOR_BYTES)
    return error_new(TFO_RESOURCE_EXHAUSTED, "a string of %zu bytes is past the limit", value.size);
  TF_TString copy;
  TF_TString_Init(&copy);
  if (value.size > TF_TString_SmallCapacity) {
    char *text = malloc(value.size + 1);
    if (!text) return error_no_memory();
    memcpy(text, value.data, value.size);
    text[value.size] = '\0';
    copy.u.large =
        (TF_TString_Large){TF_TString_ToInternalSizeT(value.size, TF_TSTR_LARGE), value.size, text};
  } else if (value.size) {
    TF_TString_Copy(&copy, value.data, value.size);
  }
  TF_TString_Dealloc(cell);
  *cell = copy;
  return NULL;
}

static TfoError *check_bools(const TfoTensor *tensor) {
  const unsigned char *bytes = tensor->data;
  for (size_t i = 0; tensor->dtype == TFO_BOOL && i < tensor->count; i++)
    if (bytes[i] > 1) return error_invalid("bool element %zu is %d, not 0 or 1", i, bytes[i]);
  return NULL;
}

static TfoError *duplicate(const TfoTensor *tensor, TF_Tensor **copy) {
  TRY(allocate(tensor->dtype, tfo_tensor_shape(tensor), copy));
  TfoError *error = NULL;
  if (tensor->dtype == TFO_STRING) {
    TF_TString *cells = TF_TensorData(*copy);
    for (size_t i = 0; !error && i < tensor->count; i++)
      error = store_string(&cells[i], tfo_tensor_string(tensor, i));
  } else if (tensor->count) {
    memcpy(TF_TensorData(*copy), tensor->data, byte_size(tensor));
  }
  if (error) {
    TF_DeleteTensor(*copy);
    *copy = NULL;
  }
  return error;
}

TfoError *tensor_detach(TfoTensor *tensor) {
  if (!tensor->count || !cell_size(tensor->dtype)) return NULL;
  TF_Tensor *copy = NULL;
  TRY(duplicate(tensor, &copy));
  release_memory(tensor);
  tensor->engine = copy;
  tensor->data = TF_TensorData(copy);
  return NULL;
}

TfoError *tensor_lend(const TfoTensor *tensor, bool keep, TF_Tensor **view) {
  *view = engine_of(tensor);
  if (!tensor->exposed) return NULL;
  TRY(check_bools(tensor));
  return keep || !tensor->engine ? duplicate(tensor, view) : NULL;
}

void tensor_end_loan(const TfoTensor *tensor, TF_Tensor *view) {
  if (view != tensor->engine) TF_DeleteTensor(view);
}

bool tensor_exposes(const TfoTensor *owner, const TfoTensor *other) {
  uintptr_t first = (uintptr_t)owner->data, second = (uintptr_t)other->data;
  return owner->exposed && first < second + byte_size(other) && second < first + byte_size(owner);
}

bool tensor_is_exposed(const TfoTensor *tensor) { return tensor->exposed; }
void *tensor_contents(const TfoTensor *tensor) { return tensor->data; }

TfoSpec tensor_spec(const TfoTensor *tensor) {
  return (TfoSpec){tensor->dtype, {tensor->dims, tensor->rank}};
}

bool tensor_fits(const TfoTensor *tensor, TfoSpec spec) {
  return tensor->dtype == spec.dtype && shape_is_compatible(tensor_spec(tensor).shape, spec.shape);
}

static TfoError *begin(TfoTensor **tensor) {
  if (!tensor) return error_invalid("the pointer to receive the tensor is NULL");
  *tensor = NULL;
  return NULL;
}

static TfoError *end(TfoError *error, TfoTensor **tensor) {
  if (error) {
    tfo_tensor_free(*tensor);
    *tensor = NULL;
  }
  return error;
}

static TfoError *fill(TfoTensor *tensor, const void *values, size_t room) {
  if (!tensor->count) return NULL;
  if (!values) return error_invalid("the values are NULL");
  size_t given = room / (tensor->dtype == TFO_STRING ? sizeof(char *) : cell_size(tensor->dtype));
  if (given < tensor->count)
    return error_invalid("the shape %s has %zu elements, but there are only %zu values",
                         shape_text(tfo_tensor_shape(tensor)).text, tensor->count, given);
  if (tensor->dtype != TFO_STRING) {
    memcpy(tensor->data, values, byte_size(tensor));
    return check_bools(tensor);
  }
  const char *const *texts = values;
  for (size_t i = 0; i < tensor->count; i++) {
    if (!texts[i]) return error_invalid("string %zu is NULL", i);
    TRY(store_string((TF_TString *)tensor->data + i, (TfoBytes){texts[i], strlen(texts[i])}));
  }
  return NULL;
}

TfoError *tfo_tensor_new_checked_(TfoDType given, size_t room, TfoDType dtype, TfoShape shape,
                                  const void *values, TfoTensor **tensor) {
  TRY(begin(tensor));
  if (given && cell_size(dtype) && !dtype_is_stored_as(dtype, given)) {
    if (given == TFO_VARIANT) return error_invalid("TfoBytes values need tfo_tensor_from_bytes");
    return error_invalid("the dtype is %s, but the values are %s%s", tfo_dtype_name(dtype),
                         tfo_dtype_name(given),
                         dtype == TFO_STRING ? ", not an array of const char *" : "");
  }
  TRY(tensor_allocate(dtype, shape, tensor));
  return end(fill(*tensor, values, room), tensor);
}

TfoError *(tfo_tensor_new)(TfoDType dtype, TfoShape shape, const void *values, TfoTensor **tensor) {
  return tfo_tensor_new_checked_(TFO_NO_DTYPE, SIZE_MAX, dtype, shape, values, tensor);
}

TfoError *tfo_tensor_from_bytes(TfoShape shape, const TfoBytes *values, TfoTensor **tensor) {
  TRY(begin(tensor));
  TRY(tensor_allocate(TFO_STRING, shape, tensor));
  TfoError *error = NULL;
  for (size_t i = 0; !error && i < (*tensor)->count; i++)
    error = values ? store_string((TF_TString *)(*tensor)->data + i, values[i])
                   : error_invalid("the values are NULL");
  return end(error, tensor);
}

TfoError *tfo_tensor_zeros(TfoDType dtype, TfoShape shape, TfoTensor **tensor) {
  TRY(begin(tensor));
  TRY(tensor_allocate(dtype, shape, tensor));
  (*tensor)->exposed = true; /* it is made to be filled in, so spare it the copy on first write */
  return NULL;
}

static void leave_alone(void *data, size_t size, void *unused) {
  (void)data, (void)size, (void)unused;
}

TfoError *tfo_tensor_wrap(TfoDType dtype, TfoShape shape, void *data, size_t size,
                          TfoTensor **tensor) {
  TRY(begin(tensor));
  size_t bytes = 0;
  TRY(measure(dtype, shape, &bytes));
  if (dtype == TFO_STRING) return error_invalid("a string tensor cannot wrap memory");
  if (size != bytes)
    return error_invalid("a %s%s tensor has %zu bytes, but the size given is %zu",
                         tfo_dtype_name(dtype), shape_text(shape).text, bytes, size);
  if (!bytes) return tensor_allocate(dtype, shape, tensor);
  if (!data) return error_invalid("the memory to wrap is NULL");
  TfoTensor *made = *tensor = struct_new(dtype, shape.rank);
  if (!made) return error_no_memory();
  for (int i = 0; i < shape.rank; i++) made->dims[i] = shape.dims[i];
  made->count = bytes / cell_size(dtype);
  made->data = data;
  made->exposed = true;
  if ((uintptr_t)data % ALIGNMENT == 0)
    made->engine =
        TF_NewTensor((TF_DataType)dtype, shape.dims, shape.rank, data, bytes, leave_alone, NULL);
  return NULL;
}

/* A round trip through an eager handle is the C API's one way to share a buffer of any dtype. */
static TfoError *share(const TF_Tensor *source, TF_Tensor **copy) {
  TF_Status *status = status_clear();
  TFE_TensorHandle *handle = TFE_NewTensorHandle(source, status);
  if (handle) *copy = TFE_TensorHandleResolve(handle, status);
  TFE_DeleteTensorHandle(handle);
  return status_error(status);
}

TfoError *tfo_tensor_copy(const TfoTensor *source, TfoTensor **tensor) {
  TRY(begin(tensor));
  if (!source) return error_invalid("the tensor to copy is NULL");
  TF_Tensor *copy = NULL;
  TRY(source->exposed ? tensor_lend(source, true, &copy) : share(engine_of(source), &copy));
  TRY(tensor_adopt(copy, tensor));
  tensor_keep_open(*tensor, source->owner);
  return NULL;
}

TfoDType tfo_tensor_dtype(const TfoTensor *tensor) { return tensor ? tensor->dtype : TFO_NO_DTYPE; }

TfoShape tfo_tensor_shape(const TfoTensor *tensor) {
  return tensor ? (TfoShape){tensor->dims, tensor->rank} : shape_unknown();
}

size_t tfo_tensor_count(const TfoTensor *tensor) { return tensor ? tensor->count : 0; }

const void *tfo_tensor_data(const TfoTensor *tensor) {
  return tensor && tfo_dtype_size(tensor->dtype) ? tensor->data : NULL;
}

static TfoError *expose(TfoTensor *tensor) {
  if (!tensor->exposed) TRY(tensor_detach(tensor));
  tensor->exposed = true;
  return NULL;
}

void *tfo_tensor_mutable_data(TfoTensor *tensor) {
  if (!tfo_tensor_data(tensor)) return NULL;
  tfo_error_free(expose(tensor));
  return tensor->exposed ? tensor->data : NULL;
}

TfoBytes tfo_tensor_string(const TfoTensor *tensor, size_t index) {
  if (!tensor || tensor->dtype != TFO_STRING || index >= tensor->count) return (TfoBytes){NULL, 0};
  const TF_TString *cell = (const TF_TString *)tensor->data + index;
  return (TfoBytes){TF_TString_GetDataPointer(cell), TF_TString_GetSize(cell)};
}

TfoError *tfo_tensor_set_string(TfoTensor *tensor, size_t index, TfoBytes value) {
  if (!tensor || tensor->dtype != TFO_STRING)
    return error_invalid("the tensor is %s, not string",
                         tensor ? tfo_dtype_name(tensor->dtype) : "NULL");
  if (index >= tensor->count)
    return error_invalid("index %zu is past the tensor's %zu elements", index, tensor->count);
  /* Copied first, since `value` may point into the memory that exposing gives up. */
  TF_TString copy;
  TF_TString_Init(&copy);
  TRY(store_string(&copy, value));
  TfoError *error = expose(tensor);
  if (!error) TF_TString_Move((TF_TString *)tensor->data + index, &copy);
  TF_TString_Dealloc(&copy);
  return error;
}

int64_t tensor_int(const TfoTensor *tensor, size_t index) {
  const void *data = tensor->data;
  switch (tensor->dtype) {
    case TFO_INT4: return (int64_t)((((const uint8_t *)data)[index] & 15) ^ 8) - 8;
    case TFO_UINT4: return ((const uint8_t *)data)[index] & 15;
    case TFO_QINT8:
    case TFO_INT8: return (int64_t)((const int8_t *)data)[index];
    case TFO_QINT16:
    case TFO_INT16: return ((const int16_t *)data)[index];
    case TFO_QUINT16:
    case TFO_UINT16: return ((const uint16_t *)data)[index];
    case TFO_QINT32:
    case TFO_INT32: return ((const int32_t *)data)[index];
    case TFO_UINT32: return ((const uint32_t *)data)[index];
    case TFO_UINT64:
    case TFO_INT64: return ((const int64_t *)data)[index];
    default: return ((const uint8_t *)data)[index];
  }
}

TF_Tensor *tfo_engine_tensor(const TfoTensor *tensor) { return tensor ? engine_of(tensor) : NULL; }

TfoError *tfo_engine_adopt_tensor(TF_Tensor *source, TfoTensor **tensor) {
  if (source && tensor) return tensor_adopt(source, tensor);
  TF_DeleteTensor(source);
  if (tensor) *tensor = NULL;
  return error_invalid("the %s is NULL", source ? "pointer to receive the tensor" : "tensor");
}
