/* growth [KEY...]: how much more CPU time each job takes at ten times its size. */
#include <ftw.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "job.h"

TFO_LOG_QUIET_AT_START;

enum { GROWTH = 10, NAME_SIZE = 32, OPEN_FOLDERS = 8 };

typedef struct Cost {
  double building;
  double whole;
} Cost;

static Cost *latest; /* shared with the job's process */
static double start;

static double cpu_seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &now);
  return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

void job_built(TfoScope *graph) {
  check(tfo_scope_error(graph));
  latest->building = cpu_seconds() - start;
}

TfoSession *job_session(TfoScope *graph) {
  TfoSession *session;
  check(tfo_session_new(graph, NULL, &session));
  check(tfo_var_initialize(session));
  return session;
}

void *job_alloc(size_t count, size_t size) {
  void *items = calloc(count, size);
  if (!items) abort();
  return items;
}

const char *job_name(const char *prefix, int number) {
  char *name = job_alloc(NAME_SIZE, 1);
  snprintf(name, NAME_SIZE, "%s%d", prefix, number);
  return name;
}

/* The job first runs at size 2, so that what a process does once is left out. */
static void run_in_child(const Job *job, int size, const char *folder) {
  if (chdir(folder) != 0) _exit(1);
  job->run(tfo_scope_new(), 2);
  start = cpu_seconds();
  job->run(tfo_scope_new(), size);
  latest->whole = cpu_seconds() - start;
  _exit(0);
}

static int remove_entry(const char *path, const struct stat *info, int kind, struct FTW *at) {
  (void)info, (void)kind, (void)at;
  return remove(path);
}

static Cost measure(const Job *job, int size) {
  char folder[] = "growth-XXXXXX";
  if (!mkdtemp(folder)) exit(1);
  pid_t child = fork();
  if (child == 0) run_in_child(job, size, folder);
  int status = 1;
  if (child > 0) waitpid(child, &status, 0);
  nftw(folder, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
  if (status == 0) return *latest;
  fprintf(stderr, "the job '%s' failed at size %d\n", job->key, size);
  exit(1);
}

static void report(const Job *job) {
  Cost small = measure(job, job->size), large = measure(job, GROWTH * job->size);
  printf("| %s | %d | %.3g s | %.1f× | %.3g s | %.1f× |\n", job->title, GROWTH * job->size,
         large.building, large.building / small.building, large.whole, large.whole / small.whole);
  fflush(stdout);
}

static bool is_chosen(const Job *job, int count, char **keys) {
  for (int i = 0; i < count; i++)
    if (strcmp(keys[i], job->key) == 0) return true;
  return count == 0;
}

int main(int argc, char **argv) {
  latest = mmap(NULL, sizeof *latest, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (latest == MAP_FAILED) return 1;
  puts("| job | size | building | against a tenth | whole job | against a tenth |");
  puts("|---|--:|--:|--:|--:|--:|");
  fflush(stdout);
  const Job *const tables[] = {graph_jobs, state_jobs, data_jobs, NULL};
  for (const Job *const *table = tables; *table; table++)
    for (const Job *job = *table; job->key; job++)
      if (is_chosen(job, argc - 1, argv + 1)) report(job);
  return 0;
}
