/* Teaches a learner when a cafe is busy, one example at a time, and then asks it.
 *
 *     cc stream.c $(pkg-config --cflags --libs coppice) -o stream && ./stream
 *
 * COPPICE_URL and COPPICE_TOKEN say where the daemon is. */
#include <coppice.h>
#include <stdio.h>
#include <stdlib.h>

static void describe(coppice_example *example, double temperature, const char *sky) {
    coppice_example_clear(example);
    coppice_input_number(example, "temperature", temperature);
    coppice_input_text(example, "sky", sky);
}

int main(void) {
    coppice_client *client = coppice_client_new(NULL);
    coppice_example *example = coppice_example_new();
    coppice_reply *reply = coppice_reply_new();

    coppice_status status =
        coppice_create(client, "cafe-c", "{\"task\": \"classification\"}", reply);
    for (int day = 0; day < 500 && status == COPPICE_OK; day++) {
        int temperature = day * 7 % 31;
        int raining = day % 3 == 0;
        describe(example, temperature, raining ? "rain" : "clear");
        coppice_target_text(example, temperature > 15 && !raining ? "busy" : "quiet");
        status = coppice_update(client, "cafe-c", example, reply);
    }
    if (status == COPPICE_OK) {
        describe(example, 27, "clear");
        status = coppice_predict(client, "cafe-c", example, reply);
    }
    if (status == COPPICE_OK) {
        const char *label = coppice_reply_text(reply, "/prediction");
        printf("27 degrees and clear: %s (%.2f)\n", label, coppice_reply_probability(reply, label));
    } else {
        fprintf(stderr, "%s\n", coppice_reply_error(reply));
    }

    coppice_reply_free(reply);
    coppice_example_free(example);
    coppice_client_free(client);
    return status == COPPICE_OK ? EXIT_SUCCESS : EXIT_FAILURE;
}
