/* What a model offers, read without loading or running any of it. */
#ifndef TFOPS_LISTING_H
#define TFOPS_LISTING_H

#include <tfops/error.h>
#include <tfops/types.h>

TFO_BEGIN_

/* The keys are those of model.h, and each list is sorted by them. */
typedef struct TfoListedPort {
  const char *key;
  const char *tensor; /* its name in the graph, such as "StatefulPartitionedCall:0" */
  TfoSpec spec;
} TfoListedPort; /* frozen */

typedef struct TfoListedPorts {
  const TfoListedPort *data;
  size_t count;
} TfoListedPorts;

typedef struct TfoListedSignature {
  const char *key;
  const char *method; /* such as "tensorflow/serving/predict" */
  TfoListedPorts inputs;
  TfoListedPorts outputs;
} TfoListedSignature; /* frozen */

typedef struct TfoListedSignatures {
  const TfoListedSignature *data;
  size_t count;
} TfoListedSignatures;

/* A SavedModel holds one graph or several, each under its own set of tags. Any other form holds
 * one, which seldom has tags or signatures. */
typedef struct TfoListedGraph {
  TfoStrings tags;
  TfoListedSignatures signatures;
  TfoStrings assets;  /* file names, under assets/ */
  TfoBytes graph_def; /* for tfo_graph_load_bytes */
} TfoListedGraph;

/* Any thread may read a listing. */
typedef struct TfoListing TfoListing;

/* `path` is as for tfo_model_load. */
TFO_API TFO_MUST_USE TfoError *tfo_listing_read(const char *path, TfoListing **listing);
TFO_API void tfo_listing_free(TfoListing *listing);

/* The absolute path of the file that was read, such as a version's saved_model.pb. */
TFO_API const char *tfo_listing_file(const TfoListing *listing);

/* A graph by its position, or NULL past the last. It belongs to the listing. */
TFO_API const TfoListedGraph *tfo_listing_graph(const TfoListing *listing, size_t index);

TFO_END_

#endif
