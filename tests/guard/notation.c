/* Reads the notation that cases.h describes. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "cases.h"

enum { MAX_WORDS = 16, MAX_ITEMS = 8, MAX_TEXT = 1024 };

/* What one word's lists point to. */
typedef struct Storage {
  TfoOutput outputs[MAX_ITEMS];
  int64_t numbers[MAX_ITEMS][MAX_ITEMS];
  TfoDType dtypes[MAX_ITEMS];
  TfoShape shapes[MAX_ITEMS];
  TfoFunction *functions[MAX_ITEMS];
  TfoTensor *tensor;
  const char *strings[MAX_ITEMS];
} Storage;

static TfoOutput numbers(TfoScope *s) { return tfo_data_handle(tfo_data_range(s, 0, 4, 1)); }

static TfoOutput pairs(TfoScope *s) {
  return tfo_data_handle(tfo_data_batch(s, tfo_data_range(s, 0, 4, 1), 2));
}

static TfoOutput words(TfoScope *s) {
  return tfo_data_handle(tfo_data_tensors(s, TFO_OUTPUTS(tfo_str(s, "a"))));
}

static TfoOutput number_iterator(TfoScope *s) {
  return tfo_iterator_v2(s, "numbers", "", TFO_DTYPES(TFO_INT64), TFO_SHAPES(TFO_SCALAR));
}

static TfoOutput variable(TfoScope *s) {
  return tfo_var_handle_op(s, TFO_FLOAT, TFO_SHAPE(2), .shared_name = "v");
}

static TfoOutput unnamed_variable(TfoScope *s) {
  return tfo_var_handle_op(s, TFO_FLOAT, TFO_SHAPE(2));
}

static TfoOutput string_reference(TfoScope *s) {
  return tfo_variable_v2(s, TFO_SHAPE(2), TFO_STRING);
}

/* The flow of an array before its element 0 was written. */
static TfoOutput stale_flow(TfoScope *s) {
  TfoTensorArrayV3Outputs array = tfo_tensor_array_v3(s, tfo_i32(s, 2), TFO_FLOAT);
  tfo_tensor_array_write_v3(s, array.handle, tfo_i32(s, 0), tfo_f32(s, 1), array.flow);
  return array.flow;
}

static const struct {
  const char *name;
  TfoOutput (*build)(TfoScope *s);
} fixtures[] = {
    {"numbers", numbers},       {"pairs", pairs},
    {"words", words},           {"number_iterator", number_iterator},
    {"variable", variable},     {"unnamed_variable", unnamed_variable},
    {"stale_flow", stale_flow}, {"string_reference", string_reference},
};

/* Cuts `text` at each separator, in place. */
static size_t split(char *text, const char *separator, char **parts, size_t capacity) {
  size_t count = 0;
  char *rest = NULL;
  for (char *part = strtok_r(text, separator, &rest); part;
       part = strtok_r(NULL, separator, &rest)) {
    assert_true(count < capacity);
    parts[count++] = part;
  }
  return count;
}

/* The dtype whose name starts the text. */
static TfoDType read_dtype(const char *text) {
  static const TfoDType dtypes[] = {TFO_FLOAT, TFO_COMPLEX64, TFO_UINT8,   TFO_INT32,   TFO_INT64,
                                    TFO_BOOL,  TFO_STRING,    TFO_VARIANT, TFO_RESOURCE};
  for (size_t i = 0; i < sizeof dtypes / sizeof *dtypes; i++) {
    const char *name = tfo_dtype_name(dtypes[i]);
    if (strncmp(text, name, strlen(name)) == 0) return dtypes[i];
  }
  fail_msg("\"%s\" is not in the notation", text);
  return TFO_NO_DTYPE;
}

/* The numbers in the brackets or parentheses that `open` points to. */
static TfoInts read_numbers(const char *open, int64_t values[MAX_ITEMS]) {
  size_t count = 0;
  for (char *at = (char *)open; !strchr("])", *at) && !strchr("])", at[1]); count++) {
    assert_true(count < MAX_ITEMS);
    values[count] = strtoll(at + 1, &at, 10);
  }
  return (TfoInts){values, count};
}

static TfoShape read_shape(const char *open, int64_t dims[MAX_ITEMS]) {
  return (TfoShape){dims, (int)read_numbers(open, dims).count};
}

static const char *unquote(char *text) {
  text[strlen(text) - 1] = '\0';
  return text + 1;
}

static bool is_number(const char *text) { return isdigit((unsigned char)text[*text == '-']); }

static TfoOutput read_constant(TfoScope *s, const char *text) {
  int64_t values[MAX_ITEMS], dims[MAX_ITEMS];
  int32_t narrow[MAX_ITEMS];
  float real[MAX_ITEMS];
  TfoInts given = read_numbers(strchr(text, '('), values);
  for (size_t i = 0; i < given.count; i++) {
    narrow[i] = (int32_t)values[i];
    real[i] = (float)values[i];
  }
  dims[0] = (int64_t)given.count;
  TfoShape shape = strchr(text, '[') ? read_shape(strchr(text, '['), dims) : (TfoShape){dims, 1};
  switch (read_dtype(text)) {
    case TFO_INT32: return tfo_constant(s, TFO_INT32, shape, narrow);
    case TFO_FLOAT: return tfo_constant(s, TFO_FLOAT, shape, real);
    default: return tfo_constant(s, read_dtype(text), shape, values);
  }
}

static TfoOutput read_value(TfoScope *s, char *text) {
  int64_t dims[MAX_ITEMS];
  for (size_t i = 0; i < sizeof fixtures / sizeof *fixtures; i++)
    if (strcmp(text, fixtures[i].name) == 0) return fixtures[i].build(s);
  if (*text == '\'') return tfo_str(s, unquote(text));
  if (is_number(text)) return tfo_i64(s, strtoll(text, NULL, 10));
  if (strchr(text, '(')) return read_constant(s, text);
  TfoDType dtype = read_dtype(text);
  return tfo_placeholder(s, dtype, .shape = read_shape(strchr(text, '['), dims));
}

static TfoOutputs read_input(TfoScope *s, char *text, Storage *storage) {
  char *items[MAX_ITEMS];
  size_t count = strcmp(text, "-") == 0 ? 0 : split(text, "+", items, MAX_ITEMS);
  for (size_t i = 0; i < count; i++) storage->outputs[i] = read_value(s, items[i]);
  return (TfoOutputs){storage->outputs, count};
}

static void return_listed(TfoScope *s, TfoOutputs args, void *list) {
  (void)args;
  char *items[MAX_ITEMS];
  TfoOutput results[MAX_ITEMS];
  size_t count = split(list, ",", items, MAX_ITEMS);
  for (size_t i = 0; i < count; i++)
    results[i] = strcmp(items[i], "dataset") == 0
                     ? numbers(s)
                     : tfo_cast(s, tfo_i32(s, 1), read_dtype(items[i]));
  tfo_function_return(s, (TfoOutputs){results, count});
}

static TfoFunction *read_function(TfoScope *s, char *text) {
  char *arrow = strchr(text, '>'), *items[MAX_ITEMS];
  TfoSpec parameters[MAX_ITEMS];
  *arrow = '\0';
  size_t count = split(text, ",", items, MAX_ITEMS);
  for (size_t i = 0; i < count; i++) parameters[i] = (TfoSpec){read_dtype(items[i]), TFO_SCALAR};
  return tfo_function(s, "f", (TfoSpecs){parameters, count}, return_listed, arrow + 1);
}

static TfoAttr read_list(TfoScope *s, char *text, Storage *storage) {
  char *items[MAX_ITEMS];
  bool has_functions = strchr(text, '>'), has_shapes = strchr(text, '[');
  bool has_strings = strchr(text, '\'');
  size_t count = split(text, "{+}", items, MAX_ITEMS);
  for (size_t i = 0; i < count; i++) {
    if (has_strings)
      storage->strings[i] = unquote(items[i]);
    else if (has_functions)
      storage->functions[i] = read_function(s, items[i]);
    else if (has_shapes)
      storage->shapes[i] = read_shape(items[i], storage->numbers[i]);
    else
      storage->dtypes[i] = read_dtype(items[i]);
  }
  if (has_strings) return (TfoAttr){.kind = TFO_ATTR_STRINGS, .strings = {storage->strings, count}};
  if (has_functions)
    return (TfoAttr){.kind = TFO_ATTR_FUNCTIONS, .functions = {storage->functions, count}};
  if (has_shapes) return (TfoAttr){.kind = TFO_ATTR_SHAPES, .shapes = {storage->shapes, count}};
  return (TfoAttr){.kind = TFO_ATTR_DTYPES, .dtypes = {storage->dtypes, count}};
}

static TfoAttr read_attr(TfoScope *s, char *text, Storage *storage) {
  int64_t *values = storage->numbers[0];
  if (*text == '{') return read_list(s, text, storage);
  if (*text == '\'') return (TfoAttr){.kind = TFO_ATTR_STRING, .string = unquote(text)};
  if (*text == '(') return (TfoAttr){.kind = TFO_ATTR_INTS, .ints = read_numbers(text, values)};
  if (*text == '[') return (TfoAttr){.kind = TFO_ATTR_SHAPE, .shape = read_shape(text, values)};
  if (strcmp(text, "true") == 0) return (TfoAttr){.kind = TFO_ATTR_BOOL, .b = true};
  if (is_number(text)) return (TfoAttr){.kind = TFO_ATTR_INT, .i = strtoll(text, NULL, 10)};
  if (strchr(text, '>'))
    return (TfoAttr){.kind = TFO_ATTR_FUNCTION, .function = read_function(s, text)};
  if (!strchr(text, '(')) return (TfoAttr){.kind = TFO_ATTR_DTYPE, .dtype = read_dtype(text)};
  assert_ok(tfo_output_value(read_constant(s, text), &storage->tensor));
  return (TfoAttr){.kind = TFO_ATTR_TENSOR, .tensor = storage->tensor};
}

/* The good or the bad half of a word. `flaws_before` counts down to the flaw that is wanted. */
static char *choose(char *text, int *flaws_before) {
  char *bar = strchr(text, '|');
  if (!bar) return text;
  *bar = '\0';
  return (*flaws_before)-- == 0 ? bar + 1 : text;
}

int count_flaws(const GuardCase *guard_case) {
  int count = 0;
  for (const char *at = guard_case->arguments; *at; at++) count += *at == '|';
  return count;
}

TfoOp *build_case(TfoScope *s, const GuardCase *guard_case, int flaw) {
  static const char after[] = "after:";
  char text[MAX_TEXT], *parts[MAX_WORDS];
  assert_true(snprintf(text, sizeof text, "%s", guard_case->arguments) < MAX_TEXT);
  Storage storage[MAX_WORDS] = {0};
  TfoOutputs inputs[MAX_WORDS];
  TfoAttr attrs[MAX_WORDS];
  size_t count = split(text, " ", parts, MAX_WORDS), input_count = 0, attr_count = 0;
  for (size_t i = 0; i < count; i++) {
    char *equals = strchr(parts[i], '=');
    if (equals) {
      *equals = '\0';
      attrs[attr_count] = read_attr(s, choose(equals + 1, &flaw), &storage[i]);
      attrs[attr_count++].name = parts[i];
    } else if (strncmp(parts[i], after, strlen(after)) == 0) {
      read_value(s, parts[i] + strlen(after));
    } else {
      inputs[input_count++] = read_input(s, choose(parts[i], &flaw), &storage[i]);
    }
  }
  assert_scope_ok(s);
  TfoOp *op = tfo_op_build(s, guard_case->type, ((TfoOutputLists){inputs, input_count}),
                           .attrs = {attrs, attr_count});
  for (size_t i = 0; i < count; i++) tfo_tensor_free(storage[i].tensor);
  return op;
}
