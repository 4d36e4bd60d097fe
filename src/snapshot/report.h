/* What the epochs of each snapshot step have done. The graph knows a report only by its number, so
 * an epoch may outlive it. */
#ifndef SNAPSHOT_REPORT_H
#define SNAPSHOT_REPORT_H

#include <jansson.h>
#include <tfops/snapshot.h>

/* The number of a new report that lasts as long as the scope; -1 after an error. */
int64_t report_new(TfoScope *scope);

/* Makes it the one that the public calls give for `data`. */
void report_attach(int64_t number, const TfoData *data);

void report_event(int64_t number, TfoSnapshotEvent event);

/* Takes the error over. */
void report_miss(int64_t number, TfoError *miss);

bool report_has_written(int64_t number);

/* The inventory of the snapshot that was last verified, which no one may change any more. Recalling
 * gives a new reference, or NULL. */
void report_remember(int64_t number, json_t *files);
json_t *report_recall(int64_t number);

#endif
