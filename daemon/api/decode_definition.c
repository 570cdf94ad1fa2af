/* The bodies that create, change, challenge and checkpoint a learner. */
#include "algorithms/registry.h"
#include "api/decode.h"
#include "api/tree.h"
#include "base/text.h"
#include "engine/challenge.h"
#include "engine/origin.h"

/* Backs a Definition until it is packed. */
typedef struct {
    Draft params, default_y, labels, levels;
    Buffer inputs;
    Slice challenger; /* its name, from the path */
} Parts;

static Status choose(const cJSON *member, const char *const *choices, int *index, Error *error) {
    Slice word = tree_value(member).text;
    *index = text_find(choices, word);
    if (*index >= 0) {
        return STATUS_OK;
    }
    char list[128];
    text_join(choices, list, sizeof list);
    return error_invalid(error, "invalid_field", "%s must be one of: %s", member->string, list);
}

static Status read_declaration(const cJSON *item, Parts *parts, Error *error) {
    enum { NAME, TYPE, LEVELS, COUNT };
    static const char *const NAMES[] = {"name", "type", "levels", NULL};
    const cJSON *members[COUNT];
    Declaration declaration = {0};
    TRY(tree_members(item, "an entry of inputs", NAMES, members, error));
    if (!members[NAME]) {
        return error_invalid(error, "missing_field", "each entry of inputs needs a name");
    }
    TRY(tree_string(members[NAME], &declaration.name, error));
    int type = members[LEVELS] ? INPUT_CATEGORY : INPUT_AUTO;
    TRY(members[TYPE] ? choose(members[TYPE], input_type_names, &type, error) : STATUS_OK);
    declaration.type = type;
    draft_reset(&parts->levels);
    TRY(tree_list(members[LEVELS], &parts->levels, &declaration.levels, error));
    declaration_codec(&declaration, &(Codec){.out = &parts->inputs});
    return STATUS_OK;
}

static Status read_inputs(const cJSON *list, Parts *parts, Definition *definition, Error *error) {
    if (list && !cJSON_IsArray(list)) {
        return error_invalid(
            error, "invalid_field",
            "inputs must be an array, as in [{\"name\": \"zip\", \"type\": \"category\"}]");
    }
    for (const cJSON *item = list ? list->child : NULL; item; item = item->next) {
        TRY(read_declaration(item, parts, error));
    }
    definition->inputs = buffer_slice(&parts->inputs);
    return parts->inputs.failed ? error_no_memory(error) : STATUS_OK;
}

static Status read_params(const cJSON *object, Parts *parts, Definition *definition, Error *error) {
    if (object && (!cJSON_IsObject(object) || cJSON_GetArraySize(object) > 4 * PARAMS_MAX)) {
        return error_invalid(error, "invalid_field",
                             "params must be an object of known parameters");
    }
    for (const cJSON *member = object ? object->child : NULL; member; member = member->next) {
        Slice name = slice_of(member->string);
        if (cJSON_GetObjectItemCaseSensitive(object, member->string) != member) {
            return error_invalid(error, "duplicate_key", "\"%.*s\" is given twice in params",
                                 SLICE_ARGS(name));
        }
        if (slice_is(name, "default_y")) {
            TRY(tree_flat(member, &parts->default_y, &definition->default_y, error));
        } else if (cJSON_IsArray(member) || cJSON_IsObject(member)) {
            return error_invalid(error, "invalid_param", "params.%.*s must be a single value",
                                 SLICE_ARGS(name));
        } else {
            draft_add(&parts->params, name, tree_value(member));
        }
    }
    definition->params = draft_fields(&parts->params, SHAPE_OBJECT);
    return draft_failed(&parts->params) ? error_no_memory(error) : STATUS_OK;
}

static Status read_source(const cJSON *from, Origin *origin, Error *error) {
    enum { LEARNER, CHECKPOINT, COUNT };
    static const char *const NAMES[] = {"learner", "checkpoint", NULL};
    const cJSON *members[COUNT];
    TRY(tree_members(from, "from", NAMES, members, error));
    TRY(tree_string(members[LEARNER], &origin->source, error));
    TRY(tree_integer(members[CHECKPOINT], &origin->checkpoint, error));
    if (!call_name_is_valid(origin->source)) {
        return error_invalid(error, "invalid_field", "from.learner must be the name of a learner");
    }
    if (members[CHECKPOINT] && origin->checkpoint == 0) {
        return error_set(error, STATUS_NOT_FOUND, "unknown_checkpoint",
                         "there is no checkpoint 0; ids start at 1");
    }
    return STATUS_OK;
}

enum {
    TASK,
    ALGORITHM,
    REVISION,
    SEED,
    PARAMS,
    INPUTS,
    CLASSES,
    ACTIONS,
    CLOCK,
    FROM,
    FIELD_COUNT
};
static const char *const FIELDS[] = {"task",    "algorithm", "revision", "seed", "params", "inputs",
                                     "classes", "actions",   "clock",    "from", NULL};

static Status read_revision(const cJSON *member, uint32_t *revision, Error *error) {
    uint64_t number = 0;
    TRY(tree_integer(member, &number, error));
    if (member && (number == 0 || number > UINT32_MAX)) {
        return error_invalid(error, "unknown_revision",
                             "revisions count from 1; GET /v1/algorithms lists them");
    }
    *revision = (uint32_t)number;
    return STATUS_OK;
}

/* Finds the list of labels under the name that the task gives it, and refuses the other. */
static Status find_labels(const cJSON **members, Task task, const cJSON **labels, Error *error) {
    for (size_t i = CLASSES; i <= ACTIONS; i++) {
        if (members[i] && strcmp(FIELDS[i], task_rules(task)->outputs_name) != 0) {
            return error_invalid(
                error, "invalid_field",
                "classes is for classification and actions for control; this task is %s",
                task_names[task]);
        }
        *labels = members[i] ? members[i] : *labels;
    }
    return STATUS_OK;
}

/* It is a parameter, which may also stand beside `params`. Only its default suits every task. */
static Status read_clock(const cJSON **members, Task task, Parts *parts, Error *error) {
    const Param *param = &params_common.params[COMMON_CLOCK];
    int clock;
    if (!members[CLOCK]) {
        return STATUS_OK;
    }
    TRY(choose(members[CLOCK], param->choices, &clock, error));
    const cJSON *twin = cJSON_GetObjectItemCaseSensitive(members[PARAMS], param->name);
    if (twin && !value_equal(tree_value(twin), tree_value(members[CLOCK]))) {
        return error_invalid(error, "invalid_field",
                             "clock and params.clock differ; send only one");
    }
    if (!param_applies(param, task) && clock != BY_WALL_CLOCK) {
        return error_invalid(error, "invalid_field",
                             "a %s learner lives by the wall clock; leave clock out",
                             task_names[task]);
    }
    if (param_applies(param, task) && !twin) {
        draft_add(&parts->params, slice_of(param->name), tree_value(members[CLOCK]));
    }
    return STATUS_OK;
}

static Status read_model(const cJSON **members, const cJSON *labels, Parts *parts,
                         Definition *definition, Error *error) {
    TRY(tree_string(members[ALGORITHM], &definition->algorithm, error));
    TRY(read_revision(members[REVISION], &definition->revision, error));
    TRY(tree_integer(members[SEED], &definition->seed, error));
    TRY(tree_list(labels, &parts->labels, &definition->labels, error));
    TRY(read_inputs(members[INPUTS], parts, definition, error));
    TRY(read_clock(members, definition->task, parts, error));
    return read_params(members[PARAMS], parts, definition, error);
}

static Status read_definition(const cJSON **members, Parts *parts, Origin *origin, Error *error) {
    Definition *definition = &origin->definition;
    int task;
    if (!members[TASK]) {
        return error_invalid(error, "missing_field",
                             "task is required: regression, classification, control or choice");
    }
    TRY(choose(members[TASK], task_names, &task, error));
    definition->task = task;
    const cJSON *labels = NULL;
    TRY(find_labels(members, task, &labels, error));
    origin->has_seed = members[SEED];
    origin->has_inputs = members[INPUTS];
    return read_model(members, labels, parts, definition, error);
}

/* As tree_members. A parameter outside params is no typo, so the nearest field would mislead. */
static Status find_members(const cJSON *tree, const char *what, const char *const *names,
                           const cJSON **members, Error *error) {
    for (const cJSON *member = cJSON_IsObject(tree) ? tree->child : NULL; member;
         member = member->next) {
        Slice name = slice_of(member->string);
        if (text_find(names, name) < 0 && registry_has_param(name)) {
            return error_invalid(error, "unknown_field",
                                 "unknown field \"%s\" in %s; it is a parameter, so send it as "
                                 "{\"params\": {\"%s\": ...}}",
                                 member->string, what, member->string);
        }
    }
    return tree_members(tree, what, names, members, error);
}

static Status pack_origin(const cJSON *tree, Parts *parts, Call *call, Error *error) {
    const cJSON *members[FIELD_COUNT];
    Origin origin = {0};
    TRY(find_members(tree, "the definition", FIELDS, members, error));
    for (size_t i = 0; members[FROM] && i < FROM; i++) {
        if (members[i]) {
            return error_invalid(
                error, "invalid_field",
                "a clone takes its %s from its source; send from alone, then PATCH", FIELDS[i]);
        }
    }
    TRY(members[FROM] ? read_source(members[FROM], &origin, error)
                      : read_definition(members, parts, &origin, error));
    origin_pack(origin, &call->packed);
    return STATUS_OK;
}

static Status pack_challenge(const cJSON *tree, Parts *parts, Call *call, Error *error) {
    const cJSON *members[FIELD_COUNT];
    TRY(find_members(tree, "the challenger", FIELDS, members, error));
    Challenge challenge = {parts->challenger, .has_task = members[TASK], .has_seed = members[SEED]};
    Definition *definition = &challenge.definition;
    static const char *const STARTS[START_COUNT + 1] = {"history", "champion", "empty"};
    int start = START_FROM_HISTORY;
    TRY(members[FROM] ? choose(members[FROM], STARTS, &start, error) : STATUS_OK);
    challenge.start = start;
    int task = 0;
    TRY(members[TASK] ? choose(members[TASK], task_names, &task, error) : STATUS_OK);
    definition->task = task;
    if (members[ACTIONS] && !task_rules(task)->episodic) {
        return error_invalid(error, "invalid_field", "a challenger has no actions; leave them out");
    }
    TRY(read_model(members, members[CLASSES], parts, definition, error));
    call->args.command.kind = COMMAND_CHALLENGE;
    challenge_codec(&challenge, &(Codec){.out = &call->packed});
    return STATUS_OK;
}

static Status pack_patch(const cJSON *tree, Parts *parts, Call *call, Error *error) {
    enum { NEW_PARAMS, NEW_INPUTS, FROZEN, CLOSED, TIME, COUNT };
    static const char *const NAMES[] = {"params",         "inputs", "frozen",
                                        "classes_closed", "time",   NULL};
    const cJSON *members[COUNT];
    Definition change = {0};
    bool frozen = false, closed = false;
    TRY(find_members(tree, "the patch", NAMES, members, error));
    TRY(tree_bool(members[FROZEN], &frozen, error));
    TRY(tree_bool(members[CLOSED], &closed, error));
    TRY(read_inputs(members[NEW_INPUTS], parts, &change, error));
    TRY(read_params(members[NEW_PARAMS], parts, &change, error));
    TRY(tree_time(members[TIME], &call->args.command.latest, error));
    call->args.command.timed = members[TIME];
    call->args.command.kind = COMMAND_PATCH;
    call->args.command.freeze = !members[FROZEN] ? FREEZE_KEEP : frozen ? FREEZE_ON : FREEZE_OFF;
    call->args.command.closure = !members[CLOSED] ? CLASSES_KEEP
                                 : closed         ? CLASSES_CLOSE
                                                  : CLASSES_OPEN;
    definition_codec(&change, &(Codec){.out = &call->packed});
    return STATUS_OK;
}

static Status pack_label(const cJSON *tree, Parts *parts, Call *call, Error *error) {
    (void)parts;
    static const char *const NAMES[] = {"label", NULL};
    const cJSON *member;
    char room[NUMBER_TEXT_SIZE];
    Slice label = {0};
    TRY(tree_members(tree, "the checkpoint", NAMES, &member, error));
    TRY(tree_name(member, room, &label, error));
    buffer_add_slice(&call->packed, label);
    return STATUS_OK;
}

static Status decode(Slice body, Status (*pack)(const cJSON *, Parts *, Call *, Error *),
                     Parts parts, Call *call, Error *error) {
    cJSON *tree;
    TRY(tree_parse_body(body, &tree, error));
    Status status = pack(tree, &parts, call, error);
    draft_finish(&parts.params);
    draft_finish(&parts.default_y);
    draft_finish(&parts.labels);
    draft_finish(&parts.levels);
    buffer_finish(&parts.inputs);
    cJSON_Delete(tree);
    return status;
}

Status decode_origin(Slice body, Call *call, Error *error) {
    if (body.size == 0) {
        return error_set(error, STATUS_MALFORMED, "malformed_json",
                         "malformed JSON at offset 0: the body is empty; send a definition such as "
                         "{\"task\": \"classification\"}");
    }
    return decode(body, pack_origin, (Parts){0}, call, error);
}

Status decode_patch(Slice body, Call *call, Error *error) {
    return decode(body, pack_patch, (Parts){0}, call, error);
}

Status decode_challenge(Slice body, Slice name, Call *call, Error *error) {
    return decode(body.size ? body : slice_of("{}"), pack_challenge, (Parts){.challenger = name},
                  call, error);
}

Status decode_label(Slice body, Call *call, Error *error) {
    return body.size ? decode(body, pack_label, (Parts){0}, call, error) : STATUS_OK;
}
