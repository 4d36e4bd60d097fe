/* The table of patterns. */
#include "compile/fuse/fuse.h"

typedef struct Pattern {
  TermRule rule;
  void *(*prepare)(Terms *terms); /* gives the rule's `user`; or NULL */
} Pattern;

static const Pattern patterns[] = {
    {fuse_norm, NULL},      {fuse_activation, NULL},
    {fuse_attention, NULL}, {fuse_sequence, sequences_find},
    {fuse_epilogue, NULL},  {fuse_bottleneck, NULL},
    {fuse_lstm_cell, NULL},
};

void terms_fuse(Terms *terms) {
  for (size_t i = 0; i < COUNT_OF(patterns); i++)
    terms_rewrite(terms, patterns[i].rule, patterns[i].prepare ? patterns[i].prepare(terms) : NULL);
}
