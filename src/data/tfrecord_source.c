/* Records as a dataset. The engine reads them after an op of ours has, since it must be told the
 * compression, names no file in its errors, and can take a cut in compressed data for the end. */
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <tfops/constant.h>
#include <tfops/data_steps.h>
#include <tfops/ops.h>

#include "data/line_source.h"
#include "graph/kernel_op.h"
#include "io/tfrecord_format.h"

enum { ENGINE_BUFFER_BYTES = 1 << 18 };

static TfoError *inspect_file(const char *path, TfoTensor **compression) {
  struct stat info;
  if (stat(path, &info) == 0 && !S_ISREG(info.st_mode))
    return error_invalid("%s is not a regular file", path);
  TfoRecordReader *reader;
  TRY(tfo_record_reader_new(path, &reader));
  TfoError *error = NULL;
  TfoBytes record;
  for (bool more = true; more;) error = tfo_record_read(reader, &record, &more);
  const char *name = record_compression(reader);
  tfo_record_reader_free(reader);
  return error ? error : tfo_tensor_new(TFO_STRING, TFO_SCALAR, &name, compression);
}

static TfoError *inspect(const KernelCall *call) {
  TfoBytes name = tfo_tensor_string(call->inputs[0], 0);
  if (!name.size || memchr(name.data, '\0', name.size))
    return error_invalid("a file's path is empty or holds a NUL");
  char *path = strndup(name.data, name.size);
  TfoError *error = path ? inspect_file(path, &call->outputs[0]) : error_no_memory();
  free(path);
  return error;
}

static const Kernel inspect_kernel = {
    .type = "_TfopsInspectRecords",
    .inputs = {"path: string"},
    .outputs = {"compression: string"},
    .compute = inspect,
};

__attribute__((constructor)) static void register_kernel(void) { kernel_register(&inspect_kernel); }

static void read_records(TfoScope *s, TfoOutputs path, void *user) {
  (void)user;
  TfoOutput compression = tfo_at(kernel_build(s, &inspect_kernel, path, TFO_NO_ATTRS), 0);
  TfoOutput buffer = tfo_i64(s, ENGINE_BUFFER_BYTES);
  tfo_data_return(s,
                  data_of_strings(s, tfo_tf_record_dataset(s, path.data[0], compression, buffer)));
}

TfoData *tfo_data_records(TfoScope *scope, TfoOutput files) {
  return tfo_data_flat_map(scope, data_of_paths(scope, files, "records"), read_records, NULL);
}
