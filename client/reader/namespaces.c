#include "reader/namespaces.h"

#include <stdio.h>
#include <string.h>

/* The daemon's own. They also bound the depth, and the search for a name. */
enum { NAME_BYTES = 256, FEATURE_LIMIT = 10000 };

typedef struct {
    cJSON *x;
    char name[NAME_BYTES + 1];
    size_t count;
    bool has_metadata;
    Problem *problem;
} Walk;

/* These shape the example, and are read elsewhere. */
static bool is_structure(const char *key) {
    return !strcmp(key, "_multi") || !strcmp(key, "_slots") || !strcmp(key, "_tag") ||
           !strcmp(key, "_id") || !strcmp(key, "_inc") || !strncmp(key, "_label", 6);
}

/* The name's array, which is made if need be from what the name holds so far. */
static cJSON *list_named(Walk *walk, cJSON *held) {
    if (cJSON_IsArray(held)) {
        return held;
    }
    cJSON *list = memory_check(cJSON_AddArrayToObject(walk->x, walk->name));
    if (held) {
        cJSON_AddItemToArray(list, cJSON_DetachItemViaPointer(walk->x, held));
    }
    return list;
}

/* A name may come again. Vowpal Wabbit adds its numbers up, and takes each text for a feature. */
static ReadResult add_value(Walk *walk, const cJSON *value, bool in_array) {
    if (++walk->count > FEATURE_LIMIT) {
        return problem_bad_row(walk->problem, 0, "it has over %d features", FEATURE_LIMIT);
    }
    cJSON *held = cJSON_GetObjectItemCaseSensitive(walk->x, walk->name);
    if (held && !in_array && cJSON_IsNumber(held) && cJSON_IsNumber(value)) {
        held->valuedouble += value->valuedouble;
    } else if (held || in_array) {
        cJSON_AddItemToArray(list_named(walk, held), memory_check(cJSON_Duplicate(value, false)));
    } else {
        cJSON *copy = memory_check(cJSON_Duplicate(value, false));
        memory_check(cJSON_AddItemToObject(walk->x, walk->name, copy) ? copy : NULL);
    }
    return READ_OK;
}

static ReadResult add_members(Walk *walk, const cJSON *object, size_t prefix);

/* The objects of an array share its namespace, so their places in it mean nothing. */
static ReadResult add_items(Walk *walk, const cJSON *array, size_t size) {
    ReadResult result = READ_OK;
    for (const cJSON *item = array->child; item && result == READ_OK; item = item->next) {
        walk->name[size] = '\0';
        if (cJSON_IsArray(item)) {
            return problem_bad_row(walk->problem, 0, "\"%.80s\" has an array within an array",
                                   walk->name);
        }
        result = cJSON_IsObject(item) ? add_members(walk, item, size) : add_value(walk, item, true);
    }
    return result;
}

static ReadResult add_members(Walk *walk, const cJSON *object, size_t prefix) {
    ReadResult result = READ_OK;
    for (const cJSON *each = object->child; each && result == READ_OK; each = each->next) {
        if (*each->string == '_' && strcmp(each->string, "_text") != 0) {
            walk->has_metadata |= !is_structure(each->string);
            continue;
        }
        size_t size = prefix + (size_t)snprintf(walk->name + prefix, sizeof walk->name - prefix,
                                                "%s%s", prefix ? "." : "", each->string);
        if (size > NAME_BYTES) {
            return problem_bad_row(walk->problem, 0, "the name \"%.80s...\" is over %d bytes",
                                   walk->name, NAME_BYTES);
        }
        result = cJSON_IsObject(each)  ? add_members(walk, each, size)
                 : cJSON_IsArray(each) ? add_items(walk, each, size)
                 : cJSON_IsNull(each)  ? READ_OK
                                       : add_value(walk, each, false);
    }
    return result;
}

ReadResult namespaces_flatten(const cJSON *example, cJSON *x, bool *has_metadata,
                              Problem *problem) {
    Walk walk = {.x = x, .problem = problem};
    ReadResult result = add_members(&walk, example, 0);
    *has_metadata |= walk.has_metadata;
    return result;
}
