#include "api/backup.h"

#include <unistd.h>

/* The carrier and the handler each hold a backup. The last to let go closes its file, and a third
 * count keeps the next one out until then. */
enum { CLOSING = 1, HELD = 3 };

Status backup_claim(Site *site, Error *error) {
    if (!atomic_compare_exchange_strong(&site->backup.holds, &(unsigned){0}, HELD)) {
        return error_set(error, STATUS_CONFLICT, "backup_running",
                         "another backup is being made or sent; retry when it has ended");
    }
    site->backup.file = -1;
    return STATUS_OK;
}

void backup_release(Site *site) {
    if (--site->backup.holds == CLOSING) {
        if (site->backup.file >= 0) {
            close(site->backup.file);
        }
        site->backup.holds = 0;
    }
}

Status backup_on_request(Exchange *exchange, Error *error) {
    Backup *backup = &exchange->site->backup;
    if (!backup->copy) {
        return error_set(error, STATUS_CONFLICT, "backup_unsupported",
                         "the database is PostgreSQL; back it up there, as with pg_dump");
    }
    exchange->call.reply.media = MEDIA_BYTES;
    Status status = backup->copy(backup->path, &backup->file, error);
    backup_release(exchange->site);
    return status;
}
