/* Teaches an agent to balance a pole on a cart, with one call for each step.
 *
 *     cc agent.c $(pkg-config --cflags --libs coppice) -lm -o agent && ./agent
 *
 * COPPICE_URL and COPPICE_TOKEN say where the daemon is. */
#include <coppice.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define LEARNER "pole-c"

enum { TRAINING_STEPS = 10000, EPISODE_LIMIT = 200 };

typedef struct {
    double place, speed, angle, spin;
} Cart;

/* Moves the cart on by 20 ms, and returns whether the pole has fallen or the cart has left. */
static int push(Cart *cart, double force) {
    double sine = sin(cart->angle), cosine = cos(cart->angle);
    double drive = (force + 0.05 * cart->spin * cart->spin * sine) / 1.1;
    double swing = (9.8 * sine - cosine * drive) / (2.0 / 3 - cosine * cosine / 22);
    cart->place += 0.02 * cart->speed;
    cart->speed += 0.02 * (drive - swing * cosine / 22);
    cart->angle += 0.02 * cart->spin;
    cart->spin += 0.02 * swing;
    return fabs(cart->angle) > 0.21 || fabs(cart->place) > 2.4;
}

static void describe(coppice_example *turn, const Cart *cart) {
    coppice_example_clear(turn);
    coppice_example_episode(turn, "cart");
    coppice_input_number(turn, "place", cart->place);
    coppice_input_number(turn, "speed", cart->speed);
    coppice_input_number(turn, "angle", cart->angle);
    coppice_input_number(turn, "spin", cart->spin);
}

/* Plays one episode. Its last reply, with the return, is left in `reply`. */
static coppice_status play(coppice_client *client, coppice_example *turn, coppice_reply *reply,
                           Cart cart) {
    describe(turn, &cart);
    /* An interrupted run may have left the episode open. */
    coppice_example_reset(turn);
    coppice_status status = coppice_act(client, LEARNER, turn, reply);
    for (int step = 1; status == COPPICE_OK; step++) {
        const char *action = coppice_reply_text(reply, "/action");
        if (!action) {
            break;
        }
        int fallen = push(&cart, strcmp(action, "left") == 0 ? -10 : 10);
        describe(turn, &cart);
        coppice_example_reward(turn, 1);
        if (fallen) {
            coppice_example_terminated(turn);
        } else if (step == EPISODE_LIMIT) {
            coppice_example_truncated(turn);
        }
        status = coppice_act(client, LEARNER, turn, reply);
    }
    return status;
}

int main(void) {
    coppice_client *client = coppice_client_new(NULL);
    coppice_example *turn = coppice_example_new();
    coppice_reply *reply = coppice_reply_new();

    coppice_status status = coppice_create(
        client, LEARNER, "{\"task\": \"control\", \"actions\": [\"left\", \"right\"]}", reply);
    for (int episode = 0, steps = 0; status == COPPICE_OK && steps < TRAINING_STEPS; episode++) {
        status = play(client, turn, reply, (Cart){.angle = 0.05 * sin(episode)});
        if (status == COPPICE_OK) {
            int balanced = (int)coppice_reply_number(reply, "/return");
            printf("episode %d: balanced for %d steps\n", episode, balanced);
            steps += balanced;
        }
    }
    if (status != COPPICE_OK) {
        fprintf(stderr, "%s\n", coppice_reply_error(reply));
    }

    coppice_reply_free(reply);
    coppice_example_free(turn);
    coppice_client_free(client);
    return status == COPPICE_OK ? EXIT_SUCCESS : EXIT_FAILURE;
}
