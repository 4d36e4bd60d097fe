/* Shared libraries that add ops, kernels or devices to the engine.
 *
 * Loading one runs its code, and lasts until the process ends; loading it again does nothing. The
 * path names a file, as for fopen: no search path applies. Load libraries before the graphs,
 * sessions and eager scopes that need them, and while no other thread uses the engine. */
#ifndef TFOPS_LIBRARY_H
#define TFOPS_LIBRARY_H

#include <tfops/error.h>

TFO_BEGIN_

/* Loads custom ops and kernels. Build the ops with tfo_op_build, or with the typed builders that
 * `tfops gen` writes. The path may also name a folder, such as tensorflow_text/python/ops: each .so
 * file directly in it is then loaded, in no set order. */
TFO_API TFO_MUST_USE TfoError *tfo_library_load(const char *path);

/* Loads a PluggableDevice plug-in. A library with none of a plug-in's entry points is an error. */
TFO_API TFO_MUST_USE TfoError *tfo_library_load_device(const char *path);

TFO_END_

#endif
