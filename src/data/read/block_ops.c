/* A cursor is a token for the reader that stands there. A restored one has none, and gets a new
 * one. A fault is a value until a second op raises it, since a scan keeps its old state after an
 * error. */
#include "data/read/block_ops.h"

#include <string.h>
#include <tfops/constant.h>

#include "data/holder.h"
#include "data/read/block_reader.h"
#include "data/released/position.h"
#include "graph/scope.h"
#include "tensor/tensor.h"

enum { IN_CURSOR, IN_FILES, IN_NUMBERS, IN_TEXTS, IN_STEPS };
enum { OUT_CURSOR, OUT_CODE, OUT_MESSAGE, OUT_COMPONENTS };

/* The numbers are the flags and then the columns. The defaults are followed by the names. */
enum { TEXT_ENCODING, TEXT_MISSING, TEXT_THOUSANDS, TEXT_DEFAULTS };

enum { CODE_END = -1 };

void settings_to_inputs(TfoScope *s, const ReadSettings *settings, SourceInputs *inputs) {
  size_t first_column = NUMBER_COUNT(ReadFlags),
         first_name = TEXT_DEFAULTS + settings->dtypes.count;
  size_t number_count = first_column + settings->columns.count;
  size_t text_count = first_name + settings->names.count;
  int64_t *numbers = scope_alloc(s, number_count, sizeof *numbers);
  const char **texts = scope_alloc(s, text_count, sizeof *texts);
  if (!numbers || !texts) return;

  memcpy(numbers, &settings->flags, sizeof settings->flags);
  for (size_t i = 0; i < settings->columns.count; i++)
    numbers[first_column + i] = settings->columns.data[i];
  texts[TEXT_ENCODING] = settings->encoding;
  texts[TEXT_MISSING] = settings->missing;
  texts[TEXT_THOUSANDS] = settings->thousands;
  for (size_t i = 0; i < settings->defaults.count; i++)
    texts[TEXT_DEFAULTS + i] = settings->defaults.data[i];
  for (size_t i = 0; i < settings->names.count; i++)
    texts[first_name + i] = settings->names.data[i];
  for (size_t i = 0; i < text_count; i++) texts[i] = texts[i] ? texts[i] : "";
  inputs->numbers = tfo_i64s(s, (TfoInts){numbers, number_count});
  inputs->texts = tfo_strs(s, (TfoStrings){texts, text_count});
}

static TfoError *malformed(void) { return error_invalid("the source's settings are malformed"); }

static bool is_consistent(const ReadSettings *settings) {
  size_t count = settings->dtypes.count;
  int64_t format = settings->flags.format;
  for (size_t i = 0; i < settings->columns.count; i++)
    if (settings->columns.data[i] < 0) return false;
  if (format != FORMAT_CSV && (count != 1 || settings->dtypes.data[0] != TFO_STRING)) return false;
  return format >= 0 && format < FORMAT_COUNT &&
         (!settings->columns.count || settings->columns.count == count) &&
         (!settings->names.count || settings->names.count == count);
}

static TfoError *settings_from_inputs(Arena *arena, const KernelCall *call,
                                      ReadSettings *settings) {
  size_t count = call->output_count - OUT_COMPONENTS;
  size_t first_column = NUMBER_COUNT(ReadFlags), first_name = TEXT_DEFAULTS + count;
  size_t number_count = tfo_tensor_count(call->inputs[IN_NUMBERS]);
  size_t text_count = tfo_tensor_count(call->inputs[IN_TEXTS]);
  if (number_count < first_column || text_count < first_name) return malformed();
  const int64_t *numbers =
      arena_copy(arena, tensor_contents(call->inputs[IN_NUMBERS]), number_count, sizeof *numbers);
  const TfoDType *dtypes =
      arena_copy(arena, call->output_dtypes + OUT_COMPONENTS, count, sizeof *dtypes);
  const char **texts = arena_alloc(arena, text_count, sizeof *texts);
  if (!numbers || !dtypes || !texts) return error_no_memory();
  for (size_t i = 0; i < text_count; i++) {
    TfoBytes text = tfo_tensor_string(call->inputs[IN_TEXTS], i);
    if (!(texts[i] = arena_text(arena, text.data, text.size))) return error_no_memory();
  }
  *settings = (ReadSettings){.dtypes = {dtypes, count},
                             .columns = {numbers + first_column, number_count - first_column},
                             .names = {texts + first_name, text_count - first_name},
                             .defaults = {texts + TEXT_DEFAULTS, count},
                             .encoding = texts[TEXT_ENCODING],
                             .missing = texts[TEXT_MISSING],
                             .thousands = texts[TEXT_THOUSANDS]};
  memcpy(&settings->flags, numbers, sizeof settings->flags);
  return is_consistent(settings) ? NULL : malformed();
}

/* Fills a struct of int64s, if the tensor is of its size. */
static bool read_struct(const TfoTensor *tensor, void *fields, size_t size) {
  bool fits = tfo_tensor_count(tensor) * sizeof(int64_t) == size;
  if (fits) memcpy(fields, tensor_contents(tensor), size);
  return fits;
}

static TfoError *read_cursor(const KernelCall *call, const ReadSettings *settings, Cursor *cursor) {
  ReleasedCursor old;
  if (read_struct(call->inputs[IN_CURSOR], &old, sizeof old))
    return released_cursor_convert(settings, call->inputs[IN_FILES], old, cursor);
  return read_struct(call->inputs[IN_CURSOR], cursor, sizeof *cursor) ? NULL : malformed();
}

static TfoError *new_reader(const KernelCall *call, BlockReader **reader) {
  FoldedSteps steps;
  if (!read_struct(call->inputs[IN_STEPS], &steps, sizeof steps) || steps.batch < 0)
    return malformed();
  Arena arena = {0};
  ReadSettings settings;
  Cursor cursor = {0};
  TfoError *error = settings_from_inputs(&arena, call, &settings);
  if (!error) error = read_cursor(call, &settings, &cursor);
  if (!error) return block_reader_new(&arena, &settings, steps, cursor, reader);
  arena_free(&arena);
  return error;
}

static TfoError *give_status(const Block *block, TfoTensor **outputs) {
  int32_t code = block->is_end ? CODE_END : (int32_t)tfo_error_code(block->fault);
  const char *message = tfo_error_message(block->fault);
  TRY(tfo_tensor_new(TFO_INT32, TFO_SCALAR, &code, &outputs[OUT_CODE]));
  return tfo_tensor_new(TFO_STRING, TFO_SCALAR, &message, &outputs[OUT_MESSAGE]);
}

static TfoError *read_block(const KernelCall *call) {
  BlockReader *reader = holder_take(call->inputs[IN_CURSOR], block_reader_free);
  if (!reader) TRY(new_reader(call, &reader));
  Block block;
  TfoError *error =
      block_reader_next(reader, call->inputs[IN_FILES], &block, call->outputs + OUT_COMPONENTS);
  if (!error) error = give_status(&block, call->outputs);
  tfo_error_free(block.fault);
  if (!error)
    return holder_new(AS_NUMBERS(block.after), reader, block_reader_free,
                      &call->outputs[OUT_CURSOR]);
  block_reader_free(reader);
  return error;
}

static TfoError *check_block(const KernelCall *call) {
  if (tfo_tensor_count(call->inputs[0]) != 1 || tfo_tensor_count(call->inputs[1]) != 1)
    return malformed();
  int64_t code = tensor_int(call->inputs[0], 0);
  TfoBytes message = tfo_tensor_string(call->inputs[1], 0);
  if (code > TFO_OK)
    return error_new((TfoCode)code, "%.*s", (int)message.size, (const char *)message.data);
  return tfo_tensor_new(TFO_BOOL, TFO_SCALAR, &(bool){code != CODE_END}, &call->outputs[0]);
}

const Kernel read_block_kernel = {
    .type = "_TfopsReadBlock",
    .inputs = {"cursor: int64", "files: string", "numbers: int64", "texts: string", "steps: int64"},
    .outputs = {"next_cursor: int64", "code: int32", "message: string", "components: dtypes"},
    .attrs = {"dtypes: list({float, double, int32, int64, string}) >= 1"},
    .compute = read_block,
};

const Kernel check_block_kernel = {
    .type = "_TfopsCheckBlock",
    .inputs = {"code: int32", "message: string"},
    .outputs = {"more: bool"},
    .compute = check_block,
};

__attribute__((constructor)) static void register_kernels(void) {
  kernel_register(&read_block_kernel);
  kernel_register(&check_block_kernel);
}
