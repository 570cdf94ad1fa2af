#include "runtime/state.h"

#include <stdlib.h>

#include "engine/metrics.h"
#include "runtime/samples.h"

enum { STATE_FORMAT = 1 };

/* The numbers are stored. */
typedef enum {
    EVENT_WHOLE,
    EVENT_UPDATE,
    EVENT_TURN,
    EVENT_DROP_EPISODE,
    EVENT_CHANGE,
    EVENT_LEDGER,
    EVENT_COUNT
} Event;

static State *allocate(Budget *budget) {
    State *state = calloc(1, sizeof *state);
    if (state) {
        state->heap.budget = budget;
    }
    return state;
}

void state_destroy(State *state) {
    if (state) {
        heap_finish(&state->heap);
        free(state);
    }
}

static bool start(State *state) {
    bool episodic = state->model->task->episodic;
    state->metrics.model = state->model;
    state->episodes = episodic ? episodes_create(state->model) : NULL;
    return (state->episodes || !episodic) && metrics_grow(&state->metrics);
}

Status state_create(Budget *budget, const Definition *definition, State **state, Error *error) {
    State *made = allocate(budget);
    if (!made) {
        return error_no_memory(error);
    }
    Status status = model_create(&made->heap, definition, &made->model, error);
    if (status == STATUS_OK && !start(made)) {
        status = error_no_memory(error);
    }
    if (status != STATUS_OK) {
        state_destroy(made);
        return status;
    }
    *state = made;
    return STATUS_OK;
}

bool state_set_origin(State *state, Slice origin) {
    char *copy = heap_alloc(&state->heap, origin.size, 1);
    if (copy) {
        heap_free(&state->heap, (char *)state->origin.data);
        state->origin = (Slice){memcpy(copy, origin.data, origin.size), origin.size};
    }
    return copy;
}

static void ledger_codec(Ledger *ledger, Codec *codec) {
    codec_u64(codec, &ledger->pending);
    codec_u64(codec, &ledger->expired);
    codec_u64(codec, &ledger->evicted);
}

static void rest_codec(State *state, Codec *codec) {
    if (state->episodes) {
        episodes_codec(state->episodes, codec);
    }
    metrics_codec(&state->metrics, codec);
    ledger_codec(&state->ledger, codec);
    codec_bool(codec, &state->frozen);
    codec_u64(codec, &state->samples);
    Slice origin = state->origin;
    codec_slice(codec, &origin);
    if (codec_reading(codec)) {
        codec_require(codec, state->samples <= state->model->step && codec_left(codec) == 0 &&
                                 state_set_origin(state, origin));
    }
}

void state_save(State *state, Buffer *out) {
    Codec codec = codec_writer(out);
    buffer_add_varint(out, STATE_FORMAT);
    model_save(state->model, &codec);
    rest_codec(state, &codec);
    out->failed |= codec.failed;
}

static Status unsound(Error *error) {
    return error_set(error, STATUS_DAMAGED, "learner_damaged",
                     "the stored state is damaged, or a newer version of Coppice wrote it");
}

Status state_load(Budget *budget, Slice bytes, State **state, Error *error) {
    State *made = allocate(budget);
    if (!made) {
        return error_no_memory(error);
    }
    Codec codec = codec_reader(bytes);
    uint32_t format = 0;
    codec_u32(&codec, &format, STATE_FORMAT);
    if (codec_require(&codec,
                      format &&
                          model_load(&made->heap, 1, &codec, &made->model, error) == STATUS_OK &&
                          start(made))) {
        rest_codec(made, &codec);
    }
    if (!codec_ok(&codec)) {
        bool exhausted = made->heap.exhausted;
        state_destroy(made);
        return exhausted ? error_no_memory(error) : unsound(error);
    }
    *state = made;
    return STATUS_OK;
}

static Codec start_event(Log *log, Event event) {
    buffer_add_varint(&log->change->entry, event);
    return codec_writer(&log->change->entry);
}

void state_log_whole(Slice saved, Log *log) {
    Codec codec = start_event(log, EVENT_WHOLE);
    codec_slice(&codec, &saved);
}

void state_log_ledger(State *state, Log *log) {
    Codec codec = start_event(log, EVENT_LEDGER);
    ledger_codec(&state->ledger, &codec);
}

/* In a replay the sample is on disk already, having been committed with the event. */
static void sample_if_due(State *state, uint64_t step_before, Log *log) {
    const Model *model = state->model;
    if (model->step == step_before ||
        model->step % (uint64_t)model->params.common[COMMON_TRACE_EVERY] != 0) {
        return;
    }
    state->samples++;
    if (log) {
        samples_write(state, log);
    }
    state->metrics.interval = (Tally){0};
}

void state_forget_names(State *state) {
    heap_free(&state->heap, state->names);
    state->names = NULL;
    state->names_size = 0;
}

/* Writes an update to the journal or reads it back, and remembers its names for the next. */
static bool update_codec(State *state, Example *example, Codec *codec) {
    Slice names = {state->names, state->names_size};
    example_codec(example, &names, codec);
    if (names.data != state->names && names.size) {
        if (!HEAP_RESERVE(&state->heap, state->names, names.size)) {
            return false;
        }
        memcpy(state->names, names.data, names.size);
    }
    state->names_size = names.size;
    return true;
}

Status state_update(State *state, const Example *example, Log *log, Prediction *prediction,
                    double *loss, Error *error) {
    if (log) {
        Codec codec = start_event(log, EVENT_UPDATE);
        Example copy = *example;
        copy.id = (Slice){0};
        if (!update_codec(state, &copy, &codec)) {
            return error_no_memory(error);
        }
    }
    uint64_t before = state->model->step;
    TRY(model_update(state->model, example, prediction, error));
    if (!metrics_score(&state->metrics, example, prediction, loss)) {
        return error_no_memory(error);
    }
    sample_if_due(state, before, log);
    return STATUS_OK;
}

Status state_act(State *state, const Turn *turn, double now, Log *log, Outcome *outcome,
                 Error *error) {
    if (log) {
        Codec codec = start_event(log, EVENT_TURN);
        Turn copy = *turn;
        turn_codec(&copy, &codec);
        codec_double(&codec, &now);
    }
    uint64_t before = state->model->step;
    TRY(episodes_act(state->episodes, turn, now, NONE, outcome, error));
    if (outcome->ended && !metrics_score_episode(&state->metrics, outcome->total)) {
        return error_no_memory(error);
    }
    sample_if_due(state, before, log);
    return STATUS_OK;
}

void state_drop_oldest_episode(State *state, Log *log) {
    if (log) {
        start_event(log, EVENT_DROP_EPISODE);
    }
    episodes_drop_oldest(state->episodes);
}

Status state_change(State *state, const Definition *change, bool frozen, Log *log, Error *error) {
    if (log) {
        Codec codec = start_event(log, EVENT_CHANGE);
        Definition copy = *change;
        definition_codec(&copy, &codec);
        codec_bool(&codec, &frozen);
    }
    state->frozen = frozen;
    TRY(model_change(state->model, change, error));
    return metrics_grow(&state->metrics) ? STATUS_OK : error_no_memory(error);
}

static Status replay_event(State *state, Event event, Codec *codec, Error *error) {
    Episodes *episodes = state->episodes;
    if (event == EVENT_UPDATE && !episodes) {
        Example example = {0};
        double loss;
        if (!update_codec(state, &example, codec)) {
            return error_no_memory(error);
        }
        return codec_ok(codec) ? state_update(state, &example, NULL, &(Prediction){0}, &loss, error)
                               : unsound(error);
    }
    if (event == EVENT_TURN && episodes) {
        Turn turn = {0};
        double now = 0;
        turn_codec(&turn, codec);
        codec_double(codec, &now);
        return codec_ok(codec) ? state_act(state, &turn, now, NULL, &(Outcome){0}, error)
                               : unsound(error);
    }
    if (event == EVENT_CHANGE) {
        Definition change = {0};
        bool frozen = false;
        definition_codec(&change, codec);
        codec_bool(codec, &frozen);
        return codec_ok(codec) ? state_change(state, &change, frozen, NULL, error) : unsound(error);
    }
    if (event == EVENT_DROP_EPISODE && episodes && episodes_count(episodes)) {
        state_drop_oldest_episode(state, NULL);
    } else if (codec_require(codec, event == EVENT_LEDGER)) {
        ledger_codec(&state->ledger, codec);
    }
    return codec_ok(codec) ? STATUS_OK : unsound(error);
}

Status state_replay(Budget *budget, Slice events, State **state, Error *error) {
    for (Codec codec = codec_reader(events); codec_left(&codec);) {
        Event event = EVENT_WHOLE;
        CODEC_ENUM(&codec, event, EVENT_COUNT);
        if (event == EVENT_WHOLE) {
            Slice saved = {0};
            codec_slice(&codec, &saved);
            state_destroy(*state);
            *state = NULL;
            TRY(state_load(budget, saved, state, error));
        } else {
            TRY(*state ? replay_event(*state, event, &codec, error) : unsound(error));
        }
    }
    return STATUS_OK;
}
