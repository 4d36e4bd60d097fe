/* The arithmetic alone, against sums in double precision. */
#include <math.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "math/compute.h"
/* cmocka.h needs the headers above. */
#include <cmocka.h>

static const char *const path_names[] = {"portable", "avx2", "avx512"};
enum { PATH_COUNT = sizeof path_names / sizeof path_names[0] };

static const float rate = 0.125F;

/* A table, and a batch in no order. */
typedef struct Problem {
  Table table;
  size_t examples;
  size_t count;
  int64_t *samples;
  int64_t *ids;
  float *weights; /* or NULL */
  Combiner combiner;
  float *gradient;
  Bags bags;
} Problem;

static float *random_floats(size_t count, unsigned *seed) {
  float *values = malloc(count * sizeof *values);
  for (size_t i = 0; i < count; i++) values[i] = 0.5F + (float)(rand_r(seed) % 1000) / 1000;
  return values;
}

static size_t plane_size(const Problem *p) { return p->table.rows * p->table.width; }

/* The same seed gives the same problem. */
static Problem problem_new(unsigned seed, size_t rows, size_t width, size_t count, Rule rule) {
  Problem p = {
      .table = {rows, width,
                .optimizer = {rule, .momentum = 0.5F, .beta1 = 0.9F, .beta2 = 0.99F, .rho = 0.9F,
                              .epsilon = 4, .power = 0.5F, .l1 = 0.01F, .l2 = 0.01F}},
      .examples = count / 8 + 2,
      .count = count,
      .samples = malloc(count * sizeof(int64_t)),
      .ids = malloc(count * sizeof(int64_t)),
      .combiner = (Combiner)(seed % 3),
      .bags = {.placement = {0, 1, 1, 0}}};
  p.weights = seed % 2 ? random_floats(count, &seed) : NULL;
  p.gradient = random_floats(p.examples * width, &seed);
  for (int i = 0; i < rule_plane_count(rule); i++)
    p.table.planes[i] = random_floats(plane_size(&p), &seed);
  for (size_t i = 0; i < count; i++) {
    p.samples[i] = rand_r(&seed) % (int)(p.examples - 1); /* the last example stays empty */
    p.ids[i] = rand_r(&seed) % 4 ? rand_r(&seed) % (int)rows : (int)rows - 1;
  }
  Feature feature = {.ids = {p.ids, count, true},
                     .weights = {p.weights, p.weights ? count : 0, false},
                     .samples = {p.samples, count, true},
                     .columns = 1,
                     .examples = p.examples,
                     .table_rows = rows,
                     .combiner = p.combiner};
  Fault fault;
  assert_true(bags_fill(&p.bags, &feature, &fault));
  return p;
}

static void problem_free(Problem *p) {
  table_free(&p->table);
  bags_free(&p->bags);
  free(p->samples);
  free(p->ids);
  free(p->weights);
  free(p->gradient);
}

static float *look_up(const Problem *p, Machine machine) {
  float *output = malloc(p->examples * p->table.width * sizeof *output);
  compute_lookup(machine, &p->table, &p->bags, output);
  return output;
}

static void step(const Problem *p, Machine machine) {
  Update update = {0};
  Fault fault;
  const float *gradients[] = {p->gradient};
  assert_true(
      update_prepare(&update, machine, &p->table, (Source){&p->bags, 1, 0}, gradients, &fault));
  update_apply(&update, machine, &p->table, rate);
  update_free(&update);
}

/* What the i-th id's row is multiplied by. */
static double coefficient(const Problem *p, size_t i) {
  double sum = 0;
  double squares = 0;
  for (size_t j = 0; j < p->count; j++) {
    double weight = p->samples[j] != p->samples[i] ? 0 : p->weights ? p->weights[j] : 1;
    sum += weight;
    squares += weight * weight;
  }
  const double divisors[] = {
      [COMBINER_SUM] = 1, [COMBINER_MEAN] = sum, [COMBINER_SQRTN] = sqrt(squares)};
  return (p->weights ? p->weights[i] : 1) / divisors[p->combiner];
}

static void assert_near(const float *actual, const double *expected, size_t count) {
  for (size_t i = 0; i < count; i++)
    if (!(fabs(actual[i] - expected[i]) <= 1e-5 * (1 + fabs(expected[i]))))
      fail_msg("element %zu is %g, not %g", i, actual[i], expected[i]);
}

static void check_against_formula(Problem p, Machine machine) {
  size_t width = p.table.width;
  const float *table = p.table.planes[0];
  double *sums = calloc(p.examples * width, sizeof *sums);
  double *stepped = malloc(plane_size(&p) * sizeof *stepped);
  for (size_t i = 0; i < plane_size(&p); i++) stepped[i] = table[i];
  for (size_t i = 0; i < p.count; i++) {
    double weight = coefficient(&p, i);
    for (size_t column = 0; column < width; column++) {
      sums[p.samples[i] * width + column] += weight * table[p.ids[i] * width + column];
      stepped[p.ids[i] * width + column] -=
          rate * weight * p.gradient[p.samples[i] * width + column];
    }
  }
  float *output = look_up(&p, machine);
  assert_near(output, sums, p.examples * width);
  step(&p, machine);
  assert_near(table, stepped, plane_size(&p));
  free(output);
  free(stepped);
  free(sums);
  problem_free(&p);
}

static void every_path_follows_the_formulas_at_every_width(void **state) {
  for (int i = 0; i < PATH_COUNT; i++) {
    Machine machine = {path_find(path_names[i]), *state};
    for (unsigned width = 1; machine.path && width <= 150; width++)
      check_against_formula(problem_new(width, 1 + width % 40, width, 60, RULE_SGD), machine);
  }
}

static void repeats_are_merged_in_tables_of_any_height(void **state) {
  const size_t heights[] = {1, 2, 2048, 2049, (1 << 22) + 1};
  for (unsigned i = 0; i < 2 * sizeof heights / sizeof heights[0]; i++) {
    Problem p = problem_new(i / 2, heights[i / 2], 1, 300, RULE_SGD);

    /* With a limit, however far, even a large table sums the gradients of a row. */
    p.table.optimizer.weight_limits = (Limits){i % 2, -INFINITY, INFINITY};
    check_against_formula(p, (Machine){path_find(NULL), *state});
  }
}

static void results_depend_on_neither_path_nor_threads(void **state) {
  enum { WIDTH = 37, COUNT = 12000 };
  Pool *threads = pool_new(4);
  assert_true(compute_parts(threads, (size_t)COUNT * WIDTH) > 2);

  /* The last two are SGD in a table so large that it sums no gradients, with weights and without.
   */
  for (unsigned seed = 0; seed < RULE_COUNT + 2; seed++) {
    Rule rule = seed < RULE_COUNT ? (Rule)seed : RULE_SGD;
    size_t rows = seed < RULE_COUNT ? 3000 : 4 * COUNT;
    Problem alone = problem_new(seed, rows, WIDTH, COUNT, rule);
    float *expected = look_up(&alone, (Machine){&portable_path, *state});
    step(&alone, (Machine){&portable_path, *state});
    assert_true(isfinite(alone.table.planes[0][plane_size(&alone) - 1]));
    for (int i = 0; i < PATH_COUNT; i++) {
      Machine machine = {path_find(path_names[i]), threads};
      if (!machine.path) continue;
      Problem shared = problem_new(seed, rows, WIDTH, COUNT, rule);
      float *output = look_up(&shared, machine);
      assert_memory_equal(output, expected, alone.examples * WIDTH * sizeof(float));
      step(&shared, machine);
      for (int plane = 0; plane < rule_plane_count(rule); plane++)
        assert_memory_equal(shared.table.planes[plane], alone.table.planes[plane],
                            plane_size(&alone) * sizeof(float));
      free(output);
      problem_free(&shared);
    }
    free(expected);
    problem_free(&alone);
  }
  pool_free(threads);
}

typedef struct Caller {
  const Problem *problem;
  Machine machine;
  const float *expected;
  int mismatches;
} Caller;

static void *look_up_repeatedly(void *argument) {
  Caller *caller = argument;
  const Problem *p = caller->problem;
  for (int i = 0; i < 10; i++) {
    float *output = look_up(p, caller->machine);
    caller->mismatches += memcmp((void *)output, (const void *)caller->expected,
                                 p->examples * p->table.width * sizeof(float)) != 0;
    free(output);
  }
  return NULL;
}

static void several_callers_share_a_pool(void **state) {
  enum { CALLERS = 3 };
  Problem p = problem_new(7, 1000, 64, 8000, RULE_SGD);
  float *expected = look_up(&p, (Machine){path_find(NULL), *state});
  Machine machine = {path_find(NULL), pool_new(3)};
  Caller callers[CALLERS];
  pthread_t threads[CALLERS];
  for (int i = 0; i < CALLERS; i++) {
    callers[i] = (Caller){&p, machine, expected, 0};
    assert_int_equal(pthread_create(&threads[i], NULL, look_up_repeatedly, &callers[i]), 0);
  }
  for (int i = 0; i < CALLERS; i++) pthread_join(threads[i], NULL);
  for (int i = 0; i < CALLERS; i++) assert_int_equal(callers[i].mismatches, 0);
  pool_free(machine.pool);
  free(expected);
  problem_free(&p);
}

static void weights_that_cancel_give_zeros(void **state) {
  float rows[] = {3, 5};
  float output = 1;
  Table table = {2, 1, .planes = {rows}};
  Feature feature = {.ids = {(int32_t[]){0, 1}, 2, false},
                     .weights = {(double[]){2, -2}, 2, true},
                     .samples = {(int32_t[]){0, 2}, 2, false},
                     .examples = 1,
                     .table_rows = 2,
                     .combiner = COMBINER_MEAN};
  Bags bags = {.placement = {0, 1, 1, 0}};
  Fault fault;
  assert_true(bags_fill(&bags, &feature, &fault));
  compute_lookup((Machine){path_find(NULL), *state}, &table, &bags, &output);
  assert_true(output == 0);
  bags_free(&bags);
}

static int make_lone_pool(void **state) { return !(*state = pool_new(1)); }

static int free_pool(void **state) {
  pool_free(*state);
  return 0;
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(every_path_follows_the_formulas_at_every_width),
      cmocka_unit_test(repeats_are_merged_in_tables_of_any_height),
      cmocka_unit_test(results_depend_on_neither_path_nor_threads),
      cmocka_unit_test(several_callers_share_a_pool),
      cmocka_unit_test(weights_that_cancel_give_zeros),
  };
  return cmocka_run_group_tests(tests, make_lone_pool, free_pool);
}
