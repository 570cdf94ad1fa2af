/* coppice predict: a row of CSV, or a line of JSON, for each row of the input. */
#include <csv.h>
#include <string.h>

#include "cli/commands.h"
#include "cli/feed.h"
#include "cli/terms.h"
#include "reader/cell.h"

typedef struct {
    Record headings, pointers; /* of the columns that come from a reply */
    bool begun;
} Output;

/* A spreadsheet runs a cell that starts like a formula, and shows one that starts with an
 * apostrophe as text. Where semicolons or tabs part the cells, one may also start after those. */
static void write_cell(const char *text, bool first) {
    Spelling spelling;
    Text safe = {0};
    bool is_number = cell_number(text, '.', &spelling) || cell_number(text, ',', &spelling);
    bool at_start = !is_number;
    for (; *text; text++) {
        coppice_text_add(&safe, at_start && strchr("=+-@", *text) ? "'" : "");
        at_start = strchr(";\t\r\n", *text) || (at_start && strchr(" \"", *text));
        coppice_text_append(&safe, text, 1);
    }
    memory_check(safe.failed ? NULL : &safe);
    fputs(first ? "" : ",", stdout);
    /* A lone empty cell is quoted, or the row would pass for a blank line. */
    if (strpbrk(text_string(&safe), ",;\"\t\r\n") || (first && !safe.size)) {
        csv_fwrite(stdout, text_string(&safe), safe.size);
    } else {
        fputs(text_string(&safe), stdout);
    }
    coppice_text_finish(&safe);
}

/* Adds a column for the value at `pointer`, or with `shape`, one for each of its members. */
static void add_columns(Output *output, Text *heading, Text *pointer, const cJSON *shape);

static void add_member(Output *output, Text *heading, Text *pointer, const char *name,
                       const cJSON *shape) {
    size_t heading_size = heading->size, pointer_size = pointer->size;
    coppice_text_printf(heading, "_%s", name);
    coppice_text_add(pointer, "/");
    for (; *name; name++) {
        const char *escape = *name == '~' ? "~0" : *name == '/' ? "~1" : NULL;
        coppice_text_append(pointer, escape ? escape : name, escape ? 2 : 1);
    }
    add_columns(output, heading, pointer, shape);
    coppice_text_cut(heading, heading_size);
    coppice_text_cut(pointer, pointer_size);
}

static void add_columns(Output *output, Text *heading, Text *pointer, const cJSON *shape) {
    if (!shape || !shape->child) {
        record_add_exactly(&output->headings, heading->data, heading->size);
        record_add_exactly(&output->pointers, pointer->data, pointer->size);
        return;
    }
    size_t position = 0;
    for (const cJSON *member = shape->child; member; member = member->next) {
        char number[24];
        snprintf(number, sizeof number, "%zu", position++);
        add_member(output, heading, pointer, member->string ? member->string : number, NULL);
    }
}

/* With `names`, the value at `path` is an object that has a value of that shape for each. */
static void add_group(Output *output, const char *title, const char *path, const Record *names,
                      const cJSON *shape) {
    Text heading = {0}, pointer = {0};
    coppice_text_add(&heading, title);
    coppice_text_add(&pointer, path);
    for (size_t i = 0; names && i < names->count; i++) {
        add_member(output, &heading, &pointer, record_cell(names, i), shape);
    }
    if (!names) {
        add_columns(output, &heading, &pointer, shape);
    }
    coppice_text_finish(&heading);
    coppice_text_finish(&pointer);
}

/* An algorithm may feed itself something, such as recent labels, that is not among the inputs. */
static void add_explained(Record *names, const cJSON *reply) {
    const cJSON *parts = coppice_json_at(reply, "/explanation/inputs");
    for (const cJSON *part = parts ? parts->child : NULL; part && part->string; part = part->next) {
        if (!record_has(names, part->string)) {
            record_add_exactly(names, part->string, strlen(part->string));
        }
    }
}

static void add_quantiles(Output *output, const Record *levels, const cJSON *shape) {
    Text title = {0};
    for (size_t i = 0; i < levels->count; i++) {
        char path[40];
        snprintf(path, sizeof path, "/quantiles/%zu", i);
        coppice_text_cut(&title, 0);
        coppice_text_printf(&title, "quantile_%s", record_cell(levels, i));
        add_group(output, text_string(&title), path, NULL, shape);
    }
    coppice_text_finish(&title);
}

/* The first reply settles the columns. */
static void write_header(Feed *feed, Output *output, const cJSON *reply) {
    const cJSON *prediction = coppice_json_at(reply, "/prediction");
    const cJSON *probabilities = coppice_json_at(reply, "/probabilities");
    add_group(output, "prediction", "/prediction", NULL, prediction);
    if (probabilities && probabilities->child) {
        add_group(output, "probability", "/probabilities", NULL, probabilities);
    }
    add_quantiles(output, &feed->intake.session->arguments.values[OPT_QUANTILES], prediction);
    if (session_option(feed->intake.session, OPT_EXPLAIN)) {
        add_explained(&feed->intake.known.names, reply);
        add_group(output, "base", "/explanation/base", NULL, prediction);
        add_group(output, "contribution", "/explanation/inputs", &feed->intake.known.names,
                  prediction);
    }
    size_t kept = feed->intake.kept_names.count;
    for (size_t i = 0; i < kept + output->headings.count; i++) {
        write_cell(i < kept ? record_cell(&feed->intake.kept_names, i)
                            : record_cell(&output->headings, i - kept),
                   i == 0);
    }
    if (session_option(feed->intake.session, OPT_TERMS)) {
        write_cell("terms", false);
    } else if (cJSON_GetArraySize(coppice_json_at(reply, "/explanation/terms"))) {
        print_note("--terms adds a column of the words and tags that weighed most.");
    }
    putchar('\n');
    output->begun = true;
}

static void write_row(Feed *feed, size_t item, const char *json) {
    Output *output = feed->context;
    if (feed->intake.session->json) {
        puts(json);
        return;
    }
    if (!output->begun) {
        write_header(feed, output, session_at(feed->intake.session, ""));
    }
    size_t kept = feed->intake.kept_names.count;
    for (size_t i = 0; i < kept; i++) {
        write_cell(record_cell(&feed->kept, item * kept + i), i == 0);
    }
    for (size_t i = 0; i < output->pointers.count; i++) {
        const char *text =
            coppice_reply_text(feed->intake.session->reply, record_cell(&output->pointers, i));
        write_cell(text ? text : "", kept + i == 0);
    }
    if (session_option(feed->intake.session, OPT_TERMS)) {
        Text terms = {0};
        terms_spell(session_at(feed->intake.session, "/explanation/terms"), &terms);
        write_cell(text_string(memory_check(terms.failed ? NULL : &terms)), false);
        coppice_text_finish(&terms);
    }
    putchar('\n');
}

static Exit predict(Session *session, Feed *feed, Output *output) {
    const char *id = session_option(session, OPT_ID_COLUMN);
    CHECK(intake_open(&feed->intake, session, false));
    if (feed->intake.log) {
        return choose_rank_file(feed);
    }
    if (id && !feed->intake.kept_names.count) {
        id = record_cell(&feed->intake.id, 0);
        record_add(&feed->intake.kept_names, id, strlen(id));
    }
    CHECK(feed_rehearse(feed));
    CHECK(feed_run(feed));
    if (!output->begun && !feed->intake.session->json) {
        write_header(feed, output, NULL);
    }
    if (feed->bad) {
        print_note("Predicted %zu rows; skipped %zu bad.", feed->sent, feed->bad);
    }
    return feed->bad && !feed->sent ? EXIT_BAD_INPUT : EXIT_OK;
}

Exit command_predict(Session *session) {
    if (session_option(session, OPT_INPUT) || session_option(session, OPT_ID) ||
        session_option(session, OPT_CANDIDATE)) {
        return session->arguments.operands[1]
                   ? fail(EXIT_USAGE,
                          "-x, -c and --id give one example, and so cannot go with a file")
                   : single_send(session, coppice_predict);
    }
    if (session_option(session, OPT_SLOTS) || session_option(session, OPT_BASELINE)) {
        return fail(EXIT_USAGE, "--slots and --baseline go with candidates, as in -c a1 -c a2");
    }
    if (session_option(session, OPT_TIME)) {
        return fail(EXIT_USAGE, "--time is for one example; a file needs --time-column");
    }
    if (session->json && session_option(session, OPT_KEEP)) {
        return fail(EXIT_USAGE, "--keep copies columns into CSV, and so cannot go with --json");
    }
    Output output = {0};
    Feed feed = {.answer = write_row, .context = &output};
    Exit status = predict(session, &feed, &output);
    feed_finish(&feed);
    record_finish(&output.headings);
    record_finish(&output.pointers);
    return status;
}
