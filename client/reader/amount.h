/* Numbers as accounts and published tables dress them: $1,234.50, (12.00), 12.00-, 5 EUR, 12%. */
#ifndef COPPICE_READER_AMOUNT_H
#define COPPICE_READER_AMOUNT_H

#include "reader/cell.h"

enum { AMOUNT_UNIT_SIZE = 8 };

typedef struct {
    char figure[CELL_NUMBER_SIZE]; /* undressed, for cell_number */
    char unit[AMOUNT_UNIT_SIZE];   /* a currency, "%" or "" */
} Amount;

/* False if the text has no such dress. Whether the figure is a number is not yet known. */
bool amount_undress(const char *text, Amount *amount);

/* As cell_number. A percentage is a number of hundredths, as it is in a spreadsheet. */
bool amount_number(const Amount *amount, char mark, Spelling *spelling);

#endif
