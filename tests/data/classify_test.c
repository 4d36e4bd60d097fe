/* examples/classify, run as a user runs it. */
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "support/support.h"

static char output[1 << 14];

/* Runs the example in the scratch folder. It must exit with `status`. */
static void classify(int status, const char *arguments) {
  char command[4096];
  snprintf(command, sizeof command, "cd '%s' && '%s' %s 2>&1", scratch_path("."),
           BUILD_DIR "/examples/classify/classify", arguments);
  FILE *pipe = popen(command, "r");
  output[fread(output, 1, sizeof output - 1, pipe)] = '\0';
  int result = pclose(pipe);
  if (!WIFEXITED(result) || WEXITSTATUS(result) != status) fail_msg("%d: %s", result, output);
}

static void assert_says(const char *text) {
  if (!strstr(output, text)) fail_msg("no \"%s\" in:\n%s", text, output);
}

/* A folder of `count` files, which each hold `text`. */
static void make_class(const char *name, int count, const char *text) {
  assert_int_equal(mkdir(scratch_path("%s", name), 0700), 0);
  for (int i = 0; i < count; i++) write_file(scratch_path("%s/%d", name, i), text, strlen(text));
}

static void it_learns_and_its_second_run_reads_the_snapshot(void **state) {
  (void)state;
  make_class("fruit", 10, "apple, pear\n\nplum\n");
  make_class("tools", 5, "\xEF\xBB\xBFsaw\r\nhammer and nail\r\nfile it");
  write_file(scratch_path("fruit/.hidden"), "\0", 1);
  write_file(scratch_path("fruit/empty"), "", 0);
  write_file(scratch_path("fruit/photo.png"), "\x89PNG\r\n\x1a\n\0\0", 10);
  write_file(scratch_path("fruit/cut.gz"), "\x1F\x8B\x08", 3);
  write_file(scratch_path("fruit/old"), "a\rb\r", 4);
  for (int run = 0; run < 2; run++) {
    classify(0, "--epochs 10 fruit tools");
    assert_says("fruit: skipped 3 files that are not plain text");
    assert_says(run ? "Read the snapshot" : "Wrote a snapshot");
    assert_says("     11        20         2.0  fruit\n      5        15         2.0  tools\n");
    assert_says("Accuracy on 3 held-out files: 100.0%\nAlways guessing fruit: 66.7%\n");
  }
  write_file(scratch_path("tools/0"), "saw\n", 4);
  classify(0, "fruit tools");
  assert_says("Wrote a snapshot");
  assert_says("      5        13 ");
}

static void bad_arguments_get_a_reason(void **state) {
  (void)state;
  make_class("good", 2, "text\n");
  make_class("lonely", 1, "text\n");
  make_class("blank", 2, "\n");
  make_class("wide", 2, "\xFF\xFEt");
  const struct {
    int status;
    const char *arguments, *message;
  } cases[] = {
      {0, "--help", "Usage: classify"},
      {2, "--epochs x", "--epochs takes a number"},
      {2, "good", "at least two folders"},
      {1, "good absent", "absent: No such file or directory"},
      {1, "good good/0", "good/0 is not a folder"},
      {1, "good lonely", "lonely needs at least 2 text files"},
      {1, "good blank", "blank has no text to learn from"},
      {1, "good wide", "wide: skipped 2 files that are not plain text"},
  };
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
    classify(cases[i].status, cases[i].arguments);
    assert_says(cases[i].message);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(it_learns_and_its_second_run_reads_the_snapshot),
      cmocka_unit_test(bad_arguments_get_a_reason),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
