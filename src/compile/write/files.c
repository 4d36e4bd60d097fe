#include "compile/write/files.h"

#include "base/atomic_file.h"
#include "base/file.h"
#include "base/path.h"

static TfoError *write_weights(const Writing *writing, FILE *file) {
  fwrite(writing->weights.data, 1, writing->weights.size, file);
  return NULL;
}

static const struct {
  const char *ending;
  TfoError *(*write)(const Writing *writing, FILE *file);
} kinds[] = {{"h", write_header}, {"c", write_source}, {"weights", write_weights}};

static TfoError *draft(const Writing *writing, const char *folder, size_t kind, Path *path,
                       AtomicFile *file) {
  TRY(path_join(folder, path_format("%s.%s", writing->name, kinds[kind].ending).text, path));
  if (atomic_file_is_blocked(path->text))
    return error_new(TFO_FAILED_PRECONDITION, "cannot write %s: it is not a regular file",
                     path->text);
  if (!atomic_file_open(file, path->text)) return error_from_errno("cannot write %s", path->text);
  TRY(kinds[kind].write(writing, file->stream));
  if (fflush(file->stream) != 0 || ferror(file->stream))
    return error_from_errno("cannot write %s", path->text);
  return NULL;
}

TfoError *files_write(const Writing *writing, const char *folder) {
  TRY(folder_make(folder));
  size_t count = COUNT_OF(kinds) - !writing->has_separate_weights;
  Path paths[COUNT_OF(kinds)];
  AtomicFile files[COUNT_OF(kinds)] = {0};
  TfoError *error = NULL;
  for (size_t i = 0; !error && i < count; i++)
    error = draft(writing, folder, i, &paths[i], &files[i]);
  if (!error && !atomic_files_commit(files, count))
    error = error_from_errno("cannot write %s/%s.*", folder, writing->name);
  for (size_t i = 0; i < count; i++) atomic_file_discard(&files[i]);
  return error;
}
