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

/* A macro that builds ops passes TFO_HERE_(scope), so that errors can name its file and line.
 * Define TFO_NO_SOURCE_LINES to leave those out of a program. The function is weak, so that the
 * macros need no more of the library than the calls that they stand for. */
#if defined(__GNUC__)
#ifdef __cplusplus
extern "C"
#endif
    TFO_API __attribute__((weak)) struct TfoScope *
    tfo_scope_at_(struct TfoScope *scope, const char *site);
#endif

#if defined(__GNUC__) && !defined(TFO_NO_SOURCE_LINES)
static inline struct TfoScope *tfo_here_(struct TfoScope *scope, const char *site) {
  return tfo_scope_at_ ? tfo_scope_at_(scope, site) : scope;
}
#define TFO_TEXT_(...) #__VA_ARGS__
#define TFO_LINE_(line) TFO_TEXT_(line)
#define TFO_HERE_(scope) tfo_here_(scope, __FILE__ ":" TFO_LINE_(__LINE__))
#else
#define TFO_HERE_(scope) scope
#endif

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
#define TFO_NAMED_
#define TFO_OPTIONS_(Type, defaults, ...) \
  (tfo_address_<tfo_is_named_(#__VA_ARGS__)>(Type{__VA_ARGS__}))
#define TFO_CALL_(...) (__VA_ARGS__)
#define TFO_VALUE_(Type, ...) (Type{__VA_ARGS__})
#if defined(__clang__)
#define TFO_BOUND_ [[clang::lifetimebound]]
#define TFO_LIST_(List, Item, ...) ( \
  _Pragma("clang diagnostic push") _Pragma("clang diagnostic error \"-Wdangling\"") \
  tfo_list_<List, Item>({__VA_ARGS__}) _Pragma("clang diagnostic pop"))
#else
#define TFO_BOUND_
#define TFO_LIST_(List, Item, ...) (tfo_list_<List, Item>({__VA_ARGS__}))
#endif
#define TFO_EMPTY_(List, Item) (List{&tfo_nothing_<Item>, 0})

extern "C++" {
constexpr bool tfo_is_named_(const char *text) {
  return !text[0] || (text[0] == '.' && (text[1] < '0' || text[1] > '9'));
}
template <bool is_named, class Type> inline const Type *tfo_address_(const Type &value) {
  static_assert(is_named, "an optional argument must be named, as in .axis = 1");
  return &value;
}
template <class Item> inline const Item tfo_nothing_{};
template <class List, class Item, size_t count>
inline List tfo_list_(TFO_BOUND_ const Item (&items)[count]) {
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

/* A value without a field's name is an error in a call, and nowhere else. */
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC diagnostic ignored "-Wdesignated-init"
#define TFO_NAMED_ __attribute__((designated_init))
#define TFO_NO_STRAYS_ _Pragma("GCC diagnostic error \"-Wdesignated-init\"")
#else
#define TFO_NAMED_
#define TFO_NO_STRAYS_ _Pragma("clang diagnostic error \"-Wexcess-initializers\"")
#endif

/* The caller's fields override the defaults, which compilers would otherwise warn of. */
#if defined(__GNUC__)
#define TFO_CALL_(...) __extension__({ \
  _Pragma("GCC diagnostic push") _Pragma("GCC diagnostic ignored \"-Woverride-init\"") \
  TFO_NO_STRAYS_ \
  __VA_ARGS__; \
  _Pragma("GCC diagnostic pop") })
#else
#define TFO_CALL_(...) (__VA_ARGS__)
#endif

#endif
/* clang-format on */

#endif
