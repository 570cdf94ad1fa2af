/* An input is a file for the command line. It is read as rows to learn, and then as rows to predict
 * whose first columns have roles. Every value that would be sent must be JSON. */
#include <cJSON.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "fuzz/promise.h"
#include "reader/reader.h"

static void check_note(void *unused, const Problem *note) {
    (void)unused;
    PROMISE(*note->message);
}

static void check_row(const Row *row) {
    for (const Field *field = row->fields; field < row->fields + row->count; field++) {
        cJSON *value = field->json ? cJSON_ParseWithOpts(field->json, NULL, true) : NULL;
        bool has_json = field->kind != FIELD_MISSING && field->kind != FIELD_TEXT;
        PROMISE(field->name && field->text && has_json == (field->json != NULL));
        /* cJSON reads no more than 63 characters of a number. */
        PROMISE(!has_json || value || (field->kind == FIELD_NUMBER && strlen(field->json) > 63));
        cJSON_Delete(value);
    }
}

static void read_all(const char *path, const ReaderOptions *options) {
    Problem problem;
    Reader *reader = reader_open(path, options, &problem);
    if (reader && reader_survey(reader, &problem) == READ_OK) {
        reader_notes(reader, check_note, NULL);
        reader_begin(reader, NULL, NULL);
        Row row;
        ReadResult result;
        while ((result = reader_next(reader, &row, &problem)) == READ_OK ||
               result == READ_BAD_ROW) {
            if (result == READ_OK) {
                check_row(&row);
            }
        }
    }
    reader_close(reader);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    int file = memfd_create("input", 0);
    PROMISE(file >= 0 && write(file, data, size) == (ssize_t)size);
    char path[32];
    snprintf(path, sizeof path, "/dev/fd/%d", file);

    Record targets = {0}, roles[ROLE_NONE] = {0};
    record_add(&targets, "y", 1);
    for (Role role = 0; role < ROLE_NONE; role++) {
        record_add(&roles[role], &(char){(char)('a' + role)}, 1);
    }
    read_all(path, &(ReaderOptions){.expected = &targets, .targets = &targets});
    read_all(path, &(ReaderOptions){.roles = roles});

    for (Role role = 0; role < ROLE_NONE; role++) {
        record_finish(&roles[role]);
    }
    record_finish(&targets);
    close(file);
    return 0;
}
