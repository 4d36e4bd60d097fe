/* Reading the engine's op registry. */
#ifndef GENERATOR_REGISTRY_H
#define GENERATOR_REGISTRY_H

#include <jansson.h>

/* The public ops of a serialized OpList, as a manifest whose entries have their natural C names. */
json_t *registry_read(const void *op_list, size_t size);

#endif
