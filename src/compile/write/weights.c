#include "compile/write/weights.h"

#include <inttypes.h>
#include <zlib.h>

#include "base/checksum.h"
#include "base/error.h"
#include "base/map.h"
#include "compile/write/halves.h"
#include "native/program.h"

typedef struct WeightsHead {
  char mark[16];
  uint64_t size;
  uint32_t checksums[2];
} WeightsHead;

typedef struct Block {
  uint8_t *data;
  size_t size;
  Map by_checksum; /* where some constant of that checksum and size starts */
} Block;

static const char *reader_of(const Plan *plan, size_t constant) {
  for (size_t at = 0; at < plan->step_count; at++)
    for (int i = 0; i < STEP_OPERANDS; i++) {
      Place place = plan->steps[at].places[i];
      if (place.space == SPACE_CONSTANT && place.index == constant) return plan->steps[at].name;
    }
  return "a constant";
}

static TfoError *append(Block *block, const Plan *plan, size_t index, bool as_halves,
                        int64_t *offset) {
  const PlanConstant *constant = &plan->constants[index];
  bool rounds = as_halves && constant->is_weights;
  size_t bytes = (size_t)constant->bytes / (rounds ? 2 : 1);
  size_t alignment = bytes < NATIVE_ALIGNMENT ? sizeof(int64_t) : NATIVE_ALIGNMENT;
  uint8_t *start = block->data + (block->size + alignment - 1) / alignment * alignment;
  float culprit;
  if (!rounds)
    memcpy(start, constant->data, bytes);
  else if (!halves_round(constant->data, (int64_t)bytes / 2, (uint16_t *)start, &culprit))
    return error_invalid("%s has the weight %g, which is too large for a half",
                         reader_of(plan, index), culprit);

  int checksum = (int)checksum_extend((uint32_t)bytes, start, bytes);
  uint8_t *earlier = map_get_at(&block->by_checksum, block, checksum).pointer;
  if (earlier && earlier + bytes <= start && memcmp(earlier, start, bytes) == 0) {
    memset(start, 0, bytes);
    *offset = earlier - block->data;
    return NULL;
  }
  *offset = start - block->data;
  block->size = (size_t)*offset + bytes;
  return map_put_at(&block->by_checksum, block, checksum, (MapValue){start, 0}) ? NULL
                                                                                : error_no_memory();
}

TfoError *weights_gather(Arena *arena, const Plan *plan, bool as_halves, Weights *weights) {
  size_t most = WEIGHTS_HEAD_BYTES;
  for (size_t i = 0; i < plan->constant_count; i++)
    most += (size_t)plan->constants[i].bytes + NATIVE_ALIGNMENT;
  Block block = {.data = arena_alloc(arena, most, 1), .size = WEIGHTS_HEAD_BYTES};
  weights->offsets = arena_alloc(arena, plan->constant_count, sizeof *weights->offsets);
  if (!block.data || !weights->offsets) return error_no_memory();
  TfoError *error = NULL;
  for (size_t i = 0; !error && i < plan->constant_count; i++)
    error = append(&block, plan, i, as_halves, &weights->offsets[i]);
  map_free(&block.by_checksum);
  if (error) return error;

  const uint8_t *body = block.data + WEIGHTS_HEAD_BYTES;
  size_t size = block.size - WEIGHTS_HEAD_BYTES;
  WeightsHead head = {.size = block.size,
                      .checksums = {checksum_of(body, size), (uint32_t)crc32_z(0, body, size)}};
  memcpy(head.mark, "tfops weights 1\n", sizeof head.mark);
  memcpy(block.data, &head, sizeof head);
  weights->block = (TfoBytes){block.data, block.size};
  return NULL;
}
