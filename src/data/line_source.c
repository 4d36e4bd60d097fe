/* Lines of text. */
#include "data/line_source.h"

#include <tfops/data_text.h>

#include "base/options.h"
#include "data/read/file_source.h"
#include "io/byte_stream.h"

bool text_options_check(TfoScope *s, const char *step, int64_t skip_lines, const char *encoding) {
  if (!data_check_range(s, step, "skip_lines", skip_lines, 0, INT32_MAX)) return false;
  return !encoding || !*encoding || encoding_is_known(encoding) ||
         scope_invalid(s, "%s: .encoding is \"%.60s\", which iconv does not know", step, encoding);
}

OPTIONS_READER(read_options, TfoDataLinesOptions, TFO_DATA_LINES_DEFAULTS, 3, OPTION(skip_blank),
               OPTION(encoding));

TfoData *tfo_data_lines_with(TfoScope *s, TfoOutput files, const TfoDataLinesOptions *options) {
  TfoDataLinesOptions o;
  if (!scope_check(s, read_options(options, &o)) ||
      !text_options_check(s, "lines", o.skip_lines, o.encoding))
    return NULL;
  ReadSettings settings = {
      .flags = {FORMAT_LINES, .skip_lines = o.skip_lines, .skip_blank = o.skip_blank},
      .dtypes = TFO_DTYPES(TFO_STRING),
      .encoding = o.encoding};
  return file_source(s, files, &settings, "lines");
}
