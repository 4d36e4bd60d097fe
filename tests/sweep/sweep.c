/* sweep [-s SEED] [-n SLIPS] [-g SHARE] [-e EVERY] [-a] [-k | -b] [PATTERN...]
 *
 * Sweeps the ops that have a CPU kernel and match a pattern, or one in EVERY of them. Plan in
 * sweep.h has the other options. With -k it runs the known slips of slips.txt instead, and with
 * -b it only builds them. */
#include <fnmatch.h>
#include <ftw.h>
#include <jansson.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <tensorflow/c/c_api.h>
#include <unistd.h>

#include "engine/status.h"
#include "sweep.h"

enum { SKIPPED = 77 };

typedef struct Choice {
  char **patterns; /* ends with NULL */
  uint64_t every;
  uint64_t count;
} Choice;

static bool is_chosen(Choice *choice, const char *type) {
  bool matches = !*choice->patterns;
  for (char **pattern = choice->patterns; *pattern; pattern++)
    matches |= fnmatch(*pattern, type, 0) == 0;
  return matches && choice->count++ % choice->every == 0;
}

/* A KernelDef starts with its op in field 1, and its device in field 2. */
static bool has_cpu_kernel(const char *type) {
  static TF_Buffer *kernels;
  if (!kernels) kernels = TF_GetAllRegisteredKernels(status_clear());
  static const char *const devices[] = {"CPU", "DEFAULT"};
  for (size_t i = 0; i < sizeof devices / sizeof *devices; i++) {
    char start[MAX_TEXT];
    int length = snprintf(start, sizeof start, "\12%c%s\22%c%s", (int)strlen(type), type,
                          (int)strlen(devices[i]), devices[i]);
    if (memmem(kernels->data, kernels->length, start, length)) return true;
  }
  return false;
}

/* Reads a whole file first, since children share the position of an open one. */
static char *read_source(const char *path) {
  char *text = NULL;
  size_t size = 0;
  FILE *file = fopen(path, "r");
  if (!file || getdelim(&text, &size, '\0', file) < 0) abort();
  fclose(file);
  return text;
}

static bool sweep_ops(const Plan *plan, Choice *choice) {
  Tally tally = {0};
  char *manifest = read_source(SOURCE_DIR "/ops/manifest.jsonl");
  for (char *rest = manifest, *line; (line = strsep(&rest, "\n")) && *line;) {
    json_t *op = json_loads(line, 0, NULL);
    const char *type = json_string_value(json_object_get(op, "op"));
    const OpDef *def = NULL;
    if (is_chosen(choice, type) && has_cpu_kernel(type)) tfo_error_free(def_find(type, &def));
    const char *reason = def ? word_find(&(Call){0}, def, "except") : NULL;
    if (reason) printf("except\t%s\t%s\n", type, reason);
    tally.excepted += reason != NULL;
    if (def && !reason) trial_sweep(def, plan, &tally);
    json_decref(op);
  }
  free(manifest);
  printf("seed %llu: %d ops swept, %d excepted, %d without a valid call; %d runs, %d deaths\n",
         (unsigned long long)plan->seed, tally.ops, tally.excepted, tally.without_call, tally.runs,
         tally.deaths);
  return tally.ops && !tally.deaths && !tally.without_call;
}

static bool run_known_slips(Choice *choice, bool (*try)(const Call *)) {
  int count = 0, failed = 0;
  char *slips = read_source(SOURCE_DIR "/tests/sweep/slips.txt");
  for (char *rest = slips, *line; (line = strsep(&rest, "\n"));) {
    Call slip;
    if (*line == '#' || !*line) continue;
    if (!call_read(line, &slip)) abort();
    if (!is_chosen(choice, slip.def->type)) continue;
    count++;
    failed += !try(&slip);
  }
  free(slips);
  printf("%d known slips, %d failed\n", count, failed);
  return !failed;
}

static int remove_entry(const char *path, const struct stat *entry, int kind, struct FTW *walk) {
  (void)entry, (void)kind, (void)walk;
  return remove(path);
}

int main(int argc, char **argv) {
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
  puts("sanitizers need more memory than the sweep allows");
  return SKIPPED;
#endif
  Plan plan = {.seed = 1, .slips = 100, .graph_share = 16};
  Choice choice = {.every = 1};
  bool (*try_known)(const Call *) = NULL;
  for (int option; (option = getopt(argc, argv, "s:n:g:e:akb")) != -1;) {
    if (option == 's') plan.seed = choice.count = strtoull(optarg, NULL, 10);
    if (option == 'n') plan.slips = (int)strtol(optarg, NULL, 10);
    if (option == 'g') plan.graph_share = (int)strtol(optarg, NULL, 10);
    if (option == 'e') choice.every = strtoull(optarg, NULL, 10);
    plan.audits |= option == 'a';
    if (option == 'k') try_known = trial_refused;
    if (option == 'b') try_known = trial_breaks_rule;
    if (option == '?' || plan.graph_share < 1 || !choice.every) return 2;
  }
  choice.patterns = argv + optind;
  if (unshare(CLONE_NEWUSER | CLONE_NEWNET) != 0) {
    perror("the sweep runs only in a network namespace of its own");
    return SKIPPED;
  }
  char scratch[] = "/tmp/tfops-sweep-XXXXXX";
  if (!mkdtemp(scratch) || chdir(scratch) != 0) return 2;
  words_load();
  bool passed = try_known ? run_known_slips(&choice, try_known) : sweep_ops(&plan, &choice);
  nftw(scratch, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
  return !passed;
}
