/* The functions that steps build from callbacks. */
#ifndef DATA_CALLBACK_H
#define DATA_CALLBACK_H

#include <tfops/data_folds.h>

#include "data/dataset.h"

/* data_check, and that there is a callback. */
bool data_check_callback(TfoScope *scope, const TfoData *input, bool given, const char *step);

/* data_function for a callback that may ask for a random draw. If it does, the function takes that
 * after the element, and the step must read data_with_draws. So must one of expand_elements. */
TfoFunction *element_function(TfoScope *scope, const char *name, const TfoData *input,
                              TfoBody build, void *user);

/* That parameter, if the scope is in such a callback at any depth; `callback` then gets its
 * function. Otherwise a failed value, with no error. */
TfoOutput callback_draw(TfoScope *scope, const TfoFunction **callback);

/* A function that makes a dataset of an element. */
typedef struct Expansion {
  TfoFunction *function;
  const TfoData *result; /* what it gave to tfo_data_return; NULL after an error */
} Expansion;

/* The first checks its arguments. The second takes a mere description of the parameters. */
Expansion expand_elements(TfoScope *scope, const TfoData *input, TfoBody build, void *user,
                          const char *step);
Expansion expand_parameters(TfoScope *scope, const TfoData *parameters, TfoBody build, void *user,
                            const char *step);

/* In a body: calls a user's callback, and gives the one integer or bool scalar that it returns, as
 * an int64. The body itself has then returned nothing yet. `what` names the scalar in an error. */
TfoOutput integer_from_callback(TfoScope *body, TfoBody build, TfoOutputs args, void *user,
                                const char *step, const char *what);

/* The function for a fold, of a state and an element. */
typedef struct Fold {
  TfoFunction *function; /* NULL after an error */
  const TfoData *state;  /* describes every state that there can be */
  TfoOutputs element;    /* the function's results after the next state */
} Fold;

/* With `keyed`, the function first takes and returns an int64 scalar that the callback does not
 * see.
 */
Fold fold_elements(TfoScope *scope, const TfoData *input, TfoOutputs initial, TfoDataFold build,
                   void *user, bool keyed, const char *step);

/* Refuses a fold that returns more than the next state. */
bool fold_check_reduces(TfoScope *scope, Fold fold, const char *step);

/* Adds the state's specs to a step's lineage, since a saved state must fit the function. */
TfoData *fold_mark(TfoData *data, Fold fold);

#endif
