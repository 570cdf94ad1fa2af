#include "engine/contest.h"

#include "base/text.h"
#include "engine/tutor.h"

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

Status contest_check_room(size_t bytes, size_t room, Error *error) {
    if (room && bytes > room) {
        return error_set(error, STATUS_FULL, "memory_full",
                         "with this challenger the learner would pass the %zu KiB within which "
                         "challengers learn; delete one, ask for a smaller one, or raise --memory",
                         room >> 10);
    }
    return STATUS_OK;
}

/* The event carries the model itself, so a replay depends on no release's defaults. */
static Status pack_model(const Work *work, const Challenge *challenge, Heap *scratch, Move *move,
                         Buffer *packed, Error *error) {
    Learner *learner = work->learner;
    const Tutor *tutor = work->command->tutor;
    Model *model;
    TRY(challenge_build(challenge, learner->model, learner->model, scratch, &model,
                        &move->auto_promote, error));
    TRY(contest_check_room(learner->heap.bytes + (tutor ? tutor->heap.bytes : scratch->bytes),
                           work->circumstances->challenger_room, error));
    if (tutor) {
        return tutor_hand_over(tutor, learner->model, move, packed, error);
    }
    challengers_pack_model(model, packed);
    move->model = buffer_slice(packed);
    return packed->failed ? error_no_memory(error) : STATUS_OK;
}

Status contest_admit(const Learner *learner, Slice packed, Challenge *challenge, bool *exists,
                     Error *error) {
    Codec codec = codec_reader(packed);
    *challenge = (Challenge){0};
    challenge_codec(challenge, &codec);
    const Challenger *namesake = challengers_find(&learner->challengers, challenge->name);
    *exists = namesake;
    if (slice_is(challenge->name, PREVIOUS_CHAMPION)) {
        return error_invalid(error, "invalid_name",
                             "a promotion gives the name \"" PREVIOUS_CHAMPION
                             "\" to the old champion; choose another");
    }
    TRY(challenge_check(challenge, learner->model, error));
    if (namesake && namesake->request != challenge_fingerprint(challenge)) {
        return error_set(error, STATUS_CONFLICT, "challenger_exists",
                         "challenger \"%s\" exists, and was created with another definition; "
                         "delete it, or choose another name",
                         namesake->name);
    }
    if (!namesake && learner->challengers.count == LIMIT_CHALLENGERS) {
        return error_invalid(error, "too_many_challengers",
                             "a learner has at most %d challengers; delete one first",
                             LIMIT_CHALLENGERS);
    }
    return STATUS_OK;
}

Status contest_challenge(const Work *work, Error *error) {
    Challenge challenge;
    bool exists;
    TRY(contest_admit(work->learner, work->command->packed, &challenge, &exists, error));
    if (exists) {
        return STATUS_OK;
    }
    Move move = {MOVE_ADD, challenge.name, .request = challenge_fingerprint(&challenge),
                 .challenge = work->command->packed};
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
