/* What stands for a loaded model's objects in its graph. */
#ifndef MODEL_OBJECTS_VALUES_H
#define MODEL_OBJECTS_VALUES_H

#include "model/model.h"
#include "model/objects/objects.h"

/* The value that a function is passed for an object that it captured: the handle of a variable or a
 * table, a constant, or an asset's path. This counts as building in the model's scope. */
TFO_MUST_USE TfoError *object_value(const TfoModel *model, const Objects *objects, size_t id,
                                    TfoOutput *value);

#endif
