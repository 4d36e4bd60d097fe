/* Profiles: where the time of a session's runs, or of a model's calls, goes.
 *
 * A profile adds up any number of runs, and depends on no scope or session. One thread at a time
 * uses it, and none builds in the graph while a run is added. The ops are those that the engine
 * ran, which its optimizer may have fused or renamed. */
#ifndef TFOPS_PROFILE_H
#define TFOPS_PROFILE_H

#include <stdio.h>
#include <tfops/model.h>

TFO_BEGIN_

typedef struct TfoProfile TfoProfile;

TFO_API TFO_MUST_USE TfoError *tfo_profile_new(TfoProfile **profile);
TFO_API void tfo_profile_free(TfoProfile *profile);

/* tfo_session_run, which is added to the profile if it succeeds. The first run of some fetches and
 * targets also sets their kernels up, so leave that one out. */
TFO_API TFO_MUST_USE TfoError *tfo_profile_run(TfoProfile *profile, TfoSession *session,
                                               TfoFeeds feeds, TfoOutputs fetches, TfoOps targets,
                                               TfoTensor **results);

/* The same for tfo_model_call. Each step of a frozen model counts as an op, whose type is its kind,
 * such as "dense". */
TFO_API TFO_MUST_USE TfoError *tfo_profile_call(TfoProfile *profile, TfoModel *model,
                                                const char *signature, TfoArguments inputs,
                                                TfoStrings outputs, TfoTensor **results);

/* Adds a run of the scope's graph from what TfoRunOptions.trace and .metadata gave. */
TFO_API TFO_MUST_USE TfoError *tfo_profile_add(TfoProfile *profile, const TfoScope *scope,
                                               TfoBytes metadata);

/* One op, over all the runs. */
typedef struct TfoProfileOp {
  const char *name;
  const char *type;
  const char *line; /* "file.c:12" of the call that built it, or its forward op; "" if unknown */
  int64_t calls;
  double seconds;
} TfoProfileOp; /* frozen */

typedef struct TfoProfileOps {
  const TfoProfileOp *data;
  size_t count;
} TfoProfileOps;

/* The ops, slowest first, until the next run is added. Those that only wait for others, as loops,
 * calls and receivers do, are left out. Ops that ran at once each count their whole time. */
TFO_API TfoProfileOps tfo_profile_ops(const TfoProfile *profile);
TFO_API int64_t tfo_profile_run_count(const TfoProfile *profile);

/* Writes the mean time of a run by op type, and by source line. An op without a line, as in a
 * loaded model, stands there by its name. Each table sums what is past `most_rows` in one row; 0
 * shows all. The text is for people, and its form may change. */
TFO_API TFO_MUST_USE TfoError *tfo_profile_print(const TfoProfile *profile, int most_rows,
                                                 FILE *file);

/* Writes each op of each run in the JSON format of Chrome's trace viewer, which Perfetto reads too.
 * Replaces the file whole, or leaves it as it was. */
TFO_API TFO_MUST_USE TfoError *tfo_profile_save_trace(const TfoProfile *profile, const char *path);

TFO_END_

#endif
