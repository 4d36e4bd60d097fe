/* The readers of each kind of input, and what they share. */
#ifndef CLI_INPUTS_READER_H
#define CLI_INPUTS_READER_H

#include "../values.h"
#include "inputs.h"

/* The input that a value is read for. */
typedef struct Wanted {
  const Invocation *invocation;
  const char *key;
  TfoSpec spec; /* with the sizes of --shape */
  bool by_key;  /* take only a part that has the key's name, and give NULL if there is none */
} Wanted;

/* Tells the kind of the texts, and has them read. Several texts make one batch. */
TFO_MUST_USE TfoError *read_value(TfoStrings texts, const Wanted *wanted, TfoTensor **tensor);

/* Each of these reads a file. `part` is what followed its name and a colon, or NULL. */
typedef TfoError *Reader(const char *path, const char *part, const Wanted *wanted,
                         TfoTensor **tensor);
Reader read_npy, read_named_array, read_csv, read_json_file, read_json_lines, read_records;

bool is_json(const char *text);
TFO_MUST_USE TfoError *read_json_text(const char *text, const Wanted *wanted, TfoTensor **tensor);

/* Whether JSON is an object or an array of them, and its serialized Examples. */
bool holds_examples(const json_t *json);
TFO_MUST_USE TfoError *read_examples(json_t *json, const Wanted *wanted, TfoTensor **tensor);

typedef struct ParsedFeature {
  TfoDType dtype; /* TFO_NO_DTYPE if the graph parses it as two, or not at all */
  int64_t count;  /* a number of values that the graph takes */
  bool is_list;   /* of a SequenceExample's steps, each with that many */
} ParsedFeature;

/* An object with a member for each feature that the model's graph parses, which parsed_feature
 * reads. The caller releases it, even after an error. */
TFO_MUST_USE TfoError *find_parsed_features(const Invocation *invocation, json_t **features);
ParsedFeature parsed_feature(const json_t *member);

/* Whole files, in memory. */
typedef struct Files {
  TfoStrings paths;
  const TfoBytes *contents;
} Files;

bool starts_with(TfoBytes contents, const char *start);
bool is_npy(TfoBytes contents);
bool is_image(TfoBytes contents);
bool is_record_file(const char *path);
TFO_MUST_USE TfoError *read_npy_bytes(Files files, const Wanted *wanted, TfoTensor **tensor);
TFO_MUST_USE TfoError *read_images(Files files, const Wanted *wanted, TfoTensor **tensor);
TFO_MUST_USE TfoError *read_bytes(Files files, const Wanted *wanted, TfoTensor **tensor);

/* The caller frees the data, even after an error. */
TFO_MUST_USE TfoError *file_contents(const char *path, TfoBytes *contents);

/* The rest builds in an eager scope. */

/* A string scalar of any bytes. */
TfoOutput bytes_constant(TfoScope *scope, TfoBytes bytes);

/* The strings in the input's rank, with a row for each. */
TfoOutput strings_as_rows(TfoScope *scope, TfoOutput strings, int64_t count, const Wanted *wanted);

/* The first `most` elements of a dataset, or TFO_DATA_ALL, as a matrix with a column for each of
 * its `width` scalars. If there are none, the value is a failed one, without an error. */
TfoOutput take_rows(TfoScope *scope, const TfoData *data, size_t width, int64_t most);

/* Gives the value in a dtype, or the scope's error, and frees the scope. */
TFO_MUST_USE TfoError *finish_value(TfoScope *scope, TfoOutput value, TfoDType dtype,
                                    TfoTensor **tensor);

#endif
