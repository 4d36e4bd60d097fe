/* Iterators, which read a dataset from C or within a graph. The end is never an error.
 * After a failed element the next read gives the rest. After a deadline, reads fail with
 * TFO_CANCELLED until a restart or a restore.
 *
 * An iterator belongs to its scope, and has a position of its own in each session. Any number of
 * threads may read it in a session, and each element goes to one of them. In an eager scope the
 * session is NULL, and these calls count as building, though they leave no error on the scope. */
#ifndef TFOPS_DATA_ITERATOR_H
#define TFOPS_DATA_ITERATOR_H

#include <tfops/data.h>
#include <tfops/session.h>

TFO_BEGIN_

typedef struct TfoDataIterator TfoDataIterator;

/* NULL after an error. One that is made in a function body starts at each call of the function, and
 * can be read only with tfo_data_pull. */
TFO_API TfoDataIterator *tfo_data_iterator(TfoScope *scope, const TfoData *data);

/* Comes before any reading. It computes what the dataset is made of, taking any placeholders from
 * `feeds`, and goes to the first element. In a graph, caches and shuffles begin anew. */
TFO_API TFO_MUST_USE TfoError *tfo_data_start(TfoDataIterator *iterator, TfoSession *session,
                                              TfoFeeds feeds);

/* Begins another pass, in which caches are read and shuffles take their next order. */
TFO_API TFO_MUST_USE TfoError *tfo_data_restart(TfoDataIterator *iterator, TfoSession *session);

/* Gives `values` a tensor for each component of the next element, the caller's to free. At the end,
 * and after an error, `more` is false and they are NULL. */
TFO_API TFO_MUST_USE TfoError *tfo_data_next(TfoDataIterator *iterator, TfoSession *session,
                                             TfoTensor **values, bool *more);

/* Stand-ins for the components of an element, on which to build a model in a graph. */
TFO_API TfoOutputs tfo_data_inputs(TfoDataIterator *iterator);

/* tfo_session_run with the next element fed to tfo_data_inputs, which copies no data. At the end
 * nothing runs, `more` is false and the results are NULL. */
TFO_API TFO_MUST_USE TfoError *tfo_data_run(TfoDataIterator *iterator, TfoSession *session,
                                            TfoFeeds feeds, TfoOutputs fetches, TfoOps targets,
                                            TfoTensor **results, bool *more);

typedef struct TfoDataElement {
  TfoOutput present; /* a bool scalar, false at the end */
  TfoOutputs values; /* zeros at the end, with unknown sizes as 0 */
} TfoDataElement;

/* Builds ops that take the next element each time they run, as in the body of a loop. */
TFO_API TfoDataElement tfo_data_pull(TfoScope *scope, const TfoDataIterator *iterator);

/* Writes the position: what is needed to give the same elements from here on, in later passes too.
 * That includes the elements in buffers. Replaces the file whole, or leaves it as it was. */
TFO_API TFO_MUST_USE TfoError *tfo_data_save(TfoDataIterator *iterator, TfoSession *session,
                                             const char *path);

/* Moves a started iterator to a position that one over the same steps has saved, in any process. A
 * damaged file, or one that does not fit, is an error that leaves the position as it was. */
TFO_API TFO_MUST_USE TfoError *tfo_data_restore(TfoDataIterator *iterator, TfoSession *session,
                                                const char *path);

/* The same two with the file's contents in memory, to keep a position together with other state.
 * The caller frees `position` with tfo_bytes_free; it is empty after an error. */
TFO_API TFO_MUST_USE TfoError *tfo_data_save_bytes(TfoDataIterator *iterator, TfoSession *session,
                                                   TfoBytes *position);
TFO_API TFO_MUST_USE TfoError *tfo_data_restore_bytes(TfoDataIterator *iterator,
                                                      TfoSession *session, TfoBytes position);

TFO_END_

#endif
