#include "cli/trial.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <inttypes.h>
#include <limits.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/wait.h>
#include <unistd.h>

enum { TOKEN_BYTES = 33, LOG_BYTES = 1100 };

bool trial_is_needed(Session *session) {
    /* A script must not take a learner that is thrown away for one that was kept. */
    if (session->json || session_option(session, OPT_QUIET) || session_url(session)) {
        return false;
    }
    coppice_status status = coppice_read(session->client, session->name, NULL, session->reply);
    return status == COPPICE_UNREACHABLE && !coppice_reply_http_status(session->reply);
}

/* The one installed or built with this command, or else the one on the PATH. */
static const char *find_daemon(char path[PATH_MAX]) {
    static const char *const places[] = {"coppiced", "../daemon/coppiced"};
    char *slash = realpath("/proc/self/exe", path) ? strrchr(path, '/') : NULL;
    for (size_t i = 0; slash && i < sizeof places / sizeof *places; i++) {
        snprintf(slash, (size_t)(path + PATH_MAX - slash), "/%s", places[i]);
        if (access(path, X_OK) == 0) {
            return path;
        }
    }
    return "coppiced";
}

/* The daemon takes its flags from variables too, and those were set for another daemon. */
static void drop_settings(void) {
    char **kept = environ;
    for (char **variable = environ; *variable; variable++) {
        if (strncmp(*variable, "COPPICE_", strlen("COPPICE_")) != 0) {
            *kept++ = *variable;
        }
    }
    *kept = NULL;
}

/* Returns 0, having said why on standard error, if it could not be started. */
static pid_t spawn_daemon(const char *folder, const char *token) {
    char program[PATH_MAX], database[PATH_MAX + 16], token_file[PATH_MAX + 16];
    snprintf(database, sizeof database, "%s/coppice.db", folder);
    snprintf(token_file, sizeof token_file, "%s/token", folder);
    FILE *file = fopen(token_file, "we");
    bool written = file && fputs(token, file) >= 0;
    if (!file || fclose(file) != 0 || !written) {
        perror(token_file);
        return 0;
    }
    char *const words[] = {"coppiced",    "--db",         database,   "--listen",
                           "127.0.0.1:0", "--token-file", token_file, NULL};
    drop_settings();
    pid_t daemon;
    errno = posix_spawnp(&daemon, find_daemon(program), NULL, NULL, words, environ);
    if (errno) {
        perror("coppiced");
        return 0;
    }
    return daemon;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status, (void)kind, (void)place;
    return remove(path);
}

/* The keeper's whole life. In a session of its own, it outlives Ctrl-C and a closed terminal. */
static void keep(const char *token, int log, int lifeline) {
    setsid();
    dup2(log, STDERR_FILENO);
    close(log);
    const char *parent = getenv("TMPDIR");
    char folder[PATH_MAX];
    snprintf(folder, sizeof folder, "%s/coppice-XXXXXX", parent && *parent ? parent : "/tmp");
    if (!mkdtemp(folder)) {
        perror(folder);
        return;
    }
    pid_t daemon = spawn_daemon(folder, token);
    close(STDERR_FILENO);
    if (daemon) {
        for (char byte; read(lifeline, &byte, 1) < 0 && errno == EINTR;) {
        }
        kill(daemon, SIGKILL);
        waitpid(daemon, NULL, 0);
    }
    nftw(folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
}

/* The daemon picks its port, and logs it. If it fails instead, its last line says why. */
static Exit connect_when_ready(Session *session, FILE *log, const char *token, const char *reason) {
    static const char ready[] = "listening on ";
    char line[LOG_BYTES] = "coppiced stopped at once";
    while (fgets(line, sizeof line, log)) {
        line[strcspn(line, "\n")] = '\0';
        const char *url = strstr(line, ready);
        if (url) {
            coppice_client_free(session->client);
            CHECK(session_connect(session, url + strlen(ready), NULL, &session->client));
            coppice_client_token(session->client, token);
            return EXIT_OK;
        }
    }
    return fail(EXIT_UNREACHABLE,
                "%s, and none could be started for a trial (%s); with coppice learn, --url names "
                "another address",
                reason, line);
}

Exit trial_start(Trial *trial, Session *session, const char *reason) {
    /* Every user of the machine can reach loopback, and the learner holds the file's rows. */
    uint64_t bits[2];
    int log[2], lifeline[2];
    if (getrandom(bits, sizeof bits, 0) != sizeof bits || pipe2(log, O_CLOEXEC) != 0 ||
        pipe2(lifeline, O_CLOEXEC) != 0) {
        return fail(EXIT_FAILED, "cannot start a daemon for a trial: %s", strerror(errno));
    }
    char token[TOKEN_BYTES];
    snprintf(token, sizeof token, "%016" PRIx64 "%016" PRIx64, bits[0], bits[1]);
    pid_t keeper = fork();
    if (keeper < 0) {
        return fail(EXIT_FAILED, "cannot start a daemon for a trial: %s", strerror(errno));
    }
    if (keeper == 0) {
        close(log[0]);
        close(lifeline[1]);
        keep(token, log[1], lifeline[0]);
        _exit(0);
    }
    close(log[1]);
    close(lifeline[0]);
    *trial = (Trial){.keeper = keeper, .lifeline = lifeline[1]};
    FILE *lines = memory_check(fdopen(log[0], "r"));
    Exit status = connect_when_ready(session, lines, token, reason);
    fclose(lines);
    return status;
}

void trial_finish(Trial *trial) {
    if (trial->keeper) {
        close(trial->lifeline);
        waitpid(trial->keeper, NULL, 0);
    }
}
