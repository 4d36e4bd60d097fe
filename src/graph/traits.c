#include "graph/traits.h"

#include <fnmatch.h>

#include "graph/private.h"

const TraitRow trait_rows[] = {
    /* State. */
    {"Apply*", .traits = TRAIT_NEVER_BLOCKS},
    {"Assert", .traits = TRAIT_NEVER_BLOCKS | TRAIT_REPEATABLE},
    {"Assign*", .traits = TRAIT_NEVER_BLOCKS},
    {"CheckNumerics", .traits = TRAIT_REPEATABLE},
    {"CheckNumerics*", .traits = TRAIT_NEVER_BLOCKS},
    {"CheckNumericsV2", .traits = TRAIT_REPEATABLE},
    {"HashTableV2", .traits = TRAIT_ONLY_READS | TRAIT_REPEATABLE},
    {"LookupTable*", .traits = TRAIT_NEVER_BLOCKS},
    {"LookupTableExportV2", .traits = TRAIT_ONLY_READS},
    {"LookupTableFindV2", .traits = TRAIT_ONLY_READS | TRAIT_REPEATABLE},
    {"LookupTableSizeV2", .traits = TRAIT_ONLY_READS | TRAIT_REPEATABLE},
    {"ReadVariableOp", .traits = TRAIT_ONLY_READS | TRAIT_REPEATABLE},
    {"ResourceApply*", .traits = TRAIT_NEVER_BLOCKS},
    {"ResourceGather", .traits = TRAIT_REPEATABLE},
    {"ResourceGather*", .traits = TRAIT_ONLY_READS},
    {"ResourceGatherNd", .traits = TRAIT_REPEATABLE},
    {"ResourceScatter*", .traits = TRAIT_NEVER_BLOCKS},
    {"ResourceSparse*", .traits = TRAIT_NEVER_BLOCKS},
    {"ResourceStridedSliceAssign", .traits = TRAIT_NEVER_BLOCKS},
    {"Scatter*", .traits = TRAIT_NEVER_BLOCKS},
    {"TensorArray*", .traits = TRAIT_NEVER_BLOCKS},
    {"Timestamp", .traits = TRAIT_ONLY_READS},
    {"VarHandleOp", .traits = TRAIT_ONLY_READS | TRAIT_REPEATABLE | TRAIT_VARIABLE},
    {"VarIsInitializedOp", .traits = TRAIT_ONLY_READS | TRAIT_REPEATABLE},
    {"Variable", .traits = TRAIT_ONLY_READS | TRAIT_VARIABLE},
    {"VariableShape", .traits = TRAIT_ONLY_READS | TRAIT_REPEATABLE},
    {"VariableV2", .traits = TRAIT_ONLY_READS | TRAIT_VARIABLE},
    {"_TfopsPlan", .traits = TRAIT_ONLY_READS},

    /* Waiting. */
    {"*Accumulator*", .traits = TRAIT_WAITS},
    {"*Iterator*", .traits = TRAIT_WAITS},
    {"*Queue*", .traits = TRAIT_WAITS},
    {"*[Ss]tage*", .traits = TRAIT_WAITS},
    {"*MapPeek", .traits = TRAIT_WAITS},
    {"Barrier*", .traits = TRAIT_WAITS},
    {"Collective*", .traits = TRAIT_WAITS},
    {"MutexLock", .traits = TRAIT_WAITS},
    {"Reader*", .traits = TRAIT_WAITS},
    {"Recv*", .traits = TRAIT_WAITS},
    {"ReduceDataset", .traits = TRAIT_WAITS},

    /* Random numbers. An op's own generator is not state that others see. */
    {"*TruncatedNormal", .traits = TRAIT_ONLY_READS},
    {"Multinomial", .traits = TRAIT_ONLY_READS},
    {"RandomGamma", .traits = TRAIT_ONLY_READS},
    {"RandomPoisson*", .traits = TRAIT_ONLY_READS},
    {"RandomShuffle", .traits = TRAIT_ONLY_READS},
    {"RandomStandardNormal", .traits = TRAIT_ONLY_READS},
    {"RandomUniform*", .traits = TRAIT_ONLY_READS},
    {"RngReadAndSkip", .traits = TRAIT_NEVER_BLOCKS},

    /* Control flow. */
    {"Case", .traits = TRAIT_BRANCH},
    {"If", .traits = TRAIT_BRANCH},
    {"PartitionedCall", .traits = TRAIT_CALL},
    {"StatefulPartitionedCall", .traits = TRAIT_CALL},
    {"StatelessCase", .traits = TRAIT_BRANCH},
    {"StatelessIf", .traits = TRAIT_BRANCH},
    {"StatelessWhile", .traits = TRAIT_LOOP},
    {"While", .traits = TRAIT_LOOP},
    {"Enter", .traits = TRAIT_DATAFLOW | TRAIT_ENTERS_LOOP},
    {"Exit", .traits = TRAIT_DATAFLOW},
    {"Merge", .traits = TRAIT_DATAFLOW},
    {"NextIteration", .traits = TRAIT_DATAFLOW},
    {"RefEnter", .traits = TRAIT_ENTERS_LOOP},
    {"RefSwitch", .traits = TRAIT_SWITCH},
    {"Switch", .traits = TRAIT_DATAFLOW | TRAIT_SWITCH},

    /* Datasets, and the ops that only end in that word. */
    {"*Dataset", .traits = TRAIT_MAKES_DATASET},
    {"*DatasetV[0-9]", .traits = TRAIT_MAKES_DATASET},
    {"DatasetFromGraph", .traits = TRAIT_MAKES_DATASET},
    {"InitializeTableFromDataset", .denied = TRAIT_MAKES_DATASET},
    {"ReduceDataset", .denied = TRAIT_MAKES_DATASET},
    {"RegisterDataset*", .denied = TRAIT_MAKES_DATASET},
    {"SaveDataset", .denied = TRAIT_MAKES_DATASET},

    /* Files. */
    {"*CSVDataset*", .traits = TRAIT_READS_FILES},
    {"*LMDBDataset*", .traits = TRAIT_READS_FILES},
    {"*MatchingFiles*", .traits = TRAIT_MATCHES_FILES},
    {"*ReadFile*", .traits = TRAIT_READS_FILES},
    {"*RecordDataset*", .traits = TRAIT_READS_FILES},
    {"*SqlDataset", .traits = TRAIT_READS_FILES},
    {"*TextLineDataset*", .traits = TRAIT_READS_FILES},
    {"_TfopsReadBlock", .traits = TRAIT_READS_FILES},
    {"FixedLengthRecordDataset", .traits = TRAIT_YIELDS_STRINGS},
    {"FixedLengthRecordDatasetV2", .traits = TRAIT_YIELDS_STRINGS},
    {"MatchingFilesDataset", .traits = TRAIT_YIELDS_STRINGS},
    {"TFRecordDataset", .traits = TRAIT_YIELDS_STRINGS},
    {"TFRecordDatasetV2", .traits = TRAIT_YIELDS_STRINGS},
    {"TextLineDataset", .traits = TRAIT_YIELDS_STRINGS},

    /* Resources and devices. */
    {"*HashTable*", .traits = TRAIT_OWN_RESOURCE},
    {"*Iterator", .traits = TRAIT_OWN_RESOURCE},
    {"*QueueV2", .traits = TRAIT_OWN_RESOURCE},
    {"*ReaderV2", .traits = TRAIT_OWN_RESOURCE},
    {"IteratorV2", .traits = TRAIT_OWN_RESOURCE},
    {"DummyMemoryCache", .traits = TRAIT_CPU_ONLY},
    {"DummySeedGenerator", .traits = TRAIT_CPU_ONLY},
    {"ParseExampleV2", .traits = TRAIT_CPU_ONLY},
    {"ParseSequenceExampleV2", .traits = TRAIT_CPU_ONLY},
    {"_Tfops*", .traits = TRAIT_CPU_ONLY},

    /* Other input. */
    {"*EnqueueTPUEmbedding*", .traits = TRAIT_ENQUEUES_IDS},
    {"Iterator", .traits = TRAIT_ITERATOR},
    {"IteratorV2", .traits = TRAIT_ITERATOR},
    {"Placeholder", .traits = TRAIT_PLACEHOLDER},
    {"PlaceholderV2", .traits = TRAIT_PLACEHOLDER},
    {0},
};

unsigned traits_of_type(const char *type) {
  unsigned traits = 0;
  unsigned denied = 0;
  for (const TraitRow *row = trait_rows; row->types; row++) {
    if (fnmatch(row->types, type, 0) != 0) continue;
    traits |= row->traits;
    denied |= row->denied;
  }
  return traits & ~denied;
}

bool op_has_trait(const TfoOp *op, unsigned traits) { return op && op->def->traits & traits; }
