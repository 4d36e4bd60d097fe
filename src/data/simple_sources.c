/* Datasets of tensors, numbers and paths. */
#include <string.h>
#include <tfops/constant.h>
#include <tfops/op.h>
#include <tfops/ops.h>

#include "data/private.h"
#include "data/repack.h"

TfoData *tfo_data_tensors(TfoScope *s, TfoOutputs components) {
  if (!scope_check_outputs(s, components, "tensors: the components")) return NULL;
  const TfoData *like = data_describe_values(s, components, "tensors");
  if (!like) return NULL;
  return data_finish(s, NULL, like, tfo_tensor_dataset(s, components, like->shapes));
}

TfoData *tfo_data_slices(TfoScope *s, TfoOutputs components) {
  s = scope_on_host(s);
  components = values_by_rows(s, components, "slices");
  const TfoData *like =
      data_describe_slices(s, data_describe_values(s, components, "slices"), "slices");
  if (!like) return NULL;
  return data_finish(s, NULL, like, tfo_tensor_slice_dataset(s, components, like->shapes));
}

/* The engine counts with signed arithmetic, and would wrap round where these sums do. */
static bool range_overflows(int64_t start, int64_t stop, int64_t step) {
  int64_t span, past;
  return __builtin_sub_overflow(stop, start, &span) || span == INT64_MIN || step == INT64_MIN ||
         __builtin_add_overflow(stop, step > 0 ? step - 1 : step + 1, &past);
}

TfoData *tfo_data_range(TfoScope *s, int64_t start, int64_t stop, int64_t step) {
  if (step == 0)
    scope_invalid(s, "range: step is 0");
  else if (range_overflows(start, stop, step))
    scope_invalid(s, "range: counting from start to stop overflows int64");
  const TfoData *like = data_begin(s, TFO_SPECS({TFO_INT64, TFO_SCALAR}), "range");
  if (!like) return NULL;
  return data_finish(s, NULL, like,
                     tfo_range_dataset(s, tfo_i64(s, start), tfo_i64(s, stop), tfo_i64(s, step),
                                       like->dtypes, like->shapes));
}

/* The pattern in which each bracket stands for itself. */
static const char *escape_brackets(TfoScope *s, const char *pattern) {
  char *escaped = scope_alloc(s, 2 * strlen(pattern) + 1, 1), *end = escaped;
  for (const char *byte = pattern; escaped && *byte; byte++) {
    if (*byte == '\\' && byte[1])
      *end++ = *byte++;
    else if (*byte == '[')
      *end++ = '\\';
    *end++ = *byte;
  }
  return escaped;
}

/* Brackets are a part of a name if there is such a name, and otherwise a set of characters. */
static TfoOutput match(TfoScope *s, const char *text, TfoOutput pattern) {
  TfoOutput paths = tfo_matching_files(s, pattern);
  if (!text || !strchr(text, '[')) return paths;
  TfoOutput literal = tfo_matching_files(s, tfo_str(s, escape_brackets(s, text)));
  TfoOutput is_wanted = tfo_equal(s, tfo_shape(s, literal), tfo_i32(s, 0));
  TfoOutput count = tfo_mul(s, tfo_shape(s, paths), tfo_cast(s, is_wanted, TFO_INT32));
  TfoOutput wanted = tfo_slice(s, paths, tfo_i32s(s, TFO_INTS(0)), count);
  return tfo_concat_v2(s, TFO_OUTPUTS(literal, wanted), tfo_i32(s, 0));
}

static TfoOutput matching_paths(TfoScope *s, const char *text) {
  TfoOutput pattern = tfo_str(s, text);
  TfoOutput paths = match(s, text, pattern);
  TfoOutput found = tfo_greater(s, tfo_size(s, paths), tfo_i32(s, 0));
  TfoOp *check = tfo_assert(s, found, TFO_OUTPUTS(tfo_str(s, "no file matches"), pattern));
  return tfo_identity(s, paths, .control_inputs = TFO_OPS(check));
}

TfoData *tfo_data_files(TfoScope *s, TfoStrings patterns) {
  s = scope_on_host(s);
  if (!patterns.data || !patterns.count) {
    scope_invalid(s, "files: there are no patterns");
    return NULL;
  }
  TfoOutput *lists = scope_alloc(s, patterns.count, sizeof *lists);
  if (!lists) return NULL;
  for (size_t i = 0; i < patterns.count && scope_ok(s); i++) {
    if (!patterns.data[i]) scope_invalid(s, "files: pattern %zu is NULL", i);
    lists[i] = matching_paths(s, patterns.data[i]);
  }
  TfoOutput paths = patterns.count == 1
                        ? lists[0]
                        : tfo_concat_v2(s, ((TfoOutputs){lists, patterns.count}), tfo_i32(s, 0));
  return tfo_data_slices(s, TFO_OUTPUTS(paths));
}
