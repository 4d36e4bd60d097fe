#include "model/memory_files.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "model/model.h"
#include "train/train.h"

TfoError *memory_files_check(TfoModelFiles files) {
  TRY(list_check(files, "files"));
  for (const TfoModelFile *file = files.data; file < files.data + files.count; file++) {
    if (!file->name || strlen(file->name) >= PATH_MAX - NAME_MAX)
      return error_invalid("the name of a file is NULL or too long");
    if (file->contents.size && !file->contents.data)
      return error_invalid("the contents of %s are NULL", file->name);
    if (memory_files_find(files, file->name) != file)
      return error_invalid("the file %s is given twice", file->name);
  }
  return NULL;
}

const TfoModelFile *memory_files_find(TfoModelFiles files, const char *name) {
  for (size_t i = 0; i < files.count; i++)
    if (strcmp(files.data[i].name, name) == 0) return &files.data[i];
  return NULL;
}

TfoError *memory_file_open(const TfoModelFile *file, int *descriptor) {
  if (kind_is_stand_in(file_kind(file->contents))) return stand_in_error(file->name);
  int made = memfd_create("tfops model", MFD_CLOEXEC);
  const char *bytes = file->contents.data;
  size_t done = 0;
  for (ssize_t step = 0; made >= 0 && step >= 0 && done < file->contents.size; done += step)
    step = TEMP_FAILURE_RETRY(write(made, bytes + done, file->contents.size - done));
  TfoError *error = NULL;
  if (made < 0 || lseek(made, 0, SEEK_END) != (off_t)file->contents.size ||
      lseek(made, 0, SEEK_SET))
    error = error_from_errno("cannot hold %s in memory", file->name);
  if (!error) *descriptor = made;
  if (error && made >= 0) close(made);
  return error;
}

static TfoError *find_prefix(TfoModelFiles files, Path *prefix) {
  for (size_t i = 0; i < files.count; i++) {
    const char *name = files.data[i].name;
    if (!path_ends_with(name, ".index") || !strncmp(name, ASSETS_FOLDER "/", sizeof ASSETS_FOLDER))
      continue;
    if (*prefix->text)
      return error_invalid(
          "there are several checkpoints, such as %s.index and %s; set `checkpoint`", prefix->text,
          name);
    *prefix = path_format("%.*s", (int)(strlen(name) - strlen(".index")), name);
  }
  return NULL;
}

static TfoError *open_by_name(const char *name, int *descriptor, void *files) {
  const TfoModelFile *file = memory_files_find(*(const TfoModelFiles *)files, name);
  return file ? memory_file_open(file, descriptor)
              : error_new(TFO_NOT_FOUND, "%s is not among the files", name);
}

TfoError *memory_files_open_checkpoint(TfoModelFiles files, const char *prefix,
                                       TfoCheckpoint **checkpoint) {
  *checkpoint = NULL;
  Path found = {0};
  if (!prefix) TRY(find_prefix(files, &found));
  if (!prefix && !*found.text) return NULL;
  return checkpoint_open_with(prefix ? prefix : found.text, open_by_name, &files, checkpoint);
}
