/* Commands that save a snapshot or a backup to a file. */
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/commands.h"

/* Writes a file's contents. `path` is for messages. */
typedef Exit Filler(Session *session, FILE *file, const char *path);

static Exit fail_on(const char *path) {
    return fail(EXIT_FAILED, "%s: %s", path, strerror(errno));
}

static Exit fill_and_close(Session *session, Filler *fill, FILE *file, const char *path,
                           bool sync) {
    if (!file) {
        return fail_on(path);
    }
    Exit result = fill(session, file, path);
    if (result == EXIT_OK && (fflush(file) != 0 || (sync && fsync(fileno(file)) != 0))) {
        result = fail_on(path);
    }
    return fclose(file) != 0 && result == EXIT_OK ? fail_on(path) : result;
}

static const char *_Atomic draft_path;

static void abandon_draft(int number) {
    (void)number;
    const char *path = draft_path;
    if (path) {
        unlink(path);
    }
    _exit(EXIT_INTERRUPTED);
}

/* A download may wait for minutes inside one call, so the signal's handler does the tidying. */
static int open_draft(char *pattern) {
    struct sigaction action = {.sa_handler = abandon_draft};
    draft_path = pattern;
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    return mkstemp(pattern);
}

/* A regular file is replaced only by a whole new one, so a full disk cannot spoil a backup. */
static Exit save(Session *session, Filler *fill, const char *path) {
    struct stat status;
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode)) {
        return fill_and_close(session, fill, fopen(path, "wb"), path, false);
    }
    Text draft = {0};
    char *real = realpath(path, NULL);
    coppice_text_printf(&draft, "%s.XXXXXX", real ? real : path);
    int fd = open_draft(memory_check(draft.data));
    Exit result = fill_and_close(session, fill, fd < 0 ? NULL : fdopen(fd, "wb"), path, true);
    if (result == EXIT_OK && rename(draft.data, real ? real : path) != 0) {
        result = fail_on(path);
    }
    if (result != EXIT_OK && fd >= 0) {
        unlink(draft.data);
    }
    draft_path = NULL;
    coppice_text_finish(&draft);
    free(real);
    return result;
}

static Exit write_snapshot(Session *session, FILE *file, const char *path) {
    size_t size;
    const char *bytes = coppice_reply_body(session->reply, &size);
    return fwrite(bytes, 1, size, file) == size ? EXIT_OK : fail_on(path);
}

static Exit write_backup(Session *session, FILE *file, const char *path) {
    coppice_status status = coppice_backup(session->client, fileno(file), session->reply);
    if (status == COPPICE_BAD_ARGUMENT) {
        return fail(EXIT_FAILED, "%s: %s", path, coppice_reply_error(session->reply));
    }
    return session_check(session, status);
}

Exit command_backup(Session *session) {
    const char *path = session->arguments.operands[0];
    if (!session_option(session, OPT_TIMEOUT)) {
        coppice_client_timeout(session->client, 0); /* it takes as long as the database is large */
    }
    if (!strcmp(path, "-")) {
        return isatty(STDOUT_FILENO)
                   ? fail(EXIT_USAGE, "a backup is binary; name a file to write it to")
                   : write_backup(session, stdout, "standard output");
    }
    CHECK(save(session, write_backup, path));
    struct stat saved = {0};
    stat(path, &saved);
    printf(session->json ? "{\"bytes\":%zu}\n" : "Wrote %zu bytes.\n", (size_t)saved.st_size);
    return EXIT_OK;
}

Exit command_export(Session *session) {
    const char *path = session->arguments.operands[1];
    bool to_output = !path || !strcmp(path, "-");
    if (to_output && isatty(STDOUT_FILENO)) {
        return fail(EXIT_USAGE, "a snapshot is binary; name a file to write it to");
    }
    CHECK(session_check(session, coppice_export(session->client, session->name, session->reply)));
    size_t size;
    const char *bytes = coppice_reply_body(session->reply, &size);
    if (to_output) {
        fwrite(bytes, 1, size, stdout);
        return EXIT_OK;
    }
    CHECK(save(session, write_snapshot, path));
    printf(session->json ? "{\"bytes\":%zu}\n" : "Wrote %zu bytes.\n", size);
    return EXIT_OK;
}
