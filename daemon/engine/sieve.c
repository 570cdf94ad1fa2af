#include "engine/sieve.h"

#include <stdlib.h>

#include "engine/challenge.h"

/* Episodes are looked up by name while they are in either of the last two states. */
typedef struct SiftedEpisode {
    enum { EPISODE_PLAIN, EPISODE_BEGUN, EPISODE_CUT } state;
    EventPlace opening; /* of one that has only begun */
} SiftedEpisode;

enum { SPARE_NAMES = 1024 };

/* One event, within a row that may be written to. */
typedef struct {
    Event event;
    EventPlace place;
    char *bytes;
    size_t size;
} Sifted;

static int by_place(const void *left, const void *right) {
    const EventPlace *a = left, *b = right;
    return a->seq != b->seq ? (a->seq > b->seq) - (a->seq < b->seq)
                            : (a->offset > b->offset) - (a->offset < b->offset);
}

void sieve_start(Sieve *sieve, uint64_t step) {
    sieve->step = step;
    sieve->forgotten = sieve->names_size = sieve->gaps.count = sieve->notable = 0;
    dictionary_clear(&sieve->episode_names, &sieve->heap);
    if (sieve->opening_count) {
        qsort(sieve->openings, sieve->opening_count, sizeof(EventPlace), by_place);
    }
}

/* `part` lies within the event. */
static void blot(const Sifted *sifted, Slice part) {
    if (part.size) {
        memset(sifted->bytes + (part.data - sifted->bytes), 0, part.size);
    }
}

static void note_loss(Sieve *sieve, uint64_t seq) {
    sieve->first_seq = sieve->first_seq && sieve->first_seq < seq ? sieve->first_seq : seq;
}

/* Of the step that was just counted. */
static bool lose_step(Sieve *sieve) {
    sieve->forgotten++;
    return gaps_add(&sieve->gaps, &sieve->heap, sieve->step - 1, sieve->step);
}

/* An example of no weight is no step, and goes if it lies between two that do. The names of a
 * blotted one stay, since the next may share them. */
static bool sift_update(Sieve *sieve, const Sifted *sifted) {
    const Criterion *criterion = sieve->criterion;
    const Example *example = &sifted->event.example;
    bool stepped = example->weight > 0, by_value = criterion_by_value(criterion);
    sieve->step += stepped;
    if (by_value ? !criterion_matches_example(criterion, example, &sieve->elsewhere)
                 : sieve->step < criterion->first || sieve->step + !stepped > criterion->last) {
        return true;
    }
    sifted->bytes[0] = EVENT_FORGOTTEN;
    blot(sifted, example->x.values);
    blot(sifted, example->y.values);
    blot(sifted, example->forecast);
    blot(sifted, example->id);
    blot(sifted, example->slate);
    note_loss(sieve, sifted->place.seq);
    sieve->forgotten += by_value && !stepped;
    return !stepped || lose_step(sieve);
}

/* A dictionary cannot lose a word, so now and then it is made anew without the plain episodes. */
static bool drop_plain_episodes(Sieve *sieve) {
    Dictionary names = {0};
    for (uint32_t i = 0; i < sieve->episode_names.count; i++) {
        if (sieve->episodes[i].state != EPISODE_PLAIN) {
            sieve->episodes[names.count] = sieve->episodes[i];
            if (dictionary_add(&names, &sieve->heap, dictionary_word(&sieve->episode_names, i)) ==
                NONE) {
                return false;
            }
        }
    }
    dictionary_clear(&sieve->episode_names, &sieve->heap);
    sieve->episode_names = names;
    return true;
}

static SiftedEpisode episode_named(const Sieve *sieve, Slice name) {
    uint32_t index = dictionary_find(&sieve->episode_names, name);
    return index == NONE ? (SiftedEpisode){0} : sieve->episodes[index];
}

static bool set_episode(Sieve *sieve, Slice name, SiftedEpisode episode) {
    bool was_plain = episode_named(sieve, name).state == EPISODE_PLAIN;
    if (was_plain && episode.state == EPISODE_PLAIN) {
        return true;
    }
    if (sieve->episode_names.count > 2 * sieve->notable + SPARE_NAMES &&
        !drop_plain_episodes(sieve)) {
        return false;
    }
    uint32_t index = dictionary_add(&sieve->episode_names, &sieve->heap, name);
    if (index == NONE || !HEAP_RESERVE(&sieve->heap, sieve->episodes, index + 1)) {
        return false;
    }
    sieve->episodes[index] = episode;
    sieve->notable += was_plain - (episode.state == EPISODE_PLAIN);
    return true;
}

/* Takes a turn's reward away, and either starts its episode anew or only closes it. */
static bool rewrite_turn(Sifted *sifted, bool restart) {
    Event *event = &sifted->event;
    Turn *turn = &event->act.turn;
    if (!restart) {
        event->kind = EVENT_ABANDON;
        blot(sifted, turn->x.values);
    }
    turn->reward = 0;
    turn->rewarded = false;
    turn->reset = true;
    Buffer bytes = {0};
    buffer_add_varint(&bytes, event->kind);
    event_codec(event, &(Slice){0}, &(Codec){.out = &bytes});
    bool written = !bytes.failed && bytes.size == sifted->size;
    if (written) {
        memcpy(sifted->bytes, bytes.data, bytes.size);
    }
    buffer_finish(&bytes);
    return written;
}

static bool is_chosen_turn(Sieve *sieve, const Sifted *sifted) {
    const Criterion *criterion = sieve->criterion;
    const Turn *turn = &sifted->event.act.turn;
    if (criterion_by_value(criterion)) {
        return criterion_matches(criterion, &turn->x, &sieve->elsewhere) ||
               criterion_is_in(criterion, turn->episode);
    }
    if (turn->rewarded) {
        return sieve->step >= criterion->first && sieve->step <= criterion->last;
    }
    return sifted->place.seq <= sieve->seen && sieve->opening_count &&
           bsearch(&sifted->place, sieve->openings, sieve->opening_count, sizeof(EventPlace),
                   by_place);
}

static bool add_opening(Sieve *sieve, EventPlace place) {
    if (!HEAP_RESERVE(&sieve->heap, sieve->openings, sieve->opening_count + 1)) {
        return false;
    }
    sieve->openings[sieve->opening_count++] = place;
    note_loss(sieve, place.seq);
    return true;
}

static bool sift_turn(Sieve *sieve, Sifted *sifted) {
    const Turn *turn = &sifted->event.act.turn;
    SiftedEpisode before = episode_named(sieve, turn->episode), after = {0};
    bool by_steps = !criterion_by_value(sieve->criterion);
    bool rewarded = turn->rewarded, ends = turn->terminated || turn->truncated;
    sieve->step += rewarded;
    bool chosen = is_chosen_turn(sieve, sifted), orphaned = rewarded && before.state == EPISODE_CUT;
    if (chosen && !ends) {
        after.state = EPISODE_CUT;
    } else if (by_steps && !rewarded && sieve->step < sieve->criterion->last) {
        after = (SiftedEpisode){EPISODE_BEGUN, sifted->place};
    }
    if (!set_episode(sieve, turn->episode, after)) {
        return false;
    }
    if (!chosen && !orphaned) {
        return true;
    }
    note_loss(sieve, sifted->place.seq);
    if (criterion_is_in(sieve->criterion, turn->episode)) {
        blot(sifted, turn->episode);
    }
    return (!rewarded || lose_step(sieve)) &&
           (!rewarded || before.state != EPISODE_BEGUN || add_opening(sieve, before.opening)) &&
           rewrite_turn(sifted, !chosen && !ends);
}

static bool sift_abandon(Sieve *sieve, const Sifted *sifted) {
    Slice name = sifted->event.act.turn.episode;
    bool noted = set_episode(sieve, name, (SiftedEpisode){0});
    if (criterion_is_in(sieve->criterion, name)) {
        blot(sifted, name);
        note_loss(sieve, sifted->place.seq);
    }
    return noted;
}

/* A level that was declared stays in the row that declares it. */
static void note_levels(Sieve *sieve, Slice inputs) {
    for (Codec codec = codec_reader(inputs); codec_ok(&codec) && codec_left(&codec);) {
        Declaration declaration = {0};
        declaration_codec(&declaration, &codec);
        for (FieldCursor at = fields_start(&declaration.levels); fields_next(&at);) {
            char room[NUMBER_TEXT_SIZE];
            sieve->elsewhere |= criterion_lists(sieve->criterion, value_spelling(at.value, room));
        }
    }
}

static void note_challenge(Sieve *sieve, Slice packed) {
    Challenge challenge = {0};
    Codec codec = codec_reader(packed);
    challenge_codec(&challenge, &codec);
    if (codec_ok(&codec)) {
        note_levels(sieve, challenge.definition.inputs);
    }
}

static void note_patch(Sieve *sieve, Slice inputs) {
    note_levels(sieve, inputs);
    for (Codec codec = codec_reader(inputs); codec_ok(&codec) && codec_left(&codec);) {
        Declaration declaration = {0};
        declaration_codec(&declaration, &codec);
        sieve->blind |= declaration.type == INPUT_IGNORE &&
                        criterion_touches(sieve->criterion, declaration.name);
    }
}

static bool note_gaps(Sieve *sieve, const Sifted *sifted) {
    if (sifted->place.seq <= sieve->seen) {
        return true;
    }
    PastGaps past = {.seq = sifted->place.seq};
    Codec codec = codec_reader(sifted->event.bytes);
    gaps_codec(&past.gaps, &sieve->heap, &codec);
    if (!codec_ok(&codec) || !HEAP_RESERVE(&sieve->heap, sieve->past, sieve->past_count + 1)) {
        return false;
    }
    sieve->past[sieve->past_count++] = past;
    return true;
}

static void note_schooling(Sieve *sieve, const Schooling *schooling, uint64_t seq) {
    if (schooling->learned && schooling->start < sieve->start_seq) {
        sieve->shortened_seq = seq;
    }
}

/* Saved models go too: they know of the examples, and relearning makes them anew. */
static bool sift(Sieve *sieve, Sifted *sifted) {
    switch (sifted->event.kind) {
    case EVENT_UPDATE:
        return sift_update(sieve, sifted);
    case EVENT_TURN:
        return sift_turn(sieve, sifted);
    case EVENT_ABANDON:
        return sift_abandon(sieve, sifted);
    case EVENT_GAPS:
        return note_gaps(sieve, sifted);
    case EVENT_PATCH:
        note_patch(sieve, sifted->event.patch.change.inputs);
        return true;
    case EVENT_WHOLE:
        blot(sifted, sifted->event.bytes);
        return true;
    case EVENT_CHALLENGER:
        blot(sifted, sifted->event.move.model);
        note_challenge(sieve, sifted->event.move.challenge);
        note_schooling(sieve, &sifted->event.move.schooling, sifted->place.seq);
        return true;
    default:
        return true;
    }
}

Status sieve_row(Sieve *sieve, uint64_t seq, char *body, size_t size, Error *error) {
    Slice names = {sieve->names, sieve->names_size};
    for (Codec codec = codec_reader((Slice){body, size}); codec_left(&codec);) {
        size_t offset = size - codec_left(&codec);
        Sifted sifted = {.place = {seq, offset}, .bytes = body + offset};
        TRY(event_read(&codec, &names, &sifted.event, error));
        sifted.size = size - codec_left(&codec) - offset;
        if (!sift(sieve, &sifted)) {
            return sieve->heap.exhausted ? error_no_memory(error) : error_unsound(error);
        }
    }
    if (names.data != sieve->names && names.size) {
        if (!HEAP_RESERVE(&sieve->heap, sieve->names, names.size)) {
            return error_no_memory(error);
        }
        memcpy(sieve->names, names.data, names.size);
    }
    sieve->names_size = names.size;
    sieve->seen = seq > sieve->seen ? seq : sieve->seen;
    return STATUS_OK;
}

uint64_t sieve_renumber(const Sieve *sieve, uint64_t seq, uint64_t step) {
    for (uint32_t i = 0; i < sieve->past_count; i++) {
        step = sieve->past[i].seq > seq ? gaps_close(&sieve->past[i].gaps, step) : step;
    }
    return gaps_close(&sieve->gaps, step);
}

bool sieve_renumber_example(const Sieve *sieve, uint64_t seq, Example *example, Buffer *room) {
    if (example->forecast.size) {
        uint64_t step = sieve_renumber(sieve, seq, forecast_step(example->forecast));
        example->forecast = forecast_at_step(example->forecast, step, room);
    }
    return !room->failed;
}
