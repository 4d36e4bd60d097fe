/* Passes over a click log in CSV, in batches. csv_peer.py does the same. */
#include "../check.h"
#include "../worker.h"

TFO_LOG_QUIET_AT_START;

enum { COLUMNS = 12, BATCH_SIZE = 256 };

static TfoSession *session;
static TfoDataIterator *batches;

static void set_up(const char *folder) {
  char path[4096];
  snprintf(path, sizeof path, "%s/clicks.csv", folder);
  TfoScope *s = tfo_scope_new();
  TfoDTypes dtypes =
      TFO_DTYPES(TFO_INT64, TFO_INT64, TFO_INT64, TFO_INT64, TFO_FLOAT, TFO_FLOAT, TFO_FLOAT,
                 TFO_FLOAT, TFO_STRING, TFO_STRING, TFO_STRING, TFO_STRING);
  TfoData *records = tfo_data_csv(s, tfo_str(s, path), dtypes, .header = true);
  batches = tfo_data_iterator(s, tfo_data_batch(s, records, BATCH_SIZE));
  check(tfo_session_new(s, NULL, &session));
  check(tfo_data_start(batches, session, TFO_NO_FEEDS));
}

/* The checksum is the number of clicks. */
static Sample run(long count) {
  double start = now(), clicks = 0;
  for (long pass = 0; pass < count; pass++) {
    check(tfo_data_restart(batches, session));
    for (bool more = true; more;) {
      TfoTensor *columns[COLUMNS];
      check(tfo_data_next(batches, session, columns, &more));
      const int64_t *clicked = tfo_tensor_data(columns[0]);
      for (size_t i = 0; i < tfo_tensor_count(columns[0]); i++) clicks += (double)clicked[i];
      for (int i = 0; i < COLUMNS; i++) tfo_tensor_free(columns[i]);
    }
  }
  return (Sample){now() - start, clicks};
}

int main(int argc, char **argv) {
  static const Work works[] = {{"csv", set_up, run}, {0}};
  return serve(works, argc, argv);
}
