/* Runs two compiled models in one program, and holds them to the engine's results. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "case.h"

static double error_of(const CasePort *port, const void *result) {
  if (!port->has_floats) return memcmp(result, port->bytes, port->size) == 0 ? 0 : INFINITY;
  double error = 0;
  for (size_t i = 0; i < port->size / sizeof(float); i++) {
    float expected, actual = ((const float *)result)[i];
    memcpy(&expected, port->bytes + i * sizeof expected, sizeof expected);
    if (isnan(actual)) return INFINITY;
    error = fmax(error, fabsf(actual - expected) / fmaxf(1, fabsf(expected)));
  }
  return error;
}

static double largest_error(const Case *model) {
  void *ports[16] = {NULL}, *workspace = malloc(model->workspace_bytes(model->batch));
  for (size_t i = 0; i < model->port_count; i++) {
    ports[i] = calloc(model->ports[i].size, 1);
    if (model->ports[i].is_input) memcpy(ports[i], model->ports[i].bytes, model->ports[i].size);
  }
  double error = model->run(ports, workspace) == 0 ? 0 : INFINITY;
  for (size_t i = 0; i < model->port_count; i++) {
    error = fmax(error, error_of(&model->ports[i], ports[i]));
    free(ports[i]);
  }
  free(workspace);
  return error;
}

int main(void) {
  double error = fmax(largest_error(&net_case), largest_error(&step_case));
  printf("the largest error is %.2g\n", error);
  return error < 1e-4 ? EXIT_SUCCESS : EXIT_FAILURE;
}
