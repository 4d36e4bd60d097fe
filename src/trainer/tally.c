/* Running batches, and adding up their losses and metrics. */
#include <string.h>
#include <tfops/value.h>

#include "trainer/private.h"

enum { ROWS, LOSS };

TfoError *tally_new(Arena *arena, const Instance *instance, Tally *tally) {
  *tally = (Tally){arena_alloc(arena, instance->sum_count, sizeof *tally->sums),
                   arena_alloc(arena, instance->measures.count, sizeof *tally->scores),
                   instance->measures.count,
                   arena_alloc(arena, instance->measures.count, sizeof *tally->fetched)};
  if (!tally->sums || !tally->scores || !tally->fetched) return error_no_memory();
  tally_score(tally, instance);
  return NULL;
}

void tally_clear(Tally *tally, const Instance *instance) {
  memset(tally->sums, 0, instance->sum_count * sizeof *tally->sums);
}

void tally_score(Tally *tally, const Instance *instance) {
  TfoScore *score = tally->scores;
  if (instance->loss.op) *score++ = (TfoScore){"loss", tally->sums[LOSS] / tally->sums[ROWS]};
  for (size_t i = 0; i < instance->metrics.count; i++) {
    const NamedMetric *named = &instance->metrics.data[i];
    *score++ =
        (TfoScore){named->name, tfo_metric_result(named->metric, tally->sums + named->first)};
  }
}

static TfoOps updates_of(const Instance *instance) {
  return (TfoOps){instance->updates.data, instance->updates.count};
}

static TfoError *run_traced(const Instance *instance, TfoSession *session, TfoProfile *profile,
                            TfoTensors batch, TfoTensor **fetched) {
  TfoFeed *feeds = calloc(batch.count, sizeof *feeds);
  if (!feeds) return error_no_memory();
  for (size_t i = 0; i < batch.count; i++)
    feeds[i] = (TfoFeed){instance->inputs.data[i], batch.data[i]};
  TfoError *error = tfo_profile_run(profile, session, (TfoFeeds){feeds, batch.count},
                                    instance->measures, updates_of(instance), fetched);
  free(feeds);
  return error;
}

static TfoError *run_prepared(Instance *instance, TfoSession *session, TfoTensors batch,
                              TfoTensor **fetched) {
  if (!instance->call)
    TRY(tfo_call_new(session, instance->inputs, instance->measures, updates_of(instance),
                     &instance->call));
  return tfo_call_run(instance->call, batch, fetched);
}

/* The shape of a ragged or sparse component, which is a variant, says nothing of its rows. */
static double row_count(TfoTensors batch) {
  for (size_t i = 0; i < batch.count; i++) {
    TfoShape shape = tfo_tensor_shape(batch.data[i]);
    if (shape.rank && tfo_tensor_dtype(batch.data[i]) != TFO_VARIANT) return (double)shape.dims[0];
  }
  return 1;
}

TfoError *tally_run(Tally *tally, Instance *instance, TfoSession *session, TfoProfile *profile,
                    TfoTensors batch, double *loss) {
  TRY(profile ? run_traced(instance, session, profile, batch, tally->fetched)
              : run_prepared(instance, session, batch, tally->fetched));
  double rows = row_count(batch);
  TfoTensor **fetched = tally->fetched;
  *loss = instance->loss.op ? tfo_tensor_number(*fetched++, 0) : 0;
  tally->sums[ROWS] += rows;
  if (rows > 0) tally->sums[LOSS] += rows * *loss;
  for (size_t i = 0; i < instance->metrics.count; i++) {
    const double *totals = tfo_tensor_data(fetched[i]);
    double *sums = tally->sums + instance->metrics.data[i].first;
    for (size_t j = 0, count = tfo_tensor_count(fetched[i]); j < count; j++) sums[j] += totals[j];
  }
  for (size_t i = 0; i < instance->measures.count; i++) tfo_tensor_free(tally->fetched[i]);
  tally_score(tally, instance);
  return NULL;
}

const TfoScore *score_find(TfoScores scores, const char *name) {
  for (size_t i = 0; name && i < scores.count; i++)
    if (strcmp(scores.data[i].name, name) == 0) return &scores.data[i];
  return NULL;
}
