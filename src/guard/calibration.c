/* Guards of the ops that calibrate a model for quantizing. Two of their kernels open a file as they
 * are made, and crash if that fails. */
#include <errno.h>
#include <libgen.h>
#include <string.h>
#include <sys/stat.h>
#include <tfops/constant.h>
#include <tfops/ops.h>
#include <unistd.h>

#include "guard/guard.h"

/* Sets errno if the file cannot be written. Uses `path` up. */
static bool can_write(char *path, bool makes_folders) {
  struct stat status;
  bool exists = stat(path, &status) == 0;
  if (path[strlen(path) - 1] == '/' || (exists && S_ISDIR(status.st_mode))) {
    errno = EISDIR;
    return false;
  }
  if (exists) return access(path, W_OK) == 0;
  while (errno == ENOENT && strcmp(path, ".") != 0) {
    path = dirname(path);
    if (access(path, W_OK | X_OK) == 0) return true;
    if (!makes_folders) break;
  }
  return false;
}

static void check_file(Draft *draft, const char *attr, const char *folder) {
  const char *name = draft_attr(draft, attr).string;
  if (!*name) {
    draft_invalid(draft, "attr '%s' is empty", attr);
    return;
  }
  const char *path = arena_format(draft_scratch(draft), "%s%s%s", folder, *folder ? "/" : "", name);
  char *copy = path ? arena_text(draft_scratch(draft), path, strlen(path)) : NULL;
  if (!copy)
    draft_check(draft, error_no_memory());
  else if (!strstr(path, "://") && !can_write(copy, *folder && !strchr(name, '/')))
    draft_invalid(draft, "attr '%s': cannot write %s: %s", attr, path, strerror(errno));
}

static void dump_tensor(TfoScope *scope, Draft *draft) {
  (void)scope;
  check_file(draft, "file_name", draft_attr(draft, "log_dir_path").string);
}

/* Its inputs come in threes: a minimum, a maximum and a histogram. */
static void statistics_saver(TfoScope *scope, Draft *draft) {
  check_file(draft, "output_file_path", "");
  TfoOutputs args = draft_inputs(draft, "args");
  TfoScope *s = scope_for_checks(scope);
  for (size_t i = 0; i < args.count && scope_ok(s); i++) {
    if (i % 3 == 2) continue;
    TfoOutput complaint = tfo_str(s, "input 'args' needs one value for each minimum and maximum");
    TfoOutput is_single = tfo_equal(s, tfo_size(s, args.data[i]), tfo_i32(s, 1));
    draft_after(draft, guard_assert(s, is_single, TFO_OUTPUTS(complaint)));
  }
}

static void aggregator(TfoScope *scope, Draft *draft) {
  (void)scope;
  if (draft_attr(draft, "num_bins").i < 0) draft_invalid(draft, "attr 'num_bins' is negative");
}

const GuardRow calibration_guards[] = {
    {"DumpTensor", dump_tensor},
    {"CalibrationStatisticsSaver", statistics_saver},
    {"CustomAggregator", aggregator},
    {NULL, NULL},
};
