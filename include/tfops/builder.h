/* What generated builders call, both those in ops.h and those from `tfops gen`. Programs have no
 * other use for this header. */
#ifndef TFOPS_BUILDER_H
#define TFOPS_BUILDER_H

#include <stdio.h>
#include <tfops/attr.h>

TFO_BEGIN_

/* A required attr, or a field of the attrs struct. */
typedef struct TfoBuilderAttr {
  const char *name; /* as the registry spells it */
  uint16_t kind;    /* a TfoAttrKind, which gives the C type */
  uint16_t offset;  /* in the struct; 0 for a required attr */
} TfoBuilderAttr;

/* One op's builder: a static, writable object.
 *
 * The attrs struct starts with `int field_count`, which counts itself, `name`, `control_inputs` and
 * every attr. A field is passed on only if it is set: a number, bool or dtype that differs from
 * `defaults`, or anything else that is not all zeros. An inferred attr's default is zero. */
typedef struct TfoBuilder {
  const char *type;
  const char *inputs;          /* a character an input: '.' for TfoOutput, '*' for TfoOutputs */
  const TfoBuilderAttr *attrs; /* the required attrs, then the struct's attrs in its order */
  const void *defaults;        /* the struct, as TFO_<OP>_DEFAULTS fills it */
  uint16_t required_count;
  uint16_t optional_count;
  uint16_t before_name;    /* how many of the struct's attrs come before `name` */
  uint16_t name_offset;    /* of `const char *name` */
  uint16_t control_offset; /* of `TfoOps control_inputs` */
  const void *cache;       /* the library's; starts as NULL */
} TfoBuilder;

/* `args` points to each input and then to each required attr. `attrs` may be NULL. */
TFO_API TfoOp *tfo_builder_build(TfoScope *scope, TfoBuilder *builder, const void *const *args,
                                 const void *attrs);

/* `op` if it has the builder's type. Otherwise NULL, with an error on the op's scope. */
TFO_API TfoOp *tfo_builder_view(TfoOp *op, const TfoBuilder *builder);

/* An input or output by its position in the registry, where a list counts once. A NULL op gives a
 * failed value. */
TFO_API TfoInput tfo_builder_input(TfoOp *op, int position);
TFO_API TfoInputs tfo_builder_inputs(TfoOp *op, int position);
TFO_API TfoOutput tfo_builder_output(TfoOp *op, int position);
TFO_API TfoOutputs tfo_builder_outputs(TfoOp *op, int position);

/* Writes a line such as `OneHot {axis=0, name="hot"}`, with the fields that are set. */
TFO_API void tfo_builder_print(const TfoBuilder *builder, const void *attrs, FILE *file);

TFO_END_

#endif
