#include "engine/choosing.h"

#include "engine/decisions.h"
#include "engine/event_time.h"
#include "engine/pass.h"
#include "engine/reasons.h"
#include "engine/unread.h"

/* So many candidates of one example have their warnings worded. */
enum { MOST_REMARKED = 4 };

/* The example in hand, and what backs its answer. */
typedef struct {
    Heap heap;
    Slate slate;
    Offer offer;
    Opinion opinion;
    Buffer ranking, packed, expected, reasons;
    char id[MADE_ID_SIZE];
} Round;

typedef Status Play(Pass *pass, Round *round, Example *example, Error *error);

static Status play(Pass *pass, Example *example, Play *act, Error *error) {
    TRY(pass_require_slate(example, error));
    Round round = {.heap.budget = pass->work->learner->heap.budget};
    round.opinion.heap = &round.heap;
    Candidate *candidates = NULL;
    Status status = slate_unpack(example->slate, &round.heap, &round.slate, &candidates, error);
    round.offer = (Offer){example->x, candidates, round.slate.count};
    pass->numbers += 2 * (uint64_t)round.slate.count;
    status = status ? status : act(pass, &round, example, error);
    Buffer *buffers[] = {&round.ranking, &round.packed, &round.expected, &round.reasons};
    for (size_t i = 0; i < COUNT_OF(buffers); i++) {
        buffer_finish(buffers[i]);
    }
    heap_finish(&round.heap);
    return status;
}

static void add_rank(Round *round, uint32_t index) {
    rank_codec(&(Rank){index, round->opinion.chances[index]}, &round->slate,
               &(Codec){.out = &round->ranking});
}

/* Packs the slate with its ranking: the choices, if there are any, and then the rest. */
static bool pack(Round *round) {
    for (uint32_t slot = 0; slot < round->slate.choices.count; slot++) {
        add_rank(round, round->slate.choices.indexes[slot]);
    }
    for (uint32_t i = 0; i < round->slate.count; i++) {
        if (!round->opinion.appraisals[round->opinion.order[i]].taken) {
            add_rank(round, round->opinion.order[i]);
        }
    }
    round->slate.ranking = buffer_slice(&round->ranking);
    slate_pack(&round->slate, &round->packed);
    return !round->ranking.failed && !round->packed.failed;
}

static Status note_candidates(Pass *pass, const Round *round, Answer *answer, Error *error) {
    uint32_t remarked = 0;
    for (uint32_t i = 0; i < round->offer.count; i++) {
        const Candidate *candidate = &round->offer.candidates[i];
        if (round->opinion.appraisals[i].remarked && ++remarked <= MOST_REMARKED) {
            TRY(appraisal_bind(pass->model, candidate, error));
            TRY(annotation_note_candidate(&pass->annotation, pass->model, candidate->id, answer)
                    ? STATUS_OK
                    : error_no_memory(error));
        }
    }
    return remarked <= MOST_REMARKED ||
                   annotation_warn(&pass->annotation,
                                   "more candidates have warnings, which are left out", answer)
               ? STATUS_OK
               : error_no_memory(error);
}

/* Appraises the candidates, draws among them if there is `random`, and fills in the answer. */
static Status decide(Pass *pass, Round *round, const Example *example, Random *random,
                     Answer *answer, Error *error) {
    Model *model = pass->model;
    Opinion *opinion = &round->opinion;
    TRY(policy_appraise(model, &round->offer, round->slate.slots, opinion, error));
    input_watch_add(&pass->work->learner->input_watch, model);
    *answer = (Answer){.parts = ANSWER_DECISION, .step = model->step, .id = example->id};
    if (!policy_draw(model, opinion, &round->slate, random) || !pack(round) ||
        !annotation_note(&pass->annotation, model, true, answer)) {
        return error_no_memory(error);
    }
    answer->slate = buffer_slice(&round->packed);
    TRY(note_candidates(pass, round, answer, error));
    if (example->explain) {
        uint32_t choice = (random ? &round->slate.choices : &opinion->best)->indexes[0];
        TRY(reasons_write(model, &round->offer, choice, &round->reasons, error));
        answer->parts |= ANSWER_REASONS;
        answer->reasons = buffer_slice(&round->reasons);
    }
    return STATUS_OK;
}

static Status rank(Pass *pass, Round *round, Example *example, Error *error) {
    Answer answer;
    TRY(event_time_check(pass->work, NULL, example, error));
    TRY(decide(pass, round, example, NULL, &answer, error));
    for (uint32_t i = 0; i < round->slate.count; i++) {
        buffer_add(&round->expected, &round->opinion.appraisals[i].reward, sizeof(double));
    }
    answer.expected = buffer_slice(&round->expected);
    answers_add(&pass->work->result->answers, pass->model, &answer);
    return round->expected.failed ? error_no_memory(error) : STATUS_OK;
}

static Status repeat(Pass *pass, Round *round, const Example *example, Example *held,
                     Error *error) {
    Slate slate;
    Candidate *candidates;
    if (!unread_blank(pass->work->learner, &held->x, &pass->held_values) ||
        !unread_blank_slate(pass->work->learner, &held->slate, &round->packed)) {
        return error_no_memory(error);
    }
    TRY(slate_unpack(held->slate, &round->heap, &slate, &candidates, error));
    if (fields_fingerprint(&held->x) != fields_fingerprint(&example->x) ||
        slate_fingerprint(&slate, candidates) !=
            slate_fingerprint(&round->slate, round->offer.candidates)) {
        return error_set(error, STATUS_CONFLICT, "id_conflict",
                         "id \"%.*s\" is waiting for its reward with another x, other candidates, "
                         "slots or baseline; use a new id",
                         SLICE_ARGS(example->id));
    }
    TRY(waiting_advance(&pass->waiting, example, &(bool){false}, error));
    answers_add(&pass->work->result->answers, pass->model,
                &(Answer){.parts = ANSWER_DECISION,
                          .step = forecast_step(held->forecast),
                          .id = example->id,
                          .slate = held->slate});
    return STATUS_OK;
}

/* The count of draws never repeats, through restores too, so neither do the random numbers and the
 * ids that are made from it. */
static Status choose(Pass *pass, Round *round, Example *example, Error *error) {
    const Work *work = pass->work;
    Model *model = pass->model;
    Lateness *lateness = &pass->waiting.lateness;
    TRY(waiting_check_time(&pass->waiting, example, error));
    Example held = example->id.size ? waiting_find(&pass->waiting, example) : (Example){0};
    if (held.slate.size) {
        return repeat(pass, round, example, &held, error);
    }
    if (learner_has_event_clock(work->learner)) {
        TRY(appraisal_check(model, &round->offer, NULL, error));
        TRY(waiting_advance(&pass->waiting, example, &(bool){false}, error));
    }
    pass_give_id(pass, example, lateness->draws + 1, round->id);
    Random random = random_start(hash_bytes(model->setup.seed, example->id), lateness->draws);
    Answer answer;
    TRY(decide(pass, round, example, &random, &answer, error));
    pass->forecast.size = 0;
    if (!decisions_forecast(work->learner, &round->offer, &round->slate, round->opinion.best,
                            &pass->forecast) ||
        !pass_warn_if_stale(pass, example, &answer)) {
        return error_no_memory(error);
    }
    answers_add(&work->result->answers, model, &answer);
    lateness->draws++;
    example->slate = answer.slate;
    example->forecast = buffer_slice(&pass->forecast);
    example->time = example->timed ? example->time : work_now(work);
    example->timed = true;
    example->explain = false;
    return waiting_hold(&pass->waiting, example, error);
}

static Status choose_one(Pass *pass, Example *example, Error *error) {
    return play(pass, example, choose, error);
}

static Status rank_one(Pass *pass, Example *example, Error *error) {
    return play(pass, example, rank, error);
}

Status choosing_choose(const Work *work, Error *error) {
    return pass_run(work, choose_one, error);
}

Status choosing_rank(const Work *work, Error *error) {
    return pass_run(work, rank_one, error);
}
