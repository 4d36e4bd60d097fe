#include "native/program.h"

#include "native/base.h"
#include "native/denormals.h"

typedef union ExpandedStep {
  Step step;
  uint64_t words[STEP_WORDS];
} ExpandedStep;

#define AT_BATCH(number, batch) ((number)[0] + (batch) * ((number)[1] + (batch) * (number)[2]))

static void expand_form(const Program *program, const ProgramForm *form, int64_t batch,
                        ExpandedStep *expanded) {
  uint64_t b = (uint64_t)batch, factors[] = {1, b, b * b, UINT64_C(1) << 32, b << 32, b * b << 32};
  memset(expanded->words, 0, form->word_count * sizeof *expanded->words);
  const ProgramTerm *term = program->terms + form->first_term;
  for (const ProgramTerm *end = term + form->term_count; term < end; term++)
    expanded->words[term->word] += (uint64_t)term->value * factors[term->factor];
}

/* A batch of 0 needs no steps if it leaves every output empty. */
static bool is_empty_batch(const Program *program, int64_t batch) {
  return batch == 0 && program->least_batch == 0;
}

static bool is_allowed_batch(const Program *program, int64_t batch) {
  return batch >= program->least_batch && batch <= program->most_batch &&
         AT_BATCH(program->buffer_bytes, batch) < PTRDIFF_MAX;
}

static char *aligned_up(char *address) {
  return address + (0 - (uintptr_t)address) % NATIVE_ALIGNMENT;
}

size_t program_workspace_size(const Program *program, int64_t batch, int threads) {
  if (!is_allowed_batch(program, batch)) return 0;
  if (is_empty_batch(program, batch)) return 1;
  int64_t scratch = 0;
  for (size_t i = 0; i < program->form_count; i++) {
    if (batch == 1 && program->forms[i].is_empty_at_one) continue;
    ExpandedStep expanded;
    expand_form(program, &program->forms[i], batch, &expanded);
    scratch = larger(scratch, step_scratch_bytes(&expanded.step));
  }
  int64_t bytes = AT_BATCH(program->buffer_bytes, batch) + 2 * NATIVE_ALIGNMENT;
  if (scratch > (PTRDIFF_MAX - bytes) / larger(threads, 1)) return 0;
  return (size_t)(bytes + scratch * larger(threads, 1));
}

bool program_accepts(const Program *program, const void *weights, size_t size) {
  return weights && size >= program->weight_bytes && (uintptr_t)weights % sizeof(int64_t) == 0 &&
         memcmp(weights, program->weights, WEIGHTS_HEAD_BYTES) == 0;
}

/* Threads that race to choose all make the same choice, of something constant. */
static const KernelSet *chosen_kernels(void) {
  static const KernelSet *chosen;
  const KernelSet *set = __atomic_load_n(&chosen, __ATOMIC_RELAXED);
  if (!set) __atomic_store_n(&chosen, set = kernel_set_find(NULL), __ATOMIC_RELAXED);
  return set;
}

/* The last few forms stay expanded, since the passes of a loop repeat them. */
enum { KEPT_FORMS = 4 };

static inline void find_memory(const Program *program, const ProgramForm *form,
                               const PROGRAM_INDEX *operands, int64_t batch, int64_t pass,
                               void *const *bases, void **memory) {
  UNROLLED for (int at = 0; at < STEP_OPERANDS; at++) memory[at] = NULL;
  for (int at = 0; at < form->operand_count; at++) {
    const ProgramPlace *place = &program->places[operands[at]];
    if (!place->base) continue;
    int64_t offset = AT_BATCH(place->offset, batch);
    if (pass) offset += pass * AT_BATCH(place->stride, batch);
    memory[at] = (char *)bases[place->base] + offset;
  }
}

static StepStatus execute_steps(const Program *program, int64_t batch, void *const *bases,
                                const Threads *threads) {
  const KernelSet *kernels = chosen_kernels();
  char *scratch =
      aligned_up((char *)bases[BASE_WORKSPACE] + AT_BATCH(program->buffer_bytes, batch));
  ExpandedStep kept[KEPT_FORMS];
  const ProgramForm *kept_forms[KEPT_FORMS] = {NULL};
  const PROGRAM_INDEX *next = program->steps;
  for (const ProgramLoop *loop = program->loops; loop < program->loops + program->loop_count;
       loop++) {
    const PROGRAM_INDEX *first = next;
    for (uint32_t pass = 0; pass < loop->passes; pass++) {
      next = first;
      for (uint32_t i = 0; i < loop->step_count; i++) {
        const ProgramForm *form = &program->forms[*next];
        size_t slot = *next % KEPT_FORMS;
        const PROGRAM_INDEX *operands = next + 1;
        next = operands + form->operand_count;
        if (batch == 1 && form->is_empty_at_one) continue;
        if (kept_forms[slot] != form) expand_form(program, form, batch, &kept[slot]);
        kept_forms[slot] = form;
        void *memory[STEP_OPERANDS];
        find_memory(program, form, operands, batch, pass, bases, memory);
        StepStatus status = step_run(kernels, &kept[slot].step, memory, scratch, threads);
        if (status != STEP_OK) return status;
      }
    }
  }
  return STEP_OK;
}

static size_t port_bytes(const ProgramPort *port, int64_t batch) {
  return (size_t)(AT_BATCH(port->count, batch) * port->element_size);
}

int program_execute(const Program *program, int64_t batch, void **bases, void *const *ports,
                    const Threads *threads) {
  if (!is_allowed_batch(program, batch)) return PROGRAM_BAD_BATCH;
  if (is_empty_batch(program, batch)) return STEP_OK;
  if (!bases[BASE_WEIGHTS]) return PROGRAM_BAD_WEIGHTS;
  if (!bases[BASE_WORKSPACE] || (threads && !threads->each)) return PROGRAM_NULL_POINTER;
  char *workspace = bases[BASE_WORKSPACE] = aligned_up(bases[BASE_WORKSPACE]);
  for (size_t i = 0; i < program->port_count; i++) {
    const ProgramPort *port = &program->ports[i];
    if (!ports[i] && port_bytes(port, batch)) return PROGRAM_NULL_POINTER;
    bases[BASE_PORTS + i] = ports[i];
    if (((uintptr_t)ports[i] & (uintptr_t)(port->element_size - 1)) == 0) continue;
    bases[BASE_PORTS + i] = workspace + AT_BATCH(port->spare, batch);
    if (i < program->input_count) memcpy(bases[BASE_PORTS + i], ports[i], port_bytes(port, batch));
  }
  FloatMode mode = denormals_flush();
  StepStatus status = execute_steps(program, batch, bases, threads);
  denormals_restore(mode);
  for (size_t i = program->input_count; i < program->port_count; i++)
    if (ports[i] && bases[BASE_PORTS + i] != ports[i])
      memcpy(ports[i], bases[BASE_PORTS + i], port_bytes(&program->ports[i], batch));
  return (int)status;
}
