#include "cli/intake.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "reader/name.h"

enum { NAMES_SHOWN = 20, ROWS_SEARCHED = 1000 };

const char *intake_unit(const Intake *intake) {
    return intake->log ? log_unit(intake->log) : "line";
}

static void tell(const Intake *intake, const Problem *problem, bool is_error) {
    char place[32] = "";
    if (problem->line) {
        snprintf(place, sizeof place, ", %s %zu", intake_unit(intake), problem->line);
    }
    (is_error ? print_error : print_note)("%s%s: %s", intake->label, place, problem->message);
}

static void intake_note(void *intake, const Problem *note) {
    tell(intake, note, false);
}

Exit intake_fail(const Intake *intake, const Problem *problem) {
    tell(intake, problem, true);
    return EXIT_BAD_INPUT;
}

static void add_all(Record *to, const Record *from) {
    for (size_t i = 0; i < from->count; i++) {
        record_add(to, record_cell(from, i), strlen(record_cell(from, i)));
    }
}

/* Leaves `separator` as it is if the option was not given. */
static Exit choose_separator(const char *given, const char *option, char *separator) {
    if (!given) {
        return EXIT_OK;
    }
    if (!strcmp(given, "tab") || !strcmp(given, "\\t") || !strcmp(given, "space")) {
        *separator = *given == 's' ? ' ' : '\t';
    } else if (strlen(given) == 1 && *given != '"') {
        *separator = *given;
    } else {
        return fail(EXIT_USAGE, "%s takes one character, \"tab\" or \"space\"", option);
    }
    return EXIT_OK;
}

/* A later file may spell a column in another case, and should still reach the same input. The
 * targets go first, since the search for the header tries only the first few names. */
static void gather_names(Intake *intake) {
    const Record *values = intake->session->arguments.values;
    Known *known = &intake->known;
    add_all(&known->roles[ROLE_VERBATIM], &values[OPT_ID_COLUMN]);
    add_all(&known->roles[ROLE_VERBATIM], &values[OPT_IGNORE]);
    add_all(&known->roles[ROLE_TIME], &values[OPT_TIME_COLUMN]);
    add_all(&known->roles[ROLE_TIME], &values[OPT_LABEL_TIME_COLUMN]);
    add_all(&intake->expected, &values[OPT_TARGET]);
    add_all(&intake->expected, &known->names);
    if (known_has_class(known, "NA") || record_has(&values[OPT_CLASSES], "NA")) {
        add_all(&known->na, &values[OPT_TARGET]);
    }
}

/* It takes `source` over, unless it fails for an option. */
static Exit open_reader(Intake *intake, Source **source) {
    const Session *session = intake->session;
    const Record *values = session->arguments.values;
    const char *format = session_option(session, OPT_FORMAT);
    const char *decimal = session_option(session, OPT_DECIMAL);
    const char *dates = session_option(session, OPT_DATES);
    ReaderOptions options = {
        .format = !format          ? FORMAT_AUTO
                  : *format == 'j' ? FORMAT_JSON_LINES
                                   : FORMAT_TABLE,
        .dialect = {.separator = format && !strcmp(format, "tsv") ? '\t' : 0,
                    .literal_quotes = session_option(session, OPT_LITERAL_QUOTES)},
        .dates = !dates          ? ORDER_UNKNOWN
                 : *dates == 'd' ? ORDER_DAY_FIRST
                                 : ORDER_MONTH_FIRST,
        .decimal = !decimal          ? 0
                   : *decimal == 'c' ? ','
                                     : '.',
        .missing = session_option(session, OPT_MISSING),
        .header_line = (size_t)fmin(options_number(&session->arguments, OPT_HEADER_LINE, 0), 1e15),
        .columns = &values[OPT_COLUMNS],
        .expected = &intake->expected,
        .targets = &values[OPT_TARGET],
        .roles = intake->known.roles,
        .knows_na = &intake->known.na};
    CHECK(choose_separator(session_option(session, OPT_SEPARATOR), "--separator",
                           &options.dialect.separator));
    CHECK(choose_separator(session_option(session, OPT_TAG_SEPARATOR), "--tag-separator",
                           &options.tag_separator));
    Problem problem;
    intake->reader = reader_adopt(*source, &options, &problem);
    *source = NULL;
    if (!intake->reader || reader_survey(intake->reader, &problem) != READ_OK) {
        return intake_fail(intake, &problem);
    }
    return EXIT_OK;
}

static bool is_unsplit(const Record *names) {
    return names->count == 1 && strpbrk(record_cell(names, 0), ",;\t ");
}

/* Why a table's columns may not be the ones that its user sees. */
static const char *doubt_about(const Record *names) {
    if (!is_unsplit(names)) {
        return " (if those are not its names, see --columns and --header-line)";
    }
    if (strpbrk(record_cell(names, 0), ",;\t")) {
        return " (each row is one cell: see --separator, or if whole rows are in quotes, split "
               "them into columns in the spreadsheet and save again)";
    }
    return " (each row is one cell: if single spaces part the cells, add --separator space; if "
           "they are aligned, export the table as CSV)";
}

/* `lead` and `name` begin the message, which goes on to list the columns. */
static Exit fail_with_columns(const Intake *intake, Exit status, const char *lead,
                              const char *name) {
    const Record *names = reader_names(intake->reader);
    const char *nearest = name && !is_unsplit(names) ? print_nearest(names, name) : NULL;
    Text text = {0};
    coppice_text_printf(&text, name ? "%s \"%s\"" : "%s", lead, name);
    if (nearest) {
        coppice_text_printf(&text, " (did you mean \"%s\"?)", nearest);
    }
    for (size_t i = 0; i < names->count && i < NAMES_SHOWN; i++) {
        coppice_text_printf(&text, "%s%.40s",
                            i ? ", " : "; its columns are: ", record_cell(names, i));
    }
    print_error("%s: %s%s%s", intake->label, text_string(&text),
                names->count > NAMES_SHOWN ? ", ..." : "",
                nearest || reader_is_json(intake->reader) ? "" : doubt_about(names));
    coppice_text_finish(&text);
    return status;
}

static Exit find_columns(const Intake *intake, Option option, Record *found) {
    const Record *asked = &intake->session->arguments.values[option];
    const Record *names = reader_names(intake->reader);
    /* A key may turn up later in a stream of JSON, as labels often do. */
    bool may_come = reader_is_json(intake->reader) && reader_is_sample(intake->reader);
    for (size_t i = 0; i < asked->count; i++) {
        const char *name = record_cell(asked, i);
        size_t at = *name ? name_find(names, name) : SIZE_MAX;
        if (at == SIZE_MAX && !may_come) {
            return fail_with_columns(intake, EXIT_BAD_INPUT, "there is no column", name);
        }
        name = at == SIZE_MAX ? name : record_cell(names, at);
        record_add(found, name, strlen(name));
    }
    return EXIT_OK;
}

bool intake_is_input(const Intake *intake, const char *name) {
    return *name && !record_has(&intake->targets, name) && !record_has(&intake->id, name) &&
           !record_has(&intake->time, name) && !record_has(&intake->label_time, name) &&
           !record_has(&intake->weight, name) && !record_has(&intake->ignored, name);
}

/* Flat records may have columns named x and y too, but their x is no object or array. */
static bool holds_whole_rows(const Intake *intake) {
    Row row;
    Problem shown_later;
    ReadResult result;
    while ((result = reader_next(intake->reader, &row, &shown_later)) == READ_BAD_ROW) {
    }
    const Field *x = result == READ_OK ? row_field(&row, "x") : NULL;
    bool whole =
        x ? x->kind == FIELD_NESTED
          : result == READ_OK && intake->learns && row_field(&row, "id") && row_field(&row, "y");
    reader_rewind(intake->reader);
    return whole;
}

/* A wrong file, or one without a header, would otherwise get the same guess for every row. */
static bool shares_an_input(const Intake *intake) {
    const Record *names = reader_names(intake->reader);
    for (size_t i = 0; i < names->count; i++) {
        if (record_has(&intake->expected, record_cell(names, i))) {
            return true;
        }
    }
    return !intake->expected.count || reader_is_json(intake->reader);
}

static Exit assign_columns(Intake *intake) {
    CHECK(find_columns(intake, OPT_TARGET, &intake->targets));
    CHECK(find_columns(intake, OPT_KEEP, &intake->kept_names));
    CHECK(find_columns(intake, OPT_ID_COLUMN, &intake->id));
    CHECK(find_columns(intake, OPT_TIME_COLUMN, &intake->time));
    CHECK(find_columns(intake, OPT_LABEL_TIME_COLUMN, &intake->label_time));
    CHECK(find_columns(intake, OPT_WEIGHT_COLUMN, &intake->weight));
    CHECK(find_columns(intake, OPT_IGNORE, &intake->ignored));
    intake->whole_rows =
        reader_is_json(intake->reader) && !intake->targets.count && holds_whole_rows(intake);
    if (intake->learns && intake->whole_rows) {
        record_add(&intake->targets, "y", 1);
    } else if (intake->learns && !intake->targets.count) {
        return fail_with_columns(intake, EXIT_USAGE, "say what to predict with --target COLUMN",
                                 NULL);
    } else if (!intake->learns && !shares_an_input(intake)) {
        return fail_with_columns(intake, EXIT_BAD_INPUT, "no column is an input of the learner",
                                 NULL);
    }
    return EXIT_OK;
}

static void add_keys(Record *keys, const char *json) {
    cJSON *x = cJSON_Parse(json);
    for (const cJSON *member = x ? x->child : NULL; member && member->string;
         member = member->next) {
        if (keys->count < ROWS_SEARCHED && !record_has(keys, member->string)) {
            record_add_exactly(keys, member->string, strlen(member->string));
        }
    }
    cJSON_Delete(x);
}

/* Where each line has an "x", its keys in the first rows stand for the columns. */
static void gather_keys(const Intake *intake, Record *keys) {
    Row row;
    Problem shown_later;
    for (size_t i = 0;
         i < ROWS_SEARCHED && reader_next(intake->reader, &row, &shown_later) == READ_OK; i++) {
        const Field *x = row_field(&row, "x");
        add_keys(keys, x ? x->json : NULL);
    }
    reader_rewind(intake->reader);
}

/* Late labels bring no inputs, and an array has no names. */
static void note_absent_inputs(const Intake *intake) {
    if (!intake->known.learner || (intake->learns && (intake->id.count || intake->whole_rows))) {
        return;
    }
    const Record *names = reader_names(intake->reader);
    Record filled = {0};
    if (intake->whole_rows) {
        gather_keys(intake, &filled);
    }
    for (size_t i = 0; i < names->count && !intake->whole_rows; i++) {
        const Column *column = reader_column(intake->reader, i);
        const char *name = record_cell(names, i);
        bool all_empty = !column->present && column->empty > 1;
        if (!all_empty && intake_is_input(intake, name)) {
            record_add_exactly(&filled, name, strlen(name));
        }
    }
    if (filled.count && filled.count != ROWS_SEARCHED) {
        known_note_absent(&intake->known, &filled, intake->label);
    }
    record_finish(&filled);
}

static Exit open_source(Intake *intake, const char *path, Source **source) {
    Problem problem;
    intake->label = strcmp(path, "-") ? path : "standard input";
    *source = source_open(path, session_option(intake->session, OPT_ENCODING), &problem);
    return *source ? EXIT_OK : intake_fail(intake, &problem);
}

static void open_log(Intake *intake, Source *source, EntryKind kind) {
    const Session *session = intake->session;
    LogOptions options = {
        .decisions = kind == ENTRIES_DECISIONS,
        .ignored = kind == ENTRIES_PICKS ? NULL : &session->arguments.values[OPT_IGNORE],
        .first = options_number(&session->arguments, OPT_FROM_LINE, 0),
        .has_default_reward = session_option(session, OPT_DEFAULT_REWARD),
        .default_reward = options_number(&session->arguments, OPT_DEFAULT_REWARD, 0),
        .first_is_baseline = session_option(session, OPT_FIRST_BASELINE)};
    intake->log = log_open(source, &options);
}

Exit intake_open_entries(Intake *intake, Session *session, const char *path, EntryKind kind) {
    *intake = (Intake){.session = session, .learns = true};
    Source *source;
    CHECK(open_source(intake, path, &source));
    open_log(intake, source, kind);
    return EXIT_OK;
}

static Exit refuse_options(const Intake *intake, OptionSet options, const char *reason) {
    for (Option option = 0; option < OPT_URL; option++) {
        if (options >> option & 1 && session_option(intake->session, option)) {
            return fail(EXIT_USAGE, "--%s %s", options_name(option), reason);
        }
    }
    return EXIT_OK;
}

/* Settles whether the file is for a choice learner, and that the options and the learner agree. */
static Exit find_kind(const Intake *intake, Source *source, bool *is_log) {
    const Session *session = intake->session;
    const char *own = coppice_json_text(coppice_json_at(intake->known.learner, "/task"));
    const char *asked = session_option(session, OPT_TASK);
    *is_log = (own && !strcmp(own, "choice")) || (asked && !strcmp(asked, "choice")) ||
              (intake->learns && !session_option(session, OPT_TARGET) && log_is_next(source));
    if (!*is_log) {
        return refuse_options(intake, WITH_RANGE(DEFAULT_REWARD, FIRST_BASELINE),
                              "is for a log of decisions, which this file is not");
    }
    if (own && (strcmp(own, "choice") != 0 || (asked && strcmp(own, asked) != 0))) {
        return fail(EXIT_FAILED, "%s exists, and its task is %s%s", session->name, own,
                    asked ? "" : "; a log of decisions needs a choice learner");
    }
    if (asked && strcmp(asked, "choice") != 0) {
        return fail(EXIT_USAGE, "%s is a log of decisions, so its task is choice", intake->label);
    }
    if (!strcmp(session->arguments.command->name, "replay")) {
        return fail(EXIT_USAGE, "replay is for late labels; for a log of decisions, see: coppice "
                                "evaluate --help");
    }
    return refuse_options(intake,
                          WITH(TARGET) | WITH(CLASSES) | WITH_RANGE(ID_COLUMN, QUANTILES) |
                              (WITH_RANGE(SEPARATOR, COLUMNS) & ~WITH(ENCODING)),
                          "does not apply to a choice learner's files, which hold the JSON of its "
                          "calls; see: man coppice");
}

static Exit open_rows(Intake *intake, Source **source) {
    bool is_log = false;
    CHECK(find_kind(intake, *source, &is_log));
    if (is_log) {
        open_log(intake, *source, intake->learns ? ENTRIES_DECISIONS : ENTRIES_CALLS);
        *source = NULL;
        return EXIT_OK;
    }
    gather_names(intake);
    CHECK(open_reader(intake, source));
    CHECK(assign_columns(intake));
    reader_notes(intake->reader, intake_note, intake);
    note_absent_inputs(intake);
    return EXIT_OK;
}

Exit intake_open(Intake *intake, Session *session, bool learns) {
    *intake = (Intake){.session = session, .learns = learns};
    const char *path = intake->session->arguments.operands[1];
    if (!path && isatty(STDIN_FILENO)) {
        return fail(EXIT_USAGE,
                    "\"%s\" is taken as the learner's name; name a file after it, or pipe rows in; "
                    "see: coppice %s --help",
                    session->name, intake->session->arguments.command->name);
    }
    Source *source;
    CHECK(known_fetch(&intake->known, session, learns));
    CHECK(open_source(intake, path ? path : "-", &source));
    Exit status = open_rows(intake, &source);
    source_close(source);
    return status;
}

ReadResult intake_next(const Intake *intake, Row *row, Problem *problem) {
    return intake->log ? log_next(intake->log, row, problem)
                       : reader_next(intake->reader, row, problem);
}

void intake_begin(const Intake *intake, SourceIdle *idle, void *context) {
    if (intake->log) {
        source_begin(log_source(intake->log), idle, context);
        log_restart(intake->log);
    } else {
        reader_begin(intake->reader, idle, context);
    }
}

bool intake_is_sample(const Intake *intake) {
    return intake->log ? source_is_sample(log_source(intake->log))
                       : reader_is_sample(intake->reader);
}

Exit intake_rewind(const Intake *intake) {
    if (!intake->log) {
        reader_rewind(intake->reader);
        return EXIT_OK;
    }
    const char *absent = intake_is_sample(intake) ? NULL : log_never_ignored(intake->log);
    source_rewind(log_source(intake->log));
    log_restart(intake->log);
    return absent ? fail(EXIT_BAD_INPUT,
                         "%s: no entry has the field \"%s\"; to leave out an input, declare it "
                         "with --type %s=ignore",
                         intake->label, absent, absent)
                  : EXIT_OK;
}

void intake_note_losses(Intake *intake) {
    if (intake->log) {
        log_notes(intake->log, intake_note, intake);
    }
}

void intake_finish(Intake *intake) {
    Record *records[] = {&intake->targets, &intake->kept_names, &intake->id,
                         &intake->time,    &intake->label_time, &intake->weight,
                         &intake->ignored, &intake->expected};
    reader_close(intake->reader);
    log_close(intake->log);
    for (size_t i = 0; i < sizeof records / sizeof(Record *); i++) {
        record_finish(records[i]);
    }
    known_finish(&intake->known);
}
