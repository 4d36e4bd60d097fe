/* Running one step. Nothing here allocates, or keeps any state. */
#ifndef NATIVE_RUN_H
#define NATIVE_RUN_H

#include "native/step.h"

/* Written C defines this as `static`. */
#ifndef NATIVE_LINKAGE
#define NATIVE_LINKAGE
#endif

/* A way to share work: `each` calls task(job, part) once for every part below `parts`, which is at
 * most `count`, on any threads and in any order, and returns when all have returned. */
typedef struct Threads {
  void (*each)(void *user, void (*task)(void *job, int part), void *job, int parts);
  void *user;
  int count;
} Threads;

/* One part of a step's work. The parts write disjoint memory, and the result has the same bits
 * however many there are. */
typedef struct Task {
  const Step *step;
  void *const *memory; /* STEP_OPERANDS pointers */
  void *scratch;       /* this part's own, aligned to NATIVE_ALIGNMENT */
  int part;
  int parts;
} Task;

enum { NATIVE_ALIGNMENT = 64 };

typedef StepStatus (*StepKernel)(const Task *task);

/* The kernels for one instruction set. */
typedef struct KernelSet {
  const char *name; /* "avx512", "avx2", "neon" or "portable" */
  StepKernel kernels[STEP_KIND_COUNT];
} KernelSet;

/* The set of that name, or for NULL the best one. NULL if this CPU cannot run it. */
NATIVE_LINKAGE const KernelSet *kernel_set_find(const char *name);

/* The scratch memory that each part of a step needs with any set: a multiple of the alignment. */
NATIVE_LINKAGE int64_t step_scratch_bytes(const Step *step);

/* `scratch` is aligned, and has step_scratch_bytes for each thread. `threads` may be NULL, and is
 * not used for a step that is too small to gain. The caller has flushed denormals. */
NATIVE_LINKAGE StepStatus step_run(const KernelSet *set, const Step *step, void *const *memory,
                                   void *scratch, const Threads *threads);

#endif
