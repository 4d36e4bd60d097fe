/* How a contender talks to run.py. For each line "N" on stdin it does its work N times, and answers
 * with the seconds that took and a number that depends on the results. */
#ifndef BENCH_WORKER_H
#define BENCH_WORKER_H

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

typedef struct Sample {
  double seconds;
  double checksum;
} Sample;

typedef struct Work {
  const char *name;
  void (*set_up)(const char *folder); /* may be NULL; `folder` holds the models */
  Sample (*run)(long count);
} Work;

/* The small graphs apply AddV2 and Tanh by turns to a vector of this length. */
enum { WIDTH = 4 };

static inline double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static inline double sum_of(const void *floats, size_t count) {
  double sum = 0;
  for (size_t i = 0; i < count; i++) sum += ((const float *)floats)[i] * (double)(i % 7 + 1);
  return sum;
}

static inline void fill_ramp(float *values, size_t count) {
  for (size_t i = 0; i < count; i++) values[i] = (float)(i % 17) / 17;
}

static inline void answer(Sample (*run)(long count)) {
  for (char line[32]; fgets(line, sizeof line, stdin);) {
    Sample sample = run(strtol(line, NULL, 10));
    printf("%.9g %.9g\n", sample.seconds, sample.checksum);
    fflush(stdout);
  }
}

/* `works` ends with a NULL name. */
static inline int serve(const Work *works, int argc, char **argv) {
  while (argc == 3 && works->name && strcmp(works->name, argv[1]) != 0) works++;
  if (argc != 3 || !works->name) {
    fprintf(stderr, "usage: %s WORK FOLDER; `make bench` runs this program\n", argv[0]);
    return 2;
  }
  if (works->set_up) works->set_up(argv[2]);
  answer(works->run);
  return 0;
}

#endif
