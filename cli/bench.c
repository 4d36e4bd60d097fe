/* tfops bench: times a model's load and its calls. */
#include "bench.h"

#include <stdlib.h>
#include <string.h>

#include "inputs/inputs.h"
#include "inputs/made_up.h"
#include "sizes.h"

enum { BATCH = AFTER_INPUT_OPTIONS, FROZEN, PROFILE, SECONDS, THREADS, CALLERS };
enum {
  DEFAULT_SECONDS = 2,
  MOST_SECONDS = 1000000,
  MOST_CALLERS = 1024,
  MOST_PROFILED_CALLS = 100
};

/* Warming up and profiling each take this share of the time again. */
static const double extra_share = 0.2;

typedef struct Bench {
  const Invocation *invocation;
  int64_t batch; /* 0 if it is not given */
  int64_t threads;
  Inputs inputs;
  Model model;
  Measurement measurement;
} Bench;

static TfoError *read_options(Bench *bench) {
  const Invocation *invocation = bench->invocation;
  Traffic *traffic = &bench->measurement.traffic;
  *traffic = (Traffic){&bench->model, .callers = 1, .seconds = DEFAULT_SECONDS};
  TRY(count_read("batch", option_value(invocation, BATCH), INT32_MAX, &bench->batch));
  TRY(count_read("threads", option_value(invocation, THREADS), TFO_MAX_THREADS, &bench->threads));
  TRY(count_read("callers", option_value(invocation, CALLERS), MOST_CALLERS, &traffic->callers));
  const char *text = option_value(invocation, SECONDS);
  if (!text) return NULL;
  char *end;
  traffic->seconds = strtod(text, &end);
  if (!*end && traffic->seconds > 0 && traffic->seconds <= MOST_SECONDS) return NULL;
  return cli_invalid("--seconds takes a number above 0, up to %d; not '%s'", MOST_SECONDS, text);
}

/* getrusage would count the memory of the process that started this one. */
static TfoError *read_peak_memory(int64_t *bytes) {
  static const char path[] = "/proc/self/status", label[] = "VmHWM:";
  FILE *file = fopen(path, "r");
  char line[256];
  *bytes = 0;
  while (file && fgets(line, sizeof line, file))
    if (strncmp(line, label, strlen(label)) == 0)
      *bytes = strtoll(line + strlen(label), NULL, 10) * 1024;
  if (file) fclose(file);
  return *bytes ? NULL : cli_error(TFO_UNAVAILABLE, "cannot read the peak of memory in %s", path);
}

/* The first size of the first argument for which the signature leaves that open; or 0. */
static int64_t count_rows(const Bench *bench) {
  for (size_t i = 0; i < bench->inputs.count; i++) {
    const TfoArgument *argument = &bench->inputs.arguments[i];
    TfoShape shape = tfo_tensor_shape(argument->tensor);
    if (shape.rank > 0 && has_open_batch(find_port(bench->model.signature->inputs, argument->key)))
      return shape.dims[0];
  }
  return 0;
}

static TfoError *call_first(Bench *bench) {
  Measurement *m = &bench->measurement;
  int64_t given_rows = count_rows(bench), batch = bench->batch;
  if (batch && given_rows && batch != given_rows)
    return cli_invalid("--batch contradicts the rows of --input; it sizes only made-up inputs");
  if (!batch) batch = given_rows ? given_rows : 1;
  m->given = bench->inputs.count;
  TRY(inputs_complete(&bench->inputs, &bench->model, batch, &m->first_call_seconds));
  m->traffic.arguments = inputs_arguments(&bench->inputs);
  m->rows = count_rows(bench);
  if (m->rows || bench->batch <= 1) return NULL;
  return cli_invalid("--batch needs an input whose first size is open");
}

/* Profiling slows the calls, so it has calls of its own. */
static TfoError *profile(Measurement *m) {
  const Model *model = m->traffic.model;
  TRY(tfo_profile_new(&m->profile));
  TfoTensor **results = results_new(model);
  TfoError *error = results ? NULL : cli_no_memory();
  double end = seconds_now() + m->traffic.seconds * extra_share;
  for (int i = 0; !error && i < MOST_PROFILED_CALLS && (!i || seconds_now() < end); i++) {
    error = tfo_profile_call(m->profile, model->loaded, model->signature->key, m->traffic.arguments,
                             model->outputs, results);
    results_clear(model, results);
  }
  free(results);
  return error;
}

static TfoError *measure(Bench *bench) {
  const Invocation *invocation = bench->invocation;
  Measurement *m = &bench->measurement;
  TRY(read_options(bench));
  TRY(inputs_begin(invocation, &bench->inputs));
  TRY(read_peak_memory(&m->start_bytes));
  ModelRequest request = {bench->inputs.keys, option_value(invocation, FROZEN),
                          (int)bench->threads};
  TRY(model_open(invocation, request, &bench->model));
  TRY(inputs_read(&bench->inputs, &bench->model));
  TRY(call_first(bench));
  Traffic warm_up = m->traffic;
  warm_up.seconds *= extra_share;
  TRY(traffic_run(warm_up, NULL, &m->elapsed_seconds));
  TRY(traffic_run(m->traffic, &m->latencies, &m->elapsed_seconds));
  TRY(read_peak_memory(&m->peak_bytes));
  if (option_value(invocation, PROFILE)) TRY(profile(m));
  return bench_report(m, invocation->json);
}

static TfoError *bench_model(const Invocation *invocation) {
  Bench bench = {.invocation = invocation};
  TfoError *error = measure(&bench);
  tfo_profile_free(bench.measurement.profile);
  inputs_free(&bench.inputs);
  model_close(&bench.model);
  return error;
}

const Command bench_command = {
    .name = "bench",
    .operands = "MODEL",
    .min_operands = 1,
    .max_operands = 1,
    .summary = "Measure a model's time to load, latency, throughput and peak memory",
    .details = MODEL_FORMS
    "\nInputs are given as for `tfops run`. Those that are not given are made up, with the sizes\n"
    "of --batch and --shape. Any other open size is 1.",
    .options =
        {
            MODEL_OPTIONS,
            INPUT_OPTIONS,
            [BATCH] = {"batch", "SIZE", "the first size of made-up inputs; by default 1", false},
            [FROZEN] = {"frozen", NULL, "run on tfops's own kernels where it has them", false},
            [PROFILE] = {"profile", NULL, "also show the time of each op or step", false},
            [SECONDS] = {"seconds", "S", "how long to measure; by default 2", false},
            [THREADS] = {"threads", "N", "the model's threads; by default one for each core",
                         false},
            [CALLERS] = {"callers", "N", "threads that call at once; by default 1", false},
        },
    .run = bench_model,
};
