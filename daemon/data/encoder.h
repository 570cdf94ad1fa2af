/* Turns rows into the sparse vectors that networks read. */
#ifndef COPPICE_DATA_ENCODER_H
#define COPPICE_DATA_ENCODER_H

#include "data/scaler.h"
#include "data/schema.h"

/* Columns of a schema, with their values. */
typedef struct {
    uint32_t *index;
    float *value;
    uint32_t count;
} Vector;

/* Zero it, set the first three members, and call encoder_grow. */
typedef struct {
    const Schema *schema;
    bool normalize;  /* standardise numbers; otherwise they are only bounded */
    bool constant;   /* start each vector with the constant column */
    Scaler *scalers; /* one for each input */
    uint32_t widest; /* the most columns that one vector can have */
    uint64_t rows;   /* observed */
    Vector vector;
    Cell *spare; /* room for a row of the caller's own making */
} Encoder;

/* Makes room for the schema as it is now. */
bool encoder_grow(Encoder *encoder);

/* Valid until the next call. It leaves the scalers as they are. */
const Vector *encoder_encode(Encoder *encoder, const Row *row);

/* True if an input's scale has changed for good. */
bool encoder_observe(Encoder *encoder, const Row *row);

void encoder_forget(Encoder *encoder, uint32_t input);
void encoder_codec(Encoder *encoder, Codec *codec);

#endif
