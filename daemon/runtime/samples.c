#include "runtime/samples.h"

#include "base/json.h"

static void write_trace(const Model *model, Buffer *out) {
    Feature feature;
    json_open(out, '[');
    for (uint32_t i = 0; model->algorithm->feature(model->state, i, &feature); i++) {
        json_open(out, '[');
        json_integer(out, feature.id);
        json_string(out, slice_of(feature.network));
        json_integer(out, feature.slot);
        json_number(out, isfinite(feature.utility) ? number_shorten(feature.utility) : 0);
        json_close(out, ']');
    }
    json_close(out, ']');
}

void samples_write(State *state, Log *log) {
    Change *change = log->change;
    uint64_t learner = change->channel->learner, step = state->model->step;
    Buffer trace = {0};
    buffer_room(&trace, 8192);
    write_trace(state->model, &trace);
    change_write(
        change, WRITE_TRACE, learner,
        ARGS(INTEGER(state->samples), INTEGER(step), REAL(log->now), TEXT(buffer_slice(&trace))));
    change->writes.failed |= trace.failed;
    buffer_finish(&trace);

    const Tally *tally = &state->metrics.interval;
    const Mark *sums = tally->sums;
    change_write(change, WRITE_HISTORY, learner,
                 ARGS(INTEGER(state->samples), INTEGER(step), REAL(log->now), REAL(tally->count),
                      REAL(sums[BY_MODEL].score), REAL(sums[BY_MODEL].loss),
                      REAL(sums[BY_PRIOR].score), REAL(sums[BY_PRIOR].loss),
                      REAL(sums[BY_LAST_LABEL].score), REAL(sums[BY_LAST_LABEL].loss)));
}

/* The newest half of the allowance is kept whole. Of the samples up to `old`, the other half
 * keeps every `stride`th; doubling the stride only ever drops samples that are already there. */
typedef struct {
    uint64_t old, stride;
} Thinning;

static Thinning thinning_for(uint64_t samples, uint64_t keep) {
    Thinning thinning = {.old = samples > keep / 2 ? samples - keep / 2 : 0, .stride = 1};
    while (thinning.old / thinning.stride > keep - keep / 2) {
        thinning.stride *= 2;
    }
    return thinning;
}

void samples_thin(const State *state, uint64_t before, Change *change) {
    uint64_t keep = (uint64_t)state->model->params.common[COMMON_TRACE_KEEP];
    Thinning then = thinning_for(before, keep), now = thinning_for(state->samples, keep);
    if (now.stride == 1) {
        return;
    }
    const Arg *range = ARGS(INTEGER(then.stride == now.stride ? then.old : 0), INTEGER(now.old),
                            INTEGER(now.stride));
    change_write(change, FOLD_HISTORY, change->channel->learner, range);
    change_write(change, THIN_HISTORY, change->channel->learner, range);
    change_write(change, THIN_TRACES, change->channel->learner, range);
    change->heavy |= then.stride != now.stride;
}

static bool take(Slice *rest, char byte) {
    if (rest->size == 0 || rest->data[0] != byte) {
        return false;
    }
    *rest = (Slice){rest->data + 1, rest->size - 1};
    return true;
}

static bool take_number(Slice *rest, Slice *number, char then) {
    double unused;
    const char *end = number_scan(rest->data, rest->data + rest->size, &unused);
    if (!end) {
        return false;
    }
    *number = (Slice){rest->data, (size_t)(end - rest->data)};
    *rest = (Slice){end, rest->size - number->size};
    return take(rest, then);
}

static bool take_word(Slice *rest, Slice *quoted) {
    const char *start = rest->data;
    if (!take(rest, '"')) {
        return false;
    }
    while (rest->size && rest->data[0] > '"' && rest->data[0] < 0x7f && rest->data[0] != '\\') {
        take(rest, rest->data[0]);
    }
    *quoted = (Slice){start, (size_t)(rest->data - start) + 1};
    return take(rest, '"') && take(rest, ',');
}

bool samples_next(TraceCursor *cursor) {
    if (slice_is(cursor->rest, cursor->started ? "]" : "[]")) {
        cursor->rest.size = 0;
        return false;
    }
    Slice rest = cursor->rest;
    if (!take(&rest, cursor->started ? ',' : '[') || !take(&rest, '[') ||
        !take_number(&rest, &cursor->id, ',') || !take_word(&rest, &cursor->network) ||
        !take_number(&rest, &cursor->slot, ',') || !take_number(&rest, &cursor->utility, ']') ||
        rest.size == 0) {
        return false;
    }
    cursor->rest = rest;
    cursor->started = true;
    return true;
}
