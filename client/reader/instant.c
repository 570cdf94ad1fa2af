#include "reader/instant.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* Each passes what it reads, and gives seconds. */
static double take_fraction(const char **at) {
    double part = 0, unit = 1;
    for (*at += **at == '.'; **at >= '0' && **at <= '9'; ++*at) {
        if (unit < 1e9) {
            part = part * 10 + (**at - '0');
            unit *= 10;
        }
    }
    return part / unit;
}

static double take_offset(const char **at) {
    struct tm zone = {0};
    const char *start = *at + (**at == ' ');
    const char *end = !strncmp(start, "UTC", 3) || !strncmp(start, "GMT", 3)
                          ? start + 3
                          : strptime(start, "%z", &zone);
    *at = end ? end : *at;
    return (double)zone.tm_gmtoff;
}

/* `end` is the character that must follow. */
static bool read_iso(const char *text, char end, Instant *instant) {
    struct tm parts = {0};
    const char *at = strspn(text, "0123456789") == 4 ? strptime(text, "%Y-%m-%d", &parts) : NULL;
    int day = parts.tm_mday;
    instant->whole_day = at && *at == end;
    if (at && !instant->whole_day) {
        at = *at == 'T' || *at == 't' || *at == ' ' ? strptime(at + 1, "%H:%M", &parts) : NULL;
        at = at && *at == ':' ? strptime(at + 1, "%S", &parts) : at;
    }
    if (!at) {
        return false;
    }
    int second = parts.tm_sec;
    parts.tm_sec = 0; /* a leap second must not look like a day that the month lacks */
    double fraction = take_fraction(&at), offset = take_offset(&at);
    instant->seconds = (double)timegm(&parts) + second - offset + fraction;
    return *at == end && parts.tm_mday == day;
}

bool instant_read(const Field *field, Instant *instant) {
    *instant = (Instant){0};
    bool read = false;
    if (field->kind == FIELD_NUMBER) {
        double count = strtod(field->json, NULL);
        instant->seconds = fabs(count) < 1e11 ? count : count / 1000;
        read = !field->dressed;
    } else if (field->kind == FIELD_DATE) {
        read = read_iso(field->json + 1, '"', instant);
    } else if (field->kind == FIELD_TEXT) {
        read = read_iso(field->text, '\0', instant);
    }
    return read && instant->seconds >= -62135596800 && instant->seconds < 253402300800;
}
