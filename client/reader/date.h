/* Dates as people write them, turned into the ISO 8601 that the daemon reads. */
#ifndef COPPICE_READER_DATE_H
#define COPPICE_READER_DATE_H

#include "reader/cell.h"

typedef enum { ORDER_UNKNOWN, ORDER_DAY_FIRST, ORDER_MONTH_FIRST } DateOrder;

/* Reads 31/01/2024, 31.01.2024, 2024/01/31, 31-Jan-24 or Jan 31, 2024, with or without a time of
 * day, and spells it as a JSON string. `order` settles only those that could go either way. */
bool date_read(const char *text, DateOrder order, Spelling *spelling);

/* Whether the daemon needs no help with it. */
bool date_is_iso(const char *text);

/* Whether it is short and has a day and a year, as a date in any language does. */
bool date_is_near(const char *text);

/* The same for 20240131, which only its column can tell from a number. */
bool date_read_compact(const char *text, Spelling *spelling);

#endif
