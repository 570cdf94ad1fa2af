/* coppice: the command line. */
#include <errno.h>
#include <locale.h>
#include <string.h>

#include "cli/commands.h"

#define READING WITH_RANGE(IGNORE, COLUMNS)
#define DEFINING WITH_RANGE(TASK, CLASSES)
#define OFFERING WITH_RANGE(CANDIDATE, BASELINE)
#define READING_LOGS WITH_RANGE(DEFAULT_REWARD, SKIP_BAD)
#define READING_CALLS (WITH_RANGE(IGNORE, BATCH) | WITH(ENCODING))
#define STEPS WITH_RANGE(FROM_STEP, LIMIT)

static const Command commands[] = {
    {"learn", "NAME [FILE]", "Learn from CSV, TSV, JSON Lines or a log",
     "coppice learn prices houses.csv --target price\n"
     "  coppice learn tickets.csv --target team --type labels=tags   # names it \"tickets\"\n"
     "  coppice learn news decisions.dsjson   # or as \"coppice decisions --json\" writes them",
     WITH(TARGET) | DEFINING | WITH(ID_COLUMN) | WITH(TIME_COLUMN) | WITH(WEIGHT_COLUMN) | READING |
         READING_LOGS | WITH(AHEAD),
     command_learn},
    {"predict", "NAME [FILE]", "Predict for a file's rows, or for one example",
     "coppice predict prices new.csv --keep address --quantiles 0.1,0.9 > predictions.csv\n"
     "  coppice predict prices -x rooms=3 -x town=Oslo --explain",
     WITH(INPUT) | WITH(ID) | WITH(TIME) | WITH(ID_COLUMN) | WITH(TIME_COLUMN) |
         WITH_RANGE(KEEP, QUANTILES) | OFFERING | READING,
     command_predict},
    {"replay", "NAME [FILE]", "Backtest on history, as it would have run live",
     "coppice replay fraud orders.csv --target fraud --time-column ordered \\\n"
     "      --label-time-column reported --param label_delay=2592000 --param default_y=0",
     WITH(TARGET) | DEFINING | WITH_RANGE(ID_COLUMN, PREDICTIONS) |
         (READING & ~WITH_RANGE(FROM_LINE, BATCH)),
     command_replay},
    {"update", "NAME", "Learn from one example", "coppice update prices -x rooms=3 -y 410000",
     WITH(INPUT) | WITH(Y) | WITH(ID) | WITH(TIME) | WITH(WEIGHT) | WITH(QUANTILES) | WITH(KEY) |
         WITH(REWARD) | WITH(CANDIDATE) | WITH_RANGE(BASELINE, PROBABILITY),
     command_update},
    {"act", "NAME", "Take one step of an episode",
     "coppice act pilot --episode e1 -x angle=0.1 --reward 1",
     WITH(INPUT) | WITH_RANGE(EPISODE, KEY), command_act},
    {"choose", "NAME [FILE]", "Draw one of some candidates",
     "coppice choose news --id visit-1 -x country=NO -c a1 \\\n"
     "      -c '{\"id\": \"a2\", \"x\": {\"topic\": \"ski\"}}'",
     WITH(INPUT) | WITH(ID) | WITH(TIME) | WITH(EXPLAIN) | WITH(KEY) | OFFERING | READING_CALLS,
     command_choose},
    {"reward", "NAME [FILE]", "Tell what a choice earned",
     "coppice reward news --id visit-1 --reward 1",
     WITH(ID) | WITH(TIME) | WITH(REWARD) | WITH(KEY) | WITH(SLOT) | READING_CALLS, command_reward},
    {"decisions", "NAME", "List the finished decisions that are kept",
     "coppice decisions news --json > log.jsonl", WITH(LIMIT), command_decisions},
    {"evaluate", "NAME|LOG [POLICY]", "Estimate what policies would have earned",
     "coppice evaluate ./decisions.dsjson --first-is-baseline   # needs no daemon\n"
     "  coppice decisions news --json | jq -c '{id, choice: .candidates[0].id}' |\n"
     "      coppice evaluate news -",
     WITH_RANGE(ALGORITHM, TYPE) | READING_LOGS | WITH(ENCODING), command_evaluate},
    {"pending", "NAME [ID]", "List the ids that wait, or show one", NULL, WITH(HELD) | WITH(LIMIT),
     command_pending},
    {"drop-pending", "NAME ID", "Drop a waiting id without learning it", NULL, 0,
     command_drop_pending},
    {"demo", "", "Feed learners with generated streams that drift", "coppice demo --steps 20000",
     WITH(STEPS) | WITH(RATE), command_demo},
    {"list", "", "List the learners", NULL, WITH(LIMIT), command_list},
    {"create", "NAME", "Create a learner",
     "coppice create churn --task classification --type zip=category\n"
     "  coppice create trial --clone churn --checkpoint 3",
     WITH_RANGE(TASK, DEFINITION), command_create},
    {"show", "NAME", "Show a learner's definition", NULL, 0, command_show},
    {"set", "NAME", "Change parameters, types or an event clock",
     "coppice set churn --param metrics_window=500 --type user=ignore",
     WITH(PARAM) | WITH(TYPE) | WITH(TIME), command_set},
    {"freeze", "NAME", "Refuse updates, and go on predicting", NULL, 0, command_freeze},
    {"thaw", "NAME", "Take updates again", NULL, 0, command_thaw},
    {"close-classes", "NAME", "Refuse labels that would be new classes", NULL, 0,
     command_close_classes},
    {"open-classes", "NAME", "Take new classes again", NULL, 0, command_open_classes},
    {"delete", "NAME", "Delete a learner and all it has learned", NULL, 0, command_delete},
    {"metrics", "NAME", "Show test-then-train scores beside baselines", NULL, 0, command_metrics},
    {"history", "NAME", "Show the scores over time", NULL, STEPS, command_history},
    {"thresholds", "NAME", "Show a class's precision and recall by threshold",
     "coppice thresholds payments --class fraud", WITH(CLASS) | WITH(SPAN), command_thresholds},
    {"calibration", "NAME", "Set a class's probabilities against what happened", NULL,
     WITH(CLASS) | WITH(SPAN), command_calibration},
    {"events", "[NAME]", "List alarms and changes, of one learner or all",
     "coppice events payments --after 120", WITH(AFTER) | WITH(LIMIT), command_events},
    {"inputs", "NAME [INPUT]", "List inputs, or one's words, tags or levels",
     "coppice inputs sms message --class spam --limit 50", WITH(CLASS) | WITH(LIMIT),
     command_inputs},
    {"experts", "NAME", "Show each expert's share of the blend", NULL, 0, command_experts},
    {"layers", "NAME", "Show the signs of lost plasticity, by layer", NULL, 0, command_layers},
    {"features", "NAME [ID]", "List features by utility, or show one", NULL, WITH(LIMIT),
     command_features},
    {"traces", "NAME", "Show utilities and experts' shares over time",
     "coppice traces churn --feature 12 --from 1000", WITH(FEATURE) | STEPS, command_traces},
    {"replacements", "NAME", "List the features that were replaced", NULL, STEPS,
     command_replacements},
    {"checkpoint", "NAME", "Take a checkpoint", "coppice checkpoint churn --label 'before March'",
     WITH(LABEL), command_checkpoint},
    {"checkpoints", "NAME", "List the checkpoints", NULL, 0, command_checkpoints},
    {"restore", "NAME ID", "Roll back to a checkpoint", NULL, WITH(DROP_KEYS), command_restore},
    {"drop-checkpoint", "NAME ID", "Delete a checkpoint", NULL, 0, command_drop_checkpoint},
    {"forget", "NAME", "Take back a range of steps, or erase a value",
     "coppice forget shop --from 4001 --to 5000\n"
     "  coppice forget shop --where user=u-17 --dry-run",
     WITH_RANGE(WHERE, TO_STEP) | WITH(KEY), command_forget},
    {"challenge", "NAME CHALLENGER", "Try another model beside a learner",
     "coppice challenge churn cheap --algorithm linear\n"
     "  coppice challenge churn blind --copy --type zip=ignore --param auto_promote=true",
     WITH_RANGE(ALGORITHM, TYPE) | WITH(COPY) | WITH(EMPTY), command_challenge},
    {"upgrade", "NAME", "Start a challenger on the newest revision",
     "coppice upgrade sms --type message=text --param auto_promote=true",
     WITH(PARAM) | WITH(TYPE) | WITH(EMPTY), command_upgrade},
    {"challengers", "NAME", "Compare the challengers with their champion", NULL, 0,
     command_challengers},
    {"promote", "NAME CHALLENGER", "Make a challenger the champion",
     "coppice promote sms upgrade\n  coppice promote sms previous   # the way back", WITH(KEY),
     command_promote},
    {"drop-challenger", "NAME CHALLENGER", "Delete a challenger", NULL, 0, command_drop_challenger},
    {"export", "NAME [FILE]", "Write a learner's snapshot", "coppice export churn churn.snapshot",
     0, command_export},
    {"import", "NAME [FILE]", "Create a learner from a snapshot",
     "coppice export churn | coppice import churn --url http://staging:8470", 0, command_import},
    {"backup", "FILE", "Write a copy of the whole database", "coppice backup backup.db", 0,
     command_backup},
    {"move", "NAME", "Carry a learner to another daemon",
     "coppice move churn --from http://one:8470 --to http://two:8470",
     WITH_RANGE(FROM, LOSE_CHECKPOINTS), command_move},
    {"algorithms", "[NAME]", "List the algorithms, or one's parameters", NULL, 0,
     command_algorithms},
    {"health", "", "Ask whether the daemon is well", NULL, 0, command_health},
    {"cluster", "", "List the nodes, and what each owns",
     "coppice cluster --url http://one:8470,http://two:8470", 0, command_cluster},
    {"prometheus", "", "Print the daemon's Prometheus metrics", NULL, 0, command_prometheus},
    {"openapi", "", "Print the OpenAPI description of the daemon", NULL, 0, command_openapi},
    {0},
};

static Exit run(Session *session, int count, char **words) {
    CHECK(options_parse(&session->arguments, commands, count, words));
    const Command *command = session->arguments.command;
    bool help = session_option(session, OPT_HELP);
    if (session->arguments.version) {
        printf("coppice %s\n", coppice_version());
        return EXIT_OK;
    }
    if (help || !command) {
        options_help(help ? stdout : stderr, commands, command);
        return help ? EXIT_OK : EXIT_USAGE;
    }
    CHECK(session_start(session));
    return command->run(session);
}

int main(int argc, char **argv) {
    /* Only for the widths of characters: numbers are written the same way everywhere. */
    setlocale(LC_CTYPE, "C.UTF-8");
    Session session = {0};
    Exit status = run(&session, argc, argv);
    print_progress_end();
    session_finish(&session);
    errno = 0;
    if (fflush(stdout) != 0 || ferror(stdout)) {
        return fail(EXIT_FAILED, "cannot write the output%s%s", errno ? ": " : "",
                    errno ? strerror(errno) : "");
    }
    return (int)status;
}
