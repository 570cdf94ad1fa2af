/* Before a feed sends anything: the learner, the file, and the part that each column plays. */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/feed.h"
#include "reader/layout.h"

enum { NAMES_SHOWN = 20 };

static void tell(const Feed *feed, const Problem *problem, bool is_error) {
    char place[32] = "";
    if (problem->line) {
        snprintf(place, sizeof place, ", line %zu", problem->line);
    }
    (is_error ? print_error : print_note)("%s%s: %s", feed->label, place, problem->message);
}

void feed_note(void *feed, const Problem *note) {
    tell(feed, note, false);
}

Exit feed_fail(const Feed *feed, const Problem *problem) {
    tell(feed, problem, true);
    return EXIT_BAD_INPUT;
}

static void add_all(Record *to, const Record *from) {
    for (size_t i = 0; i < from->count; i++) {
        record_add(to, record_cell(from, i), strlen(record_cell(from, i)));
    }
}

/* A later file may spell a column in another case, and should still reach the same input. */
static Exit look_up(Feed *feed) {
    Session *session = feed->session;
    coppice_status status = coppice_read(session->client, session->name, NULL, session->reply);
    if (feed->learns && status == COPPICE_REFUSED && session->reply->http_status == 404) {
        return EXIT_OK;
    }
    CHECK(session_check(session, status));
    feed->learner = memory_check(cJSON_Duplicate(session_at(session, ""), true));
    CHECK(session_check(session,
                        coppice_read(session->client, session->name, "inputs", session->reply)));
    const cJSON *inputs = session_at(session, "/inputs");
    for (const cJSON *input = inputs ? inputs->child : NULL; input; input = input->next) {
        const char *name = coppice_json_text(coppice_json_at(input, "/name"));
        record_add(&feed->expected, name, name ? strlen(name) : 0);
    }
    return EXIT_OK;
}

static Exit choose_separator(const Session *session, char *separator) {
    const char *format = session_option(session, OPT_FORMAT);
    const char *given = session_option(session, OPT_SEPARATOR);
    if (!given) {
        *separator = format && !strcmp(format, "tsv") ? '\t' : 0;
    } else if (!strcmp(given, "tab") || !strcmp(given, "\\t") || !strcmp(given, "space")) {
        *separator = *given == 's' ? ' ' : '\t';
    } else if (strlen(given) == 1 && *given != '"') {
        *separator = *given;
    } else {
        return fail(EXIT_USAGE, "--separator takes one character, \"tab\" or \"space\"");
    }
    return EXIT_OK;
}

static Exit open_reader(Feed *feed, const char *path) {
    const Session *session = feed->session;
    const Record *values = session->arguments.values;
    const char *format = session_option(session, OPT_FORMAT);
    const char *decimal = session_option(session, OPT_DECIMAL);
    add_all(&feed->verbatim, &values[OPT_ID_COLUMN]);
    add_all(&feed->verbatim, &values[OPT_IGNORE]);
    /* The targets go first, since the search for the header tries only the first few names. */
    Record inputs = feed->expected;
    feed->expected = (Record){0};
    add_all(&feed->expected, &values[OPT_TARGET]);
    add_all(&feed->expected, &inputs);
    record_finish(&inputs);
    for (size_t i = 0; i < values[OPT_TYPE].count; i++) {
        const char *pair = record_cell(&values[OPT_TYPE], i);
        record_add(&feed->expected, pair, (size_t)(strrchr(pair, '=') - pair));
    }
    ReaderOptions options = {
        .format = !format          ? FORMAT_AUTO
                  : *format == 'j' ? FORMAT_JSON_LINES
                                   : FORMAT_TABLE,
        .decimal = !decimal          ? 0
                   : *decimal == 'c' ? ','
                                     : '.',
        .encoding = session_option(session, OPT_ENCODING),
        .missing = session_option(session, OPT_MISSING),
        .header_line = (size_t)fmin(options_number(&session->arguments, OPT_HEADER_LINE, 0), 1e15),
        .columns = &values[OPT_COLUMNS],
        .expected = &feed->expected,
        .verbatim = &feed->verbatim};
    CHECK(choose_separator(session, &options.separator));
    Problem problem;
    feed->reader = reader_open(path, &options, &problem);
    if (!feed->reader || reader_survey(feed->reader, &problem) != READ_OK) {
        return feed_fail(feed, &problem);
    }
    return EXIT_OK;
}

/* `lead` and `name` begin the message, which goes on to list the columns. */
static Exit fail_with_columns(const Feed *feed, Exit status, const char *lead, const char *name) {
    const Record *names = reader_names(feed->reader);
    const char *nearest = name ? print_nearest(names, name) : NULL;
    Text text = {0};
    coppice_text_printf(&text, name ? "%s \"%s\"" : "%s", lead, name);
    if (nearest) {
        coppice_text_printf(&text, " (did you mean \"%s\"?)", nearest);
    }
    for (size_t i = 0; i < names->count && i < NAMES_SHOWN; i++) {
        coppice_text_printf(&text, "%s%.40s",
                            i ? ", " : "; its columns are: ", record_cell(names, i));
    }
    print_error("%s: %s%s%s", feed->label, text_string(&text),
                names->count > NAMES_SHOWN ? ", ..." : "",
                nearest || reader_is_json(feed->reader)
                    ? ""
                    : " (if those are not its names, see --columns and --header-line)");
    coppice_text_finish(&text);
    return status;
}

static Exit find_columns(const Feed *feed, Option option, Record *found) {
    const Record *asked = &feed->session->arguments.values[option];
    const Record *names = reader_names(feed->reader);
    /* A key may turn up later in a stream of JSON, as labels often do. */
    bool may_come = reader_is_json(feed->reader) && reader_is_sample(feed->reader);
    for (size_t i = 0; i < asked->count; i++) {
        const char *name = record_cell(asked, i);
        size_t at = *name ? layout_find(names, name) : SIZE_MAX;
        if (at == SIZE_MAX && !may_come) {
            return fail_with_columns(feed, EXIT_BAD_INPUT, "there is no column", name);
        }
        name = at == SIZE_MAX ? name : record_cell(names, at);
        record_add(found, name, strlen(name));
    }
    return EXIT_OK;
}

bool feed_is_input(const Feed *feed, const char *name) {
    return *name && !record_has(&feed->targets, name) && !record_has(&feed->id, name) &&
           !record_has(&feed->weight, name) && !record_has(&feed->ignored, name);
}

/* Flat records may have columns named x and y too, but their x is no object or array. */
static bool holds_whole_rows(const Feed *feed) {
    Row row;
    Problem shown_later;
    ReadResult result;
    while ((result = reader_next(feed->reader, &row, &shown_later)) == READ_BAD_ROW) {
    }
    const Field *x = result == READ_OK ? feed_field(&row, "x") : NULL;
    bool whole =
        x ? x->kind == FIELD_NESTED
          : result == READ_OK && feed->learns && feed_field(&row, "id") && feed_field(&row, "y");
    reader_rewind(feed->reader);
    return whole;
}

/* A wrong file, or one without a header, would otherwise get the same guess for every row. */
static bool shares_an_input(const Feed *feed) {
    const Record *names = reader_names(feed->reader);
    for (size_t i = 0; i < names->count; i++) {
        if (record_has(&feed->expected, record_cell(names, i))) {
            return true;
        }
    }
    return !feed->expected.count || reader_is_json(feed->reader);
}

static Exit assign_columns(Feed *feed) {
    CHECK(find_columns(feed, OPT_TARGET, &feed->targets));
    CHECK(find_columns(feed, OPT_KEEP, &feed->kept_names));
    CHECK(find_columns(feed, OPT_ID_COLUMN, &feed->id));
    CHECK(find_columns(feed, OPT_WEIGHT_COLUMN, &feed->weight));
    CHECK(find_columns(feed, OPT_IGNORE, &feed->ignored));
    feed->whole_rows =
        reader_is_json(feed->reader) && !feed->targets.count && holds_whole_rows(feed);
    if (feed->learns && feed->whole_rows) {
        record_add(&feed->targets, "y", 1);
    } else if (feed->learns && !feed->targets.count) {
        return fail_with_columns(feed, EXIT_USAGE, "say what to predict with --target COLUMN",
                                 NULL);
    } else if (!feed->learns && !shares_an_input(feed)) {
        return fail_with_columns(feed, EXIT_BAD_INPUT, "no column is an input of the learner",
                                 NULL);
    }
    return EXIT_OK;
}

Exit feed_open(Feed *feed) {
    const char *path = feed->session->arguments.operands[1];
    if (!path && isatty(STDIN_FILENO)) {
        return fail(EXIT_USAGE, "name a file, or pipe rows in; see: coppice %s --help",
                    feed->session->arguments.command->name);
    }
    path = path ? path : "-";
    feed->label = strcmp(path, "-") ? path : "standard input";
    CHECK(look_up(feed));
    CHECK(open_reader(feed, path));
    CHECK(assign_columns(feed));
    reader_notes(feed->reader, feed_note, feed);
    return EXIT_OK;
}

void feed_finish(Feed *feed) {
    Record *records[] = {&feed->targets,  &feed->kept_names, &feed->id,
                         &feed->weight,   &feed->ignored,    &feed->expected,
                         &feed->verbatim, &feed->kept,       &feed->warnings};
    reader_close(feed->reader);
    for (size_t i = 0; i < 9; i++) {
        record_finish(records[i]);
    }
    cJSON_Delete(feed->learner);
    coppice_batch_free(feed->batch);
    free(feed->lines);
}
