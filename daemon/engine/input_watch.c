#include "engine/input_watch.h"

#include "engine/notices.h"

/* In windows. So many in a row must differ, which chance all but never brings about. After an alarm
 * the like must stay away for a while, twice as long each time, before it counts again: an input
 * that climbs for ever, or follows the seasons, is named once or twice. */
enum { STREAK = 4, FIRST_PATIENCE = 8, MOST_PATIENCE = 256, LONG_CALM = 1024 };

typedef struct WatchedInput {
    InputProfile profile;
    InputType type;
    uint32_t latest; /* the last example of the window that had it, from 1 */
    uint32_t streak, calm, patience;
    bool was_missing; /* at its last shift */
    bool came_late;   /* into this window, which has too few of its values to become the usual */
} WatchedInput;

typedef struct InputAlarm {
    uint32_t input;
    uint64_t step;
    Shift shift;
} InputAlarm;

static bool follow_schema(InputWatch *watch, const Model *model) {
    const Schema *schema = &model->schema;
    uint32_t count = schema_input_count(schema);
    if (watch->model == model && watch->count == count && watch->version == schema->version) {
        return true;
    }
    Heap *heap = model->setup.heap;
    if (!HEAP_RESERVE(heap, watch->inputs, count)) {
        return false;
    }
    if (watch->model != model) {
        watch->count = watch->filled = watch->alarm_count = watch->alarms_left_out = 0;
    }
    for (uint32_t i = 0; i < count; i++) {
        WatchedInput *own = &watch->inputs[i];
        const Input *input = &schema->inputs[i];
        if (i >= watch->count || own->type != input->type) {
            *own = (WatchedInput){.profile.levels = own->profile.levels,
                                  .type = input->type,
                                  .came_late = watch->filled > PROFILE_WINDOW / 4};
            profile_start(&own->profile, input, model->step, heap);
        }
    }
    watch->model = model;
    watch->count = count;
    watch->version = schema->version;
    return true;
}

/* One input may have several values in an example. It returns NULL for all but the first. */
static InputProfile *meet(InputWatch *watch, uint32_t input) {
    WatchedInput *own = input < watch->count ? &watch->inputs[input] : NULL;
    if (!own || own->latest == watch->filled || own->type == INPUT_IGNORE) {
        return NULL;
    }
    own->latest = watch->filled;
    return &own->profile;
}

/* A familiar row has a number for each of its inputs, and nothing else. */
static void add_numbers(WatchedInput *inputs, const Row *row) {
    for (const Cell *cell = row->cells, *end = cell + row->count; cell < end; cell++) {
        profile_add_number(&inputs[cell->input].profile, cell->number);
    }
}

static void add_measures(InputWatch *watch, const Cell *cells, uint32_t count) {
    for (uint32_t i = 0; i < count; i++) {
        InputProfile *profile = cells[i].kind == CELL_LEVEL ? NULL : meet(watch, cells[i].input);
        if (profile && cells[i].kind == CELL_NUMBER) {
            profile_add_number(profile, cells[i].number);
        } else if (profile) {
            profile->seen[SEEN_AS_TIME]++;
        }
    }
}

static InputProfile *meet_words(InputWatch *watch, uint32_t input) {
    InputProfile *profile = meet(watch, input);
    if (profile) {
        profile->seen[SEEN_AS_WORDS]++;
    }
    return profile;
}

/* What is left once the numbers and times have been met. */
static void add_words(InputWatch *watch, const Model *model) {
    const Binder *binder = &model->binder;
    for (const Slot *slot = binder->slots; slot < binder->slots + binder->count; slot++) {
        InputProfile *profile =
            slot->value.kind == VALUE_MISSING ? NULL : meet_words(watch, slot->input);
        if (profile && (!model->schema.reads_terms || (slot->level && !slot->text))) {
            char room[NUMBER_TEXT_SIZE];
            profile_add_level(profile, value_spelling(slot->value, room), model->setup.heap);
        }
    }
    for (uint32_t i = 0; i < binder->row.term_count; i++) {
        meet_words(watch, binder->row.terms[i].input);
    }
}

static void raise_alarm(InputWatch *watch, InputAlarm alarm) {
    if (watch->alarm_count < MOST_INPUT_ALARMS &&
        HEAP_RESERVE(watch->model->setup.heap, watch->alarms, watch->alarm_count + 1)) {
        watch->alarms[watch->alarm_count++] = alarm;
    } else {
        watch->alarms_left_out++;
    }
}

/* Whether a lasting shift is news. */
static bool is_news(WatchedInput *own, Shift shift) {
    bool missing = shift.kind < SHIFT_MEAN;
    bool news = own->calm >= own->patience || missing != own->was_missing;
    if (news) {
        own->patience = own->patience == 0 || own->calm == LONG_CALM ? FIRST_PATIENCE
                        : own->patience < MOST_PATIENCE              ? 2 * own->patience
                                                                     : MOST_PATIENCE;
    }
    own->was_missing = missing;
    own->calm = own->streak = 0;
    return news;
}

static void end_window(InputWatch *watch) {
    for (uint32_t i = 0; i < watch->count; i++) {
        WatchedInput *own = &watch->inputs[i];
        if (watch->model->task->chooses &&
            candidate_owns(schema_input_name(&watch->model->schema, i))) {
            continue; /* candidates are meant to come and go */
        }
        own->latest = 0;
        if (own->came_late) {
            own->came_late = false;
            profile_end_window(&own->profile, WINDOW_DROP);
            continue;
        }
        Shift shift = profile_compare(&own->profile);
        own->streak = shift.kind ? own->streak + 1 : 0;
        own->calm += !shift.kind && own->calm < LONG_CALM;
        profile_end_window(&own->profile, own->streak == STREAK ? WINDOW_ADOPT
                                          : shift.kind          ? WINDOW_DROP
                                                                : WINDOW_BLEND);
        if (own->streak == STREAK && is_news(own, shift)) {
            raise_alarm(watch, (InputAlarm){i, watch->model->step, shift});
        }
    }
    watch->filled = 0;
}

void input_watch_add(InputWatch *watch, const Model *model) {
    if (model->task->episodic || !follow_schema(watch, model)) {
        return;
    }
    const Row *row = &model->binder.row;
    watch->filled++;
    if (model->binder.familiar) {
        add_numbers(watch->inputs, row);
    } else {
        add_measures(watch, row->cells, row->count);
        add_measures(watch, row->unseen, row->unseen_count);
        add_words(watch, model);
    }
    if (watch->filled == PROFILE_WINDOW) {
        end_window(watch);
    }
}

void input_watch_report(InputWatch *watch, Buffer *effects) {
    for (uint32_t i = 0; i < watch->alarm_count; i++) {
        const InputAlarm *alarm = &watch->alarms[i];
        Slice name = schema_input_name(&watch->model->schema, alarm->input);
        Buffer text = {0};
        shift_describe(alarm->shift, &text);
        if (i + 1 == watch->alarm_count && watch->alarms_left_out) {
            buffer_printf(&text, "; %u more alarms of inputs are left out", watch->alarms_left_out);
        }
        notices_add(effects, NOTICE_INPUT_DRIFT, alarm->step, name, "input \"%.*s\" %.*s",
                    (int)name.size, name.data, (int)text.size, buffer_slice(&text).data);
        effects->failed |= text.failed;
        buffer_finish(&text);
    }
    watch->alarm_count = watch->alarms_left_out = 0;
}
