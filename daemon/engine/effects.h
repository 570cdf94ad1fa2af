/* What a command asks of the rows that are kept beside a learner. They must be stored together with
 * its events, which is why a replay has none. The bytes never leave the process. */
#ifndef COPPICE_ENGINE_EFFECTS_H
#define COPPICE_ENGINE_EFFECTS_H

#include "algorithms/algorithm.h"
#include "engine/tasks/scores.h"

/* An id that waits for its label. */
typedef struct {
    Slice id;
    double since;
    Slice body; /* see engine/pending.h */
    bool labelled;
    uint64_t place; /* higher for a newer id; the store gives it */
} HeldId;

void held_id_codec(HeldId *held, Codec *codec);

/* The utility of every feature, the experts' shares, and the scores since the sample before. */
typedef struct {
    uint64_t ordinal, step;
    double time;
    Tally interval;
    Slice features; /* an array of Feature, not aligned: read it with sample_item */
    Slice experts;  /* likewise, of ExpertShare */
} Sample;

/* False past the last. */
static inline bool sample_item(Slice array, size_t index, void *item, size_t size) {
    bool there = index < array.size / size;
    if (there) {
        memcpy(item, array.data + index * size, size);
    }
    return there;
}

/* Of the samples with ordinals in (after, up_to], only multiples of `stride` stay. */
typedef struct {
    uint64_t after, up_to, stride;
} Thinning;

typedef enum {
    NOTICE_DRIFT,
    NOTICE_INPUT_DRIFT,
    NOTICE_BELOW_BASELINE,
    NOTICE_PROMOTED,
    NOTICE_RESTORED,
    NOTICE_FORGOT,
    NOTICE_CHANGED,
    NOTICE_KIND_COUNT
} NoticeKind;

/* The kinds before this one are alarms. */
enum { ALARM_KIND_COUNT = NOTICE_PROMOTED };

/* The names are stored, and not the numbers. */
extern const char *const notice_kind_names[NOTICE_KIND_COUNT];

/* See engine/notices.h. */
typedef struct {
    NoticeKind kind;
    uint64_t step;
    Slice subject, detail;
} Notice;

typedef enum {
    EFFECT_HOLD,    /* held */
    EFFECT_LABEL,   /* held.id, and the body that replaces its own */
    EFFECT_RELEASE, /* held.id */
    EFFECT_SAMPLE,
    EFFECT_THIN,
    EFFECT_NOTICE,
    EFFECT_REPLACEMENTS,
    EFFECT_KIND_COUNT
} EffectKind;

/* It borrows its bytes. */
typedef struct {
    EffectKind kind;
    union {
        HeldId held;
        Sample sample;
        Thinning thinning;
        Notice notice;
        Slice replacements; /* an array of Replacement, for sample_item */
    };
} Effect;

void effects_add(Buffer *effects, Effect *effect);
/* False past the last. */
bool effects_next(Codec *effects, Effect *effect);

#endif
