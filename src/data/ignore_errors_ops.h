/* The ops of tfo_data_ignore_errors. Each element of its input has a number, failed ones too. */
#ifndef DATA_IGNORE_ERRORS_OPS_H
#define DATA_IGNORE_ERRORS_OPS_H

#include "graph/kernel_op.h"

/* Takes the log's number and the most errors in a row, and gives them as a token for the others. */
extern const Kernel ignoring_kernel;

/* Takes the token, an element's number and some strings, which it keeps as the element's label. */
extern const Kernel label_kernel;

/* Takes the token and a number, in the first input of a zip. If the zip's element then fails for
 * bad data, that goes to the log and the zip is asked again. */
extern const Kernel watch_kernel;

#endif
