#include "engine/erasing.h"

#include "base/text.h"
#include "data/spelling.h"

/* The champion, then its challengers, then NULL. */
static Model *model_at(const Learner *learner, uint32_t index) {
    return index == 0                            ? learner->model
           : index <= learner->challengers.count ? learner->challengers.list[index - 1].model
                                                 : NULL;
}

static const Level *level_of(const Schema *schema, uint32_t column) {
    const Column *about = &schema->columns[column];
    return &schema->inputs[about->input].levels[about->part];
}

/* A level that was declared and never came is the operator's, and no trace of anyone. */
static Erasure erasure_of(Schema *schema, uint32_t input, Slice spelling) {
    Erasure erasure = {input, spelling, NAN, schema_level_column(schema, input, spelling, false),
                       false, 0};
    double number;
    if (spelling_read_number(spelling, &number) || spelling_read_boolean(spelling, &number)) {
        erasure.number = number;
    }
    if (erasure.column != NONE && level_of(schema, erasure.column)->count == 0) {
        erasure.column = NONE;
    }
    if (erasure.column != NONE) {
        erasure.shared = dictionary_find(&schema->inputs[input].words, spelling) == NONE;
        erasure_count_claimed(&erasure, level_of(schema, erasure.column)->count);
    }
    return erasure;
}

static bool erase_in_input(Model *model, uint32_t input, Slice spelling, uint64_t *rows) {
    Erasure erasure = erasure_of(&model->schema, input, spelling);
    uint32_t own = erasure_own_column(&erasure);
    bool sound = model->algorithm->erase(model->state, &erasure) &&
                 (own == NONE || schema_unname_level(&model->schema, own));
    *rows = erasure.rows > *rows ? erasure.rows : *rows;
    return sound;
}

/* A name that came too late to be an input is known only together with its value. */
static bool erase_as_key(Model *model, Slice name, Slice spelling, uint64_t *rows) {
    Buffer both = {0};
    buffer_add_slice(&both, name);
    buffer_add_byte(&both, '=');
    buffer_add_slice(&both, text_cut(spelling, LIMIT_LEVEL_BYTES));
    bool sound =
        !both.failed && erase_in_input(model, model->schema.other_keys, buffer_slice(&both), rows);
    buffer_finish(&both);
    return sound;
}

static bool is_of_candidates(const Model *model, const Criterion *criterion) {
    return model->task->chooses && criterion_is_of_candidates(criterion);
}

static bool erase_candidate(Model *model, Slice id, uint64_t *rows) {
    Erasure erasure = {schema_input_count(&model->schema), id, NAN, NONE, false, 0};
    bool sound = model->algorithm->erase(model->state, &erasure);
    *rows = erasure.rows;
    return sound;
}

static bool erase_value(Model *model, const Criterion *criterion, Slice spelling, uint64_t *rows) {
    const Schema *schema = &model->schema;
    if (is_of_candidates(model, criterion)) {
        return erase_candidate(model, spelling, rows);
    }
    for (uint32_t input = 0; input < schema_input_count(schema); input++) {
        if (criterion_touches(criterion, schema_input_name(schema, input)) &&
            !erase_in_input(model, input, spelling, rows)) {
            return false;
        }
    }
    return schema->other_keys == NONE || erase_as_key(model, criterion->input, spelling, rows);
}

static bool is_unwanted(const Example *example, const void *criterion) {
    return criterion_matches(criterion, &example->x, &(bool){false});
}

static bool erase_in_model(Model *model, const Criterion *criterion, uint64_t *rows) {
    *rows = model->clumps ? clumps_remove(model->clumps, is_unwanted, criterion) : 0;
    for (FieldCursor at = fields_start(&criterion->spellings); fields_next(&at);) {
        uint64_t own = 0;
        if (!erase_value(model, criterion, at.value.text, &own)) {
            return false;
        }
        *rows += own;
    }
    return true;
}

static bool is_named_after(Slice episode, const void *criterion) {
    return criterion_is_in(criterion, episode);
}

static bool erase_favourites(Earnings *earnings, const Criterion *criterion) {
    bool found = false;
    for (FieldCursor at = fields_start(&criterion->spellings); fields_next(&at);) {
        found |= favourites_remove(&earnings->favourites, at.value.text);
    }
    return found;
}

Status erasing_apply(Learner *learner, const Criterion *criterion, uint64_t *rows, Error *error) {
    *rows = learner->episodes ? episodes_drop_if(learner->episodes, is_named_after, criterion) : 0;
    if (learner->earnings && criterion_is_of_candidates(criterion)) {
        *rows = erase_favourites(learner->earnings, criterion);
    }
    for (uint32_t i = 0; model_at(learner, i); i++) {
        uint64_t own;
        if (!erase_in_model(model_at(learner, i), criterion, &own)) {
            return error_no_memory(error);
        }
        *rows = own > *rows ? own : *rows;
    }
    for (uint32_t i = 0; i < learner->challengers.count; i++) {
        Challenger *challenger = &learner->challengers.list[i];
        if (criterion_is_in(criterion, slice_of(challenger->refusal))) {
            strcpy(challenger->refusal, "an example that has since been forgotten");
            *rows += *rows == 0;
        }
    }
    return learner_rebuild(learner, error);
}

/* Whether the input would show the value, had it ever come. */
static bool would_show(Schema *schema, uint32_t index, Slice spelling) {
    const Input *input = &schema->inputs[index];
    Erasure erasure = erasure_of(schema, index, spelling);
    return input->type != INPUT_IGNORE && !input->texts && !input->sets && !input->times &&
           (isnan(erasure.number) || !input->numbers) && erasure.column == NONE &&
           !input_has_unnamed_level(input);
}

/* Retyping wipes an input's levels, and light examples may be passed over without leaving any. */
static bool has_every_level(const Model *model) {
    const Schema *schema = &model->schema;
    for (uint32_t column = COLUMN_CONSTANT + 1; column < schema->column_count; column++) {
        if (schema->columns[column].input == NONE) {
            return false;
        }
    }
    return model->lightness == 0 && schema->other_keys == NONE;
}

static bool never_saw(Model *model, const Criterion *criterion) {
    Schema *schema = &model->schema;
    bool sure = has_every_level(model) && !is_of_candidates(model, criterion);
    for (uint32_t input = 0; sure && input < schema_input_count(schema); input++) {
        bool own = criterion_touches(criterion, schema_input_name(schema, input));
        for (FieldCursor at = fields_start(&criterion->spellings); own && fields_next(&at);) {
            sure &= would_show(schema, input, at.value.text);
        }
    }
    return sure;
}

bool erasing_is_needless(const Learner *learner, const Criterion *criterion) {
    for (uint32_t i = 0; learner->model->step > 0 && model_at(learner, i); i++) {
        if (!never_saw(model_at(learner, i), criterion)) {
            return false;
        }
    }
    return true;
}

static bool has_input(const Schema *schema, const Criterion *criterion, bool ignored) {
    for (uint32_t input = 0; input < schema_input_count(schema); input++) {
        if (criterion_touches(criterion, schema_input_name(schema, input)) &&
            (!ignored || schema->inputs[input].type == INPUT_IGNORE)) {
            return true;
        }
    }
    return false;
}

bool erasing_is_blind(const Learner *learner, const Criterion *criterion) {
    return has_input(&learner->model->schema, criterion, true);
}

bool erasing_knows_input(const Learner *learner, const Criterion *criterion) {
    for (uint32_t i = 0; model_at(learner, i); i++) {
        const Schema *schema = &model_at(learner, i)->schema;
        if (schema->other_keys != NONE || has_input(schema, criterion, false)) {
            return true;
        }
    }
    return learner->earnings && criterion_is_of_candidates(criterion);
}

static bool keeps_name(const Model *model, const Criterion *criterion, Slice spelling) {
    const Schema *schema = &model->schema;
    bool kept = dictionary_find(&model->outputs.names, spelling) != NONE;
    for (uint32_t input = 0; !kept && input < schema_input_count(schema); input++) {
        uint32_t level = dictionary_find(&schema->inputs[input].words, spelling);
        kept = level != NONE && (schema->inputs[input].levels[level].count == 0 ||
                                 !criterion_touches(criterion, schema_input_name(schema, input)));
    }
    return kept;
}

bool erasing_leaves_value(const Learner *learner, const Criterion *criterion) {
    bool left = criterion_is_in(criterion, learner->origin);
    for (uint32_t i = 0; model_at(learner, i); i++) {
        for (FieldCursor at = fields_start(&criterion->spellings); fields_next(&at);) {
            left |= keeps_name(model_at(learner, i), criterion, at.value.text);
        }
    }
    return left;
}
