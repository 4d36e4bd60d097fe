/* The CSV source: each file's lines, in batches, scanned by the parser and unbatched again. */
#include "data/csv.h"

#include <inttypes.h>
#include <string.h>
#include <tfops/constant.h>
#include <tfops/data_steps.h>
#include <tfops/data_text.h>
#include <tfops/ops.h>

#include "base/options.h"
#include "data/line_source.h"
#include "graph/op.h"

typedef struct Csv {
  TfoDataCsvOptions options;
  TfoDTypes dtypes;
  TfoOutput path; /* of the file, in the body that reads it */
} Csv;

static TfoError *list_check(const char *name, const void *data, size_t count, size_t components) {
  if (!count || (data && count == components)) return NULL;
  return error_invalid(".%s has %zu items for %zu dtypes", name, data ? count : 0, components);
}

static TfoError *component_check(const TfoDataCsvOptions *o, TfoDType dtype, size_t i) {
  if (dtype != TFO_FLOAT && dtype != TFO_DOUBLE && dtype != TFO_INT32 && dtype != TFO_INT64 &&
      dtype != TFO_STRING)
    return error_invalid("its dtype is %s, but must be float, double, int32, int64 or string",
                         tfo_dtype_name(dtype));
  if (o->names.count && !o->names.data[i]) return error_invalid("its name is NULL");
  if (o->columns.count && (o->columns.data[i] < 0 || o->columns.data[i] > INT32_MAX))
    return error_invalid("there can be no column %" PRId64, o->columns.data[i]);
  const char *text = o->defaults.count ? o->defaults.data[i] : NULL;
  if (!text || dtype == TFO_STRING) return NULL;
  max_align_t number;
  const char *fault = csv_number((TfoBytes){text, strlen(text)}, dtype, &number);
  if (fault) return error_invalid("its default, \"%s\", %s %s", text, fault, tfo_dtype_name(dtype));
  return NULL;
}

static TfoError *csv_check(const TfoDataCsvOptions *o, TfoDTypes dtypes) {
  if (!dtypes.data || !dtypes.count) return error_invalid("there are no dtypes");
  if (strchr(o->quotes ? "\r\n\"" : "\r\n", o->separator))
    return error_invalid(".separator cannot be NUL, a line break or the quote");
  if (o->names.count && o->columns.count) return error_invalid("give .names or .columns, not both");
  TRY(list_check("names", o->names.data, o->names.count, dtypes.count));
  TRY(list_check("columns", o->columns.data, o->columns.count, dtypes.count));
  TRY(list_check("defaults", o->defaults.data, o->defaults.count, dtypes.count));
  for (size_t i = 0; i < dtypes.count; i++)
    TRY(error_prefix(component_check(o, dtypes.data[i], i), "component %zu", i));
  return NULL;
}

static TfoOutput first_progress(TfoScope *s, const Csv *csv) {
  size_t count = CSV_PROGRESS_COUNT + csv->dtypes.count;
  int64_t *numbers = scope_alloc(s, count, sizeof *numbers);
  if (!numbers) return FAILED_OUTPUT;
  memcpy(numbers, &(CsvProgress){.line = csv->options.skip_lines}, sizeof(CsvProgress));
  TfoInts columns = csv->options.columns;
  for (size_t i = 0; i < csv->dtypes.count; i++)
    numbers[CSV_PROGRESS_COUNT + i] = columns.count ? columns.data[i] : (int64_t)i;
  return tfo_i64s(s, (TfoInts){numbers, count});
}

/* A vector of `count` strings, empty where `texts` has none. */
static TfoOutput text_vector(TfoScope *s, TfoStrings texts, size_t count) {
  const char **items = scope_alloc(s, count, sizeof *items);
  for (size_t i = 0; items && i < count; i++)
    items[i] = i < texts.count && texts.data[i] ? texts.data[i] : "";
  return tfo_strs(s, (TfoStrings){items, count});
}

static void parse_batch(TfoScope *s, TfoOutputs state_and_lines, void *user) {
  const Csv *csv = user;
  data_run_as_built(s);
  const TfoDataCsvOptions *o = &csv->options;
  CsvDialect dialect = {o->separator, o->quotes, o->header || o->names.count,
                        .all_columns = !o->names.count && !o->columns.count};
  TfoOutputs format = TFO_OUTPUTS(
      csv->path, tfo_constant(s, TFO_INT64, TFO_SHAPE(CSV_DIALECT_COUNT), (void *)&dialect),
      text_vector(s, o->names, o->names.count), text_vector(s, o->defaults, csv->dtypes.count),
      tfo_str(s, o->missing ? o->missing : ""));
  TfoOutputs outputs = kernel_build(s, &csv_kernel, scope_join(s, state_and_lines, format),
                                    TFO_ATTRS({"dtypes", TFO_ATTR_DTYPES, .dtypes = csv->dtypes}));
  for (size_t i = CSV_STATE_COUNT; i < outputs.count; i++)
    output_refine_shape(s, outputs.data[i], TFO_SHAPE(-1));
  tfo_function_return(s, outputs);
}

static void read_records(TfoScope *s, TfoOutputs path, void *user) {
  Csv *csv = user;
  data_run_as_built(s);
  csv->path = path.data[0];
  TfoData *lines = text_lines(s, csv->path, csv->options.skip_lines);
  TfoData *end = tfo_data_tensors(s, TFO_OUTPUTS(tfo_strs(s, TFO_NO_STRINGS)));
  TfoData *batches = tfo_data_concatenate(s, tfo_data_batch(s, lines, LINES_AT_ONCE), end);
  TfoSpecs parameters = TFO_SPECS({TFO_INT64, TFO_SHAPE(-1)}, {TFO_STRING, TFO_SCALAR},
                                  {TFO_STRING, TFO_SCALAR}, {TFO_STRING, TFO_SHAPE(-1)});
  TfoFunction *parse = tfo_function(s, "parse_csv", parameters, parse_batch, csv);
  if (!parse) return;
  TfoShapes shapes = {tfo_function_result_shapes(parse).data + CSV_STATE_COUNT, csv->dtypes.count};
  TfoOutputs state = TFO_OUTPUTS(first_progress(s, csv), tfo_str(s, ""), tfo_str(s, ""));
  TfoOutput scan = tfo_scan_dataset(s, batches->handle, state, tfo_function_captures(parse), parse,
                                    csv->dtypes, shapes, .preserve_cardinality = true);
  TfoData *columns = data_finish(s, batches, data_describe(s, csv->dtypes, shapes, "csv"), scan);
  tfo_data_return(s, tfo_data_unbatch(s, columns));
}

OPTIONS_READER(read_options, TfoDataCsvOptions, TFO_DATA_CSV_DEFAULTS, 9, OPTION(missing));

TfoData *tfo_data_csv_with(TfoScope *s, TfoOutput files, TfoDTypes dtypes,
                           const TfoDataCsvOptions *options) {
  Csv csv = {.dtypes = dtypes};
  if (!scope_check(s, read_options(options, &csv.options))) return NULL;
  if (!data_check_range(s, "csv", "skip_lines", csv.options.skip_lines, 0, INT32_MAX) ||
      !scope_check(s, error_prefix(csv_check(&csv.options, dtypes), "csv")))
    return NULL;
  return tfo_data_flat_map(s, data_of_paths(s, files, "csv"), read_records, &csv);
}
