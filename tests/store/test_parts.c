/* The bytes of rows and traces, and the memory store's staged faults. */
#include <math.h>

#include "store/fixture.h"
#include "store/trace_text.h"
#include "support/suite.h"

START_TEST(snapshot_rows_have_their_released_bytes) {
    Buffer out = {0};
    Codec codec = codec_writer(&out);
    trace_row_codec(&(TraceRow){1, 300, 2, slice_of("[]")}, &codec);
    pending_row_codec(&(PendingRow){slice_of("i"), 2, .body = slice_of("b")}, &codec);
    reply_row_codec(&(ReplyRow){slice_of("k"), 2, 5, 201, true, slice_of("r"), 77, 512}, &codec);
    history_row_codec(&(HistoryRow){3, 4, 2, {0, 0, 0, 0, 0, 0, 2}}, &codec);
#define ZERO "\0\0\0\0\0\0\0\0"
#define TWO "\0\0\0\0\0\0\0\x40"
    static const char BYTES[] = "\1\xac\2" TWO "\2[]\1i" TWO "\1b\1k" TWO
                                "\5\xc9\1\1\1r\3\4" TWO ZERO ZERO ZERO ZERO ZERO ZERO TWO;
    ck_assert(slice_equal(buffer_slice(&out), (Slice){BYTES, sizeof BYTES - 1}));
    buffer_finish(&out);
}
END_TEST

START_TEST(a_trace_reads_back) {
    Buffer out = {0};
    trace_text_open(&out);
    trace_text_add(&out, &(TracedFeature){UINT64_MAX, slice_of("actor"), 3, 0.123456001, false});
    trace_text_add(&out, &(TracedFeature){0, slice_of(""), 0, NAN, false});
    trace_text_close(&out);
    ck_assert(
        slice_is(buffer_slice(&out), "[[18446744073709551615,\"actor\",3,0.123456],[0,\"\",0,0]]"));
    TraceCursor at = {.rest = buffer_slice(&out)};
    ck_assert(trace_text_next(&at) && slice_is(at.feature.network, "actor"));
    ck_assert(at.feature.id == UINT64_MAX && at.feature.slot == 3 &&
              at.feature.utility == 0.123456);
    ck_assert(trace_text_next(&at) && !trace_text_next(&at) && at.rest.size == 0);
    buffer_finish(&out);
}
END_TEST

static const struct {
    const char *text;
    bool sound;
} TRACES[] = {
    {"[]", true},
    {"[[-1.5,\"n\",1e30,1e999]]", true},
    {"[", false},
    {"[[1,\"n\",2,3]", false},
    {"[[1,\"n\",2,3],]", false},
    {"[[1,\"n\",2,3]] ", false},
    {"[[1,\"a\\\"b\",2,3]]", false},
    {"[[1,\"n\",2]]", false},
};

START_TEST(an_unsound_trace_leaves_a_rest) {
    TraceCursor at = {.rest = slice_of(TRACES[_i].text)};
    while (trace_text_next(&at)) {
        ck_assert(isfinite(at.feature.utility));
    }
    ck_assert_int_eq(at.rest.size == 0, TRACES[_i].sound);
}
END_TEST

typedef struct {
    Fate fate, probe;
    unsigned tries;
    bool reads_fail;
} Script;

static Fate decide(const Change *changes, void *context) {
    Script *script = context;
    script->tries += changes != NULL;
    return changes ? script->fate : script->probe;
}

static bool read_fails(void *context) {
    return ((Script *)context)->reads_fail;
}

START_TEST(a_staged_fate_is_met_and_reported) {
    Script script = {.fate = _i, .probe = FATE_REFUSED};
    Fixture fixture, *f = &fixture;
    fixture_prepare(f, KIND_MEMORY);
    f->faults = (MemoryFaults){decide, read_fails, &script};
    fixture_reopen(f);
    Sent sent[3];
    for (size_t i = 0; i < COUNT_OF(sent); i++) {
        fixture_begin(f, &sent[i], 1 + i % 2, i < 2 ? "e" : NULL);
        fixture_submit(f, &sent[i]);
    }
    store_flush(f->store, false);
    bool unknown = _i != FATE_REFUSED;
    ck_assert_int_eq(sent[1].outcome, unknown ? COMMIT_UNKNOWN : COMMIT_REFUSED);
    ck_assert_int_eq(strstr(sent[1].error.detail, "nothing was changed") == NULL, unknown);
    ck_assert_int_eq(strstr(sent[1].error.detail, "Idempotency-Key") != NULL, unknown);
    ck_assert_int_eq(sent[2].outcome, COMMIT_REFUSED);
    ck_assert_str_eq(show_journal(f, 1, 0), _i == FATE_UNKNOWN_KEPT ? "1 1 e;" : "");
    /* A store that takes no writes is not tried again for each learner. */
    ck_assert_uint_eq(script.tries, 1);

    Error error;
    ck_assert(store_failing(f->store) && store_probe(f->store, &error) == STATUS_UNAVAILABLE);
    script = (Script){.reads_fail = true};
    ck_assert(store_probe(f->store, &error) == STATUS_OK && !store_failing(f->store));
    ck_assert_int_eq(store_last_learner_id(f->store, &(uint64_t){0}, &error), STATUS_UNAVAILABLE);
    fixture_finish(f);
}
END_TEST

const char *test_suite(TCase *tests) {
    tcase_add_test(tests, snapshot_rows_have_their_released_bytes);
    tcase_add_test(tests, a_trace_reads_back);
    tcase_add_loop_test(tests, an_unsound_trace_leaves_a_rest, 0, COUNT_OF(TRACES));
    tcase_add_loop_test(tests, a_staged_fate_is_met_and_reported, FATE_REFUSED,
                        FATE_UNKNOWN_LOST + 1);
    return "store parts";
}
