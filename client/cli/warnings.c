#include "cli/warnings.h"

#include <string.h>

/* A warning names its input first. A value may hold quotes, so all from the next quote to the last
 * is left out. */
static uint64_t kind_of(const char *text) {
    const char *opened = strncmp(text, "input \"", 7) ? NULL : strchr(text + 7, '"');
    const char *rest = opened ? opened + 1 : text, *first = strchr(rest, '"');
    const char *last = first ? strrchr(first, '"') : NULL;
    uint64_t hash = 0;
    for (const char *at = text; *at; at++) {
        bool in_value =
            (first && at >= first && at <= last) || (at >= rest && strchr("0123456789.-", *at));
        hash = in_value ? hash : record_hash(hash, (char[]){*at, '\0'});
    }
    return hash;
}

bool warnings_admit(Warnings *warnings, const char *text) {
    uint64_t hash = kind_of(text), whole = record_hash(0, text);
    WarningKind *kind = warnings->kinds, *end = kind + warnings->count;
    while (kind < end && kind->hash != hash) {
        kind++;
    }
    if (kind == end && warnings->count < WARNING_KINDS) {
        warnings->count++;
        end++->hash = hash;
    }
    for (size_t i = 0; kind < end && i < kind->count; i++) {
        if (kind->shown[i] == whole) {
            return false;
        }
    }
    if (kind == end || kind->count == WARNINGS_OF_A_KIND) {
        warnings->withheld++;
        return false;
    }
    kind->shown[kind->count++] = whole;
    return true;
}
