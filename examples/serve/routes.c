#include "routes.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "describe.h"
#include "json_write.h"
#include "predict.h"
#include "refusal.h"

typedef enum Action { STATUS, METADATA, PREDICT, ACTION_COUNT } Action;

/* A URL is /v1/models/NAME, then perhaps /versions/NUMBER, and then one of these endings. */
static const struct {
  const char *ending;
  const char *method;
} actions[] = {
    [STATUS] = {"", "GET"}, [METADATA] = {"/metadata", "GET"}, [PREDICT] = {":predict", "POST"}};

typedef struct Route {
  Action action;
  int64_t version; /* -1 for the one that is served */
} Route;

static bool skip(const char **text, const char *start) {
  if (strncmp(*text, start, strlen(start)) != 0) return false;
  *text += strlen(start);
  return true;
}

static TfoError *find_route(const Served *served, const char *url, Route *route) {
  const char *rest = url;
  bool is_ours = skip(&rest, "/v1/models/") && skip(&rest, served->name);
  const char *number = rest;
  route->version = -1;
  if (skip(&number, "/versions/") && isdigit((unsigned char)*number))
    route->version = strtoll(number, (char **)&rest, 10);
  for (route->action = 0; is_ours && route->action < ACTION_COUNT; route->action++)
    if (strcmp(rest, actions[route->action].ending) == 0) return NULL;
  return refusal(TFO_NOT_FOUND,
                 "there is nothing at %.200s; this server has /v1/models/%s, with /metadata and "
                 ":predict",
                 url, served->name);
}

static TfoError *act(Served *served, TfoModel *model, Route route, TfoBytes body, FILE *out) {
  if (route.action == STATUS && write_status(served, model, route.version, out)) return NULL;
  if (route.version >= 0 && route.version != version_of(model))
    return refusal(TFO_NOT_FOUND, "version %" PRId64 " of %s is not served; version %" PRId64 " is",
                   route.version, served->name, version_of(model));
  if (route.action == PREDICT) return predict(model, &served->call_options, body, out);
  write_metadata(served, model, out);
  return NULL;
}

static unsigned status_of(const TfoError *error) {
  switch (tfo_error_code(error)) {
    case TFO_INVALID_ARGUMENT:
    case TFO_OUT_OF_RANGE: return 400;
    case TFO_NOT_FOUND: return 404;
    case TFO_UNIMPLEMENTED: return 501;
    case TFO_CANCELLED:
    case TFO_RESOURCE_EXHAUSTED: return 503;
    case TFO_DEADLINE_EXCEEDED: return 504;
    default: return 500;
  }
}

Answer answer_error(unsigned status, TfoError *error) {
  json_t *body = json_pack("{so}", "error", text_value(tfo_error_message(error)));
  char *json = json_dumps(body, 0);
  json_decref(body);
  tfo_error_free(error);
  return (Answer){status, json, json ? strlen(json) : 0, -1};
}

/* The whole request is answered by the one model that it gets here. */
static Answer answer_route(Served *served, Route route, TfoBytes body) {
  Answer answer = {.status = 200};
  FILE *out = open_memstream(&answer.json, &answer.size);
  if (!out) return answer_error(503, out_of_memory());
  TfoModel *model = tfo_model_handle_get(served->handle);
  answer.version = version_of(model);
  TfoError *error = act(served, model, route, body, out);
  tfo_model_free(model);
  if (ferror(out) && !error) error = out_of_memory();
  fclose(out);
  if (!error) return answer;
  free(answer.json);
  return answer_error(status_of(error), error);
}

Answer answer_request(Served *served, const char *method, const char *url, TfoBytes body) {
  Route route;
  TfoError *error = find_route(served, url, &route);
  if (error) return answer_error(status_of(error), error);
  const char *wanted = actions[route.action].method;
  if (strcmp(method, wanted) != 0)
    return answer_error(405, bad_request("%s takes %s, not %.20s", url, wanted, method));
  return answer_route(served, route, body);
}
