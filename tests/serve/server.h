/* Running examples/serve on a folder of versions, and publishing versions there. */
#ifndef TESTS_SERVE_SERVER_H
#define TESTS_SERVE_SERVER_H

#include "support/process.h"
#include "support/support.h"

/* The server has this program's network to itself, so the port is free. */
#define PORT 8501
#define MODEL_URL "/v1/models/m"

typedef enum Flaw {
  FLAW_NONE,
  FLAW_GRAPH_CUT_SHORT,
  FLAW_WEIGHTS_MISSING,
  FLAW_WEIGHTS_CHANGED,
  FLAW_OTHER_OUTPUTS,
  FLAW_BAD_WARM_UP,
  FLAW_COUNT
} Flaw;

/* Moves a version into the folder. Its usual signature takes x, float[?], and gives `deep` and
 * `shallow`. Both are x times the version, each by variables of its own. `more` adds signatures. */
void publish(int version, Flaw flaw, TfoSignatures (*more)(TfoScope *s));
void withdraw(int version);

/* Waits until it listens. `option` is one more argument. */
Process server_start(const char *option);

/* Waits for its report on a version, and returns whether that was loaded. */
bool server_took(Process *server, int version);

/* Checks that it ends well. */
void server_stop(Process *server);

#endif
