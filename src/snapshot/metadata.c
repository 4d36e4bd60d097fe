#include "snapshot/metadata.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "base/file.h"
#include "base/message.h"
#include "snapshot.pb-c.h"

enum { SHARD_VERSION = 1, MICROSECONDS = 1000000 };

/* In place of the engine's hash of the graph, which no reader looks at. */
static const char our_mark[] = "tfops";

static bool metadata_fits(const Pb__SnapshotMetadata *message, TfoSpecs specs) {
  if (message->version != SHARD_VERSION || message->n_dtype != specs.count) return false;
  for (size_t i = 0; i < specs.count; i++)
    if (message->dtype[i] != (int32_t)specs.data[i].dtype) return false;
  return true;
}

static TfoError *read_bytes(int folder, TfoBytes *bytes) {
  int file = openat(folder, METADATA_FILE, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (file < 0 && errno == ENOENT) return error_new(TFO_DATA_LOSS, METADATA_FILE " is missing");
  if (file < 0) return error_from_errno("cannot open " METADATA_FILE);
  TfoError *error = file_read_open(file, METADATA_FILE, MESSAGE_LIMIT, bytes);
  close(file);
  return error;
}

static TfoError *parse(Arena *arena, TfoBytes bytes, const Request *request, Metadata *metadata) {
  Pb__SnapshotMetadata *message;
  TRY(message_unpack_in(arena, &pb__snapshot_metadata__descriptor, bytes, &message));
  if (!message || !bytes.size) return error_new(TFO_DATA_LOSS, METADATA_FILE " cannot be parsed");
  *metadata = (Metadata){
      .is_ours = message->graph_hash && strcmp(message->graph_hash, our_mark) == 0,
      .is_finished = message->finalized,
      .fits = metadata_fits(message, request->specs),
      .created_seconds = message->creation_timestamp / MICROSECONDS,
  };
  return NULL;
}

TfoError *metadata_read(int folder, const Request *request, Metadata *metadata) {
  TfoBytes bytes = {0};
  TRY(read_bytes(folder, &bytes));
  Arena arena = {0};
  TfoError *error = parse(&arena, bytes, request, metadata);
  arena_free(&arena);
  tfo_bytes_free(&bytes);
  return error;
}

TfoError *metadata_pack(Arena *arena, const Request *request, TfoBytes *bytes) {
  Pb__SnapshotMetadata message = PB__SNAPSHOT_METADATA__INIT;
  message.graph_hash = (char *)our_mark;
  message.run_id = (char *)RUN_FOLDER;
  message.has_creation_timestamp = message.has_version = message.has_finalized = true;
  message.creation_timestamp = (int64_t)time(NULL) * MICROSECONDS;
  message.version = SHARD_VERSION;
  message.finalized = true;
  message.n_dtype = request->specs.count;
  message.dtype = arena_alloc(arena, message.n_dtype, sizeof *message.dtype);
  if (!message.dtype) return error_no_memory();
  for (size_t i = 0; i < message.n_dtype; i++) message.dtype[i] = request->specs.data[i].dtype;
  return message_pack_in(arena, &message.base, bytes);
}
