#include "engine/clumps.h"

#include "base/hash.h"
#include "base/maths.h"

enum { MOST_QUEUED = 16384, MOST_QUEUED_BYTES = 4 << 20, GREATEST_LEAD = 10000 };
/* An opening is sorted if so many reports, and no other label, come before so many expiries. */
enum {
    OPENING_REPORTS = 3,
    OPENING_EXPIRIES = 32,
    MOST_COPIES = 512,
    MOST_COPIED_BYTES = 256 << 10
};

/* By chance, a run is that surprising less than once in a million labels. */
static const double CLUMP_SURPRISE = 14;
static const double SHARE_HORIZON = 20000;
/* A clump is spread over more than one gap, so that a report that is late leaves no lull. */
static const double SPREAD = 1.5, GAP_DECAY = 0.1;
static const double OPENING_GAP = 500; /* a guess, until a longer one has passed */
/* Labels count as sorted until so many gaps and so many more labels pass without a clump. */
static const double PATIENT_GAPS = 8, PATIENT_LABELS = 1000;
/* A run that outgrows so many gaps is more than the usual labels could ever thin out. */
static const double QUEUED_GAPS = 4;

/* A label is known by its text, so 0 and "0" are alike. */
static uint64_t fingerprint(const Fields *y) {
    char room[NUMBER_TEXT_SIZE];
    return y->shape == SHAPE_SCALAR ? hash_bytes(0, value_spelling(fields_first(y), room))
                                    : fields_fingerprint(y);
}

static bool is_reported(Clumps *clumps, const Fields *y, const Fields *default_y) {
    uint64_t label = fingerprint(y);
    if (default_y->shape != SHAPE_NONE) {
        return label != fingerprint(default_y);
    }
    clumps->commonest = clumps->lead ? clumps->commonest : label;
    if (label == clumps->commonest) {
        clumps->lead += clumps->lead < GREATEST_LEAD;
        return false;
    }
    clumps->lead--;
    return true;
}

/* Weighs a share of reports that is halfway to 1 against the share so far. */
static void weigh_run(Clumps *clumps, bool reported) {
    double share = maths_clamp(clumps->share, 1 / SHARE_HORIZON, 1);
    double odds = reported ? (1 + share) / (2 * share) : 0.5;
    clumps->surprise = maths_clamp(clumps->surprise + maths_log(odds), 0, CLUMP_SURPRISE);
    clumps->share +=
        (reported - clumps->share) / maths_clamp((double)++clumps->seen, 1, SHARE_HORIZON);
    clumps->share = clumps->share > 1e-9 ? clumps->share : 0;
}

static void judge_run(Clumps *clumps, bool reported, bool expiring) {
    clumps->since_report = reported ? 0 : clumps->since_report + 1;
    if (!reported) {
        clumps->gap = fmax(clumps->gap - GAP_DECAY, (double)clumps->since_report);
    }
    if (reported && clumps->surprise == CLUMP_SURPRISE &&
        label_order_is_sorted(&clumps->order, expiring)) {
        clumps->sorted = true;
        clumps->since_clump = 0;
    }
    clumps->sorted &= (double)++clumps->since_clump < PATIENT_GAPS * clumps->gap + PATIENT_LABELS;
}

static void close_opening(Clumps *clumps, Heap *heap) {
    if (clumps->opening == OPENING_UNDECIDED) {
        heap_free(heap, clumps->queue);
        clumps->queue = NULL;
        clumps->start = clumps->end = clumps->queued = 0;
    }
    clumps->opening = OPENING_OVER;
}

/* An expiry counts only if its id was predicted no later than the last report's. */
static void judge_opening(Clumps *clumps, Heap *heap, bool reported, bool expiring) {
    const uint64_t *predicted = clumps->order.predicted;
    bool fits = reported ? clumps->gap == 0 && clumps->seen <= MOST_QUEUED
                         : clumps->opening == OPENING_REPEATED ||
                               (clumps->seen >= clumps->since_report + OPENING_REPORTS &&
                                predicted[LABEL_USUAL] <= predicted[LABEL_REPORTED]);
    if (!expiring || !fits) {
        close_opening(clumps, heap);
    } else if (clumps->since_report == OPENING_EXPIRIES) {
        clumps->opening = OPENING_REPEATED;
        clumps->sorted = true;
        clumps->since_clump = 0;
        clumps->gap = OPENING_GAP;
    }
}

static bool append(Clumps *clumps, Heap *heap, Slice bytes) {
    if (clumps->queue && clumps->start > clumps->end / 2) {
        memmove(clumps->queue, clumps->queue + clumps->start, clumps->end - clumps->start);
        clumps->end -= clumps->start;
        clumps->start = 0;
    }
    if (!HEAP_RESERVE(heap, clumps->queue, clumps->end + bytes.size)) {
        return false;
    }
    memcpy(clumps->queue + clumps->end, bytes.data, bytes.size);
    clumps->end += bytes.size;
    return true;
}

static bool enqueue(Clumps *clumps, Heap *heap, const Example *example) {
    Buffer packed = {0};
    example_codec(&(Example){example->x, example->y, .weight = example->weight}, &(Slice){0},
                  &(Codec){.out = &packed});
    bool kept = !packed.failed && append(clumps, heap, buffer_slice(&packed));
    buffer_finish(&packed);
    clumps->queued += kept;
    return kept;
}

bool clumps_observe(Clumps *clumps, Heap *heap, const Example *example, const Fields *default_y,
                    uint64_t predicted, bool *set_aside) {
    bool reported = is_reported(clumps, &example->y, default_y),
         expiring = default_y->shape != SHAPE_NONE;
    label_order_observe(&clumps->order, reported ? LABEL_REPORTED : LABEL_USUAL, predicted);
    weigh_run(clumps, reported);
    judge_run(clumps, reported, expiring);
    if (clumps->opening != OPENING_OVER) {
        judge_opening(clumps, heap, reported, expiring);
    }
    *set_aside = reported && clumps->sorted;
    bool copied = reported && clumps->opening == OPENING_UNDECIDED &&
                  clumps->queued < MOST_COPIES && clumps->end < MOST_COPIED_BYTES;
    if ((*set_aside || copied) && !enqueue(clumps, heap, example)) {
        return false;
    }
    if (*set_aside || clumps->opening == OPENING_REPEATED) {
        clumps->pace = clumps->queued / (SPREAD * fmax(clumps->gap, 1));
    }
    return true;
}

void clumps_stand_down(Clumps *clumps, Heap *heap) {
    close_opening(clumps, heap);
    clumps->sorted = false;
}

/* At even intervals, a learner that reads its latest labels would learn the rhythm. */
uint32_t clumps_due(const Clumps *clumps, double chance) {
    return (uint32_t)maths_clamp(clumps->pace + chance, 0, clumps_waiting(clumps));
}

bool clumps_overflow(const Clumps *clumps) {
    return clumps_waiting(clumps) &&
           (clumps->queued > fmin(QUEUED_GAPS * clumps->gap, MOST_QUEUED) ||
            clumps->end - clumps->start > MOST_QUEUED_BYTES);
}

Example clumps_take(Clumps *clumps) {
    Example example = {0};
    Codec codec = codec_reader((Slice){clumps->queue + clumps->start, clumps->end - clumps->start});
    example_codec(&example, &(Slice){0}, &codec);
    clumps->queued = codec_ok(&codec) ? clumps->queued - 1 : 0;
    clumps->start = clumps->queued ? clumps->end - codec_left(&codec) : clumps->end;
    return codec_ok(&codec) && example.weight > 0 ? example : (Example){0};
}

uint32_t clumps_remove(Clumps *clumps, bool (*chosen)(const Example *example, const void *context),
                       const void *context) {
    uint32_t before = clumps->queued, kept = 0;
    size_t first = clumps->start, end = first;
    while (clumps->queued) {
        size_t start = clumps->start;
        Example example = clumps_take(clumps);
        if (!chosen(&example, context)) {
            memmove(clumps->queue + end, clumps->queue + start, clumps->start - start);
            end += clumps->start - start;
            kept++;
        }
    }
    clumps->start = first;
    clumps->end = end;
    clumps->queued = kept;
    return before - kept;
}

static void amount_codec(double *amount, Codec *codec) {
    codec_double(codec, amount);
    codec_require(codec, *amount >= 0 && *amount < 1e18);
}

void clumps_codec(Clumps *clumps, Heap *heap, Codec *codec) {
    label_order_codec(&clumps->order, codec);
    codec_u64(codec, &clumps->seen);
    amount_codec(&clumps->share, codec);
    codec_u64(codec, &clumps->commonest);
    codec_u64(codec, &clumps->lead);
    amount_codec(&clumps->surprise, codec);
    codec_u64(codec, &clumps->since_report);
    codec_u64(codec, &clumps->since_clump);
    codec_require(codec, clumps->since_report < (uint64_t)1 << 53);
    amount_codec(&clumps->gap, codec);
    codec_bool(codec, &clumps->sorted);
    CODEC_ENUM(codec, clumps->opening, OPENING_COUNT);
    amount_codec(&clumps->pace, codec);
    codec_u64(codec, &clumps->rejected);
    codec_u32(codec, &clumps->queued, MOST_QUEUED);
    if (clumps->queued) {
        Slice bytes = {clumps->queue ? clumps->queue + clumps->start : "",
                       clumps->end - clumps->start};
        codec_slice(codec, &bytes);
        if (codec_reading(codec) && codec_require(codec, bytes.size > 0)) {
            codec_require(codec, append(clumps, heap, bytes));
        }
    }
}
