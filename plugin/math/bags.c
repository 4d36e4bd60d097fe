#include "math/bags.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* In place of the bag of an id that lies past the end of its sequence. */
#define DROPPED UINT32_MAX

static inline int64_t integer_at(Numbers numbers, size_t i) {
  return numbers.wide ? ((const int64_t *)numbers.data)[i] : ((const int32_t *)numbers.data)[i];
}

static inline float float_at(Numbers numbers, size_t i) {
  return numbers.wide ? (float)((const double *)numbers.data)[i] : ((const float *)numbers.data)[i];
}

static bool check_counts(const Feature *feature, Fault *fault) {
  size_t count = feature->ids.count;
  if (count > BATCH_LIMIT) return fault_invalid(fault, "it has more than %d ids", BATCH_LIMIT);
  if (feature->weights.count && feature->sequence_length)
    return fault_invalid(fault, "a sequence feature takes no weights");
  if (feature->weights.count && feature->weights.count != count)
    return fault_invalid(fault, "it has %zu weights for %zu ids", feature->weights.count, count);
  if (!feature->samples.count) {
    if (count == 0 || count == feature->examples) return true;
    return fault_invalid(fault,
                         "with no sample indices it needs an id for each of %zu examples, "
                         "but has %zu",
                         feature->examples, count);
  }
  if (feature->columns && feature->samples.count != count * feature->columns)
    return fault_invalid(fault, "it has %zu sample indices for %zu ids",
                         feature->samples.count / feature->columns, count);
  return true;
}

static bool check_splits(const Feature *feature, Fault *fault) {
  Numbers splits = feature->samples;
  if (splits.count != feature->examples + 1)
    return fault_invalid(fault, "it has %zu row splits, but %zu examples need %zu", splits.count,
                         feature->examples, feature->examples + 1);
  for (size_t i = 1; i < splits.count; i++)
    if (integer_at(splits, i) < integer_at(splits, i - 1))
      return fault_invalid(fault, "its row splits fall from %" PRId64 " to %" PRId64,
                           integer_at(splits, i - 1), integer_at(splits, i));
  int64_t first = integer_at(splits, 0);
  int64_t last = integer_at(splits, feature->examples);
  if (first == 0 && last == (int64_t)feature->ids.count) return true;
  return fault_invalid(fault,
                       "its row splits run from %" PRId64 " to %" PRId64 ", not from 0 to %zu",
                       first, last, feature->ids.count);
}

/* The loops have no branch, so that they vectorize: a bad id sets the top bit of `bad`. */
static bool copy_ids(const Feature *feature, uint32_t *restrict ids, Fault *fault) {
  Numbers given = feature->ids;
  uint64_t last = feature->table_rows - 1;
  uint64_t bad = 0;
  for (size_t i = 0; i < given.count; i++) {
    uint64_t id = (uint64_t)integer_at(given, i);
    bad |= id | (last - id);
    ids[i] = (uint32_t)id;
  }
  if (bad >> 63 == 0) return true;
  size_t i = 0;
  while (i + 1 < given.count && (uint64_t)integer_at(given, i) <= last) i++;
  return fault_invalid(fault, "id %" PRId64 " is not in [0, %zu)", integer_at(given, i),
                       feature->table_rows);
}

/* The first id from `i` on that is not of the example, or the count of ids. */
static inline size_t skip_example(const Feature *feature, size_t i, uint64_t example) {
  enum { STRIDE = 8, LEAD = 256 };
  size_t count = feature->ids.count, columns = feature->columns;

  /* The indices of a sparse value are twice the size of its ids, so they get a loop of their own.
   */
  for (const uint64_t *pairs = feature->samples.data;
       feature->samples.wide && columns == 2 && count - i >= STRIDE; i += STRIDE) {
    uint64_t others = 0;
    __builtin_prefetch(pairs + 2 * (i + LEAD));
    __builtin_prefetch(pairs + 2 * (i + LEAD) + STRIDE);
    for (size_t j = i; j < i + STRIDE; j++) others |= pairs[2 * j] ^ example;
    if (others) break;
  }
  while (i < count && (uint64_t)integer_at(feature->samples, i * columns) == example) i++;
  return i;
}

/* Finds the starts if the ids come bag by bag, as they nearly always do. */
static bool find_starts(const Feature *feature, uint32_t *restrict starts) {
  Numbers samples = feature->samples;
  size_t count = feature->ids.count;
  if (feature->sequence_length || feature->rank > 1 || !samples.count) return false;
  if (!feature->columns) {
    for (size_t i = 0; i < samples.count; i++) starts[i] = (uint32_t)integer_at(samples, i);
    return true;
  }
  uint64_t bag = 0;
  starts[0] = 0;
  for (size_t i = 0; (i = skip_example(feature, i, bag)) < count;) {
    uint64_t sample = (uint64_t)integer_at(samples, i * feature->columns);
    if (sample < bag || sample >= feature->examples) return false;
    while (bag < sample) starts[++bag] = (uint32_t)i;
  }
  while (bag < feature->examples) starts[++bag] = (uint32_t)count;
  return true;
}

static bool example_from_indices(const Feature *feature, size_t i, uint32_t *example,
                                 Fault *fault) {
  size_t first = i * feature->columns;
  size_t rank = feature->rank ? feature->rank : 1;
  *example = 0;
  for (size_t axis = 0; axis < rank; axis++) {
    int64_t size = feature->rank ? feature->shape[axis] : (int64_t)feature->examples;
    int64_t index = integer_at(feature->samples, first + axis);

    /* TensorFlow writes position p of a sequence as [example, p, 0], without cutting it short. */
    if (axis == 1 && rank == 2 && feature->columns == 3 && index >= size &&
        integer_at(feature->samples, first + 2) == 0) {
      *example = DROPPED;
      return true;
    }
    if (index < 0 || index >= size)
      return fault_invalid(fault, "sample index %" PRId64 " is not in [0, %" PRId64 ")", index,
                           size);
    *example = (uint32_t)(*example * size + index);
  }
  return true;
}

static bool find_examples(const Feature *feature, uint32_t *examples, Fault *fault) {
  uint32_t example = 0;
  for (size_t i = 0; i < feature->ids.count; i++) {
    if (!feature->samples.count) {
      example = (uint32_t)i;
    } else if (!feature->columns) {
      while (integer_at(feature->samples, example + 1) <= (int64_t)i) example++;
    } else if (!example_from_indices(feature, i, &example, fault)) {
      return false;
    }
    examples[i] = example;
  }
  return true;
}

/* Turns each id's example into its bag. Where no index gives its position, ids take the positions
 * of their example in turn, which `seen` counts. */
static bool find_positions(const Feature *feature, uint32_t *targets, uint32_t *seen,
                           Fault *fault) {
  int64_t length = (int64_t)feature->sequence_length;
  bool indexed = feature->samples.count && feature->columns > 1;
  memset(seen, 0, feature->examples * sizeof *seen);
  for (size_t i = 0; i < feature->ids.count; i++) {
    int64_t position =
        indexed ? integer_at(feature->samples, i * feature->columns + 1) : seen[targets[i]]++;
    if (position < 0) return fault_invalid(fault, "position %" PRId64 " is negative", position);
    targets[i] = position < length ? (uint32_t)(targets[i] * length + position) : DROPPED;
  }
  return true;
}

/* A stable counting sort, so that ids are added in the order they came. */
static void sort_into_bags(Bags *bags, const Feature *feature, const uint32_t *targets,
                           const uint32_t *ids) {
  size_t count = feature->ids.count;
  memset(bags->starts, 0, (bags->count + 1) * sizeof *bags->starts);
  for (size_t i = 0; i < count; i++)
    if (targets[i] != DROPPED) bags->starts[targets[i]]++;
  for (size_t bag = 0; bag < bags->count; bag++) bags->starts[bag + 1] += bags->starts[bag];
  for (size_t i = count; i-- > 0;) {
    if (targets[i] == DROPPED) continue;
    uint32_t place = --bags->starts[targets[i]];
    bags->ids[place] = ids[i];
    if (bags->weights) bags->weights[place] = float_at(feature->weights, i);
  }
}

static bool fill_in_any_order(Bags *bags, const Feature *feature, Fault *fault) {
  size_t count = feature->ids.count;
  uint32_t *targets = calloc(2 * count + 1, sizeof *targets);
  if (!targets) return fault_no_memory(fault);
  uint32_t *ids = targets + count;
  bool ok = copy_ids(feature, ids, fault) && find_examples(feature, targets, fault) &&
            (!feature->sequence_length || find_positions(feature, targets, bags->starts, fault));
  if (ok) sort_into_bags(bags, feature, targets, ids);
  free(targets);
  return ok;
}

static bool fill_in_order(Bags *bags, const Feature *feature, Fault *fault) {
  for (size_t i = 0; i < feature->weights.count; i++)
    bags->weights[i] = float_at(feature->weights, i);
  return copy_ids(feature, bags->ids, fault);
}

static void find_scales(Bags *bags, Combiner combiner) {
  for (size_t bag = 0; bag < bags->count; bag++) {
    double total = bags->weights ? 0 : bags->starts[bag + 1] - bags->starts[bag];
    for (size_t i = bags->starts[bag]; bags->weights && i < bags->starts[bag + 1]; i++) {
      double weight = bags->weights[i];
      total += combiner == COMBINER_MEAN ? weight : weight * weight;
    }
    double divisor = combiner == COMBINER_MEAN ? total : sqrt(total);
    bags->scales[bag] = divisor == 0 ? 0 : (float)(1 / divisor);
  }
}

bool bags_fill(Bags *bags, const Feature *feature, Fault *fault) {
  if (!check_counts(feature, fault)) return false;
  if (feature->samples.count && !feature->columns && !check_splits(feature, fault)) return false;

  size_t count = feature->ids.count;
  bool scaled = feature->combiner != COMBINER_SUM && !feature->sequence_length;
  bags->count = feature->examples * (feature->sequence_length ? feature->sequence_length : 1);
  bags->starts = malloc((bags->count + 1) * sizeof *bags->starts);
  bags->ids = malloc((count + MAX_LOOK_AHEAD) * sizeof *bags->ids);
  bags->weights = feature->weights.count ? malloc(count * sizeof *bags->weights) : NULL;
  bags->scales = scaled ? malloc(bags->count * sizeof *bags->scales) : NULL;
  if (!bags->starts || !bags->ids || (feature->weights.count && !bags->weights) ||
      (scaled && !bags->scales))
    return fault_no_memory(fault);

  if (!(find_starts(feature, bags->starts) ? fill_in_order : fill_in_any_order)(bags, feature,
                                                                                fault))
    return false;
  memset(bags->ids + bags_id_count(bags), 0, MAX_LOOK_AHEAD * sizeof *bags->ids);
  if (scaled) find_scales(bags, feature->combiner);
  return true;
}

void bags_free(Bags *bags) {
  free(bags->starts);
  free(bags->ids);
  free(bags->weights);
  free(bags->scales);
}
