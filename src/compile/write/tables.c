/* The tables of native/program.h. Steps share the forms and places that are equal, and the passes
 * of an unrolled loop are written once. */
#include <inttypes.h>

#include "base/map.h"
#include "base/vector.h"
#include "compile/write/loops.h"
#include "compile/write/text.h"

typedef struct Row {
  const char *text;
  size_t index;
  const FittedStep *step; /* of a form: the first that has it */
} Row;

/* Rows that are told apart by their text. */
typedef struct Rows {
  VECTOR(const Row *) list;
  Map by_text;
} Rows;

struct Tables {
  const Writing *writing;
  Rows forms, places;
  VECTOR(size_t) steps;
  VECTOR(ProgramLoop) loops;
  bool has_wide_offsets;
};

static int operand_count(const FittedStep *step) {
  int count = STEP_OPERANDS;
  while (count && step->places[count - 1].base == BASE_NONE) count--;
  return count;
}

enum { LONGEST_TERM = sizeof "{65535, 5, -2147483648},\n    " };

/* Writes the terms of a step's form, and counts them. */
static int spell_terms(const FittedStep *step, char *text) {
  int count = 0;
  *text = '\0';
  for (const FittedWord *word = step->words; word < step->words + step->word_count; word++)
    for (int factor = 0; factor < FACTOR_HIGH + DEGREES; factor++) {
      uint64_t whole = (uint64_t)word->value.by_degree[factor % FACTOR_HIGH];
      int32_t low = (int32_t)whole, high = (int32_t)((whole - (uint64_t)low) >> 32);
      int32_t value = factor < FACTOR_HIGH ? low : high;
      if (value)
        text += sprintf(text, "%s{%d, %d, %" PRId32 "},", count++ % 6 ? " " : "\n    ", word->index,
                        factor, value);
    }
  return count;
}

typedef struct FormText {
  char text[STEP_WORDS * 2 * DEGREES * LONGEST_TERM + 64];
} FormText;

static bool add_row(Tables *tables, Rows *rows, const char *text, const FittedStep *step) {
  Arena *arena = tables->writing->arena;
  Row *row = map_get(&rows->by_text, text);
  if (!row) {
    row = arena_alloc(arena, 1, sizeof *row);
    if (!row) return false;
    *row = (Row){arena_text(arena, text, strlen(text)), rows->list.count, step};
    if (!row->text || !map_put(&rows->by_text, row->text, row) ||
        !vector_push_in(arena, &rows->list, row))
      return false;
  }
  return vector_push_in(arena, &tables->steps, row->index);
}

static bool add_place(Tables *tables, FittedPlace place, FittedPlace in_next_pass) {
  const int64_t *offset = place.offset.by_degree;
  int64_t stride[DEGREES];
  for (int degree = 0; degree < DEGREES; degree++) {
    stride[degree] = in_next_pass.offset.by_degree[degree] - offset[degree];
    tables->has_wide_offsets |=
        offset[degree] != (int32_t)offset[degree] || stride[degree] != (int32_t)stride[degree];
  }
  char text[192];
  snprintf(text, sizeof text,
           "{%d, {%" PRId64 ", %" PRId64 ", %" PRId64 "}, {%" PRId64 ", %" PRId64 ", %" PRId64 "}}",
           place.base, offset[0], offset[1], offset[2], stride[0], stride[1], stride[2]);
  return add_row(tables, &tables->places, text, NULL);
}

static bool add_loop(Tables *tables, const FittedStep *first, ProgramLoop loop, FormText *form) {
  for (const FittedStep *step = first; step < first + loop.step_count; step++) {
    int length = sprintf(form->text, "%d %d", operand_count(step), step->is_empty_at_one);
    spell_terms(step, form->text + length);
    if (!add_row(tables, &tables->forms, form->text, step)) return false;
    const FittedStep *again = loop.passes > 1 ? step + loop.step_count : step;
    for (int i = 0; i < operand_count(step); i++)
      if (!add_place(tables, step->places[i], again->places[i])) return false;
  }
  size_t count = tables->loops.count;
  if (!count || tables->loops.data[count - 1].passes > 1 || loop.passes > 1)
    return vector_push_in(tables->writing->arena, &tables->loops, loop);
  tables->loops.data[count - 1].step_count += loop.step_count;
  return true;
}

TfoError *tables_make(const Writing *writing, Tables **made) {
  Tables *tables = *made = arena_alloc(writing->arena, 1, sizeof *tables);
  FormText *form = arena_alloc(writing->arena, 1, sizeof *form);
  if (!tables || !form) return error_no_memory();
  tables->writing = writing;
  const Fitted *fitted = writing->fitted;
  bool has_room = true;
  for (size_t at = 0; has_room && at < fitted->step_count;) {
    ProgramLoop loop = loop_at_start(fitted->steps + at, fitted->step_count - at);
    has_room = add_loop(tables, fitted->steps + at, loop, form);
    at += (size_t)loop.step_count * loop.passes;
  }
  map_free(&tables->forms.by_text);
  map_free(&tables->places.by_text);
  return has_room ? NULL : error_no_memory();
}

void tables_write_types(const Tables *tables, FILE *file) {
  if (tables->forms.list.count <= UINT16_MAX && tables->places.list.count <= UINT16_MAX)
    fputs("#define PROGRAM_INDEX uint16_t\n", file);
  if (!tables->has_wide_offsets) fputs("#define PROGRAM_OFFSET int32_t\n", file);
}

static size_t count_of_character(const char *text, char character) {
  size_t count = 0;
  for (; *text; text++) count += *text == character;
  return count;
}

/* C has no empty arrays, so each table ends with a row of zeros. */
static void write_forms(const Rows *forms, FILE *file) {
  fputs("static const ProgramTerm model_terms[] = {", file);
  for (size_t i = 0; i < forms->list.count; i++) {
    const Row *row = forms->list.data[i];
    fprintf(file, "\n    /* form %zu: %s */%s", i, step_kind_name(row->step->kind),
            strchrnul(row->text, '\n'));
  }
  fputs("\n    {0, 0, 0}};\n\nstatic const ProgramForm model_forms[] = {\n", file);
  for (size_t i = 0, first = 0; i < forms->list.count; i++) {
    const FittedStep *step = forms->list.data[i]->step;
    size_t count = count_of_character(forms->list.data[i]->text, '{');
    fprintf(file, "    {%zu, %zu, %d, %d, %d},\n", first, count, step->read_words,
            operand_count(step), step->is_empty_at_one);
    first += count;
  }
  fputs("    {0, 0, 0, 0, 0}};\n\n", file);
}

static void write_steps(const Tables *tables, FILE *file) {
  fputs("static const ProgramPlace model_places[] = {", file);
  for (size_t i = 0; i < tables->places.list.count; i++)
    fprintf(file, "%s%s,", i % 2 ? " " : "\n    ", tables->places.list.data[i]->text);
  fputs("\n    {0, {0, 0, 0}, {0, 0, 0}}};\n\nstatic const PROGRAM_INDEX model_steps[] = {\n",
        file);
  const size_t *next = tables->steps.data;
  const FittedStep *first = tables->writing->fitted->steps;
  for (size_t at = 0; at < tables->loops.count; at++) {
    ProgramLoop loop = tables->loops.data[at];
    for (const FittedStep *step = first; step < first + loop.step_count; step++) {
      fputs("   ", file);
      for (int i = 0; i <= operand_count(step); i++) fprintf(file, " %zu,", *next++);
      fprintf(file, " /* %s: ", step_kind_name(step->kind));
      write_comment_text(step->name, file);
      fputs(" */\n", file);
    }
    first += (size_t)loop.step_count * loop.passes;
  }
  fputs("    0};\n\nstatic const ProgramLoop model_loops[] = {\n", file);
  for (size_t at = 0; at < tables->loops.count; at++)
    fprintf(file, "    {%" PRIu32 ", %" PRIu32 "},\n", tables->loops.data[at].step_count,
            tables->loops.data[at].passes);
  fputs("    {0, 0}};\n\n", file);
}

static void write_number(const char *before, Quadratic number, FILE *file) {
  fprintf(file, "%s{%" PRId64 ", %" PRId64 ", %" PRId64 "}", before, number.by_degree[0],
          number.by_degree[1], number.by_degree[2]);
}

void tables_write(const Tables *tables, FILE *file) {
  const Fitted *fitted = tables->writing->fitted;
  write_forms(&tables->forms, file);
  write_steps(tables, file);
  fputs("static const ProgramPort model_ports[] = {\n", file);
  for (size_t i = 0; i < fitted->port_count; i++) {
    fprintf(file, "    {%" PRId64, fitted->ports[i].element_size);
    write_number(", ", fitted->ports[i].count, file);
    write_number(", ", fitted->ports[i].spare, file);
    fputs("},\n", file);
  }
  fprintf(file,
          "};\n\nstatic const Program model = {\n"
          "    .terms = model_terms, .forms = model_forms, .places = model_places,\n"
          "    .steps = model_steps, .loops = model_loops, .ports = model_ports,\n"
          "    .weights = model_bytes,\n"
          "    .form_count = %zu, .loop_count = %zu, .input_count = %zu, .port_count = %zu,\n"
          "    .least_batch = %" PRId64 ", .most_batch = %" PRId64 ", .weight_bytes = %zu,\n",
          tables->forms.list.count, tables->loops.count, fitted->input_count, fitted->port_count,
          fitted->least_batch, fitted->most_batch, tables->writing->weights.size);
  write_number("    .buffer_bytes = ", fitted->buffer_bytes, file);
  fputs("};\n\n", file);
}
