/* Checking, comparing and spelling dtypes and shapes. */
#ifndef TENSOR_SHAPE_H
#define TENSOR_SHAPE_H

#include <tfops/error.h>
#include <tfops/types.h>

/* The engine marks a reference by adding this to its dtype. */
#define DTYPE_REF_OFFSET 100

bool dtype_is_valid(TfoDType dtype);
bool dtype_is_floating(TfoDType dtype); /* half, bfloat16, float or double */
bool dtype_is_complex(TfoDType dtype);
bool dtype_is_integer(TfoDType dtype); /* of 8 to 64 bits, and not quantized */

/* Whether an array of the C type that `given` stands for can hold elements of `dtype`. */
bool dtype_is_stored_as(TfoDType dtype, TfoDType given);

/* Refuses what would abort the engine. Unknown sizes and rank pass. */
TFO_MUST_USE TfoError *shape_check(TfoShape shape);

/* The number of elements of a checked shape, or -1 if it is not fully known. */
int64_t shape_count(TfoShape shape);

/* Whether some tensor could have both shapes. */
bool shape_is_compatible(TfoShape a, TfoShape b);

/* Whether every tensor of shape `known` also has shape `claimed`. */
bool shape_implies(TfoShape known, TfoShape claimed);

/* "[?,3]", "[]" or "[*]", cut short if long. Use as shape_text(shape).text within one call. */
typedef struct ShapeText {
  char text[160];
} ShapeText;
ShapeText shape_text(TfoShape shape);

/* "float[2,3]". Use as spec_text(spec).text within one call. */
typedef struct SpecText {
  char text[sizeof(ShapeText) + 16];
} SpecText;
SpecText spec_text(TfoSpec spec);

/* What accessors give after an error, which a program may read before it checks its scope. The
 * shape has rank -1, and any size that a shape can have, counted from either end, reads as -1. The
 * lists are empty, but their first 256 items read as no dtype and that shape. */
TfoShape shape_unknown(void);
TfoDTypes failed_dtypes(void);
TfoShapes failed_shapes(void);
TfoSpecs failed_specs(void);

#endif
