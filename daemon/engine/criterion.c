#include "engine/criterion.h"

#include <stdio.h>

#include "base/text.h"

/* Warnings quote only the start of a long value, so that is what is looked for. */
enum { SHORTEST_WORD = 3, SHORTEST_NUMBER = 5, LONGEST_SOUGHT = 64 };

static const char REDACTED[] = "(forgotten)";

void criterion_codec(Criterion *criterion, Codec *codec) {
    codec_u64(codec, &criterion->first);
    codec_u64(codec, &criterion->last);
    codec_slice(codec, &criterion->input);
    fields_codec(&criterion->spellings, codec);
    codec_bool(codec, &criterion->dry_run);
}

static bool is_within(Slice name, Slice outer) {
    return name.size >= outer.size && slice_equal((Slice){name.data, outer.size}, outer) &&
           (name.size == outer.size || name.data[outer.size] == '.');
}

void criterion_bind(Criterion *criterion, const Schema *schema) {
    Slice input = criterion->input;
    criterion->alias[0] = '\0';
    for (uint32_t i = 0; i < schema->declared; i++) {
        size_t size = schema_input_name(schema, i).size;
        if (is_within(input, schema_input_name(schema, i))) {
            snprintf(criterion->alias, sizeof criterion->alias, "%u%.*s", i,
                     (int)(input.size - size), input.data + size);
        }
    }
}

static bool is_or_item_of(Slice name, Slice input) {
    return is_within(name, input) &&
           (name.size == input.size || name_array(name).size == input.size);
}

bool criterion_covers(const Criterion *criterion, Slice name) {
    return is_or_item_of(name, criterion->input);
}

bool criterion_touches(const Criterion *criterion, Slice name) {
    return criterion_covers(criterion, name) || is_within(criterion->input, name);
}

bool criterion_lists(const Criterion *criterion, Slice spelling) {
    for (FieldCursor at = fields_start(&criterion->spellings); fields_next(&at);) {
        if (slice_equal(at.value.text, spelling)) {
            return true;
        }
    }
    return false;
}

/* With an empty `input`, no value is its own. */
static bool has_value(const Criterion *criterion, Slice input, const Fields *x, bool *elsewhere) {
    bool array = x->shape == SHAPE_ARRAY, stray = false;
    uint32_t position = 0;
    for (FieldCursor at = fields_start(x); fields_next(&at); position++) {
        char digits[NUMBER_TEXT_SIZE], room[NUMBER_TEXT_SIZE];
        Slice name = array && !x->names.size
                         ? (Slice){digits, number_format_integer(position, digits)}
                         : at.name;
        bool own = input.size && is_or_item_of(name, input);
        if ((own || at.value.kind == VALUE_TEXT) &&
            criterion_lists(criterion, value_spelling(at.value, room))) {
            if (own) {
                return true;
            }
            stray = true;
        }
    }
    *elsewhere |= stray;
    return false;
}

bool criterion_matches(const Criterion *criterion, const Fields *x, bool *elsewhere) {
    bool aliased = x->shape == SHAPE_ARRAY && criterion->alias[0];
    return has_value(criterion, aliased ? slice_of(criterion->alias) : criterion->input, x,
                     elsewhere);
}

static bool matches_candidates(const Criterion *criterion, Slice bytes, bool *elsewhere) {
    size_t prefix = sizeof CANDIDATE_PREFIX - 1;
    Slice input = criterion->input, names = {0};
    input = candidate_owns(input) ? (Slice){input.data + prefix, input.size - prefix} : (Slice){0};
    Slate slate;
    bool sound = slate_read(bytes, &slate);
    Codec codec = codec_reader(slate.candidates);
    for (uint32_t i = 0; sound && i < slate.count; i++) {
        Candidate candidate = {0};
        candidate_codec(&candidate, &names, &codec);
        bool listed = criterion_lists(criterion, candidate.id);
        if ((listed && criterion_is_of_candidates(criterion)) ||
            has_value(criterion, input, &candidate.x, elsewhere)) {
            return true;
        }
        *elsewhere |= listed && !candidate.numeric;
    }
    return false;
}

bool criterion_matches_example(const Criterion *criterion, const Example *example,
                               bool *elsewhere) {
    bool stray = false;
    bool matches = criterion_matches(criterion, &example->x, &stray) ||
                   (example->slate.size && (matches_candidates(criterion, example->slate, &stray) ||
                                            criterion_is_in(criterion, example->id)));
    *elsewhere |= stray && !matches;
    return matches;
}

static bool is_wordy(char byte) {
    return (byte >= '0' && byte <= '9') || ((byte | 0x20) >= 'a' && (byte | 0x20) <= 'z');
}

static bool is_telling(Slice value) {
    return value.size >= (number_parse(value, &(double){0}) ? SHORTEST_NUMBER : SHORTEST_WORD) &&
           !slice_is(value, "true") && !slice_is(value, "false");
}

/* Its first place in the text, with as much of a long value as follows there; or an empty slice. */
static Slice find_value(Slice text, Slice value) {
    if (text.size == 0) {
        return (Slice){0};
    }
    Slice start = text_cut(value, LONGEST_SOUGHT);
    const char *end = text.data + text.size;
    for (const char *at = text.data;
         at < end && (at = memmem(at, (size_t)(end - at), start.data, start.size)); at++) {
        size_t size = start.size;
        while (size < value.size && at + size < end && at[size] == value.data[size]) {
            size++;
        }
        bool runs_in = at > text.data && is_wordy(at[-1]) && is_wordy(at[0]);
        bool runs_on =
            size == value.size && at + size < end && is_wordy(at[size]) && is_wordy(at[size - 1]);
        if (!runs_in && !runs_on) {
            return (Slice){at, size};
        }
    }
    return (Slice){0};
}

static Slice find_first(const Criterion *criterion, Slice text) {
    Slice first = {0};
    for (FieldCursor at = fields_start(&criterion->spellings); fields_next(&at);) {
        Slice found = find_value(text, at.value.text);
        if (found.size && is_telling(at.value.text) && (!first.size || found.data < first.data)) {
            first = found;
        }
    }
    return first;
}

bool criterion_is_in(const Criterion *criterion, Slice text) {
    return find_first(criterion, text).size;
}

bool criterion_redact(const Criterion *criterion, Slice text, Buffer *out) {
    bool changed = false;
    for (Slice found; (found = find_first(criterion, text)).size; changed = true) {
        size_t before = (size_t)(found.data - text.data);
        buffer_add(out, text.data, before);
        buffer_add_text(out, REDACTED);
        text = (Slice){found.data + found.size, text.size - before - found.size};
    }
    buffer_add_slice(out, text);
    return changed;
}
