/* Saves and loads state through the same calls, so the two directions cannot drift apart:
 *
 *     static void thing_codec(Thing *thing, Codec *codec) {
 *         codec_count(codec, &thing->count, THING_MAX);
 *         if (codec_require(codec, HEAP_RESERVE(heap, thing->items, thing->count))) {
 *             codec_floats(codec, thing->items, thing->count);
 *         }
 *     }
 *
 * Integers are varints and floats are little-endian IEEE 754. Bytes being read are untrusted:
 * check every index with codec_require. After a failure, reads give zeros. */
#ifndef COPPICE_BASE_CODEC_H
#define COPPICE_BASE_CODEC_H

#include "base/buffer.h"

/* Lets a large state pass through little memory. When writing, `pass` is given the output each time
 * that it reaches `part_bytes`, and values that a read would refuse fail the codec. When reading,
 * `pass` is told of input that is `part_bytes` behind, and is not needed again. */
typedef struct CodecStream {
    size_t part_bytes;
    void (*pass)(struct CodecStream *stream, Slice bytes);
    const char *passed; /* NULL while slices of the input are being kept */
} CodecStream;

typedef struct {
    Buffer *out; /* NULL when reading */
    const char *at, *end;
    bool failed;
    CodecStream *stream; /* may be NULL */
} Codec;

static inline Codec codec_writer(Buffer *out) {
    return (Codec){.out = out};
}

static inline Codec codec_reader(Slice bytes) {
    const char *start = bytes.data ? bytes.data : "";
    return (Codec){.at = start, .end = start + bytes.size};
}

static inline bool codec_reading(const Codec *codec) {
    return codec->out == NULL;
}

static inline bool codec_ok(const Codec *codec) {
    return !codec->failed && !(codec->out && codec->out->failed);
}

/* The bytes not yet read. */
static inline size_t codec_left(const Codec *codec) {
    return (size_t)(codec->end - codec->at);
}

/* Fails the codec unless `condition` holds, and returns whether it is still sound. */
static inline bool codec_require(Codec *codec, bool condition) {
    codec->failed |= !condition;
    return condition && codec_ok(codec);
}

void codec_read_long(Codec *codec, uint64_t *value);

/* Every example passes through a dozen of these, nearly all of one byte, so they are inline. */
static inline void codec_u64(Codec *codec, uint64_t *value) {
    if (codec->out) {
        buffer_add_varint(codec->out, *value);
    } else if (codec->at < codec->end && !codec->failed && (unsigned char)*codec->at < 0x80) {
        *value = (unsigned char)*codec->at++;
    } else {
        codec_read_long(codec, value);
    }
}

/* Fails when a value read is above `most`. */
static inline void codec_u32(Codec *codec, uint32_t *value, uint32_t most) {
    uint64_t wide = codec->out ? *value : 0;
    codec_u64(codec, &wide);
    if (!codec->out) {
        *value = codec_require(codec, wide <= most) ? (uint32_t)wide : 0;
    } else if (codec->stream) {
        codec_require(codec, wide <= most);
    }
}

/* Says whether each slice that is read from here on is done with before the next bytes are read. */
static inline void codec_spend_input(Codec *codec, bool spending) {
    if (codec->stream) {
        codec->stream->passed = spending ? codec->at : NULL;
    }
}

/* As codec_u32 for the length of a list, which must also fit in the bytes left. */
void codec_count(Codec *codec, uint32_t *count, uint32_t most);
void codec_bool(Codec *codec, bool *value);
void codec_bytes(Codec *codec, void *bytes, size_t size);
/* A length and its bytes. A slice that was read points into the codec's input. */
void codec_slice(Codec *codec, Slice *slice);

/* These refuse to read a NaN or an infinity. */
void codec_floats(Codec *codec, float *values, size_t count);
void codec_doubles(Codec *codec, double *values, size_t count);

static inline void codec_double(Codec *codec, double *value) {
    codec_doubles(codec, value, 1);
}

#define CODEC_ENUM(codec, value, count)                                                            \
    do {                                                                                           \
        uint32_t coded = (uint32_t)(value);                                                        \
        codec_u32(codec, &coded, (uint32_t)(count)-1);                                             \
        (value) = coded;                                                                           \
    } while (0)

#endif
