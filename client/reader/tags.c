#include "reader/tags.h"

#include <cJSON.h>
#include <string.h>

#include "reader/record.h"

/* In a bracketed list, a quoted tag may hold the separator. Returns where the tag's text ends. */
static const char *add_quoted(Record *tags, const char *at, const char *end) {
    char quote = *at++;
    Text tag = {0};
    for (; at < end && *at != quote; at++) {
        at += *at == '\\' && at + 1 < end;
        coppice_text_append(&tag, at, 1);
    }
    record_add(tags, text_string(memory_check(tag.failed ? NULL : &tag)), tag.size);
    coppice_text_finish(&tag);
    return at + (at < end);
}

static void split(Record *tags, const char *at, const char *separators) {
    const char *end = at + strlen(at);
    bool listed = (*at == '[' && end[-1] == ']') || (*at == '{' && end[-1] == '}');
    for (at += listed, end -= listed; at < end; at++) {
        at += strspn(at, " ");
        if (listed && (*at == '\'' || *at == '"')) {
            at = add_quoted(tags, at, end);
            continue;
        }
        const char *stop = at + strcspn(at, separators);
        stop = stop < end ? stop : end;
        record_add(tags, at, (size_t)(stop - at));
        at = stop;
    }
}

void tags_write(const char *cell, char separator, Text *json) {
    cJSON *array = *cell == '[' ? cJSON_ParseWithOpts(cell, NULL, true) : NULL;
    if (array) {
        cJSON_Delete(array);
        coppice_text_add(json, cell);
        return;
    }
    Record tags = {0};
    split(&tags, cell, separator ? (char[]){separator, '\0'} : ",;|");
    coppice_text_add(json, "[");
    for (size_t i = 0, written = 0; i < tags.count; i++) {
        if (*record_cell(&tags, i)) {
            coppice_text_add(json, written++ ? "," : "");
            coppice_text_quote(json, record_cell(&tags, i));
        }
    }
    coppice_text_add(json, "]");
    record_finish(&tags);
}
