/* What doc, gen and worker share: they use the generator, or its way of stopping at an error. */
#ifndef CLI_GENERATING_H
#define CLI_GENERATING_H

#include "cli.h"

/* Runs work(invocation), which may stop with tool_fail. */
TFO_MUST_USE TfoError *run_stoppable(void (*work)(const void *), const Invocation *invocation);

/* Within such work: stops if there is an error. */
void stop_on(TfoError *error);

/* Within such work: loads an op library, and adds its ops to the manifest. */
void add_library_ops(json_t *manifest, const char *library, const char *prefix);

#endif
