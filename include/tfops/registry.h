/* What the running engine has: its version, its ops' definitions, and their kernels. */
#ifndef TFOPS_REGISTRY_H
#define TFOPS_REGISTRY_H

#include <tfops/attr.h>
#include <tfops/error.h>

TFO_BEGIN_

/* TensorFlow's version, such as "2.19.0". */
TFO_API const char *tfo_engine_version(void);

/* An input or output of an op type. */
typedef struct TfoRegisteredArg {
  const char *name;
  TfoDType dtype;         /* TFO_NO_DTYPE if an attr gives it */
  const char *type_attr;  /* the attr that gives its dtype, or a list's dtypes; or NULL */
  const char *count_attr; /* the attr that gives the length of a list of one dtype, or NULL */
  bool is_list;
  bool is_ref;
} TfoRegisteredArg; /* frozen */

typedef struct TfoRegisteredAttr {
  const char *name;
  TfoAttrKind kind;
  TfoAttr default_value; /* its kind is TFO_ATTR_NONE if there is none */
  TfoAttr allowed;       /* dtypes or strings; its kind is TFO_ATTR_NONE if any value is */
  int64_t minimum;       /* of an int, or of a list's length; INT64_MIN if there is none */
} TfoRegisteredAttr;     /* frozen */

typedef struct TfoRegisteredKernel {
  const char *device;   /* a type of device, such as "CPU" or "GPU"; "DEFAULT" serves any */
  const char *label;    /* "" for the usual kernel; see tfo_scope_with_kernel_label */
  TfoAttrs constraints; /* for each attr that it limits, the list of the values that it takes */
} TfoRegisteredKernel;  /* frozen */

/* clang-format off */
typedef struct TfoRegisteredArgs    { const TfoRegisteredArg *data;    size_t count; } TfoRegisteredArgs;
typedef struct TfoRegisteredAttrs   { const TfoRegisteredAttr *data;   size_t count; } TfoRegisteredAttrs;
typedef struct TfoRegisteredKernels { const TfoRegisteredKernel *data; size_t count; } TfoRegisteredKernels;
/* clang-format on */

typedef struct TfoRegisteredOp {
  const char *type;
  TfoRegisteredArgs inputs;
  TfoRegisteredArgs outputs;
  TfoRegisteredAttrs attrs;
  TfoRegisteredKernels kernels; /* sorted by device and label */
  bool is_stateful;
  const char *deprecation; /* what to use instead, or NULL if it is not deprecated */
  TfoBytes op_def;         /* all of the definition, as a binary OpDef message */
} TfoRegisteredOp;         /* frozen */

/* The ops as they were when it was read, with those of the libraries that were loaded by then. Any
 * thread may read it, and what it gives belongs to it. */
typedef struct TfoRegistry TfoRegistry;

TFO_API TFO_MUST_USE TfoError *tfo_registry_read(TfoRegistry **registry);
TFO_API void tfo_registry_free(TfoRegistry *registry);

/* An op by its type, or by its position in the order of types. NULL if there is none. */
TFO_API const TfoRegisteredOp *tfo_registry_find(const TfoRegistry *registry, const char *type);
TFO_API const TfoRegisteredOp *tfo_registry_op(const TfoRegistry *registry, size_t index);

TFO_END_

#endif
