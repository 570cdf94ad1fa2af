/* coppice learn and replay: settle the task, create the learner if need be, and report its score.
 */
#include <ctype.h>
#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/commands.h"
#include "cli/feed.h"
#include "cli/horizon.h"
#include "cli/logged.h"
#include "cli/remarks.h"
#include "cli/replay.h"
#include "cli/targets.h"
#include "cli/terms.h"
#include "cli/trial.h"

enum { NAME_BYTES = 64 };

typedef struct {
    Targets targets;
    bool sending;
    char file_name[NAME_BYTES + 1]; /* the learner's, if it is named after its file */
    Remarks remarks;
    Trial trial;
    Chronicle chronicle; /* of a replay */
} Learning;

static void watch(const Feed *feed, const Row *row) {
    Learning *learning = feed->context;
    uint64_t hash = 0;
    for (const Field *field = row->fields; field < row->fields + row->count; field++) {
        if (intake_is_input(&feed->intake, field->name) ||
            record_has(&feed->intake.targets, field->name)) {
            hash = record_hash(record_hash(hash, field->name), field->text);
        }
    }
    /* Late labels bring no inputs, so their rows are bound to be alike. */
    if (!feed->intake.id.count && !(feed->intake.whole_rows && !row_field(row, "x"))) {
        remarks_see_row(&learning->remarks, hash);
    }
    const Field *target = row_field(row, record_cell(&feed->intake.targets, 0));
    double value;
    if (feed->intake.targets.count > 1 || target->kind == FIELD_NESTED) {
        return;
    }
    if (learning->targets.task == REGRESSION && targets_number(target, &value)) {
        remarks_see_number(&learning->remarks, value);
    } else {
        remarks_see_label(&learning->remarks, targets_label(target));
    }
}

static ReadResult judge(Feed *feed, const Row *row, Problem *problem) {
    Learning *learning = feed->context;
    for (size_t i = 0; i < feed->intake.targets.count; i++) {
        const Field *field = row_field(row, record_cell(&feed->intake.targets, i));
        if (!field || field->kind == FIELD_MISSING) {
            return READ_END;
        }
        ReadResult result = targets_judge(&learning->targets, field, row->line, problem);
        if (result != READ_OK) {
            return result;
        }
    }
    if (learning->sending) {
        watch(feed, row);
    }
    return READ_OK;
}

static const char *task_name(Task task) {
    return task == REGRESSION ? "regression" : "classification";
}

static Exit choose_task(Feed *feed, Targets *targets) {
    const char *asked = session_option(feed->intake.session, OPT_TASK);
    const char *task = coppice_json_text(coppice_json_at(feed->intake.known.learner, "/task"));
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
    const char *reason =
        targets_infer(targets, feed->intake.targets.count, reader_is_sample(feed->intake.reader));
    if (!reason) {
        return fail(EXIT_USAGE,
                    "%s: the targets so far could be classes or amounts; give --task "
                    "classification or --task regression",
                    feed->intake.label);
    }
    print_note("Inferred %s: %s. --task overrides this.", task_name(targets->task), reason);
    return EXIT_OK;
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
    manage_definition(
        session, task_name(task),
        !feed->intake.known.learner || session_option(session, OPT_TYPE) ? &codes : NULL, &json);
    coppice_status status =
        coppice_create(session->client, session->name, json.data, session->reply);
    coppice_text_finish(&json);
    record_finish(&codes);
    CHECK(session_check(session, status));
    if (!feed->intake.known.learner) {
        const char *revision = coppice_reply_text(session->reply, "/revision");
        print_note("Created %s, with the %s algorithm%s%s.", session->name,
                   coppice_reply_text(session->reply, "/algorithm"), revision ? ", revision " : "",
                   revision ? revision : "");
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
               session->name, task_name(task), feed->intake.known.learner ? "false" : "true",
               feed->sent, feed->unlabelled, feed->bad, (int)strcspn(metrics, "\n"), metrics);
        return EXIT_OK;
    }
    printf("Learned %zu row%s", feed->sent, feed->sent == 1 ? "" : "s");
    if (feed->held) {
        printf("; %zu of them will count once label_delay has passed", feed->held);
    }
    if (feed->unlabelled) {
        printf("; skipped %zu without a target", feed->unlabelled);
    }
    if (feed->bad) {
        printf("; skipped %zu bad", feed->bad);
    }
    printf(". Test-then-train scores of %s, at step %s:\n\n", session->name,
           coppice_reply_text(session->reply, "/step"));
    inspect_scores(session_at(session, ""));
    horizon_report(feed);
    return terms_summarise(session, !feed->is_trial);
}

/* A learner does not know its target's name, but one of its inputs is surely another column. */
static Exit check_targets(const Feed *feed) {
    const cJSON *inputs =
        feed->intake.whole_rows ? NULL : coppice_json_at(feed->intake.known.learner, "/inputs");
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

/* A lone operand is a learner's name whenever it can be one and rows may come by standard input. */
static bool is_lone_file(const Session *session) {
    struct stat file, input;
    if (session->arguments.operands[1]) {
        return false;
    }
    if (strchr(session->name, '/')) {
        return true;
    }
    if (stat(session->name, &file) != 0 || !S_ISREG(file.st_mode)) {
        return false;
    }
    if (fstat(STDIN_FILENO, &input) != 0 || S_ISCHR(input.st_mode)) {
        return true;
    }
    if (strchr(session->name, '.')) {
        print_note(
            "Reading standard input into the learner %s; for the file of that name, write ./%s",
            session->name, session->name);
    }
    return false;
}

static void name_after_file(Session *session, char name[NAME_BYTES + 1]) {
    const char *at = basename(session->name), *end = strchrnul(at, '.');
    size_t size = 0;
    for (; at < end && size < NAME_BYTES; at++) {
        if ((isalnum((unsigned char)*at) && isascii(*at)) || (size && *at == '_')) {
            name[size++] = *at;
        } else if (size && name[size - 1] != '-') {
            name[size++] = '-';
        }
    }
    snprintf(name + size, NAME_BYTES + 1 - size, "%s", size ? "" : "learner");
    session->arguments.operands[1] = session->name;
    session->name = name;
}

/* Opens the file, settles the task, and checks every row that can be read twice. */
static Exit prepare(Session *session, Feed *feed, Learning *learning) {
    Targets *targets = &learning->targets;
    if (is_lone_file(session)) {
        if (access(session->name, F_OK) != 0) {
            return fail(EXIT_USAGE, "%s: %s", session->name, strerror(errno));
        }
        name_after_file(session, learning->file_name);
        feed->is_trial = trial_is_needed(session);
    }
    if (feed->is_trial) {
        CHECK(trial_start(&learning->trial, session, "no daemon answers at " COPPICE_DEFAULT_URL));
        print_note("No daemon answers at " COPPICE_DEFAULT_URL ", so this is a trial.");
    }
    CHECK(intake_open(&feed->intake, session, true));
    /* Many unrelated files are called train.csv. */
    if (*learning->file_name && feed->intake.known.learner) {
        return fail(
            EXIT_FAILED,
            "%s exists; to teach it more, or to make another, give the name: coppice %s NAME %s",
            session->name, session->arguments.command->name, feed->intake.label);
    }
    CHECK(horizon_check(feed));
    if (feed->intake.log) {
        return EXIT_OK;
    }
    CHECK(check_targets(feed));
    CHECK(choose_task(feed, targets));
    CHECK(feed_rehearse(feed));
    if (!feed->total && !feed->intake.known.learner && !reader_is_sample(feed->intake.reader)) {
        return fail(EXIT_BAD_INPUT, "%s: there is no row with a target to learn from",
                    feed->intake.label);
    }
    feed->labels = targets->task == CLASSIFICATION;
    return EXIT_OK;
}

static void note_trial(const Feed *feed) {
    if (feed->is_trial) {
        print_note("This trial's learner was not kept. To keep it and predict with it, start "
                   "coppiced and run this again.");
    }
}

static Exit learn(Session *session, Feed *feed, Learning *learning) {
    Targets *targets = &learning->targets;
    if (feed->intake.log) {
        feed->judge = NULL;
        CHECK(logged_learn(feed));
        note_trial(feed);
        return EXIT_OK;
    }
    if (!feed->intake.known.learner || manage_is_asked(feed->intake.session)) {
        CHECK(create(feed, targets->task));
    }
    /* The last reply is the new learner's definition. Whoever gave --param has chosen. */
    bool robust = !feed->intake.known.learner && !session_option(session, OPT_PARAM) &&
                  cJSON_IsTrue(session_at(session, "/params/robust"));
    learning->sending = true;
    Exit status = feed_run(feed);
    if (status == EXIT_OK || status == EXIT_INTERRUPTED) {
        CHECK(report(feed, targets->task));
        remarks_print(&learning->remarks, robust);
        note_trial(feed);
    }
    if (status == EXIT_OK && feed->bad && !feed->sent) {
        return fail(EXIT_BAD_INPUT, "%s: every row was bad", feed->intake.label);
    }
    return status;
}

static Exit replay(Session *session, Feed *feed, Learning *learning) {
    static const char CLOCK[] = "clock=event";
    Record *params = &session->arguments.values[OPT_PARAM];
    CHECK(replay_read(feed, &learning->chronicle));
    if (!feed->intake.known.learner && !record_has(params, CLOCK)) {
        record_add(params, CLOCK, strlen(CLOCK));
    }
    if (manage_is_asked(session)) {
        CHECK(create(feed, learning->targets.task));
    }
    CHECK(replay_send(feed, &learning->chronicle));
    note_trial(feed);
    return EXIT_OK;
}

static Exit run(Session *session, Exit (*send)(Session *, Feed *, Learning *)) {
    Learning learning = {0};
    Feed feed = {.judge = judge, .context = &learning};
    Exit status = prepare(session, &feed, &learning);
    status = status == EXIT_OK ? send(session, &feed, &learning) : status;
    chronicle_finish(&learning.chronicle);
    feed_finish(&feed);
    trial_finish(&learning.trial);
    record_finish(&learning.targets.labels);
    remarks_finish(&learning.remarks);
    return status;
}

Exit command_learn(Session *session) {
    return run(session, learn);
}

Exit command_replay(Session *session) {
    if (!session_option(session, OPT_TIME_COLUMN)) {
        return fail(EXIT_USAGE, "say when each row happened, with --time-column COLUMN");
    }
    return run(session, replay);
}
