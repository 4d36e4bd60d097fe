/* Ops that only graphs of release 1.0 hold. They check a file, which the engine then reads. */
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "engine/kernel.h"
#include "io/text_stream.h"
#include "io/tfrecord_format.h"

typedef TfoError *(*Inspector)(const char *path, TfoTensor **outputs);

static TfoError *inspect(const KernelCall *call, Inspector inspect_file) {
  TfoBytes name = tfo_tensor_string(call->inputs[0], 0);
  if (!name.size || memchr(name.data, '\0', name.size))
    return error_invalid("a file's path is empty or holds a NUL");
  char *path = strndup(name.data, name.size);
  if (!path) return error_no_memory();
  struct stat info;
  TfoError *error = stat(path, &info) == 0 && !S_ISREG(info.st_mode)
                        ? error_invalid("%s is not a regular file", path)
                        : inspect_file(path, call->outputs);
  free(path);
  return error;
}

static TfoError *check_text(Stream **stream, TfoTensor **outputs) {
  Text text = {stream, .encoding = ""};
  TRY(text_begin(&text));
  if (text.line_end != '\n' || text.is_recoded)
    return error_invalid("this graph reads only UTF-8 text whose lines end in LF or CRLF");
  int64_t marked_lines = stream_offset(*stream) > 0;
  const char *compression = stream_window(*stream) ? "GZIP" : "";
  if (*compression) TRY(stream_skip_to(*stream, INT64_MAX));
  TRY(tfo_tensor_new(TFO_STRING, TFO_SCALAR, &compression, &outputs[0]));
  return tfo_tensor_new(TFO_INT64, TFO_SCALAR, &marked_lines, &outputs[1]);
}

static TfoError *inspect_text_file(const char *path, TfoTensor **outputs) {
  Stream *stream;
  TfoError *error = stream_open(path, NULL, &stream);
  if (!error) error = check_text(&stream, outputs);
  stream_close(stream);
  return error_prefix(error, "%s", path);
}

static TfoError *inspect_record_file(const char *path, TfoTensor **outputs) {
  TfoRecordReader *reader;
  TRY(tfo_record_reader_new(path, &reader));
  TfoError *error = NULL;
  TfoBytes record;
  for (bool more = true; more;) error = tfo_record_read(reader, &record, &more);
  const char *compression = record_compression(reader);
  tfo_record_reader_free(reader);
  return error ? error : tfo_tensor_new(TFO_STRING, TFO_SCALAR, &compression, &outputs[0]);
}

static TfoError *inspect_text(const KernelCall *call) { return inspect(call, inspect_text_file); }

static TfoError *inspect_records(const KernelCall *call) {
  return inspect(call, inspect_record_file);
}

static const Kernel text_kernel = {
    .type = "_TfopsInspectText",
    .inputs = {"path: string"},
    .outputs = {"compression: string", "marked_lines: int64"},
    .compute = inspect_text,
};

static const Kernel records_kernel = {
    .type = "_TfopsInspectRecords",
    .inputs = {"path: string"},
    .outputs = {"compression: string"},
    .compute = inspect_records,
};

__attribute__((constructor)) static void register_kernels(void) {
  kernel_register(&text_kernel);
  kernel_register(&records_kernel);
}
