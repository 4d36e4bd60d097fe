/* Tables: parameters that are no variables, but that a step trains too. They bring their own update
 * rule, so their gradients are not clipped, and they neither decay nor are averaged. */
#ifndef TRAIN_TABLES_H
#define TRAIN_TABLES_H

#include "grad/gradient.h"
#include "train/train.h"

typedef struct TrainedTable {
  const char *key;
  TfoSpec spec;
  bool is_fixed; /* on purpose, so no step changes it */

  /* This layer's own: the ways, by lookup or whole, in which losses use it and steps train it. */
  unsigned used, trained;
} TrainedTable;

/* A value that was computed from a table. */
typedef struct TableUse {
  TrainedTable *table;
  TfoOutput value;
  bool is_whole; /* a copy of the table, and no lookup */

  /* For the tables' owner. */
  const void *lookup;
  size_t feature;
} TableUse;

typedef struct TableUses {
  const TableUse *data;
  size_t count;
} TableUses;

/* A gradient with indices is one of the table's rows. Any other is that of use.value. */
typedef struct TableChange {
  TableUse use;
  Gradient gradient;
  TfoOutput rate; /* a floating scalar, the same for all changes of a table */
} TableChange;

typedef struct Tables {
  TrainedTable *data;
  size_t count;
  void *user; /* lasts as long as the root, and so does `data` */

  /* All uses in the root, in the memory of `scope`. Some may be in bodies that it cannot see. */
  TableUses (*uses)(TfoScope *scope, void *user);

  /* The gradient of the table's rows, from the dense one of use.value. */
  Gradient (*rows)(TfoScope *scope, TableUse use, TfoOutput gradient);

  /* Sums the changes for each row, and updates it once. Returns the op that the step waits for. */
  TfoOp *(*update)(TfoScope *scope, const TableChange *changes, size_t count, void *user);
} Tables;

/* Gives the root its tables, once. */
bool tables_add(TfoScope *scope, const Tables *tables);

/* Fails if the steps so far train all that their losses depend on, but for some table. A graph's
 * steps are all there when a session starts, so the owner asks then. */
TFO_MUST_USE TfoError *tables_check_trained(TfoScope *root);

#endif
