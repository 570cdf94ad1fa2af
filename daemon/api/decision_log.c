#include "api/decision_log.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "api/decisions.h"
#include "base/json.h"

/* A place in the journal: the entry that its row follows, and how far into the row it is. */
Status decision_log_on_list(Exchange *exchange, Error *error) {
    enum { MOST_DIGITS = 18 };
    static const char DIGITS[] = "0123456789";
    const char *after = exchange->word;
    size_t first = strspn(after, DIGITS),
           second = after[first] == '-' ? strspn(after + first + 1, DIGITS) : 0;
    if (after[0] == '\0') {
        return STATUS_OK;
    }
    if (!first || !second || first > MOST_DIGITS || second > MOST_DIGITS ||
        after[first + 1 + second]) {
        return error_invalid(error, "invalid_query", "after must be the next of an earlier page");
    }
    exchange->call.args.from = strtoull(after, NULL, 10);
    exchange->call.args.id = strtoull(after + first + 1, NULL, 10);
    return STATUS_OK;
}

Status present_decisions(Exchange *exchange, const Findings *findings, Error *error) {
    (void)error;
    Buffer *out = exchange_out(exchange);
    json_open(out, '{');
    json_put_open(out, "decisions", '[');
    for (Codec rows = codec_reader(findings->rows); codec_ok(&rows) && codec_left(&rows);) {
        Example decision;
        example_codec(&decision, &(Slice){0}, &rows);
        json_open(out, '{');
        json_put_string(out, "id", decision.id);
        if (decision.timed) {
            json_put_number(out, "time", decision.time);
        }
        decisions_put(&decision, true, out);
        json_close(out, '}');
    }
    json_close(out, ']');
    char next[2 * NUMBER_TEXT_SIZE];
    snprintf(next, sizeof next, "%" PRIu64 "-%" PRIu64, findings->next, findings->offset);
    json_key(out, "next");
    value_write_json(findings->more ? value_text(slice_of(next)) : (Value){0}, out);
    if (learner_setting(findings->learner, COMMON_KEEP_HISTORY) == 0) {
        json_put_open(out, "warnings", '[');
        json_string(out, slice_of("no decisions are kept; set params.keep_history to the seconds "
                                  "for which to keep them from now on"));
        json_close(out, ']');
    }
    json_close(out, '}');
    return STATUS_OK;
}
