/* Runs two signatures of tests/stored/model-v1, which tfops_add_model has compiled. */
#include <stdio.h>
#include <stdlib.h>

#include "net.h"
#include "scale.h"

int main(void) {
  const float x[] = {1, 2}, factor = 3;
  float twice[2], y[2], scaled[2];
  void *workspace = malloc(net_workspace_bytes(1) + scale_workspace_bytes(2) + 1);
  int failure = net_run(1, x, twice, y, workspace) || scale_run(2, &factor, x, scaled, workspace);
  free(workspace);
  if (!failure) printf("%g %g | %g %g\n", y[0], y[1], scaled[0], scaled[1]);
  return failure;
}
