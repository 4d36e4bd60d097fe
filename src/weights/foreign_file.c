/* Naming a file that was given for weights, and holds none that can be read. */
#include "base/file_kind.h"
#include "weights/file.h"

#define WANTED "a .npz or safetensors file"

TfoError *weights_foreign_file(WeightsFile file) {
  if (!file.size) return error_new(TFO_DATA_LOSS, "the file is empty");
  const FileKind *kind = file_kind_at(file.path);
  if (!kind) return error_invalid("this is not " WANTED);
  if (kind_is_stand_in(kind)) return stand_in_error("this");
  const char *advice = file_kind_weights_advice(kind);
  return error_invalid("this is %s, and not " WANTED "%s%s", kind->what, advice ? "; " : "",
                       advice ? advice : "");
}
