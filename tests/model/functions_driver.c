/* functions_driver MODEL [frozen]
 *
 * Does a job for each line of its input, on one loaded model, and prints "ok" or the error. A line
 * has five fields, with tabs between: the job, a signature or function, a folder, and the keys of
 * the inputs and of the outputs, with spaces between. Tensors are FOLDER/KEY.npy, and results go to
 * FOLDER/out.KEY.npy. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "support/support.h"

enum { MAX_PORTS = 16, THREADS = 4 };

#define TRY(...)                    \
  do {                              \
    TfoError *failed = __VA_ARGS__; \
    if (failed) return failed;      \
  } while (0)

typedef struct Job {
  TfoModel *model;
  const char *name;
  const char *folder;
  TfoArguments inputs;
  TfoStrings outputs;
} Job;

static void write_result(const Job *job, const char *key, TfoTensor *tensor) {
  char path[4096];
  int start = snprintf(path, sizeof path, "%s/out.", job->folder);
  snprintf(path + start, sizeof path - start, "%s.npy", key);
  for (char *slash; (slash = strchr(path + start, '/'));) *slash = '.';
  assert_ok(tfo_npy_save(tensor, path));
  tfo_tensor_free(tensor);
}

static TfoError *call(const Job *job) {
  TfoTensor *results[MAX_PORTS];
  TRY(tfo_model_call(job->model, job->name, job->inputs, job->outputs, results));
  for (size_t i = 0; i < job->outputs.count; i++)
    write_result(job, job->outputs.data[i], results[i]);
  return NULL;
}

static void *call_in_thread(void *job) { return call(job); }

static TfoError *call_at_once(const Job *job) {
  pthread_t threads[THREADS];
  for (int i = 0; i < THREADS; i++) pthread_create(&threads[i], NULL, call_in_thread, (void *)job);
  for (int i = 0; i < THREADS; i++) {
    void *error;
    pthread_join(threads[i], &error);
    assert_ok(error);
  }
  return NULL;
}

/* On placeholders, which `ports` gets. */
static TfoOutputs apply_in(TfoScope *s, const Job *job, TfoPort *ports) {
  for (size_t i = 0; i < job->inputs.count; i++) {
    const TfoTensor *tensor = job->inputs.data[i].tensor;
    ports[i] =
        (TfoPort){job->inputs.data[i].key,
                  tfo_placeholder(s, tfo_tensor_dtype(tensor), .shape = tfo_tensor_shape(tensor))};
  }
  return tfo_model_apply(s, job->model, job->name, ((TfoPorts){ports, job->inputs.count}),
                         job->outputs);
}

static TfoError *run(const Job *job, const TfoPort *ports, TfoOutputs values,
                     const char *const *keys, TfoOps targets) {
  TRY(tfo_scope_take_error(tfo_model_scope(job->model)));
  TfoFeed feeds[MAX_PORTS];
  TfoTensor *results[MAX_PORTS];
  for (size_t i = 0; i < job->inputs.count; i++)
    feeds[i] = (TfoFeed){ports[i].output, job->inputs.data[i].tensor};
  TRY(tfo_session_run(tfo_model_session(job->model), (TfoFeeds){feeds, job->inputs.count}, values,
                      targets, results));
  for (size_t i = 0; i < values.count; i++) write_result(job, keys[i], results[i]);
  return NULL;
}

static TfoError *apply_with(const Job *job, bool training) {
  TfoPort ports[MAX_PORTS];
  TfoScope *s = tfo_scope_with_training(tfo_model_scope(job->model), training);
  return run(job, ports, apply_in(s, job, ports), job->outputs.data, TFO_NO_OPS);
}

static TfoError *apply(const Job *job) { return apply_with(job, false); }
static TfoError *apply_training(const Job *job) { return apply_with(job, true); }

static TfoOutput slope(TfoScope *s, TfoOutputs ys, TfoOutput x) {
  return tfo_at(tfo_gradients(s, ys, TFO_OUTPUTS(x), TFO_NO_OUTPUTS), 0);
}

/* Of the outputs' sum, with respect to the first input. */
static TfoError *gradient(const Job *job) {
  TfoPort ports[MAX_PORTS] = {0};
  TfoScope *s = tfo_model_scope(job->model);
  TfoOutputs ys = apply_in(s, job, ports);
  return run(job, ports, TFO_OUTPUTS(slope(s, ys, ports[0].output)), TFO_STRINGS("dx").data,
             TFO_NO_OPS);
}

static TfoError *second_gradient(const Job *job) {
  TfoPort ports[MAX_PORTS] = {0};
  TfoScope *s = tfo_model_scope(job->model);
  TfoOutputs ys = apply_in(s, job, ports);
  TfoOutput ddx = slope(s, TFO_OUTPUTS(slope(s, ys, ports[0].output)), ports[0].output);
  return run(job, ports, TFO_OUTPUTS(ddx), TFO_STRINGS("dx").data, TFO_NO_OPS);
}

/* With a call that a session has run, so that it cannot gain outputs. */
static TfoError *late_gradient(const Job *job) {
  TfoPort ports[MAX_PORTS] = {0};
  TfoScope *s = tfo_model_scope(job->model);
  TfoOutputs ys = apply_in(s, job, ports);
  TRY(run(job, ports, ys, job->outputs.data, TFO_NO_OPS));
  return run(job, ports, TFO_OUTPUTS(slope(s, ys, ports[0].output)), TFO_STRINGS("dx").data,
             TFO_NO_OPS);
}

static void hand_on(TfoScope *s, const TfoBackward *b) {
  (void)s;
  for (size_t i = 0; i < b->input_count; i++) b->dx[i] = b->dy[i];
}

static TfoError *ignore_custom_gradients(const Job *job) {
  tfo_gradients_set_rule(tfo_model_scope(job->model), "IdentityN", hand_on, NULL);
  return NULL;
}

/* One step of plain descent on the sum of the first output, at the rate 0.125. */
static TfoError *descend(const Job *job) {
  TfoPort ports[MAX_PORTS];
  TfoScope *s = tfo_scope_with_training(tfo_model_scope(job->model), true);
  TfoOutput loss = tfo_sum_all(s, tfo_at(apply_in(s, job, ports), 0));
  TfoOptimizer *optimizer = tfo_optimizer_new(s, TFO_SGD);
  TfoOp *step = tfo_optimizer_minimize(s, optimizer, loss, tfo_f32(s, 0.125F));
  TRY(tfo_scope_take_error(s));
  TRY(tfo_var_initialize(tfo_model_session(job->model)));
  return run(job, ports, TFO_NO_OUTPUTS, NULL, TFO_OPS(step));
}

static TfoError *save(const Job *job) { return tfo_model_save(job->model, job->folder); }

static TfoError *export(const Job *job) {
  const TfoSignature *found;
  TRY(tfo_model_signature(job->model, job->name, &found));
  return tfo_model_export(tfo_model_session(job->model), job->folder,
                          TFO_SIGNATURES({"serving_default", found->inputs, found->outputs}), NULL);
}

static TfoError *compile(const Job *job) {
  TfoCompileOptions options = TFO_COMPILE_DEFAULTS;
  options.signature = job->name;
  return tfo_model_compile(job->model, job->folder, "compiled", &options);
}

static TfoError *print_plan(const Job *job) {
  char path[4096];
  snprintf(path, sizeof path, "%s/plan.txt", job->folder);
  FILE *file = fopen(path, "w");
  TfoError *error = tfo_model_print_plan(job->model, job->name, 1, (TfoInputShapes){0}, file);
  fclose(file);
  return error;
}

static void print_keys(TfoListedPorts ports) {
  for (size_t i = 0; i < ports.count; i++) printf(" %s", ports.data[i].key);
}

static TfoError *list(const Job *job) {
  TfoListedSignatures functions;
  TRY(tfo_model_functions(job->model, &functions));
  for (size_t i = 0; i < functions.count; i++) {
    printf("%s:", functions.data[i].key);
    print_keys(functions.data[i].inputs);
    printf(" ->");
    print_keys(functions.data[i].outputs);
    printf("; ");
  }
  return NULL;
}

static const struct {
  const char *name;
  TfoError *(*run)(const Job *job);
} kinds[] = {
    {"call", call},
    {"call at once", call_at_once},
    {"apply", apply},
    {"apply training", apply_training},
    {"gradient", gradient},
    {"second gradient", second_gradient},
    {"late gradient", late_gradient},
    {"ignore custom gradients", ignore_custom_gradients},
    {"descend", descend},
    {"save", save},
    {"export", export},
    {"compile", compile},
    {"plan", print_plan},
    {"list", list},
};

static size_t split(char *text, const char **words) {
  size_t count = 0;
  for (char *word; (word = strsep(&text, " ")) && *word;) words[count++] = word;
  return count;
}

static void do_line(TfoModel *model, char *line) {
  const char *kind = strsep(&line, "\t"), *input_keys[MAX_PORTS], *output_keys[MAX_PORTS];
  TfoArgument inputs[MAX_PORTS];
  Job job = {.model = model};
  job.name = strsep(&line, "\t");
  job.folder = strsep(&line, "\t");
  job.inputs = (TfoArguments){inputs, split(strsep(&line, "\t"), input_keys)};
  job.outputs = (TfoStrings){output_keys, split(strsep(&line, "\n"), output_keys)};
  for (size_t i = 0; i < job.inputs.count; i++) {
    char path[4096];
    TfoTensor *tensor;
    snprintf(path, sizeof path, "%s/%s.npy", job.folder, input_keys[i]);
    assert_ok(tfo_npy_load(path, &tensor));
    inputs[i] = (TfoArgument){input_keys[i], tensor};
  }
  for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++) {
    if (strcmp(kinds[i].name, kind) != 0) continue;
    TfoError *error = kinds[i].run(&job);
    const char *text = error ? tfo_error_message(error) : "ok";
    printf("%.*s\n", (int)strcspn(text, "\n"), text);
    fflush(stdout);
    tfo_error_free(error);
  }
  for (size_t i = 0; i < job.inputs.count; i++) tfo_tensor_free((TfoTensor *)inputs[i].tensor);
}

int main(int argc, char **argv) {
  TfoModelOptions options = TFO_MODEL_DEFAULTS;
  options.frozen = argc > 2;
  TfoModel *model;
  assert_ok(tfo_model_load(argv[1], &options, &model));
  for (char line[4096]; fgets(line, sizeof line, stdin);) do_line(model, line);
  tfo_model_free(model);
  return 0;
}
