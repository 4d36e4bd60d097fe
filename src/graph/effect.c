/* Which ops change state. The registry only says "stateful", which covers readers too. */
#include <fnmatch.h>
#include <string.h>

#include "base/error.h"
#include "graph/function.h"

bool type_matches(const char *type, const char *const *patterns, size_t count) {
  for (size_t i = 0; i < count; i++)
    if (fnmatch(patterns[i], type, 0) == 0) return true;
  return false;
}

bool type_makes_dataset(const char *type) {
  static const char *const makers[] = {"*Dataset", "*DatasetV[0-9]", "DatasetFromGraph"};
  static const char *const consumers[] = {"ReduceDataset", "SaveDataset", "RegisterDataset*",
                                          "InitializeTableFromDataset"};
  return type_matches(type, makers, COUNT_OF(makers)) &&
         !type_matches(type, consumers, COUNT_OF(consumers));
}

Effect effect_of_type(const char *type, bool is_stateful, bool takes_refs) {
  static const char *const readers[] = {"ReadVariableOp",
                                        "ResourceGather*",
                                        "VariableShape",
                                        "VarIsInitializedOp",
                                        "VarHandleOp",
                                        "Variable",
                                        "VariableV2",
                                        "HashTableV2",
                                        "LookupTableFindV2",
                                        "LookupTableSizeV2",
                                        "LookupTableExportV2",
                                        "RandomUniform*",
                                        "RandomStandardNormal",
                                        "RandomGamma",
                                        "RandomPoisson*",
                                        "RandomShuffle",
                                        "*TruncatedNormal",
                                        "Multinomial",
                                        "Timestamp"};
  /* These do just what their functions do. */
  static const char *const callers[] = {"If", "Case", "While", "StatefulPartitionedCall"};
  if (takes_refs) return EFFECT_WRITES;
  if (!is_stateful || type_makes_dataset(type) || type_matches(type, callers, COUNT_OF(callers)))
    return EFFECT_NONE;
  return type_matches(type, readers, COUNT_OF(readers)) ? EFFECT_READS : EFFECT_WRITES;
}

static Effect stronger(Effect effect, const TfoFunction *function) {
  if (!function) return EFFECT_WRITES;
  return function->effect > effect ? function->effect : effect;
}

Effect effect_of_op(const OpDef *def, const TfoAttr *attrs, int attr_count) {
  Effect effect = def->effect;
  if (!def->has_functions || type_makes_dataset(def->type)) return effect;
  for (int i = 0; i < attr_count; i++) {
    if (attrs[i].kind == TFO_ATTR_FUNCTION) effect = stronger(effect, attrs[i].function);
    for (size_t j = 0; attrs[i].kind == TFO_ATTR_FUNCTIONS && j < attrs[i].functions.count; j++)
      effect = stronger(effect, attrs[i].functions.data[j]);
  }
  return effect;
}
