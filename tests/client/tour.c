/* Makes each call under "Text, tags and amounts" in docs/c-client.md against a real daemon, and
 * prints what the manual says to read. tests/e2e/test_library.py judges the output. */
#include <coppice.h>
#include <stdio.h>
#include <stdlib.h>

static coppice_client *client;
static coppice_example *example;
static coppice_reply *reply;

static void must(coppice_status status) {
    if (status != COPPICE_OK) {
        fprintf(stderr, "%s\n", coppice_reply_error(reply));
        exit(EXIT_FAILURE);
    }
}

static void show(const char *pointer) {
    const char *text = coppice_reply_text(reply, pointer);
    printf("%s %s\n", pointer, text ? text : "absent");
}

static void describe(int i) {
    coppice_example_clear(example);
    coppice_input_text(example, "note", i % 2 ? "a fine old piano" : "a fine old stool");
    coppice_input_tags(example, "tags", (const char *[]){"used", i % 3 ? "near" : "far"}, 2);
    coppice_input_number(example, "age", i % 7);
}

static void learn(int i) {
    describe(i);
    coppice_target_number(example, 10 + 90 * (i % 2) + i % 5);
    must(coppice_update(client, "shop", example, reply));
}

static void label_late(void) {
    must(coppice_create(
        client, "late",
        "{\"task\": \"regression\", \"clock\": \"event\", \"params\": {\"label_delay\": 60}}",
        reply));
    describe(0);
    coppice_example_id(example, "a/b?");
    coppice_example_time(example, 1000);
    must(coppice_predict(client, "late", example, reply));
    coppice_target_number(example, 7);
    must(coppice_update(client, "late", example, reply));
    show("/held");
    must(coppice_read_pending(client, "late", "a/b?", reply));
    show("/due");
    must(coppice_drop_pending(client, "late", "a/b?", reply));
}

static void offer(const char *visit) {
    coppice_example *article = coppice_example_new();
    coppice_example_clear(example);
    coppice_example_id(example, visit);
    coppice_input_text(example, "country", "NO");
    coppice_input_text(article, "topic", "ski");
    coppice_example_candidate(example, "a\"1", article);
    coppice_example_candidate(example, "a2", NULL);
    coppice_example_free(article);
}

static void choose(void) {
    must(coppice_create(
        client, "news",
        "{\"task\": \"choice\", \"params\": {\"follow\": 1, \"keep_history\": 1e10}}", reply));
    offer("v1");
    coppice_example_slots(example, 2);
    coppice_example_baseline(example, "a2");
    must(coppice_choose(client, "news", example, reply));
    show("/choice");
    for (size_t slot = 0; slot < 2; slot++) {
        coppice_example_clear(example);
        coppice_example_id(example, "v1");
        coppice_example_slot(example, slot);
        coppice_example_reward(example, 3 * (double)slot);
        must(coppice_reward(client, "news", example, reply));
    }
    offer("v2");
    coppice_example_logged(example, "a2", 0.5, 1);
    must(coppice_update(client, "news", example, reply));

    coppice_batch *picks = coppice_batch_new();
    coppice_example_clear(example);
    coppice_example_id(example, "v1");
    coppice_example_pick(example, "a2");
    coppice_batch_add(picks, example);
    coppice_example_clear(example);
    coppice_example_id(example, "v2");
    coppice_example_pick_chance(example, "a\"1", 0.25);
    coppice_example_pick_chance(example, "a2", 0.75);
    coppice_batch_add(picks, example);
    must(coppice_evaluate(client, "news", picks, reply));
    show("/value");
    coppice_batch_free(picks);
}

int main(void) {
    client = coppice_client_new(NULL);
    example = coppice_example_new();
    reply = coppice_reply_new();
    must(coppice_create(client, "old", "{\"task\": \"regression\", \"revision\": 1}", reply));
    show("/revision");
    must(coppice_create(client, "shop", "{\"task\": \"regression\"}", reply));
    for (int i = 0; i < 150; i++) {
        learn(i);
    }

    describe(1);
    coppice_example_quantiles(example, (double[]){0.1, 0.9}, 2);
    coppice_example_explain(example);
    must(coppice_predict(client, "shop", example, reply));
    show("/quantiles/0");
    show("/quantiles/1");
    show("/explanation/terms/0/text");

    coppice_example_clear(example);
    coppice_input_text(example, "age", "old");
    must(coppice_predict(client, "shop", example, reply));
    show("/warnings/0");

    must(coppice_read_input(client, "shop", "tags", reply));
    show("/read_as/0");
    show("/terms/0/text");
    must(coppice_read(client, "shop", "experts", reply));
    show("/experts/0/share");
    must(coppice_read(client, "shop", "metrics", reply));
    show("/all/total_ratio");
    show("/all/coverage");
    label_late();
    choose();

    must(coppice_challenge(client, "old", "cheap", "{\"algorithm\": \"linear\"}", reply));
    show("/verdict");
    must(coppice_promote(client, "old", "cheap", reply));
    show("/algorithm");
    must(coppice_drop_challenger(client, "old", "previous", reply));

    must(coppice_create(client, "brief",
                        "{\"task\": \"regression\", \"params\": {\"keep_history\": 1e10}}", reply));
    must(coppice_request(client, "POST", "/v1/learners/brief/update",
                         "[{\"x\": [7], \"y\": 1}, {\"x\": [8], \"y\": 2}, {\"x\": [7], \"y\": 3}]",
                         reply));
    must(coppice_forget_steps(client, "brief", 2, 2, COPPICE_DRY_RUN, reply));
    show("/exact");
    must(coppice_forget_values(client, "brief", "0", (const char *[]){"7", "9"}, 2, 0, reply));
    show("/forgotten");

    coppice_reply_free(reply);
    coppice_example_free(example);
    coppice_client_free(client);
}
