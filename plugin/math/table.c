#include "math/table.h"

#include <stdlib.h>
#include <sys/mman.h>

enum { CACHE_LINE = 64, HUGE_PAGE = 2 << 20 };

int rule_plane_count(Rule rule) {
  static const int slots[RULE_COUNT] = {
      [RULE_MOMENTUM] = 1,         [RULE_ADAGRAD] = 1,  [RULE_ADAGRAD_MOMENTUM] = 2,
      [RULE_PROXIMAL_ADAGRAD] = 1, [RULE_ADADELTA] = 2, [RULE_RMSPROP] = 2,
      [RULE_CENTERED_RMSPROP] = 3, [RULE_ADAM] = 2,     [RULE_FTRL] = 2};
  return 1 + slots[rule];
}

/* Rows are read at random, so with small pages nearly every one would miss the TLB. */
static float *plane_new(size_t size) {
  bool large = size >= 2 * (size_t)HUGE_PAGE;
  void *plane = NULL;
  if (posix_memalign(&plane, large ? HUGE_PAGE : CACHE_LINE, size) != 0) return NULL;
  if (large) madvise(plane, size - size % HUGE_PAGE, MADV_HUGEPAGE);
  return plane;
}

bool table_allocate(Table *table, Fault *fault) {
  size_t size = table->rows * table->width * sizeof(float);
  for (int i = 0; i < rule_plane_count(table->optimizer.rule); i++) {
    table->planes[i] = plane_new(size);
    if (!table->planes[i])
      return fault_set(fault, FAULT_EXHAUSTED, "no memory for %zu bytes", size);
  }
  return true;
}

void table_free(Table *table) {
  for (int i = 0; i < TABLE_MAX_PLANES; i++) free(table->planes[i]);
}
