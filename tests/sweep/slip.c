/* The ordinary mistakes: a wrong rank, size, value, dtype or length of a list. No slip changes a
 * string but to empty it, so no path leads out of the scratch folder. */
#include <inttypes.h>
#include <string.h>

#include "graph/attr.h"
#include "sweep.h"

uint64_t random_below(uint64_t *state, uint64_t limit) {
  *state = *state * 6364136223846793005U + 1442695040888963407U;
  return ((*state ^ *state >> 29) * 0x9E3779B97F4A7C15U >> 33) % limit;
}

#define PICK(random, array) (array)[random_below(random, sizeof(array) / sizeof *(array))]

static double wrong_number(double right, uint64_t *random) {
  const double wrong[] = {0, 0, -1, -1, -3, 1, right + 1, right - 1, right + 3, 100};
  return PICK(random, wrong);
}

static void slip_numbers(Value *value, uint64_t *random) {
  if (!value->count) {
    strcpy(value->string, "''");
    return;
  }
  int64_t elements = 1;
  for (int i = 0; i < value->rank; i++) elements *= value->dims[i];
  for (int period = value->count; value->count < elements && value->count < 8; value->count++)
    value->numbers[value->count] = value->numbers[value->count - period];
  if (random_below(random, 4) == 0) value->count = 1;
  double *number = &value->numbers[random_below(random, value->count)];
  *number = wrong_number(*number, random);
}

static void slip_value(Value *value, uint64_t *random) {
  int64_t *dims = value->dims, *dim = &dims[value->rank ? random_below(random, value->rank) : 0];
  uint64_t kind = random_below(random, 12);
  if (kind < 4 || (!value->rank && kind >= 9)) {
    slip_numbers(value, random);
  } else if (kind == 4 || !value->rank) {
    memmove(dims + 1, dims, value->rank++ * sizeof *dims);
    dims[0] = (int64_t)random_below(random, 3);
  } else if (kind == 5) {
    memmove(dim, dim + 1, (dims + --value->rank - dim) * sizeof *dims);
  } else if (kind == 6) {
    value->rank = (int)random_below(random, 6);
    for (int i = 0; i < value->rank; i++) dims[i] = 2;
  } else {
    const int64_t wrong[] = {0, 0, *dim + 1, *dim ? *dim - 1 : 1, 1, *dim + 40};
    *dim = PICK(random, wrong);
  }
}

/* Writes the list with one item left out, doubled, or else replaced by `changed`. */
static void write_list(const Parts *items, int at, int copies, const char *changed,
                       const char *separator, char *text) {
  int length = 0;
  strcpy(text, "-");
  for (int i = 0; i < items->count; i++)
    for (int k = 0; k < (i == at ? copies : 1) && length < MAX_TEXT / 2; k++)
      length += snprintf(text + length, MAX_TEXT - length, "%s%s", length ? separator : "",
                         i == at && copies == 1 ? changed : items->at[i]);
}

static void slip_op(Call *call, const OpDef *def, uint64_t *random);

static void slip_input(Call *call, const OpDef *def, const ArgDef *input, uint64_t *random) {
  Parts items, source;
  parts_read(word_for_input(call, def, input), "+", &items);
  if (!items.count) return;
  int at = (int)random_below(random, items.count), copies = 1;
  char changed[MAX_TEXT / 2] = "", text[MAX_TEXT];
  if (arg_is_list(input) && random_below(random, 6) == 0) {
    copies = 2 * (int)random_below(random, 2);
  } else if (*items.at[at] == '@') {
    parts_read(items.at[at] + 1, ":", &source);
    tfo_error_free(def_find(source.at[0], &def));
    if (def) slip_op(call, def, random);
    return;
  } else {
    Value value = value_read(items.at[at]);
    slip_value(&value, random);
    FILE *file = fmemopen(changed, sizeof changed, "w");
    value_write(&value, file);
    fclose(file);
  }
  write_list(&items, at, copies, changed, "+", text);
  word_set(call, def, input->name, text);
}

/* One item of an attr. False if it has no slips. */
static bool slip_item(const AttrDef *attr, const char *right, uint64_t *random, FILE *file) {
  static const TfoDType dtypes[] = {TFO_FLOAT, TFO_DOUBLE, TFO_INT32, TFO_INT64, TFO_STRING};
  TfoAttr allowed = {0};
  if (attr->allowed.kind)
    allowed = attr_item(&attr->allowed, random_below(random, attr_count(&attr->allowed)));
  switch (attr_is_list(attr->kind) ? attr_item_kind(attr->kind) : attr->kind) {
    case TFO_ATTR_INT:
    case TFO_ATTR_FLOAT:
      return fprintf(file, "%g", wrong_number(value_read(right).numbers[0], random));
    case TFO_ATTR_BOOL: return fprintf(file, "%d", *right == '0');
    case TFO_ATTR_DTYPE:
      return fprintf(file, "%s",
                     tfo_dtype_name(allowed.kind ? allowed.dtype : PICK(random, dtypes)));
    case TFO_ATTR_STRING: return allowed.kind && fprintf(file, "%s", allowed.string);
    case TFO_ATTR_SHAPE: {
      Value value = value_read(*right == '[' ? right : "[2]");
      slip_value(&value, random);
      value.count = 0;
      value_write(&value, file);
      return true;
    }
    default: return false;
  }
}

static void write_default(const TfoAttr *attr, char *text) {
  int length = snprintf(text, MAX_TEXT, "1");
  if (attr->kind == TFO_ATTR_BOOL) *text = (char)('0' + attr->b);
  if (attr->kind == TFO_ATTR_INT && attr->i < 1000) snprintf(text, MAX_TEXT, "%" PRId64, attr->i);
  for (size_t i = 1; attr->kind == TFO_ATTR_INTS && i < attr->ints.count; i++)
    length += snprintf(text + length, MAX_TEXT - length, ",1");
}

static void slip_attr(Call *call, const OpDef *def, const AttrDef *attr, uint64_t *random) {
  char changed[MAX_TEXT / 2] = "", text[MAX_TEXT];
  write_default(&attr->fallback, text);
  const char *right = word_for_attr(call, def, attr);
  const char *separator = attr->kind == TFO_ATTR_INTS || attr->kind == TFO_ATTR_FLOATS ? "," : "+";
  Parts items;
  parts_read(right && strcmp(right, "-") != 0 ? right : text, separator, &items);
  int at = (int)random_below(random, items.count), copies = 1;
  FILE *file = fmemopen(changed, sizeof changed, "w");
  bool has_slip = slip_item(attr, items.at[at], random, file);
  fclose(file);
  if (attr_is_list(attr->kind) && random_below(random, 3) == 0)
    copies = 2 * (int)random_below(random, 2);
  if (!has_slip && (copies == 1 || !right)) return;
  write_list(&items, at, copies, changed, separator, text);
  word_set(call, def, attr->name, text);
}

static void slip_op(Call *call, const OpDef *def, uint64_t *random) {
  int choices = 3 * def->input_count + def->attr_count;
  if (!choices) return;
  int choice = (int)random_below(random, choices);
  const char *steady = word_find(call, def, "steady");
  if (choice < def->attr_count) {
    const AttrDef *attr = &def->attrs[choice];
    if (!steady || strcmp(steady, attr->name) != 0) slip_attr(call, def, attr, random);
  } else {
    const ArgDef *input = &def->inputs[(choice - def->attr_count) / 3];
    if (!steady || strcmp(steady, input->name) != 0) slip_input(call, def, input, random);
  }
}

/* Empties one axis of every input that has at least some rank, so that they still agree. A vector
 * of that many sizes may follow suit. */
static void empty_an_axis(Call *call, uint64_t *random) {
  const OpDef *def = call->def;
  int least = 1 + (int)random_below(random, 4), place = (int)random_below(random, 4);
  bool follows = random_below(random, 2);
  for (const ArgDef *input = def->inputs; input < def->inputs + def->input_count; input++) {
    const char *right = word_for_input(call, def, input);
    if (strpbrk(right, "@+") || strcmp(right, "-") == 0) continue;
    Value value = value_read(right);
    bool is_sizes = follows && value.rank == 1 && value.count >= least && value.count > 1;
    int length = is_sizes ? value.count : value.rank, axis = place < 2 ? place : length - place + 1;
    if (length < least || axis < 0 || axis >= length) continue;
    if (is_sizes)
      value.numbers[axis] = 0;
    else
      value.dims[axis] = 0;
    char text[MAX_TEXT];
    FILE *file = fmemopen(text, sizeof text, "w");
    value_write(&value, file);
    fclose(file);
    word_set(call, def, input->name, text);
  }
}

void call_slip(Call *call, uint64_t *random) {
  if (random_below(random, 8) == 0)
    empty_an_axis(call, random);
  else
    slip_op(call, call->def, random);
}

void call_guess(Call *call, int attempt) {
  static const char *const shapes[] = {"[2,2]", "[2]", "[]", "[2,2,2,2]", "[2,2,2]"};
  const int count = sizeof shapes / sizeof *shapes;
  uint64_t random = attempt;
  call->count = 0;
  const char *with = word_find(call, call->def, "with");
  if (with) {
    char line[MAX_TEXT];
    snprintf(line, sizeof line, "%s %s", call->def->type, with);
    for (char *at = line; (at = strchr(at, ';'));) *at = ' ';
    call_read(line, call);
  }
  for (int i = 0; attempt && i < call->def->input_count; i++) {
    const ArgDef *input = &call->def->inputs[i];
    if (word_find(call, call->def, input->name) || input->dtype == TFO_RESOURCE) continue;
    const char *shape = attempt < count ? shapes[attempt] : PICK(&random, shapes);
    char text[MAX_TEXT];
    snprintf(text, sizeof text, input->count_attr == NO_ATTR ? "%s" : "%s+%s", shape, shape);
    word_set(call, call->def, input->name, text);
  }
}
