/* coppice evaluate: what policies would have earned, over a learner's decisions or a log's. */
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "cli/commands.h"
#include "cli/logged.h"
#include "cli/policies.h"
#include "cli/trial.h"

/* A file of what some policy would have picked. */
typedef struct {
    Intake intake;
    coppice_batch *picks;
    size_t *lines;
    cJSON *estimate;
} Policy;

/* To skip a pick would change the policy, so --skip-bad is for the log alone. */
static Exit add_pick(Policy *policy, const Row *row) {
    size_t count = coppice_batch_count(policy->picks);
    cJSON *entry = count ? NULL : cJSON_Parse(row->fields->json);
    bool is_log = log_is_entry(entry);
    cJSON_Delete(entry);
    if (is_log) {
        return fail(EXIT_BAD_INPUT,
                    "%s is a log, and not a policy's {\"id\": ..., \"choice\": ...} for each "
                    "decision; to evaluate a log, name it first: coppice evaluate LOG [POLICY]",
                    policy->intake.label);
    }
    if (!(count & (count - 1))) {
        policy->lines = memory_resize(policy->lines, 2 * count, sizeof *policy->lines);
    }
    policy->lines[count] = row->line;
    coppice_batch_add_line(policy->picks, row->fields->json);
    return EXIT_OK;
}

static Exit read_policy(Session *session, const char *path, Policy *policy) {
    policy->picks = memory_check(coppice_batch_new());
    CHECK(intake_open_entries(&policy->intake, session, path, ENTRIES_PICKS));
    intake_begin(&policy->intake, NULL, NULL);
    Row row;
    Problem problem;
    for (ReadResult result; (result = intake_next(&policy->intake, &row, &problem)) != READ_END;) {
        CHECK(result == READ_OK ? add_pick(policy, &row) : intake_fail(&policy->intake, &problem));
    }
    return coppice_batch_count(policy->picks)
               ? EXIT_OK
               : fail(EXIT_BAD_INPUT, "%s: it picks nothing", policy->intake.label);
}

static Exit estimate(Session *session, Policy *policy) {
    static const char PLACE[] = "decisions[";
    coppice_status status =
        coppice_evaluate(session->client, session->name, policy->picks, session->reply);
    const char *detail = coppice_reply_error(session->reply);
    if (status == COPPICE_REFUSED && !strncmp(detail, PLACE, strlen(PLACE))) {
        char *end;
        size_t index = strtoul(detail + strlen(PLACE), &end, 10);
        if (index < coppice_batch_count(policy->picks) && !strncmp(end, "]: ", 3)) {
            Problem problem;
            problem_fill(&problem, policy->lines[index], "%s", end + 3);
            return intake_fail(&policy->intake, &problem);
        }
    }
    CHECK(session_check(session, status));
    policy->estimate = memory_check(cJSON_Duplicate(session_at(session, ""), true));
    return EXIT_OK;
}

static void show_coverage(const cJSON *own, const cJSON *metrics) {
    double count = cJSON_GetNumberValue(coppice_json_at(own, "/count"));
    double unknown = cJSON_GetNumberValue(coppice_json_at(own, "/unknown"));
    if (unknown > 0) {
        print_line("Left out %.0f of your policy's ids, which are not among the kept decisions.",
                   unknown);
    }
    if (count < cJSON_GetNumberValue(coppice_json_at(metrics, "/all/count"))) {
        print_line("Your policy covers fewer decisions than the others; as they ran, those earned "
                   "%.4g.",
                   cJSON_GetNumberValue(coppice_json_at(own, "/mean_reward")));
    }
}

/* `log` is NULL for a learner's own decisions. */
static void print_report(const cJSON *metrics, const cJSON *own, const Feed *log) {
    cJSON *report = memory_check(cJSON_Duplicate(coppice_json_at(metrics, "/all"), true));
    if (own) {
        cJSON_AddItemToObject(report, "policy", cJSON_Duplicate(own, true));
    }
    if (log) {
        cJSON_AddNumberToObject(report, "passed_over", (double)log_passed_over(log->intake.log));
        cJSON_AddNumberToObject(report, "bad", (double)log->bad);
    }
    print_json(report);
    cJSON_Delete(report);
}

static Exit report(Session *session, Policy *policy, const Feed *log) {
    CHECK(policy->picks ? estimate(session, policy) : EXIT_OK);
    CHECK(session_check(session,
                        coppice_read(session->client, session->name, "metrics", session->reply)));
    const cJSON *metrics = session_at(session, "");
    if (!coppice_json_at(metrics, "/all/policies")) {
        return fail(EXIT_FAILED, "%s is not a choice learner; see: coppice metrics %s",
                    session->name, session->name);
    }
    if (session->json) {
        print_report(metrics, policy->estimate, log);
        return EXIT_OK;
    }
    if (log) {
        logged_print_counts(log, "Replayed");
        puts("What each policy would have earned, where greedy is a new learner:\n");
    }
    policies_show(metrics, policy->estimate);
    show_coverage(policy->estimate, metrics);
    return EXIT_OK;
}

static void keep_decisions(Record *params) {
    static const char KEEP[] = "keep_history=1e10";
    for (size_t i = 0; i < params->count; i++) {
        if (!strncmp(record_cell(params, i), KEEP, strlen("keep_history="))) {
            return;
        }
    }
    record_add(params, KEEP, strlen(KEEP));
}

/* It is always on a daemon of the command's own, so that a real one is left no learner. */
static Exit evaluate_log(Session *session, Policy *policy, Feed *log, Trial *trial) {
    CHECK(intake_open_entries(&log->intake, session, session->name, ENTRIES_DECISIONS));
    session->name = "log";
    if (policy->picks) {
        keep_decisions(&session->arguments.values[OPT_PARAM]);
    }
    CHECK(trial_start(trial, session, "a log is replayed on a daemon of this command's own"));
    CHECK(logged_send(log));
    return report(session, policy, log);
}

/* A learner's name has no slash, and seldom both a dot and a file of that name. */
static bool names_a_file(const char *word) {
    struct stat status;
    return !strcmp(word, "-") || strchr(word, '/') ||
           (strchr(word, '.') && stat(word, &status) == 0);
}

static Exit evaluate(Session *session, Policy *policy, Feed *log, Trial *trial) {
    static const Option FOR_LOGS[] = {OPT_ALGORITHM,      OPT_REVISION,       OPT_SEED,
                                      OPT_PARAM,          OPT_TYPE,           OPT_IGNORE,
                                      OPT_DEFAULT_REWARD, OPT_FIRST_BASELINE, OPT_SKIP_BAD};
    const char *path = session->arguments.operands[1];
    bool is_log = names_a_file(session->name);
    for (size_t i = 0; i < sizeof FOR_LOGS / sizeof *FOR_LOGS && !is_log; i++) {
        if (session_option(session, FOR_LOGS[i])) {
            return fail(EXIT_USAGE, "--%s is for a log, and there is no file ./%s",
                        options_name(FOR_LOGS[i]), session->name);
        }
    }
    if (path && !strcmp(path, "-") && !strcmp(session->name, "-")) {
        return fail(EXIT_USAGE, "the log and the policy cannot both be standard input");
    }
    CHECK(path ? read_policy(session, path, policy) : EXIT_OK);
    Exit status =
        is_log ? evaluate_log(session, policy, log, trial) : report(session, policy, NULL);
    if (!is_log && strchr(session->name, '.') && status != EXIT_OK) {
        print_note("There is no file %s, so that was taken for a learner's name.", session->name);
    }
    return status;
}

Exit command_evaluate(Session *session) {
    Policy policy = {0};
    Feed log = {.is_trial = true};
    Trial trial = {0};
    Exit status = evaluate(session, &policy, &log, &trial);
    feed_finish(&log);
    trial_finish(&trial);
    intake_finish(&policy.intake);
    coppice_batch_free(policy.picks);
    cJSON_Delete(policy.estimate);
    free(policy.lines);
    return status;
}
