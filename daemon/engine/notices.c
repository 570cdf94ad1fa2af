#include "engine/notices.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/text.h"

void notices_add(Buffer *effects, NoticeKind kind, uint64_t step, Slice subject, const char *format,
                 ...) {
    static const char MORE[] = "...";
    char detail[NOTICE_DETAIL_BYTES + 1];
    va_list arguments;
    va_start(arguments, format);
    int size = vsnprintf(detail, sizeof detail, format, arguments);
    va_end(arguments);
    if (size > NOTICE_DETAIL_BYTES) {
        memcpy(detail + text_cut(slice_of(detail), sizeof detail - sizeof MORE).size, MORE,
               sizeof MORE);
    }
    effects_add(effects,
                &(Effect){EFFECT_NOTICE, .notice = {kind, step, subject, slice_of(detail)}});
}

static void start_phrase(Buffer *list, const char *before, Slice name, const char *after) {
    Slice shown = text_cut(name, 80);
    buffer_printf(list, "%s%s%.*s%s", list->size ? "; " : "", before, SLICE_ARGS(shown), after);
}

/* Values are written apart, since the JSON writer would put a comma before one. */
static void describe_values(Slice name, const Fields *before, const Fields *after, Buffer *list) {
    Buffer old = {0}, new = {0};
    fields_write_json(before, &old);
    fields_write_json(after, &new);
    if (!slice_equal(buffer_slice(&old), buffer_slice(&new))) {
        start_phrase(list, "", name, " from ");
        buffer_add_slice(list, buffer_slice(&old));
        buffer_add_text(list, " to ");
        buffer_add_slice(list, buffer_slice(&new));
    }
    list->failed |= old.failed || new.failed;
    buffer_finish(&old);
    buffer_finish(&new);
}

void notices_describe_value(Slice name, Value before, Value after, Buffer *list) {
    Draft drafts[2] = {0};
    draft_value(&drafts[0], before);
    draft_value(&drafts[1], after);
    Fields old = draft_fields(&drafts[0], SHAPE_SCALAR),
           new = draft_fields(&drafts[1], SHAPE_SCALAR);
    describe_values(name, &old, &new, list);
    for (size_t i = 0; i < COUNT_OF(drafts); i++) {
        list->failed |= draft_failed(&drafts[i]);
        draft_finish(&drafts[i]);
    }
}

void notices_describe_flag(const char *name, bool before, bool after, Buffer *list) {
    notices_describe_value(slice_of(name), value_bool(before), value_bool(after), list);
}

static void describe_params(const Model *model, const Fields *sent, Buffer *list) {
    Draft draft = {0};
    params_list(model->algorithm->params, model->setup.task, &model->params, false, &draft);
    Fields held = draft_fields(&draft, SHAPE_OBJECT);
    for (FieldCursor at = fields_start(sent); fields_next(&at);) {
        Value before = {0};
        for (FieldCursor old = fields_start(&held); fields_next(&old);) {
            before = slice_equal(old.name, at.name) ? old.value : before;
        }
        notices_describe_value(at.name, before, at.value, list);
    }
    list->failed |= draft_failed(&draft);
    draft_finish(&draft);
}

static void describe_inputs(const Schema *schema, Slice packed, Buffer *list) {
    for (Codec codec = codec_reader(packed); codec_ok(&codec) && codec_left(&codec);) {
        Declaration declaration = {0};
        declaration_codec(&declaration, &codec);
        uint32_t input = dictionary_find(&schema->names, declaration.name);
        const char *type = input_type_names[declaration.type];
        if (input != NONE && schema->inputs[input].type != declaration.type) {
            start_phrase(list, "input \"", declaration.name, "\" from ");
            buffer_printf(list, "%s to %s", input_type_names[schema->inputs[input].type], type);
        } else if (input == NONE || declaration.levels.count) {
            start_phrase(list, "input \"", declaration.name, "\" declared as ");
            buffer_add_text(list, type);
        }
    }
}

void notices_describe_change(const Model *model, const Definition *change, Buffer *list) {
    describe_params(model, &change->params, list);
    if (change->default_y.shape != SHAPE_NONE) {
        describe_values(slice_of("default_y"), &model->default_y, &change->default_y, list);
    }
    describe_inputs(&model->schema, change->inputs, list);
}
