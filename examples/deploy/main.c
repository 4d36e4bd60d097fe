/* From a Keras model to a static program, which needs neither Python nor TensorFlow:
 *
 *   python train.py model
 *   tfops compile model --check
 *   cc -std=c11 -O2 -static main.c net.c -lm -o waves
 *
 * The program reads waves of 64 numbers each, and names their shapes: ./waves <waves.txt */
#include <stdio.h>
#include <stdlib.h>

#include "net.h"

enum { SAMPLES = NET_WAVE_COUNT(1), SHAPES = NET_OUTPUT_0_COUNT(1) };

static const char *const shape_names[SHAPES] = {"sine", "square", "sawtooth"};

static int read_wave(float *wave) {
  int count = 0;
  while (count < SAMPLES && scanf("%f", &wave[count]) == 1) count++;
  return count;
}

int main(void) {
  void *workspace = malloc(net_workspace_bytes(1));
  float wave[SAMPLES], chances[SHAPES];
  int count, status = 0;
  while ((count = read_wave(wave)) == SAMPLES) {
    status = net_run(1, wave, chances, workspace);
    if (status != 0) break;
    int best = 0;
    for (int i = 1; i < SHAPES; i++)
      if (chances[i] > chances[best]) best = i;
    printf("%s %.3f\n", shape_names[best], chances[best]);
  }
  free(workspace);
  if (status != 0)
    fprintf(stderr, "waves: the model failed with the code %d\n", status);
  else if (count != 0 || !feof(stdin))
    fprintf(stderr, "waves: a wave takes %d numbers, and the last has %d\n", SAMPLES, count);
  else
    return EXIT_SUCCESS;
  return EXIT_FAILURE;
}
