/* Builds the pipelines that interop/data_test.py describes, and prints what they give.
 *
 * Usage: pipeline_driver graph|eager < programs. A program is a line of words for a stack machine,
 * such as "range 0 9 1 batch 2 0 0 0". For each, five lines come out: the specs, two passes, what a
 * second copy of the pipeline gives from the position that the first had after three elements, and
 * the cardinality and the sum of a third copy. */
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

static void remainder_of(TfoScope *s, TfoOutputs element, void *divisor) {
  tfo_function_return(s, TFO_OUTPUTS(tfo_floor_mod(s, total(s, element), *(TfoOutput *)divisor)));
}

/* A hash of the totals so far, which depends on their order. */
static void accumulate(TfoScope *s, TfoOutputs state, TfoOutputs element, void *user) {
  (void)user;
  TfoOutput next = tfo_add_v2(s, tfo_mul(s, state.data[0], tfo_i64(s, 3)), total(s, element));
  tfo_function_return(s, TFO_OUTPUTS(tfo_floor_mod(s, next, tfo_i64(s, 1009))));
}

static TfoOutput digest(TfoScope *s, const TfoData *d) {
  return tfo_data_reduce(s, d, TFO_OUTPUTS(tfo_i64(s, 0)), accumulate, NULL).data[0];
}

static void running_sum(TfoScope *s, TfoOutputs state, TfoOutputs element, void *user) {
  (void)user;
  TfoOutputs sum = TFO_OUTPUTS(tfo_add_v2(s, state.data[0], total(s, element)));
  tfo_data_scan_return(s, sum, state);
}

static void digest_window(TfoScope *s, TfoOutputs window, void *user) {
  (void)user;
  tfo_function_return(s, TFO_OUTPUTS(digest(s, tfo_data_nested(s, window))));
}

static void first_two(TfoScope *s, TfoOutput key, const TfoData *group, void *user) {
  (void)user;
  TfoData *keys = tfo_data_repeat(s, tfo_data_tensors(s, TFO_OUTPUTS(key)), 2);
  tfo_data_return(s, tfo_data_zip(s, group, keys));
}

static void size_of_first(TfoScope *s, TfoOutputs element, void *user) {
  (void)user;
  tfo_function_return(s, TFO_OUTPUTS(tfo_size(s, element.data[0])));
}

/* The element's run, to be made ragged, and as a sparse value. */
static void to_uneven(TfoScope *s, TfoOutputs element, void *user) {
  (void)user;
  TfoOutput run = run_of(s, element);
  element = tfo_data_set(s, TFO_NO_OUTPUTS, "ragged", run);
  tfo_function_return(s, tfo_data_set_sparse(s, element, "sparse", tfo_sparse_from_dense(s, run)));
}

/* Holds the two values whole again, as any callback that changes them does. */
static void double_uneven(TfoScope *s, TfoOutputs element, void *user) {
  (void)user;
  TfoRagged ragged = tfo_data_get_ragged(s, element, "ragged");
  TfoSparse sparse = tfo_data_get_sparse(s, element, "sparse");
  ragged.values = tfo_add_v2(s, ragged.values, ragged.values);
  sparse.values = tfo_add_v2(s, sparse.values, sparse.values);
  element = tfo_data_set_ragged(s, element, "ragged", ragged);
  tfo_function_return(s, tfo_data_set_sparse(s, element, "sparse", sparse));
}

static TfoOutput as_vector(TfoScope *s, TfoOutput x) {
  TfoOutput minus_one = tfo_i32s(s, TFO_INTS(-1));
  TfoOutputs parts =
      TFO_OUTPUTS(tfo_shape(s, x, .out_type = TFO_INT64), tfo_reshape(s, x, minus_one));
  return tfo_concat_v2(s, parts, tfo_i32(s, 0));
}

/* One vector of the shapes and values of the two components, made dense. */
static void from_uneven(TfoScope *s, TfoOutputs element, void *user) {
  (void)user;
  TfoOutput rows =
      tfo_ragged_densify(s, tfo_data_get_ragged(s, element, "ragged"), .fill = tfo_i64(s, -1));
  TfoOutput cells = tfo_sparse_densify(s, tfo_data_get_sparse(s, element, "sparse"));
  TfoOutput both =
      tfo_concat_v2(s, TFO_OUTPUTS(as_vector(s, rows), as_vector(s, cells)), tfo_i32(s, 0));
  tfo_function_return(s, TFO_OUTPUTS(both));
}

/* Ragged batches, perhaps batches of those, and perhaps their rows again. */
static TfoData *uneven(TfoScope *s, TfoData *d, int64_t size, int64_t outer_size, bool unbatches) {
  d = tfo_data_ragged_batch(s, tfo_data_map(s, d, to_uneven, NULL), size);
  d = tfo_data_map(s, tfo_data_shuffle(s, d, 2, .seed = 1, .reshuffle = false), double_uneven,
                   NULL);
  if (outer_size) d = tfo_data_map(s, tfo_data_padded_batch(s, d, outer_size), double_uneven, NULL);
  if (unbatches) d = tfo_data_unbatch(s, d);
  return tfo_data_map(s, tfo_data_prefetch(s, d, 2), from_uneven, NULL);
}

/* In a graph, a count that is not known while building. */
static TfoOutput computed(TfoScope *s, int64_t count) {
  return tfo_sub(s, tfo_data_cardinality(s, numbers(s, count + 1)), tfo_i64(s, 1));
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

static TfoData *counted_step(TfoScope *s, const char *name, TfoData *d, int64_t a, int64_t b) {
  TfoOutput count = computed(s, a);
  if (IS("repeat")) return tfo_data_repeat_computed(s, d, count);
  if (IS("take")) return tfo_data_take_computed(s, d, count);
  if (IS("skip")) return tfo_data_skip_computed(s, d, count);
  if (IS("shard")) return tfo_data_shard_computed(s, d, count, computed(s, b % a));
  if (IS("shuffle")) return tfo_data_shuffle_computed(s, d, count, .seed = b, .reshuffle = false);
  if (IS("batch")) return tfo_data_batch_computed(s, d, count);
  if (IS("padded_batch")) return tfo_data_padded_batch_computed(s, d, count);
  if (IS("window")) return tfo_data_window_computed(s, d, count, .shift = b, .stack = true);
  return NULL;
}

static TfoData *everyday_step(TfoScope *s, const char *name, TfoData *d, const int64_t *n) {
  TfoOutput first = tfo_i64(s, n[0]);
  if (IS("window") || IS("windows")) {
    d = tfo_data_window(s, d, n[0], .shift = n[1], .stride = n[2], .drop_remainder = n[3],
                        .stack = IS("window"));
    return IS("window") ? d : tfo_data_map(s, d, digest_window, NULL);
  }
  if (IS("group")) return tfo_data_group_by_window(s, d, remainder_of, first_two, &first, n[1]);
  if (IS("reducer"))
    return tfo_data_group_by_reducer(s, d, remainder_of, TFO_OUTPUTS(first), accumulate, &first);
  if (IS("bucket"))
    return tfo_data_bucket_by_sequence_length(s, d, size_of_first, NULL, TFO_INTS(n[0], 4),
                                              TFO_INTS(n[1], 3, 2), .pad_to_bucket_boundary = n[2],
                                              .drop_remainder = n[3]);
  if (IS("resample")) {
    TfoFloats given = TFO_FLOATS(0.5f, 0.25f, 0.25f);
    TfoOutput three = tfo_i64(s, 3);
    TfoFloats target = {n[1] ? (float[]){0.2f, 0.1f, 0.7f} : (float[]){0.5f, 0.5f, 0}, 3};
    return tfo_data_rejection_resample(s, d, remainder_of, &three, target, .seed = n[0],
                                       .initial_dist = n[2] ? given : TFO_NO_FLOATS);
  }
  if (IS("scan")) return tfo_data_scan(s, d, TFO_OUTPUTS(first), running_sum, NULL);
  if (IS("enumerate")) return tfo_data_enumerate(s, d, .start = n[0]);
  if (IS("uneven")) return uneven(s, d, n[0], n[1], n[2]);
  return NULL;
}

static TfoData *step(TfoScope *s, const char *name, TfoData *d) {
  int64_t a = number(), b = number(), c = number(), e = number();
  const char *prefix = "computed_";
  if (strncmp(name, prefix, strlen(prefix)) == 0)
    return counted_step(s, name + strlen(prefix), d, a, b);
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
  return everyday_step(s, name, d, (int64_t[]){a, b, c, e});
}

static TfoData *combination(TfoScope *s, const char *name, const TfoData *x, const TfoData *y) {
  if (IS("zip")) return tfo_data_zip(s, x, y);
  if (IS("concatenate")) return tfo_data_concatenate(s, x, y);
  if (IS("zip_all"))
    return tfo_data_zip_all(
        s, TFO_DATASETS(
               x, tfo_data_range_computed(s, computed(s, 2), computed(s, 99), computed(s, 3)), y));
  if (!IS("sample") && !IS("choose")) return NULL;
  int64_t a = number(), stop = number();
  if (IS("sample"))
    return tfo_data_sample_from_datasets(s, TFO_DATASETS(x, y),
                                         .weights = a % 2 ? TFO_FLOATS(3, 1) : TFO_NO_FLOATS,
                                         .seed = a, .stop_on_empty_dataset = stop);
  TfoData *turns = tfo_data_slices(s, TFO_OUTPUTS(tfo_i64s(s, TFO_INTS(0, 1, 1))));
  return tfo_data_choose_from_datasets(s, TFO_DATASETS(x, y), tfo_data_repeat(s, turns, a),
                                       .stop_on_empty_dataset = stop);
}

static TfoData *build(TfoScope *s, char *program) {
  TfoData *stack[64] = {0}, **top = stack;
  for (const char *name = strtok(program, " \n"); name; name = word()) {
    TfoData *made = source(s, name);
    if (made)
      *++top = made;
    else if ((made = combination(s, name, top[-1], top[0])))
      *--top = made;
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

static void print_measures(TfoScope *s, const char *program) {
  char *words = strdup(program);
  TfoData *d = build(s, words);
  TfoTensor *measures =
      evaluate(s, tfo_pack(s, TFO_OUTPUTS(tfo_data_cardinality(s, d), digest(s, d))));
  printf("%.0f %.0f\n", element(measures, 0), element(measures, 1));
  tfo_tensor_free(measures);
  free(words);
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
  print_measures(s, program);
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
