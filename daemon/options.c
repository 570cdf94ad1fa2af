#include "options.h"

#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <math.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "base/text.h"
#include "kernels/kernels.h"
#include "machine.h"

typedef enum {
    FLAG_DB,
    FLAG_LISTEN,
    FLAG_ADVERTISE,
    FLAG_LEASE,
    FLAG_THREADS,
    FLAG_DURABILITY,
    FLAG_MEMORY,
    FLAG_TOKEN,
    FLAG_LEARN_TOKEN,
    FLAG_READ_TOKEN,
    FLAG_NO_AUTH,
    FLAG_TLS_CERT,
    FLAG_TLS_KEY,
    FLAG_TLS_CA,
    FLAG_ALLOW_ORIGIN,
    FLAG_LOG_FORMAT,
    FLAG_ACCESS_LOG,
    FLAG_MAX_BODY,
    FLAG_MAX_CONNECTIONS,
    FLAG_TIMEOUT,
    FLAG_KERNELS,
    FLAG_COPY_TO, /* this and those after it have no variable */
    FLAG_VERSION,
    FLAG_HELP,
    FLAG_COUNT
} Flag;

static const struct {
    const char *name, *argument, *fallback, *meaning;
} FLAGS[FLAG_COUNT] = {
    [FLAG_DB] = {"db", "FILE|URI", "coppice.db",
                 "a SQLite file, made if absent; or postgresql://..., to join its cluster"},
    [FLAG_LISTEN] = {"listen", "HOST:PORT", "127.0.0.1:8470", "port 0 picks a free one"},
    [FLAG_ADVERTISE] = {"advertise", "URL", NULL,
                        "where other nodes reach this one (default: where it listens)"},
    [FLAG_LEASE] = {"lease", "SECONDS", "5", "how long a silent node keeps its learners"},
    [FLAG_THREADS] = {"threads", "N", NULL, "serving threads (default: the cores it may use)"},
    [FLAG_DURABILITY] = {"durability", "process|power", "process",
                         "survive kill -9, or a power cut too"},
    [FLAG_MEMORY] = {"memory", "SIZE", NULL,
                     "for learners and bodies, as in 512M (default: 75% of all)"},
    [FLAG_TOKEN] = {"token-file", "FILE", NULL, "the bearer token that may do everything"},
    [FLAG_LEARN_TOKEN] = {"learn-token-file", "FILE", NULL,
                          "one that may read, predict, update and act"},
    [FLAG_READ_TOKEN] = {"read-token-file", "FILE", NULL,
                         "one that may read, and predict without an id"},
    [FLAG_NO_AUTH] = {"no-auth", NULL, NULL, "serve beyond loopback without a token"},
    [FLAG_TLS_CERT] = {"tls-cert", "FILE", NULL, "serve HTTPS with this PEM certificate chain"},
    [FLAG_TLS_KEY] = {"tls-key", "FILE", NULL, "and this PEM key"},
    [FLAG_TLS_CA] = {"tls-ca", "FILE", NULL,
                     "trust only this for other nodes (default: --tls-cert and the system's)"},
    [FLAG_ALLOW_ORIGIN] = {"allow-origin", "ORIGIN", NULL,
                           "let this one site's pages call, as in https://app.example"},
    [FLAG_LOG_FORMAT] = {"log-format", "text|json", "text", "of the log, on standard error"},
    [FLAG_ACCESS_LOG] = {"access-log", NULL, NULL, "log every call, not only administrative ones"},
    [FLAG_MAX_BODY] = {"max-body", "SIZE", "32M", "the largest request, snapshots aside"},
    [FLAG_MAX_CONNECTIONS] = {"max-connections", "N", "10000",
                              "beyond this the longest idle is closed"},
    [FLAG_TIMEOUT] = {"timeout", "SECONDS", "60", "close a connection that is silent this long"},
    [FLAG_KERNELS] = {"kernels", "portable|avx2|neon", NULL,
                      "the vector code to use (default: the fastest)"},
    [FLAG_COPY_TO] = {"copy-to", "FILE|URI", NULL,
                      "copy all of --db into this empty database, and exit"},
    [FLAG_VERSION] = {"version", NULL, NULL, "print the version"},
    [FLAG_HELP] = {"help", NULL, NULL, "print this"},
};

/* Descriptors for SQLite, the loops and the standard streams. */
enum { SPARE_FILES = 256, MOST_THREADS = 256 };

static const char HOST[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789.-_:[]";

#define refuse(error, ...) error_invalid(error, "invalid_option", __VA_ARGS__)

void options_print_help(FILE *out) {
    fputs("Usage: coppiced [FLAG]...\nHosts online learners over HTTP, and keeps what they learn "
          "in SQLite or PostgreSQL.\n\n",
          out);
    for (Flag flag = 0; flag < FLAG_COUNT; flag++) {
        int width = fprintf(out, "  --%s %s", FLAGS[flag].name,
                            FLAGS[flag].argument ? FLAGS[flag].argument : "");
        fprintf(out, "%*s  %s", width < 30 ? 30 - width : 0, "", FLAGS[flag].meaning);
        if (FLAGS[flag].fallback) {
            fprintf(out, " (default: %s)", FLAGS[flag].fallback);
        }
        fputc('\n', out);
    }
    fputs("\nEach setting has a variable, such as COPPICE_TOKEN_FILE for --token-file. The flag "
          "wins.\nSIGHUP rereads the token and TLS files.\n",
          out);
}

static const char *from_environment(Flag flag) {
    char name[64] = "COPPICE_";
    for (size_t i = 0, at = strlen(name); FLAGS[flag].name[i]; i++) {
        name[at + i] = (char)(FLAGS[flag].name[i] == '-' ? '_' : toupper(FLAGS[flag].name[i]));
    }
    const char *value = flag < FLAG_COPY_TO ? getenv(name) : NULL;
    return value && value[0] ? value : FLAGS[flag].fallback;
}

static Slice name_in(const char *word) {
    const char *name = strcmp(word, "-h") == 0 ? "help" : word + strspn(word, "-");
    return (Slice){name, strcspn(name, "=")};
}

static Status refuse_unknown(const char *word, Error *error) {
    Suggestion suggestion = {.typed = name_in(word)};
    for (Flag flag = 0; flag < FLAG_COUNT; flag++) {
        text_offer(&suggestion, FLAGS[flag].name);
    }
    if (strstr(word, ":/") && word[0] != '-') { /* which may hold a password */
        return refuse(error, "a URI needs a flag before it, such as --db");
    }
    return refuse(error, "unknown flag \"%.*s\"; the nearest is --%s, and --help lists them all",
                  (int)strcspn(word, "="), word, suggestion.nearest);
}

/* A flag may have any number of dashes. It may not be abbreviated, as getopt would allow, since a
 * new flag could then break a command that had worked. */
static Status gather(const char *values[FLAG_COUNT], int argc, char **argv, Error *error) {
    enum { FIRST_CODE = 256 };
    struct option table[FLAG_COUNT + 1] = {0};
    for (Flag flag = 0; flag < FLAG_COUNT; flag++) {
        values[flag] = from_environment(flag);
        int takes = FLAGS[flag].argument ? required_argument : optional_argument;
        table[flag] = (struct option){FLAGS[flag].name, takes, NULL, FIRST_CODE + (int)flag};
    }
    while (optind < argc) {
        const char *word = argv[optind];
        while (strncmp(argv[optind], "---", 3) == 0) {
            argv[optind]++;
        }
        int code = getopt_long_only(argc, argv, "+:", table, NULL);
        int flag = (code == ':' ? optopt : code) - FIRST_CODE;
        if (flag < 0 || !slice_is(name_in(word), FLAGS[flag].name)) {
            return refuse_unknown(word, error);
        }
        if (code == ':') {
            return refuse(error, "--%s needs a value: %s", FLAGS[flag].name, FLAGS[flag].argument);
        }
        values[flag] = optarg ? optarg : "1";
    }
    return STATUS_OK;
}

/* Leaves *number alone if the flag has no value. */
static Status read_number(const char *const *values, Flag flag, double least, double most,
                          double *number, Error *error) {
    if (!values[flag]) {
        return STATUS_OK;
    }
    char *unit;
    *number = strtod(values[flag], &unit);
    bool size = strcmp(FLAGS[flag].argument, "SIZE") == 0,
         whole = strcmp(FLAGS[flag].argument, "N") == 0;
    static const char PREFIXES[] = "KMGT";
    const char *prefix = size && *unit ? strchr(PREFIXES, toupper((unsigned char)*unit)) : NULL;
    if (prefix) {
        *number *= (double)((uint64_t)1024 << 10 * (prefix - PREFIXES));
        unit += 1 + (unit[1] == 'i');
    }
    unit += size && toupper((unsigned char)*unit) == 'B';
    if (*unit || !(*number >= least && *number <= most) || (whole && *number != floor(*number))) {
        return refuse(error, "--%s must be %s from %.15g to %.15g, not \"%s\"", FLAGS[flag].name,
                      size    ? "bytes, with an optional K, M or G,"
                      : whole ? "an integer"
                              : "a number",
                      least, most, values[flag]);
    }
    return STATUS_OK;
}

static Status read_limits(Options *options, const char *const *values, Error *error) {
    double threads = fmin(machine_cores(""), MOST_THREADS);
    double memory = 0.75 * (double)machine_memory(""), body = 0, connections = 0;
    TRY(read_number(values, FLAG_THREADS, 1, MOST_THREADS, &threads, error));
    TRY(read_number(values, FLAG_MEMORY, 65536, 1e15, &memory, error));
    TRY(read_number(values, FLAG_MAX_BODY, 1024, 512 << 20, &body, error));
    TRY(read_number(values, FLAG_MAX_CONNECTIONS, 1, 1e6, &connections, error));
    TRY(read_number(values, FLAG_LEASE, 0.5, 3600, &options->lease, error));
    TRY(read_number(values, FLAG_TIMEOUT, 0.1, 1e6, &options->server.timeout, error));
    double files = (double)machine_raise_file_limit();
    options->server.threads = (unsigned)threads;
    options->server.max_body = (size_t)body;
    options->server.max_connections =
        (unsigned)fmin(connections, fmax(files - SPARE_FILES - 3 * threads, files / 2));
    options->memory = (size_t)memory;
    return STATUS_OK;
}

static Status read_file(const char *path, Buffer *into, const char **text, Error *error) {
    enum { LARGEST = 1 << 20 };
    FILE *file = fopen(path, "rbe");
    if (!file) {
        return refuse(error, "cannot read %s: %s", path, strerror(errno));
    }
    char *room = buffer_room(into, LARGEST);
    if (room) {
        room[fread(room, 1, LARGEST, file)] = '\0';
    }
    fclose(file);
    *text = room;
    return room ? STATUS_OK : error_no_memory(error);
}

static Status read_switch(const char *const *values, Flag flag, const char *variable, bool *on,
                          Error *error) {
    static const char *const YES[] = {"1", "true", "yes", NULL}, *const NO[] = {"0", "false", "no",
                                                                                NULL};
    Slice value = slice_of(values[flag] ? values[flag] : "0");
    *on = text_find(YES, value) >= 0;
    return *on || text_find(NO, value) >= 0
               ? STATUS_OK
               : refuse(error, "--%s, or %s, must be 1 or 0", FLAGS[flag].name, variable);
}

Status options_read_tokens(Options *options, const Access *former, Error *error) {
    for (Role role = ROLE_FULL; role > ROLE_NONE; role--) {
        const char *path = options->files.tokens[role];
        Access *access = &options->server.access;
        struct stat about;
        if (path && former && stat(path, &about) == 0 && !S_ISREG(about.st_mode)) {
            /* A pipe can be read only once. */
            memcpy(access->tokens[role], former->tokens[role], sizeof access->tokens[role]);
        } else if (path) {
            TRY(access_load_tokens(access, role, path, former, error));
        }
    }
    return STATUS_OK;
}

Status options_read_tls(Options *options, Error *error) {
    const SecretFiles *files = &options->files;
    ServerOptions *server = &options->server;
    if (files->certificate && files->key) {
        TRY(read_file(files->certificate, &options->certificate, &server->tls_cert, error));
        TRY(read_file(files->key, &options->key, &server->tls_key, error));
    }
    return files->authority
               ? read_file(files->authority, &options->authority, &server->tls_ca, error)
               : STATUS_OK;
}

static Status read_secrets(Options *options, const char *const *values, Error *error) {
    options->files =
        (SecretFiles){{NULL, values[FLAG_READ_TOKEN], values[FLAG_LEARN_TOKEN], values[FLAG_TOKEN]},
                      values[FLAG_TLS_CERT],
                      values[FLAG_TLS_KEY],
                      values[FLAG_TLS_CA]};
    TRY(options_read_tokens(options, NULL, error));
    TRY(read_switch(values, FLAG_NO_AUTH, "COPPICE_NO_AUTH", &options->no_auth, error));
    if (options->no_auth && options->server.access.has_tokens) {
        return refuse(error, "--no-auth contradicts a token file; give one or the other");
    }
    if (!values[FLAG_TLS_CERT] != !values[FLAG_TLS_KEY]) {
        return refuse(error, "--tls-cert and --tls-key go together");
    }
    return options_read_tls(options, error);
}

static Status read_logging(Options *options, const char *const *values, Error *error) {
    int format =
        text_find((const char *const[]){"text", "json", NULL}, slice_of(values[FLAG_LOG_FORMAT]));
    if (format < 0) {
        return refuse(error, "--log-format must be text or json");
    }
    options->json_log = format;
    return read_switch(values, FLAG_ACCESS_LOG, "COPPICE_ACCESS_LOG", &options->server.access_log,
                       error);
}

/* Browsers compare it byte for byte with their own spelling, so any other would never match. */
static Status read_origin(Options *options, const char *origin, Error *error) {
    if (!origin) {
        return STATUS_OK;
    }
    bool secure = strncmp(origin, "https://", 8) == 0, plain = strncmp(origin, "http://", 7) == 0;
    size_t start = secure ? 8 : plain ? 7 : 0, end = start + strspn(origin + start, HOST);
    if (!start || end == start || end > ORIGIN_BYTES || origin[end] ||
        strpbrk(origin, "ABCDEFGHIJKLMNOPQRSTUVWXYZ") ||
        strcmp(strrchr(origin, ':'), secure ? ":443" : ":80") == 0) {
        return refuse(error, "--allow-origin must be one origin as a browser writes it, such as "
                             "https://app.example or http://localhost:3000: in lower case, with no "
                             "path, wildcard or default port");
    }
    options->server.access.origin = origin;
    return STATUS_OK;
}

/* Other nodes put a call's path straight after it, and send the caller's token there. */
static Status read_advertised(Options *options, const char *url, Error *error) {
    if (!url) {
        return STATUS_OK;
    }
    bool secure = strncmp(url, "https://", 8) == 0, plain = strncmp(url, "http://", 7) == 0;
    size_t start = secure ? 8 : plain ? 7 : 0, end = start + strspn(url + start, HOST);
    if (!start || end == start || end > URL_BYTES || url[end + (url[end] == '/')]) {
        return refuse(error,
                      "--advertise must be a scheme, a host and a port, such as "
                      "http://10.0.0.1:8470, in at most %d bytes",
                      URL_BYTES);
    }
    if (plain && options->server.tls_cert) {
        return refuse(error, "with --tls-cert, --advertise must start with https://");
    }
    memcpy(options->advertise, url, end);
    return STATUS_OK;
}

static Status read_locations(Options *options, const char *const *values, Error *error) {
    TRY(location_read(&options->db, FLAGS[FLAG_DB].name, values[FLAG_DB], error));
    return location_read(&options->copy_to, FLAGS[FLAG_COPY_TO].name, values[FLAG_COPY_TO], error);
}

Status options_read(Options *options, int argc, char **argv, Error *error) {
    const char *values[FLAG_COUNT];
    *options = (Options){0};
    TRY(gather(values, argc, argv, error));
    options->help = values[FLAG_HELP];
    options->version = values[FLAG_VERSION];
    if (options->help || options->version) {
        return STATUS_OK;
    }
    options->listen = values[FLAG_LISTEN];
    options->copies = values[FLAG_COPY_TO];
    TRY(read_locations(options, values, error));
    for (int i = 1; i < argc; i++) {
        location_hide_password(argv[i]);
    }
    int durability = text_find((const char *const[]){"process", "power", NULL},
                               slice_of(values[FLAG_DURABILITY]));
    if (durability < 0) {
        return refuse(error, "--durability must be process or power");
    }
    options->flush_commits = durability;
    if (values[FLAG_KERNELS] && !kernels_use(values[FLAG_KERNELS])) {
        return refuse(error, "--kernels: this CPU runs \"portable\" up to \"%s\"", kernels->name);
    }
    TRY(read_logging(options, values, error));
    TRY(read_origin(options, values[FLAG_ALLOW_ORIGIN], error));
    TRY(read_limits(options, values, error));
    TRY(read_secrets(options, values, error));
    return read_advertised(options, values[FLAG_ADVERTISE], error);
}

void options_finish(Options *options) {
    buffer_finish(&options->certificate);
    buffer_finish(&options->key);
    buffer_finish(&options->authority);
    location_finish(&options->db);
    location_finish(&options->copy_to);
}
