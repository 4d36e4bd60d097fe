/* The files of native/, which the build puts into the library (cmake/EmbedText.cmake). */
#ifndef COMPILE_WRITE_NATIVE_TEXT_H
#define COMPILE_WRITE_NATIVE_TEXT_H

typedef struct NativeFile {
  const char *path; /* such as "native/run.h" */
  const char *text;
} NativeFile;

/* Up to one whose path is NULL. */
extern const NativeFile native_files[];

#endif
