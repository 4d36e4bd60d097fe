/* The requests and answers are those that TensorFlow Serving documents for its REST API. */
#include <arpa/inet.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "server.h"

static Process server;

static int connect_to(const char *host) {
  struct sockaddr_in address = {.sin_family = AF_INET, .sin_port = htons(PORT)};
  inet_pton(AF_INET, host, &address.sin_addr);
  int connection = socket(AF_INET, SOCK_STREAM, 0);
  if (connect(connection, (struct sockaddr *)&address, sizeof address) == 0) return connection;
  assert_int_equal(errno, ECONNREFUSED);
  close(connection);
  return -1;
}

/* Sends all of a request, and only then reads. Gives the answer's body, until the next call. */
static const char *exchange(const char *method, const char *url, const char *header,
                            const char *body, int status) {
  static char text[1 << 14];
  int connection = connect_to("127.0.0.1");
  dprintf(connection, "%s %s HTTP/1.1\r\nHost: m\r\nConnection: close\r\n%s\r\n\r\n", method, url,
          header);
  assert_int_equal(send(connection, body, strlen(body), MSG_NOSIGNAL), strlen(body));
  FILE *answer = fdopen(connection, "r");
  text[fread(text, 1, sizeof text - 1, answer)] = '\0';
  fclose(answer);
  if (strtol(text + strlen("HTTP/1.1"), NULL, 10) != status) fail_msg("%.80s gave %s", body, text);
  assert_has(text, "Content-Type: application/json");
  return strstr(text, "\r\n\r\n") + 4;
}

static const char *post(const char *url, const char *body, int status) {
  char header[64];
  snprintf(header, sizeof header, "Content-Length: %zu", strlen(body));
  return exchange("POST", url, header, body, status);
}

static const char *get(const char *url, int status) {
  return exchange("GET", url, "Accept: */*", "", status);
}

/* The texts have ' for ". */
static const char *quoted(const char *text, char copy[512]) {
  for (size_t i = 0; i <= strlen(text); i++) copy[i] = (char)(text[i] == '\'' ? '"' : text[i]);
  return copy;
}

static void is_positive(TfoScope *s, TfoOutputs args, void *user) {
  (void)user;
  tfo_function_return(s, TFO_OUTPUTS(tfo_greater(s, args.data[0], tfo_f32(s, 0))));
}

static void take_root(TfoScope *s, TfoOutputs args, void *user) {
  (void)user;
  tfo_function_return(s, TFO_OUTPUTS(tfo_sqrt(s, args.data[0])));
}

static TfoSignatures more_signatures(TfoScope *s) {
  static TfoPort real, column, text, texts[2], mixed[3], endless[2];
  static TfoSignature all[5];
  real = (TfoPort){"x", tfo_placeholder(s, TFO_FLOAT)};
  text = texts[0] = (TfoPort){"text", tfo_placeholder(s, TFO_STRING)};
  texts[1] = (TfoPort){"text_bytes", text.output};
  mixed[0] = (TfoPort){"flag", tfo_placeholder(s, TFO_BOOL)};
  mixed[1] = (TfoPort){"id", tfo_placeholder(s, TFO_INT64)};
  mixed[2] = (TfoPort){"pixel", tfo_placeholder(s, TFO_UINT8)};
  endless[0] = (TfoPort){"x", tfo_placeholder(s, TFO_FLOAT, .shape = TFO_SCALAR)};
  TfoOutputs last = tfo_flow_while(s, TFO_OUTPUTS(endless[0].output), is_positive, take_root, NULL);
  endless[1] = (TfoPort){"y", tfo_at(last, 0)};
  all[0] = (TfoSignature){"real", {&real, 1}, {&real, 1}};
  all[1] = (TfoSignature){"text", {&text, 1}, {texts, 2}};
  all[2] = (TfoSignature){"mixed", {mixed, 3}, {mixed, 3}};
  all[3] = (TfoSignature){"endless", {endless, 1}, {endless + 1, 1}};
  column = (TfoPort){"x", tfo_placeholder(s, TFO_FLOAT, .shape = TFO_SHAPE(-1, 1))};
  all[4] = (TfoSignature){"column", {&column, 1}, {&column, 1}};
  return (TfoSignatures){all, 5};
}

static int start(void **state) {
  (void)state;
  publish(2, FLAW_NONE, more_signatures);
  server = server_start("--frozen");
  return 0;
}

static void predictions_come_by_rows_and_by_columns(void **state) {
  (void)state;
  static const char *const cases[][2] = {
      {"{'instances': [1, 2.5]}",
       "{'predictions': [{'deep': 2.0, 'shallow': 2.0}, {'deep': 5.0, 'shallow': 5.0}]}"},
      {"\xEF\xBB\xBF{'signature_name': '',\r\n'instances': [{'x': -1}]}\r\n",
       "{'predictions': [{'deep': -2.0, 'shallow': -2.0}]}"},
      {"{'inputs': [1, 2]}", "{'outputs': {'deep': [2.0, 4.0], 'shallow': [2.0, 4.0]}}"},
      {"{'inputs': {'x': []}}", "{'outputs': {'deep': [], 'shallow': []}}"},
      {"{'signature_name': 'column', 'instances': [1, 2]}", "{'predictions': [1.0, 2.0]}"},
      {"{'signature_name': 'column', 'instances': [[1], [2]]}", "{'predictions': [[1.0], [2.0]]}"},
      {"{'signature_name': 'real', 'inputs': 0.1}", "{'outputs': 0.1}"},
      {"{'signature_name': 'real', 'instances': [[[NaN, 1e30]], [[-Infinity,Infinity]]]}",
       "{'predictions': [[[NaN, 1e+30]], [[-Infinity, Infinity]]]}"},
      {"{'signature_name': 'real', 'inputs': [16777216, 1.0000001]}",
       "{'outputs': [16777216.0, 1.0000001]}"},
      {"{'signature_name': 'text', 'instances': [{'b64': '+/8='}, '\\'NaN', {'b64': 'aGk='}]}",
       "{'predictions': [{'text': {'b64': '+/8='}, 'text_bytes': {'b64': '+/8='}}, "
       "{'text': '\\'NaN', 'text_bytes': {'b64': 'Ik5hTg=='}}, "
       "{'text': 'hi', 'text_bytes': {'b64': 'aGk='}}]}"},
      {"{'signature_name': 'text', 'inputs': {'b64': ''}}",
       "{'outputs': {'text': '', 'text_bytes': {'b64': ''}}}"},
      {"{'signature_name': 'mixed', 'instances': [{'id': 9007199254740993, 'flag': true, "
       "'pixel': [0, 255]}, {'pixel': [1, 2], 'flag': false, 'id': -1}]}",
       "{'predictions': [{'flag': true, 'id': 9007199254740993, 'pixel': [0, 255]}, "
       "{'flag': false, 'id': -1, 'pixel': [1, 2]}]}"}};
  char request[512], answer[512];
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
    assert_string_equal(post(MODEL_URL ":predict", quoted(cases[i][0], request), 200),
                        quoted(cases[i][1], answer));
}

static void a_malformed_body_is_refused(void **state) {
  (void)state;
  static const char *const cases[][2] = {
      {"", "is empty"},
      {"{'instances': [1, 2", "is not JSON"},
      {"{'instances': '\xff\\", "is not JSON"},
      {"{'inputs': [1], 'inputs': [2]}", "duplicate"},
      {"[1, 2]", "must be a JSON object"},
      {"{}", "either 'instances' or 'inputs'"},
      {"{'instances': [1], 'inputs': [1]}", "either 'instances' or 'inputs'"},
      {"{'instances': []}", "not empty"},
      {"{'instances': [[1], 2]}", "differ in length or depth"},
      {"{'instances': [[1], [2]]}", "is float[2,1], but must be float[?]"},
      {"{'instances': [1, '2']}", "element 1 of input 'x' cannot be read as float"},
      {"{'instances': [1e39]}", "cannot be read as float"},
      {"{'instances': [null]}", "cannot be read as float"},
      {"{'instances': [{'x': 1}, {'y': 2}]}", "instance 1 has other keys"},
      {"{'instances': [{'x': 1}, 2]}", "instance 1 has other keys"},
      {"{'inputs': {'x': [1], 'y': [2]}}", "has no input 'y'"},
      {"{'inputs': {}}", "input 'x' is missing"},
      {"{'signature_name': 1, 'inputs': [1]}", "must be a string"},
      {"{'signature_name': 'gone', 'inputs': [1]}", "no signature 'gone'"},
      {"{'signature_name': 'text', 'inputs': {'b64': 'a*=='}}", "not base64"},
      {"{'signature_name': 'text', 'inputs': [NaN]}", "cannot be read as string"},
      {"{'signature_name': 'mixed', 'inputs': [1]}", "must be named"},
      {"{'signature_name': 'mixed', 'inputs': {'flag': 1}}", "cannot be read as bool"},
      {"{'signature_name': 'mixed', 'inputs': {'id': 1.5}}", "cannot be read as int64"},
      {"{'signature_name': 'mixed', 'inputs': {'pixel': 256}}", "cannot be read as uint8"}};
  char request[512], deep[9000] = "{\"inputs\": ";
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
    const char *answer = post(MODEL_URL ":predict", quoted(cases[i][0], request), 400);
    assert_has(answer, "{\"error\": \"");
    assert_has(answer, cases[i][1]);
  }
  memset(deep + strlen(deep), '[', 8000);
  assert_has(post(MODEL_URL ":predict", deep, 400), "depth");
}

static void an_oversized_body_is_refused(void **state) {
  (void)state;
  enum { LIMIT = 10000, HUGE = 8 << 20 };
  const char *url = MODEL_URL ":predict", *refusal = "past the limit of 10000 bytes";
  char *body = calloc(HUGE + 1, 1);
  snprintf(body, HUGE, "%-*s", LIMIT, "{\"inputs\": [1]}");
  assert_has(post(url, body, 200), "outputs");
  memset(body, ' ', HUGE);
  assert_has(post(url, body, 413), refusal);
  assert_has(exchange("POST", url, "Content-Length: 10001", "", 413), refusal);
  snprintf(body, HUGE, "%x\r\n%*s\r\n0\r\n\r\n", LIMIT + 1, LIMIT + 1, "");
  assert_has(exchange("POST", url, "Transfer-Encoding: chunked", body, 413), refusal);
  free(body);
}

static void only_its_own_urls_on_loopback_are_answered(void **state) {
  (void)state;
  assert_int_equal(connect_to("127.0.0.2"), -1);
  const char *const urls[] = {"/",
                              "/v1/models/other",
                              MODEL_URL "m",
                              MODEL_URL "/versions/x",
                              MODEL_URL "/versions/1",
                              MODEL_URL "/versions/99999999999999999999",
                              "/%ff"};
  for (size_t i = 0; i < sizeof urls / sizeof *urls; i++) assert_has(get(urls[i], 404), "error");
  assert_has(get(MODEL_URL ":predict", 405), "takes POST");
  char part[512];
  assert_has(
      get(MODEL_URL "/versions/2/metadata", 200),
      quoted("'serving_default': {'inputs': {'x': {'dtype': 'DT_FLOAT', 'tensor_shape': {'dim': "
             "[{'size': '-1', 'name': ''}], 'unknown_rank': false}, 'name': 'x:0'}}",
             part));
}

static void a_new_version_is_served_unless_it_is_bad(void **state) {
  (void)state;
  char text[512];
  assert_string_equal(get(MODEL_URL, 200),
                      quoted("{'model_version_status': [{'version': '2', 'state': 'AVAILABLE', "
                             "'status': {'error_code': 'OK', 'error_message': ''}}]}",
                             text));
  publish(3, FLAW_WEIGHTS_CHANGED, NULL);
  assert_false(server_took(&server, 3));
  assert_has(post(MODEL_URL "/versions/2:predict", "{\"inputs\": [1]}", 200), "[2.0]");
  assert_has(get(MODEL_URL "/versions/3", 200),
             quoted("'state': 'END', 'status': {'error_code': 'DATA_LOSS'", text));
  publish(10, FLAW_NONE, more_signatures);
  assert_true(server_took(&server, 10));
  assert_has(post(MODEL_URL ":predict", "{\"inputs\": [1]}", 200), "[10.0]");
  assert_has(post(MODEL_URL "/versions/2:predict", "{\"inputs\": [1]}", 404), "version 10 is");
  assert_null(strstr(get(MODEL_URL, 200), "END"));
  server_stop(&server);
}

static void a_late_prediction_is_given_up(void **state) {
  (void)state;
  server = server_start("--timeout-ms=20");
  char request[512];
  quoted("{'signature_name': 'endless', 'inputs': 1}", request);
  assert_has(post(MODEL_URL ":predict", request, 504), "deadline of 20 ms");
  server_stop(&server);
}

int main(void) {
  enter_private_network();
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(predictions_come_by_rows_and_by_columns),
      cmocka_unit_test(a_malformed_body_is_refused),
      cmocka_unit_test(an_oversized_body_is_refused),
      cmocka_unit_test(only_its_own_urls_on_loopback_are_answered),
      cmocka_unit_test(a_new_version_is_served_unless_it_is_bad),
      cmocka_unit_test(a_late_prediction_is_given_up),
  };
  return cmocka_run_group_tests(tests, start, NULL);
}
