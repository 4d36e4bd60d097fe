#include "runner.h"

#include <dirent.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static struct {
  TfoScope *root;
  TfoSession *session;
} sessions[4];

static size_t slot_of(const TfoScope *root) {
  size_t slot = 0;
  while (slot < 4 && sessions[slot].root != root) slot++;
  return slot;
}

TfoSession *session_of(TfoScope *root) {
  assert_scope_ok(root);
  if (tfo_eager_is_on(root)) return NULL;
  size_t slot = slot_of(root);
  if (slot == 4) {
    slot = slot_of(NULL);
    assert_uint_in_range(slot, 0, 3);
    assert_ok(tfo_session_new(root, NULL, &sessions[slot].session));
    sessions[slot].root = root;
  }
  assert_ok(tfo_var_initialize(sessions[slot].session));
  return sessions[slot].session;
}

static void end_session(const TfoScope *root) {
  size_t slot = slot_of(root);
  if (slot == 4) return;
  tfo_session_free(sessions[slot].session);
  sessions[slot].root = NULL;
}

void root_free(TfoScope *root) {
  end_session(root);
  tfo_scope_free(root);
}

int tear_down_root(void **state) {
  end_session(*state);
  return tear_down_scope(state);
}

void run_op(TfoScope *root, TfoOp *op) {
  TfoSession *session = session_of(root);
  assert_non_null(op);
  if (session) assert_ok(tfo_session_run(session, TFO_NO_FEEDS, TFO_NO_OUTPUTS, TFO_OPS(op), NULL));
}

TfoTensor *value_of(TfoScope *root, TfoOutput output) {
  TfoSession *session = session_of(root);
  TfoTensor *value;
  assert_ok(session
                ? tfo_session_run(session, TFO_NO_FEEDS, TFO_OUTPUTS(output), TFO_NO_OPS, &value)
                : tfo_output_value(output, &value));
  return value;
}

TfoTensor *variable_value(TfoScope *root, TfoOutput variable) {
  return value_of(root, tfo_var_read(root, variable));
}

void assert_near(TfoTensor *tensor, const double *expected, size_t count, double tolerance) {
  assert_int_equal(tfo_tensor_count(tensor), count);
  for (size_t i = 0; i < count; i++)
    if (!(fabs(element(tensor, i) - expected[i]) <= tolerance))
      fail_msg("element %zu is %.12g, not %.12g", i, element(tensor, i), expected[i]);
  tfo_tensor_free(tensor);
}

TfoOutput total(TfoScope *scope, TfoOutput x) {
  return tfo_sum(scope, tfo_reshape(scope, x, tfo_i32s(scope, TFO_INTS(-1))), tfo_i32(scope, 0));
}

const char *folder_listing(const char *folder) {
  static char text[4096];
  struct dirent **entries;
  int count = scandir(folder, &entries, NULL, alphasort);
  assert_true(count >= 0);
  size_t used = 0;
  text[0] = '\0';
  for (int i = 0; i < count; i++) {
    const char *name = entries[i]->d_name;
    if (name[strspn(name, ".")] && used < sizeof text)
      used += snprintf(text + used, sizeof text - used, "%s%s", used ? " " : "", name);
    free(entries[i]);
  }
  free(entries);
  return text;
}
