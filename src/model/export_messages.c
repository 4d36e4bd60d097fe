/* The MetaGraphDef of an exported model. Its parts live in the target scope, whose error is checked
 * before any of them is packed. */
#include <string.h>
#include <tfops/graph.h>
#include <tfops/ops.h>

#include "model/export.h"

static void *message_new(TfoScope *s, const ProtobufCMessageDescriptor *type) {
  void *message = scope_alloc(s, 1, type->sizeof_message);
  if (message) protobuf_c_message_init(type, message);
  return message;
}

static Pb__Shape *shape_message(TfoScope *s, TfoShape shape) {
  size_t rank = shape.rank < 0 ? 0 : shape.rank;
  Pb__Shape *message = message_new(s, &pb__shape__descriptor);
  Pb__Shape__Dim **dims = scope_alloc(s, rank, sizeof *dims);
  if (!dims) return NULL;
  for (size_t i = 0; i < rank; i++) {
    dims[i] = message_new(s, &pb__shape__dim__descriptor);
    if (!dims[i]) return NULL;
    dims[i]->has_size = true;
    dims[i]->size = shape.dims[i];
  }
  message->dim = dims;
  message->n_dim = rank;
  message->has_unknown_rank = message->unknown_rank = shape.rank < 0;
  return message;
}

static Pb__TensorInfo *tensor_info(TfoScope *s, const char *name, TfoSpec spec) {
  Pb__TensorInfo *info = message_new(s, &pb__tensor_info__descriptor);
  if (!info) return NULL;
  info->name = (char *)name;
  info->has_dtype = true;
  info->dtype = spec.dtype;
  info->shape = shape_message(s, spec.shape);
  return info;
}

/* The engine refuses to fetch what it is fed, so an output that is one of `fed` gets an op. */
static char *port_tensor_name(const Export *job, TfoOutput value, TfoPorts fed) {
  TfoScope *s = job->target;
  char *name = export_tensor_name(job, value);
  for (size_t i = 0; name && i < fed.count; i++) {
    if (!output_equal(fed.data[i].output, value)) continue;
    TfoScope *named = tfo_scope_with_op_name(s, scope_format(s, "%s_echo", job->prefix));
    TfoOutput echo = tfo_identity(named, tfo_scope_find(s, name));
    return echo.op ? scope_format(s, "%s:0", tfo_op_name(echo.op)) : NULL;
  }
  return name;
}

static Pb__TensorInfo *dense_info(const Export *job, TfoOutput value, TfoPorts fed) {
  return tensor_info(job->target, port_tensor_name(job, value, fed),
                     (TfoSpec){tfo_output_dtype(value), tfo_output_shape(value)});
}

static Pb__TensorInfo *sparse_info(const Export *job, const TfoPort *ports, const size_t *parts,
                                   TfoPorts fed) {
  TfoShape sizes = tfo_output_shape(ports[parts[SPARSE_SHAPE]].output);
  bool has_rank = sizes.rank == 1 && sizes.dims[0] >= 0 && sizes.dims[0] <= TFO_MAX_RANK;
  int64_t dims[TFO_MAX_RANK];
  for (int i = 0; i < TFO_MAX_RANK; i++) dims[i] = -1;
  TfoSpec spec = {tfo_output_dtype(ports[parts[SPARSE_VALUES]].output),
                  {dims, has_rank ? (int)sizes.dims[0] : -1}};
  Pb__TensorInfo *info = tensor_info(job->target, NULL, spec);
  Pb__TensorInfo__Sparse *sparse = message_new(job->target, &pb__tensor_info__sparse__descriptor);
  if (!sparse) return NULL;
  sparse->indices = port_tensor_name(job, ports[parts[SPARSE_INDICES]].output, fed);
  sparse->values = port_tensor_name(job, ports[parts[SPARSE_VALUES]].output, fed);
  sparse->dense_shape = port_tensor_name(job, ports[parts[SPARSE_SHAPE]].output, fed);
  info->sparse = sparse;
  return info;
}

static Pb__PortEntry *port_entry(TfoScope *s, const char *key, Pb__TensorInfo *info) {
  Pb__PortEntry *entry = message_new(s, &pb__port_entry__descriptor);
  if (!entry) return NULL;
  entry->key = (char *)key;
  entry->value = info;
  return entry;
}

/* The key of the sparse value whose indices are at `index`, or NULL if a dense port has it too. */
static const char *sparse_key(TfoScope *s, TfoPorts ports, size_t index) {
  const char *part = ports.data[index].key;
  const char *key = scope_format(s, "%.*s", (int)(strrchr(part, '.') - part), part);
  for (size_t i = 0; key && i < ports.count; i++)
    if (strcmp(ports.data[i].key, key) == 0) return NULL;
  return key;
}

static Pb__PortEntry **port_entries(const Export *job, TfoPorts ports, TfoPorts fed,
                                    size_t *count) {
  TfoScope *s = job->target;
  Pb__PortEntry **entries = scope_alloc(s, ports.count, sizeof *entries);
  bool *is_part = scope_alloc(s, ports.count, sizeof *is_part);
  if (!is_part) return NULL;
  for (size_t i = 0, parts[SPARSE_PARTS]; i < ports.count; i++) {
    const char *key = ports_find_sparse(ports, i, parts) ? sparse_key(s, ports, i) : NULL;
    if (!key) continue;
    entries[(*count)++] = port_entry(s, key, sparse_info(job, ports.data, parts, fed));
    for (int part = 0; part < SPARSE_PARTS; part++) is_part[parts[part]] = true;
  }
  for (size_t i = 0; i < ports.count; i++)
    if (!is_part[i])
      entries[(*count)++] =
          port_entry(s, ports.data[i].key, dense_info(job, ports.data[i].output, fed));
  return entries;
}

static Pb__SignatureEntry *signature_entry(TfoScope *s, const char *key) {
  Pb__SignatureEntry *entry = message_new(s, &pb__signature_entry__descriptor);
  Pb__Signature *signature = message_new(s, &pb__signature__descriptor);
  if (!signature) return NULL;
  entry->key = (char *)key;
  entry->value = signature;
  return entry;
}

static void add_signatures(const Export *job, Pb__MetaGraph *graph) {
  TfoScope *s = job->target;
  graph->signatures = scope_alloc(s, job->signatures.count, sizeof *graph->signatures);
  for (size_t i = 0; i < job->signatures.count; i++) {
    const TfoSignature *source = &job->signatures.data[i];
    Pb__SignatureEntry *entry = signature_entry(s, source->key);
    if (!entry) return;
    const char *method = job->methods.count ? job->methods.data[i] : NULL;
    entry->value->method = (char *)(method ? method : "tensorflow/serving/predict");
    entry->value->inputs = port_entries(job, source->inputs, TFO_NO_PORTS, &entry->value->n_inputs);
    entry->value->outputs =
        port_entries(job, source->outputs, source->inputs, &entry->value->n_outputs);
    graph->signatures[graph->n_signatures++] = entry;
  }
}

static void add_assets(const Export *job, Pb__MetaGraph *graph) {
  graph->assets = scope_alloc(job->target, job->assets.count, sizeof *graph->assets);
  for (size_t i = 0; i < job->assets.count; i++) {
    Pb__AssetFile *asset = message_new(job->target, &pb__asset_file__descriptor);
    if (!asset) return;
    asset->filename = (char *)job->asset_names[i];
    asset->tensor = dense_info(job, job->assets.data[i], TFO_NO_PORTS);
    graph->assets[graph->n_assets++] = asset;
  }
}

/* NULL after an error. */
static Pb__Collection *add_collection(TfoScope *s, Pb__MetaGraph *graph, const char *key) {
  Pb__CollectionEntry *entry = message_new(s, &pb__collection_entry__descriptor);
  Pb__Collection *collection = message_new(s, &pb__collection__descriptor);
  if (!collection) return NULL;
  entry->key = (char *)key;
  entry->value = collection;
  graph->collections[graph->n_collections++] = entry;
  return collection;
}

/* The init op is named here and not in a signature, which Python would list among the others. */
static void add_collections(Export *job, Pb__MetaGraph *graph) {
  TfoScope *s = job->target;
  const struct {
    const char *key;
    Pb__Collection__Messages *messages;
  } lists[] = {{"variables", &job->variables}, {"trainable_variables", &job->trainable}};
  graph->collections = scope_alloc(s, COUNT_OF(lists) + 1, sizeof *graph->collections);
  for (size_t i = 0; i < COUNT_OF(lists) && lists[i].messages->n_value; i++) {
    Pb__Collection *collection = add_collection(s, graph, lists[i].key);
    if (collection) collection->messages = lists[i].messages;
  }
  Pb__Collection__Names *names = message_new(s, &pb__collection__names__descriptor);
  Pb__Collection *main_op = add_collection(s, graph, "saved_model_main_op");
  if (!main_op) return;
  names->value = scope_copy(s, (const char *[]){tfo_op_name(job->init_op)}, 1, sizeof(char *));
  names->n_value = 1;
  main_op->nodes = names;
}

TfoError *export_write_messages(Export *job, const char *folder) {
  Pb__MetaGraph__Info info = PB__META_GRAPH__INFO__INIT;
  info.tags = (char **)job->tags.data;
  info.n_tags = job->tags.count;
  info.tensorflow_version = (char *)TF_Version();
  Pb__MetaGraph graph = PB__META_GRAPH__INIT;
  graph.info = &info;
  graph.saver = job->keys.count ? &job->saver : NULL;
  add_signatures(job, &graph);
  add_assets(job, &graph);
  add_collections(job, &graph);
  TfoBytes bytes;
  TRY(tfo_graph_save_bytes(job->target, &bytes));
  graph.has_graph_def = true;
  graph.graph_def = (ProtobufCBinaryData){bytes.size, (uint8_t *)bytes.data};
  TfoError *error = model_file_write(folder, &graph);
  tfo_bytes_free(&bytes);
  return error;
}
