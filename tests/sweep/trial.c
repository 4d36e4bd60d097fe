/* Running calls in child processes. One child takes all slips of an op, and another goes on from
 * where it died. */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "guard/rule.h"
#include "sweep.h"

enum { GUESSES = 60, CPU_SECONDS = 2, WAIT_SECONDS = 15, MAX_DEATHS = 3, REFUSALS_IN_GRAPHS = 2 };

static const char *const mode_names[MODE_COUNT] = {"eager",  "built",  "static",
                                                   "ranked", "hidden", "bare"};

/* What a child shares with its parent. */
typedef struct Progress {
  Call valid;
  Call running;
  Mode mode;
  Mode first_mode; /* static, for an op that cannot run eagerly */
  bool has_valid;
  int step; /* the guess, and then the slip */
  int runs;
  int refusals;
  char error[240];
} Progress;

static Progress *progress;

static void begin(const OpDef *def) {
  if (!progress)
    progress =
        mmap(NULL, sizeof *progress, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (progress == MAP_FAILED) abort();
  *progress = (Progress){.valid.def = def, .first_mode = def->has_refs ? MODE_STATIC : MODE_EAGER};
  if (word_find(&progress->valid, def, "graph")) progress->first_mode = MODE_STATIC;
}

static void report(const char *what, const Call *call, const char *detail) {
  printf("%s\t", what);
  call_print(call, stdout);
  printf("\t%.*s\n", (int)strcspn(detail, "\n"), detail);
  fflush(stdout);
}

static bool runs(const Call *call, Mode mode) {
  progress->running = *call;
  progress->mode = mode;
  progress->runs++;
  setitimer(ITIMER_PROF, &(struct itimerval){.it_value.tv_sec = CPU_SECONDS}, NULL);
  alarm(WAIT_SECONDS);
  TfoError *error = call_run(call, mode);
  if (error) snprintf(progress->error, sizeof progress->error, "%s", tfo_error_message(error));
  tfo_error_free(error);
  return !error;
}

static bool find_valid(void) {
  for (; !progress->has_valid && progress->step < GUESSES; progress->step++) {
    call_guess(&progress->valid, progress->step);
    if (progress->step && !progress->valid.count) break;
    if (!runs(&progress->valid, progress->first_mode)) continue;
    progress->has_valid = true;
    progress->step = -1;
  }
  if (progress->has_valid) return true;
  call_guess(&progress->valid, 0);
  return runs(&progress->valid, progress->first_mode);
}

static bool names_rule(const OpDef *def) {
  for (const Rule *const *rule = def->rules; rule && *rule; rule++)
    if (strstr(progress->error, (*rule)->demand)) return true;
  return false;
}

static void try_slip(const Plan *plan, int step) {
  Call call = progress->valid;
  uint64_t random = plan->seed * 1000003 + step;
  for (const char *at = call.def->type; *at; at++) random = random * 31 + *at;
  for (int i = step % 3 == 2 ? 2 + (int)random_below(&random, 3) : 1; i--;)
    call_slip(&call, &random);
  bool is_sampled = random_below(&random, plan->graph_share) == 0;
  bool is_eager = progress->first_mode == MODE_EAGER;
  bool is_refused = !runs(&call, is_eager ? MODE_EAGER : MODE_BUILT) && names_rule(call.def);
  if (is_refused && plan->audits) {
    if (!progress->refusals++) report("refused", &call, progress->error);
    if (is_eager && runs(&call, MODE_BARE)) report("strict", &call, progress->error);
  }
  if (plan->audits) return;
  if (is_eager) runs(&call, MODE_BUILT);
  if (is_refused && progress->refusals++ < REFUSALS_IN_GRAPHS)
    runs(&call, MODE_RANKED + random_below(&random, 2));
  else if (is_sampled || (!is_eager && step % 8 == 0))
    runs(&call, MODE_STATIC + random_below(&random, 3));
}

static int sweep_in_child(const void *plan) {
  if (!find_valid()) return 0;
  for (; progress->step < ((const Plan *)plan)->slips; progress->step++)
    try_slip(plan, progress->step);
  return 0;
}

/* Returns the child's wait status. What the engine prints goes to a file. */
static int in_child(int (*work)(const void *), const void *argument) {
  fflush(stdout);
  pid_t child = fork();
  if (child == 0) {
    const rlim_t memory = (rlim_t)4 << 30;
    pthread_attr_t threads;
    pthread_attr_init(&threads);
    pthread_attr_setstacksize(&threads, 1 << 20);
    pthread_setattr_default_np(&threads);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    setrlimit(RLIMIT_DATA, &(struct rlimit){memory, memory});
    dup2(open("engine.log", O_WRONLY | O_CREAT | O_TRUNC, 0600), STDERR_FILENO);
    _exit(work(argument));
  }
  int status = 0;
  if (child < 0 || waitpid(child, &status, 0) < 0) abort();
  return status;
}

static void report_death(int status) {
  char what[64], line[400], last[400] = "";
  int signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
  const char *end = signal ? sigabbrev_np(signal) : "EXIT";
  snprintf(what, sizeof what, "%s %s", signal == SIGPROF || signal == SIGALRM ? "HANG" : end,
           mode_names[progress->mode]);
  FILE *log = fopen("engine.log", "r");
  while (log && fgets(line, sizeof line, log)) memcpy(last, line, sizeof last);
  if (log) fclose(log);
  const char *file = strstr(last, " F ") ? strrchr(last, '/') : NULL;
  report(what, &progress->running, file ? file + 1 : last);
}

void trial_sweep(const OpDef *def, const Plan *plan, Tally *tally) {
  if (plan->audits && !def->rules) return;
  begin(def);
  int deaths = 0, bare_deaths = 0;
  for (int status; deaths < MAX_DEATHS && (status = in_child(sweep_in_child, plan));) {
    bool is_hang = WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM;
    progress->step++;
    if (progress->mode == MODE_BARE && ++bare_deaths == MAX_DEATHS) break;
    if (progress->mode == MODE_BARE) continue;
    report_death(status);
    deaths++;
    if (is_hang) break;
  }
  if (!progress->has_valid && strstr(progress->error, "has been removed")) {
    report("except", &(Call){.def = def}, "was_removed_from_the_engine");
    tally->excepted++;
    return;
  }
  if (!progress->has_valid) report("no call", &(Call){.def = def}, progress->error);
  tally->ops++;
  tally->without_call += !progress->has_valid;
  tally->runs += progress->runs;
  tally->deaths += deaths;
}

bool trial_breaks_rule(const Call *slip) {
  begin(slip->def);
  if (!runs(slip, MODE_BUILT) && names_rule(slip->def)) return true;
  report("no rule refuses", slip, progress->error);
  return false;
}

static int refuse_in_child(const void *slip) {
  if (!trial_breaks_rule(slip)) return 1;
  if (word_find(slip, progress->valid.def, "except")) return 0;
  if (!find_valid()) {
    report("no call", &progress->valid, progress->error);
    return 1;
  }
  for (Mode mode = progress->first_mode; mode <= MODE_HIDDEN; mode++) {
    if (mode == MODE_BUILT || mode == MODE_STATIC) continue;
    if (mode == MODE_HIDDEN && !runs(&progress->valid, mode) &&
        !runs(&progress->valid, MODE_RANKED)) {
      report("valid, but refused", &progress->valid, progress->error);
      return 1;
    }
    if (!runs(slip, mode)) continue;
    report("not refused", slip, mode_names[mode]);
    return 1;
  }
  return 0;
}

bool trial_refused(const Call *slip) {
  begin(slip->def);
  int status = in_child(refuse_in_child, slip);
  if (WIFSIGNALED(status)) report_death(status);
  return status == 0;
}
