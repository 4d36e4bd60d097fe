/* What a load finds when it compares the variables with a file. It reads no values for that. */
#ifndef WEIGHTS_REPORT_H
#define WEIGHTS_REPORT_H

#include "weights/pairing.h"

typedef VECTOR(const char *) Texts;

/* The lists of TfoWeightsReport, in the pairing's arena. */
typedef struct Findings {
  Texts matched, missing, mismatched, reasons, unused;
  Texts sought;          /* a sentence for each of `missing` */
  VECTOR(Pairs) to_load; /* the pairs of each of `matched` */
} Findings;

TFO_MUST_USE TfoError *findings_gather(Pairing *pairing, const TfoWeights *weights,
                                       Findings *findings);

/* Copies the lists to the root's memory. */
TFO_MUST_USE TfoError *findings_report(const Findings *findings, TfoScope *root,
                                       TfoWeightsReport *report);

/* An error that tells of both sides, unless the options allow all that did not match. */
TFO_MUST_USE TfoError *findings_check(const Findings *findings, const Pairing *pairing);

#endif
