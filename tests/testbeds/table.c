#include "testbeds/table.h"

#include <stdio.h>

static bool read_file(const char *path, Buffer *text) {
    FILE *file = fopen(path, "rb");
    if (!file) {
        return false;
    }
    char block[1 << 16];
    for (size_t size; (size = fread(block, 1, sizeof block, file)) > 0;) {
        buffer_add(text, block, size);
    }
    bool sound = !ferror(file);
    buffer_add_byte(text, '\0');
    return fclose(file) == 0 && sound && !text->failed;
}

/* Adds the cells of the line at *at, moves past it, and returns how many there were. */
static uint32_t read_line(const char **at, Buffer *cells) {
    uint32_t count = 0;
    do {
        *at += count++ > 0;
        Slice cell = {*at, strcspn(*at, ",\r\n")};
        double number;
        Value value = cell.size == 0                ? (Value){.kind = VALUE_MISSING}
                      : number_parse(cell, &number) ? value_number(number)
                                                    : value_text(cell);
        buffer_add(cells, &value, sizeof value);
        *at += cell.size;
    } while (**at == ',');
    *at += strspn(*at, "\r\n");
    return count;
}

static const Value *row_at(const Table *table, uint64_t row) {
    return (const Value *)table->cells.data + row * table->columns;
}

const char *table_read(Table *table, const char *path, bool permuted, uint64_t seed) {
    *table = (Table){.permuted = permuted, .random = random_start(seed, 0x7ab1e)};
    if (!read_file(path, &table->text)) {
        return "cannot read ";
    }
    const char *at = table->text.data;
    table->columns = read_line(&at, &table->cells);
    for (table->cells.size = 0; *at; table->rows++) {
        if (read_line(&at, &table->cells) != table->columns) {
            return "a row is not as wide as the header in ";
        }
    }
    if (table->cells.failed || !table->rows || table->columns < 2 ||
        table->columns > TABLE_COLUMNS) {
        return "a row and 2 to 1000 columns are needed in ";
    }
    bool numbers = row_at(table, 0)[table->columns - 1].kind == VALUE_NUMBER;
    table->task = numbers ? TASK_REGRESSION : TASK_CLASSIFICATION;
    for (uint32_t i = 0; i < table->columns; i++) {
        table->order[i] = i;
    }
    return NULL;
}

void table_finish(Table *table) {
    buffer_finish(&table->text);
    buffer_finish(&table->cells);
}

static void shuffle(uint32_t *order, uint32_t count, Random *random) {
    for (; count > 1; count--) {
        uint32_t other = random_below(random, count), last = order[count - 1];
        order[count - 1] = order[other];
        order[other] = last;
    }
}

double table_teach(Table *table, Pupil *pupil) {
    uint32_t inputs = table->columns - 1;
    if (table->permuted && table->taught > 0 && table->taught % TABLE_PERIOD == 0) {
        shuffle(table->order, inputs, &table->random);
    }
    const Value *row = row_at(table, table->permuted ? random_below(&table->random, table->rows)
                                                     : table->taught % table->rows);
    table->taught++;
    draft_reset(&pupil->x);
    draft_reset(&pupil->y);
    for (uint32_t i = 0; i < inputs; i++) {
        draft_value(&pupil->x, row[table->order[i]]);
    }
    draft_value(&pupil->y, row[inputs]);
    Prediction prediction = pupil_update(pupil);
    if (table->task == TASK_REGRESSION) {
        return fabs((prediction.count ? prediction.values[0] : 0) - row[inputs].number);
    }
    return prediction.count &&
           value_equal(outputs_label(&pupil->model->outputs, prediction.best), row[inputs]);
}
