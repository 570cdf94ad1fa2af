#include "data/timestamp.h"

const char *const timestamp_weekdays[7] = {"mon", "tue", "wed", "thu", "fri", "sat", "sun"};

static bool take(Slice *rest, const char *any_of) {
    if (rest->size == 0 || rest->data[0] == '\0' || !strchr(any_of, rest->data[0])) {
        return false;
    }
    *rest = (Slice){rest->data + 1, rest->size - 1};
    return true;
}

static bool take_number(Slice *rest, int digits, int most, int *value) {
    for (*value = 0; digits > 0; digits--) {
        if (!take(rest, "0123456789")) {
            return false;
        }
        *value = *value * 10 + (rest->data[-1] - '0');
    }
    return *value <= most;
}

static bool take_date(Slice *rest, uint8_t *weekday) {
    static const int LENGTHS[12] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    int year, month, day;
    if (!take_number(rest, 4, 9999, &year) || !take(rest, "-") ||
        !take_number(rest, 2, 12, &month) || !take(rest, "-") || !take_number(rest, 2, 31, &day)) {
        return false;
    }
    bool leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
    if (month < 1 || day < 1 || day > LENGTHS[month - 1] + (month == 2 && leap)) {
        return false;
    }
    /* Zeller's congruence, whose year starts in March. The calendar repeats after 400 years. */
    year += 400 - (month < 3);
    month += month < 3 ? 12 : 0;
    *weekday =
        (uint8_t)((day + 13 * (month + 1) / 5 + year + year / 4 - year / 100 + year / 400 + 5) % 7);
    return true;
}

static bool take_time(Slice *rest, double *hour) {
    int hours, minutes, seconds = 0, unused;
    if (!take_number(rest, 2, 23, &hours) || !take(rest, ":") ||
        !take_number(rest, 2, 59, &minutes) ||
        (take(rest, ":") && !take_number(rest, 2, 60, &seconds))) {
        return false;
    }
    *hour = (hours * 3600 + minutes * 60 + (seconds < 60 ? seconds : 59)) / 3600.0;
    if (take(rest, ".")) {
        size_t before = rest->size;
        while (take(rest, "0123456789")) {
        }
        if (rest->size == before) {
            return false;
        }
    }
    if (take(rest, "+-")) {
        /* strftime writes +0200 and PostgreSQL +02, where RFC 3339 has +02:00. */
        return take_number(rest, 2, 23, &unused) &&
               ((!take(rest, ":") && rest->size == 0) || take_number(rest, 2, 59, &unused));
    }
    take(rest, "Zz");
    return true;
}

bool timestamp_parse(Slice text, double *hour, uint8_t *weekday) {
    *hour = 0;
    if (text.size < 10 || text.data[4] != '-' || !take_date(&text, weekday)) {
        return false;
    }
    return text.size == 0 || (take(&text, "Tt ") && take_time(&text, hour) && text.size == 0);
}
