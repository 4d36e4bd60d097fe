#include "served.h"

#include <inttypes.h>
#include <malloc.h>

enum { MOST_POLLS_BETWEEN_TRIES = 64 };

static int64_t shown(int64_t version) { return version < 0 ? 1 : version; }

int64_t version_of(const TfoModel *model) { return shown(tfo_model_version(model)); }

static void set_failure(Served *served, TfoError *failure, int64_t version) {
  if (!served->failure || served->failed_version != version) served->polls_since_failure = 0;
  pthread_mutex_lock(&served->lock);
  tfo_error_free(served->failure);
  served->failure = failure;
  served->failed_version = version;
  pthread_mutex_unlock(&served->lock);
}

/* A version may have failed because it was still being copied. So it is tried again, after 1, 2, 4
 * and more polls. */
static bool is_due_again(Served *served) {
  int polls = ++served->polls_since_failure;
  return (polls & (polls - 1)) == 0 || polls % MOST_POLLS_BETWEEN_TRIES == 0;
}

static bool is_serving(const Served *served, int64_t *version) {
  TfoModel *model = tfo_model_handle_get(served->handle);
  bool has_model = model != NULL;
  *version = version_of(model);
  tfo_model_free(model);
  return has_model;
}

static void load(Served *served, int64_t version, bool is_retry) {
  TfoError *error = tfo_model_handle_load(served->handle, served->path, &served->load_options);
  malloc_trim(0); /* glibc would keep what the old model, and the load itself, have freed */
  set_failure(served, error, version);
  if (!error && is_serving(served, &version))
    fprintf(stderr, "loaded version %" PRId64 "\n", version);
  else if (!is_retry)
    fprintf(stderr, "cannot load version %" PRId64 ": %s\n", version, tfo_error_message(error));
}

bool served_refresh(Served *served, bool forced) {
  int64_t present, latest = -1;
  bool has_model = is_serving(served, &present);
  TfoError *error = tfo_model_latest(served->path, &latest);
  if (error) {
    if (forced) fprintf(stderr, "cannot load: %s\n", tfo_error_message(error));
    tfo_error_free(error);
    return has_model;
  }
  latest = shown(latest);
  bool has_failed = served->failure && served->failed_version == latest;
  if (forced || (has_failed ? is_due_again(served) : latest != present))
    load(served, latest, has_failed && !forced);
  else if (!has_failed)
    set_failure(served, NULL, 0); /* the bad version has been taken away */
  return is_serving(served, &present);
}
