#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "data/reader.h"

#define COLUMNS TFO_DTYPES(TFO_INT32, TFO_STRING, TFO_FLOAT)
#define CSV(s, text, ...) tfo_data_csv(s, text_file(s, "t.csv", text), __VA_ARGS__)

static void every_way_of_saving_gives_the_same_records(void **state) {
  TfoScope *s = *state;
  const char *expected = "1:\"a b\":0.5 -2:\"c\":1000";
  const char *forms[] = {
      "1,a b,0.5\n-2,c,1e3\n",
      "1,a b,0.5\r\n-2,c,1e3\r\n",
      "1,a b,0.5\n-2,c,1e3",
      "\xEF\xBB\xBF\"1\",\"a b\",\"0.5\"\n\"-2\",\"c\",\"1e3\"\n",
      "\n1,a b,0.5\r\n\r\n  \n-2,c,1e3\n\n\n",
      " +1 ,a b, .5\n-2\t,c,1000.0 \n",
  };
  for (size_t i = 0; i < sizeof forms / sizeof *forms; i++)
    assert_elements(s, CSV(s, forms[i], COLUMNS), expected);
  assert_elements(s, CSV(s, "1;a b;0.5\n-2;c;1e3\n", COLUMNS, .separator = ';'), expected);
  assert_elements(s, CSV(s, "1\ta b\t0.5\n\n-2\tc\t1e3\n", COLUMNS, .separator = '\t'), expected);
  assert_elements(
      s,
      CSV(s, "A title\n\nn,t,x\n1,a b,0.5\n-2,c,1e3\n", COLUMNS, .skip_lines = 1, .header = true),
      expected);
  assert_elements(s, CSV(s, "", COLUMNS, .header = true), "");
}

static void quotes_hold_separators_quotes_and_lines(void **state) {
  TfoScope *s = *state;
  TfoDTypes two = TFO_DTYPES(TFO_STRING, TFO_STRING);
  assert_elements(s, CSV(s, "\"a,\"\"b\"\"\",\"c\r\n\r\nd\"\r\n5\" nail,\"\"\n", two),
                  "\"a,\\\"b\\\"\":\"c\\r\\n\\r\\nd\" \"5\\\" nail\":\"\"");
  assert_elements(s, CSV(s, "\"a,b\n", two, .quotes = false), "\"\\\"a\":\"b\"");
}

static void a_header_that_lacks_a_name_shows_why(void **state) {
  TfoScope *s = *state;
  const char *cases[][2] = {
      {"x,IDs\n1,2\n", "no column \"id\"; its first is \"x\""},
      {"x|id\n1|2\n", "no column \"id\"; its first is \"x|id\" (see .separator and .skip_lines)"},
      {"Id,ID\n1,2\n", "has more than one column \"id\""},
      {"x, \"id\"\n1,2\n", "for spaces before quotes, set .trim"},
  };
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
    assert_pass_fails(s, CSV(s, cases[i][0], TFO_DTYPES(TFO_INT32), .names = TFO_STRINGS("id")), "",
                      TFO_INVALID_ARGUMENT, cases[i][1]);
}

static void a_default_of_nan_keeps_a_number_missing(void **state) {
  TfoScope *s = *state;
  TfoDTypes dtypes = TFO_DTYPES(TFO_STRING, TFO_FLOAT);
  assert_elements(s, CSV(s, " a ,\n,\nb,2\n", dtypes, .defaults = TFO_STRINGS(NULL, "nan")),
                  "\" a \":nan \"\":nan \"b\":2");
}

static void named_columns_are_found_in_each_file(void **state) {
  TfoScope *s = *state;
  TfoOutput first = text_file(s, "first.csv", "\xEF\xBB\xBFid,note,x\n1,-,0.5\n");
  TfoOutput files = tfo_pack(s, TFO_OUTPUTS(first, text_file(s, "second.csv", "x, id\n1.5,2\n")));
  TfoDTypes dtypes = TFO_DTYPES(TFO_DOUBLE, TFO_INT64);
  assert_elements(s, tfo_data_csv(s, files, dtypes, .names = TFO_STRINGS("x", "id")),
                  "0.5:1 1.5:2");
  assert_elements(s, tfo_data_csv(s, first, dtypes, .header = true, .columns = TFO_INTS(2, 0)),
                  "0.5:1");
  assert_pass_fails(s, tfo_data_csv(s, files, dtypes, .names = TFO_STRINGS("x", "key")), "",
                    TFO_INVALID_ARGUMENT,
                    "first.csv, line 1: the header, split at ',' into 3, has no column \"key\"");
}

static void missing_fields_take_their_defaults(void **state) {
  TfoScope *s = *state;
  assert_elements(s,
                  CSV(s, ",NA, NA\n3,,\n", COLUMNS, .missing = "NA",
                      .defaults = TFO_STRINGS("-1", NULL, "0.25")),
                  "-1:\"\":0.25 3:\"\":0.25");
}

static void an_error_names_the_file_the_line_and_the_column(void **state) {
  TfoScope *s = *state;
  const char *cases[][2] = {
      {"2,c,oops", "t.csv, line 4: column 3, \"oops\", is not a valid float"},
      {"2.5,c,1", "t.csv, line 4: column 1, \"2.5\", is not a valid int32"},
      {"2147483648,c,1", "column 1, \"2147483648\", is out of range for int32"},
      {"2,c,1e39", "column 3, \"1e39\", is out of range for float"},
      {"2,c,\"1,5\"", "column 3, \"1,5\", is not a valid float"},
      {"2,c,", "t.csv, line 4: column 3 is missing, and has no default"},
      {"2,c", "t.csv, line 4: it has 2 fields, but the first record has 3"},
      {"2,c,1,", "it has 4 fields"},
      {"2,\"c\"d,1", "t.csv, line 4: column 2 has text after its closing quote"},
      {"2,\"c,1", "t.csv, line 4: a quote is never closed"},
  };
  Reader r = reader_start(s, CSV(s, "", COLUMNS));
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
    char text[100];
    snprintf(text, sizeof text, "1,\"a\nb\",1\n\n%s\n3,d,1\n", cases[i][0]);
    text_file(s, "t.csv", text);
    assert_ok(tfo_data_restart(r.iterator, r.session));
    assert_next_fails(r, "1:\"a\\nb\":1", TFO_INVALID_ARGUMENT, cases[i][1]);
    assert_next(r, EVERYTHING, "3:\"d\":1");
  }
  tfo_session_free(r.session);
  assert_pass_fails(s, CSV(s, "1|a|2\n", COLUMNS), "", TFO_INVALID_ARGUMENT,
                    "line 1: split at ',' it has 1 fields, but 3 are expected");
  assert_pass_fails(s, CSV(s, "n,t,x\n1,a,2\n", COLUMNS), "", TFO_INVALID_ARGUMENT, "set .header");
}

/* Records of three lines, so that some straddle the pieces in which the file is read. */
static void long_files_keep_every_record_and_line_number(void **state) {
  TfoScope *s = *state;
  const char *path = scratch_path("long.csv");
  FILE *file = fopen(path, "w");
  for (int i = 0; i < 1500; i++) fprintf(file, "%100d,\"a\n\nb\"\n", i);
  fputs("bad,x\n", file);
  fclose(file);
  Reader r = reader_start(s, tfo_data_csv(s, tfo_str(s, path), TFO_DTYPES(TFO_INT32, TFO_STRING)));
  for (int i = 0; i < 1500; i++) {
    char expected[32];
    snprintf(expected, sizeof expected, "%d:\"a\\n\\nb\"", i);
    assert_next(r, 1, expected);
  }
  assert_next_fails(r, "", TFO_INVALID_ARGUMENT, "long.csv, line 4501: column 1");
  tfo_session_free(r.session);
}

static void an_open_quote_swallows_only_so_much(void **state) {
  TfoScope *s = *state;
  const char *path = scratch_path("open.csv");
  FILE *file = fopen(path, "w");
  fputs("\"", file);
  for (int i = 0; i <= TFO_DATA_MAX_CSV_BYTES / 1000; i++) fprintf(file, "%1000d\n", i);
  fclose(file);
  assert_pass_fails(s, tfo_data_csv(s, tfo_str(s, path), TFO_DTYPES(TFO_STRING)), "",
                    TFO_INVALID_ARGUMENT, "line 1: a quote is not closed within");
}

static void bad_options_are_refused_at_the_call(void **state) {
  TfoScope *s = *state;
  assert_refused(s, CSV(s, "", TFO_DTYPES(TFO_BOOL)), "component 0: its dtype is bool");
  assert_refused(s, CSV(s, "", COLUMNS, .separator = '\n'), ".separator");
  assert_refused(s, CSV(s, "", COLUMNS, .decimal = ';'), ".decimal must be");
  assert_refused(s, CSV(s, "", COLUMNS, .decimal = ',', .thousands = ","), ".thousands cannot");
  assert_refused(s, CSV(s, "", COLUMNS, .encoding = "Klingon"), "which iconv does not know");
  assert_refused(s, CSV(s, "", COLUMNS, .names = TFO_STRINGS("a")), ".names has 1 items for 3");
  assert_refused(s, CSV(s, "", COLUMNS, .columns = TFO_INTS(0, 1, -1)), "no column -1");
  assert_refused(s, CSV(s, "", COLUMNS, .defaults = TFO_STRINGS("x", "", "1")),
                 "its default, \"x\", is not a valid int32");
}

static void integers_are_read_to_both_ends_of_their_range(void **state) {
  TfoScope *s = *state;
  assert_pass_fails(s, CSV(s, "2147483647\n-2147483648\n-2147483649\n", TFO_DTYPES(TFO_INT32)),
                    "2147483647 -2147483648", TFO_INVALID_ARGUMENT, "is out of range for int32");
  assert_pass_fails(s,
                    CSV(s, "-9223372036854775808\n-9223372036854775809\n", TFO_DTYPES(TFO_INT64)),
                    "-9223372036854775808", TFO_INVALID_ARGUMENT, "is out of range for int64");
}

/* Up to 22 digits, often close to halfway between two floats or two doubles. */
static void write_real(uint64_t *seed, char text[64]) {
  uint64_t bits = next_random(seed), kind = next_random(seed) % 4;
  int power = (int)(next_random(seed) % 120) - 90, digits = (int)(next_random(seed) % 22);
  long double value = kind == 0   ? ldexpl(bits >> 39 | 1 | 1 << 24, power % 30)
                      : kind == 1 ? ldexpl(bits >> 10 | 1 | UINT64_C(1) << 53, power % 12)
                                  : ldexpl(bits, power - 20);
  if (kind < 2) digits = 15 + digits % 5;
  snprintf(text, 64, kind == 3 ? "%.*Lf" : "%.*Le", digits, bits % 3 ? value : -value);
}

static void numbers_are_rounded_as_the_c_library_rounds_them(void **state) {
  enum { COUNT = 40000 };
  TfoScope *s = *state;
  const char *path = scratch_path("reals.csv");
  FILE *file = fopen(path, "w");
  char text[64];
  for (uint64_t seed = 1, i = 0; i < COUNT; i++) {
    write_real(&seed, text);
    fprintf(file, "%s,%s\n", text, text);
  }
  fclose(file);
  TfoData *d = tfo_data_csv(s, tfo_str(s, path), TFO_DTYPES(TFO_FLOAT, TFO_DOUBLE));
  Reader r = reader_start(s, tfo_data_batch(s, d, COUNT));
  TfoTensor *columns[2];
  bool more;
  assert_ok(tfo_data_next(r.iterator, r.session, columns, &more));
  for (uint64_t seed = 1, i = 0; i < COUNT; i++) {
    write_real(&seed, text);
    if (element(columns[0], i) != strtof(text, NULL) ||
        element(columns[1], i) != strtod(text, NULL))
      fail_msg("%s is misread", text);
  }
  tfo_tensor_free(columns[0]);
  tfo_tensor_free(columns[1]);
}

static void components_are_named_after_their_columns(void **state) {
  TfoScope *s = *state;
  TfoData *d = CSV(s, "", COLUMNS, .names = TFO_STRINGS("n", "t", "x"));
  assert_int_equal(tfo_data_find(d, "t"), 1);
  assert_int_equal(tfo_data_find(tfo_data_batch(s, tfo_data_take(s, d, 9), 2), "x"), 2);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      both_modes_test(every_way_of_saving_gives_the_same_records),
      both_modes_test(quotes_hold_separators_quotes_and_lines),
      both_modes_test(named_columns_are_found_in_each_file),
      both_modes_test(a_header_that_lacks_a_name_shows_why),
      both_modes_test(a_default_of_nan_keeps_a_number_missing),
      both_modes_test(missing_fields_take_their_defaults),
      both_modes_test(an_error_names_the_file_the_line_and_the_column),
      both_modes_test(long_files_keep_every_record_and_line_number),
      graph_test(an_open_quote_swallows_only_so_much),
      both_modes_test(bad_options_are_refused_at_the_call),
      graph_test(integers_are_read_to_both_ends_of_their_range),
      eager_test(numbers_are_rounded_as_the_c_library_rounds_them),
      graph_test(components_are_named_after_their_columns),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
