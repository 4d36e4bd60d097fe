#include "http.h"

#include <errno.h>
#include <inttypes.h>
#include <microhttpd.h>
#include <netdb.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "refusal.h"
#include "routes.h"

enum { MOST_CONNECTIONS = 256, IDLE_SECONDS = 60, LINGER_SECONDS = 2 };

/* A request whose body is arriving. */
typedef struct Upload {
  FILE *stream;
  char *body;
  size_t size;
  uint64_t received;
  bool was_cut_off;
} Upload;

static enum MHD_Result send_answer(struct MHD_Connection *connection, Answer answer) {
  struct MHD_Response *response =
      MHD_create_response_from_buffer(answer.size, answer.json, MHD_RESPMEM_MUST_FREE);
  if (!response) {
    free(answer.json);
    return MHD_NO;
  }
  char version[24];
  snprintf(version, sizeof version, "%" PRId64, answer.version);
  if (answer.version >= 0) MHD_add_response_header(response, "Model-Version", version);
  MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, "application/json");
  enum MHD_Result result = MHD_queue_response(connection, answer.status, response);
  MHD_destroy_response(response);
  return result;
}

static enum MHD_Result refuse_size(const Listener *listener, struct MHD_Connection *connection) {
  TfoError *error =
      bad_request("the body is past the limit of %" PRId64 " bytes", listener->most_body_bytes);
  return send_answer(connection, answer_error(413, error));
}

static enum MHD_Result begin_request(const Listener *listener, struct MHD_Connection *connection,
                                     void **state) {
  Upload *upload = *state = calloc(1, sizeof *upload);
  if (upload) upload->stream = open_memstream(&upload->body, &upload->size);
  if (!upload || !upload->stream) return MHD_NO;
  const char *length =
      MHD_lookup_connection_value(connection, MHD_HEADER_KIND, MHD_HTTP_HEADER_CONTENT_LENGTH);
  upload->was_cut_off = length && strtoll(length, NULL, 10) > listener->most_body_bytes;
  return upload->was_cut_off ? refuse_size(listener, connection) : MHD_YES;
}

/* This is called for the headers, for each piece of the body, and once more at the end. A body in
 * chunks has no length to refuse it by, so what is past the limit is dropped as it comes. */
static enum MHD_Result on_request(void *user, struct MHD_Connection *connection, const char *url,
                                  const char *method, const char *protocol, const char *piece,
                                  size_t *piece_size, void **state) {
  (void)protocol;
  const Listener *listener = user;
  Upload *upload = *state;
  if (!upload) return begin_request(listener, connection, state);
  upload->received += *piece_size;
  bool fits = upload->received <= (uint64_t)listener->most_body_bytes;
  if (*piece_size) {
    if (fits && fwrite(piece, *piece_size, 1, upload->stream) != 1) return MHD_NO;
    *piece_size = 0;
    return MHD_YES;
  }
  if (!fits) return refuse_size(listener, connection);
  if (fflush(upload->stream)) return MHD_NO;
  TfoBytes body = {upload->body, upload->size};
  return send_answer(connection, answer_request(listener->served, method, url, body));
}

/* Closing on a client that is still sending resets its connection, and it never sees the answer. */
static void linger(struct MHD_Connection *connection) {
  int client = MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
  shutdown(client, SHUT_WR);
  char dropped[1 << 16];
  for (time_t end = time(NULL) + LINGER_SECONDS; time(NULL) <= end;) {
    if (poll(&(struct pollfd){.fd = client, .events = POLLIN}, 1, 1000 * LINGER_SECONDS) != 1 ||
        recv(client, dropped, sizeof dropped, 0) <= 0)
      return;
  }
}

static void on_request_end(void *user, struct MHD_Connection *connection, void **state,
                           enum MHD_RequestTerminationCode reason) {
  (void)user;
  Upload *upload = *state;
  if (!upload) return;
  if (upload->was_cut_off && reason == MHD_REQUEST_TERMINATED_COMPLETED_OK) linger(connection);
  if (upload->stream) fclose(upload->stream);
  free(upload->body);
  free(upload);
}

TfoError *listener_start(Listener *listener) {
  char port[24];
  snprintf(port, sizeof port, "%" PRId64, listener->port);
  struct addrinfo *address, hints = {.ai_flags = AI_NUMERICHOST, .ai_socktype = SOCK_STREAM};
  if (getaddrinfo(listener->host, port, &hints, &address))
    return bad_request("'%s' is no IPv4 or IPv6 address", listener->host);
  unsigned flags = MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC;
  if (address->ai_family == AF_INET6) flags |= MHD_USE_IPv6;
  listener->daemon = MHD_start_daemon(
      flags, (uint16_t)listener->port, NULL, NULL, on_request, listener, /* then pairs of options */
      MHD_OPTION_SOCK_ADDR, address->ai_addr, MHD_OPTION_CONNECTION_LIMIT, MOST_CONNECTIONS,
      MHD_OPTION_CONNECTION_TIMEOUT, IDLE_SECONDS, MHD_OPTION_NOTIFY_COMPLETED, on_request_end,
      NULL, MHD_OPTION_END);
  int fault = errno;
  freeaddrinfo(address);
  if (!listener->daemon)
    return refusal(TFO_UNAVAILABLE, "cannot listen on %s, port %s: %s", listener->host, port,
                   strerror(fault));
  listener->port = MHD_get_daemon_info(listener->daemon, MHD_DAEMON_INFO_BIND_PORT)->port;
  return NULL;
}

void listener_stop(Listener *listener) { MHD_stop_daemon(listener->daemon); }
