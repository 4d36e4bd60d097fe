/* Sites: the "file:line" of the user's call that built an op. A builder's macro passes a scope that
 * has its site, so all the ops that the call builds get it. A site lasts as long as its root. */
#ifndef GRAPH_SITE_H
#define GRAPH_SITE_H

#include <tfops/op.h>

struct Walk;

/* A scope whose ops have the site of `op`, if that has one. */
TfoScope *scope_at_op(TfoScope *scope, const TfoOp *op);

/* Adds a site to an error that has none. Either may be NULL. */
TFO_MUST_USE TfoError *error_at_site(TfoError *error, const char *site);

/* The site of the op that a message from the engine blames, among those that `ends` need and the
 * bodies of their functions. NULL if there is none, or it could be one of several. Any thread may
 * call this. */
const char *site_blamed(const char *message, TfoOps ends);

/* The site of the op behind a node that the engine ran, or NULL. The node may have been inlined or
 * renamed, or be of a function's body. `graph` has walked all of the root, with its functions. */
const char *site_of_node(const TfoScope *root, const struct Walk *graph, const char *name,
                         const char *type);

#endif
