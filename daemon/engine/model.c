#include "engine/model.h"

#include "algorithms/registry.h"
#include "base/maths.h"
#include "base/random.h"
#include "data/binder_review.h"

/* A lighter example counts as a step, but is too light to move anything. */
static const double NEGLIGIBLE_WEIGHT = 1e-9;
/* An example is light below this share of the usual weight, which follows so many steps. */
static const double LIGHT_SHARE = 0.05, WEIGHT_HORIZON = 10000;

/* How far a model has come; each implies the one before. The numbers are stored. */
enum { STAGE_NEW, STAGE_TRAINED, STAGE_WATCHING };

void definition_codec(Definition *definition, Codec *codec) {
    CODEC_ENUM(codec, definition->task, TASK_COUNT);
    codec_slice(codec, &definition->algorithm);
    codec_u64(codec, &definition->seed);
    fields_codec(&definition->params, codec);
    fields_codec(&definition->default_y, codec);
    codec_slice(codec, &definition->inputs);
    fields_codec(&definition->labels, codec);
}

void plan_init(Plan *plan, const Model *model) {
    *plan = (Plan){.heap.budget = model->setup.heap->budget};
    plan->outputs = (Outputs){.heap = &plan->heap, .labelled = model->outputs.labelled};
}

void plan_finish(Plan *plan) {
    heap_finish(&plan->heap);
}

static bool grow(Model *model) {
    Heap *heap = model->setup.heap;
    uint32_t count = model->outputs.count;
    return HEAP_RESERVE(heap, model->predicted, count) &&
           HEAP_RESERVE(heap, model->scratch, count) && HEAP_RESERVE(heap, model->targets, count) &&
           (!model_has_quantiles(model) ||
            HEAP_RESERVE(heap, model->interval, 2 * (size_t)count)) &&
           model->algorithm->grow(model->state);
}

static Status check_params(const Model *model, const ParamValues *values, Error *error) {
    const Algorithm *algorithm = model->algorithm;
    return algorithm->check ? algorithm->check(model->setup.task, values->own, error) : STATUS_OK;
}

/* A parameter of another algorithm is no typo, so the nearest name would mislead. */
static Status check_owners(const Model *model, const Fields *sent, Error *error) {
    Task task = model->setup.task;
    for (FieldCursor at = fields_start(sent); fields_next(&at);) {
        bool own = params_find(model->algorithm->params, task, at.name);
        for (size_t i = 0; !own && registry_at(i); i++) {
            const Algorithm *other = registry_at(i);
            if (other->tasks & TASKS(task) && params_find(other->params, task, at.name)) {
                return error_invalid(error, "unknown_param",
                                     "%s has no parameter \"%.*s\"; leave it out, or create a "
                                     "learner with \"algorithm\": \"%s\"",
                                     model->algorithm->name, SLICE_ARGS(at.name), other->name);
            }
        }
    }
    return STATUS_OK;
}

/* Everything but the inputs, the outputs and the algorithm's state. */
static Status prepare(Heap *heap, const Definition *definition, Model **prepared, Error *error) {
    const Algorithm *algorithm;
    Task task = definition->task;
    TRY(registry_find(definition->algorithm, definition->revision, task, &algorithm, error));
    Model *model = *prepared = heap_alloc(heap, 1, sizeof *model);
    if (!model || !schema_init(&model->schema, heap, algorithm->discrete)) {
        return error_no_memory(error);
    }
    model->algorithm = algorithm;
    model->schema.reads_terms = algorithm->reads_terms;
    model->task = task_rules(task);
    model->outputs = (Outputs){.heap = heap, .labelled = model->task->label_noun};
    model->setup = (Setup){
        heap, task, definition->seed, model->params.own, &model->schema, &model->outputs, NULL};
    params_clear(task, &model->params);
    TRY(check_owners(model, &definition->params, error));
    TRY(params_apply(algorithm->params, task, &definition->params, false, &model->params, error));
    if (algorithm->derive) {
        algorithm->derive(task, model->params.own);
    }
    params_complete(algorithm->params, &model->params);
    return check_params(model, &model->params, error);
}

static bool start(Model *model) {
    model->state = model->algorithm->create(&model->setup);
    return model->state && grow(model);
}

static Status check_target(const Model *model, const Fields *y, const Outputs *plan, Error *error) {
    if (!model->task->target) {
        return error_invalid(
            error, "wrong_task", "a %s learner takes no y; it learns from rewards, through %s",
            task_names[model->setup.task], model->task->chooses ? "reward" : "act");
    }
    if (y->shape == SHAPE_NONE) {
        return error_invalid(error, "missing_field", "y is required, and must not be null");
    }
    TRY(model->task->target->check(&model->outputs, y, plan, error));
    if (model->algorithm->single_output && y->count != 1) {
        return error_invalid(error, "wrong_shape", "%s learns one number; y has %u",
                             model->algorithm->name, y->count);
    }
    return STATUS_OK;
}

static bool is_given(const Fields *y) {
    return y->shape != SHAPE_NONE &&
           (y->shape != SHAPE_SCALAR || fields_first(y).kind != VALUE_MISSING);
}

static Status check_default(const Model *model, const Fields *y, Error *error) {
    if (is_given(y) && check_target(model, y, &(Outputs){0}, error) != STATUS_OK) {
        error_prefix(error, "params.default_y: ");
        return error->status;
    }
    return STATUS_OK;
}

static bool keep_default(Model *model, const Fields *y) {
    model->default_y = (Fields){0};
    if (!is_given(y)) {
        return true;
    }
    if (!HEAP_RESERVE(model->setup.heap, model->default_bytes, y->names.size + y->values.size)) {
        return false;
    }
    char *values = mempcpy(model->default_bytes, y->names.data, y->names.size);
    memcpy(values, y->values.data, y->values.size);
    model->default_y = *y;
    model->default_y.names.data = model->default_bytes;
    model->default_y.values.data = values;
    return true;
}

/* The default is adopted at once: it then stays valid whatever comes later, and a class that is
 * only ever learned late still has a probability from the start. */
static bool set_default(Model *model, const Fields *y) {
    return keep_default(model, y) &&
           (!is_given(y) || model->task->target->adopt(&model->outputs, y, &model->outputs));
}

static bool declare_inputs(Model *model, Slice packed) {
    for (Codec codec = codec_reader(packed); codec_ok(&codec) && codec_left(&codec);) {
        Declaration declaration = {0};
        declaration_codec(&declaration, &codec);
        uint32_t input = schema_retyped_by(&model->schema, &declaration);
        if (input != NONE && model->state) {
            model->algorithm->forget(model->state, input);
        }
        if (!schema_declare(&model->schema, &declaration) || (model->state && !grow(model))) {
            return false;
        }
    }
    return true;
}

Status model_create(Heap *heap, const Definition *definition, Model **model, Error *error) {
    TRY(prepare(heap, definition, model, error));
    Model *made = *model;
    TRY(outputs_declare(&made->outputs, &definition->labels, made->task->outputs_name,
                        made->task->label_noun, error));
    if (made->task->episodic && made->outputs.count == 0) {
        return error_invalid(error, "missing_field", "a %s learner needs a list of %s",
                             task_names[definition->task], made->task->outputs_name);
    }
    TRY(check_default(made, &definition->default_y, error));
    TRY(schema_check_declarations(&made->schema, definition->inputs, error));
    if (!set_default(made, &definition->default_y) || !declare_inputs(made, definition->inputs)) {
        return error_no_memory(error);
    }
    made->schema.declared = schema_input_count(&made->schema);
    return start(made) ? STATUS_OK : error_no_memory(error);
}

bool model_can_follow(const Model *model, const Model *leader) {
    return !model->algorithm->single_output || leader->outputs.labelled ||
           leader->outputs.count <= 1;
}

Status model_create_follower(Heap *heap, const Definition *definition, const Model *leader,
                             Model **model, Error *error) {
    TRY(prepare(heap, definition, model, error));
    Model *made = *model;
    if (!model_can_follow(made, leader)) {
        return error_invalid(error, "wrong_shape",
                             "%s learns one number, and this learner's y has %u; choose another "
                             "algorithm",
                             made->algorithm->name, leader->outputs.count);
    }
    TRY(schema_check_declarations(&made->schema, definition->inputs, error));
    if (!outputs_follow(&made->outputs, &leader->outputs) ||
        !declare_inputs(made, definition->inputs)) {
        return error_no_memory(error);
    }
    made->schema.declared = leader->schema.declared;
    return start(made) ? STATUS_OK : error_no_memory(error);
}

bool model_align(Model *model, const Model *leader) {
    model->step = leader->step;
    model->lightness = leader->lightness;
    model->unlearned = leader->unlearned;
    memcpy(model->params.common, leader->params.common, sizeof model->params.common);
    return model->outputs.count >= leader->outputs.count || !model_can_follow(model, leader) ||
           (outputs_follow(&model->outputs, &leader->outputs) && grow(model));
}

bool model_succeed(Model *model, const Model *leader) {
    return model_align(model, leader) && keep_default(model, &leader->default_y);
}

Definition model_definition(const Model *model, Draft *params) {
    params_list(model->algorithm->params, model->setup.task, &model->params, true, params);
    return (Definition){.task = model->setup.task,
                        .algorithm = slice_of(model->algorithm->name),
                        .revision = model->algorithm->revision,
                        .seed = model->setup.seed,
                        .params = draft_fields(params, SHAPE_OBJECT),
                        .default_y = model->default_y};
}

static bool watch_for_clumps(Model *model) {
    if (!model->clumps) {
        model->clumps = heap_alloc(model->setup.heap, 1, sizeof *model->clumps);
        model->spare = heap_alloc(model->setup.heap, 1, sizeof *model->spare);
    }
    return model->clumps && model->spare;
}

static void progress_codec(Model *model, Codec *codec) {
    uint32_t revision = model->algorithm->revision;
    codec_u32(codec, &revision, revision);
    codec_u64(codec, &model->step);
    uint32_t stage = model->clumps ? STAGE_WATCHING : model->trained;
    codec_u32(codec, &stage, model->algorithm->spreads_clumps ? STAGE_WATCHING : STAGE_TRAINED);
    model->trained = stage != STAGE_NEW;
    if (stage == STAGE_WATCHING && codec_require(codec, watch_for_clumps(model))) {
        clumps_codec(model->clumps, model->setup.heap, codec);
    }
    codec_double(codec, &model->lightness);
    codec_double(codec, &model->unlearned);
    codec_require(codec, model->lightness >= 0 && model->lightness <= 1 && model->unlearned >= 0 &&
                             model->unlearned <= 1);
    if (codec_require(codec,
                      revision == model->algorithm->revision && model->step < (uint64_t)1 << 53 &&
                          (model->outputs.count || !model->trained || model->algorithm->chooser))) {
        codec_spend_input(codec, true);
        model->algorithm->codec(model->state, codec);
        codec_spend_input(codec, false);
    }
}

void model_save(Model *model, Codec *codec) {
    Draft params = {0};
    Definition definition = model_definition(model, &params);
    if (codec_require(codec, !draft_failed(&params))) {
        definition_codec(&definition, codec);
        schema_codec(&model->schema, codec);
        outputs_codec(&model->outputs, codec);
        progress_codec(model, codec);
    }
    draft_finish(&params);
}

static bool outputs_fit(const Model *model) {
    uint32_t count = model->outputs.count;
    return (count > 0 || !model->task->episodic) &&
           (count <= 1 || model->outputs.labelled || !model->algorithm->single_output);
}

/* Only sound bytes are ever loaded, checksums see to that. So a name that is not known here was
 * known to whatever wrote it. */
static Status prepare_stored(Heap *heap, const Definition *definition, Model **model,
                             Error *error) {
    Status status = prepare(heap, definition, model, error);
    if (status != STATUS_INVALID) {
        return status;
    }
    if (strcmp(error->code, "unknown_param") == 0 || strcmp(error->code, "invalid_param") == 0) {
        Error cause = *error;
        return error_newer(error, "parameters that this one does not take (%.200s)", cause.detail);
    }
    return error_newer(error, "revision %u of the algorithm \"%.*s\" for %s", definition->revision,
                       SLICE_ARGS(definition->algorithm), task_names[definition->task]);
}

Status model_load(Heap *heap, uint32_t revision, Codec *codec, Model **model, Error *error) {
    Codec ahead = *codec;
    uint64_t task = 0;
    codec_u64(&ahead, &task);
    if (task >= TASK_COUNT) {
        return error_newer(error, "task number %llu", (unsigned long long)task);
    }
    Definition definition = {.revision = revision};
    definition_codec(&definition, codec);
    if (!codec_require(codec, revision > 0 && definition.algorithm.size > 0)) {
        return error_unsound(error);
    }
    TRY(prepare_stored(heap, &definition, model, error));
    Model *made = *model;
    schema_codec(&made->schema, codec);
    outputs_codec(&made->outputs, codec);
    if (codec_require(codec, codec_ok(codec) && outputs_fit(made) &&
                                 check_default(made, &definition.default_y, error) == STATUS_OK &&
                                 set_default(made, &definition.default_y) && start(made))) {
        progress_codec(made, codec);
    }
    return codec_ok(codec)   ? STATUS_OK
           : heap->exhausted ? error_no_memory(error)
                             : error_unsound(error);
}

Status model_check_change(const Model *model, const Definition *change, Error *error) {
    ParamValues values = model->params;
    TRY(check_owners(model, &change->params, error));
    TRY(params_apply(model->algorithm->params, model->setup.task, &change->params, true, &values,
                     error));
    TRY(check_params(model, &values, error));
    TRY(check_default(model, &change->default_y, error));
    return schema_check_declarations(&model->schema, change->inputs, error);
}

Status model_change(Model *model, const Definition *change, Error *error) {
    TRY(params_apply(model->algorithm->params, model->setup.task, &change->params, true,
                     &model->params, error));
    if ((change->default_y.shape != SHAPE_NONE && !set_default(model, &change->default_y)) ||
        !declare_inputs(model, change->inputs) || !grow(model)) {
        return error_no_memory(error);
    }
    return STATUS_OK;
}

bool model_has_quantiles(const Model *model) {
    return model->algorithm->quantiles && !model->outputs.labelled;
}

void model_quantiles(Model *model, const double *levels, uint32_t count, double *out) {
    model->algorithm->quantiles(model->state, levels, count, out);
}

static Prediction predict_bound(Model *model) {
    if (!model->trained) {
        return (Prediction){0};
    }
    Prediction prediction = {.count = model->outputs.count, .values = model->predicted};
    model->algorithm->predict(model->state, &model->binder.row, model->predicted);
    if (model_has_quantiles(model)) {
        model_quantiles(model, (const double[]){0.1, 0.9}, 2, model->interval);
        prediction.interval = model->interval;
    }
    for (uint32_t i = 1; i < prediction.count; i++) {
        if (prediction.values[i] > prediction.values[prediction.best]) {
            prediction.best = i;
        }
    }
    return prediction;
}

Status model_predict(Model *model, const Fields *x, Prediction *prediction, Error *error) {
    TRY(binder_check(&model->binder, &model->schema, x, NULL, error));
    TRY(binder_bind(&model->binder, &model->schema, x, error));
    *prediction = predict_bound(model);
    return STATUS_OK;
}

Status model_check_update(Model *model, const Example *example, Plan *plan, Error *error) {
    static const Plan EMPTY;
    const Plan *before = plan ? plan : &EMPTY;
    if (example->weight < 0) {
        return error_invalid(error, "invalid_weight", "weight must not be negative");
    }
    TRY(check_target(model, &example->y, &before->outputs, error));
    TRY(binder_check(&model->binder, &model->schema, &example->x, &before->inputs, error));
    if (plan && example->weight >= NEGLIGIBLE_WEIGHT &&
        (!binder_plan(&model->binder, &example->x, &plan->inputs, &plan->heap) ||
         !model->task->target->adopt(&model->outputs, &example->y, &plan->outputs))) {
        return error_no_memory(error);
    }
    return STATUS_OK;
}

static uint64_t step_predicted(const Model *model, const Example *example) {
    uint64_t then = model->step;
    if (example->forecast.size) {
        Codec forecast = codec_reader(example->forecast);
        codec_u64(&forecast, &then);
    }
    return then;
}

/* The weight to learn an example with, or 0. Whatever its weight, a learned example moves scales,
 * fills memories and counts as evidence of drift. So light ones are passed over until their weights
 * add up, and the one that completes the sum stands for them all. */
static double weight_to_learn(Model *model, double weight) {
    if (weight < NEGLIGIBLE_WEIGHT) {
        return 0;
    }
    double share = model->trained ? 1 / maths_clamp((double)model->step + 1, 1, WEIGHT_HORIZON) : 1;
    model->lightness += share * (1 - maths_clamp(weight, 0, 1) - model->lightness);
    model->lightness = model->lightness < 1e-12 ? 0 : maths_clamp(model->lightness, 0, 1);
    double enough = LIGHT_SHARE * (1 - model->lightness);
    if (weight >= enough) {
        return weight;
    }
    weight += model->unlearned;
    model->unlearned = weight < enough ? weight : 0;
    return weight < enough ? 0 : weight;
}

/* Adds what is new in a bound example to the inputs and outputs. */
static bool adopt_bound(Model *model, Binder *binder, const Example *example) {
    uint32_t outputs = model->outputs.count;
    bool grown = binder->partial;
    if (!binder_adopt(binder, &model->schema, &example->x) ||
        !model->task->target->adopt(&model->outputs, &example->y, &model->outputs)) {
        return false;
    }
    if (model->schema.reads_terms && model->outputs.labelled && outputs != model->outputs.count &&
        !binder_review_label(binder, &model->outputs.names, fields_first(&example->y))) {
        return false;
    }
    if (grown || outputs != model->outputs.count || !model->trained) {
        if (!grow(model)) {
            return false;
        }
        model->algorithm->predict(model->state, &binder->row, model->scratch);
    }
    return true;
}

static bool learn_bound(Model *model, Binder *binder, const Example *example, Lesson lesson) {
    if (!adopt_bound(model, binder, example)) {
        return false;
    }
    model->task->target->read(&model->outputs, &example->y, model->targets, &lesson);
    schema_observe(&model->schema, &binder->row);
    model->trained = true;
    if (model->algorithm->finds_wild && model->algorithm->finds_wild(model->state, lesson.values)) {
        binder_remark(binder, (Remark){.cause = REMARK_WILD_TARGET});
    }
    return !binder->terms.failed && model->algorithm->learn(model->state, &binder->row, &lesson);
}

/* One that the model no longer takes, say after retyping, teaches it nothing. */
static bool learn_set_aside(Model *model) {
    Example example = clumps_take(model->clumps);
    Binder *binder = model->spare;
    Error error;
    Status status = check_target(model, &example.y, &(Outputs){0}, &error);
    status =
        status ? status : binder_check(binder, &model->schema, &example.x, &(InputPlan){0}, &error);
    status = status ? status : binder_bind(binder, &model->schema, &example.x, &error);
    if (status != STATUS_OK) {
        model->clumps->rejected++;
        return status == STATUS_INVALID;
    }
    model->algorithm->predict(model->state, &binder->row, model->scratch);
    return learn_bound(model, binder, &example, (Lesson){.weight = example.weight, .late = true});
}

/* Learns a bound example now, with any that were set aside and are due; or sets it aside. */
static bool teach(Model *model, const Example *example, double weight, const Fields *default_y) {
    uint64_t then = step_predicted(model, example);
    Lesson lesson = {.weight = weight, .late = then != model->step};
    bool delayed = !isnan(model->params.common[COMMON_LABEL_DELAY]);
    if (lesson.late && model->algorithm->spreads_clumps && model->trained && !delayed &&
        !watch_for_clumps(model)) {
        return false;
    }
    Clumps *clumps = model->clumps;
    if (!clumps) {
        return learn_bound(model, &model->binder, example, lesson);
    }
    model->set_aside = false;
    if (delayed) {
        clumps_stand_down(clumps, model->setup.heap);
    } else if (example->forecast.size && then <= model->step && /* a restore can leave it ahead */
               !clumps_observe(clumps, model->setup.heap,
                               &(Example){example->x, example->y, .weight = weight}, default_y,
                               then, &model->set_aside)) {
        return false;
    }
    /* What is new is adopted either way, since the rest of a batch was checked against it. */
    bool sound = model->set_aside ? adopt_bound(model, &model->binder, example)
                                  : learn_bound(model, &model->binder, example, lesson);
    Random random = random_start(model->setup.seed, model->step);
    for (uint32_t due = model->set_aside ? 0 : clumps_due(clumps, random_unit(&random));
         sound && clumps->queued && (due || clumps_overflow(clumps)); due -= due > 0) {
        sound = learn_set_aside(model);
    }
    return sound;
}

Status model_update(Model *model, const Example *example, Prediction *prediction, Error *error) {
    TRY(binder_bind(&model->binder, &model->schema, &example->x, error));
    *prediction = predict_bound(model);
    double weight = model->taught = weight_to_learn(model, example->weight);
    model->set_aside = false;
    if (weight > 0 && !teach(model, example, weight, &model->default_y)) {
        return error_no_memory(error);
    }
    prediction->values = model->predicted; /* a new class may have moved it */
    model->step += example->weight > 0;
    return STATUS_OK;
}

Status model_follow(Model *model, const Model *leader, const Example *example,
                    Prediction *prediction, Error *error) {
    TRY(binder_bind(&model->binder, &model->schema, &example->x, error));
    *prediction = predict_bound(model);
    if (leader->taught > 0 && !teach(model, example, leader->taught, &leader->default_y)) {
        return error_no_memory(error);
    }
    prediction->values = model->predicted;
    return STATUS_OK;
}

bool model_skim(Model *leader, const Example *example) {
    leader->taught = weight_to_learn(leader, example->weight);
    leader->trained |= leader->taught > 0;
    leader->step += example->weight > 0;
    return leader->taught == 0 || leader->task->chooses ||
           leader->task->target->adopt(&leader->outputs, &example->y, &leader->outputs);
}

/* The other parameters may be those of an algorithm that was promoted meanwhile. */
Status model_skim_change(Model *leader, const Definition *change, Error *error) {
    Task task = leader->setup.task;
    Draft common = {0};
    for (FieldCursor at = fields_start(&change->params); fields_next(&at);) {
        if (params_find(params_common, task, at.name)) {
            draft_add(&common, at.name, at.value);
        }
    }
    Fields params = draft_fields(&common, SHAPE_OBJECT);
    Status status =
        draft_failed(&common) ||
                (change->default_y.shape != SHAPE_NONE && !set_default(leader, &change->default_y))
            ? error_no_memory(error)
            : params_apply(leader->algorithm->params, task, &params, true, &leader->params, error);
    draft_finish(&common);
    return status;
}

Status model_adopt(Model *model, const Fields *x, Error *error) {
    TRY(binder_bind(&model->binder, &model->schema, x, error));
    bool grown = model->binder.partial;
    if (!binder_adopt(&model->binder, &model->schema, x) || (grown && !grow(model))) {
        return error_no_memory(error);
    }
    schema_observe(&model->schema, &model->binder.row);
    return STATUS_OK;
}
