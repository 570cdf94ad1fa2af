#include "engine/origin.h"

#include "algorithms/registry.h"

/* The stored form. The revision follows it only after a promotion. */
static void origin_codec(Origin *origin, Codec *codec) {
    codec_slice(codec, &origin->source);
    codec_u64(codec, &origin->checkpoint);
    codec_bool(codec, &origin->has_seed);
    codec_bool(codec, &origin->has_inputs);
    definition_codec(&origin->definition, codec);
}

void origin_pack(Origin origin, Buffer *out) {
    origin_codec(&origin, &(Codec){.out = out});
    buffer_add_varint(out, origin.definition.revision);
}

Origin origin_unpack(Slice packed) {
    Origin origin = {0};
    Codec codec = codec_reader(packed);
    origin_codec(&origin, &codec);
    if (codec_left(&codec)) {
        codec_u32(&codec, &origin.definition.revision, UINT32_MAX);
    }
    return codec_ok(&codec) ? origin : (Origin){0};
}

static Status keep(Learner *learner, Origin origin, bool promoted, Error *error) {
    Buffer packed = {0};
    origin_codec(&origin, &(Codec){.out = &packed});
    if (promoted) {
        buffer_add_varint(&packed, origin.definition.revision);
    }
    bool kept = !packed.failed && learner_set_origin(learner, buffer_slice(&packed));
    buffer_finish(&packed);
    return kept ? STATUS_OK : error_no_memory(error);
}

Status origin_create(Budget *budget, const Origin *origin, Learner **learner, Error *error) {
    TRY(learner_create(budget, &origin->definition, learner, error));
    Draft params = {0};
    Definition filled = model_definition((*learner)->model, &params);
    filled.inputs = origin->definition.inputs;
    filled.labels = origin->definition.labels;
    Status status = draft_failed(&params)
                        ? error_no_memory(error)
                        : keep(*learner, (Origin){.definition = filled}, false, error);
    draft_finish(&params);
    if (status != STATUS_OK) {
        learner_destroy(*learner);
    }
    return status;
}

Status origin_adopt_clone(Learner *copy, const Origin *origin, Error *error) {
    Origin own = *origin;
    own.definition = origin_unpack(copy->origin).definition;
    learner_close_episodes(copy);
    copy->ledger = (Ledger){0};
    copy->lateness = (Lateness){0};
    copy->gaps.count = 0;
    copy->frozen = false;
    return keep(copy, own, own.definition.revision > 0, error);
}

Status origin_note_revision(Learner *learner, Error *error) {
    Origin origin = origin_unpack(learner->origin);
    if (origin.definition.revision) {
        return STATUS_OK;
    }
    origin.definition.revision = learner->model->algorithm->revision;
    return keep(learner, origin, true, error);
}

static bool params_match(const Fields *sent, const Definition *created, Slice *name) {
    const Algorithm *algorithm;
    bool known = registry_find(created->algorithm, created->revision, created->task, &algorithm,
                               &(Error){0}) == STATUS_OK;
    ParamTable own = known ? algorithm->params : (ParamTable){0};
    for (FieldCursor at = fields_start(sent); fields_next(&at);) {
        bool found = params_is_implied(own, created->task, at.name, at.value);
        for (FieldCursor other = fields_start(&created->params); fields_next(&other);) {
            found = slice_equal(at.name, other.name) ? value_equal(at.value, other.value) : found;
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

static Slice difference(const Origin *sent, const Definition *b, const Model *model) {
    const Definition *a = &sent->definition;
    const struct {
        const char *name;
        bool same;
    } fields[] = {
        {"task", a->task == b->task},
        {"algorithm", a->algorithm.size == 0 || slice_equal(a->algorithm, b->algorithm)},
        {"revision", a->revision == 0 || a->revision == b->revision},
        {"seed", !sent->has_seed || a->seed == b->seed},
        {"inputs", !sent->has_inputs || slice_equal(a->inputs, b->inputs)},
        {model->task->outputs_name, labels_match(&a->labels, &b->labels)},
        {"default_y", defaults_match(&a->default_y, &b->default_y)},
    };
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        if (!fields[i].same) {
            return slice_of(fields[i].name);
        }
    }
    Slice name;
    return params_match(&a->params, b, &name) ? slice_of("") : name;
}

Slice origin_difference(const Origin *sent, const Learner *learner) {
    const Model *model = learner->model;
    Origin created = origin_unpack(learner->origin);
    if (sent->source.size) {
        bool same =
            slice_equal(sent->source, created.source) && sent->checkpoint == created.checkpoint;
        return slice_of(same ? "" : "from");
    }
    bool promoted = created.definition.revision;
    if (!promoted) {
        created.definition.revision = model->algorithm->revision;
    }
    Slice field = difference(sent, &created.definition, model);
    if (field.size && promoted) {
        Draft params = {0};
        Definition now = model_definition(model, &params);
        now.inputs = created.definition.inputs;
        now.labels = created.definition.labels;
        field = difference(sent, &now, model).size ? field : slice_of("");
        draft_finish(&params);
    }
    return field;
}
