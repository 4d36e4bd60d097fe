#include "nn/layers/lstm_kernels.h"

#include <pthread.h>

#include "native/denormals.h"
#include "native/run.h"
#include "pool/pool.h"
#include "tensor/shape.h"
#include "tensor/tensor.h"

/* The tape is [time, PLANES, batch, units]. It starts with the gates, after their activations. */
enum { INPUT, FORGET, CANDIDATE, OUTPUT, GATES, SQUASHED = GATES, CELL_BEFORE, PLANES };

/* Examples go through all steps in bands of this many, so the bits do not depend on the threads. */
enum { BAND = 16 };

typedef struct Band {
  int64_t first, rows;
  void *scratch;
} Band;

typedef struct Job {
  void (*run_band)(const struct Job *job, Band band);
  const KernelCall *call;
  int64_t steps, batch, units;
  float *tape;

  const KernelSet *kernels;
  float *packed;
  char *scratch; /* for each part */
  int64_t scratch_bytes;
  int parts;
} Job;

static float *input_at(const Job *job, int index, int64_t offset) {
  return (float *)tensor_contents(job->call->inputs[index]) + offset;
}

static float *output_at(const Job *job, int index, int64_t offset) {
  return (float *)tensor_contents(job->call->outputs[index]) + offset;
}

/* Where a band starts in a tensor of [time, batch, units]. */
static int64_t place_of(const Job *job, Band band, int64_t time) {
  return (time * job->batch + band.first) * job->units;
}

static float *plane_of(const Job *job, Band band, int64_t time, int plane) {
  return job->tape + place_of(job, band, time * PLANES + plane);
}

/* The layout of native/step.h, from a matrix with any strides. */
static void pack(const float *from, int64_t row_stride, int64_t column_stride, int64_t depth,
                 int64_t columns, float *to) {
  for (int64_t first = 0; first < columns; first += PANEL_COLUMNS) {
    int64_t end = first + PANEL_COLUMNS < columns ? first + PANEL_COLUMNS : columns;
    for (int64_t row = 0; row < depth; row++)
      for (int64_t column = first; column < end; column++)
        *to++ = from[row * row_stride + column * column_stride];
  }
}

static Step tanh_step(int64_t count) {
  return (Step){STEP_MAP,
                .map = {.rank = 1,
                        .sizes = {count},
                        .instruction_count = 4,
                        .strides = {[AT_OUTPUT] = {1}, [AT_INPUT] = {1}},
                        .instructions = {{MAP_LOAD, .immediate = AT_INPUT},
                                         {MAP_CONSTANT},
                                         {MAP_ACTIVATE, ELEMENT_FLOAT, {0, 1, 1}, ACTIVATION_TANH},
                                         {MAP_STORE, ELEMENT_FLOAT, {2}, AT_OUTPUT}}}};
}

static void open_gates(const Job *job, Band band, int64_t time, float *hidden) {
  int64_t units = job->units;
  Step step = {STEP_DENSE, .dense = {band.rows, units, units, units, GATES * units, {0}}};
  for (int gate = 0; gate < GATES; gate++) {
    step.dense.activation.kind = gate == CANDIDATE ? ACTIVATION_TANH : ACTIVATION_SIGMOID;
    void *memory[STEP_OPERANDS] = {
        [AT_OUTPUT] = plane_of(job, band, time, gate),
        [AT_INPUT] = hidden,
        [AT_WEIGHTS] = job->packed + gate * units * units,
        [AT_RESIDUAL] =
            input_at(job, LSTM_INPUTS, GATES * place_of(job, band, time) + gate * units)};
    step_run(job->kernels, &step, memory, NULL, NULL);
  }
}

static void forward_band(const Job *job, Band band) {
  int64_t count = band.rows * job->units;
  Step squash = tanh_step(count);
  float *hidden = input_at(job, LSTM_FIRST_HIDDEN, place_of(job, band, 0));
  float *cells = input_at(job, LSTM_FIRST_CELL, place_of(job, band, 0));
  for (int64_t time = 0; time < job->steps; time++) {
    int64_t place = place_of(job, band, time);
    float *p[PLANES];
    for (int plane = 0; plane < PLANES; plane++) p[plane] = plane_of(job, band, time, plane);
    memcpy(output_at(job, LSTM_HIDDEN_BEFORE, place), hidden, count * sizeof *hidden);
    memcpy(p[CELL_BEFORE], cells, count * sizeof *cells);
    open_gates(job, band, time, hidden);

    hidden = output_at(job, LSTM_HIDDEN, place);
    cells = output_at(job, LSTM_CELLS, place);
    for (int64_t i = 0; i < count; i++)
      cells[i] = p[FORGET][i] * p[CELL_BEFORE][i] + p[INPUT][i] * p[CANDIDATE][i];
    void *memory[STEP_OPERANDS] = {[AT_OUTPUT] = p[SQUASHED], [AT_INPUT] = cells};
    step_run(job->kernels, &squash, memory, band.scratch, NULL);
    for (int64_t i = 0; i < count; i++) hidden[i] = p[OUTPUT][i] * p[SQUASHED][i];
  }
}

/* The backward kernel's inputs and outputs. */
enum { GIVEN_HIDDEN, GIVEN_CELLS, GIVEN_TAPE, GIVEN_KERNEL };
enum { OF_INPUTS, OF_HIDDEN, OF_CELLS };

/* One example's step. `cells` comes with the gradient of the cell state after it, and gets that of
 * the state before. */
static void gate_gradients(const float *restrict tape, int64_t plane, int64_t units,
                           const float *restrict hidden, float *restrict cells,
                           float *restrict gates) {
  for (int64_t i = 0; i < units; i++) {
    float squashed = tape[SQUASHED * plane + i], output = tape[OUTPUT * plane + i];
    cells[i] += hidden[i] * output * (1 - squashed * squashed);
    gates[OUTPUT * units + i] = hidden[i] * squashed * output * (1 - output);
  }
  for (int64_t i = 0; i < units; i++) {
    float input = tape[INPUT * plane + i], candidate = tape[CANDIDATE * plane + i];
    gates[INPUT * units + i] = cells[i] * candidate * input * (1 - input);
    gates[CANDIDATE * units + i] = cells[i] * input * (1 - candidate * candidate);
  }
  for (int64_t i = 0; i < units; i++) {
    float forget = tape[FORGET * plane + i];
    gates[FORGET * units + i] = cells[i] * tape[CELL_BEFORE * plane + i] * forget * (1 - forget);
    cells[i] *= forget;
  }
}

static void add_to(float *restrict sum, const float *restrict more, int64_t count) {
  for (int64_t i = 0; i < count; i++) sum[i] += more[i];
}

/* The gradients of the first states start as zeros, and carry those of each step's states back. */
static void backward_band(const Job *job, Band band) {
  int64_t units = job->units;
  float *hidden = output_at(job, OF_HIDDEN, place_of(job, band, 0));
  float *cells = output_at(job, OF_CELLS, place_of(job, band, 0));
  Step step = {STEP_DENSE, .dense = {band.rows, GATES * units, units, GATES * units, 0, {0}}};
  for (int64_t time = job->steps - 1; time >= 0; time--) {
    int64_t place = place_of(job, band, time);
    add_to(hidden, input_at(job, GIVEN_HIDDEN, place), band.rows * units);
    add_to(cells, input_at(job, GIVEN_CELLS, place), band.rows * units);
    float *gates = output_at(job, OF_INPUTS, GATES * place);
    for (int64_t at = 0; at < band.rows * units; at += units)
      gate_gradients(plane_of(job, band, time, 0) + at, job->batch * units, units, hidden + at,
                     cells + at, gates + GATES * at);
    void *memory[STEP_OPERANDS] = {
        [AT_OUTPUT] = hidden, [AT_INPUT] = gates, [AT_WEIGHTS] = job->packed};
    step_run(job->kernels, &step, memory, NULL, NULL);
  }
}

static void run_part(void *user, int part) {
  const Job *job = user;
  FloatMode mode = denormals_flush();
  Band band = {.scratch = job->scratch + part * job->scratch_bytes};
  for (band.first = part * BAND; band.first < job->batch; band.first += job->parts * BAND) {
    band.rows = job->batch - band.first < BAND ? job->batch - band.first : BAND;
    job->run_band(job, band);
  }
  denormals_restore(mode);
}

/* It lasts as long as the process, as the engine's own pools do. */
static Pool *pool;
static void start_pool(void) { pool = pool_new(0); }

static int part_count(const Job *job) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, start_pool);
  int64_t bands = (job->batch + BAND - 1) / BAND;
  int threads = pool ? pool_threads(pool) : 1, allowed = kernel_thread_limit(job->call);
  if (allowed > 0 && allowed < threads) threads = allowed;
  return bands < threads ? (int)bands : threads;
}

static TfoError *run_job(Job *job, const float *kernel) {
  int64_t units = job->units;
  if (!job->batch || !units) return NULL;
  Step squash = tanh_step(1);
  job->kernels = kernel_set_find(NULL);
  job->parts = part_count(job);
  job->scratch_bytes = step_scratch_bytes(&squash);
  int64_t scratch = job->parts * job->scratch_bytes;
  TfoTensor *workspace = NULL;
  TRY(tensor_reserve(TFO_UINT8, TFO_SHAPE(scratch + GATES * units * units * (int64_t)sizeof(float)),
                     &workspace));
  job->scratch = tensor_contents(workspace);
  job->packed = (void *)(job->scratch + scratch);
  if (job->run_band == backward_band)
    pack(kernel, 1, GATES * units, GATES * units, units, job->packed);
  for (int gate = 0; job->run_band == forward_band && gate < GATES; gate++)
    pack(kernel + gate * units, GATES * units, 1, units, units, job->packed + gate * units * units);
  if (job->parts > 1)
    pool_run(pool, run_part, job, job->parts);
  else
    run_part(job, 0);
  tfo_tensor_free(workspace);
  return NULL;
}

static TfoError *expect(const KernelCall *call, int input, const char *what, TfoShape shape) {
  TfoShape given = tfo_tensor_shape(call->inputs[input]);
  if (shape_is_compatible(given, shape)) return NULL;
  return error_invalid("the LSTM's %s has the shape %s, but must have %s", what,
                       shape_text(given).text, shape_text(shape).text);
}

/* Takes the steps and the batch from the first input, and the units from the recurrent kernel. */
static TfoError *read_sizes(Job *job, int kernel) {
  const KernelCall *call = job->call;
  TRY(expect(call, 0, "input", TFO_SHAPE(-1, -1, -1)));
  TRY(expect(call, kernel, "kernel", TFO_SHAPE(-1, -1)));
  job->steps = tfo_tensor_shape(call->inputs[0]).dims[0];
  job->batch = tfo_tensor_shape(call->inputs[0]).dims[1];
  job->units = tfo_tensor_shape(call->inputs[kernel]).dims[1] / GATES;
  return expect(call, kernel, "kernel", TFO_SHAPE(job->units, GATES * job->units));
}

static TfoError *forward(const KernelCall *call) {
  Job job = {forward_band, .call = call};
  TRY(read_sizes(&job, LSTM_KERNEL));
  TRY(expect(call, LSTM_INPUTS, "input", TFO_SHAPE(-1, -1, GATES * job.units)));
  TRY(expect(call, LSTM_FIRST_HIDDEN, "initial state", TFO_SHAPE(job.batch, job.units)));
  TRY(expect(call, LSTM_FIRST_CELL, "initial cell", TFO_SHAPE(job.batch, job.units)));
  for (int i = 0; i < LSTM_TAPE; i++)
    TRY(tensor_reserve(TFO_FLOAT, TFO_SHAPE(job.steps, job.batch, job.units), &call->outputs[i]));
  TRY(tensor_reserve(TFO_FLOAT, TFO_SHAPE(job.steps, PLANES, job.batch, job.units),
                     &call->outputs[LSTM_TAPE]));
  job.tape = output_at(&job, LSTM_TAPE, 0);
  return run_job(&job, input_at(&job, LSTM_KERNEL, 0));
}

static TfoError *backward(const KernelCall *call) {
  Job job = {backward_band, .call = call};
  TRY(read_sizes(&job, GIVEN_KERNEL));
  TRY(expect(call, GIVEN_HIDDEN, "gradient", TFO_SHAPE(-1, -1, job.units)));
  TRY(expect(call, GIVEN_CELLS, "gradient", TFO_SHAPE(job.steps, job.batch, job.units)));
  TRY(expect(call, GIVEN_TAPE, "tape", TFO_SHAPE(job.steps, PLANES, job.batch, job.units)));
  TRY(tensor_reserve(TFO_FLOAT, TFO_SHAPE(job.steps, job.batch, GATES * job.units),
                     &call->outputs[OF_INPUTS]));
  TRY(tensor_allocate(TFO_FLOAT, TFO_SHAPE(job.batch, job.units), &call->outputs[OF_HIDDEN]));
  TRY(tensor_allocate(TFO_FLOAT, TFO_SHAPE(job.batch, job.units), &call->outputs[OF_CELLS]));
  job.tape = input_at(&job, GIVEN_TAPE, 0);
  return run_job(&job, input_at(&job, GIVEN_KERNEL, 0));
}

const Kernel lstm_forward_kernel = {
    .type = "_TfopsLstm",
    .inputs = {"inputs: float", "kernel: float", "first_hidden: float", "first_cell: float"},
    .outputs = {"hidden: float", "cells: float", "hidden_before: float", "tape: float"},
    .compute = forward};

const Kernel lstm_backward_kernel = {
    .type = "_TfopsLstmGrad",
    .inputs = {"hidden: float", "cells: float", "tape: float", "kernel: float"},
    .outputs = {"of_inputs: float", "first_hidden: float", "first_cell: float"},
    .compute = backward};

__attribute__((constructor)) static void register_kernels(void) {
  kernel_register(&lstm_forward_kernel);
  kernel_register(&lstm_backward_kernel);
}
