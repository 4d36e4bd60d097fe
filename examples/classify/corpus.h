/* The files to classify. An error is printed, and ends the program. */
#ifndef CORPUS_H
#define CORPUS_H

#include <stdbool.h>
#include <stdint.h>

enum { MAX_CLASSES = 100 };

typedef struct Corpus {
  int class_count;
  const char *names[MAX_CLASSES];
  int file_count;
  char **paths; /* these three have an item for each file */
  int32_t *labels;
  bool *held_out; /* every fifth file of a class is kept from training */
} Corpus;

/* Adds a class of the text files under `folder` whose names end in `suffix`, but for hidden ones.
 * Says how many were not text. */
void corpus_add(Corpus *corpus, const char *name, const char *folder, const char *suffix);

void corpus_free(Corpus *corpus);

#endif
