#include "tool.h"
#include "base/atomic_file.h"

#include <errno.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* Blocks are chained so that they stay reachable, and a leak checker finds only real leaks. */
typedef struct Block {
  struct Block *previous;
  max_align_t data[];
} Block;

static Block *last_block;
static jmp_buf *catcher;
static char *failure;

void tool_fail(const char *format, ...) {
  va_list args;
  va_start(args, format);
  if (vasprintf(&failure, format, args) < 0) failure = NULL;
  va_end(args);
  if (catcher && failure) longjmp(*catcher, 1);
  fprintf(stderr, "%s: %s\n", program_invocation_short_name, failure ? failure : "out of memory");
  exit(EXIT_FAILURE);
}

const char *tool_try(void (*work)(const void *), const void *user) {
  static jmp_buf point;
  catcher = &point;
  failure = NULL;
  if (!setjmp(point)) work(user);
  catcher = NULL;
  if (!failure) return NULL;
  const char *message = tool_text("%s", failure);
  free(failure);
  return message;
}

void *tool_allocate(size_t count, size_t size) {
  Block *block = calloc(1, sizeof(Block) + count * size);
  if (!block) tool_fail("out of memory");
  block->previous = last_block;
  last_block = block;
  return block->data;
}

char *tool_text(const char *format, ...) {
  va_list args;
  va_start(args, format);
  size_t size = (size_t)vsnprintf(NULL, 0, format, args) + 1;
  va_end(args);
  char *text = tool_allocate(size, 1);
  va_start(args, format);
  vsnprintf(text, size, format, args);
  va_end(args);
  return text;
}

json_t *tool_keep(json_t *value) {
  if (!value) tool_fail("out of memory");
  *(json_t **)tool_allocate(1, sizeof value) = value;
  return value;
}

char *tool_read(const char *path) {
  FILE *file = fopen(path, "rb");
  struct stat status;
  if (!file || fstat(fileno(file), &status)) tool_fail("%s: %s", path, strerror(errno));
  if (!S_ISREG(status.st_mode)) tool_fail("%s: not a regular file", path);
  size_t size = (size_t)status.st_size;
  char *text = tool_allocate(size + 1, 1);
  if (fread(text, 1, size, file) != size) tool_fail("%s: could not be read to its end", path);
  fclose(file);
  if (strlen(text) != size) tool_fail("%s: holds NUL bytes, so it is not UTF-8 text", path);
  return strncmp(text, "\xEF\xBB\xBF", 3) ? text : text + 3;
}

FILE *draft_open(Draft *draft) {
  draft->file = open_memstream(&draft->text, &draft->size);
  if (!draft->file) tool_fail("out of memory");
  return draft->file;
}

static bool holds(const char *path, const char *text) {
  FILE *file = fopen(path, "rb");
  if (!file) return false;
  while (*text && getc_unlocked(file) == (unsigned char)*text) text++;
  bool same = !*text && getc(file) == EOF;
  fclose(file);
  return same;
}

void draft_commit(Draft *draft, const char *path) {
  if (fclose(draft->file)) tool_fail("out of memory");
  const char *text = tool_text("%s", draft->text);
  free(draft->text);
  if (!holds(path, text) && !atomic_file_write(path, text, draft->size))
    tool_fail("%s: %s", path, strerror(errno));
}
