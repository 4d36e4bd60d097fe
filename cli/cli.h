/* What the subcommands of the tfops command share. */
#ifndef CLI_CLI_H
#define CLI_CLI_H

#include <jansson.h>
#include <tfops/tfops.h>

#include "base/macros.h"

typedef struct Option {
  const char *name;  /* without the dashes */
  const char *value; /* what the help calls its value; NULL for a flag */
  const char *help;
  bool repeats;
} Option;

enum { MAX_OPTIONS = 20 };

/* A parsed command line. */
typedef struct Invocation {
  TfoStrings operands;
  TfoStrings values[MAX_OPTIONS]; /* by the option's position in its command; "" for a flag */
  bool json;
} Invocation;

/* Every command also has --help and --json. main prints the error that `run` returns. */
typedef struct Command {
  const char *name;
  const char *operands; /* for the usage line, such as "PATH" */
  size_t min_operands;
  size_t max_operands;
  const char *summary;         /* one line, for the list of commands */
  const char *details;         /* for its own help, or NULL */
  Option options[MAX_OPTIONS]; /* up to the first without a name */
  const char *const *in_full;  /* up to NULL, the options that a prefix does not stand for */
  TfoError *(*run)(const Invocation *invocation);
} Command;

extern const Command bench_command, compile_command, doc_command, gen_command, run_command,
    show_command, worker_command;

/* An option's value, or NULL if it was not given. */
const char *option_value(const Invocation *invocation, int option);

TFO_MUST_USE TfoError *cli_error(TfoCode code, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
TFO_MUST_USE TfoError *cli_no_memory(void);
#define cli_invalid(...) cli_error(TFO_INVALID_ARGUMENT, __VA_ARGS__)

/* Replaces an error with "<text>: <its message>". NULL stays NULL. */
TFO_MUST_USE TfoError *cli_prefix(TfoError *error, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Replaces an error with "<its message>; <advice>". NULL stays NULL. */
TFO_MUST_USE TfoError *cli_advise(TfoError *error, const char *advice);

/* Loads each op library. */
TFO_MUST_USE TfoError *cli_load_libraries(TfoStrings paths);

/* Makes a folder and any missing parents. */
TFO_MUST_USE TfoError *cli_make_folder(const char *path);

/* Gives what `write` wrote to its file, which the caller frees; NULL after an error. */
TFO_MUST_USE TfoError *cli_capture(TfoError *(*write)(void *user, FILE *file), void *user,
                                   char **text);

/* Writes a value and a newline to stdout, and releases it. NULL is taken for a lack of memory. */
TFO_MUST_USE TfoError *json_print(json_t *value);

/* A string, or {"hex": "..."} for bytes that are not UTF-8. */
json_t *json_bytes(TfoBytes bytes);
json_t *json_text(const char *text);
json_t *json_texts(TfoStrings texts);

/* An array with null for an unknown size, or null for an unknown rank. */
json_t *json_shape(TfoShape shape);

/* {"dtype": ..., "shape": ...} */
json_t *json_spec(TfoSpec spec);

/* Appends an item, taking both over. NULL if either is, so that failure reaches json_print. */
json_t *json_push(json_t *array, json_t *item);
json_t *json_put(json_t *object, const char *key, json_t *item);

/* Writes "float[?,3]" or "float[*]". */
void print_spec(TfoSpec spec, FILE *file);

/* Writes text from a file with its control characters escaped, so that it cannot steer a terminal.
 */
void print_text(const char *text, FILE *file);

/* Writes a line such as "<title><key>: float[?,3]" to stdout. */
void print_entry(const char *title, const char *key, TfoSpec spec);

/* In any letter case. */
bool ends_with(const char *text, const char *end);

/* The port that has a key, or NULL. */
const TfoPort *find_port(TfoPorts ports, const char *key);

static inline TfoSpec spec_of_output(TfoOutput output) {
  return (TfoSpec){tfo_output_dtype(output), tfo_output_shape(output)};
}

static inline TfoSpec spec_of_tensor(const TfoTensor *tensor) {
  return (TfoSpec){tfo_tensor_dtype(tensor), tfo_tensor_shape(tensor)};
}

#endif
