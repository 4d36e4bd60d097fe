/* Listening for HTTP, with libmicrohttpd. Each connection has a thread. */
#ifndef SERVE_HTTP_H
#define SERVE_HTTP_H

#include "served.h"

typedef struct Listener {
  const char *host; /* a numeric address */
  int64_t port;     /* 0 takes a free one, and is then set to it */
  int64_t most_body_bytes;
  Served *served;
  struct MHD_Daemon *daemon;
} Listener;

TfoError *listener_start(Listener *listener);

/* Waits for the requests that are being worked on. */
void listener_stop(Listener *listener);

#endif
