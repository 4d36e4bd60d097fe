#include "server.h"

#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* A power of two, so that the results are exact. The weights take 1 MiB. */
enum { SIDE = 512 };

static void export_version(const char *path, int version, const char *deep_key,
                           TfoSignatures (*more)(TfoScope *s)) {
  TfoScope *s = tfo_scope_new();
  TfoOutput x = tfo_placeholder(s, TFO_FLOAT, .shape = TFO_SHAPE(-1), .name = "x");
  TfoOutput factor = tfo_var_new(s, "factor", TFO_FLOAT, TFO_SCALAR, TFO_ONES, .scale = version);
  TfoOutput weights =
      tfo_var_new(s, "weights", TFO_FLOAT, TFO_SHAPE(SIDE, SIDE), TFO_ONES, .scale = version);
  TfoOutput wide =
      tfo_tile(s, tfo_expand_dims(s, x, tfo_i32(s, 1)), tfo_i32s(s, TFO_INTS(1, SIDE)));
  TfoOutput sums = tfo_max(s, tfo_mat_mul(s, wide, tfo_var_read(s, weights)), tfo_i32(s, 1));
  TfoSignature all[8] = {{"serving_default", TFO_PORTS({"x", x}),
                          TFO_PORTS({deep_key, tfo_div_scalar(s, sums, SIDE)},
                                    {"shallow", tfo_mul(s, x, tfo_var_read(s, factor))})}};
  TfoSignatures others = more ? more(s) : (TfoSignatures){0};
  for (size_t i = 0; i < others.count; i++) all[1 + i] = others.data[i];
  TfoSession *session;
  assert_ok(tfo_session_new(s, NULL, &session));
  assert_ok(tfo_var_initialize(session));
  assert_ok(tfo_model_export(session, path, (TfoSignatures){all, 1 + others.count}, NULL));
  tfo_session_free(session);
  tfo_scope_free(s);
}

static void damage_draft(Flaw flaw) {
  const char *weights = scratch_path("draft/variables/variables.data-00000-of-00001");
  if (flaw == FLAW_GRAPH_CUT_SHORT)
    assert_int_equal(truncate(scratch_path("draft/saved_model.pb"), 700), 0);
  if (flaw == FLAW_WEIGHTS_MISSING) assert_int_equal(unlink(weights), 0);
  if (flaw == FLAW_WEIGHTS_CHANGED) {
    FILE *file = fopen(weights, "r+");
    assert_true(file && fseek(file, 5000, SEEK_SET) == 0 && fputs("oops", file) >= 0);
    fclose(file);
  }
  if (flaw == FLAW_BAD_WARM_UP) {
    assert_int_equal(mkdir(scratch_path("draft/assets.extra"), 0700), 0);
    write_file(scratch_path("draft/assets.extra/tf_serving_warmup_requests"), "no records at all",
               17);
  }
}

void publish(int version, Flaw flaw, TfoSignatures (*more)(TfoScope *s)) {
  export_version(scratch_path("draft"), version, flaw == FLAW_OTHER_OUTPUTS ? "other" : "deep",
                 more);
  damage_draft(flaw);
  mkdir(scratch_path("m"), 0700);
  assert_int_equal(rename(scratch_path("draft"), scratch_path("m/%d", version)), 0);
}

void withdraw(int version) {
  assert_int_equal(rename(scratch_path("m/%d", version), scratch_path("withdrawn")), 0);
  process_run(ARGS("/bin/rm", "-r", scratch_path("withdrawn")), 0);
}

static const char *wait_for(Process *server, const char *text) {
  for (;;) {
    const char *line = process_line(server);
    if (!*line) fail_msg("the server ended before it said \"%s\"", text);
    if (strstr(line, text)) return line;
  }
}

Process server_start(const char *option) {
  Process server =
      process_start(ARGS(SERVE, "--poll-ms=10", "--max-body=10000", option, scratch_path("m/")));
  wait_for(&server, "serving m on 127.0.0.1, port 8501");
  return server;
}

bool server_took(Process *server, int version) {
  char text[32];
  snprintf(text, sizeof text, " version %d", version);
  return strncmp(wait_for(server, text), "loaded", strlen("loaded")) == 0;
}

void server_stop(Process *server) {
  assert_int_equal(kill(server->id, SIGTERM), 0);
  process_finish(server, 0);
}
