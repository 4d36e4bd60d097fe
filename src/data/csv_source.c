/* CSV records as a dataset. */
#include <ctype.h>
#include <inttypes.h>
#include <string.h>
#include <tfops/data_text.h>

#include "base/options.h"
#include "base/plain_locale.h"
#include "data/line_source.h"
#include "data/read/csv.h"
#include "data/read/file_source.h"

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
  const char *fault =
      csv_number(csv_trim((TfoBytes){text, strlen(text)}), dtype, (NumberMarks){'.', ""}, &number);
  if (fault) return error_invalid("its default, \"%s\", %s %s", text, fault, tfo_dtype_name(dtype));
  return NULL;
}

static TfoError *marks_check(const TfoDataCsvOptions *o) {
  if (o->decimal && o->decimal != '.' && o->decimal != ',')
    return error_invalid(".decimal must be '.' or ','");
  for (const char *byte = o->thousands; byte && *byte; byte++)
    if (isalnum_l((unsigned char)*byte, plain_locale()) || *byte == o->decimal)
      return error_invalid(".thousands cannot hold a digit, a letter or the decimal mark");
  return NULL;
}

/* A mark of thousands that is one of the two leaves the other. */
static char decimal_of(const TfoDataCsvOptions *o) {
  if (o->decimal || !o->thousands) return o->decimal;
  return (char)(strchr(o->thousands, '.') ? ',' : strchr(o->thousands, ',') ? '.' : '\0');
}

static TfoError *csv_check(const TfoDataCsvOptions *o, TfoDTypes dtypes) {
  if (!dtypes.data || !dtypes.count) return error_invalid("there are no dtypes");
  if (strchr(o->quotes ? "\r\n\"" : "\r\n", o->separator))
    return error_invalid(".separator cannot be NUL, a line break or the quote");
  if (o->names.count && o->columns.count) return error_invalid("give .names or .columns, not both");
  TRY(marks_check(o));
  TRY(list_check("names", o->names.data, o->names.count, dtypes.count));
  TRY(list_check("columns", o->columns.data, o->columns.count, dtypes.count));
  TRY(list_check("defaults", o->defaults.data, o->defaults.count, dtypes.count));
  for (size_t i = 0; i < dtypes.count; i++)
    TRY(error_prefix(component_check(o, dtypes.data[i], i), "component %zu", i));
  return NULL;
}

OPTIONS_READER(read_options, TfoDataCsvOptions, TFO_DATA_CSV_DEFAULTS, 9, OPTION(missing),
               OPTION(skip_empty_rows), OPTION(trim), OPTION(decimal), OPTION(thousands),
               OPTION(encoding));

TfoData *tfo_data_csv_with(TfoScope *s, TfoOutput files, TfoDTypes dtypes,
                           const TfoDataCsvOptions *options) {
  TfoDataCsvOptions o;
  if (!scope_check(s, read_options(options, &o)) ||
      !text_options_check(s, "csv", o.skip_lines, o.encoding) ||
      !scope_check(s, error_prefix(csv_check(&o, dtypes), "csv")))
    return NULL;
  ReadSettings settings = {
      .flags = {.format = FORMAT_CSV,
                .skip_lines = o.skip_lines,
                .skip_blank = o.skip_empty_rows,
                .separator = o.separator,
                .quotes = o.quotes,
                .header = o.header || o.names.count,
                .all_columns = !o.names.count && !o.columns.count,
                .decimal = decimal_of(&o),
                .trim = o.trim},
      .dtypes = dtypes,
      .columns = o.columns,
      .names = o.names,
      .defaults = o.defaults,
      .encoding = o.encoding,
      .missing = o.missing,
      .thousands = o.thousands,
  };
  return data_name(s, file_source(s, files, &settings, "csv"), o.names);
}
