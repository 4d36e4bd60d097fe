/* Builds the formulas that cases.h describes. */
#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "grad/trial.h"
#include "graph/private.h"
#include "graph/scope.h"
#include "support/support.h"
#include "tensor/shape.h"

enum { MAX_NUMBERS = 128, MAX_DEPTH = 8 };

typedef struct Parser {
  Trial *trial;
  TfoScope *scope;
  const char *at;
} Parser;

typedef struct Literal {
  double numbers[MAX_NUMBERS];
  size_t count;
  int64_t dims[MAX_DEPTH];
  int rank;
  bool has_point;
} Literal;

static void require(const Parser *p, bool condition) {
  if (condition) return;
  fprintf(stderr, "%s: cannot read \"%s\"\n", p->trial->source->formula, p->at);
  abort();
}

static bool accept(Parser *p, char wanted) {
  p->at += strspn(p->at, " ");
  if (*p->at != wanted) return false;
  p->at++;
  return true;
}

/* Whether a list has another item, having passed the comma before it or else the list's end. */
static bool more(Parser *p, char end) {
  if (accept(p, end)) return false;
  accept(p, ',');
  p->at += strspn(p->at, " ");
  require(p, *p->at);
  return true;
}

/* A word, or any text in single quotes. */
static const char *read_word(Parser *p) {
  bool quoted = accept(p, '\'');
  int length = (int)strcspn(p->at, quoted ? "'" : "=(),] ");
  const char *word = arena_text(&p->scope->region->arena, p->at, (size_t)length);
  require(p, word && (length || quoted));
  p->at += length + quoted;
  return word;
}

static void read_nested(Parser *p, Literal *literal, int depth) {
  require(p, depth < MAX_DEPTH && literal->count < MAX_NUMBERS);
  if (accept(p, '[')) {
    int64_t size = 0;
    for (; more(p, ']'); size++) read_nested(p, literal, depth + 1);
    literal->dims[depth] = size;
    if (literal->rank <= depth) literal->rank = depth + 1;
    return;
  }
  char *end;
  literal->numbers[literal->count++] = strtod(p->at, &end);
  require(p, end > p->at);
  literal->has_point |= memchr(p->at, '.', (size_t)(end - p->at)) != NULL;
  p->at = end;
}

static Literal read_literal(Parser *p) {
  Literal literal = {0};
  read_nested(p, &literal, 0);
  return literal;
}

static int64_t *whole_numbers(Parser *p, const Literal *literal) {
  int64_t *values = arena_alloc(&p->scope->region->arena, literal->count, sizeof *values);
  require(p, values);
  for (size_t i = 0; i < literal->count; i++) values[i] = (int64_t)literal->numbers[i];
  return values;
}

/* A value that shows as much of its shape as the form allows. */
static TfoOutput veiled(Parser *p, const TfoTensor *tensor) {
  TfoOutput value = tfo_const(p->scope, tensor, tfo_tensor_dtype(tensor));
  Knowledge knowledge = p->trial->form.knowledge;
  static const int64_t unknown[MAX_DEPTH] = {-1, -1, -1, -1, -1, -1, -1, -1};
  TfoShape shape = tfo_tensor_shape(tensor);
  if (knowledge == UNKNOWN_SIZES) shape.dims = unknown;
  int64_t dims[MAX_DEPTH] = {-1};
  for (int i = 1; i < shape.rank; i++) dims[i] = shape.dims[i];
  if (knowledge == UNKNOWN_BATCH && shape.rank && (p->trial->inputs.count == 1 || !shape.dims[0]))
    shape.dims = dims;
  if (knowledge == UNKNOWN_RANKS) shape = TFO_UNKNOWN_SHAPE;
  return knowledge == EAGER ? value : tfo_placeholder_with_default(p->scope, value, shape);
}

static TfoTensor *new_tensor(Parser *p, TfoDType dtype, TfoShape shape) {
  TfoTensor *tensor;
  require(p, !tfo_tensor_zeros(dtype, shape, &tensor));
  return tensor;
}

static TfoTensor *literal_tensor(Parser *p, TfoDType dtype, const Literal *literal) {
  TfoTensor *tensor = new_tensor(p, dtype, (TfoShape){literal->dims, literal->rank});
  void *data = tfo_tensor_mutable_data(tensor);
  for (size_t i = 0; i < literal->count; i++) {
    double value = literal->numbers[i];
    switch (dtype) {
      case TFO_BOOL: ((bool *)data)[i] = value != 0; break;
      case TFO_INT32: ((int32_t *)data)[i] = (int32_t)value; break;
      case TFO_INT64:
      case TFO_UINT64: ((int64_t *)data)[i] = (int64_t)value; break;
      default: set_part(tensor, is_complex_dtype(dtype) ? 2 * i : i, value);
    }
  }
  return tensor;
}

/* Notes one of the formula's sizes, and gives what the form has in its place. */
static int64_t resized(Parser *p, int64_t size) {
  Trial *trial = p->trial;
  if (size <= 0 || trial->size_count == MAX_SIZES) return size;
  trial->sizes[trial->size_count] = size;
  return trial->form.resized >> trial->size_count++ & 1 ? trial->form.new_size : size;
}

static void resize_numbers(Parser *p, Literal *literal) {
  for (size_t i = 0; i < literal->count; i++)
    literal->numbers[i] = (double)resized(p, (int64_t)literal->numbers[i]);
}

static void resize_rows(Parser *p, Literal *literal) {
  if (!literal->rank || !literal->count) return;
  size_t row = literal->count / (size_t)literal->dims[0];
  literal->dims[0] = resized(p, literal->dims[0]);
  literal->count = row * (size_t)literal->dims[0];
}

bool holds_any(const char *text, TfoStrings words) {
  for (size_t i = 0; i < words.count; i++)
    if (strstr(text, words.data[i])) return true;
  return false;
}

/* The name of the op's input tells whether a constant holds sizes, or has a row for each item. */
static void resize_constant(Parser *p, Literal *literal, const char *name) {
  if (!strcmp(name, "k") ||
      holds_any(name, TFO_STRINGS("size", "shape", "multiples", "num_", "dims", "fft_")))
    resize_numbers(p, literal);
  else if (literal->has_point || holds_any(name, TFO_STRINGS("_ind", "indices", "ids", "label",
                                                             "partitions", "seq", "condition")))
    resize_rows(p, literal);
}

static TfoOutput read_constant(Parser *p, TfoDType fixed, const char *name) {
  Literal literal = read_literal(p);
  resize_constant(p, &literal, name);
  Form form = p->trial->form;
  TfoDType dtype = fixed ? fixed : literal.has_point ? form.dtype : form.index;
  TfoTensor *tensor = literal_tensor(p, dtype, &literal);
  TfoOutput value =
      form.knowledge == UNKNOWN_RANKS ? veiled(p, tensor) : tfo_const(p->scope, tensor, dtype);
  tfo_tensor_free(tensor);
  return value;
}

/* The values are evenly spaced and then shuffled, so that a small step never reorders them. */
static void fill_spaced(TfoTensor *tensor, char kind, uint64_t seed) {
  size_t count = part_count(tensor);
  double offset = (double)(next_random(&seed) % 800 + 100) / 1000;
  for (size_t i = 0; i < count; i++) {
    double share = ((double)i + offset) / (double)count;
    double value = copysign(.1 + 1.6 * fabs(share - .5), share - .5);
    if (kind == 'p') value = .1 + .8 * share;
    if (kind == 'g') value = 1.2 + 1.8 * share;
    if (kind == 'w') value *= 10;
    size_t other = next_random(&seed) % (i + 1);
    set_part(tensor, i, part_at(tensor, other));
    set_part(tensor, other, (float)value);
  }
}

static void weigh_diagonal(TfoTensor *tensor) {
  TfoShape shape = tfo_tensor_shape(tensor);
  size_t rows = (size_t)shape.dims[shape.rank - 2], columns = (size_t)shape.dims[shape.rank - 1];
  size_t step = is_complex_dtype(tfo_tensor_dtype(tensor)) ? 2 : 1;
  for (size_t i = 0; i < tfo_tensor_count(tensor); i++) {
    size_t row = i / columns % rows;
    if (row != i % columns) continue;
    set_part(tensor, i * step, (float)(part_at(tensor, i * step) + 2.5 + 2 * (double)row));
  }
}

static TfoOutput read_input(Parser *p) {
  Trial *trial = p->trial;
  size_t index = trial->inputs.count++;
  char kind = *p->at++;
  require(p, index < MAX_VALUES && strchr("xpgwmzrv", kind));
  Literal literal = read_literal(p);
  TfoDType dtype = trial->form.dtype;
  if (kind == 'z') dtype = complex_dtype(dtype);
  if (kind == 'r') dtype = real_dtype(dtype);
  TfoTensor *tensor;
  if (kind == 'v') {
    resize_rows(p, &literal);
    tensor = literal_tensor(p, dtype, &literal);
  } else {
    resize_numbers(p, &literal);
    tensor = new_tensor(p, dtype, (TfoShape){whole_numbers(p, &literal), (int)literal.count});
    fill_spaced(tensor, kind, index);
    if (kind == 'm') weigh_diagonal(tensor);
  }
  trial->tensors[index] = tensor;
  return trial->inputs.at[index] = veiled(p, tensor);
}

static Values read_call(Parser *p);

static TfoOutput read_value(Parser *p, TfoDType fixed, const char *name) {
  if (accept(p, '$')) return p->trial->inputs.at[*p->at++ - '0'];
  if (isupper(*p->at)) return read_call(p).at[0];
  return islower(*p->at) ? read_input(p) : read_constant(p, fixed, name);
}

static TfoDType read_dtype(Parser *p) {
  const char *name = read_word(p);
  Form form = p->trial->form;
  if (!strcmp(name, "same")) return form.dtype;
  if (!strcmp(name, "real")) return real_dtype(form.dtype);
  if (!strcmp(name, "complex")) return complex_dtype(form.dtype);
  if (!strcmp(name, "index")) return form.index;
  TfoDType dtype = TFO_UINT4;
  while (dtype && strcmp(tfo_dtype_name(dtype), name) != 0) dtype--;
  require(p, dtype);
  return dtype;
}

static void read_numeric_attr(Parser *p, TfoAttr *attr) {
  Literal literal = read_literal(p);
  int64_t *ints = whole_numbers(p, &literal);
  float *floats = arena_alloc(&p->scope->region->arena, literal.count, sizeof *floats);
  require(p, floats);
  for (size_t i = 0; i < literal.count; i++) floats[i] = (float)literal.numbers[i];
  switch (attr->kind) {
    case TFO_ATTR_INT: attr->i = ints[0]; break;
    case TFO_ATTR_BOOL: attr->b = ints[0]; break;
    case TFO_ATTR_FLOAT: attr->f = floats[0]; break;
    case TFO_ATTR_INTS: attr->ints = (TfoInts){ints, literal.count}; break;
    case TFO_ATTR_FLOATS: attr->floats = (TfoFloats){floats, literal.count}; break;
    case TFO_ATTR_SHAPE: attr->shape = (TfoShape){ints, (int)literal.count}; break;
    default: require(p, false);
  }
}

static TfoAttr read_attr(Parser *p, const OpDef *def) {
  int position = def_attr_position(def, read_word(p));
  require(p, position != NO_ATTR && accept(p, '='));
  TfoAttr attr = {.name = def->attrs[position].name, .kind = def->attrs[position].kind};
  if (attr.kind == TFO_ATTR_DTYPE) {
    attr.dtype = read_dtype(p);
  } else if (attr.kind == TFO_ATTR_STRING) {
    attr.string = read_word(p);
  } else if (attr.kind == TFO_ATTR_DTYPES) {
    TfoDType *dtypes = arena_alloc(&p->scope->region->arena, MAX_VALUES, sizeof *dtypes);
    require(p, dtypes && accept(p, '['));
    attr.dtypes.data = dtypes;
    while (more(p, ']')) dtypes[attr.dtypes.count++] = read_dtype(p);
  } else if (attr.kind == TFO_ATTR_STRINGS) {
    const char **words = arena_alloc(&p->scope->region->arena, MAX_VALUES, sizeof *words);
    require(p, words && accept(p, '['));
    attr.strings.data = words;
    while (more(p, ']')) words[attr.strings.count++] = read_word(p);
  } else {
    read_numeric_attr(p, &attr);
  }
  return attr;
}

static Values read_argument(Parser *p, TfoDType fixed, const char *name) {
  Values values = {0};
  if (!accept(p, '{')) return (Values){{read_value(p, fixed, name)}, 1};
  while (more(p, '}')) values.at[values.count++] = read_value(p, fixed, name);
  return values;
}

static Values picked_outputs(Parser *p, TfoOutputs outputs) {
  Values values = {0};
  while (accept(p, '.')) values.at[values.count++] = tfo_at(outputs, (size_t)(*p->at++ - '0'));
  if (values.count) return values;
  require(p, outputs.count <= MAX_VALUES);
  for (; values.count < outputs.count; values.count++) {
    values.at[values.count] = outputs.data[values.count];
  }
  return values;
}

static Values read_call(Parser *p) {
  const OpDef *def;
  require(p, !def_find(read_word(p), &def) && accept(p, '(') && def->input_count <= MAX_VALUES);
  Values arguments[MAX_VALUES];
  TfoOutputs lists[MAX_VALUES];
  for (int i = 0; i < def->input_count; i++) {
    require(p, more(p, ')'));
    arguments[i] = read_argument(p, def->inputs[i].dtype, def->inputs[i].name);
    lists[i] = values_list(&arguments[i]);
  }
  TfoAttr attrs[DEF_MAX_ATTRS];
  size_t count = 0;
  while (more(p, ')')) attrs[count++] = read_attr(p, def);
  TfoOp *op = tfo_op_build(p->scope, def->type, ((TfoOutputLists){lists, (size_t)def->input_count}),
                           .attrs = {attrs, count});
  return picked_outputs(p, tfo_op_outputs(op));
}

static void read_builder_call(Parser *p) {
  Trial *trial = p->trial;
  read_word(p);
  require(p, accept(p, '('));
  Values given = {0};
  while (more(p, ')')) given.at[given.count++] = read_value(p, TFO_NO_DTYPE, "indices");
  Values args = given;
  trial->ys = picked_outputs(p, trial->source->build(p->scope, args.at));
  trial->xs = trial->inputs;
  for (size_t i = 0; i < given.count; i++) {
    for (size_t k = 0; k < trial->inputs.count; k++) {
      if (given.at[i].op == trial->inputs.at[k].op) trial->xs.at[k] = args.at[i];
    }
  }
}

void notation_build(Trial *trial) {
  Parser parser = {trial, trial->scope, trial->source->formula};
  if (trial->source->build) {
    read_builder_call(&parser);
  } else {
    trial->ys = read_call(&parser);
    trial->xs = trial->inputs;
  }
  require(&parser, !*parser.at);
}
