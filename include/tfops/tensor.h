/* Tensors: the values that go into a run and come out of it.
 *
 * A tensor is the caller's to free, and does not depend on any scope or session. Several threads
 * may read or feed one tensor while none writes to it. Writing to a tensor never changes a
 * constant, a variable or another tensor. Elements are in row-major order. */
#ifndef TFOPS_TENSOR_H
#define TFOPS_TENSOR_H

#include <stdio.h>
#include <tfops/error.h>
#include <tfops/types.h>

TFO_BEGIN_

#define TFO_MAX_TENSOR_BYTES (INT64_C(1) << 40)

/* Copies `values`, which for TFO_STRING is an array of const char *. It is an error if the compiler
 * can see that the array is too short, or that a pointer or an array of one or two dimensions has
 * a type that does not fit the dtype; pass a void * to skip the check of the type. */
TFO_API TFO_MUST_USE TfoError *tfo_tensor_new(TfoDType dtype, TfoShape shape, const void *values,
                                              TfoTensor **tensor);

/* A string tensor, copied from strings that may hold any bytes. */
TFO_API TFO_MUST_USE TfoError *tfo_tensor_from_bytes(TfoShape shape, const TfoBytes *values,
                                                     TfoTensor **tensor);

/* A tensor of zeros, or of empty strings. */
TFO_API TFO_MUST_USE TfoError *tfo_tensor_zeros(TfoDType dtype, TfoShape shape, TfoTensor **tensor);

/* A tensor over the caller's `size` bytes, which must outlive it and may be rewritten between runs.
 * A run reads them in place if they are aligned to 64 bytes and it stores nothing, and copies them
 * otherwise. Not for strings. */
TFO_API TFO_MUST_USE TfoError *tfo_tensor_wrap(TfoDType dtype, TfoShape shape, void *data,
                                               size_t size, TfoTensor **tensor);

/* An independent tensor with the same value. It shares the memory until either is written to. */
TFO_API TFO_MUST_USE TfoError *tfo_tensor_copy(const TfoTensor *source, TfoTensor **tensor);

TFO_API void tfo_tensor_free(TfoTensor *tensor);

TFO_API TfoDType tfo_tensor_dtype(const TfoTensor *tensor);

/* The dims last as long as the tensor. */
TFO_API TfoShape tfo_tensor_shape(const TfoTensor *tensor);

/* The number of elements. */
TFO_API size_t tfo_tensor_count(const TfoTensor *tensor);

/* The elements; NULL for string, variant and resource tensors. */
TFO_API const void *tfo_tensor_data(const TfoTensor *tensor);

/* The elements, to write to for as long as the tensor lives. The first call may move them, which
 * ends pointers from tfo_tensor_data. NULL for string, variant and resource tensors, and when
 * memory runs out. */
TFO_API void *tfo_tensor_mutable_data(TfoTensor *tensor);

/* The position of the element at an index for each axis, such as TFO_INTS(row, column), for the
 * calls that take one. A negative index counts from the end. SIZE_MAX if there is none. */
TFO_API size_t tfo_tensor_index(const TfoTensor *tensor, TfoInts indices);

/* That element within tfo_tensor_data, or within tfo_tensor_mutable_data. NULL where those are, and
 * if there is no such element. */
TFO_API const void *tfo_tensor_element(const TfoTensor *tensor, TfoInts indices);
TFO_API void *tfo_tensor_mutable_element(TfoTensor *tensor, TfoInts indices);

/* One element of a string tensor, not NUL-terminated; {NULL, 0} for another dtype or a bad index.
 * It lasts until the tensor is written to or freed. */
TFO_API TfoBytes tfo_tensor_string(const TfoTensor *tensor, size_t index);

/* Replaces one element of a string tensor with a copy of `value`. */
TFO_API TFO_MUST_USE TfoError *tfo_tensor_set_string(TfoTensor *tensor, size_t index,
                                                     TfoBytes value);

/* Writes a line such as `float[2,2] [[1, 2], [3, 4]]`. Past 1,000 elements, only the ends of each
 * dimension are shown. */
TFO_API void tfo_tensor_print(const TfoTensor *tensor, FILE *file);

/* What the tfo_tensor_new macro calls. `given` is the dtype that the pointer's type suggests, and
 * `room` the most bytes that it can point to. */
TFO_API TFO_MUST_USE TfoError *tfo_tensor_new_checked_(TfoDType given, size_t room, TfoDType dtype,
                                                       TfoShape shape, const void *values,
                                                       TfoTensor **tensor);

TFO_END_

/* clang-format off */
#define TFO_C_TYPES_(X) \
  X(float, TFO_FLOAT) X(double, TFO_DOUBLE) X(bool, TFO_BOOL) X(char, TFO_UINT8) \
  X(signed char, TFO_INT8) X(short, TFO_INT16) X(int, TFO_INT32) X(long long, TFO_INT64) \
  X(long, (sizeof(long) == 8 ? TFO_INT64 : TFO_INT32)) \
  X(unsigned char, TFO_UINT8) X(unsigned short, TFO_UINT16) X(unsigned, TFO_UINT32) \
  X(unsigned long, (sizeof(long) == 8 ? TFO_UINT64 : TFO_UINT32)) \
  X(unsigned long long, TFO_UINT64) X(char *, TFO_STRING) X(const char *, TFO_STRING) \
  X(TfoBytes, TFO_VARIANT)

/* The dtype and the most bytes that the first of two arguments points to. They come as one list
 * because the commas of a compound literal split a macro's arguments. */
#if defined(__cplusplus)
extern "C++" {
#define TFO_C_TYPE_(Type, dtype) inline TfoDType tfo_pointee_(Type const *) { return dtype; }
TFO_C_TYPES_(TFO_C_TYPE_)
inline TfoDType tfo_pointee_(const void *) { return TFO_NO_DTYPE; }
template <class Pointer> inline TfoDType tfo_pointee_of_(Pointer *values) {
  return tfo_pointee_(values);
}
template <class Item, size_t count> inline TfoDType tfo_pointee_of_(Item (*)[count]) {
  return tfo_pointee_of_(static_cast<Item *>(nullptr));
}
template <class Other> inline TfoDType tfo_pointee_of_(Other) { return TFO_NO_DTYPE; }
template <class First, class Second> First tfo_first_(First, Second);
template <size_t bytes> struct tfo_room_ { static constexpr size_t size = bytes; };
template <class Item, size_t count, class Second>
tfo_room_<sizeof(Item) * count> tfo_room_of_(Item (&)[count], Second);
tfo_room_<SIZE_MAX> tfo_room_of_(...);
}
#define TFO_POINTEE_(...) \
  tfo_pointee_of_(decltype(tfo_first_(__VA_ARGS__)){}), decltype(tfo_room_of_(__VA_ARGS__))::size
#elif defined(__GNUC__)
#define TFO_C_TYPE_(Type, dtype) \
  Type *: dtype, Type const *: dtype, Type (*)[]: dtype, Type const (*)[]: dtype,
#define TFO_POINTEE_(...) _Generic(__builtin_choose_expr(1, __VA_ARGS__), \
  TFO_C_TYPES_(TFO_C_TYPE_) default: TFO_NO_DTYPE), \
  __builtin_object_size(__builtin_choose_expr(1, __VA_ARGS__), 0)
#else
#define TFO_POINTEE_(...) TFO_NO_DTYPE, SIZE_MAX
#endif

#define tfo_tensor_new(dtype, shape, ...) \
  tfo_tensor_new_checked_(TFO_POINTEE_(__VA_ARGS__), dtype, shape, __VA_ARGS__)
/* clang-format on */

#endif
