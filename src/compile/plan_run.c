/* Running a plan in this process. */
#include "base/error.h"
#include "compile/plan.h"
#include "native/base.h"
#include "native/denormals.h"

static TfoError *failure(const PlanStep *step, StepStatus status) {
  static const char *const causes[] = {[STEP_BAD_INDEX] = "an index is out of range",
                                       [STEP_DIVIDED_BY_ZERO] = "an integer is divided by zero",
                                       [STEP_CHECK_FAILED] = "the model's check does not hold"};
  return error_invalid("%s: %s", step->name, causes[status]);
}

static void *address_of(const Plan *plan, Place place, const void *const *inputs,
                        void *const *outputs, char *buffers) {
  switch (place.space) {
    case SPACE_INPUT: return (char *)inputs[place.index] + place.offset;
    case SPACE_OUTPUT: return (char *)outputs[place.index] + place.offset;
    case SPACE_CONSTANT: return (char *)plan->constants[place.index].data + place.offset;
    case SPACE_BUFFER: return buffers + plan->buffers[place.index].offset + place.offset;
    default: return NULL;
  }
}

TfoError *plan_run(const Plan *plan, const KernelSet *kernels, const void *const *inputs,
                   void *const *outputs, void *workspace, const Threads *threads) {
  char *buffers = (char *)workspace + (-(uintptr_t)workspace & (NATIVE_ALIGNMENT - 1));
  FloatMode mode = denormals_flush();
  StepStatus status = STEP_OK;
  size_t done = 0;
  while (status == STEP_OK && done < plan->step_count) {
    const PlanStep *step = &plan->steps[done++];
    void *memory[STEP_OPERANDS];
    UNROLLED for (int at = 0; at < STEP_OPERANDS; at++) {
      const Place *place = &step->places[at]; /* most are unused, which a small model notices */
      memory[at] =
          place->space == SPACE_NONE ? NULL : address_of(plan, *place, inputs, outputs, buffers);
    }
    status = step_run(kernels, &step->step, memory, buffers + plan->buffer_bytes, threads);
  }
  denormals_restore(mode);
  return status == STEP_OK ? NULL : failure(&plan->steps[done - 1], status);
}
