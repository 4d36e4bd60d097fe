/* An open file of weights, as the readers of its formats fill it in; and their writers. */
#ifndef WEIGHTS_FILE_H
#define WEIGHTS_FILE_H

#include <stdio.h>
#include <tfops/weights.h>

#include "base/error.h"
#include "base/vector.h"

/* The limits, which docs/weights.md states. */
enum { WEIGHTS_MAX_TENSORS = 100000, WEIGHTS_MAX_JSON = 16 << 20, WEIGHTS_MAX_SHARDS = 500 };

/* For a text that comes from a file, and may be of any length. */
#define QUOTED "'%.200s'"

typedef struct WeightsEntry {
  const char *key;
  TfoSpec spec;
  const char *unreadable; /* why, if the spec has no dtype */
  int file;               /* of a safetensors file */
  size_t place;           /* an offset in that file, or an index in the archive */
  size_t size;
} WeightsEntry;

struct TfoWeights {
  Arena arena; /* it also closes the files */
  const char *path;
  struct zip *archive;          /* if it is one */
  VECTOR(WeightsEntry) entries; /* sorted by key, once all are there */
  const char **keys;
  TfoSpec *specs;
  struct json_t *metadata; /* an object of strings */
  VECTOR(const char *) metadata_keys;
};

/* Adds an entry, with copies of its texts and sizes. */
TFO_MUST_USE TfoError *weights_add(TfoWeights *weights, WeightsEntry entry);

/* Sorts the entries, and refuses a repeated key. After it, weights_find gives an entry or NULL. */
TFO_MUST_USE TfoError *weights_sort(TfoWeights *weights);
const WeightsEntry *weights_find(const TfoWeights *weights, const char *key);

/* A file that stays open as long as the weights. */
typedef struct WeightsFile {
  const char *path;
  int descriptor;
  size_t size;
  TfoBytes start; /* its first bytes, which tell its format */
} WeightsFile;

TFO_MUST_USE TfoError *weights_file_open(TfoWeights *weights, const char *path, WeightsFile *file);
TFO_MUST_USE TfoError *weights_file_read(int descriptor, size_t offset, void *data, size_t size);

/* The error for a file that is in no format of ours. It says what the file is, if it can. */
GIVES_ERROR TfoError *weights_foreign_file(WeightsFile file);

TFO_MUST_USE TfoError *weights_check_count(size_t count);

/* What is to be written. The keys are distinct, and are UTF-8. */
typedef struct WeightsContents {
  TfoStrings keys;
  TfoTensors tensors;
  const TfoWeightsOptions *options;
} WeightsContents;

/* Each format adds a file's entries, reads one of them, and writes WeightsContents. */
TFO_MUST_USE TfoError *npz_list(TfoWeights *weights, WeightsFile file);
TFO_MUST_USE TfoError *npz_read(TfoWeights *weights, const WeightsEntry *entry, TfoTensor **tensor);
TFO_MUST_USE TfoError *npz_write(FILE *stream, void *contents);

bool safetensors_starts(TfoBytes start);
TFO_MUST_USE TfoError *safetensors_list(TfoWeights *weights, WeightsFile file);
TFO_MUST_USE TfoError *safetensors_read(const WeightsEntry *entry, TfoTensor **tensor);
TFO_MUST_USE TfoError *safetensors_write(FILE *stream, void *contents);

/* The index of a sharded model, whose entries are those of its safetensors files. */
bool shard_index_starts(TfoBytes start);
TFO_MUST_USE TfoError *shard_index_list(TfoWeights *weights, WeightsFile file);

/* Parses the JSON object that lies at an offset of a file. The caller releases it. */
TFO_MUST_USE TfoError *weights_read_json(WeightsFile file, size_t offset, size_t size,
                                         const char *what, struct json_t **object);

/* The one reader of the options. */
TFO_MUST_USE TfoError *weights_read_options(const TfoWeightsOptions *given,
                                            TfoWeightsOptions *options);

#endif
