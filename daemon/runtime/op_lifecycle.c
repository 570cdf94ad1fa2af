/* Creating, cloning, importing, exporting, reading, patching and deleting a learner. */
#include <stdio.h>

#include "runtime/describe.h"
#include "runtime/op_checkpoints.h"
#include "runtime/recovery.h"
#include "runtime/samples.h"
#include "runtime/snapshot.h"

static const Operation op_copy_source, op_finish_clone;

static Origin read_origin(Slice packed) {
    Origin origin = {0};
    Codec codec = codec_reader(packed);
    origin_codec(&origin, &codec);
    return codec_ok(&codec) ? origin : (Origin){0};
}

static bool set_origin(State *state, Origin origin) {
    Buffer packed = {0};
    origin_codec(&origin, &(Codec){.out = &packed});
    bool set = !packed.failed && state_set_origin(state, buffer_slice(&packed));
    buffer_finish(&packed);
    return set;
}

static bool params_match(const Fields *sent, const Fields *created, Slice *name) {
    for (FieldCursor at = fields_start(sent); fields_next(&at);) {
        bool found = false;
        for (FieldCursor other = fields_start(created); !found && fields_next(&other);) {
            found = slice_equal(at.name, other.name) && value_equal(at.value, other.value);
        }
        if (!found) {
            *name = at.name;
            return false;
        }
    }
    return true;
}

static bool labels_match(const Fields *sent, const Fields *created) {
    return sent->shape == SHAPE_NONE || slice_equal(sent->values, created->values);
}

static bool defaults_match(const Fields *sent, const Fields *created) {
    bool cleared = sent->shape == SHAPE_SCALAR && fields_first(sent).kind == VALUE_MISSING;
    return sent->shape == SHAPE_NONE ||
           (cleared ? created->shape == SHAPE_NONE
                    : fields_fingerprint(sent) == fields_fingerprint(created));
}

/* The first field sent that differs from what the learner was created with; empty if none does. */
static Slice first_difference(const Origin *sent, const Origin *created) {
    const Definition *a = &sent->definition, *b = &created->definition;
    if (sent->source.size) {
        bool same =
            slice_equal(sent->source, created->source) && sent->checkpoint == created->checkpoint;
        return slice_of(same ? "" : "from");
    }
    const struct {
        const char *name;
        bool same;
    } fields[] = {
        {"task", a->task == b->task},
        {"algorithm", a->algorithm.size == 0 || slice_equal(a->algorithm, b->algorithm)},
        {"seed", !sent->has_seed || a->seed == b->seed},
        {"inputs", !sent->has_inputs || slice_equal(a->inputs, b->inputs)},
        {a->task == TASK_CONTROL ? "actions" : "classes", labels_match(&a->labels, &b->labels)},
        {"default_y", defaults_match(&a->default_y, &b->default_y)},
    };
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        if (!fields[i].same) {
            return slice_of(fields[i].name);
        }
    }
    Slice name;
    return params_match(&a->params, &b->params, &name) ? slice_of("") : name;
}

static Status confirm(Call *call, Learner *learner, const Origin *sent, Error *error) {
    Origin created = read_origin(learner->state->origin);
    Slice field = first_difference(sent, &created);
    if (field.size) {
        return error_set(error, STATUS_CONFLICT, "learner_exists",
                         "learner \"%s\" exists, and was created with another \"%.*s\"; delete it, "
                         "choose another name, or PATCH what is changeable",
                         learner->name, SLICE_ARGS(field));
    }
    describe_learner(learner->name, learner->state, &call->reply);
    return STATUS_OK;
}

/* Takes `state` over. */
static Status install(Call *call, Learner *learner, State *state, bool has_history) {
    const Model *model = state->model;
    bool waiting = state->ledger.pending || (state->episodes && episodes_count(state->episodes));
    Summary *summary = &learner->current;
    *summary = (Summary){.exists = true,
                         .frozen = state->frozen,
                         .task = model->setup.task,
                         .due = waiting ? 0 : NEVER};
    snprintf(summary->algorithm, sizeof summary->algorithm, "%s", model->algorithm->name);
    call_write(call, WRITE_LEARNER,
               ARGS(TEXT(slice_of(learner->name)), TEXT(slice_of(task_names[summary->task])),
                    TEXT(slice_of(summary->algorithm)), INTEGER(summary->frozen),
                    REAL(summary->due)));
    learner->damaged = false;
    recovery_start_from(call, state, has_history);
    change_mark(&call->change, MARK_ALL);
    describe_learner(learner->name, state, &call->reply);
    call->http_status = 201;
    return STATUS_OK;
}

static Status create(Call *call, Learner *learner, Error *error) {
    Origin origin = read_origin(buffer_slice(&call->packed));
    if (learner->current.exists) {
        return confirm(call, learner, &origin, error);
    }
    if (origin.source.size) {
        /* Holding one learner at a time rules out deadlock: copy there, and then come back. */
        snprintf(call->then_name, sizeof call->then_name, "%.*s", (int)origin.source.size,
                 origin.source.data);
        call->then = &op_copy_source;
        return STATUS_OK;
    }
    State *state;
    TRY(state_create(&call->service->budget, &origin.definition, &state, error));
    Draft params = {0};
    Definition filled = model_definition(state->model, &params);
    filled.inputs = origin.definition.inputs;
    filled.labels = origin.definition.labels;
    bool set = !draft_failed(&params) && set_origin(state, (Origin){.definition = filled});
    draft_finish(&params);
    if (!set) {
        state_destroy(state);
        return error_no_memory(error);
    }
    return install(call, learner, state, false);
}

static Status copy_source(Call *call, Learner *learner, Error *error) {
    uint64_t checkpoint = read_origin(buffer_slice(&call->packed)).checkpoint, samples = 0;
    State *past = NULL;
    if (checkpoint) {
        TRY(checkpoints_load(learner, checkpoint, &past, &samples, error));
    } else if (!learner->state) {
        return recovery_load(learner, error); /* which says that it is damaged */
    }
    learner_settle(learner);
    buffer_reset(&call->carried);
    Status status = snapshot_write(learner, past ? past : learner->state, samples, false,
                                   &call->carried, error);
    state_destroy(past);
    call->then = &op_finish_clone;
    return status;
}

static Status finish_clone(Call *call, Learner *learner, Error *error) {
    Origin sent = read_origin(buffer_slice(&call->packed));
    if (learner->current.exists) {
        return confirm(call, learner, &sent, error);
    }
    State *state;
    TRY(snapshot_read(call, buffer_slice(&call->carried), &state, error));
    checkpoints_close_episodes(state);
    state->ledger = (Ledger){0};
    state->frozen = false;
    sent.definition = read_origin(state->origin).definition;
    if (!set_origin(state, sent)) {
        state_destroy(state);
        return error_no_memory(error);
    }
    return install(call, learner, state, true);
}

static Status import(Call *call, Learner *learner, Error *error) {
    if (learner->current.exists) {
        return error_set(error, STATUS_CONFLICT, "learner_exists",
                         "learner \"%s\" exists; delete it first, or import under another name",
                         learner->name);
    }
    State *state;
    TRY(snapshot_read(call, call->args.snapshot, &state, error));
    return install(call, learner, state, true);
}

static Status export(Call *call, Learner *learner, Error *error) {
    learner_settle(learner);
    call->media = MEDIA_BYTES;
    return snapshot_write(learner, learner->state, 0, true, &call->reply, error);
}

static Status read_learner(Call *call, Learner *learner, Error *error) {
    (void)error;
    describe_learner(learner->name, learner->state, &call->reply);
    return STATUS_OK;
}

static Status patch(Call *call, Learner *learner, Error *error) {
    State *state = learner->state;
    Definition change = {0};
    Codec codec = codec_reader(buffer_slice(&call->packed));
    definition_codec(&change, &codec);
    TRY(model_check_change(state->model, &change, error));
    bool frozen = call->args.freeze == FREEZE_KEEP ? state->frozen : call->args.freeze == FREEZE_ON;
    learner->touched = true;
    TRY(state_change(state, &change, frozen, &(Log){.change = &call->change}, error));
    samples_thin(state, 0, &call->change);
    if (learner->current.due < NEVER) {
        learner->current.due = 0; /* pending_ttl or pending_max may have come down */
    }
    return read_learner(call, learner, error);
}

static Status delete_learner(Call *call, Learner *learner, Error *error) {
    (void)error;
    call_write(call, DELETE_LEARNER, NO_ARGS);
    change_mark(&call->change, MARK_ALL);
    call->change.heavy = true;
    call->http_status = 204;
    learner_set_state(learner, NULL);
    learner->current = (Summary){.due = NEVER};
    return STATUS_OK;
}

const Operation op_create = {create, OP_STATE | OP_CHANGES | OP_ABSENT_OK};
static const Operation op_copy_source = {copy_source, OP_TRIES_STATE};
static const Operation op_finish_clone = {finish_clone, OP_STATE | OP_CHANGES | OP_ABSENT_OK};
const Operation op_import = {import, OP_CHANGES | OP_ABSENT_OK | OP_OUTLIVES};
const Operation op_export = {export, OP_STATE};
const Operation op_read = {read_learner, OP_STATE};
const Operation op_patch = {patch, OP_STATE | OP_CHANGES};
const Operation op_delete = {delete_learner, OP_CHANGES | OP_OUTLIVES | OP_FREES};
