/* What tfops knows of op types beyond what the engine's registry says. One table holds it all, in
 * traits.c. Ask op_has_trait rather than keeping a list of op names elsewhere. */
#ifndef GRAPH_TRAITS_H
#define GRAPH_TRAITS_H

#include <stddef.h>
#include <tfops/types.h>

typedef enum Trait {
  /* State. An op that the registry calls stateful is taken to write state and to block, unless a
   * trait says otherwise. */
  TRAIT_ONLY_READS = 1 << 0,   /* changes nothing that others see, so it can go if it is unused */
  TRAIT_NEVER_BLOCKS = 1 << 1, /* does not wait for another op, even if it writes */
  TRAIT_REPEATABLE = 1 << 2,   /* can run twice, with one result while no state changes */
  TRAIT_VARIABLE = 1 << 3,     /* is a variable, or its handle */
  TRAIT_WAITS = 1 << 24,       /* may wait for input or for another run, and changes no variable */

  /* Ops that run functions, and do just what those do. */
  TRAIT_CALL = 1 << 4,
  TRAIT_BRANCH = 1 << 5,
  TRAIT_LOOP = 1 << 6, /* output i continues input i */

  /* TensorFlow 1's control flow, which is made of nodes in the graph itself. */
  TRAIT_DATAFLOW = 1 << 7,
  TRAIT_SWITCH = 1 << 8, /* leaves one of its outputs without a value */
  TRAIT_ENTERS_LOOP = 1 << 9,

  /* Where an op and its resource are. */
  TRAIT_CPU_ONLY = 1 << 27,     /* no accelerator has a kernel; most dataset ops need no row */
  TRAIT_OWN_RESOURCE = 1 << 28, /* without a shared_name, its kernel's resource is its own */

  /* Input. */
  TRAIT_PLACEHOLDER = 1 << 10, /* has no value unless it is fed */
  TRAIT_ITERATOR = 1 << 11,    /* is a named iterator, which an op must start */
  TRAIT_MAKES_DATASET = 1 << 12,
  TRAIT_YIELDS_STRINGS = 1 << 13, /* a dataset of string scalars, with no attrs that say so */
  TRAIT_READS_FILES = 1 << 14,    /* those that its string inputs name */
  TRAIT_MATCHES_FILES = 1 << 15,  /* its string inputs are patterns of paths */
  TRAIT_ENQUEUES_IDS = 1 << 16    /* gives the embedding engine a batch */
} Trait;

/* Whether the op has any of the traits, which are joined with "|". False for NULL. */
bool op_has_trait(const TfoOp *op, unsigned traits);

/* All traits of a type. An op's definition keeps this answer. */
unsigned traits_of_type(const char *type);

/* A type has the traits of every row that it matches, less those that such a row denies. */
typedef struct TraitRow {
  const char *types; /* a shell pattern */
  unsigned traits;
  unsigned denied;
} TraitRow;

/* It ends on a row of zeros. */
extern const TraitRow trait_rows[];

#endif
