/* Graphs in protobuf's text format. The engine's op DecodeProtoV2 parses text, and gives each
 * field that is a message in binary form. Every form is made a SavedModel's text first. */
#include <ctype.h>
#include <string.h>
#include <tfops/tensor.h>

#include "base/file.h"
#include "base/message.h"
#include "graph/graph_file.h"
#include "graph/op.h"
#include "graph/scope.h"
#include "tensor/tensor.h"

/* The engine's parser recurses without a limit. Its binary one has this limit. */
enum { MAX_NESTING = 100 };

typedef struct TextForm {
  const char *name;
  const char *fields; /* with a space on both sides of each */
  const char *head;
  const char *tail;
} TextForm;

static const TextForm text_forms[] = {
    [FORM_GRAPH_DEF] = {"GraphDef", " node library versions version debug_info ",
                        "meta_graphs { graph_def { ", "\n} }"},
    [FORM_META_GRAPH] = {"MetaGraphDef",
                         " meta_info_def graph_def saver_def collection_def signature_def "
                         "asset_file_def object_graph_def ",
                         "meta_graphs { ", "\n}"},
    [FORM_SAVED_MODEL] = {"SavedModel", " saved_model_schema_version meta_graphs ", "", ""},
};

typedef struct Cursor {
  const char *at;
  const char *end;
  size_t line;
} Cursor;

/* Steps over one character, or over a whole comment or string, and gives the first character. */
static char advance(Cursor *cursor) {
  char first = *cursor->at++;
  cursor->line += first == '\n';
  if (first != '#' && first != '"' && first != '\'') return first;
  while (cursor->at < cursor->end && *cursor->at != '\n') {
    char next = *cursor->at++;
    if (first == '#') continue;
    if (next == first) break;
    if (next == '\\' && cursor->at < cursor->end) cursor->at++;
  }
  return first;
}

static bool find_form(Cursor cursor, GraphForm *form) {
  while (cursor.at < cursor.end && (*cursor.at == '#' || isspace((unsigned char)*cursor.at)))
    advance(&cursor);
  char field[32] = " ";
  size_t size = 1;
  while (cursor.at < cursor.end && size < sizeof field - 2 &&
         (*cursor.at == '_' || (*cursor.at >= 'a' && *cursor.at <= 'z')))
    field[size++] = *cursor.at++;
  field[size] = ' ';
  for (*form = 0; *form < COUNT_OF(text_forms); ++*form)
    if (strstr(text_forms[*form].fields, field)) return true;
  return false;
}

static TfoError *check_braces(Cursor cursor, const TextForm *form) {
  int depth = 0;
  while (cursor.at < cursor.end) {
    char next = advance(&cursor);
    depth += (next == '{' || next == '<') - (next == '}' || next == '>');
    if (depth > MAX_NESTING)
      return error_invalid("line %zu is nested more than %d deep", cursor.line, MAX_NESTING);
    if (depth < 0) return error_invalid("line %zu closes a brace that is not open", cursor.line);
  }
  if (!depth) return NULL;
  return error_new(TFO_DATA_LOSS, "this %s in text form is cut short: %d of its braces stay open",
                   form->name, depth);
}

/* The text from its start to the end of a field, and the braces that are open there. */
typedef struct Part {
  Cursor text;
  char closers[MAX_NESTING + 1]; /* the innermost first */
} Part;

/* Cuts before the first field or closing brace past a line. The braces have been checked. */
static Part cut_after(Cursor cursor, size_t line) {
  Part part = {.text = cursor};
  int lists = 0;
  char last = ' ';
  while (cursor.at < cursor.end) {
    bool may_cut = cursor.line > line && !lists && last != ':';
    bool follows_space = may_cut && isspace((unsigned char)cursor.at[-1]);
    if (follows_space && (isalpha((unsigned char)*cursor.at) || *cursor.at == '}')) break;
    char next = advance(&cursor);
    if (next == '{' || next == '<') {
      memmove(part.closers + 1, part.closers, MAX_NESTING - 1);
      *part.closers = next == '{' ? '}' : '>';
    }
    if (next == '}' || next == '>') memmove(part.closers, part.closers + 1, MAX_NESTING);
    lists += (next == '[') - (next == ']');
    if (next != '#' && !isspace((unsigned char)next)) last = next;
  }
  part.text.end = cursor.at;
  return part;
}

static TfoError *enclose(const TextForm *form, const Part *part, TfoTensor **tensor) {
  size_t own = part->text.end - part->text.at;
  size_t size = strlen(form->head) + own + strlen(part->closers) + strlen(form->tail);
  if (size > MESSAGE_LIMIT) return error_invalid("a graph in text form holds less than 2 GiB");
  char *whole = malloc(size + 1);
  if (!whole) return error_no_memory();
  char *end = mempcpy(stpcpy(whole, form->head), part->text.at, own);
  stpcpy(stpcpy(end, part->closers), form->tail);
  TfoError *error = tfo_tensor_from_bytes(TFO_SCALAR, &(TfoBytes){whole, size}, tensor);
  free(whole);
  return error;
}

/* A mistake gives TFO_DATA_LOSS. */
static TfoError *decode(const TextForm *form, Part part, TfoTensor **graphs) {
  TfoTensor *text;
  TRY(enclose(form, &part, &text));
  TfoScope *scope = eager_new_on_host();
  TfoOutput input = constant_from_tensor(scope, text);
  TfoOp *op = tfo_op_build(
      scope, "DecodeProtoV2", TFO_OUTPUT_LISTS(TFO_OUTPUTS(input)),
      .attrs = TFO_ATTRS({"message_type", TFO_ATTR_STRING, .string = "tensorflow.SavedModel"},
                         {"message_format", TFO_ATTR_STRING, .string = "text"},
                         {"field_names", TFO_ATTR_STRINGS, .strings = TFO_STRINGS("meta_graphs")},
                         {"output_types", TFO_ATTR_DTYPES, .dtypes = TFO_DTYPES(TFO_STRING)}));
  TfoError *error = op ? tfo_output_value(op_output(op, 1), graphs) : scope_status(scope);
  tfo_scope_free(scope);
  tfo_tensor_free(text);
  return error;
}

/* The engine tells the place only to its log, so this seeks the shortest part that it refuses. */
static TfoError *describe_mistake(const TextForm *form, Cursor text) {
  Cursor end = text;
  while (end.at < end.end) advance(&end);
  size_t first = 1, last = end.line;
  while (first < last) {
    size_t middle = first + (last - first) / 2;
    TfoTensor *graphs = NULL;
    TfoError *error = decode(form, cut_after(text, middle), &graphs);
    tfo_tensor_free(graphs);
    if (error && tfo_error_code(error) != TFO_DATA_LOSS) return error;
    if (error)
      last = middle;
    else
      first = middle + 1;
    tfo_error_free(error);
  }
  return error_invalid(
      "this %s in text form has a mistake at line %zu, or a field there that this TensorFlow does "
      "not know",
      form->name, first);
}

static TfoError *unpack_graphs(Arena *arena, const TfoTensor *graphs, GraphFile *file) {
  Pb__SavedModel model = PB__SAVED_MODEL__INIT;
  model.n_graphs = tfo_tensor_count(graphs);
  model.graphs = arena_alloc(arena, model.n_graphs, sizeof(Pb__MetaGraph *));
  if (!model.graphs) return error_no_memory();
  for (size_t i = 0; i < model.n_graphs; i++) {
    TRY(message_unpack_in(arena, &pb__meta_graph__descriptor, tfo_tensor_string(graphs, i),
                          (void *)&model.graphs[i]));
    if (!model.graphs[i] || !model.graphs[i]->graph_def.len) model.n_graphs = 0;
  }
  if (!model.n_graphs) return error_invalid("this %s has no ops", text_forms[file->form].name);
  file->message = arena_copy(arena, &model, 1, sizeof model);
  return file->message ? NULL : error_no_memory();
}

TfoError *graph_text_parse(Arena *arena, TfoBytes text, GraphFile *file) {
  static const char byte_order_mark[3] = {'\xef', '\xbb', '\xbf'};
  *file = (GraphFile){0};
  Cursor cursor = {text.data, (const char *)text.data + text.size, 1};
  if (text.size >= sizeof byte_order_mark &&
      memcmp(text.data, byte_order_mark, sizeof byte_order_mark) == 0)
    cursor.at += sizeof byte_order_mark;
  if (!find_form(cursor, &file->form)) return NULL;
  const TextForm *form = &text_forms[file->form];
  TRY(check_braces(cursor, form));
  TfoTensor *graphs = NULL;
  TfoError *error = decode(form, (Part){.text = cursor}, &graphs);
  if (tfo_error_code(error) == TFO_DATA_LOSS) {
    tfo_error_free(error);
    return describe_mistake(form, cursor);
  }
  if (!error) error = unpack_graphs(arena, graphs, file);
  tfo_tensor_free(graphs);
  return error;
}
