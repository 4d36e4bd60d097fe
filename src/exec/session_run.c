/* A run that is checked and made in one call. */
#include <tfops/tensor.h>

#include "base/file.h"
#include "base/message.h"
#include "base/options.h"
#include "config.pb-c.h"
#include "engine/session_config.h"
#include "engine/status.h"
#include "exec/private.h"
#include "graph/draft.h"
#include "graph/op.h"
#include "tensor/tensor.h"

enum { FULL_TRACE = 3 };

static TfoError *serialize_options(const TfoRunOptions *options, TfoBytes *bytes) {
  TRY(timeout_check(options->timeout_ms));
  if (options->config.size > MESSAGE_LIMIT || (options->config.size && !options->config.data))
    return error_invalid("config is not a serialized RunOptions message");
  Pb__RunOptions message = PB__RUN_OPTIONS__INIT;
  message.has_timeout_in_ms = options->timeout_ms > 0;
  message.timeout_in_ms = options->timeout_ms;
  message.has_trace_level = message.has_output_partition_graphs = options->trace;
  message.trace_level = FULL_TRACE;
  message.output_partition_graphs = true;
  return message_append(options->config, &message.base, bytes);
}

TfoError *run_with_options(const CheckedRun *checked, const TfoTensor *const *inputs,
                           const TfoRunOptions *options, TfoTensor **results) {
  TfoBytes bytes = {NULL, 0};
  TRY(serialize_options(options, &bytes));
  CheckedRun run = *checked;
  run.options = (TF_Buffer){bytes.data, bytes.size, NULL};
  TF_Buffer *metadata = options->metadata ? TF_NewBuffer() : NULL;
  TfoError *error = run_execute(&run, inputs, metadata, results);
  tfo_bytes_free(&bytes);
  if (error || !metadata) {
    TF_DeleteBuffer(metadata);
    return error;
  }
  error = buffer_take(metadata, options->metadata);
  if (error) tensors_clear(results, run.fetch_count);
  return error;
}

static TfoError *check_and_run(Arena *arena, TfoSession *session, TfoFeeds feeds,
                               TfoOutputs fetches, TfoOps targets, const TfoRunOptions *options,
                               TfoTensor **results) {
  if (feeds.count > OP_MAX_PORTS || (feeds.count && !feeds.data))
    return error_invalid("the list of %zu feeds is NULL or too long", feeds.count);
  TfoOutput *outputs = arena_alloc(arena, feeds.count, sizeof *outputs);
  const TfoTensor **inputs = arena_alloc(arena, feeds.count, sizeof(TfoTensor *));
  if (!outputs || !inputs) return error_no_memory();
  for (size_t i = 0; i < feeds.count; i++) {
    outputs[i] = feeds.data[i].output;
    inputs[i] = feeds.data[i].tensor;
  }
  CheckedRun run;
  TRY(run_check(arena, session, (TfoOutputs){outputs, feeds.count}, fetches, targets, &run));
  return options ? run_with_options(&run, inputs, options, results)
                 : run_execute(&run, inputs, NULL, results);
}

OPTIONS_READER(read_options, TfoRunOptions, TFO_RUN_DEFAULTS, 5, OPTION(metadata));

TfoError *tfo_session_run_with(TfoSession *session, TfoFeeds feeds, TfoOutputs fetches,
                               TfoOps targets, const TfoRunOptions *given, TfoTensor **results) {
  for (size_t i = 0; results && !outputs_fault(fetches) && i < fetches.count; i++)
    results[i] = NULL;
  TfoRunOptions options;
  TRY(read_options(given, &options));
  if (options.metadata) *options.metadata = (TfoBytes){NULL, 0};
  Arena arena = {0};
  TfoError *error =
      check_and_run(&arena, session, feeds, fetches, targets, given ? &options : NULL, results);
  arena_free(&arena);
  return error;
}

TfoError *tfo_session_run(TfoSession *session, TfoFeeds feeds, TfoOutputs fetches, TfoOps targets,
                          TfoTensor **results) {
  return tfo_session_run_with(session, feeds, fetches, targets, NULL, results);
}
