/* driver copy FROM TO COMPRESSION: decodes each example of a file, and encodes it into another.
 * driver parse FROM: prints what a pipeline parses of the examples, in batches of four.
 * driver sequences FROM TO: both of those for sequence examples, one by one and then in batches. */
#include <stdio.h>
#include <string.h>

#include "support/support.h"

static void copy(const char *from, const char *to, const char *compression, bool sequences) {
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
    if (sequences) {
      assert_ok(tfo_sequence_example_decode(record, &example));
      assert_ok(tfo_sequence_example_encode(tfo_example_features(example),
                                            tfo_example_lists(example), &encoded));
    } else {
      assert_ok(tfo_example_decode(record, &example));
      assert_ok(tfo_example_encode(tfo_example_features(example), &encoded));
    }
    assert_ok(tfo_record_write(writer, encoded));
    tfo_bytes_free(&encoded);
    tfo_example_free(example);
  }
  assert_ok(tfo_record_writer_finish(writer));
  tfo_record_writer_free(writer);
  tfo_record_reader_free(reader);
}

static void print_elements(TfoScope *s, const TfoData *data) {
  TfoDataIterator *iterator = tfo_data_iterator(s, data);
  assert_ok(tfo_data_start(iterator, NULL, TFO_NO_FEEDS));
  for (bool more = true; more;) {
    TfoTensor *values[16];
    assert_ok(tfo_data_next(iterator, NULL, values, &more));
    for (size_t i = 0; more && i < tfo_data_specs(data).count; i++) {
      tfo_tensor_print(values[i], stdout);
      tfo_tensor_free(values[i]);
    }
  }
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
  print_elements(s, tfo_data_map(s, data, densify_last, NULL));
  tfo_scope_free(s);
}

static void take_apart(TfoScope *s, TfoOutputs element, void *user) {
  (void)user;
  TfoRagged tags = tfo_data_get_ragged(s, element, "tags"),
            words = tfo_data_get_ragged(s, element, "words");
  TfoOutput marks = tfo_sparse_densify(s, tfo_data_get_sparse(s, element, "marks"));
  TfoOutput notes = tfo_sparse_densify(s, tfo_data_get_sparse(s, element, "notes"));
  tfo_function_return(
      s,
      TFO_OUTPUTS(tfo_data_get(s, element, "id"), tfo_data_get(s, element, "pair"), tags.values,
                  notes, tfo_data_get(s, element, "frames"),
                  tfo_data_get(s, element, "frames_length"), tfo_data_get(s, element, "labels"),
                  marks, words.values, tfo_at(words.splits, 0), tfo_ragged_row_lengths(s, words)));
}

static void parse_sequences(const char *from) {
  TfoScope *s = tfo_eager_new(NULL);
  TfoFeatureSpecs context = TFO_FEATURE_SPECS(
      {"id", .dtype = TFO_INT64},
      {"pair", TFO_FLOAT, .shape = TFO_SHAPE(2), .fill = tfo_f32(s, -1)},
      {"tags", TFO_INT64, .shape = TFO_RAGGED_SHAPE}, {"notes", TFO_STRING, .sparse = true});
  TfoFeatureSpecs lists = TFO_FEATURE_SPECS({"frames", TFO_FLOAT, .shape = TFO_SHAPE(2, 1)},
                                            {"marks", TFO_INT64, .sparse = true},
                                            {"labels", TFO_STRING, .fill = tfo_str(s, "")},
                                            {"words", TFO_STRING, .shape = TFO_RAGGED_SHAPE});
  TfoData *records = tfo_data_records(s, tfo_str(s, from));
  TfoData *inputs[] = {records, tfo_data_batch(s, records, 4)};
  for (int i = 0; i < 2; i++)
    print_elements(s, tfo_data_map(s, tfo_data_sequence_examples(s, inputs[i], context, lists),
                                   take_apart, NULL));
  tfo_scope_free(s);
}

int main(int argc, char **argv) {
  if (argc == 5 && strcmp(argv[1], "copy") == 0) {
    copy(argv[2], argv[3], argv[4], false);
  } else if (argc == 3 && strcmp(argv[1], "parse") == 0) {
    parse(argv[2]);
  } else if (argc == 4 && strcmp(argv[1], "sequences") == 0) {
    copy(argv[2], argv[3], "", true);
    parse_sequences(argv[3]);
  } else {
    return 2;
  }
  return 0;
}
