/* The engine waits for an absent task for ever, so tasks are asked directly before it is. */
#include <errno.h>
#include <netdb.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

#include "base/options.h"
#include "cluster/cluster.h"
#include "engine/session_config.h"
#include "graph/scope.h"

enum { RETRY_MS = 50, SHORTEST_TRY_MS = 250, LONGEST_TRY_MS = 3000 };

/* What an HTTP/2 client opens with: the preface and an empty SETTINGS frame (RFC 9113, 3.4). A
 * server's first frame is SETTINGS too. That a port accepts connections would prove too little: the
 * kernel does so for a process that is stopped. */
static const char greeting[] = "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n\0\0\0\4\0\0\0\0\0";
enum { FRAME_TYPE_AT = 3, FRAME_SETTINGS = 4 };

static int64_t now_ms(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static bool ready(int peer, short event, int64_t deadline) {
  int64_t left;
  do {
    left = deadline - now_ms();
    struct pollfd watched = {.fd = peer, .events = event};
    if (poll(&watched, 1, left > 0 ? (int)left : 0) > 0) return true;
  } while (left > 0);
  errno = ETIMEDOUT;
  return false;
}

/* Here and in `probe`, the result is NULL if a gRPC server answers, and otherwise the reason. */
static const char *greet(int peer, const struct addrinfo *target, int64_t deadline) {
  if ((connect(peer, target->ai_addr, target->ai_addrlen) && errno != EINPROGRESS) ||
      !ready(peer, POLLOUT, deadline) ||
      send(peer, greeting, sizeof greeting - 1, MSG_NOSIGNAL) < 0) {
    return strerror(errno);
  }
  char reply[FRAME_TYPE_AT + 1] = {0};
  for (size_t got = 0; got < sizeof reply;) {
    if (!ready(peer, POLLIN, deadline)) return "its port is open, but silent";
    ssize_t size = recv(peer, reply + got, sizeof reply - got, 0);
    if (size <= 0) break;
    got += (size_t)size;
  }
  return reply[FRAME_TYPE_AT] == FRAME_SETTINGS ? NULL : "what listens there is no gRPC server";
}

static const char *probe(const Address *address, int64_t try_ms) {
  struct addrinfo *targets = NULL;
  int failure = getaddrinfo(address->host, address->port,
                            &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &targets);
  if (failure) return gai_strerror(failure);
  const char *reason = "it has no address";
  for (const struct addrinfo *target = targets; target && reason; target = target->ai_next) {
    int peer = socket(target->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    reason = peer < 0 ? strerror(errno) : greet(peer, target, now_ms() + try_ms);
    if (peer >= 0) close(peer);
  }
  freeaddrinfo(targets);
  return reason;
}

static TfoError *wait_for(const TfoJob *job, size_t task, int64_t start, int64_t wait_ms) {
  Address address;
  address_parse(job->addresses.data[task], &address);
  for (;;) {
    int64_t left = wait_ms - (now_ms() - start);
    int64_t try_ms = left < SHORTEST_TRY_MS ? SHORTEST_TRY_MS : left;
    const char *reason = probe(&address, try_ms < LONGEST_TRY_MS ? try_ms : LONGEST_TRY_MS);
    if (!reason) return NULL;
    if (now_ms() - start >= wait_ms) {
      return error_new(TFO_UNAVAILABLE, "/job:%s/task:%zu at %s did not answer within %lld ms: %s",
                       job->name, task, job->addresses.data[task], (long long)wait_ms, reason);
    }
    poll(NULL, 0, RETRY_MS);
  }
}

TfoError *tfo_cluster_wait(TfoCluster cluster, int64_t wait_ms) {
  TRY(cluster_check(cluster));
  if (wait_ms < 0) return error_invalid("wait_ms is %lld, which is negative", (long long)wait_ms);
  int64_t start = now_ms();
  for (const TfoJob *job = cluster.data; job < cluster.data + cluster.count; job++) {
    for (size_t i = 0; i < job->addresses.count; i++) TRY(wait_for(job, i, start, wait_ms));
  }
  return NULL;
}

OPTIONS_READER(read_options, TfoConnectOptions, TFO_CONNECT_DEFAULTS, 5, OPTION(session));

TfoError *tfo_cluster_connect(TfoScope *scope, TfoCluster cluster, const TfoConnectOptions *given,
                              TfoSession **session) {
  if (!session) return error_invalid("the pointer for the session is NULL");
  *session = NULL;
  TRY(scope_status(scope));
  TfoConnectOptions options;
  TRY(read_options(given, &options));
  TfoSessionOptions remote;
  TRY(config_read(options.session, &remote));

  const char *address = NULL;
  TRY(cluster_check(cluster));
  TRY(cluster_find(cluster, options.job ? options.job : cluster.data[0].name, options.task,
                   &address));
  TRY(tfo_cluster_wait(cluster, options.wait_ms));
  char target[sizeof "grpc://[]:" + sizeof(Address)];
  snprintf(target, sizeof target, "grpc://%s", address);
  remote.target = target;
  return tfo_session_new(scope, &remote, session);
}
