/* Bringing a manifest up to date without breaking a program that was compiled against it. */
#ifndef GENERATOR_REFRESH_H
#define GENERATOR_REFRESH_H

#include <jansson.h>

/* Adds the registry's new ops and new optional attrs to the manifest, and takes over its limits,
 * allowed values and deprecations. Drops nothing. A fixed dtype may become a new attr that has it
 * as its default. A new op whose C names are in `taken` (see names.h) or belong to another op gets
 * a suffix. Stops, with a list of them, on changes that would break callers. */
void refresh_manifest(json_t *manifest, json_t *registry, const char *prefix, json_t *taken);

#endif
