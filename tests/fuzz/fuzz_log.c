/* An input is a log of decisions. Whatever would be sent must be one line, and a sound decision. */
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "fuzz/promise.h"
#include "reader/decision.h"
#include "reader/log.h"

static void check_note(void *unused, const Problem *note) {
    (void)unused;
    PROMISE(*note->message);
}

static void check_row(const Row *row) {
    Problem problem;
    cJSON *decision = cJSON_ParseWithOpts(row->fields->json, NULL, true);
    PROMISE(!strpbrk(row->fields->json, "\r\n"));
    PROMISE(decision && decision_check(decision, &problem) == READ_OK);
    cJSON_Delete(decision);
}

static void read_all(const char *path, const LogOptions *options) {
    Problem problem;
    Source *source = source_open(path, NULL, &problem);
    if (!source) {
        return;
    }
    log_is_next(source);
    Log *log = log_open(source, options);
    Row row;
    for (ReadResult result;
         (result = log_next(log, &row, &problem)) == READ_OK || result == READ_BAD_ROW;) {
        PROMISE(result == READ_OK ? row.line : problem.line && *problem.message);
        if (result == READ_OK) {
            check_row(&row);
        }
    }
    log_notes(log, check_note, NULL);
    log_close(log);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    int file = memfd_create("input", 0);
    PROMISE(file >= 0 && write(file, data, size) == (ssize_t)size);
    char path[32];
    snprintf(path, sizeof path, "/dev/fd/%d", file);

    Record ignored = {0};
    record_add(&ignored, "step", strlen("step"));
    read_all(path, &(LogOptions){.decisions = true});
    read_all(path, &(LogOptions){.decisions = true,
                                 .ignored = &ignored,
                                 .has_default_reward = true,
                                 .first_is_baseline = true});
    record_finish(&ignored);
    close(file);
    return 0;
}
