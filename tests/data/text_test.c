#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "data/reader.h"

#define BYTES(text) \
  { text, sizeof(text) - 1 }

static void every_way_of_saving_gives_the_same_lines(void **state) {
  TfoScope *s = *state;
  const TfoBytes forms[] = {
      BYTES("a\n\nb c\n"),
      BYTES("a\r\n\r\nb c\r\n"),
      BYTES("a\r\rb c\r"),
      BYTES("a\n\r\r\nb\r c"),
      BYTES("\xEF\xBB\xBF"
            "a\r\n\r\nb c"),
      BYTES("\xFF\xFE"
            "a\0\n\0\n\0b\0 \0c\0"),
      BYTES("\xFE\xFF\0a\0\n\0\n\0b\0 \0c"),
      BYTES("\xFF\xFE\0\0a\0\0\0\n\0\0\0\n\0\0\0b\0\0\0 \0\0\0c\0\0\0"),
  };
  Reader r = reader_start(s, tfo_data_lines(s, text_file(s, "form", "")));
  for (size_t i = 0; i < sizeof forms / sizeof *forms; i++) {
    write_file(scratch_path("form"), forms[i].data, forms[i].size);
    assert_ok(tfo_data_restart(r.iterator, r.session));
    assert_next(r, EVERYTHING, "\"a\" \"\" \"b c\"");
  }
  tfo_session_free(r.session);
}

static void assert_line(TfoScope *s, TfoOutput file, const char *encoding, const char *expected) {
  Reader r = reader_start(s, tfo_data_lines(s, file, .encoding = encoding));
  TfoTensor *line;
  bool more;
  assert_ok(tfo_data_next(r.iterator, r.session, &line, &more));
  assert_int_equal(tfo_tensor_string(line, 0).size, strlen(expected));
  assert_memory_equal(tfo_tensor_string(line, 0).data, expected, strlen(expected));
  tfo_tensor_free(line);
}

static void bytes_stay_as_they_are_unless_an_encoding_is_given(void **state) {
  TfoScope *s = *state;
  TfoOutput western = text_file(s, "western", "ok\nf\xFCr 5 \x80\n");
  TfoOutput short_one = text_file(s, "short", "\xFC\x80\n");
  assert_line(s, short_one, NULL, "\xFC\x80");
  assert_line(s, short_one, "CP1252", "\u00FC\u20AC");
  assert_line(s, text_file(s, "marked", "\xEF\xBB\xBF\u00FC"), "CP1252", "\u00FC");
  assert_line(s, text_file(s, "unended", "xin chao"), "CP1258", "xin chao");
  assert_pass_fails(s, tfo_data_lines(s, western, .encoding = "UTF-8"), "\"ok\"",
                    TFO_INVALID_ARGUMENT, "western, line 2: the text is not UTF-8; see .encoding");
}

/* Characters of four bytes lie across each of the pieces in which the file is read. */
static void a_line_longer_than_any_buffer_is_recoded_whole(void **state) {
  enum { FACES = 100000 };
  static char wide[2 + 4 * FACES] = "\xFF\xFE", narrow[4 * FACES + 1];
  for (size_t i = 0; i < FACES; i++) {
    memcpy(wide + 2 + 4 * i, (uint8_t[]){0x3D, 0xD8, 0x00, 0xDE}, 4);
    memcpy(narrow + 4 * i, "\U0001F600", 5);
  }
  write_file(scratch_path("faces"), wide, sizeof wide);
  assert_line(*state, tfo_str(*state, scratch_path("faces")), NULL, narrow);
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

static void add_member(const char *path, const char *text) {
  gzFile file = gzopen(path, "ab");
  gzputs(file, text);
  gzclose(file);
}

static void every_member_of_a_gzip_file_is_read(void **state) {
  TfoScope *s = *state;
  const char *path = scratch_path("lines.gz");
  unlink(path);
  const char *members[] = {"", "\uFEFFfirst\r\n", "", "", "sec", "ond\n", ""};
  for (size_t i = 0; i < sizeof members / sizeof *members; i++) add_member(path, members[i]);
  struct stat status;
  assert_int_equal(stat(path, &status), 0);
  assert_int_equal(truncate(path, status.st_size + 512), 0); /* padded with zeros, as on a tape */
  assert_elements(s, tfo_data_lines(s, tfo_str(s, path)), "\"first\" \"second\"");
  assert_elements(s, tfo_data_csv(s, tfo_str(s, path), TFO_DTYPES(TFO_STRING)),
                  "\"first\" \"second\"");
}

static void a_cut_gzip_file_gives_whole_lines_and_then_an_error(void **state) {
  TfoScope *s = *state;
  const char *path = scratch_path("long.gz");
  gzFile file = gzopen(path, "wb");
  for (int i = 0; i < 400; i++) gzprintf(file, "%400d\n", 1000 + i);
  gzclose(file);
  Reader r = reader_start(s, tfo_data_csv(s, tfo_str(s, path), TFO_DTYPES(TFO_INT32)));
  struct stat status;
  assert_int_equal(stat(path, &status), 0);
  for (off_t size = status.st_size - 1; size > 2; size = size * 2 / 3) {
    assert_int_equal(truncate(path, size), 0);
    assert_ok(tfo_data_restart(r.iterator, r.session));
    char *text, *rest;
    assert_fails(reader_text(r, EVERYTHING, &text), TFO_DATA_LOSS, "cut short");
    int count = 0;
    for (rest = text; *rest; count++) assert_int_equal(strtol(rest, &rest, 10), 1000 + count);
    assert_true(count == 400 || size < status.st_size - 1);
    free(text);
  }
  tfo_session_free(r.session);
}

static void what_is_not_text_is_named(void **state) {
  TfoScope *s = *state;
  const struct {
    TfoBytes contents;
    const char *message;
  } cases[] = {
      {BYTES("\xFF\xFEx\0y"), "odd: the text is not UTF-16LE"},
      {BYTES("\x89PNG\r\n\x1a\n\0\0"), "odd: the file holds NUL bytes"},
      {BYTES("a\0\n\0"), "UTF-16 that needs .encoding"},
  };
  const char *path = scratch_path("odd");
  TfoData *lines = tfo_data_lines(s, tfo_str(s, path));
  for (size_t i = 0; i < 3; i++) {
    write_file(path, cases[i].contents.data, cases[i].contents.size);
    assert_pass_fails(s, lines, "", TFO_INVALID_ARGUMENT, cases[i].message);
  }
  unlink(path);
  assert_pass_fails(s, lines, "", TFO_NOT_FOUND, "odd: cannot open");
  assert_pass_fails(s, tfo_data_lines(s, tfo_str(s, scratch_path("."))), "", TFO_INVALID_ARGUMENT,
                    "is a folder");
  assert_refused(s, tfo_data_lines(s, tfo_i32(s, 1)), "must be a string scalar or vector");
}

static void brackets_in_a_name_stand_for_themselves(void **state) {
  TfoScope *s = *state;
  assert_int_equal(chdir(scratch_path(".")), 0);
  mkdir("run[1]", 0777);
  mkdir("run1", 0777);
  TfoOutput file = text_file(s, "run[1]/a[0].txt", "x\n");
  text_file(s, "run1/a0.txt", "y\n");
  assert_elements(s, tfo_data_lines(s, file), "\"x\"");
  TfoStrings patterns = TFO_STRINGS("./run[1]/a[0].txt", "./run[1]/*", "./run[0-9]/*");
  assert_elements(s, tfo_data_files(s, patterns),
                  "\"./run[1]/a[0].txt\" \"./run[1]/a[0].txt\" \"./run1/a0.txt\"");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      both_modes_test(every_way_of_saving_gives_the_same_lines),
      eager_test(bytes_stay_as_they_are_unless_an_encoding_is_given),
      eager_test(a_line_longer_than_any_buffer_is_recoded_whole),
      both_modes_test(each_file_loses_its_mark_and_header),
      both_modes_test(every_member_of_a_gzip_file_is_read),
      graph_test(a_cut_gzip_file_gives_whole_lines_and_then_an_error),
      both_modes_test(what_is_not_text_is_named),
      both_modes_test(brackets_in_a_name_stand_for_themselves),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
