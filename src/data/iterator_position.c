/* Saving and restoring an iterator's position. The engine trusts the state that it is given, so the
 * file carries a checksum and the lineage of its dataset. */
#include <crc32c/crc32c.h>
#include <string.h>
#include <tfops/tensor.h>

#include "base/file.h"
#include "base/message.h"
#include "data/iterator.h"
#include "data/released/position.h"
#include "position.pb-c.h"

static const char format[] = "tfops iterator position";
enum { VERSION = 1 };

static TfoError *pack_position(uint32_t lineage, TfoBytes state, TfoBytes *contents) {
  if (!state.size || state.size > MESSAGE_LIMIT - 64)
    return error_new(TFO_RESOURCE_EXHAUSTED, "the iterator's buffers exceed 2 GiB");
  Pb__Position position = PB__POSITION__INIT;
  position.format = (char *)format;
  position.version = VERSION;
  position.lineage = lineage;
  position.state = (ProtobufCBinaryData){state.size, (uint8_t *)state.data};
  position.checksum = crc32c_value(state.data, state.size);
  return message_append((TfoBytes){0}, &position.base, contents);
}

TfoError *tfo_data_save_bytes(TfoDataIterator *it, TfoSession *session, TfoBytes *position) {
  if (!position) return error_invalid("tfo_data_save_bytes: position is NULL");
  *position = (TfoBytes){0};
  TRY(iterator_check(it, session));
  if (it->data->has_snapshot)
    return error_new(TFO_UNIMPLEMENTED, "a position inside a snapshot cannot be saved");
  TfoTensor *state = NULL;
  TRY(iterator_serve(it, session, SAVE, TFO_NO_FEEDS, &state));
  TfoError *error = pack_position(it->data->lineage, tfo_tensor_string(state, 0), position);
  tfo_tensor_free(state);
  return error;
}

TfoError *tfo_data_save(TfoDataIterator *it, TfoSession *session, const char *path) {
  if (!path) return error_invalid("tfo_data_save: the path is NULL");
  TfoBytes position;
  TRY(tfo_data_save_bytes(it, session, &position));
  TfoError *error = file_replace(path, position);
  tfo_bytes_free(&position);
  return error;
}

/* Free the result with tfo_bytes_free. */
static TfoError *migrate(TfoBytes released, TfoBytes *current) {
  Arena arena = {0};
  IteratorState *state;
  TfoError *error = state_parse(&arena, released, &state);
  if (!error) released_readers_migrate(state);
  if (!error) error = state_serialize(state, current);
  arena_free(&arena);
  return error;
}

static TfoError *restore(TfoDataIterator *it, TfoSession *session, const Pb__Position *position) {
  if (!position || strcmp(position->format, format) != 0)
    return error_new(TFO_DATA_LOSS, "not an iterator's position, or a damaged one");
  if (position->version != VERSION)
    return error_new(TFO_UNIMPLEMENTED, "format version %u is not known", position->version);
  if (position->checksum != crc32c_value(position->state.data, position->state.len))
    return error_new(TFO_DATA_LOSS, "damaged: the checksum does not match");
  if (position->lineage != it->data->lineage)
    return error_invalid("saved from a dataset with other steps");
  TfoTensor *state;
  TfoBytes migrated;
  TRY(migrate((TfoBytes){position->state.data, position->state.len}, &migrated));
  TfoError *error = tfo_tensor_from_bytes(TFO_SCALAR, &migrated, &state);
  tfo_bytes_free(&migrated);
  TRY(error);
  error = iterator_serve(it, session, RESTORE, TFO_FEEDS({it->position, state}), NULL);
  tfo_tensor_free(state);
  return error;
}

TfoError *tfo_data_restore_bytes(TfoDataIterator *it, TfoSession *session, TfoBytes bytes) {
  TRY(iterator_check(it, session));
  Pb__Position *position = bytes.data ? pb__position__unpack(NULL, bytes.size, bytes.data) : NULL;
  TfoError *error = restore(it, session, position);
  pb__position__free_unpacked(position, NULL);
  return error;
}

TfoError *tfo_data_restore(TfoDataIterator *it, TfoSession *session, const char *path) {
  TRY(iterator_check(it, session));
  if (!path) return error_invalid("tfo_data_restore: the path is NULL");
  TfoBytes contents;
  TRY(file_read(path, MESSAGE_LIMIT, &contents));
  TfoError *error = tfo_data_restore_bytes(it, session, contents);
  tfo_bytes_free(&contents);
  return error_prefix(error, "%s", path);
}
