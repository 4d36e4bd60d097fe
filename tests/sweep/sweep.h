/* The sweep: a valid call of each op, and seeded slips in it.
 *
 * A call is an op type and words, `name=text`, for inputs and attrs. calls.txt has the words of the
 * valid calls, and a Call holds those that replace them.
 *
 *   input              is                               attr           is
 *   [2,3]              a tensor of ones                 3, 1,2, SAME   a number, a list, a string
 *   [2,2]0,1           one whose values repeat          float+int64    dtypes
 *   3, 1,2, 'a'        a scalar, a vector, a string     [2]+[]         shapes
 *   int64[2]           one of that dtype                int64>bool     a function of scalars
 *   var[2]             a variable's handle              >dataset       one that gives a dataset
 *   @Op, @Op:1         an output of that op's call      -              an empty list or string
 *   a+b, -             a list, an empty list            float>same     one that gives its argument
 *
 * `after=@Op` runs that op first. `Op.name=text` is a word for such another op. */
#ifndef TESTS_SWEEP_SWEEP_H
#define TESTS_SWEEP_SWEEP_H

#include <tfops/tfops.h>

#include "graph/op_def.h"

enum { MAX_TEXT = 200, MAX_WORDS = 48, MAX_ITEMS = 12, MAX_OPS = 8 };

typedef struct Word {
  char name[96]; /* "Op.name" */
  char text[MAX_TEXT];
} Word;

typedef struct Call {
  const OpDef *def;
  Word words[MAX_WORDS];
  int count;
} Call;

/* words.c */

/* Reads calls.txt. */
void words_load(void);

/* The text for an input or attr of any op in the call, or NULL if it is left to its default. */
const char *word_find(const Call *call, const OpDef *def, const char *name);

/* The same, with a plain value in place of NULL where the op needs one. */
const char *word_for_input(const Call *call, const OpDef *def, const ArgDef *input);
const char *word_for_attr(const Call *call, const OpDef *def, const AttrDef *attr);
void word_set(Call *call, const OpDef *def, const char *name, const char *text);

/* A call as one line: the type, and its words. */
bool call_read(char *line, Call *call);
void call_print(const Call *call, FILE *file);

/* Copies the text, and cuts the copy at each separator. "-" has no parts. */
typedef struct Parts {
  char text[MAX_TEXT];
  char *at[MAX_ITEMS];
  int count;
} Parts;
void parts_read(const char *text, const char *separator, Parts *parts);

/* value.c */

typedef struct Value {
  bool is_variable;
  TfoDType dtype; /* TFO_NO_DTYPE leaves it to the op */
  int rank;
  int64_t dims[MAX_ITEMS];
  int count;
  double numbers[MAX_ITEMS];
  char string[MAX_TEXT / 2];
} Value;

TfoDType dtype_read(const char *text);
Value value_read(const char *text);
void value_write(const Value *value, FILE *file);
TfoTensor *value_tensor(const Value *value, TfoDType dtype);

/* slip.c */

uint64_t random_below(uint64_t *state, uint64_t limit);

/* Makes one mistake in the call. */
void call_slip(Call *call, uint64_t *random);

/* The attempt'th guess at the inputs that calls.txt leaves open. */
void call_guess(Call *call, int attempt);

/* run.c */

typedef enum Mode {
  MODE_EAGER,
  MODE_BUILT,  /* a graph of constants, which is not run */
  MODE_STATIC, /* the same, run */
  MODE_RANKED, /* a graph whose inputs are fed, and have ranks but no sizes */
  MODE_HIDDEN, /* one whose inputs have no shapes at all */
  MODE_BARE,   /* eager, without guards */
  MODE_COUNT
} Mode;

/* Builds and runs the call, and reads a dataset that it makes. */
TfoError *call_run(const Call *call, Mode mode);

/* trial.c */

typedef struct Plan {
  uint64_t seed;
  int slips;       /* for each op */
  int graph_share; /* one slip in so many runs in graphs, as do the first that a guard refuses */
  bool audits;     /* also lists the calls that a guard refuses, and the engine alone would run */
} Plan;

typedef struct Tally {
  int ops;
  int excepted;
  int without_call;
  int runs;
  int deaths;
} Tally;

/* Each works in child processes, and prints what goes wrong. */
void trial_sweep(const OpDef *def, const Plan *plan, Tally *tally);

/* Whether the valid call runs, and `slip` is an error, in every mode. */
bool trial_refused(const Call *slip);

/* Whether a rule refuses to build `slip` on constants. This needs no child. */
bool trial_breaks_rule(const Call *slip);

#endif
