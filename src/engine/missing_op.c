#include "engine/missing_op.h"

#include <fnmatch.h>
#include <string.h>
#include <tensorflow/c/c_api.h>

/* Generated from the manifest: an op and the version that has it, up to a row of NULLs. */
extern const char *const recent_op_versions[][2];

/* The ops of tensorflow-text, and the folder of the package that holds their libraries. */
static const char *const text_ops[][2] = {
    {"TFText>*", "ops"},
    {"Sentencepiece*Op", "ops"},
    {"SentenceFragments?(V2)", "ops"},
    {"@(FastWordpiece|SplitMerge|UnicodeScript|Whitespace|Wordpiece)TokenizeWithOffsets", "ops"},
    {"@(PhraseTokenize|RegexSplitWithOffsets|TokenizerFromLogits)", "ops"},
    {"@(CaseFoldUTF8|FastBertNormalize|FindSourceOffsets|NormalizeUTF8?(WithOffsetsMap))", "ops"},
    {"@(ConstrainedSequence|MaxSpanningTree)", "ops"},
    {"RougeL", "metrics"},
};

TfoError *missing_op_error(const char *type) {
  for (size_t i = 0; recent_op_versions[i][0]; i++)
    if (strcmp(recent_op_versions[i][0], type) == 0)
      return error_new(TFO_NOT_FOUND,
                       "TensorFlow %s has no op '%s'; it needs tfops to be built on a newer "
                       "engine, such as TensorFlow %s from pip",
                       TF_Version(), type, recent_op_versions[i][1]);
  for (size_t i = 0; i < COUNT_OF(text_ops); i++)
    if (fnmatch(text_ops[i][0], type, FNM_EXTMATCH) == 0)
      return error_new(TFO_NOT_FOUND,
                       "TensorFlow %s has no op '%s', which is from tensorflow-text; that "
                       "package's op library must be loaded first: give its folder "
                       "tensorflow_text/python/%s to tfo_library_load, or to the command's "
                       "--library",
                       TF_Version(), type, text_ops[i][1]);
  return error_new(TFO_NOT_FOUND,
                   "TensorFlow %s has no op '%s'; a custom op needs its library loaded first, with "
                   "tfo_library_load or the command's --library",
                   TF_Version(), type);
}
