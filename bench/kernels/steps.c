/* Times single steps with the shapes of well-known models, on one thread, as a share of this core's
 * measured peak of multiply-adds. Winograd's form can pass 100%.
 *
 *     kernel_steps [PART_OF_NAME [SET]]
 *
 * Each figure is the best of many runs. Where a model's weights exceed the caches, each run takes
 * another copy of them. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "native/base.h"
#include "native/denormals.h"
#include "native/run.h"

enum { OPERAND_FLOATS = 1 << 21, WEIGHT_FLOATS = 1 << 25 };

typedef struct Case {
  const char *name;
  bool is_cold;
  Step step;
} Case;

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

/* Multiply-adds a second, in twelve independent chains. */
#define DEFINE_PEAK(name, lanes)                                                 \
  static double name(void) {                                                     \
    typedef float Vector __attribute__((vector_size(4 * lanes)));                \
    static volatile float seed = 0.5F;                                           \
    Vector sums[12], factor = seed - (Vector){0};                                \
    UNROLLED for (int i = 0; i < 12; i++) sums[i] = factor * seed;               \
    double start = now();                                                        \
    for (int round = 0; round < 20000; round++) {                                \
      UNROLLED for (int i = 0; i < 12; i++) sums[i] = sums[i] * factor + factor; \
    }                                                                            \
    UNROLLED for (int i = 1; i < 12; i++) sums[0] += sums[i];                    \
    static volatile Vector sink;                                                 \
    sink = sums[0];                                                              \
    (void)sink;                                                                  \
    return 20000.0 * 12 * lanes / (now() - start);                               \
  }

DEFINE_PEAK(peak_of_4, 4)
#ifdef NATIVE_X86
__attribute__((target("avx2,fma"))) DEFINE_PEAK(peak_of_8, 8) __attribute__((target("avx512f")))
DEFINE_PEAK(peak_of_16, 16)
#endif

    static double peak_of(const KernelSet *set) {
#ifdef NATIVE_X86
  if (strcmp(set->name, "avx512") == 0) return peak_of_16();
  if (strcmp(set->name, "avx2") == 0) return peak_of_8();
#endif
  (void)set;
  return peak_of_4();
}

static Activation activation_of(ActivationKind kind) {
  return (Activation){kind, float_word(0), float_word(6)};
}

static Step dense(int64_t rows, int64_t depth, int64_t columns, ActivationKind kind) {
  return (Step){STEP_DENSE, .dense = {rows, depth, columns, depth, columns, activation_of(kind)}};
}

static WindowAxis window(int64_t size, int64_t taps, int64_t stride) {
  return (WindowAxis){
      size, size / stride, taps, stride, 1, larger(taps - stride + (taps > 3), 0) / 2};
}

static Step conv(int64_t size, int64_t channels, int64_t filters, int64_t taps, int64_t stride) {
  WindowAxis axis = window(size, taps, stride);
  return (Step){STEP_CONV,
                .conv = {1, channels, filters, 1, axis, axis, activation_of(ACTIVATION_CLAMP)}};
}

static Step depthwise(int64_t size, int64_t channels, int64_t taps, int64_t stride) {
  Step step = conv(size, channels, channels, taps, stride);
  step.kind = STEP_DEPTHWISE;
  step.conv.groups = channels;
  return step;
}

static Step bottleneck(int64_t size, int64_t channels, int64_t wide, int64_t filters,
                       int64_t stride) {
  WindowAxis axis = window(size, 3, stride);
  Activation clamp = activation_of(ACTIVATION_CLAMP);
  return (Step){STEP_BOTTLENECK,
                .bottleneck = {1, channels, wide, filters, axis, axis, clamp, clamp, {0}}};
}

static Step attention(int64_t heads, int64_t tokens, int64_t size) {
  MatrixStrides all = {{0, 0, 0, size}, heads * size, 1}, mask = {{0}, 0, 1};
  return (Step){STEP_ATTENTION, .attention = {{1, 1, 1, heads},
                                              tokens,
                                              tokens,
                                              size,
                                              size,
                                              float_word(0.2F),
                                              0,
                                              MASK_ADDED,
                                              all,
                                              all,
                                              all,
                                              mask,
                                              all}};
}

static double multiply_adds(const Step *step) {
  const ConvStep *c = &step->conv;
  const BottleneckStep *b = &step->bottleneck;
  const AttentionStep *a = &step->attention;
  switch (step->kind) {
    case STEP_DENSE: return (double)(step->dense.rows * step->dense.depth * step->dense.columns);
    case STEP_NORM: return (double)(step->norm.rows * step->norm.columns * 4);
    case STEP_ATTENTION: return (double)(a->stack[3] * a->queries * a->keys * a->size * 2);
    case STEP_BOTTLENECK:
      return (double)(b->wide * (b->y.output * b->x.output * (9 + b->filters) +
                                 (b->wide > b->channels) * b->y.input * b->x.input * b->channels));
    default:
      return (double)(c->y.output * c->x.output * c->y.taps * c->x.taps * c->filters *
                      c->channels) /
             (double)c->groups;
  }
}

static int64_t weight_floats(const Step *step) {
  const ConvStep *c = &step->conv;
  return step->kind == STEP_DENSE ? step->dense.depth * step->dense.columns
                                  : c->y.taps * c->x.taps * c->channels * c->filters;
}

static float *random_floats(int64_t count) {
  float *values = aligned_alloc(NATIVE_ALIGNMENT, (size_t)count * sizeof *values);
  if (!values) exit(1);
  for (int64_t i = 0; i < count; i++) values[i] = (float)(i * 7919 % 1009 - 504) / 4000;
  return values;
}

static void measure(const KernelSet *set, const Case *c, float *const *pools) {
  static int64_t place;
  void *memory[STEP_OPERANDS];
  for (int at = 0; at < STEP_OPERANDS; at++) memory[at] = pools[at];
  if (c->step.kind != STEP_ATTENTION) memory[AT_RESIDUAL] = NULL;
  if (c->step.kind == STEP_BOTTLENECK && c->step.bottleneck.wide == c->step.bottleneck.channels)
    memory[AT_EXPAND_WEIGHTS] = NULL;
  void *scratch = random_floats(step_scratch_bytes(&c->step) / 4 + 16);
  double work = multiply_adds(&c->step), best = INFINITY, peak = 0;
  int repeats = 1 + (int)(2e5 / work);
  for (double end = now() + 0.15; now() < end;) {
    if (c->is_cold) {
      place += weight_floats(&c->step);
      if (place + weight_floats(&c->step) > WEIGHT_FLOATS) place = 0;
      memory[AT_WEIGHTS] = pools[AT_WEIGHTS] + place;
    }
    double start = now();
    for (int i = 0; i < repeats; i++) step_run(set, &c->step, memory, scratch, NULL);
    best = fmin(best, (now() - start) / repeats);
    peak = fmax(peak, peak_of(set));
  }
  printf("%-36s %9.2f us %4.0f%% of %.0f GFLOP/s\n", c->name, best * 1e6, 100 * work / best / peak,
         peak * 2e-9);
  free(scratch);
}

static void measure_all(const KernelSet *set, const char *part, float *const *pools) {
  const Case cases[] = {
      {"mlp 1x64x128", false, dense(1, 64, 128, ACTIVATION_CLAMP)},
      {"mlp 1x64x10", false, dense(1, 64, 10, ACTIVATION_NONE)},
      {"mlp 32x64x128", false, dense(32, 64, 128, ACTIVATION_CLAMP)},
      {"mlp 32x64x10", false, dense(32, 64, 10, ACTIVATION_NONE)},
      {"lstm 1x128x512", false, dense(1, 128, 512, ACTIVATION_NONE)},
      {"lstm 32x128x512", false, dense(32, 128, 512, ACTIVATION_NONE)},
      {"transformer 64x128x128", false, dense(64, 128, 128, ACTIVATION_NONE)},
      {"transformer 64x128x512 gelu", false, dense(64, 128, 512, ACTIVATION_GELU)},
      {"transformer 64x512x128", false, dense(64, 512, 128, ACTIVATION_NONE)},
      {"transformer attention", false, attention(4, 64, 32)},
      {"transformer norm", false, {STEP_NORM, .norm = {64, 128, 1, float_word(1e-3F)}}},
      {"minilm 128x384x384", true, dense(128, 384, 384, ACTIVATION_NONE)},
      {"minilm 128x384x1536 gelu", true, dense(128, 384, 1536, ACTIVATION_GELU)},
      {"minilm 128x1536x384", true, dense(128, 1536, 384, ACTIVATION_NONE)},
      {"minilm attention", false, attention(12, 128, 32)},
      {"mobilenet first", false, conv(224, 3, 32, 3, 2)},
      {"mobilenet 112 32-16", false, bottleneck(112, 32, 32, 16, 1)},
      {"mobilenet 112/2 16-96-24", false, bottleneck(112, 16, 96, 24, 2)},
      {"mobilenet 56 24-144-24", false, bottleneck(56, 24, 144, 24, 1)},
      {"mobilenet 56/2 24-144-32", false, bottleneck(56, 24, 144, 32, 2)},
      {"mobilenet 28 32-192-32", false, bottleneck(28, 32, 192, 32, 1)},
      {"mobilenet 14 64-384-64", false, bottleneck(14, 64, 384, 64, 1)},
      {"mobilenet 14 96-576-96", false, bottleneck(14, 96, 576, 96, 1)},
      {"mobilenet 7 160-960-160", false, bottleneck(7, 160, 960, 160, 1)},
      {"mobilenet 1x1280x1000", false, dense(1, 1280, 1000, ACTIVATION_NONE)},
      {"depthwise 56 128 3x3", false, depthwise(56, 128, 3, 1)},
      {"depthwise 14 512 3x3", false, depthwise(14, 512, 3, 1)},
      {"depthwise 28 240 5x5", false, depthwise(28, 240, 5, 1)},
      {"depthwise 14 384 7x7", false, depthwise(14, 384, 7, 1)},
      {"resnet first", true, conv(224, 3, 64, 7, 2)},
      {"resnet 56 64-256", true, conv(56, 64, 256, 1, 1)},
      {"resnet 56 256-64", true, conv(56, 256, 64, 1, 1)},
      {"resnet 56/2 256-512", true, conv(56, 256, 512, 1, 2)},
      {"resnet 28 128-512", true, conv(28, 128, 512, 1, 1)},
      {"resnet 28 512-128", true, conv(28, 512, 128, 1, 1)},
      {"resnet 14 256-1024", true, conv(14, 256, 1024, 1, 1)},
      {"resnet 14 1024-256", true, conv(14, 1024, 256, 1, 1)},
      {"resnet 7 512-2048", true, conv(7, 512, 2048, 1, 1)},
      {"resnet 7 2048-512", true, conv(7, 2048, 512, 1, 1)},
      {"resnet 56 64 3x3", true, conv(56, 64, 64, 3, 1)},
      {"resnet 28 128 3x3", true, conv(28, 128, 128, 3, 1)},
      {"resnet 14 256 3x3", true, conv(14, 256, 256, 3, 1)},
      {"resnet 7 512 3x3", true, conv(7, 512, 512, 3, 1)},
      {"resnet 28/2 256 3x3", true, conv(28, 256, 256, 3, 2)}};
  for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
    if (strstr(cases[i].name, part)) measure(set, &cases[i], pools);
}

int main(int argc, char **argv) {
  const KernelSet *set = kernel_set_find(argc > 2 ? argv[2] : NULL);
  if (!set) {
    fprintf(stderr, "this CPU has no such set\n");
    return 1;
  }
  float *pools[STEP_OPERANDS] = {0};
  for (int at = 0; at <= AT_DEPTHWISE_BIAS; at++)
    pools[at] = random_floats(at == AT_WEIGHTS ? WEIGHT_FLOATS : OPERAND_FLOATS);
  FloatMode mode = denormals_flush();
  measure_all(set, argc > 1 ? argv[1] : "", pools);
  denormals_restore(mode);
  for (int at = 0; at < STEP_OPERANDS; at++) free(pools[at]);
  return 0;
}
