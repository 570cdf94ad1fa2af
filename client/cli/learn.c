/* coppice learn: works out the task, creates the learner if need be, and reports its score. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "cli/commands.h"
#include "cli/feed.h"
#include "cli/remarks.h"
#include "reader/cell.h"

/* Whole numbers are classes if there are few of them, each seen often, in a narrow range. */
enum { FEW_CLASSES = 10, ROWS_PER_CLASS = 5, SAMPLE_NEEDED = 100 };

typedef enum { UNDECIDED, CLASSIFICATION, REGRESSION } Task;

typedef struct {
    Task task;
    bool numbers_as_classes; /* guessed, so a fraction later on shows the guess to be wrong */
    size_t numbers, fractions, words, near_numbers, nested;
    double least, most;
    Record labels; /* the different ones, until there are more than a few */
    bool sending;
    Remarks remarks;
} Targets;

/* JSON may quote its numbers, and the daemon reads them all the same. */
static bool number_in(const Field *field, double *value) {
    Spelling spelling;
    const char *json = field->kind == FIELD_NUMBER ? field->json : NULL;
    if (field->kind == FIELD_TEXT && !strpbrk(field->text, ", +") && !cell_is_code(field->text) &&
        cell_number(field->text, '.', &spelling)) {
        json = spelling.json;
    }
    *value = json ? strtod(json, NULL) : 0;
    return json;
}

static const char *label_of(const Field *field) {
    return field->json ? field->json : field->text;
}

static void note_label(Record *labels, const Field *field) {
    const char *label = label_of(field);
    if (labels->count <= FEW_CLASSES && !record_has(labels, label)) {
        record_add(labels, label, strlen(label));
    }
}

static void tally(Targets *targets, const Field *field) {
    double value;
    if (number_in(field, &value)) {
        targets->least = targets->numbers ? fmin(targets->least, value) : value;
        targets->most = targets->numbers ? fmax(targets->most, value) : value;
        targets->numbers++;
        targets->fractions += value != floor(value);
    } else {
        ++*(field->kind == FIELD_NESTED ? &targets->nested : &targets->words);
    }
    targets->near_numbers +=
        field->kind == FIELD_TEXT && !cell_is_code(field->text) && cell_is_near_number(field->text);
    note_label(&targets->labels, field);
}

static ReadResult judge_target(Feed *feed, const Field *field, size_t line, Problem *problem) {
    Targets *targets = feed->context;
    if (targets->task == UNDECIDED) {
        tally(targets, field);
        return READ_OK;
    }
    double value;
    bool is_number = number_in(field, &value);
    if (targets->task == REGRESSION && !is_number && field->kind != FIELD_NESTED) {
        return problem_bad_row(problem, line,
                               "the target \"%.80s\" is not a number, as regression needs",
                               field->text);
    }
    if (targets->numbers_as_classes && is_number && value != floor(value)) {
        return problem_fail(problem, line,
                            "the target %.80s is a fraction, though the first rows had suggested "
                            "classes; learn under a new name with --task regression",
                            field->text);
    }
    if (targets->sending && feed->intake.targets.count == 1 && field->kind != FIELD_NESTED) {
        if (targets->task == REGRESSION) {
            remarks_see_number(&targets->remarks, value);
        } else {
            remarks_see_label(&targets->remarks, label_of(field));
        }
    }
    return READ_OK;
}

static ReadResult judge(Feed *feed, const Row *row, Problem *problem) {
    for (size_t i = 0; i < feed->intake.targets.count; i++) {
        const Field *field = row_field(row, record_cell(&feed->intake.targets, i));
        if (!field || field->kind == FIELD_MISSING) {
            return READ_END;
        }
        ReadResult result = judge_target(feed, field, row->line, problem);
        if (result != READ_OK) {
            return result;
        }
    }
    return READ_OK;
}

static const char *task_name(Task task) {
    return task == REGRESSION ? "regression" : "classification";
}

/* Sets the task and returns the reason, or returns NULL if it would be a mere guess. */
static const char *infer(const Feed *feed, Targets *targets) {
    size_t distinct = targets->labels.count;
    targets->task = REGRESSION;
    if (feed->intake.targets.count > 1 || targets->nested) {
        return "there are several outputs";
    }
    if (targets->fractions && targets->numbers > targets->words) {
        return "the target holds numbers with fractions";
    }
    if (distinct > FEW_CLASSES && targets->numbers > 9 * targets->words) {
        return "the target holds many different numbers";
    }
    targets->task = CLASSIFICATION;
    if (targets->words) {
        /* Amounts written as "12 kg" would each become a class of their own. */
        bool amounts = distinct > FEW_CLASSES && 2 * (targets->near_numbers + targets->numbers) >
                                                     targets->words + targets->numbers;
        return amounts ? NULL : "the target holds labels, not numbers";
    }
    double span = targets->most - targets->least;
    bool is_binary = distinct == 2 && targets->most == 1 && targets->least >= -1;
    if (reader_is_sample(feed->intake.reader) &&
        (distinct < 2 || targets->numbers < SAMPLE_NEEDED)) {
        return NULL;
    }
    if (span > FEW_CLASSES && distinct > 2) {
        targets->task = REGRESSION;
        return "the target holds numbers over a wide range";
    }
    targets->numbers_as_classes = true;
    return is_binary || (distinct > 1 && targets->numbers >= ROWS_PER_CLASS * distinct)
               ? "the target holds only a few whole numbers"
               : NULL;
}

static Exit choose_task(Feed *feed, Targets *targets) {
    const char *asked = session_option(feed->intake.session, OPT_TASK);
    const char *task = coppice_json_text(coppice_json_at(feed->intake.learner, "/task"));
    if (task && asked && strcmp(task, asked) != 0) {
        return fail(EXIT_FAILED, "%s exists, and its task is %s", feed->intake.session->name, task);
    }
    task = task ? task : asked;
    if (task && !strcmp(task, "control")) {
        return fail(EXIT_USAGE, "a control learner learns from rewards; see: coppice act --help");
    }
    if (task) {
        targets->task = !strcmp(task, "regression") ? REGRESSION : CLASSIFICATION;
        return EXIT_OK;
    }
    CHECK(feed_rehearse(feed));
    if (!feed->total && !reader_is_sample(feed->intake.reader)) {
        return EXIT_OK;
    }
    const char *reason = infer(feed, targets);
    if (!reason) {
        return fail(EXIT_USAGE,
                    "%s: the targets so far could be classes or amounts; give --task "
                    "classification or --task regression",
                    feed->intake.label);
    }
    print_note("Inferred %s: %s. --task overrides this.", task_name(targets->task), reason);
    return EXIT_OK;
}

static bool defines_something(const Session *session) {
    for (Option option = OPT_ALGORITHM; option <= OPT_CLASSES; option++) {
        if (session_option(session, option)) {
            return true;
        }
    }
    return false;
}

/* With an existing learner, this only has the daemon compare the options with its definition. */
static Exit create(const Feed *feed, Task task) {
    Session *session = feed->intake.session;
    const Record *names = reader_names(feed->intake.reader);
    Record codes = {0};
    for (size_t i = 0; i < names->count; i++) {
        const char *name = record_cell(names, i);
        if (reader_column(feed->intake.reader, i)->codes.count &&
            intake_is_input(&feed->intake, name)) {
            record_add(&codes, name, strlen(name));
        }
    }
    Text json = {0};
    manage_definition(session, task_name(task),
                      !feed->intake.learner || session_option(session, OPT_TYPE) ? &codes : NULL,
                      &json);
    coppice_status status =
        coppice_create(session->client, session->name, json.data, session->reply);
    coppice_text_finish(&json);
    record_finish(&codes);
    CHECK(session_check(session, status));
    if (!feed->intake.learner) {
        print_note("Created %s, with the %s algorithm.", session->name,
                   coppice_reply_text(session->reply, "/algorithm"));
    }
    return EXIT_OK;
}

static Exit report(const Feed *feed, Task task) {
    Session *session = feed->intake.session;
    CHECK(session_check(session,
                        coppice_read(session->client, session->name, "metrics", session->reply)));
    if (session->json) {
        const char *metrics = coppice_reply_body(session->reply, NULL);
        printf("{\"learner\":\"%s\",\"task\":\"%s\",\"created\":%s,\"learned\":%zu,"
               "\"without_target\":%zu,\"bad\":%zu,\"metrics\":%.*s}\n",
               session->name, task_name(task), feed->intake.learner ? "false" : "true", feed->sent,
               feed->unlabelled, feed->bad, (int)strcspn(metrics, "\n"), metrics);
        return EXIT_OK;
    }
    printf("Learned %zu row%s", feed->sent, feed->sent == 1 ? "" : "s");
    if (feed->unlabelled) {
        printf("; skipped %zu without a target", feed->unlabelled);
    }
    if (feed->bad) {
        printf("; skipped %zu bad", feed->bad);
    }
    printf(". Test-then-train scores of %s, at step %s:\n\n", session->name,
           coppice_reply_text(session->reply, "/step"));
    inspect_scores(session_at(session, ""));
    return EXIT_OK;
}

/* A learner does not know its target's name, but one of its inputs is surely another column. */
static Exit check_targets(const Feed *feed) {
    const cJSON *inputs =
        feed->intake.whole_rows ? NULL : coppice_json_at(feed->intake.learner, "/inputs");
    for (const cJSON *input = inputs ? inputs->child : NULL; input; input = input->next) {
        const char *name = coppice_json_text(coppice_json_at(input, "/name"));
        if (name && record_has(&feed->intake.targets, name)) {
            return fail(EXIT_FAILED,
                        "\"%.80s\" is an input of %s, which predicts something else; learn it "
                        "under a new name",
                        name, feed->intake.session->name);
        }
    }
    return EXIT_OK;
}

static Exit learn(Session *session, Feed *feed, Targets *targets) {
    CHECK(intake_open(&feed->intake, session, true));
    CHECK(check_targets(feed));
    CHECK(choose_task(feed, targets));
    CHECK(feed_rehearse(feed));
    if (!feed->total && !feed->intake.learner && !reader_is_sample(feed->intake.reader)) {
        return fail(EXIT_BAD_INPUT, "%s: there is no row with a target to learn from",
                    feed->intake.label);
    }
    if (!feed->intake.learner || defines_something(feed->intake.session)) {
        CHECK(create(feed, targets->task));
    }
    targets->sending = true;
    Exit status = feed_run(feed);
    if (status == EXIT_OK || status == EXIT_INTERRUPTED) {
        CHECK(report(feed, targets->task));
        remarks_print(&targets->remarks, !feed->intake.learner &&
                                             !session_option(feed->intake.session, OPT_ALGORITHM) &&
                                             !session_option(feed->intake.session, OPT_PARAM));
    }
    if (status == EXIT_OK && feed->bad && !feed->sent) {
        return fail(EXIT_BAD_INPUT, "%s: every row was bad", feed->intake.label);
    }
    return status;
}

Exit command_learn(Session *session) {
    Targets targets = {0};
    Feed feed = {.judge = judge, .context = &targets};
    Exit status = learn(session, &feed, &targets);
    feed_finish(&feed);
    record_finish(&targets.labels);
    remarks_finish(&targets.remarks);
    return status;
}
