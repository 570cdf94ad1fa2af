#include "data/timestamp.h"

#include <math.h>
#include <strings.h>
#include <time.h>

#include "data/spelling.h"

const char *const timestamp_weekdays[7] = {"mon", "tue", "wed", "thu", "fri", "sat", "sun"};
const char *const timestamp_months[12] = {"jan", "feb", "mar", "apr", "may", "jun",
                                          "jul", "aug", "sep", "oct", "nov", "dec"};

static bool take(Slice *rest, const char *any_of) {
    if (rest->size == 0 || rest->data[0] == '\0' || !strchr(any_of, rest->data[0])) {
        return false;
    }
    *rest = (Slice){rest->data + 1, rest->size - 1};
    return true;
}

/* In any case, with or without a space before it. */
static bool take_word(Slice *rest, const char *word) {
    Slice after = *rest;
    size_t size = strlen(word);
    take(&after, " ");
    if (after.size < size || strncasecmp(after.data, word, size) != 0) {
        return false;
    }
    *rest = (Slice){after.data + size, after.size - size};
    return true;
}

static bool take_digits(Slice *rest, int fewest, int digits, int most, int *value) {
    int taken = 0;
    for (*value = 0; taken < digits && take(rest, "0123456789"); taken++) {
        *value = *value * 10 + (rest->data[-1] - '0');
    }
    return taken >= fewest && *value <= most;
}

static bool take_number(Slice *rest, int digits, int most, int *value) {
    return take_digits(rest, digits, digits, most, value);
}

static bool set_date(int year, int month, int day, Timestamp *time) {
    static const int STARTS[13] = {0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365};
    bool leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
    if (month < 1 || day < 1 || day > STARTS[month] - STARTS[month - 1] + (month == 2 && leap)) {
        return false;
    }
    time->month = (uint8_t)month;
    time->day = (uint16_t)(STARTS[month - 1] + (month > 2 && leap) + day - 1);
    /* Zeller's congruence, whose year starts in March. The calendar repeats after 400 years. */
    year += 400 - (month < 3);
    month += month < 3 ? 12 : 0;
    time->weekday =
        (uint8_t)((day + 13 * (month + 1) / 5 + year + year / 4 - year / 100 + year / 400 + 5) % 7);
    return true;
}

static bool take_date(Slice *rest, bool wide, Timestamp *time) {
    int year, month, day, fewest = wide ? 1 : 2;
    if (!take_number(rest, 4, 9999, &year) || !take(rest, wide ? "-/" : "-")) {
        return false;
    }
    const char separator[] = {rest->data[-1], '\0'};
    return take_digits(rest, fewest, 2, 12, &month) && take(rest, separator) &&
           take_digits(rest, fewest, 2, 31, &day) && set_date(year, month, day, time);
}

/* One of `names`, whole or by its first three letters. Returns its number from 1, or 0. */
static int take_name(Slice *rest, const char *const *names, int count) {
    for (int i = 0; rest->size >= 3 && i < count; i++) {
        const char short_name[] = {names[i][0], names[i][1], names[i][2], '\0'};
        if ((rest->data[0] | 0x20) == names[i][0] &&
            (take_word(rest, names[i]) || take_word(rest, short_name))) {
            return i + 1;
        }
    }
    return 0;
}

/* "Fri, 05 Jan 2024", "5-Jan-2024" or "January 5, 2024". */
static bool take_named_date(Slice *rest, Timestamp *time) {
    static const char *const DAYS[] = {"monday", "tuesday",  "wednesday", "thursday",
                                       "friday", "saturday", "sunday"};
    static const char *const MONTHS[] = {"january",   "february", "march",    "april",
                                         "may",       "june",     "july",     "august",
                                         "september", "october",  "november", "december"};
    if (take_name(rest, DAYS, 7)) {
        take(rest, ",");
        take(rest, " ");
    }
    int year, day, month = take_name(rest, MONTHS, 12);
    if ((month && !take(rest, " ")) || !take_digits(rest, 1, 2, 31, &day)) {
        return false;
    }
    if (!month && take(rest, " -/")) {
        month = take_name(rest, MONTHS, 12);
    }
    take(rest, ",");
    return take(rest, " -/") && take_number(rest, 4, 9999, &year) &&
           set_date(year, month, day, time);
}

static bool take_fraction(Slice *rest, bool wide) {
    if (!take(rest, wide ? ".," : ".")) {
        return true;
    }
    size_t before = rest->size;
    while (take(rest, "0123456789")) {
    }
    return rest->size < before;
}

static bool take_half_of_day(Slice *rest, int *hours) {
    bool afternoon = take_word(rest, "pm");
    if (!afternoon && !take_word(rest, "am")) {
        return true;
    }
    bool valid = *hours >= 1 && *hours <= 12;
    *hours = *hours % 12 + (afternoon ? 12 : 0);
    return valid;
}

/* UTC, or three or four capitals that end in T, as most zones' abbreviations do. */
static void take_zone_name(Slice *rest) {
    Slice after = *rest;
    take(&after, " ");
    int letters = 0;
    while (take(&after, "ABCDEFGHIJKLMNOPQRSTUVWXYZ")) {
        letters++;
    }
    if (letters >= 3 && letters <= 4 && after.data[-1] == 'T') {
        *rest = after;
    } else if (!take_word(rest, "utc")) {
        take_word(rest, "gmt");
    }
}

/* Java closes a time with "[Europe/Oslo]", and JavaScript with " (Central European Time)". */
static void take_zone_remark(Slice *rest) {
    Slice after = *rest;
    if (take(&after, "[") ? memchr(after.data, ']', after.size) == after.data + after.size - 1
                          : take_word(&after, "(") && after.size > 5 &&
                                memcmp(after.data + after.size - 5, "Time)", 5) == 0) {
        rest->size = 0;
    }
}

static bool take_offset(Slice *rest, bool wide) {
    int unused;
    if (take(rest, "+-") || (wide && (take_word(rest, "+") || take_word(rest, "-")))) {
        /* strftime writes +0200 and PostgreSQL +02, where RFC 3339 has +02:00. */
        if (!take_number(rest, 2, 23, &unused) ||
            ((take(rest, ":") || rest->size) && !take_number(rest, 2, 59, &unused))) {
            return false;
        }
    } else {
        take(rest, "Zz");
    }
    return true;
}

/* The zone is checked and passed over, since a time is read on its own clock. It ends the text. */
static bool take_zone(Slice *rest, bool wide) {
    if (wide) {
        take_zone_name(rest);
    }
    if (!take_offset(rest, wide)) {
        return false;
    }
    if (wide) {
        take_zone_name(rest);
        take_zone_remark(rest);
    }
    return rest->size == 0;
}

static double hour_of(int hours, int minutes, int seconds) {
    return (hours * 3600 + minutes * 60 + (seconds < 60 ? seconds : 59)) / 3600.0;
}

static bool take_time(Slice *rest, bool wide, double *hour) {
    int hours, minutes, seconds = 0;
    if (!take_digits(rest, wide ? 1 : 2, 2, 23, &hours) || !take(rest, ":") ||
        !take_number(rest, 2, 59, &minutes) ||
        (take(rest, ":") && !take_number(rest, 2, 60, &seconds)) || !take_fraction(rest, wide) ||
        (wide && !take_half_of_day(rest, &hours))) {
        return false;
    }
    *hour = hour_of(hours, minutes, seconds);
    return take_zone(rest, wide);
}

static bool parse(Slice text, bool wide, Timestamp *time) {
    *time = (Timestamp){0};
    return take_date(&text, wide, time) &&
           (text.size == 0 || (take(&text, "Tt ") && take_time(&text, wide, &time->hour)));
}

bool timestamp_parse(Slice text, double *hour, uint8_t *weekday) {
    Timestamp time = {0};
    bool parsed = text.size >= 10 && text.data[4] == '-' && parse(text, false, &time);
    *hour = time.hour;
    *weekday = time.weekday;
    return parsed;
}

/* What follows has been checked, so each part that is there is sound. */
static double take_seconds_of_day(Slice *rest) {
    int hours = 0, minutes = 0, seconds = 0;
    take_number(rest, 2, 23, &hours);
    take(rest, ":");
    take_number(rest, 2, 59, &minutes);
    if (take(rest, ":")) {
        take_number(rest, 2, 60, &seconds);
    }
    return hours * 3600 + minutes * 60 + seconds;
}

/* To the nanosecond. */
static double take_part_of_second(Slice *rest) {
    double part = 0, unit = 1;
    for (take(rest, "."); take(rest, "0123456789");) {
        if (unit < 1e9) {
            part = part * 10 + (rest->data[-1] - '0');
            unit *= 10;
        }
    }
    return part / unit;
}

bool timestamp_parse_instant(Slice text, double *seconds) {
    enum { DATE_BYTES = 10, DAYS_BEFORE_1970 = 719162 };
    Timestamp time;
    int year;
    if (!parse(text, false, &time) || !take_number(&(Slice){text.data, 4}, 4, 9999, &year) ||
        year == 0) {
        return false;
    }
    int past = year - 1;
    int days = past * 365 + past / 4 - past / 100 + past / 400 + time.day - DAYS_BEFORE_1970;
    Slice rest = {text.data + DATE_BYTES, text.size - DATE_BYTES};
    take(&rest, "Tt ");
    *seconds = days * 86400.0 + take_seconds_of_day(&rest);
    double part = take_part_of_second(&rest);
    if (take(&rest, "+-")) {
        double sign = rest.data[-1] == '+' ? 1 : -1;
        *seconds -= sign * take_seconds_of_day(&rest);
    }
    *seconds += part;
    return timestamp_is_instant(*seconds);
}

/* A colon stands before the time in a web server's log. */
static bool parse_named(Slice text, Timestamp *time) {
    *time = (Timestamp){0};
    if (!take_named_date(&text, time)) {
        return false;
    }
    return text.size == 0 ||
           ((take_word(&text, "at ") || take_word(&text, ", ") || take(&text, " :")) &&
            take_time(&text, true, &time->hour));
}

/* ISO 8601's basic form, "20240105T080500Z". Without its time it would be a number. */
static bool parse_compact(Slice text, Timestamp *time) {
    int year, month, day, hours, minutes, seconds;
    if (!take_number(&text, 4, 9999, &year) || !take_number(&text, 2, 12, &month) ||
        !take_number(&text, 2, 31, &day) || !take(&text, "T") ||
        !take_number(&text, 2, 23, &hours) || !take_number(&text, 2, 59, &minutes) ||
        !take_number(&text, 2, 60, &seconds) || !take_fraction(&text, true)) {
        return false;
    }
    time->hour = hour_of(hours, minutes, seconds);
    return take_zone(&text, true) && set_date(year, month, day, time);
}

bool timestamp_parse_widely(Slice text, Timestamp *time) {
    text = spelling_trim(text);
    if (parse(text, true, time) || parse_named(text, time) || parse_compact(text, time)) {
        return true;
    }
    *time = (Timestamp){0};
    return take_time(&text, true, &time->hour);
}

bool timestamp_from_unix(double count, Timestamp *time) {
    double seconds = floor(fabs(count) < 1e11 ? count : count / 1000);
    struct tm parts;
    if (!timestamp_is_instant(seconds) || !gmtime_r(&(time_t){(time_t)seconds}, &parts)) {
        return false;
    }
    *time = (Timestamp){.hour = hour_of(parts.tm_hour, parts.tm_min, parts.tm_sec),
                        .weekday = (uint8_t)((parts.tm_wday + 6) % 7),
                        .month = (uint8_t)(parts.tm_mon + 1),
                        .day = (uint16_t)parts.tm_yday};
    return true;
}
