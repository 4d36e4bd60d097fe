#include "weights/npz.h"

#include <tensorflow/c/tf_tstring.h>

#include "tensor/shape.h"

/* Any archive may take 1 GiB, and beyond that 100 times its own size. */
enum { FREE_MEMORY = 1 << 30, MAX_RATIO = 100 };

size_t npz_memory(TfoSpec spec, size_t size) {
  return size + (spec.dtype == TFO_STRING ? shape_count(spec.shape) * sizeof(TF_TString) : 0);
}

TfoError *npz_check_memory(size_t memory, size_t archive_size) {
  if (memory <= FREE_MEMORY || memory / MAX_RATIO <= archive_size) return NULL;
  return error_new(TFO_OUT_OF_RANGE,
                   "its %zu bytes unpack to %zu or more, past the limit of 1 GiB or %d times its "
                   "size; save it uncompressed",
                   archive_size, memory, MAX_RATIO);
}

TfoError *npz_error(zip_error_t *fault) {
  if (zip_error_code_zip(fault) == ZIP_ER_MEMORY) return error_no_memory();
  errno = zip_error_system_type(fault) == ZIP_ET_SYS ? zip_error_code_system(fault) : 0;
  /* A seek to a place that the archive has made up is EINVAL. */
  if (errno && errno != EINVAL) return error_from_errno("the archive");
  return error_new(TFO_DATA_LOSS, "the archive is cut short or damaged: %s",
                   zip_error_strerror(fault));
}
