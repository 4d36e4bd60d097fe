/* Elements from a C callback: an endless range, mapped through an op that calls it. The position is
 * the range's, so restarting, repeating, saving and restoring need nothing more. */
#include <inttypes.h>
#include <locale.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/random.h>
#include <tfops/constant.h>
#include <tfops/data_steps.h>

#include "data/private.h"
#include "graph/kernel_op.h"
#include "graph/op.h"
#include "tensor/shape.h"
#include "tensor/tensor.h"

/* The op finds its generator by a random token and not by address, so that a graph which outlives
 * the scope or the process gets an error. */
typedef struct Generator {
  struct Generator *next;
  int64_t token;
  bool busy;
  TfoSpecs specs;
  TfoDTypes dtypes;
  TfoDataGenerator generate;
  void *user;
} Generator;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* guards the list, and `busy` */
static pthread_cond_t idle = PTHREAD_COND_INITIALIZER;
static Generator *generators;

/* With the lock held, waits until the generator is idle, and gives the link to it. */
static Generator **find_idle(int64_t token) {
  for (;;) {
    Generator **link = &generators;
    while (*link && (*link)->token != token) link = &(*link)->next;
    if (!*link || !(*link)->busy) return link;
    pthread_cond_wait(&idle, &lock);
  }
}

static Generator *acquire(int64_t token) {
  pthread_mutex_lock(&lock);
  Generator *generator = *find_idle(token);
  if (generator) generator->busy = true;
  pthread_mutex_unlock(&lock);
  return generator;
}

static void release(Generator *generator) {
  pthread_mutex_lock(&lock);
  generator->busy = false;
  pthread_cond_broadcast(&idle);
  pthread_mutex_unlock(&lock);
}

static void withdraw(void *object) {
  const Generator *generator = object;
  pthread_mutex_lock(&lock);
  Generator **link = find_idle(generator->token);
  *link = generator->next;
  pthread_mutex_unlock(&lock);
}

static TfoError *value_check(const TfoTensor *value, TfoSpec spec) {
  if (!value) return error_invalid("is missing");
  if (tfo_tensor_dtype(value) == spec.dtype &&
      shape_is_compatible(tfo_tensor_shape(value), spec.shape))
    return NULL;
  return error_invalid("is %s%s, but its spec is %s%s", tfo_dtype_name(tfo_tensor_dtype(value)),
                       shape_text(tfo_tensor_shape(value)).text, tfo_dtype_name(spec.dtype),
                       shape_text(spec.shape).text);
}

/* Fills in the components, or stand-ins at the end, and after them whether they are present. */
static TfoError *call_generator(const Generator *generator, int64_t index, const KernelCall *call) {
  TfoSpecs specs = generator->specs;
  TfoTensor **values = call->outputs;
  if (call->output_count != specs.count + 1) return error_invalid("wrong number of outputs");
  locale_t locale = uselocale(LC_GLOBAL_LOCALE); /* the callback is the program's code */
  TfoError *error = generator->generate(index, values, generator->user);
  uselocale(locale);
  TRY(error);
  bool present = false;
  for (size_t i = 0; i < specs.count; i++) present |= values[i] != NULL;
  for (size_t i = 0; i < specs.count; i++) {
    if (!present) TRY(tfo_tensor_zeros(specs.data[i].dtype, TFO_SHAPE(0), &values[i]));
    if (present) TRY(error_prefix(value_check(values[i], specs.data[i]), "component %zu", i));
    /* Wrapped memory is the callback's, which may rewrite it as soon as it is called again. */
    if (values[i] && tensor_is_exposed(values[i])) TRY(tensor_detach(values[i]));
  }
  return tfo_tensor_new(TFO_BOOL, TFO_SCALAR, &present, &values[specs.count]);
}

static TfoError *generate_element(const KernelCall *call) {
  if (tfo_tensor_count(call->inputs[0]) != 1 || tfo_tensor_count(call->inputs[1]) != 1)
    return error_invalid("the token and the index must be scalars");
  Generator *generator = acquire(tensor_int(call->inputs[0], 0));
  if (!generator)
    return error_new(TFO_FAILED_PRECONDITION,
                     "the callback of this dataset belongs to another process or a freed scope");
  int64_t index = tensor_int(call->inputs[1], 0);
  TfoError *error = call_generator(generator, index, call);
  release(generator);
  return error_prefix(error, "generated element %" PRId64, index);
}

static const Kernel generate_kernel = {
    .type = "_TfopsGenerate",
    .inputs = {"token: int64", "index: int64"},
    .outputs = {"values: dtypes", "present: bool"},
    .attrs = {"dtypes: list(type) >= 1"},
    .is_stateful = true,
    .compute = generate_element,
};

__attribute__((constructor)) static void register_kernel(void) {
  kernel_register(&generate_kernel);
}

static void build_call(TfoScope *s, TfoOutputs index, void *user) {
  const Generator *generator = user;
  TfoOutputs inputs = TFO_OUTPUTS(tfo_i64(s, generator->token), index.data[0]);
  tfo_function_return(
      s, kernel_build(s, &generate_kernel, inputs,
                      TFO_ATTRS({"dtypes", TFO_ATTR_DTYPES, .dtypes = generator->dtypes})));
}

static void is_present(TfoScope *s, TfoOutputs element, void *user) {
  (void)user;
  tfo_function_return(s, TFO_OUTPUTS(element.data[element.count - 1]));
}

static void keep_values(TfoScope *s, TfoOutputs element, void *user) {
  const Generator *generator = user;
  for (size_t i = 0; i < generator->specs.count; i++)
    output_refine_shape(s, element.data[i], generator->specs.data[i].shape);
  tfo_function_return(s, (TfoOutputs){element.data, generator->specs.count});
}

static Generator *enlist(TfoScope *s, Generator fields) {
  if (getentropy(&fields.token, sizeof fields.token) != 0)
    scope_check(s, error_from_errno("generate: no random numbers"));
  Generator *generator = scope_copy(s, &fields, 1, sizeof fields);
  if (!generator) return NULL;
  pthread_mutex_lock(&lock);
  generator->next = generators;
  generators = generator;
  pthread_mutex_unlock(&lock);
  return scope_defer(s, withdraw, generator) ? generator : NULL;
}

TfoData *tfo_data_generate(TfoScope *s, TfoSpecs specs, TfoDataGenerator generate, void *user) {
  if (!generate) scope_invalid(s, "generate: the callback is NULL");
  const TfoData *like = data_begin(s, specs, "generate");
  if (!like) return NULL;
  for (size_t i = 0; i < specs.count; i++)
    if (specs.data[i].dtype == TFO_VARIANT || specs.data[i].dtype == TFO_RESOURCE)
      scope_invalid(s, "generate: component %zu is a %s, which C code cannot make", i,
                    tfo_dtype_name(specs.data[i].dtype));
  Generator *generator =
      enlist(s, (Generator){.specs = like->specs, .dtypes = like->dtypes, generate, user});
  if (!generator) return NULL;
  TfoData *calls = data_map_lightly(s, tfo_data_range(s, 0, INT64_MAX, 1), build_call, generator);
  return tfo_data_map(s, tfo_data_take_while(s, calls, is_present, NULL), keep_values, generator);
}
