/* Stretches go from the end of the batch to its start, since the lookup has left its last rows in
 * the cache. In a large table they hold most of the hits, so few need sorting. */
#include "math/hits.h"

#include <stdlib.h>
#include <string.h>

/* Two bits for each id, less its high bits: whether it came once, and again. Ids that share their
 * bits pass for repeated, which costs only time. */
typedef struct Tally {
  uint8_t *marks;
  uint32_t mask;
} Tally;

enum { PLACES_PER_HIT = 8, PLACES_PER_BYTE = 4, ONCE = 0x01, AGAIN = 0x10 };

static Tally tally_new(size_t rows, size_t hit_count) {
  size_t places = PLACES_PER_BYTE;
  while (places < rows && places < PLACES_PER_HIT * hit_count) places *= 2;
  return (Tally){calloc(places / PLACES_PER_BYTE, 1), (uint32_t)(places - 1)};
}

static void tally_add(Tally tally, const Bags *bags) {
  const uint32_t *ids = bags->ids;
  for (size_t i = 0, count = bags_id_count(bags); i < count; i++) {
    uint8_t *mark = &tally.marks[(ids[i] & tally.mask) / PLACES_PER_BYTE];
    unsigned once = ONCE << ids[i] % PLACES_PER_BYTE;
    *mark |= once | (*mark & once) * AGAIN;
  }
}

static inline bool is_repeated(Tally tally, uint32_t id) {
  return tally.marks[(id & tally.mask) / PLACES_PER_BYTE] >> id % PLACES_PER_BYTE & AGAIN;
}

/* The first two grow downward, and point to the last that was added. */
typedef struct Piles {
  uint32_t *ids;
  Stretch *stretches;
  Hit *repeated;
} Piles;

/* What decides where a hit goes: the tally if it has marks, or else the set of its row. */
typedef struct Dealer {
  Tally tally;
  uint64_t part, parts;
} Dealer;

/* By a hash, since the rows that are hit most are often the first. */
static inline bool is_in_part(Dealer dealer, uint32_t id) {
  return (uint32_t)(id * UINT32_C(0x9e3779b1)) * dealer.parts >> 32 == dealer.part;
}

/* A hit is written whether or not its pile then grows, since a branch could not be foreseen. */
static inline Piles deal_stretch(Piles piles, Dealer dealer, Stretch given, size_t count) {
  const uint32_t *before = piles.ids;
  if (dealer.tally.marks) {
    for (size_t i = 0; i < count; i++) {
      uint32_t id = given.ids[i];
      size_t repeated = is_repeated(dealer.tally, id);
      piles.ids[-1] = id;
      *piles.repeated = (Hit){id, given.bag, given.weight};
      piles.ids -= 1 - repeated;
      piles.repeated += repeated;
    }
  } else {
    for (size_t i = 0; i < count; i++) {
      uint32_t id = given.ids[i];
      piles.ids[-1] = id;
      piles.ids -= dealer.parts == 1 || is_in_part(dealer, id);
    }
  }
  piles.stretches[-1] = (Stretch){piles.ids, given.bag, given.weight};
  piles.stretches -= piles.ids != before;
  return piles;
}

static Piles deal_feature(Piles piles, Dealer dealer, const Bags *bags, uint32_t first_bag) {
  for (uint32_t bag = 0; bag < bags->count; bag++) {
    size_t start = bags->starts[bag], end = bags->starts[bag + 1];
    float scale = bags->scales ? bags->scales[bag] : 1;
    if (!bags->weights)
      piles = deal_stretch(piles, dealer, (Stretch){bags->ids + start, first_bag + bag, scale},
                           end - start);
    for (size_t i = start; bags->weights && i < end; i++)
      piles = deal_stretch(piles, dealer,
                           (Stretch){bags->ids + i, first_bag + bag, bags->weights[i] * scale}, 1);
  }
  return piles;
}

/* hits->repeated has room for all, if there is a tally. */
static bool deal(Hits *hits, Source source, Dealer dealer) {
  const Bags *end = source.features + source.feature_count;
  size_t most_ids = source_id_count(source), most_stretches = 1;
  for (const Bags *bags = source.features; bags < end; bags++)
    if (bags->table == source.table)
      most_stretches += bags->weights ? bags_id_count(bags) : bags->count;
  uint32_t *ids = hits->memory[0] = malloc((most_ids + MAX_LOOK_AHEAD) * sizeof *ids);
  Stretch *stretches = hits->memory[1] =
      malloc((most_stretches + MAX_LOOK_AHEAD) * sizeof *stretches);
  if (!ids || !stretches) return false;

  Piles piles = {ids + most_ids, stretches + most_stretches, hits->repeated};
  memset(piles.ids, 0, MAX_LOOK_AHEAD * sizeof *ids);
  for (int i = 0; i < MAX_LOOK_AHEAD; i++) piles.stretches[i] = (Stretch){.ids = piles.ids};
  uint32_t first_bag = 0;
  for (const Bags *bags = source.features; bags < end; bags++) {
    if (bags->table != source.table) continue;
    piles = deal_feature(piles, dealer, bags, first_bag);
    first_bag += (uint32_t)bags->count;
  }
  hits->stretches = piles.stretches;
  hits->stretch_count = stretches + most_stretches - piles.stretches;
  if (hits->repeated) hits->repeated_count = piles.repeated - hits->repeated;
  return true;
}

/* A stable radix sort, which also makes the update walk the table upward. */
enum { MAX_DIGIT_BITS = 11 };

typedef struct Digits {
  int count;
  int bits;
} Digits;

static Digits digits_for(size_t rows) {
  int bits = 1;
  while ((rows - 1) >> bits) bits++;
  int count = (bits + MAX_DIGIT_BITS - 1) / MAX_DIGIT_BITS;
  return (Digits){count, (bits + count - 1) / count};
}

static void sort_by_digit(const Hit *from, size_t count, int shift, int bits, Hit *restrict to) {
  uint32_t mask = (1U << bits) - 1, places[1 << MAX_DIGIT_BITS];
  memset(places, 0, sizeof *places << bits);
  for (size_t i = 0; i < count; i++) places[from[i].id >> shift & mask]++;
  for (uint32_t value = 0, place = 0; value <= mask; value++) {
    uint32_t with_value = places[value];
    places[value] = place;
    place += with_value;
  }

  /* The hits go to too many places at once for the processor to foresee, so each asks for its next
   * cache line. */
  for (size_t i = 0; i < count; i++) {
    Hit *place = to + places[from[i].id >> shift & mask]++;
    __builtin_prefetch(place + 6, 1);
    *place = from[i];
  }
}

/* The digits move the hits back and forth between two halves. Returns the one that they end in. */
static Hit *sort_hits(Hit *hits, size_t count, size_t rows, Hit *spare) {
  Digits digits = digits_for(rows);
  for (int digit = 0; count && digit < digits.count; digit++) {
    Hit *from = hits;
    sort_by_digit(from, count, digit * digits.bits, digits.bits, spare);
    hits = spare;
    spare = from;
  }
  return hits;
}

size_t source_id_count(Source source) {
  size_t count = 0;
  for (size_t i = 0; i < source.feature_count; i++)
    if (source.features[i].table == source.table) count += bags_id_count(&source.features[i]);
  return count;
}

bool hits_group(Hits *hits, Source source, size_t rows) {
  size_t count = source_id_count(source), half = count + MAX_LOOK_AHEAD;
  hits->repeated = hits->memory[2] = malloc(2 * half * sizeof(Hit));
  Tally tally = hits->repeated ? tally_new(rows, count) : (Tally){0};
  if (!tally.marks) return false;
  for (size_t i = 0; i < source.feature_count; i++)
    if (source.features[i].table == source.table) tally_add(tally, &source.features[i]);
  bool is_dealt = deal(hits, source, (Dealer){.tally = tally});
  free(tally.marks);
  if (!is_dealt) return false;
  hits->repeated = sort_hits(hits->repeated, hits->repeated_count, rows, hits->repeated + half);
  memset(hits->repeated + hits->repeated_count, 0, MAX_LOOK_AHEAD * sizeof(Hit));
  return true;
}

bool hits_list(Hits *hits, Source source, size_t part, size_t parts) {
  return deal(hits, source, (Dealer){.part = part, .parts = parts});
}

void hits_free(Hits *hits) {
  for (size_t i = 0; i < sizeof hits->memory / sizeof *hits->memory; i++) free(hits->memory[i]);
}
