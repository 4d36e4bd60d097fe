/* Vocabularies, which number strings or integers as Keras's StringLookup and IntegerLookup do.
 *
 * The ids are, in order: 0 for the mask token, if there is one; the buckets for tokens that are out
 * of the vocabulary; and one for each token. What table.h says of a table holds for a vocabulary.
 */
#ifndef TFOPS_VOCABULARY_H
#define TFOPS_VOCABULARY_H

#include <tfops/data.h>
#include <tfops/session.h>

TFO_BEGIN_

typedef struct TfoVocabulary TfoVocabulary;

#define TFO_VOCABULARY_MAX_OOV_INDICES (1 << 20)

/* For integers, a token is given as text: .mask_token = "0". */
typedef struct TfoVocabularyOptions {
  int field_count TFO_INIT_(7);
  int64_t max_tokens TFO_INIT_();       /* the most ids, of all three kinds; 0 is no limit */
  int64_t num_oov_indices TFO_INIT_(1); /* the buckets; with 0, an unknown token is an error */
  const char *mask_token TFO_INIT_();
  const char *oov_token TFO_INIT_(); /* what a bucket's id stands for; "[UNK]" or -1 if omitted */

  /* In a graph, a fit reads its dataset in this session, or else in a new one of its own. */
  TfoSession *session TFO_INIT_();
  TfoFeeds feeds TFO_INIT_(); /* as for tfo_data_start */
} TFO_NAMED_ TfoVocabularyOptions;

#define TFO_VOCABULARY_FIELDS_ (.field_count = 7, .num_oov_indices = 1, .feeds = {0})
#define TFO_VOCABULARY_DEFAULTS TFO_DEFAULTS_(TFO_VOCABULARY_FIELDS_)
#define TFO_VOCABULARY_OPTIONS_(...) \
  TFO_OPTIONS_(TfoVocabularyOptions, TFO_VOCABULARY_FIELDS_, __VA_ARGS__)

/* Reads all of `data` during this call, and numbers the tokens of one component, most frequent
 * first. Of equally frequent ones, the greater comes first. The component may have any shape, or be
 * sparse or ragged. NULL stands for a dataset's only component. */
TFO_API TfoVocabulary *tfo_vocabulary_fit_with(TfoScope *scope, const char *name,
                                               const TfoData *data, const char *component,
                                               const TfoVocabularyOptions *options);
#define tfo_vocabulary_fit(...) TFO_VOCABULARY_FIT_(__VA_ARGS__, )
#define TFO_VOCABULARY_FIT_(scope, name, data, component, ...)               \
  TFO_CALL_(tfo_vocabulary_fit_with(TFO_HERE_(scope), name, data, component, \
                                    TFO_VOCABULARY_OPTIONS_(__VA_ARGS__)))

/* Numbers a constant or eager vector of distinct tokens, in their order. The vector may start with
 * the mask token and those of the buckets, as tfo_vocabulary_tokens does. */
TFO_API TfoVocabulary *tfo_vocabulary_from_with(TfoScope *scope, const char *name, TfoOutput tokens,
                                                const TfoVocabularyOptions *options);
#define tfo_vocabulary_from(...) TFO_VOCABULARY_FROM_(__VA_ARGS__, )
#define TFO_VOCABULARY_FROM_(scope, name, tokens, ...)               \
  TFO_CALL_(tfo_vocabulary_from_with(TFO_HERE_(scope), name, tokens, \
                                     TFO_VOCABULARY_OPTIONS_(__VA_ARGS__)))

/* The same for the lines of a text file that are not blank, as tfo_data_lines reads them. */
TFO_API TfoVocabulary *tfo_vocabulary_load_with(TfoScope *scope, const char *name, const char *path,
                                                const TfoVocabularyOptions *options);
#define tfo_vocabulary_load(...) TFO_VOCABULARY_LOAD_(__VA_ARGS__, )
#define TFO_VOCABULARY_LOAD_(scope, name, path, ...)               \
  TFO_CALL_(tfo_vocabulary_load_with(TFO_HERE_(scope), name, path, \
                                     TFO_VOCABULARY_OPTIONS_(__VA_ARGS__)))

/* One with no tokens, for a checkpoint to fill. Until then, a lookup is an error. A checkpoint of
 * one with other buckets, or with a mask token that this one lacks or has, is refused. */
TFO_API TfoVocabulary *tfo_vocabulary_new_with(TfoScope *scope, const char *name, TfoDType dtype,
                                               const TfoVocabularyOptions *options);
#define tfo_vocabulary_new(...) TFO_VOCABULARY_NEW_(__VA_ARGS__, )
#define TFO_VOCABULARY_NEW_(scope, name, dtype, ...)               \
  TFO_CALL_(tfo_vocabulary_new_with(TFO_HERE_(scope), name, dtype, \
                                    TFO_VOCABULARY_OPTIONS_(__VA_ARGS__)))

/* The number of ids that it was made with, which is the rows of an embedding. -1 for NULL, and for
 * one from tfo_vocabulary_new. */
TFO_API int64_t tfo_vocabulary_size(const TfoVocabulary *vocabulary);

/* The int64 id of each token, for any shape. For a sparse or ragged value, pass its .values. */
TFO_API TfoOutput tfo_vocabulary_lookup(TfoScope *scope, const TfoVocabulary *vocabulary,
                                        TfoOutput tokens);

/* The token of each id, as string or int64. An id that is out of range gives the oov_token. */
TFO_API TfoOutput tfo_vocabulary_invert(TfoScope *scope, const TfoVocabulary *vocabulary,
                                        TfoOutput ids);

/* A vector with the token of every id. */
TFO_API TfoOutput tfo_vocabulary_tokens(TfoScope *scope, const TfoVocabulary *vocabulary);

TFO_END_

#endif
