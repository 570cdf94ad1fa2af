#include "cli/logged.h"

#include <string.h>

#include "cli/commands.h"
#include "cli/policies.h"
#include "cli/terms.h"

static Exit create(const Feed *feed) {
    Session *session = feed->intake.session;
    if (feed->intake.known.learner && !manage_is_asked(session)) {
        return EXIT_OK;
    }
    Text json = {0};
    manage_definition(session, "choice", NULL, &json);
    coppice_status status =
        coppice_create(session->client, session->name, json.data, session->reply);
    coppice_text_finish(&json);
    CHECK(session_check(session, status));
    if (!feed->intake.known.learner && !feed->is_trial) {
        print_note("Created %s, with the %s algorithm.", session->name,
                   coppice_reply_text(session->reply, "/algorithm"));
    }
    return EXIT_OK;
}

Exit logged_send(Feed *feed) {
    Session *session = feed->intake.session;
    const char *label = feed->intake.label;
    CHECK(feed_rehearse(feed));
    if (!feed->total && !feed->intake.known.learner && !intake_is_sample(&feed->intake)) {
        /* Nothing is sent, but it tells why each line was passed over. */
        CHECK(feed_run(feed));
        return fail(EXIT_BAD_INPUT, "%s: there is no decision to learn from", label);
    }
    CHECK(create(feed));
    Exit status = feed_run(feed);
    if (status == EXIT_OK && feed->bad && !feed->sent) {
        return fail(EXIT_BAD_INPUT, "%s: every decision was bad", label);
    }
    if (status == EXIT_OK || status == EXIT_INTERRUPTED) {
        CHECK(session_check(
            session, coppice_read(session->client, session->name, "metrics", session->reply)));
    }
    return status;
}

void logged_print_counts(const Feed *feed, const char *verb) {
    printf("%s %zu decision%s", verb, feed->sent, feed->sent == 1 ? "" : "s");
    if (log_passed_over(feed->intake.log)) {
        printf("; passed over %zu", log_passed_over(feed->intake.log));
    }
    if (feed->bad) {
        printf("; skipped %zu bad", feed->bad);
    }
    fputs(". ", stdout);
}

static Exit report(const Feed *feed) {
    Session *session = feed->intake.session;
    if (session->json) {
        const char *metrics = coppice_reply_body(session->reply, NULL);
        printf("{\"learner\":\"%s\",\"task\":\"choice\",\"created\":%s,\"learned\":%zu,"
               "\"passed_over\":%zu,\"bad\":%zu,\"metrics\":%.*s}\n",
               session->name, feed->intake.known.learner ? "false" : "true", feed->sent,
               log_passed_over(feed->intake.log), feed->bad, (int)strcspn(metrics, "\n"), metrics);
        return EXIT_OK;
    }
    logged_print_counts(feed, "Learned");
    printf("What each policy would have earned, where greedy is %s:\n\n", session->name);
    policies_show(session_at(session, ""), NULL);
    return terms_summarise(session, !feed->is_trial);
}

Exit logged_learn(Feed *feed) {
    Exit status = logged_send(feed);
    if (status == EXIT_OK || status == EXIT_INTERRUPTED) {
        CHECK(report(feed));
    }
    return status;
}
