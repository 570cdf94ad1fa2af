/* One run of the command: its arguments, its connection, and the ways of reporting a call. */
#ifndef COPPICE_CLI_SESSION_H
#define COPPICE_CLI_SESSION_H

#include "cli/options.h"
#include "cli/print.h"
#include "lib/internal.h"

struct Session {
    Arguments arguments;
    const char *name; /* the first operand: usually a learner */
    bool json;
    coppice_client *client;
    coppice_reply *reply;
    coppice_example *example;
};

Exit session_start(Session *session);
void session_finish(Session *session);

/* The daemon that --url or its variable names, or NULL. */
const char *session_url(const Session *session);

/* Another connection with the same settings. The caller frees it, even after a failure. */
Exit session_connect(const Session *session, const char *url, const char *token_file,
                     coppice_client **client);

static inline const char *session_option(const Session *session, Option option) {
    return options_text(&session->arguments, option);
}

/* A part of the last reply, or NULL. */
static inline cJSON *session_at(const Session *session, const char *pointer) {
    return coppice_json_at(coppice_reply_tree(session->reply), pointer);
}

/* Prints why a call failed, if it did. */
Exit session_check(const Session *session, coppice_status status);

/* The same, and then prints the reply: as JSON if that was asked for, else through `show`, or one
 * field a line if `show` is NULL. */
Exit session_show(const Session *session, coppice_status status, void (*show)(cJSON *reply));

/* Lets a stream that is under way outlast a restart or a move, unless --retries says otherwise. */
void session_be_patient(const Session *session);

/* Reads a whole file, or standard input for "-". */
Exit session_read_file(const char *path, Text *contents);

/* After session_catch_signals, the first SIGINT or SIGTERM only makes session_interrupted true. */
void session_catch_signals(void);
bool session_interrupted(void);

/* Has the session's example ask for what --explain, --terms and --quantiles ask for. */
void session_add_questions(const Session *session);

/* Adds an argument as the JSON number or boolean that it spells, or else as a string. */
void session_add_value(Text *json, const char *word);

/* The same for a class or an action, of which 250.1 can only be the name. */
void session_add_label(Text *json, const char *word);
void session_add_list(Text *json, const Record *words, void (*add)(Text *, const char *));

#endif
