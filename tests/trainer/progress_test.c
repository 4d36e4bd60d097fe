/* The progress bar, early stopping and signals. */
#include <fcntl.h>
#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "support/process.h"
#include "support/support.h"

static void draw(FILE *file) {
  TfoProgress *bar;
  assert_ok(tfo_progress_new(file, &bar));
  tfo_progress_begin(bar, "100%s", 8);
  tfo_progress_update(bar, 2, TFO_SCORES({"loss", .5}));
  usleep(150 * 1000); /* longer than between two redraws */
  tfo_progress_update(bar, 4, TFO_SCORES({"a_name_that_is_too_long_for_the_window", .5}));
  tfo_progress_note(bar, "a note");
  tfo_progress_end(bar, 8, TFO_SCORES({"loss", .25}, {"tiny", 1e-6}));
  tfo_progress_free(bar);
  fclose(file);
}

static void a_file_gets_plain_lines(void **state) {
  (void)state;
  char text[512] = "";
  draw(fmemopen(text, sizeof text, "w"));
  assert_has(text, "a note\n100%s  8 steps  ");
  assert_has(text, "s  loss 0.2500  tiny 1.000e-06\n");
  assert_null(strpbrk(text, "\r\033"));
}

static void a_terminal_gets_a_bar_that_fits(void **state) {
  (void)state;
  int terminal = posix_openpt(O_RDWR | O_NOCTTY);
  if (terminal < 0) skip();
  assert_int_equal(unlockpt(terminal), 0);
  assert_int_equal(ioctl(terminal, TIOCSWINSZ, &(struct winsize){.ws_col = 70}), 0);
  setenv("TERM", "xterm", 1);
  draw(fdopen(open(ptsname(terminal), O_WRONLY | O_NOCTTY), "w"));
  char text[1024] = "";
  for (ssize_t size = 0, count; (count = read(terminal, text + size, sizeof text - 1 - size)) > 0;)
    size += count;
  close(terminal);
  assert_has(text, "\r100%s  [=====               ] 2/8  ");
  assert_has(text, "\r100%s  [==========          ] 4/8  ");
  assert_has(text, " left  a_name");
  assert_null(strstr(text, "window"));
  assert_has(text, "\r\033[Ka note");
}

static void early_stopping_counts_values_that_are_not_enough_better(void **state) {
  (void)state;
  const double values[] = {NAN, 5, 4.75, 4, NAN, 3.5};
  for (int sign = -1; sign <= 1; sign += 2) {
    TfoEarlyStop stop = {.patience = 2, .min_delta = .5, .maximize = sign < 0};
    for (int i = 0; i < 6; i++) {
      assert_int_equal(tfo_early_stop_note(&stop, sign * values[i]), i == 1 || i == 3);
      assert_int_equal(tfo_early_stop_is_due(&stop), i == 5);
    }
    assert_true(stop.best == sign * 4);
  }
  assert_false(tfo_early_stop_is_due(&(TfoEarlyStop){.waited = 9}));
}

static volatile sig_atomic_t handled;
static void handle(int number) { handled = number; }

static void signals_are_noted_until_the_last_end(void **state) {
  (void)state;
  signal(SIGINT, handle);
  signal(SIGTERM, SIG_IGN);
  tfo_interrupt_begin();
  tfo_interrupt_begin();
  raise(SIGTERM);
  assert_int_equal(tfo_interrupt_signal(), 0);
  tfo_interrupt_end();
  raise(SIGINT);
  assert_int_equal(tfo_interrupt_signal(), SIGINT);
  assert_int_equal(handled, 0);
  tfo_interrupt_end();
  tfo_interrupt_end();
  assert_int_equal(tfo_interrupt_signal(), 0);
  assert_ptr_equal(signal(SIGTERM, SIG_DFL), SIG_IGN);

  tfo_interrupt_begin();
  raise(SIGINT);
  usleep(1001 * 1000);
  raise(SIGINT);
  assert_int_equal(handled, SIGINT);
  tfo_interrupt_end();
  assert_ptr_equal(signal(SIGINT, SIG_DFL), handle);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_file_gets_plain_lines),
      cmocka_unit_test(a_terminal_gets_a_bar_that_fits),
      cmocka_unit_test(early_stopping_counts_values_that_are_not_enough_better),
      cmocka_unit_test(signals_are_noted_until_the_last_end),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
