#include "engine/challenge.h"

#include "algorithms/registry.h"
#include "base/hash.h"

void challenge_codec(Challenge *challenge, Codec *codec) {
    codec_slice(codec, &challenge->name);
    CODEC_ENUM(codec, challenge->start, START_COUNT);
    codec_bool(codec, &challenge->has_task);
    codec_bool(codec, &challenge->has_seed);
    definition_codec(&challenge->definition, codec);
    codec_u32(codec, &challenge->definition.revision, UINT32_MAX);
}

uint64_t challenge_fingerprint(const Challenge *challenge) {
    const Definition *sent = &challenge->definition;
    uint64_t hash = (uint64_t)sent->revision << 3 | (uint64_t)challenge->start << 1 |
                    (uint64_t)challenge->has_seed;
    hash = hash_mix(hash_mix(hash) + sent->seed) + fields_fingerprint(&sent->params);
    return hash_bytes(hash_bytes(hash, sent->algorithm), sent->inputs) | 1;
}

Status challenge_check(const Challenge *challenge, const Model *champion, Error *error) {
    const char *task = task_names[champion->setup.task];
    if (challenge->has_task && task_rules(challenge->definition.task) != champion->task) {
        return error_invalid(error, "wrong_task",
                             "a challenger has its champion's task, which is %s; leave task out, "
                             "or create a separate learner for %s",
                             task, task_names[challenge->definition.task]);
    }
    if (champion->task->episodic) {
        return error_invalid(error, "wrong_task",
                             "a %s learner takes no challenger, as nothing shows what another's "
                             "actions would have earned; give some episodes to a separate learner",
                             task);
    }
    for (FieldCursor at = fields_start(&challenge->definition.labels); fields_next(&at);) {
        if (!champion->outputs.labelled || outputs_find(&champion->outputs, at.value) == NONE) {
            return error_invalid(error, "invalid_field",
                                 "a challenger has its champion's classes; leave classes out");
        }
    }
    return STATUS_OK;
}

static bool is_same(double a, double b) {
    return a == b || (isnan(a) && isnan(b));
}

/* Whether the parameter would have had another value, had it been left out. */
static bool was_chosen(const Model *model, size_t index) {
    ParamValues values = model->params;
    values.own[index] = NAN;
    if (model->algorithm->derive) {
        model->algorithm->derive(model->setup.task, values.own);
    }
    params_complete(model->algorithm->params, &values);
    return !is_same(values.own[index], model->params.own[index]);
}

/* Defaults are not handed down, since better ones may be the point of a revision. */
static void inherit_params(const Model *champion, const Algorithm *heir, Draft *draft) {
    ParamTable table = champion->algorithm->params;
    Task task = champion->setup.task;
    for (size_t i = 0; i < table.count; i++) {
        const Param *param = &table.params[i];
        Slice name = slice_of(param->name);
        if (param_applies(param, task) && was_chosen(champion, i) &&
            params_find(heir->params, task, name)) {
            draft_add(draft, name, param_value(param, champion->params.own[i]));
        }
    }
}

static bool is_declared(const Schema *schema, uint32_t input) {
    return input < schema->declared || schema->inputs[input].type != INPUT_AUTO;
}

uint64_t challenge_heritage(const Model *champion) {
    const Algorithm *algorithm = champion->algorithm;
    const Schema *schema = &champion->schema;
    uint64_t hash =
        hash_bytes(hash_mix(champion->setup.seed) + algorithm->revision, slice_of(algorithm->name));
    hash = hash_bytes(hash, (Slice){(const char *)champion->params.own,
                                    algorithm->params.count * sizeof *champion->params.own});
    for (uint32_t input = 0; input < schema_input_count(schema); input++) {
        if (is_declared(schema, input)) {
            hash = hash_bytes(hash + schema->inputs[input].type, schema_input_name(schema, input));
        }
    }
    return hash;
}

/* The champion's declarations keep their order, which names an array's positions. Those that were
 * sent take their places, or follow them. */
static bool merge_inputs(const Schema *schema, const Algorithm *heir, Slice sent, Heap *heap,
                         Buffer *out) {
    uint32_t count = schema_input_count(schema);
    Slice *replacements = heap_alloc(heap, count, sizeof *replacements);
    if (!replacements) {
        return false;
    }
    Buffer further = {0};
    for (Codec codec = codec_reader(sent); codec_ok(&codec) && codec_left(&codec);) {
        const char *start = codec.at;
        Declaration declaration = {0};
        declaration_codec(&declaration, &codec);
        Slice packed = {start, (size_t)(codec.at - start)};
        uint32_t input = dictionary_find(&schema->names, declaration.name);
        if (input != NONE && is_declared(schema, input) && replacements[input].size == 0) {
            replacements[input] = packed;
        } else {
            buffer_add_slice(&further, packed);
        }
    }
    for (uint32_t input = 0; input < count; input++) {
        InputType type = schema->inputs[input].type;
        Declaration declaration = {.name = schema_input_name(schema, input),
                                   .type = type >= INPUT_TEXT && !heir->reads_terms ? INPUT_AUTO
                                                                                    : type};
        if (replacements[input].size) {
            buffer_add_slice(out, replacements[input]);
        } else if (is_declared(schema, input) && input != schema->other_keys) {
            declaration_codec(&declaration, &(Codec){.out = out});
        }
    }
    buffer_add_slice(out, buffer_slice(&further));
    bool failed = out->failed || further.failed;
    buffer_finish(&further);
    return !failed;
}

static Status build_empty(const Challenge *challenge, const Model *champion, const Model *leader,
                          Heap *heap, Model **model, Error *error) {
    const Definition *sent = &challenge->definition;
    Definition whole = {.task = champion->setup.task,
                        .algorithm = sent->algorithm.size ? sent->algorithm
                                                          : slice_of(champion->algorithm->name),
                        .revision = sent->revision,
                        .seed = challenge->has_seed ? sent->seed : champion->setup.seed};
    const Algorithm *algorithm;
    TRY(registry_find(whole.algorithm, whole.revision, whole.task, &algorithm, error));
    Draft params = {0};
    Buffer inputs = {0};
    if (sent->algorithm.size == 0) {
        inherit_params(champion, algorithm, &params);
    }
    for (FieldCursor at = fields_start(&sent->params); fields_next(&at);) {
        draft_add(&params, at.name, at.value);
    }
    bool merged = merge_inputs(&champion->schema, algorithm, sent->inputs, heap, &inputs);
    whole.params = draft_fields(&params, SHAPE_OBJECT);
    whole.inputs = buffer_slice(&inputs);
    Status status = merged && !draft_failed(&params)
                        ? model_create_follower(heap, &whole, leader, model, error)
                        : error_no_memory(error);
    draft_finish(&params);
    buffer_finish(&inputs);
    return status;
}

static Status copy_model(Model *model, Heap *heap, Model **copy, Error *error) {
    Buffer saved = {0};
    Codec writer = codec_writer(&saved);
    model_save(model, &writer);
    Codec reader = codec_reader(buffer_slice(&saved));
    Status status = codec_ok(&writer)
                        ? model_load(heap, model->algorithm->revision, &reader, copy, error)
                        : error_no_memory(error);
    buffer_finish(&saved);
    return status;
}

static Status build_copy(const Challenge *challenge, Model *champion, Heap *heap, Model **model,
                         Error *error) {
    const Definition *sent = &challenge->definition;
    const Algorithm *algorithm = champion->algorithm;
    if ((sent->algorithm.size && !slice_is(sent->algorithm, algorithm->name)) ||
        (sent->revision && sent->revision != algorithm->revision) ||
        (challenge->has_seed && sent->seed != champion->setup.seed)) {
        return error_invalid(error, "invalid_field",
                             "a copy of the champion is revision %u of %s, with its seed; leave "
                             "from out, to start another model empty",
                             algorithm->revision, algorithm->name);
    }
    Definition change = {.params = sent->params, .inputs = sent->inputs};
    if (model_check_change(champion, &change, error) != STATUS_OK) {
        if (strcmp(error->code, "fixed_param") == 0) {
            error_prefix(error, "a copy cannot differ so; leave from out, to start it empty: ");
        }
        return error->status;
    }
    TRY(copy_model(champion, heap, model, error));
    return model_change(*model, &change, error);
}

static Status refuse_shared(const Param *param, Error *error) {
    return error_invalid(error, "invalid_param",
                         "params.%s belongs to the learner, and its challengers share it; leave it "
                         "out here%s",
                         param->name,
                         param->changeable ? ", and PATCH the learner to change it" : "");
}

/* The parameters that every learner has may be repeated, but only auto_promote may differ. */
static Status check_shared(const Definition *sent, const Model *champion, const Model *model,
                           AutoPromote *auto_promote, Error *error) {
    const Fields *y = &sent->default_y;
    if (y->shape != SHAPE_NONE &&
        fields_fingerprint(y) != fields_fingerprint(&champion->default_y) &&
        (champion->default_y.shape != SHAPE_NONE || fields_first(y).kind != VALUE_MISSING)) {
        return refuse_shared(&param_default_y, error);
    }
    for (FieldCursor at = fields_start(&sent->params); fields_next(&at);) {
        const Param *param = params_find(params_common, champion->setup.task, at.name);
        size_t index = param ? (size_t)(param - params_common.params) : COMMON_COUNT;
        if (index == COMMON_AUTO_PROMOTE) {
            *auto_promote = model->params.common[index] != 0 ? AUTO_ON : AUTO_OFF;
        } else if (param && !is_same(model->params.common[index], champion->params.common[index])) {
            return refuse_shared(param, error);
        }
    }
    return STATUS_OK;
}

Status challenge_build(const Challenge *challenge, Model *champion, const Model *leader, Heap *heap,
                       Model **model, AutoPromote *auto_promote, Error *error) {
    TRY(challenge_check(challenge, champion, error));
    TRY(challenge->start == START_AS_COPY
            ? build_copy(challenge, champion, heap, model, error)
            : build_empty(challenge, champion, leader, heap, model, error));
    TRY(check_shared(&challenge->definition, champion, *model, auto_promote, error));
    return model_align(*model, leader) ? STATUS_OK : error_no_memory(error);
}
