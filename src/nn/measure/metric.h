/* The inside of a metric. */
#ifndef NN_MEASURE_METRIC_H
#define NN_MEASURE_METRIC_H

#include <tfops/metric.h>

/* How a result follows from totals. */
typedef enum Summary {
  SUMMARY_MEAN,  /* a weighted sum and the sum of the weights */
  SUMMARY_SCORE, /* the same, where higher is better */
  SUMMARY_ROC,   /* for each bin of probabilities, rising, the weight of labels no and yes */
  SUMMARY_PR
} Summary;

struct TfoMetric {
  const char *call; /* that made it */
  Summary summary;
  int64_t total_count;
  TfoOutput totals;
};

#endif
