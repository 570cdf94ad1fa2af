/* Gives each kind of store the same random changes, and demands the same from every read. */
#include <stdio.h>

#include "base/random.h"
#include "store/fixture.h"
#include "support/suite.h"

enum { SEEDS = 3, ROUNDS = 250, LEARNERS = 4, GROUP = 5 };

static const char *const NAMES[] = {"a", "b", "ab", "B", "\xc3\xa9", "a b"};

static uint64_t small(Random *random) {
    return random_below(random, 14);
}

static uint64_t bound(Random *random) {
    return random_below(random, 6) ? small(random) : UINT64_MAX;
}

static const char *name(Random *random) {
    return NAMES[random_below(random, COUNT_OF(NAMES))];
}

/* Each statement draws once, since the order of a call's arguments is the compiler's. */
static Write random_write(Random *random) {
    static const WriteKind COMMON[] = {WRITE_TRACE,   WRITE_HISTORY, WRITE_HISTORY,
                                       WRITE_PENDING, WRITE_REPLY,   WRITE_REPLACEMENT};
    WriteKind kind = random_below(random, 2) ? COMMON[random_below(random, COUNT_OF(COMMON))]
                                             : random_below(random, WRITE_KIND_COUNT);
    uint64_t a = small(random), b = small(random), limit = bound(random);
    const char *key = name(random);
    Slice body = filler(random_below(random, 8) ? b : 5000);
    double real = (double)random_below(random, 64) / 4; /* so that sums are exact in any order */
    Write write = {kind, .number = limit};
    switch (kind) {
    case WRITE_LEARNER:
        return learner_named(key);
    case WRITE_STATUS:
        write.learner = (LearnerRow){.frozen = a % 2, .due = real, .behind_since = (double)b};
        break;
    case WRITE_ALGORITHM:
        write.learner = (LearnerRow){.algorithm = slice_of(key), .revision = (uint32_t)a + 1};
        break;
    case WRITE_DELETE_LEARNER:
        write.kind = a < 4 ? kind : WRITE_REWIND_SAMPLES;
        break;
    case WRITE_CHECKPOINT:
        return checkpoint_of(a + 1, b % 3, body);
    case WRITE_PART: /* those of a checkpoint are left to the conformance tests */
        write.part = (PartRow){100 + a, b, body, .twice = b % 2};
        break;
    case WRITE_DROP_PARTS:
        write.number = 100 + a;
        break;
    case WRITE_TRIM_CHECKPOINTS:
        write.trimming.kind = b % 2 ? CHECKPOINT_UNDO : CHECKPOINT_USER;
        write.trimming.kept = a % 3;
        break;
    case WRITE_EDIT_KEPT:
        write.edit.edits = slice_of("");
        break;
    case WRITE_EDIT_NOTICE:
        write.notice = (NoticeRow){.id = a, .subject = slice_of(key), .detail = body};
        break;
    case WRITE_TRUNCATE:
        write.truncation.kept = a;
        write.truncation.seq = limit < UINT64_MAX ? limit * 10 : limit;
        write.truncation.unreadable = b < 3 ? limit % 14 : 0;
        break;
    case WRITE_PENDING:
    case WRITE_LABEL_PENDING:
    case WRITE_DROP_PENDING:
        write = pending_of(key, body);
        write.pending.labelled = a % 4 == 0;
        write.kind = kind;
        break;
    case WRITE_REPLY:
    case WRITE_LASTING_REPLY:
    case WRITE_DROP_REPLY:
        write = reply_of(key, real, a, body);
        write.kind = kind;
        break;
    case WRITE_DROP_REPLIES:
        write.span.after = a;
        write.span.up_to = limit;
        break;
    case WRITE_RESTORE:
        write.restore = (RestoreRow){a, b, real};
        break;
    case WRITE_TRACE:
        write.trace = (TraceRow){a + 1, b, real, body};
        break;
    case WRITE_HISTORY:
        write.history = (HistoryRow){a + 1, b, 1, {1, real, -real, 2, (double)b, 3, 0}};
        break;
    case WRITE_NOTICE:
    case WRITE_LASTING_NOTICE:
        write.notice =
            (NoticeRow){0, slice_of(key), real, a, slice_of("drift"), slice_of(""), body};
        break;
    case WRITE_REPLACEMENT:
        write.replacement = (ReplacementRow){a, slice_of(key), b, a + b, a % 3, real, 2 * b};
        break;
    case WRITE_THIN_SAMPLES:
        write.thinning.after = a / 2;
        write.thinning.up_to = limit;
        write.thinning.stride = b % 5; /* 0 is refused */
        break;
    default:
        break;
    }
    return write;
}

/* Returns the outcomes, as digits. A deletion ends the group, since how much of a learner goes in
 * its first step is each store's own affair. */
static unsigned commit_group(Fixture *fixture, Random random) {
    Sent sent[GROUP];
    size_t count = 1 + random_below(&random, GROUP);
    for (size_t i = 0; i < count; i++) {
        uint64_t learner = 1 + random_below(&random, LEARNERS);
        const char *entry = random_below(&random, 4) ? name(&random) : NULL;
        Change *change = fixture_begin(fixture, &sent[i], learner, entry);
        for (unsigned n = random_below(&random, 2) ? 1 + random_below(&random, 4) : 0; n; n--) {
            Write write = random_write(&random);
            change_add(change, &write);
            if (write.kind == WRITE_DELETE_LEARNER) {
                change->entry.size = 0;
                count = i + 1;
                break;
            }
        }
        fixture_submit(fixture, &sent[i]);
    }
    fixture_settle(fixture);
    unsigned outcomes = 0;
    for (size_t i = 0; i < count; i++) {
        outcomes = 10 * outcomes + sent[i].outcome;
        sent[i].change.channel->failed = false;
    }
    return outcomes;
}

static void read_back(Fixture *fixture, Random random, Buffer *out) {
    buffer_reset(out);
    buffer_printf(out, "%s %d\n", show_learners(fixture, ""), (int)last_learner_id(fixture));
    buffer_printf(out, "%s\n", show_learners(fixture, name(&random)));
    buffer_printf(out, "%s\n", show_notices(fixture, bound(&random)));
    for (uint64_t learner = 0; learner <= LEARNERS; learner++) {
        SampleRange range = {.checkpoint = small(&random) / 8};
        range.from = small(&random);
        range.to = bound(&random);
        buffer_printf(out, "%s\n", show_rows(fixture, learner));
        buffer_printf(out, "%s\n", show_journal(fixture, learner, bound(&random)));
        buffer_printf(out, "%s\n", show_checkpoint(fixture, learner, bound(&random)));
        buffer_printf(out, "%s\n", show_pending(fixture, learner, name(&random)));
        buffer_printf(out, "%s\n",
                      show_pending_in(fixture, learner, (PendingRange){.labelled = true}));
        buffer_printf(out, "%s\n", show_replies(fixture, learner, name(&random)));
        buffer_printf(out, "%s\n", show_traces(fixture, learner, range));
        buffer_printf(out, "%s\n", show_replacements(fixture, learner, range));
        buffer_printf(out, "%s\n", show_history(fixture, learner, range));
        buffer_printf(out, "%d %d\n", (int)base_before(fixture, learner, bound(&random)),
                      (int)pending_count(fixture, learner));
    }
}

START_TEST(the_stores_agree) {
    const StoreKind kinds = _i == 0 ? KIND_COUNT : KIND_POSTGRES; /* which is ten times slower */
    Fixture fixtures[KIND_COUNT];
    Buffer seen[KIND_COUNT] = {0};
    unsigned outcomes[KIND_COUNT], refusals = 0;
    for (StoreKind kind = 0; kind < kinds; kind++) {
        fixture_open(&fixtures[kind], kind);
    }
    for (unsigned round = 0; round < ROUNDS; round++) {
        for (StoreKind kind = 0; kind < kinds; kind++) {
            outcomes[kind] = commit_group(&fixtures[kind], random_start(_i, 2 * round));
            if (round % 100 == 99) {
                fixture_reopen(&fixtures[kind]);
            }
            fixture_tidy(&fixtures[kind], 20.0 * round, round % 16);
            read_back(&fixtures[kind], random_start(_i, 2 * round + 1), &seen[kind]);
        }
        refusals += outcomes[0] != 0;
        for (StoreKind kind = 1; kind < kinds; kind++) {
            if (outcomes[0] != outcomes[kind] || strcmp(seen[0].data, seen[kind].data) != 0) {
                fprintf(stderr, "%u\n%s\n%u\n%s", outcomes[0], seen[0].data, outcomes[kind],
                        seen[kind].data);
                ck_abort_msg("kind %d differs at round %u of seed %d", kind, round, _i);
            }
        }
    }
    ck_assert(refusals > 0 && refusals < ROUNDS / 2);
    for (StoreKind kind = 0; kind < kinds; kind++) {
        fixture_finish(&fixtures[kind]);
        buffer_finish(&seen[kind]);
    }
}
END_TEST

const char *test_suite(TCase *tests) {
    tcase_add_loop_test(tests, the_stores_agree, 0, SEEDS);
    return "store differential";
}
