/* Passes over the demo's pipeline, from the files or from a snapshot. peer.py does the same. */
#include "../check.h"
#include "../worker.h"
#include "lines.h"

TFO_LOG_QUIET_AT_START;

static TfoScope *scope;
static TfoSession *session;
static TfoDataIterator *batches;
static TfoOutput word_ids;

static void set_up(const char *folder, bool cached) {
  char text[4096], cache[4096];
  snprintf(text, sizeof text, "%s/text", folder);
  snprintf(cache, sizeof cache, "%s/snapshot_tfops", folder);
  Corpus corpus = {0};
  corpus_add(&corpus, "text", text, "");
  scope = tfo_scope_new();
  TfoData *lines = corpus_lines(scope, &corpus, false);
  if (cached) lines = tfo_data_snapshot(scope, lines, cache, .compression = "SNAPPY");
  batches = tfo_data_iterator(scope, tfo_data_batch(scope, lines, BATCH_SIZE));
  word_ids = tfo_sparse_deserialize(scope, tfo_at(tfo_data_inputs(batches), 0), TFO_INT64).values;
  corpus_free(&corpus);
  check(tfo_session_new(scope, NULL, &session));
  check(tfo_data_start(batches, session, TFO_NO_FEEDS));
}

static void set_up_files(const char *folder) { set_up(folder, false); }
static void set_up_snapshot(const char *folder) { set_up(folder, true); }

/* The checksum is the number of words. */
static Sample run(long count) {
  double start = now(), words = 0;
  for (long pass = 0; pass < count; pass++) {
    check(tfo_data_restart(batches, session));
    for (bool more = true; more;) {
      TfoTensor *ids;
      check(tfo_data_run(batches, session, TFO_NO_FEEDS, TFO_OUTPUTS(word_ids), TFO_NO_OPS, &ids,
                         &more));
      words += (double)tfo_tensor_count(ids);
      tfo_tensor_free(ids);
    }
  }
  return (Sample){now() - start, words};
}

int main(int argc, char **argv) {
  static const Work works[] = {
      {"files", set_up_files, run}, {"snapshot", set_up_snapshot, run}, {0}};
  return serve(works, argc, argv);
}
