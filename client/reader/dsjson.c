#include "reader/dsjson.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "lib/internal.h"
#include "reader/decision.h"
#include "reader/instant.h"
#include "reader/namespaces.h"

typedef struct {
    const cJSON *line, *context, *actions;
    cJSON *decision, *candidates;
    int count; /* of the actions */
    unsigned losses;
    Problem *problem;
} Event;

static const cJSON *member(const cJSON *object, const char *name) {
    const cJSON *value = cJSON_GetObjectItemCaseSensitive(object, name);
    return cJSON_IsNull(value) ? NULL : value;
}

/* Its parts are spelled in any case, and as _label_cost or within _label. */
static const cJSON *label(const cJSON *object, const char *part) {
    char name[32];
    snprintf(name, sizeof name, "_label_%s", part);
    const cJSON *value = cJSON_GetObjectItem(object, name);
    value = value ? value : cJSON_GetObjectItem(member(object, "_label"), part);
    return cJSON_IsNull(value) ? NULL : value;
}

/* A list of one may be written as its item. */
static const cJSON *first_of(const cJSON *list) {
    return list && cJSON_IsArray(list) ? list->child : list;
}

static bool is_dangling(const cJSON *line) {
    return !member(line, "c") && member(line, "EventId") &&
           (cJSON_GetObjectItemCaseSensitive(line, "RewardValue") || member(line, "Observations"));
}

bool dsjson_is(const cJSON *line) {
    return member(member(line, "c"), "_multi") || member(line, "_multi") || label(line, "cost") ||
           label(line, "ca") || member(line, "_outcomes") || is_dangling(line);
}

bool dsjson_is_checkpoint(const char *line) {
    return strchr(line, ']') && !strstr(line, "\"_multi\"") && !strstr(line, "\"candidates\"");
}

static void put(cJSON *parent, const char *name, cJSON *value) {
    memory_check(value);
    bool added = cJSON_IsArray(parent) ? cJSON_AddItemToArray(parent, value)
                                       : cJSON_AddItemToObject(parent, name, value);
    memory_check(added ? value : NULL);
}

static ReadResult put_features(Event *event, const cJSON *example, cJSON *holder) {
    bool has_metadata = false;
    ReadResult result = namespaces_flatten(
        example, memory_check(cJSON_AddObjectToObject(holder, "x")), &has_metadata, event->problem);
    event->losses |= (unsigned)has_metadata << LOSS_METADATA;
    return result;
}

/* The pointer under which every action has an id of its own, or NULL. */
static const char *find_ids(const Event *event) {
    static const char *const pointers[] = {"/_tag", "/_id", "/i/id"};
    for (size_t i = 0; i < sizeof pointers / sizeof *pointers; i++) {
        Ids ids = {0};
        bool distinct = ids_gather(&ids, event->actions, pointers[i]) && !ids_repeated(&ids);
        ids_finish(&ids);
        if (distinct) {
            return pointers[i];
        }
    }
    return NULL;
}

static ReadResult put_candidates(Event *event) {
    const char *pointer = find_ids(event);
    event->losses |= (unsigned)!pointer << LOSS_NO_IDS;
    event->candidates = memory_check(cJSON_AddArrayToObject(event->decision, "candidates"));
    ReadResult result = READ_OK;
    int place = 1;
    for (const cJSON *action = event->actions->child; action && result == READ_OK;
         action = action->next, place++) {
        const char *fault =
            !cJSON_IsObject(action)      ? "is not an object"
            : member(action, "__aid")    ? "is only a reference (__aid) to one stored elsewhere"
            : member(action, "_slot_id") ? "belongs to one slot of a slate, and here all slots "
                                           "draw from the same candidates"
                                         : NULL;
        if (fault) {
            return problem_bad_row(event->problem, 0, "action %d %s", place, fault);
        }
        cJSON *candidate = cJSON_CreateObject();
        put(event->candidates, NULL, candidate);
        put(candidate, "id",
            pointer ? cJSON_Duplicate(coppice_json_at(action, pointer), false)
                    : cJSON_CreateNumber(place));
        result = put_features(event, action, candidate);
    }
    return result;
}

/* Adds the id of the action that `number` names, where the first is `base`. */
static ReadResult put_action(const Event *event, const cJSON *number, int base, const char *field,
                             cJSON *parent, const char *name) {
    double index = cJSON_GetNumberValue(number) - base;
    if (!(index >= 0 && index < event->count) || index != floor(index)) {
        return problem_bad_row(
            event->problem, 0,
            "%s must name one of the %d actions by its number, from %d and without quotes", field,
            event->count, base);
    }
    const cJSON *candidate = cJSON_GetArrayItem(event->candidates, (int)index);
    put(parent, name, cJSON_Duplicate(member(candidate, "id"), false));
    return READ_OK;
}

/* The reward is the cost negated. A line that was never given one may list a lone outcome, which
 * every way of joining outcomes leaves as it is. */
static ReadResult put_reward(const Event *event, const cJSON *holder, const char *outcomes,
                             cJSON *parent) {
    const cJSON *cost = label(holder, "cost"), *list = member(holder, outcomes);
    if (cost && !cJSON_IsNumber(cost)) {
        return problem_bad_row(event->problem, 0, "_label_cost is not a number");
    }
    double reward = cost ? 0 - cost->valuedouble : NAN;
    for (const cJSON *one = list && !cost ? list->child : NULL; one; one = one->next) {
        const cJSON *value = member(one, "v");
        if (value && (!cJSON_IsNumber(value) || !isnan(reward))) {
            return problem_bad_row(event->problem, 0,
                                   "it has no _label_cost, and its outcomes are not one number");
        }
        reward = value ? value->valuedouble : reward;
    }
    put(parent, "reward", isnan(reward) ? cJSON_CreateNull() : cJSON_CreateNumber(reward));
    return READ_OK;
}

/* "a" ranks the actions, and "p" has their chances in that order. */
static const cJSON *chance_in_ranking(const Event *event, double action) {
    const cJSON *chances = member(event->line, "p");
    const cJSON *chance = first_of(chances ? chances : member(event->line, "_p"));
    const cJSON *ranked = first_of(member(event->line, "a"));
    while (chance && ranked && cJSON_GetNumberValue(ranked) != action) {
        chance = chance->next;
        ranked = ranked->next;
    }
    return ranked ? chance : NULL;
}

static ReadResult put_choice(Event *event) {
    const cJSON *index = cJSON_GetObjectItem(event->line, "_labelIndex");
    const cJSON *action = label(event->line, "action");
    const cJSON *chosen = index ? index : action ? action : first_of(member(event->line, "a"));
    const char *field = index ? "_labelIndex" : action ? "_label_Action" : "_labelIndex or a";
    ReadResult result = put_action(event, chosen, !index, field, event->decision, "choice");
    if (result != READ_OK) {
        return result;
    }
    double place = cJSON_GetNumberValue(chosen) + (index != NULL);
    event->losses |= (unsigned)(action && cJSON_GetNumberValue(action) != place)
                     << LOSS_OTHER_ACTION;
    const cJSON *chance = label(event->line, "probability");
    chance = chance ? chance : chance_in_ranking(event, place);
    if (!chance) {
        return problem_bad_row(event->problem, 0,
                               "it has no _label_probability, and no p for the chosen action");
    }
    put(event->decision, "probability", cJSON_Duplicate(chance, false));
    return put_reward(event, event->line, "o", event->decision);
}

/* A policy would be charged with picks that such a slot never allowed. */
static bool restricts(const Event *event, const cJSON *slot) {
    const cJSON *allowed = member(slot, "_inc");
    return allowed && (!cJSON_IsArray(allowed) ||
                       (allowed->child && cJSON_GetArraySize(allowed) < event->count));
}

static ReadResult check_slots(Event *event) {
    const cJSON *slots = member(event->context, "_slots");
    for (const cJSON *slot = slots ? slots->child : NULL; slot; slot = slot->next) {
        if (restricts(event, slot)) {
            return problem_bad_row(event->problem, 0,
                                   "a slot allows only some actions (_inc), and here all slots "
                                   "draw from the same candidates");
        }
        for (const cJSON *each = slot->child; each && each->string; each = each->next) {
            bool is_feature = *each->string != '_' || !strcmp(each->string, "_text");
            event->losses |= (unsigned)is_feature << LOSS_SLOT_FEATURES;
        }
    }
    return READ_OK;
}

/* Conditional contextual bandits, whose actions count from 0. */
static ReadResult put_choices(Event *event, const cJSON *outcomes) {
    cJSON *choices = memory_check(cJSON_AddArrayToObject(event->decision, "choices"));
    cJSON *chances = memory_check(cJSON_AddArrayToObject(event->decision, "slot_probabilities"));
    cJSON *rewards = memory_check(cJSON_AddArrayToObject(event->decision, "reward"));
    ReadResult result = check_slots(event);
    for (const cJSON *one = outcomes->child; one && result == READ_OK; one = one->next) {
        const cJSON *chance = first_of(member(one, "_p"));
        put(chances, NULL, chance ? cJSON_Duplicate(chance, false) : cJSON_CreateNull());
        result = put_action(event, first_of(member(one, "_a")), 0, "_a", choices, NULL);
        result = result == READ_OK ? put_reward(event, one, "_o", rewards) : result;
    }
    return result;
}

static ReadResult put_baseline(const Event *event, int base, int slots) {
    const cJSON *list = member(event->line, "_ba"), *one = first_of(list);
    cJSON *baseline =
        one ? memory_check(cJSON_AddArrayToObject(event->decision, "baseline")) : NULL;
    ReadResult result = READ_OK;
    for (; one && slots-- && result == READ_OK; one = one == list ? NULL : one->next) {
        result = put_action(event, one, base, "_ba", baseline, NULL);
    }
    return result;
}

static void put_id_and_time(Event *event) {
    const cJSON *id = member(event->line, "EventId"), *stamp = member(event->line, "Timestamp");
    if (id && !(cJSON_IsString(id) && !*id->valuestring)) {
        put(event->decision, "id", cJSON_Duplicate(id, false));
    }
    Instant instant;
    if (stamp && cJSON_IsString(stamp) &&
        instant_read(&(Field){.text = stamp->valuestring, .kind = FIELD_TEXT}, &instant)) {
        put(event->decision, "time", cJSON_CreateNumber(instant.seconds));
    } else if (stamp) {
        event->losses |= 1U << LOSS_TIME;
    }
}

static ReadResult check_event(Event *event) {
    if (label(event->line, "ca") || member(event->line, "pdf")) {
        return problem_bad_row(event->problem, 0,
                               "its action is a number from a range, and not one of a list");
    }
    if (!cJSON_IsArray(event->actions) || event->count < 1 || event->count > CANDIDATE_LIMIT) {
        return problem_bad_row(event->problem, 0, "c._multi must list from 1 to %d actions",
                               CANDIDATE_LIMIT);
    }
    const cJSON *pdrop = member(event->line, "pdrop");
    double dropped = pdrop ? cJSON_GetNumberValue(pdrop) : 0;
    event->losses |= (unsigned)(dropped > 0) << LOSS_PDROP;
    return dropped >= 0 && dropped < 1
               ? READ_OK
               : problem_bad_row(event->problem, 0, "pdrop must be at least 0, and under 1");
}

static ReadResult convert(Event *event) {
    const cJSON *outcomes = member(event->line, "_outcomes");
    put_id_and_time(event);
    ReadResult result = check_event(event);
    result = result == READ_OK ? put_features(event, event->context, event->decision) : result;
    result = result == READ_OK ? put_candidates(event) : result;
    if (result != READ_OK) {
        return result;
    }
    result = outcomes ? put_choices(event, outcomes) : put_choice(event);
    return result == READ_OK
               ? put_baseline(event, !outcomes, outcomes ? cJSON_GetArraySize(outcomes) : 1)
               : result;
}

ReadResult dsjson_convert(const cJSON *line, cJSON *decision, unsigned *losses, Problem *problem) {
    /* Either flag marks a choice that was never shown; _deferred is the older. */
    if (is_dangling(line) || cJSON_IsTrue(member(line, "_skipLearn")) ||
        cJSON_IsTrue(member(line, "_deferred"))) {
        *losses = 1U << (is_dangling(line) ? LOSS_DANGLING : LOSS_SKIP_LEARN);
        return READ_END;
    }
    /* Vowpal Wabbit's plain JSON is the context alone, with the label inside it. */
    const cJSON *context = member(line, "_multi") ? line : member(line, "c");
    const cJSON *actions = member(context, "_multi");
    Event event = {.line = line,
                   .context = context,
                   .actions = actions,
                   .decision = decision,
                   .count = cJSON_GetArraySize(actions),
                   .problem = problem};
    ReadResult result = convert(&event);
    *losses = event.losses;
    return result;
}
