#include "algorithms/rules/wording.h"

#include "base/json.h"
#include "data/timestamp.h"

Wording wording_start(const Schema *schema, Buffer *out) {
    json_put_open(out, "conditions", '[');
    return (Wording){.schema = schema, .out = out};
}

static bool is_plain(Slice word) {
    for (size_t i = 0; i < word.size; i++) {
        unsigned char byte = (unsigned char)word.data[i];
        if (byte <= ' ' || strchr(",{}\"<>", byte)) {
            return false;
        }
    }
    return word.size && !slice_is(word, "null");
}

/* Quotes a name or level that could be taken for part of the rule's own grammar. */
static void add_word(Buffer *text, Slice word) {
    if (is_plain(word)) {
        buffer_add_slice(text, word);
        return;
    }
    Buffer quoted = {0};
    json_string(&quoted, word);
    buffer_add_slice(text, buffer_slice(&quoted));
    text->failed |= quoted.failed;
    buffer_finish(&quoted);
}

static void add_subject(Wording *wording, const Condition *condition) {
    Slice name = schema_input_name(wording->schema, condition->input);
    json_put_string(wording->out, "input", name);
    if (condition->aspect != ASPECT_HOUR && condition->aspect != ASPECT_WEEKDAY) {
        add_word(&wording->text, name);
        return;
    }
    const char *part = condition->aspect == ASPECT_HOUR ? "hour" : "weekday";
    json_put_text(wording->out, "part", part);
    buffer_printf(&wording->text, "%s(", part);
    add_word(&wording->text, name);
    buffer_add_byte(&wording->text, ')');
}

static void add_cut(Buffer *text, const char *before, const Condition *bound, const char *after) {
    char digits[NUMBER_TEXT_SIZE];
    number_format(bound->cut, digits);
    buffer_printf(text, "%s%s%s", before, digits, after);
}

static void add_range(Wording *wording, const Condition *condition, const Condition *opposite) {
    const Condition *above = condition->negated ? opposite : condition;
    const Condition *at_most = condition->negated ? condition : opposite;
    if (above && at_most) {
        add_cut(&wording->text, "", above, " < ");
    }
    add_subject(wording, condition);
    if (at_most) {
        add_cut(&wording->text, " <= ", at_most, "");
    } else {
        add_cut(&wording->text, " > ", above, "");
    }
    json_put_number(wording->out, "above", above ? above->cut : NAN);
    json_put_number(wording->out, "at_most", at_most ? at_most->cut : NAN);
}

static void add_list(Wording *wording, const Condition *condition) {
    const Input *input = &wording->schema->inputs[condition->input];
    add_subject(wording, condition);
    buffer_add_text(&wording->text, condition->negated ? " not in {" : " in {");
    json_put_open(wording->out, condition->negated ? "not_in" : "in", '[');
    const char *separator = "";
    for (BitCursor at = bits_start(condition->listed, CODE_WORDS); bits_next(&at);) {
        buffer_add_text(&wording->text, separator);
        separator = ", ";
        if (at.bit < CODE_FIRST) {
            json_null(wording->out);
            buffer_add_text(&wording->text, "null");
            continue;
        }
        Slice word = condition->aspect == ASPECT_WEEKDAY
                         ? slice_of(timestamp_weekdays[at.bit - CODE_FIRST])
                         : dictionary_word(&input->words, at.bit - CODE_FIRST);
        json_string(wording->out, word);
        add_word(&wording->text, word);
    }
    json_close(wording->out, ']');
    buffer_add_byte(&wording->text, '}');
}

void wording_add(Wording *wording, const Condition *condition, const Condition *opposite) {
    if (wording->text.size) {
        buffer_add_text(&wording->text, " and ");
    }
    json_open(wording->out, '{');
    if (aspect_is_ordered(condition->aspect)) {
        add_range(wording, condition, opposite);
    } else {
        add_list(wording, condition);
    }
    json_close(wording->out, '}');
}

void wording_finish(Wording *wording) {
    json_close(wording->out, ']');
    json_put_string(wording->out, "rule",
                    wording->text.size ? buffer_slice(&wording->text) : slice_of("always"));
    wording->out->failed |= wording->text.failed;
    buffer_finish(&wording->text);
}
