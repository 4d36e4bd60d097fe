/* Checks the cases again with each size 0 and 1 in turn, with static shapes and with hidden sizes.
 * Sizes that must agree change together. Wherever the forward op runs, its gradient must match
 * finite differences. MALLOC_PERTURB_ makes memory that was never written show.
 *
 *   small_sizes_test           a few cases whose kernels are known to need care
 *   small_sizes_test TEXT...   each case whose formula holds a TEXT; "" for all
 *
 * A child process does the work, and another carries on if the engine ends it. */
#include <math.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/macros.h"
#include "grad/measure.h"

#define CHILD_MARK "SMALL_SIZES_CHILD"

enum { MAX_CASES = 2048, MAX_CHANGES = 4096, SECONDS_EACH = 20 };

/* Sizes that are replaced together. */
typedef struct Change {
  uint32_t sizes;
  int64_t to;
} Change;

/* What outlasts a child. */
typedef struct Progress {
  size_t source;
  size_t change;
  Change changes[MAX_CHANGES];
  bool is_valid[MAX_CHANGES];
  bool is_backward; /* the forward op has run */
  bool is_first;    /* no other change came before in this child, to damage its memory */
  int checked, refused, wrong, fatal_forward;
} Progress;

/* Changes that the engine's forward op takes although they break its contract, by a text in the
 * formula and a bit for each size. */
static const struct {
  const char *text;
  uint32_t sizes;
} broken_contracts[] = {
    {"SoftmaxCrossEntropyWithLogits(", 1 << 3}, /* the labels no longer sum to one */
    {"CTCLoss(", 1 << 2},                       /* the labels are out of range */
    {"Dilation2DBackpropInput(", 1 << 1},       /* no tap can win a window */
    {"RaggedTensorToTensor(", 1 << 2},          /* the splits pass the end of the values */
};

/* Forward ops that take operands whose sizes disagree, or whose gradient has a limit.
 * Their gradient may be an error, but never a wrong value. */
static const char *const may_refuse[] = {
    "AccumulateNV2(",
    "AvgPool3DGrad(",
    "AvgPoolGrad(",
    "FusedPadConv2D(",
    "FusedResizeAndPadConv2D(",
    "Inplace",
    "LSTMBlockCell(",
    "ResizeBicubicGrad(",
    "ResizeBilinearGrad(",
    "ResizeNearestNeighborGrad(",
    "ScaleAndTranslateGrad(",
    "MatrixDiagV",
    "Softmax(x[1,3])",
    "MaxPoolV2(x[1,2,2,4]",
    "ResourceGather(x[2,",
    "SparseTensorDenseMatMul(",
    "StatelessRandomGamma",
    "TensorArrayScatter",
    "TensorListScatterIntoExistingList(",
    "TensorStridedSliceUpdate(",
    "full_matrices=1",
};

static const Case *sources[MAX_CASES];
static size_t source_count;

/* The ways to pick `count` of the sizes in `group`, added to those in `picked`. */
static void add_picks(Progress *progress, size_t *total, uint32_t group, int count, Change picked) {
  if (count == 0 && *total < MAX_CHANGES) progress->changes[(*total)++] = picked;
  for (uint32_t rest = group; count > 0 && rest; rest &= rest - 1) {
    Change more = {picked.sizes | (rest & -rest), picked.to};
    add_picks(progress, total, rest & (rest - 1), count - 1, more);
  }
}

/* Of each group of equal sizes: each one, each two and so on, and all. */
static size_t list_changes(Progress *progress, const Case *source) {
  Trial trial;
  trial_build(&trial, tfo_scope_new(), source, exact_form(source, false, false));
  size_t total = 0;
  for (int64_t to = 0; to < 2; to++) {
    for (int first = 0; first < trial.size_count; first++) {
      uint32_t group = 0;
      for (int i = 0; i < trial.size_count; i++)
        group |= (uint32_t)(trial.sizes[i] == trial.sizes[first]) << i;
      if (__builtin_ctz(group) != first || trial.sizes[first] == to) continue;
      int members = __builtin_popcount(group), most = members > 10 ? 2 : members > 6 ? 3 : members;
      for (int count = 1; count <= members; count++)
        if (count <= most || count == members)
          add_picks(progress, &total, group, count, (Change){0, to});
    }
  }
  trial_free(&trial);
  tfo_scope_free(trial.scope);
  return total;
}

/* Whether a part of the change was valid by itself. */
static bool is_covered(const Progress *progress) {
  Change change = progress->changes[progress->change];
  for (size_t i = 0; i < progress->change; i++) {
    Change earlier = progress->changes[i];
    if (progress->is_valid[i] && earlier.to == change.to && !(earlier.sizes & ~change.sizes))
      return true;
  }
  return false;
}

static void report(const Progress *progress, const char *verdict, const char *detail) {
  Change change = progress->changes[progress->change];
  printf("%s %s: sizes", verdict, sources[progress->source]->formula);
  for (int i = 0; i < MAX_SIZES; i++)
    if (change.sizes >> i & 1) printf(" #%d", i);
  printf(" = %d: %s\n", (int)change.to, detail);
  fflush(stdout);
}

static bool succeeded(TfoError *error) {
  tfo_error_free(error);
  return !error;
}

static bool is_finite(const Gradient *gradient) {
  for (size_t i = 0; i < gradient->count; i++)
    if (!isfinite(gradient->parts[i])) return false;
  return true;
}

static bool breaks_contract(const Case *source, Change change) {
  for (size_t i = 0; i < COUNT_OF(broken_contracts); i++)
    if (strstr(source->formula, broken_contracts[i].text) &&
        change.sizes == broken_contracts[i].sizes)
      return true;
  return false;
}

static bool is_fair_refusal(const Case *source, const TfoError *error) {
  /* The limits of convolutions with hidden groups, and of oneDNN. */
  if (holds_any(
          tfo_error_message(error),
          TFO_STRINGS("filter_size does not have", "of an empty batch", "as large as the window")))
    return true;
  return holds_any(source->formula, (TfoStrings){may_refuse, COUNT_OF(may_refuse)});
}

/* Where only a convention gives the gradient, the forms must agree. */
static void check_form(Progress *progress, const Case *source, Form form, Gradient *expected) {
  Gradient actual;
  size_t outputs;
  progress->is_backward = true;
  TfoError *error = by_rules(source, form, &actual, &outputs);
  if (error && is_fair_refusal(source, error)) {
    tfo_error_free(error);
    progress->is_backward = false;
    progress->refused++;
    return;
  }
  if (!error && source->flags & PYTHON_ONLY && form.knowledge == STATIC_SHAPES) *expected = actual;
  if (!error && is_finite(expected)) error = compare(&actual, expected, tolerance_of(source, form));
  progress->is_backward = false;
  progress->checked++;
  static const char *const verdicts[] = {[STATIC_SHAPES] = "WRONG",
                                         [UNKNOWN_SIZES] = "WRONG, hidden",
                                         [UNKNOWN_BATCH] = "WRONG, hidden batch"};
  progress->wrong += error != NULL;
  if (error) report(progress, verdicts[form.knowledge], tfo_error_message(error));
  tfo_error_free(error);
}

/* Tells whether the forward op takes the change. The rules run in float, as oneDNN does. */
static bool check_change(Progress *progress, const Case *source, Change change) {
  Form exact = exact_form(source, false, false);
  exact.resized = change.sizes;
  exact.new_size = change.to;
  Form form = exact;
  form.dtype = TFO_FLOAT;
  Gradient expected = {0};
  if (breaks_contract(source, change) || !succeeded(run_forward(source, form))) return false;
  if (!(source->flags & PYTHON_ONLY) && !succeeded(finite_differences(source, exact, &expected)))
    return false;
  check_form(progress, source, form, &expected);
  if (source->flags & STATIC_ONLY) return true;
  form.knowledge = UNKNOWN_SIZES;
  check_form(progress, source, form, &expected);
  form.knowledge = UNKNOWN_BATCH;
  if (change.to != 0) return true;
  check_form(progress, source, form, &expected);
  if (!(source->flags & SECOND)) return true;
  form.knowledge = UNKNOWN_SIZES;
  form.second_order = exact.second_order = true;
  progress->is_backward = true;
  if (succeeded(finite_differences(source, exact, &expected)))
    check_form(progress, source, form, &expected);
  progress->is_backward = false;
  return true;
}

static void carry_on(Progress *progress) {
  progress->is_first = true;
  for (; progress->source < source_count; progress->source++, progress->change = 0) {
    const Case *source = sources[progress->source];
    for (size_t count = list_changes(progress, source); progress->change < count;
         progress->change++) {
      alarm(SECONDS_EACH);
      progress->is_valid[progress->change] = false;
      if (is_covered(progress)) continue;
      progress->is_valid[progress->change] =
          check_change(progress, source, progress->changes[progress->change]);
      progress->is_first = false;
    }
  }
}

/* A forward op that ends the process is for its guard to refuse, and is only listed. */
static void note_death(Progress *progress, int status) {
  if (progress->is_first) {
    report(progress, progress->is_backward ? "WRONG" : "forward op of",
           WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "the process ended");
    progress->wrong += progress->is_backward;
    progress->fatal_forward += !progress->is_backward;
    progress->is_valid[progress->change++] = true;
  }
  progress->is_backward = false;
}

static void choose_sources(TfoStrings texts) {
  const char *onednn = getenv("TF_ENABLE_ONEDNN_OPTS");
  unsigned skipped = onednn && !strcmp(onednn, "1") ? 0 : ONEDNN;
  for (const Case *const *table = case_tables; *table; table++) {
    for (const Case *source = *table; source->formula; source++) {
      if (holds_any(source->formula, texts) && !(source->flags & skipped) &&
          source_count < MAX_CASES)
        sources[source_count++] = source;
    }
  }
}

/* The memory is a file, which children inherit as their standard input. */
static Progress *shared_progress(bool is_child) {
  if (!is_child && (dup2(memfd_create("progress", 0), STDIN_FILENO) < 0 ||
                    ftruncate(STDIN_FILENO, sizeof(Progress)) != 0))
    return NULL;
  void *memory = mmap(NULL, sizeof(Progress), PROT_READ | PROT_WRITE, MAP_SHARED, STDIN_FILENO, 0);
  return memory == MAP_FAILED ? NULL : memory;
}

int main(int argc, char **argv) {
  TfoStrings slice = TFO_STRINGS("Conv2D(x[1,4,4,1]", "DepthwiseConv2dNative(x[1,4,3,2]",
                                 "SparseSegmentMeanWithNumSegments(", "Pool(x[2,3,2,1]",
                                 "RFFT(x[2,4]", "BlockLSTMV2(");
  choose_sources(argc > 1 ? (TfoStrings){(const char *const *)argv + 1, (size_t)argc - 1} : slice);
  bool is_child = getenv(CHILD_MARK);
  Progress *progress = shared_progress(is_child);
  if (!progress) return 2;
  if (is_child) {
    carry_on(progress);
    return 0;
  }
  setenv(CHILD_MARK, "1", 1);
  while (progress->source < source_count) {
    pid_t child;
    if (posix_spawn(&child, "/proc/self/exe", NULL, NULL, argv, environ) != 0) return 2;
    int status;
    if (waitpid(child, &status, 0) < 0) return 2;
    if (progress->source < source_count)
      note_death(progress, status);
    else if (status != 0)
      return 1;
  }
  printf("%zu cases, %d gradients, %d wrong; %d refusals; %d forward ops ended the process\n",
         source_count, progress->checked, progress->wrong, progress->refused,
         progress->fatal_forward);
  return progress->wrong || !progress->checked;
}
