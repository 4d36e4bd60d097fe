#include "engine/status.h"

#include <stdlib.h>
#include <string.h>

#include "base/thread.h"
#include "engine/missing_op.h"

static _Thread_local TF_Status *kept;

static void delete_status(void) {
  TF_DeleteStatus(kept);
  kept = NULL;
}

TF_Status *status_clear(void) {
  static _Thread_local ThreadCleanup cleanup;
  TF_Status *status = kept;
  if (!status) {
    thread_defer(&cleanup, delete_status);
    return kept = TF_NewStatus();
  }
  if (TF_GetCode(status) != TF_OK) TF_SetStatus(status, TF_OK, "");
  return status;
}

/* The engine gives these faults of files the code that ends a dataset. */
static TfoCode out_of_range_code(const char *message) {
  if (strstr(message, "Read less bytes than requested")) return TFO_DATA_LOSS;
  return strstr(message, "; File too large") ? TFO_RESOURCE_EXHAUSTED : TFO_OUT_OF_RANGE;
}

/* The engine has three ways to say that a variable has no value, and none says what to do. */
static TfoError *explain_missing_variable(TfoCode code, const char *message) {
  static const char *const around_name[][2] = {{"Could not find variable ", ". This could mean"},
                                               {"Resource localhost/", "/N10tensorflow3VarE"}};
  for (size_t i = 0; i < COUNT_OF(around_name); i++) {
    const char *name = strstr(message, around_name[i][0]);
    const char *end = name ? strstr(name += strlen(around_name[i][0]), around_name[i][1]) : NULL;
    if (end)
      return error_new(code,
                       "variable '%.*s' has no value: call tfo_var_initialize once all variables "
                       "and optimizers are built, or assign one",
                       (int)(end - name), name);
  }
  if (!strstr(message, "Container localhost does not exist")) return NULL;
  return error_new(code, "%s; if that is a variable, call tfo_var_initialize", message);
}

static TfoError *explain_missing_op(const char *message) {
  static const char before_type[] = "Op type not registered '";
  const char *start = strstr(message, before_type);
  const char *end = start ? strstr(start += strlen(before_type), "' in binary running on ") : NULL;
  if (!end) return NULL;
  char *type = strndup(start, end - start);
  TfoError *error = type ? missing_op_error(type) : error_no_memory();
  free(type);
  return error;
}

TfoError *status_error(const TF_Status *status) {
  TF_Code code = TF_GetCode(status);
  if (code == TF_OK) return NULL;
  const char *message = TF_Message(status);
  TRY(explain_missing_op(message));
  if (code == TF_ALREADY_EXISTS && strstr(message, "is being mapped to multiple devices"))
    return error_new(TFO_ALREADY_EXISTS,
                     "an earlier session or eager scope has numbered the GPUs otherwise, for the "
                     "whole process; give them all the same visible_gpus");
  TRY(explain_missing_variable((TfoCode)code, message));
  return error_new(code == TF_OUT_OF_RANGE ? out_of_range_code(message) : (TfoCode)code, "%s",
                   message);
}

TfoError *buffer_take(TF_Buffer *buffer, TfoBytes *bytes) {
  void *copy = malloc(buffer->length + 1);
  if (copy && buffer->length) memcpy(copy, buffer->data, buffer->length);
  *bytes = (TfoBytes){copy, copy ? buffer->length : 0};
  TF_DeleteBuffer(buffer);
  return copy ? NULL : error_no_memory();
}
