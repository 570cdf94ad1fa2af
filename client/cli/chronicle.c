#include "cli/chronicle.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static Exit fail_on_file(void) {
    return fail(EXIT_FAILED,
                "the temporary file for the rows failed: %s; set TMPDIR to a folder with room",
                strerror(errno));
}

static Exit open_file(Chronicle *chronicle) {
    const char *folder = getenv("TMPDIR");
    Text path = {0};
    coppice_text_printf(&path, "%s/coppice-XXXXXX", folder && *folder ? folder : "/tmp");
    int descriptor = mkstemp(memory_check(path.data));
    if (descriptor >= 0) {
        unlink(path.data);
        chronicle->file = fdopen(descriptor, "w+");
    }
    coppice_text_finish(&path);
    return chronicle->file ? EXIT_OK : fail_on_file();
}

/* Stores the session's example, and after it `facts`. */
static Exit store(Chronicle *chronicle, const Feed *feed, Occasion occasion, const char *facts) {
    Text *text = &chronicle->text;
    coppice_text_cut(text, 0);
    Fault fault = coppice_example_write(feed->intake.session->example, text);
    coppice_text_append(text, "", 1);
    coppice_text_add(text, facts);
    memory_check(text->failed ? NULL : text);
    if (fault.status != COPPICE_OK) {
        return fail(EXIT_BAD_INPUT, "%s, line %zu: %s", feed->intake.label, occasion.line,
                    fault.detail);
    }
    if (fwrite(text->data, 1, text->size, chronicle->file) != text->size) {
        return fail_on_file();
    }
    if (chronicle->count == chronicle->capacity) {
        chronicle->capacity = 2 * chronicle->capacity + 1024;
        chronicle->occasions =
            memory_resize(chronicle->occasions, chronicle->capacity, sizeof occasion);
    }
    occasion.offset = chronicle->size;
    occasion.size = (uint32_t)text->size;
    chronicle->size += occasion.size;
    chronicle->occasions[chronicle->count++] = occasion;
    return EXIT_OK;
}

static void start_example(const Feed *feed, const char *id, double time) {
    coppice_example *example = feed->intake.session->example;
    coppice_example_clear(example);
    coppice_example_id(example, id);
    coppice_example_time(example, time);
}

static Exit add_prediction(Chronicle *chronicle, const Feed *feed, const Row *row, const char *id,
                           double time, bool has_target) {
    Text facts = {0};
    coppice_text_printf(&facts, "{\"line\":%zu,\"id\":", row->line);
    coppice_text_quote(&facts, id);
    coppice_text_printf(&facts, ",\"time\":%s,\"y\":%s",
                        coppice_text_number(time, (char[NUMBER_SIZE]){0}),
                        has_target ? "" : "null");
    if (has_target) {
        feed_write_target(feed, row, &facts);
    }
    start_example(feed, id, time);
    feed_add_inputs(feed, row, &chronicle->text);
    Exit status = store(chronicle, feed, (Occasion){time, .line = row->line},
                        memory_check(facts.failed ? NULL : facts.data));
    coppice_text_finish(&facts);
    return status;
}

Exit chronicle_add(Chronicle *chronicle, const Feed *feed, const Row *row, bool has_target) {
    const Intake *intake = &feed->intake;
    Instant event = {0}, report = {0};
    Problem judged;
    CHECK(chronicle->file ? EXIT_OK : open_file(chronicle));
    feed_read_time(row, &intake->time, &event, &judged);
    /* The time keeps it apart from the ids that an earlier file left waiting. */
    char made[2 * NUMBER_SIZE];
    snprintf(made, sizeof made, "%zu@%.15g", row->line, event.seconds);
    const Field *given = feed_value_in(row, &intake->id);
    const char *id = given ? given->text : made;
    CHECK(add_prediction(chronicle, feed, row, id, event.seconds, has_target));

    const Record *column = intake->label_time.count ? &intake->label_time : &intake->time;
    if (!has_target || feed_read_time(row, column, &report, &judged) != READ_OK) {
        chronicle->unreported++;
        return EXIT_OK;
    }
    /* A label that has only a date may have come at any hour of it, so it counts from the end. */
    double time = report.seconds + (report.whole_day ? SECONDS_A_DAY - 1 : 0);
    time = fmax(fmin(time, feed_latest_time()), event.seconds);
    chronicle->longest_delay = fmax(chronicle->longest_delay, time - event.seconds);
    start_example(feed, id, time);
    feed_add_label(feed, row, &chronicle->text);
    return store(chronicle, feed, (Occasion){time, row->line, .is_label = true}, "");
}

static int earliest_first(const void *left, const void *right) {
    const Occasion *a = left, *b = right;
    if (a->time != b->time) {
        return a->time < b->time ? -1 : 1;
    }
    if (a->is_label != b->is_label) {
        return a->is_label ? 1 : -1;
    }
    return (a->offset > b->offset) - (a->offset < b->offset);
}

Exit chronicle_sort(Chronicle *chronicle) {
    if (chronicle->count == 0) {
        return EXIT_OK;
    }
    qsort(chronicle->occasions, chronicle->count, sizeof(Occasion), earliest_first);
    return fflush(chronicle->file) == 0 ? EXIT_OK : fail_on_file();
}

Exit chronicle_read(Chronicle *chronicle, const Occasion *occasion, const char **example,
                    const char **facts) {
    Text *text = &chronicle->text;
    /* It has held each of these before, with a zero byte after it, and never shrinks. */
    if (pread(fileno(chronicle->file), text->data, occasion->size, occasion->offset) !=
        (ssize_t)occasion->size) {
        return fail_on_file();
    }
    text->data[occasion->size] = '\0';
    *example = text->data;
    *facts = text->data + strlen(text->data) + 1;
    return EXIT_OK;
}

void chronicle_finish(Chronicle *chronicle) {
    if (chronicle->file) {
        fclose(chronicle->file);
    }
    free(chronicle->occasions);
    coppice_text_finish(&chronicle->text);
}
