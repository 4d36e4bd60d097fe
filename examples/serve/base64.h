/* Base64, by the engine's ops. Any threads may convert between base64_open and base64_close. */
#ifndef SERVE_BASE64_H
#define SERVE_BASE64_H

#include <stdio.h>
#include <tfops/tensor.h>

TfoError *base64_open(void);
void base64_close(void);

/* Decodes into one element of a string tensor. */
TfoError *base64_read(TfoBytes text, TfoTensor *tensor, size_t index);

TfoError *base64_write(TfoBytes bytes, FILE *out);

#endif
