#include <string.h>

#include "io/npy.h"
#include "tensor/tensor.h"
#include "weights/npz.h"

/* Every member has the first date that zip knows, so that equal weights are equal files. The level
 * is zlib's default, and NumPy's. */
enum { FIRST_OF_JANUARY_1980 = 1 << 5 | 1, DEFLATE_LEVEL = 6, MAX_NAME = UINT16_MAX };

/* libzip would make and rename a file of its own. Through this it writes to the caller's. */
typedef struct Sink {
  FILE *stream;
  zip_error_t fault;
} Sink;

static zip_int64_t sink_fail(Sink *sink, int code, int cause) {
  zip_error_set(&sink->fault, code, cause);
  return -1;
}

static zip_int64_t serve_sink(void *user, void *data, zip_uint64_t size, zip_source_cmd_t command) {
  Sink *sink = user;
  const zip_source_args_seek_t *seek = data;
  switch (command) {
    case ZIP_SOURCE_SUPPORTS: return ZIP_SOURCE_SUPPORTS_WRITABLE;
    case ZIP_SOURCE_STAT: return sink_fail(sink, ZIP_ER_READ, ENOENT); /* there is no archive yet */
    case ZIP_SOURCE_ERROR: return zip_error_to_data(&sink->fault, data, size);
    case ZIP_SOURCE_TELL_WRITE: return ftello(sink->stream);
    case ZIP_SOURCE_WRITE:
      if (size && fwrite(data, 1, size, sink->stream) != size)
        return sink_fail(sink, ZIP_ER_WRITE, errno);
      return (zip_int64_t)size;
    case ZIP_SOURCE_SEEK_WRITE:
      if (fseeko(sink->stream, seek->offset, seek->whence) != 0)
        return sink_fail(sink, ZIP_ER_SEEK, errno);
      return 0;
    default: return 0;
  }
}

/* A .npy file in two pieces, of which the second may be the tensor's own memory. */
static TfoError *make_pieces(Arena *arena, const TfoTensor *tensor, zip_buffer_fragment_t *pieces) {
  size_t element_size = tfo_dtype_size(tfo_tensor_dtype(tensor));
  if (!element_size) {
    TfoBytes npy;
    TRY(tfo_npy_save_bytes(tensor, &npy));
    pieces[0] = (zip_buffer_fragment_t){(void *)npy.data, npy.size};
    return arena_defer(arena, free, pieces[0].data) ? NULL : error_no_memory();
  }
  NpyPreamble preamble;
  TRY(npy_preamble_of(tensor, &preamble));
  pieces[0].data = arena_copy(arena, preamble.bytes, preamble.size, 1);
  pieces[0].length = preamble.size;
  pieces[1].data = tensor_contents(tensor);
  pieces[1].length = tfo_tensor_count(tensor) * element_size;
  return pieces[0].data ? NULL : error_no_memory();
}

typedef struct Writer {
  zip_t *archive;
  bool compress;
  size_t memory; /* that a reader will need */
  Arena arena;
} Writer;

static TfoError *add_array(Writer *writer, const char *key, const TfoTensor *tensor) {
  zip_t *archive = writer->archive;
  const char *name = arena_format(&writer->arena, "%s" NPY_ENDING, key);
  if (!name) return error_no_memory();
  if (strlen(name) > MAX_NAME) return error_invalid("the key is too long for an archive");
  zip_buffer_fragment_t pieces[2] = {{0}};
  TRY(make_pieces(&writer->arena, tensor, pieces));
  writer->memory += npz_memory(tensor_spec(tensor), pieces[0].length + pieces[1].length);
  zip_source_t *source = zip_source_buffer_fragment(archive, pieces, pieces[1].length ? 2 : 1, 0);
  zip_int64_t index = source ? zip_file_add(archive, name, source, ZIP_FL_ENC_UTF_8) : -1;
  if (index < 0) zip_source_free(source);
  int method = writer->compress ? ZIP_CM_DEFLATE : ZIP_CM_STORE;
  if (index < 0 || zip_file_set_dostime(archive, index, 0, FIRST_OF_JANUARY_1980, 0) != 0 ||
      zip_set_file_compression(archive, index, method, writer->compress ? DEFLATE_LEVEL : 0) != 0)
    return npz_error(zip_get_error(archive));
  return NULL;
}

static TfoError *write_archive(Sink *sink, const WeightsContents *contents, Writer *writer) {
  zip_source_t *source = zip_source_function_create(serve_sink, sink, &sink->fault);
  writer->archive = source ? zip_open_from_source(source, ZIP_CREATE, &sink->fault) : NULL;
  if (!writer->archive) {
    zip_source_free(source);
    return npz_error(&sink->fault);
  }
  for (size_t i = 0; i < contents->keys.count; i++) {
    const char *key = contents->keys.data[i];
    TRY(error_prefix(add_array(writer, key, contents->tensors.data[i]), QUOTED, key));
  }
  if (zip_close(writer->archive) != 0) return npz_error(zip_get_error(writer->archive));
  writer->archive = NULL;
  return npz_check_memory(writer->memory, (size_t)ftello(sink->stream));
}

TfoError *npz_write(FILE *stream, void *user) {
  const WeightsContents *contents = user;
  if (contents->options->metadata_keys.count) return error_invalid("a .npz file has no metadata");
  Sink sink = {.stream = stream};
  zip_error_init(&sink.fault);
  Writer writer = {.compress = contents->options->compress};
  TfoError *error = write_archive(&sink, contents, &writer);
  if (writer.archive) zip_discard(writer.archive);
  arena_free(&writer.arena);
  zip_error_fini(&sink.fault);
  return error;
}
