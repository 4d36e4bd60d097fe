/* Files that NumPy itself writes are in tests/interop/command_run_test.py. */
#include <stdlib.h>
#include <string.h>

#include "support/support.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

typedef struct Case {
  int version;
  const char *header;
  TfoBytes data;
  const char *text; /* the tensor, or a part of the error */
  TfoCode code;
} Case;

#define HEADER(dtype, order, shape) \
  "{'descr': '" dtype "', 'fortran_order': " order ", 'shape': " shape ", }\n"
#define PLAIN(dtype, shape) HEADER(dtype, "False", shape)
#define DATA(text) \
  { text, sizeof(text) - 1 }

static const Case cases[] = {
    {1, PLAIN("<f4", "()"), DATA("\0\0\xc0\x3f"), "float[] 1.5", TFO_OK},
    {2, PLAIN(">f4", "(1,)"), DATA("\x3f\xc0\0\0"), "float[1] [1.5]", TFO_OK},
    {3, PLAIN(">i2", "(2,)"), DATA("\1\2\xff\xfe"), "int16[2] [258, -2]", TFO_OK},
    {1, HEADER("|u1", "True", "(2, 3)"), DATA("\1\4\2\5\3\6"), "uint8[2,3] [[1, 2, 3], [4, 5, 6]]",
     TFO_OK},
    {1, PLAIN("|b1", "(2,)"), DATA("\0\2"), "bool[2] [false, true]", TFO_OK},
    {1, PLAIN("<i8", "(0, 3)"), DATA(""), "int64[0,3] []", TFO_OK},
    {1, PLAIN("|S3", "(2,)"), DATA("a\0\0xyz"), "string[2] [\"a\", \"xyz\"]", TFO_OK},
    {1, PLAIN(">U2", "()"), DATA("\0\0\0a\0\0\0\0"), "string[] \"a\"", TFO_OK},
    {1, "{\"shape\":(1L,1L),\"fortran_order\":False,\"descr\":\"|i1\"}", DATA("\7"),
     "int8[1,1] [[7]]", TFO_OK},
    {1, PLAIN("<f4", "(2,)"), DATA("1234"), "is cut short: float[2] takes 8 bytes", TFO_DATA_LOSS},
    {1, PLAIN("|u1", "(1,)"), DATA("12"), "holds more than one array", TFO_DATA_LOSS},
    {1, PLAIN("<f8", "(99999999999,)"), DATA(""), "is cut short", TFO_DATA_LOSS},
    {1, PLAIN("<f4", "(99999999999999999999,)"), DATA(""), "not a tuple of sizes", TFO_DATA_LOSS},
    {1, PLAIN("<f4", "(-1,)"), DATA(""), "not a tuple of sizes", TFO_DATA_LOSS},
    {1, PLAIN("<U1", "()"), DATA("\0\xd8\0\0"), "no Unicode character", TFO_DATA_LOSS},
    {1, PLAIN("<U1", "()"), DATA("\0\0\x11\0"), "no Unicode character", TFO_DATA_LOSS},
    {1, "{'descr': '<f4', 'shape': ()}", DATA("1234"), "it lacks", TFO_DATA_LOSS},
    {1, PLAIN("|S0", "(99999999999,)"), DATA(""), "a width of zero", TFO_UNIMPLEMENTED},
    {1, PLAIN("|O", "(1,)"), DATA(""), "pickled Python objects", TFO_UNIMPLEMENTED},
    {1, PLAIN("<M8[s]", "()"), DATA(""), "no tensor has the dtype '<M8[s]'", TFO_UNIMPLEMENTED},
    {1, "{'descr': [('a', '<f4')]}", DATA(""), "records", TFO_UNIMPLEMENTED},
    {4, PLAIN("<f4", "()"), DATA("1234"), "version 4.0", TFO_UNIMPLEMENTED},
};

enum { CASE_COUNT = sizeof cases / sizeof *cases, ROOM = 256 };

static size_t assemble(const Case *source, uint8_t *file) {
  size_t length = strlen(source->header), start = source->version == 1 ? 10 : 12;
  memcpy(file, (uint8_t[]){0x93, 'N', 'U', 'M', 'P', 'Y', source->version, 0, length, 0, 0, 0},
         start);
  memcpy(file + start, source->header, length);
  memcpy(file + start + length, source->data.data, source->data.size);
  return start + length + source->data.size;
}

static void each_form_is_read_or_explained(void **state) {
  (void)state;
  for (const Case *row = cases; row < cases + CASE_COUNT; row++) {
    uint8_t file[ROOM];
    TfoTensor *tensor;
    TfoError *error = tfo_npy_load_bytes((TfoBytes){file, assemble(row, file)}, &tensor);
    assert_fails(error, row->code, row->code ? row->text : "");
    if (!row->code) assert_tensor(tensor, row->text);
  }
}

static void every_cut_is_an_error(void **state) {
  (void)state;
  uint8_t file[ROOM];
  for (size_t size = assemble(&cases[2], file); size--;) {
    TfoTensor *tensor;
    assert_fails(tfo_npy_load_bytes((TfoBytes){file, size}, &tensor),
                 size < 6 ? TFO_INVALID_ARGUMENT : TFO_DATA_LOSS,
                 size < 6 ? "not a .npy" : "cut short");
  }
}

static void strings_are_written_as_str_unless_they_are_not_utf8(void **state) {
  (void)state;
  const struct {
    const char *value, *dtype;
  } rows[] = {{"n\xc3\xa9", "'<U2'"}, {"n\xe9", "'|S2'"}, {"", "'<U1'"}};
  for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {
    TfoTensor *tensor, *again;
    TfoBytes npy;
    assert_ok(tfo_tensor_new(TFO_STRING, TFO_SCALAR, &rows[i].value, &tensor));
    assert_ok(tfo_npy_save_bytes(tensor, &npy));
    assert_non_null(memmem(npy.data, npy.size, rows[i].dtype, strlen(rows[i].dtype)));
    assert_ok(tfo_npy_save(tensor, scratch_path("text.npy")));
    assert_ok(tfo_npy_load(scratch_path("text.npy"), &again));
    assert_int_equal(tfo_tensor_string(again, 0).size, strlen(rows[i].value));
    assert_memory_equal(tfo_tensor_string(again, 0).data, rows[i].value, strlen(rows[i].value));
    tfo_bytes_free(&npy);
    tfo_tensor_free(tensor);
    tfo_tensor_free(again);
  }
}

static void what_numpy_cannot_hold_is_not_written(void **state) {
  (void)state;
  TfoTensor *tensor;
  assert_ok(tfo_tensor_from_bytes(TFO_SCALAR, &(TfoBytes){"a", 2}, &tensor));
  assert_fails(tfo_npy_save(tensor, scratch_path("no.npy")), TFO_INVALID_ARGUMENT, "ends in a NUL");
  tfo_tensor_free(tensor);
  assert_ok(tfo_tensor_zeros(TFO_BFLOAT16, TFO_SCALAR, &tensor));
  assert_fails(tfo_npy_save(tensor, scratch_path("no.npy")), TFO_UNIMPLEMENTED, "bfloat16");
  tfo_tensor_free(tensor);
  assert_fails(tfo_npy_load(scratch_path("no.npy"), &tensor), TFO_NOT_FOUND, "no.npy");
}

static void mutate(uint64_t *seed, uint8_t *file, size_t *size) {
  static const char alphabet[] = "0123456789,() '<>|SUfiubc";
  size_t at = next_random(seed) % *size;
  switch (next_random(seed) % 5) {
    case 0: file[at] ^= 1 << next_random(seed) % 8; break;
    case 1: *size = at + 1; break;
    case 2: /* a longer header */
      memmove(file + at + 1, file + at, (*size)++ - at);
      file[8]++;
      break;
    default: file[at] = alphabet[next_random(seed) % (sizeof alphabet - 1)];
  }
}

static void seeded_mutations_are_read_soundly_or_refused(void **state) {
  (void)state;
  uint64_t seed = 6;
  for (int round = 0; round < 200000; round++) {
    uint8_t file[ROOM];
    size_t size = assemble(&cases[round % CASE_COUNT], file);
    for (int changes = 1 + round % 3; changes--;) mutate(&seed, file, &size);
    uint8_t *exact = malloc(size); /* so that a sanitizer sees a read past the end */
    assert_int_equal(LLVMFuzzerTestOneInput(memcpy(exact, file, size), size), 0);
    free(exact);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(each_form_is_read_or_explained),
      cmocka_unit_test(every_cut_is_an_error),
      cmocka_unit_test(strings_are_written_as_str_unless_they_are_not_utf8),
      cmocka_unit_test(what_numpy_cannot_hold_is_not_written),
      cmocka_unit_test(seeded_mutations_are_read_soundly_or_refused),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
