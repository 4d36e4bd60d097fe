/* Records as a dataset. */
#include <tfops/record.h>

#include "data/read/file_source.h"

TfoData *tfo_data_records(TfoScope *scope, TfoOutput files) {
  ReadSettings settings = {.flags.format = FORMAT_RECORDS, .dtypes = TFO_DTYPES(TFO_STRING)};
  return file_source(scope, files, &settings, "records");
}
