/* The file reader: each way of saving a table gives the same rows, or a message naming the line. */
#include <iconv.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "reader/cell.h"
#include "reader/reader.h"
#include "reader/tags.h"
#include "support/suite.h"

#define COUNT(array) ((int)(sizeof(array) / sizeof *(array)))

static Text shown;

static void tear_down(void) {
    coppice_text_finish(&shown);
}

static void show_rows(Reader *reader) {
    Row row;
    Problem problem;
    ReadResult result = reader_survey(reader, &problem);
    reader_begin(reader, NULL, NULL);
    while (result != READ_FAILED && (result = reader_next(reader, &row, &problem)) != READ_END) {
        for (size_t i = 0; result == READ_OK && i < row.count; i++) {
            const Field *field = &row.fields[i];
            coppice_text_printf(&shown, field->kind == FIELD_TEXT ? "%s='%s' " : "%s=%s ",
                                field->name,
                                field->json                 ? field->json
                                : field->kind == FIELD_TEXT ? field->text
                                                            : "-");
        }
        coppice_text_add(&shown, result == READ_OK ? "| " : "");
        if (result != READ_OK) {
            break;
        }
    }
    if (result != READ_END) {
        coppice_text_printf(&shown, "line %zu: %s", problem.line, problem.message);
    }
}

/* Reads the bytes as a file or through a pipe, and spells out the rows up to the first problem. */
static const char *read_bytes(const char *bytes, size_t size, ReaderOptions options, bool piped) {
    int ends[2] = {-1, -1};
    if (piped) {
        ck_assert_int_eq(pipe(ends), 0);
    } else {
        ends[0] = memfd_create("input", 0);
        ends[1] = dup(ends[0]);
    }
    ck_assert_int_eq(write(ends[1], bytes, size), size);
    close(ends[1]);
    char path[32];
    snprintf(path, sizeof path, "/dev/fd/%d", ends[0]);
    Record expected = {0};
    record_add(&expected, "price", 5);
    options.expected = options.targets = &expected;
    Problem problem;
    coppice_text_cut(&shown, 0);
    Reader *reader = reader_open(path, &options, &problem);
    if (reader) {
        show_rows(reader);
    } else {
        coppice_text_printf(&shown, "line %zu: %s", problem.line, problem.message);
    }
    reader_close(reader);
    record_finish(&expected);
    close(ends[0]);
    return text_string(&shown);
}

static const char *read_text(const char *text, ReaderOptions options) {
    return read_bytes(text, strlen(text), options, false);
}

static const char clean[] = "town='Tromsø' size=1200.5 price=3 | town='Oslo' size=- price=-0.25 | ";

static const char *const savings[] = {
    "town,size,price\nTromsø,1200.5,3\nOslo,,-0.25\n",
    "\ufefftown,size,price\r\nTromsø,1200.5,3\r\nOslo,NA,-0.25",
    "town,size,price\rTromsø,1200.50,3.0\rOslo,?,-.25\r",
    "town,size,price\nTroms\xf8,1200.5,3\nOslo,#N/A,-0.25\n",
    "town;size;price\nTromsø;1200,5;3\nOslo;;-0,25\n",
    "town;size;price\nTromsø;1.200,5;+3\nOslo;;\u22120,25\n",
    "town;size;price\nTromsø;1\u00a0200,5;3\nOslo;;-0,25\n",
    "town,size,price\nTromsø,\"1,200.5\",3\nOslo,,-0.25\n",
    "town,size,price\nTromsø,\"1200,5\",3\nOslo,,\"-0,25\"\n",
    "town\tsize\tprice\nTromsø\t1200.5\t3\nOslo\t\t-0.25\n",
    "town|size|price\nTromsø|1200.5|3\nOslo||-0.25\n",
    "sep=;\ntown;size;price\nTromsø;1200.5;3\nOslo;;-0.25\n",
    "\"town\", \"size\", \"price\"\n\" Tromsø \", \"1200.5\", \"3\"\n\"Oslo\", \"\", \"-0.25\"\n",
    " town , size , PRICE \n Tromsø\u00a0, 1200.5 , 3 \n\n  \n,,\nOslo,  ,-0.25\n,,\n\n",
    "Price\n\ntown,size,price\nTromsø,1200.5,3\nOslo,,-0.25\n",
    "Houses; 2024,,\n,,\nPlace,Values,\ntown,size,price\nTromsø,1200.5,3\nOslo,,-0.25\n",
    "# Exported: 1, 2\ntown,size,price\nTromsø,1200.5,3\n# a remark\nOslo,,-0.25\n",
    ",town,size,price,\n0,Tromsø,1200.5,3,\n1,Oslo,,-0.25\n",
    "\ufefftown,size,price\nTromsø,1200.5,3\n\ufefftown,size,price\nOslo,,-0.25\n",
    ("{\"town\": \"Troms\\u00f8\", \"size\": 1200.5, \"Price\": 3}\r\n\n"
     " {\"town\":\"Oslo\",\"size\":NaN,\"price\":-0.25} "),
};

START_TEST(every_saving_gives_the_clean_rows) {
    ck_assert_str_eq(read_text(savings[_i], (ReaderOptions){0}), clean);
    ck_assert_str_eq(read_bytes(savings[_i], strlen(savings[_i]), (ReaderOptions){0}, true), clean);
}
END_TEST

static size_t encode(const char *encoding, const char *text, char *out, size_t room) {
    iconv_t converter = iconv_open(encoding, "UTF-8");
    char *in = (char *)text, *end = out;
    size_t size = strlen(text);
    ck_assert_int_eq(iconv(converter, &in, &size, &end, &room), 0);
    iconv_close(converter);
    return (size_t)(end - out);
}

START_TEST(wide_encodings_are_recognised) {
    const char *encodings[] = {"UTF-16LE", "UTF-16BE", "UTF-16", "UTF-32"};
    char bytes[512];
    for (int i = 0; i < 6; i++) {
        size_t size = encode(encodings[i % 4], savings[i / 4], bytes, sizeof bytes);
        ck_assert_str_eq(read_bytes(bytes, size, (ReaderOptions){0}, i % 2), clean);
        ck_assert_ptr_nonnull(strstr(read_bytes(bytes, size - 1, (ReaderOptions){0}, false),
                                     "line 3: the text is cut short"));
    }
}
END_TEST

static const struct {
    const char *text, *wanted;
    ReaderOptions options;
} cases[] = {
    {"a,price\n\"x,\"\"y\"\"\r\nz\",1\n5\" pipe,2\n",
     "a='x,\"y\"\nz' price=1 | a='5\" pipe' price=2 | ",
     {0}},
    {"a,price\nTRUE,1\nNone,2\n", "a=true price=1 | a='None' price=2 | ", {0}},
    {"zip,price\n90210,1\n00501,2\n", "zip='90210' price=1 | zip='00501' price=2 | ", {0}},
    {"a,price\n1e999,1e-3\n", "a='1e999' price=1e-3 | ", {0}},
    {"a,price\n1.234,1\n", "a=1.234 price=1 | ", {0}},
    {"a;price\n1.234;1\n2;0,5\n", "a=1234 price=1 | a=2 price=0.5 | ", {0}},
    {"a;price\n1.234;1\n", "line 2: \"1.234\" in column \"a\" could be 1.234 or 1234", {0}},
    {"a,price\n\"1,234\",1\n", "line 2: \"1,234\" in column \"a\" could be 1234 or 1.234", {0}},
    {"a;price\n1.234;1\n", "a=1234 price=1 | ", {.decimal = ','}},
    {"a;price\n1.5;1\n2.5;1\n2,5;1\n",
     "line 4: \"2,5\" in column \"a\" has a decimal comma, but line 2",
     {0}},
    {"a,price\nNA,-\n", "a='NA' price=- | ", {.missing = "-"}},
    {"a,price\n1,2\n1,2,3\n4,5\n", "line 3: the row has 3 cells, but there are 2", {0}},
    {"a,b,price\n1,2,3\n1,2\n4,5,6\n", "line 3: the row has 2 cells, but there are 3", {0}},
    {"a,price\n1,2\n\"x,2\ny,3\n", "line 3: a quote is opened", {0}},
    {"a,price\n1,2\n\"x,2\n\"y\",3\n", "line 3: a quote is opened", {0}},
    {"price,a,b\n1,x,2\n2,y\n3\n", "price=2 a='y' b=- | price=3 a=- b=- | ", {0}},
    {"a,b,price\n1,2,3\n1,2\n4\n", "a=1 b=2 price=- | a=4 b=- price=- | ", {0}},
    {"price,a,b\n1,2,3\n4,5,6\n7,8", "line 4: the row has 2 cells", {0}},
    {"price,a,b\n1,2,x\n4,5,y\n7,z\n8,9\n", "line 4: the row has 2 cells", {0}},
    {"a,price\n1,5,x\n1,6,y\n", "line 2: the row has 3 cells", {0}},
    {"a,price\nx,1\nTotal,7\ny,2\nTotal Wine,9\n",
     "a='Total' price=7 | a='y' price=2 | a='Total W",
     {0}},
    {"a,price\nx,1\ny,2\nz,3\n", "a='z' price=3 | ", {0}},
    {"a,price\n-$5,\"12,34,567.5\"\n$(6),1\n\u2212$7,2\n",
     "a=-5 price=1234567.5 | a=-6 price=1 | a=-7 ",
     {0}},
    {"a,price\n\"$1,234\",1\n", "a=1234 price=1 | ", {0}},
    {"a;price\n1.234,50 \u20ac;12,5 %\n", "a=1234.5 price=12.5e-2 | ", {0}},
    {"a,price\n$5,1\n\u20ac6,2\n", "a='$5' price=1 | a='\u20ac6' price=2 | ", {0}},
    {"a,price\n18-24,1\n25-64,1\n65-,2\n", "a='65-' price=2 | ", {0}},
    {"a,price\n31/1/2024 8:05 PM,1\n", "a=\"2024-01-31T20:05:00\" price=1 | ", {0}},
    {"a,price\n31-Jan-24 12:05:07.5+01:00,1\n", "a=\"2024-01-31T12:05:07.5+01:00\" price=1", {0}},
    {"a,price\n03JAN2024:08:05:00,1\n", "a=\"2024-01-03T08:05:00\" price=1 | ", {0}},
    {"a,price\n\"May 21st, 2024\",1\n", "a=\"2024-05-21\" price=1 | ", {0}},
    {"a,b,price\n1/2/2024,1/13/2024,1\n", "a=\"2024-01-02\" b=\"2024-01-13\" ", {0}},
    {"a,price\n13/1/2024,1\n1/13/2024,1\n", "a='13/1/2024' price=1 | a='1/13/2024' ", {0}},
    {"a,price\n1/13/2024,1\n",
     "line 2: \"1/13/2024\" in column \"a\" is no date with its day",
     {.dates = ORDER_DAY_FIRST}},
    {"a,b,price\n1.2.10,30/2/2024,1\n", "a='1.2.10' b='30/2/2024' ", {0}},
    {"a,b,price\nNO,NA,1\nNA,2,\n", "a=- b=2 ", {0}},
    {"a,b,price\nNO,,1\nNA,2,3\n", "a='NA' b=2 ", {0}},
    {"a,price\nwe are on our way home,1\nsee you at the station "
     "soon,0\n007,1\n?,0\nTRUE,1\n```x```,0\n",
     "a='007' price=1 | a='?' price=0 | a='TRUE' price=1 | a='```x```' price=0 | ",
     {0}},
    {"price\ta\n1\t\"Hi there\n0\tsay \"no\" now\n",
     "a='\"Hi there' | price=0 a='say \"no\" now' | ",
     {0}},
    {"{\"price\":1,\"a\":[{\"b\":1},{\"b\":2}]}", "price=1 a=[", {0}},
    {"k,a,price\np,1,1\nq,2,2\nr,4,5\n,7,8\n", "line 5: this looks like a row of totals", {0}},
    {"a,price\nkg,%\n1,2\n3,x\n5,6\n7,8\n", "a=1 price=2 | a=3 price='x' | ", {0}},
    {"a,price\n$5,1\n $ -  ,2\n", "a=0 price=2 | ", {0}},
    {"a,a,price\n1,2,3\n", "line 1: columns 1 and 2 are both named \"a\"", {0}},
    {"PRICE,price\n1,2\n", "PRICE=1 price=2 | ", {0}},
    {"a,price\n,EUR\n1,2\n3,4\n5,6\n", "line 2: this looks like a row of units", {0}},
    {"a,price\nx,1\ny,2\nTotal,4\n", "line 4: this looks like a row of totals", {0}},
    {"a,price\né,1\n\xe9,2\n", "line 3: this line is not UTF-8, though line 2 is", {0}},
    {"a,price\n\xcc\xee\xf1\xea\xe2\xe0,1\n", "line 2: the text is neither UTF-8 nor", {0}},
    {"a,price\n\xcc\xee\xf1\xea\xe2\xe0,1\n", "a='Москва' price=1 | ", {.encoding = "cp1251"}},
    {"price,a\n1,Hu\xea", "price=1 a='Huê' | ", {.encoding = "cp1258"}},
    {"price,a\n1,\xf9\xec\xe5\xed",
     "price=1 a='\u05e9\u05dc\u05d5\u05dd' | ",
     {.encoding = "cp1255"}},
    {"a,price\n1,2\nb,c\n3,4\n", "b=3 c=4 | ", {.header_line = 3}},
    {"price\n1\n2\n", "price=1 | price=2 | ", {0}},
    {"\n \n", "the input is empty", {0}},
    {"// by hand\n{\"a\":1}\n", "a=1 | ", {0}},
    {"PK\3\4", "save the sheet as CSV", {0}},
    {"[\n{\"a\":1}]", "line 1: this is a JSON array", {0}},
    {"{\"a\":12345678901234567891,\"b\":{\"c\": [1]}}",
     "a=12345678901234567891 b={\"c\": [1]} | ",
     {0}},
    {"{}\n{\"a\":1,}\n", "| line 2: the JSON is not valid at byte", {0}},
    {"{\"a\":-Infinity}\n", "line 1: the row holds Infinity", {0}},
    {"{\"a\":\"b\\u0000\"}\n", "line 1: the row holds \\u0000", {0}},
    {"{\"a\":1} x\n", "line 1: the JSON is not valid at byte 9", {0}},
};

START_TEST(odd_input_is_read_rightly_or_named) {
    const char *got = read_text(cases[_i].text, cases[_i].options);
    ck_assert_msg(strstr(got, cases[_i].wanted), "wanted <%s> in <%s>", cases[_i].wanted, got);
}
END_TEST

START_TEST(a_cell_of_tags_becomes_an_array) {
    const char *cells[] = {"a|b c",        "a, b c,",     "a;b c",
                           "['a', 'b c']", "{a,\"b c\"}", "[\"a\",\"b c\"]"};
    for (int i = 0; i < COUNT(cells); i++) {
        coppice_text_cut(&shown, 0);
        tags_write(cells[i], 0, &shown);
        ck_assert_str_eq(shown.data, "[\"a\",\"b c\"]");
    }
    coppice_text_cut(&shown, 0);
    tags_write("a,b c", ' ', &shown);
    tags_write("['a,b', \"it's\"]", 0, &shown);
    ck_assert_str_eq(shown.data, "[\"a,b\",\"c\"][\"a,b\",\"it's\"]");
}
END_TEST

START_TEST(what_is_not_a_number_stays_text) {
    const char *texts[] = {"",       "-",        ".",     "1e",    "e5",       "1,23",
                           "1,2345", "1234,567", "0,123", "1.2.3", "01",       "0x10",
                           "inf",    "1 2",      "12 kg", "--1",   "1,234 567"};
    for (int i = 0; i < COUNT(texts); i++) {
        Spelling spelling;
        ck_assert_msg(!cell_number(texts[i], '.', &spelling), "%s", texts[i]);
    }
}
END_TEST

/* Large enough that line ends, quotes and characters fall across the reader's chunks. */
START_TEST(random_tables_round_trip) {
    static const char *const pieces[] = {"a", "é", "😀", ",", ";", "\"", "\n", " ", "\t", "'"};
    unsigned short state[3] = {7, 7, (unsigned short)_i};
    Text file = {0}, wanted = {0};
    char separator = ",;\t"[_i % 3];
    coppice_text_printf(&file, "note%cprice\r\n", separator);
    for (int row = 0; row < 8000; row++) {
        coppice_text_add(&file, "\"<");
        coppice_text_add(&wanted, "note='<");
        for (long left = nrand48(state) % 8; left > 0; left--) {
            const char *piece = pieces[nrand48(state) % COUNT(pieces)];
            coppice_text_add(&file, *piece == '"' ? "\"\"" : piece);
            coppice_text_add(&wanted, piece);
        }
        coppice_text_printf(&file, ">\"%c%d\r\n", separator, row);
        coppice_text_printf(&wanted, ">' price=%d | ", row);
    }
    char *bytes = memory_resize(NULL, file.size, 4);
    size_t size = encode(_i % 2 ? "UTF-16" : "UTF-8", file.data, bytes, 4 * file.size);
    ck_assert(!strcmp(read_bytes(bytes, size, (ReaderOptions){0}, false), wanted.data));
    free(bytes);
    coppice_text_finish(&file);
    coppice_text_finish(&wanted);
}
END_TEST

/* Mainly for the sanitisers: damage of any kind ends in whole rows or in a message. */
START_TEST(damaged_files_end_cleanly) {
    unsigned short state[3] = {1, 2, 3};
    for (int round = 0; round < 4000; round++) {
        char bytes[256];
        size_t size = (size_t)snprintf(bytes, sizeof bytes, "%s", savings[round % COUNT(savings)]);
        for (int i = 0; i < 3; i++) {
            bytes[nrand48(state) % size] = "\"\n\r,;\t{}:\\\0\xff\xc3 .0e"[nrand48(state) % 17];
        }
        const char *got = read_bytes(bytes, size - nrand48(state) % 4, (ReaderOptions){0}, false);
        ck_assert(!*got || strstr(got, "line ") || !strcmp(got + strlen(got) - 2, "| "));
    }
}
END_TEST

const char *test_suite(TCase *tests) {
    tcase_add_checked_fixture(tests, NULL, tear_down);
    tcase_add_loop_test(tests, every_saving_gives_the_clean_rows, 0, COUNT(savings));
    tcase_add_test(tests, wide_encodings_are_recognised);
    tcase_add_loop_test(tests, odd_input_is_read_rightly_or_named, 0, COUNT(cases));
    tcase_add_test(tests, a_cell_of_tags_becomes_an_array);
    tcase_add_test(tests, what_is_not_a_number_stays_text);
    tcase_add_loop_test(tests, random_tables_round_trip, 0, 6);
    tcase_add_test(tests, damaged_files_end_cleanly);
    return "reader";
}
