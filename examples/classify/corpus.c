#define _DEFAULT_SOURCE
#include "corpus.h"

#include <err.h>
#include <fts.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void *resize(void *items, size_t count, size_t size) {
  items = reallocarray(items, count, size);
  if (!items) errx(EXIT_FAILURE, "out of memory");
  return items;
}

static void add_file(Corpus *corpus, const char *path, bool held_out) {
  int i = corpus->file_count++;
  corpus->paths = resize(corpus->paths, i + 1, sizeof *corpus->paths);
  corpus->labels = resize(corpus->labels, i + 1, sizeof *corpus->labels);
  corpus->held_out = resize(corpus->held_out, i + 1, sizeof *corpus->held_out);
  corpus->paths[i] = memcpy(resize(NULL, strlen(path) + 1, 1), path, strlen(path) + 1);
  corpus->labels[i] = corpus->class_count;
  corpus->held_out[i] = held_out;
}

static int by_name(const FTSENT **a, const FTSENT **b) {
  return strcmp((*a)->fts_name, (*b)->fts_name);
}

static bool ends_with(const char *text, const char *suffix) {
  return strlen(text) >= strlen(suffix) && !strcmp(text + strlen(text) - strlen(suffix), suffix);
}

/* Whether the file starts as text that tfo_data_lines reads: no NUL, no UTF-16 or gzip mark, and
 * lines that end in LF. */
static bool is_text(const char *path) {
  static char head[1 << 16];
  FILE *file = fopen(path, "rb");
  size_t size = file ? fread(head, 1, sizeof head, file) : 0;
  if (!file || ferror(file)) err(EXIT_FAILURE, "%s", path);
  fclose(file);
  static const char marks[][3] = {"\xFF\xFE", "\xFE\xFF", "\x1F\x8B"};
  for (size_t i = 0; i < sizeof marks / sizeof *marks; i++)
    if (size >= 2 && memcmp(head, marks[i], 2) == 0) return false;
  return !memchr(head, '\0', size) && (memchr(head, '\n', size) || !memchr(head, '\r', size));
}

void corpus_add(Corpus *corpus, const char *name, const char *folder, const char *suffix) {
  if (corpus->class_count == MAX_CLASSES) errx(EXIT_FAILURE, "more than %d classes", MAX_CLASSES);
  for (int i = 0; i < corpus->class_count; i++)
    if (strcmp(corpus->names[i], name) == 0) errx(EXIT_FAILURE, "%s is given twice", name);
  FTS *walk = fts_open((char *[]){(char *)folder, NULL}, FTS_LOGICAL, by_name);
  if (!walk) err(EXIT_FAILURE, "'%s'", folder);
  int found = 0, skipped = 0;
  for (FTSENT *entry; (entry = fts_read(walk));) {
    bool is_top = entry->fts_level == FTS_ROOTLEVEL;
    int kind = entry->fts_info;
    if (!is_top && entry->fts_name[0] == '.')
      fts_set(walk, entry, FTS_SKIP);
    else if (kind == FTS_NS || kind == FTS_DNR || kind == FTS_ERR)
      errx(EXIT_FAILURE, "%s: %s", entry->fts_path, strerror(entry->fts_errno));
    else if (is_top && kind != FTS_D && kind != FTS_DP)
      errx(EXIT_FAILURE, "%s is not a folder", folder);
    else if (kind == FTS_F && ends_with(entry->fts_name, suffix)) {
      if (is_text(entry->fts_path))
        add_file(corpus, entry->fts_path, found++ % 5 == 1);
      else
        skipped++;
    }
  }
  fts_close(walk);
  if (skipped)
    warnx("%s: skipped %d %s not plain text", folder, skipped,
          skipped == 1 ? "file that is" : "files that are");
  if (found < 2)
    errx(EXIT_FAILURE, "%s needs at least 2 text files, one to learn from and one to test on",
         folder);
  corpus->names[corpus->class_count++] = name;
}

void corpus_free(Corpus *corpus) {
  for (int i = 0; i < corpus->file_count; i++) free(corpus->paths[i]);
  free(corpus->paths);
  free(corpus->labels);
  free(corpus->held_out);
}
