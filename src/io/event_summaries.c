/* Scalars, histograms, images, text and graphs, in the forms that TensorBoard's plug-ins read. */
#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <tfops/graph.h>
#include <tfops/value.h>

#include "base/message.h"
#include "base/utf8.h"
#include "expr/shapes.h"
#include "graph.pb-c.h"
#include "io/event_file.h"
#include "tensor/tensor.h"

enum { BUCKETS = 30, MOST_CHANNELS = 4, LARGEST_CONSTANT_BYTES = 4096 };

/* One string that is not UTF-8 would stop TensorBoard's reader. */
static TfoError *check_utf8(const char *text, const char *what) {
  if (!text) return error_invalid("%s is NULL", what);
  return is_utf8(text) ? NULL : error_invalid("%s is not UTF-8", what);
}

static TfoError *check_tag(const char *tag) {
  TRY(check_utf8(tag, "the tag of an event"));
  return *tag ? NULL : error_invalid("the tag of an event is empty");
}

static TfoError *append_value(TfoEvents *events, const char *tag, int64_t step,
                              Pb__Event__Value value) {
  value.tag = (char *)tag;
  Pb__Event__Summary summary = PB__EVENT__SUMMARY__INIT;
  summary.value = &value;
  Pb__Event event = PB__EVENT__INIT;
  event.summary = &summary;
  return event_append(events, step, event);
}

TfoError *tfo_events_scalar(TfoEvents *events, const char *tag, int64_t step, double number) {
  TRY(check_tag(tag));
  Pb__Event__Value value = PB__EVENT__VALUE__INIT;
  value.has_number = true;
  value.number = (float)number;
  return append_value(events, tag, step, value);
}

static TfoError *measure(const TfoTensor *values, Pb__Event__Histogram *histogram) {
  if (!values) return error_invalid("the tensor is NULL");
  TfoDType dtype = tfo_tensor_dtype(values);
  if (dtype != TFO_BOOL && !dtype_is_integer(dtype) && !dtype_is_floating(dtype))
    return error_invalid("the tensor is %s, but must hold real numbers", tfo_dtype_name(dtype));
  size_t count = tfo_tensor_count(values);
  for (size_t i = 0; i < count; i++) {
    double x = tfo_tensor_number(values, i);
    if (!isfinite(x)) return error_invalid("element %zu is %s", i, isnan(x) ? "NaN" : "infinite");
    if (!i || x < histogram->min) histogram->min = x;
    if (!i || x > histogram->max) histogram->max = x;
    histogram->sum += x;
    histogram->sum_of_squares += x * x;
  }
  histogram->count = (double)count;
  return NULL;
}

TfoError *tfo_events_histogram(TfoEvents *events, const char *tag, int64_t step,
                               const TfoTensor *values) {
  TRY(check_tag(tag));
  Pb__Event__Histogram histogram = PB__EVENT__HISTOGRAM__INIT;
  TRY(error_prefix(measure(values, &histogram), "histogram '%s'", tag));
  /* Each is divided first, since the difference of two doubles can overflow. */
  double width = histogram.max / BUCKETS - histogram.min / BUCKETS;
  double limits[BUCKETS], counts[BUCKETS] = {0};
  size_t buckets = width > 0 ? BUCKETS : 1;
  for (size_t i = 0; i < buckets; i++)
    limits[i] = histogram.max - width * (double)(buckets - 1 - i);
  for (size_t i = 0, count = tfo_tensor_count(values); i < count; i++) {
    double place = width > 0 ? (tfo_tensor_number(values, i) - histogram.min) / width : 0;
    counts[place < (double)buckets ? (size_t)place : buckets - 1]++;
  }
  histogram.n_limits = histogram.n_counts = buckets;
  histogram.limits = limits;
  histogram.counts = counts;
  Pb__Event__Value value = PB__EVENT__VALUE__INIT;
  value.histogram = &histogram;
  return append_value(events, tag, step, value);
}

/* A string tensor for a plug-in: a scalar if there is one string, and otherwise a vector. */
static TfoError *append_strings(TfoEvents *events, const char *tag, int64_t step,
                                const char *plugin_name, ProtobufCBinaryData *strings,
                                size_t count) {
  Pb__Shape__Dim dim = PB__SHAPE__DIM__INIT, *dims = &dim;
  dim.has_size = true;
  dim.size = (int64_t)count;
  Pb__Shape shape = PB__SHAPE__INIT;
  shape.n_dim = count != 1;
  shape.dim = &dims;
  uint8_t shape_bytes[16];
  Pb__EventTensor tensor = PB__EVENT_TENSOR__INIT;
  tensor.has_dtype = tensor.has_shape = true;
  tensor.dtype = TFO_STRING;
  tensor.shape = (ProtobufCBinaryData){pb__shape__pack(&shape, shape_bytes), shape_bytes};
  tensor.n_strings = count;
  tensor.strings = strings;

  Pb__Event__Plugin plugin = PB__EVENT__PLUGIN__INIT;
  plugin.name = (char *)plugin_name;
  Pb__Event__Metadata metadata = PB__EVENT__METADATA__INIT;
  metadata.plugin = &plugin;
  Pb__Event__Value value = PB__EVENT__VALUE__INIT;
  value.tensor = &tensor;
  value.metadata = &metadata;
  return append_value(events, tag, step, value);
}

static ProtobufCBinaryData data_of_text(const char *text) {
  return (ProtobufCBinaryData){text ? strlen(text) : 0, (uint8_t *)text};
}

TfoError *tfo_events_text(TfoEvents *events, const char *tag, int64_t step, const char *text) {
  TRY(check_tag(tag));
  TRY(error_prefix(check_utf8(text, "the text"), "'%s'", tag));
  ProtobufCBinaryData data = data_of_text(text);
  return append_strings(events, tag, step, "text", &data, 1);
}

enum { COUNT, HEIGHT, WIDTH, CHANNELS, IMAGE_RANK };

static TfoError *image_sizes(const TfoTensor *images, int64_t sizes[IMAGE_RANK]) {
  if (!images) return error_invalid("the tensor is NULL");
  TfoDType dtype = tfo_tensor_dtype(images);
  if (dtype != TFO_UINT8 && !dtype_is_floating(dtype))
    return error_invalid("the tensor is %s, but must be uint8 or floating", tfo_dtype_name(dtype));
  TfoShape shape = tfo_tensor_shape(images);
  bool fits = shape.rank >= 2 && shape.rank <= IMAGE_RANK && tfo_tensor_count(images);
  for (int i = 0; fits && i < shape.rank; i++) sizes[i + (shape.rank < IMAGE_RANK)] = shape.dims[i];
  if (fits && sizes[CHANNELS] <= MOST_CHANNELS) return NULL;
  return error_invalid(
      "the shape %s is not [height, width], [height, width, channels] or [count, height, width, "
      "channels], with 1 to 4 channels and no size of 0",
      shape_text(shape).text);
}

/* A NaN becomes black. */
static TfoOutput as_bytes(TfoScope *s, TfoOutput pixels) {
  if (tfo_output_dtype(pixels) == TFO_UINT8) return pixels;
  TfoOutput levels = tfo_round(s, scaled(s, UINT8_MAX, as_dtype(s, pixels, TFO_FLOAT)));
  levels = only_where(s, tfo_greater(s, levels, tfo_f32(s, 0)), levels);
  return tfo_cast(s, tfo_minimum(s, levels, tfo_f32(s, UINT8_MAX)), TFO_UINT8);
}

/* The width and the height as text, and then each image as a PNG file. All is the scope's. */
static ProtobufCBinaryData *encode_images(TfoScope *s, const TfoTensor *images,
                                          const int64_t sizes[IMAGE_RANK]) {
  TfoOutput all = tfo_reshape(s, as_bytes(s, constant_from_tensor(s, images)),
                              tfo_i64s(s, (TfoInts){sizes, IMAGE_RANK}));
  TfoTensor *files = NULL;
  TfoOutput encoded = tfo_encode_png(s, all);
  ProtobufCBinaryData *strings = scope_alloc(s, 2 + (size_t)sizes[COUNT], sizeof *strings);
  if (!strings || !scope_check(s, tfo_output_value(encoded, &files)) ||
      !scope_defer(s, tensor_release, files))
    return NULL;
  strings[0] = data_of_text(scope_format(s, "%" PRId64, sizes[WIDTH]));
  strings[1] = data_of_text(scope_format(s, "%" PRId64, sizes[HEIGHT]));
  for (size_t i = 0; i < (size_t)sizes[COUNT]; i++) {
    TfoBytes file = tfo_tensor_string(files, i);
    strings[2 + i] = (ProtobufCBinaryData){file.size, (uint8_t *)file.data};
  }
  return strings;
}

TfoError *tfo_events_images(TfoEvents *events, const char *tag, int64_t step,
                            const TfoTensor *images) {
  TRY(check_tag(tag));
  int64_t sizes[IMAGE_RANK] = {1, 1, 1, 1};
  TRY(error_prefix(image_sizes(images, sizes), "images '%s'", tag));
  TfoScope *s = eager_new_on_host();
  if (!s) return error_no_memory();
  ProtobufCBinaryData *strings = encode_images(s, images, sizes);
  TfoError *error = error_prefix(scope_status(s), "images '%s'", tag);
  if (!error) error = append_strings(events, tag, step, "images", strings, 2 + sizes[COUNT]);
  tfo_scope_free(s);
  return error;
}

/* Leaves the dtype and the shape of a TensorProto, in its own memory. */
static TfoError *drop_elements(ProtobufCBinaryData *bytes) {
  Pb__EventTensor *whole = pb__event_tensor__unpack(NULL, bytes->len, bytes->data);
  if (!whole) return error_no_memory();
  Pb__EventTensor head = *whole;
  head.n_strings = head.base.n_unknown_fields = 0;
  bytes->len = pb__event_tensor__pack(&head, bytes->data);
  pb__event_tensor__free_unpacked(whole, NULL);
  return NULL;
}

static TfoError *drop_large_constants(Pb__NodeDef *const *nodes, size_t count) {
  for (size_t i = 0; i < count; i++) {
    for (size_t j = 0; j < nodes[i]->n_attr; j++) {
      Pb__AttrValue *value = nodes[i]->attr[j]->value;
      if (value && value->tensor.len > LARGEST_CONSTANT_BYTES) TRY(drop_elements(&value->tensor));
    }
  }
  return NULL;
}

static TfoError *pack_lightly(const Pb__GraphDef *graph, TfoBytes *bytes) {
  TRY(drop_large_constants(graph->node, graph->n_node));
  for (size_t i = 0; graph->library && i < graph->library->n_function; i++) {
    const Pb__FunctionDef *function = graph->library->function[i];
    TRY(drop_large_constants(function->node_def, function->n_node_def));
  }
  return message_append((TfoBytes){0}, &graph->base, bytes);
}

TfoError *tfo_events_graph(TfoEvents *events, const TfoScope *scope) {
  TfoBytes bytes;
  TRY(tfo_graph_save_bytes(scope, &bytes));
  Pb__GraphDef *graph = pb__graph_def__unpack(NULL, bytes.size, bytes.data);
  tfo_bytes_free(&bytes);
  TfoError *error = graph ? pack_lightly(graph, &bytes) : error_no_memory();
  pb__graph_def__free_unpacked(graph, NULL);
  Pb__Event event = PB__EVENT__INIT;
  event.has_graph_def = true;
  event.graph_def = (ProtobufCBinaryData){bytes.size, (uint8_t *)bytes.data};
  if (!error) error = event_append(events, 0, event);
  tfo_bytes_free(&bytes);
  return error;
}
