#define _DEFAULT_SOURCE
#include "corpus.h"

#include <err.h>
#include <fts.h>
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

void corpus_add(Corpus *corpus, const char *name, const char *folder, const char *suffix) {
  if (corpus->class_count == MAX_CLASSES) errx(EXIT_FAILURE, "more than %d classes", MAX_CLASSES);
  for (int i = 0; i < corpus->class_count; i++)
    if (strcmp(corpus->names[i], name) == 0) errx(EXIT_FAILURE, "%s is given twice", name);
  FTS *walk = fts_open((char *[]){(char *)folder, NULL}, FTS_LOGICAL, by_name);
  if (!walk) err(EXIT_FAILURE, "'%s'", folder);
  int found = 0;
  for (FTSENT *entry; (entry = fts_read(walk));) {
    bool is_top = entry->fts_level == FTS_ROOTLEVEL;
    int kind = entry->fts_info;
    if (!is_top && entry->fts_name[0] == '.')
      fts_set(walk, entry, FTS_SKIP);
    else if (kind == FTS_NS || kind == FTS_DNR || kind == FTS_ERR)
      errx(EXIT_FAILURE, "%s: %s", entry->fts_path, strerror(entry->fts_errno));
    else if (is_top && kind != FTS_D && kind != FTS_DP)
      errx(EXIT_FAILURE, "%s is not a folder", folder);
    else if (kind == FTS_F && ends_with(entry->fts_name, suffix))
      add_file(corpus, entry->fts_path, found++ % 5 == 1);
  }
  fts_close(walk);
  if (found < 2)
    errx(EXIT_FAILURE, "%s needs at least 2 files, one to learn from and one to test on", folder);
  corpus->names[corpus->class_count++] = name;
}

void corpus_free(Corpus *corpus) {
  for (int i = 0; i < corpus->file_count; i++) free(corpus->paths[i]);
  free(corpus->paths);
  free(corpus->labels);
  free(corpus->held_out);
}
