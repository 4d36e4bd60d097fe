#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "io/npy.h"
#include "tensor/shape.h"
#include "weights/npz.h"

/* NumPy's own limit on a header; and the most that deflate can make of one byte. */
enum { MAX_HEADER = 10000 + NPY_START_SIZE, DEFLATE_RATIO = 1032 };

static void discard_archive(void *archive) { zip_discard(archive); }

/* libzip closes the stream that it is given, so that has a descriptor of its own. */
static TfoError *open_archive(TfoWeights *weights, WeightsFile file) {
  int descriptor = fcntl(file.descriptor, F_DUPFD_CLOEXEC, 0);
  FILE *stream = descriptor < 0 ? NULL : fdopen(descriptor, "rb");
  if (!stream) {
    TfoError *error = error_from_errno("cannot read the file");
    if (descriptor >= 0) close(descriptor);
    return error;
  }
  zip_error_t fault;
  zip_error_init(&fault);
  zip_source_t *source = zip_source_filep_create(stream, 0, -1, &fault);
  if (!source) fclose(stream);
  weights->archive = source ? zip_open_from_source(source, ZIP_RDONLY, &fault) : NULL;
  TfoError *error = weights->archive ? NULL : npz_error(&fault);
  zip_error_fini(&fault);
  if (error) zip_source_free(source);
  if (error) return error;
  return arena_defer(&weights->arena, discard_archive, weights->archive) ? NULL : error_no_memory();
}

static TfoError *read_exactly(zip_file_t *member, char *data, size_t size) {
  for (size_t done = 0; done < size;) {
    zip_int64_t step = zip_fread(member, data + done, size - done);
    if (step < 0) return npz_error(zip_file_get_error(member));
    if (step == 0) return error_new(TFO_DATA_LOSS, "it is shorter than the archive says");
    done += (size_t)step;
  }
  return NULL;
}

static TfoError *read_header(zip_file_t *member, size_t size, NpyHeader *header) {
  char bytes[MAX_HEADER];
  size_t start = size < NPY_START_SIZE ? size : NPY_START_SIZE, length;
  TRY(read_exactly(member, bytes, start));
  TRY(npy_header_size((TfoBytes){bytes, start}, &length));
  if (length > size) length = size;
  if (length > MAX_HEADER)
    return error_new(TFO_OUT_OF_RANGE, "its header has %zu bytes, past the limit of %d", length,
                     MAX_HEADER);
  if (length > start) TRY(read_exactly(member, bytes + start, length - start));
  TRY(npy_header_read((TfoBytes){bytes, length}, header, &(TfoBytes){0}));
  return npy_check_size(header, size - length);
}

/* An array that no tensor can hold is listed all the same, so that the others can be read. */
static TfoError *add_array(TfoWeights *weights, const zip_stat_t *info) {
  char *key = arena_text(&weights->arena, info->name, strlen(info->name) - strlen(NPY_ENDING));
  if (!key) return error_no_memory();
  zip_file_t *member = zip_fopen_index(weights->archive, info->index, 0);
  if (!member) return npz_error(zip_get_error(weights->archive));
  NpyHeader header = {0};
  TfoError *fault = read_header(member, info->size, &header);
  zip_fclose(member);
  if (fault && tfo_error_code(fault) != TFO_UNIMPLEMENTED) return fault;
  TfoSpec spec = {header.dtype, {header.dims, header.rank}};
  if (fault) spec = (TfoSpec){TFO_NO_DTYPE, TFO_UNKNOWN_SHAPE};
  TfoError *error = weights_add(
      weights, (WeightsEntry){key, spec, tfo_error_message(fault), -1, info->index, info->size});
  tfo_error_free(fault);
  return error;
}

/* macOS's archiver adds a file of its own under that folder for each of the user's. */
static bool is_array(const char *name) {
  const char *ending = strrchr(name, '.');
  return ending && strcmp(ending, NPY_ENDING) == 0 &&
         strncmp(name, "__MACOSX/", strlen("__MACOSX/")) != 0;
}

/* `room` is what the earlier members leave of the archive. Those of a zip bomb overlap. */
static TfoError *check_member(const zip_stat_t *info, size_t room) {
  if (info->encryption_method != ZIP_EM_NONE)
    return error_new(TFO_UNIMPLEMENTED, "it is encrypted");
  bool is_stored = info->comp_method == ZIP_CM_STORE;
  if (!is_stored && info->comp_method != ZIP_CM_DEFLATE)
    return error_new(TFO_UNIMPLEMENTED, "it is compressed by method %d, and not by deflate",
                     info->comp_method);
  if (info->comp_size > room)
    return error_new(TFO_DATA_LOSS, "it overlaps another array, or the end of the archive");
  if (is_stored ? info->size == info->comp_size : info->size / DEFLATE_RATIO <= info->comp_size)
    return NULL;
  return error_new(TFO_DATA_LOSS, "its %zu bytes cannot unpack to %zu", (size_t)info->comp_size,
                   (size_t)info->size);
}

TfoError *npz_list(TfoWeights *weights, WeightsFile file) {
  TRY(open_archive(weights, file));
  size_t count = (size_t)zip_get_num_entries(weights->archive, 0), room = file.size, memory = 0;
  TRY(weights_check_count(count));
  for (size_t i = 0; i < count; i++) {
    zip_stat_t info;
    if (zip_stat_index(weights->archive, i, 0, &info) != 0)
      return npz_error(zip_get_error(weights->archive));
    if (!is_array(info.name)) continue;
    TRY(error_prefix(check_member(&info, room), QUOTED, info.name));
    room -= info.comp_size;
    TRY(error_prefix(add_array(weights, &info), QUOTED, info.name));
    memory += npz_memory(weights->entries.data[weights->entries.count - 1].spec, info.size);
    TRY(npz_check_memory(memory, file.size));
  }
  return count && !weights->entries.count ? weights_foreign_file(file) : NULL;
}

/* libzip compares the checksum when a read meets the end. */
static TfoError *check_end(zip_file_t *member) {
  zip_int64_t more = zip_fread(member, &(char){0}, 1);
  if (more < 0) return npz_error(zip_file_get_error(member));
  return more ? error_new(TFO_DATA_LOSS, "it is longer than the archive says") : NULL;
}

TfoError *npz_read(TfoWeights *weights, const WeightsEntry *entry, TfoTensor **tensor) {
  zip_file_t *member = zip_fopen_index(weights->archive, entry->place, 0);
  if (!member) return npz_error(zip_get_error(weights->archive));
  char *bytes = malloc(entry->size);
  TfoError *error = bytes ? read_exactly(member, bytes, entry->size) : error_no_memory();
  if (!error) error = check_end(member);
  zip_fclose(member);
  if (!error) error = tfo_npy_load_bytes((TfoBytes){bytes, entry->size}, tensor);
  free(bytes);
  return error;
}
