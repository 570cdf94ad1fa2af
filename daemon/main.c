/* coppiced: start, serve until told to stop, and stop in order. */
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/log.h"
#include "databases.h"
#include "http/secrets.h"
#include "http/server.h"
#include "kernels/kernels.h"
#include "options.h"
#include "runtime/cluster.h"
#include "runtime/footprint.h"
#include "store/sqlite/sqlite.h"

enum { EXIT_USAGE = 2 };

/* Every thread inherits the block, so the signals reach only the sigwait in `await_stop`. */
static sigset_t take_over_signals(void) {
    sigset_t awaited;
    sigemptyset(&awaited);
    sigaddset(&awaited, SIGTERM);
    sigaddset(&awaited, SIGINT);
    sigaddset(&awaited, SIGHUP);
    pthread_sigmask(SIG_BLOCK, &awaited, NULL);
    /* A vanished client, or a limit on file size, is an error to report and no reason to die. Nor
     * are the signals with which log rotators tell other daemons to reopen their files. */
    const int ignored[] = {SIGPIPE, SIGXFSZ, SIGUSR1, SIGUSR2};
    for (size_t i = 0; i < COUNT_OF(ignored); i++) {
        signal(ignored[i], SIG_IGN);
    }
    return awaited;
}

static void report_reread(const char *what, Status status, const Error *error) {
    if (status == STATUS_OK) {
        log_info("reread the %s", what);
    } else {
        log_error("kept the old %s: %s", what, error->detail);
    }
}

/* The two are apart, so that a bad certificate cannot keep a withdrawn token in force. */
static void reread_secrets(const Options *options) {
    const Access *former = secrets_access();
    Options fresh = {.files = options->files, .server.access = *former};
    Error error;
    if (former->has_tokens) {
        memset(fresh.server.access.tokens, 0, sizeof former->tokens);
        Status status = options_read_tokens(&fresh, former, &error);
        status = status ? status : secrets_set_access(&fresh.server.access, &error);
        report_reread("tokens", status, &error);
    }
    if (fresh.files.certificate || fresh.files.authority) {
        Status status = options_read_tls(&fresh, &error);
        status = status ? status : secrets_set_tls(&fresh.server, &error);
        report_reread("certificates", status, &error);
    }
    options_finish(&fresh);
}

static void await_stop(const Options *options, const sigset_t *awaited) {
    int number;
    while (sigwait(awaited, &number) == 0 && number == SIGHUP) {
        reread_secrets(options);
        log_info("carrying on after SIGHUP");
    }
    log_info("stopping on %s", number == SIGINT ? "SIGINT" : "SIGTERM");
}

/* An address that stands for all of the machine's would lead another node to itself. */
static void find_own_url(const Options *options, const Listener *listener,
                         char url[URL_BYTES + 1]) {
    const char *address = listener->address, *port = strrchr(address, ':');
    char host[HOST_NAME_MAX + 1] = "";
    if (strncmp(address, "0.0.0.0:", 8) == 0 || strncmp(address, "[::]:", 5) == 0) {
        gethostname(host, HOST_NAME_MAX);
    }
    snprintf(url, URL_BYTES + 1, "%s://%s%s", options->server.tls_cert ? "https" : "http", host,
             host[0] ? port : address);
    if (options->advertise[0]) {
        memcpy(url, options->advertise, URL_BYTES + 1);
    }
}

static Status open_runtime(const Options *options, const Listener *listener, const char *url,
                           Runtime **runtime, Error *error) {
    if (!listener->loopback && !options->server.access.has_tokens && !options->no_auth) {
        return error_invalid(
            error, "invalid_option",
            "%s can be reached from other machines; give --token-file, or --no-auth "
            "to let anyone there read, change and delete learners",
            options->listen);
    }
    Store *store;
    footprint_tune_allocator(options->server.threads);
    TRY(databases_open(options, url, &store, error));
    return runtime_open(store, &(RuntimeOptions){.memory = options->memory, .url = url}, runtime,
                        error);
}

/* It takes the listener over. */
static Status serve_site(const Options *options, Listener listener, Site *site,
                         const sigset_t *awaited, Error *error) {
    Server *server;
    TRY(server_start(&options->server, listener, site, &server, error));
    Status status = cluster_start(site->runtime, error);
    if (status == STATUS_OK) {
        log_info(
            "coppiced %s: database %s, durability %s, %u threads, %s kernels, %zu MiB of memory",
            COPPICE_VERSION, location_shown(&options->db),
            options->db.uri          ? "the database's"
            : options->flush_commits ? "power"
                                     : "process",
            options->server.threads, kernels->name, options->memory >> 20);
        log_info("listening on %s://%s", options->server.tls_cert ? "https" : "http",
                 listener.address);
        await_stop(options, awaited);
        cluster_drain(site->runtime);
    }
    runtime_hurry(site->runtime);
    server_stop(server);
    return status;
}

static Status serve(const Options *options, Error *error) {
    sigset_t awaited = take_over_signals();
    Listener listener;
    Runtime *runtime;
    Site site;
    TRY(listener_bind(options->listen, &listener, error));
    char url[URL_BYTES + 1];
    find_own_url(options, &listener, url);
    if (open_runtime(options, &listener, url, &runtime, error) != STATUS_OK) {
        close(listener.fd);
        return error->status;
    }
    Status status = site_init(&site, runtime, error);
    site.url = url;
    site.backup.path = options->db.path;
    site.backup.copy = options->db.uri ? NULL : store_back_up_sqlite;
    status = status ? status : serve_site(options, listener, &site, &awaited, error);
    runtime_close(runtime);
    site_finish(&site);
    return status;
}

int main(int argc, char **argv) {
    Options options;
    Error error;
    int result = EXIT_SUCCESS;
    umask(077); /* the database holds raw examples */
    Status status = options_read(&options, argc, argv, &error);
    log_use_json(options.json_log);
    if (status != STATUS_OK) {
        fprintf(stderr, "coppiced: %s\n", error.detail);
        result = EXIT_USAGE;
    } else if (options.help) {
        options_print_help(stdout);
    } else if (options.version) {
        puts("coppiced " COPPICE_VERSION);
    } else if ((options.copies ? databases_copy : serve)(&options, &error) != STATUS_OK) {
        log_error("%s", error.detail);
        result = EXIT_FAILURE;
    } else if (!options.copies) {
        log_info("stopped");
    }
    options_finish(&options);
    return result;
}
