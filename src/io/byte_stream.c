#include "io/byte_stream.h"

#include <errno.h>
#include <fcntl.h>
#include <iconv.h>
#include <linux/magic.h>
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/checksum.h"
#include "base/error.h"
#include "base/vector.h"

/* So many consumed bytes stay in the buffer, for the fingerprint. */
enum { TAIL_BYTES = 32 };

enum { ENCODING_NAME_SIZE = 48 };

/* Adds some bytes to a stream that has room for BLOCK_BYTES / 2, or notes its end. */
typedef TfoError *(*Producer)(Stream *stream);

struct Stream {
  VECTOR(char) buffer;
  size_t start;   /* of the held bytes, in the buffer */
  int64_t offset; /* of the same, in the stream */
  bool has_ended;
  TfoError *failure;
  Producer produce;

  /* A file. */
  int file;
  struct stat info;
  const int *patience;

  /* A layer. */
  Stream *source;
  int window;
  z_stream zlib;
  bool is_between_members;
  iconv_t converter;
  char encoding[ENCODING_NAME_SIZE];
};

static const char stall_message[] = "the pipe has nothing yet";

bool stream_stalled(const TfoError *error) {
  return tfo_error_code(error) == TFO_UNAVAILABLE &&
         strcmp(tfo_error_message(error), stall_message) == 0;
}

static char *room(const Stream *stream) { return stream->buffer.data + stream->buffer.count; }

/* zlib counts in 32 bits. */
static size_t room_size(const Stream *stream) {
  size_t size = stream->buffer.capacity - stream->buffer.count;
  return size < INT32_MAX ? size : INT32_MAX;
}

/* A named pipe that no writer has opened yet reads as ended, but does not poll so. */
static TfoError *await_bytes(const Stream *stream) {
  struct pollfd request = {stream->file, POLLIN, 0};
  int ready = TEMP_FAILURE_RETRY(poll(&request, 1, stream->patience ? *stream->patience : -1));
  if (ready < 0) return error_from_errno("cannot read the file");
  return ready ? NULL : error_new(TFO_UNAVAILABLE, stall_message);
}

static TfoError *read_some(Stream *stream) {
  if (!S_ISREG(stream->info.st_mode)) TRY(await_bytes(stream));
  ssize_t size = read(stream->file, room(stream), room_size(stream));
  if (size < 0)
    return errno == EINTR || errno == EAGAIN ? NULL : error_from_errno("cannot read the file");
  stream->buffer.count += size;
  stream->has_ended = !size;
  return NULL;
}

static TfoError *examine(Stream *stream) {
  if (fstat(stream->file, &stream->info) != 0) return error_from_errno("cannot open the file");
  return S_ISDIR(stream->info.st_mode) ? error_invalid("is a folder") : NULL;
}

TfoError *stream_adopt(int file, const int *patience, Stream **result) {
  Stream *stream = *result = malloc(sizeof *stream);
  if (!stream) {
    close(file);
    return error_no_memory();
  }
  *stream = (Stream){.produce = read_some, .file = file, .patience = patience};
  TfoError *error = examine(stream);
  if (!error) return NULL;
  stream_close(stream);
  *result = NULL;
  return error;
}

TfoError *stream_open(const char *path, const int *patience, Stream **stream) {
  *stream = NULL;
  int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
  return file < 0 ? error_from_errno("cannot open the file") : stream_adopt(file, patience, stream);
}

void stream_close(Stream *stream) {
  while (stream) {
    Stream *source = stream->source;
    if (stream->window) inflateEnd(&stream->zlib);
    if (stream->converter) iconv_close(stream->converter);
    if (!source) close(stream->file);
    tfo_error_free(stream->failure);
    vector_free(&stream->buffer);
    free(stream);
    stream = source;
  }
}

TfoError *stream_claim(const Stream *stream) {
  static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
  static VECTOR(ino_t) claimed;
  struct statfs system;
  if (!S_ISFIFO(stream->info.st_mode) || fstatfs(stream->file, &system) != 0 ||
      system.f_type != PIPEFS_MAGIC)
    return NULL;
  pthread_mutex_lock(&lock);
  bool is_new = true;
  for (size_t i = 0; i < claimed.count; i++) is_new &= claimed.data[i] != stream->info.st_ino;
  bool is_noted = is_new && vector_push(&claimed, stream->info.st_ino);
  pthread_mutex_unlock(&lock);
  if (is_new) return is_noted ? NULL : error_no_memory();
  return error_new(TFO_FAILED_PRECONDITION,
                   "this pipe has been read before; for several passes, add tfo_data_cache");
}

static TfoError *damage(const char *what) { return error_new(TFO_DATA_LOSS, "%s", what); }

static TfoError *inflate_held(Stream *stream, TfoBytes input) {
  z_stream *zlib = &stream->zlib;
  zlib->next_in = (Bytef *)input.data;
  zlib->avail_in = input.size;
  zlib->next_out = (Bytef *)room(stream);
  zlib->avail_out = room_size(stream);
  int status = inflate(zlib, Z_NO_FLUSH);
  stream_consume(stream->source, input.size - zlib->avail_in);
  stream->buffer.count = (char *)zlib->next_out - stream->buffer.data;
  stream->is_between_members = status == Z_STREAM_END;
  if (status == Z_OK || status == Z_STREAM_END || status == Z_BUF_ERROR) return NULL;
  return status == Z_MEM_ERROR ? error_no_memory() : damage("the compressed data is damaged");
}

static TfoError *inflate_some(Stream *stream) {
  /* zlib may have bytes for which there was no room, and a pipe must not hold those up. */
  size_t before = stream->buffer.count;
  if (!stream->is_between_members) TRY(inflate_held(stream, (TfoBytes){0}));
  if (stream->buffer.count > before) return NULL;

  TfoBytes input;
  TRY(stream_peek(stream->source, 1, &input));
  stream->has_ended = !input.size && stream->is_between_members;
  if (!input.size) return stream->has_ended ? NULL : damage("the compressed data is cut short");
  if (stream->is_between_members && stream->window != WINDOW_GZIP)
    return damage("bytes follow the end of the compressed data");
  if (stream->is_between_members && !*(const char *)input.data) {
    stream_consume(stream->source, 1); /* some writers pad a file with zeros */
    return NULL;
  }
  if (stream->is_between_members) inflateReset(&stream->zlib);
  return inflate_held(stream, input);
}

static TfoError *recode_some(Stream *stream) {
  /* The second time round, the source holds just a part of a character. */
  for (size_t wanted = 1;;) {
    TfoBytes input;
    TRY(stream_peek(stream->source, wanted, &input));
    /* At the end, a NULL input gives a letter that was held back in case an accent followed. */
    stream->has_ended = !input.size;
    char *in = input.size ? (char *)input.data : NULL, *out = room(stream);
    size_t in_left = input.size, out_left = room_size(stream);
    iconv(stream->converter, &in, &in_left, &out, &out_left);
    bool is_invalid = errno == EILSEQ || input.size < wanted;
    stream_consume(stream->source, input.size - in_left);
    stream->buffer.count = out - stream->buffer.data;
    if (in_left < input.size || stream->has_ended) return NULL;
    if (is_invalid) return error_invalid("the text is not %s; see .encoding", stream->encoding);
    wanted = input.size + 1;
  }
}

static Stream *add_layer(Stream **stream, Producer produce) {
  Stream *layer = malloc(sizeof *layer);
  if (!layer) return NULL;
  *layer = (Stream){.produce = produce, .source = *stream};
  return *stream = layer;
}

static TfoError *fail(Stream *stream, TfoError *error) {
  stream->failure = error;
  return error_copy(error);
}

TfoError *stream_inflate(Stream **stream, int window) {
  Stream *layer = add_layer(stream, inflate_some);
  if (!layer) return error_no_memory();
  if (inflateInit2(&layer->zlib, window) != Z_OK) return fail(layer, error_no_memory());
  layer->window = window;
  return NULL;
}

static iconv_t open_converter(const char *encoding) {
  iconv_t converter = iconv_open("UTF-8", encoding);
  return (intptr_t)converter == -1 ? NULL : converter;
}

bool encoding_is_known(const char *encoding) {
  iconv_t converter = open_converter(encoding);
  return converter && iconv_close(converter) == 0;
}

TfoError *stream_recode(Stream **stream, const char *encoding) {
  Stream *layer = add_layer(stream, recode_some);
  if (!layer) return error_no_memory();
  snprintf(layer->encoding, sizeof layer->encoding, "%s", encoding);
  layer->converter = open_converter(encoding);
  return layer->converter ? NULL : fail(layer, error_from_errno("iconv cannot read %s", encoding));
}

int stream_window(const Stream *stream) {
  while (!stream->window && stream->source) stream = stream->source;
  return stream->window;
}

static size_t tail_size(const Stream *stream) {
  return stream->start < TAIL_BYTES ? stream->start : TAIL_BYTES;
}

static bool make_room(Stream *stream) {
  if (vector_has_room(&stream->buffer, BLOCK_BYTES / 2)) return true;
  size_t dropped = stream->start - tail_size(stream);
  stream->buffer.count -= dropped;
  stream->start -= dropped;
  if (dropped) memmove(stream->buffer.data, stream->buffer.data + dropped, stream->buffer.count);
  return vector_has_room(&stream->buffer, BLOCK_BYTES / 2) ||
         vector_reserve(&stream->buffer, BLOCK_BYTES);
}

static TfoError *fill(Stream *stream, size_t wanted) {
  while (stream->buffer.count - stream->start < wanted && !stream->has_ended) {
    if (stream->failure) return error_copy(stream->failure);
    TfoError *error = make_room(stream) ? stream->produce(stream) : error_no_memory();
    if (stream_stalled(error)) return error;
    stream->failure = error;
  }
  return NULL;
}

TfoError *stream_peek(Stream *stream, size_t wanted, TfoBytes *held) {
  TRY(fill(stream, wanted));
  *held = (TfoBytes){stream->buffer.data + stream->start, stream->buffer.count - stream->start};
  return NULL;
}

void stream_consume(Stream *stream, size_t size) {
  stream->start += size;
  stream->offset += (int64_t)size;
}

int64_t stream_offset(const Stream *stream) { return stream->offset; }

uint32_t stream_fingerprint(const Stream *stream) {
  size_t size = tail_size(stream);
  return size ? checksum_of((const uint8_t *)stream->buffer.data + stream->start - size, size) : 0;
}

TfoError *stream_skip_to(Stream *stream, int64_t offset) {
  int64_t landing = offset - TAIL_BYTES;
  if (S_ISREG(stream->info.st_mode) && landing > stream->offset) {
    if (lseek(stream->file, landing, SEEK_SET) < 0) return error_from_errno("cannot read the file");
    stream->start = stream->buffer.count = 0;
    stream->offset = landing;
    stream->has_ended = false;
  }
  for (TfoBytes held = {NULL, 1}; held.size && stream->offset < offset;) {
    TRY(stream_peek(stream, 1, &held));
    size_t left = offset - stream->offset;
    stream_consume(stream, held.size < left ? held.size : left);
  }
  return NULL;
}
