/* coppice move: freeze, export, import, verify, route, thaw, delete.
 *
 * At no moment can both copies learn, and the first is deleted only once the second is known to be
 * the same and to be the one that callers reach. Until the thaw, a failure undoes everything. */
#include <math.h>
#include <spawn.h>
#include <string.h>
#include <sys/random.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/commands.h"

typedef struct {
    Session *session;
    coppice_client *from, *to, *via;
    coppice_reply *snapshot;
    bool was_frozen, copied, routed;
} Move;

static Exit check(const Move *move, coppice_status status) {
    CHECK(session_check(move->session, status));
    return session_interrupted() ? EXIT_INTERRUPTED : EXIT_OK;
}

static coppice_status set_frozen(const Move *move, coppice_client *client, bool frozen) {
    return coppice_change(client, move->session->name,
                          frozen ? "{\"frozen\":true}" : "{\"frozen\":false}",
                          move->session->reply);
}

/* A snapshot leaves checkpoints behind. The automatic ones are no loss; a user's own may be. */
static Exit guard_checkpoints(const Move *move) {
    Session *session = move->session;
    CHECK(check(move, coppice_read(move->from, session->name, "checkpoints", session->reply)));
    const cJSON *list = session_at(session, "/checkpoints");
    for (const cJSON *one = list ? list->child : NULL; one; one = one->next) {
        const char *kind = coppice_json_text(coppice_json_at(one, "/kind"));
        if (kind && !strcmp(kind, "user") && !session_option(session, OPT_LOSE_CHECKPOINTS)) {
            return fail(EXIT_FAILED,
                        "%s has checkpoints, which a move does not carry; keep one with \"coppice "
                        "create NEW --clone %s --checkpoint ID\", and then add --lose-checkpoints",
                        session->name, session->name);
        }
    }
    return EXIT_OK;
}

/* This also catches two addresses of one daemon, where the move would delete the only copy. */
static Exit survey(Move *move) {
    Session *session = move->session;
    CHECK(check(move, coppice_read(move->from, session->name, NULL, session->reply)));
    move->was_frozen = cJSON_IsTrue(session_at(session, "/frozen"));
    coppice_status status = coppice_read(move->to, session->name, NULL, session->reply);
    if (status == COPPICE_OK) {
        return fail(EXIT_FAILED, "the daemon at --to already has a learner named %s",
                    session->name);
    }
    bool absent = status == COPPICE_REFUSED && coppice_reply_http_status(session->reply) == 404;
    CHECK(check(move, absent ? COPPICE_OK : status));
    return move->via ? check(move, coppice_read(move->via, session->name, NULL, session->reply))
                     : EXIT_OK;
}

static Exit verify(const Move *move, coppice_client *client, const char *complaint) {
    CHECK(session_check(move->session,
                        coppice_export(client, move->session->name, move->session->reply)));
    const Text *first = &move->snapshot->body, *second = &move->session->reply->body;
    if (first->size != second->size ||
        memcmp(text_string(first), text_string(second), first->size) != 0) {
        return fail(EXIT_FAILED, "%s", complaint);
    }
    return EXIT_OK;
}

static Exit copy(Move *move) {
    Session *session = move->session;
    CHECK(check(move, set_frozen(move, move->from, true)));
    CHECK(check(move, coppice_export(move->from, session->name, session->reply)));
    coppice_reply *snapshot = session->reply;
    session->reply = move->snapshot;
    move->snapshot = snapshot;
    coppice_status status = coppice_import(move->to, session->name, text_string(&snapshot->body),
                                           snapshot->body.size, session->reply);
    move->copied = status == COPPICE_OK;
    /* A conflict may be with our own copy, if the answer to an earlier attempt was lost. */
    CHECK(check(move, coppice_reply_http_status(session->reply) == 409 ? COPPICE_OK : status));
    CHECK(verify(move, move->to, "the copy differs from the original"));
    move->copied = true;
    return EXIT_OK;
}

static Exit run_route(const Session *session) {
    Text script = {0};
    coppice_text_printf(&script, "exec >&2; %s \"$1\"", session_option(session, OPT_ROUTE));
    char *words[] = {"sh", "-c", memory_check(script.data), "sh", (char *)session->name, NULL};
    pid_t child;
    int status = -1;
    if (posix_spawn(&child, "/bin/sh", NULL, NULL, words, environ) == 0) {
        waitpid(child, &status, 0);
    }
    coppice_text_finish(&script);
    return status == 0 ? EXIT_OK : fail(EXIT_FAILED, "the --route command failed");
}

/* The copies are alike, so the new one gets a mark, a checkpoint, to be seen through the proxy. */
static Exit check_route(const Move *move) {
    Session *session = move->session;
    unsigned long long bits = (unsigned long long)getpid();
    char mark[48];
    if (getrandom(&bits, sizeof bits, 0) < 0) {
        bits += (unsigned long long)(print_clock() * 1e9);
    }
    snprintf(mark, sizeof mark, "moving %016llx", bits);
    CHECK(check(move, coppice_checkpoint(move->to, session->name, mark, session->reply)));
    uint64_t id = (uint64_t)fmax(coppice_reply_number(session->reply, "/id"), 0);
    CHECK(check(move, coppice_read(move->via, session->name, "checkpoints", session->reply)));
    if (!strstr(coppice_reply_body(session->reply, NULL), mark)) {
        return fail(EXIT_FAILED, "after --route, the proxy does not lead to the daemon at --to");
    }
    return check(move, coppice_drop_checkpoint(move->to, session->name, id, session->reply));
}

static Exit prepare(Move *move) {
    CHECK(copy(move));
    if (move->via) {
        move->routed = true;
        CHECK(run_route(move->session));
        CHECK(check_route(move));
    }
    CHECK(verify(move, move->from, "the original changed while it was being moved"));
    return check(move, COPPICE_OK);
}

/* The copy has been frozen all its life, so it holds nothing that the original lacks. */
static void undo(const Move *move) {
    const char *name = move->session->name;
    if (move->copied && coppice_delete(move->to, name, NULL) != COPPICE_OK) {
        print_error("a frozen copy is left at --to; remove it there with: coppice delete %s", name);
    }
    if (!move->was_frozen && set_frozen(move, move->from, false) != COPPICE_OK) {
        print_error("the original may be left frozen; at --from, run: coppice thaw %s", name);
    }
    print_error("%s was not moved, and is whole at --from%s", name,
                move->routed ? "; see that the proxy leads there" : "");
}

static Exit finish(const Move *move) {
    Session *session = move->session;
    const char *name = session->name;
    Exit status = session_check(session, set_frozen(move, move->to, move->was_frozen));
    if (status != EXIT_OK) {
        return fail(status,
                    "to finish, run \"coppice thaw %s\" at --to, and \"coppice delete %s\" "
                    "at --from",
                    name, name);
    }
    double step = coppice_reply_number(session->reply, "/step");
    status = session_check(session, coppice_delete(move->from, name, session->reply));
    if (status != EXIT_OK) {
        return fail(status, "%s has moved; to finish, run \"coppice delete %s\" at --from", name,
                    name);
    }
    printf(session->json ? "{\"learner\":\"%s\",\"step\":%.0f,\"bytes\":%zu,\"frozen\":%s}\n"
                         : "Moved %s at step %.0f (%zu bytes).%s\n",
           name, step, move->snapshot->body.size,
           session->json      ? (move->was_frozen ? "true" : "false")
           : move->was_frozen ? " It was frozen, and still is."
                              : "");
    return EXIT_OK;
}

static Exit carry_out(Move *move) {
    Session *session = move->session;
    const char *to = session_option(session, OPT_TO), *via = session_option(session, OPT_VIA);
    if (!to || !*to) {
        return fail(EXIT_USAGE, "say where to move it with --to URL");
    }
    if (!via != !session_option(session, OPT_ROUTE)) {
        return fail(EXIT_USAGE, "--route and --via go together");
    }
    CHECK(session_connect(session, to, session_option(session, OPT_TO_TOKEN_FILE), &move->to));
    if (via) {
        CHECK(session_connect(session, via, NULL, &move->via));
    }
    CHECK(survey(move));
    CHECK(guard_checkpoints(move));
    session_catch_signals();
    Exit status = prepare(move);
    if (status != EXIT_OK) {
        undo(move);
        return status;
    }
    return finish(move);
}

Exit command_move(Session *session) {
    Move move = {session, session->client, .snapshot = memory_check(coppice_reply_new())};
    Exit status = carry_out(&move);
    coppice_reply_free(move.snapshot);
    coppice_client_free(move.to);
    coppice_client_free(move.via);
    return status;
}
