/* A root's tables, vocabularies, normalizers and buckets, for a scope with reuse to find again.
 * `kind` keeps those of one name apart. */
#ifndef FEATURES_BY_NAME_H
#define FEATURES_BY_NAME_H

#include "graph/scope.h"

/* What has this name already, if the scope is sound and has reuse; otherwise NULL. */
void *feature_reused(TfoScope *s, const char *kind, const char *name);

/* Copies a struct into the root, under a name. NULL if the scope has failed. */
void *feature_keep(TfoScope *s, const char *kind, const char *name, const void *object,
                   size_t size);

#endif
