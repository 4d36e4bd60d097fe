/* The ops use the web-safe alphabet, which has '-' and '_' where the usual one has '+' and '/'. */
#include "base64.h"

#include <ctype.h>
#include <stdlib.h>
#include <tfops/tfops.h>

#include "refusal.h"

static TfoScope *scope;
static TfoSession *session;
static TfoCall *decoding;
static TfoCall *encoding;

TfoError *base64_open(void) {
  scope = tfo_scope_new();
  TfoOutput given = tfo_placeholder(scope, TFO_STRING, .shape = TFO_SCALAR);
  TfoOutput decoded = tfo_decode_base64(scope, given);
  TfoOutput encoded = tfo_encode_base64(scope, given, .pad = true);
  TfoSessionOptions options = TFO_SESSION_DEFAULTS;
  options.visible_gpus = "";
  TRY(tfo_session_new(scope, &options, &session));
  TRY(tfo_call_new(session, TFO_OUTPUTS(given), TFO_OUTPUTS(decoded), TFO_NO_OPS, &decoding));
  return tfo_call_new(session, TFO_OUTPUTS(given), TFO_OUTPUTS(encoded), TFO_NO_OPS, &encoding);
}

void base64_close(void) {
  tfo_call_free(decoding);
  tfo_call_free(encoding);
  tfo_session_free(session);
  tfo_scope_free(scope);
}

static TfoError *convert(TfoCall *call, TfoBytes given, TfoTensor **result) {
  TfoTensor *input;
  TRY(tfo_tensor_from_bytes(TFO_SCALAR, &given, &input));
  TfoError *error = tfo_call_run(call, TFO_TENSORS(input), result);
  tfo_tensor_free(input);
  return error;
}

static int swapped(int letter, const char from[2], const char to[2]) {
  if (letter == from[0]) return to[0];
  return letter == from[1] ? to[1] : letter;
}

TfoError *base64_read(TfoBytes text, TfoTensor *tensor, size_t index) {
  unsigned char *safe = malloc(text.size + 1);
  if (!safe) return out_of_memory();
  const unsigned char *letters = text.data;
  size_t size = 0;
  for (size_t i = 0; i < text.size; i++)
    if (!isspace(letters[i])) safe[size++] = (unsigned char)swapped(letters[i], "+/", "-_");
  TfoTensor *bytes = NULL;
  TfoError *error = convert(decoding, (TfoBytes){safe, size}, &bytes);
  if (!error) error = tfo_tensor_set_string(tensor, index, tfo_tensor_string(bytes, 0));
  tfo_tensor_free(bytes);
  free(safe);
  if (tfo_error_code(error) != TFO_INVALID_ARGUMENT) return error;
  tfo_error_free(error);
  return bad_request("a 'b64' value is not base64");
}

TfoError *base64_write(TfoBytes bytes, FILE *out) {
  TfoTensor *result;
  TRY(convert(encoding, bytes, &result));
  TfoBytes text = tfo_tensor_string(result, 0);
  const unsigned char *letters = text.data;
  for (size_t i = 0; i < text.size; i++) fputc(swapped(letters[i], "-_", "+/"), out);
  tfo_tensor_free(result);
  return NULL;
}
