#include "api/decode_choice.h"

#include "data/slate.h"

/* An offer or a logged decision, on its way. */
typedef struct {
    Decoder *decoder;
    Heap heap;
    Dictionary ids; /* of the candidates */
    Slate slate;
} Packing;

bool decode_is_choice(const cJSON *tree, CommandKind kind) {
    return kind == COMMAND_CHOOSE || kind == COMMAND_REWARD ||
           cJSON_GetObjectItemCaseSensitive(tree, "candidates") ||
           (kind == COMMAND_UPDATE && cJSON_GetObjectItemCaseSensitive(tree, "choice"));
}

static Status read_candidate(const cJSON *item, Draft *x, char room[NUMBER_TEXT_SIZE],
                             Candidate *candidate, Error *error) {
    enum { ID, X, COUNT };
    static const char *const NAMES[] = {"id", "x", NULL};
    const cJSON *members[COUNT] = {[ID] = item};
    TRY(cJSON_IsObject(item) ? tree_members(item, "a candidate", NAMES, members, error)
                             : STATUS_OK);
    if (!members[ID]) {
        return error_invalid(error, "missing_field",
                             "id is required, as in {\"id\": \"a1\", \"x\": {\"topic\": \"ski\"}}");
    }
    candidate->numeric = cJSON_IsNumber(members[ID]);
    TRY(tree_name(members[ID], room, &candidate->id, error));
    draft_empty(x);
    return tree_inputs(members[X], x, &candidate->x, error);
}

static Status add_candidate(Packing *packing, const cJSON *item, Error *error) {
    Decoder *decoder = packing->decoder;
    Candidate candidate = {0};
    char room[NUMBER_TEXT_SIZE];
    uint32_t place = packing->ids.count;
    if (read_candidate(item, &decoder->candidate, room, &candidate, error) != STATUS_OK) {
        error_prefix(error, "candidates[%u]: ", place);
        return error->status;
    }
    uint32_t index = dictionary_add(&packing->ids, &packing->heap, candidate.id);
    if (index == NONE) {
        return error_no_memory(error);
    }
    if (index != place) {
        return error_invalid(error, "duplicate_candidate",
                             "candidates[%u] and [%u] both have the id \"%.*s\"; send each once",
                             index, place, SLICE_ARGS(candidate.id));
    }
    Slice names = buffer_slice(&decoder->candidate_names);
    candidate_codec(&candidate, &names, &(Codec){.out = &decoder->candidates});
    Buffer spare = decoder->candidate_names;
    decoder->candidate_names = decoder->candidate.names;
    decoder->candidate.names = spare;
    return STATUS_OK;
}

static Status read_candidates(Packing *packing, const cJSON *list, Error *error) {
    Decoder *decoder = packing->decoder;
    if (list && !cJSON_IsArray(list)) {
        return error_invalid(error, "invalid_field",
                             "candidates must be an array of ids, or of objects with id and x");
    }
    if (!list || !list->child) {
        return error_invalid(error, "no_candidates",
                             "there must be at least one candidate, as in {\"candidates\": "
                             "[\"a1\", {\"id\": \"a2\", \"x\": {\"topic\": \"ski\"}}]}");
    }
    if (cJSON_GetArraySize(list) > LIMIT_CANDIDATES) {
        return error_invalid(error, "too_many_candidates",
                             "there are %d candidates, and the limit is %d; send a shortlist",
                             cJSON_GetArraySize(list), LIMIT_CANDIDATES);
    }
    decoder->candidates.size = decoder->candidate_names.size = 0;
    for (const cJSON *item = list->child; item; item = item->next) {
        TRY(add_candidate(packing, item, error));
    }
    packing->slate.count = packing->ids.count;
    packing->slate.candidates = buffer_slice(&decoder->candidates);
    return STATUS_OK;
}

static Status set_slots(Slate *slate, double slots, Error *error) {
    if (slots > slate->count || slots > LIMIT_SLOTS) {
        return error_invalid(error, "too_many_slots",
                             "%.0f slots cannot be filled from %u candidates; each takes another, "
                             "and the limit is %d",
                             slots, slate->count, LIMIT_SLOTS);
    }
    slate->slots = (uint32_t)slots;
    return STATUS_OK;
}

static Status add_pick(const Packing *packing, const char *field, const cJSON *item, Picks *picks,
                       Error *error) {
    char room[NUMBER_TEXT_SIZE];
    Slice id;
    if (tree_name(item, room, &id, error) != STATUS_OK) {
        return error_invalid(error, "invalid_field", "%s must name candidates by their ids", field);
    }
    uint32_t index = dictionary_find(&packing->ids, id);
    if (index == NONE) {
        return error_invalid(error, "unknown_candidate",
                             "\"%.*s\", in %s, is not among the candidates; add it to them",
                             SLICE_ARGS(id), field);
    }
    for (uint32_t slot = 0; slot < picks->count; slot++) {
        if (picks->indexes[slot] == index) {
            return error_invalid(error, "duplicate_candidate",
                                 "\"%.*s\" is in %s twice; each slot takes another candidate",
                                 SLICE_ARGS(id), field);
        }
    }
    picks->indexes[picks->count++] = index;
    return STATUS_OK;
}

/* An id, or an array of them for the first slots. */
static Status read_picks(const Packing *packing, const cJSON *member, Picks *picks, Error *error) {
    if (!member || !cJSON_IsArray(member)) {
        return member ? add_pick(packing, member->string, member, picks, error) : STATUS_OK;
    }
    if (!member->child) {
        return error_invalid(error, "invalid_field", "%s must not be empty", member->string);
    }
    if ((uint32_t)cJSON_GetArraySize(member) > packing->slate.slots) {
        return error_invalid(
            error, "too_many_slots",
            "%s names %d candidates for %u slots; send no more than there are slots",
            member->string, cJSON_GetArraySize(member), packing->slate.slots);
    }
    for (const cJSON *item = member->child; item; item = item->next) {
        TRY(add_pick(packing, member->string, item, picks, error));
    }
    return STATUS_OK;
}

/* A number, or an array of numbers and nulls. */
static Status read_rewards(const cJSON *member, Draft *draft, Fields *y, Error *error) {
    if (!member) {
        return error_invalid(error, "missing_field", "reward is required, and must not be null");
    }
    bool any = cJSON_IsNumber(member), sound = any || cJSON_IsArray(member);
    for (const cJSON *item = member->child; item; item = item->next) {
        any |= cJSON_IsNumber(item);
        sound &= cJSON_IsNumber(item) || cJSON_IsNull(item);
    }
    if (!any || !sound) {
        return error_invalid(error, "invalid_field",
                             "reward must be a number, such as 1 for a click, or an array with one "
                             "for each slot");
    }
    return tree_flat(member, draft, y, error);
}

static Status read_chance(const cJSON *item, double *chance, Error *error) {
    if (!cJSON_IsNumber(item) || item->valuedouble <= 0 || item->valuedouble > 1) {
        return error_invalid(error, "invalid_probability",
                             "a logged probability must be a number above 0 and at most 1: the "
                             "chance with which its choice was drawn");
    }
    *chance = item->valuedouble;
    return STATUS_OK;
}

/* The first six are in both kinds of example. */
enum { ID, X, CANDIDATES, BASELINE, TIME, SLOTS, EXPLAIN };
enum { CHOICE = EXPLAIN, PROBABILITY, CHOICES, SLOT_PROBABILITIES, REWARD, FIELD_COUNT };

static Status read_offer(Packing *packing, const cJSON **members, Error *error) {
    uint64_t slots = 1;
    if (tree_integer(members[SLOTS], &slots, error) != STATUS_OK || slots == 0) {
        return error_invalid(error, "invalid_field", "slots must be an integer from 1 to %d",
                             LIMIT_SLOTS);
    }
    packing->slate.listed = members[SLOTS];
    return set_slots(&packing->slate, (double)slots, error);
}

static Status read_one_choice(Packing *packing, const cJSON **members, Picks *picks, double *chance,
                              Error *error) {
    if (!members[CHOICE] || !members[PROBABILITY]) {
        return error_invalid(error, "missing_field",
                             "choice and probability are required: what was picked, and with what "
                             "chance, which is 1 if nothing was drawn. For slots, send choices and "
                             "slot_probabilities");
    }
    TRY(add_pick(packing, "choice", members[CHOICE], picks, error));
    return read_chance(members[PROBABILITY], chance, error);
}

/* `choice` may stand beside `choices`, as it does in a reply, if it is their first. */
static Status read_several_choices(Packing *packing, const cJSON **members, Error *error) {
    Slate *slate = &packing->slate;
    const cJSON *choices = members[CHOICES], *chances = members[SLOT_PROBABILITIES];
    if (!cJSON_IsArray(choices) || !cJSON_IsArray(chances) ||
        cJSON_GetArraySize(choices) != cJSON_GetArraySize(chances)) {
        return error_invalid(error, "invalid_field",
                             "choices and slot_probabilities must be arrays of the same length");
    }
    TRY(set_slots(slate, cJSON_GetArraySize(choices), error));
    TRY(read_picks(packing, choices, &slate->choices, error));
    double *chance = slate->chances, first_chance = slate->chances[0];
    for (const cJSON *item = chances->child; item; item = item->next) {
        TRY(read_chance(item, chance++, error));
    }
    if (!members[CHOICE] && !members[PROBABILITY]) {
        return STATUS_OK;
    }
    Picks first = {0};
    TRY(read_one_choice(packing, members, &first, &first_chance, error));
    if (first.indexes[0] != slate->choices.indexes[0] || first_chance != slate->chances[0]) {
        return error_invalid(error, "invalid_field",
                             "choice and probability are not the first of choices and "
                             "slot_probabilities; leave them out");
    }
    return STATUS_OK;
}

static Status read_outcome(Packing *packing, const cJSON **members, Fields *y, Error *error) {
    Slate *slate = &packing->slate;
    slate->slots = 1;
    slate->listed = members[CHOICES] || members[SLOT_PROBABILITIES];
    TRY(slate->listed ? read_several_choices(packing, members, error)
                      : read_one_choice(packing, members, &slate->choices, slate->chances, error));
    TRY(read_rewards(members[REWARD], &packing->decoder->y, y, error));
    uint64_t slots = slate->slots;
    TRY(tree_integer(members[SLOTS], &slots, error));
    if (y->count != slate->slots || slots != slate->slots) {
        return error_invalid(error, "wrong_length", "the decision made %u choices, so %s",
                             slate->slots,
                             slots != slate->slots ? "slots must be that, or left out"
                                                   : "reward must be an array with one for each");
    }
    return STATUS_OK;
}

static Status read_context(Decoder *decoder, const cJSON **members, char room[NUMBER_TEXT_SIZE],
                           Example *example, Error *error) {
    TRY(tree_inputs(members[X], &decoder->x, &example->x, error));
    example->x.shape = members[X] ? example->x.shape : SHAPE_OBJECT;
    example->timed = members[TIME];
    TRY(tree_time(members[TIME], &example->time, error));
    return tree_name(members[ID], room, &example->id, error);
}

static Status read_decision(Packing *packing, const cJSON *tree, bool logged,
                            char room[NUMBER_TEXT_SIZE], Example *example, Error *error) {
    static const char *const OFFERED[] = {"id",   "x",     "candidates", "baseline",
                                          "time", "slots", "explain",    NULL};
    static const char *const LOGGED[] = {
        "id",     "x",           "candidates", "baseline",           "time",   "slots",
        "choice", "probability", "choices",    "slot_probabilities", "reward", NULL};
    Decoder *decoder = packing->decoder;
    const cJSON *members[FIELD_COUNT];
    TRY(tree_members(tree, logged ? "a logged decision" : "an offer of candidates",
                     logged ? LOGGED : OFFERED, members, error));
    TRY(read_context(decoder, members, room, example, error));
    TRY(read_candidates(packing, members[CANDIDATES], error));
    TRY(logged ? read_outcome(packing, members, &example->y, error)
               : read_offer(packing, members, error));
    TRY(logged ? STATUS_OK : tree_bool(members[EXPLAIN], &example->explain, error));
    TRY(read_picks(packing, members[BASELINE], &packing->slate.baseline, error));
    decoder->slate.size = 0;
    slate_pack(&packing->slate, &decoder->slate);
    example->slate = buffer_slice(&decoder->slate);
    return decoder->candidates.failed || decoder->slate.failed ? error_no_memory(error) : STATUS_OK;
}

static Status read_slot(const cJSON *slot, const cJSON *reward, Draft *draft, Fields *y,
                        Error *error) {
    uint64_t index = 0;
    if (tree_integer(slot, &index, error) != STATUS_OK || index >= LIMIT_SLOTS) {
        return error_invalid(error, "unknown_slot",
                             "slot must be an index in the decision's choices, from 0");
    }
    if (!cJSON_IsNumber(reward)) {
        return error_invalid(error, "invalid_field", "with slot, reward must be one number");
    }
    draft_empty(draft);
    for (uint64_t i = 0; i <= index; i++) {
        draft_value(draft, i < index ? (Value){0} : tree_value(reward));
    }
    *y = draft_fields(draft, SHAPE_ARRAY);
    return draft_failed(draft) ? error_no_memory(error) : STATUS_OK;
}

static Status read_payment(Decoder *decoder, const cJSON *tree, char room[NUMBER_TEXT_SIZE],
                           Example *example, Error *error) {
    enum { DECISION, AMOUNT, SLOT, WHEN, COUNT };
    static const char *const NAMES[] = {"id", "reward", "slot", "time", NULL};
    const cJSON *members[COUNT];
    TRY(tree_members(tree, "a reward", NAMES, members, error));
    if (!members[DECISION]) {
        return error_invalid(error, "missing_field", "id is required: the one in choose's reply");
    }
    TRY(tree_name(members[DECISION], room, &example->id, error));
    example->timed = members[WHEN];
    TRY(tree_time(members[WHEN], &example->time, error));
    TRY(read_rewards(members[AMOUNT], &decoder->y, &example->y, error));
    return members[SLOT]
               ? read_slot(members[SLOT], members[AMOUNT], &decoder->y, &example->y, error)
               : STATUS_OK;
}

Status decode_choice(Decoder *decoder, const cJSON *tree, CommandKind kind,
                     char room[NUMBER_TEXT_SIZE], Example *example, Error *error) {
    if (kind == COMMAND_REWARD) {
        return read_payment(decoder, tree, room, example, error);
    }
    Packing packing = {.decoder = decoder};
    Status status = read_decision(&packing, tree, kind == COMMAND_UPDATE, room, example, error);
    heap_finish(&packing.heap);
    if (kind == COMMAND_PREDICT) {
        example->id = (Slice){0}; /* one body serves choose too, and this stores nothing */
    }
    return status;
}
