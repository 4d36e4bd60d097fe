/* A model's messages, and what is read from them. */
#ifndef MODEL_LISTING_H
#define MODEL_LISTING_H

#include <tfops/listing.h>

#include "base/arena.h"
#include "model.pb-c.h"
#include "model/folder.h"
#include "model/location.h"

#define INIT_OP_KEY "__saved_model_init_op"
#define RESERVED_KEYS "__saved_model_"

/* The ports of a sparse value are its key and these, which are in sorted order. */
enum { SPARSE_SHAPE, SPARSE_INDICES, SPARSE_VALUES, SPARSE_PARTS };
extern const char *const sparse_suffixes[SPARSE_PARTS];

typedef struct ListedGraph {
  TfoListedGraph shown;
  Pb__MetaGraph *message;
  _Atomic(struct Objects *) objects; /* NULL until objects_of has read them */
  const char **asset_tensors;        /* one for each of shown.assets */
} ListedGraph;

struct TfoListing {
  Location location;
  GraphForm form;
  Pb__SavedModel *message;
  ListedGraph *graphs;
  Arena arena;
};

/* tfo_listing_read for a graph in memory, which it copies. */
TFO_MUST_USE TfoError *listing_from_bytes(TfoBytes contents, TfoListing **listing);

/* A collection, or NULL. */
const Pb__Collection *collection_find(const Pb__MetaGraph *graph, const char *key);

/* Parses a part of saved_model.pb, which lasts as long as the arena, into the pointer that
 * `message` points to. `fault` says what is wrong if it is damaged. */
TFO_MUST_USE TfoError *message_unpack(Arena *arena, const ProtobufCMessageDescriptor *type,
                                      ProtobufCBinaryData data, const char *fault, void *message);

/* Writes saved_model.pb, with one graph. */
TFO_MUST_USE TfoError *model_file_write(const char *folder, Pb__MetaGraph *graph);

#endif
