#include "grad/rules/tables.h"

/* The op returns its second input. The first only ties the result to a table's variable. */
static void activations_grad(TfoScope *s, const Backward *b) {
  (void)s;
  b->dx[1] = b->dy[0];
}

const RuleRow embedding_rules[] = {
    {"TPUEmbeddingActivations", activations_grad},
    {NULL, NULL},
};
