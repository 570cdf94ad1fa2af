/* Our own number text and elementary functions, against the C library's. */
#include <float.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/random.h"
#include "support/subject.h"
#include "support/suite.h"

static void expect_as_strtod(const char *text) {
    double got, expected = strtod(text, NULL);
    const char *end = text + strlen(text);
    REQUIRE(number_scan(text, end, &got) == end, "%s is not read whole", text);
    REQUIRE(got == expected && !signbit(got) == !signbit(expected), "%s gives %a, not %a", text,
            got, expected);
}

static char *add_digits(char *at, Random *random, uint32_t count) {
    for (; count > 0; count--) {
        *at++ = (char)('0' + (random_below(random, 4) ? random_below(random, 10) : 0));
    }
    return at;
}

START_TEST(scanning_agrees_with_strtod) {
    Random random = random_start(5, 0);
    for (int i = 0; i < 200000; i++) {
        char text[2100] = "-", *at = text + i % 2;
        uint32_t longest = i % 100 ? 1 + i % 23 : 1000;
        *at++ = (char)('0' + random_below(&random, 10));
        at = add_digits(at, &random, at[-1] == '0' ? 0 : random_below(&random, longest));
        if (random_below(&random, 3)) {
            *at++ = '.';
            at = add_digits(at, &random, 1 + random_below(&random, longest));
        }
        *at = '\0';
        if (random_below(&random, 2)) {
            snprintf(at, 16, i % 3 ? "e%d" : "E%+04d",
                     (int)(random_signed(&random) * (i % 7 ? 30 : 400)));
        }
        expect_as_strtod(text);
    }
}
END_TEST

START_TEST(scanning_rounds_the_hard_cases) {
    static const char *const CASES[] = {
        "-0",       "9007199254740993",         "18446744073709551616",   "1e23",
        "5e-324",   "2.4703282292062327e-324",  "1.7976931348623159e308", "1e999",
        "0e999999", "1e-999999999999999999999", "1e99999999999999999999"};
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        expect_as_strtod(CASES[i]);
    }
    /* Half-way between two doubles, but for a digit a thousand places on. */
    char text[1100];
    snprintf(text, sizeof text, "9007199254740993.%01000d", 1);
    expect_as_strtod(text);
}
END_TEST

START_TEST(only_json_numbers_parse) {
    static const char *const CASES[] = {"",    "-",  "+1",   "01",  "-01",   "1.",    ".5",  "1e",
                                        "1e+", " 1", "1 ",   "0x1", "NaN",   "inf",   "1,5", "1_0",
                                        "--1", "e5", "1.e1", "1f",  "1e999", "-1e999"};
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        ck_assert_msg(!number_parse(slice_of(CASES[i]), &(double){0}), "%s parses", CASES[i]);
    }
}
END_TEST

static int significant_digits(const char *text) {
    int count = 0, zeros = 0;
    for (; *text && *text != 'e'; text++) {
        if (*text >= '1' && *text <= '9') {
            count += (count ? zeros : 0) + 1;
            zeros = 0;
        }
        zeros += *text == '0';
    }
    return count;
}

static void expect_shortest(double value) {
    char text[NUMBER_TEXT_SIZE], shorter[40];
    size_t size = number_format(value, text);
    double back;
    REQUIRE(size == strlen(text) && number_parse(slice_of(text), &back) && back == value &&
                strtod(text, NULL) == value,
            "%a is written %s", value, text);
    int digits = significant_digits(text);
    if (digits > 1 && isnormal(value)) {
        snprintf(shorter, sizeof shorter, "%.*e", digits - 2, value);
        REQUIRE(strtod(shorter, NULL) != value, "%s is longer than %s", text, shorter);
    }
}

START_TEST(formatting_is_exact_and_shortest) {
    Random random = random_start(6, 0);
    for (int i = 0; i < 50000; i++) {
        uint64_t bits = random_bits(&random);
        double any, ordinary = random_signed(&random) * pow(10, 17 * random_signed(&random));
        memcpy(&any, &bits, sizeof any);
        expect_shortest(isfinite(any) ? any : DBL_MAX);
        expect_shortest(ordinary);
        expect_shortest((float)ordinary);
        expect_shortest(random_below(&random, 100000) / pow(10, i % 18));
        double shortened = number_shorten(ordinary);
        REQUIRE(fabs(shortened - ordinary) <= 1e-6 * fabs(ordinary), "%a shortens badly", ordinary);
    }
    for (int exponent = -323; exponent <= 308; exponent++) {
        const double edges[] = {pow(10, exponent), ldexp(1, exponent)};
        for (size_t i = 0; i < COUNT_OF(edges); i++) {
            expect_shortest(edges[i]);
            expect_shortest(nextafter(edges[i], 0));
            expect_shortest(nextafter(edges[i], INFINITY));
        }
    }
}
END_TEST

START_TEST(integers_are_written_in_full) {
    Random random = random_start(7, 0);
    for (int i = 0; i < 6400; i++) {
        unsigned long long value = i ? random_bits(&random) >> i % 64 : UINT64_MAX;
        char text[NUMBER_TEXT_SIZE], expected[NUMBER_TEXT_SIZE];
        size_t size = snprintf(expected, sizeof expected, "%llu", value);
        REQUIRE(number_format_integer(value, text) == size && !strcmp(text, expected), "%s", text);
    }
}
END_TEST

START_TEST(functions_agree_with_libm) {
    Random random = random_start(8, 0);
    for (int i = 0; i < 100000; i++) {
        double x = random_signed(&random) * (i % 2 ? 700 : 1), y = exp(x), sine, cosine;
        REQUIRE(fabs(maths_exp(x) / y - 1) < 1e-15, "exp(%a)", x);
        REQUIRE(fabs(maths_log(y) - log(y)) <= 1e-15 * fabs(log(y)), "log(%a)", y);
        maths_turn(x, &sine, &cosine);
        double angle = 2 * M_PI * (x - round(x));
        REQUIRE(fabs(sine - sin(angle)) < 2e-15 && fabs(cosine - cos(angle)) < 2e-15, "turn %a", x);
    }
}
END_TEST

START_TEST(functions_stay_finite) {
    static const double WILD[] = {NAN, INFINITY, -INFINITY, DBL_MAX, -DBL_MAX, 0, 5e-324};
    for (size_t i = 0; i < COUNT_OF(WILD); i++) {
        double sine, cosine;
        maths_turn(WILD[i], &sine, &cosine);
        ck_assert_msg(isfinite(maths_exp(WILD[i])) && isfinite(maths_log(WILD[i])) &&
                          fabs(sine) <= 1 && fabs(cosine) <= 1,
                      "at %g", WILD[i]);
    }
}
END_TEST

static int compare_floats(const void *a, const void *b) {
    return (*(const float *)a > *(const float *)b) - (*(const float *)a < *(const float *)b);
}

START_TEST(the_median_agrees_with_sorting) {
    Random random = random_start(9, 0);
    for (int round = 0; round < 6000; round++) {
        float values[130], sorted[130];
        size_t count = 1 + round % 130;
        uint32_t variety = 1 + random_below(&random, round % 3 ? 4 : 1000);
        for (size_t i = 0; i < count; i++) {
            values[i] = sorted[i] = (float)random_below(&random, variety) - 2;
        }
        qsort(sorted, count, sizeof *sorted, compare_floats);
        REQUIRE(maths_median(values, count) == (sorted[count / 2] + sorted[(count - 1) / 2]) / 2,
                "round %d", round);
    }
}
END_TEST

START_TEST(random_numbers_have_the_right_moments) {
    enum { DRAWS = 200000 };
    Random random = random_start(10, 0);
    double mean = 0, square = 0, fourth = 0, shares[7] = {0};
    for (int i = 0; i < DRAWS; i++) {
        double x = random_normal(&random);
        mean += x / DRAWS, square += x * x / DRAWS, fourth += x * x * x * x / DRAWS;
        shares[random_below(&random, 7)] += 1.0 / DRAWS;
    }
    ck_assert(fabs(mean) < 0.01 && fabs(square - 1) < 0.015 && fabs(fourth - 3) < 0.1);
    for (int i = 0; i < 7; i++) {
        ck_assert_double_eq_tol(shares[i], 1.0 / 7, 0.004);
    }
}
END_TEST

const char *test_suite(TCase *tests) {
    tcase_add_test(tests, scanning_agrees_with_strtod);
    tcase_add_test(tests, scanning_rounds_the_hard_cases);
    tcase_add_test(tests, only_json_numbers_parse);
    tcase_add_test(tests, formatting_is_exact_and_shortest);
    tcase_add_test(tests, integers_are_written_in_full);
    tcase_add_test(tests, functions_agree_with_libm);
    tcase_add_test(tests, functions_stay_finite);
    tcase_add_test(tests, the_median_agrees_with_sorting);
    tcase_add_test(tests, random_numbers_have_the_right_moments);
    return "numbers";
}
