#include "http/relay.h"

#include <stdlib.h>

#include "api/placement.h"
#include "api/telemetry.h"
#include "http/passage.h"

enum { KEPT_CONNECTIONS = 512, BUSY_MILLISECONDS = 10, IDLE_MILLISECONDS = 60000 };

/* A dead node's slots are free after a lease. The rest is for taking them. */
static const double BEYOND_A_LEASE = 2;
static const double RETRY_SECONDS = 0.05, WATCH_EVERY = 0.1;

struct Relay {
    Site *site;
    pthread_t thread;
    atomic_bool stopping;

    /* The thread's own. */
    CURLM *transfers;
    Passage *held, **held_end, *sent;
    double watch_at;

    pthread_mutex_t lock; /* guards the rest */
    Passage *inbox, **inbox_end;
};

static Exchange *exchange_of(const Passage *passage) {
    return &passage->connection->exchange;
}

/* The passage may be gone after this. */
static void finish(Passage *passage) {
    Call *call = &exchange_of(passage)->call;
    call->operation = NULL;
    call->finished(call);
}

static void hold(Relay *relay, Passage *passage) {
    passage->next = NULL;
    *relay->held_end = passage;
    relay->held_end = &passage->next;
}

static void hold_or_give_up(Relay *relay, Passage *passage) {
    if (clock_steady() < passage->give_up_at) {
        placement_await_news(relay->site);
        hold(relay, passage);
    } else {
        passage_give_up(passage);
        finish(passage);
    }
}

static void send_on(Relay *relay, Passage *passage) {
    bool secure = passage->connection->loop->options->tls_cert;
    Error *error = &exchange_of(passage)->call.error;
    if (strncmp(passage->peer.url, "https://", 8) != 0 &&
        (secure || strncmp(passage->peer.url, "http://", 7) != 0)) {
        error_fill(error, STATUS_UNAVAILABLE, "owner_unreachable",
                   "the learner's node, %.100s, does not use TLS, so the call was not passed on",
                   passage->peer.url);
    } else if (!passage_aim(passage) ||
               curl_multi_add_handle(relay->transfers, passage->curl) != CURLM_OK) {
        (void)error_no_memory(error);
    } else {
        passage->next = relay->sent;
        relay->sent = passage;
        return;
    }
    finish(passage);
}

static void place(Relay *relay, Passage *passage) {
    Exchange *exchange = exchange_of(passage);
    Connection *connection = passage->connection;
    if (connection->loop->stopping) {
        connection->declined = connection->forwarded;
        (void)error_stopping(&exchange->call.error);
        finish(passage);
        return;
    }
    Place found = placement_find(exchange, &passage->peer);
    /* One that has been passed on goes no further. Its sender can look again. */
    if (connection->forwarded && !passage->fetches_source && found != PLACE_HERE &&
        found != PLACE_ARRIVING) {
        connection->declined = true;
        (void)error_not_owner(&exchange->call.error);
        finish(passage);
    } else if (found == PLACE_HERE) {
        if (passage->fetches_source) {
            placement_resume_clone(exchange, false);
        } else {
            exchange_run(exchange, false);
        }
        site_flush(relay->site);
    } else if (found == PLACE_UNKNOWN) {
        finish(passage);
    } else if (found == PLACE_ELSEWHERE && clock_steady() >= passage->retry_at) {
        send_on(relay, passage);
    } else {
        hold_or_give_up(relay, passage);
    }
}

static void place_all(Relay *relay) {
    pthread_mutex_lock(&relay->lock);
    *relay->held_end = relay->inbox;
    relay->inbox = NULL;
    relay->inbox_end = &relay->inbox;
    pthread_mutex_unlock(&relay->lock);
    Passage *passage = relay->held;
    relay->held = NULL;
    relay->held_end = &relay->held;
    for (Passage *next; passage; passage = next) {
        next = passage->next;
        place(relay, passage);
    }
}

static void conclude(Relay *relay, Passage *passage, CURLcode code) {
    Passage **at = &relay->sent;
    while (*at != passage) {
        at = &(*at)->next;
    }
    *at = passage->next;
    PassageEnd end = passage_judge(passage, code);
    curl_multi_remove_handle(relay->transfers, passage->curl);
    if (end == PASSAGE_UNSENT) {
        passage->retry_at = clock_steady() + RETRY_SECONDS;
        hold_or_give_up(relay, passage);
    } else if (passage->fetches_source && passage->status == MHD_HTTP_OK) {
        passage->status = 0;
        placement_resume_clone(exchange_of(passage), true);
    } else {
        telemetry_count_forwarded(relay->site->telemetry);
        finish(passage);
    }
}

/* A node that is paused or cut off closes no connection, but its lease runs out. */
static void abandon_hopeless(Relay *relay) {
    for (Passage *passage = relay->sent, *next; passage; passage = next) {
        next = passage->next;
        if (!placement_may_answer(relay->site, &passage->peer)) {
            conclude(relay, passage, CURLE_OPERATION_TIMEDOUT);
        }
    }
}

static void *run(void *argument) {
    Relay *relay = argument;
    while (!relay->stopping) {
        place_all(relay);
        int count;
        curl_multi_perform(relay->transfers, &count);
        for (CURLMsg *message; (message = curl_multi_info_read(relay->transfers, &count));) {
            Passage *passage;
            curl_easy_getinfo(message->easy_handle, CURLINFO_PRIVATE, &passage);
            conclude(relay, passage, message->data.result);
        }
        if (clock_steady() >= relay->watch_at) {
            abandon_hopeless(relay);
            relay->watch_at = clock_steady() + WATCH_EVERY;
        }
        curl_multi_poll(relay->transfers, NULL, 0,
                        relay->held || relay->sent ? BUSY_MILLISECONDS : IDLE_MILLISECONDS, NULL);
    }
    return NULL;
}

Relay *relay_start(Site *site) {
    Relay *relay = calloc(1, sizeof *relay);
    if (!relay || curl_global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK) {
        free(relay);
        return NULL;
    }
    *relay = (Relay){site, .transfers = curl_multi_init(), .held_end = &relay->held,
                     .inbox_end = &relay->inbox};
    pthread_mutex_init(&relay->lock, NULL);
    curl_multi_setopt(relay->transfers, CURLMOPT_MAXCONNECTS, (long)KEPT_CONNECTIONS);
    if (!relay->transfers || pthread_create(&relay->thread, NULL, run, relay) != 0) {
        curl_multi_cleanup(relay->transfers);
        free(relay);
        return NULL;
    }
    return relay;
}

void relay_stop(Relay *relay) {
    if (relay) {
        relay->stopping = true;
        curl_multi_wakeup(relay->transfers);
        pthread_join(relay->thread, NULL);
        curl_multi_cleanup(relay->transfers);
        free(relay);
    }
}

static void deliver(Relay *relay, Connection *connection, Passage *passage) {
    Call *call = &connection->exchange.call;
    if (!passage) {
        (void)error_no_memory(&call->error);
        call->finished(call);
        return;
    }
    passage->give_up_at = connection->started + placement_lease(relay->site) + BEYOND_A_LEASE;
    passage->next = NULL;
    /* The wake-up is inside the lock: once this is taken, the relay may be stopped. */
    pthread_mutex_lock(&relay->lock);
    if (!relay->inbox) {
        curl_multi_wakeup(relay->transfers);
    }
    *relay->inbox_end = passage;
    relay->inbox_end = &passage->next;
    pthread_mutex_unlock(&relay->lock);
}

bool relay_takes(Relay *relay, Connection *connection, const char *path) {
    Exchange *exchange = &connection->exchange;
    if (!exchange->route->operation || placement_find(exchange, &(Peer){0}) == PLACE_HERE) {
        return false;
    }
    exchange->call.error.status = STATUS_OK;
    deliver(relay, connection, passage_for_request(connection, path));
    return true;
}

bool relay_resumes(Relay *relay, Connection *connection) {
    uint64_t checkpoint;
    if (!placement_wants_source(&connection->exchange, &checkpoint)) {
        placement_end(&connection->exchange);
        return false;
    }
    deliver(relay, connection, passage_for_source(connection, checkpoint));
    return true;
}
