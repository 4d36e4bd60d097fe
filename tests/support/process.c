#include "support/process.h"

#include <errno.h>
#include <fcntl.h>
#include <net/if.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/support.h"

enum { EXIT_SKIP = 77 };

static char text[1 << 18];

Process process_start(const char *const *args) {
  int ends[2];
  assert_int_equal(pipe2(ends, O_CLOEXEC), 0);
  pid_t id = fork();
  assert_true(id >= 0);
  if (!id) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    dup2(ends[1], STDOUT_FILENO);
    dup2(ends[1], STDERR_FILENO);
    execv(args[0], (char *const *)args);
    _exit(127);
  }
  close(ends[1]);
  return (Process){id, fdopen(ends[0], "r")};
}

const char *process_line(Process *process) {
  return fgets(text, sizeof text, process->output) ? text : "";
}

static int reap(Process *process) {
  int how = 0;
  fclose(process->output);
  waitpid(process->id, &how, 0);
  process->id = 0;
  return WIFEXITED(how) ? WEXITSTATUS(how) : -WTERMSIG(how);
}

const char *process_finish(Process *process, int status) {
  text[fread(text, 1, sizeof text - 1, process->output)] = 0;
  int actual = reap(process);
  if (actual != status) fail_msg("status %d, not %d, after:\n%s", actual, status, text);
  return text;
}

const char *process_run(const char *const *args, int status) {
  Process process = process_start(args);
  return process_finish(&process, status);
}

void process_kill(Process *process) {
  if (!process->id) return;
  kill(process->id, SIGKILL);
  reap(process);
}

void check_has(const char *whole, const char *part, const char *file, int line) {
  if (!strstr(whole, part)) fail_msg("%s:%d: no \"%s\" in:\n%s", file, line, part, whole);
}

static bool put(const char *path, const char *format, unsigned id) {
  FILE *file = fopen(path, "w");
  if (!file) return false;
  fprintf(file, format, id);
  return !fclose(file);
}

/* Without privileges, a network namespace needs a user namespace to own it. */
static bool unshare_network(void) {
  unsigned user = getuid();
  unsigned group = getgid();
  return !unshare(CLONE_NEWNET) ||
         (!unshare(CLONE_NEWUSER | CLONE_NEWNET) && put("/proc/self/setgroups", "deny", 0) &&
          put("/proc/self/uid_map", "0 %u 1", user) && put("/proc/self/gid_map", "0 %u 1", group));
}

void enter_private_network(void) {
  struct ifreq loopback = {.ifr_name = "lo", .ifr_flags = IFF_UP};
  int handle = unshare_network() ? socket(AF_INET, SOCK_DGRAM, 0) : -1;
  if (handle < 0 || ioctl(handle, SIOCSIFFLAGS, &loopback)) {
    printf(
        "Skipped: no network namespace can be made (%s), and a server outside one would be open "
        "to the network.\n",
        strerror(errno));
    exit(EXIT_SKIP);
  }
  close(handle);
  /* gRPC would send its calls to a proxy that cannot be reached from here. */
  const char *const proxies[] = {"grpc_proxy", "https_proxy", "http_proxy"};
  for (size_t i = 0; i < sizeof proxies / sizeof *proxies; i++) unsetenv(proxies[i]);
}
