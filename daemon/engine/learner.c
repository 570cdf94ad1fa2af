#include "engine/learner.h"

#include <inttypes.h>
#include <stdlib.h>

#include "engine/sections.h"

/* Format 1 implies revision 1. Format 2 names the revision first, since all that follows may depend
 * on it. Format 3 is format 2 followed by sections. A learner is saved in the earliest format that
 * holds it, so that it can still move to a daemon that has not been upgraded. */
enum { FORMAT_PLAIN = 1, FORMAT_REVISED = 2, FORMAT_SECTIONS = 3 };

static bool has_probabilities(const void *learner) {
    return ((const Learner *)learner)->probabilities.held;
}

static Status probabilities_section(void *owner, Codec *codec, Error *error) {
    (void)error;
    Learner *learner = owner;
    probabilities_codec(&learner->probabilities, learner->model, codec);
    return STATUS_OK;
}

static bool has_loss_watch(const void *learner) {
    return ((const Learner *)learner)->loss_watch.count;
}

static Status loss_watch_section(void *learner, Codec *codec, Error *error) {
    (void)error;
    loss_watch_codec(&((Learner *)learner)->loss_watch, codec);
    return STATUS_OK;
}

static bool has_closed_classes(const void *learner) {
    return ((const Learner *)learner)->classes_closed;
}

static Status closed_classes_section(void *learner, Codec *codec, Error *error) {
    (void)error;
    codec_bool(codec, &((Learner *)learner)->classes_closed);
    return STATUS_OK;
}

static bool has_time(const void *learner) {
    return ((const Learner *)learner)->lateness.timed;
}

static Status time_section(void *learner, Codec *codec, Error *error) {
    (void)error;
    lateness_time_codec(&((Learner *)learner)->lateness, codec);
    return STATUS_OK;
}

static bool has_label_counts(const void *learner) {
    LabelCounts counts = ((const Learner *)learner)->lateness.labels;
    return counts.held || counts.rejected;
}

static Status label_counts_section(void *learner, Codec *codec, Error *error) {
    (void)error;
    label_counts_codec(&((Learner *)learner)->lateness.labels, codec);
    return STATUS_OK;
}

static bool has_challengers(const void *learner) {
    return ((const Learner *)learner)->challengers.count;
}

static Status challengers_section(void *owner, Codec *codec, Error *error) {
    Learner *learner = owner;
    return challengers_codec(&learner->challengers, learner->model, codec, error);
}

static bool has_gaps(const void *learner) {
    return ((const Learner *)learner)->gaps.count;
}

static Status gaps_section(void *owner, Codec *codec, Error *error) {
    (void)error;
    Learner *learner = owner;
    gaps_codec(&learner->gaps, &learner->heap, codec);
    return STATUS_OK;
}

static bool has_earnings(const void *learner) {
    const Earnings *earnings = ((const Learner *)learner)->earnings;
    return earnings && earnings->all.tails.count > 0;
}

static Status earnings_section(void *owner, Codec *codec, Error *error) {
    (void)error;
    Learner *learner = owner;
    if (codec_require(codec, learner->earnings)) {
        earnings_codec(learner->earnings, &learner->heap, codec);
    }
    return STATUS_OK;
}

static bool has_draws(const void *learner) {
    return ((const Learner *)learner)->lateness.draws;
}

static Status draws_section(void *learner, Codec *codec, Error *error) {
    (void)error;
    codec_u64(codec, &((Learner *)learner)->lateness.draws);
    return STATUS_OK;
}

/* Their owner is the Learner. They are read last, so each may rely on all the rest. */
static const Section SECTIONS[] = {
    {1, has_probabilities, probabilities_section},
    {2, has_closed_classes, closed_classes_section},
    {3, has_loss_watch, loss_watch_section},
    {10, has_time, time_section},
    {11, has_label_counts, label_counts_section},
    {20, has_challengers, challengers_section},
    {30, has_gaps, gaps_section},
    {40, has_earnings, earnings_section},
    {41, has_draws, draws_section},
    {0},
};

static Learner *allocate(Budget *budget) {
    Learner *learner = calloc(1, sizeof *learner);
    if (learner) {
        learner->heap.budget = budget;
    }
    return learner;
}

void learner_destroy(Learner *learner) {
    if (learner) {
        heap_finish(&learner->heap);
        free(learner);
    }
}

/* Builds the rest around a model. */
static Status start(Learner *learner, Error *error) {
    bool episodic = learner->model->task->episodic, chooses = learner->model->task->chooses;
    learner->metrics.model = learner->model;
    learner->episodes = episodic ? episodes_create(learner->model) : NULL;
    learner->earnings = chooses ? heap_alloc(&learner->heap, 1, sizeof(Earnings)) : NULL;
    return (learner->episodes || !episodic) && (learner->earnings || !chooses) &&
                   metrics_grow(&learner->metrics)
               ? STATUS_OK
               : error_no_memory(error);
}

static Status hand_over(Learner *made, Status status, Learner **learner) {
    if (status == STATUS_OK) {
        *learner = made;
    } else {
        learner_destroy(made);
    }
    return status;
}

Status learner_create(Budget *budget, const Definition *definition, Learner **learner,
                      Error *error) {
    Learner *made = allocate(budget);
    if (!made) {
        return error_no_memory(error);
    }
    Status status = model_create(&made->heap, definition, &made->model, error);
    return hand_over(made, status ? status : start(made, error), learner);
}

bool learner_set_origin(Learner *learner, Slice origin) {
    char *copy = heap_alloc(&learner->heap, origin.size, 1);
    if (copy) {
        memcpy(copy, origin.data, origin.size);
        heap_free(&learner->heap, (char *)learner->origin.data);
        learner->origin = (Slice){copy, origin.size};
    }
    return copy;
}

Status learner_check_class(const Learner *learner, const Fields *y, Error *error) {
    if (!learner->classes_closed || y->shape != SHAPE_SCALAR) {
        return STATUS_OK;
    }
    char room[NUMBER_TEXT_SIZE];
    Slice label = value_spelling(fields_first(y), room);
    if (label.size == 0 || dictionary_find(&learner->model->outputs.names, label) != NONE) {
        return STATUS_OK;
    }
    return error_invalid(error, "unknown_class",
                         "\"%.*s\" is not one of the learner's classes; correct the label, or "
                         "PATCH it with {\"classes_closed\": false}",
                         SLICE_ARGS(label));
}

void learner_forget_names(Learner *learner) {
    heap_free(&learner->heap, learner->names);
    learner->names = NULL;
    learner->names_size = 0;
}

void learner_close_episodes(Learner *learner) {
    while (learner->episodes && episodes_count(learner->episodes)) {
        episodes_drop_oldest(learner->episodes);
    }
}

void ledger_codec(Ledger *ledger, Codec *codec) {
    codec_u64(codec, &ledger->pending);
    codec_u64(codec, &ledger->expired);
    codec_u64(codec, &ledger->evicted);
}

/* All that follows the model. */
static void rest_codec(Learner *learner, Codec *codec) {
    if (learner->episodes) {
        episodes_codec(learner->episodes, codec);
    }
    metrics_codec(&learner->metrics, codec);
    ledger_codec(&learner->ledger, codec);
    codec_bool(codec, &learner->frozen);
    codec_u64(codec, &learner->samples);
    Slice origin = learner->origin;
    codec_slice(codec, &origin);
    if (codec_reading(codec)) {
        codec_require(codec, learner->samples <= learner->model->step &&
                                 learner_set_origin(learner, origin));
    }
}

void learner_save(Learner *learner, Buffer *out) {
    learner_save_streamed(learner, NULL, out);
}

void learner_save_streamed(Learner *learner, CodecStream *stream, Buffer *out) {
    Codec codec = {out, .stream = stream};
    uint32_t revision = learner->model->algorithm->revision;
    uint64_t format = sections_used(SECTIONS, learner) ? FORMAT_SECTIONS
                      : revision == 1                  ? FORMAT_PLAIN
                                                       : FORMAT_REVISED;
    buffer_add_varint(out, format);
    if (format >= FORMAT_REVISED) {
        buffer_add_varint(out, revision);
    }
    model_save(learner->model, &codec);
    rest_codec(learner, &codec);
    if (format == FORMAT_SECTIONS) {
        sections_save(SECTIONS, learner, &codec);
    }
    out->failed |= codec.failed;
}

static Status read_learner(Learner *learner, Slice bytes, CodecStream *stream, Error *error) {
    Codec codec = codec_reader(bytes);
    codec.stream = stream;
    uint64_t format = 0;
    uint32_t revision = 1;
    codec_u64(&codec, &format);
    if (format > FORMAT_SECTIONS) {
        return error_newer(error, "state format %" PRIu64, format);
    }
    if (format >= FORMAT_REVISED) {
        codec_u32(&codec, &revision, UINT32_MAX);
    }
    if (!codec_require(&codec, format > 0)) {
        return error_unsound(error);
    }
    TRY(model_load(&learner->heap, revision, &codec, &learner->model, error));
    TRY(start(learner, error));
    rest_codec(learner, &codec);
    if (format == FORMAT_SECTIONS && codec_ok(&codec)) {
        TRY(sections_load(SECTIONS, learner, &codec, error));
    }
    codec_require(&codec, codec_left(&codec) == 0);
    return codec_ok(&codec)          ? STATUS_OK
           : learner->heap.exhausted ? error_no_memory(error)
                                     : error_unsound(error);
}

Status learner_load(Budget *budget, Slice bytes, Learner **learner, Error *error) {
    return learner_load_streamed(budget, bytes, NULL, learner, error);
}

Status learner_load_streamed(Budget *budget, Slice bytes, CodecStream *stream, Learner **learner,
                             Error *error) {
    Learner *made = allocate(budget);
    return made ? hand_over(made, read_learner(made, bytes, stream, error), learner)
                : error_no_memory(error);
}

Status learner_rebuild(Learner *learner, Error *error) {
    Buffer saved = {0};
    learner_save(learner, &saved);
    heap_finish(&learner->heap);
    *learner = (Learner){.heap = learner->heap};
    Status status = saved.failed ? error_no_memory(error)
                                 : read_learner(learner, buffer_slice(&saved), NULL, error);
    buffer_finish(&saved);
    return status;
}
