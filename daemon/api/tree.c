#include "api/tree.h"

#include "base/text.h"
#include "data/caps.h"
#include "data/timestamp.h"

Status tree_parse(Slice text, cJSON **tree, Error *error) {
    *tree = cJSON_ParseWithLength(text.data, text.size);
    return *tree ? STATUS_OK : error_no_memory(error);
}

Status tree_parse_body(Slice body, cJSON **tree, Error *error) {
    Scanner scanner = scan_start(body);
    Slice text;
    TRY(scan_value(&scanner, &text, error));
    TRY(scan_end(&scanner, error));
    return tree_parse(text, tree, error);
}

Status tree_members(const cJSON *object, const char *what, const char *const *names,
                    const cJSON **members, Error *error) {
    if (!cJSON_IsObject(object)) {
        return error_invalid(error, "invalid_field", "%s must be a JSON object", what);
    }
    for (size_t i = 0; names[i]; i++) {
        members[i] = NULL;
    }
    unsigned seen = 0;
    for (const cJSON *member = object->child; member; member = member->next) {
        Slice name = slice_of(member->string);
        int index = text_find(names, name);
        if (index < 0) {
            char list[128];
            text_join(names, list, sizeof list);
            return error_invalid(
                error, "unknown_field",
                "unknown field \"%.*s\" in %s; the nearest is \"%s\" (it takes: %s)",
                SLICE_ARGS(name), what, text_nearest(names, name), list);
        }
        if (seen & 1u << index) {
            return error_invalid(error, "duplicate_key", "\"%s\" is given twice in %s",
                                 names[index], what);
        }
        seen |= 1u << index;
        members[index] = cJSON_IsNull(member) ? NULL : member;
    }
    return STATUS_OK;
}

Value tree_value(const cJSON *node) {
    if (cJSON_IsNumber(node)) {
        return value_number(node->valuedouble);
    }
    if (cJSON_IsString(node)) {
        return value_text(slice_of(node->valuestring));
    }
    return cJSON_IsBool(node) ? value_bool(cJSON_IsTrue(node)) : (Value){.kind = VALUE_MISSING};
}

static Status expect(const cJSON *member, bool holds, const char *kind, Error *error) {
    Slice name = slice_of(member->string ? member->string : "an item");
    return holds ? STATUS_OK
                 : error_invalid(error, "invalid_field", "%.*s must be %s", SLICE_ARGS(name), kind);
}

Status tree_bool(const cJSON *member, bool *value, Error *error) {
    if (member) {
        TRY(expect(member, cJSON_IsBool(member), "true or false", error));
        *value = cJSON_IsTrue(member);
    }
    return STATUS_OK;
}

Status tree_number(const cJSON *member, double *value, Error *error) {
    if (member) {
        TRY(expect(member, cJSON_IsNumber(member), "a number", error));
        *value = member->valuedouble;
    }
    return STATUS_OK;
}

static bool is_integer(const cJSON *node) {
    return cJSON_IsNumber(node) && node->valuedouble == floor(node->valuedouble) &&
           fabs(node->valuedouble) < NUMBER_EXACT_LIMIT;
}

Status tree_integer(const cJSON *member, uint64_t *value, Error *error) {
    if (member) {
        TRY(expect(member, is_integer(member) && member->valuedouble >= 0,
                   "an integer from 0 to 2^53 - 1", error));
        *value = (uint64_t)member->valuedouble;
    }
    return STATUS_OK;
}

Status tree_string(const cJSON *member, Slice *value, Error *error) {
    if (member) {
        TRY(expect(member, cJSON_IsString(member) && member->valuestring[0], "a string, not empty",
                   error));
        *value = slice_of(member->valuestring);
    }
    return STATUS_OK;
}

Status tree_name(const cJSON *member, char room[NUMBER_TEXT_SIZE], Slice *value, Error *error) {
    if (!member) {
        return STATUS_OK;
    }
    *value = value_spelling(tree_value(member), room);
    return expect(member,
                  (cJSON_IsString(member) || is_integer(member)) && value->size >= 1 &&
                      value->size <= LIMIT_NAME_BYTES,
                  "a string of 1 to 256 bytes, or an integer under 2^53", error);
}

Status tree_time(const cJSON *member, double *value, Error *error) {
    if (!member) {
        return STATUS_OK;
    }
    if (cJSON_IsNumber(member)) {
        *value = member->valuedouble;
        return timestamp_is_instant(*value)
                   ? STATUS_OK
                   : error_invalid(error, "invalid_time",
                                   "time %.15g is outside the years 1 to 9999; send Unix seconds, "
                                   "not milliseconds",
                                   *value);
    }
    if (cJSON_IsString(member) && timestamp_parse_instant(slice_of(member->valuestring), value)) {
        return STATUS_OK;
    }
    return error_invalid(error, "invalid_time",
                         "time must be a number of Unix seconds, or RFC 3339 as in "
                         "\"2024-05-17T09:30:00Z\"");
}

static bool is_container(const cJSON *node) {
    return cJSON_IsArray(node) || cJSON_IsObject(node);
}

static bool is_flat(const cJSON *container) {
    for (const cJSON *item = container->child; item; item = item->next) {
        if (is_container(item)) {
            return false;
        }
    }
    return true;
}

static Status too_many(Error *error) {
    return error_invalid(error, "too_many_inputs", "x has over %d inputs", LIMIT_INPUTS);
}

/* `path` holds the `size` bytes that lead to `container`, ending with a dot unless it is the top.
 */
static Status flatten(const cJSON *container, char path[LIMIT_NAME_BYTES + 2], size_t size,
                      Draft *draft, Error *error) {
    uint64_t position = 0;
    for (const cJSON *item = container->child; item; item = item->next, position++) {
        char digits[NUMBER_TEXT_SIZE];
        Slice part = cJSON_IsArray(container)
                         ? (Slice){digits, number_format_integer(position, digits)}
                         : slice_of(item->string);
        if (size + part.size > LIMIT_NAME_BYTES) {
            Slice shown = size ? (Slice){path, size} : part;
            return error_invalid(error, "name_too_long", "input name \"%.*s...\" is over %d bytes",
                                 SLICE_ARGS(shown), LIMIT_NAME_BYTES);
        }
        memcpy(path + size, part.data, part.size);
        if (is_container(item)) {
            path[size + part.size] = '.';
            TRY(flatten(item, path, size + part.size + 1, draft, error));
        } else {
            TRY(draft->count < LIMIT_INPUTS ? STATUS_OK : too_many(error));
            draft_add(draft, (Slice){path, size + part.size}, tree_value(item));
        }
    }
    return STATUS_OK;
}

static Status finish(const Draft *draft, Shape shape, Fields *fields, Error *error) {
    *fields = draft_fields(draft, shape);
    return draft_failed(draft) ? error_no_memory(error) : STATUS_OK;
}

Status tree_inputs(const cJSON *member, Draft *draft, Fields *fields, Error *error) {
    if (!member) {
        return tree_flat(NULL, draft, fields, error);
    }
    TRY(expect(member, is_container(member), "an object or an array", error));
    bool array = cJSON_IsArray(member);
    uint32_t length = array ? (uint32_t)cJSON_GetArraySize(member) : 0;
    if (array && is_flat(member)) {
        return length > LIMIT_INPUTS ? too_many(error) : tree_flat(member, draft, fields, error);
    }
    char path[LIMIT_NAME_BYTES + 2];
    TRY(flatten(member, path, 0, draft, error));
    TRY(finish(draft, array ? SHAPE_ARRAY : SHAPE_OBJECT, fields, error));
    fields->length = length;
    return STATUS_OK;
}

Status tree_flat(const cJSON *member, Draft *draft, Fields *fields, Error *error) {
    if (!member) {
        *fields = (Fields){0};
        return STATUS_OK;
    }
    if (!is_container(member)) {
        draft_value(draft, tree_value(member));
        return finish(draft, SHAPE_SCALAR, fields, error);
    }
    TRY(expect(member, is_flat(member), "flat, with no array or object inside it", error));
    for (const cJSON *item = member->child; item; item = item->next) {
        if (cJSON_IsObject(member)) {
            draft_name(draft, slice_of(item->string));
        }
        draft_value(draft, tree_value(item));
    }
    return finish(draft, cJSON_IsObject(member) ? SHAPE_OBJECT : SHAPE_ARRAY, fields, error);
}

Status tree_list(const cJSON *member, Draft *draft, Fields *fields, Error *error) {
    TRY(member ? expect(member, cJSON_IsArray(member), "an array", error) : STATUS_OK);
    return tree_flat(member, draft, fields, error);
}
