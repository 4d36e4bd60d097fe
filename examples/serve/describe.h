/* The status and metadata requests. */
#ifndef SERVE_DESCRIBE_H
#define SERVE_DESCRIBE_H

#include "served.h"

/* The state of the model, and of a later version that failed to load. With a `version` that is not
 * -1, only of that one. Returns false if there is no such version. */
bool write_status(Served *served, const TfoModel *model, int64_t version, FILE *out);

void write_metadata(const Served *served, const TfoModel *model, FILE *out);

#endif
