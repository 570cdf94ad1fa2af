/* GET /v1/backup. There is one at a time, from its request until its last byte has gone, so the
 * disk never holds more than one copy. */
#ifndef COPPICE_API_BACKUP_H
#define COPPICE_API_BACKUP_H

#include "api/route.h"

/* Whoever carries the exchange claims the backup before running it, and releases it once done with
 * the reply, which is site->backup.file. It may release while the exchange is still running. */
Status backup_claim(Site *site, Error *error);
void backup_release(Site *site);

Status backup_on_request(Exchange *exchange, Error *error);

#endif
