#include "model/listing.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/file.h"
#include "base/keyed.h"
#include "base/message.h"
#include "model/refusal.h"
#include "tensor/shape.h"

const char *const sparse_suffixes[SPARSE_PARTS] = {".dense_shape", ".indices", ".values"};

#define damaged(...) error_new(TFO_DATA_LOSS, "the model is damaged: " __VA_ARGS__)

static void message_release(void *message) { protobuf_c_message_free_unpacked(message, NULL); }

TfoError *message_unpack(Arena *arena, const ProtobufCMessageDescriptor *type,
                         ProtobufCBinaryData data, const char *fault, void *message) {
  errno = 0;
  ProtobufCMessage *parsed = protobuf_c_message_unpack(type, NULL, data.len, data.data);
  if (!parsed) return errno == ENOMEM ? error_no_memory() : damaged("%s", fault);
  if (!arena_defer(arena, message_release, parsed)) return error_no_memory();
  memcpy(message, (const void *)&parsed, sizeof parsed);
  return NULL;
}

TfoError *model_file_write(const char *folder, Pb__MetaGraph *graph) {
  Pb__SavedModel model = PB__SAVED_MODEL__INIT;
  model.has_schema_version = true;
  model.schema_version = 1;
  model.n_graphs = 1;
  model.graphs = &graph;
  if (pb__saved_model__get_packed_size(&model) > MESSAGE_LIMIT)
    return error_new(TFO_RESOURCE_EXHAUSTED, "the model's graph takes 2 GiB or more");
  Path path;
  TfoBytes bytes;
  TRY(path_join(folder, MODEL_FILE, &path));
  TRY(message_append((TfoBytes){0}, &model.base, &bytes));
  TfoError *error = file_replace(path.text, bytes);
  tfo_bytes_free(&bytes);
  return error;
}

const Pb__Collection *collection_find(const Pb__MetaGraph *graph, const char *key) {
  for (size_t i = 0; i < graph->n_collections; i++)
    if (strcmp(graph->collections[i]->key, key) == 0) return graph->collections[i]->value;
  return NULL;
}

static TfoError *read_spec(Arena *arena, int dtype, const Pb__Shape *shape, TfoSpec *spec) {
  *spec = (TfoSpec){dtype > DTYPE_REF_OFFSET ? dtype - DTYPE_REF_OFFSET : dtype, TFO_UNKNOWN_SHAPE};
  if (!shape || shape->unknown_rank) return NULL;
  if (shape->n_dim > TFO_MAX_RANK) return damaged("a signature has a rank of %zu", shape->n_dim);
  int64_t *dims = arena_alloc(arena, shape->n_dim, sizeof *dims);
  if (!dims) return error_no_memory();
  for (size_t i = 0; i < shape->n_dim; i++)
    dims[i] = shape->dim[i]->size < 0 ? -1 : shape->dim[i]->size;
  spec->shape = (TfoShape){dims, (int)shape->n_dim};
  return NULL;
}

static TfoError *name_part(Arena *arena, const char *key, const char *suffix, TfoListedPort *port) {
  char *text = arena_alloc(arena, strlen(key) + strlen(suffix) + 1, 1);
  if (!text) return error_no_memory();
  stpcpy(stpcpy(text, key), suffix);
  port->key = text;
  return NULL;
}

static TfoError *read_sparse(Arena *arena, const char *key, const Pb__TensorInfo *info,
                             TfoListedPort *ports) {
  TfoSpec dense;
  TRY(read_spec(arena, info->dtype, info->shape, &dense));
  const int64_t *dims = arena_copy(arena, (int64_t[]){-1, dense.shape.rank}, 2, sizeof *dims);
  if (!dims) return error_no_memory();
  ports[SPARSE_SHAPE] = (TfoListedPort){key, info->sparse->dense_shape, {TFO_INT64, {dims + 1, 1}}};
  ports[SPARSE_INDICES] = (TfoListedPort){key, info->sparse->indices, {TFO_INT64, {dims, 2}}};
  ports[SPARSE_VALUES] = (TfoListedPort){key, info->sparse->values, {dense.dtype, {dims, 1}}};
  for (int i = 0; i < SPARSE_PARTS; i++) TRY(name_part(arena, key, sparse_suffixes[i], &ports[i]));
  return NULL;
}

static size_t part_count(const Pb__TensorInfo *info) {
  if (info && info->sparse) return SPARSE_PARTS;
  return info && info->composite ? info->composite->n_components : 1;
}

static TfoError *read_port(Arena *arena, const Pb__PortEntry *entry, TfoListedPort *ports) {
  const Pb__TensorInfo *info = entry->value;
  if (info && info->sparse) return read_sparse(arena, entry->key, info, ports);
  if (info && info->composite) {
    for (size_t i = 0; i < info->composite->n_components; i++) {
      const Pb__TensorInfo__Component *part = info->composite->components[i];
      char suffix[24];
      snprintf(suffix, sizeof suffix, ".%zu", i);
      ports[i].tensor = part->name;
      TRY(name_part(arena, entry->key, suffix, &ports[i]));
      TRY(read_spec(arena, part->dtype, part->shape, &ports[i].spec));
    }
    return NULL;
  }
  *ports = (TfoListedPort){.key = entry->key, .tensor = info && info->name ? info->name : ""};
  return read_spec(arena, info ? info->dtype : 0, info ? info->shape : NULL, &ports->spec);
}

static TfoError *sort_by_key(void *items, size_t count, size_t size) {
  qsort(items, count, size, keyed_compare);
  for (char *item = items; count > 1; item += size, count--)
    if (keyed_compare(item, item + size) == 0)
      return damaged("the key '%s' is used twice", *(const char *const *)item);
  return NULL;
}

static TfoError *read_ports(Arena *arena, Pb__PortEntry *const *entries, size_t entry_count,
                            TfoListedPorts *list) {
  for (size_t i = 0; i < entry_count; i++) list->count += part_count(entries[i]->value);
  TfoListedPort *ports = arena_alloc(arena, list->count, sizeof *ports);
  if (!ports) return error_no_memory();
  for (size_t i = 0, at = 0; i < entry_count; at += part_count(entries[i++]->value))
    TRY(read_port(arena, entries[i], ports + at));
  list->data = ports;
  return sort_by_key(ports, list->count, sizeof *ports);
}

static TfoError *read_signatures(Arena *arena, const Pb__MetaGraph *message,
                                 TfoListedGraph *graph) {
  TfoListedSignature *signatures = arena_alloc(arena, message->n_signatures, sizeof *signatures);
  if (!signatures) return error_no_memory();
  for (size_t i = 0; i < message->n_signatures; i++) {
    const char *key = message->signatures[i]->key;
    const Pb__Signature *source = message->signatures[i]->value;
    if (!source) return damaged("the signature '%s' is empty", key);
    if (strncmp(key, RESERVED_KEYS, strlen(RESERVED_KEYS)) == 0) continue;
    TfoListedSignature *listed = &signatures[graph->signatures.count++];
    *listed = (TfoListedSignature){.key = key, .method = source->method};
    TRY(read_ports(arena, source->inputs, source->n_inputs, &listed->inputs));
    TRY(read_ports(arena, source->outputs, source->n_outputs, &listed->outputs));
  }
  graph->signatures.data = signatures;
  return sort_by_key(signatures, graph->signatures.count, sizeof *signatures);
}

/* Older models keep their assets in a collection. */
static TfoError *read_assets(Arena *arena, ListedGraph *graph) {
  const Pb__MetaGraph *message = graph->message;
  const Pb__Collection *old = collection_find(message, "saved_model_assets");
  const Pb__Collection__Anys *packed = old && !message->n_assets ? old->anys : NULL;
  size_t count = packed ? packed->n_value : message->n_assets;
  const char **names = arena_alloc(arena, count, sizeof *names);
  graph->asset_tensors = arena_alloc(arena, count, sizeof *names);
  if (!names || !graph->asset_tensors) return error_no_memory();
  for (size_t i = 0; i < count; i++) {
    const Pb__AssetFile *asset = packed ? NULL : message->assets[i];
    if (packed)
      TRY(message_unpack(arena, &pb__asset_file__descriptor, packed->value[i]->value,
                         "an asset cannot be read", (void *)&asset));
    if (!asset || !asset->tensor || !asset->tensor->name) return damaged("an asset has no tensor");
    names[i] = asset->filename;
    graph->asset_tensors[i] = asset->tensor->name;
  }
  graph->shown.assets = (TfoStrings){names, count};
  return NULL;
}

static TfoError *read_graph(Arena *arena, Pb__MetaGraph *message, ListedGraph *graph) {
  if (!message->graph_def.len) return damaged("a graph has no ops");
  graph->message = message;
  graph->shown.graph_def = (TfoBytes){message->graph_def.data, message->graph_def.len};
  if (message->info)
    graph->shown.tags =
        (TfoStrings){(const char *const *)message->info->tags, message->info->n_tags};
  TRY(read_signatures(arena, message, &graph->shown));
  return read_assets(arena, graph);
}

/* Tells whether the listing points into the contents. */
static TfoError *read_contents(TfoListing *listing, const char *name, TfoBytes contents,
                               bool *borrows) {
  GraphFile file;
  TRY(graph_file_parse(&listing->arena, contents, &file));
  if (!file.message) return contents_refusal(name, contents);
  *borrows = file.borrows;
  listing->form = file.form;
  const Pb__SavedModel *message = listing->message = file.message;
  listing->graphs = arena_alloc(&listing->arena, message->n_graphs, sizeof *listing->graphs);
  if (!listing->graphs) return error_no_memory();
  for (size_t i = 0; i < message->n_graphs; i++)
    TRY(read_graph(&listing->arena, message->graphs[i], &listing->graphs[i]));
  return NULL;
}

static TfoError *read_file(TfoListing *listing, const char *path) {
  TRY(model_locate(path, &listing->location));
  const char *file = listing->location.file.text;
  const char *name = strrchr(file, '/') + 1;
  TRY(loss_if_model_file(
      name, file_kind_error(file_kind_at(file), path_ends_with(path, name) ? path : file)));
  TfoBytes contents;
  TRY(file_read(file, MESSAGE_LIMIT, &contents));
  bool borrows = false;
  TfoError *error = loss_if_model_file(name, read_contents(listing, name, contents, &borrows));
  if (error || !borrows)
    tfo_bytes_free(&contents);
  else if (!arena_defer(&listing->arena, free, (void *)contents.data))
    error = error_no_memory();
  return error_prefix(error, "%s", path);
}

static TfoError *read_bytes(TfoListing *listing, TfoBytes contents) {
  listing->location.number = -1;
  if (!contents.data) return error_invalid("the graph is NULL");
  if (contents.size > MESSAGE_LIMIT) return error_invalid("a graph holds less than 2 GiB");
  TRY(file_kind_error(file_kind(contents), BYTES_NAME));
  bool borrows = false;
  TRY(read_contents(listing, BYTES_NAME, contents, &borrows));
  if (!borrows) return NULL;
  uint8_t *copy = arena_copy(&listing->arena, contents.data, contents.size, 1);
  listing->graphs->shown.graph_def.data = listing->graphs->message->graph_def.data = copy;
  return copy ? NULL : error_no_memory();
}

static TfoError *finish(TfoError *error, TfoListing **listing) {
  if (!error) return NULL;
  tfo_listing_free(*listing);
  *listing = NULL;
  return error;
}

TfoError *tfo_listing_read(const char *path, TfoListing **listing) {
  if (!listing) return error_invalid("the place for the listing is NULL");
  *listing = calloc(1, sizeof **listing);
  return *listing ? finish(read_file(*listing, path), listing) : error_no_memory();
}

TfoError *listing_from_bytes(TfoBytes contents, TfoListing **listing) {
  *listing = calloc(1, sizeof **listing);
  return *listing ? finish(read_bytes(*listing, contents), listing) : error_no_memory();
}

const char *tfo_listing_file(const TfoListing *listing) {
  return listing ? listing->location.file.text : NULL;
}

void tfo_listing_free(TfoListing *listing) {
  if (!listing) return;
  arena_free(&listing->arena);
  free(listing);
}

const TfoListedGraph *tfo_listing_graph(const TfoListing *listing, size_t index) {
  return listing && index < listing->message->n_graphs ? &listing->graphs[index].shown : NULL;
}
