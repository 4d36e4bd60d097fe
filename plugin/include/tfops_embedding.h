/* What libtfops knows of libtfops_embedding, which registers its kernels as it is loaded. This
 * header is not installed. */
#ifndef TFOPS_EMBEDDING_PLUGIN_H
#define TFOPS_EMBEDDING_PLUGIN_H

#include <stdbool.h>
#include <stddef.h>

/* A session or eager context whose session_metadata.name starts with this keeps its tables until it
 * releases them. */
#define EMBEDDING_OWNER_PREFIX "tfops"

/* With this attr an Enqueue op bypasses the queues. Its batch goes to the Recv or Send op that also
 * has it, in the same name scope and the same run, which must wait for the Enqueue op. */
#define EMBEDDING_PAIRED_ATTR "_tfops_paired"

/* With this int attr, on an Enqueue op for the backward pass and on its Send op, the batch need not
 * have the config's features. It has any number, each of the table in table_ids and with a gradient
 * of its own. The attr is the most examples that sample indices may name. A gradient need only have
 * rows up to the last example that has an id. */
#define EMBEDDING_EXAMPLES_ATTR "_tfops_examples"

/* With this mode_override an Enqueue op does nothing. */
#define EMBEDDING_MODE_DONE "_tfops_done"

#define EMBEDDING_API __attribute__((visibility("default")))

/* Frees the tables of the session or context of this name, if it has any. */
EMBEDDING_API void tfops_embedding_release(const char *name);

/* Drops its newest batches until at most `keep` wait for Recv, and returns how many do. */
EMBEDDING_API size_t tfops_embedding_trim_queue(const char *name, size_t keep);

enum { EMBEDDING_REASON_SIZE = 512 };

/* Whether Configure would take this message; if not, why. */
EMBEDDING_API bool tfops_embedding_check(const void *config, size_t size,
                                         char reason[EMBEDDING_REASON_SIZE]);

#endif
