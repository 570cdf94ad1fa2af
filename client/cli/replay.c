#include "cli/replay.h"

#include <errno.h>
#include <math.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>

#include "cli/commands.h"

enum { BATCH_ROWS = 1000, BATCH_BYTES = 1 << 20, DATE_SIZE = 32, GAPS_NOTED = 3 };

/* The daemon ends only so many ids within a call, and the rest in its own time, which would make a
 * replay depend on timing. This stays well below that; an id counts once more for each KiB. */
enum { MOST_DUE = 2000 };

/* The daemon's least default for max_leap. */
static const double USUAL_LEAP = 90.0 * SECONDS_A_DAY;

/* The predictions before `next` have waited `wait`. */
typedef struct {
    double wait;
    size_t next;
} Front;

typedef struct {
    Feed *feed;
    Chronicle *chronicle;
    FILE *predictions;
    double clock;       /* the learner's, which a refused example does not move */
    double leap, delay; /* its parameters; the delay may be NaN */
    double sweep;       /* the least leap that ends every id, if the daemon doubts such; or NaN */
    bool has_default;
    Front fronts[2];
    coppice_batch *batch;
    size_t first, due; /* the batch's first occasion, and how many ids may fall due in it */
    size_t predicted, labelled, too_late, gaps;
} Replay;

static const char *date_of(double seconds, char text[DATE_SIZE]) {
    strftime(text, DATE_SIZE, "%F %T UTC",
             gmtime_r(&(time_t){(time_t)floor(seconds)}, &(struct tm){0}));
    return text;
}

static Exit take_row(const Feed *feed, const Row *row, bool has_target, void *chronicle) {
    return chronicle_add(chronicle, feed, row, has_target);
}

static bool is_same_file(const char *a, const char *b) {
    struct stat first, second;
    return a && b && stat(a, &first) == 0 && stat(b, &second) == 0 &&
           first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

Exit replay_read(Feed *feed, Chronicle *chronicle) {
    const Session *session = feed->intake.session;
    const cJSON *learner = feed->intake.known.learner;
    const char *clock = coppice_json_text(coppice_json_at(learner, "/clock"));
    if (learner && (!clock || strcmp(clock, "event") != 0)) {
        return fail(EXIT_FAILED, "%s lives by the wall clock; replay under a new name",
                    session->name);
    }
    if (feed->intake.whole_rows) {
        return fail(EXIT_USAGE, "replay takes flat records, with --target COLUMN");
    }
    if (is_same_file(session_option(session, OPT_PREDICTIONS), session->arguments.operands[1])) {
        return fail(EXIT_USAGE, "--predictions would overwrite the file that is being replayed");
    }
    CHECK(feed_visit(feed, take_row, chronicle));
    CHECK(chronicle_sort(chronicle));
    if (chronicle->count == 0) {
        return fail(EXIT_BAD_INPUT, "%s: there is no row to replay", feed->intake.label);
    }
    double seen = cJSON_GetNumberValue(coppice_json_at(learner, "/time"));
    if (seen > chronicle->occasions->time) {
        return fail(
            EXIT_FAILED,
            "%s has seen the world up to %s, and would predict line %zu, of %s, with hindsight; "
            "replay under a new name",
            session->name, date_of(seen, (char[DATE_SIZE]){0}), chronicle->occasions->line,
            date_of(chronicle->occasions->time, (char[DATE_SIZE]){0}));
    }
    return EXIT_OK;
}

static Exit read_view(const Replay *replay, const char *view) {
    Session *session = replay->feed->intake.session;
    return session_check(session,
                         coppice_read(session->client, session->name, view, session->reply));
}

static Exit read_settings(Replay *replay) {
    const Session *session = replay->feed->intake.session;
    CHECK(read_view(replay, NULL));
    double seen = coppice_reply_number(session->reply, "/time");
    replay->clock = isnan(seen) ? replay->chronicle->occasions->time : seen;
    replay->leap = fmin(coppice_reply_number(session->reply, "/params/max_leap"), USUAL_LEAP);
    replay->delay = coppice_reply_number(session->reply, "/params/label_delay");
    replay->has_default = !cJSON_IsNull(session_at(session, "/params/default_y"));
    replay->fronts[0].wait = replay->delay;
    replay->fronts[1].wait =
        fmax(replay->delay, coppice_reply_number(session->reply, "/params/pending_ttl"));
    double wait =
        replay->has_default && !isnan(replay->delay) ? replay->delay : replay->fronts[1].wait;
    replay->sweep = isnan(coppice_reply_number(session->reply, "/params/max_leap")) ? wait : NAN;
    return EXIT_OK;
}

static Exit write_prediction(Replay *replay, const Occasion *occasion, const char *answer) {
    const char *example, *facts;
    CHECK(chronicle_read(replay->chronicle, occasion, &example, &facts));
    fprintf(replay->predictions, "%s,%s\n", facts, answer + 1);
    return EXIT_OK;
}

static Exit take_reply(Replay *replay, size_t item) {
    Feed *feed = replay->feed;
    coppice_reply *reply = feed->intake.session->reply;
    const Occasion *occasion = &replay->chronicle->occasions[replay->first + item];
    const char *json = coppice_reply_select(reply, item);
    if (!json) {
        return fail(EXIT_FAILED, "the daemon's reply lacks an answer");
    }
    const char *code = strstr(json, "\"error\"") ? coppice_reply_text(reply, "/error/code") : NULL;
    if (code && !strcmp(code, "unknown_id")) {
        replay->too_late++;
        return EXIT_OK;
    }
    if (code) {
        return feed_refuse(feed, occasion->line, coppice_reply_text(reply, "/error/detail"));
    }
    if (strstr(json, "\"warnings\"")) {
        feed_pass_on_warnings(feed, occasion->line);
    }
    replay->clock = occasion->time;
    ++*(occasion->is_label ? &replay->labelled : &replay->predicted);
    return replay->predictions && !occasion->is_label ? write_prediction(replay, occasion, json)
                                                      : EXIT_OK;
}

/* A label that comes too late is no fault, so each example is judged by its own answer. */
static Exit flush(Replay *replay) {
    Session *session = replay->feed->intake.session;
    size_t count = coppice_batch_count(replay->batch);
    replay->due = 0;
    if (count == 0) {
        return EXIT_OK;
    }
    bool labels = replay->chronicle->occasions[replay->first].is_label;
    CHECK(session_check(session, (labels ? coppice_update_batch : coppice_predict_batch)(
                                     session->client, session->name, replay->batch,
                                     COPPICE_SKIP_BAD, session->reply)));
    coppice_batch_clear(replay->batch);
    for (size_t i = 0; i < count; i++) {
        CHECK(take_reply(replay, i));
    }
    replay->first += count;
    print_progress(replay->first, replay->chronicle->count);
    return session_interrupted() ? EXIT_INTERRUPTED : EXIT_OK;
}

/* Moves the clock, and waits until all that is then due has ended. */
static Exit catch_up(Replay *replay, double time) {
    static const char *const QUEUES[] = {"pending?limit=1", "pending?limit=1&held=true"};
    Session *session = replay->feed->intake.session;
    char change[2 * NUMBER_SIZE];
    snprintf(change, sizeof change, "{\"time\":%s}",
             coppice_text_number(time, (char[NUMBER_SIZE]){0}));
    CHECK(session_check(session,
                        coppice_change(session->client, session->name, change, session->reply)));
    replay->clock = time;
    for (size_t queue = 0; queue < 2 && !session_interrupted();) {
        CHECK(read_view(replay, QUEUES[queue]));
        if (coppice_reply_number(session->reply, "/pending/0/due") <= time) {
            nanosleep(&(struct timespec){.tv_nsec = 20000000}, NULL);
        } else {
            queue++;
        }
    }
    return session_interrupted() ? EXIT_INTERRUPTED : EXIT_OK;
}

/* At most how many ids fall due between the last call and this time. */
static size_t count_due(Replay *replay, double time) {
    const Occasion *occasions = replay->chronicle->occasions;
    size_t due = 0;
    for (Front *front = replay->fronts; front < replay->fronts + 2; front++) {
        for (; front->next < replay->chronicle->count &&
               occasions[front->next].time + front->wait <= time;
             front->next++) {
            due += occasions[front->next].is_label ? 0 : 1 + occasions[front->next].size / 1024;
        }
    }
    return due;
}

/* Whether the daemon might take it for a wrong time. */
static bool needs_confirming(const Replay *replay, double moment) {
    bool rests = moment <= replay->clock + SECONDS_A_DAY && moment <= (double)time(NULL);
    return moment > replay->clock + replay->leap ||
           (moment >= replay->clock + replay->sweep && !rests);
}

static Exit send(Replay *replay, const Occasion *occasion) {
    const Occasion *first = &replay->chronicle->occasions[replay->first];
    size_t due = count_due(replay, occasion->time);
    if (needs_confirming(replay, occasion->time) || occasion->is_label != first->is_label ||
        replay->due + due > MOST_DUE || coppice_batch_count(replay->batch) == BATCH_ROWS ||
        coppice_batch_bytes(replay->batch) >= BATCH_BYTES) {
        CHECK(flush(replay));
    }
    bool gap = occasion->time > replay->clock + replay->leap;
    if (gap && replay->gaps++ < GAPS_NOTED) {
        print_note("%s, line %zu: nothing happened in the %.3g days before %s.",
                   replay->feed->intake.label, occasion->line,
                   (occasion->time - replay->clock) / SECONDS_A_DAY,
                   date_of(occasion->time, (char[DATE_SIZE]){0}));
    }
    CHECK(needs_confirming(replay, occasion->time) || due > MOST_DUE
              ? catch_up(replay, occasion->time)
              : EXIT_OK);
    const char *example, *facts;
    CHECK(chronicle_read(replay->chronicle, occasion, &example, &facts));
    coppice_text_printf(&replay->batch->lines, "%s\n", example);
    replay->batch->count++;
    replay->due += due;
    return EXIT_OK;
}

static Exit send_all(Replay *replay) {
    Session *session = replay->feed->intake.session;
    const Chronicle *chronicle = replay->chronicle;
    session_be_patient(session);
    session_catch_signals();
    for (size_t i = 0; i < chronicle->count; i++) {
        CHECK(send(replay, &chronicle->occasions[i]));
    }
    return flush(replay);
}

static void advise(const Replay *replay) {
    const Chronicle *chronicle = replay->chronicle;
    if (chronicle->unreported && !replay->has_default) {
        print_note("The rows that were never labelled taught nothing. If silence is an answer, "
                   "name it: --param default_y=VALUE.");
    }
    if (replay->too_late || (isnan(replay->delay) && replay->feed->intake.label_time.count)) {
        print_note("The slowest label took %.3g days. With --param label_delay=%.0f, all would be "
                   "learned in order of prediction.",
                   chronicle->longest_delay / SECONDS_A_DAY, floor(chronicle->longest_delay) + 1);
    }
}

static Exit report(const Replay *replay) {
    const Feed *feed = replay->feed;
    Session *session = feed->intake.session;
    const Chronicle *chronicle = replay->chronicle;
    CHECK(read_view(replay, "metrics"));
    if (session->json) {
        const char *metrics = coppice_reply_body(session->reply, NULL);
        printf("{\"learner\":\"%s\",\"predicted\":%zu,\"labelled\":%zu,\"too_late\":%zu,"
               "\"unreported\":%zu,\"bad\":%zu,\"metrics\":%.*s}\n",
               session->name, replay->predicted, replay->labelled, replay->too_late,
               chronicle->unreported, feed->bad, (int)strcspn(metrics, "\n"), metrics);
        return EXIT_OK;
    }
    printf("Replayed %zu rows, from %s to %s", replay->predicted,
           date_of(chronicle->occasions->time, (char[DATE_SIZE]){0}),
           date_of(chronicle->occasions[chronicle->count - 1].time, (char[DATE_SIZE]){0}));
    if (feed->bad) {
        printf("; skipped %zu bad", feed->bad);
    }
    printf(
        ".\nLabels: %zu in time, %zu too late, %zu never. %s ids still wait, and are not scored.\n"
        "Scores of what %s predicted at the time:\n\n",
        replay->labelled, replay->too_late, chronicle->unreported,
        coppice_reply_text(session->reply, "/pending"), session->name);
    inspect_scores(session_at(session, ""));
    inspect_classes(session_at(session, ""));
    advise(replay);
    return EXIT_OK;
}

Exit replay_send(Feed *feed, Chronicle *chronicle) {
    const char *path = session_option(feed->intake.session, OPT_PREDICTIONS);
    Replay replay = {.feed = feed, .chronicle = chronicle};
    CHECK(read_settings(&replay));
    replay.predictions = path ? fopen(path, "w") : NULL;
    if (path && !replay.predictions) {
        return fail(EXIT_FAILED, "%s: %s", path, strerror(errno));
    }
    replay.batch = memory_check(coppice_batch_new());
    Exit status = send_all(&replay);
    coppice_batch_free(replay.batch);
    print_progress_end();
    if (replay.predictions && (ferror(replay.predictions) | fclose(replay.predictions)) != 0) {
        status = fail(EXIT_FAILED, "%s could not be written whole", path);
    }
    if (status != EXIT_OK && !feed->is_trial) {
        print_error("the replay cannot be resumed; run it again on a new learner");
    }
    return status == EXIT_OK ? report(&replay) : status;
}
