/* libcoppice: the C client of the Coppice online learning server. See libcoppice(3).
 *
 * Every type is opaque, and is made by its _new function (NULL only if memory ran out) and ended by
 * its _free function (which accepts NULL). The library copies what it is given. Text is UTF-8.
 * An object may be used by one thread at a time, so give each thread a client of its own.
 *
 * Setters return nothing. One that fails marks its object, and the next call that uses the object
 * sends nothing and reports the fault, so a program checks only the calls. */
#ifndef COPPICE_H
#define COPPICE_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#ifdef __GNUC__
#pragma GCC visibility push(default)
#endif

typedef struct coppice_client coppice_client;
typedef struct coppice_example coppice_example;
typedef struct coppice_batch coppice_batch;
typedef struct coppice_reply coppice_reply;

/* Later releases may add values: treat any that is not COPPICE_OK as a failure. */
typedef enum {
    COPPICE_OK = 0,
    COPPICE_REFUSED = 1,     /* the daemon said no, and changed nothing */
    COPPICE_UNREACHABLE = 2, /* no sure answer; the call may have been carried out, once */
    COPPICE_TIMEOUT = 3,     /* likewise, because time ran out */
    COPPICE_TLS = 4,         /* no trusted connection could be made */
    COPPICE_BAD_REPLY = 5,   /* what answered is not a Coppice daemon */
    COPPICE_BAD_ARGUMENT = 6,
    COPPICE_NO_MEMORY = 7
} coppice_status;

/* The library's release, such as "0.1.0". */
const char *coppice_version(void);

/* ---- Clients ---- */

/* Connects at the first call, and keeps the connection. `url` may end in a path prefix. NULL means
 * $COPPICE_URL (else http://127.0.0.1:8470), with $COPPICE_TOKEN and $COPPICE_CA_FILE.
 *
 * For the nodes of one cluster, give up to 32 URLs with commas between them. The client stays with
 * a node that answers. When that one is unreachable, silent or not ready, the call goes on to the
 * next at once, with the same key. */
coppice_client *coppice_client_new(const char *url);
void coppice_client_free(coppice_client *client);

/* The bearer token, or NULL for none. */
void coppice_client_token(coppice_client *client, const char *token);

/* A PEM file of the certificates to trust, or NULL for the system's. */
void coppice_client_ca_file(coppice_client *client, const char *path);

/* The limit on each attempt, in seconds; 0 for none. The default is 60. */
void coppice_client_timeout(coppice_client *client, double seconds);

/* How often to try again, with growing pauses, when the daemon is unreachable, overloaded or has
 * frozen the learner. The default is 4. Every attempt carries the same Idempotency-Key, so a
 * repeated update is learned once. With several URLs, one try is a round of them all. Unless this
 * is called, a call also goes on for 15 seconds once a node says that its cluster is recovering. */
void coppice_client_retries(coppice_client *client, unsigned retries);

/* Ten times a second during those pauses, and between nodes, asks `give_up` (which may be NULL)
 * whether to stop. Unless it returns 0, the call ends with the failure of its last attempt. */
void coppice_client_give_up_when(coppice_client *client, int (*give_up)(void *context),
                                 void *context);

/* Gives the next call this Idempotency-Key (1 to 255 printable ASCII characters) instead of a
 * random one, so that it can be repeated safely even after the program restarts. */
void coppice_client_next_key(coppice_client *client, const char *key);

/* ---- Examples: the body of one predict, update, act, choose or reward ---- */

coppice_example *coppice_example_new(void);
void coppice_example_free(coppice_example *example);

/* Empties the example for its next use, and forgets any fault. */
void coppice_example_clear(coppice_example *example);

/* Each adds one named input. NAN and NULL mean that it is missing. */
void coppice_input_number(coppice_example *example, const char *name, double value);
void coppice_input_text(coppice_example *example, const char *name, const char *value);
void coppice_input_json(coppice_example *example, const char *name, const char *json);

/* Adds one named input that is a set of tags. Prose needs no call of its own: it is text. */
void coppice_input_tags(coppice_example *example, const char *name, const char *const *tags,
                        size_t count);

/* Gives all the inputs by position instead. */
void coppice_input_array(coppice_example *example, const double *values, size_t count);

/* The target: a number or integer class, a class by name, or several outputs by position. */
void coppice_target_number(coppice_example *example, double value);
void coppice_target_text(coppice_example *example, const char *label);
void coppice_target_array(coppice_example *example, const double *values, size_t count);

/* Adds one of several named outputs. */
void coppice_target_named(coppice_example *example, const char *name, double value);

/* Joins a prediction to the update that brings its label later. */
void coppice_example_id(coppice_example *example, const char *id);
void coppice_example_weight(coppice_example *example, double weight);
void coppice_example_explain(coppice_example *example);

/* When it happened, in Unix seconds. A learner with an event clock requires it. */
void coppice_example_time(coppice_example *example, double seconds);

/* In regression, asks for "/quantiles" of the target, at levels between 0 and 1. */
void coppice_example_quantiles(coppice_example *example, const double *levels, size_t count);

/* For act. The reward belongs to the episode's last action. */
void coppice_example_episode(coppice_example *example, const char *episode);
void coppice_example_reward(coppice_example *example, double reward);
void coppice_example_terminated(coppice_example *example);
void coppice_example_truncated(coppice_example *example);
void coppice_example_reset(coppice_example *example);

/* Each adds one action to those that this act may choose from; by default it may choose any. */
void coppice_example_allow(coppice_example *example, const char *action);
void coppice_example_allow_integer(coppice_example *example, int64_t action);

/* For choose, and for a choice learner's predict and update; the example's own inputs are the
 * context. Each adds one candidate, with a copy of the inputs of `inputs`, which may be NULL. */
void coppice_example_candidate(coppice_example *example, const char *id,
                               const coppice_example *inputs);

/* How many places to fill. The reply then has "/choices" and "/slot_probabilities". */
void coppice_example_slots(coppice_example *example, size_t slots);

/* What the present system would pick. Each call names that for one more slot. */
void coppice_example_baseline(coppice_example *example, const char *id);

/* For reward, beside coppice_example_id and coppice_example_reward: the slot that earned it. */
void coppice_example_slot(coppice_example *example, size_t slot);

/* For update: what another system chose, with what chance, and what it earned. Each call is for
 * one more slot. */
void coppice_example_logged(coppice_example *example, const char *choice, double probability,
                            double reward);

/* For evaluate, beside coppice_example_id: what a policy would have picked, each call for one more
 * slot; or, for a policy that draws, each call with one more candidate's chance. */
void coppice_example_pick(coppice_example *example, const char *id);
void coppice_example_pick_chance(coppice_example *example, const char *id, double probability);

/* Sets any field of the HTTP API, including those newer than this library, to a JSON value. */
void coppice_example_json(coppice_example *example, const char *field, const char *json);

/* ---- Batches: many examples in one call ---- */

coppice_batch *coppice_batch_new(void);
void coppice_batch_free(coppice_batch *batch);
void coppice_batch_clear(coppice_batch *batch);
void coppice_batch_add(coppice_batch *batch, const coppice_example *example);
size_t coppice_batch_count(const coppice_batch *batch);

/* The size of the request so far, to keep it under the daemon's limit. */
size_t coppice_batch_bytes(const coppice_batch *batch);

/* A flag for the batch calls: a bad example gets an "/error" item, and the rest go ahead. */
#define COPPICE_SKIP_BAD 1U

/* ---- Calls. Each overwrites `reply`, which may be NULL if only the status matters. ---- */

coppice_status coppice_predict(coppice_client *client, const char *learner,
                               const coppice_example *example, coppice_reply *reply);
coppice_status coppice_update(coppice_client *client, const char *learner,
                              const coppice_example *example, coppice_reply *reply);
coppice_status coppice_act(coppice_client *client, const char *learner,
                           const coppice_example *example, coppice_reply *reply);
coppice_status coppice_predict_batch(coppice_client *client, const char *learner,
                                     const coppice_batch *batch, unsigned flags,
                                     coppice_reply *reply);
coppice_status coppice_update_batch(coppice_client *client, const char *learner,
                                    const coppice_batch *batch, unsigned flags,
                                    coppice_reply *reply);

/* Draws a candidate. The reply has its "/choice", and the "/id" that the reward is to name. */
coppice_status coppice_choose(coppice_client *client, const char *learner,
                              const coppice_example *example, coppice_reply *reply);
coppice_status coppice_reward(coppice_client *client, const char *learner,
                              const coppice_example *example, coppice_reply *reply);
coppice_status coppice_choose_batch(coppice_client *client, const char *learner,
                                    const coppice_batch *batch, unsigned flags,
                                    coppice_reply *reply);
coppice_status coppice_reward_batch(coppice_client *client, const char *learner,
                                    const coppice_batch *batch, unsigned flags,
                                    coppice_reply *reply);

/* Estimates a policy from its picks, an example for each of the decisions that the view
 * "decisions" lists. The reply has "/value", "/low" and "/high". */
coppice_status coppice_evaluate(coppice_client *client, const char *learner,
                                const coppice_batch *picks, coppice_reply *reply);

/* `definition` is JSON, such as {"task": "regression"}. Succeeds too if that learner exists. */
coppice_status coppice_create(coppice_client *client, const char *learner, const char *definition,
                              coppice_reply *reply);

/* `changes` is JSON, such as {"frozen": true}. */
coppice_status coppice_change(coppice_client *client, const char *learner, const char *changes,
                              coppice_reply *reply);
coppice_status coppice_delete(coppice_client *client, const char *learner, coppice_reply *reply);

/* Reads the learner's definition (`view` is NULL), or a view of it: "metrics", "metrics/history",
 * "features", "features/12", "inputs", "experts", "checkpoints", "traces?from=100&limit=10",
 * "metrics/thresholds?class=fraud", "metrics/calibration", "events?after=7", "replacements". */
coppice_status coppice_read(coppice_client *client, const char *learner, const char *view,
                            coppice_reply *reply);

/* Reads one input's strongest words, tags or levels. Its name needs no escaping. */
coppice_status coppice_read_input(coppice_client *client, const char *learner, const char *input,
                                  coppice_reply *reply);

/* Reads an id that waits for its label, or drops it unlearned. It needs no escaping. The view
 * "pending" lists them. */
coppice_status coppice_read_pending(coppice_client *client, const char *learner, const char *id,
                                    coppice_reply *reply);
coppice_status coppice_drop_pending(coppice_client *client, const char *learner, const char *id,
                                    coppice_reply *reply);

/* `label` may be NULL. The reply has the "/id" that the next two take. */
coppice_status coppice_checkpoint(coppice_client *client, const char *learner, const char *label,
                                  coppice_reply *reply);
coppice_status coppice_restore(coppice_client *client, const char *learner, uint64_t checkpoint,
                               coppice_reply *reply);
coppice_status coppice_drop_checkpoint(coppice_client *client, const char *learner,
                                       uint64_t checkpoint, coppice_reply *reply);

/* A flag for a restore: forgets the keys of the calls that it undoes, so they can be sent anew. */
#define COPPICE_DROP_KEYS 2U
coppice_status coppice_restore_with(coppice_client *client, const char *learner,
                                    uint64_t checkpoint, unsigned flags, coppice_reply *reply);

/* Starts a challenger beside the learner. `definition` is JSON, such as {"algorithm": "linear"} or
 * {"from": "champion"}. Its "/verdict" is in the view "challengers/NAME". */
coppice_status coppice_challenge(coppice_client *client, const char *learner,
                                 const char *challenger, const char *definition,
                                 coppice_reply *reply);

/* The old champion becomes the challenger "previous", and promoting that is the way back. */
coppice_status coppice_promote(coppice_client *client, const char *learner, const char *challenger,
                               coppice_reply *reply);
coppice_status coppice_drop_challenger(coppice_client *client, const char *learner,
                                       const char *challenger, coppice_reply *reply);

/* A flag for forgetting: says what would be forgotten, and changes nothing. */
#define COPPICE_DRY_RUN 4U

/* Each has the learner relearn its kept history without some examples: those of the steps from
 * `first` to `last`, or those whose `input` has one of `count` values. Spell a number as JSON does.
 * See "/forgotten" and "/exact". */
coppice_status coppice_forget_steps(coppice_client *client, const char *learner, uint64_t first,
                                    uint64_t last, unsigned flags, coppice_reply *reply);
coppice_status coppice_forget_values(coppice_client *client, const char *learner, const char *input,
                                     const char *const *values, size_t count, unsigned flags,
                                     coppice_reply *reply);

/* Writes a consistent copy of the daemon's SQLite database to the descriptor `file`, as it arrives.
 * Unless it returns COPPICE_OK, throw away what was written. A failed write is
 * COPPICE_BAD_ARGUMENT. */
coppice_status coppice_backup(coppice_client *client, int file, coppice_reply *reply);

/* The snapshot is the reply's body. Importing one makes a new learner. */
coppice_status coppice_export(coppice_client *client, const char *learner, coppice_reply *reply);
coppice_status coppice_import(coppice_client *client, const char *learner, const void *snapshot,
                              size_t size, coppice_reply *reply);

/* Any other route, such as "GET", "/v1/cluster". `json` is the body, or NULL. */
coppice_status coppice_request(coppice_client *client, const char *method, const char *path,
                               const char *json, coppice_reply *reply);

/* ---- Replies. What these return lasts until the reply is next used in a call, or selected. ----
 */

coppice_reply *coppice_reply_new(void);
void coppice_reply_free(coppice_reply *reply);

/* After a failure, its cause in words and a stable code such as "unknown_id". Otherwise "". */
const char *coppice_reply_error(const coppice_reply *reply);
const char *coppice_reply_code(const coppice_reply *reply);

/* The HTTP status, or 0 if no answer came. */
int coppice_reply_http_status(const coppice_reply *reply);

/* Whether this repeats the reply to an earlier call with the same key, which a restore has since
 * undone. The learner then does not hold what the reply says that it learned. */
int coppice_reply_undone(const coppice_reply *reply);

/* The body as it came, followed by a zero byte. `size` may be NULL. */
const char *coppice_reply_body(const coppice_reply *reply, size_t *size);

/* A batch's reply has an item for each example. Selecting one points the functions below at it,
 * and returns its JSON, or NULL if there is no such item. At first, item 0 is selected. */
size_t coppice_reply_items(const coppice_reply *reply);
const char *coppice_reply_select(coppice_reply *reply, size_t item);

/* These take a JSON Pointer (RFC 6901), such as "/prediction", "/action" or "/recent/accuracy". */

/* A number, or a boolean as 0 or 1. NAN for anything else: absent, null, text. */
double coppice_reply_number(coppice_reply *reply, const char *pointer);

/* A string, or the text of a number or boolean. NULL for anything else. */
const char *coppice_reply_text(coppice_reply *reply, const char *pointer);

/* How many members an array or object has, and the name of one of an object's (or NULL). */
size_t coppice_reply_count(coppice_reply *reply, const char *pointer);
const char *coppice_reply_name(coppice_reply *reply, const char *pointer, size_t member);

/* The probability of a class, action or candidate, which needs no escaping here. NAN if it is not
 * listed. */
double coppice_reply_probability(coppice_reply *reply, const char *label);

#ifdef __GNUC__
#pragma GCC visibility pop
#endif

#ifdef __cplusplus
}
#endif

#endif
