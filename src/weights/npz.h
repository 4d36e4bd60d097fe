/* A .npz file is a zip archive with a file "<key>.npy" for each array. */
#ifndef WEIGHTS_NPZ_H
#define WEIGHTS_NPZ_H

#include <errno.h>
#include <zip.h>

#include "weights/file.h"

#define NPY_ENDING ".npy"

/* The memory that an array takes as a tensor, given that of its .npy file. */
size_t npz_memory(TfoSpec spec, size_t size);

/* Refuses an archive whose tensors take far more memory than it has bytes. */
TFO_MUST_USE TfoError *npz_check_memory(size_t memory, size_t archive_size);

GIVES_ERROR TfoError *npz_error(zip_error_t *fault);

#endif
