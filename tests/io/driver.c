/* driver copy FROM TO COMPRESSION: decodes each example of a file, and encodes it into another.
 * driver parse FROM: prints what a pipeline parses of the examples, in batches of four. */
#include <stdio.h>
#include <string.h>

#include "support/support.h"

static void copy(const char *from, const char *to, const char *compression) {
  TfoRecordReader *reader;
  TfoRecordWriter *writer;
  assert_ok(tfo_record_reader_new(from, &reader));
  assert_ok(tfo_record_writer_new(to, compression, &writer));
  for (;;) {
    TfoBytes record, encoded;
    TfoExample *example;
    bool more;
    assert_ok(tfo_record_read(reader, &record, &more));
    if (!more) break;
    assert_ok(tfo_example_decode(record, &example));
    assert_ok(tfo_example_encode(tfo_example_features(example), &encoded));
    assert_ok(tfo_record_write(writer, encoded));
    tfo_bytes_free(&encoded);
    tfo_example_free(example);
  }
  assert_ok(tfo_record_writer_finish(writer));
  tfo_record_writer_free(writer);
  tfo_record_reader_free(reader);
}

static void densify_last(TfoScope *s, TfoOutputs batch, void *user) {
  (void)user;
  TfoOutput words = tfo_sparse_densify(s, tfo_sparse_deserialize(s, batch.data[2], TFO_STRING));
  tfo_function_return(s, TFO_OUTPUTS(batch.data[0], batch.data[1], words));
}

static void parse(const char *from) {
  TfoScope *s = tfo_eager_new(NULL);
  TfoData *data = tfo_data_examples(
      s, tfo_data_batch(s, tfo_data_records(s, tfo_str(s, from)), 4),
      TFO_FEATURE_SPECS({"id", .dtype = TFO_INT64},
                        {"pair", TFO_FLOAT, .shape = TFO_SHAPE(2), .fill = tfo_f32(s, -1)},
                        {"words", TFO_STRING, .sparse = true}));
  TfoDataIterator *iterator = tfo_data_iterator(s, tfo_data_map(s, data, densify_last, NULL));
  assert_ok(tfo_data_start(iterator, NULL, TFO_NO_FEEDS));
  for (bool more = true; more;) {
    TfoTensor *values[3];
    assert_ok(tfo_data_next(iterator, NULL, values, &more));
    for (int i = 0; more && i < 3; i++) {
      tfo_tensor_print(values[i], stdout);
      tfo_tensor_free(values[i]);
    }
  }
  tfo_scope_free(s);
}

int main(int argc, char **argv) {
  if (argc == 5 && strcmp(argv[1], "copy") == 0)
    copy(argv[2], argv[3], argv[4]);
  else if (argc == 3 && strcmp(argv[1], "parse") == 0)
    parse(argv[2]);
  else
    return 2;
  return 0;
}
