/* How a request travels through a graph to the op that begins an epoch. */
#ifndef SNAPSHOT_EPOCH_INPUTS_H
#define SNAPSHOT_EPOCH_INPUTS_H

#include "engine/kernel.h"
#include "snapshot/epoch.h"

/* That op's first inputs, and its first outputs. */
enum { IN_TEXTS, IN_NUMBERS, IN_HASH, IN_NAMES, IN_PATTERNS, IN_FURTHER };
enum { OUT_EPOCH, OUT_ACTION, OUT_URI, OUT_FURTHER };

TfoOutput request_texts(TfoScope *scope, const Request *request);
TfoOutput request_numbers(TfoScope *scope, const Request *request, int64_t report);

/* Makes an epoch from those inputs. It lasts as long as the engine keeps the output OUT_EPOCH. */
TFO_MUST_USE TfoError *epoch_from_inputs(const KernelCall *call, Epoch **epoch);

/* Fills in the other two outputs, after epoch_begin. */
TFO_MUST_USE TfoError *epoch_to_outputs(Epoch *epoch, const KernelCall *call);

/* Takes a reference to the epoch that an input names. */
TFO_MUST_USE TfoError *epoch_from_id(const TfoTensor *id, Epoch **epoch);

GIVES_ERROR TfoError *epoch_malformed(void);

#endif
