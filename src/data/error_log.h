/* How a kernel reaches a log of ignored errors. */
#ifndef DATA_ERROR_LOG_H
#define DATA_ERROR_LOG_H

#include <tfops/data_errors.h>

/* -1 for NULL. It is the lowest that was free, and so the same in each run of a program: it is a
 * part of the graph, and of the hash of a later snapshot. */
int64_t error_log_number(const TfoDataErrorLog *log);

/* Takes the error over, whether or not there is such a log. Any thread may call this. */
void error_log_add(int64_t number, TfoError *error);

#endif
