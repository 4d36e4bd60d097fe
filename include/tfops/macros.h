/* The preprocessor machinery behind the other headers. Names that end in an underscore are not for
 * use in programs. */
#ifndef TFOPS_MACROS_H
#define TFOPS_MACROS_H

#include <stddef.h>

/* Generated headers are large, so they use the forms that compile fastest: TFO_BEGIN_API_ for a
 * TFO_API on each function, and TFO_ZERO_ for TFO_INIT_(). */
#if defined(__GNUC__)
#define TFO_API __attribute__((visibility("default")))
#define TFO_BEGIN_API_ _Pragma("GCC visibility push(default)")
#define TFO_END_API_ _Pragma("GCC visibility pop")
#define TFO_MUST_USE __attribute__((warn_unused_result))
#define TFO_DEPRECATED_(why) __attribute__((deprecated(why)))
#define TFO_INFINITY_ __builtin_inff()
#else
#define TFO_API
#define TFO_BEGIN_API_
#define TFO_END_API_
#define TFO_MUST_USE
#define TFO_DEPRECATED_(why)
#define TFO_INFINITY_ (1e30f * 1e30f)
#endif

#define TFO_UNWRAP_(...) __VA_ARGS__

/* An option struct gives each field TFO_INIT_(its default), which C++ uses. A call passes
 * TFO_OPTIONS_(Type, (the non-zero defaults, ending on the last field), the caller's fields), which
 * C uses, inside TFO_CALL_. TFO_DEFAULTS_ makes the struct's initialiser from the same list. */
/* clang-format off */
#ifdef __cplusplus

#define TFO_BEGIN_ extern "C" {
#define TFO_END_ }
#define TFO_INIT_(...) {__VA_ARGS__}
#define TFO_ZERO_ {}
#define TFO_DEFAULTS_(defaults) {}
#define TFO_OPTIONS_(Type, defaults, ...) (tfo_address_(Type{__VA_ARGS__}))
#define TFO_CALL_(...) (__VA_ARGS__)
#define TFO_VALUE_(Type, ...) (Type{__VA_ARGS__})
#define TFO_LIST_(List, Item, ...) (tfo_list_<List, Item>({__VA_ARGS__}))
#define TFO_EMPTY_(List, Item) (List{&tfo_nothing_<Item>, 0})

extern "C++" {
template <class Type> inline const Type *tfo_address_(const Type &value) { return &value; }
template <class Item> inline const Item tfo_nothing_{};
template <class List, class Item, size_t count> inline List tfo_list_(const Item (&items)[count]) {
  return List{items, count};
}
}

#else

#define TFO_BEGIN_
#define TFO_END_
#define TFO_INIT_(...)
#define TFO_ZERO_
#define TFO_DEFAULTS_(defaults) {TFO_UNWRAP_ defaults}
#define TFO_OPTIONS_(Type, defaults, ...) (&(const Type){TFO_UNWRAP_ defaults, __VA_ARGS__})
#define TFO_VALUE_(Type, ...) ((Type){__VA_ARGS__})
#define TFO_LIST_(List, Item, ...) \
  ((List){(Item const[]){__VA_ARGS__}, sizeof((Item const[]){__VA_ARGS__}) / sizeof(Item)})
/* Zeros enough for any item: structs and numbers share no initialiser that compiles unwarned. */
#define TFO_EMPTY_(List, Item) ((List){(Item const *)(const void *)(void *const[8]){0}, 0})

/* The caller's fields override the defaults, which compilers would otherwise warn of. */
#if defined(__GNUC__)
#define TFO_CALL_(...) __extension__({ \
  _Pragma("GCC diagnostic push") _Pragma("GCC diagnostic ignored \"-Woverride-init\"") \
  __VA_ARGS__; \
  _Pragma("GCC diagnostic pop") })
#else
#define TFO_CALL_(...) (__VA_ARGS__)
#endif

#endif
/* clang-format on */

#endif
