/* What the contenders that run models share. Each is called as
 *
 *   PROGRAM MODEL WORKLOAD BATCH THREADS [first]
 *
 * WORKLOAD is a folder with in_0.npy, in_1.npy and so on, and TensorFlow's result in out.npy. With
 * `first`, the program ends at its first result. Otherwise it answers as worker.h says. */
#ifndef BENCH_WORKLOAD_H
#define BENCH_WORKLOAD_H

#include <math.h>
#include <stdbool.h>

#include "../worker.h"

enum { MAX_INPUTS = 3, PATH_SIZE = 4096 };

typedef struct Workload {
  const char *model, *folder;
  int batch, threads;
  bool first_only;
} Workload;

typedef struct Floats {
  const float *data;
  size_t count;
} Floats;

static Workload workload;

/* Each contender defines these. */
static void load(void);
static void infer(void);
static Floats result(void);

static inline void require(bool holds, const char *failure) {
  if (holds) return;
  fprintf(stderr, "%s: %s\n", workload.model, failure);
  exit(1);
}

/* An .npy file ends with its values. */
static inline void read_values(const char *name, void *values, size_t bytes) {
  char path[PATH_SIZE];
  snprintf(path, sizeof path, "%s/%s.npy", workload.folder, name);
  FILE *file = fopen(path, "rb");
  require(file && !fseek(file, -(long)bytes, SEEK_END) && fread(values, 1, bytes, file) == bytes,
          "cannot read the workload");
  fclose(file);
}

static inline void read_input(size_t index, void *values, size_t bytes) {
  char name[32];
  snprintf(name, sizeof name, "in_%zu", index);
  read_values(name, values, bytes);
}

/* Holds each value to TensorFlow's, within 0.1% of the largest. Returns a checksum. */
static inline double verify(Floats actual) {
  float *expected = malloc(actual.count * sizeof(float)), largest = 0;
  require(expected, "out of memory");
  read_values("out", expected, actual.count * sizeof(float));
  for (size_t i = 0; i < actual.count; i++) largest = fmaxf(largest, fabsf(expected[i]));
  double checksum = 0;
  for (size_t i = 0; i < actual.count; i++) {
    require(fabsf(actual.data[i] - expected[i]) <= 1e-3f * largest, "differs from TensorFlow");
    checksum += fabsf(actual.data[i]);
  }
  free(expected);
  return checksum;
}

static inline Sample repeat(long count) {
  if (count > 1) infer(); /* the other contenders have had the caches */
  double start = now();
  for (long i = 0; i < count; i++) infer();
  double seconds = now() - start;
  return (Sample){seconds, verify(result())};
}

static inline int contend(int argc, char **argv) {
  if (argc != 5 && argc != 6) {
    fprintf(stderr, "usage: %s MODEL WORKLOAD BATCH THREADS [first]\n", argv[0]);
    return 2;
  }
  workload = (Workload){argv[1], argv[2], (int)strtol(argv[3], NULL, 10),
                        (int)strtol(argv[4], NULL, 10), argc == 6};
  load();
  if (workload.first_only) {
    repeat(1);
    _Exit(0); /* clearing up is not part of starting */
  }
  answer(repeat);
  return 0;
}

#endif
