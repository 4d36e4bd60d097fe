#include "io/text_stream.h"

#include <string.h>

#include "base/error.h"

enum { LONGEST_LINE = INT32_MAX };

#define MARK(text) \
  { text, sizeof(text) - 1 }

static const TfoBytes gzip_mark = MARK("\x1F\x8B"), utf8_mark = MARK("\xEF\xBB\xBF");

static const struct {
  TfoBytes mark;
  const char *encoding;
} wide_marks[] = {
    {MARK("\xFF\xFE\0\0"), "UTF-32LE"},
    {MARK("\0\0\xFE\xFF"), "UTF-32BE"},
    {MARK("\xFF\xFE"), "UTF-16LE"},
    {MARK("\xFE\xFF"), "UTF-16BE"},
};

/* It asks for no more bytes than it takes to tell, since a pipe may have no more yet. */
static TfoError *starts_with(Stream *stream, TfoBytes mark, bool *does) {
  *does = true;
  for (size_t size = 1; *does && size <= mark.size; size++) {
    TfoBytes head;
    TRY(stream_peek(stream, size, &head));
    *does = head.size >= size && memcmp(head.data, mark.data, size) == 0;
  }
  return NULL;
}

static TfoError *find_compression(Text *text) {
  bool is_gzip;
  TRY(starts_with(*text->stream, gzip_mark, &is_gzip));
  return is_gzip ? stream_inflate(text->stream, WINDOW_GZIP) : NULL;
}

static TfoError *recode(Text *text, const char *encoding) {
  text->is_recoded = true;
  return stream_recode(text->stream, encoding);
}

static TfoError *find_encoding(Text *text) {
  bool is_marked;
  for (size_t i = 0; i < COUNT_OF(wide_marks); i++) {
    TRY(starts_with(*text->stream, wide_marks[i].mark, &is_marked));
    if (is_marked) return recode(text, wide_marks[i].encoding);
  }
  TRY(starts_with(*text->stream, utf8_mark, &is_marked));
  return is_marked || !*text->encoding ? NULL : recode(text, text->encoding);
}

static TfoError *drop_mark(Text *text) {
  bool is_marked;
  TRY(starts_with(*text->stream, utf8_mark, &is_marked));
  if (is_marked) stream_consume(*text->stream, utf8_mark.size);
  return NULL;
}

/* LF if there is one outside quotes, or else CR if one ends a line; otherwise NUL. */
static char line_end_of(const Text *text, TfoBytes head) {
  const char *bytes = head.data;
  char found = '\0';
  bool is_quoted = false;
  for (size_t i = 0; i < head.size; i++) {
    is_quoted ^= text->has_quotes && bytes[i] == '"';
    if (bytes[i] == '\n' && !is_quoted) return '\n';
    if (bytes[i] == '\r' && !is_quoted) found = '\r';
  }
  return found;
}

static TfoError *find_line_end(Text *text) {
  TfoBytes head = {0};
  for (bool may_grow = true; may_grow && text->line_end != '\n';) {
    size_t wanted = head.size + 1;
    TRY(stream_peek(*text->stream, wanted, &head));
    may_grow = head.size >= wanted && head.size < BLOCK_BYTES;
    if (head.size > BLOCK_BYTES) head.size = BLOCK_BYTES;
    if (head.size && memchr(head.data, '\0', head.size))
      return error_invalid(
          "the file holds NUL bytes, so it is binary, or UTF-16 that needs .encoding");
    text->line_end = line_end_of(text, head);
  }
  if (!text->line_end) text->line_end = '\n';
  return NULL;
}

TfoError *text_begin(Text *text) {
  static TfoError *(*const stages[])(Text *) = {find_compression, find_encoding, drop_mark,
                                                find_line_end};
  for (; text->stage < COUNT_OF(stages); text->stage++) TRY(stages[text->stage](text));
  return NULL;
}

TfoError *text_peek_line(const Text *text, size_t start, TfoBytes *lines) {
  for (size_t searched = start; searched < LONGEST_LINE; searched = lines->size) {
    TRY(stream_peek(*text->stream, searched + 1, lines));
    if (lines->size == searched) return NULL;
    const char *held = lines->data;
    const char *end = memchr(held + searched, text->line_end, lines->size - searched);
    if (!end) continue;
    lines->size = end + 1 - held;
    return NULL;
  }
  return error_new(TFO_RESOURCE_EXHAUSTED, "a line is longer than 2 GiB");
}

TfoBytes text_chomp(const Text *text, TfoBytes line) {
  const char *bytes = line.data;
  if (line.size && bytes[line.size - 1] == text->line_end) line.size--;
  while (line.size && bytes[line.size - 1] == '\r') line.size--;
  return line;
}
