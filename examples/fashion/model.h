/* The classifier's graph: one hidden layer, trained by AdamW. */
#ifndef FASHION_MODEL_H
#define FASHION_MODEL_H

#include <tfops/tfops.h>

typedef struct Model {
  TfoOutput pixels;  /* fed: uint8 [batch, pixels] */
  TfoOutput labels;  /* fed: uint8 [batch] */
  TfoOutput loss;    /* the mean over the batch */
  TfoOutput correct; /* how many of the batch are classified rightly: int32 */
  TfoOutput steps;   /* taken so far: int64 */
  TfoOp *step;
} Model;

/* The learning rate falls to zero over `total_steps`. */
Model model_build(TfoScope *s, int64_t pixel_count, int64_t classes, int64_t total_steps);

#endif
