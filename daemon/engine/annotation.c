#include "engine/annotation.h"

enum { EXPLAINED_TERMS = 12 };

void annotation_finish(Annotation *annotation) {
    if (annotation->heap.blocks) {
        heap_finish(&annotation->heap);
        buffer_finish(&annotation->names);
        buffer_finish(&annotation->terms);
        buffer_finish(&annotation->further);
    }
    if (annotation->ignored.data || annotation->warnings.data || annotation->sentence.data) {
        buffer_finish(&annotation->ignored);
        buffer_finish(&annotation->warnings);
        buffer_finish(&annotation->sentence);
    }
}

static void add_string(Buffer *list, Slice text) {
    codec_slice(&(Codec){.out = list}, &text);
}

static void word_remarks(Annotation *annotation, const Binder *binder, Slice candidate) {
    Buffer *sentence = &annotation->sentence;
    for (uint32_t i = 0; i < binder->remark_count; i++) {
        sentence->size = 0;
        if (candidate.size) {
            buffer_printf(sentence, "candidate \"%.*s\": ", (int)candidate.size, candidate.data);
        }
        remark_word(&binder->remarks[i], sentence);
        add_string(&annotation->warnings, buffer_slice(sentence));
    }
    if (binder->remarks_left_out) {
        sentence->size = 0;
        buffer_printf(sentence, "%u more warnings are left out", binder->remarks_left_out);
        add_string(&annotation->warnings, buffer_slice(sentence));
    }
}

bool annotation_note(Annotation *annotation, const Model *model, bool predicting, Answer *answer) {
    const Binder *binder = &model->binder;
    bool unfamiliar = predicting && !binder->familiar;
    if (!unfamiliar && !binder->remark_count && !binder->remarks_left_out) {
        return true;
    }
    annotation->ignored.size = annotation->warnings.size = 0;
    for (uint32_t i = 0; unfamiliar && i < binder->count; i++) {
        if (binder_ignores(binder, &model->schema, &binder->slots[i])) {
            add_string(&annotation->ignored, binder->slots[i].name);
        }
    }
    word_remarks(annotation, binder, (Slice){0});
    answer->ignored = buffer_slice(&annotation->ignored);
    answer->warnings = buffer_slice(&annotation->warnings);
    answer->parts |= answer->ignored.size || answer->warnings.size ? ANSWER_NOTES : 0;
    return !annotation->ignored.failed && !annotation->warnings.failed &&
           !annotation->sentence.failed;
}

static void open_notes(Annotation *annotation, Answer *answer) {
    if (!(answer->parts & ANSWER_NOTES)) {
        annotation->warnings.size = 0;
        answer->ignored = (Slice){0};
    }
    answer->parts |= ANSWER_NOTES;
}

bool annotation_warn(Annotation *annotation, const char *sentence, Answer *answer) {
    open_notes(annotation, answer);
    add_string(&annotation->warnings, slice_of(sentence));
    answer->warnings = buffer_slice(&annotation->warnings);
    return !annotation->warnings.failed;
}

bool annotation_note_candidate(Annotation *annotation, const Model *model, Slice id,
                               Answer *answer) {
    open_notes(annotation, answer);
    word_remarks(annotation, &model->candidate.binder, id);
    answer->warnings = buffer_slice(&annotation->warnings);
    return !annotation->warnings.failed && !annotation->sentence.failed;
}

/* Copies a column of the table into the next part, and returns whether any of it is not zero. */
static bool take_part(Annotation *annotation, size_t column, size_t columns, uint32_t width,
                      size_t place) {
    bool any = false;
    for (uint32_t i = 0; i < width; i++) {
        annotation->parts[place * width + i] = annotation->table[i * columns + column];
        any |= annotation->table[i * columns + column] != 0;
    }
    return any;
}

/* An input is shown if the example has it, or if it counts though it is missing. */
static void gather_parts(Annotation *annotation, const Model *model, Explanation *explanation) {
    uint32_t inputs = schema_input_count(&model->schema);
    const Cell *cell = model->binder.row.cells, *end = cell + model->binder.row.count;
    const char *own = model->algorithm->own_input;
    take_part(annotation, inputs + 1, inputs + 2, explanation->width, 0);
    for (uint32_t input = 0; input <= inputs; input++) {
        bool present = cell < end && cell->input == input;
        cell += present;
        if (take_part(annotation, input, inputs + 2, explanation->width, explanation->count + 1) ||
            present) {
            Slice name = input < inputs ? schema_input_name(&model->schema, input)
                                        : slice_of(own ? own : "(other)");
            add_string(&annotation->names, name);
            explanation->count++;
        }
    }
}

bool annotation_explain(Annotation *annotation, const Model *model, Answer *answer) {
    const Prediction *prediction = &answer->prediction;
    Explanation *explanation = &answer->explanation;
    answer->parts |= ANSWER_EXPLANATION;
    *explanation = (Explanation){0};
    if (prediction->count == 0) {
        return true;
    }
    /* A row for each number explained: every input, the algorithm's own, then the base. */
    bool labelled = model->outputs.labelled;
    uint32_t width = explanation->width = labelled ? 1 : prediction->count;
    size_t columns = schema_input_count(&model->schema) + 2;
    if (!HEAP_RESERVE(&annotation->heap, annotation->table, width * columns) ||
        !HEAP_RESERVE(&annotation->heap, annotation->parts, width * columns)) {
        return false;
    }
    memset(annotation->table, 0, width * columns * sizeof *annotation->table);
    TermEffect strongest[EXPLAINED_TERMS];
    Ranking ranking = {.list = strongest, .room = EXPLAINED_TERMS};
    explanation->has_terms = model->algorithm->explain_terms && model->binder.row.term_count;
    for (uint32_t i = 0; i < width; i++) {
        double *row = annotation->table + i * columns;
        uint32_t output = labelled ? prediction->best : i;
        row[columns - 1] = model->algorithm->explain(model->state, &model->binder.row, output, row);
        if (explanation->has_terms) {
            model->algorithm->explain_terms(model->state, &model->binder.row, output, &ranking);
        }
    }
    annotation->names.size = annotation->terms.size = annotation->further.size = 0;
    for (uint32_t i = 0; i < ranking.count; i++) {
        term_effect_codec(&strongest[i], &(Codec){.out = &annotation->terms});
    }
    gather_parts(annotation, model, explanation);
    if (model->algorithm->explain_further) {
        model->algorithm->explain_further(model->state, &model->binder.row, &annotation->further);
    }
    explanation->names = buffer_slice(&annotation->names);
    explanation->values = annotation->parts;
    explanation->terms = buffer_slice(&annotation->terms);
    explanation->further = buffer_slice(&annotation->further);
    return !annotation->names.failed && !annotation->terms.failed && !annotation->further.failed;
}
