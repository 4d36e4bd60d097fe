/* The predict request, by rows ("instances") or by columns ("inputs"). */
#ifndef SERVE_PREDICT_H
#define SERVE_PREDICT_H

#include <tfops/serving.h>

TfoError *predict(TfoModel *model, const TfoCallOptions *options, TfoBytes body, FILE *out);

#endif
