/* coppiced: start, serve until told to stop, and stop in order. */
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/log.h"
#include "kernels/kernels.h"
#include "options.h"

enum { EXIT_USAGE = 2 };

/* Every thread inherits the block, so the signals reach only the sigwait in `serve`. */
static sigset_t take_over_signals(void) {
    sigset_t stops;
    sigemptyset(&stops);
    sigaddset(&stops, SIGTERM);
    sigaddset(&stops, SIGINT);
    pthread_sigmask(SIG_BLOCK, &stops, NULL);
    /* A vanished client, or a limit on file size, is an error to report and no reason to die. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    return stops;
}

static Status open_service(const Options *options, const Listener *listener, Service **service,
                           Error *error) {
    if (!listener->loopback && !options->server.access.has_tokens && !options->no_auth) {
        return error_invalid(
            error, "invalid_option",
            "%s can be reached from other machines; give --token-file, or --no-auth "
            "to let anyone there read, change and delete learners",
            options->listen);
    }
    umask(077); /* the database holds raw examples */
    return service_open(&options->service, service, error);
}

static Status serve(const Options *options, Error *error) {
    sigset_t stops = take_over_signals();
    Listener listener;
    Service *service;
    Server *server;
    TRY(listener_bind(options->listen, &listener, error));
    if (open_service(options, &listener, &service, error) != STATUS_OK) {
        close(listener.fd);
        return error->status;
    }
    Status status = server_start(&options->server, listener, service, &server, error);
    if (status == STATUS_OK) {
        log_info(
            "coppiced %s: database %s, durability %s, %u threads, %s kernels, %zu MiB of memory",
            COPPICE_VERSION, options->service.path,
            options->service.flush_commits ? "power" : "process", options->server.threads,
            kernels->name, options->service.memory >> 20);
        log_info("listening on %s://%s", options->server.tls_cert ? "https" : "http",
                 listener.address);
        int number;
        sigwait(&stops, &number);
        log_info("stopping on %s", number == SIGINT ? "SIGINT" : "SIGTERM");
        server_stop(server);
    }
    service_close(service);
    return status;
}

int main(int argc, char **argv) {
    Options options;
    Error error;
    int result = EXIT_SUCCESS;
    if (options_read(&options, argc, argv, &error) != STATUS_OK) {
        fprintf(stderr, "coppiced: %s\n", error.detail);
        result = EXIT_USAGE;
    } else if (options.help) {
        options_print_help(stdout);
    } else if (options.version) {
        puts("coppiced " COPPICE_VERSION);
    } else if (serve(&options, &error) != STATUS_OK) {
        log_error("%s", error.detail);
        result = EXIT_FAILURE;
    } else {
        log_info("stopped");
    }
    options_finish(&options);
    return result;
}
