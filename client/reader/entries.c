#include "reader/entries.h"

#include <string.h>

#include "reader/record.h"

static const char PAGE_START[] = "{\"decisions\":[";

void entries_restart(Entries *entries) {
    *entries =
        (Entries){.source = entries->source, .is_aside = entries->is_aside, .text = entries->text};
}

void entries_finish(Entries *entries) {
    coppice_text_finish(&entries->text);
}

static ReadResult take_line(Entries *entries, Problem *problem) {
    ReadResult result = source_next(entries->source, &entries->current, problem);
    entries->at = result == READ_OK ? entries->current.text : NULL;
    return result;
}

/* Passes the string that `at` opens, or the rest of the line if nothing closes it. */
static bool take_string(Entries *entries, bool *has_zero) {
    const char *start = entries->at, *end = start + 1;
    while (*(end += strcspn(end, "\"\\")) == '\\') {
        *has_zero |= !strncmp(end, "\\u0000", 6);
        end += end[1] ? 2 : 1;
    }
    entries->at = end + (*end != '\0');
    coppice_text_append(&entries->text, start, (size_t)(entries->at - start));
    return *end;
}

/* Numbers, words and punctuation. A blank between two values stays, so that 1 2 is not 12. */
static void take_plain(Entries *entries) {
    Text *text = &entries->text;
    size_t size = strcspn(entries->at, "\"{}[] \t,:");
    if (size && text->size && !strchr("{[,:", text->data[text->size - 1])) {
        coppice_text_add(text, " ");
    }
    if (size == 3 && !strncmp(entries->at, "NaN", 3)) { /* how Python writes a missing number */
        coppice_text_add(text, "null");
    } else {
        coppice_text_append(text, entries->at, size ? size : 1);
    }
    entries->at += size ? size : 1;
}

static ReadResult cut_short(const Entries *entries, Problem *problem) {
    return problem_bad_row(problem, entries->line,
                           "the JSON is cut short, or its quotes or brackets do not pair up");
}

/* A writer that died leaves half a line, which must not swallow the lines after it. */
static ReadResult go_on(Entries *entries, Problem *problem) {
    ReadResult result = take_line(entries, problem);
    if (result == READ_END ? !source_is_sample(entries->source)
                           : result == READ_OK && !strncmp(entries->at, "{\"", 2)) {
        return cut_short(entries, problem);
    }
    if (result == READ_OK && entries->text.size > SOURCE_LINE_LIMIT) {
        return problem_fail(problem, entries->line, "the object is longer than 16 MiB");
    }
    return result;
}

/* Reads on until `depth` brackets have closed, or until the object proves to be a page. */
static ReadResult take_object(Entries *entries, size_t depth, Problem *problem) {
    Text *text = &entries->text;
    bool has_zero = false;
    while (depth) {
        char next = *(entries->at += strspn(entries->at, " \t"));
        if (!next) {
            ReadResult result = go_on(entries, problem);
            if (result != READ_OK) {
                return result;
            }
        } else if (next != '"') {
            take_plain(entries);
            depth += (size_t)((next == '{' || next == '[') - (next == '}' || next == ']'));
        } else if (!take_string(entries, &has_zero)) {
            return cut_short(entries, problem);
        }
        memory_check(text->failed ? NULL : text);
        if (next == '[' && !entries->in_list && !strcmp(text_string(text), PAGE_START)) {
            entries->in_list = entries->in_page = true;
            coppice_text_cut(text, 0);
            return READ_OK;
        }
    }
    return has_zero ? problem_bad_row(problem, entries->line,
                                      "it holds \\u0000, which cannot be sent; leave that out")
                    : READ_OK;
}

/* What follows a page's list is its cursor, and no entry. */
static ReadResult end_list(Entries *entries, Problem *problem) {
    ReadResult result = entries->in_page ? take_object(entries, 1, problem) : READ_OK;
    entries->in_list = entries->in_page = false;
    coppice_text_cut(&entries->text, 0);
    return result;
}

/* Moves to the next thing that is not a blank, a comma or a comment. */
static ReadResult find_next(Entries *entries, Problem *problem) {
    while (!entries->at || !*(entries->at += strspn(entries->at, " \t,\x1e"))) {
        ReadResult result = take_line(entries, problem);
        if (result == READ_END && entries->in_list && !source_is_sample(entries->source)) {
            entries->in_list = entries->in_page = false;
            entries->line = entries->current.number;
            return problem_bad_row(problem, entries->line,
                                   "the array is never closed, so the file was cut short");
        }
        if (result != READ_OK) {
            return result;
        }
        entries->at = record_is_remark(entries->at) ? NULL : entries->at;
    }
    entries->line = entries->current.number;
    return READ_OK;
}

/* Leaves the text empty if it passed only the start or the end of a list. */
static ReadResult take_next(Entries *entries, Problem *problem) {
    const char *at = entries->at++;
    if (*at == '{') {
        coppice_text_add(&entries->text, "{");
        return take_object(entries, 1, problem);
    }
    if (*at == ']' && entries->in_list) {
        return end_list(entries, problem);
    }
    if (*at == '[' && !entries->in_list && entries->is_aside && entries->is_aside(at)) {
        coppice_text_add(&entries->text, "[");
        memory_check(entries->text.failed ? NULL : entries);
        entries->at = NULL;
        return READ_OK;
    }
    if (*at == '[' && !entries->in_list && strchr("{]", at[1 + strspn(at + 1, " \t")])) {
        entries->in_list = true;
        return READ_OK;
    }
    entries->at = NULL;
    return problem_bad_row(problem, entries->line,
                           "a JSON object was expected, not \"%.30s\", so the rest of its line "
                           "cannot be read",
                           at);
}

ReadResult entries_next(Entries *entries, Problem *problem) {
    ReadResult result;
    coppice_text_cut(&entries->text, 0);
    do {
        result = find_next(entries, problem);
        result = result == READ_OK ? take_next(entries, problem) : result;
    } while (result == READ_OK && !entries->text.size);
    return result;
}
