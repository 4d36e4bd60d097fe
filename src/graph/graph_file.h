/* The files that hold TensorFlow graphs: three messages, each binary or text. */
#ifndef GRAPH_GRAPH_FILE_H
#define GRAPH_GRAPH_FILE_H

#include <tfops/types.h>

#include "base/arena.h"
#include "base/error.h"
#include "model.pb-c.h"

typedef enum GraphForm { FORM_GRAPH_DEF, FORM_META_GRAPH, FORM_SAVED_MODEL } GraphForm;

typedef struct GraphFile {
  GraphForm form;
  Pb__SavedModel *message; /* has at least one graph, whatever the form */
  bool borrows;            /* whether it points into the file's contents */
} GraphFile;

/* Tells the form from the contents, and parses them into the arena. If they are none of the forms,
 * whole or in part, the message is NULL and there is no error. */
TFO_MUST_USE TfoError *graph_file_parse(Arena *arena, TfoBytes contents, GraphFile *file);

/* Protobuf skips what it does not know, so many other files parse as a GraphDef. */
bool graph_def_has_ops(const Pb__GraphDef *graph);

/* Whether the contents begin as text does. */
bool graph_file_is_text(TfoBytes contents);

/* graph_file_parse for text. */
TFO_MUST_USE TfoError *graph_text_parse(Arena *arena, TfoBytes text, GraphFile *file);

#endif
