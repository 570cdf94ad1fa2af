#include "algorithms/bandit/replay.h"

enum { MOST_LESSONS = 8192, MOST_ITEMS = 1 << 17 };

static const float LARGEST_VALUE = 1000;

static ReplayLesson *lesson_at(const Replay *replay, uint64_t number) {
    return &replay->lessons[number % MOST_LESSONS];
}

static bool reserve(Replay *replay, uint64_t lessons, uint64_t items) {
    return HEAP_RESERVE(replay->heap, replay->lessons,
                        lessons < MOST_LESSONS ? lessons : MOST_LESSONS) &&
           HEAP_RESERVE(replay->heap, replay->items, items < MOST_ITEMS ? items : MOST_ITEMS);
}

/* Adds a lesson whose items are yet to be written. NULL when memory runs out. */
static ReplayLesson *push(Replay *replay, ReplayLesson lesson) {
    lesson.start = replay->items_end;
    replay->items_end += lesson.counts[SIDE_CONTEXT] + lesson.counts[SIDE_CANDIDATE];
    if (!reserve(replay, replay->end + 1, replay->items_end)) {
        return NULL;
    }
    replay_keep(replay, MOST_LESSONS - 1);
    ReplayLesson *kept = lesson_at(replay, replay->end++);
    *kept = lesson;
    while (replay->items_end - lesson_at(replay, replay->first)->start > MOST_ITEMS) {
        replay->first++;
    }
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
            replay->items[at++ % MOST_ITEMS] = (ReplayItem){side->index[i], side->value[i]};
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
            ReplayItem item = replay->items[at++ % MOST_ITEMS];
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

static void items_codec(Replay *replay, const ReplayLesson *lesson, const Roster rosters[SIDES],
                        Codec *codec) {
    uint64_t at = lesson->start;
    for (int side = 0; side < SIDES; side++) {
        for (uint32_t i = 0; i < lesson->counts[side]; i++) {
            ReplayItem *item = &replay->items[at++ % MOST_ITEMS];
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
