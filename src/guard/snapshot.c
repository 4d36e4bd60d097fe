#include "guard/snapshot.h"

#include <inttypes.h>
#include <string.h>
#include <tfops/constant.h>
#include <tfops/session.h>

#include "graph/op.h"
#include "guard/dataset.h"

/* A folder's name holds 255 bytes, and "custom-" and our own prefixes take some. */
enum { NAME_BYTES = 200 };

/* The engine turns the expiry into microseconds. */
#define LONGEST_EXPIRY (INT64_MAX / 1000000)

static TfoError *check_choice(const char *attr, const char *value, TfoStrings choices,
                              const char *listed) {
  for (size_t i = 0; i < choices.count; i++)
    if (!value || strcmp(value, choices.data[i]) == 0) return NULL;
  return error_invalid("attr '%s' is \"%.100s\", but must be %s", attr, value, listed);
}

static TfoError *check_count(const char *attr, int64_t value, int64_t most) {
  if (value == -1 || (value >= 1 && value <= most)) return NULL;
  return error_invalid("attr '%s' is %" PRId64 ", but must be from 1 to %" PRId64
                       ", or -1 for the default",
                       attr, value, most);
}

static TfoError *check_name(const char *name) {
  if (!name || (!strchr(name, '/') && strlen(name) <= NAME_BYTES)) return NULL;
  return error_invalid(
      "attr 'snapshot_name' is \"%.100s\", but must have no slash and at most %d bytes", name,
      NAME_BYTES);
}

TfoError *snapshot_check_attrs(const TfoSnapshotDatasetAttrs *attrs) {
  TRY(check_choice("compression", attrs->compression, TFO_STRINGS("", "GZIP", "SNAPPY"),
                   "\"\", GZIP or SNAPPY"));
  TRY(check_choice("mode", attrs->mode, TFO_STRINGS("auto", "read", "write", "passthrough"),
                   "auto, read, write or passthrough"));
  TRY(check_count("shard_size_bytes", attrs->shard_size_bytes, INT64_MAX));
  TRY(check_count("pending_snapshot_expiry_seconds", attrs->pending_snapshot_expiry_seconds,
                  LONGEST_EXPIRY));
  TRY(check_count("num_reader_threads", attrs->num_reader_threads, TFO_MAX_THREADS));
  TRY(check_count("num_writer_threads", attrs->num_writer_threads, TFO_MAX_THREADS));
  TRY(check_count("reader_buffer_size", attrs->reader_buffer_size, INT64_MAX));
  TRY(check_count("writer_buffer_size", attrs->writer_buffer_size, INT64_MAX));
  return check_name(attrs->snapshot_name);
}

/* The engine finds its shards by matching the path as a pattern, and crashes if it finds none. */
static const char pattern_marks[] = "*?[\\";

static void guard_path(TfoScope *s, Draft *draft) {
  TfoOutput path = draft_input(draft, "path");
  TfoTensor *known = output_constant(path);
  if (!known) {
    s = scope_for_checks(s);
    TfoOutput message = tfo_str(
        s, scope_format(
               s, "%s: the path is empty, or has a *, ?, [ or backslash:", draft_type(draft)));
    TfoOutput plain = tfo_static_regex_full_match(s, path, "\\C+");
    TfoOutput marked = tfo_static_regex_full_match(s, path, "\\C*[*?[\\\\]\\C*");
    TfoOutput sound = tfo_logical_and(s, plain, tfo_logical_not(s, marked));
    draft_after(draft, guard_assert(s, sound, TFO_OUTPUTS(message, path)));
    return;
  }
  TfoBytes text = tfo_tensor_string(known, 0);
  if (!text.size) draft_invalid(draft, "input 'path' is empty");
  for (const char *mark = pattern_marks; text.size && *mark; mark++)
    if (memchr(text.data, *mark, text.size))
      draft_invalid(draft, "input 'path' has a '%c', which the engine takes for a pattern", *mark);
  tfo_tensor_free(known);
}

/* The engine writes the shards under such a prefix, and looks for them without it. */
static bool guard_no_prefix(Draft *draft, const char *attr) {
  if (!draft_attr(draft, attr).bytes.size) return true;
  return draft_invalid(draft,
                       "attr '%s' must be empty: the engine cannot read back what it writes "
                       "there; tfo_data_snapshot can",
                       attr);
}

static void guard_snapshot(TfoScope *scope, Draft *draft) {
  TfoSnapshotDatasetAttrs attrs = {
      .compression = draft_attr(draft, "compression").string,
      .shard_size_bytes = draft_attr(draft, "shard_size_bytes").i,
      .pending_snapshot_expiry_seconds = draft_attr(draft, "pending_snapshot_expiry_seconds").i,
      .num_reader_threads = draft_attr(draft, "num_reader_threads").i,
      .reader_buffer_size = draft_attr(draft, "reader_buffer_size").i,
      .num_writer_threads = draft_attr(draft, "num_writer_threads").i,
      .writer_buffer_size = draft_attr(draft, "writer_buffer_size").i,
      .mode = draft_attr(draft, "mode").string,
      .snapshot_name = draft_attr(draft, "snapshot_name").string,
  };
  if (!draft_check(draft, snapshot_check_attrs(&attrs))) return;
  if (attrs.snapshot_name && strpbrk(attrs.snapshot_name, pattern_marks))
    draft_invalid(draft, "attr 'snapshot_name' has one of %s, which the engine takes for a pattern",
                  pattern_marks);
  else if (guard_no_prefix(draft, "writer_path_prefix") && guard_same_elements(draft))
    guard_path(scope, draft);
}

static void guard_snapshot_v2(TfoScope *scope, Draft *draft) {
  TfoError *error = check_choice("compression", draft_attr(draft, "compression").string,
                                 TFO_STRINGS("", "AUTO", "GZIP", "SNAPPY", "ZLIB"),
                                 "\"\", AUTO, GZIP, SNAPPY or ZLIB");
  if (draft_check(draft, error) && guard_same_elements(draft) &&
      guard_element_function(draft, "shard_func", "shard_func_other_args") &&
      guard_results(draft, "shard_func", draft_attr(draft, "shard_func").function,
                    TFO_DTYPES(TFO_INT64), "a shard number") &&
      guard_results(draft, "reader_func", draft_attr(draft, "reader_func").function,
                    TFO_DTYPES(TFO_VARIANT), "a dataset"))
    guard_path(scope, draft);
}

const GuardRow snapshot_guards[] = {
    {"SnapshotDataset", guard_snapshot},
    {"SnapshotDatasetV2", guard_snapshot_v2},
    {NULL, NULL},
};
