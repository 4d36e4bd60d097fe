/* Telling whether lookup tables have changed. */
#ifndef SNAPSHOT_TABLE_DIGEST_H
#define SNAPSHOT_TABLE_DIGEST_H

#include <tfops/types.h>

/* A variable that holds a part of a table, such as its values, and so counts as a table. */
TfoOutput table_variable(TfoScope *scope, TfoSpec spec, const char *shared_name);

/* Whether the op gives the handle of a table, or of such a variable. */
bool op_makes_table(const TfoOp *op);

/* An int64 vector with a hash of each table's entries, in whatever order those were added. Where
 * the bool scalar `is_wanted` is false no table is read, and the result means nothing. */
TfoOutput tables_digest(TfoScope *scope, TfoOutputs tables, TfoOutput is_wanted);

#endif
