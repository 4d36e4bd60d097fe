#ifndef BENCH_CHECK_H
#define BENCH_CHECK_H

#include <stdlib.h>
#include <tfops/tfops.h>

static inline void check(const TfoError *error) {
  if (!error) return;
  fprintf(stderr, "%s\n", tfo_error_message(error));
  exit(1);
}

#endif
