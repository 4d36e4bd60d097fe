#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <tfops/progress.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/error.h"

#define REDRAW_SECONDS 0.1
#define PLAIN_LINE_SECONDS 10
#define CLEAR_LINE "\r\033[K"

enum { BAR_WIDTH = 20, USUAL_COLUMNS = 80, TITLE_SIZE = 128 };

struct TfoProgress {
  FILE *file;
  bool is_terminal;
  bool is_drawn;
  char title[TITLE_SIZE];
  int64_t total;
  double begun_at;
  double shown_at;

  /* The pace counts from the first update, since a first step also sets the kernels up. */
  int64_t first_done; /* -1 before that */
  double first_at;
};

TfoError *tfo_progress_new(FILE *file, TfoProgress **progress) {
  if (progress) *progress = NULL;
  if (!file || !progress) return error_invalid("tfo_progress_new: an argument is NULL");
  *progress = calloc(1, sizeof **progress);
  if (!*progress) return error_no_memory();
  const char *terminal = getenv("TERM");
  (*progress)->file = file;
  (*progress)->is_terminal = isatty(fileno(file)) && (!terminal || strcmp(terminal, "dumb") != 0);
  tfo_progress_begin(*progress, "", -1);
  return NULL;
}

static void clear(TfoProgress *progress) {
  if (!progress->is_drawn) return;
  fputs(CLEAR_LINE, progress->file);
  fflush(progress->file);
  progress->is_drawn = false;
}

void tfo_progress_free(TfoProgress *progress) {
  if (progress) clear(progress);
  free(progress);
}

void tfo_progress_begin(TfoProgress *progress, const char *title, int64_t total) {
  if (!progress) return;
  snprintf(progress->title, sizeof progress->title, "%s", title ? title : "");
  progress->total = total;
  progress->begun_at = progress->shown_at = seconds_now();
  progress->first_done = -1;
}

static void write_duration(double seconds, FILE *file) {
  int64_t whole = (int64_t)fmin(seconds + .5, 1e15);
  if (whole < 10)
    fprintf(file, "%.1fs", seconds);
  else if (whole < 60)
    fprintf(file, "%" PRId64 "s", whole);
  else if (whole < 3600)
    fprintf(file, "%" PRId64 "m%02" PRId64 "s", whole / 60, whole % 60);
  else
    fprintf(file, "%" PRId64 "h%02" PRId64 "m", whole / 3600, whole / 60 % 60);
}

static void write_scores(TfoScores scores, FILE *file) {
  for (size_t i = 0; scores.data && i < scores.count; i++) {
    double value = scores.data[i].value, size = fabs(value);
    fprintf(file, (size > 0 && size < 1e-3) || size >= 1e6 ? "  %s %.3e" : "  %s %.4f",
            scores.data[i].name ? scores.data[i].name : "", value);
  }
}

static void write_status(const TfoProgress *progress, int64_t done, double now, FILE *file) {
  int64_t total = progress->total;
  bool has_total = total > 0 && done >= 0 && done <= total;
  fprintf(file, "%s  ", progress->title);
  if (has_total && progress->is_terminal) {
    int filled = (int)(BAR_WIDTH * (double)done / (double)total);
    for (int i = -1; i <= BAR_WIDTH; i++)
      fputc(i < 0 ? '[' : i == BAR_WIDTH ? ']' : i < filled ? '=' : ' ', file);
    fputc(' ', file);
  }
  fprintf(file, "%" PRId64, done);
  if (has_total) fprintf(file, "/%" PRId64, total);
  fputs(has_total ? "  " : " steps  ", file);
  bool has_pace = has_total && done > progress->first_done;
  double pace = has_pace ? (now - progress->first_at) / (double)(done - progress->first_done) : 0;
  write_duration(has_pace ? pace * (double)(total - done) : now - progress->begun_at, file);
  if (has_pace) fputs(" left", file);
}

/* A line that wrapped could not be drawn over, so it is cut, between two characters. */
static int fitting_length(const TfoProgress *progress, const char *line) {
  struct winsize window = {0};
  ioctl(fileno(progress->file), TIOCGWINSZ, &window);
  size_t length = strnlen(line, (window.ws_col ? window.ws_col : USUAL_COLUMNS) - 1);
  while (length && (line[length] & 0xC0) == 0x80) length--;
  return (int)length;
}

void tfo_progress_update(TfoProgress *progress, int64_t done, TfoScores scores) {
  if (!progress) return;
  double now = seconds_now();
  if (progress->first_done < 0) {
    progress->first_done = done;
    progress->first_at = now;
  }
  bool is_due =
      now - progress->shown_at >= (progress->is_terminal ? REDRAW_SECONDS : PLAIN_LINE_SECONDS);
  if (!is_due && (!progress->is_terminal || progress->is_drawn)) return;
  progress->shown_at = now;
  char line[1024] = "";
  FILE *text = fmemopen(line, sizeof line - 1, "w");
  if (!text) return;
  write_status(progress, done, now, text);
  write_scores(scores, text);
  fclose(text);
  if (progress->is_terminal)
    fprintf(progress->file, "\r%.*s\033[K", fitting_length(progress, line), line);
  else
    fprintf(progress->file, "%s\n", line);
  progress->is_drawn = progress->is_terminal;
  fflush(progress->file);
}

void tfo_progress_end(TfoProgress *progress, int64_t done, TfoScores scores) {
  if (!progress) return;
  clear(progress);
  fprintf(progress->file, "%s  %" PRId64 " step%s  ", progress->title, done, done == 1 ? "" : "s");
  write_duration(seconds_now() - progress->begun_at, progress->file);
  write_scores(scores, progress->file);
  tfo_progress_note(progress, "");
}

void tfo_progress_note(TfoProgress *progress, const char *text) {
  if (!progress) return;
  clear(progress);
  fprintf(progress->file, "%s\n", text ? text : "");
  fflush(progress->file);
}
