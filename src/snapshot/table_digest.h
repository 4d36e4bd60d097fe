/* Telling whether lookup tables have changed. */
#ifndef SNAPSHOT_TABLE_DIGEST_H
#define SNAPSHOT_TABLE_DIGEST_H

#include <tfops/types.h>

/* An int64 vector with a hash of each table's entries, in whatever order those were added. Where
 * the bool scalar `is_wanted` is false no table is read, and the result means nothing. */
TfoOutput tables_digest(TfoScope *scope, TfoOutputs tables, TfoOutput is_wanted);

#endif
