#include <stdio.h>

#include "api/decode_choice.h"
#include "api/plain.h"
#include "engine/batch.h"

static void finish_choice(Decoder *decoder) {
    draft_finish(&decoder->candidate);
    buffer_finish(&decoder->candidate_names);
    buffer_finish(&decoder->candidates);
    buffer_finish(&decoder->slate);
}

void decoder_reset(Decoder *decoder) {
    draft_reset(&decoder->x);
    draft_reset(&decoder->y);
    buffer_reset(&decoder->names);
    decoder->form = FORM_SINGLE;
    if (decoder->candidates.data || decoder->candidates.failed ||
        draft_failed(&decoder->candidate)) {
        finish_choice(decoder);
    }
}

void decoder_finish(Decoder *decoder) {
    draft_finish(&decoder->x);
    draft_finish(&decoder->y);
    buffer_finish(&decoder->names);
    finish_choice(decoder);
}

typedef struct {
    Decoder *decoder;
    Call *call;
    CommandKind kind;
    bool alone; /* nothing may follow an example in its scanner */
} Batch;

static void add(Batch *batch, Example *example) {
    Decoder *decoder = batch->decoder;
    Slice names = buffer_slice(&decoder->names);
    batch_add_example(&batch->call->packed, example, &names);
    Command *command = &batch->call->args.command;
    /* Every choice will wait under an id, and a logged one's is only its name. */
    command->ids += example->slate.size ? batch->kind == COMMAND_CHOOSE : example->id.size > 0;
    if (example->timed && (!command->timed || example->time > command->latest)) {
        command->timed = true;
        command->latest = example->time;
    }
    Buffer spare = decoder->names;
    decoder->names = decoder->x.names;
    decoder->x.names = spare;
}

/* `room` backs the levels. */
static Status read_quantiles(const cJSON *list, double room[LIMIT_QUANTILES], Slice *levels,
                             Error *error) {
    if (!list) {
        return STATUS_OK;
    }
    if (!cJSON_IsArray(list) || !list->child || cJSON_GetArraySize(list) > LIMIT_QUANTILES) {
        return error_invalid(error, "invalid_quantiles",
                             "quantiles must be an array of 1 to %d levels, as in [0.1, 0.5, 0.9]",
                             LIMIT_QUANTILES);
    }
    size_t count = 0;
    for (const cJSON *item = list->child; item; item = item->next) {
        if (!cJSON_IsNumber(item) || item->valuedouble <= 0 || item->valuedouble >= 1) {
            return error_invalid(
                error, "invalid_quantiles",
                "quantiles[%zu] must be a number above 0 and below 1; for the 90th "
                "percentile, send 0.9",
                count);
        }
        room[count++] = item->valuedouble;
    }
    *levels = (Slice){(const char *)room, count * sizeof *room};
    return STATUS_OK;
}

static Status add_tree(Batch *batch, const cJSON *tree, Error *error) {
    /* predict takes y and weight too, and ignores them, so that one body serves both routes. */
    enum { X, Y, WEIGHT, ID, QUANTILES, TIME, EXPLAIN, COUNT };
    static const char *const PREDICT[] = {"x",         "y",    "weight",  "id",
                                          "quantiles", "time", "explain", NULL};
    static const char *const UPDATE[] = {"x", "y", "weight", "id", "quantiles", "time", NULL};
    const cJSON *members[COUNT] = {0};
    char room[NUMBER_TEXT_SIZE];
    double levels[LIMIT_QUANTILES];
    Example example = {.weight = 1};
    if (decode_is_choice(tree, batch->kind)) {
        TRY(decode_choice(batch->decoder, tree, batch->kind, room, &example, error));
        add(batch, &example);
        return STATUS_OK;
    }
    bool learning = batch->kind == COMMAND_UPDATE;
    if (tree_members(tree, "an example", learning ? UPDATE : PREDICT, members, error) !=
        STATUS_OK) {
        size_t used = strlen(error->detail);
        snprintf(error->detail + used, sizeof error->detail - used, "; the form is %s",
                 learning ? "{\"x\": {\"temp\": 21.5}, \"y\": \"busy\"}"
                          : "{\"x\": {\"temp\": 21.5}}");
        return STATUS_INVALID;
    }
    TRY(tree_inputs(members[X], &batch->decoder->x, &example.x, error));
    TRY(tree_flat(members[Y], &batch->decoder->y, &example.y, error));
    TRY(tree_number(members[WEIGHT], &example.weight, error));
    TRY(tree_name(members[ID], room, &example.id, error));
    TRY(read_quantiles(members[QUANTILES], levels, &example.quantiles, error));
    TRY(tree_time(members[TIME], &example.time, error));
    example.timed = members[TIME];
    TRY(tree_bool(members[EXPLAIN], &example.explain, error));
    add(batch, &example);
    return STATUS_OK;
}

static Status add_example(Batch *batch, Scanner *scanner, Error *error) {
    Decoder *decoder = batch->decoder;
    Example example;
    draft_empty(&decoder->x);
    draft_empty(&decoder->y);
    bool may_be_plain = batch->kind == COMMAND_UPDATE || batch->kind == COMMAND_PREDICT;
    if (may_be_plain && !decoder->cjson_only &&
        plain_example(scanner, &decoder->x, &decoder->y, &example)) {
        TRY(batch->alone ? scan_end(scanner, error) : STATUS_OK);
        add(batch, &example);
        return STATUS_OK;
    }
    draft_empty(&decoder->x);
    draft_empty(&decoder->y);
    Slice text;
    cJSON *tree;
    TRY(scan_value(scanner, &text, error));
    TRY(batch->alone ? scan_end(scanner, error) : STATUS_OK);
    TRY(tree_parse(text, &tree, error));
    Status status = add_tree(batch, tree, error);
    cJSON_Delete(tree);
    return status;
}

/* Adds an example, or with on_error=skip the error in its place. */
static Status add_next(Batch *batch, Scanner *scanner, Error *error) {
    Call *call = batch->call;
    if (call->args.command.count == LIMIT_BATCH) {
        return error_set(error, STATUS_TOO_LARGE, "batch_too_large",
                         "a batch holds at most %d examples", LIMIT_BATCH);
    }
    Status status = add_example(batch, scanner, error);
    if (status != STATUS_OK) {
        if (status == STATUS_FULL || batch->decoder->form == FORM_SINGLE) {
            return status;
        }
        if (!call->args.command.skip || (scanner->lost && !batch->alone)) {
            call->example = call->args.command.count;
            return status;
        }
        batch_add_error(&call->packed, error);
    }
    call->args.command.count++;
    return call->packed.failed ? error_no_memory(error) : STATUS_OK;
}

static Status add_lines(Batch *batch, Scanner *scanner, Error *error) {
    for (scan_space(scanner); scanner->at < scanner->end; scan_space(scanner)) {
        const char *newline = memchr(scanner->at, '\n', (size_t)(scanner->end - scanner->at));
        Scanner line = {
            .body = scanner->body, .at = scanner->at, .end = newline ? newline : scanner->end};
        TRY(add_next(batch, &line, error));
        scanner->at = line.end;
    }
    return STATUS_OK;
}

static Status add_items(Batch *batch, Scanner *scanner, Error *error) {
    if (!scan_take(scanner, ']')) {
        do {
            TRY(add_next(batch, scanner, error));
        } while (scan_take(scanner, ','));
        TRY(scan_take(scanner, ']') ? STATUS_OK
                                    : scan_malformed(scanner, "expected ',' or ']'", error));
    }
    return scan_end(scanner, error);
}

Status decode_examples(Decoder *decoder, Slice body, bool lines, CommandKind kind, Call *call,
                       Error *error) {
    Scanner scanner = scan_start(body);
    Command *command = &call->args.command;
    command->kind = kind;
    decoder->form = lines ? FORM_LINES : scan_take(&scanner, '[') ? FORM_ARRAY : FORM_SINGLE;
    command->skip &= decoder->form != FORM_SINGLE;
    Batch batch = {decoder, call, kind, .alone = decoder->form != FORM_ARRAY};
    decoder->names.size = 0;
    if (decoder->form == FORM_SINGLE) {
        return add_next(&batch, &scanner, error);
    }
    return lines ? add_lines(&batch, &scanner, error) : add_items(&batch, &scanner, error);
}

static Status pack_turn(Decoder *decoder, const cJSON *tree, Call *call, Error *error) {
    enum { EPISODE, X, REWARD, TERMINATED, TRUNCATED, RESET, AVAILABLE, COUNT };
    static const char *const NAMES[] = {"episode",   "x",     "reward",    "terminated",
                                        "truncated", "reset", "available", NULL};
    const cJSON *members[COUNT];
    char room[NUMBER_TEXT_SIZE];
    Turn turn = {.episode = slice_of("default")};
    TRY(tree_members(tree, "the body of act", NAMES, members, error));
    TRY(tree_name(members[EPISODE], room, &turn.episode, error));
    TRY(tree_number(members[REWARD], &turn.reward, error));
    turn.rewarded = members[REWARD];
    TRY(tree_bool(members[TERMINATED], &turn.terminated, error));
    TRY(tree_bool(members[TRUNCATED], &turn.truncated, error));
    TRY(tree_bool(members[RESET], &turn.reset, error));
    TRY(tree_inputs(turn.terminated ? NULL : members[X], &decoder->x, &turn.x, error));
    TRY(tree_list(members[AVAILABLE], &decoder->y, &turn.available, error));
    turn_codec(&turn, &(Codec){.out = &call->packed});
    call->args.command = (Command){.kind = COMMAND_ACT, .count = 1};
    return STATUS_OK;
}

Status decode_turn(Decoder *decoder, Slice body, Call *call, Error *error) {
    cJSON *tree;
    TRY(tree_parse_body(body, &tree, error));
    Status status = pack_turn(decoder, tree, call, error);
    cJSON_Delete(tree);
    return status;
}
