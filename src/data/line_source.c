/* Lines of text. The engine reads them, after an op of ours has looked for what it would misread
 * without a word: a byte order mark, UTF-16, lines that end in CR, a gzip file cut short. */
#include "data/line_source.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <tfops/constant.h>
#include <tfops/data_steps.h>
#include <tfops/data_text.h>
#include <tfops/ops.h>

#include "base/options.h"
#include "graph/kernel_op.h"
#include "io/byte_stream.h"

enum { HEAD_BYTES = BLOCK_BYTES, BUFFER_BYTES = 1 << 18 };
static const char byte_order_mark[] = "\xEF\xBB\xBF";

static bool starts_with(TfoBytes text, const char *prefix) {
  return text.size >= strlen(prefix) && memcmp(text.data, prefix, strlen(prefix)) == 0;
}

static TfoError *head_check(TfoBytes head) {
  if (starts_with(head, "\xFF\xFE") || starts_with(head, "\xFE\xFF"))
    return error_invalid("the text is UTF-16 or UTF-32; save it as UTF-8");
  if (memchr(head.data, '\0', head.size))
    return error_invalid("the file holds NUL bytes, so it is binary or UTF-16 and not UTF-8 text");
  if (head.size && memchr(head.data, '\r', head.size - 1) && !memchr(head.data, '\n', head.size))
    return error_invalid("the lines end in CR alone; save the file with LF or CRLF");
  return NULL;
}

typedef struct Inspection {
  Stream stream;
  uint8_t head[HEAD_BYTES]; /* the start of a gzip file's text */
  uint8_t rest[HEAD_BYTES];
} Inspection;

/* Inflates a gzip file to its end, and points `head` at the start of the text. */
static TfoError *inflate_whole(Inspection *file, TfoBytes *head) {
  TRY(stream_inflate(&file->stream, WINDOW_GZIP));
  *head = (TfoBytes){file->head, 0};
  TfoError *error = stream_read(&file->stream, file->head, HEAD_BYTES, &head->size);
  for (size_t count = head->size; !error && count == HEAD_BYTES;)
    error = stream_read(&file->stream, file->rest, HEAD_BYTES, &count);
  if (tfo_error_code(error) != TFO_DATA_LOSS) return error;
  tfo_error_free(error);
  return error_new(TFO_DATA_LOSS, "the gzip data is damaged or cut short");
}

static TfoError *inspect_stream(Inspection *file, TfoTensor **outputs) {
  TfoBytes head;
  TRY(stream_peek(&file->stream, &head));
  const char *compression = starts_with(head, "\x1F\x8B") ? "GZIP" : "";
  if (*compression) TRY(inflate_whole(file, &head));
  TRY(head_check(head));
  int64_t marked_lines = starts_with(head, byte_order_mark);
  TRY(tfo_tensor_new(TFO_STRING, TFO_SCALAR, &compression, &outputs[0]));
  return tfo_tensor_new(TFO_INT64, TFO_SCALAR, &marked_lines, &outputs[1]);
}

static TfoError *inspect_file(const char *path, TfoTensor **outputs) {
  struct stat status;
  if (stat(path, &status) != 0) return error_from_errno("cannot open the file");
  if (!S_ISREG(status.st_mode))
    return error_invalid(S_ISDIR(status.st_mode) ? "is a folder" : "is not a regular file");
  Inspection *file = calloc(1, sizeof *file);
  if (!file) return error_no_memory();
  file->stream.file = fopen(path, "rbe");
  TfoError *error =
      file->stream.file ? inspect_stream(file, outputs) : error_from_errno("cannot open the file");
  stream_close(&file->stream);
  free(file);
  return error;
}

static TfoError *inspect(const KernelCall *call) {
  TfoBytes name = tfo_tensor_string(call->inputs[0], 0);
  if (!name.size) return error_invalid("a file's path is empty");
  char *path = strndup(name.data, name.size);
  if (!path) return error_no_memory();
  TfoError *error = strlen(path) == name.size ? inspect_file(path, call->outputs)
                                              : error_invalid("the path goes on after a NUL");
  error = error_prefix(error, "%s", path);
  free(path);
  return error;
}

static const Kernel inspect_kernel = {
    .type = "_TfopsInspectText",
    .inputs = {"path: string"},
    .outputs = {"compression: string", "marked_lines: int64"},
    .compute = inspect,
};

__attribute__((constructor)) static void register_kernel(void) { kernel_register(&inspect_kernel); }

static void drop_mark(TfoScope *s, TfoOutputs line, void *user) {
  (void)user;
  data_run_as_built(s);
  TfoOutput start = tfo_i32(s, sizeof byte_order_mark - 1);
  tfo_function_return(s, TFO_OUTPUTS(tfo_substr(s, line.data[0], start, tfo_i32(s, -1))));
}

TfoData *text_lines(TfoScope *s, TfoOutput path, int64_t skip) {
  TfoOutputs facts = kernel_build(s, &inspect_kernel, TFO_OUTPUTS(path), TFO_NO_ATTRS);
  TfoOutput compression = tfo_at(facts, 0), marked = tfo_at(facts, 1);
  TfoData *all =
      data_of_strings(s, tfo_text_line_dataset(s, path, compression, tfo_i64(s, BUFFER_BYTES)));
  if (!all || skip) return tfo_data_skip(s, all, skip);

  /* `marked` is 0 or 1. The lines of a file without a mark go through no further step. */
  TfoData *first = data_map_lightly(s, tfo_data_take(s, all, 1), drop_mark, NULL);
  TfoData *unmarked = tfo_data_concatenate(s, first, tfo_data_skip(s, all, 1));
  TfoOutput both = tfo_pack(s, TFO_OUTPUTS(all->handle, tfo_data_handle(unmarked)));
  return data_finish(s, unmarked, all, tfo_gather(s, both, marked));
}

static void drop_blank(TfoScope *s, TfoOutputs batch, void *user) {
  (void)user;
  data_run_as_built(s);
  TfoOutput lines = batch.data[0];
  TfoOutput filled = tfo_not_equal(s, tfo_string_strip(s, lines), tfo_str(s, ""));
  tfo_function_return(s, TFO_OUTPUTS(tfo_gather_nd(s, lines, tfo_where(s, filled))));
}

static void read_lines(TfoScope *s, TfoOutputs path, void *user) {
  const TfoDataLinesOptions *options = user;
  data_run_as_built(s);
  TfoData *lines = text_lines(s, path.data[0], options->skip_lines);
  if (options->skip_blank) {
    TfoData *batches = tfo_data_batch(s, lines, LINES_AT_ONCE);
    lines = tfo_data_unbatch(s, data_map_lightly(s, batches, drop_blank, NULL));
  }
  tfo_data_return(s, lines);
}

OPTIONS_READER(read_options, TfoDataLinesOptions, TFO_DATA_LINES_DEFAULTS, 3, OPTION(skip_blank));

TfoData *tfo_data_lines_with(TfoScope *s, TfoOutput files, const TfoDataLinesOptions *options) {
  TfoDataLinesOptions o;
  if (!scope_check(s, read_options(options, &o))) return NULL;
  if (!data_check_range(s, "lines", "skip_lines", o.skip_lines, 0, INT32_MAX)) return NULL;
  return tfo_data_flat_map(s, data_of_paths(s, files, "lines"), read_lines, &o);
}
