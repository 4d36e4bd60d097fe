/* The objects that Python saved in a model, and the traces of their functions. They are read when
 * first asked for, and never change after that. An object's id is its position. */
#ifndef MODEL_OBJECTS_OBJECTS_H
#define MODEL_OBJECTS_OBJECTS_H

#include "base/map.h"
#include "model/listing.h"
#include "objects.pb-c.h"

#define NO_OBJECT SIZE_MAX

/* An argument that is no tensor, and so has one value in a trace. */
typedef struct Setting {
  const char *key;
  const char *value;
  bool is_implied; /* whether a caller who leaves it out means this value */
} Setting;

typedef struct Trace {
  TfoListedSignature shown; /* its ports are sorted */
  const char *suffix;       /* what its key has after the function's name */
  const char *function;     /* in the graph's library */
  const Pb__Binding *binding;
  TfoListedPorts parameters; /* the ports in the function's order */
  TfoListedPorts results;
  Setting *settings;
  size_t setting_count;
  const char *obstacle; /* what it takes or gives that tfops cannot, or NULL */
} Trace;

typedef struct Traces {
  Trace *data;
  size_t count;
} Traces;

typedef struct Objects {
  const Pb__ObjectGraph *graph; /* empty for a model that has none */
  Map bindings;                 /* by the name of the function */
  const char **paths;           /* the shortest to each object, or NULL */
  Traces *traces;               /* for each object */
  TfoListedSignatures listed;
  Arena arena;
} Objects;

/* Any thread may call this. The result belongs to the listing. */
TFO_MUST_USE TfoError *objects_of(const TfoListing *listing, const ListedGraph *graph,
                                  const Objects **objects);

/* The id of a child, whose name has `size` bytes, or NO_OBJECT. `parent` may be that too. */
size_t objects_child(const Objects *objects, size_t parent, const char *name, size_t size);

/* message_unpack_in, with an error for what is no such message. */
TFO_MUST_USE TfoError *objects_unpack(Arena *arena, const ProtobufCMessageDescriptor *type,
                                      ProtobufCBinaryData bytes, void *message);

/* Reads the traces of an object that is a function, and has a path. */
TFO_MUST_USE TfoError *traces_read(Objects *objects, size_t id);

/* What a caller asks for. */
typedef struct Wish {
  const char *name;
  const char *training; /* "True" or "False" to prefer a trace with that setting, or NULL */

  /* Gives the key and spec of each of the caller's inputs. NULL if they are not known. */
  TfoListedPort (*input)(const void *inputs, size_t index);
  const void *inputs;
  size_t input_count;
} Wish;

/* Gives NULL, and no error, if the name is no function's. */
TFO_MUST_USE TfoError *trace_choose(const Objects *objects, const Wish *wish, const Trace **trace);

#endif
