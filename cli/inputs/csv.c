/* Inputs from CSV, through the library's reader: a row for each record. */
#include "csv.h"

#include <stdlib.h>
#include <string.h>

/* The reader makes a tensor of each column, and is slow with very many. */
enum { MOST_COLUMNS = 16384 };

typedef struct Table {
  const char *path;
  CsvSettings settings; /* with the columns, once they are chosen */
  size_t width;
  char *names;  /* holds the texts of options.names */
  void *chosen; /* holds options.names or options.columns */
} Table;

/* The reader has five dtypes. Bools are read as text, since spreadsheets write TRUE. */
static TfoDType dtype_to_read(TfoDType dtype) {
  if (dtype == TFO_STRING || dtype == TFO_BOOL) return TFO_STRING;
  return dtype == TFO_FLOAT ? TFO_FLOAT : dtype_is_floating(dtype) ? TFO_DOUBLE : TFO_INT64;
}

static TfoOutput read_columns(TfoScope *s, const Table *table, TfoDType dtype, int64_t most) {
  TfoDType *dtypes = calloc(table->width, sizeof *dtypes);
  const char **defaults = calloc(table->width, sizeof *defaults);
  if (!dtypes || !defaults) tfo_scope_fail(s, cli_no_memory());
  for (size_t i = 0; dtypes && defaults && i < table->width; i++) {
    dtypes[i] = dtype;
    defaults[i] = table->settings.fallback;
  }
  TfoDataCsvOptions options = table->settings.options;
  options.defaults = (TfoStrings){defaults, table->width};
  options.trim |= dtype != TFO_STRING;
  TfoData *data =
      tfo_data_csv_with(s, tfo_str(s, table->path), (TfoDTypes){dtypes, table->width}, &options);
  free(dtypes);
  free(defaults);
  return take_rows(s, data, table->width, most);
}

static bool has_column(const Table *table, const char *name) {
  Table trial = {.path = table->path, .settings = table->settings, .width = 1};
  trial.settings.options.names = (TfoStrings){&name, 1};
  trial.settings.options.trim = true;
  TfoScope *s = tfo_eager_new(NULL);
  read_columns(s, &trial, TFO_STRING, 1);
  bool found = !tfo_scope_error(s);
  tfo_scope_free(s);
  return found;
}

/* `list` has commas between its names, unless it is one name. */
static TfoError *choose_names(Table *table, const char *list, bool is_one) {
  const char **names = table->chosen = calloc(strlen(list) + 1, sizeof *names);
  char *rest = table->names = strdup(list);
  if (!names || !rest) return cli_no_memory();
  while (rest) names[table->width++] = strsep(&rest, is_one ? "" : ",");
  table->settings.options.names = (TfoStrings){names, table->width};
  return NULL;
}

static TfoError *choose_numbers(Table *table) {
  CsvSurvey survey;
  TRY(csv_survey(table->path, &table->settings, &survey));
  TfoDataCsvOptions *options = &table->settings.options;
  table->width = survey.width;
  options->skip_lines = survey.skip_lines;
  options->header = false;
  if (!survey.first_column) return NULL;
  int64_t *columns = table->chosen = calloc(table->width, sizeof *columns);
  if (!columns) return cli_no_memory();
  for (int64_t i = 0; i < survey.width; i++) columns[i] = survey.first_column + i;
  options->columns = (TfoInts){columns, table->width};
  return NULL;
}

/* The number of elements in a row of a shape, or -1 if it is open. */
static int64_t row_size(TfoShape shape) {
  int64_t size = shape.rank < 0 ? -1 : 1;
  for (int i = 1; i < shape.rank; i++)
    if (shape.dims[i] < 0 || __builtin_mul_overflow(size, shape.dims[i], &size)) return -1;
  return size;
}

static TfoError *choose_strings(Table *table, TfoShape shape) {
  if (!table->settings.has_header_flag)
    return cli_invalid(
        "the first line of %s may be a header or a row; name the columns, as in %s:COLUMN, or set "
        ".header to true or false",
        table->path, table->path);
  table->width = row_size(shape) > 0 ? row_size(shape) : 1;
  return NULL;
}

/* Leaves the width at 0 if the file has nothing for the input. */
static TfoError *choose_columns(Table *table, const char *part, const Wanted *wanted) {
  if (part) return choose_names(table, part, has_column(table, part));
  bool may_have_header = !table->settings.has_header_flag || table->settings.options.header;
  int64_t size = row_size(wanted->spec.shape);
  bool is_one_column =
      wanted->by_key || size == 1 || (size < 0 && wanted->spec.dtype == TFO_STRING);
  if (may_have_header && is_one_column && has_column(table, wanted->key))
    return choose_names(table, wanted->key, true);
  if (wanted->by_key) return NULL;
  if (wanted->spec.dtype == TFO_STRING) return choose_strings(table, wanted->spec.shape);
  return choose_numbers(table);
}

static bool may_be(int64_t declared, int64_t size) { return declared < 0 || declared == size; }

/* A record is a row of the input. Failing that, the table is the input's last two axes, or its only
 * row is a vector. Any other misfit is left for the call to report. */
static TfoInts fit_shape(int64_t rows, int64_t columns, TfoShape wanted, int64_t *dims) {
  int rank = wanted.rank;
  if (row_size(wanted) == columns && (rank || rows == 1)) {
    for (int i = 0; i < rank; i++) dims[i] = i ? wanted.dims[i] : rows;
    return (TfoInts){dims, rank};
  }
  dims[0] = columns;
  if (rank == 1 && rows == 1) return (TfoInts){dims, 1};
  bool is_item = rank == 3 && may_be(wanted.dims[0], 1) && may_be(wanted.dims[1], rows) &&
                 may_be(wanted.dims[2], columns);
  dims[0] = 1;
  dims[is_item] = rows;
  dims[is_item + 1] = columns;
  return (TfoInts){dims, 2 + is_item};
}

static TfoOutput parse_truths(TfoScope *s, TfoOutput texts) {
  TfoOutput is_true = tfo_static_regex_full_match(s, texts, "(?i) *(true|1) *");
  TfoOutput is_known = tfo_static_regex_full_match(s, texts, "(?i) *(true|1|false|0) *");
  TfoTensor *known = NULL;
  if (is_known.op) tfo_scope_fail(s, tfo_output_value(is_known, &known));
  for (size_t i = 0; known && i < tfo_tensor_count(known) && !tfo_scope_error(s); i++)
    if (!((const bool *)tfo_tensor_data(known))[i])
      tfo_scope_fail(s, cli_invalid("element %zu is none of true, false, 1 and 0", i));
  tfo_tensor_free(known);
  return is_true;
}

static TfoError *read_table(const Table *table, TfoSpec wanted, TfoTensor **tensor) {
  if (table->width > MOST_COLUMNS)
    return cli_error(TFO_OUT_OF_RANGE,
                     "%s has %zu columns, past the limit of %d; use NumPy's format", table->path,
                     table->width, MOST_COLUMNS);
  TfoScope *s = tfo_eager_new(NULL);
  TfoOutput value = read_columns(s, table, dtype_to_read(wanted.dtype), TFO_DATA_ALL);
  if (!value.op) tfo_scope_fail(s, cli_invalid("%s has no rows", table->path));
  if (value.op) {
    int64_t dims[TFO_MAX_RANK], rows = tfo_output_shape(value).dims[0];
    value = tfo_reshape(s, value,
                        tfo_i64s(s, fit_shape(rows, (int64_t)table->width, wanted.shape, dims)));
  }
  if (wanted.dtype == TFO_BOOL) value = parse_truths(s, value);
  return finish_value(s, value, wanted.dtype, tensor);
}

/* Text in another encoding would match no word of a vocabulary, and nothing else would tell. */
static TfoError *check_utf8(const char *path, TfoTensor **tensor) {
  for (size_t i = 0; i < tfo_tensor_count(*tensor); i++) {
    TfoBytes field = tfo_tensor_string(*tensor, i);
    json_t *text = json_stringn(field.size ? field.data : "", field.size);
    bool is_utf8 = text != NULL;
    json_decref(text);
    if (is_utf8) continue;
    tfo_tensor_free(*tensor);
    *tensor = NULL;
    return cli_invalid("%s: element %zu is not UTF-8; set .encoding, for example to CP1252", path,
                       i);
  }
  return NULL;
}

TfoError *read_csv(const char *path, const char *part, const Wanted *wanted, TfoTensor **tensor) {
  Table table = {.path = path};
  TRY(csv_settings_read(wanted->invocation->values[CSV], &table.settings));
  TfoError *error = choose_columns(&table, part, wanted);
  if (!error && table.width) error = read_table(&table, wanted->spec, tensor);
  if (!error && table.width && wanted->spec.dtype == TFO_STRING) error = check_utf8(path, tensor);
  free(table.names);
  free(table.chosen);
  if (!strstr(tfo_error_message(error), " .")) return error;
  return cli_advise(error,
                    "here .OPTION is set with --csv OPTION=VALUE, and FILE:a,b picks columns");
}
