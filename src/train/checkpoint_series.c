/* Numbered checkpoints in a folder, and the file `checkpoint` that lists them. That file is a
 * CheckpointState message in text form, a field a line, which Python reads and writes too. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "train/checkpoint_files.h"

#define LATEST_FIELD "model_checkpoint_path"
#define ALL_FIELD "all_model_checkpoint_paths"
#define SERIES "ckpt-"

enum { LIST_LIMIT = 64 << 20 };

/* Paths are as the file spells them, escapes included. */
typedef struct Series {
  Path file;
  TfoBytes text;
  const char *latest;
  const char **paths; /* oldest first, with room for one more */
  size_t count;
} Series;

static void series_free(Series *series) {
  tfo_bytes_free(&series->text);
  free(series->paths);
}

static char *skip_blanks(char *text) { return text + strspn(text, " \t"); }

/* Ends the quoted text at `value` with a NUL and returns it, or returns NULL. */
static char *unquote(char *value) {
  char quote = *value;
  if (quote != '"' && quote != '\'') return NULL;
  char *end = value + 1;
  while (*end && *end != quote) end += end[0] == '\\' && end[1] ? 2 : 1;
  if (!*end) return NULL;
  char after = *skip_blanks(end + 1);
  *end = '\0';
  return !after || after == '#' ? value + 1 : NULL;
}

static bool read_line(Series *series, char *line) {
  line = skip_blanks(line);
  if (!*line || *line == '#') return true;
  size_t length = strspn(line, "abcdefghijklmnopqrstuvwxyz_");
  char *colon = skip_blanks(line + length);
  if (!length || *colon != ':') return false;
  line[length] = '\0';
  bool is_latest = strcmp(line, LATEST_FIELD) == 0;
  if (!is_latest && strcmp(line, ALL_FIELD) != 0) return true;
  const char *path = unquote(skip_blanks(colon + 1));
  if (!path || !*path) return false;
  *(is_latest ? &series->latest : &series->paths[series->count++]) = path;
  return true;
}

static TfoError *series_read(const char *folder, Series *series) {
  *series = (Series){.file = path_format("%s/checkpoint", folder)};
  TfoError *error = file_read(series->file.text, LIST_LIMIT, &series->text);
  if (error && tfo_error_code(error) != TFO_NOT_FOUND) return error;
  tfo_error_free(error);
  series->paths = calloc(series->text.size / strlen(ALL_FIELD) + 1, sizeof *series->paths);
  if (!series->paths) return error_no_memory();
  char *text = (char *)series->text.data;
  if (!text) return NULL;

  bool sound = strlen(text) == series->text.size;
  if (strncmp(text, "\xEF\xBB\xBF", 3) == 0) text += 3;
  for (char *line; sound && (line = strsep(&text, "\r\n"));) sound = read_line(series, line);
  if (sound && series->latest) return NULL;
  return error_new(TFO_DATA_LOSS,
                   "'%s' is not a list of checkpoints, with a line " LATEST_FIELD ": \"...\"",
                   series->file.text);
}

static TfoError *series_write(const Series *series) {
  char *text = NULL;
  size_t size = 0;
  FILE *file = open_memstream(&text, &size);
  if (!file) return error_no_memory();
  fprintf(file, LATEST_FIELD ": \"%s\"\n", series->latest);
  for (size_t i = 0; i < series->count; i++)
    fprintf(file, ALL_FIELD ": \"%s\"\n", series->paths[i]);
  bool written = !ferror(file);
  written = fclose(file) == 0 && written;
  TfoError *error =
      written ? file_replace(series->file.text, (TfoBytes){text, size}) : error_no_memory();
  free(text);
  return error;
}

/* Nothing else is ever removed, wherever the list may point. */
static bool is_in_series(const char *path) {
  if (strncmp(path, SERIES, strlen(SERIES)) != 0) return false;
  const char *number = path + strlen(SERIES);
  return *number && !number[strspn(number, "0123456789")];
}

static TfoError *remove_checkpoint(const char *folder, const char *name) {
  Place place;
  TRY(place_of(path_format("%s/%s", folder, name).text, &place));
  TRY(path_remove(path_format("%s.index", place.prefix.text).text));
  return data_files_remove(&place, NULL);
}

static TfoError *record(Series *series, const char *folder, const char *name, int keep) {
  size_t count = 0, ours = 1;
  for (size_t i = 0; i < series->count; i++) {
    if (strcmp(series->paths[i], name) == 0) continue;
    ours += is_in_series(series->paths[i]);
    series->paths[count++] = series->paths[i];
  }
  series->paths[count] = series->latest = name;
  series->count = count + 1;
  /* The old ones stay listed until they are gone, so that a kill leaves none for good. */
  TRY(series_write(series));
  if (!keep || ours <= (size_t)keep) return NULL;
  TRY(path_sync(folder));

  count = 0;
  for (size_t i = 0; i < series->count; i++) {
    if (ours > (size_t)keep && is_in_series(series->paths[i])) {
      TRY(remove_checkpoint(folder, series->paths[i]));
      ours--;
    } else {
      series->paths[count++] = series->paths[i];
    }
  }
  series->count = count;
  return series_write(series);
}

static TfoError *check_folder(const char *folder) {
  if (!folder || !*folder) return error_invalid("the folder of checkpoints is NULL or empty");
  Place place;
  return place_of(path_format("%s/checkpoint", folder).text, &place);
}

TfoError *tfo_checkpoint_save_numbered(TfoScope *scope, TfoSession *session, const char *folder,
                                       int64_t number, int keep,
                                       const TfoCheckpointOptions *options) {
  TRY(check_folder(folder));
  if (number < 0 || keep < 0)
    return error_invalid("tfo_checkpoint_save_numbered: '%s' is negative",
                         keep < 0 ? "keep" : "number");
  Path name = path_format(SERIES "%" PRId64, number);
  TRY(tfo_checkpoint_save(scope, session, path_format("%s/%s", folder, name.text).text, options));

  int lock;
  bool exclusive;
  TRY(folder_lock(folder, &lock, &exclusive));
  Series series;
  TfoError *error = series_read(folder, &series);
  if (!error) error = record(&series, folder, name.text, keep);
  series_free(&series);
  folder_unlock(lock);
  return error;
}

/* In place. Bytes outside ASCII come as three octal digits. */
static void unescape(char *text) {
  char *out = text;
  while (*text) {
    char c = *text++;
    if (c == '\\' && strspn(text, "01234567") >= 3) {
      c = (char)((text[0] - '0') << 6 | (text[1] - '0') << 3 | (text[2] - '0'));
      text += 3;
    } else if (c == '\\' && *text) {
      c = *text++;
      c = c == 'n' ? '\n' : c == 'r' ? '\r' : c == 't' ? '\t' : c;
    }
    *out++ = c;
  }
  *out = '\0';
}

static int64_t number_of(const char *prefix) {
  const char *dash = prefix ? strrchr(prefix, '-') : NULL;
  size_t digits = dash ? strspn(dash + 1, "0123456789") : 0;
  return digits && !dash[digits + 1] ? strtoll(dash + 1, NULL, 10) : 0;
}

TfoError *tfo_checkpoint_latest(const char *folder, char **prefix, int64_t *number) {
  if (number) *number = 0;
  if (!prefix) return error_invalid("tfo_checkpoint_latest: 'prefix' is NULL");
  *prefix = NULL;
  TRY(check_folder(folder));
  Series series;
  TfoError *error = series_read(folder, &series);
  if (!error && series.latest) {
    unescape((char *)series.latest);
    bool is_absolute = *series.latest == '/';
    const char *separator = is_absolute || folder[strlen(folder) - 1] == '/' ? "" : "/";
    if (asprintf(prefix, "%s%s%s", is_absolute ? "" : folder, separator, series.latest) < 0) {
      *prefix = NULL;
      error = error_no_memory();
    }
  }
  if (number) *number = number_of(*prefix);
  series_free(&series);
  return error;
}
