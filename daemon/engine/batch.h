/* The examples of one call, packed. With on_error=skip, an error stands in the place of each that
 * could not be read. The bytes never leave the process. */
#ifndef COPPICE_ENGINE_BATCH_H
#define COPPICE_ENGINE_BATCH_H

#include "base/error.h"
#include "data/example.h"

enum { LIMIT_BATCH = 1000000 };

/* `names` is as for example_codec. */
void batch_add_example(Buffer *batch, Example *example, Slice *names);
void batch_add_error(Buffer *batch, const Error *error);

typedef struct {
    Codec codec;
    Slice names;
} BatchReader;

static inline BatchReader batch_start(Slice batch) {
    return (BatchReader){.codec = codec_reader(batch)};
}

/* Gives the next example, or the error in its place. */
Status batch_read(BatchReader *reader, Example *example, Error *error);

/* Reads what batch_add_error wrote, or the mark of an example, for which it gives STATUS_OK. */
Status batch_read_error(Codec *codec, Error *error);

#endif
