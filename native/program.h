/* A whole compiled model, as the constant tables that written C holds. A number that follows the
 * batch size b is the coefficients of 1, b and b * b. */
#ifndef NATIVE_PROGRAM_H
#define NATIVE_PROGRAM_H

#include <stdbool.h>
#include <stddef.h>

#include "native/run.h"

/* Written C takes narrower types where its numbers fit them. */
#ifndef PROGRAM_INDEX
#define PROGRAM_INDEX uint32_t
#endif
#ifndef PROGRAM_OFFSET
#define PROGRAM_OFFSET int64_t
#endif

/* What a run returns, beside a StepStatus. Callers rely on all these numbers. */
enum { PROGRAM_BAD_BATCH = 16, PROGRAM_NULL_POINTER, PROGRAM_BAD_WEIGHTS };

enum { STEP_WORDS = sizeof(Step) / sizeof(int64_t), FACTOR_HIGH = 3 };

/* Adds `value` times a factor to one word of a step. The factors are 1, b and b * b, and from
 * FACTOR_HIGH on, 2^32 times those. */
typedef struct ProgramTerm {
  uint16_t word, factor;
  int32_t value;
} ProgramTerm;

/* A Step, which all steps share that differ only in their memory. */
typedef struct ProgramForm {
  uint32_t first_term;
  uint16_t term_count;
  uint16_t word_count; /* no kernel reads further */
  uint8_t operand_count;
  bool is_empty_at_one; /* for a batch of 1, there is nothing to compute */
} ProgramForm;

/* The ports' bases follow: the inputs, then the outputs. */
enum { BASE_NONE, BASE_WORKSPACE, BASE_WEIGHTS, BASE_PORTS };

typedef struct ProgramPlace {
  PROGRAM_OFFSET base, offset[3];
  PROGRAM_OFFSET stride[3]; /* how far each pass of a loop moves it */
} ProgramPlace;

/* The next so many steps, which run so many times. */
typedef struct ProgramLoop {
  uint32_t step_count, passes;
} ProgramLoop;

typedef struct ProgramPort {
  int64_t element_size;
  int64_t count[3];
  int64_t spare[3]; /* where the workspace holds a copy, if the caller's memory is not aligned */
} ProgramPort;

/* Weights start with a head, which tells one model's from another's. */
enum { WEIGHTS_HEAD_BYTES = 64 };

typedef struct Program {
  const ProgramTerm *terms;
  const ProgramForm *forms;
  const ProgramPlace *places;
  const PROGRAM_INDEX *steps; /* for each, a form and then a place for each operand */
  const ProgramLoop *loops;
  const ProgramPort *ports;
  size_t form_count, loop_count, input_count, port_count;
  int64_t least_batch, most_batch;
  int64_t buffer_bytes[3];
  const char *weights; /* all of them, or only the head if they are in a file */
  uint64_t weight_bytes;
} Program;

/* 0 for a batch size that the program refuses. */
NATIVE_LINKAGE size_t program_workspace_size(const Program *program, int64_t batch, int threads);

/* Whether a file's contents are the program's weights, and are aligned for any element. */
NATIVE_LINKAGE bool program_accepts(const Program *program, const void *weights, size_t size);

/* `bases` has the caller's workspace, weights and ports, and is overwritten. `ports` has the ports
 * once more. */
NATIVE_LINKAGE int program_execute(const Program *program, int64_t batch, void **bases,
                                   void *const *ports, const Threads *threads);

#endif
