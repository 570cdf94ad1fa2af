/* The body of `evaluate`. It may be far larger than one example, so each entry is parsed alone. */
#include "api/decode.h"
#include "api/tree.h"
#include "engine/batch.h"
#include "engine/evaluation.h"

static const double ROUNDING = 1e-3; /* of chances that were written with few digits */

static Status add_pick(const cJSON *item, Draft *picks, Error *error) {
    char room[NUMBER_TEXT_SIZE];
    Slice id;
    TRY(tree_name(item, room, &id, error));
    Fields before = draft_fields(picks, SHAPE_ARRAY);
    for (FieldCursor at = fields_start(&before); fields_next(&at);) {
        if (slice_equal(at.value.text, id)) {
            return error_invalid(error, "duplicate_candidate",
                                 "\"%.*s\" is in choices twice; each slot takes another candidate",
                                 SLICE_ARGS(id));
        }
    }
    draft_value(picks, value_text(id));
    return STATUS_OK;
}

static Status read_choices(const cJSON *list, Draft *picks, Error *error) {
    if (!cJSON_IsArray(list) || !list->child || cJSON_GetArraySize(list) > LIMIT_SLOTS) {
        return error_invalid(error, "invalid_field", "choices must be an array of 1 to %d ids",
                             LIMIT_SLOTS);
    }
    for (const cJSON *item = list->child; item; item = item->next) {
        TRY(add_pick(item, picks, error));
    }
    return STATUS_OK;
}

static Status read_chances(const cJSON *object, Draft *picks, Error *error) {
    double total = 0;
    bool sound = cJSON_IsObject(object);
    for (const cJSON *item = object->child; sound && item; item = item->next) {
        sound = cJSON_IsNumber(item) && item->valuedouble >= 0 && item->valuedouble <= 1;
        total += item->valuedouble;
        draft_add(picks, slice_of(item->string), tree_value(item));
    }
    return sound && fabs(total - 1) <= ROUNDING
               ? STATUS_OK
               : error_invalid(error, "invalid_probability",
                               "probabilities must be an object of numbers from 0 to 1, by "
                               "candidate, that add up to 1");
}

static Status add_wish(const cJSON *tree, Draft *picks, Buffer *out, Error *error) {
    enum { ID, CHOICE, CHOICES, PROBABILITIES, COUNT };
    static const char *const NAMES[] = {"id", "choice", "choices", "probabilities", NULL};
    const cJSON *members[COUNT];
    char room[NUMBER_TEXT_SIZE];
    Wish wish = {0};
    TRY(tree_members(tree, "an entry", NAMES, members, error));
    if (!members[ID] || !!members[CHOICE] + !!members[CHOICES] + !!members[PROBABILITIES] != 1) {
        return error_invalid(error, "missing_field",
                             "an entry needs an id, and one of choice, choices and probabilities");
    }
    TRY(tree_name(members[ID], room, &wish.id, error));
    draft_empty(picks);
    TRY(members[CHOICE]    ? add_pick(members[CHOICE], picks, error)
        : members[CHOICES] ? read_choices(members[CHOICES], picks, error)
                           : read_chances(members[PROBABILITIES], picks, error));
    wish.picks = draft_fields(picks, members[PROBABILITIES] ? SHAPE_OBJECT : SHAPE_ARRAY);
    wish_codec(&wish, &(Codec){.out = out});
    return draft_failed(picks) || out->failed ? error_no_memory(error) : STATUS_OK;
}

static Status add_entry(Decoder *decoder, Scanner *scanner, Call *call, Error *error) {
    Slice text;
    cJSON *tree;
    TRY(scan_value(scanner, &text, error));
    TRY(tree_parse(text, &tree, error));
    Status status = add_wish(tree, &decoder->y, &call->packed, error);
    cJSON_Delete(tree);
    return status;
}

static Status add_entries(Decoder *decoder, Scanner *scanner, Call *call, Error *error) {
    uint32_t count = 0;
    do {
        if (count == LIMIT_BATCH) {
            return error_set(error, STATUS_TOO_LARGE, "batch_too_large",
                             "evaluate takes at most %d decisions", LIMIT_BATCH);
        }
        if (add_entry(decoder, scanner, call, error) != STATUS_OK) {
            error_prefix(error, "decisions[%u]: ", count);
            return error->status;
        }
        count++;
    } while (scan_take(scanner, ','));
    return scan_take(scanner, ']') ? STATUS_OK
                                   : scan_malformed(scanner, "expected ',' or ']'", error);
}

static Status refuse_form(Error *error) {
    return error_invalid(error, "invalid_field",
                         "the body must have only decisions, with at least one entry, as in "
                         "{\"decisions\": [{\"id\": \"visit-1\", \"choice\": \"a2\"}]}");
}

Status decode_policy(Decoder *decoder, Slice body, Call *call, Error *error) {
    Scanner scanner = scan_start(body);
    bool opened = scan_take(&scanner, '{');
    scan_space(&scanner);
    if (!opened || !scan_word(&scanner, "\"decisions\"") || !scan_take(&scanner, ':') ||
        !scan_take(&scanner, '[') || scan_take(&scanner, ']')) {
        scanner = scan_start(body);
        TRY(scan_value(&scanner, &(Slice){0}, error));
        return refuse_form(error);
    }
    TRY(add_entries(decoder, &scanner, call, error));
    if (!scan_take(&scanner, '}')) {
        return scan_take(&scanner, ',') ? refuse_form(error)
                                        : scan_malformed(&scanner, "expected '}'", error);
    }
    return scan_end(&scanner, error);
}
