/* Files and single tensors. With a FOLDER, this only writes seeds for file_fuzz there. */
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zip.h>

#include "support/support.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define INDEX "{\"metadata\": {\"total_size\": 1}, \"weight_map\": {\"w\": \"a.safetensors\"}}"
#define TENSOR(key, dtype, shape, offsets) \
  "\"" key "\":{\"dtype\":\"" dtype "\",\"shape\":[" shape "],\"data_offsets\":[" offsets "]}"

static const char *const samples[] = {"plain.npz", "packed.npz", "plain.safetensors"};

typedef struct Contents {
  unsigned char bytes[4096];
  size_t size;
} Contents;

static Contents contents_of(const char *path) {
  Contents contents;
  FILE *file = fopen(path, "rb");
  assert_non_null(file);
  contents.size = fread(contents.bytes, 1, sizeof contents.bytes, file);
  assert_true(feof(file));
  fclose(file);
  return contents;
}

static const char *write_sample(const char *path) {
  TfoTensor *matrix, *flags, *step, *empty;
  assert_ok(tfo_tensor_new(TFO_FLOAT, TFO_SHAPE(2, 2), (float[]){1, 2, 3, 4.5f}, &matrix));
  assert_ok(tfo_tensor_new(TFO_BOOL, TFO_SHAPE(3), (bool[]){true, false, true}, &flags));
  assert_ok(tfo_tensor_new(TFO_INT64, TFO_SCALAR, (int64_t[]){-7}, &step));
  assert_ok(tfo_tensor_zeros(TFO_HALF, TFO_SHAPE(0, 3), &empty));
  size_t notes = strstr(path, ".safetensors") ? 1 : 0;
  assert_ok(tfo_weights_write(
      path, TFO_STRINGS("z/größe", "flags", "step", "a.b"), TFO_TENSORS(matrix, flags, step, empty),
      .compress = strstr(path, "packed"), .metadata_keys = {TFO_STRINGS("format").data, notes},
      .metadata_values = {TFO_STRINGS("\"pt\"\n").data, notes}));
  tfo_tensor_free(matrix), tfo_tensor_free(flags), tfo_tensor_free(step), tfo_tensor_free(empty);
  return path;
}

static TfoTensor *read_one(TfoWeights *weights, const char *key) {
  TfoTensor *tensor;
  assert_ok(tfo_weights_read(weights, key, &tensor));
  return tensor;
}

/* The first error in opening a file and reading all of it. */
static TfoError *read_all(const char *path) {
  TfoWeights *weights;
  TfoError *error = tfo_weights_open(path, &weights);
  for (size_t i = 0; !error && i < tfo_weights_keys(weights).count; i++) {
    TfoTensor *tensor;
    error = tfo_weights_read(weights, tfo_weights_keys(weights).data[i], &tensor);
    tfo_tensor_free(tensor);
  }
  tfo_weights_free(weights);
  return error;
}

static TfoError *read_bytes(const void *bytes, size_t size) {
  static const char *path;
  if (!path) path = scratch_path("bytes");
  unlink(path);
  write_file(path, bytes, size);
  return read_all(path);
}

static const char *write_safetensors(const char *name, const char *header, size_t data_size) {
  char bytes[1024] = {0};
  uint64_t size = strlen(header);
  memcpy(bytes, &size, sizeof size);
  memcpy(bytes + sizeof size, header, size + 1);
  write_file(scratch_path("%s", name), bytes, sizeof size + size + data_size);
  return scratch_path("%s", name);
}

static void tensors_are_listed_and_read_from_the_file_as_it_was_opened(void **state) {
  (void)state;
  for (size_t i = 0; i < 3; i++) {
    const char *path = write_sample(scratch_path("%s", samples[i]));
    TfoWeights *weights;
    assert_ok(tfo_weights_open(path, &weights));
    TfoTensor *step = read_one(weights, "step");
    assert_ok(tfo_weights_write(path, TFO_STRINGS("other"), TFO_TENSORS(step)));
    assert_tensor(step, "int64[] -7");
    assert_int_equal(tfo_weights_keys(weights).count, 4);
    assert_string_equal(tfo_weights_keys(weights).data[3], "z/größe");
    assert_int_equal(tfo_weights_specs(weights).data[0].dtype, TFO_HALF);
    assert_int_equal(tfo_weights_specs(weights).data[0].shape.dims[1], 3);
    assert_tensor(read_one(weights, "z/größe"), "float[2,2] [[1, 2], [3, 4.5]]");
    assert_tensor(read_one(weights, "flags"), "bool[3] [true, false, true]");
    assert_tensor(read_one(weights, "a.b"), "half[0,3] []");
    assert_fails(tfo_weights_read(weights, "other", &step), TFO_NOT_FOUND, "has no key 'other'");
    assert_int_equal(tfo_weights_metadata_keys(weights).count, i == 2);
    if (i == 2) assert_string_equal(tfo_weights_metadata(weights, "format"), "\"pt\"\n");
    assert_null(tfo_weights_metadata(weights, "absent"));
    tfo_weights_free(weights);
  }
}

static void each_fault_of_a_safetensors_header_is_named(void **state) {
  (void)state;
  static const struct {
    const char *header;
    size_t data_size;
    const char *text;
  } cases[] = {
      {"{" TENSOR("a", "U8", "4", "0,4") "," TENSOR("b", "U8", "4", "2,6") "}", 6, "overlap"},
      {"{" TENSOR("a", "U8", "4", "0,4") "," TENSOR("b", "U8", "4", "0,4") "}", 4, "overlap"},
      {"{" TENSOR("a", "U8", "4", "2,6") "}", 6, "2 bytes before 'a' belong to no tensor"},
      {"{" TENSOR("a", "U8", "4", "0,4") "}", 5, "too long"},
      {"{" TENSOR("a", "U8", "1099511627776", "0,1099511627776") "}", 5, "cut short"},
      {"{" TENSOR("a", "F32", "4", "0,4") "}", 4, "float[4] takes 16 bytes"},
      {"{" TENSOR("a", "F32", "4611686018427387904", "0,0") "}", 0, "too many elements"},
      {"{" TENSOR("a", "U8", "4294967296,4294967296", "0,0") "}", 0, "too many elements"},
      {"{" TENSOR("a", "U8", "-1", "0,1") "}", 1, "'a' in the header: its shape"},
      {"{" TENSOR("a", "U8", "1.0", "0,1") "}", 1, "its shape"},
      {"{" TENSOR("a", "U8", "1", "1,0") "}", 1, "its data_offsets"},
      {"{" TENSOR("a", "U8", "1", "0") "}", 1, "its data_offsets"},
      {"{" TENSOR("a", "U8", "", "0,1") "," TENSOR("a", "U8", "", "1,2") "}", 2, "duplicate"},
      {"{\"a\": 3}", 0, "it has no dtype"},
      {"{\"__metadata__\": {\"n\": 3}}", 0, "its 'n' is not a string"},
      {"{\"\xff\": 3}", 0, "the header is damaged"},
  };
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
    assert_fails(read_all(write_safetensors("bad", cases[i].header, cases[i].data_size)),
                 TFO_DATA_LOSS, cases[i].text);
  assert_ok(read_all(write_safetensors("odd", " {\"__metadata__\": null}  ", 0)));
}

static void a_dtype_that_no_tensor_has_leaves_the_others_readable(void **state) {
  (void)state;
  const char *header = "{" TENSOR("a", "F4", "2", "0,1") "," TENSOR("b", "I8", "", "1,2") "}";
  TfoWeights *weights;
  assert_ok(tfo_weights_open(write_safetensors("mixed", header, 2), &weights));
  assert_int_equal(tfo_weights_specs(weights).data[0].dtype, TFO_NO_DTYPE);
  assert_fails(tfo_weights_read(weights, "a", &(TfoTensor *){0}), TFO_UNIMPLEMENTED, "'F4'");
  assert_tensor(read_one(weights, "b"), "int8[] 0");
  tfo_weights_free(weights);
}

/* 123 is the code of a brace, with which an index starts too. */
static void a_header_of_123_bytes_is_no_index(void **state) {
  (void)state;
  char header[124];
  snprintf(header, sizeof header, "%-123s", "{" TENSOR("a", "U8", "", "0,1") "}");
  assert_ok(read_all(write_safetensors("brace", header, 1)));
}

static void a_huge_header_is_refused_unread(void **state) {
  (void)state;
  const char *path = scratch_path("huge");
  write_file(path, "\0\0\0\x40\0\0\0\0{", 9);
  assert_fails(read_all(path), TFO_DATA_LOSS, "its header takes 1073741824 bytes");
  assert_int_equal(truncate(path, INT32_MAX), 0);
  assert_fails(read_all(path), TFO_OUT_OF_RANGE, "past the limit of 16777216");
  assert_fails(read_bytes("\xff\xff\xff\xff\xff\xff\xff\xff{}", 10), TFO_DATA_LOSS, "cut short");
}

static TfoError *read_index(const char *text) {
  write_file(scratch_path("shards/model.safetensors.index.json"), text, strlen(text));
  return read_all(scratch_path("shards"));
}

static void an_index_joins_its_shards(void **state) {
  (void)state;
  assert_int_equal(mkdir(scratch_path("shards"), 0777), 0);
  assert_fails(read_all(scratch_path("shards")), TFO_NOT_FOUND, "neither model.safetensors nor");
  write_sample(scratch_path("shards/1.safetensors"));
  write_sample(scratch_path("shards/copy.safetensors"));
  write_safetensors("shards/2", "{" TENSOR("w", "I16", "1", "0,2") "}", 2);
  write_file(scratch_path("shards/3"), "version https://git-lfs.github.com/spec/v1\n", 43);
#define MAP(pairs) "{\"weight_map\": {" pairs "}}"
  assert_ok(read_index("\xEF\xBB\xBF\r\n" MAP("\"w\": \"2\", \"step\": \"1.safetensors\"")));
  TfoWeights *weights;
  assert_ok(tfo_weights_open(scratch_path("shards/model.safetensors.index.json"), &weights));
  assert_tensor(read_one(weights, "w"), "int16[1] [0]");
  assert_tensor(read_one(weights, "step"), "int64[] -7");
  tfo_weights_free(weights);
  assert_fails(read_index(MAP("\"x\": \"2\"")), TFO_DATA_LOSS, "the shard 2 lacks 'x'");
  assert_fails(read_index(MAP("\"w\": \"3\"")), TFO_DATA_LOSS, "3: this is a Git LFS");
  assert_fails(read_index(MAP("\"w\": \"4\"")), TFO_NOT_FOUND, "shards/4");
  assert_fails(read_index(MAP("\"w\": \"../shards/2\"")), TFO_INVALID_ARGUMENT, "beside the index");
  assert_fails(read_index(MAP("\"w\": 2")), TFO_DATA_LOSS, "names no shard for 'w'");
  assert_fails(read_index(MAP("\"step\": \"1.safetensors\", \"flags\": \"copy.safetensors\"")),
               TFO_DATA_LOSS, "two tensors have the key");
  assert_fails(read_index("{\"n_layer\": 6}"), TFO_INVALID_ARGUMENT, "no index of shards");
}

static const char *write_zip(const char *member) {
  const char *path = scratch_path("other.zip");
  zip_t *archive = zip_open(path, ZIP_CREATE | ZIP_TRUNCATE, NULL);
  assert_true(zip_file_add(archive, member, zip_source_buffer(archive, "text", 4, 0), 0) >= 0);
  assert_int_equal(zip_close(archive), 0);
  return path;
}

static void another_kind_of_file_is_named(void **state) {
  (void)state;
#define READ(text) read_bytes(text, sizeof(text) - 1)
  assert_fails(READ("version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 1\n"),
               TFO_DATA_LOSS, "git lfs pull");
  assert_fails(READ("\x80\2\x8a\n\x6c\xfc\x9c\x46\xf9 j\xa8P\x19."), TFO_INVALID_ARGUMENT,
               "a PyTorch file");
  assert_fails(read_all(write_zip("archive/data.pkl")), TFO_INVALID_ARGUMENT, "save_file");
  assert_fails(read_all(write_zip("metadata.json")), TFO_INVALID_ARGUMENT, "a Keras model");
  assert_fails(read_all(write_zip("w.npy")), TFO_INVALID_ARGUMENT, "'w.npy': this is not a .npy");
  assert_fails(READ("\x89HDF\r\n\x1a\n\0\0\0\0"), TFO_INVALID_ARGUMENT, "numpy.savez");
  assert_fails(READ("\x93NUMPY\1\0v\0{'descr'"), TFO_INVALID_ARGUMENT, "tfo_npy_load");
  assert_fails(READ("some other text"), TFO_INVALID_ARGUMENT, "not a .npz or safetensors file");
  assert_fails(READ(""), TFO_DATA_LOSS, "empty");
  assert_int_equal(mkfifo(scratch_path("pipe"), 0666), 0);
  assert_fails(read_all(scratch_path("pipe")), TFO_FAILED_PRECONDITION, "not a regular file");
}

static void a_file_that_is_cut_anywhere_is_refused(void **state) {
  (void)state;
  for (size_t i = 0; i < 3; i++) {
    Contents whole = contents_of(write_sample(scratch_path("%s", samples[i])));
    for (size_t size = 9; size < whole.size; size++)
      assert_fails(read_bytes(whole.bytes, size), TFO_DATA_LOSS, "cut short");
  }
}

static void a_changed_value_fails_an_archives_checksum(void **state) {
  (void)state;
  Contents file = contents_of(write_sample(scratch_path("plain.npz")));
  unsigned char *value = memmem(file.bytes, file.size, &(float){4.5f}, sizeof(float));
  assert_non_null(value);
  *value ^= 1;
  assert_fails(read_bytes(file.bytes, file.size), TFO_DATA_LOSS, "CRC");
}

static void seeded_mutations_are_read_or_refused(void **state) {
  (void)state;
  uint64_t seed = 1;
  Contents seeds[4] = {[3] = {INDEX, sizeof INDEX - 1}};
  for (size_t i = 0; i < 3; i++)
    seeds[i] = contents_of(write_sample(scratch_path("%s", samples[i])));
  for (int round = 0; round < 4000; round++) {
    Contents file = seeds[round % 4];
    for (int changes = 1 + round % 3; changes; changes--) {
      uint64_t random = next_random(&seed);
      unsigned char *byte = &file.bytes[(random >> 16) % file.size];
      *byte = random & 256 ? (unsigned char)random : (unsigned char)"0129-,]\xff"[random % 9];
    }
    assert_int_equal(LLVMFuzzerTestOneInput(file.bytes, file.size), 0);
  }
}

static void what_cannot_be_written_leaves_the_old_file(void **state) {
  (void)state;
  const char *npz = write_sample(scratch_path("old.NPZ"));
  const char *safe = write_sample(scratch_path("old.safetensors"));
  Contents before[] = {contents_of(npz), contents_of(safe)};
  TfoTensor *text, *brain;
  assert_ok(tfo_tensor_zeros(TFO_STRING, TFO_SCALAR, &text));
  assert_ok(tfo_tensor_zeros(TFO_BFLOAT16, TFO_SCALAR, &brain));
  TfoStrings a = TFO_STRINGS("a"), bad = TFO_STRINGS("\xff");
  TfoTensors one = TFO_TENSORS(brain), two = TFO_TENSORS(brain, brain);
  assert_fails(tfo_weights_write(npz, a, one), TFO_UNIMPLEMENTED, "no dtype for bfloat16");
  assert_fails(tfo_weights_write(safe, a, TFO_TENSORS(text)), TFO_UNIMPLEMENTED, "for string");
  const struct {
    TfoError *error;
    const char *text;
  } cases[] = {
      {tfo_weights_write(scratch_path("w.bin"), a, one), "must end in .npz or .safetensors"},
      {tfo_weights_write(NULL, a, one), "the path is NULL"},
      {tfo_weights_write(safe, a, two), "2 tensors, but 1 keys"},
      {tfo_weights_write(safe, TFO_STRINGS("a", "a"), two), "'a' is among the keys twice"},
      {tfo_weights_write(safe, bad, one), "not UTF-8"},
      {tfo_weights_write(safe, TFO_STRINGS(NULL), one), "item 0 of the keys is NULL"},
      {tfo_weights_write(safe, ((TfoStrings){NULL, 1}), one), "the list of keys is NULL"},
      {tfo_weights_write(safe, a, TFO_TENSORS(NULL)), "item 0 of the tensors is NULL"},
      {tfo_weights_write(safe, TFO_NO_STRINGS, TFO_NO_TENSORS), "there are no tensors"},
      {tfo_weights_write(safe, TFO_STRINGS("__metadata__"), one), "for itself"},
      {tfo_weights_write(safe, a, one, .compress = true), "cannot be compressed"},
      {tfo_weights_write(safe, a, one, .dtype = TFO_INT8), "'dtype' is int8"},
      {tfo_weights_write(safe, a, one, .metadata_keys = a), "0 metadata values, but 1 keys"},
      {tfo_weights_write(safe, a, one, .metadata_keys = a, .metadata_values = bad), "not UTF-8"},
      {tfo_weights_write(npz, a, one, .metadata_keys = a, .metadata_values = a), "no metadata"},
      {tfo_weights_write(safe, a, one, .field_count = 0), "uninitialised"},
      {tfo_weights_open(NULL, &(TfoWeights *){0}), "NULL"},
      {tfo_weights_open(safe, NULL), "NULL"},
      {tfo_weights_read(NULL, "a", &(TfoTensor *){0}), "NULL"},
  };
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
    assert_fails(cases[i].error, TFO_INVALID_ARGUMENT, cases[i].text);
  assert_memory_equal(contents_of(npz).bytes, before[0].bytes, before[0].size);
  assert_memory_equal(contents_of(safe).bytes, before[1].bytes, before[1].size);
  tfo_tensor_free(text);
  tfo_tensor_free(brain);
}

static void write_seeds(const char *folder) {
  assert_int_equal(chdir(folder), 0);
  for (size_t i = 0; i < 3; i++) write_sample(samples[i]);
  write_file("index.json", INDEX, strlen(INDEX));
}

int main(int argc, char **argv) {
  if (argc == 2) {
    write_seeds(argv[1]);
    return 0;
  }
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(tensors_are_listed_and_read_from_the_file_as_it_was_opened),
      cmocka_unit_test(each_fault_of_a_safetensors_header_is_named),
      cmocka_unit_test(a_dtype_that_no_tensor_has_leaves_the_others_readable),
      cmocka_unit_test(a_header_of_123_bytes_is_no_index),
      cmocka_unit_test(a_huge_header_is_refused_unread),
      cmocka_unit_test(an_index_joins_its_shards),
      cmocka_unit_test(another_kind_of_file_is_named),
      cmocka_unit_test(a_file_that_is_cut_anywhere_is_refused),
      cmocka_unit_test(a_changed_value_fails_an_archives_checksum),
      cmocka_unit_test(seeded_mutations_are_read_or_refused),
      cmocka_unit_test(what_cannot_be_written_leaves_the_old_file),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
