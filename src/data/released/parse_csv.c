/* An op that only graphs of release 1.0 hold. It takes the state of a CSV file, a batch of its
 * lines and the format, and gives the new state and a vector for each column. An empty batch marks
 * the end of the file. */
#include <inttypes.h>
#include <tfops/data_text.h>

#include "data/read/csv.h"
#include "engine/kernel.h"
#include "tensor/tensor.h"

typedef enum Input {
  IN_PROGRESS, /* a Progress */
  IN_PENDING,  /* the lines so far of a record whose quote is open */
  IN_FAULT,    /* an error that waits until the records before it have been read */
  IN_LINES,
  IN_PATH,
  IN_DIALECT, /* a Dialect */
  IN_NAMES,
  IN_DEFAULTS,
  IN_MISSING,
  STATE_COUNT = IN_LINES
} Input;

typedef struct Progress {
  int64_t line;      /* lines read */
  int64_t open_line; /* where the pending record starts, or 0 */
  int64_t width;     /* fields in the first record, or 0 before it */
  int64_t columns[]; /* of each component */
} Progress;

typedef struct Dialect {
  int64_t separator, quotes, header, all_columns;
} Dialect;

typedef struct Parse {
  Arena arena;
  const TfoTensor *const *inputs;
  ReadSettings settings;
  Progress *progress;
  CsvParser parser;
  VECTOR(char) record;
  Rows rows;
} Parse;

static TfoError *parse_record(Parse *p) {
  TRY(csv_split(&p->parser, (TfoBytes){p->record.data, p->record.count}));
  bool is_first = !p->progress->width;
  if (is_first) TRY(csv_fit(&p->parser));
  p->progress->width = (int64_t)p->parser.width;
  for (size_t i = 0; i < p->settings.dtypes.count; i++)
    p->progress->columns[i] = (int64_t)p->parser.columns[i];
  if (is_first && p->settings.flags.header) return NULL;
  return csv_store(&p->parser, &(int64_t){0}, is_first, &p->rows);
}

static TfoError *append(Parse *p, TfoBytes text) {
  if (!vector_reserve_in(&p->arena, &p->record, text.size + 1)) return error_no_memory();
  memcpy(p->record.data + p->record.count, text.data, text.size);
  p->record.count += text.size;
  return NULL;
}

/* After an error, progress->open_line is where its record starts. */
static TfoError *parse_line(Parse *p, TfoBytes line) {
  Progress *progress = p->progress;
  bool open = progress->open_line;
  progress->line++;
  if (!open && csv_is_blank(&p->parser, line)) return NULL;
  if (open) TRY(append(p, (TfoBytes){"\n", 1}));
  if (!open) progress->open_line = progress->line;
  TRY(append(p, line));
  if (open && p->record.count > TFO_DATA_MAX_CSV_BYTES)
    return error_invalid("a quote is not closed within %d bytes", TFO_DATA_MAX_CSV_BYTES);
  if (csv_ends_in_quotes(&p->parser, line, open)) return NULL;
  TRY(parse_record(p));
  p->record.count = progress->open_line = 0;
  return NULL;
}

static TfoError *parse_lines(Parse *p) {
  const TfoTensor *lines = p->inputs[IN_LINES];
  size_t count = tfo_tensor_count(lines);
  if (!count && p->progress->open_line) return error_invalid("a quote is never closed");
  for (size_t i = 0; i < count; i++) TRY(parse_line(p, tfo_tensor_string(lines, i)));
  return NULL;
}

static TfoError *copy_texts(Parse *p, Input input, size_t count, TfoStrings *texts) {
  const char **items = arena_alloc(&p->arena, count, sizeof *items);
  *texts = (TfoStrings){items, count};
  for (size_t i = 0; items && i < count; i++) {
    TfoBytes text = tfo_tensor_string(p->inputs[input], i);
    if (!(items[i] = arena_text(&p->arena, text.data, text.size))) return error_no_memory();
  }
  return items ? NULL : error_no_memory();
}

static TfoError *read_settings(Parse *p) {
  ReadSettings *settings = &p->settings;
  size_t count = settings->dtypes.count;
  const Dialect *dialect = tensor_contents(p->inputs[IN_DIALECT]);
  settings->flags = (ReadFlags){.separator = dialect->separator,
                                .quotes = dialect->quotes,
                                .header = dialect->header,
                                .all_columns = dialect->all_columns,
                                .decimal = '.'};
  settings->columns = (TfoInts){p->progress->columns, count};
  settings->thousands = "";
  TfoStrings missing;
  TRY(copy_texts(p, IN_MISSING, 1, &missing));
  settings->missing = missing.data[0];
  TRY(copy_texts(p, IN_NAMES, tfo_tensor_count(p->inputs[IN_NAMES]) ? count : 0, &settings->names));
  return copy_texts(p, IN_DEFAULTS, count, &settings->defaults);
}

static TfoError *prepare(Parse *p) {
  size_t count = p->settings.dtypes.count, numbers = tfo_tensor_count(p->inputs[IN_PROGRESS]);
  if (numbers != NUMBER_COUNT(Progress) + count ||
      tfo_tensor_count(p->inputs[IN_DIALECT]) != NUMBER_COUNT(Dialect))
    return error_invalid("the CSV parser's state or dialect has the wrong size");
  p->progress =
      arena_copy(&p->arena, tensor_contents(p->inputs[IN_PROGRESS]), numbers, sizeof(int64_t));
  if (!p->progress) return error_no_memory();
  TRY(read_settings(p));
  TRY(csv_parser_begin(&p->parser, &p->settings));
  p->parser.width = p->progress->width;
  for (size_t i = 0; i < count; i++) {
    int64_t column = p->progress->columns[i];
    if (column < 0 || (p->progress->width && column >= p->progress->width))
      return error_invalid("there is no column %" PRId64, column);
    p->parser.columns[i] = column;
  }
  TRY(rows_begin(&p->rows, p->settings.dtypes));
  return append(p, tfo_tensor_string(p->inputs[IN_PENDING], 0));
}

static TfoError *give_outputs(const Parse *p, const char *fault, TfoTensor **outputs) {
  TRY(tfo_tensor_new(TFO_INT64, tfo_tensor_shape(p->inputs[IN_PROGRESS]), (void *)p->progress,
                     &outputs[IN_PROGRESS]));
  TRY(tfo_tensor_from_bytes(TFO_SCALAR, &(TfoBytes){p->record.data, p->record.count},
                            &outputs[IN_PENDING]));
  TRY(tfo_tensor_new(TFO_STRING, TFO_SCALAR, &fault, &outputs[IN_FAULT]));
  return rows_to_tensors(&p->rows, 0, TFO_SHAPE((int64_t)p->rows.count), outputs + STATE_COUNT);
}

static TfoError *parse_batch(Parse *p, TfoTensor **outputs) {
  TfoBytes waiting = tfo_tensor_string(p->inputs[IN_FAULT], 0);
  if (waiting.size) return error_invalid("%.*s", (int)waiting.size, (const char *)waiting.data);
  TRY(prepare(p));
  TfoBytes path = tfo_tensor_string(p->inputs[IN_PATH], 0);
  TfoError *fault = parse_lines(p);
  fault = error_prefix(fault, "%.*s, line %" PRId64, (int)path.size, (const char *)path.data,
                       p->progress->open_line);
  if (!tfo_tensor_count(p->inputs[IN_LINES])) TRY(fault);
  TfoError *error = give_outputs(p, tfo_error_message(fault), outputs);
  tfo_error_free(fault);
  return error;
}

static TfoError *parse(const KernelCall *call) {
  Parse p = {.inputs = call->inputs};
  p.settings.dtypes =
      (TfoDTypes){call->output_dtypes + STATE_COUNT, call->output_count - STATE_COUNT};
  TfoError *error = parse_batch(&p, call->outputs);
  csv_parser_free(&p.parser);
  rows_free(&p.rows);
  arena_free(&p.arena);
  return error;
}

static const Kernel kernel = {
    .type = "_TfopsParseCsv",
    .inputs = {"progress: int64", "pending: string", "fault: string", "lines: string",
               "path: string", "dialect: int64", "names: string", "defaults: string",
               "missing: string"},
    .outputs = {"new_progress: int64", "new_pending: string", "new_fault: string",
                "columns: dtypes"},
    .attrs = {"dtypes: list({float, double, int32, int64, string}) >= 1"},
    .compute = parse,
};

__attribute__((constructor)) static void register_kernel(void) { kernel_register(&kernel); }
