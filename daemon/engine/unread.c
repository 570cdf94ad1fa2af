#include "engine/unread.h"

typedef bool Clearing(Model *model, const Fields *x, bool *unread);

static bool clear_read(Model *model, const Fields *x, bool *unread) {
    return binder_clear_read(&model->binder, &model->schema, x, unread);
}

/* Inputs that cannot be named will be refused, and so are not stored. */
static bool clear_read_of_candidate(Model *model, const Fields *x, bool *unread) {
    CandidateBinder *named = &model->candidate;
    Status status = candidate_name_inputs(named, model->setup.heap, x, &(Error){0});
    return status ? status != STATUS_FULL
                  : binder_clear_read(&named->binder, &model->schema, &named->x, unread);
}

static bool blank(Learner *learner, Clearing *clear, Fields *x, Buffer *room) {
    if (x->count == 0 || x->count > LIMIT_INPUTS) {
        return true;
    }
    bool unread[LIMIT_INPUTS];
    memset(unread, true, x->count);
    bool sound = clear(learner->model, x, unread);
    for (uint32_t i = 0; sound && i < learner->challengers.count; i++) {
        sound = clear(learner->challengers.list[i].model, x, unread);
    }
    room->size = 0;
    Codec values = codec_reader(x->values);
    for (uint32_t position = 0; sound && position < x->count; position++) {
        const char *start = values.at;
        value_read(&values);
        if (unread[position]) {
            buffer_add_byte(room, VALUE_MISSING);
        } else {
            buffer_add(room, start, (size_t)(values.at - start));
        }
    }
    x->values = buffer_slice(room);
    return sound && !room->failed;
}

bool unread_blank_values(Learner *learner, Fields *x, Buffer *room) {
    return blank(learner, clear_read, x, room);
}

bool unread_blank_candidates(Learner *learner, Slice *bytes, Buffer *room) {
    Slate slate;
    if (!slate_read(*bytes, &slate)) {
        return true;
    }
    Buffer candidates = {0}, values = {0};
    Codec reader = codec_reader(slate.candidates);
    Slice names_read = {0}, names_written = {0};
    bool sound = true;
    for (uint32_t i = 0; sound && i < slate.count; i++) {
        Candidate candidate = {0};
        candidate_codec(&candidate, &names_read, &reader);
        sound = blank(learner, clear_read_of_candidate, &candidate.x, &values);
        candidate_codec(&candidate, &names_written, &(Codec){.out = &candidates});
    }
    slate.candidates = buffer_slice(&candidates);
    room->size = 0;
    slate_pack(&slate, room);
    *bytes = buffer_slice(room);
    sound &= !candidates.failed && !room->failed;
    buffer_finish(&candidates);
    buffer_finish(&values);
    return sound;
}
