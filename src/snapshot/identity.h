/* The hash that names a snapshot which has no name. The engine's own is not used: it differs from
 * run to run once functions have been optimized, and ignores some edges of a graph. */
#ifndef SNAPSHOT_IDENTITY_H
#define SNAPSHOT_IDENTITY_H

#include "snapshot/listing.h"
#include "snapshot/source_files.h"

/* A uint64 scalar that depends on the steps, their functions, and the values that they are given
 * when an iterator starts. Steps that no hash can cover are an error on the scope. */
TfoOutput identity_hash(TfoScope *scope, Sources sources, const Listing *listing);

/* The same with the listing's patterns in place of the paths that they match. */
TfoOutput identity_recipe(TfoScope *scope, Sources sources, const Listing *listing);

#endif
