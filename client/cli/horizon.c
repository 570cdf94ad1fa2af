#include "cli/horizon.h"

#include <stdlib.h>
#include <string.h>

#include "cli/print.h"

enum { MOST_AHEAD = 10000 };

static double rows_ahead(const Feed *feed) {
    return options_number(&feed->intake.session->arguments, OPT_AHEAD, 1);
}

/* An id that is evicted would be scored one step ahead when its label came. */
static double most_waiting(const Feed *feed) {
    static const char PARAM[] = "pending_max=";
    const Record *params = &feed->intake.session->arguments.values[OPT_PARAM];
    for (size_t i = params->count; i-- > 0;) {
        if (!strncmp(record_cell(params, i), PARAM, strlen(PARAM))) {
            return strtod(record_cell(params, i) + strlen(PARAM), NULL);
        }
    }
    return cJSON_GetNumberValue(coppice_json_at(feed->intake.known.learner, "/params/pending_max"));
}

Exit horizon_check(const Feed *feed) {
    static const Option RIVALS[] = {OPT_ID_COLUMN, OPT_TIME_COLUMN, OPT_BATCH};
    const Session *session = feed->intake.session;
    if (!session_option(session, OPT_AHEAD)) {
        return EXIT_OK;
    }
    if (rows_ahead(feed) > MOST_AHEAD) {
        return fail(EXIT_USAGE, "--ahead takes at most %d rows", MOST_AHEAD);
    }
    if (rows_ahead(feed) > most_waiting(feed)) {
        return fail(EXIT_USAGE,
                    "--ahead needs as many ids to wait; raise the parameter pending_max");
    }
    for (size_t i = 0; i < sizeof RIVALS / sizeof *RIVALS; i++) {
        if (session_option(session, RIVALS[i])) {
            return fail(EXIT_USAGE,
                        "--ahead makes its own ids and batches, by the order of the rows, so it "
                        "takes no --%s",
                        options_name(RIVALS[i]));
        }
    }
    return feed->intake.log || feed->intake.whole_rows
               ? fail(EXIT_USAGE, "--ahead takes flat records, with --target COLUMN")
               : EXIT_OK;
}

void horizon_report(const Feed *feed) {
    const char *leans_on = coppice_json_text(session_at(feed->intake.session, "/leans_on"));
    bool lags = leans_on && !strcmp(leans_on, "lags");
    if (rows_ahead(feed) > 1) {
        printf("\nThis run's rows were forecast %.0f at a time, before any of their labels.\n",
               rows_ahead(feed));
        if (lags) {
            print_note("The rows of a forecast all get the lags of its first, which harms the "
                       "others. Compare a learner without lags.");
        }
        return;
    }
    if (feed->intake.id.count || feed->intake.whole_rows) {
        return;
    }
    printf("\nThis run's rows were scored one row ahead; --ahead scores a longer forecast.\n");
    if (leans_on) {
        print_note("The learner leans on its latest labels through its %s, so scores of one row "
                   "ahead flatter a longer forecast. To score 24 rows at a time, learn under a new "
                   "name with --ahead 24.",
                   lags ? "lags" : "echo");
    }
}
