#include "reader/date.h"

#include <stdio.h>
#include <string.h>
#include <time.h>

#define DIGITS "0123456789"

enum { LONGEST = 48, FIRST_YEAR = 1700, LAST_YEAR = 2300 };

static const struct {
    const char *format;
    DateOrder order; /* unknown if it has one reading */
} days[] = {
    {"%d/%m/%Y", ORDER_DAY_FIRST},   {"%d/%m/%y", ORDER_DAY_FIRST},
    {"%d-%m-%Y", ORDER_DAY_FIRST},   {"%d-%m-%y", ORDER_DAY_FIRST},
    {"%m/%d/%Y", ORDER_MONTH_FIRST}, {"%m/%d/%y", ORDER_MONTH_FIRST},
    {"%m-%d-%Y", ORDER_MONTH_FIRST}, {"%m-%d-%y", ORDER_MONTH_FIRST},
    {"%d.%m.%Y", ORDER_UNKNOWN},     {"%d.%m.%y", ORDER_UNKNOWN},
    {"%Y/%m/%d", ORDER_UNKNOWN},     {"%Y.%m.%d", ORDER_UNKNOWN},
    {"%Y-%m-%d", ORDER_UNKNOWN},     {"%d %b %Y", ORDER_UNKNOWN},
    {"%d %b %y", ORDER_UNKNOWN},     {"%d-%b-%Y", ORDER_UNKNOWN},
    {"%d-%b-%y", ORDER_UNKNOWN},     {"%b %d, %Y", ORDER_UNKNOWN},
    {"%b %d %Y", ORDER_UNKNOWN},     {"%a, %d %b %Y", ORDER_UNKNOWN},
    {"%a %d %b %Y", ORDER_UNKNOWN},  {"%a, %b %d, %Y", ORDER_UNKNOWN},
    {"%a %b %d %Y", ORDER_UNKNOWN},  {"%Y\u5e74%m\u6708%d\u65e5", ORDER_UNKNOWN},
    {"%d/%b/%Y", ORDER_UNKNOWN},     {"%d%b%Y", ORDER_UNKNOWN},
};

bool date_is_iso(const char *text) {
    return strspn(text, DIGITS) == 4 && text[4] == '-' && strspn(text + 5, DIGITS) == 2 &&
           text[7] == '-' && strspn(text + 8, DIGITS) == 2 && !strpbrk(text, "Mm");
}

bool date_is_near(const char *text) {
    if (strnlen(text, LONGEST) == LONGEST) {
        return false;
    }
    bool day = false, year = false;
    for (const char *at = text; (at = strpbrk(at, DIGITS)); at += strspn(at, DIGITS)) {
        size_t digits = strspn(at, DIGITS);
        day |= digits <= 2;
        year |= digits == 4 && (!strncmp(at, "19", 2) || !strncmp(at, "20", 2));
    }
    return day && year;
}

/* strptime takes 31 February, and 24 for a year of four digits. */
static bool is_real(struct tm day) {
    int written = day.tm_mday, year = day.tm_year + 1900;
    timegm(&day);
    return day.tm_mday == written && year >= FIRST_YEAR && year <= LAST_YEAR;
}

/* Fractions of a second and an offset are written as ISO 8601 writes them, so they are kept. */
static const char *read_clock(const char *text, struct tm *time) {
    static const char *const clocks[] = {"%I:%M:%S %p", "%I:%M %p", "%H:%M:%S", "%H:%M"};
    for (size_t i = 0; i < sizeof clocks / sizeof *clocks; i++) {
        struct tm tried = *time;
        const char *rest = strptime(text, clocks[i], &tried);
        if (rest) {
            *time = tried;
            rest = !strcmp(rest, " UTC") || !strcmp(rest, " GMT") ? "Z" : rest;
            bool fits = strchr(".+-Z", *rest) && !rest[strspn(rest, DIGITS ".+-:Z")];
            return fits ? rest : NULL;
        }
    }
    return NULL;
}

static bool read_as(const char *text, const char *format, Spelling *spelling) {
    struct tm time = {0};
    const char *clock = strptime(text, format, &time);
    /* With so few digits, 1.2.10 is a version. */
    if (!clock || !is_real(time) || (format[2] == '.' && clock - text < 8)) {
        return false;
    }
    size_t gap = strspn(clock, ", T:");
    const char *rest = !*clock ? "" : gap ? read_clock(clock + gap, &time) : NULL;
    if (rest) {
        size_t size =
            strftime(spelling->json, sizeof spelling->json, *clock ? "\"%FT%T" : "\"%F", &time);
        snprintf(spelling->json + size, sizeof spelling->json - size, "%s\"", rest);
    }
    return rest;
}

/* Copies "3rd May" as "3 May". */
static void drop_ordinal(const char *text, char plain[LONGEST]) {
    static const char *const endings[] = {"st", "nd", "rd", "th"};
    size_t kept = strcspn(text, DIGITS), dropped = 0;
    kept += strspn(text + kept, DIGITS);
    for (size_t i = 0; i < sizeof endings / sizeof *endings; i++) {
        dropped += strncmp(text + kept, endings[i], 2) ? 0 : 2;
    }
    snprintf(plain, LONGEST, "%.*s%s", (int)kept, text, text + kept + dropped);
}

bool date_read(const char *written, DateOrder order, Spelling *spelling) {
    if (strnlen(written, LONGEST) == LONGEST || !strpbrk(written, DIGITS) ||
        !(strpbrk(written, "/-. ") || strstr(written, "\u5e74") || date_is_near(written))) {
        return false;
    }
    char text[LONGEST];
    drop_ordinal(written, text);
    for (size_t i = 0; i < sizeof days / sizeof *days; i++) {
        if ((days[i].order == order || days[i].order == ORDER_UNKNOWN) &&
            read_as(text, days[i].format, spelling)) {
            return true;
        }
    }
    return false;
}

bool date_read_compact(const char *text, Spelling *spelling) {
    char parted[sizeof "2024-01-31"];
    if (strspn(text, DIGITS) != 8 || text[8]) {
        return false;
    }
    snprintf(parted, sizeof parted, "%.4s-%.2s-%.2s", text, text + 4, text + 6);
    return read_as(parted, "%Y-%m-%d", spelling);
}
