#include "engine/contest.h"

#include "base/text.h"
#include "engine/challenge.h"

Status contest_find(const Learner *learner, Slice name, Challenger **challenger, Error *error) {
    const Challengers *challengers = &learner->challengers;
    *challenger = challengers_find(challengers, name);
    if (*challenger) {
        return STATUS_OK;
    }
    if (challengers->count == 0) {
        return error_set(error, STATUS_NOT_FOUND, "unknown_challenger",
                         "there is no challenger \"%.*s\", nor any other; PUT creates one",
                         SLICE_ARGS(name));
    }
    Suggestion suggestion = {.typed = name};
    for (uint32_t i = 0; i < challengers->count; i++) {
        text_offer(&suggestion, challengers->list[i].name);
    }
    return error_set(error, STATUS_NOT_FOUND, "unknown_challenger",
                     "there is no challenger \"%.*s\"; the nearest is \"%s\", and GET "
                     ".../challengers lists them",
                     SLICE_ARGS(name), suggestion.nearest);
}

static Status emit(const Work *work, Move move, Error *error) {
    return work_emit(work, &(Event){EVENT_CHALLENGER, .move = move}, &(Consequence){0}, error);
}

/* The event carries the model itself, so a replay depends on no release's defaults. */
static Status pack_model(const Work *work, const Challenge *challenge, Heap *scratch, Move *move,
                         Buffer *packed, Error *error) {
    Learner *learner = work->learner;
    size_t room = work->circumstances->challenger_room;
    Model *model;
    TRY(challenge_build(challenge, learner->model, scratch, &model, &move->auto_promote, error));
    if (room && learner->heap.bytes + scratch->bytes > room) {
        return error_set(error, STATUS_FULL, "memory_full",
                         "with this challenger the learner would pass the %zu KiB within which "
                         "challengers learn; delete one, ask for a smaller one, or raise --memory",
                         room >> 10);
    }
    challengers_pack_model(model, packed);
    move->model = buffer_slice(packed);
    return packed->failed ? error_no_memory(error) : STATUS_OK;
}

Status contest_challenge(const Work *work, Error *error) {
    const Challengers *challengers = &work->learner->challengers;
    Challenge challenge = {0};
    Codec codec = codec_reader(work->command->packed);
    challenge_codec(&challenge, &codec);
    Move move = {MOVE_ADD, challenge.name, .request = challenge_fingerprint(&challenge),
                 .challenge = work->command->packed};
    if (slice_is(challenge.name, PREVIOUS_CHAMPION)) {
        return error_invalid(error, "invalid_name",
                             "a promotion gives the name \"" PREVIOUS_CHAMPION
                             "\" to the old champion; choose another");
    }
    const Challenger *namesake = challengers_find(challengers, challenge.name);
    if (namesake) {
        TRY(challenge_check(&challenge, work->learner->model, error));
        return namesake->request == move.request
                   ? STATUS_OK
                   : error_set(error, STATUS_CONFLICT, "challenger_exists",
                               "challenger \"%s\" exists, and was created with another "
                               "definition; delete it, or choose another name",
                               namesake->name);
    }
    if (challengers->count == LIMIT_CHALLENGERS) {
        return error_invalid(error, "too_many_challengers",
                             "a learner has at most %d challengers; delete one first",
                             LIMIT_CHALLENGERS);
    }
    Heap scratch = {.budget = work->learner->heap.budget};
    Buffer packed = {0};
    Status status = pack_model(work, &challenge, &scratch, &move, &packed, error);
    heap_finish(&scratch);
    status = status ? status : emit(work, move, error);
    buffer_finish(&packed);
    return status;
}

Status contest_dismiss(const Work *work, Error *error) {
    Slice name = work->command->packed;
    Challenger *challenger;
    TRY(contest_find(work->learner, name, &challenger, error));
    return emit(work, (Move){MOVE_REMOVE, .name = name}, error);
}

Status contest_promote(const Work *work, Error *error) {
    Slice name = work->command->packed;
    const Model *champion = work->learner->model;
    Challenger *challenger;
    TRY(contest_find(work->learner, name, &challenger, error));
    if (!model_can_follow(challenger->model, champion)) {
        return error_set(error, STATUS_CONFLICT, "challenger_unfit",
                         "challenger \"%s\" is %s, which learns one number, and this learner's y "
                         "has %u; delete it, and try another algorithm",
                         challenger->name, challenger->model->algorithm->name,
                         champion->outputs.count);
    }
    return emit(work, (Move){MOVE_PROMOTE, .name = name}, error);
}

/* Nobody is watching, so it must not start refusing calls that the champion takes. */
static bool may_rise(const Learner *learner, const Challenger *challenger) {
    return challenger_auto_promotes(challenger, learner->model) &&
           !challenger_skips_lately(challenger) &&
           !challenger_lacks_quantiles(challenger, learner->model) &&
           model_can_follow(challenger->model, learner->model);
}

Status contest_settle(const Work *work, Error *error) {
    const Learner *learner = work->learner;
    char best[CHALLENGER_NAME_BYTES + 1] = "";
    double least = 0;
    for (uint32_t i = 0; i < learner->challengers.count; i++) {
        const Challenger *challenger = &learner->challengers.list[i];
        if (!may_rise(learner, challenger)) {
            continue;
        }
        Standing standing = challenger_standing(challenger);
        if (standing.verdict == VERDICT_BETTER && standing.high < least) {
            least = standing.high;
            memcpy(best, challenger->name, sizeof best);
        }
    }
    return best[0] ? emit(work, (Move){MOVE_PROMOTE, slice_of(best), .automatic = true}, error)
                   : STATUS_OK;
}
