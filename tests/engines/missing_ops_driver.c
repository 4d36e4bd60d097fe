/* Prints the error that building each named op gives. */
#include <tfops/tfops.h>

int main(int argc, char **argv) {
  for (int i = 1; i < argc; i++) {
    TfoScope *scope = tfo_scope_new();
    tfo_op_build(scope, argv[i], TFO_NO_OUTPUT_LISTS);
    puts(tfo_error_message(tfo_scope_error(scope)));
    tfo_scope_free(scope);
  }
  return 0;
}
