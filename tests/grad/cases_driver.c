/* Saves each case that Python is to check as a GraphDef, and prints a line for it, with tabs
 * between the path, a title, and the names of its xs, ys, seeds and gradients.
 *
 *   cases_driver FOLDER [--onednn] */
#include <stdio.h>

#include "grad/trial.h"

static void print_names(TfoOutputs values) {
  printf("\t");
  for (size_t i = 0; i < values.count; i++) {
    printf(" %s:%d", tfo_op_name(values.data[i].op), values.data[i].index);
  }
}

static bool export(const char *folder, const Case *source, Form form) {
  static int serial;
  Trial trial;
  trial_build(&trial, tfo_scope_new(), source, form);
  TfoOutputs gradients = trial_gradients(&trial);
  char path[4096];
  snprintf(path, sizeof path, "%s/%d.pb", folder, serial++);
  TfoError *error = tfo_graph_save(trial.scope, path);
  bool saved = !error;
  if (saved) {
    printf("%s\t%s in %s, order %d", path, source->formula, tfo_dtype_name(form.dtype),
           1 + form.second_order);
    print_names(values_list(&trial.xs));
    print_names(values_list(&trial.ys));
    print_names(values_list(&trial.seeds));
    print_names(gradients);
    printf("\n");
  } else {
    fprintf(stderr, "%s: %s\n", source->formula, tfo_error_message(error));
  }
  tfo_error_free(error);
  trial_free(&trial);
  tfo_scope_free(trial.scope);
  return saved;
}

int main(int argc, char **argv) {
  if (argc < 2) return 2;
  bool onednn = argc > 2, saved = true;
  for (const Case *const *table = case_tables; *table; table++) {
    for (const Case *source = *table; source->formula; source++) {
      unsigned flags = source->flags;
      if (!(flags & ONEDNN) == onednn || flags & NO_PYTHON) continue;
      saved &= export(argv[1], source, exact_form(source, false, false));
      if (flags & COMPLEX && !(flags & NO_PYTHON_COMPLEX)) {
        saved &= export(argv[1], source, exact_form(source, true, false));
      }
      if (flags & SECOND && !(flags & NO_PYTHON_SECOND)) {
        saved &= export(argv[1], source, exact_form(source, false, true));
      }
    }
  }
  return !saved;
}
