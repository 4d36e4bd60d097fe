/* Compiling one function with XLA. For a whole session, see TfoSessionOptions.xla. */
#ifndef TFOPS_XLA_H
#define TFOPS_XLA_H

#include <tfops/function.h>

TFO_BEGIN_

/* tfo_function_call, but the function runs as one program that XLA compiles at the first run, and
 * again for each new set of argument shapes. If XLA cannot compile an op of the body, running the
 * call is an error that names the op. */
TFO_API TfoOutputs tfo_function_call_xla(TfoScope *scope, TfoFunction *function, TfoOutputs args);

TFO_END_

#endif
