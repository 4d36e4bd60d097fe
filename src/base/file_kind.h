/* Telling what a file is, for the message of a reader that cannot open it. */
#ifndef BASE_FILE_KIND_H
#define BASE_FILE_KIND_H

#include <tfops/error.h>
#include <tfops/types.h>

typedef enum KindGroup {
  KIND_MODEL,   /* of another framework, or in a form that only Python opens */
  KIND_WEIGHTS, /* named arrays, without a graph */
  KIND_WRAPPER, /* may hold anything, once it is unpacked or converted */
  KIND_STAND_IN /* is there in the place of the file that was wanted */
} KindGroup;

typedef struct FileKind {
  KindGroup group;
  const char *what;   /* "an ONNX model" */
  const char *advice; /* how to come by a model that tfops loads */
} FileKind;

/* What a message says to someone who saved a Keras model any other way. */
#define EXPORT_ADVICE "in Python, write a SavedModel with model.export(\"folder\")"

/* The kind of a file that begins with `start`, or NULL. TensorFlow's own files have none. */
const FileKind *file_kind(TfoBytes start);

/* The same for a regular file, whose name counts too. NULL if it cannot be read. */
const FileKind *file_kind_at(const char *path);

/* How to come by weights that tfops loads from a file of that kind, or NULL if there is no way. */
const char *file_kind_weights_advice(const FileKind *kind);

/* "<name> is <what>; <advice>", or NULL for a NULL kind. */
TFO_MUST_USE TfoError *file_kind_error(const FileKind *kind, const char *name);

static inline bool kind_is_stand_in(const FileKind *kind) {
  return kind && kind->group == KIND_STAND_IN;
}

/* The same words for a stand-in, such as a Git LFS pointer, where a part of a model should be. That
 * part is missing, so the code is TFO_DATA_LOSS, though nothing is damaged. */
TFO_MUST_USE TfoError *stand_in_error(const char *name);
bool error_names_stand_in(const TfoError *error);

/* That error if the file is a stand-in; otherwise NULL. */
TFO_MUST_USE TfoError *file_refuse_stand_in(const char *path);

#endif
