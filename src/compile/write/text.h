/* The text of the written files. A failure to write shows in the stream's error flag. */
#ifndef COMPILE_WRITE_TEXT_H
#define COMPILE_WRITE_TEXT_H

#include "compile/write/fitted.h"
#include "compile/write/names.h"

typedef struct Writing {
  Arena *arena;
  const char *name;
  const char *signature;
  const Fitted *fitted;
  const Name *port_names;
  TfoBytes weights;
  bool has_separate_weights;
} Writing;

TFO_MUST_USE TfoError *write_header(const Writing *writing, FILE *file);
TFO_MUST_USE TfoError *write_source(const Writing *writing, FILE *file);

/* Parts of both. Text goes through write_named, which turns each @ into the name and each $ into
 * the name in capitals. write_ports writes the parameters for the ports. */
void write_named(const Writing *writing, const char *text, FILE *file);
void write_types(const Writing *writing, FILE *file);
void write_ports(const Writing *writing, const Name *names, FILE *file);

/* Parts of the source: the tables of native/program.h and the Program `model`, whose weights are
 * `model_bytes`; and the macros that choose the tables' types, which come before native/. */
typedef struct Tables Tables;
TFO_MUST_USE TfoError *tables_make(const Writing *writing, Tables **tables);
void tables_write_types(const Tables *tables, FILE *file);
void tables_write(const Tables *tables, FILE *file);

#endif
