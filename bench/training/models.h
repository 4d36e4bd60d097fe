/* The models of workload.py, from a batch to its logits. */
#ifndef BENCH_TRAINING_MODELS_H
#define BENCH_TRAINING_MODELS_H

#include <tfops/tfops.h>

TfoOutput mlp(TfoScope *s, TfoOutput x);
TfoOutput gpt(TfoScope *s, TfoOutput x);
TfoOutput resnet(TfoScope *s, TfoOutput x);
TfoOutput lstm(TfoScope *s, TfoOutput x);

#endif
