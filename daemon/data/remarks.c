#include "data/remarks.h"

#include "base/text.h"
#include "data/schema.h"

enum { SHOWN_BYTES = 80 };

void remark_set_known(Remark *remark, Slice known) {
    known = text_cut(known, SHOWN_BYTES);
    *(char *)mempcpy(remark->known, known.data, known.size) = '\0';
}

static void word_value(const Remark *remark, Buffer *out) {
    char room[NUMBER_TEXT_SIZE];
    Slice whole = value_spelling(remark->value, room), shown = text_cut(whole, SHOWN_BYTES);
    const char *quote = remark->value.kind == VALUE_TEXT ? "\"" : "";
    buffer_printf(out, "%s%.*s%s%s", quote, (int)shown.size, shown.data,
                  shown.size < whole.size ? "..." : "", quote);
}

static void word_consequence(const Remark *remark, Buffer *out) {
    char room[NUMBER_TEXT_SIZE];
    switch (remark->cause) {
    case REMARK_LENIENT_NUMBER:
        number_format(remark->number, room);
        buffer_printf(out, ", which was read as %s; send it as a JSON number", room);
        break;
    case REMARK_NOT_A_NUMBER:
        buffer_add_text(out,
                        ", which is not a number as its other values are, so it is not read "
                        "as a quantity; send a JSON number, or null if it is missing; if they are "
                        "all codes, declare the input a category");
        break;
    case REMARK_NOT_A_TIME:
        buffer_add_text(out, ", which is not a time as its other values are; send one such as "
                             "\"2024-05-17T09:30:00+02:00\", or null if it is missing");
        break;
    case REMARK_NOT_A_LEVEL:
        buffer_add_text(out, ", but has only had other kinds of value, so nothing is known of it; "
                             "if it is a level, declare the input a category");
        break;
    case REMARK_COMPACT_DATE:
        buffer_add_text(out, ", which was read as Unix seconds, in 1970; if it is a date, send it "
                             "with dashes, as \"2024-05-17\"");
        break;
    case REMARK_UNSEEN_LEVEL:
        buffer_add_text(out, ", a level that has not been learned from, so it has no effect of "
                             "its own; check its spelling");
        break;
    case REMARK_LOCAL_DATE:
        buffer_add_text(out, ", which was not read as a time, since the order of day and month "
                             "varies; if it is a date, send the year first, as \"2024-05-17\"");
        break;
    case REMARK_FORMATTED_NUMBER:
        buffer_add_text(out, ", which was not read as a quantity; if it is one, send a JSON "
                             "number, in ASCII digits with no unit or thousands separator");
        break;
    case REMARK_LONG_INTEGER:
        buffer_add_text(out, ", which is too large to be read exactly; if it is an id, quote it");
        break;
    default:
        buffer_printf(out,
                      ", a new %s that differs from \"%s\" only by case, spaces or the spelling of "
                      "a number; if they are the same, always send one spelling",
                      remark->cause == REMARK_SIMILAR_LABEL ? "class" : "level", remark->known);
    }
}

void remark_word(const Remark *remark, Buffer *out) {
    int size = (int)remark->name.size;
    if (remark->cause == REMARK_SIMILAR_LABEL || remark->cause == REMARK_WILD_TARGET) {
        buffer_add_text(out, "y ");
    } else {
        buffer_printf(out, "input \"%.*s\" ", size, remark->name.data);
    }
    if (remark->cause == REMARK_QUOTED_NUMBER) {
        buffer_printf(out,
                      "is a quoted number, read as a quantity; if it is an id or a code, declare "
                      "it in inputs as {\"name\": \"%.*s\", \"type\": \"category\"}",
                      size, remark->name.data);
    } else if (remark->cause == REMARK_QUOTED_ITEM) {
        buffer_printf(
            out,
            "is a quoted number, read as a quantity and as a tag; if its list is a set of "
            "ids, declare it in inputs as {\"name\": \"%.*s\", \"type\": \"tags\"}",
            (int)name_array(remark->name).size, remark->name.data);
    } else if (remark->cause == REMARK_LIST_OF_CODES) {
        buffer_printf(
            out,
            "is a list of whole numbers whose length varies, read by position; if it is a "
            "set of ids, declare it in inputs as {\"name\": \"%.*s\", \"type\": \"tags\"}",
            size, remark->name.data);
    } else if (remark->cause == REMARK_NESTED) {
        buffer_add_text(out, "takes single values, but got a list or object, whose items are read "
                             "as other inputs; send one value, or declare it tags");
    } else if (remark->cause == REMARK_WILD_TARGET) {
        buffer_add_text(out, "is over 100 deviations from the mean, so it was scored but not "
                             "learned; check its units, and leave out examples without a target. "
                             "If such targets go on coming, they will be learned");
    } else if (remark->cause == REMARK_FIRST_KEY) {
        buffer_add_text(out,
                        "and all later new names are read as keys of \"" OTHER_KEYS "\", as "
                        "suits a bag of words; declare any that should be an input of its own");
    } else if (remark->cause == REMARK_TEXT_CUT) {
        buffer_printf(out,
                      "was read only in part, since an example's texts are read up to %d different "
                      "words; send the part that matters most first",
                      LIMIT_LATER_WORDS);
    } else {
        buffer_add_text(out, "got ");
        word_value(remark, out);
        word_consequence(remark, out);
    }
}
