#include "api/logs.h"

#include "api/layers.h"
#include "base/json.h"

static void close_page(const Findings *findings, Buffer *out) {
    json_close(out, ']');
    json_put_number(out, "next", findings->more ? (double)findings->next : NAN);
    json_close(out, '}');
}

Status present_events(Exchange *exchange, const Findings *findings, Error *error) {
    (void)error;
    Buffer *out = exchange_out(exchange);
    json_open(out, '{');
    json_put_open(out, "events", '[');
    for (Codec rows = codec_reader(findings->rows); codec_ok(&rows) && codec_left(&rows);) {
        NoticeRow row = {0};
        notice_row_listing_codec(&row, &rows);
        json_open(out, '{');
        json_put_integer(out, "id", row.id);
        json_put_string(out, "learner", row.name);
        json_put_number(out, "time", row.time);
        json_put_integer(out, "step", row.step);
        json_put_string(out, "kind", row.kind);
        json_put_string(out, "detail", row.detail);
        if (slice_is(row.kind, notice_kind_names[NOTICE_INPUT_DRIFT]) ||
            (slice_is(row.kind, notice_kind_names[NOTICE_FORGOT]) && row.subject.size)) {
            json_put_string(out, "input", row.subject);
        } else if (row.subject.size) {
            json_put_string(out, "challenger", row.subject);
        }
        json_close(out, '}');
    }
    close_page(findings, out);
    return STATUS_OK;
}

Status logs_list_events(Exchange *exchange, Error *error) {
    TRY(runtime_read_notices(exchange->site->runtime, &exchange->call, error));
    return present_events(exchange, &exchange->call.findings, error);
}

Status present_replacements(Exchange *exchange, const Findings *findings, Error *error) {
    (void)error;
    Buffer *out = exchange_out(exchange);
    json_open(out, '{');
    json_put_open(out, "replacements", '[');
    for (Codec rows = codec_reader(findings->rows); codec_ok(&rows) && codec_left(&rows);) {
        ReplacementRow row = {0};
        replacement_row_codec(&row, &rows);
        json_open(out, '{');
        json_put_integer(out, "step", row.step);
        uint32_t layer = layers_split(&row.network);
        json_put_string(out, "network", row.network);
        json_put_integer(out, "slot", row.slot);
        json_put_integer(out, "removed", row.removed);
        if (row.added) {
            json_put_integer(out, "added", row.added);
        } else {
            json_put_null(out, "added");
        }
        json_put_number(out, "utility", row.utility);
        json_put_integer(out, "age", row.age);
        if (layer) {
            json_put_integer(out, "layer", layer);
        }
        json_close(out, '}');
    }
    close_page(findings, out);
    return STATUS_OK;
}
