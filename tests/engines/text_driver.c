/* text_driver MODEL LIBRARIES TEXT: prints what a model makes of a text, before and after its op
 * libraries are loaded. */
#include "support/support.h"

static void print_ids(const char *path, const TfoTensor *text) {
  TfoModel *model = NULL;
  TfoTensor *ids = NULL;
  TfoError *error = tfo_model_load(path, NULL, &model);
  if (!error)
    error = tfo_model_call(model, NULL, TFO_ARGUMENTS({"text", text}), TFO_STRINGS("ids"), &ids);
  if (error)
    printf("%d %s\n", tfo_error_code(error), tfo_error_message(error));
  else
    tfo_tensor_print(ids, stdout);
  tfo_error_free(error);
  tfo_tensor_free(ids);
  tfo_model_free(model);
}

int main(int argc, char **argv) {
  if (argc != 4) return 2;
  TfoTensor *text = NULL;
  assert_ok(tfo_tensor_new(TFO_STRING, TFO_SHAPE(1), (const char *[]){argv[3]}, &text));
  print_ids(argv[1], text);
  assert_ok(tfo_library_load(argv[2]));
  print_ids(argv[1], text);
  tfo_tensor_free(text);
  return 0;
}
