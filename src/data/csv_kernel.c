/* The op that parses a batch of lines. All its state is in tensors, so an iterator can save it. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <tfops/data_text.h>

#include "base/arena.h"
#include "base/error.h"
#include "base/plain_locale.h"
#include "base/vector.h"
#include "data/csv.h"

enum { SHOWN_BYTES = 60 };

/* Arguments for "%.*s". */
#define WHOLE(bytes) (int)(bytes).size, (const char *)(bytes).data
#define SHOWN(bytes) \
  (int)((bytes).size < SHOWN_BYTES ? (bytes).size : SHOWN_BYTES), (const char *)(bytes).data

typedef struct Parser {
  Arena arena;
  const TfoTensor *const *inputs;
  const CsvDialect *dialect;
  const TfoDType *dtypes;
  size_t count; /* of components */
  CsvProgress *progress;
  int64_t *columns;
  char *record; /* the record so far, followed by room for the batch's other lines */
  size_t record_size;
  VECTOR(TfoBytes) fields; /* of the last record */
  char **values;           /* for each component, an array of numbers or of TfoBytes */
  int64_t rows;
} Parser;

static size_t value_size(TfoDType dtype) {
  return dtype == TFO_STRING ? sizeof(TfoBytes) : tfo_dtype_size(dtype);
}

static bool same_text(TfoBytes a, TfoBytes b) {
  return a.size == b.size && (!a.size || memcmp(a.data, b.data, a.size) == 0);
}

static TfoError *split_record(Parser *p) {
  char *cursor = p->record, *end = p->record + p->record_size;
  p->record = end;
  p->record_size = 0;
  for (p->fields.count = 0; cursor; p->fields.count++) {
    if (!vector_reserve(&p->fields, 1)) return error_no_memory();
    if (!csv_take_field(p->dialect, &cursor, end, &p->fields.data[p->fields.count]))
      return error_invalid("column %zu has text after its closing quote", p->fields.count + 1);
  }
  return NULL;
}

/* A name in another case, or else the first field, which shows a wrong separator or a title. */
static TfoError *no_such_column(const Parser *p, TfoBytes name) {
  TfoBytes found = p->fields.data[0];
  const char *before = "its first is", *after = " (see .separator and .skip_lines)";
  for (size_t i = 0; i < p->fields.count; i++) {
    TfoBytes field = csv_trim(p->fields.data[i]);
    if (name.size && field.size == name.size &&
        !strncasecmp_l(field.data, name.data, name.size, plain_locale()))
      found = field, before = "it has", after = ", but case matters";
  }
  return error_invalid("the header, split at '%c' into %zu, has no column \"%.*s\"; %s \"%.*s\"%s",
                       (int)p->dialect->separator, p->fields.count, WHOLE(name), before,
                       SHOWN(found), after);
}

static TfoError *find_column(const Parser *p, TfoBytes name, int64_t *column) {
  size_t matches = 0;
  for (size_t i = 0; i < p->fields.count; i++)
    if (same_text(csv_trim(p->fields.data[i]), name)) *column = i, matches++;
  if (matches == 1) return NULL;
  if (!matches) return no_such_column(p, name);
  return error_invalid("the header, split at '%c' into %zu, has more than one column \"%.*s\"",
                       (int)p->dialect->separator, p->fields.count, WHOLE(name));
}

/* The first record sets the width of the file, and as a header, where the named columns are. */
static TfoError *learn_layout(Parser *p) {
  const TfoTensor *names = p->inputs[CSV_NAMES];
  size_t needed = 0;
  for (size_t i = 0; i < p->count; i++) {
    if (tfo_tensor_count(names)) TRY(find_column(p, tfo_tensor_string(names, i), &p->columns[i]));
    if ((size_t)p->columns[i] >= needed) needed = p->columns[i] + 1;
  }
  if (p->dialect->all_columns ? p->fields.count != needed : p->fields.count < needed)
    return error_invalid("split at '%c' it has %zu fields, but %zu are expected",
                         (int)p->dialect->separator, p->fields.count, needed);
  p->progress->width = p->fields.count;
  return NULL;
}

static TfoError *store_value(Parser *p, size_t component, bool is_first) {
  size_t column = p->columns[component];
  if (column >= p->fields.count) return error_invalid("there is no column %zu", column + 1);
  TfoDType dtype = p->dtypes[component];
  void *value = p->values[component] + p->rows * value_size(dtype);
  TfoBytes text = dtype == TFO_STRING ? p->fields.data[column] : csv_trim(p->fields.data[column]);
  if (!text.size || same_text(text, tfo_tensor_string(p->inputs[CSV_MISSING], 0)))
    text = tfo_tensor_string(p->inputs[CSV_DEFAULTS], component);
  if (dtype == TFO_STRING) {
    *(TfoBytes *)value = text;
    return NULL;
  }
  if (!text.size) return error_invalid("column %zu is missing, and has no default", column + 1);
  const char *fault = csv_number(text, dtype, value);
  if (!fault) return NULL;
  return error_invalid("column %zu, \"%.*s\", %s %s%s", column + 1, SHOWN(text), fault,
                       tfo_dtype_name(dtype), is_first ? "; if this is a header, set .header" : "");
}

static TfoError *parse_record(Parser *p) {
  TRY(split_record(p));
  bool is_first = !p->progress->width;
  if (is_first) TRY(learn_layout(p));
  if (is_first && p->dialect->header) return NULL;
  if (p->fields.count != (size_t)p->progress->width)
    return error_invalid("it has %zu fields, but the first record has %" PRId64, p->fields.count,
                         p->progress->width);
  for (size_t i = 0; i < p->count; i++) TRY(store_value(p, i, is_first));
  p->rows++;
  return NULL;
}

static void append(Parser *p, TfoBytes text) {
  if (text.size) memcpy(p->record + p->record_size, text.data, text.size);
  p->record_size += text.size;
}

static bool is_blank(const Parser *p, TfoBytes line) {
  return !line.size ||
         (!csv_trim(line).size && !memchr(line.data, (int)p->dialect->separator, line.size));
}

/* After an error, progress->open_line is where its record starts. */
static TfoError *parse_line(Parser *p, TfoBytes line) {
  CsvProgress *progress = p->progress;
  bool open = progress->open_line;
  progress->line++;
  if (!open && is_blank(p, line)) return NULL;
  if (open) append(p, (TfoBytes){"\n", 1});
  if (!open) progress->open_line = progress->line;
  append(p, line);
  if (open && p->record_size > TFO_DATA_MAX_CSV_BYTES)
    return error_invalid("a quote is not closed within %d bytes", TFO_DATA_MAX_CSV_BYTES);
  if (csv_ends_in_quotes(p->dialect, line, open)) return NULL;
  TRY(parse_record(p));
  progress->open_line = 0;
  return NULL;
}

static TfoError *parse_lines(Parser *p) {
  const TfoTensor *lines = p->inputs[CSV_LINES];
  size_t count = tfo_tensor_count(lines);
  if (!count && p->progress->open_line) return error_invalid("a quote is never closed");
  for (size_t i = 0; i < count; i++) TRY(parse_line(p, tfo_tensor_string(lines, i)));
  return NULL;
}

static TfoError *prepare(Parser *p) {
  const TfoTensor *progress = p->inputs[CSV_PROGRESS], *lines = p->inputs[CSV_LINES];
  if (tfo_tensor_count(progress) != CSV_PROGRESS_COUNT + p->count ||
      tfo_tensor_count(p->inputs[CSV_DIALECT]) != CSV_DIALECT_COUNT)
    return error_invalid("the CSV parser's state or dialect has the wrong size");
  p->dialect = tfo_tensor_data(p->inputs[CSV_DIALECT]);
  TfoBytes pending = tfo_tensor_string(p->inputs[CSV_PENDING], 0);
  size_t rows = tfo_tensor_count(lines), bytes = pending.size + rows;
  for (size_t i = 0; i < rows; i++) bytes += tfo_tensor_string(lines, i).size;

  p->progress =
      arena_copy(&p->arena, tfo_tensor_data(progress), tfo_tensor_count(progress), sizeof(int64_t));
  p->record = arena_alloc(&p->arena, bytes, 1);
  p->values = arena_alloc(&p->arena, p->count, sizeof *p->values);
  if (!p->progress || !p->record || !p->values) return error_no_memory();
  p->columns = (int64_t *)(p->progress + 1);
  for (size_t i = 0; i < p->count; i++) {
    p->values[i] = arena_alloc(&p->arena, rows, value_size(p->dtypes[i]));
    if (!p->values[i]) return error_no_memory();
  }
  append(p, pending);
  return NULL;
}

static TfoError *give_outputs(const Parser *p, const char *fault, TfoTensor **outputs) {
  TRY(tfo_tensor_new(TFO_INT64, tfo_tensor_shape(p->inputs[CSV_PROGRESS]), (void *)p->progress,
                     &outputs[CSV_PROGRESS]));
  TRY(tfo_tensor_from_bytes(TFO_SCALAR, &(TfoBytes){p->record, p->record_size},
                            &outputs[CSV_PENDING]));
  TRY(tfo_tensor_new(TFO_STRING, TFO_SCALAR, &fault, &outputs[CSV_FAULT]));
  for (size_t i = 0; i < p->count; i++) {
    TfoTensor **column = &outputs[CSV_STATE_COUNT + i];
    const void *values = p->values[i];
    TRY(p->dtypes[i] == TFO_STRING
            ? tfo_tensor_from_bytes(TFO_SHAPE(p->rows), values, column)
            : tfo_tensor_new(p->dtypes[i], TFO_SHAPE(p->rows), values, column));
  }
  return NULL;
}

static TfoError *parse_batch(Parser *p, TfoTensor **outputs) {
  TfoBytes waiting = tfo_tensor_string(p->inputs[CSV_FAULT], 0);
  if (waiting.size) return error_invalid("%.*s", WHOLE(waiting));
  TRY(prepare(p));
  TfoBytes path = tfo_tensor_string(p->inputs[CSV_PATH], 0);
  TfoError *fault = parse_lines(p);
  fault = error_prefix(fault, "%.*s, line %" PRId64, WHOLE(path), p->progress->open_line);
  if (!tfo_tensor_count(p->inputs[CSV_LINES])) TRY(fault);
  TfoError *error = give_outputs(p, tfo_error_message(fault), outputs);
  tfo_error_free(fault);
  return error;
}

static TfoError *parse(const KernelCall *call) {
  Parser parser = {.inputs = call->inputs,
                   .dtypes = call->output_dtypes + CSV_STATE_COUNT,
                   .count = call->output_count - CSV_STATE_COUNT};
  TfoError *error = parse_batch(&parser, call->outputs);
  arena_free(&parser.arena);
  vector_free(&parser.fields);
  return error;
}

const Kernel csv_kernel = {
    .type = "_TfopsParseCsv",
    .inputs = {"progress: int64", "pending: string", "fault: string", "lines: string",
               "path: string", "dialect: int64", "names: string", "defaults: string",
               "missing: string"},
    .outputs = {"new_progress: int64", "new_pending: string", "new_fault: string",
                "columns: dtypes"},
    .attrs = {"dtypes: list({float, double, int32, int64, string}) >= 1"},
    .compute = parse,
};

__attribute__((constructor)) static void register_kernel(void) { kernel_register(&csv_kernel); }
