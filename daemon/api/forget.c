#include "api/forget.h"

#include "api/tree.h"
#include "base/json.h"
#include "engine/criterion.h"

static bool read_step(const cJSON *item, uint64_t *step) {
    Value value = tree_value(item);
    bool sound = value.kind == VALUE_NUMBER && value.number >= 1 &&
                 value.number < NUMBER_EXACT_LIMIT && value.number == floor(value.number);
    *step = sound ? (uint64_t)value.number : 0;
    return sound;
}

static Status read_steps(const cJSON *steps, Criterion *criterion, Error *error) {
    if (cJSON_IsArray(steps) && cJSON_GetArraySize(steps) == 2 &&
        read_step(steps->child, &criterion->first) &&
        read_step(steps->child->next, &criterion->last) && criterion->first <= criterion->last) {
        return STATUS_OK;
    }
    return error_invalid(error, "invalid_steps",
                         "steps must be the first and the last to forget, counting from 1, as in "
                         "[4001, 5000]");
}

static Status read_value(const cJSON *item, Draft *spellings, Error *error) {
    char room[NUMBER_TEXT_SIZE];
    Value value = tree_value(item);
    Slice spelling = value_spelling(value, room);
    if (spelling.size == 0) {
        return error_invalid(error, "invalid_field",
                             "a value to forget is a string that is not empty, a number or a "
                             "boolean; name a nested input with dots, as in \"user.id\"");
    }
    if (fabs(value.number) >= NUMBER_EXACT_LIMIT) {
        return error_invalid(error, "invalid_field",
                             "this integer is too large to be read exactly, so it may stand for "
                             "others too; quote it, as the examples must have");
    }
    draft_value(spellings, value_text(spelling));
    return STATUS_OK;
}

static Status read_where(const cJSON *where, Draft *spellings, Criterion *criterion, Error *error) {
    const cJSON *member = cJSON_IsObject(where) ? where->child : NULL;
    if (!member || member->next || strlen(member->string) > LIMIT_NAME_BYTES) {
        return error_invalid(error, "invalid_field",
                             "where must name one input and its value, as in {\"user\": \"u-17\"}");
    }
    bool several = cJSON_IsArray(member);
    if (several && (!member->child || cJSON_GetArraySize(member) > LIMIT_FORGOTTEN_VALUES)) {
        return error_invalid(error, "invalid_field", "where lists from 1 to %d values at a time",
                             LIMIT_FORGOTTEN_VALUES);
    }
    for (const cJSON *item = several ? member->child : member; item; item = item->next) {
        TRY(read_value(item, spellings, error));
    }
    criterion->input = slice_of(member->string);
    criterion->spellings = draft_fields(spellings, SHAPE_ARRAY);
    return draft_failed(spellings) ? error_no_memory(error) : STATUS_OK;
}

static Status pack(const cJSON *tree, Draft *spellings, Buffer *packed, Error *error) {
    enum { STEPS, WHERE, DRY_RUN, COUNT };
    static const char *const NAMES[] = {"steps", "where", "dry_run", NULL};
    const cJSON *members[COUNT];
    Criterion criterion = {0};
    TRY(tree_members(tree, "the request", NAMES, members, error));
    if (!members[STEPS] == !members[WHERE]) {
        return error_invalid(error, members[STEPS] ? "invalid_field" : "missing_field",
                             "send either steps, as in [4001, 5000], or where, as in {\"user\": "
                             "\"u-17\"}");
    }
    TRY(tree_bool(members[DRY_RUN], &criterion.dry_run, error));
    TRY(members[STEPS] ? read_steps(members[STEPS], &criterion, error)
                       : read_where(members[WHERE], spellings, &criterion, error));
    criterion_codec(&criterion, &(Codec){.out = packed});
    return STATUS_OK;
}

Status forget_on_request(Exchange *exchange, Error *error) {
    cJSON *tree;
    TRY(tree_parse_body(buffer_slice(&exchange->body), &tree, error));
    Draft spellings = {0};
    Status status = pack(tree, &spellings, &exchange->call.packed, error);
    draft_finish(&spellings);
    cJSON_Delete(tree);
    return status;
}

static void put_warnings(const Forgotten *forgotten, Buffer *out) {
    if (forgotten->exact && !forgotten->elsewhere) {
        return;
    }
    json_put_open(out, "warnings", '[');
    if (forgotten->blind) {
        json_string(out, slice_of("the input is or has been of type ignore, so examples from that "
                                  "time cannot be told by it, and stay learned"));
    } else if (forgotten->shortened) {
        json_string(out, slice_of("the examples are gone, but a challenger had also learned older "
                                  "history that is no longer kept, and learns only what is left"));
    } else if (!forgotten->exact) {
        json_string(out, slice_of("examples from before the kept history may have had the value, "
                                  "and what they taught the shared weights stays; a longer "
                                  "params.keep_history makes forgetting exact"));
    }
    if (forgotten->elsewhere) {
        json_string(out, slice_of("the value also stands in another input, a class or the "
                                  "definition, and stays there; forget it by that input too"));
    }
    json_close(out, ']');
}

Status present_forgotten(Exchange *exchange, const Findings *findings, Error *error) {
    (void)error;
    const Forgotten *forgotten = &findings->forgotten;
    Buffer *out = exchange_out(exchange);
    json_open(out, '{');
    json_put_integer(out, "forgotten", forgotten->examples);
    json_put_bool(out, "exact", forgotten->exact);
    json_put_integer(out, "step", forgotten->step);
    json_put_integer(out, "pending", forgotten->ids);
    json_put_open(out, "checkpoints", '[');
    for (Codec rows = codec_reader(findings->rows); codec_ok(&rows) && codec_left(&rows);) {
        uint64_t id = 0;
        codec_u64(&rows, &id);
        json_integer(out, id);
    }
    json_close(out, ']');
    json_put_number(out, "undo", findings->checkpoint ? (double)findings->checkpoint : NAN);
    json_put_bool(out, "dry_run", forgotten->dry_run);
    put_warnings(forgotten, out);
    json_close(out, '}');
    return STATUS_OK;
}
