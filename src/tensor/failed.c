/* What accessors give after an error. */
#include "tensor/shape.h"

enum { ITEMS = 256 };

__extension__ static const int64_t sizes[2 * ITEMS] = {[0 ... 2 * ITEMS - 1] = -1};
__extension__ static const TfoShape shapes[ITEMS] = {[0 ... ITEMS - 1] = {sizes + ITEMS, -1}};
__extension__ static const TfoSpec specs[ITEMS] = {
    [0 ... ITEMS - 1] = {TFO_NO_DTYPE, {sizes + ITEMS, -1}}};
static const TfoDType dtypes[ITEMS];

TfoShape shape_unknown(void) { return shapes[0]; }
TfoDTypes failed_dtypes(void) { return (TfoDTypes){dtypes, 0}; }
TfoShapes failed_shapes(void) { return (TfoShapes){shapes, 0}; }
TfoSpecs failed_specs(void) { return (TfoSpecs){specs, 0}; }
