/* Builds the pipelines that interop/data_test.py describes, and prints what they give.
 *
 * Usage: pipeline_driver graph|eager < programs. A program is a line of words for a stack machine,
 * such as "range 0 9 1 batch 2 0 0 0". For each, four lines come out: the specs, two passes, and
 * what a second copy of the pipeline gives from the position that the first had after three
 * elements. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "data/reader.h"

static const char *word(void) { return strtok(NULL, " \n"); }
static int64_t number(void) { return strtoll(word(), NULL, 10); }

/* The sum of the first component. */
static TfoOutput total(TfoScope *s, TfoOutputs element) {
  TfoOutput flat = tfo_reshape(s, element.data[0], tfo_i32s(s, TFO_INTS(-1)));
  return tfo_sum(s, flat, tfo_i32(s, 0));
}

static void scale(TfoScope *s, TfoOutputs element, void *factor) {
  TfoOutput results[MAX_COMPONENTS];
  for (size_t i = 0; i < element.count; i++)
    results[i] =
        tfo_floor_mod(s, tfo_mul(s, element.data[i], *(TfoOutput *)factor), tfo_i64(s, 97));
  tfo_function_return(s, (TfoOutputs){results, element.count});
}

static void indivisible(TfoScope *s, TfoOutputs element, void *divisor) {
  TfoOutput rest = tfo_floor_mod(s, total(s, element), *(TfoOutput *)divisor);
  tfo_function_return(s, TFO_OUTPUTS(tfo_not_equal(s, rest, tfo_i64(s, 0))));
}

/* A vector of up to three numbers, counting from the element's total. */
static TfoOutput run_of(TfoScope *s, TfoOutputs element) {
  TfoOutput start = total(s, element);
  TfoOutput stop = tfo_add_v2(s, start, tfo_floor_mod(s, start, tfo_i64(s, 4)));
  return tfo_range(s, start, stop, tfo_i64(s, 1));
}

static void ragged(TfoScope *s, TfoOutputs element, void *user) {
  (void)user;
  tfo_function_return(s, TFO_OUTPUTS(run_of(s, element)));
}

static void expand(TfoScope *s, TfoOutputs element, void *repeats) {
  TfoData *run = tfo_data_slices(s, TFO_OUTPUTS(run_of(s, element)));
  tfo_data_return(s, repeats ? tfo_data_repeat(s, run, *(int64_t *)repeats) : run);
}

static void parse_number(TfoScope *s, TfoOutputs line, void *user) {
  (void)user;
  tfo_function_return(s, TFO_OUTPUTS(tfo_string_to_number(s, line.data[0], .out_type = TFO_INT64)));
}

static void read_lines(TfoScope *s, TfoOutputs path, void *user) {
  tfo_data_return(s, tfo_data_map(s, tfo_data_lines(s, path.data[0]), parse_number, user));
}

#define IS(text) (strcmp(name, text) == 0)

static TfoData *source(TfoScope *s, const char *name) {
  static int64_t generated = 12;
  if (IS("generate"))
    return tfo_data_generate(s, TFO_SPECS({TFO_INT64, TFO_SCALAR}), tens, &generated);
  if (IS("lines"))
    return tfo_data_flat_map(s, tfo_data_files(s, TFO_STRINGS(word())), read_lines, NULL);
  if (IS("csv"))
    return tfo_data_csv(s, tfo_str(s, word()), TFO_DTYPES(TFO_INT64, TFO_INT64), .header = true);
  if (!IS("range") && !IS("slices") && !IS("tensors")) return NULL;
  int64_t a = number(), b = number(), c = number();
  if (IS("range")) return tfo_data_range(s, a, b, c);
  TfoOutput values = tfo_range(s, tfo_i64(s, c), tfo_i64(s, c + a * b), tfo_i64(s, 1));
  TfoOutputs matrix = TFO_OUTPUTS(tfo_reshape(s, values, tfo_i64s(s, TFO_INTS(a, b))));
  return IS("slices") ? tfo_data_slices(s, matrix) : tfo_data_tensors(s, matrix);
}

static TfoData *step(TfoScope *s, const char *name, TfoData *d) {
  int64_t a = number(), b = number(), c = number(), e = number();
  TfoOutput outer = tfo_add_v2(s, tfo_i64(s, a), tfo_i64(s, 0));
  if (IS("map")) return tfo_data_map(s, d, scale, &outer, .parallel = b);
  if (IS("ragged")) return tfo_data_map(s, d, ragged, NULL);
  if (IS("filter")) return tfo_data_filter(s, d, indivisible, &outer);
  if (IS("take_while")) return tfo_data_take_while(s, d, indivisible, &outer);
  if (IS("flat_map")) return tfo_data_flat_map(s, d, expand, NULL);
  if (IS("interleave"))
    return tfo_data_interleave(s, d, expand, NULL, a, .block_length = b, .parallel = c);
  if (IS("parallel_interleave"))
    return tfo_data_parallel_interleave(s, d, expand, &b, a, .block_length = b,
                                        .buffer_output_elements = c, .prefetch_input_elements = e);
  if (IS("batch")) return tfo_data_batch(s, d, a, .drop_remainder = b);
  if (IS("padded_batch")) return tfo_data_padded_batch(s, d, a, .drop_remainder = b);
  if (IS("unbatch")) return tfo_data_unbatch(s, d);
  if (IS("shuffle")) return tfo_data_shuffle(s, d, a, .seed = b, .reshuffle = c);
  if (IS("repeat")) return tfo_data_repeat(s, d, a);
  if (IS("take")) return tfo_data_take(s, d, a);
  if (IS("skip")) return tfo_data_skip(s, d, a);
  if (IS("shard")) return tfo_data_shard(s, d, a, b % a);
  if (IS("cache")) return tfo_data_cache(s, d);
  if (IS("prefetch")) return tfo_data_prefetch(s, d, a);
  return NULL;
}

static TfoData *build(TfoScope *s, char *program) {
  TfoData *stack[64] = {0}, **top = stack;
  for (const char *name = strtok(program, " \n"); name; name = word()) {
    TfoData *made = source(s, name);
    if (made)
      *++top = made;
    else if (IS("zip") || IS("concatenate"))
      top--, *top = (IS("zip") ? tfo_data_zip : tfo_data_concatenate)(s, top[0], top[1]);
    else
      *top = step(s, name, *top);
    assert_scope_ok(s);
  }
  return *top;
}

static void print_shape(TfoShape shape) {
  for (int i = 0; i < shape.rank; i++) printf("%" PRId64 "x", shape.dims[i]);
}

static void print_elements(Reader r, int limit) {
  for (int count = 0; count != limit; count++) {
    bool more;
    TfoTensor *values[MAX_COMPONENTS];
    assert_ok(tfo_data_next(r.iterator, r.session, values, &more));
    if (!more) break;
    for (size_t i = 0; i < tfo_data_specs(r.data).count; i++) {
      print_shape(tfo_tensor_shape(values[i]));
      for (size_t k = 0; k < tfo_tensor_count(values[i]); k++)
        printf(",%.0f", element(values[i], k));
      putchar(i + 1 < tfo_data_specs(r.data).count ? ':' : ' ');
      tfo_tensor_free(values[i]);
    }
  }
}

static Reader start_program(TfoScope *s, const char *program) {
  char *words = strdup(program);
  Reader r = reader_start(s, build(s, words));
  free(words);
  return r;
}

static void run_program(TfoScope *s, const char *program) {
  Reader r = start_program(s, program);
  TfoShapes shapes = tfo_data_shapes(r.data);
  for (size_t i = 0; i < shapes.count; i++) print_shape(shapes.data[i]), putchar(' ');
  putchar('\n');
  print_elements(r, 3);
  assert_ok(tfo_data_save(r.iterator, r.session, scratch_path("position")));
  print_elements(r, EVERYTHING);
  putchar('\n');
  assert_ok(tfo_data_restart(r.iterator, r.session));
  print_elements(r, EVERYTHING);
  putchar('\n');
  tfo_session_free(r.session);

  r = start_program(s, program);
  assert_ok(tfo_data_restore(r.iterator, r.session, scratch_path("position")));
  print_elements(r, EVERYTHING);
  putchar('\n');
  tfo_session_free(r.session);
}

int main(int argc, char **argv) {
  if (argc != 2) return 2;
  for (char program[8192]; fgets(program, sizeof program, stdin);) {
    TfoScope *s = strcmp(argv[1], "eager") == 0 ? tfo_eager_new(NULL) : tfo_scope_new();
    run_program(s, program);
    tfo_scope_free(s);
  }
  return 0;
}
