#include "cli/session.h"

#include <errno.h>
#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "reader/cell.h"

enum { TIMEOUT_SECONDS = 300, PATIENT_RETRIES = 15 };

static volatile sig_atomic_t interrupted;

static const char *setting(const Session *session, Option option, const char *variable) {
    const char *value = session_option(session, option);
    value = value ? value : getenv(variable);
    return value && *value ? value : NULL;
}

const char *session_url(const Session *session) {
    return setting(session, OPT_URL, "COPPICE_URL");
}

Exit session_read_file(const char *path, Text *contents) {
    FILE *file = strcmp(path, "-") ? fopen(path, "rb") : stdin;
    char chunk[1 << 16];
    coppice_text_add(contents, "");
    for (size_t size; file && (size = fread(chunk, 1, sizeof chunk, file));) {
        coppice_text_append(contents, chunk, size);
    }
    memory_check(contents->failed ? NULL : contents);
    Exit status =
        file && !ferror(file) ? EXIT_OK : fail(EXIT_BAD_INPUT, "%s: %s", path, strerror(errno));
    if (file && file != stdin) {
        fclose(file);
    }
    return status;
}

/* A daemon's file has several tokens while they are rotated, and the first serves. Editors leave a
 * line end, and some a byte-order mark; record_add trims both. */
static Exit set_token(coppice_client *client, const char *token_file) {
    Text text = {0};
    Record token = {0};
    Exit status = token_file ? session_read_file(token_file, &text) : EXIT_OK;
    const char *variable = getenv("COPPICE_TOKEN");
    const char *written = token_file ? text_string(&text) : variable ? variable : "";
    written += strspn(written, "\r\n");
    record_add(&token, written, token_file ? strcspn(written, "\n") : strlen(written));
    coppice_client_token(client, record_cell(&token, 0));
    record_finish(&token);
    coppice_text_finish(&text);
    return status;
}

Exit session_connect(const Session *session, const char *url, const char *token_file,
                     coppice_client **client) {
    url = url ? url : session_url(session);
    *client = memory_check(coppice_client_new(url ? url : COPPICE_DEFAULT_URL));
    coppice_client_ca_file(*client, setting(session, OPT_CA_FILE, "COPPICE_CA_FILE"));
    coppice_client_timeout(*client,
                           options_number(&session->arguments, OPT_TIMEOUT, TIMEOUT_SECONDS));
    if (session_option(session, OPT_RETRIES)) {
        double retries = options_number(&session->arguments, OPT_RETRIES, 0);
        coppice_client_retries(*client, (unsigned)fmin(retries, 1e9));
    }
    return set_token(*client, token_file ? token_file : session_option(session, OPT_TOKEN_FILE));
}

Exit session_start(Session *session) {
    session->name = session->arguments.operands[0];
    session->json = session_option(session, OPT_JSON);
    session->reply = memory_check(coppice_reply_new());
    session->example = memory_check(coppice_example_new());
    if (session_option(session, OPT_QUIET)) {
        print_set_quiet();
    }
    return session_connect(session, session_option(session, OPT_FROM), NULL, &session->client);
}

void session_finish(Session *session) {
    coppice_example_free(session->example);
    coppice_reply_free(session->reply);
    coppice_client_free(session->client);
    options_finish(&session->arguments);
}

static int give_up(void *unused) {
    (void)unused;
    return interrupted;
}

void session_be_patient(const Session *session) {
    coppice_client_give_up_when(session->client, give_up, NULL);
    if (!session_option(session, OPT_RETRIES)) {
        coppice_client_retries(session->client, PATIENT_RETRIES);
    }
}

Exit session_check(const Session *session, coppice_status status) {
    const char *cause = coppice_reply_error(session->reply);
    int http = coppice_reply_http_status(session->reply);
    switch (status) {
    case COPPICE_OK:
        return EXIT_OK;
    case COPPICE_BAD_ARGUMENT:
        return fail(EXIT_USAGE, "%s", cause);
    case COPPICE_UNREACHABLE:
        return fail(EXIT_UNREACHABLE, "%s%s", cause,
                    http ? "" : "; is coppiced running there? --url names another address");
    case COPPICE_TLS:
        return fail(EXIT_UNREACHABLE, "%s; --ca-file names a certificate to trust", cause);
    case COPPICE_TIMEOUT:
    case COPPICE_BAD_REPLY:
        return fail(EXIT_UNREACHABLE, "%s", cause);
    default:
        return fail(EXIT_FAILED, "%s%s", cause,
                    http == 401 ? " (set COPPICE_TOKEN, or use --token-file)" : "");
    }
}

/* A table's cell is too narrow for them. */
static void take_warnings(cJSON *reply) {
    cJSON *warnings = cJSON_DetachItemFromObjectCaseSensitive(reply, "warnings");
    for (cJSON *one = warnings ? warnings->child : NULL; one; one = one->next) {
        print_note("Warning: %s", cJSON_IsString(one) ? one->valuestring : "");
    }
    cJSON_Delete(warnings);
}

Exit session_show(const Session *session, coppice_status status, void (*show)(cJSON *reply)) {
    CHECK(session_check(session, status));
    size_t size;
    const char *body = coppice_reply_body(session->reply, &size);
    cJSON *tree = coppice_reply_tree(session->reply);
    if (session->json) {
        printf("%s%s", size ? body : "{}", size && body[size - 1] == '\n' ? "" : "\n");
    } else if (tree) {
        take_warnings(tree);
        if (show) {
            show(tree);
        } else {
            print_fields(tree);
        }
    }
    return EXIT_OK;
}

static void on_signal(int number) {
    (void)number;
    interrupted = 1;
}

void session_catch_signals(void) {
    struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESETHAND | SA_RESTART};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
}

bool session_interrupted(void) {
    return interrupted;
}

void session_add_value(Text *json, const char *word) {
    Spelling spelling;
    if (!strpbrk(word, ", ") && cell_number(word, '.', &spelling)) {
        coppice_text_add(json, spelling.json);
    } else if (cell_flag(word)) {
        coppice_text_add(json, cell_flag(word));
    } else {
        coppice_text_quote(json, word);
    }
}

void session_add_label(Text *json, const char *word) {
    char *end;
    double value = strtod(word, &end);
    (!*end && value != floor(value) ? coppice_text_quote : session_add_value)(json, word);
}

void session_add_list(Text *json, const Record *words, void (*add)(Text *, const char *)) {
    coppice_text_add(json, "[");
    for (size_t i = 0; i < words->count; i++) {
        coppice_text_add(json, i ? "," : "");
        add(json, record_cell(words, i));
    }
    coppice_text_add(json, "]");
}

void session_add_questions(const Session *session) {
    const Record *levels = &session->arguments.values[OPT_QUANTILES];
    if (session_option(session, OPT_EXPLAIN) || session_option(session, OPT_TERMS)) {
        coppice_example_explain(session->example);
    }
    if (levels->count) {
        Text json = {0};
        session_add_list(&json, levels, session_add_value);
        coppice_example_json(session->example, "quantiles",
                             memory_check(json.failed ? NULL : json.data));
        coppice_text_finish(&json);
    }
}
