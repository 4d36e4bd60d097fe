#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "data/reader.h"

static void every_way_of_saving_gives_the_same_lines(void **state) {
  TfoScope *s = *state;
  const char *forms[] = {"a\n\nb c\n", "a\r\n\r\nb c\r\n", "a\n\nb c",
                         "\xEF\xBB\xBF"
                         "a\r\n\r\nb c"};
  for (size_t i = 0; i < 4; i++)
    assert_elements(s, tfo_data_lines(s, text_file(s, "form", forms[i])), "\"a\" \"\" \"b c\"");
}

static void each_file_loses_its_mark_and_header(void **state) {
  TfoScope *s = *state;
  TfoOutput marked = text_file(s, "marked", "\xEF\xBB\xBFtitle\nx\n \t\n\n");
  TfoOutput files = tfo_pack(s, TFO_OUTPUTS(marked, text_file(s, "empty", ""), marked));
  assert_elements(s, tfo_data_lines(s, files, .skip_blank = true),
                  "\"title\" \"x\" \"title\" \"x\"");
  assert_elements(s, tfo_data_lines(s, files, .skip_lines = 1, .skip_blank = true), "\"x\" \"x\"");
  assert_elements(s, tfo_data_lines(s, text_file(s, "blank", "\n\n"), .skip_blank = true), "");
}

static void gzip_is_read_whole_or_not_at_all(void **state) {
  TfoScope *s = *state;
  const char *path = scratch_path("lines.gz");
  for (int member = 0; member < 2; member++) {
    gzFile file = gzopen(path, member ? "ab" : "wb");
    gzputs(file, member ? "second\n"
                        : "\xEF\xBB\xBF"
                          "first\r\n");
    gzclose(file);
  }
  TfoData *lines = tfo_data_lines(s, tfo_str(s, path));
  assert_elements(s, lines, "\"first\" \"second\"");
  struct stat status;
  assert_int_equal(stat(path, &status), 0);
  assert_int_equal(truncate(path, status.st_size - 12), 0);
  assert_pass_fails(s, lines, "", TFO_DATA_LOSS, "lines.gz: the gzip data is damaged or cut short");
}

static void no_cut_in_a_long_gzip_file_goes_unnoticed(void **state) {
  TfoScope *s = *state;
  const char *path = scratch_path("long.gz");
  gzFile file = gzopen(path, "wb");
  for (int i = 0; i < 40000; i++) gzprintf(file, "line %d\n", i);
  gzclose(file);
  Reader r = reader_start(s, tfo_data_lines(s, tfo_str(s, path), .skip_lines = 39999));
  assert_next(r, EVERYTHING, "\"line 39999\"");
  struct stat status;
  assert_int_equal(stat(path, &status), 0);
  for (off_t size = status.st_size - 1; size > 2; size = size * 9 / 10) {
    assert_int_equal(truncate(path, size), 0);
    assert_ok(tfo_data_restart(r.iterator, r.session));
    assert_next_fails(r, "", TFO_DATA_LOSS, "cut short");
  }
  tfo_session_free(r.session);
}

static void what_is_not_text_is_named(void **state) {
  TfoScope *s = *state;
  const struct {
    TfoBytes contents;
    const char *message;
  } cases[] = {
      {{"\xFF\xFEx\0\n\0", 6}, "odd: the text is UTF-16"},
      {{"\x89PNG\r\n\x1a\n\0\0", 10}, "odd: the file holds NUL bytes"},
      {{"a\rb\r", 4}, "odd: the lines end in CR alone"},
  };
  const char *path = scratch_path("odd");
  TfoData *lines = tfo_data_lines(s, tfo_str(s, path));
  for (size_t i = 0; i < 3; i++) {
    write_file(path, cases[i].contents.data, cases[i].contents.size);
    assert_pass_fails(s, lines, "", TFO_INVALID_ARGUMENT, cases[i].message);
  }
  unlink(path);
  assert_pass_fails(s, lines, "", TFO_NOT_FOUND, "odd: cannot open");
  assert_int_equal(mkfifo(path, 0600), 0);
  assert_pass_fails(s, lines, "", TFO_INVALID_ARGUMENT, "odd: is not a regular file");
  unlink(path);
  assert_pass_fails(s, tfo_data_lines(s, tfo_str(s, scratch_path("."))), "", TFO_INVALID_ARGUMENT,
                    "is a folder");
  assert_refused(s, tfo_data_lines(s, tfo_i32(s, 1)), "must be a string scalar or vector");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      both_modes_test(every_way_of_saving_gives_the_same_lines),
      both_modes_test(each_file_loses_its_mark_and_header),
      both_modes_test(gzip_is_read_whole_or_not_at_all),
      graph_test(no_cut_in_a_long_gzip_file_goes_unnoticed),
      both_modes_test(what_is_not_text_is_named),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
