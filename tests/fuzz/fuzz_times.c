/* An input is the spelling of a time or a number. The wider readers must agree with the strict ones
 * on whatever those take. */
#include <math.h>

#include "base/number.h"
#include "data/spelling.h"
#include "data/timestamp.h"
#include "fuzz/promise.h"

static void check_time(Timestamp time) {
    PROMISE(time.hour >= 0 && time.hour < 24 && time.weekday < 7 && time.month <= 12);
    PROMISE(time.month
                ? time.day >= 29 * (time.month - 1) && time.day < 31 * time.month && time.day < 366
                : time.day == 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Slice text = {size ? (const char *)data : "", size};
    Timestamp wide, strict;
    bool timely = timestamp_parse_widely(text, &wide);
    if (timely) {
        check_time(wide);
    }
    PROMISE(!timestamp_parse(text, &strict.hour, &strict.weekday) ||
            (timely && wide.hour == strict.hour && wide.weekday == strict.weekday));
    PROMISE(!timely || !spelling_is_local_date(text));
    double instant;
    if (timestamp_parse_instant(text, &instant)) {
        PROMISE(timely && timestamp_is_instant(instant));
        /* A date alone is its own midnight. Times from 1e11 on would be read as milliseconds. */
        Timestamp back;
        PROMISE(size > 10 || instant >= 1e11 ||
                (timestamp_from_unix(instant, &back) && back.hour == 0 && back.day == wide.day &&
                 back.weekday == wide.weekday));
    }
    double lenient, exact;
    bool numeric = spelling_read_number(text, &lenient);
    PROMISE(!numeric || (isfinite(lenient) && !timely));
    PROMISE(size > 64 || !number_parse(text, &exact) || (numeric && lenient == exact));
    PROMISE(!numeric || !spelling_is_formatted_number(text));
    PROMISE(!spelling_is_long_integer(text) || number_parse(text, &exact));
    if (numeric && timestamp_from_unix(lenient, &wide)) {
        check_time(wide);
    }
    return 0;
}
