/* The bytes of a file or a pipe, read once, through any layers that inflate or recode them.
 *
 * A stream holds the bytes that have been read and not yet consumed, in one piece. So a parser can
 * look at a whole record before it takes it, and try again after a stall. */
#ifndef IO_BYTE_STREAM_H
#define IO_BYTE_STREAM_H

#include <tfops/error.h>
#include <tfops/types.h>
#include <zlib.h>

enum { BLOCK_BYTES = 1 << 16 };

/* What zlib's window size must be for each container. */
enum { WINDOW_NONE = 0, WINDOW_ZLIB = MAX_WBITS, WINDOW_GZIP = MAX_WBITS + 16 };

typedef struct Stream Stream;

/* `patience` points to the milliseconds that a read may wait for a pipe before it stalls. With NULL
 * a read waits as long as it takes. Errors do not name the path. */
TFO_MUST_USE TfoError *stream_open(const char *path, const int *patience, Stream **stream);

/* The same for an open file, which it takes over, also on failure. */
TFO_MUST_USE TfoError *stream_adopt(int file, const int *patience, Stream **stream);
void stream_close(Stream *stream);

/* Whether an error says only that a pipe has nothing yet. The call may then be repeated. */
bool stream_stalled(const TfoError *error);

/* Fails for a pipe without a name that was claimed before, since what was read of it is gone. */
TFO_MUST_USE TfoError *stream_claim(const Stream *stream);

/* Each adds a layer before anything is consumed. Gzip members may be joined end to end. Recoding
 * is to UTF-8, from an encoding that iconv knows. */
TFO_MUST_USE TfoError *stream_inflate(Stream **stream, int window);
TFO_MUST_USE TfoError *stream_recode(Stream **stream, const char *encoding);

/* Whether iconv knows it. */
bool encoding_is_known(const char *encoding);

/* The window of the stream's inflating layer. */
int stream_window(const Stream *stream);

/* Gives all the bytes that are held, which are fewer than `wanted` only at the end. They last until
 * the next peek. Damage is an error only once the bytes before it are not enough. */
TFO_MUST_USE TfoError *stream_peek(Stream *stream, size_t wanted, TfoBytes *held);
void stream_consume(Stream *stream, size_t size);

/* How many bytes have been consumed, and a checksum of the last few of them. */
int64_t stream_offset(const Stream *stream);
uint32_t stream_fingerprint(const Stream *stream);

/* Consumes bytes up to an offset, or to the end if that comes first. A plain file seeks. */
TFO_MUST_USE TfoError *stream_skip_to(Stream *stream, int64_t offset);

#endif
