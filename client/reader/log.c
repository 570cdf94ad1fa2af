#include "reader/log.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "lib/internal.h"
#include "reader/decision.h"
#include "reader/dsjson.h"
#include "reader/entries.h"
#include "reader/repeats.h"

enum { LINES_SNIFFED = 20, ENTRIES_SNIFFED = 500, PLACES_NAMED = 10 };

typedef struct {
    size_t count, places[PLACES_NAMED];
} Tally;

struct Log {
    LogOptions options;
    Entries entries;
    bool crowded; /* some entries share a line, as in an array written without line ends */
    size_t count;
    Tally losses[LOSS_COUNT];
    Repeats repeats; /* of the decisions' ids, and of their whole texts */
    Record met;      /* of the ignored fields */
    Text rewritten;
    Field field;
};

bool log_is_entry(const cJSON *entry) {
    return entry && (decision_is(entry) || dsjson_is(entry));
}

static bool is_entry(const cJSON *entry, const Entries *entries) {
    (void)entries;
    return log_is_entry(entry);
}

static bool is_lone_event(const cJSON *entry, const Entries *entries) {
    return entry && !entries->in_list && !decision_is(entry) && dsjson_is(entry);
}

/* Whether any of the first entries passes. A checkpoint may have many on its line. It rewinds. */
static bool sniff(Source *source, bool (*passes)(const cJSON *, const Entries *)) {
    Entries entries = {.source = source};
    Problem shown_later;
    ReadResult result = READ_BAD_ROW;
    bool found = false;
    for (size_t count = 0, lines = 0; count < ENTRIES_SNIFFED && lines < LINES_SNIFFED && !found &&
                                      result != READ_END && result != READ_FAILED;
         count++) {
        size_t last = entries.line;
        result = entries_next(&entries, &shown_later);
        lines += entries.line != last;
        cJSON *entry = result == READ_OK ? cJSON_Parse(entries.text.data) : NULL;
        found = passes(entry, &entries);
        cJSON_Delete(entry);
    }
    entries_finish(&entries);
    source_rewind(source);
    return found;
}

bool log_is_next(Source *source) {
    source_break_json(source, true);
    bool found = sniff(source, is_entry);
    source_break_json(source, false);
    return found;
}

Log *log_open(Source *source, const LogOptions *options) {
    Log *log = memory_check(calloc(1, sizeof *log));
    log->options = *options;
    log->entries.source = source;
    source_break_json(source, true);
    if (options->decisions && sniff(source, is_lone_event)) {
        log->entries.is_aside = dsjson_is_checkpoint;
    }
    Problem shown_later;
    ReadResult result;
    for (size_t last = 0; !log->crowded;) {
        if ((result = entries_next(&log->entries, &shown_later)) == READ_OK) {
            log->crowded = log->entries.line == last;
            last = log->entries.line;
        } else if (result != READ_BAD_ROW) {
            break;
        }
    }
    source_rewind(source);
    log_restart(log);
    return log;
}

void log_close(Log *log) {
    if (log) {
        source_close(log->entries.source);
        entries_finish(&log->entries);
        repeats_finish(&log->repeats);
        record_finish(&log->met);
        coppice_text_finish(&log->rewritten);
        free(log);
    }
}

const char *log_unit(const Log *log) {
    return log->crowded ? "entry" : "line";
}

Source *log_source(const Log *log) {
    return log->entries.source;
}

void log_restart(Log *log) {
    entries_restart(&log->entries);
    repeats_finish(&log->repeats);
    record_clear(&log->met, 0);
    memset(log->losses, 0, sizeof log->losses);
    log->count = 0;
}

/* cJSON's own printer rounds some doubles. False if a number is too large to be one. */
static bool write_json(const cJSON *value, Text *out) {
    char spelling[NUMBER_SIZE];
    bool finite = true, is_object = cJSON_IsObject(value);
    if (cJSON_IsNumber(value)) {
        finite = isfinite(value->valuedouble);
        coppice_text_add(out, finite ? coppice_text_number(value->valuedouble, spelling) : "");
    } else if (cJSON_IsString(value)) {
        coppice_text_quote(out, value->valuestring);
    } else if (is_object || cJSON_IsArray(value)) {
        coppice_text_add(out, is_object ? "{" : "[");
        for (const cJSON *item = value->child; item; item = item->next) {
            if (is_object) {
                coppice_text_quote(out, item->string);
                coppice_text_add(out, ":");
            }
            finite &= write_json(item, out);
            coppice_text_add(out, item->next ? "," : "");
        }
        coppice_text_add(out, is_object ? "}" : "]");
    } else {
        coppice_text_add(out, cJSON_IsNull(value)   ? "null"
                              : cJSON_IsTrue(value) ? "true"
                                                    : "false");
    }
    return finite;
}

static bool leave_out_ignored(Log *log, cJSON *entry) {
    bool changed = false;
    for (size_t i = 0; log->options.ignored && i < log->options.ignored->count; i++) {
        const char *name = record_cell(log->options.ignored, i);
        cJSON *field = cJSON_DetachItemFromObjectCaseSensitive(entry, name);
        if (field && !record_has(&log->met, name)) {
            record_add_exactly(&log->met, name, strlen(name));
        }
        changed |= field != NULL;
        cJSON_Delete(field);
    }
    return changed;
}

/* A log that was delivered at least once has some decisions twice. Without an id, two that are
 * alike may well be two visits. */
static ReadResult check_repeat(Log *log, cJSON *decision, unsigned *losses) {
    const char *id = coppice_json_text(coppice_json_at(decision, "/id"));
    if (!id) {
        return READ_OK;
    }
    uint64_t hash = record_hash(0, id);
    bool same_id = repeats_see(&log->repeats, hash);
    if (repeats_see(&log->repeats, record_hash(hash, log->field.json))) {
        *losses = 1U << LOSS_COPY;
        return READ_END;
    }
    *losses |= (unsigned)same_id << LOSS_SAME_ID;
    return READ_OK;
}

/* An entry that needed no change goes as it was written. */
static ReadResult settle(Log *log, cJSON *entry, bool changed, unsigned *losses, Problem *problem) {
    const LogOptions *options = &log->options;
    if (options->decisions) {
        changed |=
            options->has_default_reward && decision_default_reward(entry, options->default_reward);
        changed |= options->first_is_baseline && decision_default_baseline(entry);
        if (decision_check(entry, problem) != READ_OK) {
            return READ_BAD_ROW;
        }
    }
    coppice_text_cut(&log->rewritten, 0);
    if (changed && !write_json(entry, &log->rewritten)) {
        return problem_bad_row(problem, 0, "a number is too large to be sent");
    }
    memory_check(log->rewritten.failed ? NULL : log);
    const char *json = changed ? log->rewritten.data : log->entries.text.data;
    log->field = (Field){.name = "", .text = json, .json = json, .kind = FIELD_NESTED};
    return options->decisions ? check_repeat(log, entry, losses) : READ_OK;
}

static ReadResult convert(Log *log, const cJSON *line, unsigned *losses, Problem *problem) {
    cJSON *decision = memory_check(cJSON_CreateObject());
    ReadResult result = dsjson_convert(line, decision, losses, problem);
    result = result == READ_OK ? settle(log, decision, true, losses, problem) : result;
    cJSON_Delete(decision);
    return result;
}

static void count_losses(Log *log, unsigned losses, size_t place) {
    for (Loss loss = 0; loss < LOSS_COUNT; loss++) {
        Tally *tally = &log->losses[loss];
        if (losses >> loss & 1 && tally->count++ < PLACES_NAMED) {
            tally->places[tally->count - 1] = place;
        }
    }
}

/* READ_END is for an entry to pass over. */
static ReadResult read_entry(Log *log, size_t place, Problem *problem) {
    const char *text = log->entries.text.data, *fault = text;
    if (*text == '[') {
        count_losses(log, 1U << LOSS_CHECKPOINT, place);
        return READ_END;
    }
    cJSON *entry = cJSON_ParseWithOpts(text, &fault, true);
    if (!entry) {
        return problem_bad_row(problem, 0, "the JSON is not valid near: %.40s",
                               fault - text > 12 ? fault - 12 : text);
    }
    bool changed = leave_out_ignored(log, entry);
    bool foreign = log->options.decisions && !decision_is(entry) && dsjson_is(entry);
    unsigned losses = 0;
    ReadResult result = foreign ? convert(log, entry, &losses, problem)
                                : settle(log, entry, changed, &losses, problem);
    count_losses(log, result == READ_BAD_ROW ? 0 : losses, place);
    cJSON_Delete(entry);
    return result;
}

ReadResult log_next(Log *log, Row *row, Problem *problem) {
    for (;;) {
        ReadResult result = entries_next(&log->entries, problem);
        if (result == READ_FAILED && log->crowded) {
            Problem cause = *problem;
            return problem_fail(problem, 0, "line %zu: %s", cause.line, cause.message);
        }
        if (result == READ_END || result == READ_FAILED) {
            return result;
        }
        size_t place = log->crowded ? ++log->count : log->entries.line;
        if ((double)place < log->options.first) {
            continue;
        }
        result = result == READ_OK ? read_entry(log, place, problem) : result;
        if (result != READ_END) {
            problem->line = place;
            *row = (Row){&log->field, 1, place};
            return result;
        }
    }
}

size_t log_passed_over(const Log *log) {
    size_t count = 0;
    for (Loss loss = 0; loss <= LOSS_LAST_PASSED_OVER; loss++) {
        count += log->losses[loss].count;
    }
    return count;
}

const char *log_never_ignored(const Log *log) {
    for (size_t i = 0; log->options.ignored && i < log->options.ignored->count; i++) {
        if (!record_has(&log->met, record_cell(log->options.ignored, i))) {
            return record_cell(log->options.ignored, i);
        }
    }
    return NULL;
}

void log_notes(const Log *log, ReaderNote *note, void *context) {
    for (Loss loss = 0; loss < LOSS_COUNT; loss++) {
        const Tally *tally = &log->losses[loss];
        Text places = {0};
        for (size_t i = 0; i < tally->count && i < PLACES_NAMED; i++) {
            coppice_text_printf(&places, "%s%zu", i ? ", " : "", tally->places[i]);
        }
        if (tally->count) {
            Problem problem;
            problem_fill(&problem, 0, "%zu %s (%s%s) %s", tally->count,
                         tally->count == 1 ? log_unit(log)
                         : log->crowded    ? "entries"
                                           : "lines",
                         text_string(&places), tally->count > PLACES_NAMED ? ", ..." : "",
                         loss_describe(loss));
            note(context, &problem);
        }
        coppice_text_finish(&places);
    }
}
