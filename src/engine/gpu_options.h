/* The session options that choose GPUs and cap their memory. */
#ifndef ENGINE_GPU_OPTIONS_H
#define ENGINE_GPU_OPTIONS_H

#include <tensorflow/c/c_api.h>
#include <tfops/session.h>

TFO_MUST_USE TfoError *gpu_options_check(const TfoSessionOptions *options);

/* For each new local session or eager context, with its devices. The first that has a GPU sets the
 * cap for the process, and the engine ignores any later one. So a lower one is an error here. */
TFO_MUST_USE TfoError *gpu_options_confirm(const TfoSessionOptions *options,
                                           const TF_DeviceList *devices);

#endif
