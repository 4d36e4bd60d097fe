/* Running other programs from a test, and keeping servers off the machine's network. */
#ifndef TESTS_SUPPORT_PROCESS_H
#define TESTS_SUPPORT_PROCESS_H

#include <stdio.h>
#include <sys/types.h>

#define TOOL (BUILD_DIR "/bin/tfops")
#define ARGS(...) ((const char *const[]){__VA_ARGS__, NULL})

typedef struct Process {
  pid_t id;     /* 0 once it has ended */
  FILE *output; /* its stdout and stderr */
} Process;

/* The process is killed if the test program ends first. */
Process process_start(const char *const *args);

/* The next line, or "" at the end. Texts from here last until the next call. */
const char *process_line(Process *process);

/* Waits for the end, checks the exit status (or the signal, negated), and gives the output left. */
const char *process_finish(Process *process, int status);
const char *process_run(const char *const *args, int status);
void process_kill(Process *process);

#define assert_has(text, part) check_has(text, part, __FILE__, __LINE__)
void check_has(const char *whole, const char *part, const char *file, int line);

/* Moves this program to a network namespace of its own, which has only a loopback interface. If
 * none can be made, says why and exits with the status that skips the test. */
void enter_private_network(void);

#endif
