/* What every store must do. Each test runs on each kind. */
#include <pthread.h>

#include "store/fixture.h"
#include "support/suite.h"

static Fixture the_fixture, *const f = &the_fixture;

/* Opens a store with learners 1, "a", and 2, "b". */
static void start(int kind) {
    fixture_open(f, kind);
    fixture_write(f, 1, learner_named("a"));
    fixture_write(f, 2, learner_named("b"));
}

static void finish(void) {
    fixture_finish(f);
}

static void write_samples(uint64_t first, uint64_t last, const char *features) {
    Sent sent;
    Change *change = fixture_begin(f, &sent, 1, NULL);
    for (uint64_t ordinal = first; ordinal <= last; ordinal++) {
        add_sample(change, ordinal, slice_of(features));
    }
    ck_assert_int_eq(fixture_commit(f, &sent), COMMIT_DONE);
}

START_TEST(learners_are_listed_by_name_with_what_the_store_works_out) {
    start(_i);
    fixture_write(f, 3, learner_named("B"));
    fixture_append(f, 2, "x");
    fixture_append(f, 2, "y");
    fixture_write(f, 2, checkpoint_of(4, CHECKPOINT_USER, slice_of("state")));
    fixture_write(f, 2, (Write){WRITE_DROP_CHECKPOINT, .number = 4});
    fixture_write(f, 2,
                  (Write){WRITE_STATUS, .learner = {.frozen = true, .due = 8, .behind_since = 6}});
    fixture_write(
        f, 3, (Write){WRITE_ALGORITHM, .learner = {.algorithm = slice_of("elf"), .revision = 7}});
    for (int turn = 0; turn < 2; turn++, fixture_reopen(f)) {
        ck_assert_str_eq(show_learners(f, ""), "3 B regression elf 7 0 5 0 0 0 0;"
                                               "1 a regression rules 2 0 5 0 0 0 0;"
                                               "2 b regression rules 2 1 8 6 4 2 20;");
        ck_assert_str_eq(show_learners(f, "b"), "2 b regression rules 2 1 8 6 4 2 20;");
        ck_assert_str_eq(show_learners(f, "c"), "");
        ck_assert_uint_eq(last_learner_id(f), 3);
    }
}
END_TEST

START_TEST(a_run_of_entries_shares_a_row_that_straddles_no_checkpoint) {
    start(_i);
    const char *const entries[] = {"p", "q", "r", "s", "t", "u", "v"};
    const uint64_t learners[] = {1, 1, 1, 1, 1, 2, 1};
    Sent sent[COUNT_OF(entries)];
    Write checkpoint = checkpoint_of(1, CHECKPOINT_AUTO, slice_of(""));
    StoreCounts before = store_counts(f->store);
    for (size_t i = 0; i < COUNT_OF(entries); i++) {
        fixture_begin(f, &sent[i], learners[i], entries[i]);
    }
    change_add(&sent[1].change, &(Write){WRITE_TRIM_REPLACEMENTS, .number = 1});
    change_add(&sent[2].change, &(Write){WRITE_TRIM_REPLACEMENTS, .number = 1});
    change_add(&sent[2].change, &checkpoint);
    for (size_t i = 0; i < COUNT_OF(entries); i++) {
        fixture_submit(f, &sent[i]);
    }
    ck_assert_str_eq(show_journal(f, 1, 0), "");
    fixture_settle(f);
    ck_assert_str_eq(show_journal(f, 1, 0), "2 2 pq;3 1 r;5 2 st;6 1 v;");
    ck_assert_str_eq(show_journal(f, 1, 3), "5 2 st;6 1 v;");
    ck_assert_uint_eq(store_counts(f->store).commits, before.commits + 1);
    ck_assert_uint_eq(store_counts(f->store).changes, before.changes + COUNT_OF(entries));
}
END_TEST

START_TEST(two_learners_on_one_channel_share_no_row) {
    start(_i);
    Sent old, new;
    fixture_begin(f, &old, 1, "p");
    fixture_begin(f, &new, 2, "q")->channel = old.change.channel;
    fixture_submit(f, &old);
    fixture_commit(f, &new);
    ck_assert_str_eq(show_journal(f, 1, 0), "1 1 p;");
    ck_assert_str_eq(show_journal(f, 2, 0), "1 1 q;");
}
END_TEST

START_TEST(truncation_keeps_one_base_and_passes_over_an_unreadable_one) {
    start(_i);
    for (uint64_t id = 1; id <= 4; id++) {
        fixture_append(f, 1, "e");
        fixture_write(
            f, 1, checkpoint_of(id, id == 3 ? CHECKPOINT_USER : CHECKPOINT_AUTO, slice_of("abc")));
    }
    ck_assert_uint_eq(base_before(f, 1, UINT64_MAX), 4);
    ck_assert_uint_eq(base_before(f, 1, 4), 2);
    ck_assert_uint_eq(base_before(f, 1, 1), 0);
    ck_assert_str_eq(show_checkpoint(f, 1, 3), "label 7 1.5 3 99 abc 3 user 3;");
    fixture_write(f, 1, (Write){WRITE_TRUNCATE, .truncation = {2, 2, 4}});
    ck_assert_str_eq(show_checkpoints(f, 1), "2 auto 3;3 user 3;4 auto 3;");
    ck_assert_uint_eq(base_before(f, 1, UINT64_MAX), 2);
    ck_assert_str_eq(show_journal(f, 1, 0), "3 1 e;4 1 e;");
    fixture_write(f, 1, (Write){WRITE_TRUNCATE, .truncation.seq = UINT64_MAX});
    ck_assert_str_eq(show_checkpoints(f, 1), "3 user 3;4 auto 3;");
    ck_assert_str_eq(show_journal(f, 1, 0), "");
}
END_TEST

static void add_history_checkpoint(uint64_t id, uint64_t seq) {
    Write write = checkpoint_of(id, CHECKPOINT_HISTORY, slice_of("abc"));
    write.checkpoint.seq = seq;
    fixture_write(f, 1, write);
}

START_TEST(rows_after_the_oldest_history_checkpoint_are_kept_and_can_be_edited) {
    start(_i);
    for (int i = 0; i < 5; i++) {
        fixture_append(f, 1, "entry");
        fixture_append(f, 2, "other");
    }
    add_history_checkpoint(1, 1);
    add_history_checkpoint(2, 3);
    fixture_write(f, 1, (Write){WRITE_TRUNCATE, .truncation.seq = 4});
    fixture_write(f, 2, (Write){WRITE_TRUNCATE, .truncation.seq = 4});
    ck_assert_str_eq(show_journal(f, 1, 0), "5 1 entry;");
    ck_assert_str_eq(show_kept(f, 2, 0), "");

    Buffer edits = {0};
    row_find_edits(slice_of("entry"), slice_of("e--r!"), &edits);
    fixture_write(f, 1,
                  (Write){WRITE_EDIT_KEPT,
                          .edit = {3, row_checksum(3, slice_of("e--r!")), buffer_slice(&edits)}});
    buffer_finish(&edits);
    fixture_reopen(f);
    ck_assert_str_eq(show_kept(f, 1, 0), "2 1 entry;3 1 e--r!;4 1 entry;");
    ck_assert_str_eq(show_kept(f, 1, 3), "4 1 entry;");

    fixture_write(f, 1, (Write){WRITE_TRIM_CHECKPOINTS, .trimming = {CHECKPOINT_HISTORY, 1}});
    ck_assert_str_eq(show_kept(f, 1, 0), "4 1 entry;");
    fixture_write(f, 1, (Write){WRITE_DROP_CHECKPOINT, .number = 2});
    fixture_tidy(f, 0, 0);
    add_history_checkpoint(3, 0);
    ck_assert_str_eq(show_kept(f, 1, 0), "");
}
END_TEST

START_TEST(a_checkpoint_keeps_its_samples_until_it_goes) {
    start(_i);
    write_samples(1, 2, "old");
    for (uint64_t id = 1; id <= 4; id++) {
        CheckpointKind kind = id == 1   ? CHECKPOINT_AUTO
                              : id == 2 ? CHECKPOINT_USER
                                        : CHECKPOINT_UNDO;
        fixture_write(f, 1, checkpoint_of(id, kind, slice_of("")));
    }
    write_samples(2, 4, "new");
    fixture_write(f, 1, (Write){WRITE_REWIND_SAMPLES, .number = 3});
    ck_assert_str_eq(show_traces(f, 1, SAMPLES_OF(0)), "1 10 1 old;2 20 1 new;3 30 1 new;");
    ck_assert_str_eq(show_history(f, 1, (SampleRange){0, 20, 20}), "2 20 1 2;");
    ck_assert_str_eq(show_traces(f, 1, SAMPLES_OF(1)), "");
    fixture_write(f, 1, (Write){WRITE_RESTORE_SAMPLES, .number = 2});
    ck_assert_str_eq(show_traces(f, 1, SAMPLES_OF(0)), "1 10 1 old;2 20 1 old;");

    fixture_write(f, 1, (Write){WRITE_TRIM_CHECKPOINTS, .trimming = {CHECKPOINT_UNDO, 1}});
    fixture_write(f, 1, (Write){WRITE_DROP_CHECKPOINT, .number = 2});
    ck_assert_str_eq(show_checkpoints(f, 1), "1 auto 0;4 undo 0;");
    ck_assert_str_eq(show_traces(f, 1, SAMPLES_OF(2)), "");
    ck_assert_str_eq(show_history(f, 1, SAMPLES_OF(3)), "");
    ck_assert_str_eq(show_history(f, 1, SAMPLES_OF(4)), "1 10 1 1;2 20 1 2;");
}
END_TEST

START_TEST(the_many_samples_of_a_checkpoint_are_gone_once_it_is) {
    start(_i);
    write_samples(1, 100, "t");
    fixture_write(f, 1, checkpoint_of(1, CHECKPOINT_USER, slice_of("")));
    fixture_write(f, 1, (Write){WRITE_DROP_CHECKPOINT, .number = 1});
    for (int turn = 0; turn < 2; turn++, fixture_tidy(f, 0, 0)) {
        ck_assert_str_eq(show_traces(f, 1, SAMPLES_OF(1)), "");
        ck_assert_str_eq(show_history(f, 1, SAMPLES_OF(1)), "");
        ck_assert_str_eq(show_traces(f, 1, (SampleRange){0, 0, 10}), "1 10 1 t;");
    }
}
END_TEST

START_TEST(thinning_loses_no_sum) {
    start(_i);
    write_samples(1, 8, "t");
    fixture_write(f, 1, (Write){WRITE_THIN_SAMPLES, .thinning = {0, 6, 4}});
    ck_assert_str_eq(show_history(f, 1, SAMPLES_OF(0)), "4 40 1 10;7 70 1 18;8 80 1 8;");
    ck_assert_str_eq(show_traces(f, 1, SAMPLES_OF(0)), "4 40 1 t;7 70 1 t;8 80 1 t;");
}
END_TEST

START_TEST(an_id_written_again_becomes_the_newest) {
    start(_i);
    const char *const ids[] = {"z", "y", "x'; --", "z"};
    for (size_t i = 0; i < COUNT_OF(ids); i++) {
        fixture_write(f, 1, pending_of(ids[i], filler(i + 1)));
    }
    fixture_write(f, 2, pending_of("y", filler(1)));
    fixture_write(f, 1, (Write){WRITE_DROP_PENDING, .pending.id = slice_of("y")});
    ck_assert_str_eq(show_pending(f, 1, ""), "x'; -- 2.5 abc;z 2.5 abcd;");
    ck_assert_str_eq(show_pending(f, 2, "y"), "y 2.5 a;");
    ck_assert_uint_eq(pending_count(f, 1), 2);
}
END_TEST

static bool add_body(const PendingRow *row, void *bodies) {
    buffer_printf(bodies, "%.*s;", SLICE_ARGS(row->body));
    return false;
}

START_TEST(named_ids_come_in_the_order_of_their_names) {
    start(_i);
    const Slice ids[] = {slice_of("z,\xff"), slice_of("absent"), slice_of("a"), slice_of("z,\xff")};
    fixture_write(f, 1, pending_of("a", filler(1)));
    fixture_write(f, 1, pending_of("unnamed", filler(2)));
    fixture_write(f, 1, pending_of("z,\xff", filler(3)));
    fixture_write(f, 2, pending_of("absent", filler(4)));
    buffer_reset(&f->text);
    ck_assert(!store_read_named(f->store, 1, ids, COUNT_OF(ids), add_body, &f->text, &(Error){0}));
    ck_assert_str_eq(buffer_slice(&f->text).data, "abc;a;abc;");
}
END_TEST

static bool take_place(const PendingRow *row, void *place) {
    *(uint64_t *)place = row->place;
    return false;
}

START_TEST(an_id_keeps_its_place_when_it_gets_a_label) {
    start(_i);
    const char *const ids[] = {"p", "q", "r", "s"}, *const labelled[] = {"s", "p", "absent", "s"};
    for (size_t i = 0; i < COUNT_OF(ids); i++) {
        fixture_write(f, 1, pending_of(ids[i], filler(1)));
        fixture_write(f, 2, pending_of(ids[i], filler(1)));
    }
    for (size_t i = 0; i < COUNT_OF(labelled); i++) {
        PendingRow row = {slice_of(labelled[i]), 9, .body = filler(i + 1), .labelled = true};
        fixture_write(f, 1, (Write){WRITE_LABEL_PENDING, .pending = row});
    }
    fixture_write(f, 1,
                  (Write){WRITE_LABEL_PENDING, .pending = {slice_of("r"), .body = filler(3)}});
    fixture_reopen(f);
    uint64_t q = 0;
    ck_assert(!store_read_pending(f->store, 1, slice_of("q"), take_place, &q, &(Error){0}));
    ck_assert_str_eq(show_pending_in(f, 1, (PendingRange){0, true}),
                     "p 2.5 ab labelled;s 2.5 abcd labelled;");
    ck_assert_str_eq(show_pending_in(f, 1, (PendingRange){q, false}),
                     "r 2.5 abc;s 2.5 abcd labelled;");
    ck_assert_str_eq(show_pending_in(f, 1, (PendingRange){q, true}), "s 2.5 abcd labelled;");
    ck_assert_str_eq(show_pending_in(f, 2, (PendingRange){0, true}), "");
}
END_TEST

START_TEST(replies_are_dropped_by_span_and_by_size) {
    start(_i);
    const char *const keys[] = {"none", "one", "two", "three"};
    for (size_t seq = 0; seq < COUNT_OF(keys); seq++) {
        fixture_write(f, 1, reply_of(keys[seq], 4, seq, slice_of("r")));
    }
    fixture_write(f, 1, (Write){WRITE_DROP_REPLIES, .span = {1, 2}});
    ck_assert_str_eq(show_replies(f, 1, ""),
                     "none 4 0 201 1 r 0;one 4 0 201 1 r 1;three 4 0 201 1 r 3;");
    /* Each counts when it is written, even if it replaces another. */
    fixture_write(f, 1, reply_of("big", 4, 0, filler(KEPT_REPLY_BYTES / 2)));
    fixture_write(f, 1, reply_of("big", 4, 0, filler(KEPT_REPLY_BYTES / 2 - 1)));
    ck_assert_str_eq(show_replies(f, 1, "one"), "");
    ck_assert_str_eq(show_replies(f, 1, "three"), "three 4 0 201 1 r 3;");
}
END_TEST

static bool note_part(const PartRow *row, void *out) {
    buffer_printf(out, "%d:%.*s ", (int)row->checkpoint, SLICE_ARGS(row->bytes));
    return true;
}

static bool note_size(const CheckpointRow *row, void *out) {
    buffer_printf(out, "%d=%d ", (int)row->id, (int)row->bytes);
    return true;
}

static void expect_parts(const char *expected) {
    Buffer out = {0};
    Error error;
    fixture_tidy(f, 0, 0);
    for (uint64_t id = 1; id <= 4; id++) {
        ck_assert(!store_read_parts(f->store, 1, id, note_part, &out, &error));
    }
    ck_assert(!store_list_checkpoints(f->store, 1, note_size, &out, &error));
    buffer_add_byte(&out, 0);
    ck_assert_str_eq(out.data, expected);
    buffer_finish(&out);
}

static void write_part(uint64_t checkpoint, uint64_t ordinal, const char *bytes) {
    fixture_write(f, 1,
                  (Write){WRITE_PART, .part = {checkpoint, ordinal, .bytes = slice_of(bytes)}});
}

START_TEST(parts_stay_only_as_long_as_their_checkpoint) {
    start(_i);
    const char *const cut_short[] = {"x", "y", "z"};
    for (uint64_t i = 0; i < 3; i++) {
        write_part(1, i, cut_short[i]);
        write_part(i + 2, 0, cut_short[i]);
    }
    write_part(1, 0, "ab");
    write_part(1, 1, "cd");
    Write first = checkpoint_of(1, CHECKPOINT_AUTO, slice_of("e"));
    Write second = checkpoint_of(2, CHECKPOINT_USER, slice_of(""));
    first.checkpoint.parts = 2;
    second.checkpoint.parts = 1;
    fixture_write(f, 1, first);
    fixture_write(f, 1, second);
    fixture_write(f, 1, checkpoint_of(3, CHECKPOINT_AUTO, slice_of("whole")));
    expect_parts("1:ab 1:cd 2:x 4:z 1=5 2=1 3=5 ");
    fixture_write(f, 1, (Write){WRITE_DROP_PARTS, .number = 3});
    fixture_write(f, 1, (Write){WRITE_TRUNCATE, .truncation.kept = 3});
    expect_parts("2:x 2=1 3=5 ");
    fixture_write(f, 1, (Write){WRITE_DROP_CHECKPOINT, .number = 2});
    write_part(4, 0, "w");
    expect_parts("4:w 3=5 ");
    fixture_delete(f, 1);
    expect_parts("");
}
END_TEST

static bool note_place(const ReplyRow *row, void *out) {
    buffer_printf(out, "%.*s %d;", SLICE_ARGS(row->key), (int)row->place);
    return true;
}

static void write_reply(const char *key, size_t bytes, uint64_t replaced) {
    Write write = reply_of(key, 4, 0, filler(bytes));
    write.reply.place = replaced;
    fixture_write(f, 1, write);
}

START_TEST(a_reply_is_found_and_replaced_whatever_is_known_of_its_place) {
    start(_i);
    write_reply("p", 1, NO_PLACE);
    write_reply("q", 600, NO_PLACE);
    write_reply("r", 1, 0);
    write_reply("s", 1, 0);
    write_reply("t", 1, NO_PLACE);
    write_reply("p", 1, 512);  /* where it is */
    write_reply("q", 1, 5000); /* where it is not */
    write_reply("r", 1, 0);
    fixture_write(f, 1, (Write){WRITE_DROP_REPLY, .reply = {slice_of("s"), .place = 512}});
    fixture_write(f, 2, reply_of("t", 4, 0, filler(700)));
    Buffer out = {0};
    Error error;
    ck_assert(!store_list_replies(f->store, 1, note_place, &out, &error));
    const uint64_t guesses[] = {0, 2560, 2648, 3160, 1 << 30};
    for (size_t i = 0; i < COUNT_OF(guesses); i++) {
        ck_assert(
            !store_read_reply_at(f->store, 1, slice_of("t"), guesses[i], note_place, &out, &error));
        ck_assert(
            !store_read_reply_at(f->store, 1, slice_of("s"), guesses[i], note_place, &out, &error));
    }
    buffer_add_byte(&out, 0);
    ck_assert_str_eq(out.data, "t 2648;p 3160;q 3672;r 4184;t 2648;t 2648;t 2648;t 2648;t 2648;");
    buffer_finish(&out);
}
END_TEST

START_TEST(a_small_learner_goes_at_once_and_a_lasting_reply_stays) {
    start(_i);
    fixture_fill(f, 1, 3, 10);
    fixture_fill(f, 2, 1, 10);
    fixture_write(f, 1, checkpoint_of(1, CHECKPOINT_USER, filler(100)));
    fixture_write(f, 1, (Write){WRITE_RESTORE, .restore = {2, 1, 3}});
    Write lasting = reply_of("a k", 4, 0, slice_of("r"));
    lasting.kind = WRITE_LASTING_REPLY;
    fixture_write(f, 1, lasting);
    fixture_delete(f, 1);
    ck_assert_str_eq(show_rows(f, 1), "");
    ck_assert_str_eq(show_traces(f, 1, SAMPLES_OF(1)), "");
    ck_assert_str_eq(show_replies(f, NO_LEARNER, "a k"), "a k 4 0 201 1 r 0;");
    ck_assert_uint_eq(pending_count(f, 2), 1);
    ck_assert(!store_tidy(f->store, 0, 0));
}
END_TEST

START_TEST(a_large_learner_goes_in_steps_that_outlast_a_restart) {
    start(_i);
    fixture_fill(f, 2, _i != KIND_MEMORY ? 5000 : 100, 10);
    fixture_delete(f, 2);
    ck_assert_str_eq(show_learners(f, "b"), "");
    uint64_t left = pending_count(f, 2);
    ck_assert_uint_gt(left, 0);
    ck_assert(store_tidy(f->store, 0, 0));
    fixture_reopen(f);
    ck_assert_uint_eq(last_learner_id(f), 2);
    fixture_write(f, 3, learner_named("b"));
    fixture_fill(f, 3, 2, 10);
    ck_assert_uint_gt(fixture_tidy(f, 0, 0), 5);
    ck_assert_str_eq(show_rows(f, 2), "");
    ck_assert_uint_eq(pending_count(f, 3), 2);
}
END_TEST

START_TEST(old_replies_and_restores_are_forgotten_in_steps_every_ten_minutes) {
    start(_i);
    unsigned count = _i != KIND_MEMORY ? 7000 : 100;
    fixture_fill(f, 1, count, 1);
    fixture_write(f, 1, (Write){WRITE_RESTORE, .restore = {5, 1, count - 1}});
    fixture_write(f, 1, (Write){WRITE_RESTORE, .restore = {9, 2, count}});
    ck_assert_uint_eq(fixture_tidy(f, 1e9, count), 1);
    ck_assert_uint_eq(fixture_tidy(f, 1e9 + 599, count), 1);
    ck_assert_str_ne(show_replies(f, 1, "n1"), "");
    ck_assert_int_eq(strncmp(show_restores(f, 1), "9 2 ", 4), 0);
    ck_assert_uint_gt(fixture_tidy(f, 1e9 + 600, count), 3);
    ck_assert_str_eq(show_replies(f, 1, ""),
                     _i != KIND_MEMORY ? "n7000 7000 0 201 1 a 0;" : "n100 100 0 201 1 a 0;");
    ck_assert_str_eq(show_restores(f, 1), _i != KIND_MEMORY ? "9 2 7000;" : "9 2 100;");
    /* A clock that has gone back does not put the next time off. */
    fixture_tidy(f, 5e8, count + 1);
    ck_assert_str_eq(show_replies(f, 1, ""), "");
}
END_TEST

START_TEST(one_learners_failure_in_a_group_is_its_own) {
    start(_i);
    fixture_write(f, 2, checkpoint_of(1, CHECKPOINT_USER, slice_of("")));
    const uint64_t learners[] = {1, 2, 2, 1, 2, 1};
    Sent sent[COUNT_OF(learners)];
    for (size_t i = 0; i < COUNT_OF(learners); i++) {
        fixture_begin(f, &sent[i], learners[i], i < 4 ? "e" : NULL);
    }
    Write pending = pending_of("id", slice_of("")),
          twice = checkpoint_of(1, CHECKPOINT_USER, slice_of(""));
    change_add(&sent[1].change, &pending);
    change_add(&sent[1].change, &twice);
    for (size_t i = 0; i < COUNT_OF(learners); i++) {
        fixture_submit(f, &sent[i]);
    }
    fixture_settle(f);
    for (size_t i = 0; i < COUNT_OF(learners); i++) {
        ck_assert_int_eq(sent[i].outcome, learners[i] == 1 ? COMMIT_DONE : COMMIT_REFUSED);
        ck_assert_int_eq(sent[i].error.status, learners[i] == 1 ? STATUS_OK : STATUS_UNAVAILABLE);
        ck_assert_uint_eq(sent[i].turn, sent[0].turn + i);
    }
    ck_assert(!store_failing(f->store) && !f->channels[1].failed && f->channels[2].failed);
    ck_assert_str_eq(show_rows(f, 1), "2 2 ee;");
    ck_assert_str_eq(show_journal(f, 2, 0), "");
    ck_assert_uint_eq(pending_count(f, 2), 0);

    /* It goes on until its owner clears it. */
    fixture_begin(f, &sent[0], 2, "e");
    ck_assert_int_eq(fixture_commit(f, &sent[0]), COMMIT_REFUSED);
    fixture_append(f, 2, "e");
}
END_TEST

START_TEST(a_change_that_ran_out_of_memory_is_refused) {
    start(_i);
    Sent sent;
    fixture_begin(f, &sent, 1, "e")->writes.failed = true;
    ck_assert_int_eq(fixture_commit(f, &sent), COMMIT_REFUSED);
    ck_assert_str_eq(sent.error.code, "memory_full");
    ck_assert_str_eq(show_rows(f, 1), "");
}
END_TEST

START_TEST(settling_a_mark_waits_only_for_a_change_that_has_it) {
    start(_i);
    Sent sent;
    change_mark(fixture_begin(f, &sent, 1, "e"), 40);
    fixture_submit(f, &sent);
    store_settle(f->store, &f->channels[1], 50);
    ck_assert_str_eq(show_journal(f, 1, 0), "");
    store_settle(f->store, &f->channels[1], 40);
    ck_assert_str_eq(show_journal(f, 1, 0), "1 1 e;");
    fixture_settle(f);
}
END_TEST

static bool drop_all_and_count(const PendingRow *row, void *context) {
    unsigned *seen = context;
    fixture_write(f, 1, (Write){WRITE_DROP_PENDING, .pending.id = slice_of("n2")});
    fixture_write(f, 1, (Write){WRITE_DROP_PENDING, .pending.id = row->id});
    ck_assert_int_eq(row->id.data[1], '1' + *seen);
    return ++*seen < 3;
}

START_TEST(a_read_sees_one_moment_while_its_visitor_writes) {
    start(_i);
    fixture_fill(f, 1, 4, 1);
    unsigned seen = 0;
    Error error;
    ck_assert(!store_read_pending(f->store, 1, (Slice){0}, drop_all_and_count, &seen, &error));
    ck_assert_uint_eq(seen, 3);
    ck_assert_str_eq(show_pending(f, 1, ""), "n4 2.5 a;");
}
END_TEST

START_TEST(notices_are_bounded_and_no_id_is_given_twice) {
    start(_i);
    Write write = {WRITE_NOTICE,
                   .notice = {0, slice_of("a"), 2, 3, slice_of("k"), slice_of("s"), slice_of("d")}};
    fixture_write(f, 2, write);
    Sent sent;
    Change *change = fixture_begin(f, &sent, 1, NULL);
    for (int i = 0; i < KEPT_NOTICES + 2; i++) {
        change_add(change, &write);
    }
    ck_assert_int_eq(fixture_commit(f, &sent), COMMIT_DONE);
    ck_assert_ptr_nonnull(strstr(show_notices(f, 0), "1 a 2 3 k s d;4 a 2 3 k s d;5 a"));
    fixture_delete(f, 1);
    ck_assert_str_eq(show_notices(f, 1), "");
    fixture_tidy(f, 0, 0);
    fixture_reopen(f);
    write.kind = WRITE_LASTING_NOTICE;
    fixture_write(f, 2, write);
    fixture_delete(f, 2);
    ck_assert_str_eq(show_notices(f, 0), "1004 a 2 3 k s d;");
}
END_TEST

enum { APPENDS = 300 };

static void *append_many(void *learner) {
    for (int i = 0; i < APPENDS; i++) {
        Sent sent;
        fixture_begin(f, &sent, (uintptr_t)learner, "e");
        fixture_submit(f, &sent);
        store_flush(f->store, i % 2);
        store_settle(f->store, sent.change.channel, MARK_ALL);
    }
    return NULL;
}

static bool count_entries(const JournalRow *row, void *context) {
    uint64_t *seq = context;
    *seq += row->entries;
    return row->seq == *seq;
}

START_TEST(threads_commit_while_a_learner_is_purged) {
    start(_i);
    fixture_fill(f, 7, _i != KIND_MEMORY ? 3000 : 300, 1);
    fixture_write(f, 7, learner_named("doomed"));
    fixture_delete(f, 7);
    pthread_t threads[3];
    for (uintptr_t i = 0; i < COUNT_OF(threads); i++) {
        ck_assert_int_eq(pthread_create(&threads[i], NULL, append_many, (void *)(i + 1)), 0);
    }
    fixture_tidy(f, 0, 0);
    for (size_t i = 0; i < COUNT_OF(threads); i++) {
        pthread_join(threads[i], NULL);
        uint64_t seq = 0;
        ck_assert(!store_read_journal(f->store, i + 1, 0, count_entries, &seq, &(Error){0}));
        ck_assert_uint_eq(seq, APPENDS);
    }
    ck_assert_str_eq(show_rows(f, 7), "");
}
END_TEST

const char *test_suite(TCase *tests) {
    const TTest *const all[] = {
        learners_are_listed_by_name_with_what_the_store_works_out,
        a_run_of_entries_shares_a_row_that_straddles_no_checkpoint,
        two_learners_on_one_channel_share_no_row,
        truncation_keeps_one_base_and_passes_over_an_unreadable_one,
        rows_after_the_oldest_history_checkpoint_are_kept_and_can_be_edited,
        a_checkpoint_keeps_its_samples_until_it_goes,
        the_many_samples_of_a_checkpoint_are_gone_once_it_is,
        notices_are_bounded_and_no_id_is_given_twice,
        thinning_loses_no_sum,
        an_id_written_again_becomes_the_newest,
        named_ids_come_in_the_order_of_their_names,
        an_id_keeps_its_place_when_it_gets_a_label,
        parts_stay_only_as_long_as_their_checkpoint,
        replies_are_dropped_by_span_and_by_size,
        a_reply_is_found_and_replaced_whatever_is_known_of_its_place,
        a_small_learner_goes_at_once_and_a_lasting_reply_stays,
        a_large_learner_goes_in_steps_that_outlast_a_restart,
        old_replies_and_restores_are_forgotten_in_steps_every_ten_minutes,
        one_learners_failure_in_a_group_is_its_own,
        a_change_that_ran_out_of_memory_is_refused,
        settling_a_mark_waits_only_for_a_change_that_has_it,
        a_read_sees_one_moment_while_its_visitor_writes,
        threads_commit_while_a_learner_is_purged,
    };
    tcase_add_checked_fixture(tests, NULL, finish);
    for (size_t i = 0; i < COUNT_OF(all); i++) {
        tcase_add_loop_test(tests, all[i], 0, KIND_COUNT);
    }
    return "store conformance";
}
