/* The rules for a snapshot's attrs, shared by the guard and by the dataset step. */
#ifndef GUARD_SNAPSHOT_H
#define GUARD_SNAPSHOT_H

#include <tfops/error.h>
#include <tfops/ops.h>

/* Names the first attr whose value would hang or crash the engine, fail late, or write outside the
 * snapshot's folder. NULL strings are the defaults. The path prefixes are not looked at. */
TFO_MUST_USE TfoError *snapshot_check_attrs(const TfoSnapshotDatasetAttrs *attrs);

#endif
