#include "reader/decision.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "lib/internal.h"

enum { ID_BYTES = 256, SLOT_LIMIT = 100 }; /* the daemon's */

static cJSON *member(const cJSON *object, const char *name) {
    cJSON *value = cJSON_GetObjectItemCaseSensitive(object, name);
    return cJSON_IsNull(value) ? NULL : value;
}

/* NULL if it is no id. To the daemon, 7 and "7" are one. */
static const char *spell_id(cJSON *value) {
    double number = cJSON_GetNumberValue(value);
    bool whole = number == floor(number) && fabs(number) < 0x1p53;
    const char *text = whole || cJSON_IsString(value) ? coppice_json_text(value) : NULL;
    return text && *text && strlen(text) <= ID_BYTES ? text : NULL;
}

static int compare_ids(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

bool ids_gather(Ids *ids, const cJSON *array, const char *pointer) {
    *ids = (Ids){memory_resize(NULL, (size_t)cJSON_GetArraySize(array), sizeof *ids->list), 0};
    for (cJSON *item = array->child; item; item = item->next, ids->count++) {
        ids->list[ids->count] =
            spell_id(cJSON_IsObject(item) ? coppice_json_at(item, pointer) : item);
        if (!ids->list[ids->count]) {
            return false;
        }
    }
    qsort((void *)ids->list, ids->count, sizeof *ids->list, compare_ids);
    return true;
}

const char *ids_repeated(const Ids *ids) {
    for (size_t i = 1; i < ids->count; i++) {
        if (!strcmp(ids->list[i - 1], ids->list[i])) {
            return ids->list[i];
        }
    }
    return NULL;
}

void ids_finish(Ids *ids) {
    free((void *)ids->list);
}

bool decision_is(const cJSON *entry) {
    return cJSON_IsArray(member(entry, "candidates")) && !member(entry, "y");
}

static ReadResult check_pick(const Ids *candidates, cJSON *pick, const char *field,
                             Problem *problem) {
    const char *id = spell_id(pick);
    if (!id) {
        return problem_bad_row(problem, 0, "%s must name a candidate by its id", field);
    }
    return bsearch((const void *)&id, (const void *)candidates->list, candidates->count, sizeof id,
                   compare_ids)
               ? READ_OK
               : problem_bad_row(problem, 0, "\"%.80s\", in %s, is not among the candidates", id,
                                 field);
}

/* An id, an array of them, or nothing. */
static ReadResult check_picks(const Ids *candidates, cJSON *picks, Problem *problem) {
    if (!picks || !cJSON_IsArray(picks)) {
        return picks ? check_pick(candidates, picks, picks->string, problem) : READ_OK;
    }
    ReadResult result = READ_OK;
    for (cJSON *pick = picks->child; pick && result == READ_OK; pick = pick->next) {
        result = check_pick(candidates, pick, picks->string, problem);
    }
    Ids ids = {0};
    if (result == READ_OK && ids_gather(&ids, picks, "") && ids_repeated(&ids)) {
        result = problem_bad_row(problem, 0, "\"%.80s\" is in %s twice", ids_repeated(&ids),
                                 picks->string);
    }
    ids_finish(&ids);
    return result;
}

static ReadResult check_candidates(const cJSON *decision, Ids *ids, Problem *problem) {
    static const char *const picks[] = {"choice", "choices", "baseline"};
    const cJSON *list = member(decision, "candidates");
    if (!list || !cJSON_IsArray(list) || !list->child ||
        cJSON_GetArraySize(list) > CANDIDATE_LIMIT) {
        return problem_bad_row(problem, 0, "a decision needs candidates, an array of 1 to %d",
                               CANDIDATE_LIMIT);
    }
    if (!ids_gather(ids, list, "/id")) {
        return problem_bad_row(problem, 0,
                               "candidates[%zu] needs an id: a string of 1 to %d bytes, or an "
                               "integer under 2^53",
                               ids->count, ID_BYTES);
    }
    if (ids_repeated(ids)) {
        return problem_bad_row(problem, 0, "two candidates have the id \"%.80s\"",
                               ids_repeated(ids));
    }
    ReadResult result = READ_OK;
    for (size_t i = 0; i < sizeof picks / sizeof *picks && result == READ_OK; i++) {
        result = check_picks(ids, member(decision, picks[i]), problem);
    }
    return result;
}

static bool is_chance(const cJSON *value) {
    return cJSON_GetNumberValue(value) > 0 && cJSON_GetNumberValue(value) <= 1;
}

static ReadResult check_chances(const cJSON *decision, int slots, Problem *problem) {
    const cJSON *chances = member(decision, "slot_probabilities");
    bool listed = chances || member(decision, "choices");
    if (listed ? slots < 1 || slots > SLOT_LIMIT || cJSON_GetArraySize(chances) != slots
               : !member(decision, "choice") || !member(decision, "probability")) {
        return problem_bad_row(problem, 0,
                               "a decision needs a choice and its probability, which is 1 if "
                               "nothing was drawn; or up to %d choices, with slot_probabilities",
                               SLOT_LIMIT);
    }
    bool sound = listed || is_chance(member(decision, "probability"));
    for (const cJSON *chance = chances ? chances->child : NULL; chance; chance = chance->next) {
        sound &= is_chance(chance);
    }
    return sound
               ? READ_OK
               : problem_bad_row(
                     problem, 0,
                     "a logged probability must be a number above 0 and at most 1, without quotes");
}

/* To pass over those without a reward would leave only the clicks. */
static ReadResult check_rewards(const cJSON *reward, int slots, Problem *problem) {
    bool listed = reward && cJSON_IsArray(reward), any = !listed && reward;
    bool sound = listed ? cJSON_GetArraySize(reward) == slots
                        : slots == 1 && isfinite(cJSON_GetNumberValue(reward));
    for (const cJSON *one = listed ? reward->child : NULL; one; one = one->next) {
        any |= !cJSON_IsNull(one);
        sound &= cJSON_IsNull(one) || isfinite(cJSON_GetNumberValue(one));
    }
    if (!any) {
        return problem_bad_row(problem, 0,
                               "the decision has no reward; if that means 0, add "
                               "--default-reward 0");
    }
    return sound ? READ_OK
                 : problem_bad_row(problem, 0, "reward must be %s",
                                   slots == 1 ? "a finite number, without quotes"
                                              : "an array with a finite number for each slot");
}

static int count_slots(const cJSON *decision) {
    const cJSON *choices = member(decision, "choices");
    return choices ? cJSON_GetArraySize(choices) : 1;
}

ReadResult decision_check(const cJSON *decision, Problem *problem) {
    Ids ids = {0};
    int slots = count_slots(decision);
    ReadResult result = check_candidates(decision, &ids, problem);
    ids_finish(&ids);
    result = result == READ_OK ? check_chances(decision, slots, problem) : result;
    return result == READ_OK ? check_rewards(member(decision, "reward"), slots, problem) : result;
}

static void replace(cJSON *object, const char *name, cJSON *value) {
    cJSON_DeleteItemFromObjectCaseSensitive(object, name);
    memory_check(cJSON_AddItemToObject(object, name, value) ? value : NULL);
}

bool decision_default_reward(cJSON *decision, double reward) {
    cJSON *given = member(decision, "reward");
    bool lacked = !given;
    if (lacked) {
        given = member(decision, "choices") ? cJSON_CreateArray() : cJSON_CreateNumber(reward);
        replace(decision, "reward", given);
        for (int slot = count_slots(decision); slot && cJSON_IsArray(given); slot--) {
            cJSON_AddItemToArray(given, memory_check(cJSON_CreateNumber(reward)));
        }
    }
    for (cJSON *one = given->child; one; one = one->next) {
        if (cJSON_IsNull(one)) {
            one->type = cJSON_Number;
            one->valuedouble = reward;
            lacked = true;
        }
    }
    return lacked;
}

bool decision_default_baseline(cJSON *decision) {
    cJSON *first = coppice_json_at(decision, "/candidates/0");
    cJSON *id = cJSON_IsObject(first) ? member(first, "id") : first;
    if (!id || member(decision, "baseline")) {
        return false;
    }
    replace(decision, "baseline", cJSON_Duplicate(id, false));
    return true;
}
