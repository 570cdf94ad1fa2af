#include "engine/moves.h"

#include <stdio.h>

#include "base/hash.h"
#include "engine/notices.h"
#include "engine/origin.h"

void move_codec(Move *move, Codec *codec) {
    CODEC_ENUM(codec, move->kind, MOVE_KIND_COUNT);
    codec_slice(codec, &move->name);
    codec_bool(codec, &move->automatic);
    CODEC_ENUM(codec, move->auto_promote, AUTO_COUNT);
    codec_u64(codec, &move->request);
    codec_slice(codec, &move->model);
    codec_slice(codec, &move->challenge);
    codec_u64(codec, &move->schooling.start);
    codec_u64(codec, &move->schooling.learned);
    codec_u64(codec, &move->schooling.skipped);
}

/* The promotion ends the comparison, so this is the only record of its grounds. */
static void tell_promotion(const Learner *learner, const Move *move, Buffer *effects) {
    const Challenger *challenger = challengers_find(&learner->challengers, move->name);
    const Algorithm *old = learner->model->algorithm, *new = challenger->model->algorithm;
    Standing standing = challenger_standing(challenger);
    char figures[128] = "";
    if (!isnan(standing.loss) && !isnan(standing.champion_loss)) {
        snprintf(figures, sizeof figures, ", with a loss of %.3g against %.3g over %llu examples",
                 standing.loss, standing.champion_loss, (unsigned long long)standing.window);
    }
    notices_add(effects, NOTICE_PROMOTED, learner->model->step, move->name,
                "challenger \"%s\" (%s, revision %u) took the place of %s, revision %u%s; its "
                "verdict was %s%s",
                challenger->name, new->name, new->revision, old->name, old->revision,
                move->automatic ? ", by auto_promote" : "", verdict_names[standing.verdict],
                figures);
}

void move_tell(const Learner *learner, const Move *move, Buffer *effects) {
    uint64_t step = learner->model->step;
    Slice name = move->name;
    if (move->kind == MOVE_PROMOTE) {
        tell_promotion(learner, move, effects);
    } else if (move->kind == MOVE_ADD || move->kind == MOVE_REMOVE) {
        notices_add(effects, NOTICE_CHANGED, step, name, "challenger \"%.*s\" was %s",
                    (int)name.size, name.data, move->kind == MOVE_ADD ? "added" : "deleted");
    } else {
        notices_add(effects, NOTICE_CHANGED, step, slice_of(""), "the challengers %s",
                    move->kind == MOVE_PAUSE ? "paused for want of memory" : "learn again");
    }
}

static Status add(Learner *learner, const Move *move, Error *error) {
    Challenger *added;
    TRY(challengers_add(&learner->challengers, learner->model, move->name, move->model, &added,
                        error));
    added->request = move->request;
    added->history = move->schooling.learned;
    added->skipped = move->schooling.skipped;
    /* Ids outlast a deletion and a restore, and a counter would not. Nor may it depend on the step,
     * which forgetting changes. */
    added->pairing = (uint32_t)hash_bytes(move->request, move->name);
    added->auto_promote = move->auto_promote;
    return STATUS_OK;
}

/* Only the model changes hands. The scores, ids and samples are the learner's, and carry on. */
static Status promote(Learner *learner, Challenger *challenger, Error *error) {
    if (!model_can_follow(challenger->model, learner->model)) {
        return error_unsound(error);
    }
    TRY(origin_note_revision(learner, error));
    if (!model_succeed(challenger->model, learner->model) ||
        !metrics_hand_over(&learner->metrics, challenger->model)) {
        return error_no_memory(error);
    }
    learner->model = challengers_promote(&learner->challengers, challenger, learner->model);
    return learner_rebuild(learner, error);
}

Status move_apply(Learner *learner, const Move *move, Error *error) {
    Challengers *challengers = &learner->challengers;
    if (move->kind == MOVE_ADD) {
        return add(learner, move, error);
    }
    if (move->kind == MOVE_PAUSE || move->kind == MOVE_RESUME) {
        challengers->paused = move->kind == MOVE_PAUSE && challengers->count;
        return STATUS_OK;
    }
    Challenger *challenger = challengers_find(challengers, move->name);
    if (!challenger) {
        return error_unsound(error);
    }
    if (move->kind == MOVE_PROMOTE) {
        return promote(learner, challenger, error);
    }
    challengers_remove(challengers, challenger);
    return learner_rebuild(learner, error);
}
