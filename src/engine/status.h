/* The engine's statuses and buffers, as our errors and bytes. */
#ifndef ENGINE_STATUS_H
#define ENGINE_STATUS_H

#include <tensorflow/c/c_api.h>
#include <tfops/types.h>

#include "base/error.h"

/* This thread's status, cleared: some engine calls leave an old error in place on success. Read it
 * with status_error before the next call to this function. */
TF_Status *status_clear(void);
TFO_MUST_USE TfoError *status_error(const TF_Status *status);

/* Moves the contents of an engine buffer, which it deletes, to bytes for the user to free. */
TFO_MUST_USE TfoError *buffer_take(TF_Buffer *buffer, TfoBytes *bytes);

#endif
