/* The input pipeline: from files to batches of hashed lines, and from lines back to files. */
#ifndef LINES_H
#define LINES_H

#include <tfops/tfops.h>

#include "corpus.h"

enum { BUCKETS = 1 << 16, LINES_PER_FILE = 100, BATCH_SIZE = 256 };

/* The bucket of each word and punctuation mark in a vector of lines, a row a line. */
TfoSparse hash_words(TfoScope *s, TfoOutput lines);

/* An element for each line of the held-out files, or of the others, file after file: its serialized
 * words, and the number of its file. */
TfoData *corpus_lines(TfoScope *s, const Corpus *corpus, bool held_out);

/* For each file in a batch, the sum of its lines' `rows`, which are float[lines, width]. */
TfoOutput sum_by_file(TfoScope *s, TfoOutput files, TfoOutput rows);

#endif
