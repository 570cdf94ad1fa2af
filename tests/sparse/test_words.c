/* Text to terms, and the spellings of numbers and times. */
#include <stdio.h>
#include <time.h>

#include "data/spelling.h"
#include "data/timestamp.h"
#include "data/unicode.h"
#include "data/words.h"
#include "support/subject.h"
#include "support/suite.h"

static void expect_terms(const char *text, TermKind kind, const char *expected) {
    Heap heap = {0};
    TermList list = {.heap = &heap};
    Buffer got = {0};
    ck_assert(words_add(&list, 0, slice_of(text), &ALLOWANCE_OF_EXAMPLE) && !list.failed);
    for (const Term *term = list.terms; term && term < list.terms + list.count; term++) {
        if (term->kind == kind) {
            buffer_printf(&got, "%.*s|", term->size, list.spellings + term->start);
        }
    }
    buffer_add_byte(&got, '\0');
    ck_assert_str_eq(got.data, expected);
    buffer_finish(&got);
    heap_finish(&heap);
}

START_TEST(finds_words_in_any_script) {
    expect_terms("Win £100,  WIN now!", TERM_WORD, "win|£|100|,|now|!|");
    expect_terms("Straße STRASSE", TERM_WORD, "strasse|");
    expect_terms("CAFÉ cafe\xcc\x81 ｃａｆé", TERM_WORD, "café|");
    expect_terms("Привет, МИР", TERM_WORD, "привет|,|мир|");
    expect_terms("हिन्दी भाषा", TERM_WORD, "हिन्दी|भाषा|");
    expect_terms("한국어 문장", TERM_WORD, "한국어|문장|");
    expect_terms("我爱iPhone。", TERM_WORD, "我|爱|iphone|。|");
    expect_terms("ไม่ดี", TERM_WORD, "ไ|ม่|ดี|");
    expect_terms("ok👍🏽👍 𝐅𝐑𝐄𝐄", TERM_WORD, "ok|👍🏽|👍|free|");
    expect_terms("fr\xc2\xad"
                 "ee\xc2\xa0of\xff"
                 "it",
                 TERM_WORD, "free|of|it|");
    expect_terms(" \t\n", TERM_WORD, "");
}
END_TEST

START_TEST(gives_pairs_and_runs_of_characters) {
    expect_terms("Not \n good, not good", TERM_WORD_PAIR, "not good|good,|, not|");
    expect_terms("很好吃", TERM_WORD_PAIR, "很好|好吃|");
    expect_terms("Añb", TERM_GRAM, " añ|añb| añb|ñb |añb | añb |");
}
END_TEST

START_TEST(tells_prose_from_a_level) {
    static const char *const PROSE[] = {
        "two words",  "call me!",      "今天天气很好", "a\nb",
        "jazz,1960s", "Action|Comedy", "3;17",         "💰🎁❤️👍🏽",
        "བོད་སྐད",      "ነጻ፡ሽልማት",       "جاز،روك",      "音乐、书"};
    static const char *const LEVELS[] = {
        "Oslo",      " padded ", "a-b_c@d.example",  "北京", "",   "1,425",
        "$1,425.50", "a;",       "👍🏽👍🏽", "🇳🇴",   "བོད་"};
    for (size_t i = 0; i < COUNT_OF(PROSE); i++) {
        ck_assert_msg(words_are_several(slice_of(PROSE[i])), "%s", PROSE[i]);
    }
    for (size_t i = 0; i < COUNT_OF(LEVELS); i++) {
        ck_assert_msg(!words_are_several(slice_of(LEVELS[i])), "%s", LEVELS[i]);
    }
}
END_TEST

/* A stored learner's journal is replayed through utf8proc. If this fails with a newer library, find
 * the characters that it has gained and add them to UNSETTLED in unicode.c. Never change the hash.
 */
START_TEST(reads_every_character_as_it_always_has) {
    uint64_t hash = 0;
    for (int32_t character = 1; character <= 0x10ffff; character++) {
        /* The marks around it show how it combines. */
        char room[4], text[16];
        Slice bytes = unicode_encode(character, room);
        char *end =
            mempcpy(mempcpy(mempcpy(text, "e\xcc\x81", 3), bytes.data, bytes.size), "\xcc\xa3", 2);
        Folding folding;
        folding_start(&folding, character < 0x20000 ? (Slice){text, (size_t)(end - text)} : bytes);
        for (int32_t folded; (folded = folding_next(&folding)) >= 0;) {
            hash = hash_mix(hash + (uint64_t)folded * 8 + unicode_class(folded));
        }
    }
    ck_assert_uint_eq(hash, 8965548245901459939u);
}
END_TEST

START_TEST(reads_the_wider_spellings_of_time) {
    static const char *const FRIDAY_MORNINGS[] = {
        "2024-01-05 8:05",
        "2024-01-05 08:05:00 UTC",
        "2024-01-05T08:05:00+0100",
        "2024/1/5 8:05 AM",
        "2024-01-05 08:05:00.250 +01:00",
        "2024-01-05T08:05Z",
        "2024-01-05 08:05 GMT",
        " 2024-01-05 08:05:00,123 ",
        "2024-01-05 08:05:00 CEST",
        "2024-01-05 08:05:00 +0100 CET",
        "2024-01-05T08:05+01:00[Europe/Oslo]",
        "20240105T080500Z",
        "Fri, 05 Jan 2024 08:05:00 GMT",
        "05/Jan/2024:08:05:00 +0000",
        "5-JAN-2024 8:05",
        "January 5, 2024 at 8:05 AM",
        "Fri Jan 05 2024 08:05:00 GMT+0100 (Central European Time)"};
    static const char *const OTHERS[] = {
        "2024-01/05",   "2024-02-30 8:05", "8:5",         "24:00",    "13:00 PM",
        "3:2",          "8:05 UTCs",       "5 Jan",       "May 2024", "30 Feb 2024",
        "5 Janus 2024", "8:05 LATE",       "8:05 (late)", "8:05[",    "05/01/2024",
        "20240105T08",  "20240105",        "8:05 +1",     ""};
    Timestamp time;
    for (size_t i = 0; i < COUNT_OF(FRIDAY_MORNINGS); i++) {
        ck_assert_msg(timestamp_parse_widely(slice_of(FRIDAY_MORNINGS[i]), &time) &&
                          time.hour == 29100 / 3600.0 && time.weekday == 4 && time.month == 1 &&
                          time.day == 4,
                      "%s", FRIDAY_MORNINGS[i]);
    }
    for (size_t i = 0; i < COUNT_OF(OTHERS); i++) {
        ck_assert_msg(!timestamp_parse_widely(slice_of(OTHERS[i]), &time), "%s", OTHERS[i]);
    }
    ck_assert(timestamp_parse_widely(slice_of("12:30 am"), &time) && time.hour == 0.5 &&
              !time.month);
    ck_assert(timestamp_parse_widely(slice_of("8:30pm"), &time) && time.hour == 20.5);
    for (size_t i = 0; i < COUNT_OF(FRIDAY_MORNINGS); i++) {
        bool strict = i == 2 || i == 5;
        ck_assert_msg(timestamp_parse(slice_of(FRIDAY_MORNINGS[i]), &time.hour, &time.weekday) ==
                          strict,
                      "%s", FRIDAY_MORNINGS[i]);
    }
}
END_TEST

static bool same_time(Timestamp a, Timestamp b) {
    return a.hour == b.hour && a.weekday == b.weekday && a.month == b.month && a.day == b.day;
}

START_TEST(reads_unix_time_as_its_spelling) {
    for (time_t seconds = 200000000; seconds < 5000000000; seconds += 999983) {
        char text[32];
        strftime(text, sizeof text, "%F %T UTC", gmtime_r(&seconds, &(struct tm){0}));
        Timestamp spelled, counted, finer;
        REQUIRE(timestamp_parse_widely(slice_of(text), &spelled) &&
                    timestamp_from_unix((double)seconds, &counted) &&
                    timestamp_from_unix((double)seconds * 1000 + 999, &finer) &&
                    same_time(spelled, counted) && same_time(spelled, finer),
                "%s", text);
    }
    ck_assert(!timestamp_from_unix(1e18, &(Timestamp){0}));
}
END_TEST

START_TEST(reads_lenient_numbers) {
    static const struct {
        const char *text;
        double number;
    } NUMBERS[] = {{" 2.5", 2.5}, {"+2.5", 2.5}, {"8.5 ", 8.5}, {".5", 0.5},
                   {"-.5", -0.5}, {"5.", 5},     {"−120", -120}};
    static const char *const OTHERS[] = {"1,425", "007", ".",    "+",     "--1",
                                         "+-1",   "1 2", "1.2.", "1e999", ""};
    double number;
    for (size_t i = 0; i < COUNT_OF(NUMBERS); i++) {
        ck_assert_msg(spelling_read_number(slice_of(NUMBERS[i].text), &number) &&
                          number == NUMBERS[i].number,
                      "%s", NUMBERS[i].text);
    }
    for (size_t i = 0; i < COUNT_OF(OTHERS); i++) {
        ck_assert_msg(!spelling_read_number(slice_of(OTHERS[i]), &number), "%s", OTHERS[i]);
    }
}
END_TEST

static bool alike(const char *a, const char *b) {
    return spelling_likeness(slice_of(a)) == spelling_likeness(slice_of(b));
}

START_TEST(knows_spellings_that_are_alike) {
    ck_assert(alike("Ålesund", " åLESUND ") && alike("1", "1.0") && alike("007", "+7") &&
              alike("0", "-0.0") && alike("1", "1.000e+00") &&
              alike("東京", "\xe3\x80\x80東京\xc2\xa0"));
    ck_assert(!alike("a b", "ab") && !alike("1", "10") && !alike("1e3", "1000"));
    ck_assert(!alike("12345678901234567890", "12345678901234567891"));
}
END_TEST

const char *test_suite(TCase *tests) {
    tcase_add_test(tests, finds_words_in_any_script);
    tcase_add_test(tests, gives_pairs_and_runs_of_characters);
    tcase_add_test(tests, tells_prose_from_a_level);
    tcase_add_test(tests, reads_every_character_as_it_always_has);
    tcase_add_test(tests, reads_the_wider_spellings_of_time);
    tcase_add_test(tests, reads_unix_time_as_its_spelling);
    tcase_add_test(tests, reads_lenient_numbers);
    tcase_add_test(tests, knows_spellings_that_are_alike);
    return "words";
}
