/* TensorFlow Serving's REST API, apart from any HTTP library. */
#ifndef SERVE_ROUTES_H
#define SERVE_ROUTES_H

#include "served.h"

typedef struct Answer {
  unsigned status;
  char *json; /* to be freed; NULL if memory ran out */
  size_t size;
  int64_t version; /* of the model that gave it, or -1 */
} Answer;

/* Any threads may call this at once. */
Answer answer_request(Served *served, const char *method, const char *url, TfoBytes body);

/* Takes the error over. */
Answer answer_error(unsigned status, TfoError *error);

#endif
