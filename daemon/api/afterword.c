#include "api/afterword.h"

#include "api/scan.h"
#include "base/json.h"

static const char UNSCRUBBED[] =
    "the value is forgotten, but the database's files could not yet be wiped of it: see the log, "
    "and end any long read by another program; a repeat of this call without this warning confirms "
    "it";

static const char UNVACUUMED[] =
    "the value is forgotten, but PostgreSQL keeps old rows in its files until VACUUM FULL, and in "
    "its WAL and backups for as long as those are kept";

static const char UNDONE[] = "a restore has undone this call, and repeating its Idempotency-Key "
                             "learns nothing; send it with "
                             "a new key, or restore with ?drop_keys=true";

/* The text is spliced, since printing a parsed tree would change the digits of its numbers. */
typedef struct {
    Scanner scanner;
    const char *warning;
    const char *copied; /* how far the old reply has gone into the new */
    Buffer out;
} Splice;

static void copy_to(Splice *splice, const char *end) {
    buffer_add(&splice->out, splice->copied, (size_t)(end - splice->copied));
    splice->copied = end;
}

/* The scanner has passed the object's opening brace. */
static bool warn_in_object(Splice *splice) {
    Scanner *scanner = &splice->scanner;
    bool warned = false;
    do {
        Slice key, value;
        Error unused;
        if (scan_value(scanner, &key, &unused) != STATUS_OK || !scan_take(scanner, ':') ||
            scan_value(scanner, &value, &unused) != STATUS_OK) {
            return false;
        }
        if (slice_is(key, "\"warnings\"") && value.data[0] == '[') {
            copy_to(splice, value.data + value.size - 1);
            json_string(&splice->out, slice_of(splice->warning));
            warned = true;
        }
    } while (scan_take(scanner, ','));
    copy_to(splice, scanner->at);
    if (!warned) {
        json_put_open(&splice->out, "warnings", '[');
        json_string(&splice->out, slice_of(splice->warning));
        json_close(&splice->out, ']');
    }
    return scan_take(scanner, '}');
}

static void warn(Buffer *reply, const char *warning) {
    Slice old = buffer_slice(reply);
    Splice splice = {scan_start(old), warning, old.data, {.budget = reply->budget}};
    bool sound = true;
    scan_take(&splice.scanner, '[');
    while (sound && scan_take(&splice.scanner, '{')) {
        sound = warn_in_object(&splice);
        scan_take(&splice.scanner, ',');
    }
    copy_to(&splice, old.data + old.size);
    buffer_finish(sound ? reply : &splice.out);
    *reply = sound ? splice.out : *reply;
}

void afterword_add(Call *call) {
    if (call->undone) {
        warn(&call->reply.body, UNDONE);
    }
    if (call->unscrubbed) {
        warn(&call->reply.body, UNSCRUBBED);
    }
    if (call->unvacuumed) {
        warn(&call->reply.body, UNVACUUMED);
    }
}
