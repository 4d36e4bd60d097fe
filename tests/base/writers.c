#include "writers.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

/* Enough for several of stdio's buffers. */
enum { WIDTH = 2500, RECORDS = 5, ELEMENTS = 20 };

/* Version v is y = x w + 10 v, where each weight is v. Its asset holds the digit v. */
typedef struct Sample {
  TfoScope *scope;
  TfoSession *session;
  TfoOutput x, y, asset, note;
  TfoTensor *weights;
  TfoModel *model;
} Sample;

static Sample samples[3];
static TfoScope *eager;
static TfoDataIterator *counter;

static TfoBytes file_contents(const char *path) {
  FILE *file = fopen(path, "rb");
  assert_non_null(file);
  assert_int_equal(fseek(file, 0, SEEK_END), 0);
  size_t size = ftell(file);
  char *data = malloc(size + 1);
  assert_int_equal(fseek(file, 0, SEEK_SET), 0);
  assert_int_equal(fread(data, 1, size, file), size);
  fclose(file);
  return (TfoBytes){data, size};
}

/* The one value of all elements. Frees the tensor. */
static int uniform_value(TfoTensor *tensor) {
  assert_int_equal(tfo_tensor_count(tensor), WIDTH);
  const float *values = tfo_tensor_data(tensor);
  int value = (int)values[0];
  assert_memory_equal(values, values + 1, (WIDTH - 1) * sizeof *values);
  tfo_tensor_free(tensor);
  return value;
}

static TfoError *write_npy(const char *path, int version) {
  return tfo_npy_save(samples[version].weights, path);
}

static int read_npy(const char *path) {
  TfoTensor *tensor;
  assert_ok(tfo_npy_load(path, &tensor));
  return uniform_value(tensor);
}

static TfoError *write_records_as(const char *path, int version, const char *compression) {
  TfoRecordWriter *writer;
  TfoError *error = tfo_record_writer_new(path, compression, &writer);
  TfoBytes record = {tfo_tensor_data(samples[version].weights), WIDTH};
  for (int i = 0; !error && i < RECORDS; i++) error = tfo_record_write(writer, record);
  if (!error) error = tfo_record_writer_finish(writer);
  tfo_record_writer_free(writer);
  return error;
}

static TfoError *write_records(const char *path, int version) {
  return write_records_as(path, version, "");
}

static TfoError *write_gzip(const char *path, int version) {
  return write_records_as(path, version, "GZIP");
}

static int read_records(const char *path) {
  TfoRecordReader *reader;
  assert_ok(tfo_record_reader_new(path, &reader));
  float sum = 0, first;
  TfoBytes record;
  bool more;
  for (int i = 0; i <= RECORDS; i++) {
    assert_ok(tfo_record_read(reader, &record, &more));
    assert_int_equal(more, i < RECORDS);
    if (more) sum += *(float *)memcpy(&first, record.data, sizeof first);
  }
  tfo_record_reader_free(reader);
  assert_int_equal((int)sum % RECORDS, 0);
  return (int)sum / RECORDS;
}

static TfoError *append_record(const char *path, int version) {
  TfoRecordWriter *writer;
  TfoError *error = tfo_record_writer_append(path, "", &writer);
  if (!error) error = tfo_record_write(writer, (TfoBytes){&version, sizeof version});
  if (!error) error = tfo_record_writer_finish(writer);
  tfo_record_writer_free(writer);
  return error;
}

static int read_last_record(const char *path) {
  TfoRecordReader *reader;
  assert_ok(tfo_record_reader_new(path, &reader));
  int version = 0;
  for (bool more = true; more;) {
    TfoBytes record;
    assert_ok(tfo_record_read(reader, &record, &more));
    if (more) memcpy(&version, record.data, sizeof version);
  }
  tfo_record_reader_free(reader);
  return version;
}

static TfoError *write_graph(const char *path, int version) {
  TfoScope *s = tfo_scope_new();
  tfo_constant(s, TFO_FLOAT, TFO_SHAPE(WIDTH), tfo_tensor_data(samples[version].weights));
  tfo_no_op(s, .name = version == 1 ? "one" : "two");
  TfoError *error = tfo_graph_save(s, path);
  tfo_scope_free(s);
  return error;
}

static int read_graph(const char *path) {
  TfoScope *s = tfo_scope_new();
  assert_ok(tfo_graph_load(s, path));
  int version = 0;
  for (TfoOp *op = NULL; (op = tfo_scope_next_op(s, op));)
    version += !strcmp(tfo_op_name(op), "one") + 2 * !strcmp(tfo_op_name(op), "two");
  tfo_scope_free(s);
  return version;
}

static int next_number(TfoDataIterator *iterator) {
  TfoTensor *value;
  bool more;
  assert_ok(tfo_data_next(iterator, NULL, &value, &more));
  int number = more ? (int)element(value, 0) : -1;
  tfo_tensor_free(value);
  return number;
}

static TfoError *write_position(const char *path, int version) {
  assert_ok(tfo_data_restart(counter, NULL));
  for (int i = 0; i < version; i++) next_number(counter);
  return tfo_data_save(counter, NULL, path);
}

static int read_position(const char *path) {
  assert_ok(tfo_data_restart(counter, NULL));
  assert_ok(tfo_data_restore(counter, NULL, path));
  return next_number(counter);
}

static TfoError *write_checkpoint(const char *path, int version) {
  return tfo_checkpoint_save(samples[version].scope, samples[version].session, path, NULL);
}

static int read_checkpoint(const char *path) {
  TfoCheckpoint *checkpoint;
  TfoTensor *weights, *other;
  assert_ok(tfo_checkpoint_open(path, &checkpoint));
  assert_ok(tfo_checkpoint_read(checkpoint, "w", &weights));
  assert_ok(tfo_checkpoint_read(checkpoint, "other", &other));
  tfo_checkpoint_free(checkpoint);
  int version = uniform_value(weights);
  assert_int_equal(uniform_value(other), version);
  return version;
}

static TfoError *write_weights_as(const char *path, int version, const char *ending) {
  char name[PATH_MAX];
  snprintf(name, sizeof name, "%s%s", path, ending);
  return tfo_weights_save(samples[version].scope, samples[version].session, name);
}

static int read_weights_as(const char *path, const char *ending) {
  char name[PATH_MAX];
  snprintf(name, sizeof name, "%s%s", path, ending);
  TfoWeights *file;
  TfoTensor *weights, *other;
  assert_ok(tfo_weights_open(name, &file));
  assert_ok(tfo_weights_read(file, "w", &weights));
  assert_ok(tfo_weights_read(file, "other", &other));
  tfo_weights_free(file);
  int version = uniform_value(weights);
  assert_int_equal(uniform_value(other), version);
  return version;
}

static TfoError *write_npz(const char *path, int version) {
  return write_weights_as(path, version, ".npz");
}

static int read_npz(const char *path) { return read_weights_as(path, ".npz"); }

static TfoError *write_safetensors(const char *path, int version) {
  return write_weights_as(path, version, ".safetensors");
}

static int read_safetensors(const char *path) { return read_weights_as(path, ".safetensors"); }

static TfoError *write_series(const char *path, int version) {
  const Sample *sample = &samples[version];
  return tfo_checkpoint_save_numbered(sample->scope, sample->session, path, version, 1, NULL);
}

static int read_series(const char *path) {
  char *prefix;
  int64_t number;
  assert_ok(tfo_checkpoint_latest(path, &prefix, &number));
  assert_int_equal(read_checkpoint(prefix), number);
  free(prefix);
  return (int)number;
}

static TfoError *write_export(const char *path, int version) {
  const Sample *sample = &samples[version];
  TfoExportOptions options = TFO_EXPORT_DEFAULTS;
  options.assets = TFO_OUTPUTS(sample->asset);
  TfoSignatures signatures =
      TFO_SIGNATURES({"serving_default", TFO_PORTS({"x", sample->x}), TFO_PORTS({"y", sample->y})},
                     {"note", TFO_NO_PORTS, TFO_PORTS({"note", sample->note})});
  return tfo_model_export(sample->session, path, signatures, &options);
}

static TfoError *write_loaded(const char *path, int version) {
  return tfo_model_save(samples[version].model, path);
}

static int read_model(const char *path) {
  TfoModel *model;
  TfoTensor *y, *note;
  assert_ok(tfo_model_load(path, NULL, &model));
  assert_ok(
      tfo_model_call(model, NULL, TFO_ARGUMENTS({"x", samples[1].weights}), TFO_STRINGS("y"), &y));
  assert_ok(tfo_model_call(model, "note", TFO_NO_ARGUMENTS, TFO_STRINGS("note"), &note));
  tfo_model_free(model);
  int version = *(const char *)tfo_tensor_string(note, 0).data - '0';
  tfo_tensor_free(note);
  assert_int_equal(uniform_value(y), 11 * version);
  return version;
}

/* The versions differ in their options too, so that each of their files differs. */
static TfoError *write_compiled(const char *path, int version) {
  TfoCompileOptions options = TFO_COMPILE_DEFAULTS;
  options.separate_weights = true;
  options.half_weights = version == 2;
  return tfo_model_compile(samples[version].model, path, "net", &options);
}

static bool is_compiled_from(const char *path, int version) {
  static const char *const names[] = {"net.h", "net.c", "net.weights"};
  static const char *references;
  if (!references) references = scratch_path("compiled");
  bool is_same = true;
  for (size_t i = 0; is_same && i < sizeof names / sizeof *names; i++) {
    char name[PATH_MAX];
    snprintf(name, sizeof name, "%s/%s", path, names[i]);
    TfoBytes found = file_contents(name);
    snprintf(name, sizeof name, "%s/%d/%s", references, version, names[i]);
    TfoBytes wanted = file_contents(name);
    is_same = found.size == wanted.size && memcmp(found.data, wanted.data, found.size) == 0;
    tfo_bytes_free(&found);
    tfo_bytes_free(&wanted);
  }
  return is_same;
}

static int read_compiled(const char *path) {
  return is_compiled_from(path, 1) ? 1 : is_compiled_from(path, 2) ? 2 : 0;
}

/* Passes over the numbers from `first`, or over a snapshot of such, and adds them up. */
static TfoError *pass_snapshot(const char *path, const char *mode, int first, int *sum) {
  TfoScope *s = tfo_scope_sub(eager, "pass");
  TfoData *numbers = tfo_data_range(s, first, first + ELEMENTS, 1);
  TfoDataIterator *iterator =
      tfo_data_iterator(s, tfo_data_snapshot(s, numbers, path, .snapshot_name = "n", .mode = mode));
  TfoError *error = tfo_data_start(iterator, NULL, TFO_NO_FEEDS);
  for (bool more = true; !error && more;) {
    TfoTensor *value;
    error = tfo_data_next(iterator, NULL, &value, &more);
    if (more) *sum += (int)element(value, 0);
    tfo_tensor_free(value);
  }
  tfo_scope_free(s);
  return error;
}

static TfoError *write_snapshot(const char *path, int version) {
  return pass_snapshot(path, "write", version, &(int){0});
}

static int read_snapshot(const char *path) {
  int sum = -ELEMENTS * (ELEMENTS - 1) / 2;
  assert_ok(pass_snapshot(path, "read", 0, &sum));
  assert_int_equal(sum % ELEMENTS, 0);
  return sum / ELEMENTS;
}

const Writer writers[] = {
    {"npy", write_npy, read_npy, 15, .is_undone_by_error = true},
    {"records", write_records, read_records, 17, .is_undone_by_error = true},
    {"appended", append_record, read_last_record, 3, .is_undone_by_error = true},
    {"gzip", write_gzip, read_records, 10, .is_undone_by_error = true},
    {"graph", write_graph, read_graph, 10, .is_undone_by_error = true},
    {"position", write_position, read_position, 5, .is_undone_by_error = true},
    {"npz", write_npz, read_npz, 5, .is_undone_by_error = true},
    {"safetensors", write_safetensors, read_safetensors, 5, .is_undone_by_error = true},
    {"checkpoint", write_checkpoint, read_checkpoint, .share = 15},
    {"series", write_series, read_series, .share = 10},
    {"export", write_export, read_model, .share = 5},
    {"loaded model", write_loaded, read_model, .share = 4},
    {"compiled", write_compiled, read_compiled, 4, .is_undone_by_error = true,
     .moves_several_files = true},
    {"snapshot", write_snapshot, read_snapshot, .share = 2},
    {0},
};

static void make_sample(Sample *sample, int version) {
  TfoScope *s = sample->scope = tfo_scope_new();
  TfoOutput filled = tfo_fill(s, tfo_i32s(s, TFO_INTS(WIDTH)), tfo_f32(s, (float)version));
  sample->weights = evaluate(s, filled);
  TfoOutput w = tfo_var_read(s, tfo_var_from(s, "w", filled));
  tfo_var_from(s, "other", filled);
  sample->x = tfo_placeholder(s, TFO_FLOAT, .shape = TFO_SHAPE(WIDTH));
  sample->y = tfo_add_v2(s, tfo_mul(s, sample->x, w), tfo_f32(s, 10 * (float)version));
  const char *asset = scratch_path("note %d.txt", version);
  write_file(asset, version == 1 ? "1" : "2", 1);
  sample->asset = tfo_str(s, asset);
  sample->note = tfo_read_file(s, sample->asset);
  assert_ok(tfo_session_new(s, NULL, &sample->session));
  assert_ok(tfo_var_initialize(sample->session));
  assert_ok(write_export(scratch_path("sample %d", version), version));
  assert_ok(tfo_model_load(scratch_path("sample %d", version), NULL, &sample->model));
  assert_ok(write_compiled(scratch_path("compiled/%d", version), version));
}

int set_up_writers(void **state) {
  (void)state;
  for (int version = 1; version <= 2; version++) make_sample(&samples[version], version);
  eager = tfo_eager_new(NULL);
  counter = tfo_data_iterator(eager, tfo_data_range(eager, 0, ELEMENTS, 1));
  assert_ok(tfo_data_start(counter, NULL, TFO_NO_FEEDS));
  return 0;
}

int tear_down_writers(void **state) {
  (void)state;
  for (Sample *sample = samples + 1; sample <= samples + 2; sample++) {
    tfo_model_free(sample->model);
    tfo_tensor_free(sample->weights);
    tfo_session_free(sample->session);
    tfo_scope_free(sample->scope);
  }
  tfo_scope_free(eager);
  return 0;
}
