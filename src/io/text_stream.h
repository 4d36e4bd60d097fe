/* The lines of a text file, which may be gzipped, in any encoding and with any line ending. */
#ifndef IO_TEXT_STREAM_H
#define IO_TEXT_STREAM_H

#include "io/byte_stream.h"

/* Starts zeroed but for its first three fields. */
typedef struct Text {
  Stream **stream;      /* which gets layers */
  const char *encoding; /* "" to leave the bytes as they are; a byte order mark overrules it */
  bool has_quotes;      /* a line break in double quotes may be of another kind */
  size_t stage;         /* how far text_begin has come */
  bool is_recoded;
  char line_end;
} Text;

/* Learns from the start of the file how it was saved, refuses what is not text, and consumes a byte
 * order mark. After a stall, call it again. */
TFO_MUST_USE TfoError *text_begin(Text *text);

/* Finds the end of the line that starts `start` bytes into what the stream holds. `lines` are then
 * the held bytes up to there, with the line's ending; at the end of the file they stop at `start`.
 */
TFO_MUST_USE TfoError *text_peek_line(const Text *text, size_t start, TfoBytes *lines);

/* Without its LF, CRLF or CR. */
TfoBytes text_chomp(const Text *text, TfoBytes line);

#endif
