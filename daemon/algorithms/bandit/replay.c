#include "algorithms/bandit/replay.h"

enum { MOST_LESSONS = 8192, MOST_ITEMS = 1 << 17, FIRST_ROOM = 64 };

static const float LARGEST_VALUE = 1000;

static ReplayLesson *lesson_at(const Replay *replay, uint64_t number) {
    return &replay->lessons[number % MOST_LESSONS];
}

static ReplayItem *item_at(const Replay *replay, uint64_t number) {
    return &replay->items[number & (replay->room - 1)];
}

static uint64_t items_start(const Replay *replay) {
    return replay_count(replay) ? lesson_at(replay, replay->first)->start : replay->items_end;
}

static bool make_room(Replay *replay, uint32_t more) {
    replay_keep(replay, MOST_LESSONS - 1);
    while (replay->items_end + more - items_start(replay) > MOST_ITEMS) {
        replay->first++;
    }
    uint64_t start = items_start(replay);
    uint32_t room = replay->room ? replay->room : FIRST_ROOM;
    while (room < replay->items_end + more - start) {
        room *= 2;
    }
    if (room > replay->room) {
        ReplayItem *items = heap_alloc(replay->heap, room, sizeof *items);
        if (!items) {
            return false;
        }
        for (uint64_t at = start; at < replay->items_end; at++) {
            items[at & (room - 1)] = *item_at(replay, at);
        }
        heap_free(replay->heap, replay->items);
        replay->items = items;
        replay->room = room;
    }
    return HEAP_RESERVE(replay->heap, replay->lessons,
                        replay->end < MOST_LESSONS ? replay->end + 1 : MOST_LESSONS);
}

/* Adds a lesson whose items are yet to be written. NULL when memory runs out. */
static ReplayLesson *push(Replay *replay, ReplayLesson lesson) {
    uint32_t count = lesson.counts[SIDE_CONTEXT] + lesson.counts[SIDE_CANDIDATE];
    if (!make_room(replay, count)) {
        return NULL;
    }
    ReplayLesson *kept = lesson_at(replay, replay->end++);
    *kept = lesson;
    kept->start = replay->items_end;
    replay->items_end += count;
    return kept;
}

bool replay_add(Replay *replay, const Vector sides[SIDES], double reward, uint64_t step) {
    const ReplayLesson *lesson = push(
        replay, (ReplayLesson){reward, step,
                               .counts = {sides[SIDE_CONTEXT].count, sides[SIDE_CANDIDATE].count}});
    if (!lesson) {
        return false;
    }
    uint64_t at = lesson->start;
    for (const Vector *side = sides; side < sides + SIDES; side++) {
        for (uint32_t i = 0; i < side->count; i++) {
            *item_at(replay, at++) = (ReplayItem){side->index[i], side->value[i]};
        }
    }
    return true;
}

double replay_recall(const Replay *replay, uint32_t age, const Roster rosters[SIDES],
                     Vector sides[SIDES]) {
    const ReplayLesson *lesson = lesson_at(replay, replay->end - 1 - age);
    uint64_t at = lesson->start;
    for (int side = 0; side < SIDES; side++) {
        uint32_t count = 0;
        for (uint32_t i = 0; i < lesson->counts[side]; i++) {
            ReplayItem item = *item_at(replay, at++);
            const Member *member = &rosters[side].members[item.row];
            sides[side].index[count] = item.row;
            sides[side].value[count] = item.value;
            count += member->source && member->since <= lesson->step;
        }
        sides[side].count = count;
    }
    return lesson->reward;
}

void replay_keep(Replay *replay, uint32_t count) {
    replay->first = replay_count(replay) > count ? replay->end - count : replay->first;
}

static bool has_row(const Replay *replay, const ReplayLesson *lesson, int side, uint32_t row) {
    uint64_t start = lesson->start + (side == SIDE_CANDIDATE ? lesson->counts[SIDE_CONTEXT] : 0);
    for (uint64_t at = start; at < start + lesson->counts[side]; at++) {
        if (item_at(replay, at)->row == row) {
            return true;
        }
    }
    return false;
}

void replay_erase(Replay *replay, int side, uint32_t row, uint64_t since) {
    uint64_t kept = replay->first;
    for (uint64_t number = replay->first; number < replay->end; number++) {
        const ReplayLesson *lesson = lesson_at(replay, number);
        if (lesson->step < since || !has_row(replay, lesson, side, row)) {
            *lesson_at(replay, kept++) = *lesson;
        }
    }
    replay->end = kept;
}

static void items_codec(Replay *replay, const ReplayLesson *lesson, const Roster rosters[SIDES],
                        Codec *codec) {
    uint64_t at = lesson->start;
    for (int side = 0; side < SIDES; side++) {
        for (uint32_t i = 0; i < lesson->counts[side]; i++) {
            ReplayItem *item = item_at(replay, at++);
            codec_u32(codec, &item->row, rosters[side].count - 1);
            codec_floats(codec, &item->value, 1);
            codec_require(codec, fabsf(item->value) <= LARGEST_VALUE);
        }
    }
}

/* Where the rings stand is not stored, as nothing depends on it. */
void replay_codec(Replay *replay, const Roster rosters[SIDES], Codec *codec) {
    uint32_t count = replay_count(replay);
    codec_count(codec, &count, MOST_LESSONS);
    for (uint32_t i = 0; i < count && codec_ok(codec); i++) {
        ReplayLesson read = {0};
        ReplayLesson *lesson = codec_reading(codec) ? &read : lesson_at(replay, replay->first + i);
        codec_double(codec, &lesson->reward);
        codec_u64(codec, &lesson->step);
        for (int side = 0; side < SIDES; side++) {
            uint32_t rows = rosters[side].count;
            codec_count(codec, &lesson->counts[side], rows < ROSTER_WIDEST ? rows : ROSTER_WIDEST);
        }
        lesson = codec_reading(codec) ? push(replay, read) : lesson;
        if (codec_require(codec, lesson)) {
            items_codec(replay, lesson, rosters, codec);
        }
    }
}
