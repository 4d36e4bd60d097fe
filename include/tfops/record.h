/* TFRecord files: a sequence of byte strings, each with a checksum, plain or compressed as a whole.
 * One thread at a time uses a reader or a writer. Errors name the file. */
#ifndef TFOPS_RECORD_H
#define TFOPS_RECORD_H

#include <tfops/data.h>

TFO_BEGIN_

#define TFO_MAX_RECORD_BYTES INT32_MAX

typedef struct TfoRecordWriter TfoRecordWriter;
typedef struct TfoRecordReader TfoRecordReader;

/* `compression` is "" or NULL, "GZIP" or "ZLIB". Nothing is at `path` until the writer finishes. */
TFO_API TFO_MUST_USE TfoError *tfo_record_writer_new(const char *path, const char *compression,
                                                     TfoRecordWriter **writer);

/* A writer whose file starts with the records that are at `path` now, if there is a file. That
 * keeps its compression; `compression` is for a new or empty one. This call checks and copies the
 * old records, so write many at a time. Finishing fails with TFO_ABORTED if the file has changed.
 */
TFO_API TFO_MUST_USE TfoError *tfo_record_writer_append(const char *path, const char *compression,
                                                        TfoRecordWriter **writer);

/* Once a write to the disk has failed, so does every later call. */
TFO_API TFO_MUST_USE TfoError *tfo_record_write(TfoRecordWriter *writer, TfoBytes record);

/* Replaces the file whole, or leaves it as it was. The writer must still be freed. */
TFO_API TFO_MUST_USE TfoError *tfo_record_writer_finish(TfoRecordWriter *writer);

/* Discards what was written, unless the writer has finished. */
TFO_API void tfo_record_writer_free(TfoRecordWriter *writer);

/* The compression is told from the file. */
TFO_API TFO_MUST_USE TfoError *tfo_record_reader_new(const char *path, TfoRecordReader **reader);

/* The next record, which stays the reader's and lasts until its next call. At the end, and after an
 * error, `more` is false. Damage is TFO_DATA_LOSS, for this call and all later ones. */
TFO_API TFO_MUST_USE TfoError *tfo_record_read(TfoRecordReader *reader, TfoBytes *record,
                                               bool *more);

TFO_API void tfo_record_reader_free(TfoRecordReader *reader);

/* A dataset with a string scalar for each record. `files` is a string scalar or vector, and they
 * are read in its order, each in its own compression. A path may be a pipe. Damage is an error that
 * comes after the records before it, and the next read gives the next sound record. */
TFO_API TfoData *tfo_data_records(TfoScope *scope, TfoOutput files);

TFO_END_

#endif
