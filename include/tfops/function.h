/* Functions: graphs that ops take as attrs, or call.
 *
 * A callback builds the body, once. It may use values of enclosing scopes, which are captured: they
 * become further parameters, after the declared ones. Ops with side effects run whether or not a
 * result depends on them, in the order they were built. Functions belong to their scope. */
#ifndef TFOPS_FUNCTION_H
#define TFOPS_FUNCTION_H

#include <tfops/error.h>
#include <tfops/types.h>

TFO_BEGIN_

#define TFO_MAX_FUNCTION_DEPTH 64

/* Builds ops in `body` from `args`, and gives its results to tfo_function_return. */
typedef void (*TfoBody)(TfoScope *body, TfoOutputs args, void *user);

/* Defines a function; NULL after an error. Its name is `name` and a hash of its body. */
TFO_API TfoFunction *tfo_function(TfoScope *scope, const char *name, TfoSpecs parameters,
                                  TfoBody build, void *user);

/* Sets the results of the body that is being built. Without this call there are none. */
TFO_API void tfo_function_return(TfoScope *body, TfoOutputs results);

/* Calls a function, passing what it captured after `args`. */
TFO_API TfoOutputs tfo_function_call(TfoScope *scope, TfoFunction *function, TfoOutputs args);

TFO_API const char *tfo_function_name(const TfoFunction *function);

/* The outer values that the body uses. A builder that takes the function as an attr needs them as
 * inputs: they are `other_arguments` for dataset ops, and end the argument list of calls. */
TFO_API TfoOutputs tfo_function_captures(const TfoFunction *function);

/* The types of the parameters, followed by those of the captures. */
TFO_API TfoDTypes tfo_function_parameter_dtypes(const TfoFunction *function);

/* The types of the results, for attrs such as Tout and output_types, and their static shapes. */
TFO_API TfoDTypes tfo_function_result_dtypes(const TfoFunction *function);
TFO_API TfoShapes tfo_function_result_shapes(const TfoFunction *function);

/* Gives the calls of a function in a graph a gradient of its own, which a saved graph keeps.
 * `gradient` takes the function's parameters and captures, and then the gradient of each result. It
 * returns one for each parameter and capture, and captures nothing itself. */
TFO_API void tfo_function_set_gradient(TfoScope *scope, TfoFunction *function,
                                       TfoFunction *gradient);

/* A function as a binary FunctionDef message, to be freed with tfo_bytes_free. Its captures are its
 * last parameters. The functions that it calls come along, in a field that other readers skip. */
TFO_API TFO_MUST_USE TfoError *tfo_function_save_bytes(const TfoFunction *function,
                                                       TfoBytes *function_def);

/* Defines such a function, under the name that it has. Any function that it calls and does not
 * bring must be there already. It belongs to the scope's root, and the shapes of its results are
 * unknown. A failed load leaves no error on the scope. */
TFO_API TFO_MUST_USE TfoError *tfo_function_load_bytes(TfoScope *scope, TfoBytes function_def,
                                                       TfoFunction **function);

TFO_END_

#endif
