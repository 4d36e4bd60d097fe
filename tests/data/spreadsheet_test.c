/* CSV files as spreadsheets and people save them. */
#include <string.h>

#include "data/reader.h"

#define COLUMNS TFO_DTYPES(TFO_INT32, TFO_STRING, TFO_FLOAT)
#define CSV(s, ...) tfo_data_csv(s, text_file(s, "t.csv", ""), __VA_ARGS__)
#define NAMES TFO_STRINGS("id", "item", "unit_price")

static const char clean[] = "1:\"a b\":0.5 2:\"c\":1234.25";

/* The dataset gives `elements` from `text`, and then the end or else an error with `message`. */
#define assert_reads(r, text, elements, message) check_reads(r, text, elements, message, WHERE)

static void check_reads(Reader r, const char *text, const char *elements, const char *message,
                        const char *file, int line) {
  write_file(scratch_path("t.csv"), text, strlen(text));
  assert_ok(tfo_data_restart(r.iterator, r.session));
  check_next(r, EVERYTHING, elements, *message ? TFO_INVALID_ARGUMENT : TFO_OK, message, file,
             line);
}

static void a_file_with_a_header_needs_no_option(void **state) {
  TfoScope *s = *state;
  const char *forms[] = {
      "id,item,unit_price\r1,a b,0.5\r2,c,1234.25\r",
      "id;item;unit_price\n1;a b;0.5\n2;c;1234.25\n",
      "id;item;unit_price\r\n1;a b;0,5\r\n2;c;1234,25\r\n",
      "\"id\";\"item\";\"unit_price\"\n\"1\";\"a b\";\"0,5\"\n\"2\";\"c\";\"1234,25\"\n",
      "id\titem\tunit_price\n1\ta b\t0,5\n2\tc\t1234,25\n",
      " ID , Item,Unit Price \n1,a b,0.5\n2,c,1234.25\n",
      "Prices,,\n,,\nid,item,unit_price\n1,a b,0.5\n2,c,1234.25\n",
      "Prices, March\n\n# 12\" \"nails\nid;item;unit_price\n1;a b;0,5\n2;c;1234,25\n",
      "id,item,unit_price\n1.0,a b,0.5\n2.00,c,1234.25\n",
      "sep=;\nid;item;unit_price\n1;a b;0,5\n2;c;1234,25\n",
      "id,item,unit_price,\n1,a b,0.5,\n2,c,1234.25,\n",
      "id,item\r,unit_price\r\r\n1,a b\r,0.5\r\r\n2,c\r,1234.25\r\r\n",
  };
  Reader named = reader_start(s, CSV(s, COLUMNS, .names = NAMES));
  Reader unnamed = reader_start(s, CSV(s, COLUMNS, .header = true));
  for (size_t i = 0; i < sizeof forms / sizeof *forms; i++) {
    assert_reads(named, forms[i], clean, "");
    assert_reads(unnamed, forms[i], clean, "");
  }
}

static void a_row_of_data_is_never_taken_for_a_header(void **state) {
  TfoScope *s = *state;
  Reader r = reader_start(s, CSV(s, COLUMNS, .header = true));
  assert_reads(r, "id,,\n1,a b,0.5\n2,c,1234.25\n", clean, "");
  assert_reads(r, "item,price\n1,a b,0.5\n", "", "line 1: split at ',' it has 2 fields, but 3");
  r = reader_start(s, CSV(s, TFO_DTYPES(TFO_STRING, TFO_STRING), .header = true));
  assert_reads(r, "Words;\nen;de\none;eins\n", "", "line 1: it may be a title or the header; use");
  assert_reads(r, "en,\none,eins\n", "\"one\":\"eins\"", "");
  assert_reads(r, ",de\none,eins\n", "\"one\":\"eins\"", "");
  r = reader_start(s, CSV(s, TFO_DTYPES(TFO_STRING), .header = true, .columns = TFO_INTS(0)));
  assert_reads(r, "en;de\none;eins\n", "\"one\"", "");
}

static void a_file_without_a_header_is_split_where_it_fits(void **state) {
  TfoScope *s = *state;
  Reader r = reader_start(s, CSV(s, COLUMNS));
  assert_reads(r, "1;a b;0,5\n2;c;1234,25\n", clean, "");
  assert_reads(r, "Prices\n1,a b,0.5\n", "", "line 1: split at ',' it has 1 fields, but 3 are");
  assert_next(r, EVERYTHING, "1:\"a b\":0.5");
  assert_reads(r, "1,a,2,\n3,b,4,5\n", "1:\"a\":2", "line 2: it has 4 fields, but 3 are expected");

  TfoDTypes pair = TFO_DTYPES(TFO_STRING, TFO_FLOAT);
  r = reader_start(s, CSV(s, pair));
  assert_reads(r, "a;1,5\n\nb;2,5", "", "line 1: it can be split at ',' or at ';'; set .decimal");
  assert_reads(r, "a;1,5\n\nb;2,5\nc,7\n", "\"a;1\":5 \"b;2\":5 \"c\":7", "");
  assert_reads(r, "a;1,5\nb;2,5\nc;7\n", "\"a\":1.5 \"b\":2.5 \"c\":7", "");
  assert_reads(reader_start(s, CSV(s, pair, .decimal = '.')), "a;1,5\n", "\"a;1\":5", "");
  assert_reads(reader_start(s, CSV(s, pair, .decimal = ',')), "a;1,5\n", "\"a\":1.5", "");
}

static void a_mark_that_may_be_of_thousands_is_not_guessed(void **state) {
  TfoScope *s = *state;
  TfoDTypes pair = TFO_DTYPES(TFO_INT32, TFO_DOUBLE);
  const char *advice = "; see .decimal and .thousands";
  Reader r = reader_start(s, CSV(s, pair, .header = true));
  assert_reads(r, "n;x\n1;1,234\n", "1:1.234", "");
  assert_reads(r, "n;x\n1;0.125\n2;1.234\n", "1:0.125 2:1.234", "");
  assert_reads(r, "n;x\n1;1.234\n", "", advice);
  assert_reads(r, "n;x\n1;2,5\n2;1.234\n", "1:2.5", advice);
  assert_reads(r, "n;x\n1;1.234,5\n", "", advice);
  assert_reads(r, "n;x\n1.000;2\n", "", advice);
  assert_reads(r, "n\tx\n1\t1,234\n", "", advice);
  assert_reads(r, "n,x\n1,\"2,5\"\n", "", advice);
  assert_reads(r, "n,x\n\"1,000\",2\n", "", advice);
  assert_reads(reader_start(s, CSV(s, pair, .separator = ';')), "1;1.234\n", "1:1.234", "");
  assert_reads(reader_start(s, CSV(s, pair, .decimal = ',')), "1,\"2,5\"\n", "1:2.5", "");

  r = reader_start(s, CSV(s, pair, .thousands = "."));
  assert_reads(r, "1.000;-1.234.567,125\n2;1.234\n3;1.23\n", "1000:-1234567.125 2:1234", advice);
  r = reader_start(s, CSV(s, pair, .thousands = "\u00A0"));
  assert_reads(r, "1\u00A0000;1\u00A0234,5\n", "1000:1234.5", "");
}

static void the_error_names_the_option_that_reads_the_file(void **state) {
  TfoScope *s = *state;
  const char *empty_rows = "1,a b,0.5\n,,\n2,c,1234.25\n, ,\"\"\n,\n";
  const char *spaced = "1, \"a b\" , 0.5\n2, c , \"1234.25\"\n";
  Reader r = reader_start(s, CSV(s, COLUMNS));
  assert_reads(r, empty_rows, "1:\"a b\":0.5", "set .skip_empty_rows");
  assert_reads(r, "1, a, \"2\"\n", "", "see .quotes and .trim");
  assert_reads(r, "1,a,2\n2,b,n/a\n", "1:\"a\":2", "see .missing");
  r = reader_start(s, CSV(s, COLUMNS, .skip_empty_rows = true, .trim = true));
  assert_reads(r, empty_rows, clean, "");
  assert_reads(r, spaced, clean, "");
  assert_reads(r, "1, \" a,\n\",2\n", "1:\" a,\\n\":2", "");

  TfoStrings size = TFO_STRINGS("Gr\u00F6\u00DFe");
  const char *western =
      "Gr\xF6\xDF"
      "e\n7\n";
  r = reader_start(s, CSV(s, TFO_DTYPES(TFO_INT32), .names = size));
  assert_reads(r, western, "", "set .encoding");
  r = reader_start(s, CSV(s, TFO_DTYPES(TFO_INT32), .names = size, .encoding = "LATIN1"));
  assert_reads(r, western, "7", "");
}

static void one_column_does_not_answer_to_two_names(void **state) {
  TfoScope *s = *state;
  Reader r =
      reader_start(s, CSV(s, TFO_DTYPES(TFO_INT32, TFO_INT32), .names = TFO_STRINGS("t", "T")));
  assert_reads(r, "T,t\n1,2\n", "2:1", "");
  assert_reads(r, "t,u\n1,2\n", "", "has no column \"T\"");
}

int main(void) {
  const struct CMUnitTest tests[] = {
      eager_test(a_file_with_a_header_needs_no_option),
      eager_test(a_row_of_data_is_never_taken_for_a_header),
      eager_test(a_file_without_a_header_is_split_where_it_fits),
      eager_test(a_mark_that_may_be_of_thousands_is_not_guessed),
      eager_test(the_error_names_the_option_that_reads_the_file),
      eager_test(one_column_does_not_answer_to_two_names),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
