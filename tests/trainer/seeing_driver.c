/* Writes event files and a trace under a folder, for tests/interop/seeing_test.py. */
#include <math.h>
#include <unistd.h>

#include "trainer/models.h"

static void write_tensor(TfoEvents *events, const char *tag, TfoTensor *tensor, bool is_image) {
  assert_ok((is_image ? tfo_events_images : tfo_events_histogram)(events, tag, 7, tensor));
  tfo_tensor_free(tensor);
}

static void write_each_kind(void) {
  TfoScope *s = tfo_scope_new();
  TfoEvents *events;
  assert_ok(tfo_events_new("own", &events));
  for (int64_t step = 0; step < 3; step++)
    assert_ok(tfo_events_scalar(events, "café/loss", step << 32, step < 2 ? 1. / (step + 1) : NAN));
  assert_ok(tfo_events_text(events, "note", 7, "naïve \"text\"\n<b>"));

  TfoOutput ramp = tfo_range(s, tfo_i32(s, 0), tfo_i32(s, 24), tfo_i32(s, 1));
  write_tensor(events, "squares", evaluate(s, tfo_square(s, ramp)), false);
  write_tensor(events, "flat", evaluate(s, tfo_cast(s, tfo_ones_like(s, ramp), TFO_HALF)), false);
  write_tensor(events, "none", evaluate(s, tfo_f32s(s, TFO_NO_FLOATS)), false);
  TfoOutput colours = tfo_reshape(s, ramp, tfo_i32s(s, TFO_INTS(2, 1, 4, 3)));
  write_tensor(events, "colours", evaluate(s, tfo_cast(s, colours, TFO_UINT8)), true);
  TfoOutput greys = tfo_constant(s, TFO_FLOAT, TFO_SHAPE(2, 3), (float[]){-1, 0, .2F, 1, 9, NAN});
  write_tensor(events, "greys", evaluate(s, greys), true);

  static const float large[100000];
  tfo_identity(s, tfo_constant(s, TFO_FLOAT, TFO_SHAPE(100000), large), .name = "large");
  assert_ok(tfo_events_graph(events, s));
  tfo_events_free(events);
  tfo_scope_free(s);
}

static TfoError *kill_at_step_5(TfoTrainer *trainer, TfoFitEvent event, void *user) {
  (void)event, (void)user;
  return tfo_trainer_steps(trainer) == 5 ? tfo_error_new(TFO_CANCELLED, "killed") : NULL;
}

/* The first run logs steps 4 and 5 after its last checkpoint, and the second takes them again. */
static void fit(bool is_killed) {
  TfoScope *s = tfo_scope_new();
  TfoTrainer *trainer = centre_trainer(s, numbers(s, 5, 2), .5F);
  TfoProfile *profile;
  assert_ok(tfo_profile_new(&profile));
  tfo_trainer_profile(trainer, profile, 2);
  TfoFitCallbacks callbacks = {&(TfoFitCallback){kill_at_step_5, NULL}, is_killed};
  assert_fails(
      tfo_trainer_fit(trainer, .epochs = 2, .validation = numbers(s, 2, 1), .folder = "run",
                      .logs = "fit", .log_steps = 1, .histograms = true, .callbacks = callbacks),
      is_killed ? TFO_CANCELLED : TFO_OK, "");
  assert_ok(tfo_profile_save_trace(profile, "trace.json"));
  tfo_profile_free(profile);
  tfo_trainer_free(trainer);
  tfo_scope_free(s);
}

int main(int argc, char **argv) {
  if (argc != 2 || chdir(argv[1]) != 0) return 2;
  write_each_kind();
  fit(true);
  fit(false);
}
