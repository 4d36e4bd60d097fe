/* call_driver MODEL SIGNATURE INPUTS OUTPUTS [LOADS]
 *
 * Calls a signature on INPUTS/KEY.npy, and writes OUTPUTS/KEY.npy. With LOADS, does so that many
 * more times, loading the model anew, and prints by how many bytes the heap grew meanwhile. */
#include <stdlib.h>

#include "support/support.h"

enum { MAX_PORTS = 8, WARM_UP = 10 };

static void call(char **argv) {
  TfoModel *model;
  const TfoSignature *signature;
  assert_ok(tfo_model_load(argv[1], NULL, &model));
  assert_ok(tfo_model_signature(model, argv[2], &signature));
  assert_true(signature->inputs.count <= MAX_PORTS && signature->outputs.count <= MAX_PORTS);
  TfoArgument inputs[MAX_PORTS];
  TfoTensor *given[MAX_PORTS], *results[MAX_PORTS];
  const char *keys[MAX_PORTS];
  char path[4096];
  for (size_t i = 0; i < signature->inputs.count; i++) {
    snprintf(path, sizeof path, "%s/%s.npy", argv[3], signature->inputs.data[i].key);
    assert_ok(tfo_npy_load(path, &given[i]));
    inputs[i] = (TfoArgument){signature->inputs.data[i].key, given[i]};
  }
  for (size_t i = 0; i < signature->outputs.count; i++) keys[i] = signature->outputs.data[i].key;
  assert_ok(tfo_model_call(model, argv[2], (TfoArguments){inputs, signature->inputs.count},
                           (TfoStrings){keys, signature->outputs.count}, results));
  for (size_t i = 0; i < signature->outputs.count; i++) {
    snprintf(path, sizeof path, "%s/%s.npy", argv[4], keys[i]);
    assert_ok(tfo_npy_save(results[i], path));
    tfo_tensor_free(results[i]);
  }
  for (size_t i = 0; i < signature->inputs.count; i++) tfo_tensor_free(given[i]);
  tfo_model_free(model);
}

int main(int argc, char **argv) {
  if (argc < 5) return 2;
  call(argv);
  if (argc == 5) return 0;
  for (int i = 0; i < WARM_UP; i++) call(argv);
  size_t before = heap_in_use();
  for (int i = atoi(argv[5]); i > 0; i--) call(argv);
  printf("%ld\n", (long)heap_in_use() - (long)before);
  return 0;
}
