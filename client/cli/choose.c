/* Choosing and rewarding, for one decision or a file of them, and listing the finished ones. */
#include <math.h>
#include <string.h>

#include "cli/commands.h"
#include "cli/feed.h"

enum { PAGE = 1000, ROWS_SHOWN = 50 };

static void write_reply(Feed *feed, size_t item, const char *json) {
    (void)feed, (void)item;
    puts(json);
}

/* `what` names one of the file's entries. */
static Exit send_entries(Feed *feed, const char *what) {
    CHECK(feed_rehearse(feed));
    CHECK(feed_run(feed));
    if (feed->bad || !feed->answer) {
        print_note("Sent %zu %s%s; skipped %zu bad.", feed->sent, what, feed->sent == 1 ? "" : "s",
                   feed->bad);
    }
    return feed->bad && !feed->sent ? EXIT_BAD_INPUT : EXIT_OK;
}

Exit choose_rank_file(Feed *feed) {
    feed->answer = write_reply;
    return send_entries(feed, "offer");
}

static Exit send_file(Session *session, Feed *feed, const char *what) {
    static const Option FOR_ONE[] = {OPT_INPUT, OPT_ID,       OPT_TIME,    OPT_CANDIDATE,
                                     OPT_SLOTS, OPT_BASELINE, OPT_EXPLAIN, OPT_REWARD,
                                     OPT_SLOT,  OPT_KEY};
    for (size_t i = 0; i < sizeof FOR_ONE / sizeof *FOR_ONE; i++) {
        if (session_option(session, FOR_ONE[i])) {
            return fail(EXIT_USAGE, "--%s is for one %s, and so cannot go with a file",
                        options_name(FOR_ONE[i]), what);
        }
    }
    Exit status =
        intake_open_entries(&feed->intake, session, session->arguments.operands[1], ENTRIES_CALLS);
    status = status == EXIT_OK ? send_entries(feed, what) : status;
    feed_finish(feed);
    return status;
}

Exit command_choose(Session *session) {
    if (session->arguments.operands[1]) {
        return send_file(session, &(Feed){.call = coppice_choose_batch, .answer = write_reply},
                         "offer");
    }
    return session_option(session, OPT_CANDIDATE)
               ? single_send(session, coppice_choose)
               : fail(EXIT_USAGE, "name the candidates, as in -c a1 -c a2; or name a file of "
                                  "offers, which is - for standard input");
}

Exit command_reward(Session *session) {
    if (session->arguments.operands[1]) {
        Feed feed = {.call = coppice_reward_batch, .answer = session->json ? write_reply : NULL};
        return send_file(session, &feed, "reward");
    }
    return session_option(session, OPT_ID) && session_option(session, OPT_REWARD)
               ? single_send(session, coppice_reward)
               : fail(EXIT_USAGE, "give --id ID and --reward R; or name a file of rewards, which "
                                  "is - for standard input");
}

/* The inputs would not fit on a line. */
static void add_row(cJSON *table, cJSON *decision) {
    int count = cJSON_GetArraySize(coppice_json_at(decision, "/candidates"));
    cJSON_DeleteItemFromObjectCaseSensitive(decision, "x");
    cJSON_ReplaceItemInObjectCaseSensitive(decision, "candidates", cJSON_CreateNumber(count));
    cJSON_AddItemToArray(table, memory_check(cJSON_Duplicate(decision, true)));
}

/* Prints each page as it comes, unless there is a `table` to gather them in. */
static Exit list_decisions(Session *session, double wanted, cJSON *table, Text *after) {
    for (bool more = true; more && wanted > 0;) {
        char view[1024];
        snprintf(view, sizeof view, "decisions?limit=%.0f%s%s", fmin(wanted, PAGE),
                 after->size ? "&after=" : "", text_string(after));
        CHECK(session_check(session,
                            coppice_read(session->client, session->name, view, session->reply)));
        const char *warning = coppice_reply_text(session->reply, "/warnings/0");
        if (warning) {
            print_note("Warning: %s", warning);
        }
        for (cJSON *one = session_at(session, "/decisions/0"); one; one = one->next) {
            wanted -= 1;
            if (table) {
                add_row(table, one);
            } else {
                print_json(one);
            }
        }
        const char *next = coppice_reply_text(session->reply, "/next");
        coppice_text_cut(after, 0);
        coppice_text_escape(after, next ? next : "");
        more = next && !ferror(stdout);
    }
    return EXIT_OK;
}

Exit command_decisions(Session *session) {
    cJSON *table = session->json ? NULL : memory_check(cJSON_CreateArray());
    double wanted = options_number(&session->arguments, OPT_LIMIT, table ? ROWS_SHOWN : INFINITY);
    Text after = {0};
    Exit status = list_decisions(session, wanted, table, &after);
    if (status == EXIT_OK && table) {
        print_table(table);
        if (after.size) {
            print_note("There are more; see --limit. With --json it writes them all, as a log.");
        }
    }
    coppice_text_finish(&after);
    cJSON_Delete(table);
    return status;
}
