#include "lines.h"

TfoSparse hash_words(TfoScope *s, TfoOutput lines) {
  TfoOutput spaced = tfo_static_regex_replace(s, lines, "[[:punct:]]", " \\0 ");
  TfoStringSplitV2Outputs words = tfo_string_split_v2(s, spaced, tfo_str(s, ""));
  return (TfoSparse){words.indices, tfo_string_to_hash_bucket_fast(s, words.values, BUCKETS),
                     words.shape};
}

static void hash_lines(TfoScope *s, TfoOutputs lines, void *file) {
  TfoOutput words = tfo_sparse_serialize_rows(s, hash_words(s, lines.data[0]), TFO_STRING);
  TfoOutput files = tfo_fill(s, tfo_shape(s, lines.data[0]), *(TfoOutput *)file);
  tfo_function_return(s, TFO_OUTPUTS(words, files));
}

/* A file's lines are hashed all at once, which is far quicker than one by one. */
static void read_file(TfoScope *s, TfoOutputs path_and_number, void *user) {
  (void)user;
  TfoOutput path = path_and_number.data[0], number = path_and_number.data[1];
  TfoData *d = tfo_data_take(s, tfo_data_lines(s, path, .skip_blank = true), LINES_PER_FILE);
  d = tfo_data_map(s, tfo_data_batch(s, d, LINES_PER_FILE), hash_lines, &number);
  tfo_data_return(s, tfo_data_unbatch(s, d));
}

TfoData *corpus_lines(TfoScope *s, const Corpus *corpus, bool held_out) {
  TfoOutput paths = tfo_constant(s, TFO_STRING, TFO_SHAPE(corpus->file_count), corpus->paths);
  TfoOutput flags = tfo_constant(s, TFO_BOOL, TFO_SHAPE(corpus->file_count), corpus->held_out);
  TfoOutput numbers = tfo_squeeze(s, tfo_where(s, tfo_equal(s, flags, tfo_bool(s, held_out))),
                                  .squeeze_dims = TFO_INTS(1));
  TfoData *d = tfo_data_slices(s, TFO_OUTPUTS(tfo_gather(s, paths, numbers), numbers));
  d = tfo_data_shuffle(s, d, TFO_DATA_ALL, .seed = 1, .reshuffle = false);
  /* Blocks that never fill keep each file's lines together. */
  return tfo_data_parallel_interleave(s, d, read_file, NULL, 4, .block_length = TFO_DATA_MAX_BUFFER,
                                      .buffer_output_elements = LINES_PER_FILE);
}

/* A loop over files, whose values are the next file's index and the flow of `sums`. */
typedef struct Loop {
  TfoOutput count;
  TfoFlowArray groups, sums;
} Loop;

static void has_next(TfoScope *s, TfoOutputs values, void *loop) {
  tfo_function_return(s, TFO_OUTPUTS(tfo_less(s, values.data[0], ((Loop *)loop)->count)));
}

static void sum_next(TfoScope *s, TfoOutputs values, void *user) {
  Loop *loop = user;
  TfoOutput i = values.data[0], rows = tfo_flow_array_read(s, &loop->groups, i);
  loop->sums.flow = values.data[1];
  tfo_flow_array_write(s, &loop->sums, i, tfo_sum(s, rows, tfo_i32(s, 0)));
  tfo_function_return(s, TFO_OUTPUTS(tfo_add_v2(s, i, tfo_i32(s, 1)), loop->sums.flow));
}

TfoOutput sum_by_file(TfoScope *s, TfoOutput files, TfoOutput rows) {
  TfoOutput lengths = tfo_unique_with_counts(s, files, .out_idx = TFO_INT64).count;
  Loop loop = {.count = tfo_size(s, lengths)};
  loop.groups = tfo_flow_array(s, TFO_FLOAT, TFO_SHAPE(-1, tfo_output_dim(rows, 1)), loop.count);
  loop.sums = tfo_flow_array(s, TFO_FLOAT, TFO_SHAPE(tfo_output_dim(rows, 1)), loop.count);
  tfo_flow_array_split(s, &loop.groups, rows, lengths);
  TfoOutputs start = TFO_OUTPUTS(tfo_i32(s, 0), loop.sums.flow);
  loop.sums.flow = tfo_at(tfo_flow_while(s, start, has_next, sum_next, &loop), 1);
  return tfo_flow_array_stack(s, &loop.sums);
}
