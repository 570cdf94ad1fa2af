/* Turning rows into examples, and sending them. */
#include "cli/feed.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { BATCH_ROWS = 1000, BATCH_BYTES = 1 << 20, COMPLAINT_LIMIT = 10, IGNORED_LIMIT = 20 };

const Field *feed_value_in(const Row *row, const Record *column) {
    const Field *field = column->count ? row_field(row, record_cell(column, 0)) : NULL;
    return field && field->kind != FIELD_MISSING ? field : NULL;
}

double feed_latest_time(void) {
    return (double)time(NULL) + SECONDS_A_DAY;
}

ReadResult feed_read_time(const Row *row, const Record *column, Instant *instant,
                          Problem *problem) {
    const Field *field = feed_value_in(row, column);
    if (!field) {
        return READ_END;
    }
    if (!instant_read(field, instant)) {
        return problem_bad_row(problem, row->line,
                               "\"%.80s\" in column \"%.80s\" is not a time such as "
                               "2024-05-17T09:30:00Z, or Unix seconds",
                               field->text, field->name);
    }
    /* The daemon would refuse it, but only once the rows before it had been sent. */
    if (instant->seconds > feed_latest_time()) {
        return problem_bad_row(problem, row->line, "\"%.80s\" in column \"%.80s\" is in the future",
                               field->text, field->name);
    }
    return READ_OK;
}

static ReadResult judge_times(const Intake *intake, const Row *row, Problem *problem) {
    Instant event = {0}, report = {0};
    ReadResult result = feed_read_time(row, &intake->time, &event, problem);
    if (result != READ_OK) {
        return result == READ_END ? problem_bad_row(problem, row->line, "the row has no time")
                                  : result;
    }
    result = feed_read_time(row, &intake->label_time, &report, problem);
    bool early = report.whole_day ? report.seconds + SECONDS_A_DAY <= event.seconds
                                  : report.seconds < event.seconds;
    if (result == READ_OK && early) {
        return problem_bad_row(problem, row->line, "the label's time is before the row's own");
    }
    return result == READ_END ? READ_OK : result;
}

static ReadResult judge(Feed *feed, const Row *row, Problem *problem) {
    const Field *weight = feed_value_in(row, &feed->intake.weight);
    if (weight && (weight->kind != FIELD_NUMBER || strtod(weight->json, NULL) < 0)) {
        return problem_bad_row(problem, row->line, "the weight \"%.80s\" is not a number from 0 up",
                               weight->text);
    }
    if (feed->intake.id.count && !feed->intake.learns && !feed_value_in(row, &feed->intake.id)) {
        return problem_bad_row(problem, row->line, "the row has no id");
    }
    ReadResult result =
        feed->intake.time.count ? judge_times(&feed->intake, row, problem) : READ_OK;
    if (result != READ_OK) {
        return result;
    }
    return feed->judge ? feed->judge(feed, row, problem) : READ_OK;
}

typedef enum { ROW_GOOD, ROW_UNLABELLED, ROW_BAD, ROW_NONE, ROW_FATAL } Verdict;

static Verdict next_row(Feed *feed, Row *row, Problem *problem) {
    double first = options_number(&feed->intake.session->arguments, OPT_FROM_LINE, 0);
    ReadResult result;
    do {
        result = intake_next(&feed->intake, row, problem);
    } while ((result == READ_OK && (double)row->line < first) ||
             (result == READ_BAD_ROW && (double)problem->line < first));
    if (result == READ_END) {
        return ROW_NONE;
    }
    result = result == READ_OK ? judge(feed, row, problem) : result;
    if (result == READ_BAD_ROW && !session_option(feed->intake.session, OPT_SKIP_BAD)) {
        size_t used = strlen(problem->message);
        snprintf(problem->message + used, sizeof problem->message - used,
                 " (--skip-bad skips such rows)");
        return ROW_FATAL;
    }
    static const Verdict verdicts[] = {[READ_OK] = ROW_GOOD,
                                       [READ_END] = ROW_UNLABELLED,
                                       [READ_BAD_ROW] = ROW_BAD,
                                       [READ_FAILED] = ROW_FATAL};
    return verdicts[result];
}

Exit feed_rehearse(Feed *feed) {
    Row row;
    Problem problem;
    feed->total = 0;
    for (Verdict verdict; (verdict = next_row(feed, &row, &problem)) != ROW_NONE;) {
        if (verdict == ROW_FATAL) {
            return intake_fail(&feed->intake, &problem);
        }
        feed->total += verdict == ROW_GOOD;
    }
    return intake_rewind(&feed->intake);
}

static void add_json(Text *json, const Field *field) {
    if (field->kind == FIELD_TEXT) {
        coppice_text_quote(json, field->text);
    } else {
        coppice_text_add(json, field->json ? field->json : "null");
    }
}

/* A class is a string or a whole number, so 250.1 goes as text. */
static void add_label(Text *json, const Field *field) {
    double value = field->kind == FIELD_NUMBER ? strtod(field->json, NULL) : 0;
    if (field->kind == FIELD_NUMBER && (field->spelled || value != floor(value))) {
        coppice_text_quote(json, field->spelled ? field->text : field->json);
    } else {
        add_json(json, field);
    }
}

/* The judge has seen to it that every target is there. */
void feed_write_target(const Feed *feed, const Row *row, Text *json) {
    bool several = feed->intake.targets.count > 1;
    for (size_t i = 0; i < feed->intake.targets.count; i++) {
        const Field *field = row_field(row, record_cell(&feed->intake.targets, i));
        if (several) {
            coppice_text_add(json, i ? "," : "{");
            coppice_text_quote(json, field->name);
            coppice_text_add(json, ":");
        }
        (feed->labels ? add_label : add_json)(json, field);
    }
    coppice_text_add(json, several ? "}" : "");
}

void feed_add_inputs(const Feed *feed, const Row *row, Text *json) {
    coppice_example *example = feed->intake.session->example;
    for (const Field *field = row->fields; field < row->fields + row->count; field++) {
        if (field->kind == FIELD_MISSING || !intake_is_input(&feed->intake, field->name)) {
            continue;
        }
        coppice_text_cut(json, 0);
        if (!feed->intake.whole_rows && field->kind == FIELD_TEXT) {
            coppice_input_text(example, field->name, field->text);
        } else if (!feed->intake.whole_rows) {
            coppice_input_json(example, field->name, field->json);
        } else if (feed->intake.learns ||
                   (strcmp(field->name, "y") != 0 && strcmp(field->name, "weight") != 0)) {
            add_json(json, field);
            coppice_example_json(example, field->name, json->data);
        }
    }
}

void feed_add_label(const Feed *feed, const Row *row, Text *json) {
    coppice_example *example = feed->intake.session->example;
    if (feed->intake.targets.count) {
        coppice_text_cut(json, 0);
        feed_write_target(feed, row, json);
        coppice_example_json(example, "y", json->data);
    }
    const Field *weight = feed_value_in(row, &feed->intake.weight);
    if (weight) {
        coppice_example_json(example, "weight", weight->json);
    }
}

static void build_example(const Feed *feed, const Row *row, Text *json) {
    coppice_example *example = feed->intake.session->example;
    coppice_example_clear(example);
    feed_add_inputs(feed, row, json);
    feed_add_label(feed, row, json);
    const Field *id = feed_value_in(row, &feed->intake.id);
    if (id) {
        coppice_example_id(example, id->text);
    }
    const Field *when = feed_value_in(row, &feed->intake.time);
    Instant instant;
    if (when && instant_read(when, &instant)) {
        coppice_example_time(example, instant.seconds);
    }
    session_add_questions(feed->intake.session);
}

static void skip(Feed *feed, const Problem *problem) {
    if (feed->bad++ < COMPLAINT_LIMIT) {
        print_note("%s, %s %zu: skipped: %s", feed->intake.label, intake_unit(&feed->intake),
                   problem->line, problem->message);
    }
}

Exit feed_refuse(Feed *feed, size_t line, const char *detail) {
    bool skips = session_option(feed->intake.session, OPT_SKIP_BAD);
    Problem problem;
    problem_fill(&problem, line, "%s%s", detail, skips ? "" : " (--skip-bad skips such rows)");
    if (skips) {
        skip(feed, &problem);
    }
    return skips ? EXIT_OK : intake_fail(&feed->intake, &problem);
}

void feed_pass_on_warnings(Feed *feed, size_t line) {
    const cJSON *list = session_at(feed->intake.session, "/warnings");
    for (cJSON *entry = list ? list->child : NULL; entry; entry = entry->next) {
        const char *text = coppice_json_text(entry);
        if (text && warnings_admit(&feed->warnings, text)) {
            print_note("Warning: %s, %s %zu: %s", feed->intake.label, intake_unit(&feed->intake),
                       line, text);
        }
    }
}

static void pass_on_ignored(Feed *feed) {
    const cJSON *list = session_at(feed->intake.session, "/ignored");
    for (cJSON *entry = list ? list->child : NULL; entry; entry = entry->next) {
        const char *name = coppice_json_text(entry);
        if (name && feed->unknown.count <= IGNORED_LIMIT &&
            !record_has(&feed->intake.kept_names, name) && !record_has(&feed->unknown, name)) {
            record_add_exactly(&feed->unknown, name, strlen(name));
            print_note("Never learned from, so ignored: %s",
                       feed->unknown.count > IGNORED_LIMIT ? "and more" : name);
        }
    }
}

/* Most replies to updates need no parsing, which would take longer than reading the file. */
static void take_replies(Feed *feed, size_t count) {
    coppice_reply *reply = feed->intake.session->reply;
    for (size_t i = 0; i < count; i++) {
        const char *json = coppice_reply_select(reply, i);
        const char *detail =
            json && strstr(json, "\"error\"") ? coppice_reply_text(reply, "/error/detail") : NULL;
        if (detail) {
            Problem problem;
            problem_fill(&problem, feed->lines[i], "%s", detail);
            skip(feed, &problem);
            continue;
        }
        feed->sent++;
        feed->held += json && strstr(json, "\"held\":true");
        if (json && (!feed->intake.learns || strstr(json, "\"warnings\""))) {
            feed_pass_on_warnings(feed, feed->lines[i]);
            pass_on_ignored(feed);
        }
        if (json && feed->answer) {
            feed->answer(feed, i, json);
        }
    }
}

static Exit report_refusal(Feed *feed, coppice_status status, size_t count) {
    coppice_reply *reply = feed->intake.session->reply;
    double example = coppice_reply_number(reply, "/example");
    if (status != COPPICE_REFUSED || !(example >= 0 && example < (double)count)) {
        if (feed->intake.learns && (status == COPPICE_UNREACHABLE || status == COPPICE_TIMEOUT)) {
            print_error("%s %zu to %zu got no sure answer: they were learned whole or not at all, "
                        "as the step in \"coppice show\" will tell",
                        *intake_unit(&feed->intake) == 'l' ? "lines" : "entries", feed->lines[0],
                        feed->lines[count - 1]);
        }
        return session_check(feed->intake.session, status);
    }
    /* The daemon counts from the start of the batch, which means nothing to the user. */
    const char *detail = coppice_reply_error(reply), *colon = strstr(detail, ": ");
    Problem problem;
    problem_fill(&problem, feed->lines[(size_t)example], "%s (--skip-bad skips such rows)",
                 colon && !strncmp(detail, "example ", 8) ? colon + 2 : detail);
    return intake_fail(&feed->intake, &problem);
}

/* A row that is skipped here is refused again, and reported, when it is learned. */
static Exit forecast(Feed *feed, size_t count) {
    Session *session = feed->intake.session;
    coppice_status status = coppice_predict_batch(
        session->client, session->name, feed->forecasts,
        session_option(session, OPT_SKIP_BAD) ? COPPICE_SKIP_BAD : 0, session->reply);
    coppice_batch_clear(feed->forecasts);
    if (status != COPPICE_OK) {
        coppice_batch_clear(feed->batch);
        return status == COPPICE_REFUSED ? report_refusal(feed, status, count)
                                         : session_check(session, status);
    }
    return EXIT_OK;
}

static Exit flush(Feed *feed) {
    Session *session = feed->intake.session;
    size_t count = coppice_batch_count(feed->batch);
    if (!count) {
        return EXIT_OK;
    }
    CHECK(feed->forecasts ? forecast(feed, count) : EXIT_OK);
    BatchCall *usual = feed->intake.learns ? coppice_update_batch : coppice_predict_batch;
    coppice_status status = (feed->call ? feed->call : usual)(
        session->client, session->name, feed->batch,
        session_option(session, OPT_SKIP_BAD) ? COPPICE_SKIP_BAD : 0, session->reply);
    coppice_batch_clear(feed->batch);
    if (status != COPPICE_OK) {
        return report_refusal(feed, status, count);
    }
    take_replies(feed, count);
    feed->next_line = feed->lines[count - 1] + 1;
    record_clear(&feed->kept, 0);
    if (!feed->answer || !isatty(STDOUT_FILENO)) {
        print_progress(feed->sent, feed->total);
    }
    return fflush(stdout) == 0 ? EXIT_OK : EXIT_FAILED;
}

/* A row from a live stream should not wait for 999 more. A forecast must, to keep its length. */
static bool on_idle(void *context) {
    Feed *feed = context;
    feed->status = feed->forecasts ? EXIT_OK : flush(feed);
    return feed->status == EXIT_OK && !session_interrupted();
}

/* The label brings its inputs again, since a skipped prediction leaves no id. */
static void queue_with_forecast(Feed *feed, const Row *row, Text *scratch) {
    coppice_example *example = feed->intake.session->example;
    char id[sizeof feed->run + NUMBER_SIZE];
    snprintf(id, sizeof id, "%zu@%s", row->line, feed->run);
    coppice_example_clear(example);
    coppice_example_id(example, id);
    feed_add_inputs(feed, row, scratch);
    coppice_batch_add(feed->forecasts, example);
    feed_add_label(feed, row, scratch);
    coppice_batch_add(feed->batch, example);
}

static Exit queue(Feed *feed, const Row *row, Text *scratch) {
    feed->lines[coppice_batch_count(feed->batch)] = row->line;
    for (size_t i = 0; i < feed->intake.kept_names.count; i++) {
        const Field *field = row_field(row, record_cell(&feed->intake.kept_names, i));
        record_add(&feed->kept, field ? field->text : "", field ? strlen(field->text) : 0);
    }
    if (feed->intake.log) {
        coppice_batch_add_line(feed->batch, row->fields->json);
    } else if (feed->forecasts) {
        queue_with_forecast(feed, row, scratch);
    } else {
        build_example(feed, row, scratch);
        coppice_batch_add(feed->batch, feed->intake.session->example);
    }
    bool full = coppice_batch_count(feed->batch) == feed->batch_limit ||
                (!feed->forecasts &&
                 coppice_batch_bytes(feed->batch) + feed->kept.store.size >= BATCH_BYTES);
    return full ? flush(feed) : EXIT_OK;
}

static Exit pump(Feed *feed, Text *scratch) {
    for (;;) {
        Row row;
        Problem problem;
        Verdict verdict = next_row(feed, &row, &problem);
        CHECK(feed->status);
        if (session_interrupted() || verdict == ROW_NONE || verdict == ROW_FATAL) {
            CHECK(flush(feed));
            return session_interrupted() ? EXIT_INTERRUPTED
                   : verdict == ROW_NONE ? EXIT_OK
                                         : intake_fail(&feed->intake, &problem);
        }
        if (verdict == ROW_GOOD) {
            CHECK(queue(feed, &row, scratch));
        } else if (verdict == ROW_BAD) {
            skip(feed, &problem);
        } else {
            feed->unlabelled++;
        }
    }
}

Exit feed_visit(Feed *feed, RowVisitor *visit, void *context) {
    Row row;
    Problem problem;
    intake_begin(&feed->intake, NULL, NULL);
    for (Verdict verdict; (verdict = next_row(feed, &row, &problem)) != ROW_NONE;) {
        if (verdict == ROW_FATAL) {
            return intake_fail(&feed->intake, &problem);
        }
        if (verdict == ROW_BAD) {
            skip(feed, &problem);
        } else {
            CHECK(visit(feed, &row, verdict == ROW_GOOD, context));
        }
    }
    return EXIT_OK;
}

Exit feed_run(Feed *feed) {
    const Arguments *arguments = &feed->intake.session->arguments;
    feed->batch_limit = (size_t)fmin(options_number(arguments, OPT_BATCH, BATCH_ROWS), BATCH_BYTES);
    if (options_text(arguments, OPT_AHEAD)) {
        feed->batch_limit = (size_t)options_number(arguments, OPT_AHEAD, 1);
        feed->forecasts = memory_check(coppice_batch_new());
        snprintf(feed->run, sizeof feed->run, "%lld.%d", (long long)time(NULL), (int)getpid());
    }
    feed->batch = memory_check(coppice_batch_new());
    feed->lines = memory_resize(NULL, feed->batch_limit, sizeof *feed->lines);
    feed->total = intake_is_sample(&feed->intake) ? 0 : feed->total;
    session_be_patient(feed->intake.session);
    session_catch_signals();
    intake_begin(&feed->intake, on_idle, feed);
    print_progress(0, feed->total);
    Text scratch = {0};
    Exit status = pump(feed, &scratch);
    coppice_text_finish(&scratch);
    print_progress_end();
    intake_note_losses(&feed->intake);
    if (feed->warnings.withheld) {
        print_note("Warning: %zu more like those above were not shown.", feed->warnings.withheld);
    }
    if (status != EXIT_OK && feed->next_line && !feed->is_trial) {
        print_error("stopped after %zu rows; to go on from there, add --from-line %zu", feed->sent,
                    feed->next_line);
    }
    return status;
}

void feed_finish(Feed *feed) {
    intake_finish(&feed->intake);
    record_finish(&feed->kept);
    record_finish(&feed->unknown);
    coppice_batch_free(feed->batch);
    coppice_batch_free(feed->forecasts);
    free(feed->lines);
}
