#include "engine/unread.h"

static bool clear_read(Model *model, const Fields *x, bool *unread) {
    return binder_clear_read(&model->binder, &model->schema, x, unread);
}

bool unread_blank_values(Learner *learner, Fields *x, Buffer *room) {
    if (x->count == 0 || x->count > LIMIT_INPUTS) {
        return true;
    }
    bool unread[LIMIT_INPUTS];
    memset(unread, true, x->count);
    bool sound = clear_read(learner->model, x, unread);
    for (uint32_t i = 0; sound && i < learner->challengers.count; i++) {
        sound = clear_read(learner->challengers.list[i].model, x, unread);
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
