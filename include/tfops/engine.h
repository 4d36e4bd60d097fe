/* The engine's own objects, for what tfops does not wrap. tfops.h does not include this header.
 *
 * They stay tfops's: do not delete them. Each call returns NULL where there is no such object, as
 * for the graph of an eager scope. */
#ifndef TFOPS_ENGINE_H
#define TFOPS_ENGINE_H

#include <tensorflow/c/c_api.h>
#include <tensorflow/c/eager/c_api.h>
#include <tfops/session.h>

TFO_BEGIN_

TFO_API TF_Graph *tfo_engine_graph(const TfoScope *scope);
TFO_API TF_Operation *tfo_engine_op(const TfoOp *op);
TFO_API TF_Output tfo_engine_output(TfoOutput output);
TFO_API TFE_Context *tfo_engine_context(const TfoScope *scope);
TFO_API TFE_TensorHandle *tfo_engine_handle(TfoOutput output);

/* Not to be written to. NULL for a tensor that wraps unaligned memory. */
TFO_API TF_Tensor *tfo_engine_tensor(const TfoTensor *tensor);

/* The session knows the ops that the graph has at this call; call again after adding more. */
TFO_API TF_Session *tfo_engine_session(TfoSession *session);

/* The tfops value for an output that was added to the scope's graph through the engine's API. */
TFO_API TfoOutput tfo_engine_adopt_output(TfoScope *scope, TF_Output output);

/* Takes over an engine tensor, also when it fails. */
TFO_API TFO_MUST_USE TfoError *tfo_engine_adopt_tensor(TF_Tensor *source, TfoTensor **tensor);

TFO_END_

#endif
